//! Reverts and fixes whose messages say why, and whose change is still in the code.

use std::collections::{HashMap, HashSet};
use std::ops::Range;

use super::candidate::{Basis, SuggestedCitation, Suggestion, is_the_product, key_of};
use super::message::{explanation, is_by_a_bot, is_routine, subject};
use super::wording::Wording;
use crate::code::{Commit, Git, GitError, Hunk, SourceFile, Tree};
use crate::domain::vocabulary::Kind;
use crate::judge::{Assertion, Citable, assertions};

/// A commit that touches more is about more than one thing.
const MAX_FILES: usize = 8;

/// So many of the best have their changes looked for.
const FINALISTS: usize = 300;

const WORTH_A_LOOK: f64 = 2.5;
const MAX_CITATIONS: usize = 2;
const MAX_CITED_LINES: usize = 30;

pub fn find(
    git: &Git,
    tree: &Tree,
    commits: &[Commit],
    settled: &dyn Fn(&str) -> bool,
) -> Result<Vec<Suggestion>, GitError> {
    let reverted: HashSet<&str> = commits
        .iter()
        .filter_map(|it| it.message.split_once("reverts commit ")?.1.get(..40))
        .collect();
    let is_here =
        |path: &String| is_the_product(path) && tree.listing().binary_search(path).is_ok();
    let standing = commits.iter().filter(|commit| {
        commit.changes.len() <= MAX_FILES
            && commit.paths().any(is_here)
            && !reverted.contains(&*commit.id)
    });
    let mut finalists: Vec<_> =
        standing.filter_map(|commit| Some((commit, read(commit)?))).collect();
    finalists.retain(|(_, suggestion)| !settled(&suggestion.key));
    finalists.sort_by(|(_, a), (_, b)| b.score.total_cmp(&a.score));
    finalists.truncate(FINALISTS);
    let hunks =
        git.hunks_of(&finalists.iter().map(|(commit, _)| &*commit.id).collect::<Vec<_>>())?;
    let cited = |(commit, suggestion): (&Commit, Suggestion)| {
        let citations = where_it_stands(tree, hunks.get(&commit.id)?, &suggestion.statement)?;
        Some(Suggestion { citations, ..suggestion })
    };
    Ok(finalists.into_iter().filter_map(cited).collect())
}

fn read(commit: &Commit) -> Option<Suggestion> {
    let subject = subject(commit);
    let is_revert = subject.get(..6).is_some_and(|word| word.eq_ignore_ascii_case("revert"));
    if is_by_a_bot(commit) || is_routine(subject) {
        return None;
    }
    let why = Some(explanation(commit)).filter(|why| why.len() >= 40)?;
    let statement = format!("{subject}\n\n{why}");
    let wording = Wording::of(&statement);
    let score = wording.worth() + if is_revert { 2.0 } else { 0.0 };
    (score >= WORTH_A_LOOK && (is_revert || wording.reason > 0.0 && wording.harm > 0.0)).then(
        || Suggestion {
            key: key_of(&["commit", &commit.id]),
            statement,
            kind: Kind::Lesson,
            basis: if is_revert { Basis::Revert } else { Basis::Fix },
            source: format!("commit {:.10} by {:.80}", commit.id, commit.author),
            observed_at: commit.authored_at(),
            citations: Vec::new(),
            score,
        },
    )
}

/// Unlike a lone bracket, such a line can be recognised.
fn telling(lines: &[String]) -> impl Iterator<Item = &str> {
    lines
        .iter()
        .map(|line| line.trim())
        .filter(|line| line.chars().filter(|c| c.is_alphanumeric()).count() > 3)
}

/// Where the commit's change is today. None if much of it has been changed again or undone, or if
/// the statement names something that it added and that has gone.
fn where_it_stands(tree: &Tree, hunks: &[Hunk], statement: &str) -> Option<Vec<SuggestedCitation>> {
    let hunks: Vec<_> = hunks.iter().filter(|hunk| is_the_product(&hunk.path)).collect();
    let files: HashMap<_, _> =
        hunks.iter().filter_map(|hunk| Some((&hunk.path, tree.file(&hunk.path)?))).collect();
    let lines_today: HashSet<&str> =
        files.values().flat_map(|file| file.text.lines().map(str::trim)).collect();
    let added: HashSet<&str> = hunks.iter().flat_map(|hunk| telling(&hunk.added)).collect();
    let removed: HashSet<&str> = hunks.iter().flat_map(|hunk| telling(&hunk.removed)).collect();
    let removed = &removed - &added;
    let share_here = |lines: &HashSet<&str>| {
        lines.intersection(&lines_today).count() as f64 / lines.len().max(1) as f64
    };
    let holds = if added.is_empty() {
        !removed.is_empty() && share_here(&removed) < 0.5
    } else {
        share_here(&added) >= 0.8
    };
    let has_gone = |(_, mention)| {
        let Citable::Symbol(name) = mention else { return false };
        added.iter().any(|line| line.contains(name))
            && files.values().all(|file| !file.text.contains(name))
    };
    if !holds || assertions(statement, "").iter().flat_map(Assertion::citables).any(has_gone) {
        return None;
    }
    let mut found: Vec<_> = hunks
        .iter()
        .filter_map(|hunk| Some((hunk, lines_of(hunk, files.get(&hunk.path)?)?)))
        .collect();
    found.sort_by_key(|(hunk, _)| std::cmp::Reverse(telling(&hunk.added).count()));
    let mut seen = HashSet::new();
    found.retain(|(hunk, _)| seen.insert(&hunk.path));
    let cited =
        found.into_iter().map(|(hunk, lines)| SuggestedCitation::of(&hunk.path, Some(lines)));
    let cited: Vec<_> = cited.take(MAX_CITATIONS).collect();
    // What only took code away leaves a file to cite, and no lines.
    let whole = hunks
        .iter()
        .find(|hunk| files.contains_key(&hunk.path))
        .map(|hunk| vec![SuggestedCitation::of(&hunk.path, None)]);
    if cited.is_empty() { whole.filter(|_| added.is_empty()) } else { Some(cited) }
}

/// The one place that has the hunk's first lines, give or take indentation.
fn lines_of(hunk: &Hunk, file: &SourceFile) -> Option<Range<usize>> {
    let mut wanted: Vec<_> = hunk
        .added
        .iter()
        .map(|line| line.trim())
        .skip_while(|line| line.is_empty())
        .take(MAX_CITED_LINES)
        .collect();
    while wanted.pop_if(|line| line.is_empty()).is_some() {}
    telling(&hunk.added).next()?;
    let lines: Vec<_> = file.text.lines().map(str::trim).collect();
    let mut starts =
        lines.windows(wanted.len().max(1)).enumerate().filter(|(_, here)| *here == wanted);
    let (start, _) = starts.next()?;
    starts.next().is_none().then(|| start..start + wanted.len())
}
