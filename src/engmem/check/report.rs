//! What `check` is asked, and what it answers.

use std::cell::LazyCell;

use serde::Serialize;

use super::original::Original;
use crate::code::{Tracker, Tree};
use crate::domain::outlook::{FILTERED, Sign};
use crate::domain::secrets;
use crate::domain::vocabulary::Outlook;
use crate::judge::Assertion;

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

pub struct Document {
    pub path: String,
    /// It has the same lines as the file.
    pub markdown: String,
    pub assertions: Vec<Assertion>,
}

impl Checked {
    /// `signs` are those of each of the document's assertions.
    pub(super) fn add(&mut self, document: &Document, signs: Vec<Vec<Sign>>, tree: &Tree) {
        let Document { path, markdown, assertions } = document;
        self.files.push(path.clone());
        self.summary.files += 1;
        self.summary.claims += assertions.iter().filter(|it| it.is_specific()).count();
        let written = LazyCell::new(|| Original::read(tree, path, markdown));
        for (assertion, signs) in assertions.iter().zip(signs) {
            let Some(outlook) = signs.first().map(|sign| sign.outlook) else { continue };
            let is_filtered = tree.filters.apply_to(path);
            let text = if is_filtered {
                format!("(a claim in a document {FILTERED})")
            } else {
                secrets::without_digests(&secrets::mask(&assertion.written))
            };
            // A sign repeats what its claim states.
            let shown = |sign: Sign| {
                let claim =
                    sign.claim.as_ref().and_then(|claim| written.as_ref()?.place(claim, &text));
                let [old, new] = [&sign.old, &sign.new]
                    .map(|it| it.as_deref().map(|it| secrets::mask(it).into()));
                let sign = Sign { text: secrets::mask(&sign.text).into(), claim, old, new, ..sign };
                if is_filtered { sign.without_quotes() } else { sign }
                    .for_a_report(|file| tree.filters.apply_to(file))
            };
            let signs = signs.into_iter().map(shown).collect();
            let [line, end_line] = assertion.lines;
            self.summary.outdated += usize::from(outlook == Outlook::Outdated);
            self.summary.doubtful += usize::from(outlook == Outlook::Doubtful);
            self.claims.push(CheckedClaim {
                path: path.clone(),
                line,
                end_line,
                text,
                outlook,
                signs,
            });
        }
    }

    /// Says what could not be checked. `undated` claims are older than the history, for this reason.
    pub(super) fn note_gaps(&mut self, tracker: &Tracker, undated: usize, why: &str) {
        let claims = if undated == 1 { "claim" } else { "claims" };
        if undated > 0 {
            self.warnings.push(format!("{why}, so {undated} {claims} could be checked only for missing scripts, targets and linked files, and not for other paths, names, flags or values"));
        } else if tracker.gap().is_some() {
            self.warnings.push(
                "this clone lacks some old files, so outdated claims may have been missed".into(),
            );
        }
        let reason = "permission to read it was denied, so no claim could be held against it";
        let denied = tracker.denied_evidence().into_iter();
        self.unread.extend(denied.map(|path| UnreadFile { path, reason: reason.into() }));
    }
}
