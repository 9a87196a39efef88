//! Taking back a write that the team has not been given yet.
//!
//! Its events are withdrawn: they stay in the store and count nowhere. That is exact for every kind
//! of change, and an approval that was a slip never reaches the log, as it would if another event
//! only reversed it.

use std::collections::HashSet;

use super::transaction::Transaction;
use crate::domain::error::{Error, ErrorKind, Result};
use crate::domain::event::Event;
use crate::domain::id::MemoryId;
use crate::domain::receipt::Receipt;
use crate::domain::stage::Stage;
use crate::domain::time::Timestamp;
use crate::engmem::Engmem;
use crate::engmem::read::Memory;
use crate::store::Reader;

impl Engmem {
    /// Does `work`, and gives the receipt of its last write. None if it changed nothing.
    #[doc(hidden)]
    pub fn undoably<T>(
        &mut self,
        work: impl FnOnce(&mut Self) -> Result<T>,
    ) -> Result<(T, Option<Receipt>)> {
        self.last_receipt = None;
        work(self).map(|outcome| (outcome, self.last_receipt.take()))
    }

    /// Returns the memories as they are again; one that the write created is not among them. Asking
    /// twice does no harm.
    #[doc(hidden)]
    pub fn take_back(&mut self, receipt: &Receipt, now: Timestamp) -> Result<Vec<Memory>> {
        let ids = self.operation(now).commit(|tx| tx.withdraw(&events_of(tx, receipt)?))?;
        self.inspect(now, |inspector| inspector.memories(&ids))
    }

    /// Whether the write is still the last thing that was done to its memories.
    #[doc(hidden)]
    pub fn is_latest(&mut self, receipt: &Receipt) -> Result<bool> {
        self.store
            .existing()?
            .read(|reader| Ok(check_undoable(reader, &events_of(reader, receipt)?).is_ok()))
    }
}

impl Transaction<'_> {
    /// Returns those of their memories that are still there.
    pub(super) fn withdraw(&self, events: &[Event]) -> Result<Vec<MemoryId>> {
        let memories = memories_of(events);
        if events.iter().any(|event| event.reception.stage != Stage::Withdrawn) {
            check_undoable(self, events)?;
            events.iter().try_for_each(|it| self.set_stage(&it.id, Stage::Withdrawn).map(drop))?;
            self.derive_each(memories.clone())?;
        }
        let if_there = |id: MemoryId| Ok(self.record(&id)?.map(|_| id));
        memories.into_iter().filter_map(|id| if_there(id).transpose()).collect()
    }
}

fn events_of(reader: &Reader, receipt: &Receipt) -> Result<Vec<Event>> {
    let events = reader.events_from(&receipt.first, receipt.count)?;
    let is_of_one_write = |event: &Event| {
        !event.reception.is_foreign && (event.at, &event.actor) == (events[0].at, &events[0].actor)
    };
    if events.len() != receipt.count as usize || !events.iter().all(is_of_one_write) {
        return Err(Error::new(ErrorKind::NotFound, format!("there is no decision {receipt}"))
            .with_hint("copy the whole name that was printed with it"));
    }
    Ok(events)
}

fn memories_of(events: &[Event]) -> Vec<MemoryId> {
    let mut seen = HashSet::new();
    events.iter().map(|event| &event.memory).filter(|id| seen.insert(*id)).cloned().collect()
}

fn check_undoable(reader: &Reader, events: &[Event]) -> Result<()> {
    let own = HashSet::<_>::from_iter(events.iter().map(|event| &event.id));
    let builds_on_it = |event: &Event| {
        !own.contains(&event.id)
            && event.reception.stage != Stage::Withdrawn
            && event.parents.iter().chain(&event.follows).any(|id| own.contains(id))
    };
    let has_left = |it: &Event| own.contains(&it.id) && it.reception.stage != Stage::Local;
    for id in memories_of(events) {
        let all = reader.stored_events(&id)?;
        let (why, hint) = match () {
            () if all.iter().any(Event::is_tombstone) => ("has been forgotten", "that is final"),
            () if all.iter().any(builds_on_it) => {
                ("has changed again", "take the later change back first")
            }
            () if all.iter().any(has_left) => (
                "has been written to the team's log",
                "reverse it with another change: edit it, archive it or bring it back",
            ),
            () => continue,
        };
        let message = format!("{id:.12} {why} since, so nothing was taken back");
        return Err(Error::new(ErrorKind::Stale, message).with_hint(hint));
    }
    Ok(())
}
