//! What a rule finds, and the ways of reading text that the rules share.

use std::ops::Range;

/// How far a rule looks to either side, so that one long line cannot make it slow.
const REACH: usize = 512;

pub const QUOTES: [char; 3] = ['"', '\'', '`'];

pub struct Finding {
    pub bytes: Range<usize>,
    /// Words for a person, which never quote it.
    pub looks_like: &'static str,
    /// If not, it is only where a secret would stand, and may be a word or a label.
    pub is_sure: bool,
}

impl Finding {
    pub fn sure(bytes: Range<usize>, looks_like: &'static str) -> Self {
        Self { bytes, looks_like, is_sure: true }
    }
}

pub fn is_in_word(c: char) -> bool {
    c.is_ascii_alphanumeric() || c == '_' || c == '-'
}

/// Each longest run of these ASCII characters.
pub fn runs(text: &str, belongs: impl Fn(char) -> bool) -> impl Iterator<Item = Range<usize>> {
    let (bytes, mut at) = (text.as_bytes(), 0);
    std::iter::from_fn(move || {
        let is_in = |byte: &u8| byte.is_ascii() && belongs(char::from(*byte));
        let start = at + bytes[at..].iter().position(is_in)?;
        at = start + bytes[start..].iter().take_while(|byte| is_in(byte)).count();
        Some(start..at)
    })
}

/// The start of `text`, as far as these characters go.
pub fn leading(text: &str, belongs: impl Fn(char) -> bool) -> &str {
    &text[..text.len() - text.trim_start_matches(belongs).len()]
}

/// The end of `text`, as far back as these characters go.
pub fn trailing(text: &str, belongs: impl Fn(char) -> bool) -> &str {
    &text[text.trim_end_matches(belongs).len()..]
}

/// The text that follows `at`, within reach.
pub fn ahead(text: &str, at: usize) -> &str {
    &text[at..text.floor_char_boundary(at + REACH)]
}

/// What stands before `at` on its line, within reach.
pub fn behind(text: &str, at: usize) -> &str {
    trailing(&text[text.ceil_char_boundary(at.saturating_sub(REACH))..at], |c| c != '\n')
}

/// Whether `word` is in a list that has spaces between its words, in any case.
pub fn is_among(word: &str, list: &str) -> bool {
    list.split_ascii_whitespace().any(|listed| listed.eq_ignore_ascii_case(word))
}
