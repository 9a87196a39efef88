//! Passages' vectors. Their signs give a shortlist, and every score is then taken from the numbers.

use std::ops::Range;

use rusqlite::{Row, params};

use super::held::Passages;
use super::shortlist::signs_of;
use super::{Key, Reader, Selection, Writer, array};
use crate::domain::content::revision_of;
use crate::domain::error::Result;
use crate::domain::id::MemoryId;
use crate::domain::passage::Passage;
use crate::domain::record::Record;

const MATCH_COLUMNS: &str = "p.memory_key, p.start_byte, p.end_byte, 1 - vec_distance_cosine(vec_int8(p.vector), vec_int8(?))";

/// Signs tell less where vectors share a direction, as the default model's do.
const TRIED_FOR_EACH: usize = 2;

/// The memories of overlays in view, as `m`, each with the common one that has the same words, as `same`.
const OVERLAID: &str = "overlaid AS o CROSS JOIN proposed_memories AS m ON m.key = o.key
                        LEFT JOIN main.memories AS same ON same.id = m.id AND same.revision = m.revision";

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

    fn among(held: &Passages, cosines: Vec<(f32, usize)>) -> Vec<Self> {
        let passage = |(cosine, at): (f32, usize)| {
            let (key, range) = held.places[at].clone();
            Self { key, range, cosine: cosine.into() }
        };
        cosines.into_iter().map(passage).collect()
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
        let common = self.count("SELECT count(*) FROM awaiting_vectors", [])?;
        Ok(common + self.proposals_without_vectors()?.len())
    }

    fn proposals_without_vectors(&self) -> Result<Vec<(MemoryId, String)>> {
        if !self.has_overlays()? {
            return Ok(Vec::new());
        }
        let sql = format!(
            "SELECT m.id, m.statement FROM {OVERLAID} WHERE same.key IS NULL
               AND NOT EXISTS (SELECT 1 FROM proposed_passages WHERE memory_id = m.id AND revision = m.revision)"
        );
        self.tuples(&sql, [])
    }

    /// Compares `vector` with every passage of the overlays in view, which no shortlist has.
    fn compare_with_overlays(&self, vector: &[f32]) -> Result<Vec<PassageMatch>> {
        if !self.has_overlays()? {
            return Ok(Vec::new());
        }
        let columns = "m.key AS memory_key, start_byte, end_byte, vector";
        let sql = format!(
            "SELECT {MATCH_COLUMNS} FROM (
                 SELECT {columns} FROM {OVERLAID} CROSS JOIN passages ON passages.memory_key = same.key
                 UNION ALL
                 SELECT {columns} FROM {OVERLAID} CROSS JOIN proposed_passages AS own
                   ON own.memory_id = m.id AND own.revision = m.revision WHERE same.key IS NULL
             ) AS p"
        );
        self.rows(&sql, [blob(vector)], PassageMatch::from_row)
    }

    /// Ids and statements of memories that have no vectors yet, newest first.
    pub fn awaiting_vectors(&self, limit: u32) -> Result<Vec<(MemoryId, String)>> {
        let mut awaiting = self.proposals_without_vectors()?;
        awaiting.extend(self.tuples(
            "SELECT id, statement FROM awaiting_vectors CROSS JOIN main.memories ON key = memory_key
             ORDER BY memory_key DESC LIMIT ?",
            [limit])?);
        awaiting.truncate(limit as usize);
        Ok(awaiting)
    }

    /// Its passages, at the scale at which they are stored. Empty unless it has these very words.
    pub fn passages_of(&self, id: &MemoryId, statement: &str) -> Result<Vec<Passage>> {
        let sql = "SELECT start_byte, end_byte, vector FROM main.memories JOIN passages ON memory_key = key
                   WHERE memories.id = ? AND revision = ?";
        self.rows(sql, params![id, revision_of(statement)], |row| {
            let (start, end, bytes): (u32, u32, Vec<u8>) = row.try_into()?;
            let vector = bytes.iter().map(|byte| f32::from(byte.cast_signed())).collect();
            Ok(Passage { range: start as usize..end as usize, vector })
        })
    }

    /// The `count` passages nearest to `vector`, as far as their signs tell unless they are held.
    pub fn shortlist(&self, vector: &[f32], count: usize) -> Result<Vec<PassageMatch>> {
        let common = match self.held(vector.len(), true)? {
            Some(held) => {
                let mut all = held.cosines(&blob(vector), 0..held.places.len());
                if all.len() > count {
                    all.select_nth_unstable_by(count, |a, b| b.0.total_cmp(&a.0));
                    all.truncate(count);
                }
                PassageMatch::among(&held, all)
            }
            None => self.shortlist_by_signs(vector, count)?,
        };
        Ok([common, self.compare_with_overlays(vector)?].concat())
    }

    fn shortlist_by_signs(&self, vector: &[f32], count: usize) -> Result<Vec<PassageMatch>> {
        let mut ids = self.nearest_by_signs(vector, count.saturating_mul(TRIED_FOR_EACH))?;
        ids.sort_unstable();
        let sql = format!(
            "SELECT {MATCH_COLUMNS} FROM rarray(?) AS wanted CROSS JOIN passages AS p ON p.id = wanted.value"
        );
        let mut all =
            self.rows(&sql, params![blob(vector), array(&ids)], PassageMatch::from_row)?;
        all.sort_by(|a, b| b.cosine.total_cmp(&a.cosine));
        all.truncate(count);
        Ok(all)
    }

    /// Compares `vector` with the first passage of each of these memories.
    pub fn compare_with_openings(&self, vector: &[f32], keys: &[Key]) -> Result<Vec<PassageMatch>> {
        if let Some(held) = self.held(vector.len(), false)? {
            let openings = keys.iter().filter_map(|key| held.opening(*key));
            return Ok(PassageMatch::among(&held, held.cosines(&blob(vector), openings)));
        }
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
        let mut overlaid = self.compare_with_overlays(vector)?;
        let keys =
            self.select_among(selection, &overlaid.iter().map(|it| it.key).collect::<Vec<_>>())?;
        overlaid.retain(|passage| keys.contains(&passage.key));
        let values = condition.after([blob(vector).into()]);
        Ok([self.rows(&sql, values, PassageMatch::from_row)?, overlaid].concat())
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
        let revision = revision_of(statement);
        let awaiting: Option<Key> = self.value(
            "SELECT key FROM main.memories JOIN awaiting_vectors ON memory_key = key WHERE id = ? AND revision = ?",
            params![id, revision],
        )?;
        let sql = "SELECT count(*) FROM proposed_memories WHERE id = ? AND revision = ?";
        if awaiting.is_none() && self.count(sql, params![id, revision])? == 0 {
            return Ok(());
        }
        self.execute(
            "INSERT OR IGNORE INTO vector_model (only_row, identity) VALUES (1, ?)",
            [model],
        )?;
        if self.vector_model()?.as_deref() != Some(model) {
            return Ok(());
        }
        for Passage { range, vector } in passages {
            let passage = (range.start as i64, range.end as i64, blob(vector));
            match awaiting {
                Some(key) => self.put_passage(key, &passage)?,
                None => drop(self.execute(
                    "INSERT OR REPLACE INTO proposed_passages (memory_id, revision, start_byte, end_byte, vector)
                     VALUES (?, ?, ?, ?, ?)",
                    params![id, revision, passage.0, passage.1, passage.2],
                )?),
            }
        }
        self.execute("DELETE FROM awaiting_vectors WHERE memory_key = ?", [awaiting])
    }

    fn put_passage(&self, key: Key, (start, end, vector): &(i64, i64, Vec<u8>)) -> Result<()> {
        self.execute(
            "INSERT INTO passages (memory_key, start_byte, end_byte, vector) VALUES (?, ?, ?, ?)",
            params![key, start, end, vector],
        )?;
        self.put_signs(self.0.0.last_insert_rowid(), &signs_of(vector))
    }

    /// Words that got their vectors while they were proposed keep them.
    pub(super) fn await_vectors(&self, key: Key, record: &Record) -> Result<()> {
        let passages = self.tuples(
            "SELECT start_byte, end_byte, vector FROM proposed_passages WHERE memory_id = ? AND revision = ?",
            params![record.id, record.revision])?;
        passages.iter().try_for_each(|passage| self.put_passage(key, passage))?;
        let sql = if passages.is_empty() {
            "INSERT OR IGNORE INTO awaiting_vectors (memory_key) VALUES (?)"
        } else {
            "DELETE FROM awaiting_vectors WHERE memory_key = ?"
        };
        self.execute(sql, [key])
    }

    pub(super) fn drop_vectors(&self, key: Key) -> Result<()> {
        let sql = "DELETE FROM passages WHERE memory_key = ? RETURNING id, length(vector)";
        for (passage, bytes) in self.rows(sql, [key], |row| <(i64, u32)>::try_from(row))? {
            self.put_signs(passage, &vec![0; (bytes as usize).div_ceil(8)])?;
        }
        self.execute("DELETE FROM staged_passages WHERE memory_key = ?", [key])
    }

    pub(super) fn rebuild_vector_index(&self) -> Result<()> {
        self.0.0.execute_batch(
            "DELETE FROM passages WHERE memory_key NOT IN (SELECT key FROM main.memories);
             -- Vectors of two widths cannot all be right, and there is no telling which are.
             DELETE FROM passages WHERE (SELECT count(DISTINCT length(vector)) FROM passages) > 1;
             DELETE FROM passage_signs;
             DELETE FROM awaiting_vectors;
             INSERT INTO awaiting_vectors (memory_key)
             SELECT key FROM main.memories WHERE key NOT IN (SELECT memory_key FROM passages);",
        )?;
        self.signs_from_vectors()?.into_iter().try_for_each(|block| {
            self.execute("INSERT INTO passage_signs (block, signs) VALUES (?, ?)", block)
        })
    }
}
