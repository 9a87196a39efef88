//! One approved patch: planned from manifests or a promotion, applied with a backup, and undone.

mod apply;
mod journal;
mod plan;
#[cfg(test)]
mod tests;

use std::path::{Path, PathBuf};

use serde::Serialize;

use crate::domain::error::{Error, Result};
use crate::domain::time::Timestamp;
use crate::domain::vocabulary::PatchState;
use crate::engmem::Engmem;
use crate::files::RealPath;
use crate::formats::patch::Patch;
pub use apply::Applied;
use journal::{Journal, Progress, read_patch};
pub(crate) use plan::FROM_BACKUP;

/// A patch, and how far it has got.
#[derive(Clone, Debug, Serialize)]
pub struct Planned {
    /// What commands call it.
    pub id: String,
    /// The patch.
    #[serde(flatten)]
    pub patch: Patch,
    /// How far it has got.
    pub state: PatchState,
    /// Why it is void.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub void_reason: Option<String>,
    /// When it got there.
    pub at: Timestamp,
    /// Where it is kept. None if it has no edits, and so is a verified no-op.
    pub file: Option<String>,
    /// What the patch leaves for a person.
    pub warnings: Vec<String>,
}

impl Planned {
    fn new(patch: Patch, state: PatchState, at: Timestamp) -> Self {
        let id = patch.id().to_owned();
        Self { id, patch, state, void_reason: None, at, file: None, warnings: Vec::new() }
    }
}

fn past_approval(patch: &Patch, state: PatchState) -> Error {
    Error::invalid(format!("patch {} is {state} already", patch.id()))
        .with_hint(format!("`engmem undo {}` takes it back", patch.id()))
}

impl Engmem {
    fn journal(&self) -> Result<Journal> {
        Ok(Journal { folder: self.store.data_folder()?.join("patches") })
    }

    /// A patch by its digest, or by its file. Without a name, the one that was planned last.
    #[doc(hidden)]
    pub fn patch(&self, name: Option<&str>) -> Result<Planned> {
        let journal = self.journal()?;
        let file =
            name.map(|name| self.checkout.working_dir().join(name)).filter(|file| file.is_file());
        let name = match (file, name) {
            (Some(file), _) => read_patch(&file)?.digest,
            (_, Some(name)) => name.trim().to_owned(),
            _ => journal
                .all()
                .into_iter()
                .find(|(_, progress)| progress.state == PatchState::Planned)
                .map(|(id, _)| id)
                .ok_or_else(|| {
                    Error::not_found("no patch waits for approval")
                        .with_hint("`engmem patch plan` and `engmem promote ID` make one")
                })?,
        };
        let (patch, progress) = journal.open(&name)?;
        let file = Some(journal.patch_file(patch.id()).display().to_string());
        Ok(Planned { file, ..Planned::new(patch, progress.state, progress.at) })
    }

    /// Every patch that was planned for this store, the latest first.
    #[doc(hidden)]
    pub fn patches(&mut self) -> Result<Vec<Planned>> {
        let all = self.journal()?.all().into_iter();
        let all: Vec<_> = all.filter_map(|(id, _)| self.patch(Some(&id)).ok()).collect();
        Ok(all.into_iter().map(|planned| self.held_against_targets(planned)).collect())
    }

    /// The same patch, but void if it waits and a target has changed.
    #[doc(hidden)]
    pub fn held_against_targets(&mut self, planned: Planned) -> Planned {
        let waits = planned.state == PatchState::Planned;
        match waits.then(|| self.changed_target(&planned.patch).ok()?).flatten() {
            Some(target) => Planned {
                state: PatchState::Void,
                void_reason: Some(format!("{target} has changed since the patch was planned")),
                ..planned
            },
            None => planned,
        }
    }

    /// Turns down a patch that waits for approval. [`Self::undo_patch`] has it wait again.
    #[doc(hidden)]
    pub fn reject_patch(&self, name: Option<&str>, now: Timestamp) -> Result<Planned> {
        let (journal, digest) = (self.journal()?, self.patch(name)?.patch.digest);
        let _lock = journal.lock()?;
        let (patch, Progress { state, .. }) = journal.open(&digest)?;
        if !matches!(state, PatchState::Planned | PatchState::Undone | PatchState::Rejected) {
            return Err(past_approval(&patch, state));
        }
        journal.note(&patch, PatchState::Rejected, 0, now)?;
        self.patch(Some(&digest))
    }

    pub(crate) fn unfinished_patches(&self) -> Vec<String> {
        let all = self.journal().map(|journal| journal.all()).unwrap_or_default();
        let unfinished = all.into_iter().filter(|(_, progress)| {
            matches!(progress.state, PatchState::Interrupted | PatchState::Failed)
        });
        unfinished
            .map(|(id, progress)| {
                format!(
                    "patch {id} is {}, and may be half applied; `engmem undo {id}` rolls it back",
                    progress.state
                )
            })
            .collect()
    }

    /// Seals a patch, and keeps it for approval if it has anything to do.
    pub(crate) fn propose(
        &self,
        patch: Patch,
        mut warnings: Vec<String>,
        now: Timestamp,
    ) -> Result<Planned> {
        let patch = Patch { checkout: self.checkout.name(), ..patch }.sealed();
        warnings.extend(self.unfinished_patches());
        if patch.edits.is_empty() {
            return Ok(Planned { warnings, ..Planned::new(patch, PatchState::Planned, now) });
        }
        self.journal()?.keep(&patch, now)?;
        Ok(Planned { warnings, ..self.patch(Some(&patch.digest))? })
    }

    /// Where a patch may write `path`: in the checkout, or in the `folder` that the user named.
    pub(crate) fn patch_target(&self, path: &str, folder: Option<&str>) -> Result<PathBuf> {
        let refuse =
            |why: &str, hint: &str| Err(Error::invalid(format!("{path} {why}")).with_hint(hint));
        let file = self.checkout.root().join(path);
        let real = match Path::new(path).is_absolute() {
            false => self.checkout.writable(path)?,
            true if folder.is_some_and(|folder| {
                Path::new(folder).is_absolute() && file.starts_with(folder)
            }) =>
            {
                file.real()
                    .or_else(|_| {
                        file.parent()
                            .unwrap_or(&file)
                            .real()
                            .map(|folder| folder.join(file.file_name().unwrap_or_default()))
                    })
                    .unwrap_or_default()
            }
            true => {
                return refuse(
                    "is outside the checkout",
                    "if you mean it, name its folder with --dir",
                );
            }
        };
        match () {
            () if real != file || file.is_symlink() => {
                refuse("is behind a symlink", "name the file that it leads to")
            }
            () if [file.as_path(), file.parent().unwrap_or(&file)]
                .iter()
                .any(|step| step.metadata().is_ok_and(|it| it.permissions().readonly())) =>
            {
                refuse("is read-only", "allow writing to it and its folder")
            }
            () => Ok(file),
        }
    }
}
