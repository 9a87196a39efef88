//! What a person's repairs still need before the team has them.

use serde::Serialize;

use crate::code::Git;
use crate::domain::citation::is_within;
use crate::domain::error::Result;
use crate::domain::time::Timestamp;
use crate::engmem::Engmem;
use crate::formats::log;

/// The work that is still on this machine alone.
#[derive(Debug, Default, Serialize)]
pub struct Leftovers {
    /// The files that were changed through this `Engmem`, and the log's folder, if they are not committed.
    pub uncommitted: Vec<String>,
    /// How many memories have changes that `sync` would write to the team's log.
    pub unshared: usize,
}

impl Engmem {
    /// Without a log, the team shares no memories, and none is counted.
    #[doc(hidden)]
    pub fn leftovers(&mut self, now: Timestamp) -> Result<Leftovers> {
        let has_log = self.has_log();
        if !has_log && self.rewritten.is_empty() {
            return Ok(Leftovers::default());
        }
        let dirty = self.checkout.ask_git(Git::dirty_paths).unwrap_or_default();
        let places = self.rewritten.iter().map(String::as_str).chain([log::FOLDER]);
        let uncommitted = places.filter(|place| dirty.iter().any(|path| is_within(path, place)));
        let uncommitted = uncommitted.map(String::from).collect();
        let unshared = if has_log { self.sync(true, now)?.shared.len() } else { 0 };
        Ok(Leftovers { uncommitted, unshared })
    }
}
