//! The headings of a file as it is on disk, with its own line ends, for changing part of it.

use std::ops::Range;

use super::document::{Heading, headings, unwrapped};
use super::front_matter;

pub struct Outline<'t> {
    pub text: &'t str,
    /// Their places count from the start of the file.
    pub headings: Vec<Heading>,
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
        let start = front_matter::locate(text)
            .ok()
            .flatten()
            .map_or(text.len() - text.trim_start_matches('\u{feff}').len(), |(_, body)| body);
        let shift = |range: Range<usize>| range.start + start..range.end + start;
        let shifted = |heading: Heading| Heading {
            line: shift(heading.line),
            content: shift(heading.content),
            ..heading
        };
        Self {
            text,
            headings: headings(&unwrapped(&text[start..])).into_iter().map(shifted).collect(),
        }
    }

    /// Text of ours, with this file's line ends.
    pub fn fitted(&self, ours: &str) -> String {
        let ours = ours.replace("\r\n", "\n");
        if self.text.contains("\r\n") { ours.replace('\n', "\r\n") } else { ours }
    }

    /// Where a line, counted from 1, begins.
    pub fn start_of(&self, line: usize) -> usize {
        self.text.split_inclusive('\n').take(line.saturating_sub(1)).map(str::len).sum()
    }

    pub fn at_line(&self, line: usize) -> Option<&Heading> {
        let start = self.start_of(line);
        self.headings
            .iter()
            .find(|heading| heading.line.start >= start)
            .filter(|heading| !self.text[start..heading.line.start].contains('\n'))
    }

    /// Those with this title, whatever its case, emphasis or leading `#`.
    pub fn titled(&self, title: &str) -> Vec<&Heading> {
        let wanted = slug(title);
        self.headings.iter().filter(|heading| slug(&heading.title) == wanted).collect()
    }

    /// What names a heading after `#`: its slug, with a number if an earlier one has the same.
    pub fn anchor(&self, heading: &Heading) -> String {
        match self.titled(&heading.title).iter().position(|other| other.line == heading.line) {
            Some(earlier @ 1..) => format!("{}~{}", slug(&heading.title), earlier + 1),
            _ => slug(&heading.title),
        }
    }

    pub fn at_anchor(&self, anchor: &str) -> Option<&Heading> {
        let (title, number) = anchor
            .rsplit_once('~')
            .and_then(|(title, number)| Some((title, number.parse::<usize>().ok()?)))
            .unwrap_or((anchor, 1));
        self.titled(title).get(number.checked_sub(1)?).copied()
    }

    /// What stands under a heading before any other.
    pub fn own_content(&self, heading: &Heading) -> Range<usize> {
        let next = self
            .headings
            .get(self.headings.partition_point(|other| other.line.start <= heading.line.start));
        heading.content.start..next.map_or(self.text.len(), |next| next.line.start)
    }
}
