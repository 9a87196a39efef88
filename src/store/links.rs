//! The links between memories, and the conflicts that they make.

use super::Reader;
use crate::domain::error::Result;
use crate::domain::id::MemoryId;
use crate::domain::record::Record;
use crate::domain::vocabulary::LinkType;

fn link_and_memory(row: &rusqlite::Row) -> rusqlite::Result<(LinkType, MemoryId)> {
    Ok((row.get::<_, String>(0)?.parse().unwrap_or(LinkType::Related), row.get(1)?))
}

impl Reader<'_> {
    /// The memories here that this one links to.
    pub fn links_from(&self, id: &MemoryId) -> Result<Vec<(LinkType, MemoryId)>> {
        self.rows("SELECT type, target_id FROM links JOIN memories ON id = target_id WHERE memory_id = ? ORDER BY key, type", [id], link_and_memory)
    }

    /// The memories that link to this one.
    pub fn links_to(&self, id: &MemoryId) -> Result<Vec<(LinkType, MemoryId)>> {
        self.rows("SELECT type, memory_id FROM links WHERE target_id = ?", [id], link_and_memory)
    }

    /// The live memories that have no link, in either direction.
    pub fn orphans(&self) -> Result<Vec<MemoryId>> {
        self.column(
            "SELECT id FROM current_memories
             WHERE id NOT IN (SELECT memory_id FROM memory_links UNION SELECT target_id FROM memory_links)
             ORDER BY created_at, id",
            [],
        )
    }

    /// Each superseded memory that cites code, with a successor that does too.
    pub fn successions_with_code(&self) -> Result<Vec<(MemoryId, MemoryId)>> {
        self.tuples(
            "SELECT target_id, l.memory_id FROM links AS l CROSS JOIN memories AS old ON old.id = target_id
             WHERE type = 'supersedes' AND old.status = 'superseded'
               AND EXISTS (SELECT 1 FROM pins WHERE memory_id = target_id)
               AND EXISTS (SELECT 1 FROM pins WHERE memory_id = l.memory_id)",
            [])
    }

    /// The kind of each, and its one or two memories.
    pub fn open_conflicts(&self) -> Result<Vec<(String, Vec<MemoryId>)>> {
        let sql =
            "SELECT kind, memory_id, other_id FROM memory_conflicts WHERE is_open ORDER BY 1, 2, 3";
        self.rows(sql, [], |row| {
            let (kind, one, other): (_, _, Option<_>) = row.try_into()?;
            Ok((kind, [one].into_iter().chain(other).collect()))
        })
    }

    /// The active memories that took the same one's place as this, if nobody has ruled on that.
    pub fn rival_successors(&self, id: &MemoryId, old: &MemoryId) -> Result<Vec<MemoryId>> {
        self.column(
            "SELECT successor_id FROM successors AS s WHERE memory_id = ?2 AND successor_id != ?1
               AND EXISTS (SELECT 1 FROM successors WHERE memory_id = ?2 AND successor_id = ?1)
               AND EXISTS (SELECT 1 FROM memories WHERE id = s.successor_id AND status = 'active')
               AND NOT EXISTS (SELECT 1 FROM resolutions WHERE memory_id = ?1 AND other_id = s.successor_id)",
            [id, old],
        )
    }

    /// The memories that something other than the code can put in doubt: time, or a rival.
    pub fn open_to_other_doubts(&self) -> Result<Vec<MemoryId>> {
        self.column(
            "SELECT id FROM memories WHERE max_age_days IS NOT NULL
             UNION SELECT memory_id FROM links WHERE type IN ('contradicts', 'supersedes')
             UNION SELECT target_id FROM links WHERE type = 'contradicts'
             UNION SELECT memory_id FROM rival_edits",
            [],
        )
    }

    /// The superseded memories of which no successor is left.
    pub fn without_successor(&self) -> Result<Vec<MemoryId>> {
        self.column(
            "SELECT memory_id FROM successors AS s GROUP BY memory_id
             HAVING NOT max(EXISTS (SELECT 1 FROM memories WHERE id = s.successor_id)) ORDER BY 1",
            [],
        )
    }

    pub fn has_lost_successor(&self, record: &Record) -> Result<bool> {
        Ok(!record.successors.is_empty() && self.without_successor()?.contains(&record.id))
    }

    /// Whether someone has linked these two or ruled on them.
    pub fn is_pair_known(&self, one: &MemoryId, other: &MemoryId) -> Result<bool> {
        let known = self.count(
            "SELECT (SELECT count(*) FROM links WHERE type IN ('contradicts', 'supersedes')
                        AND (memory_id = ?1 AND target_id = ?2 OR memory_id = ?2 AND target_id = ?1))
                  + (SELECT count(*) FROM resolutions
                      WHERE memory_id = ?1 AND other_id = ?2 OR memory_id = ?2 AND other_id = ?1)",
            [one, other],
        )?;
        Ok(known > 0)
    }
}
