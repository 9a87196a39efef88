//! Memories on their way in and out: the formats that `import` reads and `export` writes.

pub mod export;
pub mod jsonl;

use std::collections::BTreeSet;

use crate::domain::content::Content;
use crate::domain::error::Result;
use crate::domain::history::History;
use crate::domain::reference::Reference;

/// One record of an imported file, or why it cannot be read.
pub struct Row {
    pub line: usize,
    pub incoming: Result<Incoming>,
}

pub enum Incoming {
    /// A note from another tool, which gets its history here.
    Note(Box<Note>),
    /// A memory that engmem exported, with the history that it has.
    Exported(History),
}

/// What a source says. Fields that it is silent on keep their defaults.
pub struct Note {
    pub content: Content,
    pub tags: BTreeSet<String>,
    pub citations: Vec<Reference>,
}
