//! Which of this clone's events belong in this checkout's log, and why the others do not.

use std::collections::{BTreeSet, HashMap, HashSet};
use std::path::PathBuf;

use super::pass::Intake;
use crate::code::{Checkout, Git, GitError, Tree, short_name};
use crate::domain::error::Result;
use crate::domain::event::Event;
use crate::domain::history::History;
use crate::domain::id::EventId;
use crate::domain::stage::Stage;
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

/// Where else an event's file may be, or has been. A second copy would stand in the way of a merge,
/// and what the team has removed must not come back by itself.
#[derive(Default)]
struct Elsewhere {
    /// By path.
    branches: HashMap<String, String>,
    worktrees: Vec<PathBuf>,
    reverted: BTreeSet<String>,
}

impl Elsewhere {
    /// With `has_old_events`, some of the events in question have been in a log before.
    fn of(git: &Git, intake: &Intake, has_old_events: bool) -> Result<Self, GitError> {
        let mut elsewhere = Self { worktrees: git.other_worktrees()?, ..Self::default() };
        if has_old_events {
            elsewhere.reverted = git.reverted_under(log::FOLDER)?;
        }
        let landed = match intake.default_branch() {
            Some(branch) => branch.tips.clone(),
            None => git.head()?.into_iter().collect(),
        };
        for commit in git.side_commits(&["--branches", "--remotes"], &landed, log::FOLDER)? {
            let carried = commit.written().map(|path| (path.clone(), commit.source.clone()));
            elsewhere.branches.extend(carried);
        }
        Ok(elsewhere)
    }

    /// The branch or the worktree that has the event's file, in words.
    fn holder(&self, event: &Event) -> Option<String> {
        let path = &log::path_of(event);
        let on_branch = self.branches.get(path);
        let on_branch = on_branch.map(|name| format!("the branch {} carries it", short_name(name)));
        let worktree = || self.worktrees.iter().find(|root| root.join(path).exists());
        on_branch.or_else(|| Some(format!("the worktree {} has it", worktree()?.display())))
    }

    /// Why the event is not to be written here, in words.
    fn objection(&self, event: &Event) -> Option<String> {
        let removal = match event.reception.stage {
            // It is new, or `share` has asked for it.
            Stage::Local => return self.holder(event),
            _ if self.reverted.contains(&log::path_of(event)) => "a commit has reverted it",
            Stage::Committed | Stage::Landed if event.is_tombstone() => {
                if let holder @ Some(_) = self.holder(event) {
                    return holder;
                }
                "the commit that held it is gone"
            }
            _ => return self.holder(event),
        };
        Some(format!("{removal}; `engmem share {:.12}` offers it again", event.memory))
    }
}

impl Outbox {
    pub fn of(reader: &Reader, checkout: &Checkout, intake: &Intake) -> Result<Self> {
        let tracked = checkout.ask_git(|git| git.tracked_under(log::FOLDER)).unwrap_or_default();
        let tracked = tracked.iter().filter_map(|path| log::event_at(path)).collect();
        let mut outbox = Self { tracked, ..Self::default() };
        let tree = Tree::new(checkout, None);
        let skipped: HashSet<EventId> =
            tree.out_of_sight.skipped().filter_map(log::event_at).collect();
        let mut missing = Vec::new();
        let mut has_old_events = false;
        for (memory, event) in reader.own_shared_events()? {
            // What has landed comes by a merge, unless this checkout's own copy was deleted by hand.
            if !intake.files.contains_key(&event)
                && !skipped.contains(&event)
                && (outbox.tracked.contains(&event) || !reader.is_on_default_branch(&event)?)
            {
                has_old_events |= reader.stage_of(&event)? != Some(Stage::Local);
                missing.push((memory, event));
            }
        }
        if missing.is_empty() {
            return Ok(outbox);
        }
        let elsewhere = checkout.ask_git(|git| Elsewhere::of(git, intake, has_old_events));
        let elsewhere = elsewhere.unwrap_or_default();
        let in_log = intake.files.keys().chain(&skipped).collect();
        for events in missing.chunk_by(|a, b| a.0 == b.0) {
            let memory = &events[0].0;
            let all = History::new(memory.clone(), reader.stored_events(memory)?);
            let missing = events.iter().map(|(_, event)| event).collect();
            outbox.sort(&all, &reader.history(memory)?, &missing, &in_log, &elsewhere);
        }
        Ok(outbox)
    }

    /// The events that are about to be written, and that the team cannot have yet.
    pub fn unsent(&self, reader: &Reader) -> Result<Vec<&Event>> {
        let mut unsent = Vec::new();
        for event in &self.to_write {
            if !self.tracked.contains(&event.id) && !reader.has_ever_landed(&event.id)? {
                unsent.push(event);
            }
        }
        Ok(unsent)
    }

    /// Takes one memory's `missing` events. `all` is its history on every branch, and `here` on this one.
    fn sort(
        &mut self,
        all: &History,
        here: &History,
        missing: &HashSet<&EventId>,
        in_log: &HashSet<&EventId>,
        elsewhere: &Elsewhere,
    ) {
        let counting: HashSet<_> = here.applied().iter().map(|event| &event.id).collect();
        let mut written = HashSet::new();
        for event in all.events().filter(|event| missing.contains(&event.id)) {
            let is_tracked = self.tracked.contains(&event.id);
            let is_in_log = |id: &EventId| in_log.contains(id) || written.contains(id);
            // What counts only on another branch is of interest while that branch lasts.
            let is_of_interest = is_tracked
                || counting.contains(&event.id)
                || all.events().any(|event| elsewhere.holder(event).is_some());
            let reason = match elsewhere.objection(event).filter(|_| !is_tracked) {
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
