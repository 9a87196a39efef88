//! Finding commits: the one that ended something, and the one that was current at a time.

use super::history::History;
use crate::code::git::log::Commit;
use crate::domain::time::Timestamp;

/// How far back history is followed.
const MAX_COMMITS: usize = 20_000;

impl History<'_> {
    /// Returns the last commit before that time. A shallow clone may have none.
    pub fn commit_before(&self, time: Timestamp) -> Option<&str> {
        let commit = self.lineage().iter().find(|it| it.commit_time < time.unix_seconds())?;
        Some(&commit.id)
    }

    /// Returns the last commit before that time, if it is later than `commit`.
    pub fn last_between(&self, commit: &str, time: Timestamp) -> Option<&str> {
        let mut later = self.lineage_since(commit).iter();
        later.find(|it| it.commit_time < time.unix_seconds()).map(|it| it.id.as_str())
    }

    /// Returns the commit from which on `holds` is false, inside a merged branch if it is there.
    /// None if it still holds, never did, or time runs out.
    ///
    /// `holds` is given a commit's id. It was true at `since`, and depends only on `paths`.
    pub fn first_bad(
        &self,
        since: Option<&str>,
        paths: &[&str],
        holds: &dyn Fn(&str) -> bool,
    ) -> Option<Commit> {
        for path in paths {
            self.rely_on(path);
        }
        if holds(self.tip()?) {
            return None;
        }
        let lineage = self.lineage();
        let oldest = lineage.iter().position(|commit| Some(commit.id.as_str()) == since);
        let oldest = oldest.or(lineage.len().checked_sub(1))?;
        let mut changes = self.touching(oldest, paths);
        let held_before = |change: &usize| holds(&lineage[change + 1].id);
        // Going back in ever longer steps finds a good version, even if `since` was squashed away.
        let mut step = 1;
        let culprit = loop {
            let stretch: Vec<_> = changes.by_ref().take(step).collect();
            let (last, later) = stretch.split_last().filter(|_| !self.is_late())?;
            if held_before(last) {
                break stretch[later.partition_point(|change| !held_before(change))];
            }
            step *= 2;
        };
        let base = &lineage[culprit + 1].id;
        let merged = lineage[culprit].parents.get(1).filter(|tip| !holds(tip));
        let branch = merged.map(|tip| self.read_lineage(tip, Some(base))).unwrap_or_default();
        let bad_on_branch = &branch[..branch.partition_point(|commit| !holds(&commit.id))];
        Some(bad_on_branch.last().unwrap_or(&lineage[culprit]).clone())
    }

    /// Returns the first parents that are later than a commit. None are if the clone lacks it.
    pub fn lineage_since(&self, commit: &str) -> &[Commit] {
        if self.tip() == Some(commit) || !self.has_commit(commit) {
            return &[];
        }
        let lineage = self.lineage();
        // A commit of a merged branch is not among them.
        let by_time = || {
            let read = || {
                Some(self.checkout.ask_git(|git| git.lineage(commit, None, 1))?.pop()?.commit_time)
            };
            let time = self.commit_times.get_or_init(&commit.to_owned(), read)?;
            lineage.iter().position(|other| other.commit_time < time)
        };
        let end = lineage.iter().position(|other| other.id == commit).or_else(by_time);
        &lineage[..end.unwrap_or(lineage.len())]
    }

    pub(super) fn lineage(&self) -> &[Commit] {
        let read = || self.tip().map(|tip| self.read_lineage(tip, None)).unwrap_or_default();
        self.lineage.get_or_init(read)
    }

    fn read_lineage(&self, tip: &str, base: Option<&str>) -> Vec<Commit> {
        self.checkout.ask_git(|git| git.lineage(tip, base, MAX_COMMITS)).unwrap_or_default()
    }
}
