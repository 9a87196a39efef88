//! What `check` is asked, and what it answers.

use std::time::Instant;

use serde::Serialize;

use super::baseline::{BaselineMode, BaselineReport};
use super::cause::{CommonCause, causes_of};
use super::claim::{CheckedClaim, fixed_text};
use super::documents::UnreadFile;
use super::genre::Omission;
use super::ignores::UnusedIgnore;
use super::judged::Judged;
use super::suspects::Suspect;
use crate::code::{Tracker, Tree};
use crate::domain::vocabulary::{Applicability, Outlook};
use crate::domain::{diff, secrets};

/// What to check.
#[derive(Clone, Debug, Default)]
pub struct CheckRequest {
    /// Files and folders as they were typed. With none, every document that describes the present.
    pub files: Vec<String>,
    /// Report only what has been broken since this revision.
    pub since: Option<String>,
    /// Report doubtful claims too.
    pub doubtful: bool,
    /// What to do with the findings that the team has accepted.
    pub baseline: BaselineMode,
    /// Also read the documents that the named ones pull in with `@path`.
    pub with_imports: bool,
    /// Also find the sentences that changed code may bear on, and that only a reader can judge.
    pub with_suspects: bool,
    /// Keep to what the changes to these files did.
    pub changed: Option<Vec<String>>,
    /// Fail at that moment, if it is not done by then.
    pub deadline: Option<Instant>,
}

/// What a check found.
#[derive(Debug, Default, Serialize)]
pub struct Checked {
    /// In the order of their files and lines.
    pub claims: Vec<CheckedClaim>,
    /// The sentences that have a claim or a lead, if they were asked for.
    #[serde(skip)]
    pub(crate) suspects: Vec<Suspect>,
    /// The deletions and moves that each explain several of them.
    pub causes: Vec<CommonCause>,
    /// None if there is no baseline, or it was not read.
    pub baseline: Option<BaselineReport>,
    /// The comments that could be removed.
    pub unused_ignores: Vec<UnusedIgnore>,
    /// The documents that were read.
    pub files: Vec<String>,
    /// Those that could not be.
    pub unread: Vec<UnreadFile>,
    /// Those that were passed over.
    pub left_out: Vec<LeftOutFile>,
    /// The commit from which changes were counted, if one was given.
    pub since: Option<String>,
    /// The totals.
    pub summary: CheckSummary,
    /// What could not be checked, and why.
    pub warnings: Vec<String>,
}

#[derive(Debug, Serialize)]
pub struct LeftOutFile {
    pub path: String,
    #[serde(rename = "reason")]
    pub why: Omission,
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
    /// Whether all that had to be read could be.
    pub fn is_complete(&self) -> bool {
        !self.unread.iter().any(|file| file.fails)
    }

    /// How many sentences have no sign, and wait for a reader all the same.
    pub fn count_to_recheck(&self) -> usize {
        self.suspects.iter().filter(|it| it.claim.is_none()).count()
    }

    pub(super) fn add(&mut self, path: &str, judged: Judged) {
        self.files.push(path.to_owned());
        self.summary.files += 1;
        self.summary.claims += judged.specific;
        self.claims.extend(judged.claims);
        self.unused_ignores.extend(judged.unused_ignores);
    }

    /// Takes the claims of some documents from a later check of them.
    pub(crate) fn update(&mut self, paths: &[String], claims: Vec<CheckedClaim>, tree: &Tree) {
        self.claims.retain(|claim| !paths.contains(&claim.path));
        self.claims.extend(claims);
        self.claims.sort_by(|a, b| a.path.cmp(&b.path));
        self.sum_up(tree);
    }

    /// A patch of the fixes that can be applied at once. Empty if a masked secret would keep it from applying.
    pub fn patch(&self, least: Applicability) -> String {
        let fixed = self.claims.chunk_by(|a, b| a.path == b.path).filter_map(|claims| {
            let (original, text, _) = fixed_text(claims, least)?;
            Some(diff::of_file(&original.path, &original.text, &text))
        });
        Some(fixed.collect::<String>()).filter(|it| !secrets::is_masked(it)).unwrap_or_default()
    }

    pub(super) fn sum_up(&mut self, tree: &Tree) {
        self.causes = causes_of(&self.claims, tree.listing());
        let count = |outlook| self.claims.iter().filter(|claim| claim.outlook == outlook).count();
        self.summary.outdated = count(Outlook::Outdated);
        self.summary.doubtful = count(Outlook::Doubtful);
    }

    /// Says what could not be checked. `undated` claims are older than the history, for this reason.
    pub(super) fn note_gaps(
        &mut self,
        tracker: &Tracker,
        has_gap: bool,
        undated: usize,
        why: &str,
    ) {
        let claims = if undated == 1 { "claim" } else { "claims" };
        if undated > 0 {
            self.warnings.push(format!("{why}, so {undated} {claims} could be checked only for missing scripts, targets and linked files, and not for other paths, names, flags or values"));
        } else if has_gap {
            self.warnings.push(
                "this clone lacks some old files, so outdated claims may have been missed; a full clone has them".into(),
            );
        }
        let reason = "permission to read it was denied, so no claim could be held against it";
        let denied = tracker.denied_evidence().into_iter();
        self.unread.extend(denied.map(|path| UnreadFile {
            path,
            reason: reason.into(),
            fails: true,
        }));
    }
}
