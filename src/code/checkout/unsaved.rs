//! A checkout as an editor shows it: with the text of open files in place of what is on disk.

use std::sync::Arc;

use super::{Checkout, Entry, entry_of};
use crate::domain::encoding::ExactText;

impl Checkout {
    pub fn has_unsaved(&self) -> bool {
        !self.unsaved.is_empty()
    }

    /// The same checkout, but nothing that is learned through it is written to the cache's file.
    pub fn in_an_editor(&self) -> Self {
        Self { cache: Arc::new(self.cache.reading_only()), ..self.clone() }
    }

    /// The text stands in only for a file that could be read from the disk too.
    pub fn set_unsaved(&mut self, path: &str, text: Option<&str>) {
        match text {
            Some(text) => {
                self.unsaved.insert(path.to_owned(), (entry_of(path, text.as_bytes()), text.into()))
            }
            None => self.unsaved.remove(path),
        };
    }

    pub fn take_unsaved_from(&mut self, other: &Self) {
        self.unsaved = other.unsaved.clone();
    }

    pub(super) fn unsaved(&self, path: &str) -> Option<&Entry> {
        self.unsaved.get(path).map(|(entry, _)| entry)
    }

    /// The text of a file that [`Self::look`] has found, unsaved or else on disk.
    pub fn exact_text(&self, path: &str) -> Option<ExactText> {
        match self.unsaved.get(path) {
            Some((_, text)) => ExactText::of(text.as_bytes()),
            None => ExactText::of(&std::fs::read(self.root.join(path)).ok()?),
        }
    }
}
