//! Conflicts, which are kept and shown until a person settles them.

use serde::Serialize;

use crate::domain::disagreement::{Claim, disagreeing_pairs};
use crate::domain::error::Result;
use crate::domain::id::MemoryId;
use crate::domain::record::Record;
use crate::domain::time::Timestamp;
use crate::domain::vocabulary::Difference;
use crate::engmem::Engmem;
use crate::engmem::read::{Inspector, Memory, Neighbour};

const MAX_SUGGESTIONS: usize = 100;

/// What needs settling, and what may.
#[derive(Clone, Debug, Serialize)]
pub struct Conflicts {
    /// The open conflicts.
    pub conflicts: Vec<Conflict>,
    /// Pairs that are nearly the same, but differ in a number or a negation. They change nothing.
    pub suggestions: Vec<Suggestion>,
    /// Whether there are more suggestions than these.
    pub more_suggestions: bool,
}

/// An open conflict.
#[derive(Clone, Debug, Serialize)]
pub struct Conflict {
    /// `contradiction`, `rival_edit`, `rival_successors` for memories that each took the same one's
    /// place, or `cycle` for memories that supersede each other.
    pub kind: String,
    /// Both sides; for rival edits, the one memory.
    pub memories: Vec<Memory>,
}

/// Two memories that may contradict each other.
#[derive(Clone, Debug, Serialize)]
pub struct Suggestion {
    /// What they differ in.
    pub difference: Difference,
    /// The two, older first.
    pub memories: [Neighbour; 2],
}

impl Engmem {
    /// The open conflicts, and pairs that may be conflicts.
    #[doc(hidden)]
    pub fn conflicts(&mut self, now: Timestamp) -> Result<Conflicts> {
        self.inspect(now, |inspector| {
            let mut conflicts = Vec::new();
            for (kind, sides) in inspector.reader.open_conflicts()? {
                conflicts.push(Conflict { kind, memories: inspector.memories(&sides)? });
            }
            let mut suggestions = inspector.suggestions()?;
            let more_suggestions = suggestions.len() > MAX_SUGGESTIONS;
            suggestions.truncate(MAX_SUGGESTIONS);
            Ok(Conflicts { conflicts, suggestions, more_suggestions })
        })
    }
}

impl Inspector<'_> {
    /// One more than are shown, if there are that many.
    fn suggestions(&self) -> Result<Vec<Suggestion>> {
        let (ids, claims): (Vec<MemoryId>, Vec<Claim>) =
            self.reader.live_statements(Claim::of)?.into_iter().unzip();
        let mut suggestions = Vec::new();
        for (one, other, difference) in disagreeing_pairs(&claims).into_iter().rev() {
            let (one, other) = (self.record(&ids[one])?, self.record(&ids[other])?);
            let ends_before = |a: &Record, b: &Record| {
                a.content.valid_until.is_some_and(|until| until <= b.valid_from())
            };
            let are_apart = ends_before(&one, &other)
                || ends_before(&other, &one)
                || one.content.scope != other.content.scope;
            if !are_apart && !self.reader.is_pair_known(&one.id, &other.id)? {
                suggestions.push(Suggestion {
                    difference,
                    memories: [self.neighbour(one)?, self.neighbour(other)?],
                });
            }
            if suggestions.len() > MAX_SUGGESTIONS {
                break;
            }
        }
        Ok(suggestions)
    }
}
