//! What a sentence states: its paths, names, commands, versions, numbers and other words.

use std::ops::Range;

use super::argument::Argument;
use super::runners::Task;
use super::versions::Version;
use crate::code::keys::{Key, each_key, has_name, is_in_name, name_key, parts, spelling, word_key};
use crate::code::{Clue, Mark};
use crate::domain::citation::Span;
use crate::domain::reference::Reference;

#[derive(Clone, Debug, PartialEq)]
pub enum Kind {
    /// What may be a file or a folder. The repository decides whether it is one.
    Path {
        reference: Reference,
        is_link: bool,
    },
    /// A pattern of paths, which begins with a folder.
    Glob,
    /// The heading that a link leads to. The path is empty for a link within its own document.
    Heading {
        path: String,
        anchor: String,
    },
    /// The lines of a file that a link leads to.
    Lines {
        path: String,
        lines: Span,
    },
    Task(Task),
    Argument(Argument),
    Version(Version),
    /// The value that a setting is said to have unless it is set.
    Default {
        setting: String,
        value: String,
    },
    /// "19 tools"
    Count {
        count: usize,
        noun: String,
    },
    /// Things in a row. An open list says that there are more.
    List {
        items: Vec<String>,
        is_open: bool,
    },
    /// An identifier, key, flag or other literal, which code must have to the letter.
    Name,
    Number,
    Word,
}

/// One word can be several mentions: `tools/seed_db.sh` is a path, two names and a few words.
#[derive(Clone, Debug)]
pub struct Mention {
    pub kind: Kind,
    /// As it is stated.
    pub text: String,
    /// Its bytes in the document.
    pub bytes: Range<usize>,
    /// Where in the document the word that it is part of begins.
    pub word: usize,
    /// A line that has a name has all of its keys. For a number or a word, any one will do.
    pub keys: Vec<Key>,
    /// How much a line that has it says about the sentence.
    pub weight: f32,
    /// Whether it stands alone between backticks.
    pub is_quoted: bool,
    /// Whether it is written as the name of a product or a library is.
    pub is_proper: bool,
    pub is_hedged: bool,
}

/// A mention that may be a reference to code. The checkout decides whether it is one.
pub enum Citable<'m> {
    Path(&'m Reference),
    Symbol(&'m str),
}

impl Mention {
    pub(super) fn new(kind: Kind, text: &str) -> Self {
        let (keys, weight) = match kind {
            Kind::Name => (keys_of_name(text), 3.0),
            Kind::Word => (vec![word_key(text)], 1.0),
            _ => (Vec::new(), 0.0),
        };
        let text = text.to_owned();
        Self {
            kind,
            text,
            bytes: 0..0,
            word: 0,
            keys,
            weight,
            is_quoted: false,
            is_proper: false,
            is_hedged: false,
        }
    }

    pub fn name(text: &str) -> Self {
        Self::new(Kind::Name, text)
    }

    pub fn word(text: &str) -> Self {
        Self::new(Kind::Word, text)
    }

    /// Whether it refers to one thing in the repository, and so has a rule of its own.
    pub fn is_reference(&self) -> bool {
        !matches!(self.kind, Kind::Name | Kind::Number | Kind::Word)
    }

    /// Whether it says something of the other mentions that it holds, and does not stand for them.
    pub fn is_relation(&self) -> bool {
        matches!(self.kind, Kind::Default { .. } | Kind::Count { .. } | Kind::List { .. })
    }

    pub fn citable(&self) -> Option<Citable<'_>> {
        let is_identifier = |part: &str| {
            part.starts_with(|c: char| !c.is_numeric()) && part.chars().all(is_in_name)
        };
        let mut parts = self.text.split("::").flat_map(|part| part.split('.'));
        match &self.kind {
            Kind::Path { reference, .. } => Some(Citable::Path(reference)),
            Kind::Name | Kind::Word if self.is_quoted && self.text.len() > 2 => {
                parts.all(is_identifier).then_some(Citable::Symbol(&self.text))
            }
            _ => None,
        }
    }

    pub fn is_within(&self, other: &Self) -> bool {
        other.bytes.start <= self.bytes.start && self.bytes.end <= other.bytes.end
    }

    pub fn clue(&self) -> Clue {
        let marks = self.keys.iter().map(|key| *key as Mark).collect();
        Clue { marks, needs_all: self.kind == Kind::Name }
    }

    /// For finding the files that have a name to the letter, and not only its words.
    pub fn exact_clue(&self) -> Clue {
        if self.kind != Kind::Name || self.keys.is_empty() {
            return self.clue();
        }
        Clue { marks: spelling(&self.text).map(|key| key as Mark).collect(), needs_all: true }
    }

    /// Whether a line is unlikely to have this value by chance.
    pub fn is_rare(&self) -> bool {
        self.kind == Kind::Name
            || self.kind == Kind::Number && (self.text.len() > 3 || self.text.contains('.'))
    }

    pub fn is_in(&self, code: &str) -> bool {
        if self.kind == Kind::Name {
            return has_name(code, &self.text);
        }
        let mut is_found = false;
        each_key(code, |key| is_found |= self.keys.contains(&key));
        is_found
    }
}

/// `reap_idle`, `maxAge` and `X25519`, but not `IDs` or `macOS`.
pub fn is_compound(name: &str) -> bool {
    name.len() > 3 && (parts(name).nth(1).is_some() && !name.ends_with("OS") || name.contains('_'))
}

fn keys_of_name(name: &str) -> Vec<Key> {
    if is_compound(name) && name.chars().all(is_in_name) && parts(name).nth(1).is_some() {
        return vec![name_key(name)];
    }
    let mut keys = Vec::new();
    each_key(name, |key| keys.push(key));
    keys
}
