//! Citations of a whole file or folder, which hold as long as it exists, under any name.

use std::collections::BTreeMap;

use super::{Tracker, path_likeness};
use crate::code::checkout::Entry;
use crate::domain::citation::{Lead, Pin, Verdict};
use crate::domain::sketch::{line_digest, parsed, path_digest, sample_digests};
use crate::domain::vocabulary::CitationState;

/// How many of a file's lines, or of a folder's files, are kept to know it by.
const SAMPLE_SIZE: usize = 8;

/// In a file of more lines than this, one digest in common may be chance.
const FEW_LINES: usize = 64;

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

    pub(super) fn follow_whole(&self, pin: &Pin, lead: Option<&Lead>) -> Verdict {
        // A file that takes another's place has a new name, so edits to old files need no new search.
        let tree = self.tree.fingerprint_of_new_files();
        let is_there =
            |path: &String| !matches!(self.tree.look(path), Entry::Absent | Entry::Barred(_));
        let path = match lead
            .filter(|lead| Some(&lead.tree) == tree.as_ref() && lead.path.iter().all(is_there))
        {
            Some(lead) => lead.path.clone(),
            None => self.search_for_whole(pin),
        };
        let verdict = match path.clone() {
            Some(path) => Verdict { state: CitationState::Moved, path, ..Verdict::intact(pin) },
            None => Verdict::in_place(
                pin,
                CitationState::Missing,
                if pin.is_folder { "the folder is gone" } else { "the file is gone" },
            ),
        };
        Verdict { lead: tree.map(|tree| Lead { tree, path }), ..verdict }
    }

    fn search_for_whole(&self, pin: &Pin) -> Option<String> {
        let is_new_since_pin = |path: &String| {
            let was_there = |commit: &String| {
                !matches!(self.tree.look_at(commit, path), Entry::Absent | Entry::Barred(_))
            };
            !pin.had_copy_at(path) && !pin.commit.as_ref().is_some_and(was_there)
        };
        let by_history = || {
            let mut names = self.tree.names_since(pin.commit.as_deref()?, &pin.path).into_iter();
            names
                .find(|path| !matches!(self.tree.look(path), Entry::Absent | Entry::Barred(_)))
                .filter(is_new_since_pin)
        };
        let mut holders = self.holders_of_sample(pin);
        holders.retain(|(path, _)| is_new_since_pin(path));
        let merit = |(path, share): &(String, f32)| share + path_likeness(path, &pin.path) / 4.0;
        let by_content =
            holders.into_iter().max_by(|a, b| merit(a).total_cmp(&merit(b))).map(|(path, _)| path);
        by_content.or_else(by_history)
    }

    /// The other files, or folders, that have most of the pin's sample, each with its share of it.
    pub(super) fn holders_of_sample(&self, pin: &Pin) -> Vec<(String, f32)> {
        let sample = parsed(&pin.sampled());
        let counts = match pin.is_folder {
            _ if sample.is_empty() => BTreeMap::new(),
            true => self.folders_holding(&sample),
            false => self.files_holding(&sample, &pin.path),
        };
        let shares =
            counts.into_iter().map(|(path, count)| (path, count as f32 / sample.len() as f32));
        shares.filter(|(path, share)| *path != pin.path && *share > 0.5).collect()
    }

    /// How many of these paths each folder has in it.
    fn folders_holding(&self, digests: &[u64]) -> BTreeMap<String, usize> {
        let mut counts = BTreeMap::new();
        for file in self.tree.listing() {
            for (end, _) in file.match_indices('/') {
                if digests.contains(&path_digest(&file[end + 1..])) {
                    *counts.entry(file[..end].to_owned()).or_default() += 1;
                }
            }
        }
        counts
    }

    /// How many of these lines each file of the same language has.
    fn files_holding(&self, digests: &[u64], like: &str) -> BTreeMap<String, usize> {
        let count = |(path, lines): (&str, &[u64])| {
            let held = || digests.iter().filter(|digest| lines.binary_search(digest).is_ok());
            let first = held().next()?;
            (lines.len() <= FEW_LINES || held().any(|other| other != first))
                .then(|| (path.to_owned(), held().count()))
        };
        self.corpus.like(&self.tree, like).line_digests().filter_map(count).collect()
    }
}

/// Items from all through the list, and not only from a licence header at its start.
pub(super) fn spread(items: Vec<&str>) -> Vec<String> {
    let step = items.len().div_ceil(SAMPLE_SIZE).max(1);
    items.into_iter().rev().step_by(step).map(str::to_owned).collect()
}
