//! First memories from what a repository already holds: its commits' reasons, its comments'
//! warnings, and the files that change together.
//!
//! Each source scores its own candidates on one scale, and offers none that is not worth a look.

mod candidate;
mod comments;
mod commits;
mod companions;
#[cfg(any(test, fuzzing))]
pub mod fuzz;
mod message;
mod reach;
mod wording;

use std::collections::HashSet;

use crate::code::{Checkout, GitError, Tree};
use crate::domain::progress::{Reporter, Task};
use crate::domain::secrets;
use crate::domain::words::telling;
use crate::parallel;
pub use candidate::Suggestion;

/// The latest so many are read. The code of older ones has mostly gone.
const MAX_COMMITS: usize = 5000;

/// Every candidate whose key is not `settled`, best first, and what could not be read.
pub fn candidates(
    checkout: &Checkout,
    settled: &(dyn Fn(&str) -> bool + Sync),
    reporter: &Reporter,
) -> (Vec<Suggestion>, Vec<String>) {
    let tree = Tree::new(checkout, None);
    let from_history = || {
        let git = checkout.git()?;
        let Some(head) = git.head()? else { return Ok(Vec::new()) };
        let messages = git.messages(&head, MAX_COMMITS, |done, total| {
            reporter.report(Task::Suggest, done, total)
        })?;
        let mut found = commits::find(git, &tree, &messages, settled)?;
        found.extend(companions::find(&tree, &messages));
        Ok::<_, GitError>(found)
    };
    let (mut found, from_history) = parallel::join(|| comments::find(&tree), from_history);
    let is_shallow = checkout.git().is_ok_and(|git| !git.shallow_edge().is_empty());
    let warning = match from_history {
        Err(error) => Some(format!("only comments were read, and no commits: {error}")),
        Ok(more) => {
            found.extend(more);
            is_shallow.then(|| "this clone is shallow, so older commits were not read; `git fetch --unshallow` gets them".into())
        }
    };
    found.retain(|each| !settled(&each.key) && secrets::first(&each.statement).is_none());
    found.sort_by(|a, b| b.score.total_cmp(&a.score).then_with(|| a.key.cmp(&b.key)));
    (found, Vec::from_iter(warning))
}

/// The best that differ from each other in their words and their files. `found` is best first.
pub fn varied(found: Vec<Suggestion>, limit: usize) -> Vec<Suggestion> {
    const MAX_FOR_A_FILE: usize = 2;
    /// Once there are this many, only the good ones are added.
    const ENOUGH: usize = 5;
    const GOOD: f64 = 2.8;
    let mut chosen = Vec::<(Suggestion, HashSet<String>)>::new();
    for each in found {
        if chosen.len() == limit || chosen.len() >= ENOUGH && each.score < GOOD {
            break;
        }
        let words = telling(&each.statement);
        let is_repeat = |(_, other): &(_, HashSet<String>)| {
            words.intersection(other).count() * 2 > words.len().min(other.len())
        };
        let file_of = |it: &Suggestion| it.citations.first().map(|cited| cited.path.clone());
        let of_its_file =
            chosen.iter().filter(|(other, _)| file_of(other) == file_of(&each)).count();
        if of_its_file < MAX_FOR_A_FILE && !chosen.iter().any(is_repeat) {
            chosen.push((each, words));
        }
    }
    chosen.into_iter().map(|(each, _)| each).collect()
}
