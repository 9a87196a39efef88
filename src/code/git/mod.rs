//! Git: finding a repository on disk, and asking the git program about it.
//!
//! Git is optional. Every question has "don't know" among its answers.

pub mod churn;
pub mod note_history;
pub mod renames;

use std::io::{self, BufRead, BufReader, Read, Write};
use std::path::{Path, PathBuf};
use std::process::{Child, ChildStdout, Command, Stdio};
use std::{env, fs};

use crate::domain::event::Actor;
use crate::domain::id::is_lower_hex;

#[derive(Clone, Debug)]
pub struct Git {
    /// The top of the working tree.
    pub root: PathBuf,
    /// This worktree's own.
    git_dir: PathBuf,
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
            git_dir.join("HEAD").is_file().then(|| Self {
                root: root.to_owned(),
                git_dir,
                common_dir,
            })
        })
    }

    /// The full id of the commit that `revision` means.
    pub fn commit_named(&self, revision: &str) -> Option<String> {
        text(command(&self.root).args([
            "rev-parse",
            "--quiet",
            "--verify",
            "--end-of-options",
            &format!("{revision}^{{commit}}"),
        ]))
    }

    /// Where the branch of `tip`, or else the checked-out one, left `commit`'s.
    pub fn fork_point(&self, commit: &str, tip: Option<&str>) -> Option<String> {
        text(command(&self.root).args([
            "merge-base",
            as_id(commit)?,
            tip.map_or(Some("HEAD"), as_id)?,
        ]))
    }

    pub fn commits_after(&self, commit: &str) -> Option<Vec<String>> {
        let listed = text(command(&self.root).args([
            "rev-list",
            &format!("{}..HEAD", as_id(commit)?),
            "--",
        ]))?;
        Some(listed.lines().map(str::to_owned).collect())
    }

    /// For each commit, newest first, "/ID SECONDS" and then the files that it changed. A first
    /// commit, or the edge of a shallow clone, changed none.
    pub fn log_since(&self, unix_seconds: i64) -> Option<Vec<String>> {
        let since = format!("--max-age={}", unix_seconds.max(0));
        let log = [
            "log",
            "-z",
            "--topo-order",
            "--no-show-signature",
            "--no-renames",
            "--name-only",
            "--format=/%H %ct",
            &since,
        ];
        fields(command(&self.root).args(["-c", "log.showRoot=false"]).args(log))
    }

    pub fn files_at(&self, commit: &str) -> Option<Vec<String>> {
        fields(command(&self.root).args(["ls-tree", "-r", "-z", "--name-only", as_id(commit)?]))
    }

    /// The files that differ from the checked-out commit, untracked ones too.
    pub fn dirty_paths(&self) -> Option<Vec<String>> {
        let status = [
            "status",
            "--porcelain",
            "-z",
            "--untracked-files=all",
            "--no-renames",
            "--ignore-submodules",
        ];
        Some(
            fields(command(&self.root).args(status))?
                .iter()
                .filter_map(|entry| entry.get(3..))
                .map(str::to_owned)
                .collect(),
        )
    }

    /// The log of these files and folders as patches without context, newest first. Each commit
    /// begins with a line of U+0001, its id and its author's time.
    pub fn patches(&self, paths: &[String], mut take_line: impl FnMut(&str)) -> Option<()> {
        let log = [
            "log",
            "--topo-order",
            "--no-show-signature",
            "--format=%x01%H %at",
            "-p",
            "-U0",
            "-M",
            "-l0",
        ];
        let plainly = [
            "--no-color",
            "--no-ext-diff",
            "--no-textconv",
            "--no-prefix",
            "--no-relative",
            "--root",
        ];
        let mut command = command(&self.root);
        command.args(["-c", "core.quotePath=false"]).args(log).args(plainly);
        // Git can follow only a single file beyond its present name.
        if matches!(paths, [only] if self.root.join(only).is_file()) {
            command.arg("--follow");
        }
        let mut process = command.arg("--").args(paths).stdout(Stdio::piped()).spawn().ok()?;
        for line in BufReader::new(process.stdout.take()?).split(b'\n').map_while(Result::ok) {
            take_line(&String::from_utf8_lossy(&line));
        }
        process.wait().ok().map(drop)
    }

    /// The commits at which a shallow clone's history is cut off.
    pub fn shallow_edge(&self) -> String {
        fs::read_to_string(self.common_dir.join("shallow")).unwrap_or_default()
    }

    /// Every path that a commit has removed or renamed since then.
    pub fn removed_since(&self, unix_seconds: i64) -> Option<Vec<String>> {
        let since = format!("--max-age={}", unix_seconds.max(0));
        let log = [
            "log",
            "-z",
            "--no-show-signature",
            "--no-renames",
            "--diff-filter=D",
            "--name-only",
            "--format=",
            &since,
        ];
        fields(command(&self.root).args(log))
    }

    /// The files that differ between a commit and the checked-out one.
    pub fn changed_since(&self, commit: &str) -> Option<Vec<String>> {
        let diff = [
            "diff-tree",
            "-r",
            "-z",
            "--name-only",
            "--no-renames",
            "--ignore-submodules",
            as_id(commit)?,
            "HEAD",
            "--",
        ];
        fields(command(&self.root).args(diff))
    }

    /// What the commits after `base`, up to `tip`, did to files, newest first: "/ID" for each commit,
    /// and for each file a status and its name, or for a rename its two names.
    pub fn name_changes(&self, base: &str, tip: &str) -> Option<Vec<String>> {
        let log = [
            "log",
            "-z",
            "--topo-order",
            "--no-show-signature",
            "-M",
            "--name-status",
            "--format=/%H",
        ];
        fields(
            command(&self.root)
                .args(log)
                .args([&format!("{}..{}", as_id(base)?, as_id(tip)?), "--"]),
        )
    }

    /// The same, for what is staged.
    pub fn staged_name_changes(&self) -> Option<Vec<String>> {
        fields(command(&self.root).args([
            "diff-index",
            "--cached",
            "-z",
            "-M",
            "--name-status",
            "HEAD",
            "--",
        ]))
    }

    /// Paths that git knows and has not put on disk, each with the reason.
    pub fn left_out(&self) -> Vec<(String, &'static str)> {
        if !self.git_dir.join("info/sparse-checkout").exists()
            && !self.root.join(".gitmodules").exists()
        {
            return Vec::new();
        }
        let left_out = |entry: &String| {
            let (details, path) = entry.split_once('\t')?;
            let why = match details.split(' ').collect::<Vec<_>>()[..] {
                ["S", ..] => "it is outside this sparse checkout",
                [_, "160000", ..] if !self.root.join(path).join(".git").exists() => {
                    "its submodule is not checked out"
                }
                _ => return None,
            };
            Some((path.to_owned(), why))
        };
        fields(command(&self.root).args(["ls-files", "-z", "-t", "--stage"]))
            .unwrap_or_default()
            .iter()
            .filter_map(left_out)
            .collect()
    }

    /// None if git could not say.
    pub fn tracks(&self, path: &str) -> Option<bool> {
        output(command(&self.root).args(["ls-files", "-z", "--", path]))
            .map(|listed| !listed.is_empty())
    }
}

/// One git process that answers any number of requests for old files.
pub struct Objects {
    process: Child,
    replies: BufReader<ChildStdout>,
}

impl Objects {
    pub fn open(git: &Git) -> Option<Self> {
        let mut process = command(&git.root)
            .args(["cat-file", "--batch"])
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .spawn()
            .ok()?;
        Some(Self { replies: BufReader::new(process.stdout.take()?), process })
    }

    /// The type of the object at `path`, and up to `limit` of its bytes.
    pub fn read(&mut self, commit: &str, path: &str, limit: u64) -> Option<(String, Vec<u8>)> {
        // Git would read a second request after a line end, and give up at a path that climbs out.
        if path.contains(['\n', '\r', '\0'])
            || path.split('/').any(|part| matches!(part, "." | ".."))
        {
            return None;
        }
        self.process
            .stdin
            .as_mut()?
            .write_all(format!("{}:{path}\n", as_id(commit)?).as_bytes())
            .ok()?;
        let mut header = String::new();
        self.replies.read_line(&mut header).ok()?;
        let mut words = header.trim_end().rsplit(' ');
        let (size, kind): (u64, _) = (words.next()?.parse().ok()?, words.next()?);
        let (mut object, mut bytes) = (self.replies.by_ref().take(size + 1), Vec::new());
        object.by_ref().take(size.min(limit)).read_to_end(&mut bytes).ok()?;
        io::copy(&mut object, &mut io::sink()).ok()?;
        Some((kind.to_owned(), bytes))
    }
}

impl Drop for Objects {
    fn drop(&mut self) {
        // Waiting closes its input first, on which it ends.
        let _ = self.process.wait();
    }
}

/// A pin's commit comes from anyone, and must not pass for an option or an expression.
fn as_id(commit: &str) -> Option<&str> {
    (matches!(commit.len(), 40 | 64) && is_lower_hex(commit)).then_some(commit)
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

/// Output that is separated by NULs.
fn fields(command: &mut Command) -> Option<Vec<String>> {
    Some(
        String::from_utf8_lossy(&output(command)?)
            .split_terminator('\0')
            .map(str::to_owned)
            .collect(),
    )
}
