//! Giving the team what is private, or what it has removed. Neither ever leaves by itself.

use super::cite::citing;
use super::gate::whole_state;
use super::ground::grounding;
use super::transaction::Transaction;
use crate::domain::citation::Pin;
use crate::domain::content::Content;
use crate::domain::error::Result;
use crate::domain::event::{Change, Event};
use crate::domain::history::History;
use crate::domain::id::MemoryId;
use crate::domain::record::Record;
use crate::domain::stage::Stage;
use crate::domain::time::Timestamp;
use crate::engmem::Engmem;
use crate::engmem::read::Memory;

/// What the next `sync` will give the team.
#[derive(Clone, Debug)]
pub struct Shared {
    /// The memories, as they are now.
    pub memories: Vec<Memory>,
    /// Those that were forgotten here, and that the team is asked again to forget.
    pub forgotten: Vec<MemoryId>,
}

impl Engmem {
    /// Makes private memories the team's, as they are now. Their earlier wordings stay here, and a
    /// draft waits for its approval. It also brings back what the team has removed: a memory, a
    /// change to one, or this clone's `forget` of one.
    #[doc(hidden)]
    pub fn share(&mut self, names: &[impl AsRef<str>], now: Timestamp) -> Result<Shared> {
        let (ids, forgotten) = self.operation(now).commit(|tx| {
            let mut live = Vec::new();
            let mut forgotten = Vec::new();
            for name in names.iter().map(AsRef::as_ref) {
                match tx.resolve(name).ok().or(tx.unseen(name)?) {
                    Some(id) if tx.offer_again(&id)? => forgotten.push(id),
                    _ => live.push(name),
                }
            }
            let ids = tx.resolve_all(&live)?;
            ids.iter().try_for_each(|id| tx.share(id))?;
            Ok((ids, forgotten))
        })?;
        Ok(Shared { memories: self.inspect(now, |inspector| inspector.memories(&ids))?, forgotten })
    }
}

impl Transaction<'_> {
    pub fn share(&self, id: &MemoryId) -> Result<()> {
        let share = |record: &Record| {
            let content = Content { private: false, ..record.content.clone() };
            Ok(if !record.is_open && content.is_for_sharing() {
                vec![Change::Shared(whole_state(record, &content))]
            } else {
                Vec::from_iter(record.edit_towards(&content, &record.tags).into_change())
            })
        };
        self.revise(id, share).map(drop)
    }

    /// Has `sync` write again what the team has removed of a memory. True if that is its tombstone.
    fn offer_again(&self, id: &MemoryId) -> Result<bool> {
        let events = self.stored_events(id)?;
        let mut is_forgotten = false;
        for event in events.iter().filter(|it| it.shared && !it.reception.is_foreign) {
            if event.reception.counts_everywhere() && !self.is_on_default_branch(&event.id)? {
                is_forgotten |= event.is_tombstone();
                if event.is_tombstone() || self.has_ever_landed(&event.id)? {
                    self.set_stage(&event.id, Stage::Local)?;
                }
            }
        }
        if !is_forgotten {
            self.revive(id, events)?;
        }
        Ok(is_forgotten)
    }

    /// Makes new events that say what the removed ones did.
    fn revive(&self, id: &MemoryId, stored: Vec<Event>) -> Result<()> {
        let mut history = self.history(id)?;
        let present = Record::of(&history);
        let mut events = Vec::new();
        for event in stored {
            let is_wanted = match event.reception.stage {
                _ if event.reception.counts_everywhere() => true,
                _ if event.is_tombstone() => false,
                // Of a memory that is still here, an undone decision is not brought back.
                Stage::Withdrawn => present.is_none() || self.was_withdrawn(&event.id)?,
                _ => present.is_none() && !event.reception.is_foreign,
            };
            events.extend(is_wanted.then_some(event));
        }
        let has_removed = events.iter().any(|event| !event.reception.counts_everywhere());
        let Some(last) = Record::of(&History::new(id.clone(), events)).filter(|_| has_removed)
        else {
            return Ok(());
        };
        let mut changes = Vec::new();
        match &present {
            None => changes.push(Change::Shared(whole_state(&last, &last.content))),
            Some(present) => {
                let pins: Vec<Pin> = last.pins().cloned().collect();
                let mut edit = present.edit_towards(&last.content, &last.tags);
                edit.keep_pins = pins.iter().map(Pin::id).collect();
                changes.extend(edit.into_change());
                changes.extend(citing(present, &last.revision, &pins)?);
            }
        }
        let is_reworded = present.is_none_or(|present| present.revision != last.revision);
        let grounds = last.grounds.last().filter(|_| is_reworded).cloned();
        changes.extend(grounds.and_then(|lines| grounding(&last.revision, lines, &[], false)));
        self.apply(&self.gate().sign(&mut history, changes)?, self.author.now)
    }
}
