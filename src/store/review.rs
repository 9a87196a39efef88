//! What this checkout's last checks found, for pages that cannot wait for a check of everything.

use rusqlite::params;
use serde_json::json;

use super::selection::Selection;
use super::{Key, Reader, Writer};
use crate::domain::error::Result;
use crate::domain::id::MemoryId;
use crate::domain::time::Timestamp;
use crate::domain::vocabulary::{Outlook, Severity};

const MAY_HAVE_GROUNDS: &str =
    "NOT EXISTS (SELECT 1 FROM inferred_grounds WHERE memory_id = m.id AND lines = '[]')";

/// What the queue must know of a memory that may need a person.
#[derive(Clone)]
pub struct Suspect {
    pub key: Key,
    pub id: MemoryId,
    pub is_draft: bool,
    pub needs_revalidation: bool,
    pub is_in_use: bool,
    pub has_lost_successor: bool,
    pub has_proposal: bool,
    pub is_in_conflict: bool,
    pub severity: Severity,
    pub max_age_days: Option<u32>,
    pub created_at: Timestamp,
    pub vouched_at: Timestamp,
    /// Its outlook, if a change in the code has put it in question.
    pub affected: Option<Outlook>,
}

impl Reader<'_> {
    /// The memories that may need a person. Without `affected`, those count as affected that were
    /// at their last check.
    pub fn suspects(
        &self,
        affected: Option<Vec<(&MemoryId, Outlook)>>,
        in_conflict: &[MemoryId],
        checkout: &str,
        retrieved_since: &str,
        now: Timestamp,
    ) -> Result<Vec<Suspect>> {
        let condition = Selection::live(now).condition();
        let sql = format!(
            "{} WHERE m.status = 'draft' OR has_lost_successor OR is_in_conflict OR {}",
            include_str!("suspects.sql"),
            condition.sql
        );
        let values = [
            affected.map(|affected| json!(affected).to_string()).into(),
            checkout.to_owned().into(),
            retrieved_since.to_owned().into(),
            json!(self.without_successor()?).to_string().into(),
            json!(self.with_proposals()?).to_string().into(),
            json!(in_conflict).to_string().into(),
        ];
        self.rows(&sql, condition.after(values), |row| {
            Ok(Suspect {
                key: row.get(0)?,
                id: row.get(1)?,
                is_draft: row.get(2)?,
                needs_revalidation: row.get(3)?,
                is_in_use: row.get(4)?,
                has_lost_successor: row.get(10)?,
                has_proposal: row.get(11)?,
                is_in_conflict: row.get(12)?,
                severity: row.get_ref(5)?.as_str()?.parse().unwrap_or(Severity::Medium),
                max_age_days: row.get(6)?,
                created_at: row.get(7)?,
                vouched_at: row.get(8)?,
                affected: row.get_ref(9)?.as_str_or_null()?.and_then(|word| word.parse().ok()),
            })
        })
    }

    /// The separate days on which a memory's present statement was validated.
    pub fn validation_days(&self, id: &MemoryId) -> Result<u32> {
        let sql = "SELECT count(DISTINCT substr(validated_at, 1, 10)) FROM memory_validations
                   WHERE memory_id = ?1 AND is_current_revision
                     AND validated_at <= (SELECT validated_at FROM memories WHERE id = ?1)";
        Ok(self.value(sql, [id])?.unwrap_or(0))
    }

    pub fn last_full_check(&self, checkout: &str) -> Result<Option<Timestamp>> {
        self.value("SELECT checked_at FROM full_checks WHERE checkout = ?", [checkout])
    }

    /// Counts pins, and the memories without one that may have grounds.
    pub fn has_more_to_check_than(&self, count: u32) -> Result<bool> {
        let sql = format!(
            "SELECT 1 FROM pins UNION ALL SELECT 1 FROM memories AS m WHERE {MAY_HAVE_GROUNDS} AND m.id NOT IN (SELECT memory_id FROM pins) LIMIT 1 OFFSET ?"
        );
        Ok(self.value::<u8>(&sql, [count])?.is_some())
    }

    /// The drafts and the memories in force that cite code, may have grounds or are volatile.
    pub fn checkable_memories(&self, now: Timestamp) -> Result<Vec<MemoryId>> {
        let condition = Selection::live(now).condition();
        let sql = format!(
            "SELECT m.id FROM memories AS m WHERE (m.status = 'draft' OR {})
             AND (m.max_age_days IS NOT NULL OR m.id IN (SELECT memory_id FROM pins) OR {MAY_HAVE_GROUNDS})",
            condition.sql
        );
        self.column(&sql, condition.after([]))
    }
}

impl Writer<'_> {
    pub fn note_full_check(&self, checkout: &str, at: Timestamp) -> Result<()> {
        self.execute(
            "INSERT OR REPLACE INTO full_checks (checkout, checked_at) VALUES (?, ?)",
            params![checkout, at],
        )
    }
}
