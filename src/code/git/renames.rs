//! What git's history says became of files.

use std::collections::HashMap;

use super::error::GitResult;
use super::{Git, as_id, range};

/// A file is followed through this many names.
const MAX_STEPS: usize = 20;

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
        let log = self.program("log").args(["-z", "-M", "--diff-filter=R", "--name-status"]);
        let fields =
            self.of_history(log.args(["--format=", &head, "--"]).args(folders).fields())?;
        let mut fates = by_commit(fields).remove("").unwrap_or_default();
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

    /// By commit. One that removed nothing may be left out.
    pub fn removals_in(&self, commits: &[&String]) -> GitResult<HashMap<String, Removals>> {
        let log = self.program("log").args(["--no-walk=unsorted", "-z", "-M", "--name-status"]);
        let log = log.args(["--diff-filter=RD", "--format=/%H"]).args(commits).args(["--"]);
        self.of_history(log.fields()).map(by_commit)
    }

    /// By commit, the sorted paths in which it differs from its first parent.
    pub fn touched_in(&self, commits: &[&String]) -> GitResult<HashMap<String, Vec<String>>> {
        let log = self.program("log").args(["--no-walk=unsorted", "-z", "-m", "--first-parent"]);
        let log = log.args(["--no-renames", "--name-only", "--format=/%H"]).args(commits);
        let mut all = Vec::<(String, Vec<String>)>::new();
        for field in self.of_history(log.args(["--"]).fields())? {
            match (field.trim_start_matches('\n'), all.last_mut()) {
                (id, _) if id.starts_with('/') => all.push((id[1..].to_owned(), Vec::new())),
                (path, Some((_, paths))) => paths.push(path.to_owned()),
                _ => {}
            }
        }
        for (_, paths) in &mut all {
            paths.sort_unstable();
        }
        Ok(all.into_iter().collect())
    }

    pub fn staged_removals(&self) -> GitResult<Removals> {
        let diff = self.program("diff-index").args(["--cached", "-z", "-M", "--name-status"]);
        Ok(by_commit(diff.args(["HEAD", "--"]).fields()?).remove("").unwrap_or_default())
    }

    /// The files that were touched by the commits that only one of these two has. None if those are many.
    pub fn touched_apart(&self, one: &str, other: &str) -> GitResult<Option<Vec<String>>> {
        let commits = format!("{}...{}", as_id(one)?, as_id(other)?);
        let log = self.program("log").args(["-z", "-m", "--root", "--no-renames", "--name-only"]);
        let limit = format!("-{MAX_COMMITS_APART}");
        let fields = log.args(["--format=/%H", &limit, &commits, "--"]).fields()?;
        let names = fields.iter().map(|field| field.trim_start_matches('\n').to_owned());
        let (commits, mut paths): (Vec<_>, Vec<_>) = names.partition(|name| name.starts_with('/'));
        paths.sort_unstable();
        paths.dedup();
        Ok((commits.len() < MAX_COMMITS_APART).then_some(paths))
    }
}

/// Reads "/ID" for each commit, and for each file a status and its name, or for a rename its two
/// names. What comes before any commit is under "". Of two entries for one name, the first counts.
fn by_commit(fields: Vec<String>) -> HashMap<String, Removals> {
    let (mut fields, mut commit) = (fields.into_iter(), String::new());
    let mut all = HashMap::<String, Removals>::new();
    while let Some(field) = fields.next() {
        let status = field.trim_start_matches('\n');
        if let Some(id) = status.strip_prefix('/') {
            commit = id.to_owned();
            continue;
        }
        let name = fields.next().unwrap_or_default();
        let new_name = status.starts_with('R').then(|| fields.next()).flatten();
        if status.starts_with(['R', 'D']) {
            all.entry(commit.clone()).or_default().entry(name).or_insert(new_name);
        }
    }
    all
}
