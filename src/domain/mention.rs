//! What in a statement looks like a reference to code. The checkout decides whether it is one.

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
    for prose in statement.split("```").step_by(2) {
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
