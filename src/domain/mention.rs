//! What in a statement looks like a reference to code. The checkout decides whether it is one.

use std::borrow::Cow;
use std::sync::LazyLock;

use regex::Regex;

use super::reference::Reference;

#[derive(Clone, Debug, PartialEq)]
pub enum Mention {
    Path(Reference),
    Symbol(String),
}

/// Each mention once, with its text. Fenced code is an example, and has none.
pub fn mentions(statement: &str) -> Vec<(String, Mention)> {
    let mut found: Vec<(String, Mention)> = Vec::new();
    let mut seen = std::collections::HashSet::new();
    for prose in prose_lines(statement).flat_map(|line| line.split("```").step_by(2)) {
        for (index, stretch) in prose.split('`').enumerate() {
            let is_quoted = index % 2 == 1;
            let name = stretch.trim().trim_end_matches("()");
            let symbol =
                (is_quoted && is_symbol(name)).then(|| (name, Mention::Symbol(name.to_owned())));
            let paths = stretch
                .split(|c: char| c.is_whitespace() || "\"'“”‘’<>,;|*，。、".contains(c))
                .flat_map(|word| word.split("]("));
            let paths = paths
                .map(bare)
                .filter(|word| symbol.is_none() || word.contains('.'))
                .filter_map(|word| Some((word, Mention::Path(path(word)?))));
            // Only between backticks can a path have spaces.
            let spaced = (is_quoted && name.contains(' ') && name.contains('/'))
                .then(|| Some((name, Mention::Path(path(name)?))));
            for (text, mention) in paths.chain(spaced.flatten()).chain(symbol.clone()) {
                if seen.insert((text, matches!(mention, Mention::Symbol(_)))) {
                    found.push((text.to_owned(), mention));
                }
            }
        }
    }
    found
}

/// The lines outside fenced blocks.
pub fn prose_lines(text: &str) -> impl Iterator<Item = &str> {
    let mut open: Option<&str> = None;
    text.lines().filter(move |line| {
        let bare = line.trim_start_matches([' ', '\t', '>']);
        let mark = if bare.starts_with('~') { '~' } else { '`' };
        let rest = bare.trim_start_matches(mark);
        let fence = Some(&bare[..bare.len() - rest.len()])
            .filter(|run| run.len() >= 3 && !rest.contains('`'));
        let is_prose = open.is_none() && fence.is_none();
        open = match open {
            // People also open a fence in the middle of a line.
            None => fence.or((line.matches("```").count() % 2 == 1).then_some("```")),
            Some(opening) => {
                Some(opening).filter(|_| !fence.is_some_and(|fence| fence.starts_with(opening)))
            }
        };
        is_prose
    })
}

/// The prose without what it offers as an example: from "e.g." to the end of its clause.
pub fn without_examples(text: &str) -> String {
    static EXAMPLE: LazyLock<Option<Regex>> = LazyLock::new(|| {
        Regex::new(r"(?i-u)\b(?:e\.g\.|for (?:example|instance)|examples?\**:|such as|suppose|imagine)(?u:[^)|])*?(?:\. |\)|\||$)").ok()
    });
    let plain = |line| {
        EXAMPLE.as_ref().map_or(Cow::Borrowed(line), |example| example.replace_all(line, " "))
    };
    prose_lines(text).map(plain).collect::<Vec<_>>().join("\n")
}

/// Whether the words around a mention say that the thing is gone, as in "`a.sh` (since removed)".
pub fn is_said_to_be_gone(statement: &str, mention: &str) -> bool {
    const REACH: usize = 60;
    const GONE: [&str; 10] = [
        "deleted",
        "removed",
        "retired",
        "since migrated",
        "migrated to",
        "replaced by",
        "no longer",
        "formerly",
        "renamed",
        "used to",
    ];
    statement.match_indices(mention).any(|(at, _)| {
        let (before, after) = (
            &statement[statement.floor_char_boundary(at.saturating_sub(REACH))..at],
            &statement[at + mention.len()..],
        );
        let ends = ["\n\n", "\n-", "\n|", ". "];
        let before = ends.iter().fold(before, |text, end| text.rsplit(end).next().unwrap_or(text));
        let after = ends.iter().fold(&after[..after.floor_char_boundary(REACH)], |text, end| {
            text.split(end).next().unwrap_or(text)
        });
        let around = format!("{before} {after}").to_lowercase();
        GONE.iter().any(|words| around.contains(words))
    })
}

/// The numbers and the quoted names that a statement gives with a mention. An author who changes
/// these has looked at the code again, unlike one who changes the wording.
pub fn values_beside<'s>(statement: &'s str, mention: &str) -> Vec<&'s str> {
    /// A note this short is about one thing, wherever in it the place is named.
    const SHORT: usize = 600;
    let values = |text: &'s str| {
        let is_name = |name: &&str| name.chars().all(|c| c.is_ascii_alphanumeric() || c == '_');
        let quoted = text.split('`').skip(1).step_by(2).filter(is_name);
        let words = text.split(|c: char| c.is_whitespace() || "`*=\"'(),;".contains(c));
        let is_number = |word: &&str| {
            word.starts_with(|c: char| c.is_ascii_digit())
                && word.chars().all(|c| c.is_ascii_alphanumeric() || "._%".contains(c))
        };
        // The first word of a line may number it.
        let lead = text.split_whitespace().next().filter(|word| word.ends_with(['.', ')']));
        let numbers = words
            .skip(usize::from(lead.is_some()))
            .map(|word| word.trim_end_matches(['.', ':']))
            .filter(is_number);
        quoted
            .chain(numbers)
            .filter(|value| !value.is_empty() && *value != mention)
            .collect::<Vec<_>>()
    };
    if statement.len() <= SHORT
        && mentions(statement).iter().all(|(text, _)| text.contains(mention) || !text.contains('.'))
    {
        prose_lines(statement).flat_map(values).collect()
    } else {
        prose_lines(statement).find(|line| line.contains(mention)).map(values).unwrap_or_default()
    }
}

/// Without the sentence's own punctuation. Brackets inside stay, as in `app/[id]/page.tsx`.
fn bare(word: &str) -> &str {
    word.trim_start_matches(['(', '[', '{', '@'])
        .trim_end_matches([')', ']', '}', '(', '.', ':', '!', '?'])
}

fn path(word: &str) -> Option<Reference> {
    if word.contains("://") || !word.contains(['.', '/', '\\', ':']) {
        return None;
    }
    let reference = Reference::parse_quietly(word)?;
    let name = reference.path.rsplit(['/', '\\']).next().unwrap_or_default();
    let has_extension = name
        .rsplit_once('.')
        .is_some_and(|(_, extension)| extension.starts_with(char::is_alphabetic));
    let has_folder =
        reference.path.contains(['/', '\\']) && reference.path.contains(char::is_alphabetic);
    // `Makefile:12`
    let has_lines = reference.path != word && name.starts_with(char::is_uppercase);
    (has_extension || has_folder || has_lines).then_some(reference)
}

fn is_symbol(name: &str) -> bool {
    let is_identifier = |part: &str| {
        part.starts_with(|c: char| c.is_alphabetic() || c == '_')
            && part.chars().all(|c| c.is_alphanumeric() || c == '_')
    };
    name.len() > 2 && name.split("::").flat_map(|part| part.split(['.', '#'])).all(is_identifier)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn paths_and_quoted_names_are_mentions() {
        let statement = "In auth/refresh.ts, `Pool::get()` calls retry (see ui/Data.tsx:45-67). Version 1.2 at \
                         https://example.com/a.rs has [docs](docs/x.md#L3) and `a + b`, 1/2 of it. ```\nb.rs\n``` auth/refresh.ts";
        let texts: Vec<String> = mentions(statement).into_iter().map(|(text, _)| text).collect();
        assert_eq!(texts, ["auth/refresh.ts", "Pool::get", "ui/Data.tsx:45-67", "docs/x.md#L3"]);
    }
}
