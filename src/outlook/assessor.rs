//! One look at a checkout, and what it has read so far.

use std::collections::HashMap;
use std::sync::{Arc, Mutex, OnceLock, PoisonError};

use crate::code::{Lineage, Shelf, SourceFile, Tracker};
use crate::domain::fork::Fork;

/// How many files of other commits are kept at once.
const MAX_OLD_FILES: usize = 64;

/// How far back history is followed.
pub const MAX_COMMITS: usize = 20_000;

type OldFiles = HashMap<(String, String), Option<Arc<SourceFile>>>;

/// One look at a checkout, for grounds and signs as well as for citations.
pub struct Assessor<'a> {
    pub tracker: Tracker<'a>,
    /// None if the checkout has all that the default branch has.
    pub forks: &'a [Fork],
    old_files: Mutex<OldFiles>,
    lineage: OnceLock<Lineage>,
}

impl<'a> Assessor<'a> {
    pub fn new(tracker: Tracker<'a>) -> Self {
        Self { tracker, forks: &[], old_files: Mutex::default(), lineage: OnceLock::new() }
    }

    /// Outside git nothing shows what is shared, so no file is searched for grounds.
    pub(super) fn is_tracked(&self, path: &str) -> bool {
        self.tracker.checkout().git().is_ok() && self.tracker.tree.tracks(path)
    }

    pub(super) fn file_at(&self, commit: &str, path: &str) -> Option<Arc<SourceFile>> {
        let (kept, key) = (
            || self.old_files.lock().unwrap_or_else(PoisonError::into_inner),
            (commit.to_owned(), path.to_owned()),
        );
        if let Some(file) = kept().get(&key) {
            return file.clone();
        }
        let (file, mut kept) = (self.tracker.tree.look_at(commit, path).file().cloned(), kept());
        // Most commits leave a file as it was, and then it need not be parsed again.
        let file = file.map(|file| {
            let is_same = |old: &&Arc<SourceFile>| old.path == file.path && old.text == file.text;
            kept.values().flatten().find(is_same).cloned().unwrap_or(file)
        });
        if kept.len() >= MAX_OLD_FILES {
            kept.clear();
        }
        kept.entry(key).or_insert(file).clone()
    }

    /// The files that can bear a statement out: of a commit, or without one, of the tree itself.
    pub(super) fn evidence(&self, commit: Option<&str>) -> Arc<Shelf> {
        self.tracker.index.evidence(&self.tracker.tree, commit)
    }

    pub(super) fn lineage(&self) -> &Lineage {
        let tree = &self.tracker.tree;
        self.lineage.get_or_init(|| {
            tree.commit()
                .and_then(|tip| tree.checkout.ask_git(|git| git.lineage(tip, None, MAX_COMMITS)))
                .unwrap_or_default()
        })
    }
}
