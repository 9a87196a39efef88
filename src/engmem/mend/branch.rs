//! A fix for what only this branch has changed would be false on the others.

use std::collections::HashSet;

use crate::domain::error::Result;
use crate::engmem::Engmem;
use crate::engmem::read::Memory;

/// The checked-out branch, where that is not the default one.
pub struct Branch {
    name: String,
    /// Those that the default branch lacks.
    commits: HashSet<String>,
}

impl Branch {
    /// Its name, if one of the memory's fixes follows its own commits or its uncommitted work.
    pub(super) fn tie_for(&self, memory: &Memory) -> Option<String> {
        let mut fixable = memory.signs.iter().filter(|sign| sign.fix.is_some());
        let is_own =
            fixable.any(|it| it.commit.as_ref().is_none_or(|id| self.commits.contains(id)));
        is_own.then(|| self.name.clone())
    }
}

impl Engmem {
    pub(crate) fn own_branch(&mut self) -> Result<Option<Branch>> {
        let Some((default, head)) = self.default_branch()?.zip(self.checkout.head()) else {
            return Ok(None);
        };
        let branch = self.checkout.ask_git(|git| {
            let base = git.fork_point_among(&head, &default.tips)?;
            let commits = base.map(|base| git.commits_between(&base, &head)).transpose()?;
            let commits = commits.into_iter().flatten().collect();
            Ok(Branch { name: git.tie(Some(&default))?, commits })
        });
        Ok(branch.filter(|branch| branch.name.starts_with("refs/heads/")))
    }
}
