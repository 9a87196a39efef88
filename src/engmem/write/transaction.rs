//! Turning changes to one memory into events.

use crate::domain::error::Result;
use crate::domain::event::{Actor, Change, Event};
use crate::domain::history::History;
use crate::domain::id::MemoryId;
use crate::domain::record::Record;
use crate::domain::time::Timestamp;
use crate::engmem::Engmem;
use crate::engmem::read::{Memory, gone};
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
        changes.into_iter().map(|change| self.sign_one(history, change, true)).collect()
    }

    pub fn sign_one(&self, history: &mut History, change: Change, may_share: bool) -> Event {
        let shared = may_share && (history.is_shared() || change.begins_sharing());
        history.append(change, shared, &self.actor, self.now)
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
        let mut events = Vec::new();
        for change in changes {
            // What names a memory that the team cannot see stays behind with it.
            let may_share = change.other().map_or(Ok(true), |other| {
                writer.history(other).map(|history| history.is_shared())
            })?;
            events.push(self.sign_one(&mut history, change, may_share));
        }
        writer.apply(&events, self.now)?;
        Ok(!events.is_empty())
    }
}

impl Engmem {
    /// Revises one memory in a transaction of its own, and returns it as it is then.
    pub(crate) fn revise(
        &mut self,
        id: &MemoryId,
        now: Timestamp,
        decide: impl FnOnce(&Record) -> Result<Vec<Change>>,
    ) -> Result<Memory> {
        let author = self.author(now);
        self.store.existing()?.write(|writer| author.revise(writer, id, decide))?;
        self.inspect(now, |inspector| inspector.memory(id))
    }

    pub(crate) fn author(&self, now: Timestamp) -> Author {
        Author { actor: self.actor(), now }
    }
}
