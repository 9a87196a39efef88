//! Pins, which record cited code as it was, and verdicts, which say what became of it.

use std::borrow::Cow;
use std::fmt;
use std::ops::Range;

use serde::{Deserialize, Serialize};
use serde_json::json;

use super::id::digest;
use super::secrets;
use super::sketch::{Header, Surroundings, path_digest, sample_digests, sketch, spelled};
use super::vocabulary::CitationState;

pub const MAX_CITATIONS: usize = 200;

/// The lines, blank ones aside, that a pin keeps on each side of the code.
pub const CONTEXT_LINES: usize = 10;

/// The most other files that a pin names as having had the same code.
pub const MAX_COPIES: usize = 20;

/// A run of lines, counted from 1 and inclusive, so that it pastes into an editor.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(try_from = "[u32; 2]", into = "[u32; 2]")]
pub struct Span {
    pub first: u32,
    pub last: u32,
}

impl Span {
    /// From indices from 0.
    pub fn of(indices: &Range<usize>) -> Self {
        let first = indices.start as u32 + 1;
        Self { first, last: (indices.end as u32).max(first) }
    }

    pub fn overlaps(self, other: Self) -> bool {
        self.first <= other.last && other.first <= self.last
    }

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
/// the commit. Its text is masked, and the rest is digests. A pin without `lines` cites a whole file or folder.
#[serde_with::apply(_ => #[serde(default, skip_serializing_if = "is_default")])]
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Pin {
    /// The citation that it belongs to. Re-pinning adds a pin under the same citation.
    #[serde_with(skip_apply)]
    pub citation: String,
    #[serde_with(skip_apply)]
    pub path: String,
    pub lines: Option<Span>,
    pub commit: Option<String>,
    /// Of the whole file, with LF line ends. The team gets it only if git holds that version.
    pub file_digest: Option<String>,
    /// The innermost definition around the lines, as in `Pool.acquire`.
    pub symbol: Option<String>,
    /// Whether the lines are that whole definition.
    pub is_definition: bool,
    /// Whether it was cited by name, so that lines added to it are a change.
    pub by_name: bool,
    /// The part of the text that its author quoted.
    pub snippet: Option<String>,
    /// The lines above, which only version 1 kept in plain. See [`Self::surroundings`].
    pub before: Vec<String>,
    pub text: Vec<String>,
    /// As `before`.
    pub after: Vec<String>,
    pub sketches: Surroundings,
    /// Where the text has characters that a byte which is not UTF-8 would also read as: `utf-8`,
    /// or a digest of which of them are such bytes. A pin without it holds either way.
    pub encoding: Option<String>,
    /// The bracket that the text begins inside, with `f` before it if it is a call's.
    pub open_bracket: Option<String>,
    /// The mark of the comment or string that the text begins inside.
    pub open_quote: Option<String>,
    /// The line that opens the text's block, which only version 1 kept in plain.
    pub block: Option<String>,
    /// How many other places in the file had the same code.
    pub twins: u32,
    /// How well the surroundings of the likeliest twin matched, in percent.
    pub twin_fit: u8,
    /// Other files that had the same code, and that git tracked.
    pub copies: Vec<String>,
    /// The digests of the paths of any other such files.
    pub copy_digests: Vec<String>,
    pub is_folder: bool,
    /// Some tracked files of a folder, to know it by under another name. Version 1 also kept lines
    /// of a whole file here.
    pub sample: Vec<String>,
    /// The same as digests, for the lines of a whole file and for files that git may not track.
    pub sample_digests: Vec<String>,
    /// Whether nobody looked for `copies`, as when it was pinned at an old commit.
    pub copies_unknown: bool,
    /// Whether a source cited lines that were not there, so that only its `snippet` is known.
    pub unseen: bool,
    /// The words by which an imported note names the code. The citation goes when they do.
    pub mention: Option<String>,
    /// Whether these lines were asked for, so that they may be shared before git holds them.
    pub chosen: bool,
}

pub(super) fn is_default<T: Default + PartialEq>(value: &T) -> bool {
    *value == T::default()
}

impl Pin {
    /// Names the citation after what it cites, so that two people who cite it agree.
    pub fn into_new_citation(mut self) -> Self {
        self.citation = digest(&[&self.place(), &self.text.join("\n")]);
        self
    }

    pub fn id(&self) -> String {
        let version = match &self.file_digest {
            Some(file_digest) => file_digest.clone(),
            None if self.lines.is_none() || self.unseen => String::new(),
            None => json!([self.text, self.encoding, self.sketches.above, self.sketches.below])
                .to_string(),
        };
        digest(&[
            &self.citation,
            &self.place(),
            &version,
            self.snippet.as_deref().unwrap_or_default(),
            if self.by_name { "by name" } else { "" },
        ])
    }

    /// What stood around the text, whichever version made the pin.
    pub fn surroundings(&self) -> Cow<'_, Surroundings> {
        if self.before.is_empty() && self.after.is_empty() && self.block.is_none() {
            return Cow::Borrowed(&self.sketches);
        }
        let sketches = |lines: &[String]| lines.iter().map(|it| sketch(&self.path, it)).collect();
        Cow::Owned(Surroundings {
            above: sketches(&self.before),
            below: sketches(&self.after),
            header: self.block.as_deref().map(|line| Header::new(&self.path, line)),
        })
    }

    /// The digests by which a whole file or a folder is known, whichever version made the pin.
    pub fn sampled(&self) -> Vec<String> {
        match self.is_folder {
            _ if self.sample.is_empty() => self.sample_digests.clone(),
            true => self.sample.iter().map(|path| spelled(path_digest(path))).collect(),
            false => sample_digests(&self.path, &self.sample),
        }
    }

    /// Whether this other file had the same code when the pin was made.
    pub fn had_copy_at(&self, path: &str) -> bool {
        self.copies.iter().any(|copy| copy == path)
            || !self.copy_digests.is_empty()
                && self.copy_digests.contains(&spelled(path_digest(path)))
    }

    /// Whether it holds lines in plain that nobody cited, as version 1 made it.
    pub fn has_plain_surroundings(&self) -> bool {
        !self.before.is_empty()
            || !self.after.is_empty()
            || self.block.is_some()
            || !self.is_folder && !self.sample.is_empty()
    }

    /// The same pin, with the same id, with nothing in plain but what was cited, masked by today's
    /// rules. Version 1 did not ask git which files it tracks, so no other file keeps its name.
    pub fn veiled(&self) -> Self {
        let copies = self.copies.iter().map(|path| spelled(path_digest(path)));
        let text = match secrets::mask_code(&self.text.join("\n")) {
            Cow::Owned(masked) => masked.split('\n').map(String::from).collect(),
            Cow::Borrowed(_) => self.text.clone(),
        };
        Self {
            text,
            sketches: self.surroundings().into_owned(),
            sample_digests: self.sampled(),
            copy_digests: self.copy_digests.iter().cloned().chain(copies).collect(),
            before: Vec::new(),
            after: Vec::new(),
            block: None,
            sample: Vec::new(),
            copies: Vec::new(),
            ..self.clone()
        }
    }

    /// A line, or the digest of one, by which a file that the code has moved to can be recognised
    /// without a search.
    pub fn landmark(&self) -> Option<&str> {
        let plain = self.text.iter().chain(&self.sample).filter_map(|line| landmark(line));
        let digest = || self.sample_digests.first().map(String::as_str);
        plain.max_by_key(|line| line.len()).or_else(digest).filter(|_| !self.is_folder)
    }

    /// What its author quoted, or else all of the cited lines.
    pub fn shown_text(&self) -> Option<String> {
        self.snippet
            .clone()
            .or_else(|| self.lines.filter(|_| !self.unseen).map(|_| self.text.join("\n")))
    }

    pub fn place(&self) -> String {
        place(&self.path, self.lines)
    }
}

/// A line as it is indexed. None if it is so short that it could be anywhere.
pub fn landmark(line: &str) -> Option<&str> {
    let line = line.trim();
    (line.len() >= 12).then(|| &line[..line.floor_char_boundary(80)])
}

/// Whether one stored path is the other, or lies inside it.
pub fn is_within(inner: &str, outer: &str) -> bool {
    outer == "."
        || inner.strip_prefix(outer).is_some_and(|rest| rest.is_empty() || rest.starts_with('/'))
}

/// `path` or `path:N-M`.
pub fn place(path: &str, lines: Option<Span>) -> String {
    lines.map_or_else(|| path.to_owned(), |lines| format!("{path}:{lines}"))
}

/// What became of one pin in one checkout.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Verdict {
    pub state: CitationState,
    /// Where the code is now, or where it was pinned if it was not found.
    pub path: String,
    pub lines: Option<Span>,
    pub reason: Option<String>,
    /// From the pinned code to the present code, with secrets masked.
    pub diff: Option<String>,
    /// Of the file at `path`, as it was judged.
    pub file_digest: Option<String>,
}

impl Verdict {
    pub fn intact(pin: &Pin) -> Self {
        Self {
            state: CitationState::Intact,
            path: pin.path.clone(),
            lines: pin.lines,
            reason: None,
            diff: None,
            file_digest: None,
        }
    }

    /// A verdict that has no new place to report.
    pub fn in_place(pin: &Pin, state: CitationState, reason: impl Into<String>) -> Self {
        Self { state, reason: Some(reason.into()), ..Self::intact(pin) }
    }
}
