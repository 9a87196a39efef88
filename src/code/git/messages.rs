//! What commits say and what they touch, and the lines that a few of them changed.

use std::collections::HashMap;

use super::error::GitResult;
use super::log::{Commit, Hunk};
use super::{Git, as_id};

impl Git {
    /// The latest commits without merges, newest first. `report` is told how many of how many are read.
    pub fn messages(
        &self,
        head: &str,
        limit: usize,
        report: impl Fn(u64, u64),
    ) -> GitResult<Vec<Commit>> {
        let range = ["--no-merges", &format!("-{limit}"), as_id(head)?];
        let count = self.program("rev-list").args(["--count"]).args(range).args(["--"]);
        let total = self.of_history(count.text())?.trim().parse().unwrap_or(0);
        let mut commits = Vec::new();
        let log = self.log(["--name-status", "--no-renames"]).args(range).with_bodies();
        let read = log.stream(|commit| {
            report(commits.len() as u64, total);
            commits.push(commit);
        });
        report(total, total);
        read.map(|()| commits)
    }

    /// Returns the hunks of each commit, by its id.
    pub fn hunks_of(&self, commits: &[&str]) -> GitResult<HashMap<String, Vec<Hunk>>> {
        if commits.is_empty() {
            return Ok(HashMap::new());
        }
        let commits = self.log(["--no-renames"]).only(commits).with_patches().read()?;
        Ok(commits.into_iter().map(|commit| (commit.id, commit.hunks)).collect())
    }
}
