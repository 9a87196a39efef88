//! Keeping git from committing files that engmem writes, where they hold what is not for the team.

use std::path::Path;

use super::editing::{read_exactly, replace_file};
use super::{Checkout, tree::Tree};
use crate::domain::error::{Error, Result};

/// A file that is about to be written.
pub struct Uncommittable {
    pub name: String,
    /// A rule that covers it and gives nothing away, as its name may.
    pub rule: String,
}

impl Checkout {
    /// Has git ignore these files in `folder`, by the `.gitignore` there. Returns how many of them
    /// git would otherwise offer for a commit. It is an error if git tracks one.
    pub fn keep_from_commits(&self, folder: &Path, files: &[Uncommittable]) -> Result<usize> {
        let tree = Tree::new(self, None);
        let mut rules = Vec::new();
        for Uncommittable { name, rule } in files.iter().filter(|_| self.git().is_ok()) {
            let Some(path) = self.within(&folder.join(name)) else { continue };
            if tree.tracks(&path) {
                return Err(Error::invalid(format!(
                    "git tracks {path}, and it would hold what is not for the team"
                ))
                .with_hint("add --shared-only, or name a folder outside the checkout"));
            }
            rules.extend((!tree.ignores(&path)).then(|| format!("/{rule}\n")));
        }
        if !rules.is_empty() {
            let file = folder.join(".gitignore");
            let mut text = read_exactly(&file)?.unwrap_or_default();
            if !text.is_empty() && !text.ends_with('\n') {
                text.push('\n');
            }
            replace_file(&file, text + &rules.concat())?;
        }
        Ok(rules.len())
    }
}
