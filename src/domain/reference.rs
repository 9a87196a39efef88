//! How people name code: `path`, `path:N`, `path:N-M` or `path#LN-LM`.

use std::fmt;

use super::citation::Span;
use super::error::{Error, Result};

#[derive(Clone, Debug, PartialEq)]
pub struct Reference {
    /// As it was typed.
    pub path: String,
    pub part: Part,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Part {
    Whole,
    Lines(Span),
}

impl Reference {
    pub fn parse_all(texts: &[String]) -> Result<Vec<Self>> {
        texts.iter().map(|text| Self::parse(text)).collect()
    }

    pub fn parse(text: &str) -> Result<Self> {
        let text = text.trim();
        let refuse = |fault: &str| {
            Error::invalid(format!("cannot cite \"{text}\": {fault}"))
                .with_hint("write path, path:12, path:12-20 or path#L12-L20")
        };
        let (path, part) = match split_lines(text) {
            Some((path, first, last)) => {
                let number = |digits: &str| {
                    digits.parse().map_err(|_| refuse("the line number is too large"))
                };
                (
                    path,
                    Part::Lines(Span::try_from([number(first)?, number(last)?]).map_err(refuse)?),
                )
            }
            None => (text, Part::Whole),
        };
        if path.is_empty() {
            return Err(refuse("it names no file"));
        }
        Ok(Self { path: path.to_owned(), part })
    }
}

impl fmt::Display for Reference {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.part {
            Part::Whole => f.write_str(&self.path),
            Part::Lines(lines) => write!(f, "{}:{lines}", self.path),
        }
    }
}

/// The path, and the digits of the first and last line.
fn split_lines(text: &str) -> Option<(&str, &str, &str)> {
    let is_number =
        |digits: &str| !digits.is_empty() && digits.bytes().all(|byte| byte.is_ascii_digit());
    let (path, range) = text.rsplit_once("#L").or_else(|| text.rsplit_once(':'))?;
    let (first, last) = range.split_once(['-', '–']).unwrap_or((range, range));
    let (first, last) = (first.trim_start_matches('L'), last.trim_start_matches('L'));
    if !is_number(first) || !is_number(last) {
        return None;
    }
    // Compilers and editors write path:line:column.
    match path.rsplit_once(':') {
        Some((path, line)) if is_number(line) => Some((path, line, line)),
        _ => Some((path, first, last)),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_form_is_read() {
        let lines = |first, last| Part::Lines(Span { first, last });
        for (text, path, part) in [
            ("src/a.rs", "src/a.rs", Part::Whole),
            ("src/a.rs:7", "src/a.rs", lines(7, 7)),
            ("src/a.rs:7-9", "src/a.rs", lines(7, 9)),
            ("src/a.rs:7:31", "src/a.rs", lines(7, 7)),
            ("src/a.rs#L7", "src/a.rs", lines(7, 7)),
            ("src/a.rs#L7-L9", "src/a.rs", lines(7, 9)),
            (r"C:\repo\a.rs:7", r"C:\repo\a.rs", lines(7, 7)),
        ] {
            assert_eq!(Reference::parse(text).unwrap(), Reference { path: path.into(), part });
        }
    }

    #[test]
    fn impossible_lines_are_refused() {
        for text in ["a.rs:0", "a.rs:9-7", "a.rs:99999999999", ":4", ""] {
            assert!(Reference::parse(text).is_err(), "{text}");
        }
    }
}
