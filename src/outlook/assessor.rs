//! One look at a checkout.

use std::sync::Arc;

use crate::code::{Shelf, SourceFile, Tracker};
use crate::domain::fork::Fork;

/// One look at a checkout, for grounds and signs as well as for citations.
pub struct Assessor<'a> {
    pub tracker: Tracker<'a>,
    /// None if the checkout has all that the default branch has.
    pub forks: &'a [Fork],
}

impl<'a> Assessor<'a> {
    pub fn new(tracker: Tracker<'a>) -> Self {
        Self { tracker, forks: &[] }
    }

    /// Outside git nothing shows what is shared, so no file is searched for grounds.
    pub(super) fn is_tracked(&self, path: &str) -> bool {
        self.tracker.checkout().git().is_ok() && self.tracker.tree.tracks(path)
    }

    pub(super) fn file_at(&self, commit: &str, path: &str) -> Option<Arc<SourceFile>> {
        self.tracker.tree.look_at(commit, path).file().cloned()
    }

    /// The files that can bear a statement out: of a commit, or without one, of the tree itself.
    pub(super) fn evidence(&self, commit: Option<&str>) -> Arc<Shelf> {
        self.tracker.index.evidence(&self.tracker.tree, commit)
    }
}
