//! A Markdown file as front matter, headings and labelled lines.

use std::sync::LazyLock;

use regex::Regex;

use super::front_matter;
use super::visible::linked_notes;
use crate::domain::content::tidy;
use crate::domain::encoding::text_of;
use crate::domain::error::{Error, Result};
use crate::formats::fields::Fields;
use crate::formats::markup::as_markdown;
pub use crate::prose::Heading;
use crate::prose::{self, line_ends, prose_lines};

/// Begins the comment in which an exported memory has its events.
pub const HISTORY: &str = "\n<!-- engmem:history ";

pub struct Document {
    pub fields: Fields,
    /// The front matter as it was written.
    pub yaml: String,
    /// Whether that was not valid YAML until a sentence in it was quoted.
    pub was_repaired: bool,
    /// With LF line ends.
    pub body: String,
    pub headings: Vec<Heading>,
    lines_before_body: usize,
    line_ends: Vec<usize>,
}

impl Document {
    pub fn parse(bytes: &[u8]) -> Result<Self> {
        Self::of_note("", bytes)
    }

    /// In the markup that its name says.
    pub fn of_note(path: &str, bytes: &[u8]) -> Result<Self> {
        let text = text_of(bytes)?;
        let text = text
            .trim_start_matches('\u{feff}')
            .trim_end_matches('\u{1a}')
            .replace("\r\n", "\n")
            .replace('\r', "\n");
        // Pasted from a web page or typed on a Mac, such a space would hide a heading or a key.
        let text = text.replace('\u{a0}', " ");
        let has_line = |start: &str| prose_lines(&text).any(|line| line.starts_with(start));
        if text.contains(">>>>>>> ") && has_line("<<<<<<< ") && has_line(">>>>>>> ") {
            return Err(
                Error::invalid("it has git's conflict markers").with_hint("finish the merge first")
            );
        }
        let text = as_markdown(path, &text)?;
        let (yaml, mut start) = front_matter::locate(&text)?.unwrap_or_default();
        let (mut fields, was_repaired) = front_matter::parse(&text[yaml.clone()])?;
        // Some tools put a block of their own above the author's. An export's second one is its statement's.
        if start > 0
            && !text.contains(HISTORY)
            && let Ok(Some((second, end))) = front_matter::locate(&text[start..])
            && let Ok((more, _)) = front_matter::parse(&text[start..][second])
            && !more.is_empty()
            && more.keys().all(|key| !key.contains(' ') && !key.starts_with(char::is_uppercase))
        {
            fields.extend(more);
            start += end;
        }
        let body = text[start..].to_owned();
        Ok(Self {
            fields: Fields::new(fields),
            yaml: text[yaml].to_owned(),
            was_repaired,
            headings: prose::Document::parse(&body).headings(),
            lines_before_body: text[..start].matches('\n').count(),
            line_ends: line_ends(&body),
            body,
        })
    }

    /// The line, from 1, of a place in the body.
    pub fn line_of(&self, offset: usize) -> usize {
        self.lines_before_body + self.line_ends.partition_point(|end| *end < offset) + 1
    }

    /// The heading that it begins with, give or take comments.
    pub fn title(&self) -> Option<&Heading> {
        let is_comment =
            |part: &str| part.trim().is_empty() || part.trim_start().starts_with("<!--");
        self.headings
            .first()
            .filter(|first| self.body[..first.line.start].split("-->").all(is_comment))
    }

    pub fn under(&self, heading: &Heading) -> &str {
        &self.body[heading.content.clone()]
    }

    pub fn children<'d>(&'d self, parent: &'d Heading) -> impl Iterator<Item = &'d Heading> {
        let after = self.headings.partition_point(|other| other.line.start < parent.content.start);
        self.headings[after..].iter().take_while(|other| other.line.start < parent.content.end)
    }

    /// The text between the title and the first section, where labels describe the whole.
    pub fn preamble(&self) -> &str {
        let start = self.title().map_or(0, |title| title.line.end);
        let end = self.headings.iter().map(|heading| heading.line.start).find(|at| *at >= start);
        &self.body[start..end.unwrap_or(self.body.len())]
    }

    /// Whether it is mostly lines that point to other notes.
    pub fn is_index(&self, name: &str) -> bool {
        let lines: Vec<&str> = prose_lines(&self.body)
            .map(str::trim)
            .filter(|line| line.contains(char::is_alphanumeric) && !line.starts_with('#'))
            .collect();
        let is_keyword_table = lines.first().is_some_and(|head| head.starts_with("| Keywords"));
        let pointers = lines
            .iter()
            .filter(|line| points_to_note(line) || is_keyword_table && line.starts_with('|'))
            .count();
        let name = name.to_lowercase();
        let is_called_one = ["index", "readme", "summary", "toc"]
            .iter()
            .any(|word| name.split(['-', '_', ' ']).any(|part| part == *word));
        let has_other_code = self.body.contains("```");
        pointers > 0
            && if is_called_one {
                pointers * 5 >= lines.len() * 2
            } else {
                pointers == lines.len() && pointers > 2 && !has_other_code
            }
    }
}

/// Whether a line is an entry of an index: a list item or a table row that links to a note.
pub fn points_to_note(line: &str) -> bool {
    let line = line.trim_start();
    let item = line.trim_start_matches(|c: char| c.is_ascii_digit() || "-*+.) ".contains(c));
    let leads_with_link = item.starts_with('[')
        || line.starts_with('|')
        || line.ends_with(')') && line.contains(": [");
    leads_with_link && !linked_notes(line).is_empty()
}

/// The value of the first line such as `Date: …`, `- **Status**: …` or `| **Added** | … |`.
pub fn label(text: &str, names: &[&str]) -> Option<String> {
    prose_lines(text)
        .find_map(|line| labelled(line, names))
        .map(|value| value.trim_matches([' ', '*', '`', '_']).to_owned())
        .filter(|value| !value.is_empty())
}

pub fn labelled<'l>(line: &'l str, names: &[&str]) -> Option<&'l str> {
    let line = line.trim().trim_start_matches(['-', '*', '+', '>', ' ', '_']);
    let (name, value) = match line.strip_prefix('|') {
        Some(row) => row.trim_end_matches('|').split_once('|')?,
        None => line.split_once(':')?,
    };
    let name = name.trim_matches([' ', '*', '_', ':']);
    names.iter().any(|known| name.eq_ignore_ascii_case(known)).then_some(value)
}

/// A title without the date in brackets that it may end with, and that date.
pub fn dated(title: &str) -> (&str, Option<String>) {
    let split = title.strip_suffix(')').and_then(|rest| rest.rsplit_once('('));
    let is_day =
        |word: &&str| word.len() == 10 && word.parse::<crate::domain::time::Timestamp>().is_ok();
    match split
        .and_then(|(before, inside)| Some((before, inside.rsplit(' ').next().filter(is_day)?)))
    {
        Some((before, day)) => (before.trim_end(), Some(day.to_owned())),
        None => (title, None),
    }
}

/// A statement: the title on its first line, and the text without a closing rule or fence, and
/// without the bytes of pictures that were pasted in.
pub fn titled(title: &str, text: &str) -> String {
    static PASTED: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r"(data:[a-z]+/[a-z0-9.+;=-]+;base64,)[A-Za-z0-9+/]{64}[A-Za-z0-9+/=]*")
            .expect("it is a constant")
    });
    let text = PASTED.replace_all(text, "${1}…");
    let mut text = text.trim();
    while let Some((rest, _)) = text.rsplit_once('\n').filter(|(_, last)| {
        matches!(last.trim(), "---" | "***")
            || last.starts_with("````") && text.matches("````").count() == 1
    }) {
        text = rest.trim_end();
    }
    tidy(&format!("{}\n\n{}", title.trim(), if text == "---" { "" } else { text }))
}
