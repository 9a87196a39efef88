//! How a ground's line differs from the line that has taken its place.

use std::ops::Range;

use super::assertion::Set;
use super::mention::{Kind, Mention};
use super::old_line::OldLine;
use crate::code::keys::{has_name, is_in_name, last_part};
use crate::code::{Class, Piece, Purpose, SourceFile};

/// Words and marks that decide what code does, whatever it is called.
const LOGIC: [&str; 20] = [
    "true", "false", "True", "False", "nil", "null", "None", "not", "and", "or", "!", "&&", "||",
    "==", "!=", "===", "!==", "<=", ">=", "??",
];

/// How many lines one statement is taken to run over.
const MAX_CONTINUATION: usize = 30;

/// How far from a line the rest of what it did may have gone.
pub const NEARBY: usize = 3;

pub struct Token<'a> {
    pub text: &'a str,
    pub is_string: bool,
    /// Whether it is a `!` that ends a word, and so negates nothing.
    is_suffix: bool,
}

impl Token<'_> {
    pub fn is_number(&self) -> bool {
        let digits = self.bare().trim_start_matches(['v', '^', '~', '>', '=']);
        digits.starts_with(|c: char| c.is_ascii_digit())
    }

    pub fn is_name(&self) -> bool {
        !self.is_string && !self.is_number() && self.text.starts_with(is_in_name)
    }

    /// Whether it is a string of one word.
    pub fn is_literal(&self) -> bool {
        self.is_string && !self.bare().contains(' ')
    }

    pub fn is_logic(&self) -> bool {
        LOGIC.contains(&self.text) && !self.is_suffix
    }

    pub fn bare(&self) -> &str {
        self.text.trim_matches(['"', '\'', '`'])
    }
}

pub struct Edit<'a> {
    /// The new line, in the masked file.
    pub line: usize,
    /// The tokens that only the old code has.
    pub removed: Vec<Token<'a>>,
    /// Those that only the new code has.
    pub added: Vec<Token<'a>>,
    /// The mentions that the old line had, and that the new one lacks even with the lines around it
    /// and the constants that it uses.
    pub lost: Set,
}

impl<'a> Edit<'a> {
    pub fn new(old: &'a OldLine, file: &'a SourceFile, line: usize) -> Self {
        let (fragment, masked) = (&old.fragment, file.masked());
        let depth: i32 =
            fragment.tokens(&(1..2)).iter().map(|it| it.bracket_step(&fragment.text)).sum();
        let lines = if depth <= 0 { with_its_rest(file, line) } else { line..line + 1 };
        let before = fragment.essence().on(&(1..2));
        let after = masked.essence().on(&lines);
        let removed = unmatched(fragment, before, after);
        let mut edit = Self { line, removed, added: unmatched(masked, after, before), lost: 0 };
        edit.lost = edit.lost_mentions(old, file);
        edit
    }

    fn lost_mentions(&self, old: &OldLine, file: &SourceFile) -> Set {
        let assertion = old.assertion;
        let found = |lines: Range<usize>| {
            lines.fold(0, |set, it| set | assertion.found_in(file.code_on(it)))
        };
        let own = with_its_rest(file, self.line);
        // Code can reach `a.b` in many ways.
        let is_reached = |mention: &Mention| {
            let member = last_part(&mention.text);
            mention.kind == Kind::Name
                && mention.text.contains('.')
                && self.removed.iter().all(|token| !token.is_string && token.text != member)
                && file.syntax().purpose == Purpose::Code
        };
        let lost = old.had & !found(own.clone()) & !assertion.such_that(is_reached);
        if lost == 0 {
            return 0;
        }
        let mut elsewhere = 0;
        for name in self.added.iter().filter(|token| token.is_name() && token.text.len() > 3) {
            let defines = |line: &usize| {
                has_name(file.line(*line), name.text)
                    && file.bindings_on(*line).iter().any(|binding| binding.key == name.text)
            };
            for line in (0..file.line_count()).filter(defines) {
                elsewhere |= found(line..line + 2);
            }
        }
        if file.syntax().purpose != Purpose::Settings {
            elsewhere |= found(self.line.saturating_sub(NEARBY)..own.end + NEARBY);
        }
        if self.added.iter().any(Token::is_number) {
            elsewhere &= !assertion.of_kind(Kind::Number);
        }
        lost & !elsewhere
    }
}

/// The tokens of `own` that `other` has no copy left for.
fn unmatched<'f>(file: &'f SourceFile, own: &[Piece], other: &[Piece]) -> Vec<Token<'f>> {
    let mut left: Vec<_> = other.iter().map(|piece| piece.key).collect();
    let mut tokens = Vec::new();
    for Piece { key, token, .. } in own {
        if let Some(at) = left.iter().position(|other| other == key) {
            left.swap_remove(at);
            continue;
        }
        let text = file.spelling(token);
        let follows_word =
            file.text[..token.bytes.start].ends_with(|c| is_in_name(c) || ")]".contains(c));
        let is_string = token.class == Class::String;
        tokens.push(Token { text, is_string, is_suffix: text == "!" && follows_word });
    }
    tokens
}

/// The line, with those that hold the rest of the brackets that it opens, if they are few.
pub fn with_its_rest(file: &SourceFile, line: usize) -> Range<usize> {
    let mut depth = 0;
    let closes = |end: &usize| {
        let tokens = file.tokens(&(*end..end + 1)).iter();
        let steps = tokens.filter(|token| !matches!(file.spelling(token), "{" | "}"));
        depth += steps.map(|token| token.bracket_step(&file.text)).sum::<i32>();
        depth <= 0
    };
    line..(line..line + MAX_CONTINUATION).find(closes).unwrap_or(line) + 1
}
