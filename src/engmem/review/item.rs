//! An item of the queue: a memory, a conflict or a document's claim.

use std::collections::HashSet;

use itertools::Itertools;
use serde::Serialize;

use super::seen::Seen;
use crate::domain::fix::Fix;
use crate::domain::id::{MemoryId, digest};
use crate::domain::outlook::Sign;
use crate::domain::vocabulary::{Applicability, Choice, Need};
use crate::engmem::check::CheckedClaim;
use crate::engmem::read::Memory;

/// One thing to decide.
#[derive(Clone, Debug, Serialize)]
pub struct Pending {
    /// The most pressing reason.
    pub reason: Need,
    /// The memory, or both sides of a conflict, the older first.
    pub memories: Vec<Memory>,
    /// With a memory, the claims of the file that it was imported from. Without one, a claim each
    /// time that its document makes it.
    pub claims: Vec<CheckedClaim>,
    /// The agent that has read the code, and calls it still true.
    pub called_true_by: Option<String>,
}

impl Pending {
    pub(crate) fn new(reason: Need, memories: Vec<Memory>, claims: Vec<CheckedClaim>) -> Self {
        Self { reason, memories, claims, called_true_by: None }
    }

    /// Its memories' ids, or else its claim's.
    pub fn ids(&self) -> Vec<String> {
        ids_of(self.memories.iter().map(|memory| &memory.id), &self.claims)
    }

    /// Its claim, if it has no memory.
    pub fn claim(&self) -> Option<&CheckedClaim> {
        self.claims.first().filter(|_| self.memories.is_empty())
    }

    /// Its words with its fixes filled in, to edit.
    pub fn correction(&self) -> Option<String> {
        match self.memories.first() {
            Some(memory) => memory.correction().or_else(|| Some(memory.statement.clone())),
            None => self.claims.first()?.correction(),
        }
    }

    /// What [`QueueRequest::passed`](super::QueueRequest::passed) calls it.
    pub fn mark(&self) -> String {
        mark_of(self.ids())
    }

    /// What a decision about it must name.
    pub fn seen(&self) -> Vec<Seen> {
        let claims = self.claims.iter().map(CheckedClaim::seen).dedup();
        self.memories.iter().map(Memory::seen).chain(claims).collect()
    }

    /// What can be done with it, unless it is a conflict.
    pub fn choices(&self) -> Vec<Choice> {
        let of_claims = self.claims.iter().flat_map(CheckedClaim::choices).unique();
        let Some(memory) = self.memories.first() else { return of_claims.collect() };
        of_claims.filter(|it| *it == Choice::Fix).chain(memory.choices()).unique().collect()
    }

    /// Whether it can be given this answer.
    pub fn takes(&self, choice: Choice) -> bool {
        self.choices().contains(&choice) || self.memories.iter().any(|it| it.takes(choice))
    }

    /// What speaks against it, each change once.
    pub fn signs(&self) -> impl Iterator<Item = &Sign> {
        let of_memories = self.memories.iter().flat_map(|memory| &memory.signs);
        of_memories.chain(self.claims.iter().flat_map(|it| &it.signs)).unique_by(|it| it.change())
    }

    /// What the choice to fix it would apply.
    pub fn fixes(&self) -> Vec<&Fix> {
        let memories = self.memories.iter().filter(|memory| memory.takes(Choice::Fix));
        let of_claims = self.claims.iter().flat_map(|claim| claim.fixes(Applicability::Unsafe));
        let all = memories.flat_map(Memory::fixes).chain(of_claims);
        all.unique_by(|fix| (&fix.old, &fix.new)).collect()
    }

    /// Its claims that say more than its memory's signs do.
    pub fn further_claims(&self) -> Vec<&CheckedClaim> {
        let signs = self.memories.iter().flat_map(|memory| &memory.signs);
        let known: HashSet<_> = signs.map(Sign::change).collect();
        let is_news =
            |claim: &&CheckedClaim| claim.signs.iter().any(|it| !known.contains(&it.change()));
        self.claims.iter().filter(is_news).collect()
    }
}

pub fn ids_of<'i>(
    memories: impl Iterator<Item = &'i MemoryId>,
    claims: &[CheckedClaim],
) -> Vec<String> {
    let ids: Vec<_> = memories.map(MemoryId::to_string).collect();
    if ids.is_empty() { claims.iter().take(1).map(CheckedClaim::id).collect() } else { ids }
}

pub fn mark_of(mut ids: Vec<String>) -> String {
    ids.sort_unstable();
    digest(&ids.iter().map(String::as_str).collect::<Vec<_>>())[..8].to_owned()
}
