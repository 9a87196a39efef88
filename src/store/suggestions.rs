//! The suggestions that were turned down. Local to this machine.

use std::collections::HashSet;

use rusqlite::params;

use super::{Reader, Writer};
use crate::domain::error::Result;
use crate::domain::time::Timestamp;

impl Reader<'_> {
    pub fn declined_suggestions(&self) -> Result<HashSet<String>> {
        self.column("SELECT key FROM declined_suggestions", []).map(HashSet::from_iter)
    }
}

impl Writer<'_> {
    pub fn decline_suggestion(&self, key: &str, now: Timestamp) -> Result<()> {
        let sql = "INSERT OR IGNORE INTO declined_suggestions (key, declined_at) VALUES (?, ?)";
        self.execute(sql, params![key, now])
    }
}
