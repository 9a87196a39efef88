//! What git itself would tell a teammate of a file: only what a commit or the index holds in the clear.

use std::sync::Arc;

use super::tree::Tree;
use crate::code::language::SourceFile;

impl Tree<'_> {
    /// The versions of a file that git holds in the clear: that of `commit`, the staged one and the
    /// checked-out commit's. Outside git, the file itself is all that there is to share.
    pub fn disclosed_versions<'t>(
        &'t self,
        path: &'t str,
        commit: Option<&'t str>,
    ) -> impl Iterator<Item = Arc<SourceFile>> + 't {
        let committed = move |commit: Option<&str>| self.look_at(commit?, path).file().cloned();
        let version = move |source: usize| match source {
            _ if self.checkout.git().is_err() => self.file(path),
            0 => committed(commit),
            1 => self.history.staged_file(path),
            _ => committed(self.commit().filter(|head| Some(*head) != commit)),
        };
        (0..3).filter(move |_| !self.filters.may_apply_to(path)).filter_map(version)
    }

    /// Whether one of those versions has this digest.
    pub fn discloses(&self, path: &str, commit: Option<&str>, digest: Option<&str>) -> bool {
        let Some(digest) = digest else { return false };
        self.disclosed.get_or_init(&(path.to_owned(), digest.to_owned()), || {
            self.checkout.git().is_err()
                || self.disclosed_versions(path, commit).any(|file| file.has_digest(Some(digest)))
        })
    }
}
