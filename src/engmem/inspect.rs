//! Turning records into [`Memory`] values, by checking them against the checkout and the clock.

use std::cell::RefCell;

use super::{Citation, Engmem, Memory, Provenance};
use crate::code::{Checkout, Tracker};
use crate::domain::citation::{Pin, Verdict};
use crate::domain::corroboration::{Checked, confidence, corroboration};
use crate::domain::decay::decay;
use crate::domain::error::{Error, ErrorKind, Result};
use crate::domain::history::History;
use crate::domain::id::MemoryId;
use crate::domain::record::Record;
use crate::domain::time::Timestamp;
use crate::domain::vocabulary::LinkType;
use crate::parallel;
use crate::store::{Check, EarlierCheck, Reader, Writer};

/// How many memories are in hand at once, however many are asked for.
const BATCH: usize = 2000;

/// What reads have seen, kept until they have answered.
#[derive(Default)]
pub struct Observations {
    retrievals: Vec<(MemoryId, Timestamp)>,
    checks: Vec<Check>,
}

impl Observations {
    pub fn is_empty(&self) -> bool {
        self.retrievals.is_empty() && self.checks.is_empty()
    }

    pub fn retrieved<'m>(
        &mut self,
        memories: impl IntoIterator<Item = &'m Memory>,
        now: Timestamp,
    ) {
        self.retrievals.extend(memories.into_iter().map(|memory| (memory.id.clone(), now)));
    }

    pub fn record(&self, writer: &Writer, checkout: &Checkout) -> Result<()> {
        let commit = checkout
            .git()
            .filter(|_| !self.checks.is_empty())
            .and_then(|git| git.commit_named("HEAD"));
        let name = checkout.name();
        self.checks
            .iter()
            .try_for_each(|check| writer.note_check(check, &name, commit.as_deref()))?;
        self.retrievals.iter().try_for_each(|(id, at)| writer.note_retrieval(id, &at.day()))
    }
}

/// One view of the store, one of the checkout, and one time.
pub struct Inspector<'a> {
    pub reader: &'a Reader<'a>,
    pub tracker: Tracker<'a>,
    pub now: Timestamp,
    observations: &'a RefCell<Observations>,
}

/// A record, and a verdict for each pin of each of its citations.
struct Examined {
    record: Record,
    verdicts: Vec<Vec<Verdict>>,
}

impl Engmem {
    pub(super) fn inspect<T>(
        &mut self,
        now: Timestamp,
        work: impl FnOnce(&Inspector) -> Result<T>,
    ) -> Result<T> {
        let (checkout, observations) = (&self.checkout, &self.observations);
        self.store.existing()?.read(|reader| {
            work(&Inspector { reader, tracker: Tracker::new(checkout), now, observations })
        })
    }
}

pub fn gone(id: &MemoryId) -> Error {
    Error::new(ErrorKind::NotFound, format!("{id} has no history that can be read"))
        .with_hint("it was forgotten just now; if not, `engmem rebuild` puts the tables right")
}

impl Inspector<'_> {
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
        let (tracker, checkout) = (&self.tracker, self.tracker.checkout().name());
        for ids in ids.chunks(BATCH) {
            let load =
                |id| Ok((self.reader.history(id)?, self.reader.earlier_checks(id, &checkout)?));
            let loaded: Vec<Result<(History, Vec<EarlierCheck>)>> = ids.iter().map(load).collect();
            let examined = parallel::map(&loaded, |loaded| {
                let (history, earlier) = loaded.as_ref().map_err(Error::clone)?;
                Ok(Examined::new(
                    Record::of(history).ok_or_else(|| gone(history.memory()))?,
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
                !earlier.iter().any(|old| old.pin == check.pin && old.summary == check.summary())
            };
            self.observations.borrow_mut().checks.extend(checks.filter(is_news));
        }
        let counted = citations.iter().filter(|_| !record.content.exempt);
        let checked: Vec<Checked> = counted
            .map(|each| Checked { state: each.state, cites_lines: each.line.is_some() })
            .collect();
        let contradicted = record.has_rival_statements()
            || !self.reader.live_neighbours(&record.id, LinkType::Contradicts)?.is_empty();
        let (valid_from, validated_at) = (record.valid_from(), record.validated_at());
        let (is_expired, vouched_at) = (record.is_expired(self.now), record.vouched_at());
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
            decay: decay(vouched_at, self.now),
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
            max_age_days: content.max_age_days,
            expired: is_expired,
            created_at: record.created_at,
            created_by: record.created_by,
            updated_at: record.updated_at,
            validated_at,
            validations: record.validations,
            rival_edits: record.rivals,
        })
    }
}

impl Examined {
    fn new(record: Record, earlier: &[EarlierCheck], tracker: &Tracker) -> Self {
        let check = |pin: &Pin| {
            let lead = earlier.iter().find(|check| check.lead.is_some() && check.pin == pin.id());
            tracker.check(pin, lead.and_then(|check| check.lead.as_ref()))
        };
        let verdicts =
            record.citations.iter().map(|cited| cited.pins.iter().map(check).collect()).collect();
        Self { record, verdicts }
    }
}
