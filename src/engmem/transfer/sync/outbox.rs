//! Which of this clone's events belong in this checkout's log, and why the others do not.

use std::collections::{HashMap, HashSet};
use std::path::PathBuf;

use super::pass::Intake;
use crate::code::{Checkout, GitError};
use crate::domain::error::Result;
use crate::domain::event::Event;
use crate::domain::history::History;
use crate::domain::id::EventId;
use crate::formats::log;
use crate::store::Reader;

const LACKS_PARENT: &str = "it builds on a change that this checkout's log lacks";

/// This clone's shared events that the checkout's log lacks, each memory's in order.
#[derive(Default)]
pub struct Outbox {
    pub to_write: Vec<Event>,
    /// Each with the reason.
    pub kept_back: Vec<(Event, String)>,
    /// The log's files that git tracks.
    pub tracked: HashSet<String>,
}

/// Where else an event's file may be. A second copy would stand in the way of a merge.
#[derive(Default)]
struct Elsewhere {
    /// By path.
    branches: HashMap<String, String>,
    worktrees: Vec<PathBuf>,
}

impl Elsewhere {
    fn of(checkout: &Checkout, intake: &Intake) -> Result<Self, GitError> {
        let Some(branch) = intake.default_branch() else { return Ok(Self::default()) };
        let (git, mut branches) = (checkout.git()?, HashMap::new());
        for commit in git.side_commits(branch, log::FOLDER, false)? {
            branches.extend(commit.paths.into_iter().map(|path| (path, commit.branch.clone())));
        }
        Ok(Self { branches, worktrees: git.other_worktrees()? })
    }

    fn reason(&self, path: &str) -> Option<String> {
        let on_branch = self.branches.get(path).map(|branch| {
            let name = branch.trim_start_matches("refs/heads/").trim_start_matches("refs/remotes/");
            format!("the branch {name} carries it")
        });
        let worktree = || self.worktrees.iter().find(|root| root.join(path).exists());
        on_branch.or_else(|| Some(format!("the worktree {} has it", worktree()?.display())))
    }
}

impl Outbox {
    pub fn of(reader: &Reader, checkout: &Checkout, intake: &Intake) -> Result<Self> {
        let tracked = checkout.ask_git(|git| git.tracked_under(log::FOLDER)).unwrap_or_default();
        let mut outbox = Self { tracked, ..Self::default() };
        let mut missing = reader.own_shared_events()?;
        missing.retain(|(_, event)| !intake.files.contains_key(event));
        if missing.is_empty() {
            return Ok(outbox);
        }
        let elsewhere = checkout.ask_git(|_| Elsewhere::of(checkout, intake)).unwrap_or_default();
        for events in missing.chunk_by(|a, b| a.0 == b.0) {
            let memory = &events[0].0;
            let (here, all) = (
                reader.history(memory)?,
                History::new(memory.clone(), reader.stored_events(memory)?),
            );
            let (counting, missing) =
                (ids(here.events()), HashSet::<_>::from_iter(events.iter().map(|it| &it.1)));
            let mut written = HashSet::new();
            for event in all.events().filter(|event| missing.contains(&event.id)) {
                let path = log::path_of(event);
                let is_here = |id: &EventId| intake.files.contains_key(id) || written.contains(id);
                // A tracked file that is missing was deleted by hand.
                let is_ours = outbox.tracked.contains(&path);
                let reason = match elsewhere.reason(&path) {
                    _ if !is_ours && reader.is_on_default_branch(&event.id)? => continue,
                    Some(reason) if !is_ours => Some(reason),
                    _ if !counting.contains(&event.id) && !is_ours
                        || here.is_forgotten() && !event.is_tombstone() =>
                    {
                        continue;
                    }
                    _ => (!event.parents.iter().all(is_here)).then(|| LACKS_PARENT.to_owned()),
                };
                match reason {
                    Some(reason) => outbox.kept_back.push((event.clone(), reason)),
                    None => {
                        written.insert(&event.id);
                        outbox.to_write.push(event.clone());
                    }
                }
            }
        }
        Ok(outbox)
    }
}

fn ids<'e>(events: impl Iterator<Item = &'e Event>) -> HashSet<&'e EventId> {
    events.map(|event| &event.id).collect()
}
