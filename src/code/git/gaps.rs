//! What git's index names and the working tree may lack: a sparse checkout's other files, and submodules.

use serde::{Deserialize, Serialize};

use super::error::GitResult;
use super::program::Program;
use super::{Git, as_id};

#[derive(Default, Hash, Serialize, Deserialize)]
pub struct Gaps {
    /// The files outside a sparse checkout, each with the id of its content.
    pub skipped: Vec<(String, String)>,
    /// The submodules, each with its commit.
    pub submodules: Vec<(String, String)>,
}

impl Git {
    /// Whether there can be any gaps. This runs no program.
    pub fn may_have_gaps(&self) -> bool {
        self.git_dir.join("info/sparse-checkout").exists() || self.root.join(".gitmodules").exists()
    }

    pub fn gaps(&self) -> GitResult<Gaps> {
        let mut gaps = Gaps::default();
        for entry in self.program("ls-files").args(["-z", "-t", "--stage"]).fields()? {
            let Some((details, path)) = entry.split_once('\t') else { continue };
            match details.split(' ').collect::<Vec<_>>()[..] {
                [_, "160000", commit, _] => gaps.submodules.push((path.into(), commit.into())),
                ["S", _, blob, _] => gaps.skipped.push((path.into(), blob.into())),
                _ => {}
            }
        }
        Ok(gaps)
    }

    /// The files of a submodule that is checked out, from the top of this repository.
    pub fn files_of_submodule(&self, submodule: &str) -> GitResult<Vec<String>> {
        self.program("ls-files").args(["-z", "--recurse-submodules", "--", submodule]).fields()
    }

    /// Whether a submodule's checkout has yet to reach this commit, as after a plain `git pull`.
    pub fn is_submodule_behind(&self, submodule: &str, commit: &str) -> GitResult<bool> {
        let ask = |name| Program::new(&self.root.join(submodule), name);
        let named = format!("{}^{{commit}}", as_id(commit)?);
        if ask("rev-parse").args(["--quiet", "--verify", &named]).look_up()?.is_none() {
            return Ok(true);
        }
        Ok(ask("merge-base").args(["--is-ancestor", commit, "HEAD"]).look_up()?.is_none())
    }

    /// The files that were changed by the commit that added a submodule.
    pub fn changed_with_submodule(&self, submodule: &str) -> GitResult<Vec<String>> {
        let Some(head) = self.head()? else { return Ok(Vec::new()) };
        let log = self.log(["--diff-filter=A", "--no-patch", "--no-renames"]);
        let commits = log.args(["--ignore-submodules=none", &head]).paths([submodule]).read()?;
        let Some(commit) = commits.first() else { return Ok(Vec::new()) };
        let diff = self.program("diff-tree").args(["-r", "-z", "--name-only", "--no-renames"]);
        self.of_history(diff.args(["--no-commit-id", &commit.id, "--"]).fields())
    }
}
