//! Whether git's ignore rules cover a path, answered without running git.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, OnceLock, PoisonError};

use ignore::gitignore::{Gitignore, GitignoreBuilder};

pub struct IgnoreRules {
    root: PathBuf,
    /// The repository's `info/exclude`.
    exclude_file: Option<PathBuf>,
    by_folder: Mutex<HashMap<PathBuf, Arc<Gitignore>>>,
    fallback: OnceLock<Gitignore>,
}

impl IgnoreRules {
    pub fn new(root: &Path, exclude_file: Option<PathBuf>) -> Self {
        Self {
            root: root.to_owned(),
            exclude_file,
            by_folder: Mutex::default(),
            fallback: OnceLock::new(),
        }
    }

    /// `path` is relative to the root. As in git, nothing inside an ignored folder can be let back in.
    pub fn cover(&self, path: &Path, is_folder: bool) -> bool {
        let mut steps = path.ancestors().filter(|step| !step.as_os_str().is_empty());
        steps.any(|step| self.match_itself(&self.root.join(step), is_folder || step != path))
    }

    /// Whether the rules name this absolute path, whatever they say of the folders above it.
    pub fn match_itself(&self, path: &Path, is_folder: bool) -> bool {
        let verdict = |rules: &Gitignore| {
            let found = rules.matched(path, is_folder);
            (!found.is_none()).then(|| found.is_ignore())
        };
        let mut folders =
            path.ancestors().skip(1).take_while(|folder| folder.starts_with(&self.root));
        folders
            .find_map(|folder| verdict(&self.rules_in(folder)))
            .or_else(|| verdict(self.fallback()))
            == Some(true)
    }

    fn rules_in(&self, folder: &Path) -> Arc<Gitignore> {
        let mut known = self.by_folder.lock().unwrap_or_else(PoisonError::into_inner);
        let read = || {
            // Git does not follow a symlink here either.
            let file = Some(folder.join(".gitignore"))
                .filter(|file| file.symlink_metadata().is_ok_and(|it| it.is_file()));
            Arc::new(rules(folder, file))
        };
        known.entry(folder.to_owned()).or_insert_with(read).clone()
    }

    fn fallback(&self) -> &Gitignore {
        self.fallback
            .get_or_init(|| rules(&self.root, self.common_files().filter(|it| it.is_file())))
    }

    /// The ignore files that apply in every folder. They need not exist.
    pub fn common_files(&self) -> impl Iterator<Item = PathBuf> {
        ignore::gitignore::gitconfig_excludes_path().into_iter().chain(self.exclude_file.clone())
    }
}

fn rules(folder: &Path, files: impl IntoIterator<Item = PathBuf>) -> Gitignore {
    let mut builder = GitignoreBuilder::new(folder);
    for file in files {
        // A pattern that cannot be parsed is passed over, as git passes over it.
        builder.add(file);
    }
    builder.build().unwrap_or_else(|_| Gitignore::empty())
}
