//! A memory's record as rows, of the common tables or of an overlay.

use rusqlite::{ToSql, params_from_iter};

use super::{Key, Writer};
use crate::domain::error::Result;
use crate::domain::event::{Change, Event};
use crate::domain::history::History;
use crate::domain::id::MemoryId;
use crate::domain::record::Record;

/// The tables beside `memories` that events give. Each has a `memory_id`, and a `proposed_` twin.
pub(super) const DETAIL_TABLES: [&str; 9] = [
    "tags",
    "pins",
    "grounds",
    "links",
    "validations",
    "rival_edits",
    "resolutions",
    "successors",
    "unapplied_events",
];

#[derive(Clone, Copy)]
pub(super) enum Layer {
    Common,
    Overlay(Key),
}

type Columns<'a> = [(&'a str, &'a dyn ToSql)];

impl Writer<'_> {
    fn insert(&self, layer: Layer, table: &str, columns: &Columns, tail: &str) -> Result<()> {
        let mut columns = columns.to_vec();
        let prefix = match &layer {
            Layer::Common => "main.",
            Layer::Overlay(key) => {
                columns.push(("overlay", key));
                "proposed_"
            }
        };
        let (names, values): (Vec<&str>, Vec<&dyn ToSql>) = columns.into_iter().unzip();
        let (marks, names) = (vec!["?"; names.len()].join(", "), names.join(", "));
        let sql = format!("INSERT INTO {prefix}{table} ({names}) VALUES ({marks}) {tail}");
        self.execute(&sql, params_from_iter(values))
    }

    pub(super) fn put_memory(&self, layer: Layer, record: &Record) -> Result<()> {
        let content = &record.content;
        let columns: &Columns = &[
            ("id", &record.id),
            ("status", &content.status.as_str()),
            ("kind", &content.kind.as_str()),
            ("valid_from", &record.valid_from()),
            ("valid_until", &content.valid_until),
            ("severity", &content.severity.as_str()),
            ("private", &content.private),
            ("exempt", &content.exempt),
            ("max_age_days", &content.max_age_days),
            ("doubted", &(content.needs_revalidation == Some(true))),
            ("created_at", &record.created_at),
            ("updated_at", &record.updated_at),
            ("validated_at", &record.validated_at()),
            ("vouched_at", &record.vouched_at()),
            ("revision", &record.revision),
            ("external_id", &content.external_id),
            ("created_by", &record.created_by.to_string()),
            ("evidence", &content.evidence.as_str()),
            ("origin", &content.origin),
            ("source", &content.source),
            ("scope", &content.scope),
            ("observed_at", &content.observed_at),
            ("statement", &content.statement),
        ];
        if let Layer::Overlay(key) = layer {
            return self.insert(layer, "memories", &[columns, &[("key", &key)]].concat(), "");
        }
        // Updating in place keeps the key, and with it the vectors and retrievals.
        let updates = columns[1..].iter().map(|(name, _)| [name, " = excluded.", name].concat());
        let upsert =
            format!("ON CONFLICT (id) DO UPDATE SET {}", updates.collect::<Vec<_>>().join(", "));
        self.insert(layer, "memories", columns, &upsert)
    }

    /// `others` are the memory's events that `history` leaves out. What waits for one of those is
    /// for another branch, and nothing is amiss with it.
    pub(super) fn insert_unapplied(
        &self,
        layer: Layer,
        history: &History,
        others: &[Event],
    ) -> Result<()> {
        if history.is_forgotten() {
            return Ok(());
        }
        let whole = (!history.held().is_empty()).then(|| history.with(others.iter().cloned()));
        let is_stranded =
            |event: &&Event| whole.iter().flat_map(History::held).any(|held| held.id == event.id);
        let held = history.held().iter().filter(is_stranded).map(|event| (event, "held"));
        let unknown = history.applied().iter().filter(|event| event.change().is_none());
        held.chain(unknown.map(|event| (event, "unknown"))).try_for_each(|(event, reason)| {
            let columns: &Columns =
                &[("memory_id", &event.memory), ("event_id", &event.id), ("reason", &reason)];
            self.insert(layer, "unapplied_events", columns, "")
        })
    }

    pub(super) fn insert_details(
        &self,
        layer: Layer,
        record: &Record,
        history: &History,
    ) -> Result<()> {
        let rows = Details { writer: self, layer, memory: &record.id };
        rows.add_code(record)?;
        rows.add_rulings(history)?;
        for tag in &record.tags {
            rows.add("tags", &[("tag", tag)])?;
        }
        for link in &record.links {
            rows.add("links", &[("type", &link.link_type.as_str()), ("target_id", &link.target)])?;
        }
        for successor in &record.successors {
            rows.add("successors", &[("successor_id", successor)])?;
        }
        for each in &record.validations {
            let columns: &Columns = &[
                ("event_id", &each.event),
                ("revision", &each.revision),
                ("validated_at", &each.at),
                ("validated_by", &each.by.to_string()),
                ("note", &each.note),
            ];
            rows.add("validations", columns)?;
        }
        for rival in &record.rivals {
            let value = rival.value.to_string();
            rows.add(
                "rival_edits",
                &[("field", &rival.field), ("event_id", &rival.event), ("value", &value)],
            )?;
        }
        Ok(())
    }
}

/// Adds one memory's rows to the detail tables.
struct Details<'a> {
    writer: &'a Writer<'a>,
    layer: Layer,
    memory: &'a MemoryId,
}

impl Details<'_> {
    fn add(&self, table: &str, columns: &Columns) -> Result<()> {
        let columns = [columns, &[("memory_id", self.memory)]].concat();
        // A ground from a log may state one term twice.
        self.writer.insert(self.layer, table, &columns, "ON CONFLICT DO NOTHING")
    }

    fn add_code(&self, record: &Record) -> Result<()> {
        for (position, pin) in (0_i64..).zip(record.pins()) {
            let columns: &Columns = &[
                ("id", &pin.id()),
                ("citation_id", &pin.citation),
                ("position", &position),
                ("path", &pin.path),
                ("line", &pin.lines.map(|lines| lines.first)),
                ("end_line", &pin.lines.map(|lines| lines.last)),
                ("symbol", &pin.symbol),
                ("commit_id", &pin.commit),
                ("file_digest", &pin.file_digest),
                ("snippet", &pin.shown_text()),
                ("landmark", &pin.landmark()),
            ];
            self.add("pins", columns)?;
        }
        for (position, ground) in (0_i64..).zip(record.standing_grounds()) {
            for term in &ground.states {
                let columns: &Columns = &[
                    ("position", &position),
                    ("term", term),
                    ("path", &ground.path),
                    ("line", &ground.line),
                    ("code", &ground.text),
                    ("commit_id", &ground.commit),
                ];
                self.add("grounds", columns)?;
            }
        }
        Ok(())
    }

    fn add_rulings(&self, history: &History) -> Result<()> {
        for event in history.applied().iter().filter(|event| event.kind == "resolved") {
            if let Some(Change::Resolved(ruling)) = event.change() {
                let columns: &Columns = &[
                    ("event_id", &event.id),
                    ("other_id", &ruling.other),
                    ("kept", &ruling.kept),
                    ("reason", &ruling.reason),
                    ("resolved_at", &event.at),
                    ("resolved_by", &event.actor.to_string()),
                ];
                self.add("resolutions", columns)?;
            }
        }
        Ok(())
    }
}
