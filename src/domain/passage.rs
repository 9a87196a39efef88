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
