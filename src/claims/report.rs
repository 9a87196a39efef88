//! What `check` is asked, and what it answers.

use serde::Serialize;

use super::documents::Documents;
use super::judge::Loss;
use crate::code::Filters;
use crate::domain::outlook::{FILTERED, Sign};
use crate::domain::secrets;
use crate::domain::vocabulary::Outlook;

/// What to check.
#[derive(Clone, Debug, Default)]
pub struct CheckRequest {
    /// Files and folders as they were typed. With none, the files that instruct agents and newcomers.
    pub files: Vec<String>,
    /// Report only what has been broken since this revision.
    pub since: Option<String>,
    /// Report doubtful claims too.
    pub doubtful: bool,
}

/// What a check found.
#[derive(Debug, Default, Serialize)]
pub struct Checked {
    /// In the order of their files and lines.
    pub claims: Vec<CheckedClaim>,
    /// The documents that were read.
    pub files: Vec<String>,
    /// Those that could not be.
    pub unread: Vec<UnreadFile>,
    /// The commit from which changes were counted, if one was given.
    pub since: Option<String>,
    /// The totals.
    pub summary: CheckSummary,
    /// What could not be checked, and why.
    pub warnings: Vec<String>,
}

/// A claim that is outdated or doubtful.
#[derive(Debug, Serialize)]
pub struct CheckedClaim {
    /// Its document.
    pub path: String,
    /// Its first line, from 1.
    pub line: usize,
    /// Its last line.
    pub end_line: usize,
    /// Its words, on one line.
    pub text: String,
    /// That of its gravest sign.
    pub outlook: Outlook,
    /// Gravest first.
    pub signs: Vec<Sign>,
}

#[derive(Debug, Serialize)]
pub struct UnreadFile {
    pub path: String,
    pub reason: String,
}

#[derive(Debug, Default, Serialize)]
pub struct CheckSummary {
    pub files: usize,
    /// How many claims name something or give a value.
    pub claims: usize,
    pub outdated: usize,
    pub doubtful: usize,
}

impl Checked {
    pub(super) fn of(
        documents: Documents,
        checkable: usize,
        mut losses: Vec<Loss>,
        filters: &Filters,
    ) -> Self {
        losses.sort_by_key(|loss| (loss.claim, loss.sign.outlook));
        let report = |losses: &[Loss]| {
            let (path, claim) = documents.claim(losses[0].claim);
            let is_first_of_its_words = |(at, loss): &(usize, &Loss)| {
                losses[..*at].iter().all(|earlier| {
                    earlier.words != loss.words && earlier.sign.text != loss.sign.text
                })
            };
            let signs = losses.iter().enumerate().filter(is_first_of_its_words).map(|(_, loss)| {
                // A sign repeats what its claim states.
                let text = if filters.apply_to(path) {
                    loss.sign.kind_in_words()
                } else {
                    secrets::mask_random(&secrets::mask(&loss.sign.text))
                };
                Sign { text, ..loss.sign.clone() }.for_a_report(|file| filters.apply_to(file))
            });
            let text = if filters.apply_to(path) {
                format!("(a claim in a document {FILTERED})")
            } else {
                secrets::without_digests(&secrets::mask(&claim.text))
            };
            CheckedClaim {
                path: path.to_owned(),
                line: claim.lines.start,
                end_line: claim.lines.end - 1,
                text,
                outlook: losses[0].sign.outlook,
                signs: signs.collect(),
            }
        };
        let claims: Vec<_> = losses.chunk_by(|a, b| a.claim == b.claim).map(report).collect();
        let outdated = claims.iter().filter(|claim| claim.outlook == Outlook::Outdated).count();
        let Documents { paths: files, unread, .. } = documents;
        let doubtful = claims.len() - outdated;
        let summary = CheckSummary { files: files.len(), claims: checkable, outdated, doubtful };
        let unread = unread.into_iter().map(|(path, reason)| UnreadFile { path, reason }).collect();
        Self { claims, files, unread, summary, ..Self::default() }
    }
}
