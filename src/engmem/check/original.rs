//! A document as it was saved, and where the Markdown that was read for it stands there.

use std::ops::Range;

use crate::domain::error::Result;
use crate::domain::fix::Fix;
use crate::domain::outlook::Claim;
use crate::domain::splice::{Splice, spliced};
use crate::formats::markup::{as_markdown, is_ruled};

const BOM: char = '\u{feff}';

/// A file with its own line ends and markup, beside Markdown that has the same lines.
#[derive(Debug)]
pub struct Original {
    pub path: String,
    pub text: String,
    pub markdown: String,
    /// Without their ends.
    lines: Vec<Range<usize>>,
    markdown_lines: Vec<Range<usize>>,
}

/// A place in a document, as editors count.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Position {
    /// From 0.
    pub line: usize,
    /// From 0, in UTF-16.
    pub column: usize,
}

fn with_plain_ends(text: &str) -> String {
    text.trim_start_matches(BOM).replace("\r\n", "\n").replace('\r', "\n")
}

pub fn markdown_of(path: &str, text: &str) -> Result<String> {
    Ok(as_markdown(path, &with_plain_ends(text))?.into_owned())
}

fn lines_of(text: &str) -> Vec<Range<usize>> {
    let (mut lines, mut start) = (Vec::new(), text.len() - text.trim_start_matches(BOM).len());
    for (at, end) in text.match_indices(['\r', '\n']) {
        lines.extend((end == "\r" || !text[..at].ends_with('\r')).then_some(start..at));
        start = at + 1;
    }
    lines.push(start..text.len());
    lines
}

fn line_at(lines: &[Range<usize>], at: usize) -> usize {
    lines.partition_point(|line| line.start <= at).saturating_sub(1)
}

impl Original {
    pub fn new(path: &str, text: String) -> Option<Self> {
        let markdown = markdown_of(path, &text).ok()?;
        let (lines, markdown_lines) = (lines_of(&text), lines_of(&markdown));
        Some(Self { path: path.to_owned(), text, markdown, lines, markdown_lines })
    }

    pub fn position(&self, at: usize) -> Position {
        let line = line_at(&self.lines, at);
        let lead = self.text.get(self.lines[line].start..at).unwrap_or_default();
        Position { line, column: lead.encode_utf16().count() }
    }

    /// New text with the end that the line at this byte has, or else the first line.
    pub fn with_own_ends(&self, text: &str, at: usize) -> String {
        let end =
            |line: usize| Some(&self.text[self.lines[line].end..self.lines.get(line + 1)?.start]);
        text.replace('\n', end(line_at(&self.lines, at)).or_else(|| end(0)).unwrap_or("\n"))
    }

    /// The file's byte for one of the Markdown, if their lines are the same up to it or from it on.
    fn byte(&self, at: usize) -> Option<usize> {
        let number = line_at(&self.markdown_lines, at);
        let Some(own) = self.lines.get(number) else { return Some(self.text.len()) };
        let (read, saved) = (&self.markdown_lines[number], &self.text[own.clone()]);
        let (lead, rest) = (&self.markdown[read.start..at], &self.markdown[at..read.end]);
        let from_the_end = || saved.ends_with(rest).then(|| own.end - rest.len());
        saved.starts_with(lead).then(|| own.start + lead.len()).or_else(from_the_end)
    }

    /// The file's bytes for some of the Markdown's. None if the translation has changed them.
    fn bytes(&self, bytes: &Range<usize>) -> Option<Range<usize>> {
        let words = self.markdown.get(bytes.clone())?;
        let number = line_at(&self.markdown_lines, bytes.start);
        let (read, own) = (&self.markdown_lines[number], self.lines.get(number)?);
        let saved = &self.text[own.clone()];
        if words.is_empty() || words.contains('\n') || *saved == self.markdown[read.clone()] {
            return Some(self.byte(bytes.start)?..self.byte(bytes.end)?);
        }
        let earlier = self.markdown[read.start..bytes.start].matches(words).count();
        let (at, _) = saved.match_indices(words).nth(earlier)?;
        Some(own.start + at..own.start + at + words.len())
    }

    /// The claim with its bytes in the file. A mention that translating the markup has changed has none.
    pub fn place(&self, claim: &Claim, shown: &str) -> Option<Claim> {
        let [first, last] =
            [claim.bytes.start, claim.bytes.end].map(|at| line_at(&self.markdown_lines, at));
        let head = claim.bytes.start..claim.bytes.end.min(self.markdown_lines[first].end);
        let tail = claim.bytes.start.max(self.markdown_lines[last].start)..claim.bytes.end;
        let start = self.bytes(&head).map_or(self.lines.get(first)?.start, |it| it.start);
        let end = self.bytes(&tail).map_or(self.lines.get(last)?.end, |it| it.end);
        let mention = claim.mention.as_ref().and_then(|bytes| self.bytes(bytes));
        Some(Claim { text: shown.to_owned(), line: claim.line, bytes: start..end, mention })
    }

    /// The edits to the file that have the effect of these on the Markdown, and no other.
    pub fn edits(&self, of_markdown: &[Splice]) -> Option<Vec<Splice>> {
        let place = |edit: &Splice| {
            let bytes = self.bytes(&edit.bytes)?;
            Some(Splice::new(bytes.clone(), self.with_own_ends(&edit.text, bytes.start)))
        };
        // A translation may repeat words that the file has once, as the label of a bare link.
        let edits: Vec<_> = of_markdown.iter().filter_map(place).collect();
        let shifts_columns = |edit: &Splice| {
            edit.text.len() != edit.bytes.len()
                && is_ruled(&self.path, &self.text, edit.bytes.start)
        };
        let read_again = markdown_of(&self.path, &spliced(&self.text, &edits)).ok()?;
        let is_faithful = read_again.trim_end() == spliced(&self.markdown, of_markdown).trim_end();
        (is_faithful && !edits.iter().any(shifts_columns)).then_some(edits)
    }

    pub fn placed_fix(&self, fix: Fix) -> Fix {
        match self.edits(&fix.edits) {
            Some(edits) => Fix { edits, ..fix },
            None => fix.only_shown(),
        }
    }
}
