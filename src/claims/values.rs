//! The settings that a claim gives a value for, such as `IDLE_SECONDS = 45` for "idle for 45 seconds".

use std::sync::{LazyLock, OnceLock};

use crate::cache::Map;
use crate::code::keys::{Key, each_key, has_name, is_in_name, parts, word_key};
use crate::outlook::{TermKind, Terms};

/// Parts of a setting's name that say nothing of its subject.
const EMPTY_PARTS: &str = "default max maximum min minimum num number count size value of in per ms \
    s sec secs seconds millis minutes hours days bytes len length k is";

/// A value is no longer than this.
const MAX_VALUE_BYTES: usize = 80;

/// A key that is given a literal.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Setting<'t> {
    pub key: &'t str,
    pub value: &'t str,
    /// Where its key begins.
    pub at: usize,
}

/// How surely a claim is about a setting.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Fit {
    /// It has half of the words of its key.
    Partly,
    /// It has all of them, which are so many.
    InWords(usize),
    Named,
}

impl Fit {
    pub fn is_sure(self) -> bool {
        self >= Self::InWords(2)
    }
}

/// A claim that states some value.
pub struct Statement {
    text: String,
    /// Few statements come near a setting, and only those are read so closely.
    terms: OnceLock<Terms>,
    keys: Vec<Key>,
}

/// Statements, by each of their words.
#[derive(Default)]
pub struct Statements(Map<Key, Vec<usize>>);

impl Statement {
    pub fn of(text: String) -> Option<Self> {
        let is_number = |word: &str| word.starts_with(|c: char| c.is_ascii_digit());
        let has_number = text.split(|c| !is_in_name(c)).any(is_number) || text.contains("minutes");
        // Otherwise it must quote both a key and its value.
        if !has_number && text.matches('`').count() < 4 {
            return None;
        }
        let (terms, mut keys) = (OnceLock::new(), Vec::new());
        each_key(&text, |key| keys.push(key));
        keys.sort_unstable();
        keys.dedup();
        Some(Self { text, terms, keys })
    }

    pub fn fit(&self, key: &str) -> Option<Fit> {
        let is_quoted = || self.text.split('`').skip(1).step_by(2).any(|code| has_name(code, key));
        if parts(key).nth(1).is_some() && has_name(&self.text, key) || is_quoted() {
            return Some(Fit::Named);
        }
        let has = |part: &&str| self.keys.binary_search(&word_key(part)).is_ok();
        let (all, found) = (telling_parts(key).count(), telling_parts(key).filter(has).count());
        match found {
            0 => None,
            _ if found == all => Some(Fit::InWords(all)),
            _ => (2 * found >= all).then_some(Fit::Partly),
        }
    }

    /// How the claim puts the setting's value, if it states it.
    pub fn stated(&self, setting: &Setting) -> Option<&str> {
        let literal = setting.value.trim_matches(['"', '\'']);
        if literal.contains(char::is_alphabetic) && (literal != setting.value || is_switch(literal))
        {
            let mut quoted =
                self.text.split('`').skip(1).step_by(2).map(|code| code.trim_matches(['"', '\'']));
            return quoted.find(|code| {
                code.eq_ignore_ascii_case(literal) && !code.eq_ignore_ascii_case(setting.key)
            });
        }
        let terms = self.terms.get_or_init(|| Terms::of(&self.text));
        terms
            .each(terms.found_in(setting.value) & terms.of_kind(TermKind::Number))
            .next()
            .map(|term| term.text.as_str())
    }
}

impl Statements {
    pub fn add(&mut self, position: usize, statement: &Statement) {
        statement.keys.iter().for_each(|key| self.0.entry(*key).or_default().push(position));
    }

    /// The positions of those that may be about this key.
    pub fn near(&self, key: &str) -> impl Iterator<Item = usize> {
        let words = telling_parts(key).take(2);
        words.filter_map(|word| self.0.get(&word_key(word))).flatten().copied()
    }
}

fn is_switch(word: &str) -> bool {
    ["true", "false"].iter().any(|switch| switch.eq_ignore_ascii_case(word))
}

fn telling_parts(key: &str) -> impl Iterator<Item = &str> {
    static EMPTY: LazyLock<Vec<&str>> = LazyLock::new(|| EMPTY_PARTS.split(' ').collect());
    let is_empty = |part: &str| EMPTY.iter().any(|empty| empty.eq_ignore_ascii_case(part));
    key.split('-').flat_map(parts).filter(move |part| !is_empty(part))
}

/// The settings of a file in any language: `key = 4`, `"key": "a"` and `KEY: u32 = from_secs(4)`.
pub fn settings(text: &str) -> impl Iterator<Item = Setting<'_>> {
    settings_named(text, |_| true)
}

/// Those whose keys are wanted, which is the quicker to tell.
pub fn settings_named(
    text: &str,
    is_wanted: impl Fn(&str) -> bool,
) -> impl Iterator<Item = Setting<'_>> {
    let bytes = text.as_bytes();
    memchr::memchr2_iter(b'=', b':', bytes).filter_map(move |operator| {
        let rest = &text[operator + 1..text.floor_char_boundary(operator + MAX_VALUE_BYTES)];
        let rest = &rest[..memchr::memchr(b'\n', rest.as_bytes()).unwrap_or(rest.len())];
        let may_be_literal = rest.trim_ascii_start().starts_with(['"', '\'', 't', 'f', 'T', 'F'])
            || rest.bytes().any(|byte| byte.is_ascii_digit());
        may_be_literal.then_some(())?;
        let near = text.floor_char_boundary(operator.saturating_sub(2 * MAX_VALUE_BYTES));
        let start =
            memchr::memrchr(b'\n', &bytes[near..operator]).map_or(near, |end| near + end + 1);
        let key = key_in(&text[start..operator]).filter(|key| is_wanted(key))?;
        Some(Setting { key, value: value_in(rest)?, at: start })
    })
}

fn value_in(rest: &str) -> Option<&str> {
    let rest = rest.trim_start();
    if let Some(quote) = rest.chars().next().filter(|c| matches!(c, '"' | '\'')) {
        return Some(&rest[..rest[1..].find(quote)? + 2]).filter(|value| !value.contains(' '));
    }
    let value = rest.split([';', '#', '}', '=', '/']).next()?;
    let end = if value.contains('(') {
        value.rfind(')').map(|end| end + 1)
    } else {
        value.find([',', ')'])
    };
    let value = value[..end.unwrap_or(value.len())].trim_end();
    let begins_a_number = |pair: &[u8]| b"( ".contains(&pair[0]) && pair[1].is_ascii_digit();
    let is_number = value.starts_with(|c: char| c.is_ascii_digit())
        || value.contains('(') && value.as_bytes().windows(2).any(begins_a_number);
    (is_number || is_switch(value)).then_some(value)
}

fn key_in(left: &str) -> Option<&str> {
    if left.ends_with(['=', '!', '<', '>', '+', '-'])
        || left.trim_start().starts_with(['#', '/', '*'])
    {
        return None;
    }
    let is_in_key = |c: char| is_in_name(c) || c == '-';
    // A type may stand between the key and its value.
    let own = left.rsplit([',', '(', '{']).next()?;
    let own = own
        .split_once(':')
        .and_then(|_| own.split_once(": "))
        .map_or(own, |(key, _)| key)
        .trim_end_matches([' ', ':', '"', '\'']);
    let key = own.rsplit(|c| !is_in_key(c)).next()?;
    // In `add_argument("--port", default=80)`, the key is the string.
    let key = if key == "default" {
        left.split(['"', '\'']).nth(1)?.trim_start_matches('-')
    } else {
        key
    };
    (key.len() > 2 && key.starts_with(|c: char| c.is_alphabetic() || c == '_')).then_some(key)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn settings_are_found_in_any_language() {
        let code = "const IDLE: Duration = from_secs(45);\n{\"mode\": \"strict\", \"port\": 80}\n\
            add_argument('--max-rows', default=10)\nif a == 3 { total += 1 }\n# limit = 3\nwait := 5 * time.Minute\n";
        assert_eq!(
            settings(code).map(|it| format!("{} {}", it.key, it.value)).collect::<Vec<_>>(),
            [
                "IDLE from_secs(45)",
                "mode \"strict\"",
                "port 80",
                "max-rows 10",
                "wait 5 * time.Minute"
            ]
        );
    }
}
