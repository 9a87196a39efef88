//! A suggestion, and which files may give one.

use std::fmt;
use std::ops::Range;

use serde::Serialize;

use crate::code::{is_evidence, is_sideline};
use crate::domain::id::digest;
use crate::domain::time::Timestamp;
use crate::domain::vocabulary::Kind;

/// A memory that is on offer, and is not stored yet.
#[derive(Clone, Debug, Serialize)]
pub struct Suggestion {
    /// The same in every run and every clone.
    pub key: String,
    /// What it would say.
    pub statement: String,
    /// What sort of knowledge it is.
    pub kind: Kind,
    /// What sort of source it has.
    pub basis: Basis,
    /// The commit, the comment's place, or the history that was counted.
    pub source: String,
    /// The time of its commit.
    pub observed_at: Option<Timestamp>,
    /// Its code, as that is now.
    pub citations: Vec<SuggestedCitation>,
    #[serde(skip)]
    pub(super) score: f64,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Basis {
    Revert,
    Fix,
    Comment,
    CoChange,
}

#[derive(Clone, Debug, Serialize)]
pub struct SuggestedCitation {
    pub path: String,
    pub line: Option<usize>,
    pub end_line: Option<usize>,
}

impl SuggestedCitation {
    /// `lines` count from 0.
    pub(super) fn of(path: &str, lines: Option<Range<usize>>) -> Self {
        let (line, end_line) = lines.map(|lines| (lines.start + 1, lines.end)).unzip();
        Self { path: path.to_owned(), line, end_line }
    }
}

/// As a reference that can be cited.
impl fmt::Display for SuggestedCitation {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.line.zip(self.end_line) {
            Some((first, last)) if first < last => write!(f, "{}:{first}-{last}", self.path),
            Some((only, _)) => write!(f, "{}:{only}", self.path),
            None => f.write_str(&self.path),
        }
    }
}

pub fn key_of(parts: &[&str]) -> String {
    digest(parts).chars().take(8).collect()
}

/// Whether it is the project's own code or settings, and no test or example.
pub fn is_the_product(path: &str) -> bool {
    let is_for_tests = path
        .split('/')
        .any(|name| name.ends_with("test") && name != "latest" || name.starts_with("test_"));
    is_evidence(path) && !is_sideline(path) && !is_for_tests
}
