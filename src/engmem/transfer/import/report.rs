//! What came of an import.

use std::collections::BTreeMap;

use serde::Serialize;

use crate::domain::error::{Error, ErrorKind};
use crate::domain::id::MemoryId;
use crate::domain::time::Timestamp;
use crate::domain::vocabulary::{Corroboration, Format, Outlook, Status};

/// What came of an import.
#[derive(Clone, Debug, Default, Serialize)]
#[non_exhaustive]
pub struct ImportReport {
    /// Notes that became new memories.
    pub imported: usize,
    /// Notes that changed a memory.
    pub updated: usize,
    /// Notes that were in already, or whose memories have been forgotten.
    pub unchanged: usize,
    /// Notes that could not be imported.
    pub skipped: usize,
    /// Each of those, and why.
    pub skipped_rows: Vec<SkippedRow>,
    /// Templates, indexes and files that hold no notes, which are no failure.
    pub left_out: Vec<LeftOut>,
    /// Memories whose notes are no longer in their source. They stay as they are.
    pub vanished: Vec<Vanished>,
    /// How many files were read as each format.
    pub formats: BTreeMap<Format, usize>,
    /// How many of the live ones among all these notes have each outlook in this checkout.
    pub outlooks: BTreeMap<Outlook, usize>,
    /// How many of those have each corroboration status.
    #[serde(flatten)]
    pub standing: Standing,
    /// Citations that were made from what the notes say.
    pub citations: usize,
    /// Those of them that show the code as it is today, for want of history.
    pub pinned_today: usize,
    /// Whether nothing was written.
    pub dry_run: bool,
    /// In a dry run, each note that would be imported or updated.
    pub preview: Vec<ImportedNote>,
    /// What could not be done in full.
    pub warnings: Vec<String>,
}

/// How many memories have each corroboration status.
#[derive(Clone, Debug, Default, Serialize)]
#[non_exhaustive]
pub struct Standing {
    /// Their cited lines are unchanged.
    pub supported: usize,
    /// Cited code has changed or gone.
    pub stale: usize,
    /// They cite only files or folders, which exist.
    pub path_only: usize,
    /// They cite nothing that could be checked.
    pub unverified: usize,
    /// They have an open contradiction.
    pub contradicted: usize,
}

impl Standing {
    pub(super) fn count(&mut self, status: Corroboration) {
        *match status {
            Corroboration::Supported => &mut self.supported,
            Corroboration::Stale => &mut self.stale,
            Corroboration::PathOnly => &mut self.path_only,
            Corroboration::Unverified => &mut self.unverified,
            Corroboration::Contradicted => &mut self.contradicted,
        } += 1;
    }
}

/// A note that could not be imported.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct SkippedRow {
    /// The file.
    pub source: String,
    /// The line, from 1.
    pub line: usize,
    /// What sort of fault it has.
    pub kind: ErrorKind,
    /// The cause.
    pub reason: String,
    /// The next step.
    pub hint: Option<String>,
}

impl SkippedRow {
    /// The cause and the next step.
    pub(crate) fn in_words(&self) -> String {
        self.hint.iter().fold(self.reason.clone(), |reason, hint| format!("{reason}; {hint}"))
    }
}

/// A file that holds no memory.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct LeftOut {
    /// The file.
    pub source: String,
    /// What it is.
    pub reason: String,
}

/// A memory whose note is gone from its source.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Vanished {
    /// The memory.
    pub id: MemoryId,
    /// The file that it came from.
    pub source: String,
    /// Its id there.
    pub external_id: Option<String>,
}

/// A note as it would be imported.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct ImportedNote {
    /// Whether it would be a new memory, and not a change to one.
    pub new: bool,
    /// The file.
    pub source: String,
    /// Its id there.
    pub external_id: Option<String>,
    /// The first line of its statement.
    pub title: String,
    /// Its status.
    pub status: Status,
    /// Its date.
    pub created_at: Timestamp,
    /// The code that it would cite.
    pub citations: Vec<String>,
}

impl ImportReport {
    pub(super) fn skip(&mut self, source: &str, line: usize, error: &Error) {
        self.skipped += 1;
        self.skipped_rows.push(SkippedRow {
            source: source.to_owned(),
            line,
            kind: error.kind(),
            reason: error.to_string(),
            hint: error.hint().map(str::to_owned),
        });
    }
}
