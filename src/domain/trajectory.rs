//! One cycle of a controlled change: what was meant, and what came of it.

use serde::{Deserialize, Serialize};

use super::id::MemoryId;
use super::scope::Scope;
use super::time::Timestamp;
use super::vocabulary::ChangeOutcome;

/// A change of more lines than this owes a note or a reason.
const TRIVIAL_LINES: usize = 1;

/// An agent's intent to change some files, and how it ended. It stays on this machine.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Trajectory {
    /// `int_` and twelve hex digits.
    pub id: String,
    /// What the agent meant to do.
    pub intent: String,
    /// The files that it meant to touch.
    pub scope: Scope,
    /// The agent's name.
    pub client: String,
    /// The checkout's folder.
    pub checkout: String,
    /// How it ended, or that it has not.
    pub outcome: ChangeOutcome,
    /// When it began.
    pub started_at: Timestamp,
    /// When it counts as abandoned, if it is not finished.
    pub expires_at: Timestamp,
    /// When it was finished.
    pub finished_at: Option<Timestamp>,
    /// What changed. Empty until it is finished.
    #[serde(flatten)]
    pub effects: Effects,
    /// The memories that the agent wrote meanwhile.
    pub notes: Vec<MemoryId>,
    /// Why it wrote none.
    pub reason: Option<String>,
}

/// What happened to the checkout while an intent was open.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Effects {
    /// The files that changed, other than `external_changes`.
    pub changed_files: Vec<String>,
    /// How many of their lines did, blank ones aside.
    pub changed_lines: usize,
    /// Those of the changed files that were not declared.
    pub out_of_scope: Vec<String>,
    /// Files outside the scope that another intent had declared.
    pub external_changes: Vec<String>,
    /// The memories whose cited code it changed or removed.
    pub made_stale: Vec<MemoryId>,
    /// The memories that it put in question, whether or not they cite any code.
    pub affected: Vec<MemoryId>,
}

impl Effects {
    pub(crate) fn is_trivial(&self) -> bool {
        self.changed_files.len() <= 1 && self.changed_lines <= TRIVIAL_LINES
    }

    pub(crate) fn outcome(&self, was_blocked: bool) -> ChangeOutcome {
        if self.changed_files.is_empty() {
            if was_blocked { ChangeOutcome::Blocked } else { ChangeOutcome::Unchanged }
        } else if !self.out_of_scope.is_empty() {
            ChangeOutcome::Violated
        } else if !self.external_changes.is_empty() {
            ChangeOutcome::AcceptedWithExternalChanges
        } else {
            ChangeOutcome::Accepted
        }
    }
}

impl ChangeOutcome {
    /// Those that a person may want to look into.
    pub const ANOMALIES: [Self; 3] = [Self::Violated, Self::Blocked, Self::Abandoned];
}
