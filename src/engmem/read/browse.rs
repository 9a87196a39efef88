//! Looking at what is stored: one memory, a list, the tags, or any query.

use serde::Serialize;

use super::filter::Filter;
use super::inspect::Inspector;
use super::memory::Memory;
use crate::domain::error::Result;
use crate::domain::time::Timestamp;
use crate::engmem::Engmem;
use crate::store::{Table, TagCount};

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

impl Engmem {
    /// One memory, of any status.
    pub fn show(&mut self, id: &str, now: Timestamp) -> Result<Memory> {
        self.inspect(now, |inspector| inspector.named(id))
    }

    /// Several at once, in that order.
    #[doc(hidden)]
    pub fn show_all(&mut self, ids: &[String], now: Timestamp) -> Result<Vec<Memory>> {
        self.inspect(now, |inspector| inspector.memories(&inspector.reader.resolve_all(ids)?))
    }

    /// A page of memories, newest first.
    pub fn list(&mut self, listing: &Listing, now: Timestamp) -> Result<Page> {
        self.inspect(now, |inspector| {
            let inspector = Inspector { viewpoint: listing.filter.viewpoint(), ..*inspector };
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
        self.store.read(|reader| reader.tag_counts())
    }

    /// Runs one read-only statement, with sqlite-vec loaded.
    pub fn sql(&mut self, query: &str) -> Result<Table> {
        // Without a default branch nothing lands, and the views would have none of the log.
        self.store.existing()?.query(query, self.log.is_adrift)
    }
}
