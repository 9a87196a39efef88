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

impl Git {
    /// How the working tree differs from the checked-out commit: for each file its modes, ids and
    /// status in one field, and its path in the next.
    fn uncommitted(&self, head: &str) -> GitResult<Vec<String>> {
        let diff = self.program("diff-index").args(["--raw", "-z", "--no-renames"]);
        diff.args(["--ignore-submodules", as_id(head)?, "--"]).fields()
    }

    /// The wanted files that are committed and have left the working tree, by their content.
    pub fn deleted_files(
        &self,
        is_wanted: fn(&str) -> bool,
        limit: u64,
    ) -> GitResult<HashMap<Vec<u8>, String>> {
        let Some(head) = self.head()? else { return Ok(HashMap::new()) };
        let (fields, mut deleted) = (self.uncommitted(&head)?, HashMap::new());
        let gone = fields.chunks_exact(2).filter(|it| it[0].ends_with('D') && is_wanted(&it[1]));
        let (blobs, paths): (Vec<&str>, Vec<&String>) =
            gone.filter_map(|it| Some((it[0].split(' ').nth(2)?, &it[1]))).unzip();
        self.each_blob(&blobs, limit, |at, bytes| {
            drop(deleted.insert(bytes.to_vec(), paths[at].clone()))
        })?;
        Ok(deleted)
    }

    /// The versions that these commits had and the last one has not, or the working tree after it.
    /// Also, for each file that differs, the position from which on it is the same.
    pub fn old_files(
        &self,
        commits: &[String],
        to_working_tree: bool,
    ) -> GitResult<(Vec<OldFile>, HashMap<String, usize>)> {
        let head = commits.last().filter(|_| to_working_tree);
        let uncommitted = head.map(|head| self.uncommitted(head)).transpose()?.unwrap_or_default();
        let pair = |pair: &[String]| Ok(format!("{} {}\n", as_id(&pair[1])?, as_id(&pair[0])?));
        let pairs = commits.windows(2).map(pair).collect::<GitResult<String>>()?;
        let diff = self.program("diff-tree").args(["--stdin", "--always", "-r", "--raw", "-z"]);
        let mut printed = Vec::new();
        let diff = diff.args(["--no-renames", "--ignore-submodules"]).start()?;
        self.of_history(diff.feed(&pairs, |output| output.read_to_end(&mut printed).map(drop)))?;

        let printed = String::from_utf8_lossy(&printed);
        let last_step = ["working tree"].into_iter().chain(uncommitted.iter().map(|it| &**it));
        let mut fields = printed.split_terminator('\0').chain(last_step);
        let (mut files, mut changed_at, mut step) = (Vec::new(), HashMap::new(), 0);
        while let Some(field) = fields.next() {
            let Some(details) = field.strip_prefix(':') else {
                step += 1;
                continue;
            };
            let path = fields.next().unwrap_or_default();
            let since = changed_at.insert(path.to_owned(), step).unwrap_or(0);
            if let Some(blob) = details.split(' ').nth(2).filter(|_| !details.ends_with('A')) {
                files.push(OldFile {
                    path: path.into(),
                    blob: blob.into(),
                    snapshots: since..step,
                });
            }
        }
        Ok((files, changed_at))
    }
}
