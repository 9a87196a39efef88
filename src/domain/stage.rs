//! How far an event has come on its way to the team, and so in which checkouts it counts.

use super::time::Timestamp;
pub use super::vocabulary::Stage;

/// What this store knows of an event, beside what the event says. The default is a new one of its own.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Reception {
    pub stage: Stage,
    /// Whether it came from a log file.
    pub is_foreign: bool,
    /// The one branch on which it counts until it is committed, since it was read from a file there.
    pub tie: Option<String>,
    /// Set while its time lies in the future: when that was noticed.
    pub ahead_since: Option<Timestamp>,
}

impl Reception {
    pub fn from_log(stage: Stage) -> Self {
        Self { stage, is_foreign: true, ..Self::default() }
    }

    /// Whether it is only somebody's proposal, which may yet be rewritten.
    pub fn is_replaceable(&self) -> bool {
        self.is_foreign && self.stage == Stage::Proposed
    }

    pub fn counts_everywhere(&self) -> bool {
        self.tie.is_none() && !matches!(self.stage, Stage::Proposed | Stage::Withdrawn)
    }
}
