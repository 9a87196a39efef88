//! Files in and out: notes, exports and the log; audit manifests, patches and instruction files.

pub mod export;
pub mod fields;
pub mod json;
pub mod lessons_file;
pub mod log;
pub mod manifest;
pub mod markdown;
pub mod markup;
pub mod patch;
pub mod rule;

use std::collections::BTreeSet;

use serde_json::json;

use crate::domain::content::Content;
use crate::domain::error::{Error, Result};
use crate::domain::history::History;
use crate::domain::id::{MemoryId, digest};
use crate::domain::reference::Reference;
use crate::domain::vocabulary::{Evidence, Format, LinkType};

/// What one file holds.
pub struct Parsed {
    pub format: Format,
    pub rows: Vec<Row>,
    /// Why it holds no memories, if it is a template or an index.
    pub left_out: Option<&'static str>,
    /// What was passed over or put right.
    pub warnings: Vec<String>,
}

impl Parsed {
    pub fn new(format: Format, rows: Vec<Row>) -> Self {
        Self { format, rows, left_out: None, warnings: Vec::new() }
    }

    pub fn unreadable(format: Format, error: Error) -> Self {
        Self::new(format, vec![Row::of(1, Err(error))])
    }
}

/// One record of an imported file, or why it cannot be read.
pub struct Row {
    pub line: usize,
    pub incoming: Result<Incoming>,
}

impl Row {
    pub fn of(line: usize, note: Result<Note>) -> Self {
        let checked = note.and_then(|note| note.content.check().map(|()| note));
        Self { line, incoming: checked.map(|note| Incoming::Note(Box::new(note))) }
    }
}

pub enum Incoming {
    /// A note from another tool, which gets its history here.
    Note(Box<Note>),
    /// A memory that engmem exported, with the history that it has.
    Exported(History),
}

/// What a source says. Fields that it is silent on keep their defaults.
#[derive(Clone, Default)]
pub struct Note {
    pub identity: Identity,
    pub content: Content,
    /// The fields that it means even at their defaults.
    pub stated: Vec<&'static str>,
    pub tags: BTreeSet<String>,
    /// Code that must be there today.
    pub citations: Vec<Reference>,
    /// Code that the note cited when it was written.
    pub declared: Vec<Declared>,
    pub links: Vec<Pointer>,
    /// The notes that it says have replaced it.
    pub successors: Vec<String>,
    /// In a file of many notes, words that came with this one, to date it by.
    pub anchor: Option<String>,
    /// Whether it is about its author, or kept where only they see it.
    pub is_personal: bool,
    pub warnings: Vec<String>,
}

/// What a memory's id is derived from, beside its source.
#[derive(Clone, Debug, Default, PartialEq)]
pub enum Identity {
    /// The note is the whole file.
    #[default]
    File,
    Key(String),
    /// It is an edited export of this revision of this memory.
    Memory {
        id: MemoryId,
        revision: String,
    },
}

#[derive(Clone, Debug)]
pub struct Declared {
    pub reference: Reference,
    /// The words in the file that make up the citation. It is as old as the newest of them.
    pub words: Vec<String>,
}

/// A link to a note, by its path, its name or its id in the source.
#[derive(Clone, Debug, PartialEq)]
pub struct Pointer {
    pub link_type: LinkType,
    pub name: String,
}

impl Note {
    pub fn new(identity: Identity, statement: String) -> Self {
        let content =
            Content { statement, evidence: Evidence::HistoryEntryOnly, ..Content::default() };
        Self { identity, content, ..Self::default() }
    }

    /// Of what it says, to tell whether it has changed since it was imported.
    pub fn digest(&self) -> String {
        let places: Vec<String> = self.citations.iter().map(ToString::to_string).collect();
        let declared: Vec<_> = self
            .declared
            .iter()
            .map(|each| (each.reference.to_string(), &each.reference.snippet, &each.words))
            .collect();
        // What a note is called depends on which folder above it was named.
        let mut fields = self.content.fields();
        fields.shift_remove("external_id");
        digest(&[&json!([fields, self.tags, places, declared]).to_string()])
    }

    /// A date that cannot be read costs the date, and says so.
    fn date(&mut self, text: Option<String>) {
        match text.filter(|_| self.content.created_at.is_none()).map(|text| fields::date_in(&text))
        {
            Some(Ok(date)) => {
                (self.content.created_at, self.content.observed_at) = (Some(date), Some(date))
            }
            Some(Err(error)) => self.warnings.push(format!("its date was left out: {error}")),
            None => {}
        }
    }
}
