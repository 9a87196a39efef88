//! The one path from events to tables, for live writes, imports and rebuilds alike.
//!
//! A memory's rows are derived afresh from all of its events whenever one arrives. That is what
//! makes the order of arrival irrelevant.

use std::collections::HashSet;

use rusqlite::{named_params, params};

use super::{Key, Writer};
use crate::domain::error::Result;
use crate::domain::event::{Change, Event};
use crate::domain::history::History;
use crate::domain::id::MemoryId;
use crate::domain::record::Record;
use crate::domain::time::Timestamp;

const DETAIL_TABLES: [&str; 8] = [
    "tags",
    "pins",
    "grounds",
    "inferred_grounds",
    "links",
    "validations",
    "rival_edits",
    "resolutions",
];

impl Writer<'_> {
    /// Adds the events that are new here, and brings their memories' rows up to date.
    pub fn apply(&self, events: &[Event], now: Timestamp) -> Result<()> {
        let (mut touched, mut seen) = (Vec::new(), HashSet::new());
        for event in events {
            if self.insert_event(event, now)? && seen.insert(&event.memory) {
                touched.push(&event.memory);
            }
        }
        touched.into_iter().try_for_each(|memory| self.derive(memory))
    }

    /// Derives every table and index again. Vectors and retrievals are kept.
    pub fn rebuild(&self) -> Result<()> {
        for table in DETAIL_TABLES.iter().chain(&["unapplied_events", "memory_text"]) {
            self.execute(&format!("DELETE FROM {table}"), [])?;
        }
        self.execute("DELETE FROM memories WHERE id NOT IN (SELECT memory_id FROM events)", [])?;
        self.rebuild_vector_index()?;
        self.memories_with_events()?.iter().try_for_each(|memory| self.derive(memory))?;
        self.compact_text_index()
    }

    /// Applies what an older version kept without knowing its kind.
    pub(super) fn apply_newly_known(&self) -> Result<()> {
        let sql = "SELECT DISTINCT memory_id FROM unapplied_events WHERE reason = 'unknown'";
        self.column(sql, [])?.iter().try_for_each(|memory| self.derive(memory))
    }

    fn derive(&self, memory: &MemoryId) -> Result<()> {
        let history = self.history(memory)?;
        if history.is_forgotten() {
            self.blank_events(memory)?;
        }
        self.note_unapplied(&history)?;
        let record = Record::of(&history);
        let sql = "SELECT key, revision FROM memories WHERE id = ?";
        let earlier: Option<(Key, String)> = self.rows(sql, [memory], |row| row.try_into())?.pop();
        let reworded = earlier.as_ref().map(|(_, revision)| revision)
            != record.as_ref().map(|record| &record.revision);
        if let Some((key, _)) = earlier {
            self.unindex_text(key)?;
            if reworded {
                self.drop_vectors(key)?;
            }
            for table in DETAIL_TABLES {
                self.execute(&format!("DELETE FROM {table} WHERE memory_id = ?"), [memory])?;
            }
        }
        let Some(record) = record else {
            return self.execute("DELETE FROM memories WHERE id = ?", [memory]).map(drop);
        };
        self.upsert_memory(&record)?;
        let key = earlier.map_or_else(|| self.0.0.last_insert_rowid(), |(key, _)| key);
        self.insert_details(&record)?;
        self.insert_grounds(&record)?;
        self.insert_resolutions(&history)?;
        self.index_text(key, &record)?;
        if reworded {
            self.await_vectors(key)?;
        }
        Ok(())
    }

    fn note_unapplied(&self, history: &History) -> Result<()> {
        self.execute("DELETE FROM unapplied_events WHERE memory_id = ?", [history.memory()])?;
        if history.is_forgotten() {
            return Ok(());
        }
        let unknown = history.applied().iter().filter(|event| event.change().is_none());
        let held = history.held().iter().map(|event| (event, "held"));
        for (event, reason) in held.chain(unknown.map(|event| (event, "unknown"))) {
            self.execute(
                "INSERT INTO unapplied_events (memory_id, event_id, reason) VALUES (?, ?, ?)",
                params![event.memory, event.id, reason],
            )?;
        }
        Ok(())
    }

    fn insert_resolutions(&self, history: &History) -> Result<()> {
        for event in history.applied().iter().filter(|event| event.kind == "resolved") {
            if let Some(Change::Resolved(ruling)) = event.change() {
                self.execute(
                    "INSERT INTO resolutions (memory_id, event_id, other_id, kept, reason, resolved_at, resolved_by)
                     VALUES (?, ?, ?, ?, ?, ?, ?)",
                    params![event.memory, event.id, ruling.other, ruling.kept, ruling.reason, event.at, event.actor.to_string()],
                )?;
            }
        }
        Ok(())
    }

    fn upsert_memory(&self, record: &Record) -> Result<()> {
        let content = &record.content;
        let values = named_params! {
            ":id": record.id,
            ":status": content.status.as_str(),
            ":kind": content.kind.as_str(),
            ":valid_from": record.valid_from(),
            ":valid_until": content.valid_until,
            ":severity": content.severity.as_str(),
            ":private": content.private,
            ":exempt": content.exempt,
            ":max_age_days": content.max_age_days,
            ":doubted": content.needs_revalidation == Some(true),
            ":created_at": record.created_at,
            ":updated_at": record.updated_at,
            ":validated_at": record.validated_at(),
            ":vouched_at": record.vouched_at(),
            ":revision": record.revision,
            ":external_id": content.external_id,
            ":created_by": record.created_by.to_string(),
            ":evidence": content.evidence.as_str(),
            ":origin": content.origin,
            ":source": content.source,
            ":scope": content.scope,
            ":observed_at": content.observed_at,
            ":statement": content.statement,
        };
        self.execute(include_str!("upsert_memory.sql"), values).map(drop)
    }

    fn insert_details(&self, record: &Record) -> Result<()> {
        let id = &record.id;
        for tag in &record.tags {
            self.execute("INSERT INTO tags (memory_id, tag) VALUES (?, ?)", params![id, tag])?;
        }
        for (position, pin) in (0_i64..).zip(record.citations.iter().flat_map(|cited| &cited.pins))
        {
            self.execute(
                "INSERT INTO pins (memory_id, id, citation_id, position, path, line, end_line,
                                   symbol, commit_id, file_digest, snippet, landmark)
                 VALUES (:memory, :id, :citation, :position, :path, :line, :end_line,
                         :symbol, :commit, :file_digest, :snippet, :landmark)",
                named_params! {
                    ":memory": id,
                    ":id": pin.id(),
                    ":citation": pin.citation,
                    ":position": position,
                    ":path": pin.path,
                    ":line": pin.lines.map(|lines| lines.first),
                    ":end_line": pin.lines.map(|lines| lines.last),
                    ":symbol": pin.symbol,
                    ":commit": pin.commit,
                    ":file_digest": pin.file_digest,
                    ":snippet": pin.shown_text(),
                    ":landmark": pin.landmark(),
                },
            )?;
        }
        for link in &record.links {
            self.execute(
                "INSERT INTO links (memory_id, type, target_id) VALUES (?, ?, ?)",
                params![id, link.link_type.as_str(), link.target],
            )?;
        }
        for each in &record.validations {
            self.execute(
                "INSERT INTO validations (memory_id, event_id, revision, validated_at, validated_by, note)
                 VALUES (?, ?, ?, ?, ?, ?)",
                params![id, each.event, each.revision, each.at, each.by.to_string(), each.note],
            )?;
        }
        for rival in &record.rivals {
            self.execute(
                "INSERT INTO rival_edits (memory_id, field, event_id, value) VALUES (?, ?, ?, ?)",
                params![id, rival.field, rival.event, rival.value.to_string()],
            )?;
        }
        Ok(())
    }
}
