//! A checkout as an editor shows it: with the text of open files in place of what is on disk.

use std::sync::Arc;

use super::{Checkout, Entry, entry_of};

impl Checkout {
    /// The same checkout, but nothing that is learned through it is written to the cache's file.
    pub fn in_an_editor(&self) -> Self {
        Self { cache: Arc::new(self.cache.reading_only()), ..self.clone() }
    }

    /// The text stands in only for a file that could be read from the disk too.
    pub fn set_unsaved(&mut self, path: &str, text: Option<&str>) {
        match text {
            Some(text) => self.unsaved.insert(path.to_owned(), entry_of(path, text.as_bytes())),
            None => self.unsaved.remove(path),
        };
    }

    pub fn take_unsaved_from(&mut self, other: &Self) {
        self.unsaved = other.unsaved.clone();
    }

    pub(super) fn unsaved(&self, path: &str) -> Option<&Entry> {
        self.unsaved.get(path)
    }
}
