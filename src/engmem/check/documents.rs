//! Reading the documents that were chosen.

use std::collections::HashSet;

use serde::Serialize;

use super::original::markdown_of;
use crate::code::keys::has_name;
use crate::code::{Entry, Tree};
use crate::judge::{Assertion, MentionKind, assertions_in, examples_in};

/// Some forty times what the longest manuals have.
pub(super) const MAX_BYTES: usize = 4 << 20;

/// Each sentence is held against all of its line's history.
const MAX_SENTENCES_ON_A_LINE: usize = 10_000;

pub struct Document {
    pub path: String,
    /// It has the same lines as the file.
    pub markdown: String,
    pub assertions: Vec<Assertion>,
}

impl Document {
    /// It fails with the reason why the file cannot be read.
    pub fn read(tree: &Tree, path: &str) -> Result<Self, String> {
        match tree.look(path) {
            Entry::Text(file) if file.text.len() > MAX_BYTES => {
                Err(format!("it is larger than {} MiB; split it, or exclude it", MAX_BYTES >> 20))
            }
            Entry::Text(file) if let Some(line) = file.text.lines().position(is_crowded) => {
                let line = line + 1;
                Err(format!(
                    "line {line} has more than {MAX_SENTENCES_ON_A_LINE} sentences; break it up"
                ))
            }
            Entry::Text(file) => {
                let markdown = markdown_of(path, &file.text).map_err(|error| error.to_string())?;
                let assertions = assertions_in(&markdown, path);
                Ok(Self { path: path.to_owned(), markdown, assertions })
            }
            Entry::Opaque(why) | Entry::Barred(why) => Err(why),
            Entry::Absent if tree.checkout.root().join(path).is_symlink() => {
                Err("it is a symlink that leads nowhere".to_owned())
            }
            Entry::Folder | Entry::Absent => Err("it is not there any more".to_owned()),
        }
    }

    /// Adds the other lines of its examples to its assertions, if it is for those who work on the code.
    pub fn with_examples(mut self) -> Self {
        let is_for_contributors =
            self.assertions.first().is_some_and(Assertion::is_for_contributors);
        if is_for_contributors || self.path == "README.md" {
            self.assertions.extend(examples_in(&self.markdown, &self.path, &self.assertions));
        }
        self
    }

    /// Whether one of these files has gone since a commit, or has lost a name or a value that this
    /// states. It is far quicker than a check, and misses only what an addition breaks.
    pub fn may_be_broken_by(&self, tree: &Tree, commit: &str, files: &[String]) -> bool {
        let mentions = self.assertions.iter().flat_map(|assertion| &assertion.mentions);
        let literals = mentions.filter(|it| it.kind != MentionKind::Word || it.is_quoted);
        let words: HashSet<_> = literals
            .filter_map(|it| it.text.rsplit([' ', '.']).next())
            .map(|it| it.trim_matches('-'))
            .collect();
        files.iter().any(|path| match (tree.look_at(commit, path), tree.look(path)) {
            (Entry::Text(old), Entry::Text(new)) => {
                let kept: HashSet<_> = new.text.lines().collect();
                let mut lost = old.text.lines().filter(|line| !kept.contains(line));
                lost.any(|line| words.iter().any(|word| has_name(line, word)))
            }
            (Entry::Absent, _) => false,
            (_, now) => matches!(now, Entry::Absent),
        })
    }
}

fn is_crowded(line: &str) -> bool {
    line.len() > MAX_SENTENCES_ON_A_LINE && line.matches(". ").count() > MAX_SENTENCES_ON_A_LINE
}

#[derive(Debug, Serialize)]
pub struct UnreadFile {
    pub path: String,
    pub reason: String,
    /// Whether the check fails for want of it: it was asked for, or claims rest on it.
    pub fails: bool,
}
