//! What branches hold in one folder, and what their commits did to it.

use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;

use super::default_branch::DefaultBranch;
use super::error::GitResult;
use super::{Git, as_id};

/// Paths, each with git's id for its content.
pub type Blobs = BTreeMap<String, String>;

/// What one commit did to the folder.
#[derive(Default)]
pub struct FolderCommit {
    pub id: String,
    first_parent: Option<String>,
    pub written: Blobs,
    pub removed: Vec<String>,
}

/// The files of the folder that a commit off the default branch touched.
pub struct SideCommit {
    /// A branch that has it, if one was asked for.
    pub branch: String,
    pub paths: Vec<String>,
}

impl Git {
    /// The regular files below `folder` in a commit.
    pub fn blobs_under(&self, commit: &str, folder: &str) -> GitResult<Blobs> {
        let listing = self.program("ls-tree").args(["-r", "-z", as_id(commit)?, "--", folder]);
        let blob = |entry: &String| {
            let (details, path) = entry.strip_prefix("100")?.split_once('\t')?;
            Some((path.to_owned(), details.rsplit(' ').next()?.to_owned()))
        };
        Ok(self.of_history(listing.fields())?.iter().filter_map(blob).collect())
    }

    /// What the folder would hold if the branch's two copies were merged.
    pub fn blobs_on(&self, branch: &DefaultBranch, folder: &str) -> GitResult<Blobs> {
        let list = |commit: Option<&String>| {
            commit.map_or_else(|| Ok(Blobs::new()), |commit| self.blobs_under(commit, folder))
        };
        let (mut merged, base) = (list(branch.tips.first())?, list(branch.fork_point.as_ref())?);
        let other = list(branch.tips.get(1))?;
        merged.retain(|path, _| other.contains_key(path) || !base.contains_key(path));
        merged.extend(other.into_iter().filter(|(path, blob)| base.get(path) != Some(blob)));
        Ok(merged)
    }

    /// The branch's own commits that touched the folder, oldest first, without those that `known` have.
    ///
    /// A merge counts as one commit, so what a pull request added and took back was never there.
    pub fn folder_commits(
        &self,
        branch: &DefaultBranch,
        known: &[String],
        folder: &str,
    ) -> GitResult<Vec<FolderCommit>> {
        let commits = self.first_parent_commits(&branch.tips, known, folder)?;
        let before_the_folder = commits.first().and_then(|first| first.first_parent.clone());
        let known = if known.is_empty() { before_the_folder.as_slice() } else { known };
        // `git pull` makes the branch's earlier state the second parent of a merge, and says so.
        let pulls = ["branch '", "remote-tracking branch 'origin/"]
            .map(|words| format!("--grep=Merge {words}{}'", branch.name));
        let merges = self.program("log").args(["--merges", "--format=%P", "--fixed-strings"]);
        let merges = merges.args(pulls).args(between(&branch.tips, known)?).text()?;
        let earlier = merges.lines().filter_map(|parents| parents.split(' ').nth(1));
        let tips = Vec::from_iter(earlier.map(String::from).chain(branch.tips.clone()));
        match tips.len() > branch.tips.len() {
            true => self.first_parent_commits(&tips, known, folder),
            false => Ok(commits),
        }
    }

    fn first_parent_commits(
        &self,
        tips: &[String],
        known: &[String],
        folder: &str,
    ) -> GitResult<Vec<FolderCommit>> {
        let log = self.program("log").args([
            "--first-parent",
            "-m",
            "--root",
            "--topo-order",
            "--reverse",
        ]);
        let log = log.args(["-z", "--raw", "--no-abbrev", "--no-renames", "--format=/%H %P"]);
        let fields = self.of_history(log.args(between(tips, known)?).args([folder]).fields())?;
        let (mut commits, mut fields) = (Vec::<FolderCommit>::new(), fields.into_iter());
        while let Some(field) = fields.next() {
            if let Some(header) = field.strip_prefix('/') {
                let mut ids = header.split_whitespace().map(String::from);
                let (id, first_parent) = (ids.next().unwrap_or_default(), ids.next());
                commits.push(FolderCommit { id, first_parent, ..FolderCommit::default() });
            } else if let Some((commit, path)) = commits.last_mut().zip(fields.next()) {
                match field.split(' ').collect::<Vec<_>>()[..] {
                    [_, mode, _, blob, _] if mode.starts_with("100") => {
                        commit.written.insert(path, blob.to_owned());
                    }
                    _ => commit.removed.push(path),
                }
            }
        }
        Ok(commits)
    }

    /// The commits of other branches that touched the folder. With `ever`, those of deleted and
    /// rewritten branches too.
    pub fn side_commits(
        &self,
        branch: &DefaultBranch,
        folder: &str,
        ever: bool,
    ) -> GitResult<Vec<SideCommit>> {
        let log =
            self.program("log").args(["--branches", if ever { "--reflog" } else { "--remotes" }]);
        // A stash is made of commits, and commits nothing.
        let log = log.args([
            "--invert-grep",
            "--basic-regexp",
            "--grep=^index on ",
            "--grep=^untracked files on ",
        ]);
        let log = log.args(["--grep=^WIP on ", "--full-history", "--root", "-c", "--no-renames"]);
        let log = log.args(["-z", "--name-only", "--format=/%S"]);
        let mut commits = Vec::<SideCommit>::new();
        for field in
            self.of_history(log.args(between(&[], &branch.tips)?).args([folder]).fields())?
        {
            match (field.trim_start().strip_prefix('/'), commits.last_mut()) {
                (Some(branch), _) => {
                    commits.push(SideCommit { branch: branch.into(), paths: Vec::new() })
                }
                (None, Some(commit)) => commit.paths.push(field.trim_start().to_owned()),
                (None, None) => {}
            }
        }
        Ok(commits)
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
        let roots = roots.filter_map(|root| PathBuf::from(root).canonicalize().ok());
        Ok(roots.filter(|root| *root != self.root).collect())
    }
}

/// Arguments for the commits that `tips` have and `known` do not. One of those may be gone.
fn between(tips: &[String], known: &[String]) -> GitResult<Vec<String>> {
    let mut args = vec!["--ignore-missing".to_owned()];
    for (commits, mark) in [(tips, ""), (known, "^")] {
        for commit in commits {
            args.push(format!("{mark}{}", as_id(commit)?));
        }
    }
    args.push("--".into());
    Ok(args)
}
