//! The files that several commits had and the working tree no longer has, from one run of git.
//!
//! Each commit is compared only with the next, so a hundred commits cost about as much as one.

use std::collections::HashMap;
use std::io::Read;
use std::ops::Range;

use super::error::GitResult;
use super::{Git, as_id};

/// A version of a file that has since been changed or removed.
#[derive(Debug)]
pub struct OldFile {
    pub path: String,
    /// The id of its content.
    pub blob: String,
    /// The positions of the commits that had it.
    pub snapshots: Range<usize>,
}

/// What one commit did to one file.
pub struct FileChange {
    pub commit: String,
    pub subject: String,
    /// The ids of its content. None where there was no file.
    pub before: Option<String>,
    pub after: Option<String>,
}

/// Git's raw output: for each file its modes, ids and status in one field, and its path in the next.
pub struct RawDiff(Vec<String>);

impl Git {
    /// How the working tree differs from the checked-out commit.
    pub fn uncommitted(&self, head: &str) -> GitResult<RawDiff> {
        let diff = self.program("diff-index").args(["--raw", "-z", "--no-renames"]);
        diff.args(["--ignore-submodules", as_id(head)?, "--"]).fields().map(RawDiff)
    }

    /// The wanted files that are committed and have left the working tree, by their content.
    pub fn deleted_files(
        &self,
        is_wanted: fn(&str) -> bool,
        limit: u64,
    ) -> GitResult<HashMap<Vec<u8>, String>> {
        let Some(head) = self.head()? else { return Ok(HashMap::new()) };
        let (RawDiff(fields), mut deleted) = (self.uncommitted(&head)?, HashMap::new());
        let gone = fields.chunks_exact(2).filter(|it| it[0].ends_with('D') && is_wanted(&it[1]));
        let (blobs, paths): (Vec<&str>, Vec<&String>) =
            gone.filter_map(|it| Some((it[0].split(' ').nth(2)?, &it[1]))).unzip();
        self.each_blob(&blobs, limit, |at, bytes| {
            drop(deleted.insert(bytes.to_vec(), paths[at].clone()))
        })?;
        Ok(deleted)
    }

    /// `commits` should run from old to new, and must end with the one that is checked out.
    pub fn old_files(&self, commits: &[&str], uncommitted: &RawDiff) -> GitResult<Vec<OldFile>> {
        let pair = |pair: &[&str]| Ok(format!("{} {}\n", as_id(pair[1])?, as_id(pair[0])?));
        let pairs = commits.windows(2).map(pair).collect::<GitResult<String>>()?;
        let diff = self.program("diff-tree").args(["--stdin", "--always", "-r", "--raw", "-z"]);
        let mut printed = Vec::new();
        let diff = diff.args(["--no-renames", "--ignore-submodules"]).start()?;
        self.of_history(diff.feed(&pairs, |output| output.read_to_end(&mut printed).map(drop)))?;

        let printed = String::from_utf8_lossy(&printed);
        let last_step = ["working tree"].into_iter().chain(uncommitted.0.iter().map(|it| &**it));
        let mut fields = printed.split_terminator('\0').chain(last_step);
        let (mut files, mut changed_at, mut step) = (Vec::new(), HashMap::new(), 0);
        while let Some(field) = fields.next() {
            let Some(details) = field.strip_prefix(':') else {
                step += 1;
                continue;
            };
            let path = fields.next().unwrap_or_default();
            let since = changed_at.insert(path, step).unwrap_or(0);
            if let Some(blob) = details.split(' ').nth(2).filter(|_| !details.ends_with('A')) {
                files.push(OldFile {
                    path: path.into(),
                    blob: blob.into(),
                    snapshots: since..step,
                });
            }
        }
        Ok(files)
    }

    /// For each of these files, its changes from about this time on, newest first.
    pub fn changes_to<'p>(
        &self,
        paths: impl IntoIterator<Item = &'p str>,
        unix_seconds: i64,
    ) -> GitResult<HashMap<String, Vec<FileChange>>> {
        let since = format!("--max-age={}", unix_seconds.clamp(0, i32::MAX.into()));
        let log = self.program("log").args([
            "-z",
            "--raw",
            "--no-abbrev",
            "--no-renames",
            "--topo-order",
        ]);
        let fields = self
            .of_history(log.args(["--format=/%H %s", &since, "HEAD", "--"]).args(paths).fields())?;
        let (mut fields, mut commit) =
            (fields.iter().map(|field| field.trim_start_matches('\n')), ("", ""));
        let mut changes = HashMap::<String, Vec<FileChange>>::new();
        while let Some(field) = fields.next() {
            if let Some(header) = field.strip_prefix('/') {
                commit = header.split_once(' ').unwrap_or((header, ""));
            } else if let Some(path) = fields.next() {
                let blob = |at| {
                    field
                        .split(' ')
                        .nth(at)
                        .filter(|id| id.contains(|c| c != '0'))
                        .map(String::from)
                };
                let change = FileChange {
                    commit: commit.0.into(),
                    subject: commit.1.into(),
                    before: blob(2),
                    after: blob(3),
                };
                changes.entry(path.to_owned()).or_default().push(change);
            }
        }
        Ok(changes)
    }
}
