//! The names that a listing in a programming language takes from elsewhere: what it imports and calls.

use std::collections::HashSet;
use std::sync::LazyLock;

use regex::Regex;

use super::sentence::{Form, Sentence, Stance};
use crate::domain::words::{IMPORTING, is_one_of};

const LANGUAGES: &str = "c c# c++ cpp cs csharp dart elixir go java javascript js jsx kotlin kt php py \
    python rb rs ruby rust scala swift ts tsx typescript";

struct Patterns {
    /// A name with the types or modules before it.
    name: Regex,
    /// A name that the listing itself brings in.
    own: Regex,
    /// A comment that says that what follows is not how it is done today.
    warning: Regex,
}

static PATTERNS: LazyLock<Patterns> = LazyLock::new(|| {
    Patterns {
        name: Regex::new(r"[A-Za-z_][0-9A-Za-z_]*(?:(?:\.|::)[A-Za-z_][0-9A-Za-z_]*)*").expect("it is a constant"),
        own: Regex::new(
            r"(?-u)\b(?:class|const|def|enum|fn|fun|func|function|interface|let|struct|trait|type|val|var|void) (?:\([ -~]*?\) )?(\w+)",
        )
        .expect("it is a constant"),
        warning: Regex::new(r"(?i-u:^\s*(?://|#) *(?:before|old|bad|wrong|don't|deprecated|legacy)\b)|❌").expect("it is a constant"),
    }
});

/// Each line comes with where it begins.
pub fn lines(language: &str, lines: &[(usize, &str)]) -> Vec<Sentence> {
    if !is_one_of(LANGUAGES, language) {
        return Vec::new();
    }
    let own = lines.iter().flat_map(|(_, line)| PATTERNS.own.captures_iter(line));
    let own: HashSet<_> = own.filter_map(|found| Some(found.get(1)?.as_str())).collect();
    let is_warned_against = lines.iter().any(|(_, line)| PATTERNS.warning.is_match(line));
    let sentence = |&(start, line): &(usize, &str)| {
        let code = line.split("//").next()?.split('#').next()?;
        let is_import = is_one_of(IMPORTING, code.split_whitespace().next()?);
        let is_taken = |name: &regex::Match| {
            let (before, after) = (&code[..name.start()], &code[name.end()..]);
            let is_in_string = before.matches(['"', '\'', '`']).count() % 2 == 1;
            (is_import || after.starts_with('('))
                && !is_in_string
                && !name.as_str().split(['.', ':']).next_back().is_some_and(|it| own.contains(it))
        };
        let mut sentence = Sentence::default();
        sentence.form = Form::Listing;
        sentence.push(code, start..start + line.len());
        sentence.code =
            PATTERNS.name.find_iter(code).filter(is_taken).map(|it| it.range()).collect();
        sentence.stances.extend(is_warned_against.then_some((0..usize::MAX, Stance::Hedged)));
        (!sentence.code.is_empty()).then_some(sentence)
    };
    lines.iter().filter_map(sentence).collect()
}
