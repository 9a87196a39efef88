//! What an agent proposes to do about an active memory. Only a person can carry it out.

use std::ops::Range;

use serde::{Deserialize, Serialize};

use super::splice::{Splice, disjoint, spliced};
use super::vocabulary::Remedy;

/// An agent cannot write a longer note, and so cannot say all that a longer one says.
pub const MAX_NOTE_CHARS: usize = 1000;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Proposal {
    pub action: Remedy,
    /// Of the statement that the agent read.
    pub revision: String,
    /// A digest of how the code stood to it then.
    pub code: String,
    /// For a correction. They do not overlap.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub passages: Vec<Replacement>,
    /// For a correction: more code to cite.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub cite: Vec<String>,
    /// The ids of the citations to drop.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub uncite: Vec<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub note: Option<String>,
}

/// New words for one passage of a statement.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Replacement {
    /// The passage. It stands once in the statement.
    pub old: String,
    /// What is to take its place.
    pub new: String,
}

/// The statement with these passages replaced.
pub fn corrected(statement: &str, passages: &[Replacement]) -> String {
    let splice = |it: &Replacement| Some(Splice::new(it.place(statement)?, &it.new));
    spliced(statement, &disjoint(passages.iter().filter_map(splice)))
}

impl Replacement {
    pub(crate) fn place(&self, statement: &str) -> Option<Range<usize>> {
        statement.find(&self.old).map(|start| start..start + self.old.len())
    }
}
