//! Cutting a long statement into passages that each fit the model.

use std::ops::Range;

use crate::prose::is_break;

/// The tokens that the model adds at each end of a text.
const SPECIAL_TOKENS: usize = 2;

/// A closing sentence of fewer tokens says too little to stand alone.
const MIN_CLOSING_TOKENS: usize = 8;

/// A statement of more tokens than this has its opening sentence embedded too, if that is short.
const TITLED_FROM: usize = 64;
const TITLE_TOKENS: Range<usize> = 5..48;

/// The opening sentence of a long text.
pub fn title(text: &str, tokens: &[Range<usize>]) -> Option<Range<usize>> {
    let starts = tokens
        .get(TITLE_TOKENS)
        .filter(|_| tokens.len() > TITLED_FROM)?
        .iter()
        .map(|token| text.floor_char_boundary(token.start));
    starts.map(|end| 0..end).find(|title| is_break(text, title.end))
}

/// The byte ranges of `text` to embed, given those of its tokens.
///
/// The first window is as long as the model allows, since it gives the gist. Later ones are half
/// as long, so that a sentence is not drowned by its neighbours, and the last sentence, where
/// people put the conclusion, gets one of its own.
pub fn split(text: &str, tokens: &[Range<usize>], window_tokens: usize) -> Vec<Range<usize>> {
    let capacity = window_tokens.saturating_sub(SPECIAL_TOKENS).max(2);
    let start_of = |token: usize| {
        tokens.get(token).map_or(text.len(), |range| text.floor_char_boundary(range.start))
    };
    let begins_sentence = |token: &usize| is_break(text, start_of(*token));
    let begins_word = |token: &usize| text[..start_of(*token)].ends_with(char::is_whitespace);

    let mut closing = tokens.len();
    if tokens.len() > capacity {
        let candidates =
            tokens.len() - capacity / 2..=tokens.len().saturating_sub(MIN_CLOSING_TOKENS);
        closing = candidates.rev().find(begins_sentence).unwrap_or(closing);
    }
    let mut cuts = vec![0];
    let (mut start, mut room) = (0, capacity);
    while closing - start > room {
        let late = || (start + room / 2 + 1..=start + room).rev();
        start = late()
            .find(begins_sentence)
            .or_else(|| late().find(begins_word))
            .unwrap_or(start + room);
        cuts.push(start_of(start));
        room = capacity / 2;
    }
    cuts.extend([start_of(closing), text.len()]);
    cuts.dedup();
    cuts.windows(2).map(|pair| pair[0]..pair[1]).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn windows(text: &str, size: usize) -> Vec<&str> {
        let offset = |word: &str| word.as_ptr().addr() - text.as_ptr().addr();
        let tokens: Vec<_> =
            text.split_whitespace().map(|word| offset(word)..offset(word) + word.len()).collect();
        split(text, &tokens, size).into_iter().map(|range| &text[range]).collect()
    }

    #[test]
    fn a_short_text_is_one_window() {
        assert_eq!(windows("One. Two.", 128), ["One. Two."]);
    }

    #[test]
    fn a_long_text_is_covered_and_its_last_sentence_stands_alone() {
        let last = "The billing job charges twice on every leap day.";
        let text = "Style sheets cascade in a fixed order. ".repeat(60) + last;
        let windows = windows(&text, 128);
        assert_eq!(windows.concat(), text);
        assert_eq!(windows.last(), Some(&last));
        assert!(windows.iter().all(
            |window| window.starts_with(['S', 'T']) && window.split_whitespace().count() <= 126
        ));
    }
}
