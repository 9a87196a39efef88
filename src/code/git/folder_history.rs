//! What branches hold in one folder, and what their commits did to it.

use std::collections::BTreeSet;
use std::path::PathBuf;

use super::default_branch::DefaultBranch;
use super::error::GitResult;
use super::log::{Commit, Log};
use super::objects::Objects;
use super::trees::Blobs;
use super::{Git, as_id};
use crate::files::RealPath;

impl Git {
    /// What the folder would hold if the branch's copies were merged.
    pub fn blobs_on(&self, branch: &DefaultBranch, folder: &str) -> GitResult<Blobs> {
        let Some((first, others)) = branch.tips.split_first() else { return Ok(Blobs::new()) };
        let objects = Objects::new(self);
        let mut merged = objects.blobs_under(first, folder)?;
        for tip in others {
            let base = self.fork_point(first, tip)?.map(|fork| objects.blobs_under(&fork, folder));
            let base = base.transpose()?.unwrap_or_default();
            let other = objects.blobs_under(tip, folder)?;
            merged.retain(|path, _| other.contains_key(path) || !base.contains_key(path));
            merged.extend(other.into_iter().filter(|(path, blob)| base.get(path) != Some(blob)));
        }
        Ok(merged)
    }

    /// The own commits of the branch `name` that touched the folder, oldest first, without those that `known` have.
    ///
    /// A merge counts as one commit, so what a pull request added and took back was never there.
    pub fn folder_commits(
        &self,
        name: &str,
        tips: &[String],
        known: &[String],
        folder: &str,
    ) -> GitResult<Vec<Commit>> {
        let commits = self.first_parent_commits(tips, known, folder)?;
        let before_the_folder = commits.first().and_then(|first| first.parents.first().cloned());
        let known = if known.is_empty() { before_the_folder.as_slice() } else { known };
        // `git pull` makes the branch's earlier state the second parent of a merge, and says so.
        let pulls = ["branch '", "remote-tracking branch 'origin/"]
            .map(|words| format!("--grep=Merge {words}{name}'"));
        let merges = self.log(["--merges", "--fixed-strings"]).args(pulls);
        let merges = merges.args(between(tips, known)?).read()?;
        let earlier = merges.iter().filter_map(|merge| merge.parents.get(1));
        let all_tips: Vec<String> = earlier.chain(tips).cloned().collect();
        if all_tips.len() == tips.len() {
            return Ok(commits);
        }
        self.first_parent_commits(&all_tips, known, folder)
    }

    fn first_parent_commits(
        &self,
        tips: &[String],
        known: &[String],
        folder: &str,
    ) -> GitResult<Vec<Commit>> {
        let log = self.log(["--first-parent", "-m", "--root", "--topo-order", "--reverse"]);
        let log = log.args(["--raw", "--no-abbrev", "--no-renames"]);
        log.args(between(tips, known)?).paths([folder]).read()
    }

    /// The commits that touched the folder, newest first, on any line of history. `sources` says
    /// where to start, as `--branches` or a commit's id does, and `known` where to stop. A merge
    /// touched the files that no parent had so.
    pub fn side_commits(
        &self,
        sources: &[impl AsRef<str>],
        known: &[String],
        folder: &str,
    ) -> GitResult<Vec<Commit>> {
        // A stash is made of commits, and commits nothing.
        let stashes = ["--grep=^index on ", "--grep=^untracked files on ", "--grep=^WIP on "];
        let log = self.log(["--invert-grep", "--basic-regexp"]).args(stashes);
        read_side_commits(log.args(["--ignore-missing"]).args(sources), known, folder)
    }

    /// The files of the folder that `git revert` has ever removed in this clone.
    pub fn reverted_under(&self, folder: &str) -> GitResult<BTreeSet<String>> {
        let log = self.log(["--all", "--reflog", "--fixed-strings"]);
        let log = log.args(["--grep=This reverts commit ", "--grep=Revert \""]);
        let reverts = read_side_commits(log, &[], folder)?;
        Ok(reverts.iter().flat_map(Commit::deleted).cloned().collect())
    }

    /// The files below `folder` that `later` has and `earlier` lacks.
    pub fn added_under(&self, earlier: &str, later: &str, folder: &str) -> GitResult<Vec<String>> {
        let differences = Objects::new(self).differences_under(Some(earlier), later, folder)?;
        Ok(differences.into_iter().filter(|it| it.old.is_none()).map(|it| it.path).collect())
    }

    /// The files below `folder` that may differ between a commit and the working tree.
    pub fn changed_under(&self, commit: &str, folder: &str) -> GitResult<BTreeSet<String>> {
        let diff = self.program("diff-index").args(["-z", "--name-only", "--no-renames"]);
        let tracked = self.of_history(diff.args([as_id(commit)?, "--", folder]).fields())?;
        let others = self.program("ls-files").args(["-z", "--others", "--exclude-standard"]);
        Ok(tracked.into_iter().chain(others.args(["--", folder]).fields()?).collect())
    }

    pub fn tracked_under(&self, folder: &str) -> GitResult<Vec<String>> {
        self.program("ls-files").args(["-z", "--", folder]).fields()
    }

    /// The top folders of the repository's other worktrees.
    pub fn other_worktrees(&self) -> GitResult<Vec<PathBuf>> {
        if !self.common_dir.join("worktrees").is_dir() {
            return Ok(Vec::new());
        }
        let listed = self.program("worktree").args(["list", "--porcelain"]).text()?;
        let roots = listed.lines().filter_map(|line| line.strip_prefix("worktree "));
        let roots = roots.filter_map(|root| PathBuf::from(root).real().ok());
        Ok(roots.filter(|root| *root != self.root).collect())
    }
}

fn read_side_commits(log: Log, known: &[String], folder: &str) -> GitResult<Vec<Commit>> {
    let log = log.args(["--full-history", "--topo-order", "--root", "-c", "--no-renames"]);
    log.args(["--name-status"]).args(between(&[], known)?).paths([folder]).read()
}

/// Arguments for the commits that `tips` have and `known` do not. One of those may be gone.
fn between(tips: &[String], known: &[String]) -> GitResult<Vec<String>> {
    let mut args = vec!["--ignore-missing".to_owned()];
    for (commits, mark) in [(tips, ""), (known, "^")] {
        for commit in commits {
            args.push(format!("{mark}{}", as_id(commit)?));
        }
    }
    Ok(args)
}
