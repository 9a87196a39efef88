//! Telling this repository's backups from those of another that once lay in the same folder.

use std::path::Path;

use crate::code::Objects;
use crate::domain::error::Result;
use crate::engmem::Engmem;
use crate::store::Copy;

/// What a backup of this repository has in common with it.
pub struct Kinship {
    /// None if there is no store, or it cannot be read.
    store: Option<Copy>,
    /// None outside git.
    objects: Option<Objects>,
}

impl Kinship {
    pub fn of(engmem: &Engmem) -> Self {
        Self {
            store: Copy::open(engmem.path()).ok(),
            objects: engmem.checkout.git().ok().map(Objects::new),
        }
    }

    /// False if the backup is known to be another repository's. One that cannot be read is kept in view.
    pub fn may_include(&self, backup: &Path) -> bool {
        Copy::open(backup).and_then(|backup| self.has_a_tie_to(&backup)).unwrap_or(true)
    }

    fn has_a_tie_to(&self, backup: &Copy) -> Result<bool> {
        let has_event =
            |id| self.store.as_ref().is_some_and(|it| it.has_event(id).unwrap_or(false));
        if backup.sample_of_events()?.iter().any(has_event) {
            return Ok(true);
        }
        // Before a repository's first commit, and outside git, its place is all that there is to go by.
        let commits = backup.known_commits()?;
        let Some(objects) = &self.objects else { return Ok(commits.is_empty()) };
        Ok(commits.is_empty() || commits.iter().any(|it| objects.has_commit(it).unwrap_or(false)))
    }
}
