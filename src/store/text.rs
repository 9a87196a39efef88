//! The FTS5 index of statements and labels.

use std::collections::HashSet;

use rusqlite::params;

use super::{Key, Reader, Selection, Store, Writer};
use crate::domain::error::Result;
use crate::domain::record::Record;
use crate::domain::words;

/// Phrases as an FTS5 query. Each is quoted, so that nothing in it can be syntax.
fn expression(phrases: &[String], operator: &str) -> String {
    let quoted =
        |phrase: &String| format!("\"{}\"", phrase.replace('"', "\"\"").replace('\0', " "));
    phrases.iter().map(quoted).collect::<Vec<_>>().join(operator)
}

/// For each term, those of `texts` that hold it, by the rules of the index.
pub fn matches_among(texts: &[(Key, String)], terms: &[String]) -> Result<Vec<Vec<Key>>> {
    Store::empty()?.write(|writer| {
        for (key, text) in texts {
            writer.execute(
                "INSERT INTO memory_text (rowid, statement) VALUES (?, ?)",
                params![key, words::indexed(text)],
            )?;
        }
        terms.chunks(1).map(|term| writer.holding_all(term, u32::MAX)).collect()
    })
}

impl Reader<'_> {
    /// The best selected memories that hold any of the phrases, with BM25 scores: higher is better.
    pub fn best_by_keywords(
        &self,
        phrases: &[String],
        selection: &Selection,
        limit: usize,
    ) -> Result<Vec<(Key, f64)>> {
        // Most filters pass nearly everything, and a common word has thousands of matches to test.
        // So the best of all are tried first; they will do unless the filter could have cut them short.
        let (query, fetched) =
            (expression(phrases, " OR "), limit.saturating_add(limit / 8).min(u32::MAX as usize));
        let mut best: Vec<(Key, f64)> = self.rows(
            "SELECT rowid, -bm25(memory_text) AS score FROM memory_text WHERE memory_text MATCH ? ORDER BY score DESC LIMIT ?",
            params![query, fetched as u32],
            |row| row.try_into(),
        )?;
        let is_everything = best.len() < fetched;
        let keys: Vec<Key> = best.iter().map(|(key, _)| *key).collect();
        let selected: HashSet<Key> = self.select_among(selection, &keys)?.into_iter().collect();
        best.retain(|(key, _)| selected.contains(key));
        if is_everything || best.len() >= limit {
            best.truncate(limit);
            return Ok(best);
        }
        let condition = selection.condition();
        let sql = format!(
            "SELECT m.key, -bm25(memory_text) AS score
             FROM memory_text CROSS JOIN memories AS m INDEXED BY memories_in_force
               ON m.key = memory_text.rowid
             WHERE memory_text MATCH ? AND {} ORDER BY score DESC LIMIT {limit}",
            condition.sql
        );
        self.rows(&sql, condition.after([query.into()]), |row| row.try_into())
    }

    /// Up to `limit` memories that hold all of the phrases.
    pub fn holding_all(&self, phrases: &[String], limit: u32) -> Result<Vec<Key>> {
        self.column(
            "SELECT rowid FROM memory_text WHERE memory_text MATCH ? LIMIT ?",
            params![expression(phrases, " AND "), limit],
        )
    }

    /// Selected memories that hold `text` to the letter, for what the index cannot hold, like `=>`.
    pub fn holding_literal(
        &self,
        text: &str,
        selection: &Selection,
        limit: usize,
    ) -> Result<Vec<Key>> {
        let condition = selection.condition();
        let sql = format!(
            "SELECT m.key FROM memories AS m WHERE instr(m.statement, ?) > 0 AND {}
             ORDER BY length(m.statement), m.id LIMIT {limit}",
            condition.sql
        );
        self.column(&sql, condition.after([text.to_owned().into()]))
    }
}

impl Writer<'_> {
    pub(super) fn index_text(&self, key: Key, record: &Record) -> Result<()> {
        let paths =
            record.citations.iter().filter_map(|cited| cited.pins.last()).map(|pin| &pin.path);
        let labels: Vec<&str> = record
            .tags
            .iter()
            .chain(paths)
            .chain(&record.content.external_id)
            .map(String::as_str)
            .collect();
        self.execute(
            "INSERT INTO memory_text (rowid, statement, labels) VALUES (?, ?, ?)",
            params![
                key,
                words::indexed(&record.content.statement),
                words::indexed(&labels.join(" "))
            ],
        )
        .map(drop)
    }

    pub(super) fn unindex_text(&self, key: Key) -> Result<()> {
        self.execute("DELETE FROM memory_text WHERE rowid = ?", [key]).map(drop)
    }

    /// Merges the index into one segment. Until then, it still holds the words of deleted rows.
    pub fn compact_text_index(&self) -> Result<()> {
        self.execute("INSERT INTO memory_text (memory_text) VALUES ('optimize')", []).map(drop)
    }
}
