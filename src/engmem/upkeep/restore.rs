//! Putting a backup back, and saying what that changes.

use std::fs;
use std::path::{Path, PathBuf};

use serde::Serialize;

use super::backup::{Backup, REPLACED, new_name};
use crate::domain::error::{Error, ErrorKind, Result};
use crate::domain::event::TOMBSTONE_KIND;
use crate::domain::time::Timestamp;
use crate::engmem::Engmem;
use crate::files::RealPath;
use crate::store::{Copy, sibling};

const MAX_NAMED: usize = 50;

/// What came of putting a backup back.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Restored {
    /// The backup.
    pub from: Backup,
    /// Where the store that it replaced is now. None if there was none.
    pub kept: Option<String>,
    /// Newer backups that were passed over, the memories that went or came back, and the changes that were undone.
    pub warnings: Vec<String>,
}

impl Engmem {
    /// The newest backup that is sound. Each newer one adds a warning.
    fn latest_backup(&self, warnings: &mut Vec<String>) -> Result<PathBuf> {
        for backup in self.backups()?.into_iter().filter(|backup| !backup.is_of_sort(REPLACED)) {
            match Copy::open(backup.path.as_ref()).and_then(|copy| copy.verify()) {
                Ok(()) => return Ok(backup.path.into()),
                Err(error) => warnings.push(format!("a newer backup was passed over: {error}")),
            }
        }
        Err(Error::not_found("this store has no backup that can be read").with_hint(
            "name a file; or move the store aside, and engmem starts again from .engmem/log",
        ))
    }

    /// A path, or the name of one of this store's backups.
    fn named_backup(&self, name: &Path) -> Result<PathBuf> {
        let folders = [Some(self.checkout.working_dir().to_owned()), self.store.backups().ok()];
        let file =
            folders.iter().flatten().map(|folder| folder.join(name)).find(|file| file.is_file());
        let fault = match file {
            None => "is not a file",
            Some(file) if file.real().ok() == self.path().real().ok() => "is the store itself",
            Some(file) => return Ok(file),
        };
        Err(Error::not_found(format!("{} {fault}", name.display()))
            .with_hint("`engmem backup --list` shows the backups"))
    }

    /// Gives the store the content of a backup, and keeps what it held. Others may be using it.
    pub fn restore(&mut self, from: Option<&Path>, now: Timestamp) -> Result<Restored> {
        let mut warnings = Vec::new();
        let file = match from {
            Some(name) => self.named_backup(name)?,
            None => self.latest_backup(&mut warnings)?,
        };
        let source = Copy::open(&file).and_then(|copy| copy.verify().map(|()| copy));
        let source = source.map_err(|error| {
            error.with_hint(
                "the store was left as it is; `engmem backup --list` shows other backups",
            )
        })?;
        if source.is_personal()? != self.is_personal() {
            let (whose, hint) = if self.is_personal() {
                ("a repository's store", "leave --personal out")
            } else {
                ("your personal memory", "add --personal")
            };
            return Err(Error::invalid(format!("{} is a backup of {whose}", file.display()))
                .with_hint(hint));
        }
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
        warnings.extend_from_slice(self.take_in(now));
        // A damaged store cannot say what it held.
        warnings.extend(kept.iter().flat_map(|kept| self.differences_from(kept)).flatten());
        Ok(Restored {
            from: Backup::at(&file),
            kept: kept.map(|file| file.display().to_string()),
            warnings,
        })
    }

    fn differences_from(&self, kept: &Path) -> Result<Vec<String>> {
        let (before, restored) = (Copy::open(kept)?, Copy::open(self.path())?);
        let present = restored.memories()?;
        let dropped = before.memories()?.difference(&present).count();
        let mut back: Vec<_> =
            before.forgotten()?.intersection(&present).map(ToString::to_string).collect();
        back.sort();
        let dropped = (dropped > 0).then(|| {
            format!("memories that the backup does not have, and that are now only in what it replaced: {dropped}")
        });
        let back = (!back.is_empty()).then(|| {
            format!("forgotten memories are back, and `sync` may share them; `engmem forget {}` erases them again", back.join(" "))
        });
        let mut undone = before.events_beyond(&restored)?;
        undone.retain(|(id, kind)| {
            present.contains(id) && !matches!(kind.as_str(), TOMBSTONE_KIND | "grounded")
        });
        undone.dedup();
        let by_memory: Vec<_> = undone.chunk_by(|a, b| a.0 == b.0).collect();
        let undone = by_memory.iter().take(MAX_NAMED).map(|events| {
            let kinds = events.iter().map(|(_, kind)| kind.as_str()).collect::<Vec<_>>().join(", ");
            format!("{:.12} is as it was in the backup, which undoes: {kinds}", events[0].0)
        });
        let more = (by_memory.len() > MAX_NAMED).then(|| {
            format!("more memories whose later changes are undone: {}", by_memory.len() - MAX_NAMED)
        });
        Ok(dropped.into_iter().chain(back).chain(undone).chain(more).collect())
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
}
