//! Where patches are kept, with their backups and how far each has got: a folder for each.

use std::fs;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};
use serde_json::json;

use crate::code::{read_exactly, replace_file};
use crate::domain::error::{Error, Result};
use crate::domain::time::Timestamp;
use crate::domain::vocabulary::PatchState;
use crate::files;
use crate::formats::patch::Patch;
use crate::lock::hold_lock;

pub struct Journal {
    pub folder: PathBuf,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Progress {
    pub state: PatchState,
    pub at: Timestamp,
    /// Orders patches whatever the clock says.
    pub number: u64,
    /// How many of its files may have been written.
    pub files_begun: usize,
}

pub fn read_patch(file: &Path) -> Result<Patch> {
    Patch::parse(&read_exactly(file)?.unwrap_or_default())
        .map_err(|error| error.about(&file.display().to_string()))
}

impl Journal {
    pub fn lock(&self) -> Result<fs::File> {
        hold_lock(&self.folder.join("lock"))
    }
    pub fn patch_file(&self, id: &str) -> PathBuf {
        self.folder.join(id).join("patch.json")
    }

    pub fn backup_folder(&self, patch: &Patch) -> PathBuf {
        self.folder.join(patch.id()).join("backup")
    }

    pub fn backup_file(&self, patch: &Patch, position: usize) -> PathBuf {
        let name = patch
            .files
            .get(position)
            .and_then(|file| Path::new(&file.path).file_name())
            .unwrap_or_default();
        self.backup_folder(patch).join((position + 1).to_string()).join(name)
    }

    pub fn keep(&self, patch: &Patch, now: Timestamp) -> Result<()> {
        replace_file(&self.patch_file(patch.id()), format!("{:#}\n", json!(patch)))?;
        self.note(patch, PatchState::Planned, 0, now)
    }

    pub fn note(
        &self,
        patch: &Patch,
        state: PatchState,
        files_begun: usize,
        at: Timestamp,
    ) -> Result<()> {
        let number = self.all().first().map_or(0, |(_, newest)| newest.number) + 1;
        replace_file(
            &self.folder.join(patch.id()).join("progress.json"),
            json!(Progress { state, at, number, files_begun }).to_string(),
        )
    }

    /// Their ids, the one that was touched last first.
    pub fn all(&self) -> Vec<(String, Progress)> {
        let read = |entry: fs::DirEntry| {
            let progress =
                serde_json::from_slice(&fs::read(entry.path().join("progress.json")).ok()?).ok()?;
            Some((entry.file_name().into_string().ok()?, progress))
        };
        let mut all: Vec<(String, Progress)> =
            files::entries(&self.folder).filter_map(read).collect();
        all.sort_by_key(|(_, progress)| std::cmp::Reverse(progress.number));
        all
    }

    /// The patch with this digest, or a start of it.
    pub fn open(&self, name: &str) -> Result<(Patch, Progress)> {
        let mut matches = self.all();
        matches
            .retain(|(id, _)| !name.is_empty() && (id.starts_with(name) || name.starts_with(id)));
        let hint = "`engmem patch list` shows those that were planned here";
        match &matches[..] {
            [(id, progress)] => {
                let file = self.patch_file(id);
                let patch = read_patch(&file)?;
                let is_itself =
                    patch.id() == id && (patch.digest.starts_with(name) || id.starts_with(name));
                is_itself.then(|| (patch, progress.clone())).ok_or_else(|| {
                    Error::invalid(format!("{} is not the patch {name}", file.display()))
                        .with_hint("plan it again")
                })
            }
            [] => Err(Error::not_found(format!("there is no patch \"{name}\"")).with_hint(hint)),
            _ => {
                Err(Error::ambiguous(format!("\"{name}\" matches several patches")).with_hint(hint))
            }
        }
    }
}
