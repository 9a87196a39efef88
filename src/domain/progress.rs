//! How long work reports on itself, since the library never prints.

use std::sync::Arc;

/// A step of some long work. The work is over when `done` reaches `total`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Progress {
    /// What is being done.
    pub task: Task,
    /// How much is done.
    pub done: u64,
    /// How much there is.
    pub total: u64,
}

/// The kinds of long work.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Task {
    /// Fetching the embedding model, counted in bytes.
    Download,
    /// Importing, counted in rows.
    Import,
    /// Making missing vectors, counted in memories.
    Embed,
    /// Scoring, counted in memories.
    Recompute,
    /// Checking against the code, counted in memories. It is mostly over in a moment.
    Check,
    /// Reading history for suggestions, counted in commits.
    Suggest,
    /// Waiting for a coding agent's answers, counted in sentences.
    Recheck,
}

#[derive(Clone, Default)]
pub struct Reporter(pub Option<Arc<dyn Fn(Progress) + Send + Sync>>);

impl Reporter {
    pub fn report(&self, task: Task, done: u64, total: u64) {
        if let Some(listener) = &self.0 {
            listener(Progress { task, done, total });
        }
    }
}
