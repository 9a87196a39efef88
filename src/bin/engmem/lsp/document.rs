//! An open file, and positions in it. The protocol counts columns in UTF-16, and ends a line at a
//! lone carriage return too. Git and engmem do not, so every line number passes through a byte offset.

use std::ops;

use engmem::internal::{Annotation, CheckedClaim};
use gen_lsp_types::{Position, Range, TextDocumentContentChangeEvent as Change};

pub struct Document {
    /// The position of its checkout in the workspace.
    pub checkout: usize,
    pub path: String,
    pub version: i32,
    pub text: String,
    /// None since the text or the store last changed.
    pub annotations: Option<Vec<Annotation>>,
    /// Whether the editor has its present diagnostics.
    pub is_published: bool,
    /// What `check` last found, each with the lines as they were then.
    pub claims: Vec<(CheckedClaim, Vec<String>)>,
    pub needs_check: bool,
}

impl Document {
    pub fn new(checkout: usize, path: String, version: i32, text: String) -> Self {
        let (annotations, is_published, claims) = Default::default();
        Self { checkout, path, version, text, annotations, is_published, claims, needs_check: true }
    }

    pub fn change(&mut self, change: Change) {
        match change {
            Change::TextDocumentContentChangeWholeDocument(whole) => self.text = whole.text,
            Change::TextDocumentContentChangePartial(part) => {
                let [start, end] = [part.range.start, part.range.end].map(|at| self.offset(at));
                self.text.replace_range(start..end.max(start), &part.text);
            }
        }
        self.invalidate();
    }

    pub fn invalidate(&mut self) {
        (self.annotations, self.is_published, self.needs_check) = (None, false, true);
    }

    /// Where each of the protocol's lines begins.
    fn starts(&self) -> impl Iterator<Item = usize> {
        let bytes = self.text.as_bytes();
        let ends = memchr::memchr2_iter(b'\r', b'\n', bytes);
        std::iter::once(0)
            .chain(ends.filter(|&at| !bytes[at..].starts_with(b"\r\n")).map(|at| at + 1))
    }

    /// A position past the end of its line, or of the text, is that end.
    fn offset(&self, Position { line, character }: Position) -> usize {
        let start = self.starts().nth(line as usize).unwrap_or(self.text.len());
        let mut units = 0;
        let is_before = |c: &char| {
            units += c.len_utf16();
            units <= character as usize && !['\r', '\n'].contains(c)
        };
        start + self.text[start..].chars().take_while(is_before).map(char::len_utf8).sum::<usize>()
    }

    pub fn position(&self, offset: usize) -> Position {
        let before = self.text.get(..offset).unwrap_or(&self.text);
        let starts = self.starts().take_while(|start| *start <= before.len());
        let (line, start) = starts.enumerate().last().unwrap_or_default();
        Position::new(line as u32, before[start..].encode_utf16().count() as u32)
    }

    /// Engmem's line, from 0.
    pub fn line_at(&self, position: Position) -> usize {
        self.text[..self.offset(position)].matches('\n').count()
    }

    /// A selection that ends at the start of a line does not take that line in.
    pub fn lines_of(&self, Range { start, end }: Range) -> ops::Range<usize> {
        let first = self.line_at(start);
        first..self.text[..self.offset(end)].lines().count().max(first + 1)
    }

    /// The first and the last of these lines, or for those past the end, the text's last.
    pub fn clamped(&self, lines: &ops::Range<usize>) -> [usize; 2] {
        let last = (lines.end - 1).min(self.text.lines().count().saturating_sub(1));
        [lines.start.min(last), last]
    }

    /// From the first mark on the first of these lines to the end of the last.
    pub fn range(&self, lines: &ops::Range<usize>) -> Range {
        let [(first, head), (last, tail)] = self.clamped(lines).map(|line| {
            let start: usize = self.text.split_inclusive('\n').take(line).map(str::len).sum();
            (start, self.text[start..].lines().next().unwrap_or_default())
        });
        let indent = head.len() - head.trim_start().len();
        Range::new(self.position(first + indent), self.position(last + tail.len()))
    }

    /// `text` is what was checked, which may be some keystrokes old.
    pub fn take_claims(&mut self, claims: Vec<CheckedClaim>, text: &str) {
        let with_lines = |claim: CheckedClaim| {
            let lines = text.lines().take(claim.end_line).skip(claim.line.saturating_sub(1));
            (claim, lines.map(String::from).collect())
        };
        self.is_published &= claims.is_empty() && self.claims.is_empty();
        self.claims = claims.into_iter().map(with_lines).collect();
    }

    /// The claims whose lines are still here, with where they are now.
    pub fn standing_claims(&self) -> Vec<(&CheckedClaim, ops::Range<usize>)> {
        let lines: Vec<_> = self.text.lines().filter(|_| !self.claims.is_empty()).collect();
        let mut standing = Vec::new();
        for (claim, own) in self.claims.iter().filter(|(_, own)| !own.is_empty()) {
            let places = lines.windows(own.len()).enumerate().filter(|(_, here)| here == own);
            let nearest = places.map(|(at, _)| at).min_by_key(|at| (at + 1).abs_diff(claim.line));
            standing.extend(nearest.map(|at| (claim, at..at + own.len())));
        }
        standing
    }
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

        #[test]
        fn any_position_is_a_place_in_the_text_at_or_before_it(text in "(a|é|🦀|\r|\n){0,12}", line in 0..6_u32, character in 0..9_u32) {
            let document = Document::new(0, String::new(), 0, text);
            let offset = document.offset(Position { line, character });
            let before = document.text[..offset].replace("\r\n", "\n").replace('\r', "\n");
            let column = before.rsplit('\n').next().unwrap().encode_utf16().count();
            let reached = (before.matches('\n').count() as u32, column as u32);
            prop_assert!(reached <= (line, character));
            prop_assert!(reached.0 == line || offset == document.text.len());
            prop_assert_eq!(document.position(offset), Position::new(reached.0, reached.1));
        }
    }
}
