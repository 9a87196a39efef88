//! Exporting the whole store.

use std::collections::HashSet;
use std::fs;
use std::path::{Path, PathBuf};

use serde::Serialize;
use serde_json::Value;

use crate::code::{read_exactly, remove_file, replace_file};
use crate::domain::error::{Error, Result};
use crate::domain::history::History;
use crate::domain::record::Record;
use crate::engmem::Engmem;
use crate::formats::markdown::{exported, is_markdown};
use crate::formats::{Note, export};
use crate::store::Reader;

/// What an export holds.
#[derive(Clone, Debug, Default, Serialize)]
#[non_exhaustive]
pub struct Exported {
    /// Rows: one for each memory, and one for each tombstone.
    pub rows: usize,
    /// Those that are private or drafts.
    pub unshared: usize,
}

impl Engmem {
    /// Hands `take` one row for each memory, oldest first, with its whole history.
    /// [`import`](Self::import) takes the rows back. With `shared_only`, what was never meant for
    /// the team is left out.
    pub fn export(
        &mut self,
        shared_only: bool,
        mut take: impl FnMut(Value) -> Result<()>,
    ) -> Result<Exported> {
        self.store.existing()?.read(|reader| {
            each_history(reader, shared_only, |history| take(export::row(history)).map(|()| true))
        })
    }

    /// Writes a Markdown file for each memory into `folder`, which [`import`](Self::import) takes
    /// back. The files of an earlier export are replaced, unless someone has edited one.
    #[doc(hidden)]
    pub fn export_markdown(&mut self, folder: &Path, shared_only: bool) -> Result<Exported> {
        let folder = self.checkout.working_dir().join(folder);
        self.store.existing()?.read(|reader| {
            let mut replaceable = earlier_export(reader, &folder)?;
            fs::create_dir_all(&folder).map_err(|cause| Error::io("create", &folder, &cause))?;
            let exported = each_history(reader, shared_only, |history| {
                let Some(record) = Record::of(history) else { return Ok(false) };
                let (file, text) =
                    (folder.join(exported::file_name(&record)), exported::write(history, &record));
                let is_ours = replaceable.remove(&file);
                if !is_ours && file.symlink_metadata().is_ok() {
                    return Err(Error::invalid(format!("{} is in the way", file.display()))
                        .with_hint("export into an empty folder"));
                }
                if !is_ours || read_exactly(&file)?.as_ref() != Some(&text) {
                    replace_file(&file, text)?;
                }
                Ok(true)
            })?;
            replaceable.iter().try_for_each(|file| remove_file(file, &folder)).map(|()| exported)
        })
    }
}

/// `take` says whether it took the history.
fn each_history(
    reader: &Reader,
    shared_only: bool,
    mut take: impl FnMut(&History) -> Result<bool>,
) -> Result<Exported> {
    let mut exported = Exported::default();
    for id in reader.memories_with_events()? {
        let mut history = reader.history(&id)?;
        if shared_only {
            history = history.only(|event| event.shared);
        }
        if history.events().next().is_some() && take(&history)? {
            exported.rows += 1;
            exported.unshared += usize::from(!history.is_shared() && !history.is_forgotten());
        }
    }
    Ok(exported)
}

/// The exported files in a folder. It is an error if one holds something that the store does not.
fn earlier_export(reader: &Reader, folder: &Path) -> Result<HashSet<PathBuf>> {
    let mut files = HashSet::new();
    for entry in fs::read_dir(folder).into_iter().flatten().flatten() {
        let is_note = entry.file_type().is_ok_and(|kind| kind.is_file())
            && is_markdown(&entry.file_name().to_string_lossy());
        let text = is_note.then(|| read_exactly(&entry.path()).ok().flatten()).flatten();
        let Some((history, edited)) = text.as_deref().and_then(exported::content_of) else {
            continue;
        };
        let here = reader.history(history.memory())?;
        let is_known =
            history.events().all(|event| here.events().any(|known| known.id == event.id));
        let is_taken = |note: Note| {
            let record = Record::of(&here);
            record.is_none_or(|record| record.content.source_digest == Some(note.digest()))
        };
        if !is_known || !edited.is_none_or(is_taken) {
            return Err(Error::invalid(format!(
                "{} has changes that the store lacks",
                entry.path().display()
            ))
            .with_hint("import the folder first, or export into an empty one"));
        }
        files.insert(entry.path());
    }
    Ok(files)
}
