//! Memories that are newer than the checkout. Their code has not gone from it: it has yet to arrive.

use super::assessor::Assessor;
use super::grounding::has_ground;
use crate::code::{Entry, has_text};
use crate::domain::citation::Pin;
use crate::domain::fork::Fork;
use crate::domain::id::MemoryId;
use crate::domain::outlook::GroundLine;

impl<'a> Assessor<'a> {
    /// The first fork that this memory is newer than.
    pub fn fork_before(&self, memory: &MemoryId) -> Option<&'a Fork> {
        self.forks.iter().find(|fork| fork.newer.contains(memory))
    }

    pub fn had_pin(&self, fork: &Fork, pin: &Pin) -> bool {
        self.tracker.remembered(&("pin at", &fork.commit, pin), || {
            match self.tracker.tree.look_at(&fork.commit, &pin.path) {
                Entry::Absent | Entry::Barred(_) => false,
                Entry::Text(file) if pin.lines.is_some() => has_text(&file, pin),
                _ => true,
            }
        })
    }

    pub fn had_grounds(&self, fork: &Fork, grounds: &[GroundLine]) -> bool {
        let had = |ground: &GroundLine| {
            self.file_at(&fork.commit, &ground.path).is_some_and(|file| has_ground(&file, ground))
        };
        self.tracker.remembered(&("grounds at", &fork.commit, grounds), || grounds.iter().all(had))
    }
}
