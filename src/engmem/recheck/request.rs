//! What a recheck is asked, and what it answers.

use serde::Serialize;

use super::question::Question;

/// Which sentences are wanted.
#[derive(Clone, Debug, Default)]
pub struct RecheckRequest {
    /// Keep to the change since this revision, uncommitted work included.
    pub since: Option<String>,
    /// The most items to return.
    pub limit: Option<usize>,
    /// Leave out private memories, and the documents that git does not track.
    pub shared_only: bool,
    /// Leave out those of which an agent has said that it cannot tell.
    pub unread_only: bool,
    /// Keep to what the changes to these files did.
    pub changed: Option<Vec<String>>,
}

/// The sentences that need reading.
#[derive(Clone, Debug, Default, Serialize)]
pub struct Recheck {
    /// The likeliest first.
    pub items: Vec<Question>,
    /// How many there are in all.
    pub total: usize,
    /// How many more are left out because they are private.
    pub withheld: usize,
    /// The commit from which changes were counted, if one was given.
    pub since: Option<String>,
    /// What could not be looked at, and why.
    pub warnings: Vec<String>,
}
