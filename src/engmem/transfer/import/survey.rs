//! Looking around a repository for notes to import.

use std::collections::BTreeSet;
use std::path::Path;

use serde::Serialize;

use super::sources::claude_folder;
use super::{Gathered, ImportOptions, identity};
use crate::code::Tracker;
use crate::domain::error::Result;
use crate::domain::vocabulary::Format;
use crate::engmem::Engmem;
use crate::formats::json::MULCH_FOLDER;
use crate::formats::markdown::{CURSOR_FOLDER, SERENA_FOLDER, suggests_notes};
use crate::formats::markup::is_document;

/// Where tools keep notes, which git often ignores.
const USUAL_PLACES: [&str; 12] = [
    SERENA_FOLDER,
    CURSOR_FOLDER,
    MULCH_FOLDER,
    ".tours",
    ".vscode/tours",
    "memory.jsonl",
    ".claude/memory",
    ".claude/agent-memory",
    ".claude/agent-memory-local",
    ".hive/memories.jsonl",
    ".opencastle/lessons",
    ".opencastle/LESSONS-LEARNED.md",
];

/// Notes that could be imported.
#[derive(Clone, Debug, Serialize)]
pub struct Importable {
    /// Relative to the checkout, or absolute if it lies outside.
    pub path: String,
    /// What most of its files are.
    pub format: Format,
    /// How many notes it holds.
    pub notes: usize,
    /// How many of them have been imported.
    pub imported: usize,
}

impl Engmem {
    /// The folders and files of notes in this repository, and Claude's folder for it in the user's home.
    /// With them comes a warning for each file there that cannot be read.
    #[doc(hidden)]
    pub fn survey(&mut self) -> Result<(Vec<Importable>, BTreeSet<String>)> {
        let root = self.checkout.root();
        let mut paths: BTreeSet<String> =
            USUAL_PLACES.iter().map(|place| (*place).to_owned()).collect();
        let tracker = Tracker::new(&self.checkout);
        paths.extend(
            tracker
                .files()
                .iter()
                .filter(|file| is_document(file))
                .filter_map(|file| suggests_notes(file))
                .map(str::to_owned),
        );
        let project: String = self
            .checkout
            .name()
            .chars()
            .map(|c| if c.is_ascii_alphanumeric() { c } else { '-' })
            .collect();
        paths.extend(claude_folder().map(|folder| {
            folder.join("projects").join(project).join("memory").display().to_string()
        }));
        let (mut found, mut warnings) = (Vec::<Importable>::new(), BTreeSet::new());
        for path in paths {
            let mut gathered = Gathered::default();
            let is_inside_another =
                found.iter().any(|other| Path::new(&path).starts_with(&other.path));
            if is_inside_another
                || gathered
                    .add_path(&self.checkout, &root.join(&path), &ImportOptions::default())
                    .is_err()
            {
                continue;
            }
            let unread = gathered.report.skipped_rows.iter().filter(|row| row.line == 1);
            warnings.extend(unread.map(|row| format!("{}: {}", row.source, row.in_words())));
            let Some((&format, _)) =
                gathered.report.formats.iter().max_by_key(|(_, files)| **files)
            else {
                continue;
            };
            // A folder of reviews may have a few files that are named after decisions.
            if format == Format::Markdown {
                continue;
            }
            let imported = self.store.read(|reader| {
                identity::settle(&mut gathered, reader, &self.checkout)?;
                gathered.items.iter().try_fold(0, |count, item| {
                    Ok(count + usize::from(!reader.history(&item.id)?.is_empty()))
                })
            })?;
            found.push(Importable { path, format, notes: gathered.items.len(), imported });
        }
        Ok((found, warnings))
    }
}
