//! Sharing through git: exchanging events with `.engmem/log/`. Git itself is only ever asked, never told.

mod intake;
#[cfg(test)]
mod tests;

use std::collections::HashSet;
use std::path::PathBuf;

use serde::Serialize;

use crate::code::{remove_file, replace_file};
use crate::domain::citation::is_within;
use crate::domain::error::{Error, Result};
use crate::domain::event::Event;
use crate::domain::id::MemoryId;
use crate::domain::time::Timestamp;
use crate::embed::Workload;
use crate::engmem::Engmem;
use crate::engmem::embeddings::{fill_backlog, without_vectors};
use crate::formats::log;

const STILL_IN_GIT: &str = "git's history still holds the text of what was committed before it was forgotten; if that was a secret, replace it";

/// What came of an exchange with the log.
#[derive(Clone, Debug, Default, Serialize)]
#[non_exhaustive]
pub struct Synced {
    /// The events that were new to this store.
    pub received: usize,
    /// The files that were written, or in a check, that are missing.
    pub written: Vec<String>,
    /// The files of forgotten memories that were removed, or in a check, that should be.
    pub removed: Vec<String>,
    /// The files that were set aside.
    pub damaged: Vec<DamagedFile>,
    /// The log's files that differ from the checked-out commit.
    pub uncommitted: usize,
    /// Whether git ignores the log, so that the team cannot get it.
    pub ignored: bool,
    /// The open conflicts, rival edits among them.
    pub conflicts: usize,
    /// What could not be done in full.
    pub warnings: Vec<String>,
}

/// A file of the log that could not be taken in. It is left as it is.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct DamagedFile {
    /// Relative to the checkout.
    pub path: String,
    /// The cause.
    pub reason: String,
    /// The next step.
    pub hint: Option<String>,
}

impl std::fmt::Display for DamagedFile {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "{} was set aside: {}", self.path, self.reason)?;
        self.hint.iter().try_for_each(|hint| write!(f, "; {hint}"))
    }
}

impl Engmem {
    /// Takes in every event that the log has, and writes out every shared event that it lacks. With
    /// `check`, no file is changed, and the result says what would be.
    pub fn sync(&mut self, check: bool, now: Timestamp) -> Result<Synced> {
        let intake = self.read_log(true, now)?;
        let mut synced =
            Synced { received: intake.received, damaged: intake.damaged, ..Synced::default() };
        let (missing, forgotten) = self.store.existing()?.read(|reader| {
            let mut wanted = reader.shared_events()?;
            wanted.retain(|(_, event)| !intake.present.contains(event));
            let mut missing: Vec<Event> = Vec::new();
            for events in wanted.chunk_by(|a, b| a.0 == b.0) {
                let ids: HashSet<_> = events.iter().map(|(_, id)| id).collect();
                missing.extend(
                    reader
                        .history(&events[0].0)?
                        .events()
                        .filter(|event| ids.contains(&event.id))
                        .cloned(),
                );
            }
            synced.conflicts = reader.open_conflicts()?.len();
            Ok((missing, HashSet::<MemoryId>::from_iter(reader.shared_tombstones()?)))
        })?;
        // A tombstone is written before the files that it ends are removed.
        for event in &missing {
            synced.written.push(format!("{}/{}", log::FOLDER, log::path_of(event)));
            if !check {
                replace_file(&self.log_file(event)?, log::write(event))?;
            }
        }
        for (path, _) in
            intake.with_text.into_iter().filter(|(_, memory)| forgotten.contains(memory))
        {
            if !check {
                remove_file(&self.checkout.root().join(&path), self.checkout.root())?;
            }
            synced.removed.push(path);
        }
        synced.warnings.extend((!synced.removed.is_empty()).then(|| STILL_IN_GIT.to_owned()));
        synced.ignored = self.checkout.ignores(&format!("{}/00/0.json", log::FOLDER));
        if synced.ignored {
            synced.warnings.push(format!(
                "git ignores {}, so the team will not get it; change .gitignore",
                log::FOLDER
            ));
        }
        let dirty = self.checkout.ask_git(|git| git.dirty_paths()).unwrap_or_default();
        synced.uncommitted = dirty.iter().filter(|path| is_within(path, log::FOLDER)).count();
        let store = self.store.existing()?;
        if !check
            && self.embeddings.slot.is_some()
            && store.read(|reader| reader.count_awaiting_vectors())? > 0
        {
            match self.embeddings.model_for(store, Workload::Sustained)? {
                Ok(model) => drop(fill_backlog(model, store, &self.reporter)?),
                Err(reason) => synced.warnings.push(without_vectors(&reason)),
            }
        }
        Ok(synced)
    }

    /// None if there is no log.
    fn log_folder(&self) -> Result<Option<PathBuf>> {
        let folder = self.checkout.root().join(log::FOLDER);
        if folder.ancestors().take(2).any(|step| step.is_symlink())
            && folder.symlink_metadata().is_ok()
        {
            return Err(Error::invalid(format!("{} is behind a symlink", log::FOLDER))
                .with_hint("make it a plain folder"));
        }
        Ok(Some(folder).filter(|folder| folder.is_dir()))
    }

    pub(crate) fn has_log(&self) -> bool {
        self.checkout.root().join(log::FOLDER).is_dir()
    }

    fn log_file(&self, event: &Event) -> Result<PathBuf> {
        let path = format!("{}/{}", log::FOLDER, log::path_of(event));
        Some(self.checkout.writable(&path)?)
            .filter(|real| *real == self.checkout.root().join(&path))
            .ok_or_else(|| {
                Error::invalid(format!("{path} is behind a symlink"))
                    .with_hint("make it a plain folder")
            })
    }

    /// Puts the tombstones of these memories in place of their files, and says where text remains.
    pub(crate) fn erase_from_log(&mut self, ids: &[MemoryId]) -> Result<Vec<String>> {
        let mut events: Vec<Event> = Vec::new();
        self.store.existing()?.read(|reader| {
            ids.iter().try_for_each(|id| {
                reader.history(id).map(|history| {
                    events.extend(history.events().filter(|event| event.shared).cloned())
                })
            })
        })?;
        if events.is_empty() || self.log_folder()?.is_none() {
            return Ok(Vec::new());
        }
        events.sort_by_key(|event| !event.is_tombstone());
        for event in &events {
            match (self.log_file(event)?, event.is_tombstone()) {
                (file, true) => replace_file(&file, log::write(event))?,
                (file, false) if file.exists() => remove_file(&file, self.checkout.root())?,
                _ => {}
            }
        }
        Ok(vec![
            STILL_IN_GIT.to_owned(),
            format!("commit {} to have the team forget it too", log::FOLDER),
        ])
    }
}
