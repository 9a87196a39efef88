//! Backups, which are kept outside the clone.

use std::cmp::Reverse;
use std::collections::HashSet;
use std::fs;
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use chrono::NaiveDateTime;
use serde::Serialize;

use super::kinship::Kinship;
use crate::domain::error::{Error, Result};
use crate::domain::id::{EventId, MemoryId};
use crate::domain::time::Timestamp;
use crate::engmem::Engmem;
use crate::files;
use crate::lock::hold_lock;
use crate::store::{Copy, sibling};

/// How many of each sort are kept.
const KEPT: usize = 7;

/// A partial copy that is older than this was left by a process that was killed.
const ABANDONED: Duration = Duration::from_secs(86_400);

/// What `restore` replaced. These are never rotated, and never put back unasked.
pub const REPLACED: &str = "replaced";

/// A copy of the store.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Backup {
    /// Its file.
    pub path: String,
    /// When the file was written.
    pub written_at: Option<Timestamp>,
    /// Its size.
    pub bytes: u64,
    /// The memories in it.
    pub memories: usize,
    /// The events in it.
    pub events: usize,
    /// Why it cannot be read, if it cannot.
    pub error: Option<Error>,
    /// Orders the backups of one second.
    #[serde(skip)]
    modified_at: Option<Timestamp>,
}

impl Backup {
    pub(crate) fn at(file: &Path) -> Self {
        let size = Copy::open(file).and_then(|copy| copy.size());
        let modified_at = files::modified_at(file);
        let (memories, events) = size.clone().unwrap_or_default();
        Self {
            path: file.display().to_string(),
            written_at: time_in_name(file).or(modified_at),
            modified_at,
            bytes: file.metadata().map_or(0, |it| it.len()),
            memories,
            events,
            error: size.err(),
        }
    }

    pub(crate) fn is_of_sort(&self, sort: &str) -> bool {
        Path::new(&self.path)
            .file_name()
            .is_some_and(|name| name.to_string_lossy().starts_with(sort))
    }
}

/// A name in `folder` that no file has.
pub fn new_name(folder: &Path, sort: &str, now: Timestamp) -> PathBuf {
    let time = format!("{:.19}", now.to_string()).replace(':', "");
    let name = |number: usize| {
        folder.join(if number == 1 {
            format!("{sort}-{time}.db")
        } else {
            format!("{sort}-{time}-{number}.db")
        })
    };
    (1..).map(name).find(|file| !file.exists()).unwrap_or_default()
}

/// The time that `new_name` put there, which unlike the file's own survives a copy.
fn time_in_name(file: &Path) -> Option<Timestamp> {
    let (_, rest) = file.file_name()?.to_str()?.split_once('-')?;
    let (time, _) = NaiveDateTime::parse_and_remainder(rest, "%Y-%m-%dT%H%M%S").ok()?;
    Timestamp::from_unix_ms(time.and_utc().timestamp_millis())
}

impl Engmem {
    /// Copies the store to a new file, by default among its backups, and reads the copy back.
    /// Others may go on writing meanwhile.
    pub fn backup(&mut self, to: Option<&Path>, now: Timestamp) -> Result<Backup> {
        if !self.store.exists() {
            return Err(Error::not_found(format!(
                "there is no store at {}",
                self.path().display()
            ))
            .with_hint("`engmem store` or `engmem import` creates it"));
        }
        let Some(file) = to.map(|file| self.checkout.working_dir().join(file)) else {
            return self.back_up_as("manual", now);
        };
        if to == Some("-".as_ref()) {
            return Err(Error::invalid("a backup cannot go to standard output")
                .with_hint("name a file, or use `engmem export`"));
        }
        let is_folder = file.is_dir() || file.to_string_lossy().ends_with(std::path::is_separator);
        let file = if is_folder { new_name(&file, "engmem", now) } else { file };
        if file.symlink_metadata().is_ok() {
            return Err(Error::invalid(format!("{} exists already", file.display()))
                .with_hint("name a new file, or a folder"));
        }
        self.store.existing()?.copy_to(&file).map(|()| Backup::at(&file))
    }

    /// One a day, however often it is called.
    pub(crate) fn back_up_nightly(&mut self, now: Timestamp) -> Result<Option<Backup>> {
        let todays = format!("nightly-{}", now.day());
        let is_done = self
            .backups()?
            .iter()
            .any(|backup| backup.is_of_sort(&todays) && backup.error.is_none());
        (!is_done).then(|| self.back_up_as("nightly", now)).transpose()
    }

    fn back_up_as(&mut self, sort: &str, now: Timestamp) -> Result<Backup> {
        let folder = self.store.backups()?;
        let _lock = hold_lock(&sibling(self.path(), ".backup"))?;
        let file = new_name(&folder, sort, now);
        if let Some(head) = self.checkout.head() {
            // The backup matters more than this note in it.
            let _ = self.store.existing()?.write_if_free(|writer| writer.note_backup_commit(&head));
        }
        self.store.existing()?.copy_to(&file)?;
        let new = Backup::at(&file);
        let older: Vec<_> = self
            .backups()?
            .into_iter()
            .filter(|other| other.is_of_sort(sort) && other.path != new.path)
            .collect();
        // If the store was lost and begun again, a week of near-empty copies must not push out the last full one.
        let fullest = older
            .iter()
            .filter(|other| other.events > new.events)
            .min_by_key(|other| Reverse(other.events));
        let surplus = older
            .iter()
            .skip(KEPT - 1)
            .filter(|other| fullest.is_none_or(|fullest| fullest.path != other.path));
        // One that cannot be removed now is tried again next time.
        surplus
            .map(|other| PathBuf::from(&other.path))
            .chain(abandoned_in(&folder))
            .for_each(|file| drop(fs::remove_file(file)));
        Ok(new)
    }

    /// This store's backups, the newest first. Those that another repository left behind in the
    /// same place are not among them.
    pub fn backups(&self) -> Result<Vec<Backup>> {
        let mut files = backups_in(&self.store.backups()?)?;
        if !files.is_empty() {
            let kinship = Kinship::of(self);
            files.retain(|file| kinship.may_include(file));
        }
        let mut backups: Vec<_> = files.iter().map(|file| Backup::at(file)).collect();
        backups.sort_by(|a, b| {
            (b.written_at, b.modified_at, &b.path).cmp(&(a.written_at, a.modified_at, &a.path))
        });
        Ok(backups)
    }

    /// The backup with the most memories that the store knows nothing of, and how many they are.
    pub(crate) fn backup_with_lost_memories(
        &self,
        backups: &[Backup],
    ) -> Result<Option<(String, usize)>> {
        let known = if self.store.exists() {
            Copy::open(self.path())?.memories_with_events()?
        } else {
            HashSet::new()
        };
        let mut most = None;
        for backup in backups.iter().filter(|it| it.error.is_none() && !it.is_of_sort(REPLACED)) {
            let lost = Copy::open(backup.path.as_ref())?.memories()?.difference(&known).count();
            if lost > most.as_ref().map_or(0, |(_, most)| *most) {
                most = Some((backup.path.clone(), lost));
            }
        }
        Ok(most)
    }

    /// The copies that engmem has made which hold the text of any of these memories, or may. The
    /// clone may have moved, or had forerunners, so those that are filed under other stores count too.
    pub(crate) fn copies_holding(&mut self, ids: &[MemoryId]) -> Result<Vec<String>> {
        let events = self.store.read(|reader| {
            let events = ids.iter().map(|id| reader.stored_events(id));
            Ok(events.collect::<Result<Vec<_>>>()?.into_iter().flatten().map(|event| event.id))
        })?;
        let events: Vec<EventId> = events.collect();
        let own = self.store.backups()?;
        let mut backups = Vec::new();
        for folder in self.store.all_backup_folders()? {
            for file in backups_in(&folder)? {
                let holds_text = Copy::open(&file).and_then(|copy| copy.holds_text_of(&events));
                if holds_text.unwrap_or(folder == own) {
                    backups.push(file.display().to_string());
                }
            }
        }
        let beside = self.path().parent().into_iter().flat_map(files::entries);
        let damaged = beside
            .filter(|entry| entry.file_name().to_string_lossy().starts_with("memory.db.damaged"));
        let damaged: Vec<_> = damaged.map(|entry| entry.path().display().to_string()).collect();
        let names_one = |target: &String| ids.iter().any(|id| id.as_str() == target);
        let patches = self
            .patches()?
            .into_iter()
            .filter(|planned| planned.patch.edits.iter().any(|edit| names_one(&edit.target)));
        backups.extend(damaged.into_iter().chain(patches.filter_map(|planned| planned.file)));
        Ok(backups)
    }
}

/// Sorted.
fn backups_in(folder: &Path) -> Result<Vec<PathBuf>> {
    files::with_extension(folder, "db").map_err(|cause| Error::io("read", folder, &cause))
}

fn abandoned_in(folder: &Path) -> Vec<PathBuf> {
    let age = |entry: &fs::DirEntry| {
        entry.metadata().and_then(|file| file.modified()).ok().as_ref().map(SystemTime::elapsed)
    };
    let is_abandoned = |entry: &fs::DirEntry| {
        entry.file_name().to_string_lossy().starts_with(".partial-")
            && age(entry).is_some_and(|age| age.is_ok_and(|age| age > ABANDONED))
    };
    files::entries(folder).filter(is_abandoned).map(|entry| entry.path()).collect()
}
