//! Narrowing a search or a listing.

use super::Engmem;
use crate::domain::content::tidy_tags;
use crate::domain::error::Result;
use crate::domain::time::Timestamp;
use crate::domain::vocabulary::{Kind, Status};
use crate::store::Selection;

/// Which memories to consider. The default is all that are active or drafts, and in force.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Filter {
    /// Those with all of these tags.
    pub tags: Vec<String>,
    /// Those of any of these kinds.
    pub kinds: Vec<Kind>,
    /// Those that cite any of these files or folders, something inside one, or a folder above one.
    pub paths: Vec<String>,
}

impl Filter {
    /// Whether it picks memories out by subject, so that they are of interest whatever the query.
    pub(super) fn names_a_subject(&self) -> bool {
        !self.tags.is_empty() || !self.paths.is_empty()
    }
}

impl Engmem {
    pub(super) fn selection(&self, filter: &Filter, now: Timestamp) -> Result<Selection> {
        Ok(Selection {
            statuses: Status::LIVE.into(),
            kinds: filter.kinds.clone(),
            tags: tidy_tags(&filter.tags)?.into_iter().collect(),
            paths: filter
                .paths
                .iter()
                .map(|path| self.checkout.relative(path))
                .collect::<Result<_>>()?,
            in_force_at: Some(now),
        })
    }
}
