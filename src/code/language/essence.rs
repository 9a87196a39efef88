//! What is left of code without all that a formatter or a type checker would touch.
//!
//! Code with the same essence very likely does the same. That is enough for an outlook, and never
//! enough to make a citation valid.

use std::ops::Range;

use super::lexer::{Class, Token};
use super::lines::hash;
use super::syntax::{Feature, Layout, Syntax};

/// A word before a colon that opens a block, and so declares nothing.
const BLOCK_WORDS: [&str; 6] = ["else", "try", "finally", "except", "default", "lambda"];

const MAX_HINT_TOKENS: usize = 60;

#[derive(Clone, Debug)]
pub struct Piece {
    /// Equal for tokens that differ only in their quote marks, or in case where that means nothing.
    pub key: u64,
    pub token: Token,
    /// Whether a statement, an argument or an item can begin here.
    can_begin: bool,
}

#[derive(Debug)]
pub struct Essence(Vec<Piece>);

impl Essence {
    pub(super) fn new(text: &str, tokens: &[Token], syntax: &Syntax) -> Self {
        let code: Vec<_> = tokens.iter().filter(|token| token.class != Class::Comment).collect();
        let words: Vec<_> = code.iter().map(|token| &text[token.bytes.clone()]).collect();
        let (mut pieces, mut open, mut at, mut can_begin) = (Vec::new(), Vec::new(), 0, true);
        while let Some(&token) = code.get(at) {
            let hint = if syntax.has(Feature::TypeHints) {
                type_hint(&code, &words, at, open.last().copied(), syntax)
            } else {
                0
            };
            let (word, previous) =
                (words[at], at.checked_sub(1).map_or("", |before| words[before]));
            can_begin |= at > 0 && code[at - 1].line < token.line || matches!(word, ")" | "]");
            at += hint.max(1);
            if hint > 0 {
                continue;
            }
            match token.bracket_step(text) {
                1 => open.push(word),
                -1 => drop(open.pop()),
                _ => {}
            }
            let is_separator =
                matches!(word, ";" | "," | "{" | "}") || (previous, word) == ("=", "|");
            if is_separator && !syntax.layout.counts_spaces() {
                can_begin = true;
                continue;
            }
            let key = match token.class {
                Class::String => hash((
                    word.trim_matches(['"', '\'', '`']),
                    syntax.layout == Layout::Commands && word.starts_with('\''),
                )),
                _ if syntax.has(Feature::AnyCase) => hash(word.to_lowercase()),
                _ => hash(word),
            };
            pieces.push(Piece { key, token: token.clone(), can_begin });
            can_begin = matches!(word, "(" | "[" | ":");
        }
        Self(pieces)
    }

    pub fn on(&self, lines: &Range<usize>) -> &[Piece] {
        let from = |line: usize| self.0.partition_point(|piece| piece.token.line < line);
        &self.0[from(lines.start)..from(lines.end)]
    }

    /// The lines of each place that has these pieces, other than as part of a longer expression.
    pub fn find<'a>(&'a self, wanted: &'a [Piece]) -> impl Iterator<Item = Range<usize>> + 'a {
        let is_same = |(position, (old, new)): (usize, (&Piece, &Piece))| {
            old.key == new.key && (position == 0 || old.token.is_glued == new.token.is_glued)
        };
        self.0.windows(wanted.len().max(1)).enumerate().filter_map(move |(start, run)| {
            let is_whole =
                run[0].can_begin && self.0.get(start + run.len()).is_none_or(|next| next.can_begin);
            (is_whole && !wanted.is_empty() && wanted.iter().zip(run).enumerate().all(is_same))
                .then(|| run[0].token.line..run[run.len() - 1].token.line + 1)
        })
    }
}

/// How many tokens from `at` on are a type annotation, as in `a: int`, `-> str` or `): void`.
fn type_hint(
    code: &[&Token],
    words: &[&str],
    at: usize,
    bracket: Option<&str>,
    syntax: &Syntax,
) -> usize {
    if !matches!(words[at], ":" | "->") || at == 0 {
        return 0;
    }
    let back = |steps: usize| at.checked_sub(steps).map_or("", |before| words[before]);
    let has_blocks = syntax.layout == Layout::Offside;
    let starts_line = at < 2 || code[at - 2].line < code[at - 1].line;
    let is_declared = match bracket {
        _ if words[at] == "->" => true,
        Some("(") if matches!(back(2), "(" | "," | "*" | "**" | "...") => true,
        _ if has_blocks => {
            bracket.is_none()
                && (starts_line || back(2) == "." && back(3) == "self")
                && !BLOCK_WORDS.contains(&back(1))
        }
        _ => {
            matches!(
                back(2),
                "const" | "let" | "var" | "readonly" | "private" | "public" | "static"
            ) || back(1) == ")"
        }
    };
    if !is_declared {
        return 0;
    }
    let mut depth = 0;
    let is_part = |(word, token): &(&&str, &&Token)| {
        let ends =
            matches!(**word, "," | "=" | "=>" | ";" | ":" | "{") || token.line > code[at].line;
        let is_inside = depth > 0 || !ends;
        depth += i32::from(matches!(**word, "(" | "[" | "<"))
            - i32::from(matches!(**word, ")" | "]" | ">"));
        is_inside && depth >= 0
    };
    let length = 1 + words[at + 1..]
        .iter()
        .zip(&code[at + 1..])
        .take(MAX_HINT_TOKENS)
        .take_while(is_part)
        .count();
    // After a bracket, a colon is more often the second half of `a ? f() : b`.
    let is_choice = words[at] == ":"
        && back(1) == ")"
        && !matches!(words.get(at + length), Some(&("{" | "=>")));
    if is_choice || length == 1 { 0 } else { length }
}
