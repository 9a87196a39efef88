//! Users' text in Markdown that GitHub or an editor will show: it makes no markup, no link and no mention.

use std::sync::LazyLock;

use regex::Regex;

/// A word that GitHub may link by itself: an address, a person, an issue or an emoji. It does so
/// after it has parsed the Markdown, so a backslash does not stop it. Only a code span does.
static LINKED: LazyLock<Regex> = LazyLock::new(|| {
    let pattern = r"(?i-u:@|#[0-9]|://|www\.|gh-[0-9])|(?:^|[^:]):[a-z0-9_+-]*[a-z+][a-z0-9_+-]*:";
    Regex::new(pattern).expect("the pattern is a constant")
});

/// One line of text, shown as it is.
pub fn escaped(text: &str) -> String {
    render(words(text))
}

/// One line of text whose own backticks mark code. If they are not in plain pairs, they are text too.
pub fn escaped_with_code(text: &str) -> String {
    if text.contains("``") || !text.matches('`').count().is_multiple_of(2) {
        return escaped(text);
    }
    let mut pieces = Vec::new();
    for (index, part) in text.split('`').enumerate() {
        if index % 2 == 1 {
            pieces.push(Piece { text: part, is_code: true });
        } else {
            pieces.extend(words(part));
        }
    }
    render(pieces)
}

/// One line of text as a code span.
pub fn code(text: &str) -> String {
    match longest_backtick_run(text) {
        _ if text.is_empty() => String::new(),
        0 => format!("`{text}`"),
        run => format!("{0} {text} {0}", "`".repeat(run + 1)),
    }
}

pub fn longest_backtick_run(text: &str) -> usize {
    text.split(|c| c != '`').map(str::len).max().unwrap_or(0)
}

struct Piece<'a> {
    text: &'a str,
    is_code: bool,
}

fn words(text: &str) -> Vec<Piece<'_>> {
    let mut pieces = Vec::new();
    for spaced in text.split_inclusive(' ') {
        let word = spaced.trim_end_matches(' ');
        pieces.push(Piece { text: word, is_code: LINKED.is_match(word) });
        pieces.push(Piece { text: &spaced[word.len()..], is_code: false });
    }
    pieces.retain(|piece| !piece.text.is_empty());
    pieces
}

fn render(pieces: Vec<Piece>) -> String {
    let mut markdown = String::new();
    // The backticks of two spans in a row would run together, so they become one span.
    for run in pieces.chunk_by(|a, b| a.is_code == b.is_code) {
        let text: String = run.iter().map(|piece| piece.text).collect();
        if run[0].is_code {
            markdown += &code(&text);
            continue;
        }
        for c in if markdown.is_empty() { text.trim_start() } else { &text }.chars() {
            let may_open_a_list =
                "-+.)".contains(c) && markdown.bytes().all(|byte| byte.is_ascii_digit());
            match c {
                '<' => markdown += "&lt;",
                '>' => markdown += "&gt;",
                '&' => markdown += "&amp;",
                _ if may_open_a_list || "\\`*_[]#|~!$".contains(c) => markdown.extend(['\\', c]),
                _ => markdown.push(c),
            }
        }
    }
    markdown
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;
    use pulldown_cmark::{Event, Options, Parser, Tag};

    use super::*;

    const PARTS: [&str; 31] = [
        "`",
        "``",
        "```",
        " ",
        " ",
        "a",
        "\\",
        "*",
        "_",
        "1.",
        "- ",
        "# ",
        "> ",
        "~~",
        "$x$",
        "<img src=x>",
        "<https://e.com>",
        "![i](u)",
        "[l](u)",
        "[r]: u",
        "[^1]",
        "&commat;a",
        "https://e.com",
        "WWW.e.com",
        "a@e.com",
        "mailto:a@e.com",
        "@octocat",
        "@org/team",
        "o/r#12",
        "GH-12",
        ":tada:",
    ];

    /// What GitHub links in the text that a parser leaves.
    const AUTOLINKS: [&str; 6] = ["@", "://", "WWW.", "#1", "GH-1", ":tada:"];

    proptest! {
        #![proptest_config(ProptestConfig {
            rng_seed: RngSeed::Fixed(28),
            failure_persistence: None,
            cases: 3000,
            ..ProptestConfig::default()
        })]

        #[test]
        fn a_parser_finds_only_the_text_and_nothing_to_link(
            parts in prop::collection::vec(prop::sample::select(&PARTS[..]), 1..8),
        ) {
            let text = parts.concat();
            for markdown in [escaped(&text), escaped_with_code(&text)] {
                let (mut prose, mut shown) = (String::new(), String::new());
                for event in Parser::new_ext(&markdown, Options::all() - Options::ENABLE_SMART_PUNCTUATION) {
                    match event {
                        Event::Text(words) => {
                            prose += &words;
                            shown += &words;
                        }
                        Event::Code(words) => {
                            prose += " ";
                            shown += &words;
                        }
                        Event::Start(Tag::Paragraph) | Event::End(_) => {}
                        other => prop_assert!(false, "{other:?} in {markdown}"),
                    }
                }
                prop_assert!(AUTOLINKS.iter().all(|link| !prose.contains(link)), "{markdown}");
                prop_assert_eq!(shown.replace([' ', '`'], ""), text.replace([' ', '`'], ""));
            }
        }
    }
}
