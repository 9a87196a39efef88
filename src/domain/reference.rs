//! How people name code: `path`, `path:N`, `path:N-M`, `path#LN-LM` or `path#Symbol`.

use std::fmt;

use super::citation::Span;
use super::error::{Error, Result};

#[derive(Clone, Debug, PartialEq)]
pub struct Reference {
    /// As it was typed.
    pub path: String,
    pub part: Part,
    /// Text that must be there. With no other part, it says where.
    pub snippet: Option<String>,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Part {
    Whole,
    Lines(Span),
    Symbol(String),
}

impl Reference {
    pub fn parse_all(texts: &[String]) -> Result<Vec<Self>> {
        texts.iter().map(|text| Self::parse(text)).collect()
    }

    pub fn parse(text: &str) -> Result<Self> {
        Self::read(text.trim()).map_err(|fault| {
            Error::invalid(format!("cannot cite \"{text}\": {fault}"))
                .with_hint("write path, path:12, path:12-20, path#L12-L20 or path#Symbol")
        })
    }

    pub fn parse_quietly(text: &str) -> Option<Self> {
        Self::read(text).ok()
    }

    fn read(text: &str) -> Result<Self, &'static str> {
        let number = |digits: &str| digits.parse().map_err(|_| "the line number is too large");
        let is_name = |name: &str| !name.is_empty() && !name.contains(['/', '\\']);
        let (path, part) =
            match (split_lines(text), text.split_once('#').or_else(|| text.split_once("::"))) {
                (Some((path, first, last)), _) => {
                    (path, Part::Lines(Span::try_from([number(first)?, number(last)?])?))
                }
                (None, Some((path, name))) if is_name(name) => {
                    (path, Part::Symbol(name.to_owned()))
                }
                _ => (text, Part::Whole),
            };
        if path.is_empty() {
            return Err("it names no file");
        }
        Ok(Self { path: path.to_owned(), part, snippet: None })
    }
}

impl fmt::Display for Reference {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.part {
            Part::Whole => f.write_str(&self.path),
            Part::Lines(lines) => write!(f, "{}:{lines}", self.path),
            Part::Symbol(name) => write!(f, "{}#{name}", self.path),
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
            ("src/a.rs#Lexer::new", "src/a.rs", Part::Symbol("Lexer::new".into())),
            ("c#/a.cs", "c#/a.cs", Part::Whole),
            ("src/a.rs#L7-L9", "src/a.rs", lines(7, 9)),
            (r"C:\repo\a.rs:7", r"C:\repo\a.rs", lines(7, 7)),
        ] {
            assert_eq!(
                Reference::parse(text).unwrap(),
                Reference { path: path.into(), part, snippet: None }
            );
        }
    }

    #[test]
    fn impossible_lines_are_refused() {
        for text in ["a.rs:0", "a.rs:9-7", "a.rs:99999999999", ":4", ""] {
            assert!(Reference::parse(text).is_err(), "{text}");
        }
    }
}
