//! What commits off the default branch have done with this clone's events.

use std::collections::{BTreeSet, HashMap};

use super::pass::{BranchState, Depth, Pass};
use crate::code::{Commit, DefaultBranch, Git, GitError};
use crate::domain::error::Result;
use crate::domain::id::EventId;
use crate::domain::stage::Stage;
use crate::formats::log;
use crate::store::Reader;

/// The commits that touched the log and that the default branch lacks, newest first.
struct Commits {
    /// Those of other branches, whether or not they still exist.
    aside: Vec<Commit>,
    /// Those that the team's copy of the default branch once had.
    purged: Vec<Commit>,
}

/// A new stage for the event that has its file at this path.
struct Restaging {
    path: String,
    from: Stage,
    to: Stage,
}

impl Pass<'_> {
    /// Makes proposals of this clone's changes that have been committed on another branch, and
    /// withdraws those that the team took in and dropped while engmem was not looking.
    pub(super) fn notice_commits(&mut self) -> Result<()> {
        let (Ok(git), Some(state)) = (self.checkout.git(), self.intake.branches.clone()) else {
            return Ok(());
        };
        let Some(branch) = state.search.found.as_ref().filter(|_| !self.intake.is_behind) else {
            return Ok(());
        };
        if !self.store.read(|reader| reader.has_unlanded())? {
            return Ok(());
        }
        let commits_stamp = git.stamp_of_commits();
        if commits_stamp == state.commits_stamp && self.depth == Depth::Quick {
            return Ok(());
        }
        let Some(commits) = git.tolerate(Commits::read(git, branch)) else { return Ok(()) };
        let changes = self.store.read(|reader| commits.restagings(reader))?;
        let repository = self.repository.clone();
        let is_written = self.write(|writer| {
            let mut touched = Vec::new();
            for (id, Restaging { path, from, to }) in &changes {
                if writer.stage_of(id)? == Some(*from) {
                    writer.drop_log_stamps(Some(log::folder_of(path)))?;
                    touched.extend(writer.set_stage(id, *to)?);
                }
            }
            if writer.branch_state::<BranchState>(&repository)?.as_ref() == Some(&state) {
                let noticed = BranchState { commits_stamp, ..state.clone() };
                writer.put_branch_state(&repository, &noticed)?;
            }
            Ok(touched)
        })?;
        self.intake.is_behind |= !is_written && !changes.is_empty();
        Ok(())
    }
}

impl Commits {
    fn read(git: &Git, branch: &DefaultBranch) -> Result<Self, GitError> {
        // Resetting a commit off the local default branch removes nothing, so those are left out.
        let mut own_line = git.former_tips(&format!("refs/heads/{}", branch.name))?;
        own_line.extend_from_slice(&branch.tips);
        let mut aside = git.side_commits(&["--branches"], &branch.tips, log::FOLDER)?;
        aside.extend(git.side_commits(
            &["--reflog", "--not", "--branches", "--not"],
            &own_line,
            log::FOLDER,
        )?);
        let team = branch.team.as_ref().filter(|team| team.is_remote());
        let former = team.map(|team| git.former_tips(&team.name)).transpose()?.unwrap_or_default();
        let mut purged = Vec::new();
        if !former.is_empty() {
            purged = git.side_commits(&former, &branch.tips, log::FOLDER)?;
        }
        Ok(Self { aside, purged })
    }

    fn restagings(&self, reader: &Reader) -> Result<HashMap<EventId, Restaging>> {
        let unlanded = reader.unlanded()?;
        let own = |path: &String| {
            let id = log::event_at(path)?;
            Some((path.clone(), id.clone(), *unlanded.get(&id)?))
        };
        let mut changes = HashMap::new();
        let mut first_stages = HashMap::new();
        for commit in self.aside.iter().rev() {
            let mut written = Vec::new();
            for (path, id, from) in commit.written().filter_map(own) {
                written.extend(reader.event(&id)?.map(|event| (path, event, from)));
            }
            // A memory that begins or ends in this clone counts everywhere, with what was committed beside that.
            let roots = written.iter().filter(|(_, event, _)| event.parents.is_empty());
            let roots: BTreeSet<_> = roots.map(|(_, event, _)| event.memory.clone()).collect();
            for (path, event, from) in written {
                let is_beside_root = from == Stage::Committed || roots.contains(&event.memory);
                let stage = if is_beside_root { Stage::Committed } else { Stage::Proposed };
                let to = *first_stages.entry(event.id.clone()).or_insert(stage);
                changes.insert(event.id, Restaging { path, from, to });
            }
            // What a commit took out again counts only where its file still is.
            for (path, id, from) in commit.deleted().filter_map(own) {
                let to =
                    if log::is_tombstone_at(&path) { Stage::Committed } else { Stage::Proposed };
                changes.insert(id, Restaging { path, from, to });
            }
        }
        for (path, id, from) in self.purged.iter().flat_map(Commit::written).filter_map(own) {
            // A tombstone has erased its memory here, and goes on counting.
            let to = if log::is_tombstone_at(&path) { Stage::Committed } else { Stage::Withdrawn };
            changes.insert(id, Restaging { path, from, to });
        }
        changes.retain(|_, change| change.from != change.to);
        Ok(changes)
    }
}
