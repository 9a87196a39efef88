//! When it pays to read all that the code has lost, in place of searching for each sentence.

use std::sync::OnceLock;
use std::sync::atomic::{AtomicUsize, Ordering};

use super::Judge;
use super::losses::Losses;
use super::written::Written;

/// One search for a sentence takes about as long as reading so many old files.
const FILES_FOR_A_SEARCH: usize = 16;

/// About so many sentences of a document are searched for.
const SEARCHES_FOR_A_DOCUMENT: usize = 25;

/// It serves one set of snapshots, as all the documents of one check have.
#[derive(Default)]
pub(super) struct Hindsight {
    searches: AtomicUsize,
    losses: OnceLock<Losses>,
}

impl Judge<'_> {
    /// Lets it know that so many documents are about to be held against their history.
    pub fn expect_documents(&self, count: usize) {
        self.hindsight.searches.fetch_add(count * SEARCHES_FOR_A_DOCUMENT, Ordering::Relaxed);
    }

    /// Counts one more search. None while searching is quicker.
    pub(super) fn losses(&self, written: Written) -> Option<&Losses> {
        let Written::InFile(dated) = written else { return None };
        let (Hindsight { searches, losses }, any) = (&self.hindsight, dated.uncommitted);
        let read = || {
            any.load_all_evidence();
            Losses::since_all(self, any)
        };
        (searches.fetch_add(1, Ordering::Relaxed) * FILES_FOR_A_SEARCH >= any.old_files().len())
            .then(|| losses.get_or_init(read))
    }
}
