//! How long work reports on itself, since the library never prints.

use std::sync::{Arc, Mutex, PoisonError};

/// Work on fewer things than this is not reported, unless each is a document.
const WORTH_REPORTING: usize = 20;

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
    /// Checking documents against the code, counted in documents.
    Documents,
    /// Looking for the sentences that a reader should look at, counted in documents or in memories.
    Leads,
    /// Taking in the team's log, counted in files or in folders.
    TakeIn,
    /// Reading history for suggestions, counted in commits.
    Suggest,
    /// Waiting for a coding agent's answers, counted in sentences.
    Recheck,
}

#[derive(Clone, Default)]
pub struct Reporter(pub Option<Arc<dyn Fn(Progress) + Send + Sync>>);

impl Reporter {
    /// Begins some work, and returns what to call, from any thread, for each of its steps.
    pub fn counter(&self, task: Task, total: usize) -> impl Fn() + Sync + use<'_> {
        let counter = Counter { reporter: self, task, total, done: Mutex::new(0) };
        counter.report(0);
        move || counter.step()
    }

    pub fn report(&self, task: Task, done: u64, total: u64) {
        if let Some(listener) = &self.0 {
            listener(Progress { task, done, total });
        }
    }
}

struct Counter<'a> {
    reporter: &'a Reporter,
    task: Task,
    total: usize,
    done: Mutex<usize>,
}

impl Counter<'_> {
    fn step(&self) {
        // The lock keeps the reports in order, so that the last one ends the work.
        let mut done = self.done.lock().unwrap_or_else(PoisonError::into_inner);
        *done += 1;
        self.report(*done);
    }

    fn report(&self, done: usize) {
        if self.total >= WORTH_REPORTING || self.task == Task::Documents {
            self.reporter.report(self.task, done as u64, self.total as u64);
        }
    }
}

/// Work that is broken off is over too.
impl Drop for Counter<'_> {
    fn drop(&mut self) {
        if *self.done.get_mut().unwrap_or_else(PoisonError::into_inner) < self.total {
            self.report(self.total);
        }
    }
}
