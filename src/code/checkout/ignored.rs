//! Whether an ignore rule covers a path. Git says so, since only it knows all of its settings.
//! Where there is no git to ask, the `.gitignore` files still keep engmem out of what they name.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use ignore::gitignore::Gitignore;

use super::Checkout;
use crate::code::git::path_rules::PathRules;
use crate::parallel::OnceMap;

pub struct IgnoreRules<'a> {
    checkout: &'a Checkout,
    from_git: Option<PathRules>,
    by_folder: OnceMap<PathBuf, Arc<Gitignore>>,
}

impl<'a> IgnoreRules<'a> {
    pub fn new(checkout: &'a Checkout) -> Self {
        let from_git = checkout.git().ok().map(PathRules::new);
        Self { checkout, from_git, by_folder: OnceMap::default() }
    }

    /// Whether a rule covers this path or a folder above it. `path` is relative to the root.
    pub fn cover(&self, path: &str) -> bool {
        !path.is_empty() && self.cover_each(&[self.without_symlinks(path)]) == [true]
    }

    /// The same for many paths, none of which leads through a symlink.
    pub fn cover_each(&self, paths: &[String]) -> Vec<bool> {
        let rules = self.from_git.as_ref();
        let answers = rules.and_then(|rules| self.checkout.ask_git(|_| rules.ignored(paths)));
        answers.unwrap_or_else(|| paths.iter().map(|path| self.files_cover(path)).collect())
    }

    /// Git takes no path that leads through a symlink, and knows nothing beyond one.
    fn without_symlinks(&self, path: &str) -> String {
        let mut folders = path.match_indices('/').map(|(end, _)| &path[..end]);
        let link = folders.find(|folder| self.checkout.root().join(folder).is_symlink());
        link.unwrap_or(path).to_owned()
    }

    fn files_cover(&self, path: &str) -> bool {
        let root = self.checkout.root();
        let whole = root.join(path);
        let is_named = |step: &Path| {
            let is_folder = step != whole || step.is_dir();
            let folders = step.ancestors().skip(1).take_while(|folder| folder.starts_with(root));
            let mut verdicts =
                folders.map(|it| self.rules_in(it).matched(step, is_folder).map(drop));
            verdicts.find(|verdict| !verdict.is_none()).is_some_and(|verdict| verdict.is_ignore())
        };
        whole.ancestors().take_while(|step| *step != root).any(is_named)
    }

    fn rules_in(&self, folder: &Path) -> Arc<Gitignore> {
        self.by_folder.get_or_init(&folder.to_owned(), || {
            let file = folder.join(".gitignore");
            // Git does not follow a symlink here either, and passes over a pattern that it cannot parse.
            let is_plain = file.symlink_metadata().is_ok_and(|entry| entry.is_file());
            Arc::new(if is_plain { Gitignore::new(file).0 } else { Gitignore::empty() })
        })
    }
}
