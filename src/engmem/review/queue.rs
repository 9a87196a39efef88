//! The one queue of what needs a person: by reason, then severity, then decay.
//!
//! It is ordered from the tables, and only the memories that it returns are read whole.

use std::cmp::Reverse;
use std::collections::{BTreeMap, HashMap, HashSet};

use serde::Serialize;

use super::cause::{Cause, causes_of};
use crate::domain::decay::DecayInputs;
use crate::domain::error::Result;
use crate::domain::id::{MemoryId, digest};
use crate::domain::need::{Concerns, RECENT_DAYS, has_expired};
use crate::domain::time::Timestamp;
use crate::domain::vocabulary::{Need, Status};
use crate::engmem::Engmem;
use crate::engmem::read::{Inspector, Memory};
use crate::store::Suspect;

/// With no more pins than this, checking them all takes no time worth saving.
const FEW_PINS: u32 = 300;

/// Which part of the queue is wanted. The default is all of it.
#[derive(Clone, Debug, Default)]
pub struct QueueRequest {
    /// Only what waits for this reason.
    pub reason: Option<Need>,
    /// Only what concerns these memories.
    pub about: Option<Vec<MemoryId>>,
    /// Only the memories that have the cause with this key.
    pub cause: Option<String>,
    /// The [marks](Pending::mark) of the items to leave out. Unlike an offset, they stay right
    /// while items leave the queue or change places.
    pub passed: HashSet<String>,
    /// How many items to pass over first.
    pub offset: usize,
    /// The most items to return.
    pub limit: Option<usize>,
    /// If there are many citations, go by their last checks here for all but the items returned.
    pub quick: bool,
}

/// Part of what needs a person.
#[derive(Clone, Debug, Serialize)]
pub struct Queue {
    /// Most important first. Each has just been checked.
    pub items: Vec<Pending>,
    /// How many items there are for each reason, whichever was asked for.
    pub counts: BTreeMap<Need, usize>,
    /// How many more of those that were asked for follow these.
    pub following: usize,
    /// Of all items, whichever were asked for.
    pub causes: Vec<Cause>,
    /// When all citations were last checked in this checkout.
    pub checked_at: Option<Timestamp>,
}

/// One thing to decide.
#[derive(Clone, Debug, Serialize)]
pub struct Pending {
    /// The most pressing reason.
    pub reason: Need,
    /// The memory, or both sides of a conflict, the older first.
    pub memories: Vec<Memory>,
}

/// A memory that needs a person.
#[derive(Serialize)]
pub struct Due<'a> {
    /// The memory.
    #[serde(flatten)]
    pub memory: &'a Memory,
    /// The most pressing reason.
    pub reason: Need,
}

impl Pending {
    /// What [`QueueRequest::passed`] calls it.
    pub fn mark(&self) -> String {
        mark_of(self.memories.iter().map(|memory| &memory.id))
    }
}

fn mark_of<'i>(sides: impl IntoIterator<Item = &'i MemoryId>) -> String {
    let mut sides: Vec<_> = sides.into_iter().map(MemoryId::as_str).collect();
    sides.sort_unstable();
    digest(&sides)[..8].to_owned()
}

impl Queue {
    /// The cause that a memory shares with others.
    pub fn cause_of(&self, id: &MemoryId) -> Option<&Cause> {
        self.causes.iter().find(|cause| cause.memories.contains(id))
    }

    /// Each memory of the items once, in order.
    pub fn memories(&self) -> Vec<Due<'_>> {
        let mut listed = HashSet::new();
        let all = self.items.iter().flat_map(|item| {
            item.memories.iter().map(|memory| Due { memory, reason: item.reason })
        });
        all.filter(|due| listed.insert(&due.memory.id)).collect()
    }
}

impl Engmem {
    /// What needs a person.
    #[doc(hidden)]
    pub fn queue(&mut self, request: &QueueRequest, now: Timestamp) -> Result<Queue> {
        self.inspect(now, |inspector| inspector.queue(request))
    }

    /// Checks every citation, so that a quick look at the queue is complete.
    #[doc(hidden)]
    pub fn check_all(&mut self, now: Timestamp) -> Result<()> {
        self.inspect(now, |inspector| inspector.stale_now(None))?;
        self.record_observations(true)
    }
}

impl Inspector<'_> {
    fn has_many_citations(&self) -> Result<bool> {
        self.reader.has_more_to_check_than(FEW_PINS)
    }

    /// The memories that are stale or have signs: of all, or of `only` some.
    fn stale_now(&self, only: Option<&[MemoryId]>) -> Result<HashMap<MemoryId, Memory>> {
        let (mut ids, mut stale) = (self.reader.checkable_memories(self.now)?, HashMap::new());
        match only {
            Some(only) => ids.retain(|id| only.contains(id)),
            None => self.observations.borrow_mut().checked_everything(self.now),
        }
        self.each(&ids, |id, memory| {
            stale.extend(
                Some(memory?)
                    .filter(|memory| memory.has_broken_citation() || memory.has_signs_in_code())
                    .map(|memory| (id.clone(), memory)),
            );
            Ok(())
        })?;
        Ok(stale)
    }

    fn queue(&self, request: &QueueRequest) -> Result<Queue> {
        let is_quick = request.quick && self.has_many_citations()?;
        // A quick look counts everything, whatever it is about.
        let checked = request.about.as_deref().filter(|_| !request.quick);
        let stale = (!is_quick).then(|| self.stale_now(checked)).transpose()?;
        let mut conflicts = self.conflict_sides()?;
        let in_conflict: HashSet<&MemoryId> = conflicts.iter().flatten().collect();
        let mut waiting = self.waiting(stale.as_ref())?;
        waiting.retain(|(_, each)| !in_conflict.contains(&each.id));
        let mut counts = BTreeMap::from([(Need::Conflict, conflicts.len())]);
        for (need, _) in &waiting {
            *counts.entry(*need).or_default() += 1;
        }
        let causes = self.causes(&waiting, stale.as_ref())?;

        let group = request.cause.as_ref().map(|key| {
            let cause = causes.iter().find(|cause| cause.key == *key);
            cause.into_iter().flat_map(|cause| &cause.memories).collect::<HashSet<_>>()
        });
        let is_wanted = |need: Need, sides: &[MemoryId]| {
            request.reason.is_none_or(|only| only == need)
                && request.about.as_ref().is_none_or(|ids| sides.iter().any(|id| ids.contains(id)))
                && group.as_ref().is_none_or(|group| group.contains(&sides[0]))
                && (request.passed.is_empty() || !request.passed.contains(&mark_of(sides)))
        };
        conflicts.retain(|sides| is_wanted(Need::Conflict, sides));
        waiting.retain(|(need, each)| is_wanted(*need, std::slice::from_ref(&each.id)));
        let mut wanted = conflicts.len() + waiting.len();
        let (limit, mut stale) = (request.limit.unwrap_or(usize::MAX), stale.unwrap_or_default());
        let (mut offset, mut items) = (request.offset, Vec::new());
        // None stands for the conflicts.
        let mut turns: Vec<_> =
            waiting.chunk_by(|a, b| (a.0, a.1.severity) == (b.0, b.1.severity)).map(Some).collect();
        turns.insert(
            turns.partition_point(|peers| peers.is_some_and(|peers| peers[0].0 < Need::Conflict)),
            None,
        );
        for peers in turns {
            let Some(peers) = peers else {
                items.extend(self.conflict_items(
                    &conflicts,
                    offset,
                    limit - items.len(),
                    is_quick,
                )?);
                offset = offset.saturating_sub(conflicts.len());
                continue;
            };
            let passed_over = offset.min(peers.len());
            offset -= passed_over;
            if passed_over == peers.len() || items.len() == limit {
                continue;
            }
            let mut rest = self.by_decay(peers)?.into_iter().skip(passed_over);
            // A check can find that one has recovered, and another then takes its place.
            while let batch @ [_, ..] =
                &rest.by_ref().take(limit - items.len()).collect::<Vec<_>>()[..]
            {
                let unread = batch.iter().map(|each| &each.id).filter(|id| !stale.contains_key(id));
                let read = self.memories(&unread.cloned().collect::<Vec<_>>())?;
                stale.extend(read.into_iter().map(|memory| (memory.id.clone(), memory)));
                for (listed, memory) in
                    batch.iter().filter_map(|each| Some((each, stale.remove(&each.id)?)))
                {
                    counts.entry(peers[0].0).and_modify(|count| *count -= 1);
                    if let Some(reason) = concerns_of(&memory, listed.is_in_use).need() {
                        *counts.entry(reason).or_default() += 1;
                        items.push(Pending { reason, memories: vec![memory] });
                    } else {
                        wanted -= 1;
                    }
                }
            }
        }
        counts.retain(|_, count| *count > 0);
        let following = wanted.saturating_sub(request.offset + items.len());
        Ok(Queue { items, counts, following, causes, checked_at: self.last_checked(is_quick)? })
    }

    /// An agent's proposal is read by itself. Without `stale`, the signs are those last found.
    fn causes(
        &self,
        waiting: &[(Need, Suspect)],
        stale: Option<&HashMap<MemoryId, Memory>>,
    ) -> Result<Vec<Cause>> {
        let recalled = match stale {
            Some(_) => HashMap::new(),
            None => self.reader.last_signs(&self.tracker.checkout().name())?,
        };
        let signs =
            waiting.iter().filter(|(need, _)| *need != Need::Proposal).filter_map(|(_, it)| {
                let found = stale.and_then(|stale| stale.get(&it.id)).map(|memory| &memory.signs);
                Some((&it.id, found.or(recalled.get(&it.id))?.as_slice()))
            });
        Ok(causes_of(&signs.collect::<Vec<_>>()))
    }

    fn last_checked(&self, is_quick: bool) -> Result<Option<Timestamp>> {
        if is_quick {
            self.reader.last_full_check(&self.tracker.checkout().name())
        } else {
            Ok(Some(self.now))
        }
    }

    pub(super) fn conflict_sides(&self) -> Result<Vec<Vec<MemoryId>>> {
        let conflicts = self.reader.open_conflicts()?.into_iter();
        Ok(conflicts.map(|(_, one, other)| [one].into_iter().chain(other).collect()).collect())
    }

    /// A conflict ranks as its weightier side does.
    fn conflict_items(
        &self,
        conflicts: &[Vec<MemoryId>],
        offset: usize,
        limit: usize,
        is_quick: bool,
    ) -> Result<Vec<Pending>> {
        let (ranker, mut ranked) =
            (Inspector { goes_by_last_check: is_quick, ..*self }, Vec::new());
        for sides in conflicts.iter().filter(|_| offset < conflicts.len()) {
            let memories = ranker.memories(sides)?;
            ranked.push((
                memories.iter().map(|side| (side.severity, side.decay.to_bits())).max(),
                sides,
            ));
        }
        ranked.sort_by_key(|(weight, _)| Reverse(*weight));
        let item = |(_, sides): (_, &Vec<MemoryId>)| {
            let mut memories = self.memories(sides)?;
            memories.sort_by_key(|memory| memory.created_at);
            Ok(Pending { reason: Need::Conflict, memories })
        };
        ranked.into_iter().skip(offset).take(limit).map(item).collect()
    }

    /// By reason and severity. Without `stale`, those count as stale that last were.
    fn waiting(&self, stale: Option<&HashMap<MemoryId, Memory>>) -> Result<Vec<(Need, Suspect)>> {
        let shares = stale.map(|stale| {
            stale
                .iter()
                .map(|(id, memory)| (id, memory.decay_factors.inputs.broken_share, memory.outlook))
                .collect()
        });
        let lately = self.now.plus_days(-RECENT_DAYS).unwrap_or(self.now).day();
        let mut waiting = Vec::new();
        for suspect in
            self.reader.suspects(shares, &self.tracker.checkout().name(), &lately, self.now)?
        {
            let concerns = Concerns {
                has_proposal: suspect.has_proposal,
                outlook: suspect.outlook,
                has_lost_successor: suspect.has_lost_successor,
                has_broken_citation: suspect.broken_share > 0.0,
                is_expired: has_expired(suspect.max_age_days, suspect.vouched_at, self.now),
                is_draft: suspect.is_draft,
                is_doubted: suspect.is_doubted,
                decay_in_use: suspect.is_in_use.then(|| self.decay_of(&suspect)).transpose()?,
            };
            waiting.extend(concerns.need().map(|need| (need, suspect)));
        }
        waiting.sort_by_key(|(need, suspect)| (*need, Reverse(suspect.severity)));
        Ok(waiting)
    }

    fn decay_of(&self, Suspect { id, vouched_at, broken_share, .. }: &Suspect) -> Result<f64> {
        let age = self.age(id, *vouched_at, self.reader.validation_days(id)?)?;
        Ok(self.config.decay.factors(DecayInputs { broken_share: *broken_share, ..age }).decay())
    }

    /// The most decayed first, and among equals the newest.
    fn by_decay<'s>(&self, peers: &'s [(Need, Suspect)]) -> Result<Vec<&'s Suspect>> {
        let mut ranked: Vec<(f64, &Suspect)> = peers
            .iter()
            .map(|(_, each)| Ok((self.decay_of(each)?, each)))
            .collect::<Result<_>>()?;
        ranked.sort_by_key(|(decay, each)| Reverse((decay.to_bits(), each.created_at, each.key)));
        Ok(ranked.into_iter().map(|(_, each)| each).collect())
    }
}

fn concerns_of(memory: &Memory, is_in_use: bool) -> Concerns {
    Concerns {
        has_proposal: memory.has_proposal(),
        outlook: memory.outlook,
        has_lost_successor: memory.has_lost_successor,
        has_broken_citation: memory.has_broken_citation(),
        is_expired: memory.expired,
        is_draft: memory.status == Status::Draft,
        is_doubted: memory.needs_revalidation,
        decay_in_use: is_in_use.then_some(memory.decay),
    }
}
