//! Pairs of files of which one hardly ever changes without the other.

use std::collections::{HashMap, HashSet};

use super::candidate::{Basis, SuggestedCitation, Suggestion, is_the_product, key_of};
use super::message::{is_by_a_bot, subject};
use crate::code::paths::name_of;
use crate::code::{Commit, Tree};
use crate::domain::vocabulary::Kind;

/// In a larger commit, files meet by chance.
const MAX_FILES: usize = 12;
const MIN_TOGETHER: usize = 6;
const MIN_SHARE: f64 = 0.8;
const MOST: usize = 2;

/// These change together whenever a version does, which surprises nobody.
const MANIFESTS: [&str; 7] = [
    "package.json",
    "Cargo.toml",
    "go.mod",
    "pyproject.toml",
    "pom.xml",
    "Gemfile",
    "requirements.txt",
];

pub fn find(tree: &Tree, commits: &[Commit]) -> Vec<Suggestion> {
    let is_here = |path: &&String| {
        is_the_product(path)
            && tree.listing().binary_search(path).is_ok()
            && !MANIFESTS.contains(&name_of(path))
    };
    let is_upkeep = |commit: &Commit| {
        let subject = subject(commit).to_lowercase();
        is_by_a_bot(commit)
            || ["bump", "release", "version", "upgrade", "deps"]
                .iter()
                .any(|word| subject.contains(word))
    };
    let (mut alone, mut together) = (HashMap::<&String, usize>::new(), HashMap::<_, usize>::new());
    for commit in commits.iter().filter(|it| it.changes.len() <= MAX_FILES && !is_upkeep(it)) {
        let paths: Vec<_> = commit.paths().filter(is_here).collect();
        for (at, one) in paths.iter().enumerate() {
            *alone.entry(one).or_default() += 1;
            paths[..at].iter().for_each(|other| *together.entry((*other, *one)).or_default() += 1);
        }
    }
    let mut pairs: Vec<_> = together
        .into_iter()
        .filter_map(|((one, other), both)| {
            let either = alone.get(one)? + alone.get(other)? - both;
            // A header and its source, or a component and its styles.
            let stem = |path: &str| {
                path.split_at(path.len() - name_of(path).len()).0.to_owned()
                    + name_of(path).split('.').next().unwrap_or_default()
            };
            let share = both as f64 / either as f64;
            (both >= MIN_TOGETHER && share >= MIN_SHARE && stem(one) != stem(other))
                .then_some((both, either, one, other))
        })
        .collect();
    pairs.sort_by(|a, b| b.0.cmp(&a.0).then(a.cmp(b)));
    let mut seen = HashSet::new();
    pairs.retain(|(.., one, other)| seen.insert(*one) & seen.insert(*other));
    let suggestion = |(both, either, one, other): (usize, usize, &String, &String)| Suggestion {
        key: key_of(&["together", one, other]),
        statement: format!(
            "`{one}` and `{other}` change together: whoever changes one should look at the other."
        ),
        kind: Kind::RiskNote,
        basis: Basis::CoChange,
        source: format!("{both} of the {either} commits that changed either file"),
        observed_at: None,
        citations: [one, other].map(|path| SuggestedCitation::of(path, None)).into(),
        score: 3.0 + (both as f64).log10(),
    };
    pairs.into_iter().take(MOST).map(suggestion).collect()
}
