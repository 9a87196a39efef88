//! Taking back a write that the team has not been given yet.
//!
//! Its events are withdrawn: they stay in the store and count nowhere. That is exact for every kind
//! of change, and an approval that was a slip never reaches the log, as it would if another event
//! only reversed it.

use std::collections::HashSet;

use itertools::Itertools;
use serde::Serialize;

use super::transaction::Transaction;
use crate::domain::error::{Error, ErrorKind, Result};
use crate::domain::event::{Change, Event};
use crate::domain::id::MemoryId;
use crate::domain::receipt::Receipt;
use crate::domain::restatement::Restatement;
use crate::domain::stage::Stage;
use crate::domain::time::Timestamp;
use crate::engmem::Engmem;
use crate::engmem::read::Memory;
use crate::store::Reader;

/// What came of an undo.
#[derive(Clone, Debug, Default, Serialize)]
pub struct TakenBack {
    /// Those that are as they were again.
    pub memories: Vec<Memory>,
    /// Those that the write had created, as they last were.
    pub removed: Vec<Memory>,
    /// The files that are as they were again.
    pub files: Vec<String>,
    /// For each memory that stays as it is, why.
    pub warnings: Vec<String>,
}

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

    /// Of a decision on many, it leaves those that have changed since. Asking twice does no harm.
    #[doc(hidden)]
    pub fn take_back(&mut self, receipt: &Receipt, now: Timestamp) -> Result<TakenBack> {
        let rewrites = self.pending_rewrites(receipt, false)?;
        let undone =
            if receipt.count == 0 { TakenBack::default() } else { self.withdraw(receipt, now)? };
        Ok(TakenBack { files: self.apply_rewrites(rewrites)?, ..undone })
    }

    fn withdraw(&mut self, receipt: &Receipt, now: Timestamp) -> Result<TakenBack> {
        let (kept, removed, warnings) = self.operation(now).commit(|tx| {
            let events = events_of(tx, receipt)?;
            let parts = separable_parts(&events);
            let (mut kept, mut removed, mut refusals) = (Vec::new(), Vec::new(), Vec::new());
            for part in &parts {
                let is_first = |it: &&Event| matches!(it.change(), Some(Change::Created(_)));
                let made = part.iter().filter(is_first).map(|it| it.memory.clone()).collect();
                let made = tx.inspector.memories(&those_in_view(tx, made)?)?;
                match tx.withdraw(part) {
                    Ok(()) => removed.extend(made),
                    Err(error) if error.kind() == ErrorKind::Stale => {
                        refusals.push(error);
                        continue;
                    }
                    Err(error) => return Err(error),
                }
                kept.extend(those_in_view(tx, memories_of(part))?);
            }
            match refusals.first().filter(|_| refusals.len() == parts.len()) {
                Some(refusal) => Err(refusal.clone()),
                None => Ok((kept, removed, refusals.iter().map(Error::to_string).collect())),
            }
        })?;
        let memories = self.inspect(now, |inspector| inspector.memories(&kept))?;
        Ok(TakenBack { memories, removed, files: Vec::new(), warnings })
    }

    /// Has a write that was taken back count again, unless one of its memories or files has changed
    /// since. Returns both.
    #[doc(hidden)]
    pub fn redo(
        &mut self,
        receipt: &Receipt,
        now: Timestamp,
    ) -> Result<(Vec<Memory>, Vec<String>)> {
        let rewrites = self.pending_rewrites(receipt, true)?;
        let restage = |tx: &Transaction| {
            let mut events = events_of(tx, receipt)?;
            events.retain(is_withdrawn);
            check_redoable(tx, &events)?;
            tx.restage(&events, Stage::Local).map(|()| memories_of(&events))
        };
        let ids =
            if receipt.count == 0 { Vec::new() } else { self.operation(now).commit(restage)? };
        Ok((
            self.inspect(now, |inspector| inspector.memories(&ids))?,
            self.apply_rewrites(rewrites)?,
        ))
    }

    /// Whether the write is still the last thing that was done to its memories.
    #[doc(hidden)]
    pub fn is_latest(&mut self, receipt: &Receipt) -> Result<bool> {
        if receipt.count == 0 {
            return Ok(self.pending_rewrites(receipt, false).is_ok_and(|it| !it.is_empty()));
        }
        self.store.read(|reader| Ok(check_undoable(reader, &events_of(reader, receipt)?).is_ok()))
    }

    /// Whether [`Self::take_back`] would take any of it back.
    #[doc(hidden)]
    pub fn can_take_back(&mut self, receipt: &Receipt) -> bool {
        let Ok(rewrites) = self.pending_rewrites(receipt, false) else { return false };
        if receipt.count == 0 {
            return !rewrites.is_empty();
        }
        let has_a_part = |reader: &Reader| {
            let parts = separable_parts(&events_of(reader, receipt)?);
            let mut standing = parts.iter().filter(|part| !part.iter().all(is_withdrawn));
            Ok(standing.any(|part| check_undoable(reader, part).is_ok()))
        };
        self.store.read(has_a_part).unwrap_or(false)
    }
}

impl Transaction<'_> {
    pub(super) fn withdraw(&self, events: &[Event]) -> Result<()> {
        if events.iter().all(is_withdrawn) {
            return Ok(());
        }
        check_undoable(self, events)?;
        self.restage(events, Stage::Withdrawn)
    }

    fn restage(&self, events: &[Event], stage: Stage) -> Result<()> {
        events.iter().try_for_each(|it| self.set_stage(&it.id, stage).map(drop))?;
        self.derive_each(memories_of(events))
    }
}

fn is_withdrawn(event: &Event) -> bool {
    event.reception.stage == Stage::Withdrawn
}

fn those_in_view(reader: &Reader, ids: Vec<MemoryId>) -> Result<Vec<MemoryId>> {
    let if_there = |id: MemoryId| Ok(reader.record(&id)?.map(|_| id));
    ids.into_iter().filter_map(|id| if_there(id).transpose()).collect()
}

/// The events of each memory by themselves; or all together if they name each other, as when one
/// memory takes another's place.
fn separable_parts(events: &[Event]) -> Vec<Vec<Event>> {
    let ids = memories_of(events);
    let names_another = |event: &Event| {
        let payload = event.payload.to_string();
        ids.iter().any(|id| *id != event.memory && payload.contains(id.as_str()))
    };
    if events.iter().any(names_another) {
        return vec![events.to_vec()];
    }
    ids.iter().map(|id| events.iter().filter(|it| it.memory == *id).cloned().collect()).collect()
}

fn events_of(reader: &Reader, receipt: &Receipt) -> Result<Vec<Event>> {
    let events = reader.events_from(&receipt.first, receipt.count)?;
    let is_of_one_write = |event: &Event| {
        !event.reception.is_foreign && (event.at, &event.actor) == (events[0].at, &events[0].actor)
    };
    if events.len() != receipt.count as usize || !events.iter().all(is_of_one_write) {
        return Err(receipt.unknown());
    }
    Ok(events)
}

fn memories_of(events: &[Event]) -> Vec<MemoryId> {
    events.iter().map(|event| &event.memory).unique().cloned().collect()
}

fn check_undoable(reader: &Reader, events: &[Event]) -> Result<()> {
    let own: HashSet<_> = events.iter().map(|event| &event.id).collect();
    let builds_on_it = |event: &Event| {
        !own.contains(&event.id)
            && !is_withdrawn(event)
            && event.predecessors().any(|id| own.contains(id))
    };
    let has_left = |it: &Event| own.contains(&it.id) && it.reception.stage != Stage::Local;
    for id in memories_of(events) {
        let all = reader.stored_events(&id)?;
        let restated = all.iter().filter_map(Restatement::of).flat_map(|it| it.originals);
        let was_restated = restated.into_iter().any(|id| own.contains(&id));
        let (why, hint) = match () {
            () if all.iter().any(Event::is_tombstone) => ("has been forgotten", "that is final"),
            () if all.iter().any(builds_on_it) => (
                "has changed again",
                "undo the later decision first, or reverse this one with another change",
            ),
            () if was_restated || all.iter().any(has_left) => (
                "has been written to the team's log",
                "reverse it with another change: edit it, archive it or bring it back",
            ),
            () => continue,
        };
        let message = format!("{id:.12} {why} since, so it stays as it is");
        return Err(Error::stale(message).with_hint(hint));
    }
    Ok(())
}

fn check_redoable(reader: &Reader, events: &[Event]) -> Result<()> {
    let own: HashSet<_> = events.iter().map(|event| &event.id).collect();
    for event in events {
        let all = reader.stored_events(&event.memory)?;
        let others = |it: &&Event| !own.contains(&it.id);
        let mut later = all.iter().skip_while(|it| it.id != event.id).filter(others);
        let is_needed = |it: &Event| event.predecessors().contains(&it.id);
        if later.any(|it| !is_withdrawn(it))
            || all.iter().filter(others).any(|it| is_needed(it) && is_withdrawn(it))
            || reader.was_withdrawn(&event.id)?
        {
            let message = format!("{:.12} has changed since the undo", event.memory);
            return Err(Error::stale(message).with_hint("decide on it afresh"));
        }
    }
    Ok(())
}
