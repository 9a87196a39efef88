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
        for (position, commit) in git.commits_since(since.unix_seconds())?.into_iter().enumerate() {
            churn.positions.insert(commit.id, position);
            churn.unix_seconds.push(commit.commit_time);
            for change in commit.changes {
                churn.by_path.entry(change.path).or_default().push(position);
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
