//! The FTS5 index of statements and labels.

use itertools::Itertools;
use rusqlite::params;

use super::{Key, Reader, Selection, Store, Writer, array};
use crate::domain::error::Result;
use crate::domain::record::Record;
use crate::domain::words;

/// So many new memories leave the index in enough pieces to slow searches down.
pub const WORTH_COMPACTING: usize = 1000;

/// Any of the phrases, as an FTS5 query. Each is quoted, so that nothing in it can be syntax.
fn expression(phrases: &[String]) -> String {
    let quoted =
        |phrase: &String| format!("\"{}\"", phrase.replace('"', "\"\"").replace('\0', " "));
    phrases.iter().map(quoted).collect::<Vec<_>>().join(" OR ")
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
        terms.iter().map(|term| writer.holding(term)).collect()
    })
}

impl Reader<'_> {
    /// The BM25 scores of these memories for the phrases: higher is better.
    ///
    /// FTS5 fixes k1 at 1.2, but counting each occurrence twice comes to the same as halving it.
    /// Repeating a word then says less, which ranks notes better.
    pub fn bm25(&self, phrases: &[String], keys: &[Key]) -> Result<Vec<(Key, f64)>> {
        // The plus keeps SQLite from starting the search anew for each key.
        self.tuples(
            "SELECT rowid, -bm25(memory_text, 2, 2) FROM memory_text WHERE memory_text MATCH ? AND +rowid IN rarray(?)",
            params![expression(phrases), array(keys)])
    }

    /// The memories that hold a phrase, in order.
    pub fn holding(&self, phrase: &String) -> Result<Vec<Key>> {
        self.column(
            "SELECT rowid FROM memory_text WHERE memory_text MATCH ?",
            [expression(std::slice::from_ref(phrase))],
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
        let paths = record.last_pins().map(|pin| &pin.path);
        let labels = record.tags.iter().chain(paths).chain(&record.content.external_id).join(" ");
        self.execute(
            "INSERT INTO memory_text (rowid, statement, labels) VALUES (?, ?, ?)",
            params![key, words::indexed(&record.content.statement), words::indexed(&labels)],
        )
    }

    pub(super) fn unindex_text(&self, key: Key) -> Result<()> {
        self.execute("DELETE FROM memory_text WHERE rowid = ?", [key])
    }

    /// Merges the index into one segment. Until then, it still holds the words of deleted rows.
    pub fn compact_text_index(&self) -> Result<()> {
        self.execute("INSERT INTO memory_text (memory_text) VALUES ('optimize')", [])
    }
}
