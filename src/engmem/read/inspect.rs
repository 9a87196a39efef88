//! Turning records into [`Memory`] values, by checking them against the checkout and the clock.

use std::cell::RefCell;
use std::collections::BTreeSet;

use super::memory::{Citation, Memory, Neighbour, Provenance};
use crate::code::{Churn, Tracker};

use super::examine::{Earlier, Examined};
use crate::domain::corroboration::{confidence, corroboration};
use crate::domain::decay::DecayInputs;
use crate::domain::error::{Error, Result};
use crate::domain::id::MemoryId;
use crate::domain::outlook::{Grounds, Sign};
use crate::domain::progress::{Reporter, Task};
use crate::domain::record::Record;
use crate::domain::time::Timestamp;
use crate::domain::trust::is_affected;
use crate::domain::viewpoint::Viewpoint;
use crate::domain::vocabulary::{LinkType, Outlook, SignKind, Status};
use crate::engmem::Engmem;
use crate::engmem::config::Config;
use crate::judge::Judge;
use crate::parallel;
use crate::store::{Assessed, Check, Reader, UnreadHistory, Writer};

/// How many memories are in hand at once, however many are asked for.
pub(super) const BATCH: usize = 250;

/// So many memories that rest on no code are as much work as checking one place.
const BARE_FOR_A_PLACE: usize = 8;

/// What reads have seen, kept until they have answered.
#[derive(Default)]
pub struct Observations {
    retrievals: Vec<(MemoryId, Timestamp)>,
    checks: Vec<Check>,
    /// The assessments that differ from the last.
    assessments: Vec<Assessed>,
    /// With the memory's last update.
    inferred_grounds: Vec<(MemoryId, Timestamp, Grounds)>,
    full_check_at: Option<Timestamp>,
    /// The memories that there was no time to check.
    unchecked: BTreeSet<MemoryId>,
    /// What was amiss in the question.
    pub remarks: Vec<String>,
}

impl Observations {
    pub fn is_empty(&self) -> bool {
        self.retrievals.is_empty()
            && self.checks.is_empty()
            && self.assessments.is_empty()
            && self.inferred_grounds.is_empty()
            && self.full_check_at.is_none()
    }

    pub fn retrieved<'m>(
        &mut self,
        memories: impl IntoIterator<Item = &'m Memory>,
        now: Timestamp,
    ) {
        self.retrievals.extend(memories.into_iter().map(|memory| (memory.id.clone(), now)));
    }

    pub fn checked_everything(&mut self, now: Timestamp) {
        self.full_check_at = Some(now);
    }

    pub fn left_unchecked(&self, id: &MemoryId) -> bool {
        self.unchecked.contains(id)
    }

    pub fn warning(&self) -> Option<String> {
        let count = Some(self.unchecked.len()).filter(|count| *count > 0)?;
        let memories = if count == 1 { "memory was" } else { "memories were" };
        Some(format!(
            "{count} {memories} not checked against the code, for lack of time; `engmem health` checks them all, and makes later checks quick"
        ))
    }

    pub fn has_checks(&self) -> bool {
        !self.checks.is_empty() || !self.assessments.is_empty()
    }

    pub fn record(&self, writer: &Writer, checkout: &str, commit: Option<&str>) -> Result<()> {
        self.checks.iter().try_for_each(|check| writer.note_check(check, checkout, commit))?;
        self.assessments.iter().try_for_each(|each| writer.note_assessment(each, checkout))?;
        self.inferred_grounds.iter().try_for_each(|(id, as_of, lines)| {
            writer.keep_inferred_grounds(id, Some(*as_of), lines)
        })?;
        self.full_check_at.iter().try_for_each(|at| writer.note_full_check(checkout, *at))?;
        self.retrievals.iter().try_for_each(|(id, at)| writer.note_retrieval(id, &at.day()))
    }
}

/// One view of the store, one of the checkout, and one time.
#[derive(Clone, Copy)]
pub struct Inspector<'a> {
    pub reader: &'a Reader<'a>,
    pub judge: &'a Judge<'a>,
    /// The judge's.
    pub tracker: &'a Tracker<'a>,
    pub config: &'a Config,
    pub observations: &'a RefCell<Observations>,
    pub now: Timestamp,
    pub viewpoint: Viewpoint,
    /// Fresh from git. Without it, churn is as it was last recorded.
    pub churn: Option<&'a Churn>,
    pub reporter: Option<&'a Reporter>,
}

impl Engmem {
    pub(crate) fn inspect<T>(
        &mut self,
        now: Timestamp,
        work: impl FnOnce(&Inspector) -> Result<T>,
    ) -> Result<T> {
        let mut tracker = Tracker::new(&self.checkout);
        tracker.tree.finish_by(self.deadline);
        tracker.index.catalogues = self.catalogues.clone();
        let mut judge = Judge::new(tracker);
        judge.forks = &self.log.forks;
        let answer = self.store.read(|reader| {
            let inspector = Inspector::new(reader, &judge, &self.config, &self.observations, now);
            work(&Inspector { reporter: Some(&self.reporter), ..inspector })
        });
        self.checkout.cache().pause();
        self.catalogues.drop_the_large();
        answer
    }
}

pub fn gone(id: &MemoryId) -> Error {
    Error::not_found(format!("{id} has no history that can be read"))
        .with_hint("it was forgotten just now; if not, `engmem rebuild` puts the tables right")
}

impl<'a> Inspector<'a> {
    pub fn new(
        reader: &'a Reader<'a>,
        judge: &'a Judge<'a>,
        config: &'a Config,
        observations: &'a RefCell<Observations>,
        now: Timestamp,
    ) -> Self {
        Self {
            reader,
            judge,
            tracker: &judge.tracker,
            config,
            observations,
            now,
            viewpoint: Viewpoint::default(),
            churn: None,
            reporter: None,
        }
    }

    pub fn neighbour(&self, Record { id, content, .. }: Record) -> Result<Neighbour> {
        Ok(Neighbour {
            short_id: self.reader.short_id(&id)?,
            id,
            statement: content.statement,
            status: content.status,
        })
    }

    /// The time at which age is judged.
    fn moment(&self) -> Timestamp {
        self.viewpoint.moment().unwrap_or(self.now)
    }

    /// The memory from the viewpoint. None if it was not known then.
    pub fn record_then(&self, id: &MemoryId) -> Result<Option<Record>> {
        Ok(self.viewpoint.record(&self.reader.history_known_at(id, self.viewpoint.known_at)?))
    }

    pub fn record(&self, id: &MemoryId) -> Result<Record> {
        self.reader.record(id)?.ok_or_else(|| gone(id))
    }

    pub fn named(&self, name: &str) -> Result<Memory> {
        self.memory(&self.reader.resolve(name)?)
    }

    pub fn memory(&self, id: &MemoryId) -> Result<Memory> {
        self.memories(std::slice::from_ref(id))?.pop().ok_or_else(|| gone(id))
    }

    pub fn memories(&self, ids: &[MemoryId]) -> Result<Vec<Memory>> {
        let mut memories = Vec::new();
        self.each(ids, |_, memory| memory.map(|memory| memories.push(memory)))?;
        Ok(memories)
    }

    /// Hands over each memory in turn, or why it cannot be read. Citations are checked on all cores.
    pub fn each(
        &self,
        ids: &[MemoryId],
        mut take: impl FnMut(&MemoryId, Result<Memory>) -> Result<()>,
    ) -> Result<()> {
        let Self { judge, viewpoint, .. } = *self;
        let progress = self.progress(Task::Check, ids.len());
        for ids in ids.chunks(BATCH) {
            let load =
                |id| Ok((self.reader.unread_history(id, viewpoint.known_at)?, self.earlier(id)?));
            let loaded: Vec<Result<(UnreadHistory, Earlier)>> = ids.iter().map(load).collect();
            let places: usize = loaded.iter().flatten().map(|(_, it)| it.places_to_check()).sum();
            let weight = places + ids.len() / BARE_FOR_A_PLACE;
            let examined = parallel::map_weighing(&loaded, weight, |loaded| {
                progress();
                let (history, earlier) = loaded.as_ref().map_err(Error::clone)?;
                let history = history.read()?;
                let record = viewpoint.record(&history).ok_or_else(|| gone(history.memory()))?;
                Ok(Examined::new(record, earlier, judge, true))
            });
            for ((id, loaded), examined) in ids.iter().zip(loaded).zip(examined) {
                take(id, examined.and_then(|examined| self.describe(examined, &loaded?.1)))?;
            }
        }
        Ok(())
    }

    /// What to call, from any thread, for each of so many memories.
    pub fn progress(&self, task: Task, total: usize) -> impl Fn() + Sync {
        let counter = self.reporter.map(|reporter| reporter.counter(task, total));
        move || counter.iter().for_each(|count| count())
    }

    pub fn earlier(&self, id: &MemoryId) -> Result<Earlier> {
        let (checkout, is_today) =
            (self.tracker.checkout().name(), self.viewpoint.moment().is_none());
        Ok(Earlier {
            checks: self.reader.earlier_checks(id, &checkout)?,
            assessment: self.reader.last_assessment(id, &checkout)?,
            inferred_grounds: self.reader.inferred_grounds(id)?.filter(|_| is_today),
        })
    }

    /// Keeps what is news in an examination, to be recorded once the answer has been given.
    fn observe(&self, examined: &Examined, earlier: &Earlier, is_affected: bool) -> Result<()> {
        let Examined { record, verdicts, assessment, has_new_grounds, .. } = examined;
        let id = &record.id;
        let mut observations = self.observations.borrow_mut();
        let checks = record.pins().zip(verdicts.iter().flatten()).map(|(pin, verdict)| Check {
            memory: id.clone(),
            pin: pin.id(),
            verdict: verdict.clone(),
            at: self.now,
        });
        let is_known = |check: &Check| {
            earlier.checks.iter().any(|old| old.pin == check.pin && old.summary == check.summary())
        };
        observations.checks.extend(checks.filter(|check| !is_known(check)));
        if self.viewpoint.moment().is_some() {
            return Ok(());
        }
        // Any other outlook says by itself whether the memory is affected.
        if earlier.assessment.as_ref() != Some(assessment)
            || assessment.outlook() == Outlook::Unknown
                && self.reader.was_affected(id, &self.tracker.checkout().name())? != is_affected
        {
            observations.assessments.push(Assessed {
                memory: id.clone(),
                assessment: assessment.clone(),
                is_affected,
                at: self.now,
            });
        }
        let inferred = record.grounds.last().filter(|_| *has_new_grounds);
        observations
            .inferred_grounds
            .extend(inferred.map(|lines| (id.clone(), record.updated_at, lines.clone())));
        Ok(())
    }

    fn describe(&self, mut examined: Examined, earlier: &Earlier) -> Result<Memory> {
        let citations: Vec<_> = examined
            .best_pins()
            .map(|best| Citation::new(best.pin, best.verdict.clone(), self.now))
            .collect();
        let record = &examined.record;
        let checked = examined.checked();
        let Neighbours { contradicted_by, superseded_by, replaces, corrections } =
            self.neighbours(record)?;
        let contradicted = record.has_rival_statements() || !contradicted_by.is_empty();
        let broken = checked.iter().filter(|each| each.state.is_broken()).count();
        let broken_share = broken as f64 / checked.len().max(1) as f64;
        let doubts = doubts(record, &contradicted_by, self.moment());
        examined.assessment.signs.extend(doubts);
        let outlook = examined.assessment.outlook();
        if examined.is_unchecked {
            self.observations.borrow_mut().unchecked.insert(record.id.clone());
        } else {
            let is_affected = is_affected(&examined.assessment.signs, outlook, broken > 0);
            self.observe(&examined, earlier, is_affected)?;
        }
        let Examined { record, assessment, .. } = examined;
        let grounds = if record.content.exempt { Vec::new() } else { record.standing_grounds() };
        let age = self.age(&record.id, record.vouched_at(), record.validation_days())?;
        let inputs = DecayInputs {
            contradicted,
            adverse_outlook: outlook.is_adverse().then_some(outlook),
            broken_share,
            ..self.with_fresh_churn(age, &record, &citations)
        };
        let decay_factors = self.config.decay.factors(inputs);
        let (valid_from, validated_at) = (record.valid_from(), record.validated_at());
        let (is_expired, vouched_at) = (record.is_expired(self.moment()), record.vouched_at());
        let has_lost_successor =
            superseded_by.is_empty() && self.reader.has_lost_successor(&record)?;
        let content = record.content;
        let memory = Memory {
            short_id: self.reader.short_id(&record.id)?,
            id: record.id,
            external_id: content.external_id,
            statement: content.statement,
            revision: record.revision,
            kind: content.kind,
            tags: record.tags.into_iter().collect(),
            status: content.status,
            severity: content.severity,
            private: content.private,
            personal: self.tracker.checkout().is_personal(),
            home: None,
            shared: record.is_wholly_shared,
            proposed: record.is_proposed,
            has_lost_successor,
            exempt: content.exempt,
            corroboration_status: corroboration(&checked, contradicted, is_expired),
            outlook,
            signs: assessment.signs,
            outlook_reason: assessment.unknown.filter(|_| outlook == Outlook::Unknown),
            grounds,
            confidence: confidence(&checked),
            decay: decay_factors.decay(),
            decay_factors,
            contradicted_by,
            superseded_by,
            replaces,
            corrections,
            agent_proposal: None,
            citations,
            links: record.links.into_iter().collect(),
            provenance: Provenance {
                evidence: content.evidence,
                origin: content.origin,
                source: content.source,
                author: content.author,
                scope: content.scope,
                observed_at: content.observed_at,
            },
            valid_from,
            valid_until: content.valid_until,
            in_force: content.valid_from.is_none_or(|from| from <= self.moment())
                && content.valid_until.is_none_or(|until| self.moment() < until),
            max_age_days: content.max_age_days,
            expired: is_expired,
            needs_revalidation: content.needs_revalidation == Some(true),
            created_at: record.created_at,
            created_by: record.created_by,
            updated_at: record.updated_at,
            validated_at,
            vouched_at,
            validations: record.validations,
            rival_edits: record.rivals,
        };
        Ok(memory.with_proposal(record.proposal))
    }

    fn neighbours(&self, record: &Record) -> Result<Neighbours> {
        let own = record.links.iter().filter(|link| link.link_type == LinkType::Contradicts);
        let own = own.map(|link| (link.link_type, link.target.clone()));
        let links: BTreeSet<(LinkType, MemoryId)> =
            self.reader.links_to(&record.id)?.into_iter().chain(own).collect();
        let mut found = Neighbours::default();
        let is_live = |record: &Record| Status::LIVE.contains(&record.content.status);
        for (link_type, id) in links.iter().filter(|(link_type, _)| {
            matches!(link_type, LinkType::Contradicts | LinkType::Supersedes)
        }) {
            let Some(other) = self.record_then(id)? else { continue };
            let has_link = |from: &Record, to: &Record| {
                from.links.iter().any(|link| link.link_type == *link_type && link.target == to.id)
            };
            if *link_type == LinkType::Supersedes && record.content.status == Status::Superseded {
                found.superseded_by.push(self.neighbour(other)?);
            } else if *link_type == LinkType::Supersedes && other.content.status == Status::Draft {
                found.corrections.push(self.neighbour(other)?);
            } else if *link_type == LinkType::Contradicts
                && is_live(record)
                && is_live(&other)
                && !(self.config.search.hide_drafts && other.content.status == Status::Draft)
                && (has_link(record, &other) || has_link(&other, record))
            {
                found.contradicted_by.push(self.neighbour(other)?);
            }
        }
        let replaced = record.links.iter().filter(|link| link.link_type == LinkType::Supersedes);
        for link in replaced.clone().filter(|_| record.content.status == Status::Draft) {
            let old = self.record_then(&link.target)?;
            let old = old.filter(|old| old.content.status == Status::Active);
            found.replaces.extend(old.map(|old| self.neighbour(old)).transpose()?);
        }
        for link in replaced.filter(|_| record.content.status == Status::Active) {
            for rival in self.reader.rival_successors(&record.id, &link.target)? {
                if found.contradicted_by.iter().all(|other| other.id != rival) {
                    let rival = self.record_then(&rival)?;
                    found.contradicted_by.extend(rival.map(|it| self.neighbour(it)).transpose()?);
                }
            }
        }
        Ok(found)
    }

    /// What time, use and the last recorded churn have to do with a memory's decay.
    pub fn age(
        &self,
        id: &MemoryId,
        vouched_at: Timestamp,
        validation_days: u32,
    ) -> Result<DecayInputs> {
        let usage = self.reader.usage(id, &self.tracker.checkout().name(), vouched_at)?;
        Ok(DecayInputs {
            days_since_vouched: self.moment().days_since(vouched_at),
            validation_days,
            retrieval_days: usage.retrieval_days,
            commits: usage.churn.map_or(0, |(commits, _)| commits),
            churn_read_at: usage.churn.map(|(_, at)| at),
            ..DecayInputs::default()
        })
    }

    fn with_fresh_churn(
        &self,
        age: DecayInputs,
        record: &Record,
        citations: &[Citation],
    ) -> DecayInputs {
        let Some(churn) = self.churn else { return age };
        let pinned = record.last_pins().map(|pin| (pin.path.as_str(), pin.commit.as_deref()));
        let present = citations
            .iter()
            .map(|citation| (citation.path.as_str(), citation.pinned_commit.as_deref()));
        let cited = pinned.chain(present).filter(|_| !record.content.exempt);
        DecayInputs {
            commits: churn.commits(cited, record.vouched_at()),
            churn_read_at: Some(self.now),
            ..age
        }
    }
}

/// The other memories that bear on one's standing.
#[derive(Default)]
struct Neighbours {
    contradicted_by: Vec<Neighbour>,
    superseded_by: Vec<Neighbour>,
    replaces: Vec<Neighbour>,
    corrections: Vec<Neighbour>,
}

/// The signs that do not come from the code.
fn doubts(record: &Record, contradicted_by: &[Neighbour], moment: Timestamp) -> Vec<Sign> {
    let opposed = contradicted_by.iter().map(|other| format!("{} contradicts it", other.short_id));
    let rivalled = record.has_rival_statements().then(|| "it has rival wordings".to_owned());
    let limit = record.content.max_age_days.filter(|_| record.is_expired(moment));
    let expired = limit.map(|days| {
        (SignKind::Expired, format!("it has not been validated for more than {days} days"))
    });
    let doubts = opposed.chain(rivalled).map(|text| (SignKind::Contradicted, text)).chain(expired);
    doubts.map(|(kind, text)| Sign::new(kind, Outlook::Doubtful, text)).collect()
}
