//! A change of model. The new vectors wait beside the old until all are there.

use rusqlite::params;

use super::vectors::blob;
use super::{Key, Reader, Writer};
use crate::domain::content::revision_of;
use crate::domain::error::Result;
use crate::domain::id::MemoryId;
use crate::domain::passage::Passage;

type Statements = Vec<(MemoryId, String)>;

impl Reader<'_> {
    pub fn next_vector_model(&self) -> Result<Option<String>> {
        Ok(self.value("SELECT next FROM vector_model", [])?.flatten())
    }

    pub fn count_staged(&self) -> Result<usize> {
        self.count("SELECT count(DISTINCT memory_key) FROM staged_passages", [])
    }

    /// Memories past the key `after` that the next model has not embedded, and the last one's key.
    pub fn unstaged(&self, after: Key, limit: u32) -> Result<(Option<Key>, Statements)> {
        let rows: Vec<(Key, MemoryId, String)> = self.tuples(
            "SELECT key, id, statement FROM main.memories
             WHERE key > ? AND NOT EXISTS (SELECT 1 FROM staged_passages WHERE memory_key = key) ORDER BY key LIMIT ?",
            params![after, limit])?;
        Ok((
            rows.last().map(|row| row.0),
            rows.into_iter().map(|(_, id, statement)| (id, statement)).collect(),
        ))
    }
}

impl Writer<'_> {
    /// Begins or resumes a change to this model, and drops one to any other. False if the store
    /// has this model already, or had none.
    pub fn aim_at_model(&self, identity: &str) -> Result<bool> {
        self.execute(
            "INSERT OR IGNORE INTO vector_model (only_row, identity) VALUES (1, ?)",
            [identity],
        )?;
        if self.next_vector_model()?.as_deref() != Some(identity) {
            self.execute("DELETE FROM staged_passages", [])?;
            self.execute("UPDATE vector_model SET next = nullif(?, identity)", [identity])?;
        }
        Ok(self.next_vector_model()?.is_some())
    }

    /// Does nothing if the memory has been reworded meanwhile.
    pub fn stage_vectors(
        &self,
        id: &MemoryId,
        statement: &str,
        passages: &[Passage],
    ) -> Result<()> {
        let revision = revision_of(statement);
        passages.iter().try_for_each(|Passage { range, vector }| {
            self.execute(
                "INSERT OR REPLACE INTO staged_passages (memory_key, start_byte, end_byte, vector)
                 SELECT key, ?, ?, ? FROM main.memories WHERE id = ? AND revision = ?",
                params![range.start as i64, range.end as i64, blob(vector), id, revision],
            )
        })
    }

    /// A memory that was reworded after its turn then awaits vectors like any other.
    pub fn adopt_staged_vectors(&self) -> Result<()> {
        self.0.0.execute_batch(
            "DELETE FROM passages;
             INSERT INTO passages (memory_key, start_byte, end_byte, vector)
             SELECT memory_key, start_byte, end_byte, vector FROM staged_passages ORDER BY memory_key, start_byte;
             DELETE FROM staged_passages;
             DELETE FROM proposed_passages;
             UPDATE vector_model SET identity = next, next = NULL;",
        )?;
        self.rebuild_vector_index()
    }
}
