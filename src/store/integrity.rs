//! Whether the file is sound, and everything derived agrees with what it is derived from.

use std::collections::{BTreeMap, BTreeSet};
use std::hash::{BuildHasher, Hash, Hasher};

use rusqlite::types::ValueRef;

use super::{Reader, Store, Writer};
use crate::domain::error::Result;
use crate::domain::stage::{Reception, Stage};
use crate::domain::time::Timestamp;

/// Each table that `apply` fills, without the keys, which differ from store to store.
const DERIVED: [(&str, &str); 11] = [
    ("memories", "(SELECT a.*, m.doubted FROM main.all_memories AS a JOIN main.memories AS m USING (id))"),
    ("tags", "main.tags"),
    ("pins", "main.pins"),
    ("grounds", "main.grounds"),
    ("links", "main.links"),
    ("validations", "main.validations"),
    ("rival_edits", "main.rival_edits"),
    ("resolutions", "main.resolutions"),
    ("successors", "main.successors"),
    ("unapplied_events", "main.unapplied_events"),
    (
        TEXT_INDEX,
        "(SELECT m.id, t.statement, t.labels FROM memory_text AS t LEFT JOIN main.memories AS m ON m.key = t.rowid
          WHERE t.rowid NOT IN (SELECT key FROM proposed_memories))",
    ),
];

pub const TEXT_INDEX: &str = "memory_text";

impl Reader<'_> {
    /// What SQLite finds wrong with the file. A fault in the text index has that table's name in it.
    pub fn damage(&self) -> Result<Vec<String>> {
        let mut faults: Vec<String> = self.column("PRAGMA integrity_check(20)", [])?;
        faults.retain(|fault| fault != "ok");
        Ok(faults)
    }

    /// The tables, indexes, views and triggers that a new store has and this one lacks.
    pub fn missing_from_schema(&self) -> Result<Vec<String>> {
        let names = |reader: &Reader| {
            reader.column::<String>("SELECT name FROM sqlite_schema", []).map(BTreeSet::from_iter)
        };
        Ok(Vec::from_iter(&Store::empty()?.read(names)? - &names(self)?))
    }

    /// The tables that are not what the events give. They are derived again in memory, so it takes no lock.
    pub fn tables_unlike_events(&self, now: Timestamp) -> Result<Vec<&'static str>> {
        let digests = |reader: &Reader| {
            DERIVED.iter().map(|(_, rows)| reader.digest_of(rows)).collect::<Result<Vec<_>>>()
        };
        let wanted = Store::empty()?.write(|writer| {
            for id in self.memories_with_events()? {
                let mut events = self.stored_events(&id)?;
                // No checkout is looking, so a tied event counts as little as a proposed one.
                for event in events.iter_mut().filter(|event| event.reception.tie.is_some()) {
                    event.reception = Reception::from_log(Stage::Proposed);
                }
                writer.apply(&events, now)?;
            }
            digests(writer)
        })?;
        let pairs = DERIVED.iter().zip(wanted.into_iter().zip(digests(self)?));
        Ok(pairs
            .filter(|(_, (wanted, present))| wanted != present)
            .map(|((table, _), _)| *table)
            .collect())
    }

    /// The same for the same rows, in any order.
    fn digest_of(&self, source: &str) -> Result<u64> {
        let hashes = self.rows(&format!("SELECT * FROM {source}"), [], |row| {
            let mut hasher = foldhash::quality::FixedState::default().build_hasher();
            for value in (0..).map_while(|column| row.get_ref(column).ok()) {
                match value {
                    ValueRef::Text(bytes) | ValueRef::Blob(bytes) => bytes.hash(&mut hasher),
                    other => format!("{other:?}").hash(&mut hasher),
                }
            }
            Ok(hasher.finish())
        })?;
        Ok(hashes.into_iter().fold(0, u64::wrapping_add))
    }

    /// Whether each memory has vectors or awaits them, and the signs are those of the vectors.
    pub fn is_vector_index_sound(&self) -> Result<bool> {
        let astray = self.count(
            "SELECT (SELECT count(*) FROM main.memories
                     WHERE (key IN (SELECT memory_key FROM passages)) = (key IN (SELECT memory_key FROM awaiting_vectors)))
                  + (SELECT count(*) FROM passages WHERE memory_key NOT IN (SELECT key FROM main.memories))
                  + (SELECT count(DISTINCT length(vector)) > 1 FROM passages)",
            [],
        )?;
        let signs = self.tuples("SELECT block, signs FROM passage_signs", [])?;
        Ok(astray == 0 && BTreeMap::from_iter(signs) == self.signs_from_vectors()?)
    }

    pub fn last_arrival(&self) -> Result<Option<Timestamp>> {
        self.value("SELECT arrived_at FROM events ORDER BY seq DESC LIMIT 1", [])
    }
}

impl Writer<'_> {
    /// Makes the text index usable again, however damaged it is.
    pub fn reset_text_index(&self) -> Result<()> {
        self.execute("INSERT INTO memory_text (memory_text) VALUES ('rebuild')", [])
    }
}
