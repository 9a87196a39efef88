//! What a sentence says of several things at once: a count, a list, and a setting's default.

use std::ops::Range;
use std::sync::LazyLock;

use regex::bytes::Regex;

use super::mention::{Kind, Mention};
use crate::code::keys::has_name;
use crate::domain::words::{NUMBER_WORDS, is_filler, is_measure, is_one_of};
use crate::prose::Sentence;

/// Fewer things than this are in any code by chance.
const LEAST_MEMBERS: usize = 3;

/// After these, a number is a bound, a guess or a share.
const NOT_EXACT: &str = "about after approximately around every first last least max most next of \
    over per roughly than to top under within";

/// After these, a list gives only some of what there is.
const OPENING: &str = "as include includes including like";

const ON: &str = "true on enabled yes";
const OFF: &str = "false off disabled no";

/// In these patterns, code is a run of underscores.
const COUNT: &str = r"(?-u)(?:^|[ (])(?<it>(?<count>[a-z]+|[0-9]{1,3}) (?:[a-z_][\w-]* ){0,2}?(?<noun>[a-z]{2,}[a-rt-z]s))\b";
const LIST: &str = r"(?x-u) [\w.+\#-]+ (?: ,\ [\w.+\#-]+(?:\ [\w.+\#-]+)?? )+ (?: ,?\ (?:and|or)\ [\w.+\#-]+ | (?<rest>,\ (?:\.\.\.|\xE2\x80\xA6)) | [);:] | $ )";

/// Each with its stretch of the sentence's text. `mentions` are those of single things.
pub fn in_sentence(sentence: &Sentence, mentions: &[Mention]) -> Vec<(Range<usize>, Kind)> {
    let mut plain = sentence.text.to_ascii_lowercase().into_bytes();
    for code in &sentence.code {
        plain[code.clone()].fill(b'_');
    }
    [counts(&sentence.text, &plain), lists(&sentence.text, &plain), defaults(sentence, mentions)]
        .concat()
}

fn word_before(text: &str, at: usize) -> String {
    text[..at].split_whitespace().next_back().unwrap_or_default().to_lowercase()
}

fn counts(text: &str, plain: &[u8]) -> Vec<(Range<usize>, Kind)> {
    static PATTERN: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(&COUNT.replacen("[a-z]+", &NUMBER_WORDS.join("|"), 1)).expect("it is a constant")
    });
    let read = |found: regex::bytes::Captures| {
        let stretch = found.name("it")?.range();
        let number = text[found.name("count")?.range()].to_lowercase();
        let noun = text[found.name("noun")?.range()].to_lowercase();
        let count = number.parse().ok().or(NUMBER_WORDS.iter().position(|it| *it == number))?;
        let is_count = count >= LEAST_MEMBERS
            && !is_one_of(NOT_EXACT, &word_before(text, stretch.start))
            && text[stretch.clone()].split(' ').skip(1).all(|it| !is_measure(it) && !is_filler(it));
        is_count.then_some((stretch, Kind::Count { count, noun }))
    };
    let found = PATTERN.is_match(plain).then(|| PATTERN.captures_iter(plain));
    found.into_iter().flatten().filter_map(read).collect()
}

fn lists(text: &str, plain: &[u8]) -> Vec<(Range<usize>, Kind)> {
    static PATTERN: LazyLock<Regex> = LazyLock::new(|| Regex::new(LIST).expect("it is a constant"));
    let read = |found: regex::bytes::Match| {
        let written = text.get(found.range())?.trim_end_matches([')', ';', ':', ' ']);
        let written = written.strip_suffix('.').filter(|it| !it.ends_with('.')).unwrap_or(written);
        let is_more = |item: &str| is_one_of("etc more others so ... …", item);
        let joined = written.replace(" and ", ", ").replace(" or ", ", ");
        let items = joined.split(',').map(str::trim).filter(|item| !item.is_empty());
        let (more, items): (Vec<_>, Vec<_>) = items.map(String::from).partition(|it| is_more(it));
        let is_open = !more.is_empty() || is_one_of(OPENING, &word_before(text, found.start()));
        let stretch = found.start()..found.start() + written.len();
        (items.len() >= LEAST_MEMBERS).then_some((stretch, Kind::List { items, is_open }))
    };
    let found = plain.contains(&b',').then(|| PATTERN.find_iter(plain));
    found.into_iter().flatten().filter_map(read).collect()
}

/// The sentence's first name is the setting. A table of settings says "default" only in its head.
fn defaults(sentence: &Sentence, mentions: &[Mention]) -> Vec<(Range<usize>, Kind)> {
    let text = sentence.text.as_str();
    let lower = text.to_ascii_lowercase();
    let says_default = has_name(&lower, "default") || has_name(&lower, "defaults");
    let is_name = |it: &&Mention| it.kind == Kind::Name || it.kind == Kind::Word && it.is_quoted;
    let Some(setting) = mentions.iter().find(is_name) else { return Vec::new() };
    let words: Vec<_> = match text.split_once(" | ") {
        _ if says_default => text.split([' ', '(', ')', '=']).collect(),
        Some((first, cells)) if first.contains(&setting.text) => cells.split(" | ").collect(),
        _ => Vec::new(),
    };
    let read = |word: &str| {
        let word = word.trim_end_matches(['.', ',', ';', ':']);
        let bare = word.trim_matches(['"', '\'']);
        let start = bare.as_ptr().addr() - text.as_ptr().addr();
        let is_literal = bare != word
            || bare.starts_with(|c: char| c.is_ascii_digit())
            || sentence.code.iter().any(|code| code.contains(&start));
        let value = match bare.to_lowercase() {
            switch if is_one_of(ON, &switch) => "true".to_owned(),
            switch if is_one_of(OFF, &switch) => "false".to_owned(),
            _ if is_literal && !bare.is_empty() && bare != setting.text => bare.to_owned(),
            _ => return None,
        };
        Some((start..start + bare.len(), Kind::Default { setting: setting.text.clone(), value }))
    };
    // "On" and "no" are values only at the end of a clause, or before "by default".
    let is_value = |(at, word): &(usize, &&str)| {
        !is_one_of("on no", &word.to_lowercase())
            || words
                .get(at + 1)
                .is_none_or(|next| !says_default || next.is_empty() || *next == "by")
    };
    words.iter().enumerate().filter(is_value).filter_map(|(_, word)| read(word)).collect()
}
