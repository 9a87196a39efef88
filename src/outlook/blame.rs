//! Finding commits: the one that ended something, and the one that was current at a time.

use super::Assessor;
use crate::code::Lineage;
use crate::domain::outlook::Sign;
use crate::domain::time::Timestamp;

/// How far back history is followed.
const MAX_COMMITS: usize = 20_000;

impl Assessor<'_> {
    fn lineage(&self) -> &Lineage {
        let tree = &self.tracker.tree;
        self.lineage.get_or_init(|| {
            tree.commit()
                .and_then(|tip| tree.checkout.ask_git(|git| git.lineage(tip, None, MAX_COMMITS)))
                .unwrap_or_default()
        })
    }

    /// The last commit before that time. A shallow clone has none.
    pub fn commit_before(&self, time: Timestamp) -> Option<&str> {
        self.lineage()
            .iter()
            .find(|commit| commit.unix_seconds < time.unix_seconds())
            .map(|commit| commit.id.as_str())
    }

    /// Names the commit after which `holds` is false, if there is one. It was true at `since`.
    pub(super) fn blame(&self, sign: &mut Sign, since: Option<&str>, holds: &dyn Fn(&str) -> bool) {
        let lineage = self.lineage();
        let oldest = lineage
            .iter()
            .position(|commit| Some(commit.id.as_str()) == since)
            .unwrap_or(lineage.len().saturating_sub(1));
        // Going back in ever longer steps finds a commit that had it, even if `since` was squashed away.
        let steps = std::iter::successors(Some(0), |back| {
            (*back < oldest).then(|| (back * 4 + 1).min(oldest))
        });
        let Some(good) = steps
            .take(lineage.len())
            .find(|&back| holds(&lineage[back].id))
            .filter(|&good| good > 0)
        else {
            return;
        };
        let culprit =
            lineage[..good].partition_point(|commit| !holds(&commit.id)).saturating_sub(1);
        let (merge, base) = (&lineage[culprit], &lineage[culprit + 1].id);
        let read_branch = |tip: &String| {
            self.tracker.checkout().ask_git(|git| git.lineage(tip, Some(base), MAX_COMMITS))
        };
        let branch = merge
            .merged
            .as_ref()
            .filter(|tip| !holds(tip))
            .and_then(read_branch)
            .unwrap_or_default();
        let on_branch = branch
            .partition_point(|commit| !holds(&commit.id))
            .checked_sub(1)
            .map(|last| &branch[last]);
        let commit = on_branch.unwrap_or(merge);
        (sign.commit, sign.subject) = (Some(commit.id.clone()), Some(commit.subject.clone()));
    }
}
