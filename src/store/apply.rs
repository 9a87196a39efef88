//! The one path from events to tables, for live writes, imports and rebuilds alike.
//!
//! A memory's rows are derived afresh from all of its events whenever one arrives or changes its
//! stage. That is what makes the order of arrival irrelevant.

use itertools::Itertools;

use super::rows::{DETAIL_TABLES, Layer};
use super::{Key, Reader, Writer};
use crate::domain::error::Result;
use crate::domain::event::Event;
use crate::domain::history::History;
use crate::domain::id::MemoryId;
use crate::domain::record::Record;
use crate::domain::time::Timestamp;

impl Reader<'_> {
    /// It changes whenever a memory does.
    pub fn edition(&self) -> Result<Option<i64>> {
        self.value("SELECT number FROM edition", [])
    }
}

impl Writer<'_> {
    /// Adds the events that are new here, and brings their memories' rows up to date.
    pub fn apply(&self, events: &[Event], now: Timestamp) -> Result<()> {
        let mut touched = Vec::new();
        for event in events {
            touched.extend(self.insert_event(event, now)?.then(|| event.memory.clone()));
        }
        self.hold_tied(events)?;
        self.derive_each(touched)
    }

    /// Derives every table and index again. Vectors and retrievals are kept.
    pub fn rebuild(&self) -> Result<()> {
        for table in DETAIL_TABLES.iter().chain(&["inferred_grounds", "memory_text"]) {
            self.execute(&format!("DELETE FROM main.{table}"), [])?;
        }
        self.execute(
            "DELETE FROM main.memories WHERE id NOT IN (SELECT memory_id FROM events)",
            [],
        )?;
        self.rebuild_vector_index()?;
        self.derive_each(self.memories_with_events()?)?;
        self.compact_text_index()
    }

    /// Derives what an older version kept without knowing its kind, or derived by other rules.
    pub(super) fn apply_newly_known(&self) -> Result<()> {
        self.derive_each(self.column(
            "SELECT memory_id FROM unapplied_events WHERE reason = 'unknown'
             UNION SELECT id FROM memories
                   WHERE status = 'superseded' OR max_age_days IS NOT NULL OR vouched_at > updated_at",
            [],
        )?)
    }

    /// Each once, in the order given.
    pub fn derive_each(&self, memories: Vec<MemoryId>) -> Result<()> {
        memories.iter().unique().try_for_each(|id| self.derive(id))?;
        if !memories.is_empty() {
            self.execute("UPDATE edition SET number = random()", [])?;
        }
        self.put_overlays_in_view()
    }

    fn derive(&self, memory: &MemoryId) -> Result<()> {
        let events = self.stored_events(memory)?;
        let (common, others): (Vec<Event>, Vec<Event>) =
            events.into_iter().partition(|event| event.reception.counts_everywhere());
        let history = History::new(memory.clone(), common);
        if history.events().any(Event::erases) {
            self.blank_events(memory)?;
        }
        self.derive_common(&history, &others)?;
        self.derive_overlays(&history, &others)
    }

    /// `others` are the memory's events that do not count everywhere.
    fn derive_common(&self, history: &History, others: &[Event]) -> Result<()> {
        let (memory, record) = (history.memory(), Record::of(history));
        let sql = "SELECT key, revision FROM main.memories WHERE id = ?";
        let earlier: Option<(Key, String)> = self.tuples(sql, [memory])?.pop();
        let reworded = earlier.as_ref().map(|(_, revision)| revision)
            != record.as_ref().map(|record| &record.revision);
        self.execute("DELETE FROM main.unapplied_events WHERE memory_id = ?", [memory])?;
        if let Some((key, _)) = earlier {
            self.unindex_text(key)?;
            if reworded {
                self.drop_vectors(key)?;
            }
            for table in DETAIL_TABLES.iter().chain(&["inferred_grounds"]) {
                self.execute(&format!("DELETE FROM main.{table} WHERE memory_id = ?"), [memory])?;
            }
        }
        self.insert_unapplied(Layer::Common, history, others)?;
        let Some(record) = record else {
            self.execute("DELETE FROM answers WHERE subject = ?", [memory])?;
            return self.execute("DELETE FROM main.memories WHERE id = ?", [memory]);
        };
        self.put_memory(Layer::Common, &record)?;
        let key = earlier.map_or_else(|| self.0.0.last_insert_rowid(), |(key, _)| key);
        self.insert_details(Layer::Common, &record, history)?;
        self.index_text(key, &record)?;
        if reworded {
            self.await_vectors(key, &record)?;
        }
        Ok(())
    }
}
