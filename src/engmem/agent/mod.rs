//! What a coding agent may do. It writes drafts, and nothing here approves or removes anything.

mod briefing;
mod card;
mod change;
mod session;
mod trajectories;

use super::Engmem;
use super::read::Memory;
use super::write::{Details, NewMemory, Stored, Vouching};
use crate::domain::error::{Error, ErrorKind, Result};
use crate::domain::lifecycle::Action;
use crate::domain::secrets;
use crate::domain::time::Timestamp;
use crate::domain::vocabulary::Status;
pub use briefing::Briefing;
pub use card::{Card, inert_json};
use change::credit;
pub use change::{Finish, NewIntent};
pub use trajectories::{Trajectories, TrajectoryQuery};

const MAX_NAME_CHARS: usize = 64;

/// A coding agent at work. What it does is recorded under its own name, beside the user's.
pub struct Agent<'a>(&'a mut Engmem);

/// What an agent's note has to do with an existing memory.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub enum Proposal {
    /// On approval it takes this memory's place.
    Correction(String),
    /// It cannot be true together with this memory.
    Contradiction(String),
}

/// A short note, written at the end of a piece of work.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Candidate {
    /// The note.
    pub note: NewMemory,
    /// What it corrects or contradicts.
    pub proposal: Option<Proposal>,
}

impl Candidate {
    /// The most characters that it may have.
    pub const MAX_CHARS: usize = 1000;

    /// The length to aim for.
    pub const TARGET_CHARS: usize = 300;

    /// A candidate that stands alone.
    pub fn new(note: NewMemory) -> Self {
        Self { note, proposal: None }
    }
}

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

impl Agent<'_> {
    fn name(&self) -> String {
        self.0.client.clone().unwrap_or_default()
    }

    /// Stores a draft. It counts as the note of `intent`, or else of this agent's open intent.
    pub fn store(
        &mut self,
        new: &NewMemory,
        intent: Option<&str>,
        now: Timestamp,
    ) -> Result<Stored> {
        let intent = intent.map(|id| self.enter(id, now)).transpose()?;
        let own = self.0.own_intents.clone();
        self.0.store_and_then(new, now, |tx, note| credit(tx, note, intent, &own))
    }

    /// Stores a short note as a draft. One that is longer than it should be gets a warning.
    pub fn record_candidate(
        &mut self,
        candidate: &Candidate,
        intent: Option<&str>,
        now: Timestamp,
    ) -> Result<Stored> {
        let (length, target) =
            (candidate.note.statement.trim().chars().count(), Candidate::TARGET_CHARS);
        if length > Candidate::MAX_CHARS {
            return Err(Error::invalid(format!(
                "statement: {length} characters are too many; the limit is {}",
                Candidate::MAX_CHARS
            ))
            .with_hint(format!("say one thing and why, in about {target} characters")));
        }
        // The citations of a correction are taken from the intent's checkout too.
        intent.map(|id| self.enter(id, now)).transpose()?;
        let note = self.0.proposed(candidate, now)?;
        let mut stored = self.store(&note, intent, now)?;
        if length > target {
            stored.warnings.push(format!("the statement has {length} characters; aim for {target} or fewer, since every reader pays for them"));
        }
        Ok(stored)
    }

    /// Records that the agent found the statement still true. That approves nothing, and is refused
    /// if the cited code has changed.
    pub fn validate(&mut self, id: &str, note: Option<&str>, now: Timestamp) -> Result<Memory> {
        let vouching = Vouching { note: note.map(str::to_owned), ..Vouching::default() };
        let validated = self.0.validate(&[id], &vouching, now).map_err(|error| match error.kind() {
            ErrorKind::Stale => error.with_hint("only a person can accept changed code, in `engmem review`; if the statement is now wrong, propose a correction"),
            _ => error,
        })?;
        validated.into_iter().next().map_or_else(|| self.0.show(id, now), Ok)
    }
}

impl Engmem {
    /// The note, with what it takes over from the memory that it corrects or contradicts.
    fn proposed(
        &mut self,
        Candidate { note, proposal }: &Candidate,
        now: Timestamp,
    ) -> Result<NewMemory> {
        let Some(Proposal::Correction(id) | Proposal::Contradiction(id)) = proposal else {
            return Ok(note.clone());
        };
        let old = self.show(id, now)?;
        if matches!(proposal, Some(Proposal::Contradiction(_))) {
            self.inspect(now, |inspector| Action::Contradict.check(&inspector.record(&old.id)?))?;
            return Ok(NewMemory {
                contradicts: Some(old.id.to_string()),
                private: note.private || old.private,
                ..note.clone()
            });
        }
        if !Status::LIVE.contains(&old.status) {
            return Err(Error::invalid(format!(
                "{} is {}, so there is nothing to correct",
                old.short_id, old.status
            ))
            .with_hint("record a new note instead"));
        }
        let heir = NewMemory::in_place_of(&old, &note.statement);
        let or_inherited =
            |own: &Vec<String>, inherited| if own.is_empty() { inherited } else { own.clone() };
        Ok(NewMemory {
            tags: or_inherited(&note.tags, heir.tags),
            citations: or_inherited(&note.citations, heir.citations),
            details: Details {
                kind: note.details.kind.or(heir.details.kind),
                severity: note.details.severity.or(heir.details.severity),
                ..heir.details
            },
            ..heir
        })
    }
}
