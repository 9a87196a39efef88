//! A pattern of paths matches no file any longer, although its folder is still there.

use std::collections::HashSet;

use globset::{GlobBuilder, GlobMatcher};

use crate::code::paths::{folder_of, name_of};
use crate::code::{Question, Snapshot};
use crate::domain::outlook::{GroundLine, Sign};
use crate::domain::vocabulary::{Outlook, SignKind};
use crate::judge::Judge;
use crate::judge::assertion::Assertion;
use crate::judge::home::starts;
use crate::judge::sign::Rule;

const RULE: Rule = Rule("glob-empty");

/// The pattern as it reads from each folder that it may start in, with the folder that it begins with.
fn readings(assertion: &Assertion, pattern: &str) -> Vec<(String, GlobMatcher)> {
    let read = |pattern: String| {
        let folder = folder_of(&pattern[..pattern.find(['*', '{', '?', '['])?]).to_owned();
        let glob = GlobBuilder::new(&pattern).literal_separator(true).build().ok()?;
        Some((folder, glob.compile_matcher()))
    };
    // `packages/*` may mean folders, and so holds as long as its own folder does.
    let names_files = name_of(pattern).contains('.');
    starts(assertion, pattern, false).into_iter().filter(|_| names_files).filter_map(read).collect()
}

/// One file that it matches.
pub fn home(snapshot: Snapshot, assertion: &Assertion, pattern: &str) -> Option<GroundLine> {
    let path = readings(assertion, pattern).into_iter().find_map(|(folder, glob)| {
        snapshot
            .inside(&folder)
            .into_iter()
            .find(|file| glob.is_match(file) && snapshot.tracks(file))
    })?;
    Some(GroundLine { path, commit: snapshot.commit().map(String::from), ..GroundLine::default() })
}

pub fn matches(assertion: &Assertion, pattern: &str, file: &str) -> bool {
    readings(assertion, pattern).iter().any(|(_, glob)| glob.is_match(file))
}

pub fn matches_any(assertion: &Assertion, pattern: &str, files: &HashSet<String>) -> bool {
    let ending = pattern.rsplit(['*', '}', '?', ']']).next().unwrap_or_default();
    let likely: Vec<_> = files.iter().filter(|file| file.ends_with(ending)).collect();
    !likely.is_empty()
        && readings(assertion, pattern)
            .iter()
            .any(|(_, glob)| likely.iter().any(|it| glob.is_match(it)))
}

/// A folder that has gone is the concern of the rule for paths.
pub fn check(
    judge: &Judge,
    assertion: &Assertion,
    pattern: &str,
    home: &GroundLine,
) -> Option<Sign> {
    let (folder, glob) =
        readings(assertion, pattern).into_iter().find(|(_, it)| it.is_match(&home.path))?;
    let files: Vec<_> = judge.tracker.ask(Question::Inside(folder)).paths().collect();
    let is_ignored = || !judge.tracker.ask(Question::Ignored(home.path.clone())).found.is_empty();
    (!files.is_empty() && !files.iter().any(|file| glob.is_match(file)) && !is_ignored()).then(
        || {
            let text = format!("no file matches {pattern} any longer");
            RULE.sign(SignKind::Deleted, Outlook::Outdated, text).at(&home.path, None).was(pattern)
        },
    )
}
