//! Text as the keys by which a statement and code are compared: stems, whole names and numbers.

use std::hash::BuildHasher;

use foldhash::fast::FixedState;

pub type Key = u64;

/// No word is longer. What is, is data.
const MAX_WORD_BYTES: usize = 80;

fn key(kind: u8, text: &[u8]) -> Key {
    FixedState::default().hash_one((kind, text))
}

pub fn is_in_name(c: char) -> bool {
    c.is_alphanumeric() || c == '_'
}

/// Equal for `retry`, `Retries` and `retried`. A real stemmer would take longer than reading the files.
pub fn word_key(word: &str) -> Key {
    let mut buffer = [0; MAX_WORD_BYTES];
    let lower = &mut buffer[..word.len().min(MAX_WORD_BYTES)];
    lower.iter_mut().zip(word.bytes()).for_each(|(to, from)| *to = from.to_ascii_lowercase());
    let mut stem: &[u8] = lower;
    for endings in [&[&b"s"[..]][..], &[b"ing", b"ed", b"e"], &[b"y", b"i"]] {
        let shorter = endings.iter().find_map(|ending| stem.strip_suffix(*ending));
        stem = shorter.filter(|rest| rest.len() >= 3 && !stem.ends_with(b"ss")).unwrap_or(stem);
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
    let plain = digits.replace(['_', ','], "");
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

pub fn each_key(text: &str, mut take: impl FnMut(Key)) {
    for name in
        text.split(|c| !is_in_name(c)).filter(|name| (2..=MAX_WORD_BYTES).contains(&name.len()))
    {
        for part in parts(name)
            .filter(|part| part.len() > 1 && !part.starts_with(|c: char| c.is_ascii_digit()))
        {
            take(word_key(part));
        }
        if parts(name).nth(1).is_some() {
            take(name_key(name));
            take(word_key(name));
        }
    }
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
