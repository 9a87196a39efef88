//! What came of an exchange with the log.

use serde::Serialize;

use super::pass::DamagedFile;
use crate::domain::error::Result;
use crate::domain::event::Event;
use crate::domain::id::{EventId, MemoryId};
use crate::store::Reader;

/// What came of an exchange with the log.
#[derive(Clone, Debug, Default, Serialize)]
#[non_exhaustive]
pub struct Synced {
    /// The events that were new to this store.
    pub received: usize,
    /// The files that were written, or in a check, that are missing.
    pub written: Vec<String>,
    /// The same, by memory.
    pub shared: Vec<Outgoing>,
    /// What is for the team, but does not belong in this checkout's log. It fails no check.
    pub kept_back: Vec<Outgoing>,
    /// The live memories that stay on this machine because they are private.
    pub private: usize,
    /// Those that stay because nobody has approved them.
    pub drafts: usize,
    /// The files of forgotten memories that were removed, or in a check, that should be.
    pub removed: Vec<String>,
    /// The files that were set aside.
    pub damaged: Vec<DamagedFile>,
    /// The files that build on an event which has no file.
    pub gaps: Vec<Gap>,
    /// The log's files that differ from the checked-out commit.
    pub uncommitted: usize,
    /// Whether git ignores the log, so that the team cannot get it.
    pub ignored: bool,
    /// The open conflicts, rival edits among them.
    pub conflicts: usize,
    /// What could not be done in full.
    pub warnings: Vec<String>,
}

/// Changes to one memory that are for the team.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Outgoing {
    /// The memory.
    pub memory_id: MemoryId,
    /// Its id, shortened.
    pub short_id: String,
    /// What it says. None if it is forgotten.
    pub statement: Option<String>,
    /// The kind of each event, such as `created`.
    pub kinds: Vec<String>,
    /// Why they are kept back, if they are.
    pub reason: Option<String>,
}

impl Outgoing {
    /// One for each run of events that have the same memory and reason.
    pub(super) fn of<'e>(
        reader: &Reader,
        events: impl Iterator<Item = (&'e Event, Option<&'e String>)>,
    ) -> Result<Vec<Self>> {
        let events: Vec<_> = events.collect();
        let runs = events.chunk_by(|a, b| (&a.0.memory, a.1) == (&b.0.memory, b.1));
        runs.map(|run| {
            let kinds = run.iter().map(|(event, _)| event.kind.clone()).collect();
            Self::new(reader, &run[0].0.memory, kinds, run[0].1.cloned())
        })
        .collect()
    }

    pub(super) fn new(
        reader: &Reader,
        memory: &MemoryId,
        kinds: Vec<String>,
        reason: Option<String>,
    ) -> Result<Self> {
        let (short_id, statement) = (reader.short_id(memory)?, reader.statement_of(memory)?);
        Ok(Self { memory_id: memory.clone(), short_id, statement, kinds, reason })
    }
}

/// A file of the log whose event builds on one that has no file. A fresh clone cannot apply it, nor
/// any later change that follows it.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Gap {
    /// Relative to the checkout.
    pub path: String,
    /// The memory.
    pub memory_id: MemoryId,
    /// The event that has no file.
    pub missing: EventId,
}

impl std::fmt::Display for Gap {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let Self { path, memory_id, missing } = self;
        let digits = &missing.as_str()[EventId::PREFIX.len()..];
        write!(
            f,
            "the log has a gap in {memory_id:.12}: {path} builds on {missing}, which has no file; \
             bring that back (`git log --all -- '*{digits}.json'` finds it), or remove this one too"
        )
    }
}
