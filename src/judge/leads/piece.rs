//! A stretch of change, with the keys that it can be found by.

use std::sync::Arc;

use crate::code::keys::{Key, each_key};
use crate::code::{
    Difference, Entry, Snapshot, SourceFile, Stretch, Tree, is_handwritten, is_sideline,
};

/// So many lines on each side, and so many of the blocks around it, say what a stretch is about.
const NEIGHBOURS: usize = 3;

/// What a test or an example counts for, and a new file, which mostly adds to what is so.
const SIDELINE: f32 = 0.4;
const NEW_FILE: f32 = 0.7;

pub struct Piece {
    pub difference: Arc<Difference>,
    pub stretch: Stretch,
    pub is_sideline: bool,
    pub removed: Keys,
    pub added: Keys,
    /// Of the lines around it, and of its file's path.
    pub around: Keys,
}

/// Sorted.
#[derive(Default)]
pub struct Keys(Vec<Key>);

impl Keys {
    pub fn of<'t>(texts: impl Iterator<Item = &'t str>) -> Self {
        let mut keys = Vec::new();
        for text in texts {
            each_key(text, |key| keys.push(key));
        }
        keys.sort_unstable();
        keys.dedup();
        Self(keys)
    }

    pub fn has(&self, key: Key) -> bool {
        self.0.binary_search(&key).is_ok()
    }
}

impl Piece {
    /// Of a file that had one path `then`, and has another or the same now. A file that may not be
    /// read or shown has none.
    pub fn all_of(then: Snapshot, tree: &Tree, old: &str, new: &str) -> Vec<Arc<Self>> {
        let version = |entry: Entry, path: &str| match entry {
            _ if tree.filters.apply_to(path) => None,
            Entry::Text(file) => is_handwritten(&file.text).then_some(file),
            Entry::Absent => Some(Arc::new(SourceFile::new(path, String::new()))),
            _ => None,
        };
        let Some((before, after)) = version(then.look(old), old).zip(version(tree.look(new), new))
        else {
            return Vec::new();
        };
        let difference = Arc::new(Difference::new(before, after));
        let the_move = (old != new).then_some(Stretch { before: 0..0, after: 0..0 });
        let stretches = the_move.into_iter().chain(difference.stretches.iter().cloned());
        stretches.map(|stretch| Arc::new(Self::new(difference.clone(), stretch))).collect()
    }

    fn new(difference: Arc<Difference>, stretch: Stretch) -> Self {
        let (old, new) = (&difference.old, &difference.new);
        let is_removal = stretch.after.is_empty() && !stretch.before.is_empty();
        let (file, lines) = if is_removal { (old, &stretch.before) } else { (new, &stretch.after) };
        let headers = file.outline().headers(lines.start).take(NEIGHBOURS);
        let beside = (lines.start.saturating_sub(NEIGHBOURS)..lines.start)
            .chain(lines.end..lines.end + NEIGHBOURS);
        let around = headers.chain(beside).map(|line| file.line(line));
        Self {
            is_sideline: is_sideline(&old.path),
            removed: Keys::of(old.lines(stretch.before.clone())),
            added: Keys::of(new.lines(stretch.after.clone())),
            around: Keys::of(around.chain([old.path.as_str()])),
            difference: difference.clone(),
            stretch,
        }
    }

    /// What its words count for, where no sentence is known to be about its file.
    pub fn worth(&self) -> f32 {
        let of_file = if self.difference.is_added() { NEW_FILE } else { 1.0 };
        if self.is_sideline { SIDELINE * of_file } else { of_file }
    }

    /// Those by which a sentence can come to it. For a change of paths, they are of the path.
    pub fn keys(&self) -> impl Iterator<Item = Key> {
        let around = self.around.0.iter().filter(|_| self.difference.changes_paths());
        self.removed.0.iter().chain(&self.added.0).chain(around).copied()
    }
}
