//! Checking citations in the store, or in a folder of Markdown notes whose files stay the source.
//!
//! Such notes are read into a store in memory, so that one tracker and one set of rules serve both.
//! Only the citations that they spell out count there, and not what their prose mentions.

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use serde_json::{Value, json};

use super::import::{Gathered, ImportOptions, SkippedRow};
use crate::code::{Tracker, read_exactly, replace_file};
use crate::domain::citation::Verdict;
use crate::domain::error::{Error, ErrorKind, Result};
use crate::domain::id::MemoryId;
use crate::domain::secrets;
use crate::domain::time::Timestamp;
use crate::domain::vocabulary::{Format, Strategy};
use crate::engmem::Engmem;
use crate::engmem::mend::{Fixed, Fixing};
use crate::engmem::read::{Citation, Graph, Health, HealthCheck, Memory, Verification};
use crate::engmem::write::{CitationChange, NewCitation};
use crate::files::RealPath;
use crate::formats::markdown::{Place, SERENA_FOLDER, front_matter, is_markdown};

/// The memories of the store, or the notes in a folder.
pub struct Collection<'a> {
    engmem: &'a mut Engmem,
    /// None for the store.
    folder: Option<PathBuf>,
}

/// Notes in a store of their own.
struct Loaded {
    scratch: Engmem,
    /// The name and the source of each.
    notes: HashMap<MemoryId, (String, String)>,
    /// The files that could not be read, each with its name.
    unread: Vec<(String, SkippedRow)>,
    /// The note that was asked for.
    wanted: String,
}

impl Engmem {
    /// The notes in `folder`, if one is given. Otherwise the store, unless `id` is a file's path or
    /// is only in `.serena/memories`, or there is no `id`, no store and no log, but there is that folder.
    #[doc(hidden)]
    pub fn collection(
        &mut self,
        folder: Option<&Path>,
        id: Option<&str>,
    ) -> Result<Collection<'_>> {
        let (serena, here) =
            (self.checkout.root().join(SERENA_FOLDER), self.checkout.working_dir());
        let file = id
            .map(|id| here.join(id))
            .filter(|file| is_markdown(&file.to_string_lossy()) && file.is_file());
        let folder = match (folder, file, id) {
            (Some(folder), ..) => Some(
                [here.join(folder), self.checkout.root().join(folder)]
                    .into_iter()
                    .find(|folder| folder.exists())
                    .unwrap_or(folder.to_owned()),
            ),
            (_, Some(file), _) if file.real().is_ok_and(|real| real.starts_with(&serena)) => {
                Some(serena)
            }
            (_, Some(file), _) => Some(file),
            _ if !serena.is_dir() => None,
            (.., Some(id)) => {
                let lookup = self.store.read(|reader| reader.resolve(id));
                lookup.is_err_and(|error| error.kind() == ErrorKind::NotFound).then_some(serena)
            }
            (.., None) => (!self.has_store() && !self.has_log()).then_some(serena),
        };
        Ok(Collection { engmem: self, folder })
    }
}

impl Collection<'_> {
    /// The folder or file that is read in place. None for the store.
    pub fn in_place(&self) -> Option<String> {
        self.folder.as_ref().map(|folder| {
            self.engmem.checkout.within(folder).unwrap_or_else(|| folder.display().to_string())
        })
    }

    /// A folder of notes that this passes over, although none of them is in the store.
    pub fn passed_over(&mut self) -> Result<Option<&'static str>> {
        let has_notes =
            self.folder.is_none() && self.engmem.checkout.root().join(SERENA_FOLDER).is_dir();
        let is_unimported = has_notes
            && self.engmem.store.read(|reader| reader.with_source_under(SERENA_FOLDER))?.is_empty();
        Ok(is_unimported.then_some(SERENA_FOLDER))
    }

    /// As [`Engmem::show`].
    pub fn show(&mut self, id: &str, now: Timestamp) -> Result<Memory> {
        let Some(mut loaded) = self.load(Some(id), false, now)? else {
            return self.engmem.show(id, now);
        };
        loaded.refuse_if_unread()?;
        let mut memory = loaded.scratch.show(&loaded.wanted, now)?;
        loaded.rename(&mut memory.id, Some(&mut memory.short_id));
        Ok(memory)
    }

    /// As [`Engmem::verify`]. A note that cannot be read has the status `error`.
    pub fn verify(&mut self, id: &str, now: Timestamp) -> Result<Verification> {
        let Some(mut loaded) = self.load(Some(id), false, now)? else {
            return self.engmem.verify(id, now);
        };
        if let Some(unread) = loaded.errors().next() {
            return Ok(unread);
        }
        let mut verification = loaded.scratch.verify(&loaded.wanted, now)?;
        loaded.rename(&mut verification.memory_id, Some(&mut verification.short_id));
        Ok(verification)
    }

    /// As [`Engmem::health`].
    pub fn health(&mut self, check: &HealthCheck, now: Timestamp) -> Result<Health> {
        let Some(mut loaded) = self.load(None, true, now)? else {
            return self.engmem.health(check, now);
        };
        let mut health = loaded.scratch.health(check, now)?;
        health
            .entries
            .iter_mut()
            .for_each(|entry| loaded.rename(&mut entry.memory_id, Some(&mut entry.short_id)));
        health.orphans.iter_mut().flatten().for_each(|id| loaded.rename(id, None));
        health.add_unreadable(loaded.errors().collect());
        // A recheck does not read notes in place.
        health.summary.to_recheck = 0;
        Ok(health)
    }

    /// Fixes what [`Self::health`] lists.
    pub fn fix(&mut self, check: &HealthCheck, fixing: Fixing, now: Timestamp) -> Result<Fixed> {
        match self.load(None, true, now)? {
            Some(mut loaded) => self.engmem.fix_in_place(&mut loaded.scratch, check, fixing, now),
            None => self.engmem.fix_memories(check, fixing, now),
        }
    }

    /// As [`Engmem::graph`].
    pub fn graph(
        &mut self,
        id: &str,
        strategy: Strategy,
        max_depth: Option<usize>,
        shared_only: bool,
        now: Timestamp,
    ) -> Result<Graph> {
        // A file's links lead to the files beside it.
        let beside = self
            .folder
            .as_ref()
            .filter(|path| path.is_file())
            .and_then(|file| file.parent())
            .map(Path::to_owned);
        self.folder = beside.or(self.folder.take());
        let Some(mut loaded) = self.load(Some(id), true, now)? else {
            return self.engmem.graph(id, strategy, max_depth, shared_only, now);
        };
        loaded.refuse_if_unread()?;
        let mut graph =
            loaded.scratch.graph(&loaded.wanted, strategy, max_depth, shared_only, now)?;
        graph
            .nodes
            .iter_mut()
            .for_each(|node| loaded.rename(&mut node.memory_id, Some(&mut node.short_id)));
        let ends = graph
            .edges
            .iter_mut()
            .chain(&mut graph.cycles)
            .flat_map(|edge| [&mut edge.from, &mut edge.to]);
        let parents = graph.nodes.iter_mut().flat_map(|node| &mut node.parent);
        ends.chain(parents).chain([&mut graph.root_id]).for_each(|id| loaded.rename(id, None));
        Ok(graph)
    }

    /// As [`Engmem::add_citation`]. In a note it changes only that item of `citations`.
    pub fn add_citation(
        &mut self,
        id: &str,
        new: &NewCitation,
        now: Timestamp,
    ) -> Result<CitationChange> {
        if self.folder.is_none() {
            return self.engmem.add_citation(id, new, now);
        }
        let (memory, pin) =
            (self.show(id, now)?, Tracker::new(&self.engmem.checkout).pin(&new.parsed()?)?);
        let line = pin.lines.map(|lines| lines.to_string());
        // Without a snippet, a clone that has no history could not tell that the line has changed.
        let first_line = pin
            .text
            .iter()
            .map(|line| line.trim())
            .find(|line| !line.is_empty())
            .filter(|line| !secrets::is_masked(line));
        let snippet = pin.snippet.as_deref().or(first_line);
        let item = [
            ("path", Some(plain_or_quoted(&pin.path))),
            ("line", line.clone()),
            ("snippet", snippet.map(|text| json!(text).to_string())),
            ("verified", Some(json!(now).to_string())),
        ];
        let item: Vec<(&str, String)> =
            item.into_iter().filter_map(|(key, value)| Some((key, value?))).collect();
        let is_same = |old: &Value| {
            old["path"].as_str().map(|path| path.trim_start_matches("./")) == Some(&pin.path)
                && old["line"].as_str() == line.as_deref()
        };
        let mut existed = false;
        self.rewrite(&memory, new.dry_run, |text| {
            let (fields, _) =
                front_matter::parse(&text[front_matter::locate(text)?.unwrap_or_default().0])?;
            let items =
                fields.get("citations").and_then(Value::as_array).map_or(&[][..], Vec::as_slice);
            // The item whose code has come to be at this place is the same citation, whatever line it names.
            let moved_here = || {
                memory
                    .citations
                    .iter()
                    .position(|old| old.place() == pin.place())
                    .filter(|_| memory.citations.len() == items.len())
            };
            let position = items.iter().position(is_same).or_else(moved_here);
            existed = position.is_some();
            front_matter::with_item(text, "citations", position, &item)
        })?;
        let citation = Citation::new(&pin, Verdict::intact(&pin), now);
        Ok(CitationChange { memory: self.show(id, now)?, citation, existed, dry_run: new.dry_run })
    }

    /// Checks a memory. A note also gets the result as `confidence` and `last_verified`.
    pub fn update_confidence(&mut self, id: &str, now: Timestamp) -> Result<Verification> {
        let verification = self.verify(id, now)?;
        if self.folder.is_some() && verification.error_message.is_none() {
            let (memory, confidence) =
                (self.show(id, now)?, json!((verification.confidence * 100.0).round() / 100.0));
            self.rewrite(&memory, false, |text| {
                let text = front_matter::with_value(text, "confidence", &confidence.to_string())?;
                front_matter::with_value(&text, "last_verified", &json!(now).to_string())
            })?;
        }
        Ok(verification)
    }

    fn rewrite(
        &self,
        note: &Memory,
        dry_run: bool,
        change: impl FnOnce(&str) -> Result<String>,
    ) -> Result<()> {
        let source = note.provenance.source.as_deref().unwrap_or_default();
        let file = if Path::new(source).is_absolute() {
            source.into()
        } else {
            self.engmem.checkout.writable(source)?
        };
        let text = change(&read_exactly(&file)?.unwrap_or_default())
            .map_err(|error| error.about(source))?;
        if dry_run { Ok(()) } else { replace_file(&file, text) }
    }

    /// None for the store. Unless `all` are needed, only the note that is wanted is loaded.
    fn load(&self, wanted: Option<&str>, all: bool, now: Timestamp) -> Result<Option<Loaded>> {
        let (Some(folder), checkout) = (&self.folder, &self.engmem.checkout) else {
            return Ok(None);
        };
        let options = ImportOptions {
            format: Some(Format::Serena),
            no_auto_cite: true,
            ..ImportOptions::default()
        };
        let (mut gathered, mut scratch) = (Gathered::default(), self.engmem.scratch()?);
        gathered.add_path(checkout, folder, &options)?;
        let top = gathered.tops.concat();
        let top = if folder.is_file() {
            top.rsplit_once('/').map_or(".", |(folder, _)| folder)
        } else {
            &top
        };
        let path_name = |source: &str| Place { source, top, has_claude_index: false }.name();
        let name = |item: &super::import::Item| {
            item.note()
                .and_then(|note| note.content.external_id.clone())
                .unwrap_or_else(|| path_name(&item.origin.source))
        };
        let notes: HashMap<_, _> = gathered
            .items
            .iter()
            .map(|item| (item.id.clone(), (name(item), item.origin.source.clone())))
            .collect();
        let mut chosen = None;
        if let Some(wanted) = wanted {
            let unread = gathered
                .report
                .skipped_rows
                .iter()
                .map(|row| (path_name(&row.source), row.source.clone()));
            let as_path =
                checkout.working_dir().join(wanted).real().ok().map(|real| {
                    checkout.within(&real).unwrap_or_else(|| real.display().to_string())
                });
            type Reading<'a> = &'a dyn Fn(&(String, String)) -> bool;
            let readings: [Reading; 3] = [
                &|(_, source)| Some(source) == as_path.as_ref(),
                &|(name, source)| {
                    name == wanted || path_name(source) == wanted.trim_end_matches(".md")
                },
                &|(_, source)| source.ends_with(&format!("/{wanted}.md")),
            ];
            let known: Vec<(String, String)> = notes.values().cloned().chain(unread).collect();
            let matches = readings
                .iter()
                .map(|reading| known.iter().filter(|note| reading(note)).collect::<Vec<_>>())
                .find(|matches| !matches.is_empty());
            chosen = Some(only_one(matches.unwrap_or_default(), wanted, top)?);
            gathered.report.skipped_rows.retain(|row| Some(&row.source) == chosen.as_ref());
            gathered.items.retain(|item| all || Some(&item.origin.source) == chosen.as_ref());
        }
        scratch.store.read(|reader| super::import::resolve_relations(&mut gathered, reader))?;
        let skipped = scratch.load(gathered, &options, now)?;
        let unread = skipped
            .into_iter()
            .filter(|row| chosen.as_ref().is_none_or(|chosen| *chosen == row.source))
            .map(|row| (path_name(&row.source), row))
            .collect();
        let wanted = notes
            .iter()
            .find(|(_, (_, source))| Some(source) == chosen.as_ref())
            .map(|(id, _)| id.to_string())
            .unwrap_or_default();
        Ok(Some(Loaded { scratch, notes, unread, wanted }))
    }
}

fn only_one(mut matches: Vec<&(String, String)>, wanted: &str, folder: &str) -> Result<String> {
    matches.sort();
    match &matches[..] {
        [(_, source)] => Ok(source.clone()),
        [] => Err(Error::not_found(format!(
            "no memory has the id \"{wanted}\", and no note in {folder} has"
        ))
        .with_hint("give a note's id or its file's path; an index is not a note")),
        several => {
            let sources: Vec<&str> =
                several.iter().take(5).map(|(_, source)| source.as_str()).collect();
            Err(Error::ambiguous(format!("\"{wanted}\" matches {} notes", several.len()))
                .with_hint(format!("name one of: {}", sources.join(", "))))
        }
    }
}

fn plain_or_quoted(path: &str) -> String {
    let is_plain = path.contains(['/', '.'])
        && path.contains(char::is_alphabetic)
        && !path.starts_with('-')
        && path.chars().all(|c| c.is_ascii_alphanumeric() || "/._-".contains(c));
    if is_plain { path.to_owned() } else { json!(path).to_string() }
}

impl Loaded {
    fn rename(&self, id: &mut MemoryId, short_id: Option<&mut String>) {
        if let Some((name, _)) = self.notes.get(id) {
            *id = MemoryId::of_note(name);
            if let Some(short_id) = short_id {
                short_id.clone_from(name);
            }
        }
    }

    fn errors(&self) -> impl Iterator<Item = Verification> {
        self.unread.iter().map(|(name, row)| {
            Verification::unreadable(
                &MemoryId::of_note(name),
                format!("{}: {}", row.source, row.in_words()),
            )
        })
    }

    fn refuse_if_unread(&self) -> Result<()> {
        self.unread.iter().try_for_each(|(_, row)| {
            Err(Error::invalid(&row.reason)
                .about(&row.source)
                .with_hint(row.hint.as_deref().unwrap_or("correct the file")))
        })
    }
}
