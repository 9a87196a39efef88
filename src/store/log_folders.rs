//! Which folders of which checkouts' logs have been read, and what the log should hold.

use std::collections::HashMap;

use super::events::COUNTS_HERE;
use super::{Reader, Writer};
use crate::domain::error::Result;
use crate::domain::event::TOMBSTONE_KIND;
use crate::domain::id::{EventId, MemoryId};

impl Reader<'_> {
    pub fn log_stamps(&self, checkout: &str) -> Result<HashMap<String, String>> {
        self.tuples("SELECT folder, stamp FROM log_folders WHERE checkout = ?", [checkout])
            .map(HashMap::from_iter)
    }

    /// This clone's events that are for the team and have not been withdrawn, by memory. Of a
    /// forgotten memory, that is only its tombstone.
    pub fn own_shared_events(&self) -> Result<Vec<(MemoryId, EventId)>> {
        let sql = "SELECT memory_id, id FROM events
                   WHERE shared AND own AND stage != 'withdrawn' AND (kind = ? OR payload IS NOT NULL)
                   ORDER BY memory_id, seq";
        self.tuples(sql, [TOMBSTONE_KIND])
    }

    /// The tombstones that have erased their memories and are for the team, each after its memory.
    pub fn shared_tombstones(&self) -> Result<Vec<(MemoryId, EventId)>> {
        let sql = "SELECT memory_id, id FROM events
                   WHERE shared AND kind = ? AND counts_everywhere AND stage != 'unconfirmed'";
        self.tuples(sql, [TOMBSTONE_KIND])
    }

    pub fn forgotten_by_others(&self) -> Result<Vec<MemoryId>> {
        let sql =
            "SELECT DISTINCT memory_id FROM events WHERE kind = ? AND stage = 'landed' AND NOT own";
        self.column(sql, [TOMBSTONE_KIND])
    }

    pub fn is_shared(&self, memory: &MemoryId) -> Result<bool> {
        let sql = format!(
            "SELECT count(*) FROM events AS e WHERE {COUNTS_HERE} AND memory_id = ?2 AND shared"
        );
        Ok(self.count(&sql, (self.viewer(), memory))? > 0)
    }

    /// The memories that the team has, and for which a person has since taken code that it has not.
    pub fn with_withheld_code(&self) -> Result<Vec<MemoryId>> {
        self.column(
            "SELECT DISTINCT memory_id FROM events AS e 
             WHERE NOT shared AND kind IN ('cited', 'grounded') AND actor_client IS NULL AND payload IS NOT NULL
               AND EXISTS (SELECT 1 FROM events WHERE memory_id = e.memory_id AND shared AND seq < e.seq)",
            [],
        )
    }

    /// How many live memories are private, and how many of the others are drafts.
    pub fn count_unshared(&self) -> Result<(usize, usize)> {
        Ok((
            self.count("SELECT count(*) FROM current_memories WHERE private", [])?,
            self.count("SELECT count(*) FROM memories WHERE status = 'draft' AND NOT private", [])?,
        ))
    }
}

impl Writer<'_> {
    pub fn put_log_stamp(&self, checkout: &str, folder: &str, stamp: &str) -> Result<()> {
        self.execute(
            "INSERT OR REPLACE INTO log_folders (checkout, folder, stamp) VALUES (?, ?, ?)",
            [checkout, folder, stamp],
        )
    }

    /// Has every checkout read this folder again, or with None all of them.
    pub fn drop_log_stamps(&self, folder: Option<&str>) -> Result<()> {
        self.execute("DELETE FROM log_folders WHERE folder = coalesce(?, folder)", [folder])
    }
}
