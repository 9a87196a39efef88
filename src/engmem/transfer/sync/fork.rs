//! Finding the memories that have come to other branches since the checked-out one parted from those.

use std::collections::{BTreeMap, HashSet};

use crate::cache::Key;
use crate::code::{Checkout, DefaultBranch, Git, GitError, short_name};
use crate::domain::error::Result;
use crate::domain::event::{Change, Event};
use crate::domain::fork::Fork;
use crate::formats::log;
use crate::store::Reader;

/// Those that have a memory which is newer than the checkout: the default branch, and each on which
/// this clone has committed one. Git is asked only once a branch has moved.
pub fn find(checkout: &Checkout, branch: &DefaultBranch, reader: &Reader) -> Result<Vec<Fork>> {
    let Ok(git) = checkout.git() else { return Ok(Vec::new()) };
    let has_unlanded = reader.has_unlanded()?;
    if !has_unlanded && !reader.has_landed_files()? {
        return Ok(Vec::new());
    }
    let key = Key::quick(("forks", checkout.root()));
    let stamp = Key::quick((git.stamp_of_commits(), &branch.tips, reader.last_arrival_number()?));
    let forks = checkout.cache().while_stamped(key, Some(stamp), || {
        let fork = |branch: &str, (commit, paths): (String, Vec<String>)| {
            let mut newer = HashSet::new();
            for id in paths.iter().filter_map(|path| log::event_at(path)) {
                let event = reader.event(&id).ok()?.filter(gives_words_or_code);
                newer.extend(event.map(|event| event.memory));
            }
            Some(Fork { commit, branch: short_name(branch).to_owned(), newer })
        };
        let mut forks = vec![fork(&branch.name, git.tolerate(landed_since_fork(git, branch))?)?];
        let unlanded = reader.unlanded().ok()?;
        if !unlanded.is_empty() {
            let is_own =
                |path: &str| log::event_at(path).is_some_and(|id| unlanded.contains_key(&id));
            for (name, paths) in git.tolerate(carried_aside(git, branch, is_own))? {
                let commit = git.tolerate(fork_point_of(git, &name))?;
                forks.extend(commit.and_then(|commit| fork(&name, (commit, paths))));
            }
        }
        forks.retain(|fork| !fork.newer.is_empty());
        Some(forks)
    });
    Ok(forks.unwrap_or_default())
}

/// By branch, the wanted files of the log that neither the checkout nor the default branch has had.
fn carried_aside(
    git: &Git,
    default: &DefaultBranch,
    is_wanted: impl Fn(&str) -> bool,
) -> Result<BTreeMap<String, Vec<String>>, GitError> {
    let known: Vec<_> = default.tips.iter().cloned().chain(git.head()?).collect();
    let mut carried = BTreeMap::<String, Vec<String>>::new();
    for commit in git.side_commits(&["--branches"], &known, log::FOLDER)? {
        for path in commit.written().filter(|path| is_wanted(path)) {
            carried.entry(commit.source.clone()).or_default().push(path.clone());
        }
    }
    Ok(carried)
}

fn fork_point_of(git: &Git, branch: &str) -> Result<Option<String>, GitError> {
    let Some(head) = git.head()? else { return Ok(None) };
    git.fork_point(&head, &git.commit_named(branch)?)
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
