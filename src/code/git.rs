//! Git: finding a repository on disk, and asking the git program about it.
//!
//! Git is optional. Every question has "don't know" among its answers.

use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::{env, fs};

use crate::domain::event::Actor;

#[derive(Clone, Debug)]
pub struct Git {
    /// The top of the working tree.
    pub root: PathBuf,
    /// The folder that all of the repository's worktrees share.
    pub common_dir: PathBuf,
}

impl Git {
    /// The repository that holds `start`. This runs no program, since every command needs it.
    pub fn discover(start: &Path) -> Option<Self> {
        start.ancestors().find_map(|root| {
            let dot_git = root.join(".git");
            let git_dir = match fs::read_to_string(&dot_git) {
                Ok(pointer) => root.join(pointer.strip_prefix("gitdir:")?.trim()),
                Err(_) => dot_git,
            };
            let shared = fs::read_to_string(git_dir.join("commondir")).unwrap_or_default();
            let common_dir = git_dir.join(shared.trim()).canonicalize().ok()?;
            git_dir.join("HEAD").is_file().then(|| Self { root: root.to_owned(), common_dir })
        })
    }

    pub fn head(&self) -> Option<String> {
        text(command(&self.root).args(["rev-parse", "--quiet", "--verify", "HEAD"]))
    }

    /// None if git could not say.
    pub fn tracks(&self, path: &str) -> Option<bool> {
        output(command(&self.root).args(["ls-files", "-z", "--", path]))
            .map(|listed| !listed.is_empty())
    }
}

/// Git's idea of the user in `folder`, or else the system's.
pub fn user(folder: &Path) -> Actor {
    let settings = text(command(folder).args(["config", "--get-regexp", r"^user\.(name|email)$"]))
        .unwrap_or_default();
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

fn command(folder: &Path) -> Command {
    let mut command = Command::new("git");
    // No file name is a pattern, no monitor program runs, and the index is never written.
    command.args(["--literal-pathspecs", "--no-optional-locks", "-c", "core.fsmonitor=false"]);
    // A partial clone would otherwise contact its remote for an old file.
    command.env("GIT_NO_LAZY_FETCH", "1");
    // Inside a git hook these point at the hook's repository, which need not be this one.
    for name in ["GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_COMMON_DIR"] {
        command.env_remove(name);
    }
    command.current_dir(folder).stdin(Stdio::null()).stderr(Stdio::null());
    command
}

fn output(command: &mut Command) -> Option<Vec<u8>> {
    command.output().ok().filter(|output| output.status.success()).map(|output| output.stdout)
}

fn text(command: &mut Command) -> Option<String> {
    Some(String::from_utf8_lossy(&output(command)?).trim().to_owned())
}
