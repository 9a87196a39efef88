//! Turning changes to one memory into events.

use super::inspect::gone;
use crate::domain::error::Result;
use crate::domain::event::{Actor, Change, Event};
use crate::domain::history::History;
use crate::domain::id::MemoryId;
use crate::domain::record::Record;
use crate::domain::time::Timestamp;
use crate::store::Writer;

/// Who is making changes, and when.
pub struct Author {
    pub actor: Actor,
    pub now: Timestamp,
}

impl Author {
    /// Appends the changes to `history`, and returns their events.
    pub fn sign(
        &self,
        history: &mut History,
        changes: impl IntoIterator<Item = Change>,
    ) -> Vec<Event> {
        let mut sign = |change: Change| {
            let shared = history.is_shared() || change.begins_sharing();
            history.append(change, shared, &self.actor, self.now)
        };
        changes.into_iter().map(&mut sign).collect()
    }

    /// Makes the changes that `decide` asks for, on seeing the memory as it is under the write
    /// lock. False if it asks for none.
    pub fn revise(
        &self,
        writer: &Writer,
        id: &MemoryId,
        decide: impl FnOnce(&Record) -> Result<Vec<Change>>,
    ) -> Result<bool> {
        let mut history = writer.history(id)?;
        let changes = decide(&Record::of(&history).ok_or_else(|| gone(id))?)?;
        let events = self.sign(&mut history, changes);
        writer.apply(&events, self.now)?;
        Ok(!events.is_empty())
    }
}

impl super::Engmem {
    pub(super) fn author(&self, now: Timestamp) -> Author {
        Author { actor: self.actor(), now }
    }
}
