//! One look at a checkout, and what it has read so far.

use std::collections::HashMap;
use std::sync::{Arc, Mutex, OnceLock, PoisonError};

use super::index::{Files, Index};
use super::terms::{Kind, Term};
use crate::code::{Lineage, SourceFile, Tracker};

/// How many files of other commits are kept at once.
const MAX_OLD_FILES: usize = 200;

/// How far back history is followed.
pub const MAX_COMMITS: usize = 20_000;

type OldFiles = HashMap<(String, String), Option<Arc<SourceFile>>>;

/// One look at a checkout, for grounds and signs as well as for citations.
pub struct Assessor<'a> {
    pub tracker: Tracker<'a>,
    index: Index,
    old_files: Mutex<OldFiles>,
    lineage: OnceLock<Lineage>,
    /// Whether the code has a name, or a word.
    terms_found: Mutex<HashMap<(String, bool), bool>>,
}

impl<'a> Assessor<'a> {
    pub fn new(tracker: Tracker<'a>) -> Self {
        Self {
            tracker,
            index: Index::default(),
            old_files: Mutex::default(),
            lineage: OnceLock::new(),
            terms_found: Mutex::default(),
        }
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

    /// Many statements speak of the same name, and each asks more than once.
    pub(super) fn once_for(&self, term: &Term, is_found: impl FnOnce() -> bool) -> bool {
        let known = || self.terms_found.lock().unwrap_or_else(PoisonError::into_inner);
        let key = (term.text.clone(), term.kind == Kind::Name);
        let earlier = known().get(&key).copied();
        let answer = earlier.unwrap_or_else(is_found);
        known().insert(key, answer);
        answer
    }

    /// The index of a commit's files, or without one, of the tree's own.
    pub(super) fn files(&self, commit: Option<&str>) -> Files<'_> {
        self.index.at(&self.tracker.tree, commit)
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
