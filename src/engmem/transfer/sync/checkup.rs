//! What is wrong with a log whose files are each well-formed.

use std::collections::HashSet;

use super::intake::events_from_the_future;
use super::leaks::{self, Leaks};
use super::pass::{Depth, Intake};
use super::report::Gap;
use crate::code::BranchSearch;
use crate::domain::error::Result;
use crate::domain::event::Event;
use crate::domain::time::Timestamp;
use crate::engmem::Engmem;
use crate::store::Reader;

/// What the doctor needs to know of the log.
pub struct LogCheckup {
    /// None outside git, and if git does not answer.
    pub branches: Option<BranchSearch>,
    pub files: usize,
    /// The files that were set aside or follow a gap, in words.
    pub faults: Vec<String>,
    /// The files that hold what looks like a secret, in words.
    pub secrets: Vec<String>,
    pub leaks: Leaks,
    /// Files without a checksum, dates in the future and copies of forgotten text, in words.
    pub doubts: Vec<String>,
}

impl Engmem {
    pub(crate) fn check_log(&mut self, now: Timestamp) -> Result<LogCheckup> {
        let intake = if self.store.is_a_backup() {
            Intake::default()
        } else {
            self.read_log(Depth::Searching, now)?
        };
        let (gaps, future, forgotten) = self.store.read(|reader| {
            let gaps = gaps(reader, &intake, &[])?;
            Ok((gaps, events_from_the_future(reader)?, reader.forgotten_by_others()?))
        })?;
        let files = intake.files.values().flatten();
        let mut secrets: Vec<_> = files
            .filter_map(|file| {
                Some(format!("{} holds what looks like {}", file.path, file.secret?))
            })
            .collect();
        secrets.sort();
        let damaged = intake.damaged.iter().map(ToString::to_string);
        Ok(LogCheckup {
            branches: self.checkout.git().and_then(|git| git.default_branch()).ok(),
            files: intake.files.len(),
            faults: damaged.chain(gaps.iter().map(Gap::to_string)).collect(),
            secrets,
            leaks: self.store.read(|it| leaks::find(&self.checkout, &intake, it))?,
            doubts: [intake.unsigned_in_words(), future, self.copies_of_forgotten(&forgotten)]
                .concat(),
        })
    }
}

/// The gaps that the log would still have with these events in it.
pub(super) fn gaps(reader: &Reader, intake: &Intake, written: &[Event]) -> Result<Vec<Gap>> {
    let written: HashSet<_> = written.iter().map(|event| &event.id).collect();
    let mut gaps = Vec::new();
    for file in intake.files.values().flatten() {
        let is_missing = |id: &&_| !intake.files.contains_key(*id) && !written.contains(id);
        for missing in file.parents.iter().filter(is_missing) {
            if !reader.history(&file.memory)?.is_forgotten() {
                let (path, memory_id) = (file.path.clone(), file.memory.clone());
                gaps.push(Gap { path, memory_id, missing: missing.clone() });
            }
        }
    }
    gaps.sort_by(|a, b| a.path.cmp(&b.path));
    Ok(gaps)
}
