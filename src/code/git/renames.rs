//! What git's history says became of files.

use std::collections::{BTreeSet, HashMap};

use super::error::{GitError, GitResult};
use super::log::{Change, Commit, Log, Status, parse_changes};
use super::{Git, as_id, range};

/// A file is followed through this many names.
pub const MAX_STEPS: usize = 20;

/// So many commits are read by one run of git.
pub const COMMITS_AT_A_TIME: usize = 250;

/// Finds the renames of files that stayed the same, for which git reads no content.
const EXACT_RENAMES: &str = "-M100%";

/// How far back a file is followed.
const MAX_COMMITS: usize = 20_000;

/// Commits that are further apart than this are taken to differ in everything.
const MAX_COMMITS_APART: usize = 500;

/// What became of each name that has gone: its new name, or None if it was deleted.
pub type Removals = HashMap<String, Option<String>>;

/// The names that follow from `path`, in order.
pub fn later_names(path: &str, next: impl Fn(&str) -> Option<String>) -> Vec<String> {
    std::iter::successors(next(path), |name| next(name)).take(MAX_STEPS).collect()
}

impl Git {
    /// The names that files in these folders have had before, the latest first.
    pub fn former_names(&self, folders: &[&str]) -> GitResult<HashMap<String, Vec<String>>> {
        let Some(head) = self.head()? else { return Ok(HashMap::new()) };
        let log = self.log(["--no-renames", "--diff-filter=D", "--name-status", &head]);
        let deleting = log.paths(folders).read()?;
        let deleting: Vec<&str> = deleting.iter().map(|commit| commit.id.as_str()).collect();
        let log = || self.log(["--diff-filter=R", "--name-status"]).paths(folders);
        let renaming = self.search_renames(&deleting, &["-M"], &log)?;
        let mut fates = removals(renaming.into_iter().flat_map(|commit| commit.changes));
        fates.extend(self.staged_removals()?);
        let mut former = HashMap::<String, Vec<(usize, String)>>::new();
        for old in fates.keys() {
            let names = later_names(old, |name| fates.get(name)?.clone());
            for (steps, new) in names.into_iter().enumerate() {
                former.entry(new).or_default().push((steps, old.clone()));
            }
        }
        let in_order = |(new, mut names): (String, Vec<(usize, String)>)| {
            names.sort();
            (new, names.into_iter().map(|(_, name)| name).collect())
        };
        Ok(former.into_iter().map(in_order).collect())
    }

    /// The commits that `tip` has and `base` lacks, without merges, newest first.
    pub fn plain_commits_between(&self, base: &str, tip: &str) -> GitResult<Vec<String>> {
        let list = self.program("rev-list").args(["--topo-order", "--no-merges"]);
        let listed = list.args([&format!("-{MAX_COMMITS}"), &range(base, tip)?, "--"]).text()?;
        Ok(listed.lines().map(str::to_owned).collect())
    }

    /// Reads these commits with a log that looks for renames by the options in `search`.
    ///
    /// Git dies when it compares a file that the clone lacks. Such a commit gives only its exact renames.
    fn search_renames<'a>(
        &self,
        commits: &[&str],
        search: &[&str],
        log: &dyn Fn() -> Log<'a>,
    ) -> GitResult<Vec<Commit>> {
        let mut found = Vec::new();
        let mut batches: Vec<&[&str]> = commits.chunks(COMMITS_AT_A_TIME).rev().collect();
        while let Some(batch) = batches.pop() {
            match log().args(search).only(batch).read() {
                Err(GitError::Failed { .. }) if batch.len() > 1 => {
                    let (first, second) = batch.split_at(batch.len() / 2);
                    batches.extend([second, first]);
                }
                Err(GitError::Failed { .. }) => {
                    found.extend(log().args([EXACT_RENAMES]).only(batch).read()?);
                }
                read => found.extend(read?),
            }
        }
        Ok(found)
    }

    /// Returns the removals of each commit, by its id. One that removed nothing may be left out.
    pub fn removals_in(&self, commits: &[&str]) -> GitResult<HashMap<String, Removals>> {
        let log = || self.log(["--name-status", "--diff-filter=RD"]);
        let commits = self.search_renames(commits, &["-M"], &log)?;
        Ok(commits.into_iter().map(|commit| (commit.id, removals(commit.changes))).collect())
    }

    pub fn staged_removals(&self) -> GitResult<Removals> {
        let diff = |search| {
            let diff = self.program("diff-index").args(["--cached", "-z", "--name-status"]);
            diff.args([search, "HEAD", "--"]).text()
        };
        let printed = diff("-M").or_else(|_| diff(EXACT_RENAMES))?;
        Ok(removals(parse_changes(printed.as_bytes())?))
    }

    /// The files that were touched by the commits that only one of these two has. None if those are many.
    pub fn touched_apart(&self, one: &str, other: &str) -> GitResult<Option<Vec<String>>> {
        let apart = format!("{}...{}", as_id(one)?, as_id(other)?);
        let log = self.log(["-m", "--root", "--no-renames", "--name-status"]);
        let commits = log.args([format!("-{MAX_COMMITS_APART}"), apart]).read()?;
        Ok((commits.len() < MAX_COMMITS_APART).then(|| sorted_paths(&commits)))
    }
}

fn sorted_paths<'a>(commits: impl IntoIterator<Item = &'a Commit>) -> Vec<String> {
    let paths: BTreeSet<&String> = commits.into_iter().flat_map(Commit::paths).collect();
    paths.into_iter().cloned().collect()
}

/// Returns what became of the names that these changes took away. Of two changes to one name, the first counts.
fn removals(changes: impl IntoIterator<Item = Change>) -> Removals {
    let mut removals = Removals::new();
    for Change { status, path, .. } in changes {
        let (old_name, new_name) = match status {
            Status::RenamedFrom(old_name) => (old_name, Some(path)),
            Status::Deleted => (path, None),
            _ => continue,
        };
        removals.entry(old_name).or_insert(new_name);
    }
    removals
}
