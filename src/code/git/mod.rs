//! Git: finding a repository on disk, and asking the git program about it.
//!
//! Git is optional, and most work goes on without it. Work that does so passes the failure to
//! [`Git::tolerate`], so that the user hears of it.

mod blame;
pub mod churn;
pub mod default_branch;
pub mod edits;
pub mod error;
pub mod folder_history;
pub mod gaps;
pub mod log;
mod messages;
pub mod note_history;
pub mod objects;
pub mod path_rules;
mod program;
pub mod renames;
pub mod snapshots;
#[cfg(test)]
mod tests;
pub mod trees;

use std::collections::BTreeSet;
use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};
use std::{env, fs, io};

use crate::domain::event::Actor;
use crate::domain::id::is_lower_hex;
use crate::files::RealPath;
use error::{GitError, GitResult};
use log::Commit;
use program::Program;

#[derive(Clone, Debug)]
pub struct Git {
    /// The top of the working tree.
    pub root: PathBuf,
    /// This worktree's own.
    git_dir: PathBuf,
    /// The folder that all of the repository's worktrees share.
    pub common_dir: PathBuf,
    failure: Arc<OnceLock<GitError>>,
}

/// Commits that are each the first parent of the one before, newest first.
pub type Lineage = Vec<Commit>;

impl Git {
    /// The repository that holds `start`. This runs no program, since every command needs it.
    pub fn discover(start: &Path) -> GitResult<Option<Self>> {
        for root in start.ancestors() {
            let dot_git = root.join(".git");
            let pointer = fs::read_to_string(&dot_git).unwrap_or_default();
            let named = pointer.strip_prefix("gitdir:").map(|folder| root.join(folder.trim()));
            let git_dir = named.clone().unwrap_or(dot_git);
            let shared = fs::read_to_string(git_dir.join("commondir")).unwrap_or_default();
            let head = git_dir.join("HEAD").metadata();
            match head.and_then(|_| git_dir.join(shared.trim()).real()) {
                Ok(common_dir) => {
                    let root = root.to_owned();
                    return Ok(Some(Self { root, git_dir, common_dir, failure: Arc::default() }));
                }
                // To go on as if this were a plain folder would pass every check.
                Err(cause)
                    if named.is_some() || cause.kind() == io::ErrorKind::PermissionDenied =>
                {
                    return Err(GitError::Unreachable(git_dir, Arc::new(cause)));
                }
                Err(_) => {}
            }
        }
        Ok(None)
    }

    /// One of these changes with every commit, checkout, merge and reset.
    pub fn files_of_state(&self) -> [PathBuf; 3] {
        ["HEAD", "index", "logs/HEAD"].map(|name| self.git_dir.join(name))
    }

    fn program(&self, name: &'static str) -> Program {
        Program::new(&self.root, name)
    }

    /// The answer, for work that can go on without it. History that a clone was made without is no failure.
    pub fn tolerate<T>(&self, answer: GitResult<T>) -> Option<T> {
        if let Err(error @ (GitError::Io(_) | GitError::Failed { .. } | GitError::Damaged(_))) =
            &answer
        {
            self.failure.get_or_init(|| error.clone());
        }
        answer.ok()
    }

    /// The first failure that was tolerated.
    pub fn failure(&self) -> Option<&GitError> {
        self.failure.get()
    }

    pub fn is_partial(&self) -> bool {
        self.promised_packs().next().is_some()
    }

    /// Changes when a shallow or partial clone fetches more of its history.
    pub fn depth(&self) -> (String, BTreeSet<OsString>) {
        (self.shallow_edge(), self.promised_packs().map(|pack| pack.file_name()).collect())
    }

    fn promised_packs(&self) -> impl Iterator<Item = fs::DirEntry> {
        let packs = fs::read_dir(self.common_dir.join("objects/pack")).into_iter().flatten();
        packs.flatten().filter(|pack| pack.path().extension().is_some_and(|it| it == "promisor"))
    }

    /// Git has many words for an old object that a partial clone lacks, and no exit status.
    fn of_history<T>(&self, answer: GitResult<T>) -> GitResult<T> {
        match answer {
            Err(GitError::Failed { .. }) if self.is_partial() => {
                self.works().and(Err(GitError::Incomplete))
            }
            answer => answer,
        }
    }

    /// Whether the program is there, and will read this repository.
    pub fn works(&self) -> GitResult<()> {
        self.look_up_commit("HEAD").map(drop)
    }

    /// The checked-out commit. None before the first one.
    pub fn head(&self) -> GitResult<Option<String>> {
        self.plain_head().map_or_else(|| self.look_up_commit("HEAD"), |id| Ok(Some(id)))
    }

    /// Nearly every read needs it, and a branch that has had a commit since it was packed has a file.
    fn plain_head(&self) -> Option<String> {
        let head = fs::read_to_string(self.git_dir.join("HEAD")).ok()?;
        let id = match head.strip_prefix("ref: refs/heads/") {
            Some(name) => {
                fs::read_to_string(self.common_dir.join("refs/heads").join(name.trim_end())).ok()?
            }
            None => head,
        };
        as_id(id.trim_end()).ok().map(String::from)
    }

    /// The address of the remote `origin`, which may hold a token.
    pub fn origin(&self) -> GitResult<Option<String>> {
        self.program("config").args(["--get", "remote.origin.url"]).look_up()
    }

    /// The full id of the commit that `revision` means.
    pub fn commit_named(&self, revision: &str) -> GitResult<String> {
        if let Some(head) = self.plain_head().filter(|head| head == revision) {
            return Ok(head);
        }
        // Git fails outright on some names, such as `@{upstream}` where there is none.
        let found = self.look_up_commit(revision).or_else(|_| self.works().map(|()| None))?;
        found.ok_or_else(|| GitError::NoSuchCommit(revision.to_owned()))
    }

    fn look_up_commit(&self, revision: &str) -> GitResult<Option<String>> {
        // Git would take it for an option, and no commit's name begins so.
        if revision.starts_with('-') {
            return Ok(None);
        }
        let name = format!("{revision}^{{commit}}");
        self.program("rev-parse").args(["--quiet", "--verify", &name]).look_up()
    }

    /// Where the histories of two commits part. None if they have nothing in common here.
    pub fn fork_point(&self, one: &str, other: &str) -> GitResult<Option<String>> {
        if one == other {
            return Ok(Some(as_id(one)?.to_owned()));
        }
        self.fork_point_among(one, &[other.to_owned()])
    }

    /// Where the history of `one` parts from that of all the `others` together.
    pub fn fork_point_among(&self, one: &str, others: &[String]) -> GitResult<Option<String>> {
        let others = others.iter().map(|other| as_id(other)).collect::<GitResult<Vec<_>>>()?;
        self.program("merge-base").args([as_id(one)?]).args(others).look_up()
    }

    pub fn commits_between(&self, base: &str, tip: &str) -> GitResult<Vec<String>> {
        if base == tip {
            return Ok(Vec::new());
        }
        let listed = self.program("rev-list").args([&range(base, tip)?, "--"]).text()?;
        Ok(listed.lines().map(str::to_owned).collect())
    }

    /// Up to `limit` commits of any branch that changed a file, newest first.
    pub fn commits_to(&self, path: &str, limit: usize) -> GitResult<Vec<String>> {
        let list = self.program("rev-list").args(["--branches", "--remotes", "--full-history"]);
        let listed = self.of_history(list.args([&format!("-{limit}"), "--", path]).text())?;
        Ok(listed.lines().map(str::to_owned).collect())
    }

    /// Whether `tip` or a commit before it has one of these files.
    pub fn has_ever_had(&self, tip: &str, paths: &[&str]) -> GitResult<bool> {
        let log = self.log(["--full-history", "-1", as_id(tip)?]).paths(paths);
        Ok(!paths.is_empty() && !log.read()?.is_empty())
    }

    /// Up to `limit` commits from `tip`, without those that `base` has.
    pub fn lineage(&self, tip: &str, base: Option<&str>, limit: usize) -> GitResult<Lineage> {
        let commits = base.map_or_else(|| as_id(tip).map(String::from), |base| range(base, tip))?;
        self.log(["--first-parent", &format!("-{limit}"), &commits]).read()
    }

    pub fn tracked_files(&self) -> GitResult<Vec<String>> {
        self.program("ls-files").args(["-z"]).fields()
    }

    /// The commits since then with their changes, newest first. A first commit, or the edge of a
    /// shallow clone, has none.
    pub fn commits_since(&self, unix_seconds: i64) -> GitResult<Vec<Commit>> {
        let Some(head) = self.head()? else { return Ok(Vec::new()) };
        let since = format!("--max-age={}", unix_seconds.max(0));
        self.log(["--topo-order", "--no-renames", "--name-status", &since, &head]).read()
    }

    /// The files that differ from the checked-out commit, untracked ones too.
    pub fn dirty_paths(&self) -> GitResult<Vec<String>> {
        let status = self.program("status").args(["--porcelain", "-z", "--untracked-files=all"]);
        let entries = status.args(["--no-renames", "--ignore-submodules"]).fields()?;
        Ok(entries.iter().filter_map(|entry| entry.get(3..)).map(str::to_owned).collect())
    }

    /// The files that are not as they were where this branch left `base`, uncommitted ones first.
    pub fn changed_on_branch(&self, base: Option<&str>) -> GitResult<Vec<String>> {
        let committed = |base| {
            let diff = self.program("diff-tree").args(["-r", "-z", "--name-only", "--no-renames"]);
            diff.args(["--ignore-submodules", "--merge-base", as_id(base)?, "HEAD", "--"]).fields()
        };
        let base = base.filter(|base| self.plain_head().as_deref() != Some(base));
        let committed = match base.map(committed) {
            // It fails where the two have no commit in common, as in a shallow clone.
            None | Some(Err(GitError::Failed { .. } | GitError::NoSuchCommit(_))) => Vec::new(),
            Some(paths) => paths?,
        };
        Ok([self.dirty_paths()?, committed].concat())
    }

    /// The commits at which a shallow clone's history is cut off.
    pub fn shallow_edge(&self) -> String {
        fs::read_to_string(self.common_dir.join("shallow")).unwrap_or_default()
    }

    /// The folder whose hooks git runs.
    pub fn hooks_folder(&self) -> GitResult<PathBuf> {
        let folder = self.program("rev-parse").args(["--git-path", "hooks"]).text()?;
        Ok(self.root.join(folder.trim_end_matches(['\r', '\n'])))
    }

    /// The file of git's staging area.
    pub fn index_file(&self) -> PathBuf {
        self.git_dir.join("index")
    }

    pub fn tracks(&self, path: &str) -> GitResult<bool> {
        Ok(!self.program("ls-files").args(["-z", "--", path]).text()?.is_empty())
    }
}

/// A pin's commit comes from anyone, and must not pass for an option or an expression.
fn as_id(commit: &str) -> GitResult<&str> {
    let is_id = matches!(commit.len(), 40 | 64) && is_lower_hex(commit);
    is_id.then_some(commit).ok_or_else(|| GitError::NoSuchCommit(commit.to_owned()))
}

fn range(base: &str, tip: &str) -> GitResult<String> {
    Ok(format!("{}..{}", as_id(base)?, as_id(tip)?))
}

/// Git's idea of the user in `folder`, or else the system's. Outside a repository git need not be installed.
pub fn user(folder: &Path, git: Option<&Git>) -> Actor {
    let settings =
        Program::new(folder, "config").args(["--get-regexp", r"^user\.(name|email)$"]).look_up();
    let settings = match git {
        Some(git) => git.tolerate(settings),
        None => settings.ok(),
    };
    let settings = settings.flatten().unwrap_or_default();
    let setting = |key: &str| {
        settings.lines().rev().find_map(|line| line.strip_prefix(key)).map(str::to_owned)
    };
    let variable = |name: &str| env::var(name).ok().filter(|value| !value.is_empty());
    let name = variable("GIT_AUTHOR_NAME").or_else(|| setting("user.name "));
    Actor {
        name: name
            .or_else(|| variable("USER"))
            .or_else(|| variable("USERNAME"))
            .unwrap_or_else(|| "unknown".into()),
        email: variable("GIT_AUTHOR_EMAIL").or_else(|| setting("user.email ")),
        client: None,
    }
}
