//! The files that a decision changes beside its memories, and the way back for them.

use std::fs;
use std::path::PathBuf;

use serde::{Deserialize, Serialize};
use serde_json::json;

use crate::code::{Checkout, remove_file, replace_file};
use crate::domain::encoding::ExactText;
use crate::domain::error::{Error, Result};
use crate::domain::id::MemoryId;
use crate::domain::receipt::Receipt;
use crate::domain::splice::Splice;
use crate::engmem::Engmem;
use crate::files;
use crate::formats::patch::{PatchedFile, sha256};
use crate::lock::hold_lock;

/// The ways back from so many decisions are kept.
const MAX_KEPT: usize = 200;

/// One file's change, in both directions.
#[derive(Serialize, Deserialize)]
pub struct Rewrite {
    pub forward: PatchedFile,
    backward: PatchedFile,
}

impl Rewrite {
    /// `old` is None for a new file.
    pub fn new(path: &str, old: Option<&str>, new: &str) -> Self {
        let text = old.unwrap_or_default();
        Self {
            forward: PatchedFile::new(path, text, Some(Splice::by_line(text, new))),
            backward: PatchedFile::new(path, new, old.map(|old| Splice::by_line(new, old))),
        }
    }
}

/// A file that is not there is empty.
fn read(checkout: &Checkout, path: &str) -> Result<(PathBuf, ExactText)> {
    let file = checkout.writable(path)?;
    let bytes = if file.exists() {
        fs::read(&file).map_err(|cause| Error::io("read", &file, &cause))?
    } else {
        Vec::new()
    };
    Ok((file, ExactText::of(&bytes).ok_or_else(|| changed(path))?))
}

fn changed(path: &str) -> Error {
    Error::stale(format!("{path} has changed meanwhile")).with_hint("look at it as it is now")
}

/// Why a file that was read with this text cannot be given another.
pub fn why_unwritable(checkout: &Checkout, path: &str, text: &str) -> Option<Error> {
    let (file, saved) = match read(checkout, path) {
        Ok(read) => read,
        Err(error) => return Some(error),
    };
    let mut steps = file.ancestors().take(2);
    if steps.any(|step| step.metadata().is_ok_and(|it| it.permissions().readonly())) {
        return Some(
            Error::invalid(format!("{path} is read-only"))
                .with_hint("allow writing to it and its folder"),
        );
    }
    (saved.text != text).then(|| changed(path))
}

fn apply(checkout: &Checkout, change: &PatchedFile) -> Result<()> {
    let (file, saved) = read(checkout, &change.path)?;
    match change.after {
        _ if sha256(&saved.text) != change.before => Err(changed(&change.path)),
        Some(_) => replace_file(&file, saved.encode(&change.applied_to(&saved.text))),
        None => remove_file(&file, checkout.root()),
    }
}

impl Engmem {
    fn rewrites_file(&self, receipt: &Receipt) -> Result<PathBuf> {
        Ok(self.store.data_folder()?.join("rewrites").join(format!("{receipt}.json")))
    }

    /// Two processes must not both find a file as they expect it, and then both write it.
    fn lock_rewrites(&self) -> Option<fs::File> {
        hold_lock(&self.store.data_folder().ok()?.join("rewrites").join("lock")).ok()
    }

    /// Writes each file that is still as it was read, as part of the write that has just been
    /// committed. Returns the paths that it wrote, and why it left the others.
    pub(crate) fn rewrite(&mut self, rewrites: Vec<Rewrite>) -> (Vec<String>, Vec<Error>) {
        if rewrites.is_empty() {
            return Default::default();
        }
        let _lock = self.lock_rewrites();
        let (mut written, mut failures) = (Vec::new(), Vec::new());
        for rewrite in rewrites {
            match apply(&self.checkout, &rewrite.forward) {
                Ok(()) => written.push(rewrite),
                Err(error) => failures.push(error),
            }
        }
        let receipt = self.last_receipt.clone().unwrap_or_else(Receipt::without_events);
        // Without a data folder, git is still a way back.
        if !written.is_empty() && self.keep_rewrites(&receipt, &written).is_ok() {
            self.last_receipt = Some(receipt);
        }
        let paths: Vec<_> = written.into_iter().map(|it| it.forward.path).collect();
        self.rewritten.extend(paths.clone());
        (paths, failures)
    }

    fn keep_rewrites(&self, receipt: &Receipt, rewrites: &[Rewrite]) -> Result<()> {
        let file = self.rewrites_file(receipt)?;
        replace_file(&file, json!((self.checkout.name(), rewrites)).to_string())?;
        let mut all =
            files::with_extension(file.parent().unwrap_or(&file), "json").unwrap_or_default();
        all.sort_by_cached_key(|file| files::modified(file));
        for old in all.iter().rev().skip(MAX_KEPT) {
            let _ = fs::remove_file(old);
        }
        Ok(())
    }

    /// The way back from a fix of an imported note quotes it.
    pub(super) fn drop_rewrites_of(&mut self, memories: &[MemoryId]) {
        let folder = self.store.data_folder().map(|folder| folder.join("rewrites"));
        let files = folder.ok().and_then(|folder| files::with_extension(&folder, "json").ok());
        for file in files.into_iter().flatten() {
            let receipt = file.file_stem().and_then(|name| name.to_str()?.parse::<Receipt>().ok());
            let events =
                receipt.map(|it| self.store.read(|reader| reader.events_from(&it.first, it.count)));
            if events.into_iter().flatten().flatten().any(|it| memories.contains(&it.memory)) {
                let _ = fs::remove_file(file);
            }
        }
    }

    /// The changes that are still to be made to take a write's files back, or with `is_redo` to
    /// bring them forward again. It fails if one of them has been edited since.
    pub(super) fn pending_rewrites(
        &self,
        receipt: &Receipt,
        is_redo: bool,
    ) -> Result<Vec<PatchedFile>> {
        let kept = self.rewrites_file(receipt).ok().and_then(|file| fs::read(file).ok());
        let Some((checkout, rewrites)) =
            kept.and_then(|it| serde_json::from_slice::<(String, Vec<Rewrite>)>(&it).ok())
        else {
            let is_known = receipt.count > 0;
            return if is_known { Ok(Vec::new()) } else { Err(receipt.unknown()) };
        };
        if checkout != self.checkout.name() {
            return Err(Error::invalid(format!(
                "{receipt} changed files of the checkout {checkout}"
            ))
            .with_hint("run the command there"));
        }
        let mut pending = Vec::new();
        for Rewrite { forward, backward } in rewrites {
            let [change, reverse] = if is_redo { [forward, backward] } else { [backward, forward] };
            let text = read(&self.checkout, &change.path)?.1.text;
            if sha256(&text) == change.before {
                why_unwritable(&self.checkout, &change.path, &text).map_or(Ok(()), Err)?;
                pending.push(change);
            } else if sha256(&text) != reverse.before {
                return Err(Error::stale(format!(
                    "{} has changed again since, so it stays as it is",
                    change.path
                ))
                .with_hint("undo the later decision first, or use git"));
            }
        }
        Ok(pending)
    }

    pub(super) fn apply_rewrites(&self, changes: Vec<PatchedFile>) -> Result<Vec<String>> {
        let _lock = (!changes.is_empty()).then(|| self.lock_rewrites());
        changes.into_iter().map(|it| apply(&self.checkout, &it).map(|()| it.path)).collect()
    }
}
