//! Adding citations to a memory, and removing them.

use itertools::Itertools;
use serde::Serialize;

use super::transaction::Transaction;
use crate::domain::citation::{MAX_CITATIONS, Pin, Verdict};
use crate::domain::content::{check_count, tidy};
use crate::domain::error::{Error, ErrorKind, Result};
use crate::domain::event::Change;
use crate::domain::id::MemoryId;
use crate::domain::record::Record;
use crate::domain::reference::{Part, Reference};
use crate::domain::time::Timestamp;
use crate::domain::vocabulary::CitationState;
use crate::engmem::Engmem;
use crate::engmem::read::{Citation, Memory};

/// Code to cite.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct NewCitation {
    /// `path`, `path:N`, `path:N-M`, `path#LN-LM` or `path#Symbol`.
    pub reference: String,
    /// Text that must be there, whatever its white space. With a bare path, it says where.
    pub snippet: Option<String>,
    /// Check it, and change nothing.
    pub dry_run: bool,
}

impl NewCitation {
    /// A citation of `reference`.
    pub fn new(reference: impl Into<String>) -> Self {
        Self { reference: reference.into(), snippet: None, dry_run: false }
    }

    pub(crate) fn parsed(&self) -> Result<Reference> {
        Ok(Reference {
            snippet: self.snippet.as_deref().map(tidy),
            ..Reference::parse(&self.reference)?
        })
    }
}

/// What came of adding or removing a citation.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct CitationChange {
    /// The memory as it is now.
    #[serde(flatten)]
    pub memory: Memory,
    /// The citation.
    pub citation: Citation,
    /// Whether the memory cited that place already.
    pub existed: bool,
    /// Whether nothing was written.
    pub dry_run: bool,
}

impl Engmem {
    /// Pins code to a memory. If it cites that place already, that citation is pinned afresh.
    pub fn add_citation(
        &mut self,
        id: &str,
        new: &NewCitation,
        now: Timestamp,
    ) -> Result<CitationChange> {
        let reference = new.parsed()?;
        let author = self.author(now);
        let (mut memory, pin) = self.inspect(now, |inspector| {
            let (memory, pin) = (inspector.named(id)?, inspector.tracker.pin(&reference)?);
            Ok((memory, author.choose(pin, &inspector.tracker.tree)))
        })?;
        let pin = memory.adopt(pin);
        let existed = memory.citations.iter().any(|citation| citation.id == pin.citation);
        if !new.dry_run {
            let pins = std::slice::from_ref(&pin);
            // Adding a citation must not clear the signs against a memory.
            let renewal = if memory.has_signs_in_code() {
                Vec::new()
            } else {
                self.inspect(now, |inspector| inspector.renewal(&memory, pins))?
            };
            let cite =
                |record: &Record| Ok([citing(record, &record.revision, pins)?, renewal].concat());
            memory = self.change(now, |tx| tx.revise(&memory.id, cite).map(|_| memory.id))?;
        }
        Ok(CitationChange {
            memory,
            citation: Citation::new(&pin, Verdict::intact(&pin), now),
            existed,
            dry_run: new.dry_run,
        })
    }

    /// Removes the citation that `which` names: by its id, or by where it is or was pinned.
    pub fn remove_citation(
        &mut self,
        id: &str,
        which: &str,
        now: Timestamp,
    ) -> Result<CitationChange> {
        let memory = self.show(id, now)?;
        let citation = self.chosen(&memory, which)?.clone();
        let memory =
            self.change(now, |tx| tx.uncite(&memory.id, &citation.id).map(|()| memory.id))?;
        Ok(CitationChange { memory, citation, existed: true, dry_run: false })
    }

    pub(crate) fn chosen<'m>(&self, memory: &'m Memory, which: &str) -> Result<&'m Citation> {
        let reference = Reference::parse(which)?;
        let path = self.checkout.relative(&reference.path)?;
        let place = Reference { path: path.clone(), ..reference.clone() }.to_string();
        let is_loosely = |citation: &Citation| {
            let pinned_path =
                Reference::parse_quietly(&citation.pinned_place).map(|pinned| pinned.path);
            (citation.path == path || pinned_path.as_ref() == Some(&path))
                && match &reference.part {
                    Part::Whole => true,
                    Part::Lines(lines) => {
                        citation.span().is_some_and(|cited| cited.overlaps(*lines))
                    }
                    Part::Symbol(name) => citation
                        .symbol
                        .as_ref()
                        .is_some_and(|symbol| symbol.ends_with(&name.replace("::", "."))),
                }
        };
        let readings: [&dyn Fn(&Citation) -> bool; 3] = [
            &|citation| citation.id == which || citation.place() == place,
            &|citation| citation.pinned_place == place,
            &is_loosely,
        ];
        let matching = |reading: &dyn Fn(&Citation) -> bool| {
            memory.citations.iter().filter(|it| reading(it)).collect::<Vec<_>>()
        };
        let (kind, fault) =
            match readings.into_iter().map(matching).find(|matches| !matches.is_empty()).as_deref()
            {
                Some([only]) => return Ok(only),
                Some(_) => (ErrorKind::Ambiguous, "has several citations of"),
                None => (ErrorKind::NotFound, "does not cite"),
            };
        let mut all = memory.citations.iter().map(|it| format!("{} ({})", it.place(), it.id));
        let hint = if memory.citations.is_empty() {
            "it cites nothing".into()
        } else {
            format!("name one of: {}", all.join(", "))
        };
        Err(Error::new(kind, format!("{} {fault} {which}", memory.short_id)).with_hint(hint))
    }
}

impl Transaction<'_> {
    pub fn uncite(&self, id: &MemoryId, citation: &str) -> Result<()> {
        let uncite = |record: &Record| {
            let cited = record.citations.iter().filter(|cited| cited.id == citation);
            Ok(cited.map(|cited| Change::Uncited { pins: cited.all_pin_ids.clone() }).collect())
        };
        self.revise(id, uncite).map(drop)
    }
}

impl Memory {
    /// Gives a new pin to the citation that is at its place now, if there is one.
    pub(crate) fn adopt(&self, pin: Pin) -> Pin {
        let place = pin.place();
        let is_there = |citation: &&Citation| citation.place() == place;
        let was_there = |citation: &&Citation| {
            citation.pinned_place == place && citation.state == CitationState::Changed
        };
        match self.citations.iter().find(is_there).or_else(|| self.citations.iter().find(was_there))
        {
            Some(citation) => Pin { citation: citation.id.clone(), ..pin },
            None => pin,
        }
    }
}

/// The changes that add those of `pins` that the record lacks.
pub fn citing(record: &Record, revision: &str, pins: &[Pin]) -> Result<Vec<Change>> {
    let added = pins.iter().filter(|pin| record.citation(&pin.citation).is_none()).count();
    check_count("citations", record.citations.len() + added, MAX_CITATIONS)?;
    let is_new = |pin: &&Pin| record.pins().all(|old| old.id() != pin.id());
    Ok(pins
        .iter()
        .filter(is_new)
        .map(|pin| Change::Cited { revision: revision.to_owned(), pin: Box::new(pin.clone()) })
        .collect())
}
