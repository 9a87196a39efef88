//! The other markups in which people keep documents, as Markdown that has the same lines.

mod by_line;
mod mdx;
mod rst;

use std::borrow::Cow;

use crate::domain::error::{Error, Result};

/// Translating takes far longer than reading Markdown does.
const MAX_BYTES: usize = 1 << 20;

/// A parser searches the rest of the paragraph for the end of each mark.
const MAX_BLOCK_BYTES: usize = 32 << 10;

pub fn ends_in(path: &str, endings: &[&str]) -> bool {
    let ending = path.rsplit_once('.').map_or("", |(_, ending)| ending);
    endings.iter().any(|known| ending.eq_ignore_ascii_case(known))
}

fn translator(path: &str) -> Option<fn(&str) -> String> {
    match () {
        () if ends_in(path, &["rst"]) => Some(rst::to_markdown),
        () if ends_in(path, &["adoc", "asciidoc"]) => Some(by_line::from_asciidoc),
        () if ends_in(path, &["org"]) => Some(by_line::from_org),
        () => None,
    }
}

pub fn is_markdown(path: &str) -> bool {
    ends_in(path, &["md", "markdown", "mdx", "mdc"])
}

/// Whether it is in any markup that can be read.
pub fn is_document(path: &str) -> bool {
    is_markdown(path) || translator(path).is_some()
}

/// `text` has LF line ends. A file in no known markup is taken for Markdown.
pub fn as_markdown<'t>(path: &str, text: &'t str) -> Result<Cow<'t, str>> {
    match translator(path) {
        Some(_) if text.len() > MAX_BYTES => Err(Error::invalid("it is larger than 1 MiB")
            .with_hint("split it, or convert it to Markdown")),
        Some(_) if text.split("\n\n").any(|block| block.len() > MAX_BLOCK_BYTES) => {
            Err(Error::invalid("it has a paragraph of more than 32 KiB")
                .with_hint("split that with blank lines"))
        }
        Some(translate) => Ok(translate(text).into()),
        None if ends_in(path, &["mdx"]) => Ok(mdx::to_markdown(text).into()),
        None => Ok(text.into()),
    }
}

/// Whether a line's length matters, as that of a title or of a table's row does in reStructuredText.
pub fn is_ruled(path: &str, text: &str, at: usize) -> bool {
    let is_rule =
        |line: &str| line.len() > 2 && line.chars().all(|c| c.is_ascii_punctuation() || c == ' ');
    let is_written = |line: &&str| !line.is_empty();
    let above = text[..at].lines().rev().skip(1).map(str::trim).take_while(is_written);
    let below = text[at..].lines().skip(1).map(str::trim).take_while(is_written);
    ends_in(path, &["rst"]) && above.chain(below).any(is_rule)
}

/// Asserts that each line is translated as the one beside it.
#[cfg(test)]
fn assert_lines(translate: fn(&str) -> String, lines: &[(&str, &str)]) {
    let (given, markdown): (Vec<_>, Vec<_>) = lines.iter().copied().unzip();
    assert_eq!(translate(&given.join("\n")).lines().collect::<Vec<_>>(), markdown);
}
