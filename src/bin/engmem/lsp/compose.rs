//! Asking for a statement. The protocol has no prompt, so the person gets a file to write it in, as
//! git gives one for a commit message.

use std::fs;
use std::io::Write;
use std::path::Path;
use std::time::SystemTime;

use engmem::internal::{Receipt, text_of};
use engmem::{Error, Result};
use tempfile::TempPath;

use super::actions::{self, Done, Task};
use super::workspace::Workspace;

const SCISSORS: &str = "<!-- Write above this line.";

pub struct Composition {
    file: TempPath,
    task: Task,
    /// As they were last saved.
    words: String,
    /// When the first words were written, until the file is saved. They may be a correction that needs no more.
    offered_at: Option<SystemTime>,
    stored: Option<Receipt>,
}

impl Composition {
    pub fn begin(task: Task, words: String) -> Result<Self> {
        let write = || {
            let mut file = tempfile::Builder::new().prefix("engmem-").suffix(".md").tempfile()?;
            write!(
                file,
                "{words}\n\n{SCISSORS} Saving stores it; to cancel, close it unsaved. -->\n"
            )?;
            Ok(file.into_temp_path())
        };
        let file =
            write().map_err(|cause| Error::io("make a file in", &std::env::temp_dir(), &cause))?;
        Ok(Self { offered_at: modified(&file), file, task, words, stored: None })
    }

    pub fn file(&self) -> &Path {
        &self.file
    }

    /// Carries the task out if the file has been saved, or saved again with other words. Each save takes the one before
    /// it back, so an editor that saves by itself leaves no half sentences in the history.
    pub fn take_up(&mut self, workspace: &mut Workspace) -> Option<Result<Done>> {
        let bytes = fs::read(&self.file).ok()?;
        let words = text_of(&bytes).ok()?.split(SCISSORS).next()?.trim().to_owned();
        let is_first_save =
            self.offered_at.take_if(|at| Some(*at) != modified(&self.file)).is_some();
        if words.is_empty() || words == self.words && !is_first_save {
            return None;
        }
        self.words = words;
        let mut store = || {
            let (now, editor) = ((workspace.clock)()?, workspace.checkout_named(&self.task.root)?);
            self.stored
                .iter()
                .try_for_each(|earlier| actions::undo(editor, earlier, now).map(drop))?;
            let done = self.task.run(editor, &self.words, now)?;
            self.stored.clone_from(&done.decision);
            Ok(done)
        };
        let outcome = store().map_err(|error: Error| {
            let hint = error.hint().map(|hint| format!("{hint}; ")).unwrap_or_default();
            error.with_hint(format!("{hint}what you wrote is in {}", self.file.display()))
        });
        self.file.disable_cleanup(outcome.is_err());
        Some(outcome)
    }
}

fn modified(file: &Path) -> Option<SystemTime> {
    file.metadata().ok()?.modified().ok()
}
