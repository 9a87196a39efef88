//! Finding what has landed since the checked-out branch left the default one.

use std::collections::HashSet;

use crate::cache::Key;
use crate::code::{Checkout, DefaultBranch, Git, GitError};
use crate::domain::error::Result;
use crate::domain::event::{Change, Event};
use crate::domain::fork::Fork;
use crate::formats::log;
use crate::store::Reader;

/// None if no memory is newer than the checkout. Git is asked only once a branch has moved.
pub fn find(checkout: &Checkout, branch: &DefaultBranch, reader: &Reader) -> Result<Option<Fork>> {
    let Ok(git) = checkout.git() else { return Ok(None) };
    if !reader.has_landed_files()? {
        return Ok(None);
    }
    let key = Key::quick(("fork", checkout.root()));
    let stamp = Key::quick((git.stamp_of_commits(), &branch.tips, reader.last_arrival_number()?));
    let fork = checkout.cache().while_stamped(key, Some(stamp), || {
        let (commit, paths) = git.tolerate(landed_since_fork(git, branch))?;
        let mut newer = HashSet::new();
        for id in paths.iter().filter_map(|path| log::event_at(path)) {
            let event = reader.event(&id).ok()?.filter(gives_words_or_code);
            newer.extend(event.map(|event| event.memory));
        }
        Some(Fork { commit, branch: branch.name.clone(), newer })
    });
    Ok(fork.filter(|fork| !fork.newer.is_empty()))
}

/// The commit of the fork, and the log's files that it lacks.
fn landed_since_fork(git: &Git, branch: &DefaultBranch) -> Result<(String, Vec<String>), GitError> {
    let Some(head) = git.head()? else { return Ok(Default::default()) };
    // A shallow clone may not reach back to the fork.
    let commit = git.fork_point_among(&head, &branch.tips)?.unwrap_or(head);
    let mut paths = Vec::new();
    for tip in branch.tips.iter().filter(|tip| **tip != commit) {
        paths.extend(git.added_under(&commit, tip, log::FOLDER)?);
    }
    Ok((commit, paths))
}

fn gives_words_or_code(event: &Event) -> bool {
    let gives = |change: Change| {
        change.new_revision().is_some() || !change.pins().is_empty() || !change.grounds().is_empty()
    };
    event.change().is_some_and(gives)
}
