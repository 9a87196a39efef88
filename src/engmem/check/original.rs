//! Finding a claim's bytes in a file as it was saved.

use std::ops::Range;

use crate::code::Tree;
use crate::domain::outlook::Claim;
use crate::prose::line_ends;

/// A file with its own line ends and markup, beside the Markdown that was read for it.
pub struct Original<'m> {
    text: String,
    line_ends: Vec<usize>,
    markdown: &'m str,
}

impl<'m> Original<'m> {
    pub fn read(tree: &Tree, path: &str, markdown: &'m str) -> Option<Self> {
        let bytes = tree.checkout.bytes_of_listed(path, u64::MAX)?;
        let text = String::from_utf8(bytes).ok()?;
        Some(Self { line_ends: line_ends(&text), text, markdown })
    }

    pub fn text_at(&self, bytes: Range<usize>) -> Option<&str> {
        self.text.get(bytes)
    }

    /// The claim with its bytes in the file. A mention that translating the markup has changed has none.
    pub fn place(&self, claim: &Claim, shown: &str) -> Option<Claim> {
        let start_of = |line: usize| {
            line.checked_sub(2).map_or(Some(0), |at| Some(self.line_ends.get(at)? + 1))
        };
        let first = claim.line as usize;
        let find = |bytes: &Range<usize>| {
            let before = &self.markdown[claim.bytes.start..bytes.start];
            let line = start_of(first + before.matches('\n').count())?;
            let words = &self.markdown[bytes.clone()];
            let lead = self.markdown[..bytes.start].rsplit('\n').next()?;
            let own = self.text[line..].lines().next()?;
            let (at, _) = own.match_indices(words).nth(lead.matches(words).count())?;
            Some(line + at..line + at + words.len())
        };
        let mut lines = self.markdown[claim.bytes.clone()].split('\n').map(str::len);
        let head = claim.bytes.start..claim.bytes.start + lines.next()?;
        let tail = claim.bytes.end - lines.next_back().unwrap_or(head.len())..claim.bytes.end;
        let last = first + self.markdown[claim.bytes.clone()].matches('\n').count();
        let start = find(&head).map_or(start_of(first)?, |it| it.start);
        let end = find(&tail)
            .map_or(*self.line_ends.get(last - 1).unwrap_or(&self.text.len()), |it| it.end);
        let mention = claim.mention.as_ref().and_then(find);
        Some(Claim { text: shown.to_owned(), line: claim.line, bytes: start..end, mention })
    }
}
