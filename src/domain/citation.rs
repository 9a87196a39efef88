//! Pins, which record cited code as it was, and verdicts, which say what became of it.

use std::fmt;
use std::ops::Range;

use serde::{Deserialize, Serialize};

use super::id::digest;
use super::vocabulary::CitationState;

pub const MAX_CITATIONS: usize = 200;

/// A run of lines, counted from 1 and inclusive, so that it pastes into an editor.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(try_from = "[u32; 2]", into = "[u32; 2]")]
pub struct Span {
    pub first: u32,
    pub last: u32,
}

impl Span {
    /// The same lines as indices from 0.
    pub fn indices(self) -> Range<usize> {
        self.first as usize - 1..self.last as usize
    }
}

impl TryFrom<[u32; 2]> for Span {
    type Error = &'static str;

    fn try_from([first, last]: [u32; 2]) -> Result<Self, Self::Error> {
        match first {
            0 => Err("lines are counted from 1"),
            _ if last < first => Err("the range ends before it begins"),
            _ => Ok(Self { first, last }),
        }
    }
}

impl From<Span> for [u32; 2] {
    fn from(span: Span) -> Self {
        [span.first, span.last]
    }
}

impl fmt::Display for Span {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if self.first == self.last {
            write!(f, "{}", self.first)
        } else {
            write!(f, "{}-{}", self.first, self.last)
        }
    }
}

/// Cited code as it was when someone cited it, with enough around it to be found again without
/// the commit. Its text is masked. A pin without `lines` cites a whole file or folder.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Pin {
    /// The citation that it belongs to. Re-pinning adds a pin under the same citation.
    pub citation: String,
    pub path: String,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub lines: Option<Span>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub commit: Option<String>,
    /// Of the whole file, with LF line ends.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub file_digest: Option<String>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub before: Vec<String>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub text: Vec<String>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub after: Vec<String>,
}

impl Pin {
    /// Names the citation after what it cites, so that two people who cite it agree.
    pub fn into_new_citation(mut self) -> Self {
        self.citation = digest(&[&self.place(), &self.text.join("\n")]);
        self
    }

    pub fn id(&self) -> String {
        digest(&[&self.citation, &self.place(), self.file_digest.as_deref().unwrap_or_default()])
    }

    pub fn place(&self) -> String {
        place(&self.path, self.lines)
    }
}

/// `path` or `path:N-M`.
pub fn place(path: &str, lines: Option<Span>) -> String {
    lines.map_or_else(|| path.to_owned(), |lines| format!("{path}:{lines}"))
}

/// What became of one pin in one checkout.
#[derive(Clone, Debug, PartialEq)]
pub struct Verdict {
    pub state: CitationState,
    /// Where the code is now, or where it was pinned if it was not found.
    pub path: String,
    pub lines: Option<Span>,
    pub reason: Option<String>,
}

impl Verdict {
    pub fn intact(pin: &Pin) -> Self {
        Self {
            state: CitationState::Intact,
            path: pin.path.clone(),
            lines: pin.lines,
            reason: None,
        }
    }

    /// A verdict that has no new place to report.
    pub fn in_place(pin: &Pin, state: CitationState, reason: impl Into<String>) -> Self {
        Self { state, reason: Some(reason.into()), ..Self::intact(pin) }
    }
}
