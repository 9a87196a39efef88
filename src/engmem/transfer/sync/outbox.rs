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
    /// The events whose files git tracks here.
    pub tracked: HashSet<EventId>,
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

    fn reason(&self, event: &Event) -> Option<String> {
        let path = &log::path_of(event);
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
        let tracked = HashSet::from_iter(tracked.iter().filter_map(|path| log::event_at(path)));
        let (mut outbox, mut missing) = (Self { tracked, ..Self::default() }, Vec::new());
        for (memory, event) in reader.own_shared_events()? {
            // What has landed comes by a merge, unless this checkout's own copy was deleted by hand.
            if !intake.files.contains_key(&event)
                && (outbox.tracked.contains(&event) || !reader.is_on_default_branch(&event)?)
            {
                missing.push((memory, event));
            }
        }
        if missing.is_empty() {
            return Ok(outbox);
        }
        let elsewhere = checkout.ask_git(|_| Elsewhere::of(checkout, intake)).unwrap_or_default();
        for events in missing.chunk_by(|a, b| a.0 == b.0) {
            let memory = &events[0].0;
            let all = History::new(memory.clone(), reader.stored_events(memory)?);
            let missing = HashSet::from_iter(events.iter().map(|(_, event)| event));
            outbox.sort(&all, &reader.history(memory)?, &missing, intake, &elsewhere);
        }
        Ok(outbox)
    }

    /// Takes one memory's `missing` events. `all` is its history on every branch, and `here` on this one.
    fn sort(
        &mut self,
        all: &History,
        here: &History,
        missing: &HashSet<&EventId>,
        intake: &Intake,
        elsewhere: &Elsewhere,
    ) {
        let counting = HashSet::<_>::from_iter(here.applied().iter().map(|event| &event.id));
        let mut written = HashSet::new();
        for event in all.events().filter(|event| missing.contains(&event.id)) {
            let is_tracked = self.tracked.contains(&event.id);
            let is_in_log = |id: &EventId| intake.files.contains_key(id) || written.contains(id);
            // What counts only on another branch is of interest while that branch lasts.
            let is_of_interest = is_tracked
                || counting.contains(&event.id)
                || all.events().any(|event| elsewhere.reason(event).is_some());
            let reason = match elsewhere.reason(event).filter(|_| !is_tracked) {
                _ if !is_of_interest || here.is_forgotten() && !event.is_tombstone() => continue,
                Some(reason) => reason,
                None if !event.parents.iter().all(is_in_log) => LACKS_PARENT.to_owned(),
                None if is_tracked || counting.contains(&event.id) => {
                    written.insert(&event.id);
                    self.to_write.push(event.clone());
                    continue;
                }
                None => continue,
            };
            self.kept_back.push((event.clone(), reason));
        }
    }
}
