//! Giving a statement its grounds in the code as it is now.

use crate::domain::citation::Pin;
use crate::domain::error::Result;
use crate::domain::event::Change;
use crate::domain::outlook::{Grounds, MAX_GROUNDS};
use crate::domain::record::Record;
use crate::domain::vocabulary::CitationState;
use crate::engmem::read::{Inspector, Memory};
use crate::outlook::{Assessor, Claim, Written};

pub fn grounds_now(assessor: &Assessor, statement: &str, pins: &[Pin]) -> Grounds {
    assessor.find_grounds(&Claim {
        statement,
        pins: pins.iter().collect(),
        written: &|_| Written::Now,
    })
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
    /// The grounds of a memory with these words and these further pins. Unless its author `vouches`
    /// for it, what has changed stays held against it: mending a typo makes nothing true.
    pub(super) fn regrounded(
        &self,
        memory: &Memory,
        statement: &str,
        new_pins: &[Pin],
        vouches: bool,
    ) -> Result<Grounds> {
        let record: Record = self.record(&memory.id)?;
        let mut pins = new_pins.to_vec();
        for citation in memory
            .citations
            .iter()
            .filter(|citation| new_pins.iter().all(|pin| pin.citation != citation.id))
        {
            let Some(pin) = record
                .citations
                .iter()
                .find(|cited| cited.id == citation.id)
                .and_then(|cited| cited.pins.last())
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
                None => {
                    (!vouches || citation.state == CitationState::Unchecked).then(|| pin.clone())
                }
            });
        }
        let old = record
            .grounds
            .last()
            .cloned()
            .or(self.reader.inferred_grounds(&memory.id)?)
            .unwrap_or_default();
        let mut grounds =
            if vouches { Vec::new() } else { self.assessor.outdated_grounds(statement, &old) };
        grounds.extend(grounds_now(self.assessor, statement, &pins));
        grounds.truncate(MAX_GROUNDS);
        Ok(grounds)
    }

    /// The changes by which a person's word renews a memory's grounds. Those that were only inferred
    /// are recorded first, since they are what other branches still have.
    pub(super) fn renewal(&self, memory: &Memory, new_pins: &[Pin]) -> Result<Vec<Change>> {
        let mut sets = self.record(&memory.id)?.grounds;
        if memory.exempt
            || new_pins.is_empty() && sets.last().is_some_and(|set| self.assessor.is_intact(set))
        {
            return Ok(Vec::new());
        }
        let inferred = self.reader.inferred_grounds(&memory.id)?.filter(|_| sets.is_empty());
        let adoption =
            inferred.clone().and_then(|lines| grounding(&memory.revision, lines, &[], false));
        sets.extend(inferred);
        let lines = self.regrounded(memory, &memory.statement, new_pins, true)?;
        Ok(adoption.into_iter().chain(grounding(&memory.revision, lines, &sets, true)).collect())
    }
}
