//! What needs a person, a page at a time, without checking every citation first.

use std::collections::{BTreeMap, HashSet};

use serde::Serialize;

use crate::domain::error::Result;
use crate::domain::id::MemoryId;
use crate::domain::time::Timestamp;
use crate::domain::vocabulary::Need;
use crate::engmem::Engmem;
use crate::engmem::read::{Inspector, Memory};
use crate::store::Waiting;

/// With no more pins than this, checking them all takes no time worth saving.
const FEW_PINS: u32 = 300;

/// One page of what needs a person.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Inbox {
    /// Most important first: by reason, then severity, then age. Each has just been checked.
    pub items: Vec<Pending>,
    /// How many there are for each reason, whichever was asked for.
    pub counts: BTreeMap<Need, usize>,
    /// When all citations were last checked in this checkout.
    pub checked_at: Option<Timestamp>,
}

/// One thing to decide.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Pending {
    /// The most pressing reason.
    pub reason: Need,
    /// The memory, or both sides of a conflict.
    pub memories: Vec<Memory>,
}

impl Engmem {
    /// Lists from what earlier checks found in this checkout, and checks again those that it returns.
    #[doc(hidden)]
    pub fn inbox(
        &mut self,
        only: Option<Need>,
        offset: usize,
        limit: usize,
        now: Timestamp,
    ) -> Result<Inbox> {
        let is_fresh = self.check_if_few(now)?;
        let inbox = self.inspect(now, |inspector| inspector.inbox(only, offset, limit))?;
        Ok(Inbox { checked_at: is_fresh.then_some(now).or(inbox.checked_at), ..inbox })
    }

    /// Checks every citation, so that the inbox is complete.
    #[doc(hidden)]
    pub fn check_all(&mut self, now: Timestamp) -> Result<()> {
        self.look_at_everything(now)?;
        self.record_observations(true)
    }

    /// True if everything was checked, and the findings are stored.
    pub(super) fn check_if_few(&mut self, now: Timestamp) -> Result<bool> {
        if self.store.existing()?.read(|reader| reader.has_more_pins_than(FEW_PINS))? {
            return Ok(false);
        }
        self.look_at_everything(now)?;
        Ok(self.record_observations(false).is_ok())
    }

    fn look_at_everything(&mut self, now: Timestamp) -> Result<()> {
        self.inspect(now, |inspector| {
            inspector.each(&inspector.reader.citing_memories()?, |_, memory| memory.map(drop))?;
            inspector.observations.borrow_mut().checked_everything(now);
            Ok(())
        })
    }
}

impl Inspector<'_> {
    fn inbox(&self, only: Option<Need>, offset: usize, limit: usize) -> Result<Inbox> {
        let checkout = self.tracker.checkout().name();
        let conflicts: Vec<Vec<MemoryId>> = self
            .reader
            .open_conflicts()?
            .into_iter()
            .map(|(_, one, other)| [one].into_iter().chain(other).collect())
            .collect();
        let waiting = self.waiting(&checkout, &conflicts.concat())?;
        let mut counts = BTreeMap::from_iter(
            (!conflicts.is_empty()).then_some((Need::Conflict, conflicts.len())),
        );
        waiting.iter().for_each(|each| *counts.entry(each.need).or_default() += 1);

        let is_wanted = |need: Need| only.is_none_or(|only| only == need);
        let conflicts = if is_wanted(Need::Conflict) { &conflicts[..] } else { &[] };
        let mut items = Vec::new();
        for sides in conflicts.iter().skip(offset).take(limit) {
            let mut memories = self.memories(sides)?;
            memories.sort_by_key(|memory| memory.created_at);
            items.push(Pending { reason: Need::Conflict, memories });
        }
        let mut queue = waiting
            .iter()
            .filter(|each| is_wanted(each.need))
            .skip(offset.saturating_sub(conflicts.len()));
        // A check can find that one has recovered, and another then takes its place.
        while let batch @ [_, ..] = &Vec::from_iter(queue.by_ref().take(limit - items.len()))[..] {
            let ids: Vec<Option<MemoryId>> =
                batch.iter().map(|each| self.reader.id_of(each.key)).collect::<Result<_>>()?;
            for (listed, memory) in
                batch.iter().zip(self.memories(&Vec::from_iter(ids.into_iter().flatten()))?)
            {
                counts.entry(listed.need).and_modify(|count| *count -= 1);
                if let Some(reason) = memory.need() {
                    *counts.entry(reason).or_default() += 1;
                    items.push(Pending { reason, memories: vec![memory] });
                }
            }
        }
        counts.retain(|_, count| *count > 0);
        Ok(Inbox { items, counts, checked_at: self.reader.last_full_check(&checkout)? })
    }

    /// Each memory once, in order, without those that are in a conflict.
    fn waiting(&self, checkout: &str, in_conflict: &[MemoryId]) -> Result<Vec<Waiting>> {
        let mut waiting = self.reader.waiting(checkout, self.now)?;
        waiting.sort_unstable_by(|a, b| {
            (a.need, a.severity_rank)
                .cmp(&(b.need, b.severity_rank))
                .then(a.since.total_cmp(&b.since))
                .then(a.key.cmp(&b.key))
        });
        let mut listed: HashSet<_, foldhash::fast::FixedState> =
            self.reader.keys_of(in_conflict)?.into_iter().collect();
        waiting.retain(|each| listed.insert(each.key));
        Ok(waiting)
    }
}
