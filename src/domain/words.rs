//! Text as search terms. Statements and queries go through the same steps, which make up for
//! what SQLite's tokenizer does not split (camelCase, Chinese) or throws away (`C++`).

use std::collections::HashSet;
use std::sync::LazyLock;

use foldhash::fast::FixedState;

const FILLER: &str = "a about above after again against ahead all along already also although always am an and another \
    any anything anyway are around as at away back be because been before behind being below beside between beyond \
    both but by can cannot come comes could did do does doing don done down during each either else end ends even \
    ever every everything few for from get gets getting give given gives go goes going gone had has have having here \
    how however if in inside instead into is isn it its itself just keep keeps least less let lets like ll make makes \
    many may me mean meaning means might more most much must my need needs neither never new no none nor not nothing \
    now of off on once one only onto or other others otherwise our out over own per put rather re really right same \
    say says see several should since so some something still such take takes than that the their them then there \
    therefore these they thing things this those though through thus to too under unless until up us use used uses \
    using ve very via want wants was way we were what whatever when whenever where whereas whether which while who \
    whole whose why will with within without won would yet you your aren doesn wouldn";

/// The words with which a line of a program begins that takes names from elsewhere.
pub const IMPORTING: &str = "import from use using require";

/// Each at the position of its value.
pub const NUMBER_WORDS: [&str; 13] = [
    "zero", "one", "two", "three", "four", "five", "six", "seven", "eight", "nine", "ten",
    "eleven", "twelve",
];

/// Whether it is an English word that says nothing of a text's subject.
pub fn is_filler(word: &str) -> bool {
    static ALL: LazyLock<HashSet<&str, FixedState>> = LazyLock::new(|| FILLER.split(' ').collect());
    ALL.contains(word.to_ascii_lowercase().as_str())
}

/// Whether it is a unit of time or size.
pub fn is_measure(word: &str) -> bool {
    const ALL: &str = "bits bytes characters chars days gb hours kb lines mb min minutes months ms s \
        sec seconds spaces times tokens weeks words years";
    is_one_of(ALL, &word.to_ascii_lowercase())
}

/// Whether a list of words, which are parted by spaces, has this one.
pub fn is_one_of(list: &str, word: &str) -> bool {
    list.as_bytes().split(|byte| *byte == b' ').any(|each| each == word.as_bytes())
}

/// The terms of a text that say something of its subject, in lower case.
pub fn telling(text: &str) -> HashSet<String> {
    indexed(text).split(' ').filter(|term| !is_filler(term)).map(str::to_lowercase).collect()
}

/// A word, or a run of a script that is written without spaces.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Word<'a> {
    Spaced(&'a str),
    Unspaced(&'a str),
}

pub fn is_unspaced(c: char) -> bool {
    matches!(c,
        '\u{0e00}'..='\u{0eff}'     // Thai, Lao
        | '\u{1780}'..='\u{17ff}'   // Khmer
        | '\u{3041}'..='\u{30fa}' | '\u{30fc}'..='\u{30ff}' // kana
        | '\u{3400}'..='\u{9fff}' | '\u{f900}'..='\u{faff}' | '\u{20000}'..='\u{3134f}' // Han
        | '\u{ac00}'..='\u{d7af}'   // Hangul, whose particles attach to the word
    )
}

fn is_spaced(c: char) -> bool {
    let is_accent = ('\u{0300}'..='\u{036f}').contains(&c);
    (c.is_alphanumeric() || is_accent) && !is_unspaced(c)
}

pub fn words(text: &str) -> impl Iterator<Item = Word<'_>> {
    let mut rest = text;
    std::iter::from_fn(move || {
        rest = &rest[rest.find(|c| is_spaced(c) || is_unspaced(c))?..];
        let unspaced = rest.starts_with(is_unspaced);
        let belongs = if unspaced { is_unspaced } else { is_spaced };
        let mut end = rest.find(|c| !belongs(c)).unwrap_or(rest.len());
        if !unspaced {
            let tail = &rest[end..];
            let ends_word = |sign: &&&str| {
                tail.strip_prefix(**sign).is_some_and(|next| !next.starts_with(is_spaced))
            };
            end += ["++", "#"].iter().find(ends_word).map_or(0, |sign| sign.len());
        }
        let (word, tail) = rest.split_at(end);
        rest = tail;
        Some(if unspaced { Word::Unspaced(word) } else { Word::Spaced(word) })
    })
}

/// A word as one token: `C++` and `C#` must not both become `c`.
pub fn spelled_out(word: &str) -> String {
    word.replace("++", "plusplus").replace('#', "sharp")
}

/// The parts of `parseHTTPRequest` or `counter++`; nothing for a word that has only one. Stored
/// text indexes depend on how it splits.
pub fn parts(word: &str) -> Vec<&str> {
    if word.bytes().skip(1).all(|byte| byte.is_ascii_lowercase() || byte.is_ascii_digit()) {
        return Vec::new();
    }
    let bare = word.trim_end_matches(['+', '#']);
    let chars: Vec<(usize, char)> = bare.char_indices().collect();
    let (mut parts, mut start) = (Vec::new(), 0);
    for (index, pair) in chars.windows(2).enumerate() {
        let ((_, previous), (at, current)) = (pair[0], pair[1]);
        let then_lower = chars.get(index + 2).is_some_and(|(_, next)| next.is_lowercase());
        // The `s` of `URLs` is a plural, not a part.
        let ends_acronym = then_lower && &bare[at + current.len_utf8()..] != "s";
        // The `i` of `iOS` and `iPhone` is no part either.
        if current.is_uppercase() && (previous.is_lowercase() || ends_acronym) && at - start > 1 {
            parts.push(&bare[start..at]);
            start = at;
        }
    }
    if start > 0 || (bare.len() < word.len() && bare.len() > 1) {
        parts.push(&bare[start..]);
    }
    parts
}

/// Each run of `size` characters.
pub fn grams(run: &str, size: usize) -> Vec<&str> {
    let edges: Vec<usize> = run.char_indices().map(|(at, _)| at).chain([run.len()]).collect();
    edges.windows(size + 1).map(|window| &run[window[0]..window[size]]).collect()
}

/// What the text index holds for `text`.
pub fn indexed(text: &str) -> String {
    let mut terms = String::with_capacity(text.len());
    let mut add = |term: &str| {
        terms.push_str(term);
        terms.push(' ');
    };
    for word in words(text) {
        match word {
            Word::Spaced(word) => {
                add(&spelled_out(word));
                parts(word).into_iter().for_each(&mut add);
            }
            Word::Unspaced(run) => {
                grams(run, 1).into_iter().chain(grams(run, 2)).for_each(&mut add)
            }
        }
    }
    terms.pop();
    terms
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn identifiers_symbols_and_unspaced_scripts_become_terms() {
        for (text, terms) in [
            ("retryWithBackoff()", "retryWithBackoff retry With Backoff"),
            ("parseHTTPRequest", "parseHTTPRequest parse HTTP Request"),
            ("iOS URLs", "iOS URLs"),
            ("C++, C# and c", "Cplusplus Csharp and c"),
            ("count++ a.rs#L4", "countplusplus count a rs L4"),
            ("先run迁移", "先 run 迁 移 迁移"),
            ("re\u{301}sume\u{301}", "re\u{301}sume\u{301}"),
            ("?!", ""),
        ] {
            assert_eq!(indexed(text), terms);
        }
    }
}
