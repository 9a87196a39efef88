//! Deriving the exact edits from manifests.

use std::collections::{BTreeMap, HashMap};
use std::path::{Path, PathBuf};

use super::Planned;
use crate::code::read_exactly;
use crate::domain::error::{Error, Result};
use crate::domain::id::MemoryId;
use crate::domain::record::Record;
use crate::domain::secrets::mask;
use crate::domain::splice::Splice;
use crate::domain::time::Timestamp;
use crate::domain::vocabulary::{Decision, Status};
use crate::engmem::Engmem;
use crate::engmem::curate::audit::{INDEX_FILE, LINK_ANCHOR, entries_in};
use crate::files::modified;
use crate::formats::manifest::{Entry, Manifest};
use crate::formats::markdown::{Outline, Place, is_markdown, linked_notes};
use crate::formats::patch::{Patch, PatchEdit, PatchedFile, PatchedMemory, state_of};
use crate::formats::{manifest, markdown};
use crate::store::Reader;

pub const FROM_BACKUP: &str = "`engmem undo` puts the file back from the patch's backup";

/// The edits to files, gathered so that each file is changed once.
struct FileEdits<'a> {
    engmem: &'a Engmem,
    folder: Option<&'a str>,
    /// Each file's text, and its splices: None if it goes.
    files: BTreeMap<String, (String, Option<Vec<Splice>>)>,
    edits: Vec<PatchEdit>,
    /// Notes that only a person can revalidate.
    to_check: usize,
}

impl Engmem {
    /// Plans the edits that carry out the manifests' decisions, and changes no target. A record with
    /// a memory's id is about the store, and any other about the file in its origin. Files outside the
    /// checkout are touched only below `folder`.
    #[doc(hidden)]
    pub fn plan_patch(
        &mut self,
        manifests: &[PathBuf],
        folder: Option<&Path>,
        now: Timestamp,
    ) -> Result<Planned> {
        let entries = self.decided_entries(manifests, now)?;
        let folder = folder
            .map(|folder| self.checkout.note_files(folder, &|_| false).map(|found| found.top))
            .transpose()?;
        let mut patch = Patch::default();
        let as_memory =
            |entry: &Entry| MemoryId::try_from(entry.id.clone().unwrap_or_default()).ok();
        self.store.read(|reader| {
            for (entry, decision) in &entries {
                let Some(id) = as_memory(entry) else { continue };
                let note = format!("an audit decided to {decision} it");
                patch.add_memory(reader, &id, id.as_str(), *decision, note)?;
            }
            Ok(())
        })?;
        let mut files = FileEdits {
            engmem: self,
            folder: folder.as_deref(),
            files: BTreeMap::new(),
            edits: Vec::new(),
            to_check: 0,
        };
        for (entry, decision) in entries.iter().filter(|(entry, _)| as_memory(entry).is_none()) {
            files.add(entry, *decision).map_err(|error| {
                error.about(&format!("record \"{}\"", entry.id.as_deref().unwrap_or_default()))
            })?;
        }
        let mut warnings = Vec::from_iter((files.to_check > 0).then(|| {
            format!("notes and entries to check by hand, which no edit can do: {}", files.to_check)
        }));
        warnings.extend(self.changes_since_writing(manifests, files.files.keys()));
        patch.edits.extend(files.edits);
        patch.files = files
            .files
            .into_iter()
            .map(|(path, (text, splices))| PatchedFile::new(&path, &text, splices))
            .collect();
        let common = |folder: &Path| {
            patch.files.iter().all(|file| Path::new(&file.path).starts_with(folder))
        };
        let shared_folder = patch.files.first().and_then(|first| {
            Path::new(&first.path).ancestors().skip(1).find(|folder| common(folder))
        });
        patch.folder = folder.or(shared_folder
            .map(|folder| if folder == "" { ".".into() } else { folder.display().to_string() }));
        self.propose(patch, warnings, now)
    }

    /// A decision may have outlived its reason, as when the other of two duplicates has gone.
    fn changes_since_writing<'a>(
        &self,
        manifests: &[PathBuf],
        targets: impl Iterator<Item = &'a String>,
    ) -> Option<String> {
        let written = manifests
            .iter()
            .filter_map(|path| modified(&self.checkout.working_dir().join(path)))
            .min();
        let is_newer = |target: &&String| {
            self.checkout
                .root()
                .join(target)
                .ancestors()
                .take(2)
                .any(|path| modified(path) > written)
        };
        let target = targets.into_iter().find(is_newer)?;
        Some(format!(
            "{target} or its folder has changed since the manifest was written; audit it again, or read the diff with care"
        ))
    }

    fn decided_entries(
        &self,
        manifests: &[PathBuf],
        now: Timestamp,
    ) -> Result<Vec<(Entry, Decision)>> {
        let (mut entries, mut decided) = (Vec::new(), HashMap::new());
        for path in manifests {
            let manifest = Manifest::read(&self.checkout.working_dir().join(path))?;
            let findings = manifest.check(manifest::day(&now.day()).unwrap_or_default()).findings;
            if let Some(first) = findings.first() {
                let more = if findings.len() > 1 {
                    format!(", and {} more findings", findings.len() - 1)
                } else {
                    String::new()
                };
                return Err(Error::invalid(format!("{}: {first}{more}", path.display()))
                    .with_hint(format!(
                        "`engmem audit --input FILE --as-of {}` lists them",
                        now.day()
                    )));
            }
            for (decision, entry) in manifest
                .records
                .into_iter()
                .flatten()
                .filter_map(|entry| Some((entry.decided()?, entry)))
            {
                match decided.insert((entry.id.clone(), entry.origin.clone()), decision) {
                    None => entries.push((entry, decision)),
                    Some(other) if other == decision => {}
                    Some(_) => {
                        return Err(Error::invalid(format!(
                            "the manifests disagree about \"{}\"",
                            entry.id.unwrap_or_default()
                        ))
                        .with_hint("keep one decision"));
                    }
                }
            }
        }
        Ok(entries)
    }
}

impl Patch {
    /// Adds what a decision does to a memory, unless the memory is like that already.
    pub(in crate::engmem) fn add_memory(
        &mut self,
        reader: &Reader,
        id: &MemoryId,
        record_id: &str,
        decision: Decision,
        note: String,
    ) -> Result<()> {
        let history = reader.history(id)?;
        let Some(Record { content, .. }) = Record::of(&history) else {
            let unknown = Error::not_found(format!("no memory has the id \"{id}\""))
                .with_hint("audit this store again");
            return if history.is_forgotten() { Ok(()) } else { Err(unknown) };
        };
        let (effect, way_back) = match (decision, content.status) {
            (Decision::Quarantine, Status::Active) => ("make it a draft", "makes it active again"),
            (Decision::Remove, Status::Active) => ("archive it", "makes it active again"),
            (Decision::Remove, Status::Draft) => ("reject the draft", "makes it a draft again"),
            (Decision::Revalidate, Status::Active) if content.needs_revalidation.is_none() => {
                ("put it in `due`", "takes it out again")
            }
            _ => return Ok(()),
        };
        if self.memories.last().is_none_or(|last| last.id != *id) {
            let statement = mask(&content.statement);
            let start = statement.lines().next().unwrap_or_default();
            self.edits.push(PatchEdit {
                record_id: record_id.to_owned(),
                target: id.to_string(),
                effect: format!("{effect}: {start:.80}"),
                way_back: format!("`engmem undo` {way_back}"),
            });
            self.memories.push(PatchedMemory {
                id: id.clone(),
                before: state_of(&history, None),
                decision,
                note,
            });
        }
        Ok(())
    }
}

impl FileEdits<'_> {
    fn add(&mut self, entry: &Entry, decision: Decision) -> Result<()> {
        let (id, origin) =
            (entry.id.as_deref().unwrap_or_default(), entry.origin.as_deref().unwrap_or_default());
        let (path, anchor) = origin
            .split_once(".md#")
            .map_or((origin, None), |(path, anchor)| (&origin[..path.len() + 3], Some(anchor)));
        let Some(path) = self.locate(path, decision)? else { return Ok(()) };
        let (folder, name) = path
            .rsplit_once('/')
            .map_or((String::new(), &*path), |(folder, name)| (format!("{folder}/"), name));
        let index = format!("{folder}{INDEX_FILE}");
        let has_index = anchor.is_none()
            && name != INDEX_FILE
            && self.engmem.checkout.root().join(&index).is_file();
        match (decision, anchor) {
            (Decision::Revalidate, _) => self.to_check += 1,
            (Decision::Retain, _) if has_index && self.may_list(&path, &index) => {
                let text = self.text_of(&index)?;
                if !linked_notes(&text).iter().any(|linked| {
                    [name, name.trim_end_matches(".md")].contains(&linked.trim_start_matches("./"))
                }) {
                    let title = entry
                        .claim
                        .iter()
                        .flat_map(|claim| claim.lines())
                        .next()
                        .unwrap_or(name)
                        .replace(['[', ']', '<'], " ");
                    let at = entries_in(&text).last().map_or(text.len(), |(line, _)| line.end);
                    let gap = if at == 0 || text[..at].ends_with('\n') { "" } else { "\n" };
                    let line = Outline::of(&text)
                        .fitted(&format!("{gap}- [{title:.80}]({})\n", name.replace(' ', "%20")));
                    self.edit(
                        id,
                        &index,
                        &format!("list {name}"),
                        Some(vec![Splice::insert(at, line)]),
                    )?;
                }
            }
            (Decision::Retain, _) => {}
            (_, None) => {
                self.edit(
                    id,
                    &path,
                    if decision == Decision::Remove {
                        "remove the file"
                    } else {
                        "move the file out of active memory, into the backup"
                    },
                    None,
                )?;
                if has_index {
                    self.drop_entries(id, &index, name)?;
                }
            }
            (_, Some(anchor)) => match anchor.strip_prefix(LINK_ANCHOR) {
                Some(name) => self.drop_entries(id, &path, name)?,
                None => self.drop_section(id, &path, anchor)?,
            },
        }
        Ok(())
    }

    /// An index that the team gets must not give away the title of a note that it does not.
    fn may_list(&self, note: &str, index: &str) -> bool {
        let is_hidden =
            |path: &str| !Path::new(path).is_absolute() && self.engmem.checkout.ignores(path);
        self.engmem.patch_target(index, self.folder).is_ok()
            && (!is_hidden(note) || is_hidden(index))
    }

    /// The file that an origin names. None if it is gone, or is no file and needs no edit.
    fn locate(&self, origin: &str, decision: Decision) -> Result<Option<String>> {
        let checkout = &self.engmem.checkout;
        let readings = self
            .folder
            .map(|folder| checkout.root().join(folder).join(origin))
            .into_iter()
            .chain([checkout.root().join(origin)]);
        let readings: Vec<PathBuf> = readings.collect();
        let found = readings.iter().find(|file| file.symlink_metadata().is_ok());
        let path =
            |file: &PathBuf| checkout.within(file).unwrap_or_else(|| file.display().to_string());
        if matches!(decision, Decision::Retain | Decision::Revalidate) {
            return Ok(found.map(path));
        }
        if !is_markdown(origin) {
            return Err(Error::invalid(format!("its origin, {origin}, is no Markdown file"))
                .with_hint("write it as file.md or file.md#heading"));
        }
        // What is gone already needs no edit, but only in a folder that is really there.
        let file = found.or(readings.iter().find(|file| file.parent().is_some_and(Path::is_dir)));
        let file = file.ok_or_else(|| {
            Error::not_found(format!("there is no {origin}"))
                .with_hint("name its folder with --dir")
        })?;
        self.engmem.patch_target(&path(file), self.folder)?;
        Ok(found.map(path))
    }

    fn text_of(&self, path: &str) -> Result<String> {
        match self.files.get(path) {
            Some((text, _)) => Ok(text.clone()),
            None => {
                Ok(read_exactly(&self.engmem.patch_target(path, self.folder)?)?.unwrap_or_default())
            }
        }
    }

    fn edit(
        &mut self,
        record_id: &str,
        path: &str,
        effect: &str,
        splices: Option<Vec<Splice>>,
    ) -> Result<()> {
        let text = self.text_of(path)?;
        let (_, planned) = self.files.entry(path.to_owned()).or_insert((text, Some(Vec::new())));
        *planned = planned.take().zip(splices).map(|(earlier, more)| [earlier, more].concat());
        self.edits.push(PatchEdit {
            record_id: record_id.to_owned(),
            target: path.to_owned(),
            effect: effect.to_owned(),
            way_back: FROM_BACKUP.into(),
        });
        Ok(())
    }

    fn drop_entries(&mut self, record_id: &str, index: &str, name: &str) -> Result<()> {
        let text = self.text_of(index)?;
        let lines = entries_in(&text)
            .into_iter()
            .filter(|(_, target)| target == name)
            .map(|(line, _)| line);
        // A line that lists other notes too is for a person to reword.
        let (own, shared): (Vec<_>, Vec<_>) =
            lines.partition(|line| linked_notes(&text[line.clone()]).len() == 1);
        self.to_check += shared.len();
        let splices: Vec<Splice> = own.into_iter().map(Splice::remove).collect();
        if splices.is_empty() {
            Ok(())
        } else {
            self.edit(record_id, index, &format!("drop the entry for {name}"), Some(splices))
        }
    }

    fn drop_section(&mut self, record_id: &str, path: &str, anchor: &str) -> Result<()> {
        let text = self.text_of(path)?;
        let outline = Outline::of(&text);
        let heading = outline.at_anchor(anchor).ok_or_else(|| {
            Error::not_found(format!("{path} has no heading \"{anchor}\""))
                .with_hint("audit it again")
        })?;
        // A note of its own further down stays, and so do the entries of an index.
        let place = Place { source: path, top: "", has_claude_index: path.ends_with(INDEX_FILE) };
        let starts = markdown::parse(Ok(text.clone().into()), place, None)
            .rows
            .into_iter()
            .map(|row| outline.start_of(row.line));
        let end = starts
            .filter(|start| *start > heading.line.start)
            .fold(heading.content.end, usize::min);
        let kept: Vec<_> = entries_in(&text)
            .into_iter()
            .map(|(line, _)| line)
            .filter(|line| {
                path.ends_with(INDEX_FILE) && (heading.content.start..end).contains(&line.start)
            })
            .collect();
        let (mut from, mut splices) =
            (if kept.is_empty() { heading.line.start } else { heading.content.start }, Vec::new());
        for line in kept.into_iter().chain(std::iter::once(end..end)) {
            splices.push(Splice::remove(from..line.start));
            from = line.end;
        }
        self.edit(
            record_id,
            path,
            &format!("take out the section \"{}\"", mask(&heading.title)),
            Some(splices),
        )
    }
}
