//! The headings of a file as it is on disk, with its own line ends, for changing part of it.

use std::collections::HashMap;
use std::ops::Range;

use crate::prose::{Document, Heading, line_ends};

pub struct Outline<'t> {
    pub text: &'t str,
    /// Their places count from the start of the file.
    pub headings: Vec<Heading>,
    line_ends: Vec<usize>,
    /// The indexes of the headings with each slug.
    namesakes: HashMap<String, Vec<usize>>,
}

/// A title in lower case, with dashes for all that is not a letter or a digit.
fn slug(title: &str) -> String {
    title
        .split(|c: char| !c.is_alphanumeric())
        .filter(|word| !word.is_empty())
        .collect::<Vec<_>>()
        .join("-")
        .to_lowercase()
}

impl<'t> Outline<'t> {
    pub fn of(text: &'t str) -> Self {
        let headings = Document::parse(text).headings();
        let mut namesakes = HashMap::<String, Vec<usize>>::new();
        for (index, heading) in headings.iter().enumerate() {
            namesakes.entry(slug(&heading.title)).or_default().push(index);
        }
        Self { text, headings, line_ends: line_ends(text), namesakes }
    }

    /// Text of ours, with this file's line ends.
    pub fn fitted(&self, ours: &str) -> String {
        let ours = ours.replace("\r\n", "\n");
        if self.text.contains("\r\n") { ours.replace('\n', "\r\n") } else { ours }
    }

    /// Where a line, counted from 1, begins.
    pub fn start_of(&self, line: usize) -> usize {
        let Some(ended) = line.checked_sub(2) else { return 0 };
        self.line_ends.get(ended).map_or(self.text.len(), |end| end + 1)
    }

    pub fn at_line(&self, line: usize) -> Option<&Heading> {
        let (start, end) = (self.start_of(line), self.start_of(line.saturating_add(1)));
        self.headings
            .get(self.headings.partition_point(|heading| heading.line.start < start))
            .filter(|heading| heading.line.start < end)
    }

    fn indexes_titled(&self, title: &str) -> &[usize] {
        self.namesakes.get(&slug(title)).map_or(&[], Vec::as_slice)
    }

    /// Those with this title, whatever its case, emphasis or leading `#`.
    pub fn titled(&self, title: &str) -> Vec<&Heading> {
        self.indexes_titled(title).iter().map(|index| &self.headings[*index]).collect()
    }

    /// What names a heading after `#`: its slug, with a number if an earlier one has the same.
    pub fn anchor(&self, heading: &Heading) -> String {
        let is_earlier = |index: &usize| self.headings[*index].line.start < heading.line.start;
        match self.indexes_titled(&heading.title).partition_point(is_earlier) {
            0 => slug(&heading.title),
            earlier => format!("{}~{}", slug(&heading.title), earlier + 1),
        }
    }

    pub fn at_anchor(&self, anchor: &str) -> Option<&Heading> {
        let (title, number) = anchor
            .rsplit_once('~')
            .and_then(|(title, number)| Some((title, number.parse::<usize>().ok()?)))
            .unwrap_or((anchor, 1));
        self.headings.get(*self.indexes_titled(title).get(number.checked_sub(1)?)?)
    }

    /// What stands under a heading before any other.
    pub fn own_content(&self, heading: &Heading) -> Range<usize> {
        let next = self
            .headings
            .get(self.headings.partition_point(|other| other.line.start <= heading.line.start));
        heading.content.start..next.map_or(self.text.len(), |next| next.line.start)
    }
}
