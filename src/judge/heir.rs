//! What history shows a file or a folder to have become, and how surely.

use std::cmp::Reverse;
use std::collections::HashSet;

use itertools::Itertools;

use super::Judge;
use super::rename::{TELLING_WORDS, count_words};
use crate::code::paths::{folder_of, name_of};
use crate::code::{Entry, SourceFile, path_likeness};
use crate::domain::citation::is_within;
use crate::domain::outlook::GroundLine;

/// So many of a folder's files are followed, and so many new files are compared with a lost one.
const FILES_FOLLOWED: usize = 12;
const FILES_COMPARED: usize = 60;

/// Fewer lines in common than this are chance.
const MIN_SHARED_LINES: usize = 3;

fn telling_lines(file: &SourceFile) -> HashSet<&str> {
    file.text.lines().map(str::trim).filter(|line| count_words(line) > 1).collect()
}

impl Judge<'_> {
    /// The last commit that had a path, and the one that took it away, unless that is not committed.
    fn removal(&self, home: &GroundLine) -> Option<(String, Option<String>)> {
        let tree = &self.tracker.tree;
        let has_it = |commit: &str| !tree.history.lacks(commit, &home.path);
        Some(match tree.history.first_bad(home.commit.as_deref(), &[&home.path], &has_it) {
            Some(removal) => (removal.parents.into_iter().next()?, Some(removal.id)),
            None => (tree.commit()?.to_owned(), None),
        })
    }

    /// The new file beside it that a file was rewritten as, or the new folder that it was split into.
    pub(super) fn likely_heir(&self, home: &GroundLine) -> Option<String> {
        let (tracker, tree) = (&self.tracker, &self.tracker.tree);
        let folder = home.path.rsplit_once('/').map_or(".", |(folder, _)| folder);
        let (last, removal) = self.removal(home)?;
        let lost = tree.look_at(&last, &home.path);
        let own = telling_lines(lost.file()?);
        let known: HashSet<_> = tree.history.files_in(&last, folder).into_iter().collect();
        let files = match &removal {
            Some(commit) => tree.history.files_in(commit, folder),
            None => tree.listing().iter().filter(|it| is_within(it, folder)).cloned().collect(),
        };
        let with_share = |path: String| {
            let entry =
                removal.as_ref().map_or_else(|| tree.look(&path), |it| tree.look_at(it, &path));
            let lines = telling_lines(entry.file()?);
            let shared = lines.intersection(&own).count();
            (shared >= MIN_SHARED_LINES && 3 * shared >= lines.len().min(own.len()))
                .then_some((shared, path))
        };
        let new = files.into_iter().filter(|it| !known.contains(it)).sorted().take(FILES_COMPARED);
        let pieces: Vec<_> = new.filter_map(with_share).sorted_by_key(|it| Reverse(it.0)).collect();
        let is_new = |place: &&str| tree.history.lacks(&last, place);
        let heir = match &pieces[..] {
            [(_, only)] => only,
            _ => match pieces
                .iter()
                .map(|(_, path)| folder_of(path))
                .all_equal_value()
                .ok()
                .filter(is_new)
            {
                Some(folder) => folder,
                None => {
                    pieces.first().filter(|(most, _)| *most > 2 * pieces[1].0).map(|it| &it.1)?
                }
            },
        };
        let is_there = !matches!(tree.look(heir), Entry::Absent);
        if is_there { Some(heir.to_owned()) } else { tracker.name_now(&removal?, heir) }
    }

    /// Whether a file or a folder has gone to `new`, and nowhere else.
    pub(super) fn is_only_heir(&self, home: &GroundLine, new: &str) -> Option<bool> {
        let (tracker, tree, old) = (&self.tracker, &self.tracker.tree, home.path.as_str());
        let (last, removal) = self.removal(home)?;
        // What has been merged into a place that was there already is no longer one thing.
        if !tree.history.lacks(&last, new) {
            return Some(false);
        }
        let Entry::Folder = tree.look_at(&last, old) else {
            let heirs = tracker.heirs(&last, old);
            let own = heirs.iter().find(|(heir, _)| heir == new).map_or(0.0, |(_, share)| *share);
            // Files of one pattern that move together each keep most of their own path.
            let is_rival = |(other, share): &(String, f32)| {
                other != new
                    && (*share > own
                        || *share == own && path_likeness(other, old) >= path_likeness(new, old))
            };
            let is_known = name_of(old) == name_of(new)
                || tree
                    .look_at(&last, old)
                    .file()
                    .is_none_or(|it| count_words(&it.text) >= TELLING_WORDS);
            let next = tracker.names_since(&last, old).into_iter().next().unwrap_or(new.into());
            let moved = removal.map_or_else(|| tree.look(new), |it| tree.look_at(&it, &next));
            let is_rewritten =
                tree.look_at(&last, old).file().zip(moved.file()).is_some_and(|(old, new)| {
                    let own = telling_lines(old);
                    3 * telling_lines(new).intersection(&own).count() < 2 * own.len()
                });
            return Some(is_known && !is_rewritten && !heirs.iter().any(is_rival));
        };
        let files = tree.history.files_in(&last, old);
        let followed: Vec<_> = files.iter().step_by(files.len() / FILES_FOLLOWED + 1).collect();
        let names = followed.iter().filter_map(|file| tracker.name_now(&last, file));
        let (inside, strays): (Vec<_>, Vec<_>) = names.partition(|name| is_within(name, new));
        Some(2 * inside.len() >= followed.len() && 4 * strays.len() <= inside.len())
    }
}
