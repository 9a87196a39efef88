//! Where the checked-out branch parted from another, and what has been learned there since.

use std::collections::HashSet;

use serde::{Deserialize, Serialize};

use super::id::MemoryId;

#[derive(Serialize, Deserialize)]
pub struct Fork {
    /// The last commit that the two have in common.
    pub commit: String,
    /// The other branch's name.
    pub branch: String,
    /// The memories that have since been given words or code there.
    pub newer: HashSet<MemoryId>,
}

impl Fork {
    /// Why such a memory cannot be checked here.
    pub fn reason(&self) -> String {
        format!(
            "it is newer than this checkout, which has yet to merge its code from {}",
            self.branch
        )
    }
}
