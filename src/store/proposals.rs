//! What agents have proposed.

use super::Reader;
use crate::domain::error::Result;
use crate::domain::id::MemoryId;
use crate::domain::time::Timestamp;

/// Drafts that are to replace a memory, and that no person has touched.
const AGENTS_CORRECTIONS: &str = "
    SELECT l.memory_id, l.target_id FROM main.memories AS m INDEXED BY memories_to_review
    CROSS JOIN main.links AS l ON l.memory_id = m.id AND l.type = 'supersedes'
    WHERE m.status = 'draft'
      AND NOT EXISTS (SELECT 1 FROM events WHERE memory_id = m.id AND actor_client IS NULL AND stage != 'withdrawn')";

impl Reader<'_> {
    /// Each memory that has an open proposal, and each draft that is to replace an active memory.
    pub fn with_proposals(&self) -> Result<Vec<MemoryId>> {
        let mut open = self.column(
            "SELECT DISTINCT l.memory_id FROM links AS l
             JOIN memories AS new ON new.id = l.memory_id JOIN memories AS old ON old.id = l.target_id
             WHERE l.type = 'supersedes' AND new.status = 'draft' AND old.status = 'active'",
            [],
        )?;
        let ever = "SELECT DISTINCT memory_id FROM events WHERE kind = 'proposal_made'";
        for id in self.column::<MemoryId>(ever, [])? {
            open.extend(self.record(&id)?.and_then(|record| record.proposal).map(|_| id));
        }
        Ok(open)
    }

    /// The memories that a draft is to replace.
    pub fn with_waiting_successor(&self) -> Result<Vec<MemoryId>> {
        let sql = "SELECT l.target_id FROM links AS l JOIN memories AS new ON new.id = l.memory_id
                   WHERE l.type = 'supersedes' AND new.status = 'draft'";
        self.column(sql, [])
    }

    /// The agents' drafts that correct this memory.
    pub fn corrections_of(&self, id: &MemoryId) -> Result<Vec<MemoryId>> {
        self.column(&format!("{AGENTS_CORRECTIONS} AND l.target_id = ?"), [id])
    }

    /// The agents' drafts, each with the memory that it corrects, where a person has since vouched
    /// for that, reworded it or retired it.
    pub fn settled_corrections(&self) -> Result<Vec<(MemoryId, MemoryId)>> {
        let sql = format!(
            "{AGENTS_CORRECTIONS} AND EXISTS (
                 SELECT 1 FROM events AS e
                 WHERE e.memory_id = l.target_id AND e.actor_client IS NULL AND e.counts_everywhere
                   AND e.at >= m.created_at AND e.seq > (SELECT min(seq) FROM events WHERE memory_id = m.id)
                   AND (e.kind IN ('validated', 'archived', 'superseded', 'rejected')
                        OR e.kind = 'edited' AND json_extract(e.payload, '$.set.statement') IS NOT NULL))
             GROUP BY l.memory_id"
        );
        self.tuples(&sql, [])
    }

    /// Whether an agent has stored a note at that time or later.
    pub fn has_agents_note_since(&self, since: Timestamp) -> Result<bool> {
        let sql =
            "SELECT 1 FROM events WHERE at >= ? AND kind = 'created' AND actor_client IS NOT NULL";
        Ok(self.value::<u8>(sql, [since])?.is_some())
    }
}
