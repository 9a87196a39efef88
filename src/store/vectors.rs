//! Passages' vectors, and the sqlite-vec index of their signs.
//!
//! Comparing one bit a dimension is ten times as quick as comparing floats, and a shortlist made
//! that way holds nearly all of the true nearest. Every score is then taken from the floats.

use std::ops::Range;

use rusqlite::{Row, params};
use serde_json::json;

use super::{Key, Reader, Selection, Writer};
use crate::domain::content::revision_of;
use crate::domain::error::Result;
use crate::domain::id::MemoryId;
use crate::domain::passage::Passage;

/// sqlite-vec refuses a larger k.
const MAX_SHORTLIST: usize = 4096;

const MATCH_COLUMNS: &str =
    "p.memory_key, p.start_byte, p.end_byte, 1 - vec_distance_cosine(p.vector, ?)";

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

fn blob(vector: &[f32]) -> Vec<u8> {
    vector.iter().flat_map(|component| component.to_le_bytes()).collect()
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

    /// The `count` passages whose signs are nearest, each with its memory. None if there can be no
    /// such list.
    pub fn shortlist(&self, vector: &[f32], count: usize) -> Result<Option<Vec<(i64, Key)>>> {
        if count > MAX_SHORTLIST || self.vector_model()?.is_none() {
            return Ok(None);
        }
        self.rows(
            "SELECT p.id, p.memory_key FROM passage_signs AS s CROSS JOIN passages AS p ON p.id = s.rowid
             WHERE s.signs MATCH vec_quantize_binary(?) AND s.k = ?",
            params![blob(vector), count as u32],
            |row| row.try_into(),
        )
        .map(Some)
    }

    /// Compares `vector` with these passages, and with the first passage of each of these memories.
    pub fn compare_with(
        &self,
        vector: &[f32],
        passages: &[i64],
        keys: &[Key],
    ) -> Result<Vec<PassageMatch>> {
        let sql = format!(
            "SELECT {MATCH_COLUMNS} FROM passages AS p WHERE p.id IN (
                 SELECT value FROM json_each(?)
                 UNION SELECT (SELECT min(id) FROM passages WHERE memory_key = value) FROM json_each(?))"
        );
        self.rows(
            &sql,
            params![blob(vector), json!(passages).to_string(), json!(keys).to_string()],
            PassageMatch::from_row,
        )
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
        let (Some(key), Some(first)) = (awaiting, passages.first()) else { return Ok(()) };
        match self.vector_model()? {
            Some(present) if present != model => return Ok(()),
            Some(_) => {}
            None => {
                self.execute(
                    "INSERT INTO vector_model (only_row, identity) VALUES (1, ?)",
                    [model],
                )?;
                self.create_vector_index(first.vector.len())?;
            }
        }
        for passage in passages {
            let vector = blob(&passage.vector);
            self.execute(
                "INSERT INTO passages (memory_key, start_byte, end_byte, vector) VALUES (?, ?, ?, ?)",
                params![key, passage.range.start as i64, passage.range.end as i64, vector],
            )?;
            self.execute(
                "INSERT INTO passage_signs (rowid, signs) VALUES (?, vec_quantize_binary(?))",
                params![self.0.0.last_insert_rowid(), vector],
            )?;
        }
        self.execute("DELETE FROM awaiting_vectors WHERE memory_key = ?", [key]).map(drop)
    }

    pub(super) fn await_vectors(&self, key: Key) -> Result<()> {
        self.execute("INSERT OR IGNORE INTO awaiting_vectors (memory_key) VALUES (?)", [key])
            .map(drop)
    }

    pub(super) fn drop_vectors(&self, key: Key) -> Result<()> {
        for passage in
            self.column::<i64>("DELETE FROM passages WHERE memory_key = ? RETURNING id", [key])?
        {
            self.execute("DELETE FROM passage_signs WHERE rowid = ?", [passage])?;
        }
        Ok(())
    }

    /// Throws away every vector, so that another model can make them again.
    pub fn discard_vectors(&self) -> Result<()> {
        self.execute("DELETE FROM passages", [])?;
        self.rebuild_vector_index()
    }

    pub(super) fn rebuild_vector_index(&self) -> Result<()> {
        self.execute("DROP TABLE IF EXISTS passage_signs", [])?;
        self.execute(
            "DELETE FROM passages WHERE memory_key NOT IN (SELECT key FROM memories)",
            [],
        )?;
        self.execute("DELETE FROM awaiting_vectors", [])?;
        self.execute(
            "INSERT INTO awaiting_vectors (memory_key)
             SELECT key FROM memories WHERE key NOT IN (SELECT memory_key FROM passages)",
            [],
        )?;
        let width = self.count("SELECT vec_length(vector) FROM passages LIMIT 1", [])?;
        if width == 0 {
            return self.execute("DELETE FROM vector_model", []).map(drop);
        }
        self.create_vector_index(width)?;
        self.execute("INSERT INTO passage_signs (rowid, signs) SELECT id, vec_quantize_binary(vector) FROM passages", [])
            .map(drop)
    }

    fn create_vector_index(&self, width: usize) -> Result<()> {
        self.execute(
            &format!("CREATE VIRTUAL TABLE passage_signs USING vec0 (signs bit[{width}])"),
            [],
        )
        .map(drop)
    }
}
