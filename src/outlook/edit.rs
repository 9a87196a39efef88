//! How one line of code differs from another.

use std::ops::Range;

use crate::code::keys::{has_name, is_in_name, last_part};
use crate::code::{Class, Piece, SourceFile};

/// Words and marks that decide what code does, whatever it is called.
const LOGIC: [&str; 20] = [
    "true", "false", "True", "False", "nil", "null", "None", "not", "and", "or", "!", "&&", "||",
    "==", "!=", "===", "!==", "<=", ">=", "??",
];

/// How many lines one statement is taken to run over.
const MAX_CONTINUATION: usize = 30;

pub struct Word<'a> {
    pub text: &'a str,
    pub is_string: bool,
    /// Whether it is a `!` that ends a word, and so negates nothing.
    is_suffix: bool,
}

impl Word<'_> {
    pub fn is_number(&self) -> bool {
        self.bare()
            .trim_start_matches(['v', '^', '~', '>', '='])
            .starts_with(|c: char| c.is_ascii_digit())
    }

    pub fn is_name(&self) -> bool {
        !self.is_string && !self.is_number() && self.text.starts_with(is_in_name)
    }

    pub fn is_logic(&self) -> bool {
        LOGIC.contains(&self.text) && !self.is_suffix
    }

    pub fn bare(&self) -> &str {
        self.text.trim_matches(['"', '\'', '`'])
    }
}

/// What only the old code has, and what only the new.
pub struct Edit<'a> {
    pub removed: Vec<Word<'a>>,
    pub added: Vec<Word<'a>>,
    /// All the words of the old code.
    old: Vec<Word<'a>>,
    /// How many of them the new code begins with too.
    common: usize,
}

impl<'a> Edit<'a> {
    pub fn between(
        old: (&'a SourceFile, Range<usize>),
        new: (&'a SourceFile, Range<usize>),
    ) -> Self {
        let (before, after) = (old.0.essence().on(&old.1), new.0.essence().on(&new.1));
        let word = |file: &'a SourceFile, piece: &Piece| Word {
            text: file.spelling(&piece.token),
            is_string: piece.token.class == Class::String,
            is_suffix: file.spelling(&piece.token) == "!"
                && file.text[..piece.token.bytes.start]
                    .ends_with(|c| is_in_name(c) || ")]".contains(c)),
        };
        let only = |file, own: &[Piece], other: &[Piece]| {
            let mut unmatched: Vec<_> = other.iter().map(|piece| piece.key).collect();
            let is_own = |piece: &&Piece| {
                unmatched
                    .iter()
                    .position(|key| *key == piece.key)
                    .map(|at| unmatched.swap_remove(at))
                    .is_none()
            };
            own.iter().filter(is_own).map(|piece| word(file, piece)).collect()
        };
        Self {
            removed: only(old.0, before, after),
            added: only(new.0, after, before),
            old: before.iter().map(|piece| word(old.0, piece)).collect(),
            common: before
                .iter()
                .zip(after)
                .take_while(|(one, other)| one.key == other.key)
                .count(),
        }
    }

    /// What this value of the old code is assigned to. `symbol` is the definition around it.
    pub fn subject(&self, value: &str, symbol: Option<&str>) -> Option<&str> {
        let later = self.old[self.common..].iter().position(|word| has_name(word.text, value));
        let lead = &self.old[..self.common + later.unwrap_or(0)];
        let assigns = lead
            .iter()
            .rposition(|word| matches!(word.text, "=" | ":" | ":=" | "=>" | "??" | "||"));
        let left = &lead[..assigns.unwrap_or(lead.len())];
        // A type may stand between a name and its value: `LIMIT: u32 = 5`, `var limit int = 5`.
        let own = left.rsplit(|word| matches!(word.text, "," | "(" | "{" | "=")).next()?;
        let defined = own.iter().find(|word| symbol.map(last_part) == Some(word.text));
        let is_typed = assigns.is_some_and(|at| lead[at].text == "=");
        let colon = own.iter().rposition(|word| is_typed && word.text == ":");
        let untyped = &own[..colon.unwrap_or(own.len())];
        let is_worded = |word: &&Word| word.bare().contains(char::is_alphabetic);
        let named = || untyped.iter().rfind(is_worded).or(left.iter().rfind(is_worded));
        defined.or_else(named).map(Word::bare)
    }
}

/// The line, with those that hold the rest of the brackets that it opens, if they are few.
pub fn with_its_rest(file: &SourceFile, line: usize) -> Range<usize> {
    let mut depth = 0;
    let closes = |end: &usize| {
        let steps = file
            .tokens(&(*end..end + 1))
            .iter()
            .filter(|token| !matches!(file.spelling(token), "{" | "}"));
        depth += steps.map(|token| token.bracket_step(&file.text)).sum::<i32>();
        depth <= 0
    };
    line..(line..line + MAX_CONTINUATION).find(closes).unwrap_or(line) + 1
}
