//! The one queue of what needs a person: by reason, then severity, then decay.
//!
//! It is ordered from the tables, and only the memories that it returns are read whole.

use std::cmp::Reverse;
use std::collections::{BTreeMap, HashMap, HashSet};
use std::path::Path;

use itertools::Itertools;
use serde::Serialize;

use super::cause::{Cause, Member, causes_of};
use super::claims;
use super::item::{Pending, ids_of, mark_of};
use crate::domain::decay::DecayInputs;
use crate::domain::error::Result;
use crate::domain::id::MemoryId;
use crate::domain::need::{Concerns, RECENT_DAYS, has_expired};
use crate::domain::outlook::Sign;
use crate::domain::time::Timestamp;
use crate::domain::vocabulary::{Need, Reading, Severity, Status};
use crate::engmem::Engmem;
use crate::engmem::answers::Answers;
use crate::engmem::check::CheckedClaim;
use crate::engmem::read::{Inspector, Memory};
use crate::formats::markup::is_document;
use crate::store::{Reader, Suspect};

/// With no more pins than this, checking them all takes no time worth saving.
const FEW_PINS: u32 = 300;

/// Which part of the queue is wanted. The default is all of its memories.
#[derive(Clone, Debug, Default)]
pub struct QueueRequest {
    /// Only what waits for this reason.
    pub reason: Option<Need>,
    /// Whether the documents' outdated claims wait too.
    pub documents: bool,
    /// Only what concerns the memories and the claims with these ids.
    pub about: Option<Vec<String>>,
    /// The ids of what is in view already. Their items come first, whatever else is asked, and
    /// count for no limit.
    pub shown: HashSet<String>,
    /// Only the items that have the cause with this key.
    pub cause: Option<String>,
    /// The [marks](Pending::mark) of the items to leave out. Unlike an offset, they stay right
    /// while items leave the queue or change places.
    pub passed: HashSet<String>,
    /// How many items to pass over first.
    pub offset: usize,
    /// The most items to return.
    pub limit: Option<usize>,
    /// If there are many citations or documents, go by their last checks here for all but the items returned.
    pub quick: bool,
}

impl QueueRequest {
    /// All memories and claims that wait.
    pub fn everything() -> Self {
        Self { documents: true, ..Self::default() }
    }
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
    /// Whether the counts rest on earlier checks, so that more may wait.
    pub is_provisional: bool,
}

/// A memory or a claim that needs a person.
#[derive(Serialize)]
pub struct Due<'a> {
    /// Which it is.
    #[serde(flatten)]
    pub subject: Subject<'a>,
    /// The most pressing reason.
    pub reason: Need,
    /// The item that it is in.
    #[serde(skip)]
    pub item: &'a Pending,
}

/// What can be due.
#[derive(Clone, Copy, Serialize)]
#[serde(untagged)]
pub enum Subject<'a> {
    /// A memory.
    Memory(&'a Memory),
    /// A sentence of a document.
    Claim(&'a CheckedClaim),
}

impl Queue {
    /// The cause that an item shares with others.
    pub fn cause_of(&self, item: &Pending) -> Option<&Cause> {
        let id = item.ids().into_iter().next()?;
        self.causes.iter().find(|cause| cause.has(&id))
    }

    /// Each memory of the items once, and each claim that is an item by itself, in order.
    pub fn due(&self) -> Vec<Due<'_>> {
        let (mut due, mut listed) = (Vec::new(), HashSet::new());
        for item in &self.items {
            let memories = item.memories.iter().filter(|memory| listed.insert(&memory.id));
            let subjects = memories.map(Subject::Memory).chain(item.claim().map(Subject::Claim));
            due.extend(subjects.map(|subject| Due { subject, reason: item.reason, item }));
        }
        due
    }
}

impl Engmem {
    /// What needs a person.
    #[doc(hidden)]
    pub fn queue(&mut self, request: &QueueRequest, now: Timestamp) -> Result<Queue> {
        let known = self.documents_due.get().filter(|_| request.quick && request.documents);
        let is_provisional = known.is_some();
        let claims = match &request.about {
            _ if !request.documents => Vec::new(),
            Some(ids) => {
                let paths = self.store.read(|reader| {
                    ids.iter().filter_map(|id| document_of(reader, id).transpose()).collect()
                })?;
                self.claims_due(Some(paths))?
            }
            None => self.claims_among(None, known)?,
        };
        let queue = self.inspect(now, |inspector| inspector.queue(request, claims))?;
        Ok(Queue { is_provisional: queue.is_provisional || is_provisional, ..queue })
    }

    /// A quick look at the memories and the documents, which finds nothing only after checking them all.
    #[doc(hidden)]
    pub fn inbox(&mut self, request: QueueRequest, now: Timestamp) -> Result<Queue> {
        let request = QueueRequest { quick: true, documents: true, ..request };
        let queue = self.queue(&request, now)?;
        if queue.is_provisional && queue.items.is_empty() && queue.following == 0 {
            return self.queue(&QueueRequest { quick: false, ..request }, now);
        }
        Ok(queue)
    }

    /// Checks every citation and document, for the quick looks that follow.
    #[doc(hidden)]
    pub fn check_all(&mut self, now: Timestamp) -> Result<()> {
        self.claims_due(None)?;
        self.inspect(now, |inspector| inspector.affected_now(None))?;
        self.record_observations(true)
    }
}

/// The file of a claim, or the one that a memory was imported from.
fn document_of(reader: &Reader, id: &str) -> Result<Option<String>> {
    let Ok(memory) = MemoryId::try_from(id.to_owned()) else { return Ok(claims::path_of(id)) };
    let source = reader.record(&memory)?.and_then(|record| record.content.source);
    Ok(source
        .filter(|path| is_document(path) && !Path::new(path).is_absolute() && !path.contains("..")))
}

impl Inspector<'_> {
    /// The memories that the code has put in question: of all, or of `only` some.
    fn affected_now(&self, only: Option<&[String]>) -> Result<HashMap<MemoryId, Memory>> {
        let mut ids = self.reader.checkable_memories(self.now)?;
        match only {
            Some(only) => ids.retain(|id| only.iter().any(|it| it == id.as_str())),
            None => self.observations.borrow_mut().checked_everything(self.now),
        }
        let mut affected = HashMap::new();
        self.each(&ids, |id, memory| {
            affected.extend(Some(memory?).filter(Memory::is_affected).map(|it| (id.clone(), it)));
            Ok(())
        })?;
        Ok(affected)
    }

    fn queue(&self, request: &QueueRequest, claims: Vec<CheckedClaim>) -> Result<Queue> {
        let checkout = self.tracker.checkout().name();
        let is_quick = request.quick && self.reader.has_more_to_check_than(FEW_PINS)?;
        let affected = (!is_quick).then(|| self.affected_now(request.about.as_deref()));
        let affected = affected.transpose()?;
        let mut waiting = self.waiting(affected.as_ref())?;
        self.add_claims(&mut waiting, claims)?;
        self.add_advice(&mut waiting, affected.as_ref())?;
        waiting.sort_by_key(Waiting::rank);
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
            is_provisional: is_quick,
        };
        for item in &waiting {
            *queue.counts.entry(item.need).or_default() += 1;
        }
        let cause = queue.causes.iter().find(|cause| request.cause.as_ref() == Some(&cause.key));
        let group: HashSet<_> = cause
            .into_iter()
            .flat_map(|it| it.memories.iter().map(MemoryId::to_string).chain(it.claims.clone()))
            .collect();
        let is_shown = |item: &mut Waiting| {
            !request.shown.is_empty() && item.ids().iter().any(|id| request.shown.contains(id))
        };
        let shown: Vec<_> = waiting.extract_if(.., is_shown).collect();
        waiting.retain(|item| {
            request.reason.is_none_or(|only| only == item.need)
                && request
                    .about
                    .as_ref()
                    .is_none_or(|ids| item.ids().iter().any(|id| ids.contains(id)))
                && (request.cause.is_none() || item.ids().iter().any(|id| group.contains(id)))
                && (request.passed.is_empty() || !request.passed.contains(&mark_of(item.ids())))
        });
        queue.following = shown.len() + waiting.len().saturating_sub(request.offset);
        let mut in_hand = affected.unwrap_or_default();
        self.fill(&mut queue, &Vec::from_iter(&shown), &mut in_hand)?;
        let limit = request.limit.map_or(usize::MAX, |more| more.saturating_add(queue.items.len()));
        let mut offset = request.offset;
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
        let ids = batch.iter().flat_map(|item| item.memories());
        let unread: Vec<_> = ids.filter(|id| !in_hand.contains_key(id)).cloned().collect();
        in_hand.extend(self.memories(&unread)?.into_iter().map(|it| (it.id.clone(), it)));
        for item in batch {
            let mut memories: Vec<_> =
                item.memories().filter_map(|id| in_hand.get(id).cloned()).collect();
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
                let (claims, called_true_by) = (item.claims.clone(), item.called_true_by.clone());
                queue.items.push(Pending { reason, memories, claims, called_true_by });
            }
        }
        Ok(())
    }

    /// The causes of all but conflicts, proposals and what those correct, which are decided one by one.
    fn causes(
        &self,
        waiting: &[Waiting],
        affected: Option<&HashMap<MemoryId, Memory>>,
    ) -> Result<Vec<Cause>> {
        let signs = self.signs_of(affected)?;
        let corrected: HashSet<_> = self.reader.with_waiting_successor()?.into_iter().collect();
        let alone = waiting.iter().filter(|it| {
            !matches!(it.need, Need::Proposal | Need::Conflict)
                && it.memories().all(|id| !corrected.contains(id))
        });
        let members =
            alone.filter_map(|item| match (item.memories().next(), item.claims.first()) {
                (Some(id), _) => Some((Member::Memory(id), &signs.get(id)?[..])),
                (None, claim) => Some((Member::Claim(claim?.id()), &claim?.signs[..])),
            });
        Ok(causes_of(members.collect()))
    }

    pub(super) fn conflict_sides(&self) -> Result<Vec<Vec<MemoryId>>> {
        Ok(self.reader.open_conflicts()?.into_iter().map(|(_, sides)| sides).collect())
    }

    /// The memories that wait. Without `affected`, it goes by the last checks.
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
            waiting.extend(concerns.need().map(|need| Waiting::new(need, vec![suspect])));
        }
        for ids in conflicts {
            let sides = ids.iter().filter_map(|id| in_conflict.get(id).cloned()).collect();
            waiting.push(Waiting::new(Need::Conflict, sides));
        }
        Ok(waiting)
    }

    /// A note that is both a file and a memory is one item.
    fn add_claims(&self, waiting: &mut Vec<Waiting>, claims: Vec<CheckedClaim>) -> Result<()> {
        let on_one_line = |text: &str| text.split_whitespace().filter(|it| *it != ">").join(" ");
        for (path, own) in &claims.into_iter().chunk_by(|claim| claim.path.clone()) {
            let mut notes = Vec::new();
            for (id, _) in self.reader.with_source_under(&path)? {
                let is_it = |it: &Waiting| {
                    matches!(it.need, Need::Outdated | Need::Doubtful)
                        && it.memories().any(|own| *own == id)
                };
                if let Some(at) = waiting.iter().position(is_it) {
                    notes.push((at, on_one_line(&self.record(&id)?.content.statement)));
                }
            }
            let mut places = HashMap::new();
            for claim in own {
                let note = notes.iter().find(|(_, statement)| statement.contains(&claim.text));
                let note = note.filter(|_| !claim.is_refuted());
                let at = note.map(|(at, _)| *at).unwrap_or_else(|| {
                    *places.entry(claim.id()).or_insert_with(|| {
                        let need = if claim.is_refuted() { Need::Proposal } else { Need::Outdated };
                        waiting.push(Waiting::new(need, Vec::new()));
                        waiting.len() - 1
                    })
                });
                waiting[at].claims.push(claim);
            }
        }
        Ok(())
    }

    /// Notes which items an agent has called true, with their signs in view.
    fn add_advice(
        &self,
        waiting: &mut [Waiting],
        affected: Option<&HashMap<MemoryId, Memory>>,
    ) -> Result<()> {
        let (answers, tree) = (Answers::read(self.reader)?, &self.tracker.tree);
        if answers.is_empty() {
            return Ok(());
        }
        let signs = self.signs_of(affected)?;
        for item in
            waiting.iter_mut().filter(|it| !matches!(it.need, Need::Proposal | Need::Conflict))
        {
            let advice = match (item.memories().next(), item.claims.first()) {
                (Some(id), _) => signs
                    .get(id)
                    .and_then(|signs| answers.with_signs(id.as_str(), None, signs, tree)),
                (None, claim) => claim
                    .and_then(|it| answers.with_signs(&it.path, Some(&it.text), &it.signs, tree)),
            };
            let advice = advice.filter(|it| it.verdict == Reading::StillTrue);
            item.called_true_by = advice.map(|it| it.reader.clone());
        }
        Ok(())
    }

    /// Without `affected`, the signs are those last found.
    fn signs_of(
        &self,
        affected: Option<&HashMap<MemoryId, Memory>>,
    ) -> Result<HashMap<MemoryId, Vec<Sign>>> {
        match affected {
            Some(all) => Ok(all.iter().map(|(id, it)| (id.clone(), it.signs.clone())).collect()),
            None => self.reader.last_signs(&self.tracker.checkout().name()),
        }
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
    claims: Vec<CheckedClaim>,
    called_true_by: Option<String>,
}

impl Waiting {
    fn new(need: Need, sides: Vec<Suspect>) -> Self {
        Self { need, sides, claims: Vec::new(), called_true_by: None }
    }

    fn memories(&self) -> impl Iterator<Item = &MemoryId> {
        self.sides.iter().map(|side| &side.id)
    }

    fn ids(&self) -> Vec<String> {
        ids_of(self.memories(), &self.claims)
    }

    /// A conflict ranks as its weightier side does.
    fn rank(&self) -> (Need, bool, Reverse<Option<Severity>>) {
        let severity = self.sides.iter().map(|side| side.severity).max();
        (self.need, self.called_true_by.is_some(), Reverse(severity))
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
