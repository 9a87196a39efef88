//! The one judge of whether a sentence is still true, in a memory as in a document.
//!
//! A sentence has *mentions*. The lines that bore them out when it was written are its *grounds*.
//! Each *rule* holds grounds against today's code, and may give a *sign*, for which there may be a *fix*.

mod argument;
mod assertion;
mod assessment;
mod blame;
mod citing;
mod collection;
mod edit;
mod fixes;
mod follow;
mod fork;
#[cfg(any(test, fuzzing))]
pub mod fuzz;
mod glance;
mod ground;
mod grounding;
mod heir;
mod home;
mod leads;
mod mention;
mod old_line;
mod presence;
mod program;
mod reader;
mod relations;
mod rename;
mod rules;
mod runners;
mod search;
mod sign;
mod surroundings;
#[cfg(test)]
mod tests;
mod versions;
mod written;

use std::collections::HashSet;
use std::sync::{Arc, OnceLock};

use crate::code::keys::Key;
use crate::code::{Snapshots, Tracker};
use crate::domain::fork::Fork;
use crate::parallel::OnceMap;
pub use assertion::{Assertion, assertions, assertions_in, examples_in};
pub use assessment::Case;
pub use citing::{Cited, pin_mentions};
pub use ground::has_ground;
pub use leads::{Anchor, Changes, Lead};
pub use mention::{Citable, Kind as MentionKind, Mention};
pub use written::{Dated, Written};

/// One look at a checkout, for grounds and signs as well as for citations.
pub struct Judge<'a> {
    pub tracker: Tracker<'a>,
    /// Empty if the checkout has all that the default branch has.
    pub forks: &'a [Fork],
    /// By the one commit that each holds.
    snapshots: OnceMap<String, Arc<Snapshots>>,
    versions: OnceLock<Vec<(String, versions::Version)>>,
    /// By its name, whether a program is the repository's own.
    programs: OnceMap<String, bool>,
    /// By a commit, the files that have changed since, and the keys of the code that they lost.
    differing: OnceMap<String, Arc<Vec<String>>>,
    changed_keys: OnceMap<String, Arc<HashSet<Key>>>,
}

impl<'a> Judge<'a> {
    pub fn new(tracker: Tracker<'a>) -> Self {
        Self {
            tracker,
            forks: &[],
            snapshots: OnceMap::default(),
            versions: OnceLock::new(),
            programs: OnceMap::default(),
            differing: OnceMap::default(),
            changed_keys: OnceMap::default(),
        }
    }

    pub fn snapshots_of(&self, commit: &str) -> Arc<Snapshots> {
        let read = || Arc::new(Snapshots::read(&self.tracker.tree, vec![commit.to_owned()]));
        self.snapshots.get_or_init(&commit.to_owned(), read)
    }
}
