//! A stretch of a statement, and what it means as a vector.

use std::ops::Range;

#[derive(Clone, Debug, PartialEq)]
pub struct Passage {
    /// Bytes of the statement.
    pub range: Range<usize>,
    /// Finite, and of length 1.
    pub vector: Vec<f32>,
}

/// Whether a sentence or a line ends between `before` and `after`, the two halves of a text.
pub fn is_sentence_break(before: &str, after: &str) -> bool {
    let said = before.trim_end();
    let gap = &before[said.len()..];
    let last = said.trim_end_matches(['"', '\'', ')', '*']).chars().next_back();
    !after.is_empty()
        && (gap.contains('\n')
            || matches!(last, Some('。' | '！' | '？'))
            || (!gap.is_empty() && matches!(last, Some('.' | '!' | '?'))))
}

/// The bytes of each sentence and line, without the marks of a heading, a quote or a list item.
pub fn sentences(text: &str) -> Vec<Range<usize>> {
    let begins_one = |&(at, c): &(usize, char)| {
        !c.is_whitespace() && is_sentence_break(&text[..at], &text[at..])
    };
    let starts = text.char_indices().filter(begins_one).map(|(at, _)| at);
    let cuts: Vec<_> = [0].into_iter().chain(starts).chain([text.len()]).collect();
    let trimmed = |cut: &[usize]| {
        let whole = text[cut[0]..cut[1]].trim_end();
        let bare = whole.trim_start_matches(['#', '>', '-', '*', '+']);
        let words = bare.strip_prefix(' ').unwrap_or(whole);
        cut[0] + whole.len() - words.len()..cut[0] + whole.len()
    };
    cuts.windows(2).map(trimmed).collect()
}
