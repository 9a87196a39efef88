//! Exporting the whole store.

use std::collections::HashSet;
use std::fs;
use std::path::{Path, PathBuf};

use serde::Serialize;
use serde_json::Value;

use crate::code::{Tree, Uncommittable, read_exactly, remove_file, replace_file};
use crate::domain::error::{Error, Result};
use crate::domain::event::{Actor, Event};
use crate::domain::history::History;
use crate::domain::record::Record;
use crate::domain::stage::Stage;
use crate::engmem::Engmem;
use crate::engmem::write::{Author, CodeGate};
use crate::files::entries;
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
    /// The files that git has just been told to ignore, since they hold what is not for the team.
    pub ignored: usize,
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
        self.each_history(shared_only, |history| take(export::row(history)).map(|()| true))
    }

    /// Writes a Markdown file for each memory into `folder`, which [`import`](Self::import) takes
    /// back. The files of an earlier export are replaced, unless someone has edited one.
    #[doc(hidden)]
    pub fn export_markdown(&mut self, folder: &Path, shared_only: bool) -> Result<Exported> {
        let folder = self.checkout.working_dir().join(folder);
        let mut replaceable = self.store.read(|it| earlier_export(it, &folder))?;
        let not_for_the_team =
            if shared_only { Vec::new() } else { self.files_not_for_the_team()? };
        let ignored = self.checkout.keep_from_commits(&folder, &not_for_the_team)?;
        fs::create_dir_all(&folder).map_err(|cause| Error::io("create", &folder, &cause))?;
        let exported = self.each_history(shared_only, |history| {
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
        replaceable.iter().try_for_each(|file| remove_file(file, &folder))?;
        Ok(Exported { ignored, ..exported })
    }

    /// The files of a whole export that say more than those of a shared one.
    fn files_not_for_the_team(&mut self) -> Result<Vec<Uncommittable>> {
        let mut teams = HashSet::new();
        self.each_history(true, |history| {
            teams.extend(history.all_events().map(|event| event.id.clone()));
            Ok(true)
        })?;
        let mut files = Vec::new();
        self.each_history(false, |history| {
            let says_more = history.all_events().any(|event| !teams.contains(&event.id));
            files.extend(Record::of(history).filter(|_| says_more).map(|record| Uncommittable {
                name: exported::file_name(&record),
                rule: format!("*{}", exported::name_ending(&record)),
            }));
            Ok(true)
        })?;
        Ok(files)
    }

    /// `take` says whether it took the history. With `shared_only`, each is as `sync` would share it.
    fn each_history(
        &mut self,
        shared_only: bool,
        mut take: impl FnMut(&History) -> Result<bool>,
    ) -> Result<Exported> {
        let actor = self.actor();
        let tree = Tree::new(&self.checkout, None);
        let gate = CodeGate::for_leaving_events(&tree);
        self.store.read(|reader| {
            let mut exported = Exported::default();
            for id in reader.memories_with_events()? {
                let mut history = reader.history(&id)?;
                if shared_only {
                    history = for_the_team(history, reader, &gate, &actor)?;
                }
                if !history.is_empty() && take(&history)? {
                    exported.rows += 1;
                    exported.unshared +=
                        usize::from(!history.is_shared() && !history.is_forgotten());
                }
            }
            Ok(exported)
        })
    }
}

fn for_the_team(
    mut history: History,
    reader: &Reader,
    gate: &CodeGate,
    actor: &Actor,
) -> Result<History> {
    let unsent = history.events().filter(|it| it.shared && it.reception.stage == Stage::Local);
    let unsent: Vec<&Event> = unsent.collect();
    if let Some(last) = unsent.last() {
        let author = Author { actor: actor.clone(), now: last.at };
        let ids = unsent.iter().map(|event| event.id.clone()).collect();
        history = history.with(gate.restatement(reader, history.memory(), &ids, &author)?);
    }
    Ok(history.only(|event| event.shared))
}

/// The exported files in a folder. It is an error if one holds something that the store does not.
fn earlier_export(reader: &Reader, folder: &Path) -> Result<HashSet<PathBuf>> {
    let mut files = HashSet::new();
    for entry in entries(folder) {
        let is_note = entry.file_type().is_ok_and(|kind| kind.is_file())
            && is_markdown(&entry.file_name().to_string_lossy());
        let text = is_note.then(|| read_exactly(&entry.path()).ok().flatten()).flatten();
        let Some((history, edited)) = text.as_deref().and_then(exported::content_of) else {
            continue;
        };
        let here = reader.history(history.memory())?;
        // A shared export has the copies that `sync` would make, which keep their times and kinds.
        let is_known = history.events().all(|event| {
            here.all_events().any(|known| (known.at, &known.kind) == (event.at, &event.kind))
        });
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
