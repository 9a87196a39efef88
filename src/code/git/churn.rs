//! How often files have been committed to, from one pass over git's history.

use std::collections::{BTreeMap, BTreeSet, HashMap};

use super::Git;
use super::error::GitResult;
use crate::domain::citation::is_within;
use crate::domain::time::Timestamp;

/// Commits are known by their position in the log, where each comes before its ancestors.
#[derive(Default)]
pub struct Churn {
    unix_seconds: Vec<i64>,
    positions: HashMap<String, usize>,
    by_path: BTreeMap<String, Vec<usize>>,
}

impl Churn {
    pub fn read(git: &Git, since: Timestamp) -> GitResult<Self> {
        let mut churn = Self::default();
        for field in git.log_since(since.unix_seconds())? {
            // A commit's header is marked with a slash, since no path begins with one.
            match field.strip_prefix('/').and_then(|header| header.split_once(' ')) {
                Some((id, seconds)) => {
                    churn.positions.insert(id.to_owned(), churn.unix_seconds.len());
                    churn.unix_seconds.push(seconds.trim().parse().unwrap_or_default());
                }
                None => churn
                    .by_path
                    .entry(field.trim_start_matches('\n').to_owned())
                    .or_default()
                    .extend(churn.unix_seconds.len().checked_sub(1)),
            }
        }
        Ok(churn)
    }

    /// The commits since a time that touch any of these files or folders, each of which comes with
    /// the commit that it was pinned at. What that commit had seen is no news, whatever its date.
    pub fn commits<'p>(
        &self,
        cited: impl IntoIterator<Item = (&'p str, Option<&'p str>)>,
        since: Timestamp,
    ) -> u32 {
        let mut commits: BTreeSet<&usize> = BTreeSet::new();
        for (path, pinned_at) in cited {
            let seen_from = pinned_at
                .and_then(|commit| self.positions.get(commit).copied())
                .unwrap_or(usize::MAX);
            let prefix = if path == "." { "" } else { path };
            let files = self
                .by_path
                .range(prefix.to_owned()..)
                .take_while(|(file, _)| file.starts_with(prefix));
            let touching =
                files.filter(|(file, _)| is_within(file, path)).flat_map(|(_, commits)| commits);
            commits.extend(touching.filter(|&&commit| {
                commit < seen_from && self.unix_seconds[commit] >= since.unix_seconds()
            }));
        }
        commits.len() as u32
    }
}
