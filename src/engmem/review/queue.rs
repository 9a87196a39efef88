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
use crate::domain::vocabulary::{Need, Severity, Status};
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
        self.inspect(now, |inspector| inspector.affected_now(None))?;
        self.record_observations(true)
    }
}

impl Inspector<'_> {
    /// The memories that the code has put in question: of all, or of `only` some.
    fn affected_now(&self, only: Option<&[MemoryId]>) -> Result<HashMap<MemoryId, Memory>> {
        let mut ids = self.reader.checkable_memories(self.now)?;
        match only {
            Some(only) => ids.retain(|id| only.contains(id)),
            None => self.observations.borrow_mut().checked_everything(self.now),
        }
        let mut affected = HashMap::new();
        self.each(&ids, |id, memory| {
            affected.extend(Some(memory?).filter(Memory::is_affected).map(|it| (id.clone(), it)));
            Ok(())
        })?;
        Ok(affected)
    }

    fn queue(&self, request: &QueueRequest) -> Result<Queue> {
        let checkout = self.tracker.checkout().name();
        let is_quick = request.quick && self.reader.has_more_to_check_than(FEW_PINS)?;
        // A quick look counts everything, whatever it is about.
        let checked = request.about.as_deref().filter(|_| !request.quick);
        let affected = (!is_quick).then(|| self.affected_now(checked)).transpose()?;
        let mut waiting = self.waiting(affected.as_ref())?;
        let mut queue = Queue {
            items: Vec::new(),
            counts: BTreeMap::new(),
            following: 0,
            causes: self.causes(&waiting, affected.as_ref())?,
            checked_at: if is_quick {
                self.reader.last_full_check(&checkout)?
            } else {
                Some(self.now)
            },
        };
        for item in &waiting {
            *queue.counts.entry(item.need).or_default() += 1;
        }
        let cause = queue.causes.iter().find(|cause| request.cause.as_ref() == Some(&cause.key));
        let group: HashSet<_> = cause.into_iter().flat_map(|cause| &cause.memories).collect();
        waiting.retain(|item| {
            request.reason.is_none_or(|only| only == item.need)
                && request.about.as_ref().is_none_or(|ids| item.ids().any(|id| ids.contains(id)))
                && (request.cause.is_none() || item.ids().any(|id| group.contains(id)))
                && (request.passed.is_empty() || !request.passed.contains(&mark_of(item.ids())))
        });
        queue.following = waiting.len().saturating_sub(request.offset);
        let limit = request.limit.unwrap_or(usize::MAX);
        let mut offset = request.offset;
        let mut in_hand = affected.unwrap_or_default();
        for peers in waiting.chunk_by(|a, b| a.rank() == b.rank()) {
            let passed_over = offset.min(peers.len());
            offset -= passed_over;
            if passed_over == peers.len() || queue.items.len() == limit {
                continue;
            }
            let mut rest = self.by_decay(peers)?.into_iter().skip(passed_over);
            // A check can find that one has recovered, and another then takes its place.
            while rest.len() > 0 && queue.items.len() < limit {
                let batch: Vec<_> = rest.by_ref().take(limit - queue.items.len()).collect();
                self.fill(&mut queue, &batch, &mut in_hand)?;
            }
        }
        queue.counts.retain(|_, count| *count > 0);
        Ok(queue)
    }

    /// Checks these items, adds those that still need a person, and corrects the counts.
    fn fill(
        &self,
        queue: &mut Queue,
        batch: &[&Waiting],
        in_hand: &mut HashMap<MemoryId, Memory>,
    ) -> Result<()> {
        let ids = batch.iter().flat_map(|item| item.ids());
        let unread: Vec<_> = ids.filter(|id| !in_hand.contains_key(id)).cloned().collect();
        in_hand.extend(self.memories(&unread)?.into_iter().map(|it| (it.id.clone(), it)));
        for item in batch {
            let mut memories: Vec<_> =
                item.ids().filter_map(|id| in_hand.get(id).cloned()).collect();
            memories.sort_by_key(|memory| memory.created_at);
            let need = match (&memories[..], &item.sides[..]) {
                ([memory], [suspect]) if item.need != Need::Conflict => {
                    concerns_of(memory, suspect.is_in_use).need()
                }
                _ => Some(item.need),
            };
            queue.following -= 1;
            queue.counts.entry(item.need).and_modify(|count| *count -= 1);
            if let Some(reason) = need {
                *queue.counts.entry(reason).or_default() += 1;
                queue.items.push(Pending { reason, memories });
            }
        }
        Ok(())
    }

    /// The causes of all but proposals and conflicts, which are decided one by one. Without
    /// `affected`, the signs are those last found.
    fn causes(
        &self,
        waiting: &[Waiting],
        affected: Option<&HashMap<MemoryId, Memory>>,
    ) -> Result<Vec<Cause>> {
        let signs = match affected {
            Some(all) => all.iter().map(|(id, it)| (id.clone(), it.signs.clone())).collect(),
            None => self.reader.last_signs(&self.tracker.checkout().name())?,
        };
        let alone = waiting.iter().filter(|it| !matches!(it.need, Need::Proposal | Need::Conflict));
        let signs = alone.flat_map(Waiting::ids).filter_map(|id| Some((id, &signs.get(id)?[..])));
        Ok(causes_of(&signs.collect::<Vec<_>>()))
    }

    pub(super) fn conflict_sides(&self) -> Result<Vec<Vec<MemoryId>>> {
        Ok(self.reader.open_conflicts()?.into_iter().map(|(_, sides)| sides).collect())
    }

    /// All that waits, by reason and severity. Without `affected`, it goes by the last checks.
    fn waiting(&self, affected: Option<&HashMap<MemoryId, Memory>>) -> Result<Vec<Waiting>> {
        let outlooks = affected.map(|all| all.iter().map(|(id, it)| (id, it.outlook)).collect());
        let conflicts = self.conflict_sides()?;
        let checkout = self.tracker.checkout().name();
        let lately = self.now.plus_days(-RECENT_DAYS).unwrap_or(self.now).day();
        let mut in_conflict = HashMap::new();
        let mut waiting = Vec::new();
        for suspect in
            self.reader.suspects(outlooks, &conflicts.concat(), &checkout, &lately, self.now)?
        {
            if suspect.is_in_conflict {
                in_conflict.insert(suspect.id.clone(), suspect);
                continue;
            }
            let concerns = Concerns {
                has_proposal: suspect.has_proposal,
                affected: suspect.affected,
                has_lost_successor: suspect.has_lost_successor,
                is_expired: has_expired(suspect.max_age_days, suspect.vouched_at, self.now),
                is_draft: suspect.is_draft,
                needs_revalidation: suspect.needs_revalidation,
                decay_in_use: suspect.is_in_use.then(|| self.decay_of(&suspect)).transpose()?,
            };
            waiting.extend(concerns.need().map(|need| Waiting { need, sides: vec![suspect] }));
        }
        for ids in conflicts {
            let sides = ids.iter().filter_map(|id| in_conflict.get(id).cloned()).collect();
            waiting.push(Waiting { need: Need::Conflict, sides });
        }
        waiting.sort_by_key(Waiting::rank);
        Ok(waiting)
    }

    fn decay_of(&self, suspect: &Suspect) -> Result<f64> {
        let validation_days = self.reader.validation_days(&suspect.id)?;
        let inputs = DecayInputs {
            adverse_outlook: suspect.affected.filter(|outlook| outlook.is_adverse()),
            ..self.age(&suspect.id, suspect.vouched_at, validation_days)?
        };
        Ok(self.config.decay.factors(inputs).decay())
    }

    /// The most decayed first, and among equals the newest.
    fn by_decay<'w>(&self, peers: &'w [Waiting]) -> Result<Vec<&'w Waiting>> {
        let mut ranked = Vec::new();
        for item in peers {
            let mut weight = None;
            for side in &item.sides {
                weight =
                    weight.max(Some((self.decay_of(side)?.to_bits(), side.created_at, side.key)));
            }
            ranked.push((Reverse(weight), item));
        }
        ranked.sort_by_key(|(weight, _)| *weight);
        Ok(ranked.into_iter().map(|(_, item)| item).collect())
    }
}

/// An item of the queue, as the tables have it.
struct Waiting {
    need: Need,
    /// The memory, or both sides of a conflict.
    sides: Vec<Suspect>,
}

impl Waiting {
    fn ids(&self) -> impl Iterator<Item = &MemoryId> {
        self.sides.iter().map(|side| &side.id)
    }

    /// A conflict ranks as its weightier side does.
    fn rank(&self) -> (Need, Reverse<Option<Severity>>) {
        (self.need, Reverse(self.sides.iter().map(|side| side.severity).max()))
    }
}

fn concerns_of(memory: &Memory, is_in_use: bool) -> Concerns {
    Concerns {
        has_proposal: memory.has_proposal(),
        affected: memory.is_affected().then_some(memory.outlook),
        has_lost_successor: memory.has_lost_successor,
        is_expired: memory.expired,
        is_draft: memory.status == Status::Draft,
        needs_revalidation: memory.needs_revalidation,
        decay_in_use: is_in_use.then_some(memory.decay),
    }
}
