//! The part of a long statement to show for a hit.

use std::ops::Range;

use super::Query;
use crate::domain::words;
use crate::prose::is_break;

const EXCERPT_CHARS: usize = 320;

/// A longer sentence is cut into pieces, so that a match deep inside it can lead the excerpt.
const PIECE_CHARS: usize = 120;

/// Terms are compared by this many leading characters, which stands in for stemming.
const STEM_CHARS: usize = 5;

/// About a paragraph, from the sentence with the most of the query's terms. The passage that is
/// nearest in meaning counts for a little more than one term.
pub fn excerpt(statement: &str, query: &Query, nearest: Option<&Range<usize>>) -> String {
    if statement.chars().nth(EXCERPT_CHARS).is_none() {
        return statement.to_owned();
    }
    let stems: Vec<String> =
        query.terms.iter().map(|term| term.text.chars().take(STEM_CHARS).collect()).collect();
    let merit = |piece: &Range<usize>| {
        let text = words::spelled_out(&statement[piece.clone()]);
        let lower = text.to_lowercase();
        let begins_word = |at: usize| {
            !lower[..at].ends_with(|c: char| c.is_ascii_alphanumeric())
                || text
                    .as_bytes()
                    .get(at)
                    .is_some_and(|byte| byte.is_ascii_uppercase() || !byte.is_ascii())
        };
        let matched = stems
            .iter()
            .filter(|stem| {
                lower.contains(*stem) && lower.match_indices(*stem).any(|(at, _)| begins_word(at))
            })
            .count();
        2 * matched + 3 * usize::from(nearest.is_some_and(|nearest| nearest.contains(&piece.start)))
    };
    let start =
        pieces(statement).into_iter().rev().max_by_key(merit).map_or(0, |piece| piece.start);
    let rest = &statement[start..];
    let opening = if start > 0 { "…" } else { "" };
    match rest.char_indices().nth(EXCERPT_CHARS) {
        None => format!("{opening}{rest}"),
        Some((limit, _)) => {
            let end = rest[..limit]
                .rfind(char::is_whitespace)
                .filter(|&space| space > limit / 2)
                .unwrap_or(limit);
            format!("{opening}{}…", rest[..end].trim_end())
        }
    }
}

fn pieces(text: &str) -> Vec<Range<usize>> {
    let (mut pieces, mut start, mut length) = (Vec::new(), 0, 0);
    for (at, c) in text.char_indices() {
        length += 1;
        let is_inside_word = text[..at].ends_with(|last: char| last.is_ascii_alphanumeric());
        if c.is_whitespace() || (is_inside_word && length <= 2 * PIECE_CHARS) {
            continue;
        }
        let before = &text[start..at];
        let is_long =
            length > PIECE_CHARS * if before.ends_with(char::is_whitespace) { 1 } else { 2 };
        if is_long || is_break(&text[start..], at - start) {
            pieces.push(start..at);
            (start, length) = (at, 0);
        }
    }
    pieces.push(start..text.len());
    pieces
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_matching_sentence_leads() {
        let statement = "Nothing of note. ".repeat(40) + "Billing retries twice. Then it stops.";
        let shown = excerpt(&statement, &Query::parse("retried bills").unwrap(), None);
        assert_eq!(shown, "…Billing retries twice. Then it stops.");
    }

    #[test]
    fn cuts_fall_between_characters() {
        for lead in 0..4 {
            let statement = "a".repeat(lead) + &"迁".repeat(900);
            let shown = excerpt(&statement, &Query::parse("x").unwrap(), Some(&(0..7)));
            assert_eq!(shown.chars().count(), EXCERPT_CHARS + 1);
        }
    }
}
