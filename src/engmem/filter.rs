//! Narrowing a search or a listing.

use std::collections::HashSet;

use super::Memory;
use super::inspect::Inspector;
use crate::domain::citation::is_within;
use crate::domain::content::tidy_tags;
use crate::domain::error::Result;
use crate::domain::id::MemoryId;
use crate::domain::vocabulary::{Corroboration, Kind, Status};
use crate::parallel;
use crate::store::Selection;

/// Which memories to consider. The default is all that are active or drafts, and in force.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Filter {
    /// Those with all of these tags.
    pub tags: Vec<String>,
    /// Those of any of these kinds.
    pub kinds: Vec<Kind>,
    /// Those whose cited code is now in any of these files or folders, or that cite a folder above one.
    pub paths: Vec<String>,
    /// Those with any of these statuses, in force or not.
    pub statuses: Vec<Status>,
    /// Those that stand in any of these ways in this checkout.
    pub corroboration: Vec<Corroboration>,
}

impl Filter {
    /// Whether it picks memories out by subject, so that they are of interest whatever the query.
    pub(super) fn names_a_subject(&self) -> bool {
        !self.tags.is_empty() || !self.paths.is_empty()
    }
}

fn bears_on(cited: &str, paths: &[String]) -> bool {
    paths.iter().any(|path| is_within(cited, path) || is_within(path, cited))
}

impl Inspector<'_> {
    /// What depends on the checkout is settled here, so that SQL can apply the rest before any ranking.
    pub fn selection(&self, filter: &Filter) -> Result<Selection> {
        let mut selection = Selection {
            statuses: if filter.statuses.is_empty() {
                Status::LIVE.into()
            } else {
                filter.statuses.clone()
            },
            kinds: filter.kinds.clone(),
            tags: tidy_tags(&filter.tags)?.into_iter().collect(),
            in_force_at: filter.statuses.is_empty().then_some(self.now),
            only: None,
        };
        let paths: Vec<String> = filter
            .paths
            .iter()
            .map(|path| self.tracker.checkout().relative(path))
            .collect::<Result<_>>()?;
        if paths.is_empty() && filter.corroboration.is_empty() {
            return Ok(selection);
        }
        if !paths.is_empty() {
            selection.only = Some(self.may_cite(&paths)?);
        }
        let passes = |memory: &Memory| {
            (paths.is_empty()
                || memory.citations.iter().any(|citation| bears_on(&citation.path, &paths)))
                && (filter.corroboration.is_empty()
                    || filter.corroboration.contains(&memory.corroboration_status))
        };
        let mut passing = Vec::new();
        self.each(&self.reader.select_all(&selection)?, |_, memory| {
            passing.extend(Some(memory?).filter(passes).map(|memory| memory.id));
            Ok(())
        })?;
        Ok(Selection { only: Some(passing), ..selection })
    }

    /// The memories that were pinned at these paths, and those whose code could have moved there.
    pub fn may_cite(&self, paths: &[String]) -> Result<Vec<MemoryId>> {
        let (places, tracker) = (self.reader.pinned_places()?, &self.tracker);
        let is_possible = parallel::map(&places, |place| {
            bears_on(&place.path, paths)
                || !tracker.is_untouched(&place.path, place.has_lines, place.file_digest.as_deref())
        });
        let possible = places
            .into_iter()
            .zip(is_possible)
            .filter_map(|(place, is_possible)| is_possible.then_some(place.memory));
        Ok(possible.collect::<HashSet<_>>().into_iter().collect())
    }
}
