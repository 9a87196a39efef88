//! Counts of what the store holds.

use std::collections::BTreeMap;

use serde::Serialize;

use super::Reader;
use super::events::COUNTS_HERE;
use crate::domain::error::Result;
use crate::domain::event::TOMBSTONE_KIND;

/// How much of each thing a store holds.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Counts {
    /// Memories of every status.
    pub memories: usize,
    /// The same, by status.
    pub by_status: BTreeMap<String, u32>,
    /// The same, by kind.
    pub by_kind: BTreeMap<String, u32>,
    /// Citations.
    pub citations: usize,
    /// Distinct tags.
    pub tags: usize,
    /// Validations.
    pub validations: usize,
    /// Tombstones.
    pub forgotten: usize,
    /// Events of every kind.
    pub events: usize,
    /// Events that wait for a parent.
    pub held_events: usize,
    /// Events that only a newer engmem understands.
    pub unknown_events: usize,
    /// Memories that can be found only by their words, until they get vectors.
    pub awaiting_vectors: usize,
}

/// A tag, and how many active or draft memories have it.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct TagCount {
    /// The tag.
    pub tag: String,
    /// How many have it.
    pub count: u32,
}

impl Reader<'_> {
    pub fn count_memories(&self) -> Result<usize> {
        self.count("SELECT count(*) FROM memories", [])
    }

    /// At least the number of memories, and found without counting them. No memory has a higher key.
    pub fn last_key(&self) -> Result<usize> {
        self.count("SELECT max(coalesce((SELECT max(key) FROM main.memories), 0), coalesce((SELECT max(key) FROM overlays), 0))", [])
    }

    pub fn counts(&self) -> Result<Counts> {
        let by = |column: &str| {
            let sql = format!("SELECT {column}, count(*) FROM memories GROUP BY 1");
            self.tuples(&sql, []).map(BTreeMap::from_iter)
        };
        let unapplied =
            |reason| self.count("SELECT count(*) FROM unapplied_events WHERE reason = ?", [reason]);
        Ok(Counts {
            memories: self.count_memories()?,
            by_status: by("status")?,
            by_kind: by("kind")?,
            citations: self.count("SELECT count(*) FROM memory_citations", [])?,
            tags: self.count("SELECT count(DISTINCT tag) FROM tags", [])?,
            validations: self.count("SELECT count(*) FROM validations", [])?,
            forgotten: self.count(
                "SELECT count(DISTINCT memory_id) FROM memory_events WHERE kind = ?",
                [TOMBSTONE_KIND],
            )?,
            events: self.count(
                &format!("SELECT count(*) FROM events AS e WHERE {COUNTS_HERE}"),
                [self.viewer()],
            )?,
            held_events: unapplied("held")?,
            unknown_events: unapplied("unknown")?,
            awaiting_vectors: self.count_awaiting_vectors()?,
        })
    }

    /// Most used first.
    pub fn tag_counts(&self) -> Result<Vec<TagCount>> {
        self.rows(
            "SELECT tag, count(*) FROM tags JOIN memories ON id = memory_id
             WHERE status IN ('active', 'draft') GROUP BY tag ORDER BY 2 DESC, 1",
            [],
            |row| Ok(TagCount { tag: row.get(0)?, count: row.get(1)? }),
        )
    }
}
