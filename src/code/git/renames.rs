//! What git's history says became of a file. Each commit is read once, and only as far back as is asked.

use std::collections::{HashMap, HashSet};

use super::Git;
use super::error::GitResult;

/// A file is followed through this many names.
const MAX_STEPS: usize = 20;

impl Git {
    /// The names that files in these folders have had before, the latest first.
    pub fn former_names(&self, folders: &[&str]) -> GitResult<HashMap<String, Vec<String>>> {
        let mut renames = Renames::default();
        if let Some(head) = self.head()? {
            renames.note(Some(self.staged_name_changes()?));
            let log = self.program("log").args(["-z", "-M", "--diff-filter=R", "--name-status"]);
            renames.note(Some(
                self.of_history(log.args(["--format=", &head, "--"]).args(folders).fields())?,
            ));
        }
        let mut former = HashMap::<String, Vec<(usize, String)>>::new();
        for old in renames.fates.keys() {
            for (steps, new) in renames.later_names(old).into_iter().enumerate() {
                former.entry(new).or_default().push((steps, old.clone()));
            }
        }
        let in_order = |(new, mut names): (String, Vec<(usize, String)>)| {
            names.sort();
            (new, names.into_iter().map(|(_, name)| name).collect())
        };
        Ok(former.into_iter().map(in_order).collect())
    }
}

#[derive(Default)]
pub struct Renames {
    /// History has been read back to this commit.
    reached: Option<String>,
    /// The commits that need no more of it.
    covered: HashSet<String>,
    /// The last thing that happened to each name that has gone: its new name, or None for deletion.
    fates: HashMap<String, Option<String>>,
}

impl Renames {
    /// The names that a file of `commit` has had since, in order.
    pub fn names_since(&mut self, git: &Git, head: &str, commit: &str, path: &str) -> Vec<String> {
        if self.reached.is_none() {
            self.reached = Some(head.to_owned());
            self.note(git.tolerate(git.staged_name_changes()));
        }
        let tip = self.reached.clone().unwrap_or_default();
        if commit != tip
            && self.covered.insert(commit.to_owned())
            && let Some(base) =
                git.tolerate(git.fork_point(commit, &tip)).flatten().filter(|base| *base != tip)
        {
            self.note(git.tolerate(git.name_changes(&base, &tip)));
            self.reached = Some(base);
        }
        self.later_names(path)
    }

    fn later_names(&self, path: &str) -> Vec<String> {
        let next = |name: &str| self.fates.get(name).cloned().flatten();
        std::iter::successors(next(path), |name| next(name)).take(MAX_STEPS).collect()
    }

    fn note(&mut self, fields: Option<Vec<String>>) {
        let mut fields = fields.into_iter().flatten();
        while let Some(field) = fields.next() {
            let status = field.trim_start_matches('\n');
            if let Some(commit) = status.strip_prefix('/') {
                self.covered.insert(commit.to_owned());
                continue;
            }
            let (name, new_name) = (
                fields.next().unwrap_or_default(),
                status.starts_with('R').then(|| fields.next()).flatten(),
            );
            if status.starts_with(['R', 'D']) {
                self.fates.entry(name).or_insert(new_name);
            }
        }
    }
}
