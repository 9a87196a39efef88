//! One change that may bear on a sentence.

use std::ops::Range;
use std::sync::Arc;

use itertools::Itertools;

use super::piece::Piece;
use crate::code::keys::{is_in_name, parts};
use crate::code::paths::name_of;
use crate::code::{Difference, Snapshot, SourceFile, Stretch, Tree};
use crate::domain::id::digest;

/// So many words of a stretch say what it means.
const MAX_WORDS: usize = 80;

#[derive(Clone, Debug)]
pub struct Lead {
    pub difference: Arc<Difference>,
    pub stretch: Stretch,
    /// The commit that had the old lines.
    pub since: String,
    /// By how much it clears the bar.
    pub score: f32,
}

impl Lead {
    pub(super) fn new(piece: &Piece, then: Snapshot, score: f32) -> Self {
        let (difference, stretch) = (piece.difference.clone(), piece.stretch.clone());
        Self { difference, stretch, since: then.commit().unwrap_or_default().to_owned(), score }
    }

    /// A digest of the change, which stays the same when its lines shift. It is of the masked code.
    pub fn mark(&self) -> String {
        let Difference { old, new, .. } = &*self.difference;
        let [before, after] = [(old, &self.stretch.before), (new, &self.stretch.after)]
            .map(|(file, lines)| file.masked().lines(lines.clone()).map(str::trim).join("\n"));
        digest(&[&old.path, &new.path, &before, &after])
    }

    /// Whether a commit has the new lines already, between the same neighbours.
    pub fn is_made_at(&self, tree: &Tree, commit: &str) -> bool {
        let new = &self.difference.new;
        let then = tree.look_at(commit, &new.path);
        if new.text.is_empty() {
            return then.file().is_none();
        }
        let Range { start, end } = self.stretch.after;
        let lines = new.lines(start.saturating_sub(1)..end + 1).join("\n");
        let old = || self.difference.old.lines(self.stretch.before.clone()).join("\n");
        // Lines that were taken from a file's start or end have no neighbour on that side.
        let has_old =
            |file: &SourceFile| start == end && !old().is_empty() && file.text.contains(&old());
        let is_at_an_edge = start == 0 || end >= new.line_count();
        then.file()
            .is_some_and(|file| file.text.contains(&lines) && !(is_at_an_edge && has_old(file)))
    }

    /// Its names as plain words, for a model of language. It has no secret.
    pub fn in_words(&self) -> String {
        let Difference { old, new, .. } = &*self.difference;
        let headers = new.outline().headers(self.stretch.after.start).take(2);
        let lines = headers
            .map(|line| new.masked().line(line))
            .chain(old.masked().lines(self.stretch.before.clone()))
            .chain(new.masked().lines(self.stretch.after.clone()));
        let names = [name_of(&new.path)]
            .into_iter()
            .chain(lines)
            .flat_map(|it| it.split(|c| !is_in_name(c)));
        names.flat_map(parts).map(str::to_lowercase).unique().take(MAX_WORDS).join(" ")
    }
}
