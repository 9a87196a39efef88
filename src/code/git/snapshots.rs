//! The files that several commits had and the working tree no longer has.
//!
//! Each commit is compared only with the next, so a hundred commits cost about as much as one.

use std::collections::HashMap;
use std::ops::Range;

use super::error::GitResult;
use super::objects::Objects;
use super::{Git, as_id};
use crate::cache::Map;
use crate::parallel;

/// So many commits in a row are compared by one thread, which then has their folders at hand.
const RUN: usize = 32;

/// A version of a file that has since been changed or removed.
#[derive(Debug)]
pub struct OldFile {
    pub path: String,
    /// The id of its content.
    pub blob: String,
    /// The positions of the commits that had it.
    pub snapshots: Range<usize>,
}

/// A path that changes, and the id of the content that it had, if it had any.
type Step = (String, Option<String>);

impl Git {
    /// How the working tree differs from the checked-out commit, with whether each file has gone.
    fn uncommitted(&self, head: &str) -> GitResult<Vec<(Step, bool)>> {
        let diff = self.program("diff-index").args(["--raw", "-z", "--no-renames"]);
        let fields = diff.args(["--ignore-submodules", as_id(head)?, "--"]).fields()?;
        let step = |[details, path]: &[String; 2]| {
            let blob = details.split(' ').nth(2).filter(|_| !details.ends_with('A'));
            ((path.clone(), blob.map(String::from)), details.ends_with('D'))
        };
        Ok(fields.as_chunks().0.iter().map(step).collect())
    }

    /// The wanted files that are committed and have left the working tree, by their content.
    pub fn deleted_files(
        &self,
        is_wanted: fn(&str) -> bool,
        limit: u64,
    ) -> GitResult<HashMap<Vec<u8>, String>> {
        let Some(head) = self.head()? else { return Ok(HashMap::new()) };
        let (objects, mut deleted) = (Objects::new(self), HashMap::new());
        for ((path, blob), has_gone) in self.uncommitted(&head)? {
            if let Some(blob) = blob.filter(|_| has_gone && is_wanted(&path)) {
                let bytes = objects.blob(&blob, limit + 1)?;
                deleted.extend(bytes.filter(|it| it.len() as u64 <= limit).map(|it| (it, path)));
            }
        }
        Ok(deleted)
    }
}

impl Objects {
    /// The versions that these commits had and the last one has not, or the working tree after it.
    /// Also, for each file that differs, the position from which on it is the same.
    pub fn old_files(
        &self,
        commits: &[String],
        to_working_tree: bool,
    ) -> GitResult<(Vec<OldFile>, Map<String, usize>)> {
        let compare = |pair: &&[String]| -> GitResult<Vec<Step>> {
            let differences = self.differences(Some(&pair[0]), &pair[1], &|_| true)?.into_iter();
            Ok(differences.map(|it| (it.path, it.old.map(|old| old.id.to_string()))).collect())
        };
        let pairs: Vec<_> = commits.windows(2).collect();
        let runs: Vec<_> = pairs.chunks(RUN).collect();
        let runs = parallel::map(&runs, |run| run.iter().map(compare).collect::<Vec<_>>());
        let head = commits.last().filter(|_| to_working_tree);
        let last_step = head.map(|head| {
            Ok(self.git.uncommitted(head)?.into_iter().map(|(step, _)| step).collect())
        });
        let (mut files, mut changed_at) = (Vec::new(), Map::default());
        for (end, steps) in (1..).zip(runs.into_iter().flatten().chain(last_step)) {
            for (path, blob) in steps? {
                let start = changed_at.insert(path.clone(), end).unwrap_or(0);
                files.extend(blob.map(|blob| OldFile { path, blob, snapshots: start..end }));
            }
        }
        Ok((files, changed_at))
    }
}
