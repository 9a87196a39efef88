//! Giving a statement its grounds in the code as it is now.

use crate::code::Snapshot;
use crate::domain::citation::Pin;
use crate::domain::content::Content;
use crate::domain::error::Result;
use crate::domain::event::Change;
use crate::domain::outlook::{Grounds, MAX_GROUNDS};
use crate::domain::record::Record;
use crate::domain::vocabulary::{CitationState, Outlook};
use crate::engmem::read::{Citation, Inspector, Memory};
use crate::judge::{Judge, Written};

/// How much of what speaks against a memory the writer of its new grounds accepts.
#[derive(Clone, Copy, PartialEq)]
pub enum Accepted {
    Nothing,
    /// That its cited code has changed.
    CitedCode,
    /// All of it, since they vouch for the statement.
    Everything,
}

pub fn first_grounds(judge: &Judge, content: &Content, pins: &[Pin]) -> Grounds {
    let pins: Vec<_> = pins.iter().collect();
    let now = Written::At(Snapshot::present(&judge.tracker));
    judge.find_grounds(&content.statement, content.folder(), &pins, now)
}

/// The change that records grounds, unless it would say nothing.
pub fn grounding(
    revision: &str,
    lines: Grounds,
    before: &[Grounds],
    renews: bool,
) -> Option<Change> {
    let is_news = before.last().map_or(!lines.is_empty(), |old| !renews || *old != lines);
    is_news.then(|| Change::Grounded { revision: revision.to_owned(), lines, renews })
}

impl Inspector<'_> {
    /// The grounds of a statement in the code as it is now. What was held against the memory that it
    /// rewords or replaces stays, unless those words have changed: mending a typo makes nothing true.
    pub(super) fn grounds_now(
        &self,
        content: &Content,
        pins: &[Pin],
        earlier: Option<&Record>,
        accepted: Accepted,
    ) -> Result<Grounds> {
        let mut grounds = Grounds::new();
        if let Some(record) = earlier.filter(|_| accepted != Accepted::Everything) {
            let inferred = self.reader.inferred_grounds(&record.id)?.unwrap_or_default();
            let old = record.grounds.last().unwrap_or(&inferred);
            for (mut ground, outlook) in
                self.judge.unanswered(&content.statement, content.folder(), old)
            {
                let is_accepted = accepted == Accepted::CitedCode && ground.citation.is_some();
                ground.citation.take_if(|id| pins.iter().all(|pin| pin.citation != *id));
                grounds.extend((outlook == Outlook::Outdated || !is_accepted).then_some(ground));
            }
        }
        grounds.extend(first_grounds(self.judge, content, pins));
        grounds.truncate(MAX_GROUNDS);
        Ok(grounds)
    }

    /// The grounds of a memory with these words and these further pins.
    pub(super) fn regrounded(
        &self,
        memory: &Memory,
        statement: &str,
        new_pins: &[Pin],
        accepted: Accepted,
    ) -> Result<Grounds> {
        let record: Record = self.record(&memory.id)?;
        let mut pins = new_pins.to_vec();
        let is_kept = |it: &&Citation| new_pins.iter().all(|pin| pin.citation != it.id);
        for citation in memory.citations.iter().filter(is_kept) {
            let Some(pin) = record.citation(&citation.id).and_then(|cited| cited.pins.last())
            else {
                continue;
            };
            let file = self.tracker.tree.file(&citation.path).filter(|_| citation.valid);
            pins.extend(match file {
                Some(file) => Some(Pin {
                    path: citation.path.clone(),
                    lines: citation.span(),
                    commit: self.tracker.tree.commit().map(String::from),
                    file_digest: Some(file.digest().to_owned()),
                    ..pin.clone()
                }),
                None => (accepted == Accepted::Nothing
                    || citation.state == CitationState::Unchecked)
                    .then(|| pin.clone()),
            });
        }
        let content = Content { statement: statement.to_owned(), ..record.content.clone() };
        self.grounds_now(&content, &pins, Some(&record), accepted)
    }

    /// The changes by which a person's word renews a memory's grounds. Those that were only inferred
    /// are recorded first, since they are what other branches still have.
    pub(super) fn renewal(&self, memory: &Memory, new_pins: &[Pin]) -> Result<Vec<Change>> {
        let mut sets = self.record(&memory.id)?.grounds;
        if memory.exempt
            || new_pins.is_empty() && sets.last().is_some_and(|set| self.judge.is_intact(set))
        {
            return Ok(Vec::new());
        }
        let inferred = self.reader.inferred_grounds(&memory.id)?.filter(|_| sets.is_empty());
        let adoption =
            inferred.clone().and_then(|lines| grounding(&memory.revision, lines, &[], false));
        sets.extend(inferred);
        let lines = self.regrounded(memory, &memory.statement, new_pins, Accepted::Everything)?;
        Ok(adoption.into_iter().chain(grounding(&memory.revision, lines, &sets, true)).collect())
    }
}
