//! The one reader of git's log.

use std::io::{self, BufRead};

use super::Git;
use super::error::{GitError, GitResult};
use super::program::Program;
use crate::code::language::is_prose;
use crate::domain::time::Timestamp;

/// A commit, with as much of what it did as the log was asked for.
#[derive(Clone, Debug, Default)]
pub struct Commit {
    pub id: String,
    pub parents: Vec<String>,
    /// In seconds since 1970.
    pub author_time: i64,
    /// In seconds since 1970.
    pub commit_time: i64,
    pub author: String,
    /// The ref, or the other starting point, by which the log reached it.
    pub source: String,
    /// Only the subject, without [`Log::with_bodies`].
    pub message: String,
    /// Empty without `--name-status` or `--raw`.
    pub changes: Vec<Change>,
    /// Empty without [`Log::with_patches`].
    pub hunks: Vec<Hunk>,
}

impl Commit {
    /// Returns the author's time, unless it is no plausible date.
    pub fn authored_at(&self) -> Option<Timestamp> {
        Timestamp::from_unix_ms(self.author_time.checked_mul(1000)?)
    }

    pub fn subject(&self) -> &str {
        self.message.lines().next().unwrap_or_default()
    }

    /// Returns the paths of its changes.
    pub fn paths(&self) -> impl Iterator<Item = &String> {
        self.changes.iter().map(|change| &change.path)
    }

    /// Returns the paths that it added or modified.
    pub fn written(&self) -> impl Iterator<Item = &String> {
        self.changes.iter().filter(|it| it.status != Status::Deleted).map(|it| &it.path)
    }

    /// Returns the paths that it deleted.
    pub fn deleted(&self) -> impl Iterator<Item = &String> {
        self.changes.iter().filter(|it| it.status == Status::Deleted).map(|it| &it.path)
    }
}

/// What a commit did to one file.
#[derive(Clone, Debug)]
pub struct Change {
    pub status: Status,
    pub path: String,
    /// The id of the new content, if that is a regular file. Only `--raw` gives it.
    pub blob: Option<String>,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Status {
    Added,
    Modified,
    /// A regular file became a symlink or a submodule, or the reverse.
    TypeChanged,
    /// In a merge's combined diff, deleted from every parent.
    Deleted,
    /// The old name is given. With `-B`, something else may have taken that name.
    RenamedFrom(String),
}

/// One stretch of a file that a commit changed.
#[derive(Clone, Debug, Default)]
pub struct Hunk {
    pub path: String,
    pub added: Vec<String>,
    pub removed: Vec<String>,
}

/// A run of `git log` that is being put together.
pub struct Log<'a> {
    git: &'a Git,
    program: Program,
    /// Revisions and paths go to standard input, since Windows limits a command line to 32,767 characters.
    revisions: Vec<String>,
    paths: Vec<String>,
    has_bodies: bool,
    has_patches: bool,
}

impl Git {
    /// Begins a log with these options or revisions.
    pub(super) fn log(&self, args: impl IntoIterator<Item = impl AsRef<str>>) -> Log<'_> {
        let (program, revisions, paths) = (self.program("log"), Vec::new(), Vec::new());
        Log { git: self, program, revisions, paths, has_bodies: false, has_patches: false }
            .args(args)
    }
}

impl Log<'_> {
    /// Adds options or revisions.
    pub fn args(mut self, args: impl IntoIterator<Item = impl AsRef<str>>) -> Self {
        let args = args.into_iter().map(|arg| arg.as_ref().to_owned());
        let (options, revisions): (Vec<_>, Vec<_>) = args.partition(|arg| arg.starts_with('-'));
        self.revisions.extend(revisions);
        Self { program: self.program.args(options), ..self }
    }

    /// Limits it to exactly these commits, of which there must be at least one.
    pub fn only(self, commits: &[&str]) -> Self {
        self.args(["--no-walk=unsorted"]).args(commits)
    }

    /// Limits it to these files and folders.
    pub fn paths(mut self, paths: impl IntoIterator<Item = impl AsRef<str>>) -> Self {
        self.paths.extend(paths.into_iter().map(|path| path.as_ref().to_owned()));
        self
    }

    pub fn with_bodies(self) -> Self {
        Self { has_bodies: true, ..self }
    }

    /// Gives each commit its changes with their blobs, and its hunks without context.
    pub fn with_patches(self) -> Self {
        Self { has_patches: true, ..self.args(["--raw", "--no-abbrev", "-p", "-U0"]) }
    }

    pub fn read(self) -> GitResult<Vec<Commit>> {
        let mut commits = Vec::new();
        self.stream(|commit| commits.push(commit))?;
        Ok(commits)
    }

    /// Passes on each commit as soon as git has printed it.
    pub fn stream(self, take: impl FnMut(Commit)) -> GitResult<()> {
        // The slash marks a commit, since no status and no line of a patch begins with one.
        let message = if self.has_bodies { "%B" } else { "%s" };
        let format = format!("--format=/%H %at %ct %P%n%S%n%aN%n{message}");
        let (odd_paths, paths): (Vec<_>, Vec<_>) =
            self.paths.iter().map(String::as_str).partition(|path| path.contains(['\r', '\n']));
        let lines = self.revisions.iter().map(String::as_str).chain(["--"]).chain(paths);
        let input: String = lines.flat_map(|line| [line, "\n"]).collect();
        let program = self.program.args(["-z", &format, "--stdin", "--"]).args(odd_paths);
        let mut log = program.start_with(&input)?;
        let parsed = parse(&mut log.output, self.has_patches, take);
        self.git.of_history(log.finish().and(parsed.map_err(GitError::from)))
    }
}

/// Parses what a diff prints with `-z`, and `--raw` or `--name-status`.
pub(super) fn parse_changes(mut output: &[u8]) -> io::Result<Vec<Change>> {
    let mut changes = Vec::new();
    while !output.is_empty() {
        changes.push(read_change(&mut output)?);
    }
    Ok(changes)
}

fn parse(
    output: &mut impl BufRead,
    has_patches: bool,
    mut take: impl FnMut(Commit),
) -> io::Result<()> {
    let mut current: Option<Commit> = None;
    let mut patch = PatchParser::default();
    while let Some(&first) = output.fill_buf()?.first() {
        match (first, &mut current) {
            (b'/', _) => {
                let next = parse_header(&read_until(output, b'\0')?);
                if let Some(finished) = current.replace(next) {
                    take(finished);
                }
            }
            (b'\n' | b'\0', _) | (_, None) => output.consume(1),
            (_, Some(commit)) if has_patches && first != b':' => {
                patch.take_line(&read_until(output, b'\n')?, &mut commit.hunks);
            }
            (_, Some(commit)) => commit.changes.push(read_change(output)?),
        }
    }
    if let Some(last) = current {
        take(last);
    }
    Ok(())
}

fn read_until(output: &mut impl BufRead, end: u8) -> io::Result<String> {
    let mut bytes = Vec::new();
    output.read_until(end, &mut bytes)?;
    bytes.pop_if(|last| *last == end);
    Ok(String::from_utf8(bytes)
        .unwrap_or_else(|error| String::from_utf8_lossy(error.as_bytes()).into_owned()))
}

fn parse_header(header: &str) -> Commit {
    let mut lines = header.trim_start_matches('/').splitn(4, '\n');
    let mut words = lines.next().unwrap_or_default().split_whitespace();
    Commit {
        id: words.next().unwrap_or_default().to_owned(),
        author_time: words.next().and_then(|time| time.parse().ok()).unwrap_or_default(),
        commit_time: words.next().and_then(|time| time.parse().ok()).unwrap_or_default(),
        parents: words.map(String::from).collect(),
        source: lines.next().unwrap_or_default().to_owned(),
        author: lines.next().unwrap_or_default().to_owned(),
        message: lines.next().unwrap_or_default().replace('\r', ""),
        ..Commit::default()
    }
}

/// Reads a status, which `--raw` puts after two modes and two ids, and then one path or two.
fn read_change(output: &mut impl BufRead) -> io::Result<Change> {
    let details = read_until(output, b'\0')?;
    let details: Vec<&str> = details.split(' ').collect();
    let blob = match details[..] {
        [_, mode, _, blob, _] if mode.starts_with("100") => Some(blob.to_owned()),
        _ => None,
    };
    let status = match details.last().copied().unwrap_or_default().as_bytes() {
        [b'R' | b'C', b'0'..=b'9', ..] => Status::RenamedFrom(read_until(output, b'\0')?),
        [b'A'] => Status::Added,
        [b'T', ..] => Status::TypeChanged,
        letters if letters.iter().all(|letter| *letter == b'D') => Status::Deleted,
        _ => Status::Modified,
    };
    Ok(Change { status, path: read_until(output, b'\0')?, blob })
}

/// The state between two lines of a patch.
#[derive(Default)]
struct PatchParser {
    path: String,
    is_in_hunks: bool,
    /// With `--text`, git prints images too. A file's lines are dropped from its first NUL on.
    is_binary: bool,
}

impl PatchParser {
    fn take_line(&mut self, line: &str, hunks: &mut Vec<Hunk>) {
        // Git cuts UTF-16 in the middle of a character. The ASCII of such a line is enough to date it.
        if line.contains('\0') && is_prose(&self.path) {
            return self.take_line(&line.replace(|c: char| c == '\0' || !c.is_ascii(), ""), hunks);
        }
        self.is_binary |= line.contains('\0');
        let hunk = hunks.last_mut().filter(|_| self.is_in_hunks);
        match (line.split_at_checked(1).unwrap_or_default(), hunk) {
            (("d", _), _) => *self = Self::default(),
            _ if self.is_binary => {}
            (("@", _), _) => {
                self.is_in_hunks = true;
                hunks.push(Hunk { path: self.path.clone(), ..Hunk::default() });
            }
            (("+", text), Some(hunk)) => hunk.added.push(text.to_owned()),
            (("-", text), Some(hunk)) => hunk.removed.push(text.to_owned()),
            (("+" | "-", _), None) => {
                let name = line.get("+++ ".len()..).unwrap_or_default().trim_end_matches('\t');
                if name != "/dev/null" {
                    name.clone_into(&mut self.path);
                }
            }
            _ => {}
        }
    }
}
