//! Turning the paths and symbols that a statement mentions into pins, without ever guessing.

use std::collections::BTreeMap;

use super::Tracker;
use crate::code::checkout::Entry;
use crate::code::index::{Lens, word_marks};
use crate::code::language::{Syntax, has_definitions};
use crate::code::question::Clue;
use crate::domain::citation::{Pin, Span};
use crate::domain::mention::{Mention, mentions};
use crate::domain::reference::{Part, Reference};

/// More mentions than this make a document, of which a person should say what it is about.
const MAX_MENTIONS: usize = 40;

/// A name that is in more files than this is too common to look up.
const MAX_FILES_PARSED: usize = 60;

/// A mention that names something here.
pub struct Mentioned {
    /// As it stands in the statement.
    pub text: String,
    /// The pin, or why there is none.
    pub outcome: Result<Pin, String>,
}

impl Tracker<'_> {
    /// What the statement mentions that `cited` does not cover. A mention of nothing in this
    /// checkout is passed over: it is an example, or a library's name.
    pub fn pin_mentions(&self, statement: &str, cited: &[Pin]) -> Vec<Mentioned> {
        let mut found: Vec<Mentioned> = Vec::new();
        let mut all = mentions(statement);
        all.truncate(MAX_MENTIONS);
        // Files come first, since they say where a symbol is.
        all.sort_by_key(|(_, mention)| matches!(mention, Mention::Symbol(_)));
        for (text, mention) in all {
            let files: Vec<&str> =
                found.iter().flat_map(|each| &each.outcome).map(|pin| pin.path.as_str()).collect();
            let outcome = match &mention {
                Mention::Path(reference) => self.pin_path(reference),
                Mention::Symbol(name) => self.pin_symbol(name, &files),
            };
            found.extend(outcome.map(|outcome| Mentioned { text, outcome }));
        }
        let mut kept: Vec<Pin> = cited.to_vec();
        let has_lines: Vec<String> = found
            .iter()
            .flat_map(|each| &each.outcome)
            .filter(|pin| pin.lines.is_some())
            .map(|pin| pin.path.clone())
            .collect();
        found.retain(|each| {
            let Ok(pin) = &each.outcome else { return true };
            let overlaps =
                |other: &Pin| other.lines.zip(pin.lines).is_some_and(|(a, b)| a.overlaps(b));
            let is_covered = kept
                .iter()
                .any(|other| other.path == pin.path && (pin.lines.is_none() || overlaps(other)))
                || (pin.lines.is_none() && has_lines.contains(&pin.path));
            kept.extend((!is_covered).then(|| pin.clone()));
            !is_covered
        });
        found
    }

    fn pin_path(&self, reference: &Reference) -> Option<Result<Pin, String>> {
        let typed = reference.path.replace('\\', "/");
        let exists = |path: &String| {
            !matches!(self.tree.look(path), Entry::Absent | Entry::Barred(_)) && path != "."
        };
        let as_written = self.tree.checkout.relative(&typed).ok().filter(exists);
        // A bare name is ambiguous even if one of its bearers is at the top; a path is not.
        let mut paths = Vec::from_iter(as_written.clone().filter(|_| typed.contains('/')));
        if paths.is_empty() {
            let ending = format!("/{typed}");
            let named = self
                .tree
                .listing()
                .iter()
                .filter(|path| **path == typed || path.ends_with(&ending));
            paths.extend(named.cloned());
        }
        match &paths[..] {
            [] => None,
            [only] => {
                Some(self.pin_at(only, &reference.part, None).map_err(|error| error.to_string()))
            }
            several => Some(Err(among(several.iter().cloned(), several.len()))),
        }
    }

    fn pin_symbol(&self, name: &str, files_mentioned: &[&str]) -> Option<Result<Pin, String>> {
        let definitions_in = |paths: &[&str]| -> Vec<(String, Span)> {
            let files = paths.iter().filter_map(|path| self.tree.file(path));
            let mut places: Vec<_> = files
                .flat_map(|file| {
                    file.definitions(name)
                        .iter()
                        .map(|symbol| (file.path.clone(), Span::of(&symbol.lines)))
                        .collect::<Vec<_>>()
                })
                .collect();
            places.dedup();
            places
        };
        let mut places = definitions_in(files_mentioned);
        if places.is_empty() {
            let holders = self.files_with_word(name.rsplit(['.', ':', '#']).next()?)?;
            places = definitions_in(&holders.iter().map(String::as_str).collect::<Vec<_>>());
        }
        match &places[..] {
            [] => None,
            [(path, _)] => Some(
                self.pin_at(path, &Part::Symbol(name.to_owned()), None)
                    .map_err(|error| error.to_string()),
            ),
            several => Some(Err(among(
                several.iter().map(|(path, lines)| format!("{path}:{lines}")),
                several.len(),
            ))),
        }
    }

    /// None if they are too many, or if some could not be searched.
    fn files_with_word(&self, word: &str) -> Option<Vec<String>> {
        let parsable = self.tree.listing().iter().filter(|path| has_definitions(path));
        let one_of_each_family: BTreeMap<&str, &String> =
            parsable.map(|path| (Syntax::family_of(path), path)).collect();
        let mut holders = Vec::new();
        for example in one_of_each_family.into_values() {
            let shelf = self.index.like(&self.tree, Lens::Words, example);
            let files = Some(shelf.files(&self.tree)).filter(|files| !files.is_partial)?;
            let clue = Clue { marks: word_marks(word).collect(), needs_all: true };
            let paths = files.holding(&clue).into_iter().map(|file| file.path.clone());
            holders.extend(paths.filter(|path| has_definitions(path)));
        }
        (holders.len() <= MAX_FILES_PARSED).then_some(holders)
    }
}

fn among(places: impl Iterator<Item = String>, count: usize) -> String {
    let more = if count > 3 { ", …" } else { "" };
    format!("it could be any of {count}: {}{more}", places.take(3).collect::<Vec<_>>().join(", "))
}
