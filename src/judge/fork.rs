//! Memories that are newer than the checkout. Their code has not gone from it: it has yet to arrive.

use super::Judge;
use super::ground::has_ground;
use crate::code::{Entry, SourceFile, has_text};
use crate::domain::citation::Pin;
use crate::domain::fork::Fork;
use crate::domain::id::MemoryId;
use crate::domain::outlook::GroundLine;

impl<'a> Judge<'a> {
    /// The first fork that this memory is newer than.
    pub fn fork_before(&self, memory: &MemoryId) -> Option<&'a Fork> {
        self.forks.iter().find(|fork| fork.newer.contains(memory))
    }

    pub fn had_pin(&self, fork: &Fork, pin: &Pin) -> bool {
        self.tracker.remembered(&("pin at", &fork.commit, pin), || {
            self.had(fork, &pin.path, |file| pin.lines.is_none() || has_text(file, pin))
        })
    }

    pub fn had_grounds(&self, fork: &Fork, grounds: &[GroundLine]) -> bool {
        let had = |it: &GroundLine| {
            self.had(fork, &it.path, |file| it.is_place() || has_ground(file, it))
        };
        self.tracker.remembered(&("grounds at", &fork.commit, grounds), || grounds.iter().all(had))
    }

    fn had(&self, fork: &Fork, path: &str, test: impl Fn(&SourceFile) -> bool) -> bool {
        match self.tracker.tree.look_at(&fork.commit, path) {
            Entry::Absent | Entry::Barred(_) => false,
            Entry::Text(file) => test(&file),
            Entry::Folder | Entry::Opaque(_) => true,
        }
    }
}
