//! Citations of a whole file or folder, which hold as long as it exists, under any name.

use std::collections::HashSet;
use std::sync::Arc;

use super::{Tracker, path_likeness};
use crate::code::checkout::Entry;
use crate::code::language::SourceFile;
use crate::code::question::{Mark, Question};
use crate::domain::citation::{Pin, Verdict};
use crate::domain::sketch::{line_digest, parsed, sample_digests};
use crate::domain::vocabulary::CitationState;

/// How many of a file's lines, or of a folder's files, are kept to know it by.
const SAMPLE_SIZE: usize = 8;

/// The names of so few files do not tell one folder from another.
const FEW_FILES: usize = 2;

impl Tracker<'_> {
    pub(super) fn pin_whole(&self, path: &str, entry: &Entry) -> Pin {
        let mut pin = Pin {
            path: path.to_owned(),
            is_folder: matches!(entry, Entry::Folder),
            ..Pin::default()
        };
        if let Entry::Text(file) = entry {
            let lines = file.lines(0..usize::MAX).map(str::trim);
            let sample = spread(lines.filter(|line| line_digest(line).is_some()).collect());
            pin.sample_digests = sample_digests(path, &sample);
            pin.file_digest = Some(file.digest().to_owned());
        } else if pin.is_folder {
            let prefix = format!("{path}/");
            let inside =
                self.tree.listing().iter().filter_map(|file| {
                    file.strip_prefix(&prefix).filter(|_| self.tree.tracks(file))
                });
            pin.sample = spread(inside.collect());
        }
        pin
    }

    pub(super) fn follow_whole(&self, pin: &Pin) -> Verdict {
        match self.search_for_whole(pin) {
            Some(path) => Verdict { state: CitationState::Moved, path, ..Verdict::intact(pin) },
            None => Verdict::in_place(
                pin,
                CitationState::Missing,
                if pin.is_folder { "the folder is gone" } else { "the file is gone" },
            ),
        }
    }

    fn search_for_whole(&self, pin: &Pin) -> Option<String> {
        let is_new_since_pin = |path: &String| {
            let was_there = |commit: &String| {
                !matches!(self.tree.look_at(commit, path), Entry::Absent | Entry::Barred(_))
            };
            !pin.had_copy_at(path) && !pin.commit.as_ref().is_some_and(was_there)
        };
        let by_history = || {
            let mut names = self.names_since(pin.commit.as_deref()?, &pin.path).into_iter();
            names.find(|path| self.is_there(path)).filter(is_new_since_pin)
        };
        let mut holders = self.holders_of_sample(pin);
        holders.retain(|(path, _)| is_new_since_pin(path) && self.has_most_of(pin, path));
        let by_merit = |a: &_, b: &_| merit(a, &pin.path).total_cmp(&merit(b, &pin.path));
        let by_content = holders.into_iter().max_by(by_merit).map(|(path, _)| path);
        by_content.or_else(by_history)
    }

    /// Whether a place has most of a pin's file or folder, or history cannot tell. A few sampled lines may
    /// all be boilerplate, and many folders have only a `mod.rs` or an `action.yml`.
    pub fn has_most_of(&self, pin: &Pin, place: &str) -> bool {
        let Some(commit) = &pin.commit else { return true };
        let has_most = |old_path: &str| {
            let entry = self.tree.look_at(commit, old_path);
            let is_pinned =
                |it: &&Arc<SourceFile>| pin.is_folder || it.has_digest(pin.file_digest.as_deref());
            let Some(old) = entry.file().filter(is_pinned) else { return true };
            let new = self.tree.file(&old_path.replacen(&pin.path, place, 1));
            let old = line_digests(old);
            new.is_some_and(|new| 2 * line_digests(&new).intersection(&old).count() >= old.len())
        };
        if !pin.is_folder {
            return has_most(&pin.path);
        }
        let files = self.tree.history.files_in(commit, &pin.path);
        files.is_empty() || files.len() > FEW_FILES || files.iter().any(|file| has_most(file))
    }

    /// The files that have come since a commit and hold most of one of its files, each with its
    /// share of a sample of that. The likeliest to be the same file comes first.
    pub fn heirs(&self, commit: &str, path: &str) -> Vec<(String, f32)> {
        let entry @ Entry::Text(_) = self.tree.look_at(commit, path) else { return Vec::new() };
        let pin = Pin { commit: Some(commit.to_owned()), ..self.pin_whole(path, &entry) };
        let mut heirs = self.holders_of_sample(&pin);
        heirs.retain(|(heir, _)| {
            self.tree.history.lacks(commit, heir) && self.has_most_of(&pin, heir)
        });
        heirs.sort_by(|a, b| merit(b, path).total_cmp(&merit(a, path)));
        heirs
    }

    /// The other files, or folders, that have most of the pin's sample, each with its share of it.
    pub(super) fn holders_of_sample(&self, pin: &Pin) -> Vec<(String, f32)> {
        let sample = parsed(&pin.sampled());
        let size = sample.len() as f32;
        let question = match pin.is_folder {
            _ if sample.is_empty() => return Vec::new(),
            true => Question::FoldersHolding(sample),
            false => Question::HoldingLines {
                like: pin.path.clone(),
                digests: sample.into_iter().map(|digest| digest as Mark).collect(),
            },
        };
        let others = self.ask(question).found.into_iter().filter(|(path, _)| *path != pin.path);
        others.map(|(path, count)| (path, count as f32 / size)).collect()
    }
}

fn merit((path, share): &(String, f32), old_path: &str) -> f32 {
    share + path_likeness(path, old_path) / 4.0
}

fn line_digests(file: &SourceFile) -> HashSet<u64> {
    file.lines(0..usize::MAX).filter_map(line_digest).collect()
}

/// Items from all through the list, and not only from a licence header at its start.
pub(super) fn spread(items: Vec<&str>) -> Vec<String> {
    let step = items.len().div_ceil(SAMPLE_SIZE).max(1);
    items.into_iter().rev().step_by(step).map(str::to_owned).collect()
}
