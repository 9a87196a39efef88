//! What a coding agent is told, and what it may do. It writes drafts and proposals, and nothing
//! here approves or removes anything of a person's.

mod answer;
mod briefing;
mod card;
mod change;
mod consult;
mod correction;
mod instructions;
mod marks;
mod news;
mod offer;
mod overview;
mod own_work;
mod proposal;
mod session;
mod shell;
mod trajectories;

use super::Engmem;
use super::read::{Found, Memory, Reach, Search};
use super::user::UserSettings;
use super::write::{NewMemory, Stored, Transaction, Vouching};
use crate::domain::error::{Error, ErrorKind, Result};
use crate::domain::id::MemoryId;
use crate::domain::lifecycle::Action;
use crate::domain::proposal::MAX_NOTE_CHARS;
use crate::domain::secrets;
use crate::domain::time::Timestamp;
pub use answer::{Answered, Reply};
pub use briefing::Briefing;
pub use card::{Card, inert_json};
pub use change::NewIntent;
use change::credit;
pub use consult::{Consultation, Consulted};
pub use offer::Offer;
pub use proposal::{Corrected, Correction};
pub use session::Session;
pub use shell::{Ending, ShellRun};
pub use trajectories::{Trajectories, TrajectoryQuery};

const MAX_NAME_CHARS: usize = 64;

/// The length that a note should keep to.
const TARGET_CHARS: usize = 300;

/// A coding agent at work. What it does is recorded under its own name, beside the user's.
pub struct Agent<'a>(&'a mut Engmem);

impl Engmem {
    /// Acts as the coding agent of this name, for as long as the result lives.
    #[doc(hidden)]
    pub fn as_agent(&mut self, client: &str) -> Agent<'_> {
        let plain = secrets::mask(client.trim());
        let name: String = plain.chars().filter(|c| !c.is_control()).take(MAX_NAME_CHARS).collect();
        self.client = Some(if name.is_empty() { "agent".into() } else { name });
        Agent(self)
    }
}

impl Drop for Agent<'_> {
    fn drop(&mut self) {
        self.0.client = None;
    }
}

fn check_length(statement: &str) -> Result<usize> {
    match statement.trim().chars().count() {
        length @ ..=MAX_NOTE_CHARS => Ok(length),
        length => Err(Error::invalid(format!(
            "statement: {length} characters are too many; the limit is {MAX_NOTE_CHARS}"
        ))
        .with_hint(format!("say one thing and why, in about {TARGET_CHARS} characters"))),
    }
}

impl Agent<'_> {
    fn name(&self) -> String {
        self.0.client.clone().unwrap_or_default()
    }

    /// Searches, but other repositories' stores only if the user allows it.
    pub fn find(&mut self, search: &Search, now: Timestamp) -> Result<Found> {
        if search.reach.everywhere {
            UserSettings::check_agents_reach()?;
        }
        self.0.find(search, now)
    }

    /// One memory, from as far as the agent may search.
    pub fn show(&mut self, id: &str, reach: Reach, now: Timestamp) -> Result<Memory> {
        let everywhere = UserSettings::check_agents_reach().is_ok();
        self.0.show_from_anywhere(id, &Reach { everywhere, ..reach }, now)
    }

    /// Stores a draft. It counts as the note of `intent`, or else of this agent's open intent.
    pub fn store(
        &mut self,
        new: &NewMemory,
        intent: Option<&str>,
        now: Timestamp,
    ) -> Result<Stored> {
        self.store_and_then(new, intent, now, |_, _| Ok(()))
    }

    fn store_and_then(
        &mut self,
        new: &NewMemory,
        intent: Option<&str>,
        now: Timestamp,
        last_step: impl FnOnce(&Transaction, &MemoryId) -> Result<()>,
    ) -> Result<Stored> {
        let intent = intent.map(|id| self.enter(id, now)).transpose()?;
        let own = self.0.own_intents.clone();
        self.0.store_and_then(new, now, |tx, note| {
            credit(tx, note, intent, &own)?;
            last_step(tx, note)
        })
    }

    /// Stores a short note as a draft. One that is longer than it should be gets a warning.
    pub fn record_candidate(
        &mut self,
        note: &NewMemory,
        intent: Option<&str>,
        now: Timestamp,
    ) -> Result<Stored> {
        self.record(note, intent, now, |_, _| Ok(()))
    }

    fn record(
        &mut self,
        note: &NewMemory,
        intent: Option<&str>,
        now: Timestamp,
        last_step: impl FnOnce(&Transaction, &MemoryId) -> Result<()>,
    ) -> Result<Stored> {
        let length = check_length(&note.statement)?;
        let mut stored = self.store_and_then(note, intent, now, last_step)?;
        if length > TARGET_CHARS {
            stored.warnings.push(format!("the statement has {length} characters; aim for {TARGET_CHARS} or fewer, since every reader pays for them"));
        }
        Ok(stored)
    }

    /// Stores a draft that cannot be true together with a memory.
    pub fn contradict(
        &mut self,
        id: &str,
        note: &NewMemory,
        intent: Option<&str>,
        now: Timestamp,
    ) -> Result<Stored> {
        let old =
            self.0.inspect(now, |inspector| inspector.record(&inspector.reader.resolve(id)?))?;
        Action::Contradict.check(&old)?;
        let (contradicts, private) = (Some(old.id.to_string()), note.private || old.is_private());
        self.record_candidate(&NewMemory { contradicts, private, ..note.clone() }, intent, now)
    }

    /// Records that the agent found the statement still true. That approves nothing, and is refused
    /// if the cited code has changed.
    pub fn validate(&mut self, id: &str, note: Option<&str>, now: Timestamp) -> Result<Memory> {
        let vouching = Vouching { note: note.map(str::to_owned), ..Vouching::default() };
        let validated = self.0.validate(&[id], &vouching, now).map_err(|error| match error.kind() {
            ErrorKind::Stale => error.with_hint("only a person can accept changed code; use manage_engineering_memory with propose_still_true, or with propose_correction if the statement is now wrong"),
            _ => error,
        })?;
        validated.into_iter().next().map_or_else(|| self.0.show(id, now), Ok)
    }
}
