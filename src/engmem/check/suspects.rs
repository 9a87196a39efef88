//! The sentences of a document that a reader should look at: those with a sign, and those with a lead.

use std::collections::HashSet;
use std::sync::LazyLock;

use super::claim::CheckedClaim;
use super::documents::Document;
use super::genre;
use crate::code::Snapshot;
use crate::domain::secrets;
use crate::judge::{Anchor, Assertion, Changes, Judge, Lead, Written};
use crate::parallel;

#[derive(Debug)]
pub struct Suspect {
    pub path: String,
    pub lines: [usize; 2],
    pub text: String,
    /// The heading above it, and the lines around it.
    pub context: String,
    pub claim: Option<CheckedClaim>,
    pub leads: Vec<Lead>,
    pub is_read_first: bool,
}

pub fn in_document(
    changes: &Changes,
    judge: &Judge,
    document: &Document,
    claims: &[CheckedClaim],
    written: Written,
) -> Vec<Suspect> {
    let path = &document.path;
    if judge.tracker.tree.filters.apply_to(path) {
        return Vec::new();
    }
    let earlier = match written {
        Written::At(then) => Some(lines_at(then, path)),
        _ => None,
    };
    // A key can run over many lines, none of which shows by itself what it is.
    let masked = LazyLock::new(|| secrets::mask_file(path, &document.markdown));
    let lines = LazyLock::new(|| masked.lines().collect::<Vec<_>>());
    let saved = judge.tracker.tree.file(path);
    let suspect = |assertion: &Assertion| {
        let claim = claims.iter().find(|claim| claim.is_of(assertion));
        let [first, last] = assertion.lines;
        let is_wanted = match (&earlier, &saved) {
            // Who wrote it within the change saw the new code.
            (Some(earlier), Some(saved)) => {
                saved.lines(first - 1..last).all(|line| earlier.contains(line))
            }
            // Over its whole life, some change has the words of nearly any sentence in a manual.
            _ => assertion.is_for_contributors() || genre::instructs(path),
        };
        let mention = assertion.mentions.first().filter(|_| is_wanted || claim.is_some())?;
        let anchors = Anchor::of_signs(claim.iter().flat_map(|claim| &claim.signs));
        let then = written.times(&mention.bytes).map(|times| times.last);
        let leads = then.map(|then| changes.leads(then, assertion, &anchors)).unwrap_or_default();
        let has_secret =
            || lines.iter().take(last).skip(first - 1).any(|it| secrets::is_masked(it));
        (claim.is_some() || !leads.is_empty() && !has_secret()).then(|| Suspect {
            path: path.clone(),
            lines: assertion.lines,
            text: assertion.written.clone(),
            context: assertion.context(&lines),
            claim: claim.cloned(),
            leads,
            is_read_first: assertion.is_read_first(),
        })
    };
    parallel::map(&document.assertions, suspect).into_iter().flatten().collect()
}

/// The lines that a document had. None of a new one's are among them.
fn lines_at(then: Snapshot, path: &str) -> HashSet<String> {
    then.file(path).iter().flat_map(|file| file.text.lines().map(String::from)).collect()
}
