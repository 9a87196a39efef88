//! Which memories were retrieved on which days. Local to this machine.

use super::Writer;
use crate::domain::error::Result;
use crate::domain::id::MemoryId;

impl Writer<'_> {
    pub fn note_retrieval(&self, id: &MemoryId, day: &str) -> Result<()> {
        self.execute("INSERT OR IGNORE INTO retrievals (memory_id, day) SELECT id, ? FROM memories WHERE id = ?", (day, id))
            .map(drop)
    }
}
