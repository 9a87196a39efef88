//! A sentence: what a reader reads, and where that stands in its document.

use std::ops::Range;

#[derive(Clone, Debug, Default)]
pub struct Sentence {
    /// Its bytes in the document.
    pub bytes: Range<usize>,
    /// What a reader reads, without markup. The ranges below are of this.
    pub text: String,
    pub form: Form,
    pub code: Vec<Range<usize>>,
    pub links: Vec<Link>,
    /// The stretches that are not asserted.
    pub(super) stances: Vec<(Range<usize>, Stance)>,
    /// Where each piece of the text begins, there and in the document.
    pieces: Vec<(usize, usize)>,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub enum Form {
    #[default]
    Prose,
    /// A line of a shell example, with where the `cd` commands above it have led.
    Command { folder: Option<String> },
    /// A line of a drawn tree. Its text is the entry's own name.
    TreeEntry { path: String },
    /// A line of a program. Its `code` is the names that it imports or calls.
    Listing,
    /// The comment on a line of a shell example or a tree. Its values are the example's own.
    Remark,
    /// A pattern in a rule's front matter, which says for which files the rule is loaded.
    Scope,
}

#[derive(Clone, Debug)]
pub struct Link {
    pub target: String,
    /// The bytes of the target in the document, or of the whole link if that names it elsewhere.
    pub bytes: Range<usize>,
    /// Where its label begins.
    pub at: usize,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Stance {
    Asserted,
    /// Warned against, optional or part of a report, which may stay true when the thing goes.
    Hedged,
    Example,
    History,
    Silenced,
}

impl Stance {
    pub fn is_checked(self) -> bool {
        self <= Self::Hedged
    }
}

impl Sentence {
    /// The bytes in the document of a stretch of its text.
    pub fn bytes_of(&self, stretch: &Range<usize>) -> Range<usize> {
        let place = |at: usize, after: usize| {
            let (start, source) = self.pieces[after.saturating_sub(1)];
            (source + at - start).clamp(self.bytes.start, self.bytes.end)
        };
        let first = self.pieces.partition_point(|(start, _)| *start <= stretch.start);
        let last = self.pieces.partition_point(|(start, _)| *start < stretch.end);
        place(stretch.start, first)..place(stretch.end, last.max(first))
    }

    pub fn stance_at(&self, at: usize) -> Stance {
        let found = self.stances.iter().filter(|(stretch, _)| stretch.contains(&at));
        found.map(|(_, stance)| *stance).max().unwrap_or(Stance::Asserted)
    }

    /// Adds text that stands at these bytes of the document.
    pub(super) fn push(&mut self, text: &str, bytes: Range<usize>) {
        self.cover(&bytes);
        self.pieces.push((self.text.len(), bytes.start));
        self.text.push_str(text);
    }

    pub(super) fn cover(&mut self, bytes: &Range<usize>) {
        let start = if self.bytes.is_empty() { bytes.start } else { self.bytes.start };
        self.bytes = start.min(bytes.start)..self.bytes.end.max(bytes.end);
    }
}
