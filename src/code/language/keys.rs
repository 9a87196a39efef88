//! Text as the keys by which a statement and code are compared: stems, whole names and numbers.

use std::borrow::Cow;
use std::hash::BuildHasher;
use std::ops::Range;

use foldhash::fast::FixedState;
use itertools::Itertools;

pub type Key = u64;

/// No word is longer. What is, is data.
const MAX_WORD_BYTES: usize = 80;

/// Only the keys of [`spelling`] have this bit.
pub const SPELLED: Key = 1 << 31;

/// What may stand between two names that are one literal.
const JOINING: &[u8] = b"./-:@";

fn key(kind: u8, text: &[u8]) -> Key {
    FixedState::default().hash_one((kind, text)) & !SPELLED
}

pub fn is_in_name(c: char) -> bool {
    c.is_alphanumeric() || c == '_'
}

/// Equal for `retry`, `Retries` and `retried`. A real stemmer would take longer than reading the files.
pub fn word_key(word: &str) -> Key {
    if word.len() <= MAX_WORD_BYTES && !word.bytes().any(|byte| byte.is_ascii_uppercase()) {
        return stem_key(word.as_bytes());
    }
    let mut buffer = [0; MAX_WORD_BYTES];
    let lower = &mut buffer[..word.len().min(MAX_WORD_BYTES)];
    lower.iter_mut().zip(word.bytes()).for_each(|(to, from)| *to = from.to_ascii_lowercase());
    stem_key(lower)
}

fn stem_key(mut stem: &[u8]) -> Key {
    if let [rest @ .., b's'] = stem
        && rest.len() >= 3
        && !rest.ends_with(b"s")
    {
        stem = rest;
    }
    if let [rest @ .., b'i', b'n', b'g'] | [rest @ .., b'e', b'd'] | [rest @ .., b'e'] = stem
        && rest.len() >= 3
    {
        stem = rest;
    }
    if let [rest @ .., b'y' | b'i'] = stem
        && rest.len() >= 3
    {
        stem = rest;
    }
    match stem {
        [rest @ .., last] if rest.len() >= 3 && rest.last() == Some(last) => key(0, rest),
        _ => key(0, stem),
    }
}

/// Of an identifier with several parts, to the letter.
pub fn name_key(name: &str) -> Key {
    key(1, name.as_bytes())
}

pub fn number_key(digits: &str) -> Key {
    let is_plain = !digits.bytes().any(|byte| byte == b'_' || byte == b',');
    let plain = if is_plain { Cow::from(digits) } else { digits.replace(['_', ','], "").into() };
    key(
        2,
        plain.strip_suffix(".0").filter(|whole| !whole.contains('.')).unwrap_or(&plain).as_bytes(),
    )
}

/// `c` of `a.b.c` or `a::c`.
pub fn last_part(name: &str) -> &str {
    name.rsplit(['.', ':']).next().unwrap_or(name)
}

/// The letters and the digits of `parseHTTP2_frame`: parse, HTTP, 2 and frame.
pub fn parts(name: &str) -> impl Iterator<Item = &str> {
    let (bytes, mut start) = (name.as_bytes(), 0);
    (1..=bytes.len()).filter_map(move |end| {
        let is_edge = match (bytes[end - 1], bytes.get(end), bytes.get(end + 1)) {
            (_, None, _) | (b'_', ..) | (_, Some(b'_'), _) => true,
            (last, Some(next), _) if last.is_ascii_digit() != next.is_ascii_digit() => true,
            (last, Some(next), after) => {
                next.is_ascii_uppercase()
                    && (last.is_ascii_lowercase()
                        || after.is_some_and(|c| c.is_ascii_lowercase() && *c != b's'))
            }
        };
        is_edge
            .then(|| name.get(std::mem::replace(&mut start, end)..end))
            .flatten()
            .filter(|part| *part != "_")
    })
}

/// Each number and version in the text, with where it begins. `h2` and `tls1.2` have one too.
pub fn numbers(text: &str) -> impl Iterator<Item = (usize, &str)> {
    let (bytes, mut at) = (text.as_bytes(), 0);
    std::iter::from_fn(move || {
        let start = at + bytes[at..].iter().position(u8::is_ascii_digit)?;
        let goes_on = |at: usize| {
            bytes[at].is_ascii_digit()
                || b"._".contains(&bytes[at]) && bytes.get(at + 1).is_some_and(u8::is_ascii_digit)
        };
        at = (start..bytes.len()).find(|&at| !goes_on(at)).unwrap_or(bytes.len());
        Some((start, &text[start..at]))
    })
}

/// Where each run of letters, digits and underscores stands.
fn names(text: &str) -> impl Iterator<Item = Range<usize>> {
    let (bytes, mut at) = (text.as_bytes(), 0);
    let pass = move |mut at: usize, are_in_name: bool| {
        while let Some(&byte) = bytes.get(at) {
            let (is_own, width) = match byte {
                0..0x80 => (byte.is_ascii_alphanumeric() || byte == b'_', 1),
                _ => {
                    text[at..].chars().next().map_or((false, 1), |c| (is_in_name(c), c.len_utf8()))
                }
            };
            if is_own != are_in_name {
                break;
            }
            at += width;
        }
        at
    };
    std::iter::from_fn(move || {
        let start = pass(at, false);
        at = pass(start, true);
        (at > start).then_some(start..at)
    })
}

pub fn each_key(text: &str, mut take: impl FnMut(Key)) {
    names(text).for_each(|name| each_key_of_name(&text[name], &mut take));
    each_key_of_numbers(text, take);
}

/// The keys of a whole file and of its spelling, without most of their repeats.
pub fn each_term(text: &str, mut take: impl FnMut(Key)) {
    let mut seen = vec![0; (text.len() / 8).clamp(16, 4096).next_power_of_two()];
    let mut is_new = |key: Key| {
        let slot = key as usize & (seen.len() - 1);
        std::mem::replace(&mut seen[slot], key) != key
    };
    let mut last = None;
    for name in names(text) {
        let own = spelled(text, name.clone());
        if is_new(own) {
            let own = (!is_compound(&text[name.clone()])).then_some(own);
            own.into_iter().for_each(&mut take);
            each_key_of_name(&text[name.clone()], &mut take);
        }
        let joint = last.replace(name.clone()).and_then(|last| joint(text, last, name));
        joint.into_iter().filter(|joint| is_new(*joint)).for_each(&mut take);
    }
    each_key_of_numbers(text, |key| {
        if is_new(key) {
            take(key);
        }
    });
}

/// The keys of `a`, `B` and `a.B` in `a.B`, to the letter. Few files have them, even where all have the words.
pub fn spelling(literal: &str) -> impl Iterator<Item = Key> {
    let joints = names(literal).tuple_windows().filter_map(|(one, next)| joint(literal, one, next));
    joints.chain(names(literal).map(|name| match &literal[name.clone()] {
        whole if is_compound(whole) => name_key(whole),
        _ => spelled(literal, name),
    }))
}

/// Such a name has a key of its own already.
fn is_compound(name: &str) -> bool {
    name.len() <= MAX_WORD_BYTES && parts(name).nth(1).is_some()
}

fn spelled(text: &str, bytes: Range<usize>) -> Key {
    key(3, &text.as_bytes()[bytes]) | SPELLED
}

fn joint(text: &str, one: Range<usize>, next: Range<usize>) -> Option<Key> {
    let (bytes, gap) = (text.as_bytes(), one.end..next.start);
    let is_joined = gap.len() <= 2 && bytes[gap].iter().all(|byte| JOINING.contains(byte));
    is_joined.then(|| spelled(text, one.start..next.end))
}

fn each_key_of_name(name: &str, take: &mut impl FnMut(Key)) {
    if !(2..=MAX_WORD_BYTES).contains(&name.len()) {
        return;
    } else if name.bytes().all(|byte| byte.is_ascii_lowercase()) {
        return take(stem_key(name.as_bytes()));
    }
    let mut count = 0;
    for part in parts(name).inspect(|_| count += 1) {
        if part.len() > 1 && !part.starts_with(|c: char| c.is_ascii_digit()) {
            take(word_key(part));
        }
    }
    if count > 1 {
        take(name_key(name));
        take(word_key(name));
    }
}

fn each_key_of_numbers(text: &str, mut take: impl FnMut(Key)) {
    for (_, number) in numbers(text).filter(|(_, number)| number.len() <= MAX_WORD_BYTES) {
        take(number_key(number));
        // Version 1.21.4 is version 1.21, and 18.0.0 is 18.
        if number.matches('.').count() > 1 {
            number.match_indices('.').for_each(|(end, _)| take(number_key(&number[..end])));
        }
    }
}

/// Whether `name` stands in the text, and not just as part of a longer one.
pub fn has_name(text: &str, name: &str) -> bool {
    let is_joined = |edge: Option<char>, beside: Option<char>| {
        let goes_on = |c| is_in_name(c) || c == '-' && name.contains('-');
        edge.is_some_and(goes_on) && beside.is_some_and(goes_on)
    };
    // It is many times quicker to rule a text out than to search it.
    text.contains(name)
        && text.match_indices(name).any(|(at, _)| {
            !is_joined(name.chars().next(), text[..at].chars().next_back())
                && !is_joined(name.chars().next_back(), text[at + name.len()..].chars().next())
        })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn names_fall_into_parts_and_words_into_stems() {
        assert_eq!(
            parts("parseHTTP2_frameURLs").collect::<Vec<_>>(),
            ["parse", "HTTP", "2", "frame", "URLs"]
        );
        for words in [
            ["retry", "Retries", "retried"],
            ["stop", "stopped", "stopping"],
            ["cache", "caches", "cached"],
        ] {
            assert!(words.iter().all(|word| word_key(word) == word_key(words[0])), "{words:?}");
        }
        assert!(
            has_name("run(--watch)", "--watch") && !has_name("--watch-dir reap_idle2", "--watch")
        );
    }
}
