//! Backups, which are kept outside the clone, and putting one back.

use std::cmp::Reverse;
use std::fs;
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime, UNIX_EPOCH};

use serde::Serialize;

use super::Engmem;
use crate::domain::error::{Error, ErrorKind, Result};
use crate::domain::id::MemoryId;
use crate::domain::time::Timestamp;
use crate::store::{Copy, hold_lock, sibling};

/// How many of each sort are kept.
const KEPT: usize = 7;

/// A partial copy that is older than this was left by a process that was killed.
const ABANDONED: Duration = Duration::from_secs(86_400);

/// What `restore` replaced. These are never rotated, and never put back unasked.
const REPLACED: &str = "replaced";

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
}

/// What came of putting a backup back.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Restored {
    /// The backup.
    pub from: Backup,
    /// Where the store that it replaced is now. None if there was none.
    pub kept: Option<String>,
}

impl Backup {
    fn at(file: &Path) -> Self {
        let (size, on_disk) = (Copy::open(file).and_then(|copy| copy.size()), file.metadata().ok());
        let since_1970 =
            on_disk.as_ref().and_then(|it| it.modified().ok()?.duration_since(UNIX_EPOCH).ok());
        let (memories, events) = size.clone().unwrap_or_default();
        Self {
            path: file.display().to_string(),
            written_at: since_1970
                .and_then(|time| Timestamp::from_unix_ms(time.as_millis() as i64)),
            bytes: on_disk.map_or(0, |it| it.len()),
            memories,
            events,
            error: size.err(),
        }
    }

    fn is_of_sort(&self, sort: &str) -> bool {
        Path::new(&self.path)
            .file_name()
            .is_some_and(|name| name.to_string_lossy().starts_with(sort))
    }
}

/// A name in `folder` that no file has.
fn new_name(folder: &Path, sort: &str, now: Timestamp) -> PathBuf {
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

impl Engmem {
    /// Copies the store to a new file, by default among its backups, and reads the copy back.
    /// Others may go on writing meanwhile.
    pub fn backup(&mut self, to: Option<&Path>, now: Timestamp) -> Result<Backup> {
        if !self.store.exists() {
            return Err(Error::new(
                ErrorKind::NotFound,
                format!("there is no store at {}", self.path().display()),
            )
            .with_hint("`engmem store` or `engmem import` creates it"));
        }
        let Some(file) = to.map(|file| self.checkout.working_dir().join(file)) else {
            return self.back_up_as("manual", now);
        };
        let file = if file.is_dir() { new_name(&file, "engmem", now) } else { file };
        if file.symlink_metadata().is_ok() {
            return Err(Error::invalid(format!("{} exists already", file.display()))
                .with_hint("name a new file, or a folder"));
        }
        self.store.existing()?.copy_to(&file).map(|()| Backup::at(&file))
    }

    /// One a day, however often it is called.
    pub(super) fn back_up_nightly(&mut self, now: Timestamp) -> Result<Option<Backup>> {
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
        self.store.existing()?.copy_to(&file)?;
        let new = Backup::at(&file);
        let older = Vec::from_iter(
            self.backups()?
                .into_iter()
                .filter(|other| other.is_of_sort(sort) && other.path != new.path),
        );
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

    /// This store's backups, the newest first.
    pub fn backups(&self) -> Result<Vec<Backup>> {
        let folder = self.store.backups()?;
        let entries = match fs::read_dir(&folder) {
            Err(cause) if cause.kind() == std::io::ErrorKind::NotFound => return Ok(Vec::new()),
            entries => entries.map_err(|cause| Error::io("read", &folder, &cause))?,
        };
        let files = entries
            .flatten()
            .map(|entry| entry.path())
            .filter(|file| file.extension().is_some_and(|it| it == "db"));
        let mut backups = Vec::from_iter(files.map(|file| Backup::at(&file)));
        backups.sort_by(|a, b| (b.written_at, &b.path).cmp(&(a.written_at, &a.path)));
        Ok(backups)
    }

    /// The file that `restore` takes if it is given none: the newest backup that is sound.
    #[doc(hidden)]
    pub fn latest_backup(&self) -> Result<Backup> {
        let is_sound = |backup: &Backup| {
            Copy::open(backup.path.as_ref()).and_then(|copy| copy.verify()).is_ok()
        };
        self.backups()?.into_iter().find(|backup| !backup.is_of_sort(REPLACED) && is_sound(backup)).ok_or_else(|| {
            Error::new(ErrorKind::NotFound, "this store has no backup that can be read")
                .with_hint("name a file; or move the store aside, and engmem starts again from .engmem/log")
        })
    }

    /// Gives the store the content of a backup, and keeps what it held. Others may be using it.
    pub fn restore(&mut self, from: Option<&Path>, now: Timestamp) -> Result<Restored> {
        let file = match from {
            Some(file) => self.checkout.working_dir().join(file),
            None => self.latest_backup()?.path.into(),
        };
        if !file.is_file() || file.canonicalize().ok() == self.path().canonicalize().ok() {
            return Err(Error::new(
                ErrorKind::NotFound,
                format!("{} is not a backup", file.display()),
            )
            .with_hint("`engmem backup --list` shows them"));
        }
        let source = Copy::open(&file).and_then(|copy| copy.verify().map(|()| copy));
        let source = source.map_err(|error| {
            error.with_hint(
                "the store was left as it is; `engmem backup --list` shows other backups",
            )
        })?;
        let (existed, kept) =
            (self.store.exists(), new_name(&self.store.backups()?, REPLACED, now));
        let kept = match self.store.created().and_then(|store| store.replace_with(&source, &kept)) {
            Ok(()) if existed => Some(kept),
            Ok(()) => fs::remove_file(&kept).err().map(|_| kept),
            Err(error) if error.kind() == ErrorKind::Damaged => {
                Some(self.replace_damaged(&source, now)?)
            }
            Err(error) => return Err(error),
        };
        // Opening it again upgrades a backup of an older version.
        self.store.close();
        self.store.existing()?;
        Ok(Restored { from: Backup::at(&file), kept: kept.map(|file| file.display().to_string()) })
    }

    /// SQLite cannot copy a damaged file, so it is renamed, with its log, and stays beside the store.
    fn replace_damaged(&mut self, source: &Copy, now: Timestamp) -> Result<PathBuf> {
        self.store.close();
        let (path, draft) = (self.path(), sibling(self.path(), ".restoring"));
        let kept = new_name(path.parent().unwrap_or(path), "memory.db.damaged", now);
        source.copy_to(&draft)?;
        let rename = |from: &Path, to: &Path| {
            fs::rename(from, to).map_err(|cause| Error::io("move", from, &cause))
        };
        // With a second name, there is no moment at which the store is absent and looks new.
        fs::hard_link(path, &kept).or_else(|_| rename(path, &kept))?;
        for suffix in ["-wal", "-shm"].into_iter().filter(|suffix| sibling(path, suffix).exists()) {
            rename(&sibling(path, suffix), &sibling(&kept, suffix))?;
        }
        rename(&draft, path).map(|()| kept)
    }

    /// The copies that engmem has made which hold the text of any of these memories, or may.
    pub(super) fn copies_holding(&mut self, ids: &[MemoryId]) -> Result<Vec<String>> {
        let may_hold = |file: &String| {
            let copy = Copy::open(file.as_ref());
            ids.iter()
                .any(|id| copy.as_ref().map_or(true, |copy| copy.holds_text_of(id).unwrap_or(true)))
        };
        let beside = self
            .path()
            .parent()
            .and_then(|folder| fs::read_dir(folder).ok())
            .into_iter()
            .flatten()
            .flatten();
        let damaged = beside
            .filter(|entry| entry.file_name().to_string_lossy().starts_with("memory.db.damaged"));
        let damaged = Vec::from_iter(damaged.map(|entry| entry.path().display().to_string()));
        let names_one = |target: &String| ids.iter().any(|id| id.as_str() == target);
        let patches = self
            .patches()?
            .into_iter()
            .filter(|planned| planned.patch.edits.iter().any(|edit| names_one(&edit.target)));
        let backups = self.backups()?.into_iter().map(|backup| backup.path).filter(may_hold);
        Ok(backups.chain(damaged).chain(patches.filter_map(|planned| planned.file)).collect())
    }
}

fn abandoned_in(folder: &Path) -> Vec<PathBuf> {
    let age = |entry: &fs::DirEntry| {
        entry.metadata().and_then(|file| file.modified()).ok().as_ref().map(SystemTime::elapsed)
    };
    let is_abandoned = |entry: &fs::DirEntry| {
        entry.file_name().to_string_lossy().starts_with(".partial-")
            && age(entry).is_some_and(|age| age.is_ok_and(|age| age > ABANDONED))
    };
    fs::read_dir(folder)
        .into_iter()
        .flatten()
        .flatten()
        .filter(is_abandoned)
        .map(|entry| entry.path())
        .collect()
}
