//! `health --fix`: fixing each memory until it settles, in one edit.

use std::collections::HashSet;

use super::apply::{Fixed, Fixing};
use super::mending::Mending;
use crate::domain::error::Result;
use crate::domain::fix::{MAX_PASSES, applicable, edits_of};
use crate::domain::outlook::Sign;
use crate::domain::splice::spliced;
use crate::domain::time::Timestamp;
use crate::domain::vocabulary::Applicability;
use crate::engmem::Engmem;
use crate::engmem::read::{Examined, HealthCheck, Inspector, Memory};

impl Engmem {
    /// Fixes the memories that a health check lists, with the files that they were imported from.
    pub(crate) fn fix_memories(
        &mut self,
        check: &HealthCheck,
        fixing: Fixing,
        now: Timestamp,
    ) -> Result<Fixed> {
        let mending = self.mending_of_memories(check, fixing.least, now)?;
        self.carry_out(mending, fixing.dry_run, now)
    }

    /// Fixes the files of the notes that have been read into a store of their own.
    pub(crate) fn fix_in_place(
        &mut self,
        notes: &mut Self,
        check: &HealthCheck,
        fixing: Fixing,
        now: Timestamp,
    ) -> Result<Fixed> {
        let mending = notes.mending_of_memories(check, fixing.least, now)?;
        self.carry_out(mending.of_files_alone(), fixing.dry_run, now)
    }

    fn mending_of_memories(
        &mut self,
        check: &HealthCheck,
        least: Applicability,
        now: Timestamp,
    ) -> Result<Mending> {
        let mut entries = self.health(check, now)?.entries;
        entries.retain(|entry| entry.signs.iter().any(|sign| sign.fix.is_some()));
        let mut mending = Mending::default();
        self.inspect(now, |inspector| {
            for entry in &entries {
                let memory = inspector.memory(&entry.memory_id)?;
                let is_listed =
                    |sign: &Sign| entry.signs.iter().any(|it| it.change() == sign.change());
                let is_wanted = |sign: &Sign| check.since.is_none() || is_listed(sign);
                let (text, count) = inspector.settled(&memory, least, is_wanted)?;
                if count > 0 && !text.trim().is_empty() {
                    match mending.set_statement(&inspector.tracker.tree, &memory, text, false) {
                        Ok(()) => mending.count += count,
                        Err(error) => mending.left.push(error),
                    }
                }
            }
            Ok(())
        })?;
        Ok(mending)
    }
}

impl Inspector<'_> {
    /// A statement after all its fixes, and how many those were.
    fn settled(
        &self,
        memory: &Memory,
        least: Applicability,
        is_wanted: impl Fn(&Sign) -> bool,
    ) -> Result<(String, usize)> {
        let earlier = self.earlier(&memory.id)?;
        // Grounds that have to be inferred are inferred for the old words.
        let mut record = Examined::new(self.record(&memory.id)?, &earlier, self.judge, true).record;
        let (mut signs, mut new_words, mut count) = (memory.signs.clone(), HashSet::new(), 0);
        for _ in 0..MAX_PASSES {
            // The grounds are still the old words', and a new value may be another setting's old one.
            let fixes = signs.iter().filter(|sign| is_wanted(sign)).flat_map(|sign| &sign.fix);
            let fixes = applicable(
                fixes.filter(|fix| fix.old.is_empty() || !new_words.contains(&fix.old)),
                least,
            );
            if fixes.is_empty() {
                break;
            }
            count += fixes.len();
            new_words.extend(fixes.iter().map(|fix| fix.new.clone()));
            record.content.statement = spliced(&record.content.statement, &edits_of(&fixes));
            signs = Examined::new(record.clone(), &earlier, self.judge, true).assessment.signs;
        }
        Ok((record.content.statement, count))
    }
}
