//! Looking at what is stored: one memory, a list, the tags, the counts, or any query.

use std::path::PathBuf;

use serde::Serialize;

use super::inspect::Inspector;
use super::{Engmem, Filter, Memory, ModelInfo};
use crate::domain::error::Result;
use crate::domain::time::Timestamp;
use crate::store::{Counts, Table, TagCount, sibling};

/// One page of memories to list.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Listing {
    /// Which memories.
    pub filter: Filter,
    /// The most to return.
    pub limit: usize,
    /// How many to pass over first.
    pub offset: usize,
}

impl Listing {
    /// How many memories a page holds unless told otherwise.
    pub const DEFAULT_LIMIT: usize = 50;
}

impl Default for Listing {
    fn default() -> Self {
        Self { filter: Filter::default(), limit: Self::DEFAULT_LIMIT, offset: 0 }
    }
}

/// A page of memories, newest first.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Page {
    /// This page.
    pub results: Vec<Memory>,
    /// How many pass the filter in all.
    pub total: usize,
    /// The offset of the next page, if there is one.
    pub next_offset: Option<usize>,
}

/// The state of the store and the model.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Stats {
    /// The database file.
    pub path: String,
    /// Its size with its write-ahead log; 0 before the first write.
    pub bytes: u64,
    /// What it holds.
    #[serde(flatten)]
    pub counts: Counts,
    /// None if embeddings are turned off.
    pub model: Option<ModelInfo>,
}

impl Engmem {
    /// One memory, of any status.
    pub fn show(&mut self, id: &str, now: Timestamp) -> Result<Memory> {
        self.inspect(now, |inspector| inspector.named(id))
    }

    /// A page of memories, newest first.
    pub fn list(&mut self, listing: &Listing, now: Timestamp) -> Result<Page> {
        self.inspect(now, |inspector| {
            let inspector = Inspector { lens: listing.filter.lens(), ..*inspector };
            let selection = inspector.select(&listing.filter)?.selection;
            let ids = inspector.reader.select(&selection, listing.limit, listing.offset)?;
            let total = inspector.reader.count_selected(&selection)?;
            Ok(Page {
                results: inspector.memories(&ids)?,
                total,
                next_offset: Some(listing.offset.saturating_add(ids.len()))
                    .filter(|&next| next < total),
            })
        })
    }

    /// The tags of active and draft memories, most used first.
    #[doc(hidden)]
    pub fn tags(&mut self) -> Result<Vec<TagCount>> {
        self.store.existing()?.read(|reader| reader.tag_counts())
    }

    /// What the store holds, and whether the model is here. It does not load the model.
    #[doc(hidden)]
    pub fn stats(&mut self) -> Result<Stats> {
        let counts = self.store.existing()?.read(|reader| reader.counts())?;
        let size = |path: PathBuf| path.metadata().map_or(0, |file| file.len());
        let model = self.model_status()?.model;
        let bytes = size(self.path().into()) + size(sibling(self.path(), "-wal"));
        Ok(Stats { path: self.path().display().to_string(), bytes, counts, model })
    }

    /// Runs one read-only statement, with sqlite-vec loaded.
    pub fn sql(&mut self, query: &str) -> Result<Table> {
        self.store.existing()?.query(query)
    }
}
