//! The versions of tools and libraries that a sentence or a manifest states.

use crate::code::keys::numbers;
use crate::code::paths::name_of;
use crate::domain::words::is_one_of;

pub const MANIFESTS: &str = "package.json pyproject.toml setup.py setup.cfg requirements.txt go.mod \
    Cargo.toml rust-toolchain rust-toolchain.toml Gemfile composer.json pom.xml build.gradle \
    build.gradle.kts libs.versions.toml Dockerfile mise.toml .mise.toml .tool-versions .nvmrc \
    .node-version .python-version .ruby-version .go-version .java-version";

/// What may stand between a tool and its version.
const QUALIFIERS: &str = "v x or and is at least to version versions requires required minimum min \
    channel toolchain js lang from rc";

/// After these, a version is a fact of history.
const HISTORICAL: [&str; 7] = ["since", "in", "before", "until", "than", "on", "not"];

const MINIMUM_IN_PROSE: [&str; 6] =
    ["+", " or later", " or newer", " or higher", " or above", " and above"];
const MINIMUM_IN_MANIFEST: [&str; 3] = [">", "rust-version", "go "];

#[derive(Clone, Debug, PartialEq)]
pub struct Version {
    /// In lower case.
    pub tool: String,
    pub number: String,
    /// Whether later ones will do as well.
    pub is_minimum: bool,
    /// In a manifest, from 0.
    pub line: usize,
}

impl Version {
    /// Version 18 is also 18.2.0.
    pub fn covers(&self, other: &Self) -> bool {
        let others = other.number.split('.').chain(std::iter::repeat("0"));
        self.tool == other.tool && self.number.split('.').zip(others).all(|(a, b)| a == b)
    }
}

pub fn is_manifest(path: &str) -> bool {
    is_one_of(MANIFESTS, name_of(path))
}

/// Each with where its number begins.
pub fn in_prose(text: &str) -> Vec<(usize, Version)> {
    let is_history = |(version, before): &(Version, &str)| {
        let before = before.to_lowercase();
        let lead = before.rsplit_once(&version.tool).map_or("", |(lead, _)| lead);
        lead.split_whitespace().next_back().is_some_and(|word| HISTORICAL.contains(&word))
    };
    on_line(text, None)
        .filter(|each| !is_history(each))
        .map(|(it, before)| (before.len(), it))
        .collect()
}

pub fn in_manifest(path: &str, text: &str) -> Vec<Version> {
    // `.python-version` holds nothing but a number.
    let name = name_of(path).replace("nvmrc", "node");
    let own_tool = tool_before(name.trim_end_matches(".toml")).filter(|tool| !tool.contains('.'));
    let mut all = Vec::new();
    for (line, text) in
        text.lines().enumerate().filter(|(_, text)| !text.trim_start().starts_with('#'))
    {
        let with_line = |(version, before): (Version, &str)| Version {
            line,
            is_minimum: MINIMUM_IN_MANIFEST.iter().any(|mark| before.contains(mark)),
            ..version
        };
        all.extend(on_line(text, own_tool.as_deref()).map(with_line));
    }
    all
}

/// Each with the text before it.
fn on_line<'t>(
    text: &'t str,
    own_tool: Option<&'t str>,
) -> impl Iterator<Item = (Version, &'t str)> {
    numbers(text).filter_map(move |(at, number)| {
        let (before, after) = (&text[..at], &text[at + number.len()..]);
        let is_inside_a_word = before.trim_end_matches('v').ends_with(char::is_alphabetic);
        if is_inside_a_word || before.trim_end_matches(['=', ' ']).ends_with(['<', '!']) {
            return None;
        }
        let tool = tool_before(before).or(own_tool.map(String::from))?;
        let after = after.trim_start_matches(".x");
        let is_minimum = MINIMUM_IN_PROSE.iter().any(|mark| after.starts_with(mark))
            || [">=", "≥", "least"].iter().any(|mark| before.trim_end().ends_with(mark));
        Some((Version { tool, number: number.to_owned(), is_minimum, line: 0 }, before))
    })
}

/// The last name in the text, without its qualifiers: `python` of `requires-python = ">=`.
fn tool_before(text: &str) -> Option<String> {
    let is_in_token = |c: char| c.is_alphanumeric() || "-_./@".contains(c);
    text.rsplit(|c| !is_in_token(c)).find_map(|token| {
        let token = token.to_lowercase().replace("nodejs", "node").replace("golang", "go");
        let is_name = |part: &&str| {
            part.trim_start_matches('v').contains(char::is_alphabetic)
                && !QUALIFIERS.split(' ').any(|word| word == *part)
        };
        let parts: Vec<_> =
            token.trim_matches('@').split(['-', '_', '.']).filter(is_name).collect();
        (!parts.is_empty()).then(|| parts.join("-"))
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    fn brief(versions: Vec<Version>) -> String {
        let each = |it: &Version| {
            format!("{} {}{}", it.tool, it.number, if it.is_minimum { "+" } else { "" })
        };
        versions.iter().map(each).collect::<Vec<_>>().join(", ")
    }

    #[test]
    fn prose_and_manifests_name_the_same_tools() {
        assert_eq!(
            brief(
                in_prose("Node.js v18 or later, Python 3.9 (fixed in Go 1.21)")
                    .into_iter()
                    .map(|it| it.1)
                    .collect()
            ),
            "node 18+, python 3.9"
        );
        for (path, text, expected) in [
            (".nvmrc", "v20.1.0\n", "node 20.1.0"),
            ("pyproject.toml", "requires-python = \">=3.9,<4\"", "python 3.9+"),
            (
                "package.json",
                r#"{"@types/node": "^18", "packageManager": "pnpm@9.1"}"#,
                "types/node 18, pnpm 9.1",
            ),
            ("go.mod", "go 1.22", "go 1.22+"),
            ("Gemfile", "gem \"rails\", \"~> 7.2\"", "rails 7.2+"),
        ] {
            assert_eq!(brief(in_manifest(path, text)), expected);
        }
    }
}
