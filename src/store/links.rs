//! The links between memories.

use super::Reader;
use crate::domain::error::Result;
use crate::domain::id::MemoryId;
use crate::domain::vocabulary::LinkType;

impl Reader<'_> {
    /// The memories here that this one links to.
    pub fn links_from(&self, id: &MemoryId) -> Result<Vec<(LinkType, MemoryId)>> {
        self.rows(
            "SELECT type, target_id FROM links JOIN memories ON id = target_id WHERE memory_id = ? ORDER BY key, type",
            [id],
            |row| Ok((row.get::<_, String>(0)?.parse().unwrap_or(LinkType::Related), row.get(1)?)),
        )
    }

    /// The live memories that are linked to this one by `link_type`, in either direction.
    pub fn live_neighbours(&self, id: &MemoryId, link_type: LinkType) -> Result<Vec<MemoryId>> {
        self.column(
            "SELECT id FROM memories
             WHERE status IN ('active', 'draft')
               AND id IN (SELECT target_id FROM links WHERE memory_id = ?1 AND type = ?2
                          UNION SELECT memory_id FROM links WHERE target_id = ?1 AND type = ?2)",
            (id, link_type.as_str()),
        )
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
}
