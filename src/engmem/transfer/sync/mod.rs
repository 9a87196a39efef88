//! Sharing through git: exchanging events with `.engmem/log/`. Git itself is only ever asked, never told.

mod checkup;
mod folders;
mod fork;
mod intake;
mod landing;
mod leaks;
mod log_folder;
mod moves;
mod outbox;
mod own_commits;
mod pass;
mod report;
mod stamp;
#[cfg(test)]
mod tests;

use std::collections::{HashMap, HashSet};

use crate::code::{Git, remove_file};
use crate::domain::citation::is_within;
use crate::domain::error::Result;
use crate::domain::event::Event;
use crate::domain::id::{EventId, MemoryId};
use crate::domain::time::Timestamp;
use crate::engmem::Engmem;
use crate::engmem::embeddings::without_vectors;
use crate::formats::log;
use crate::store::Reader;
pub use checkup::LogCheckup;
pub use intake::LogState;
use outbox::Outbox;
pub use pass::DamagedFile;
use pass::{Depth, Intake};
pub use report::{Gap, Outgoing, Synced};

const STILL_IN_GIT: &str = "git's history still holds the text of what was committed before it was forgotten; if that was a secret, replace it";

impl Engmem {
    /// Takes in every event that the log has, and writes out those of this clone's shared events
    /// that belong in it. With `check`, no file is changed, and the result says what would be.
    pub fn sync(&mut self, check: bool, now: Timestamp) -> Result<Synced> {
        // Only git can say what may leave.
        self.checkout.git().ok().map(Git::works).transpose()?;
        let intake = self.read_log(Depth::Thorough, now)?;
        // The grounds of code that was committed with its memory can follow at any time, and fail no check.
        let mut withheld = self.share_withheld_code(!check, now)?;
        let mut outbox = self.outbox(&intake)?;
        let unsent = self.store.read(|reader| outbox.unsent(reader))?;
        if !check && self.restate(&unsent, now)? {
            // Restating may have withheld more, which is to be named too.
            withheld = self.share_withheld_code(false, now)?;
            outbox = self.outbox(&intake)?;
        }
        let mut synced = self.store.read(|reader| {
            let mut synced = plan(reader, &intake, &outbox)?;
            for (memory, why) in withheld {
                let kinds = vec!["cited".into()];
                synced.kept_back.push(Outgoing::new(reader, &memory, kinds, Some(why))?);
            }
            Ok(synced)
        })?;
        if !check {
            // A tombstone is written before the files that it ends are removed.
            synced.warnings.extend(self.write_to_log(&outbox.to_write)?);
            let root = self.checkout.root();
            synced.removed.iter().try_for_each(|path| remove_file(&root.join(path), root))?;
            synced.warnings.extend(self.embed_what_came_in()?);
        }
        let forgotten = self.store.read(|reader| reader.forgotten_by_others())?;
        synced.warnings.extend(self.copies_of_forgotten(&forgotten));
        synced.ignored = self.checkout.ignores(&format!("{}/00/0.json", log::FOLDER));
        if synced.ignored {
            synced.warnings.push(format!(
                "git ignores {}, so the team will not get it; change .gitignore",
                log::FOLDER
            ));
        }
        let dirty = self.checkout.ask_git(|git| git.dirty_paths()).unwrap_or_default();
        synced.uncommitted = dirty.iter().filter(|path| is_within(path, log::FOLDER)).count();
        Ok(synced)
    }

    fn outbox(&mut self, intake: &Intake) -> Result<Outbox> {
        self.store.read(|reader| Outbox::of(reader, &self.checkout, intake))
    }

    /// Returns why it could not be done, if so.
    fn embed_what_came_in(&mut self) -> Result<Option<String>> {
        let store = self.store.existing()?;
        if !self.embeddings.are_on() {
            return Ok(None);
        }
        Ok(self.embeddings.catch_up(store, &self.reporter)?.err().map(|why| without_vectors(&why)))
    }

    /// Puts the tombstones of these memories in place of their files, and says where text remains.
    pub(crate) fn erase_from_log(&mut self, ids: &[MemoryId]) -> Result<Vec<String>> {
        let events = self.store.read(|reader| {
            ids.iter().map(|id| reader.stored_events(id)).collect::<Result<Vec<_>>>()
        })?;
        let shared = events.into_iter().flatten().filter(|event| event.shared);
        let (mut tombstones, with_text): (Vec<_>, Vec<_>) = shared.partition(Event::is_tombstone);
        tombstones.retain(|event| !event.reception.is_foreign);
        if tombstones.is_empty() || self.log_folder()?.is_none() {
            return Ok(Vec::new());
        }
        self.write_to_log(&tombstones)?;
        for event in &with_text {
            let file = Some(self.log_file(event)?).filter(|file| file.exists());
            file.iter().try_for_each(|file| remove_file(file, self.checkout.root()))?;
        }
        Ok(vec![
            STILL_IN_GIT.to_owned(),
            format!("commit {} to have the team forget it too", log::FOLDER),
        ])
    }
}

fn plan(reader: &Reader, intake: &Intake, outbox: &Outbox) -> Result<Synced> {
    let (private, drafts) = reader.count_unshared()?;
    let removed = forgotten_files(reader, intake, outbox)?;
    let mut warnings = intake.unsigned_in_words();
    warnings.extend(intake::events_from_the_future(reader)?);
    warnings.extend((!removed.is_empty()).then(|| STILL_IN_GIT.to_owned()));
    Ok(Synced {
        received: intake.received,
        written: outbox.to_write.iter().map(log::path_of).collect(),
        shared: Outgoing::of(reader, outbox.to_write.iter().map(|event| (event, None)))?,
        kept_back: Outgoing::of(
            reader,
            outbox.kept_back.iter().map(|(event, why)| (event, Some(why))),
        )?,
        private,
        drafts,
        removed,
        damaged: intake.damaged.clone(),
        gaps: checkup::gaps(reader, intake, &outbox.to_write)?,
        conflicts: reader.open_conflicts()?.len(),
        warnings,
        ..Synced::default()
    })
}

/// The files that hold text of forgotten memories. A file that git tracks goes only together with
/// the tombstone, so that no commit removes it without saying why.
fn forgotten_files(reader: &Reader, intake: &Intake, outbox: &Outbox) -> Result<Vec<String>> {
    let written: HashSet<&EventId> = outbox.to_write.iter().map(|event| &event.id).collect();
    let mut has_tombstone_here = HashMap::<MemoryId, bool>::new();
    for (memory, tombstone) in reader.shared_tombstones()? {
        let is_here = intake.files.contains_key(&tombstone) || written.contains(&tombstone);
        *has_tombstone_here.entry(memory).or_default() |= is_here;
    }
    let mut paths: Vec<_> = intake
        .files
        .iter()
        .filter_map(|(event, file)| {
            let file = file.as_ref().filter(|file| !file.is_tombstone)?;
            let goes = *has_tombstone_here.get(&file.memory)? || !outbox.tracked.contains(event);
            goes.then(|| file.path.clone())
        })
        .collect();
    paths.sort();
    Ok(paths)
}
