//! Grounds as rows, and what each checkout last made of them.

use rusqlite::params;
use serde_json::json;

use super::{Reader, Writer};
use crate::domain::error::Result;
use crate::domain::id::MemoryId;
use crate::domain::outlook::{Assessment, Grounds};
use crate::domain::record::Record;
use crate::domain::time::Timestamp;

impl Reader<'_> {
    /// None if they have not been worked out since the memory last changed.
    pub fn inferred_grounds(&self, id: &MemoryId) -> Result<Option<Grounds>> {
        let lines: Option<String> =
            self.value("SELECT lines FROM inferred_grounds WHERE memory_id = ?", [id])?;
        Ok(lines.and_then(|lines| serde_json::from_str(&lines).ok()))
    }

    pub fn last_assessment(&self, id: &MemoryId, checkout: &str) -> Result<Option<Assessment>> {
        let sql = "SELECT signs, reason FROM memories JOIN outlooks ON memory_key = key WHERE id = ? AND checkout = ?";
        let row: Option<(String, Option<String>)> =
            self.rows(sql, params![id, checkout], |row| row.try_into())?.pop();
        Ok(row.and_then(|(signs, unknown)| {
            Some(Assessment { signs: serde_json::from_str(&signs).ok()?, unknown })
        }))
    }

    /// The memories that a line of this file bore out.
    pub fn grounded_in(&self, path: &str) -> Result<Vec<MemoryId>> {
        let sql = "SELECT memory_id FROM grounds WHERE path = ?1
                   UNION SELECT memory_id FROM inferred_grounds WHERE instr(lines, ?2)";
        self.column(sql, [path, &format!("\"path\":{}", json!(path))])
    }
}

impl Writer<'_> {
    pub(super) fn insert_grounds(&self, record: &Record) -> Result<()> {
        let is_cited = |id: &String| record.citations.iter().any(|cited| cited.id == *id);
        let grounds = record
            .grounds
            .last()
            .into_iter()
            .flatten()
            .filter(|ground| ground.citation.iter().all(is_cited));
        for (position, ground) in (0_i64..).zip(grounds) {
            for term in &ground.states {
                self.execute(
                    "INSERT OR IGNORE INTO grounds (memory_id, position, term, path, line, code, commit_id) VALUES (?, ?, ?, ?, ?, ?, ?)",
                    params![record.id, position, term, ground.path, ground.line, ground.text.trim(), ground.commit],
                )?;
            }
        }
        Ok(())
    }

    /// Nothing is kept if the memory has changed since `as_of`, its last update.
    pub fn keep_inferred_grounds(
        &self,
        id: &MemoryId,
        as_of: Option<Timestamp>,
        lines: &Grounds,
    ) -> Result<()> {
        let sql = "INSERT OR REPLACE INTO inferred_grounds (memory_id, lines)
                   SELECT id, ?3 FROM memories WHERE id = ?1 AND updated_at = coalesce(?2, updated_at)";
        self.execute(sql, params![id, as_of, json!(lines).to_string()]).map(drop)
    }

    pub fn note_assessment(
        &self,
        id: &MemoryId,
        checkout: &str,
        assessment: &Assessment,
        at: Timestamp,
    ) -> Result<()> {
        let sql = "INSERT OR REPLACE INTO outlooks (memory_key, checkout, outlook, reason, signs, changed_at)
                   SELECT key, ?2, ?3, ?4, ?5, ?6 FROM memories WHERE id = ?1";
        let (outlook, signs) = (assessment.outlook().as_str(), json!(assessment.signs).to_string());
        self.execute(sql, params![id, checkout, outlook, assessment.unknown, signs, at]).map(drop)
    }
}
