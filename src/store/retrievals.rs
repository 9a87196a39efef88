//! Which memories were retrieved on which days. Local to this machine.

use super::{Reader, Writer};
use crate::domain::error::Result;
use crate::domain::id::MemoryId;

impl Reader<'_> {
    pub fn retrieval_days(&self, id: &MemoryId) -> Result<Vec<String>> {
        self.column("SELECT day FROM retrievals WHERE memory_id = ?", [id])
    }
}

impl Writer<'_> {
    pub fn note_retrieval(&self, id: &MemoryId, day: &str) -> Result<()> {
        self.execute("INSERT OR IGNORE INTO retrievals (memory_id, day) SELECT id, ? FROM main.memories WHERE id = ?", (day, id))
    }
}
