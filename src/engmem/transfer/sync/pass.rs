//! One look at the log and at the branches: what it works with, and what it finds.

use std::collections::HashMap;

use serde::{Deserialize, Serialize};

use crate::code::{BranchSearch, Checkout, DefaultBranch};
use crate::domain::error::{Error, Result};
use crate::domain::event::Event;
use crate::domain::id::{EventId, MemoryId};
use crate::domain::progress::Reporter;
use crate::domain::time::Timestamp;
use crate::store::{Store, Writer};

/// A file of the log that could not be taken in. It is left as it is.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct DamagedFile {
    /// Relative to the checkout.
    pub path: String,
    /// The cause.
    pub reason: String,
    /// The next step.
    pub hint: Option<String>,
}

impl std::fmt::Display for DamagedFile {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "{} was set aside: {}", self.path, self.reason)?;
        self.hint.iter().try_for_each(|hint| write!(f, "; {hint}"))
    }
}

/// What git last said of the branches.
#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct BranchState {
    pub search: BranchSearch,
    /// Of the refs that the search rests on, from before it.
    pub stamp: String,
    /// Of the worktrees' commits, from before this clone's events were last looked for in them.
    pub commits_stamp: String,
}

/// A file of the checkout's log that was read.
pub struct LogFile {
    pub path: String,
    pub memory: MemoryId,
    pub parents: Vec<EventId>,
    pub is_tombstone: bool,
    /// What a secret in it looks like by today's rules, if that was asked.
    pub secret: Option<&'static str>,
}

#[derive(Default)]
pub struct Intake {
    pub received: usize,
    pub damaged: Vec<DamagedFile>,
    /// The files that were taken without a checksum.
    pub unsigned: Vec<String>,
    /// The memories whose tombstones have just come to count.
    pub erased: Vec<MemoryId>,
    /// Whether an event from the future has just been met.
    pub met_the_future: bool,
    /// Whether a writer was in the way.
    pub is_behind: bool,
    /// The events of the files that were opened. A damaged file has the one that its name promises.
    pub files: HashMap<EventId, Option<LogFile>>,
    /// None outside git, and if git has never answered.
    pub branches: Option<BranchState>,
}

impl Intake {
    pub fn default_branch(&self) -> Option<&DefaultBranch> {
        self.branches.as_ref()?.search.found.as_ref()
    }

    pub fn set_aside(&mut self, path: &str, error: &Error) {
        self.damaged.push(DamagedFile {
            path: path.to_owned(),
            reason: error.to_string(),
            hint: error.hint().map(str::to_owned),
        });
    }

    pub fn note_landing(&mut self, event: &Event) {
        self.erased.extend(event.erases().then(|| event.memory.clone()));
    }
}

#[derive(Clone, Copy, PartialEq)]
pub enum Depth {
    /// Takes every shortcut, and never waits for a writer.
    Quick,
    /// Opens every file.
    Thorough,
    /// The same, and looks for secrets in all that they hold.
    Searching,
}

pub struct Pass<'a> {
    pub checkout: &'a Checkout,
    pub store: &'a mut Store,
    /// What tells this repository from others that use the same store.
    pub reporter: &'a Reporter,
    pub repository: String,
    pub depth: Depth,
    pub now: Timestamp,
    pub intake: Intake,
}

impl Pass<'_> {
    /// `work` returns the memories to derive again. False if a writer was in the way.
    pub fn write(&mut self, work: impl FnOnce(&Writer) -> Result<Vec<MemoryId>>) -> Result<bool> {
        let work = |writer: &Writer| writer.derive_each(work(writer)?);
        match self.depth {
            Depth::Thorough => self.store.write(work).map(|()| true),
            Depth::Quick | Depth::Searching => Ok(self.store.write_if_free(work).is_ok()),
        }
    }
}
