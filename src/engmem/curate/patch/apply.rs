//! Applying a patch, and taking it back.
//!
//! Each target is, by its own content, as it was before, as the patch leaves it, or something else.
//! So after a failure or a kill, the truth is read from the targets and not from a record.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use serde::Serialize;

use super::journal::Journal;
use super::{Planned, past_approval};
use crate::code::{read_exactly, replace_file};
use crate::domain::content::Content;
use crate::domain::error::{Error, ErrorKind, Result};
use crate::domain::event::{Change, Step};
use crate::domain::history::History;
use crate::domain::record::Record;
use crate::domain::time::Timestamp;
use crate::domain::vocabulary::{Decision, PatchState, Status};
use crate::engmem::Engmem;
use crate::formats::patch::{Patch, PatchEdit, PatchedFile, PatchedMemory, sha256, state_of};

/// What came of applying a patch.
#[derive(Clone, Debug, Serialize)]
pub struct Applied {
    /// The patch.
    pub id: String,
    /// `applied`, or `failed` if it stopped part of the way.
    pub state: PatchState,
    /// The edits whose targets read back as planned.
    pub applied: Vec<PatchEdit>,
    /// The others.
    pub not_applied: Vec<PatchEdit>,
    /// Why it stopped.
    pub error: Option<Error>,
    /// The folder with the files as they were. A memory's earlier state is in its own history.
    pub backup: String,
    /// The decisions of a new audit, after a patch that was applied in full.
    pub audit: Option<BTreeMap<Decision, usize>>,
}

/// What came of taking a patch back.
#[derive(Clone, Debug, Serialize)]
pub struct Undone {
    /// The patch.
    pub id: String,
    /// `undone`, or `planned` if it had only been turned down.
    pub state: PatchState,
    /// The files and memories that are as they were again.
    pub restored: Vec<String>,
}

#[derive(Clone, Copy, PartialEq)]
enum Standing {
    Before,
    After,
    Other,
}

impl Engmem {
    /// Applies the patch whose digest begins with `approval`, if no target has changed since it was
    /// planned. A failure after the first write is in the result, which says what was applied.
    #[doc(hidden)]
    pub fn apply_patch(
        &mut self,
        planned: &Planned,
        approval: &str,
        now: Timestamp,
    ) -> Result<Applied> {
        self.apply_stepwise(planned, approval, now, &mut || Ok(()))
    }

    /// `before_write` runs ahead of each write, for tests to fail it.
    pub(super) fn apply_stepwise(
        &mut self,
        planned: &Planned,
        approval: &str,
        now: Timestamp,
        before_write: &mut dyn FnMut() -> Result<()>,
    ) -> Result<Applied> {
        planned.patch.check_approval(approval)?;
        let journal = self.journal()?;
        let _lock = journal.lock()?;
        let (patch, progress) = journal.open(&planned.patch.digest)?;
        if !matches!(progress.state, PatchState::Planned | PatchState::Undone) {
            return Err(past_approval(&patch, progress.state));
        }
        if let Some(target) = self.changed_target(&patch)? {
            return Err(void(&target));
        }
        for (position, file) in patch.files.iter().enumerate() {
            before_write()?;
            let target = self.target(&patch, position)?;
            let backup = journal.backup_file(&patch, position);
            replace_file(&backup, as_planned(&target, file)?.ok_or_else(|| void(&file.path))?)?;
            copy_permissions(&target, &backup);
        }
        let mut files_begun = 0;
        let mut error =
            self.write_targets(&patch, &journal, &mut files_begun, now, before_write).err();

        let standings: BTreeMap<String, Standing> =
            self.standings(&patch).unwrap_or_default().into_iter().collect();
        let (applied, not_applied): (Vec<_>, Vec<_>) = patch
            .edits
            .iter()
            .cloned()
            .partition(|edit| standings.get(&edit.target) == Some(&Standing::After));
        error = error.or_else(|| {
            not_applied.first().map(|edit| {
                Error::new(
                    ErrorKind::Io,
                    format!("{} does not read back as it was written", edit.target),
                )
            })
        });
        let state = if error.is_some() { PatchState::Failed } else { PatchState::Applied };
        let error = error.or(journal.note(&patch, state, files_begun, now).err());
        let folder = patch.folder.as_ref().map(|folder| self.checkout.root().join(folder));
        let audit = error
            .is_none()
            .then(|| self.audit(folder.as_deref(), None, false, now).ok())
            .flatten()
            .map(|audit| audit.summary);
        Ok(Applied {
            id: patch.id().to_owned(),
            state,
            applied,
            not_applied,
            error,
            backup: journal.backup_folder(&patch).display().to_string(),
            audit,
        })
    }

    fn write_targets(
        &mut self,
        patch: &Patch,
        journal: &Journal,
        files_begun: &mut usize,
        now: Timestamp,
        before_write: &mut dyn FnMut() -> Result<()>,
    ) -> Result<()> {
        for (position, file) in patch.files.iter().enumerate() {
            journal.note(patch, PatchState::Interrupted, position + 1, now)?;
            before_write()?;
            let target = self.target(patch, position)?;
            let text = as_planned(&target, file)?.ok_or_else(|| void(&file.path))?;
            *files_begun = position + 1;
            match file.after {
                Some(_) => replace_file(&target, file.applied_to(&text))?,
                None => std::fs::remove_file(&target)
                    .map_err(|cause| Error::io("remove", &target, &cause))?,
            }
        }
        if patch.memories.is_empty() {
            return Ok(());
        }
        journal.note(patch, PatchState::Interrupted, *files_begun, now)?;
        before_write()?;
        self.operation(now).commit(|tx| {
            for memory in &patch.memories {
                if standing_of(patch, memory, &tx.history(&memory.id)?) != Standing::Before {
                    return Err(void(memory.id.as_str()));
                }
                tx.revise(&memory.id, |record| {
                    Ok(vec![change_for(memory, record, &patch.mark())])
                })?;
            }
            Ok(())
        })
    }

    /// Whether [`Self::undo_patch`] has anything to do, with no later edit in its way.
    #[doc(hidden)]
    pub fn can_undo_patch(&mut self, name: &str) -> bool {
        let Ok(planned) = self.patch(Some(name)) else { return false };
        match planned.state {
            PatchState::Applied => self
                .standings(&planned.patch)
                .is_ok_and(|all| all.iter().all(|(_, standing)| *standing != Standing::Other)),
            PatchState::Rejected | PatchState::Interrupted | PatchState::Failed => true,
            _ => false,
        }
    }

    /// Restores every target that a patch wrote, whether it ended, failed or was cut short. If one
    /// has been edited since, nothing is restored.
    #[doc(hidden)]
    pub fn undo_patch(&mut self, name: &str, now: Timestamp) -> Result<Undone> {
        let (journal, digest) = (self.journal()?, self.patch(Some(name))?.patch.digest);
        let _lock = journal.lock()?;
        let (patch, progress) = journal.open(&digest)?;
        if progress.state == PatchState::Rejected {
            journal.note(&patch, PatchState::Planned, 0, now)?;
            let (id, state) = (patch.id().to_owned(), PatchState::Planned);
            return Ok(Undone { id, state, restored: Vec::new() });
        }
        if matches!(progress.state, PatchState::Planned | PatchState::Undone) {
            return Err(Error::invalid(format!(
                "patch {} is {}, so there is nothing to undo",
                patch.id(),
                progress.state
            ))
            .with_hint("`engmem patch list` shows the others"));
        }
        let standings = self.standings(&patch)?;
        let (files, memories) = standings.split_at(patch.files.len());
        let files = &files[..progress.files_begun.min(files.len())];
        let has_marks = self.store.read(|reader| {
            patch.memories.first().map_or(Ok(false), |first| {
                reader.history(&first.id).map(|history| is_marked(&patch, &history))
            })
        })?;
        let memories = if has_marks { memories } else { &[] };
        let edited = |target: &str| {
            Error::stale(format!("{target} was edited after the patch, so nothing was restored"))
                .with_hint(format!(
                    "take the later edit back first; the files as they were are in {}",
                    journal.backup_folder(&patch).display()
                ))
        };
        if let Some((target, _)) =
            files.iter().chain(memories).find(|(_, standing)| *standing == Standing::Other)
        {
            return Err(edited(target));
        }
        let mut backups = Vec::new();
        for (position, (path, _)) in
            files.iter().enumerate().filter(|(_, (_, standing))| *standing == Standing::After)
        {
            let backup = journal.backup_file(&patch, position);
            let text = as_planned(&backup, &patch.files[position])?.ok_or_else(|| {
                Error::new(
                    ErrorKind::Io,
                    format!("the backup of {path} is gone or damaged, so nothing was restored"),
                )
                .with_hint(format!("it was {}", backup.display()))
            })?;
            backups.push((self.target(&patch, position)?, backup, text));
        }
        journal.note(&patch, PatchState::Interrupted, progress.files_begun, now)?;
        for (target, backup, text) in backups {
            replace_file(&target, text)?;
            copy_permissions(&backup, &target);
        }
        self.operation(now).commit(|tx| {
            for memory in patch.memories.iter().filter(|_| has_marks) {
                let history = tx.history(&memory.id)?;
                match (
                    standing_of(&patch, memory, &history),
                    history.applied().last().and_then(step_of),
                ) {
                    (Standing::Before, _) => {}
                    (Standing::After, Some(step)) => tx
                        .revise(&memory.id, |record| {
                            Ok(vec![Change::Restored(Step {
                                note: Some(format!("undone {}", patch.mark())),
                                ..record.step_towards(&step.undone(&record.content))
                            })])
                        })
                        .map(drop)?,
                    _ => return Err(edited(memory.id.as_str())),
                }
            }
            Ok(())
        })?;
        journal.note(&patch, PatchState::Undone, 0, now)?;
        let restored = files
            .iter()
            .chain(memories)
            .filter(|(_, standing)| *standing == Standing::After)
            .map(|(target, _)| target.clone());
        Ok(Undone {
            id: patch.id().to_owned(),
            state: PatchState::Undone,
            restored: restored.collect(),
        })
    }

    fn target(&self, patch: &Patch, position: usize) -> Result<PathBuf> {
        if patch.checkout != self.checkout.name() {
            return Err(Error::invalid(format!(
                "patch {} is for the checkout {}",
                patch.id(),
                patch.checkout
            ))
            .with_hint("run the command there"));
        }
        self.patch_target(&patch.files[position].path, patch.folder.as_deref())
    }

    pub(super) fn changed_target(&mut self, patch: &Patch) -> Result<Option<String>> {
        let mut all = self.standings(patch)?.into_iter();
        Ok(all.find(|(_, standing)| *standing != Standing::Before).map(|(target, _)| target))
    }

    /// Of each file, and then of each memory.
    fn standings(&mut self, patch: &Patch) -> Result<Vec<(String, Standing)>> {
        let mut standings = Vec::new();
        for (position, file) in patch.files.iter().enumerate() {
            let standing = match read_exactly(&self.target(patch, position)?)
                .map(|text| text.as_deref().map(sha256))
            {
                Ok(digest) if digest == file.after => Standing::After,
                Ok(Some(digest)) if digest == file.before => Standing::Before,
                _ => Standing::Other,
            };
            standings.push((file.path.clone(), standing));
        }
        self.store.read(|reader| {
            for memory in &patch.memories {
                let standing = standing_of(patch, memory, &reader.history(&memory.id)?);
                standings.push((memory.id.to_string(), standing));
            }
            Ok(standings)
        })
    }
}

/// The text at `path`, if it is what `file` held when the patch was planned.
fn as_planned(path: &Path, file: &PatchedFile) -> Result<Option<String>> {
    Ok(read_exactly(path)?.filter(|text| sha256(text) == file.before))
}

fn void(target: &str) -> Error {
    Error::stale(format!(
        "{target} has changed since the patch was planned, so the approval is void"
    ))
    .with_hint("plan it again")
}

/// A file that comes back should not be readable by more people than it was.
fn copy_permissions(from: &Path, to: &Path) {
    let _ = from.metadata().and_then(|file| std::fs::set_permissions(to, file.permissions()));
}

fn is_marked(patch: &Patch, history: &History) -> bool {
    state_of(history, None) != state_of(history, Some(&patch.mark()))
}

fn standing_of(patch: &Patch, memory: &PatchedMemory, history: &History) -> Standing {
    let was_undone = history.applied().last().is_some_and(|last| last.kind == "restored");
    match state_of(history, Some(&patch.mark())) == memory.before {
        true if is_marked(patch, history) && !was_undone => Standing::After,
        true => Standing::Before,
        false => Standing::Other,
    }
}

fn step_of(event: &crate::domain::event::Event) -> Option<Step> {
    match event.change()? {
        Change::Quarantined(step)
        | Change::Doubted(step)
        | Change::Archived(step)
        | Change::Rejected(step) => Some(step),
        _ => None,
    }
}

fn change_for(memory: &PatchedMemory, record: &Record, mark: &str) -> Change {
    let with_status = |status| Content { status, ..record.content.clone() };
    let (content, change): (_, fn(Step) -> Change) = match (memory.decision, record.content.status)
    {
        (Decision::Quarantine, _) => (with_status(Status::Draft), Change::Quarantined),
        (Decision::Remove, Status::Draft) => (with_status(Status::Rejected), Change::Rejected),
        (Decision::Remove, _) => (with_status(Status::Archived), Change::Archived),
        _ => {
            (Content { needs_revalidation: Some(true), ..record.content.clone() }, Change::Doubted)
        }
    };
    change(Step { note: Some(format!("{} {mark}", memory.note)), ..record.step_towards(&content) })
}
