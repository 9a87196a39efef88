//! What needs a person.

use std::collections::HashSet;

use serde::Serialize;

use crate::domain::error::Result;
use crate::domain::id::MemoryId;
use crate::domain::time::Timestamp;
use crate::domain::vocabulary::{Need, Status};
use crate::engmem::Engmem;
use crate::engmem::read::{Inspector, Memory};
use crate::store::Selection;

/// A memory is due for its decay from this much, if it was retrieved in this many days.
const DECAYED: f64 = 0.5;
const RECENT_DAYS: i64 = 30;

/// A memory that needs a person.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Due {
    /// The memory.
    #[serde(flatten)]
    pub memory: Memory,
    /// The most pressing reason.
    pub reason: Need,
}

impl Engmem {
    /// What needs a person, most important first: by reason, then severity, then decay.
    #[doc(hidden)]
    pub fn due(&mut self, now: Timestamp) -> Result<Vec<Due>> {
        self.inspect(now, |inspector| inspector.due(None))
    }

    /// Whether one memory needs a person.
    #[doc(hidden)]
    pub fn due_for(&mut self, id: &MemoryId, now: Timestamp) -> Result<Option<Due>> {
        self.inspect(now, |inspector| Ok(inspector.due(Some(vec![id.clone()]))?.pop()))
    }
}

impl Memory {
    /// The most pressing reason that can be told from the memory alone.
    pub(crate) fn need(&self) -> Option<Need> {
        let reasons = [
            (Need::Stale, self.has_broken_citation()),
            (Need::Expired, self.expired),
            (Need::Draft, self.status == Status::Draft),
            (Need::Revalidate, self.needs_revalidation),
        ];
        reasons.into_iter().find(|(_, applies)| *applies).map(|(reason, _)| reason)
    }
}

impl Inspector<'_> {
    fn due(&self, only: Option<Vec<MemoryId>>) -> Result<Vec<Due>> {
        let (reader, now) = (self.reader, self.now);
        let in_conflict: HashSet<MemoryId> = reader
            .open_conflicts()?
            .into_iter()
            .flat_map(|(_, one, other)| [one].into_iter().chain(other))
            .collect();
        let in_use: HashSet<MemoryId> = reader
            .retrieved_since(&now.plus_days(-RECENT_DAYS).unwrap_or(now).day())?
            .into_iter()
            .collect();
        let drafts = reader
            .select_all(&Selection { statuses: vec![Status::Draft], ..Selection::default() })?;
        let also = in_conflict.iter().cloned().chain(drafts).collect();
        let live = Selection {
            statuses: Status::LIVE.into(),
            in_force_at: Some(now),
            also,
            only,
            ..Selection::default()
        };
        let mut due = Vec::new();
        self.each(&reader.select_all(&live)?, |id, memory| {
            let memory = memory?;
            let is_decayed = memory.decay >= DECAYED && in_use.contains(id);
            let reason = in_conflict
                .contains(id)
                .then_some(Need::Conflict)
                .or(memory.need())
                .or(is_decayed.then_some(Need::Decayed));
            due.extend(reason.map(|reason| Due { memory, reason }));
            Ok(())
        })?;
        due.sort_by(|a, b| {
            a.reason
                .cmp(&b.reason)
                .then(b.memory.severity.cmp(&a.memory.severity))
                .then(b.memory.decay.total_cmp(&a.memory.decay))
        });
        Ok(due)
    }
}
