//! The versions of files that were used last, so that each is lexed and parsed once.

use std::collections::BTreeMap;

use super::Entry;
use crate::cache::Map;

/// The bound on the text that is kept. Its tokens and symbols take some twenty times as much.
const MAX_BYTES: usize = 8 << 20;

/// What an entry costs without its text.
const OVERHEAD_BYTES: usize = 512;

/// A path, and the id of a blob, which is empty for a file of the tree itself.
pub type Version = (String, String);

/// A cache that drops the least recently used entry when it is full.
#[derive(Default)]
pub struct Versions {
    /// Each with the tick of its last use.
    entries: Map<Version, (Entry, u64)>,
    by_last_use: BTreeMap<u64, Version>,
    tick: u64,
    bytes: usize,
}

impl Versions {
    pub fn get(&mut self, version: &Version) -> Option<Entry> {
        let (entry, last_use) = self.entries.get_mut(version)?;
        self.tick += 1;
        self.by_last_use.remove(last_use);
        self.by_last_use.insert(self.tick, version.clone());
        *last_use = self.tick;
        Some(entry.clone())
    }

    /// Returns the entry that is kept for this version, which is `entry` if there was none.
    pub fn get_or_insert(&mut self, version: Version, entry: Entry) -> Entry {
        if let Some(kept) = self.get(&version) {
            return kept;
        }
        self.bytes += cost(&entry);
        while self.bytes > MAX_BYTES
            && let Some((_, oldest)) = self.by_last_use.pop_first()
        {
            self.bytes -= self.entries.remove(&oldest).map_or(0, |(entry, _)| cost(&entry));
        }
        self.tick += 1;
        self.by_last_use.insert(self.tick, version.clone());
        self.entries.insert(version, (entry.clone(), self.tick));
        entry
    }
}

fn cost(entry: &Entry) -> usize {
    OVERHEAD_BYTES + entry.file().map_or(0, |file| file.text.len())
}
