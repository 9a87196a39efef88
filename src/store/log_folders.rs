//! Which folders of which checkouts' logs have been read, and what the log should hold.

use std::collections::HashMap;

use super::{Reader, Writer};
use crate::domain::error::Result;
use crate::domain::event::TOMBSTONE_KIND;
use crate::domain::id::{EventId, MemoryId};

impl Reader<'_> {
    pub fn log_stamps(&self, checkout: &str) -> Result<HashMap<String, String>> {
        self.rows("SELECT folder, stamp FROM log_folders WHERE checkout = ?", [checkout], |row| {
            row.try_into()
        })
        .map(HashMap::from_iter)
    }

    pub fn has_event(&self, id: &EventId) -> Result<bool> {
        Ok(self.count("SELECT count(*) FROM events WHERE id = ?", [id])? > 0)
    }

    /// The events that are for the team. Of a forgotten memory, that is only its tombstone.
    pub fn shared_events(&self) -> Result<Vec<(MemoryId, EventId)>> {
        let sql = "SELECT memory_id, id FROM events WHERE shared
                     AND (kind = ?1 OR memory_id NOT IN (SELECT memory_id FROM events WHERE kind = ?1)) ORDER BY memory_id, seq";
        self.rows(sql, [TOMBSTONE_KIND], |row| row.try_into())
    }

    /// The memories that are forgotten for the whole team.
    pub fn shared_tombstones(&self) -> Result<Vec<MemoryId>> {
        self.column("SELECT memory_id FROM events WHERE shared AND kind = ?", [TOMBSTONE_KIND])
    }
}

impl Writer<'_> {
    pub fn put_log_stamp(&self, checkout: &str, folder: &str, stamp: &str) -> Result<()> {
        self.execute(
            "INSERT OR REPLACE INTO log_folders (checkout, folder, stamp) VALUES (?, ?, ?)",
            [checkout, folder, stamp],
        )
        .map(drop)
    }
}
