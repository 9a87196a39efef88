//! Which code a sentence's author saw.

use std::ops::Range;

use super::assertion::Assertion;
use crate::code::keys::is_in_name;
use crate::code::{Commit, NoteHistories, Snapshot, Snapshots, Tracker};

/// How many edits away from a sentence's own its file's history is looked at.
const STEPS: [usize; 3] = [1, 3, 9];

/// For so long after something has gone, people go on writing of it as if it were there.
const MEMORY_SECONDS: i64 = 60 * 86_400;

/// When a text was written.
#[derive(Clone, Copy)]
pub enum Written<'a> {
    /// All of it at one time.
    At(Snapshot<'a>),
    /// Each word by the commit that its file's history names.
    InFile(&'a Dated<'a>),
    /// At a time whose code is not to be had.
    Unknown,
}

/// A text that stands in a file, or was taken from one.
pub struct Dated<'a> {
    pub tracker: &'a Tracker<'a>,
    /// None if history cannot be read.
    pub histories: Option<&'a NoteHistories>,
    /// Of all the commits in those histories.
    pub snapshots: &'a Snapshots,
    pub path: &'a str,
    pub text: &'a str,
    /// What the author of words that are not committed saw.
    pub uncommitted: Snapshot<'a>,
    /// The oldest code that a shallow clone has.
    pub edge: Option<Snapshot<'a>>,
}

/// The code when some words were written, and when their line was last edited.
#[derive(Clone, Copy)]
pub struct Times<'a> {
    pub first: Snapshot<'a>,
    pub last: Snapshot<'a>,
    /// Whether history reaches back to the first.
    pub is_known: bool,
}

impl<'a> Written<'a> {
    /// For the words at these bytes of the text.
    pub fn times(&self, bytes: &Range<usize>) -> Option<Times<'a>> {
        match *self {
            Self::At(snapshot) => Some(Times { first: snapshot, last: snapshot, is_known: true }),
            Self::InFile(dated) => Some(dated.times(bytes)),
            Self::Unknown => None,
        }
    }

    /// The code at some other edits of the same file. People write ahead of the code, and from
    /// what they remember of it.
    pub fn around(&self, times: &Times) -> Vec<Snapshot<'a>> {
        let Self::InFile(Dated { histories: Some(histories), tracker, snapshots, path, .. }) =
            *self
        else {
            return Vec::new();
        };
        let edits = histories.edits(path);
        let Some(own) = edits.iter().position(|it| Some(it.id.as_str()) == times.first.commit())
        else {
            return Vec::new();
        };
        let is_remembered =
            |it: &&&Commit| edits[own].commit_time - it.commit_time <= MEMORY_SECONDS;
        let later = STEPS.iter().filter_map(|step| edits.get(own.checked_sub(*step)?));
        let earlier = STEPS.iter().filter_map(|step| edits.get(own + step)).filter(is_remembered);
        later.chain(earlier).filter_map(|commit| snapshots.at(tracker, &commit.id)).collect()
    }

    /// Whether history reaches back to the words at these bytes. None if their code is not to be had.
    pub fn is_known(&self, bytes: &Range<usize>) -> Option<bool> {
        match self {
            Self::InFile(it) if it.histories.is_some_and(|all| all.is_whole(it.path)) => Some(true),
            _ => self.times(bytes).map(|times| times.is_known),
        }
    }

    /// Whether a sentence is older than the history that is here.
    pub fn is_unknown(&self, assertion: &Assertion) -> bool {
        assertion.mentions.iter().any(|it| self.is_known(&it.bytes) == Some(false))
    }
}

impl<'a> Dated<'a> {
    fn times(&self, bytes: &Range<usize>) -> Times<'a> {
        let start =
            memchr::memrchr(b'\n', &self.text.as_bytes()[..bytes.start]).map_or(0, |end| end + 1);
        let line = self.text[start..].lines().next().unwrap_or_default();
        // History is searched for whole words, and `45` is part of `45s`.
        let from = self.text[..bytes.start].trim_end_matches(|c| is_in_name(c) || c == '/').len();
        let to = self.text.len() - self.text[bytes.end..].trim_start_matches(is_in_name).len();
        let words = self.text[from..to].lines().next().unwrap_or_default();
        let at = |commit: &str| self.snapshots.at(self.tracker, commit);
        match self.histories.and_then(|it| it.blame(self.path, line, words)) {
            Some(authorship) => {
                let [first, last] = [authorship.words, authorship.line]
                    .map(|commit| commit.and_then(|it| at(&it.id)).unwrap_or(self.uncommitted));
                Times { first, last, is_known: true }
            }
            None => {
                let first = self.edge.unwrap_or(self.uncommitted);
                Times { first, last: self.uncommitted, is_known: false }
            }
        }
    }
}

impl<'a> Times<'a> {
    /// The later first.
    pub fn snapshots(self) -> impl Iterator<Item = Snapshot<'a>> {
        [self.last]
            .into_iter()
            .chain((self.first.position != self.last.position).then_some(self.first))
    }
}
