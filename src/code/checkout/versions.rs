//! The versions of files that were used last, so that each is lexed and parsed once.

use super::Entry;
use crate::recent::Recent;

/// The bound on the texts that are kept, with all that has been worked out about them.
const MAX_BYTES: usize = 20 << 20;

/// What an entry costs without its text.
const OVERHEAD_BYTES: usize = 512;

/// A path, and the id of a blob, which is empty for a file of the tree itself.
pub type Version = (String, String);

pub struct Versions(Recent<Version, Entry>);

impl Default for Versions {
    fn default() -> Self {
        Self(Recent::new(MAX_BYTES, |it| {
            OVERHEAD_BYTES + it.file().map_or(0, |it| it.bytes_held())
        }))
    }
}

impl Versions {
    /// Returns the entry that is kept for this version, and else the one that `read` gives.
    pub fn get_or_read(&self, version: Version, read: impl FnOnce() -> Entry) -> Entry {
        self.0.get(&version).unwrap_or_else(|| self.0.get_or_insert(version, read()))
    }
}
