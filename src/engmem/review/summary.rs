//! How a repository stands, in a few counts, and what to do next.

use std::collections::BTreeMap;

use serde::Serialize;

use super::queue::QueueRequest;
use crate::domain::error::Result;
use crate::domain::time::Timestamp;
use crate::domain::vocabulary::{Choice, Need};
use crate::engmem::Engmem;
use crate::engmem::mend::Leftovers;

/// What `engmem` says by itself.
#[derive(Debug, Serialize)]
pub struct Summary {
    /// How many memories there are.
    pub memories: usize,
    /// How many items about them wait in the queue, for each reason.
    pub due: BTreeMap<Need, usize>,
    /// How many of the documents' claims are outdated.
    pub claims: usize,
    /// How many items the queue has in all.
    pub items: usize,
    /// How many of those have a fix.
    pub fixable: usize,
    /// What the team does not have yet.
    #[serde(flatten)]
    pub leftovers: Leftovers,
    /// The most useful thing to do.
    pub next: NextStep,
}

/// What a repository needs first.
#[derive(Clone, Copy, Debug, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum NextStep {
    /// Something waits for a person.
    Review,
    /// The log lacks some changes.
    Sync,
    /// The log has files that are not committed.
    Commit,
    /// There are no memories yet.
    Init,
    /// All is in order.
    Nothing,
}

impl Engmem {
    /// None where there is neither a repository nor a store.
    #[doc(hidden)]
    pub fn summary(&mut self, now: Timestamp) -> Result<Option<Summary>> {
        if self.checkout.git().is_err() && !self.has_store() {
            return Ok(None);
        }
        let items = self.queue(&QueueRequest::everything(), now)?.items;
        let (memories, leftovers) = (self.stats()?.counts.memories, self.leftovers(now)?);
        let mut due = BTreeMap::new();
        for item in items.iter().filter(|item| !item.memories.is_empty()) {
            *due.entry(item.reason).or_default() += 1;
        }
        let next = if !items.is_empty() {
            NextStep::Review
        } else if leftovers.unshared > 0 {
            NextStep::Sync
        } else if !leftovers.uncommitted.is_empty() {
            NextStep::Commit
        } else if memories == 0 {
            NextStep::Init
        } else {
            NextStep::Nothing
        };
        Ok(Some(Summary {
            memories,
            claims: items.iter().map(|item| item.claims.len()).sum(),
            items: items.len(),
            due,
            fixable: items.iter().filter(|item| item.choices().contains(&Choice::Fix)).count(),
            leftovers,
            next,
        }))
    }
}
