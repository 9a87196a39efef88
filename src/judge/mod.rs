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
mod hindsight;
mod home;
mod leads;
mod losses;
mod mention;
mod old_line;
mod presence;
mod program;
mod reach;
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
mod trail;
mod versions;
mod written;

use std::sync::{Arc, OnceLock};

use crate::code::{Snapshots, TracedMap, Tracker};
use crate::domain::fork::Fork;
use crate::parallel::OnceMap;
use crate::recent::Recent;
pub use assertion::{Assertion, assertions, assertions_in, examples_in};
pub use assessment::{Case, MAX_SIGNS};
pub use citing::{Cited, pin_mentions};
pub use ground::has_ground;
pub use leads::{Anchor, Changes, Lead};
pub use mention::{Citable, Kind as MentionKind, Mention};
pub use reach::Reach;
pub use trail::Trail;
pub use written::{Dated, Written};

/// The snapshots of single commits are kept until they name so many files.
const MAX_OLD_FILES: usize = 50_000;

/// One look at a checkout, for grounds and signs as well as for citations.
pub struct Judge<'a> {
    pub tracker: Tracker<'a>,
    /// Empty if the checkout has all that the default branch has.
    pub forks: &'a [Fork],
    /// By the one commit that each holds.
    snapshots: Recent<String, Arc<OnceLock<Arc<Snapshots>>>>,
    versions: OnceLock<Vec<(String, versions::Version)>>,
    /// By its name, whether a program is the repository's own.
    programs: TracedMap<String, bool>,
    /// By a name, whether it is to the letter, and where it must be.
    presence: TracedMap<(String, bool, presence::Scope), bool>,
    /// By the commit that the change starts from.
    reaches: OnceMap<String, Arc<Reach>>,
    hindsight: hindsight::Hindsight,
}

impl<'a> Judge<'a> {
    pub fn new(tracker: Tracker<'a>) -> Self {
        Self {
            tracker,
            forks: &[],
            snapshots: Recent::new(MAX_OLD_FILES, |it| it.get().map_or(1, |it| it.files_named())),
            versions: OnceLock::new(),
            programs: TracedMap::default(),
            presence: TracedMap::default(),
            reaches: OnceMap::default(),
            hindsight: hindsight::Hindsight::default(),
        }
    }

    pub fn snapshots_of(&self, commit: &str) -> Arc<Snapshots> {
        let read = || Arc::new(Snapshots::read(&self.tracker.tree, vec![commit.to_owned()]));
        self.snapshots.get_or_insert(commit.to_owned(), Arc::default()).get_or_init(read).clone()
    }
}
