//! Inferred grounds, and what each checkout last made of a memory.

use std::collections::HashMap;

use rusqlite::{Row, params};
use serde_json::json;

use super::events::json_column;
use super::{Reader, Writer};
use crate::domain::error::Result;
use crate::domain::id::MemoryId;
use crate::domain::outlook::{Assessment, Grounds, Sign};
use crate::domain::time::Timestamp;

/// What a check made of a memory, to be recorded.
pub struct Assessed {
    pub memory: MemoryId,
    pub assessment: Assessment,
    pub is_affected: bool,
    pub at: Timestamp,
}

impl Reader<'_> {
    /// None if they have not been worked out since the memory last changed.
    pub fn inferred_grounds(&self, id: &MemoryId) -> Result<Option<Grounds>> {
        let lines: Option<String> =
            self.value("SELECT lines FROM inferred_grounds WHERE memory_id = ?", [id])?;
        Ok(lines.and_then(|lines| serde_json::from_str(&lines).ok()))
    }

    pub fn last_assessment(&self, id: &MemoryId, checkout: &str) -> Result<Option<Assessment>> {
        let sql = "SELECT signs, reason FROM main.memories JOIN outlooks ON memory_key = key WHERE id = ? AND checkout = ?";
        let row: Option<(String, Option<String>)> = self.tuples(sql, params![id, checkout])?.pop();
        Ok(row.and_then(|(signs, unknown)| {
            Some(Assessment { signs: serde_json::from_str(&signs).ok()?, unknown })
        }))
    }

    /// Whether the code put the memory in question when this checkout last looked.
    pub fn was_affected(&self, id: &MemoryId, checkout: &str) -> Result<bool> {
        let sql = "SELECT affected FROM main.memories JOIN outlooks ON memory_key = key WHERE id = ? AND checkout = ?";
        Ok(self.value(sql, params![id, checkout])?.unwrap_or(false))
    }

    /// The signs of each memory that was affected when this checkout last looked.
    pub fn last_signs(&self, checkout: &str) -> Result<HashMap<MemoryId, Vec<Sign>>> {
        let sql = "SELECT id, signs FROM outlooks CROSS JOIN main.memories ON key = memory_key
                   WHERE checkout = ? AND affected";
        let signs = |row: &Row| Ok((row.get(0)?, json_column(row, 1).unwrap_or_default()));
        self.rows(sql, [checkout], signs).map(HashMap::from_iter)
    }

    /// The memories that a line of this file bore out.
    pub fn grounded_in(&self, path: &str) -> Result<Vec<MemoryId>> {
        let sql = "SELECT memory_id FROM grounds WHERE path = ?1
                   UNION SELECT memory_id FROM inferred_grounds WHERE lines != '[]' AND instr(lines, ?2)";
        self.column(sql, [path, &format!("\"path\":{}", json!(path))])
    }
}

impl Writer<'_> {
    /// Nothing is kept if the memory has changed since `as_of`, its last update, or has an overlay.
    pub fn keep_inferred_grounds(
        &self,
        id: &MemoryId,
        as_of: Option<Timestamp>,
        lines: &Grounds,
    ) -> Result<()> {
        let sql = "INSERT OR REPLACE INTO main.inferred_grounds (memory_id, lines)
                   SELECT id, ?3 FROM main.memories
                   WHERE id = ?1 AND key = (SELECT key FROM memories WHERE id = ?1) AND updated_at = coalesce(?2, updated_at)";
        self.execute(sql, params![id, as_of, json!(lines).to_string()])
    }

    pub fn note_assessment(&self, assessed: &Assessed, checkout: &str) -> Result<()> {
        let Assessed { memory, assessment, is_affected, at } = assessed;
        let sql = "INSERT OR REPLACE INTO outlooks (memory_key, checkout, outlook, reason, signs, affected, changed_at)
                   SELECT key, ?2, ?3, ?4, ?5, ?6, ?7 FROM main.memories WHERE id = ?1";
        let outlook = assessment.outlook().as_str();
        let signs = json!(assessment.signs).to_string();
        let values = params![memory, checkout, outlook, assessment.unknown, signs, is_affected, at];
        self.execute(sql, values)
    }
}
