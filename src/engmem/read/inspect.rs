//! Turning records into [`Memory`] values, by checking them against the checkout and the clock.

use std::cell::RefCell;
use std::collections::BTreeSet;

use super::memory::{Citation, Memory, Neighbour, Provenance};
use crate::code::{Churn, Tracker};
use crate::domain::citation::{Pin, Verdict};
use crate::domain::corroboration::{Checked, confidence, corroboration};
use crate::domain::decay::DecayInputs;
use crate::domain::error::{Error, ErrorKind, Result};
use crate::domain::history::History;
use crate::domain::id::MemoryId;
use crate::domain::record::Record;
use crate::domain::time::Timestamp;
use crate::domain::viewpoint::Viewpoint;
use crate::domain::vocabulary::{CitationState, LinkType, Status};
use crate::engmem::Engmem;
use crate::engmem::config::Config;
use crate::parallel;
use crate::store::{Check, EarlierCheck, Reader, Writer};

/// How many memories are in hand at once, however many are asked for.
const BATCH: usize = 2000;

/// What reads have seen, kept until they have answered.
#[derive(Default)]
pub struct Observations {
    retrievals: Vec<(MemoryId, Timestamp)>,
    checks: Vec<Check>,
    /// The share of each memory's citations that are broken, where that has changed.
    marks: Vec<(MemoryId, f64)>,
    full_check_at: Option<Timestamp>,
}

impl Observations {
    pub fn is_empty(&self) -> bool {
        self.retrievals.is_empty()
            && self.checks.is_empty()
            && self.marks.is_empty()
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

    pub fn has_checks(&self) -> bool {
        !self.checks.is_empty()
    }

    pub fn record(&self, writer: &Writer, checkout: &str, commit: Option<&str>) -> Result<()> {
        self.checks.iter().try_for_each(|check| writer.note_check(check, checkout, commit))?;
        self.marks.iter().try_for_each(|(id, share)| writer.mark_stale(id, checkout, *share))?;
        self.full_check_at.iter().try_for_each(|at| writer.note_full_check(checkout, *at))?;
        self.retrievals.iter().try_for_each(|(id, at)| writer.note_retrieval(id, &at.day()))
    }
}

/// One view of the store, one of the checkout, and one time.
#[derive(Clone, Copy)]
pub struct Inspector<'a> {
    pub reader: &'a Reader<'a>,
    pub tracker: &'a Tracker<'a>,
    pub config: &'a Config,
    pub observations: &'a RefCell<Observations>,
    pub now: Timestamp,
    pub viewpoint: Viewpoint,
    /// Fresh from git. Without it, churn is as it was last recorded.
    pub churn: Option<&'a Churn>,
    /// Whether to take this checkout's last verdicts, and read no code. That is for counting and
    /// ordering many memories, and never for showing one.
    pub goes_by_last_check: bool,
}

/// A record, and a verdict for each pin of each of its citations.
struct Examined {
    record: Record,
    verdicts: Vec<Vec<Verdict>>,
}

impl Engmem {
    pub(crate) fn inspect<T>(
        &mut self,
        now: Timestamp,
        work: impl FnOnce(&Inspector) -> Result<T>,
    ) -> Result<T> {
        let (tracker, config, observations) =
            (Tracker::new(&self.checkout), &self.config, &self.observations);
        self.store
            .existing()?
            .read(|reader| work(&Inspector::new(reader, &tracker, config, observations, now)))
    }
}

pub fn gone(id: &MemoryId) -> Error {
    Error::new(ErrorKind::NotFound, format!("{id} has no history that can be read"))
        .with_hint("it was forgotten just now; if not, `engmem rebuild` puts the tables right")
}

impl<'a> Inspector<'a> {
    pub fn new(
        reader: &'a Reader<'a>,
        tracker: &'a Tracker<'a>,
        config: &'a Config,
        observations: &'a RefCell<Observations>,
        now: Timestamp,
    ) -> Self {
        Self {
            reader,
            tracker,
            config,
            observations,
            now,
            viewpoint: Viewpoint::default(),
            churn: None,
            goes_by_last_check: false,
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
        let (tracker, viewpoint, checkout) =
            (self.tracker, self.viewpoint, self.tracker.checkout().name());
        let tracker = Some(tracker).filter(|_| !self.goes_by_last_check);
        for ids in ids.chunks(BATCH) {
            let load = |id| {
                Ok((
                    self.reader.history_known_at(id, viewpoint.known_at)?,
                    self.reader.earlier_checks(id, &checkout)?,
                ))
            };
            let loaded: Vec<Result<(History, Vec<EarlierCheck>)>> = ids.iter().map(load).collect();
            let examined = parallel::map(&loaded, |loaded| {
                let (history, earlier) = loaded.as_ref().map_err(Error::clone)?;
                Ok(Examined::new(
                    viewpoint.record(history).ok_or_else(|| gone(history.memory()))?,
                    earlier,
                    tracker,
                ))
            });
            for ((id, loaded), examined) in ids.iter().zip(loaded).zip(examined) {
                take(id, examined.and_then(|examined| self.describe(examined, &loaded?.1)))?;
            }
        }
        Ok(())
    }

    fn describe(
        &self,
        Examined { record, verdicts }: Examined,
        earlier: &[EarlierCheck],
    ) -> Result<Memory> {
        let mut citations = Vec::new();
        for (cited, verdicts) in record.citations.iter().zip(verdicts) {
            // A citation is as good as its best pin, and the newest among equals speaks for it.
            let best =
                cited.pins.iter().zip(&verdicts).rev().min_by_key(|(_, verdict)| verdict.state);
            citations
                .extend(best.map(|(pin, verdict)| Citation::new(pin, verdict.clone(), self.now)));
            let checks = cited.pins.iter().zip(verdicts).map(|(pin, verdict)| Check {
                memory: record.id.clone(),
                pin: pin.id(),
                verdict,
                at: self.now,
            });
            let is_news = |check: &Check| {
                !self.goes_by_last_check
                    && !earlier
                        .iter()
                        .any(|old| old.pin == check.pin && old.summary == check.summary())
            };
            self.observations.borrow_mut().checks.extend(checks.filter(is_news));
        }
        let counted = citations.iter().filter(|_| !record.content.exempt);
        let checked: Vec<Checked> = counted
            .map(|each| Checked { state: each.state, cites_lines: each.line.is_some() })
            .collect();
        let (contradicted_by, superseded_by) = self.opponents(&record)?;
        let contradicted = record.has_rival_statements() || !contradicted_by.is_empty();
        let broken = checked.iter().filter(|each| each.state.is_broken()).count();
        let broken_share = broken as f64 / checked.len().max(1) as f64;
        if self.viewpoint.moment().is_none()
            && !self.goes_by_last_check
            && self.reader.marked_share(&record.id, &self.tracker.checkout().name())?
                != broken_share
        {
            self.observations.borrow_mut().marks.push((record.id.clone(), broken_share));
        }
        let age = self.age(&record.id, record.vouched_at(), record.validation_days())?;
        let inputs = DecayInputs {
            contradicted,
            broken_share,
            ..self.with_fresh_churn(age, &record, &citations)
        };
        let decay_factors = self.config.decay.factors(inputs);
        let (valid_from, validated_at) = (record.valid_from(), record.validated_at());
        let (is_expired, vouched_at) = (record.is_expired(self.moment()), record.vouched_at());
        let content = record.content;
        Ok(Memory {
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
            exempt: content.exempt,
            corroboration_status: corroboration(&checked, contradicted, is_expired),
            confidence: confidence(&checked),
            decay: decay_factors.decay(),
            decay_factors,
            contradicted_by,
            superseded_by,
            citations,
            links: record.links.into_iter().collect(),
            provenance: Provenance {
                evidence: content.evidence,
                origin: content.origin,
                source: content.source,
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
        })
    }

    /// The live memories that contradict this one, and those that have superseded it.
    fn opponents(&self, record: &Record) -> Result<(Vec<Neighbour>, Vec<Neighbour>)> {
        let own = record.links.iter().filter(|link| link.link_type == LinkType::Contradicts);
        let own = own.map(|link| (link.link_type, link.target.clone()));
        let links: BTreeSet<(LinkType, MemoryId)> =
            self.reader.links_to(&record.id)?.into_iter().chain(own).collect();
        let (mut contradicting, mut superseding) = (Vec::new(), Vec::new());
        let is_live = |record: &Record| Status::LIVE.contains(&record.content.status);
        for (link_type, id) in links.iter().filter(|(link_type, _)| {
            matches!(link_type, LinkType::Contradicts | LinkType::Supersedes)
        }) {
            let Some(other) = self.record_then(id)? else { continue };
            let has_link = |from: &Record, to: &Record| {
                from.links.iter().any(|link| link.link_type == *link_type && link.target == to.id)
            };
            if *link_type == LinkType::Supersedes && record.content.status == Status::Superseded {
                superseding.push(self.neighbour(other)?);
            } else if *link_type == LinkType::Contradicts
                && is_live(record)
                && is_live(&other)
                && !(self.config.search.hide_drafts && other.content.status == Status::Draft)
                && (has_link(record, &other) || has_link(&other, record))
            {
                contradicting.push(self.neighbour(other)?);
            }
        }
        Ok((contradicting, superseding))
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
        let pinned = record
            .citations
            .iter()
            .filter_map(|cited| cited.pins.last())
            .map(|pin| (pin.path.as_str(), pin.commit.as_deref()));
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

impl Examined {
    /// Without a tracker, the earlier checks stand.
    fn new(record: Record, earlier: &[EarlierCheck], tracker: Option<&Tracker>) -> Self {
        let check = |pin: &Pin| {
            let id = (!earlier.is_empty()).then(|| pin.id());
            let last = earlier
                .iter()
                .find(|check| Some(&check.pin) == id.as_ref())
                .map(|check| &check.verdict);
            match (tracker, last) {
                (Some(tracker), _) => tracker.check(pin, last.and_then(|last| last.lead.as_ref())),
                (None, Some(last)) => last.clone(),
                (None, None) => {
                    Verdict::in_place(pin, CitationState::Unchecked, "it has not been checked here")
                }
            }
        };
        let verdicts =
            record.citations.iter().map(|cited| cited.pins.iter().map(check).collect()).collect();
        Self { record, verdicts }
    }
}
