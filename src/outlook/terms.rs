//! What a statement states: its names, its values and its other words.

use crate::code::keys::{
    Key, each_key, has_name, is_in_name, name_key, number_key, numbers, parts, word_key,
};
use crate::code::{Clue, Mark};
use crate::domain::mention::without_examples;
use crate::domain::words::is_filler;

/// A longer statement is not read for what it states.
pub const MAX_STATEMENT_BYTES: usize = 64 << 10;

/// A longer statement is a document. Its words could be found anywhere, so only its names count.
const MAX_PLAIN_BYTES: usize = 1200;

/// One bit each in a [`Set`].
const MAX_TERMS: usize = 64;

/// Words by which a statement says that there is nothing more.
const EXCLUSIVE: [&str; 7] = ["only", "nothing", "just", "exactly", "sole", "solely", "no other"];

const ORDER: [&str; 7] = ["before", "after", "ahead", "first", "last", "then", "order"];

const NUMBER_WORDS: [&str; 11] =
    ["two", "three", "four", "five", "six", "seven", "eight", "nine", "ten", "eleven", "twelve"];

/// What code may have multiplied a quantity by.
const UNITS: [(&str, &[f64]); 9] = [
    ("ms millisecond milliseconds", &[0.001]),
    ("s sec second seconds", &[1e3]),
    ("min minute minutes", &[60.0, 6e4]),
    ("h hour hours", &[60.0, 3600.0, 3.6e6]),
    ("day days", &[24.0, 86_400.0, 8.64e7]),
    ("kb kib", &[1e3, 1024.0]),
    ("mb mib", &[1e6, 1_048_576.0]),
    ("gb gib", &[1e9, 1_073_741_824.0]),
    ("percent", &[0.01]),
];

/// Some of a statement's terms, by their positions.
pub type Set = u64;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Kind {
    /// An identifier, path, flag or command, which code must have to the letter.
    Name,
    Number,
    Word,
}

#[derive(Debug)]
pub struct Term {
    /// As it is stated.
    pub text: String,
    pub kind: Kind,
    /// A file that has a name has all of its keys. For the other kinds any one will do.
    pub keys: Vec<Key>,
    pub weight: f32,
}

impl Term {
    pub fn name(text: &str) -> Self {
        Self { text: text.to_owned(), kind: Kind::Name, keys: keys_of_name(text), weight: 0.0 }
    }

    pub fn word(text: &str) -> Self {
        Self { kind: Kind::Word, keys: vec![word_key(text)], ..Self::name(text) }
    }

    pub fn clue(&self) -> Clue {
        let marks = self.keys.iter().map(|key| *key as Mark).collect();
        Clue { marks, needs_all: self.kind == Kind::Name }
    }

    pub fn is_in(&self, code: &str) -> bool {
        let mut is_found = self.kind == Kind::Name && has_name(code, &self.text);
        if self.kind != Kind::Name {
            each_key(code, |key| is_found |= self.keys.contains(&key));
        }
        is_found
    }
}

#[derive(Debug, Default)]
pub struct Terms {
    pub all: Vec<Term>,
    pub is_document: bool,
    /// Whether it says that what it lists is all that there is.
    pub is_exclusive: bool,
    /// Whether it says that something comes before or after something else.
    pub is_about_order: bool,
}

impl Terms {
    pub fn of(statement: &str) -> Self {
        let is_document = statement.len() > MAX_PLAIN_BYTES;
        let text =
            if is_document { without_examples(statement) } else { statement.replace("```", "`") };
        let lower = text.to_lowercase();
        let says = |any: &[&str]| !is_document && any.iter().any(|words| has_name(&lower, words));
        let mut terms = Self {
            is_document,
            is_exclusive: says(&EXCLUSIVE),
            is_about_order: says(&ORDER),
            all: Vec::new(),
        };
        for (position, stretch) in text.lines().flat_map(|line| line.split('`').enumerate()) {
            let words: Vec<_> = stretch.split_whitespace().collect();
            for (at, word) in words.iter().enumerate().filter(|(_, word)| !word.contains("://")) {
                terms.read(word, words.get(at + 1).copied().unwrap_or_default(), position % 2 == 1);
            }
        }
        terms
    }

    fn read(&mut self, word: &str, next: &str, is_quoted: bool) {
        let is_edge = |c: char| !is_in_name(c);
        let is_in_literal = |c: char| is_in_name(c) || "./-:@".contains(c);
        let digits = word.trim_matches(is_edge);
        let word = if digits.contains(',')
            && digits
                .split(',')
                .skip(1)
                .all(|group| group.len() == 3 && group.parse::<u16>().is_ok())
        {
            &digits.replace(',', "")
        } else {
            word
        };
        for literal in word.split(|c| !is_in_literal(c)) {
            let is_called = word.contains(&format!("{literal}("));
            let literal = literal.trim_end_matches(is_edge).trim_start_matches([':', '/']);
            let bare = literal.trim_start_matches(is_edge);
            let is_number = bare.trim_start_matches('v').starts_with(|c: char| c.is_ascii_digit());
            if !is_number && is_name(literal, is_quoted || is_called) {
                self.add(literal, Kind::Name, keys_of_name(literal), 3.0);
            }
            for name in
                bare.split(is_edge).filter(|name| !name.starts_with(|c: char| c.is_ascii_digit()))
            {
                if is_compound(name) {
                    self.add(name, Kind::Name, keys_of_name(name), 3.0);
                    // Prose writes `FastAPI` and `GitHub` where code has them in any case.
                    if !is_quoted && name.starts_with(char::is_uppercase) && !name.contains('_') {
                        self.add_word(&name.to_lowercase(), next, false);
                    }
                } else if let Some(count) =
                    NUMBER_WORDS.iter().position(|each| each.eq_ignore_ascii_case(name))
                {
                    self.add_number(name, &(count + 2).to_string(), next, 1.0);
                } else if parts(name).all(|part| part.len() > 1) || name.len() > 2 {
                    self.add_word(name, next, is_quoted);
                }
            }
            for (at, number) in
                numbers(bare).filter(|(at, _)| is_number || !bare[..*at].ends_with(is_in_name))
            {
                let unit = Some(&bare[at + number.len()..])
                    .filter(|rest| !rest.is_empty())
                    .unwrap_or(next);
                self.add_number(
                    number,
                    number,
                    unit,
                    if matches!(number, "0" | "1") { 1.0 } else { 2.5 },
                );
            }
        }
    }

    fn add_word(&mut self, word: &str, next: &str, is_quoted: bool) {
        // `before` in backticks, GET and Go 1.21 are no filler.
        let has_version = word.starts_with(char::is_uppercase)
            && numbers(next).any(|(at, number)| at == 0 && number.contains('.'));
        let is_marked = is_quoted || has_version || !word.contains(char::is_lowercase);
        let is_filler = || is_filler(word);
        if !self.is_document && !word.is_empty() && (is_marked || !is_filler()) {
            self.add(word, Kind::Word, vec![word_key(word)], if is_quoted { 1.5 } else { 1.0 });
        }
    }

    fn add_number(&mut self, stated: &str, digits: &str, unit: &str, weight: f32) {
        let unit = unit.trim_matches(|c| !is_in_name(c)).to_lowercase();
        let factors = UNITS
            .iter()
            .find(|(names, _)| names.split(' ').any(|name| name == unit))
            .map_or(&[][..], |(_, factors)| factors);
        let converted = factors
            .iter()
            .filter_map(|factor| Some((digits.parse::<f64>().ok()? * factor).to_string()));
        let keys = converted.chain([digits.to_owned()]).map(|number| number_key(&number)).collect();
        self.add(stated, Kind::Number, keys, if factors.is_empty() { weight } else { 2.5 });
    }

    fn add(&mut self, text: &str, kind: Kind, keys: Vec<Key>, weight: f32) {
        let is_same = |term: &Term| {
            term.kind == kind && term.keys == keys && (kind != Kind::Name || term.text == text)
        };
        if self.all.len() < MAX_TERMS
            && !keys.is_empty()
            && (kind == Kind::Name || !self.is_document)
            && !self.all.iter().any(is_same)
        {
            self.all.push(Term { text: text.to_owned(), kind, keys, weight });
        }
    }

    /// Those that the code has.
    pub fn found_in(&self, code: &str) -> Set {
        let mut keys = Vec::new();
        if !self.is_document {
            each_key(code, |key| keys.push(key));
        }
        self.such_that(|term| match term.kind {
            Kind::Name => has_name(code, &term.text),
            _ => term.keys.iter().any(|key| keys.contains(key)),
        })
    }

    pub fn such_that(&self, test: impl Fn(&Term) -> bool) -> Set {
        self.all
            .iter()
            .enumerate()
            .filter(|(_, term)| test(term))
            .map(|(position, _)| 1 << position)
            .sum()
    }

    pub fn of_kind(&self, kind: Kind) -> Set {
        self.such_that(|term| term.kind == kind)
    }

    pub fn each(&self, set: Set) -> impl Iterator<Item = &Term> {
        self.all
            .iter()
            .enumerate()
            .filter(move |(position, _)| set >> position & 1 == 1)
            .map(|(_, term)| term)
    }

    pub fn texts(&self, set: Set) -> Vec<String> {
        self.each(set).map(|term| term.text.clone()).collect()
    }

    pub fn weight(&self, set: Set) -> f32 {
        self.each(set).map(|term| term.weight).sum()
    }
}

/// `reap_idle`, `maxAge` and `X25519`, but not `IDs` or `macOS`.
pub fn is_compound(name: &str) -> bool {
    let lengths: Vec<_> = parts(name).map(str::len).collect();
    name.len() > 3 && (lengths.len() > 1 && !name.ends_with("OS") || name.contains('_'))
}

/// Whether it can only be meant as code. In prose, `read/write`, `opt-in` and `e.g` are not.
fn is_name(literal: &str, is_marked: bool) -> bool {
    let has_letters = literal.chars().filter(|c| c.is_alphabetic()).count() > 2;
    let is_dotted = literal.contains(['.', ':', '@']) || literal.matches('/').count() > 1;
    has_letters
        && (literal.starts_with('-')
            || is_dotted
            || is_marked && (literal.contains(['/', '-']) || is_compound(literal)))
}

fn keys_of_name(name: &str) -> Vec<Key> {
    let mut keys = Vec::new();
    if is_compound(name) && name.chars().all(is_in_name) && parts(name).nth(1).is_some() {
        keys.push(name_key(name))
    } else {
        each_key(name, |key| keys.push(key))
    }
    keys
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_statement_states_names_and_values_without_backticks() {
        let terms = Terms::of(
            "Call reap_idle() with --force, or `npm run lint:fix`, within five minutes (10,000 rows; Go 1.21), e.g. read/write.",
        );
        let texts = |kind| {
            terms.each(terms.of_kind(kind)).map(|term| term.text.as_str()).collect::<Vec<_>>()
        };
        assert_eq!(texts(Kind::Name), ["reap_idle", "--force", "lint:fix"]);
        assert_eq!(texts(Kind::Number), ["five", "10000", "1.21"]);
        let found = terms.found_in("BUFFER = 300; max_rows = 10_000; go 1.21.4");
        assert_eq!(
            terms.each(found).map(|term| term.text.as_str()).collect::<Vec<_>>(),
            ["five", "10000", "rows", "Go", "1.21"]
        );
    }
}
