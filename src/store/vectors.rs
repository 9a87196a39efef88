//! Passages' vectors. Their signs give a shortlist, and every score is then taken from the numbers.

use std::ops::Range;

use rusqlite::{Row, params};

use super::shortlist::signs_of;
use super::{Key, Reader, Selection, Writer, array};
use crate::domain::content::revision_of;
use crate::domain::error::Result;
use crate::domain::id::MemoryId;
use crate::domain::passage::Passage;

const MATCH_COLUMNS: &str = "p.memory_key, p.start_byte, p.end_byte, 1 - vec_distance_cosine(vec_int8(p.vector), vec_int8(?))";

#[derive(Clone, Debug)]
pub struct PassageMatch {
    pub key: Key,
    pub range: Range<usize>,
    pub cosine: f64,
}

impl PassageMatch {
    fn from_row(row: &Row) -> rusqlite::Result<Self> {
        let (key, start, end, cosine): (Key, u32, u32, f64) = row.try_into()?;
        Ok(Self { key, range: start as usize..end as usize, cosine })
    }
}

/// A signed byte for each number, with the largest at full scale. That moves a cosine by about
/// 0.001, and takes a quarter of the room.
pub(super) fn blob(vector: &[f32]) -> Vec<u8> {
    let largest =
        vector.iter().fold(f32::MIN_POSITIVE, |largest, number| number.abs().max(largest));
    vector.iter().map(|number| ((number / largest * 127.0).round() as i8).cast_unsigned()).collect()
}

impl Reader<'_> {
    /// The model that made this store's vectors; None until the first one.
    pub fn vector_model(&self) -> Result<Option<String>> {
        self.value("SELECT identity FROM vector_model", [])
    }

    pub fn count_awaiting_vectors(&self) -> Result<usize> {
        self.count("SELECT count(*) FROM awaiting_vectors", [])
    }

    /// Ids and statements of memories that have no vectors yet, newest first.
    pub fn awaiting_vectors(&self, limit: u32) -> Result<Vec<(MemoryId, String)>> {
        self.rows(
            "SELECT id, statement FROM awaiting_vectors CROSS JOIN memories ON key = memory_key
             ORDER BY memory_key DESC LIMIT ?",
            [limit],
            |row| row.try_into(),
        )
    }

    /// Compares `vector` with the `count` passages whose signs suit it best.
    pub fn shortlist(&self, vector: &[f32], count: usize) -> Result<Vec<PassageMatch>> {
        let mut ids = self.nearest_by_signs(vector, count)?;
        ids.sort_unstable();
        let sql = format!(
            "SELECT {MATCH_COLUMNS} FROM rarray(?) AS wanted CROSS JOIN passages AS p ON p.id = wanted.value"
        );
        self.rows(&sql, params![blob(vector), array(&ids)], PassageMatch::from_row)
    }

    /// Compares `vector` with the first passage of each of these memories.
    pub fn compare_with_openings(&self, vector: &[f32], keys: &[Key]) -> Result<Vec<PassageMatch>> {
        let sql = format!(
            "SELECT {MATCH_COLUMNS} FROM rarray(?) AS wanted
             CROSS JOIN passages AS p ON p.id = (SELECT min(id) FROM passages WHERE memory_key = wanted.value)"
        );
        self.rows(&sql, params![blob(vector), array(keys)], PassageMatch::from_row)
    }

    /// Compares `vector` with every passage of the selection.
    pub fn compare_with_selected(
        &self,
        vector: &[f32],
        selection: &Selection,
    ) -> Result<Vec<PassageMatch>> {
        let condition = selection.condition();
        let sql = format!(
            "SELECT {MATCH_COLUMNS} FROM memories AS m CROSS JOIN passages AS p ON p.memory_key = m.key WHERE {}",
            condition.sql
        );
        self.rows(&sql, condition.after([blob(vector).into()]), PassageMatch::from_row)
    }
}

impl Writer<'_> {
    /// Gives a memory the vectors that `model` made of `statement`. Does nothing if the memory
    /// has been reworded or given vectors meanwhile, or if the store's vectors are another model's.
    pub fn put_vectors(
        &self,
        id: &MemoryId,
        statement: &str,
        passages: &[Passage],
        model: &str,
    ) -> Result<()> {
        let awaiting: Option<Key> = self.value(
            "SELECT key FROM memories JOIN awaiting_vectors ON memory_key = key WHERE id = ? AND revision = ?",
            params![id, revision_of(statement)],
        )?;
        let Some(key) = awaiting else { return Ok(()) };
        self.execute(
            "INSERT OR IGNORE INTO vector_model (only_row, identity) VALUES (1, ?)",
            [model],
        )?;
        if self.vector_model()?.as_deref() != Some(model) {
            return Ok(());
        }
        for passage in passages {
            let vector = blob(&passage.vector);
            self.execute(
                "INSERT INTO passages (memory_key, start_byte, end_byte, vector) VALUES (?, ?, ?, ?)",
                params![key, passage.range.start as i64, passage.range.end as i64, vector],
            )?;
            self.put_signs(self.0.0.last_insert_rowid(), &signs_of(&vector))?;
        }
        self.execute("DELETE FROM awaiting_vectors WHERE memory_key = ?", [key]).map(drop)
    }

    pub(super) fn await_vectors(&self, key: Key) -> Result<()> {
        self.execute("INSERT OR IGNORE INTO awaiting_vectors (memory_key) VALUES (?)", [key])
            .map(drop)
    }

    pub(super) fn drop_vectors(&self, key: Key) -> Result<()> {
        let sql = "DELETE FROM passages WHERE memory_key = ? RETURNING id, length(vector)";
        for (passage, bytes) in self.rows(sql, [key], |row| <(i64, u32)>::try_from(row))? {
            self.put_signs(passage, &vec![0; (bytes as usize).div_ceil(8)])?;
        }
        self.execute("DELETE FROM staged_passages WHERE memory_key = ?", [key]).map(drop)
    }

    pub(super) fn rebuild_vector_index(&self) -> Result<()> {
        self.0.0.execute_batch(
            "DELETE FROM passages WHERE memory_key NOT IN (SELECT key FROM memories);
             -- Vectors of two widths cannot all be right, and there is no telling which are.
             DELETE FROM passages WHERE (SELECT count(DISTINCT length(vector)) FROM passages) > 1;
             DELETE FROM passage_signs;
             DELETE FROM awaiting_vectors;
             INSERT INTO awaiting_vectors (memory_key)
             SELECT key FROM memories WHERE key NOT IN (SELECT memory_key FROM passages);",
        )?;
        self.signs_from_vectors()?.into_iter().try_for_each(|block| {
            self.execute("INSERT INTO passage_signs (block, signs) VALUES (?, ?)", block).map(drop)
        })
    }
}
