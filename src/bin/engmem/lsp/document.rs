//! An open file, and positions in it. The protocol counts columns in UTF-16.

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

    /// A position past the end of its line, or of the text, is that end.
    fn offset(&self, Position { line, character }: Position) -> usize {
        let start = self.text.split_inclusive('\n').take(line as usize).map(str::len).sum();
        let mut units = 0;
        let is_before = |c: &char| {
            units += c.len_utf16();
            units <= character as usize
        };
        let line = self.text[start..].lines().next().unwrap_or_default();
        start + line.chars().take_while(is_before).map(char::len_utf8).sum::<usize>()
    }

    pub fn position(&self, offset: usize) -> Position {
        let before = self.text.get(..offset).unwrap_or(&self.text);
        let column = before.rsplit('\n').next().unwrap_or_default().encode_utf16().count();
        Position::new(before.matches('\n').count() as u32, column as u32)
    }

    /// From the first mark on the first of these lines to the end of the last.
    pub fn range(&self, lines: &ops::Range<usize>) -> Range {
        let last = (lines.end - 1).min(self.text.lines().count().saturating_sub(1));
        let (first, line) =
            (lines.start.min(last), |at| self.text.lines().nth(at).unwrap_or_default());
        let units = |text: &str| text.encode_utf16().count() as u32;
        let indent = units(line(first)) - units(line(first).trim_start());
        Range::new(
            Position::new(first as u32, indent),
            Position::new(last as u32, units(line(last))),
        )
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

/// A selection that ends at the start of a line does not take that line in.
pub fn lines_of(Range { start, end }: Range) -> ops::Range<usize> {
    let first = start.line as usize;
    first..(end.line as usize + usize::from(end.character > 0)).max(first + 1)
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

        #[test]
        fn any_position_is_a_place_in_the_text_at_or_before_it(text in "(a|é|🦀|\r\n|\n){0,12}", line in 0..6_u32, character in 0..9_u32) {
            let document = Document::new(0, String::new(), 0, text);
            let before = &document.text[..document.offset(Position { line, character })];
            let column = before.rsplit('\n').next().unwrap().encode_utf16().count();
            prop_assert!((before.matches('\n').count(), column) <= (line as usize, character as usize));
            prop_assert!(!before.ends_with('\r'));
        }
    }
}
