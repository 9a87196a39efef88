//! The false lines of an agent's instructions. Finding them takes their history, so they are kept
//! for the next session, unless a commit or an edit has come that can change them.

use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};

use super::news::News;
use crate::cache::Key;
use crate::code::Tree;
use crate::domain::citation::is_within;
use crate::domain::error::Result;
use crate::engmem::Engmem;
use crate::engmem::check::{BASELINE, CheckRequest, Checked, Document, is_checked_by_default};
use crate::engmem::config::PATH as CONFIG;

#[derive(Serialize, Deserialize)]
struct Kept {
    commit: Option<String>,
    documents: Vec<String>,
    /// The files and folders that the signs are about.
    places: Vec<String>,
    /// Of the documents, the settings, and the files that may differ from the commit.
    states: Vec<(String, Key)>,
    news: Vec<News>,
}

impl Kept {
    fn holds(&self, tree: &Tree, changed: &[String]) -> bool {
        let Some(commit) = tree.commit().filter(|it| self.commit.as_deref() == Some(it)) else {
            return false;
        };
        let mut edited: BTreeSet<_> = changed.iter().collect();
        for (path, state) in &self.states {
            if tree.state_of(path) == *state {
                edited.remove(path);
            } else {
                edited.insert(path);
            }
        }
        let edited: Vec<_> = edited.into_iter().cloned().collect();
        let mut watched =
            self.documents.iter().chain(&self.places).map(String::as_str).chain([BASELINE, CONFIG]);
        let is_spared = |path: &String| {
            Document::read(tree, path).is_ok_and(|it| !it.may_be_broken_by(tree, commit, &edited))
        };
        !watched.any(|place| edited.iter().any(|path| is_within(path, place)))
            && (edited.is_empty() || self.documents.iter().all(is_spared))
    }
}

impl Engmem {
    /// Of these files, and those that they import. `changed` has at least the files that are not committed.
    pub(super) fn false_instructions(
        &self,
        files: Vec<String>,
        changed: &[String],
    ) -> Result<Vec<News>> {
        let (tree, cache) = (Tree::new(&self.checkout, None), self.checkout.cache());
        let key = Key::quick(("instructions", self.checkout.name(), &files));
        if let Some(kept) = cache.get(key).filter(|kept: &Kept| kept.holds(&tree, changed)) {
            return Ok(kept.news);
        }
        let checked = self
            .check_in_time(files, CheckRequest { with_imports: true, ..CheckRequest::default() })?;
        let signs = checked.claims.iter().flat_map(|claim| &claim.signs);
        let watched =
            checked.files.iter().chain(changed).map(String::as_str).chain([BASELINE, CONFIG]);
        let kept = Kept {
            commit: tree.commit().map(String::from),
            places: signs.flat_map(|sign| sign.path.iter().chain(&sign.old)).cloned().collect(),
            states: watched.map(|path| (path.to_owned(), tree.state_of(path))).collect(),
            news: checked.claims.iter().map(News::of_claim).collect(),
            documents: checked.files.clone(),
        };
        cache.put(key, &kept);
        Ok(kept.news)
    }

    /// Checks those of some documents that a check would find by itself, before the deadline.
    pub(super) fn check_in_time(
        &self,
        mut files: Vec<String>,
        request: CheckRequest,
    ) -> Result<Checked> {
        let root = self.checkout.root();
        files.retain(|path| is_checked_by_default(&self.checkout, &self.config.check, path));
        if files.is_empty() || self.checkout.git().is_err() {
            return Ok(Checked::default());
        }
        let files = files.iter().map(|path| root.join(path).display().to_string()).collect();
        self.check(&CheckRequest { files, deadline: self.deadline, ..request })
    }
}
