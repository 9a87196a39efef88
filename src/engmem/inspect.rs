//! Turning a record into a [`Memory`], by checking it against the checkout and the clock.

use super::{Citation, Engmem, Memory, Provenance};
use crate::code::Tracker;
use crate::domain::corroboration::{Checked, confidence, corroboration};
use crate::domain::decay::decay;
use crate::domain::error::{Error, ErrorKind, Result};
use crate::domain::id::MemoryId;
use crate::domain::record::{Cited, Record};
use crate::domain::time::Timestamp;
use crate::domain::vocabulary::LinkType;
use crate::store::{Reader, Writer};

/// What reads have seen, kept until they have answered.
#[derive(Default)]
pub struct Observations {
    pub retrievals: Vec<(MemoryId, Timestamp)>,
}

impl Observations {
    pub fn is_empty(&self) -> bool {
        self.retrievals.is_empty()
    }

    pub fn record(&self, writer: &Writer) -> Result<()> {
        self.retrievals.iter().try_for_each(|(id, at)| writer.note_retrieval(id, &at.day()))
    }
}

/// One view of the store, one of the checkout, and one time.
pub struct Inspector<'a> {
    pub reader: &'a Reader<'a>,
    pub tracker: Tracker<'a>,
    pub now: Timestamp,
}

impl Engmem {
    pub(super) fn inspect<T>(
        &mut self,
        now: Timestamp,
        work: impl FnOnce(&Inspector) -> Result<T>,
    ) -> Result<T> {
        let checkout = &self.checkout;
        self.store
            .existing()?
            .read(|reader| work(&Inspector { reader, tracker: Tracker::new(checkout), now }))
    }
}

pub fn gone(id: &MemoryId) -> Error {
    Error::new(ErrorKind::NotFound, format!("{id} is no longer in the store"))
        .with_hint("it was forgotten just now; if not, `engmem rebuild` puts the tables right")
}

impl Inspector<'_> {
    pub fn record(&self, id: &MemoryId) -> Result<Record> {
        self.reader.record(id)?.ok_or_else(|| gone(id))
    }

    pub fn memory(&self, id: &MemoryId) -> Result<Memory> {
        self.describe(self.record(id)?)
    }

    pub fn describe(&self, record: Record) -> Result<Memory> {
        let citations: Vec<Citation> =
            record.citations.iter().filter_map(|cited| self.citation(cited)).collect();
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
            created_at: record.created_at,
            created_by: record.created_by,
            updated_at: record.updated_at,
            validated_at,
            validations: record.validations,
            rival_edits: record.rivals,
        })
    }

    /// The citation by its best pin, and the newest among equals.
    fn citation(&self, cited: &Cited) -> Option<Citation> {
        let verdicts = cited.pins.iter().rev().map(|pin| (pin, self.tracker.check(pin)));
        let (pin, verdict) = verdicts.min_by_key(|(_, verdict)| verdict.state)?;
        Some(Citation {
            id: cited.id.clone(),
            path: verdict.path,
            line: verdict.lines.map(|lines| lines.first),
            end_line: verdict.lines.map(|lines| lines.last),
            snippet: pin.lines.map(|_| pin.text.join("\n")),
            state: verdict.state,
            valid: verdict.state.is_valid(),
            mismatch_reason: verdict.reason,
            verified: self.now,
            pinned_at: pin.place(),
            pinned_commit: pin.commit.clone(),
        })
    }
}
