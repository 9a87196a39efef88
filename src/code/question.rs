//! What can be asked of the repository as a whole. A question is data, so that it can be kept with
//! a result, and asked again to see whether that result still holds.

use serde::{Deserialize, Serialize};

/// The hash of a word, a name or a line, by which the files that have it are found.
pub type Mark = u32;

/// The marks of one term.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct Clue {
    pub marks: Vec<Mark>,
    /// Whether a file must have all of them, and not just one.
    pub needs_all: bool,
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub enum Question {
    /// This file, if it is one that is searched.
    Listed(String),
    /// The files that have the same name as this path.
    Namesakes(String),
    /// The files and folders whose paths end in these names.
    EndingIn(String),
    /// The files below this folder.
    Inside(String),
    /// This path, if git ignores it.
    Ignored(String),
    /// The folders that have most of these paths in them, each with how many.
    FoldersHolding(Vec<u64>),
    /// The name that git has staged for this file.
    StagedName(String),
    /// Where code that has left the file `source` may be, beyond the files that are searched.
    OutOfSight { code: String, source: String },
    /// The files of the language of `like` that have most of these lines, each with how many.
    HoldingLines { like: String, digests: Vec<Mark> },
    /// The files of the language of `like` that have the most of these words and lines, best first.
    Resembling { like: String, words: Vec<Mark>, lines: Vec<Mark>, limit: usize },
    /// The files that may have a term, in code or in a comment, each with its size.
    Holding(Clue),
    /// The files other than `except` that have the most of these terms, best first.
    HoldingMost { clues: Vec<Clue>, except: String, limit: usize },
}

#[derive(Default, Hash)]
pub struct Answer {
    /// Each path, with the number that the question says, or else 0.
    pub found: Vec<(String, usize)>,
    /// Whether some files were not read, so that what was not found may still be there.
    pub is_partial: bool,
}

impl Answer {
    pub fn paths(self) -> impl Iterator<Item = String> {
        self.found.into_iter().map(|(path, _)| path)
    }
}
