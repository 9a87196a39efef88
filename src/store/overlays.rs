//! Memories as one checkout sees them, where it holds events that do not count everywhere.
//!
//! Those get rows of their own in the `proposed_` tables. While the viewing checkout has any,
//! temporary views take the names of the tables and show its rows in place of the common ones. So
//! a query reads the right memories unchanged, and a statement that writes must say `main.`.

use std::collections::{BTreeMap, HashSet};

use rusqlite::params;

use super::rows::{DETAIL_TABLES, Layer};
use super::{Key, Reader, Writer};
use crate::domain::error::Result;
use crate::domain::event::Event;
use crate::domain::history::History;
use crate::domain::id::{EventId, MemoryId};
use crate::domain::record::Record;

/// The documented views that engmem reads itself. A view sees only the tables of its own schema.
const VIEWS: [&str; 6] = [
    "all_memories",
    "current_memories",
    "memory_citations",
    "memory_links",
    "memory_validations",
    "memory_conflicts",
];

impl Reader<'_> {
    /// Whether the viewing checkout sees any memory in a way of its own.
    pub(super) fn has_overlays(&self) -> Result<bool> {
        let Some(checkout) = self.viewer() else { return Ok(false) };
        let sql = "SELECT 1 FROM overlays WHERE checkout = ? AND in_use LIMIT 1";
        Ok(self.value::<u8>(sql, [checkout])?.is_some())
    }

    /// Makes or drops the temporary views, as the viewing checkout needs.
    pub(super) fn put_overlays_in_view(&self) -> Result<()> {
        let has_overlays = self.has_overlays()?;
        let wanted = self.viewer().filter(|_| has_overlays).map(|name| {
            let checkout = name.replace('\'', "''");
            format!("overlaid AS SELECT key, memory_id FROM overlays WHERE checkout = '{checkout}' AND in_use")
        });
        let present: Option<String> =
            self.value("SELECT sql FROM temp.sqlite_schema WHERE name = 'overlaid'", [])?;
        if present == wanted.as_ref().map(|view| format!("CREATE VIEW {view}")) {
            return Ok(());
        }
        let old = self.column::<String>("SELECT name FROM temp.sqlite_schema", [])?;
        let mut script: String = old.iter().map(|name| format!("DROP VIEW temp.{name};")).collect();
        for view in wanted.map(|overlaid| self.views_over(overlaid)).transpose()?.iter().flatten() {
            script += &format!("CREATE TEMP VIEW {view};");
        }
        Ok(self.0.execute_batch(&script)?)
    }

    /// The same for a connection of its own, whose user may read any of the documented views.
    pub(super) fn put_overlays_in_every_view(&self) -> Result<()> {
        self.put_overlays_in_view()?;
        if !self.has_overlays()? {
            return Ok(());
        }
        let sql = "SELECT 'CREATE TEMP ' || substr(sql, length('CREATE ')) FROM main.sqlite_schema
                   WHERE type = 'view' AND name NOT IN (SELECT name FROM temp.sqlite_schema)";
        Ok(self.0.execute_batch(&self.column::<String>(sql, [])?.join(";"))?)
    }

    fn views_over(&self, overlaid: String) -> Result<Vec<String>> {
        let common = |table: &str, id: &str| {
            format!(
                "{table} AS SELECT * FROM main.{table} AS t WHERE NOT EXISTS (SELECT 1 FROM overlaid WHERE memory_id = t.{id})"
            )
        };
        let mut views = vec![overlaid, common("inferred_grounds", "memory_id")];
        let details = DETAIL_TABLES.map(|table| (table, "memory_id"));
        for (table, id) in [("memories", "id")].into_iter().chain(details) {
            let statement = self.0.prepare(&format!("SELECT * FROM main.{table}"))?;
            views.push(format!(
                "{} UNION ALL SELECT {} FROM proposed_{table} AS t WHERE EXISTS (SELECT 1 FROM overlaid WHERE key = t.overlay)",
                common(table, id),
                statement.column_names().collect::<Vec<_>>().join(", ")
            ));
        }
        for view in VIEWS {
            let sql =
                "SELECT substr(sql, length('CREATE VIEW ')) FROM main.sqlite_schema WHERE name = ?";
            views.extend(self.value::<String>(sql, [view])?);
        }
        Ok(views)
    }
}

impl Writer<'_> {
    /// `common` has the memory's events that count everywhere, and `others` the rest.
    pub(super) fn derive_overlays(&self, common: &History, others: &[Event]) -> Result<()> {
        let memory = common.memory();
        let sql = "SELECT checkout, key FROM overlays WHERE memory_id = ?";
        let keys: BTreeMap<String, Key> = self.tuples(sql, [memory])?.into_iter().collect();
        keys.values().try_for_each(|&key| self.clear_overlay(key, memory))?;
        if others.is_empty() || common.is_forgotten() {
            if !keys.is_empty() {
                self.execute("DELETE FROM overlays WHERE memory_id = ?", [memory])?;
                self.execute("DELETE FROM proposed_passages WHERE memory_id = ?", [memory])?;
            }
            return Ok(());
        }
        for (checkout, held) in self.holders_of(memory)? {
            let history = common.with(others.iter().filter(|it| held.contains(&it.id)).cloned());
            let key = keys.get(&checkout).copied().map_or_else(|| self.take_key(), Ok)?;
            self.execute(
                "INSERT OR REPLACE INTO overlays (key, checkout, memory_id, in_use) VALUES (?, ?, ?, 1)",
                params![key, checkout, memory],
            )?;
            self.insert_unapplied(Layer::Overlay(key), &history, others)?;
            if let Some(record) = Record::of(&history) {
                self.put_memory(Layer::Overlay(key), &record)?;
                self.insert_details(Layer::Overlay(key), &record, &history)?;
                self.index_text(key, &record)?;
            }
        }
        Ok(())
    }

    fn holders_of(&self, memory: &MemoryId) -> Result<BTreeMap<String, HashSet<EventId>>> {
        let sql = "SELECT checkout, id FROM events CROSS JOIN holdings ON event_id = id WHERE memory_id = ?";
        let mut holders = BTreeMap::<String, HashSet<EventId>>::new();
        for (checkout, event) in self.tuples(sql, [memory])? {
            holders.entry(checkout).or_default().insert(event);
        }
        Ok(holders)
    }

    fn clear_overlay(&self, key: Key, memory: &MemoryId) -> Result<()> {
        self.unindex_text(key)?;
        self.execute("DELETE FROM proposed_memories WHERE key = ?", [key])?;
        for table in DETAIL_TABLES {
            let sql = format!("DELETE FROM proposed_{table} WHERE memory_id = ? AND overlay = ?");
            self.execute(&sql, params![memory, key])?;
        }
        self.execute("UPDATE overlays SET in_use = 0 WHERE key = ?", [key])
    }

    /// A key that no memory will get.
    fn take_key(&self) -> Result<Key> {
        let sql = "DELETE FROM sqlite_sequence WHERE name = 'memories' RETURNING seq";
        let key = self.value::<Key>(sql, [])?.unwrap_or(0).max(self.last_key()? as Key) + 1;
        self.execute("INSERT INTO sqlite_sequence (name, seq) VALUES ('memories', ?)", [key])?;
        Ok(key)
    }
}
