//! The versions of files that were used last, so that each is lexed and parsed once.

use foldhash::fast::FixedState;
use hashlink::LinkedHashMap;

use super::Entry;

/// The bound on the text that is kept. Its tokens and symbols take some twenty times as much.
const MAX_BYTES: usize = 8 << 20;

/// What an entry costs without its text.
const OVERHEAD_BYTES: usize = 512;

/// A path, and the id of a blob, which is empty for a file of the tree itself.
pub type Version = (String, String);

/// A cache that drops the least recently used entry when it is full.
#[derive(Default)]
pub struct Versions {
    /// In the order of their last use.
    entries: LinkedHashMap<Version, Entry, FixedState>,
    bytes: usize,
}

impl Versions {
    pub fn get(&mut self, version: &Version) -> Option<Entry> {
        self.entries.to_back(version).cloned()
    }

    /// Returns the entry that is kept for this version, which is `entry` if there was none.
    pub fn get_or_insert(&mut self, version: Version, entry: Entry) -> Entry {
        if let Some(kept) = self.get(&version) {
            return kept;
        }
        self.bytes += cost(&entry);
        while self.bytes > MAX_BYTES
            && let Some((_, oldest)) = self.entries.pop_front()
        {
            self.bytes -= cost(&oldest);
        }
        self.entries.insert(version, entry.clone());
        entry
    }
}

fn cost(entry: &Entry) -> usize {
    OVERHEAD_BYTES + entry.file().map_or(0, |file| file.text.len())
}
