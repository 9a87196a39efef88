//! The versions of tools and libraries that a sentence or a manifest states.

use crate::code::keys::numbers;
use crate::code::paths::name_of;
use crate::code::{Purpose, SourceFile};
use crate::domain::words::{is_measure, is_one_of};

pub const MANIFESTS: &str = "package.json pyproject.toml setup.py setup.cfg requirements.txt go.mod \
    Cargo.toml rust-toolchain rust-toolchain.toml Gemfile composer.json pom.xml build.gradle \
    build.gradle.kts libs.versions.toml Dockerfile mise.toml .mise.toml .tool-versions .nvmrc \
    .node-version .python-version .ruby-version .go-version .java-version .swift-version Package.swift \
    gradle.properties gradle-wrapper.properties global.json Directory.Build.props pubspec.yaml mix.exs \
    deno.json CMakeLists.txt pnpm-workspace.yaml .sdkmanrc";

/// What stands for a tool where the version is the project's own.
pub const RELEASE: &str = "release";

/// The other names of a tool, after the one that it goes by here.
const ALIASES: [&str; 6] = [
    "release current latest package project poetry",
    "node nodejs",
    "go golang",
    "java jdk openjdk jvm jvmtarget javalanguage-of maven-compiler-release maven-compiler-source \
     sourcecompatibility temurin eclipse-temurin",
    "net dotnet",
    "swift swift-tools",
];

/// What may stand between a tool and its version.
const QUALIFIERS: &str = "v x or and is at least to version versions requires required minimum min \
    channel toolchain js lang from rc";

/// After these, a version is a fact of history.
const HISTORICAL: [&str; 8] = ["since", "from", "in", "before", "until", "than", "on", "not"];

const MINIMUM_IN_PROSE: [&str; 6] =
    ["+", " or later", " or newer", " or higher", " or above", " and above"];
const MINIMUM_IN_MANIFEST: [&str; 6] = [">=", "> ", "rust-version", "go ", "(.v", "tools-version"];

#[derive(Clone, Debug, PartialEq)]
pub struct Version {
    /// In lower case.
    pub tool: String,
    pub number: String,
    /// Whether later ones will do as well.
    pub is_minimum: bool,
    /// The first version that a manifest's range leaves out.
    pub limit: Option<String>,
    /// In a manifest, from 0.
    pub line: usize,
}

impl Version {
    /// Version 18 is also 18.2.0.
    pub fn covers(&self, other: &Self) -> bool {
        let others = other.number.split('.').chain(std::iter::repeat("0"));
        self.tool == other.tool && self.number.split('.').zip(others).all(|(a, b)| a == b)
    }

    /// Whether a manifest's range has room for a stated version.
    pub fn admits(&self, stated: &Self) -> bool {
        let order = |number: &str| -> Vec<u64> {
            number.split('.').map_while(|it| it.parse().ok()).collect()
        };
        self.tool == stated.tool
            && self.is_minimum
            && order(&self.number) <= order(&stated.number)
            && self.limit.as_ref().is_none_or(|limit| order(&stated.number) < order(limit))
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
        lead.trim_end().ends_with("as of")
            || lead.split_whitespace().next_back().is_some_and(|word| HISTORICAL.contains(&word))
    };
    let is_quantity = |(version, before): &(Version, &str)| {
        let unit = text[before.len() + version.number.len()..].trim_start();
        unit.starts_with('%')
            || unit.split(|c: char| !c.is_alphabetic()).next().is_some_and(is_measure)
    };
    on_line(text, None)
        .filter(|each| !is_history(each) && !is_quantity(each))
        .map(|(it, before)| (before.len(), it))
        .collect()
}

pub fn in_manifest(file: &SourceFile) -> Vec<Version> {
    // `.python-version` holds nothing but a number.
    let name = name_of(&file.path).replace("nvmrc", "node").replace("global.json", "net");
    let own_tool = tool_before(name.trim_end_matches(".toml"))
        .filter(|_| !name.contains('.') || name.starts_with(['.', 'r']));
    let mut all = Vec::new();
    for line in (0..file.line_count())
        .filter(|line| file.line(*line).contains(|c: char| c.is_ascii_digit()))
    {
        // Swift gives its own version in a comment.
        let code = if file.line(line).contains("swift-tools-version") {
            file.line(line)
        } else {
            file.code_on(line)
        };
        // A bare `version` belongs to the table around it.
        let table = || {
            let key = file
                .symbol_around(&(line..line + 1))
                .filter(|_| file.syntax().purpose == Purpose::Settings)?;
            key.name.rsplit('.').find_map(tool_before).or(Some(RELEASE.to_owned()))
        };
        let tool = own_tool
            .clone()
            .or_else(|| code.trim_start_matches('"').starts_with("version").then(table)?);
        let with_line = |(version, before): (Version, &str)| {
            let after = code[before.len()..].split(['"', '\'']).next().unwrap_or_default();
            let limit = after.split_once('<').and_then(|(_, rest)| numbers(rest).next());
            Version {
                line,
                is_minimum: MINIMUM_IN_MANIFEST.iter().any(|mark| before.contains(mark)),
                limit: limit.map(|(_, number)| number.to_owned()),
                ..version
            }
        };
        all.extend(on_line(code, tool.as_deref()).map(with_line));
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
        let is_inside_a_word = before.trim_end_matches('v').ends_with(char::is_alphabetic)
            && !before.ends_with(">net");
        if is_inside_a_word || before.trim_end_matches(['=', ' ']).ends_with(['<', '!']) {
            return None;
        }
        let tool = tool_before(before).or(own_tool.map(String::from))?;
        let after = after.trim_start_matches(".x");
        let is_minimum = MINIMUM_IN_PROSE.iter().any(|mark| after.starts_with(mark))
            || [">=", "≥", "least"].iter().any(|mark| before.trim_end().ends_with(mark));
        Some((
            Version { tool, number: number.to_owned(), is_minimum, limit: None, line: 0 },
            before,
        ))
    })
}

/// The last name in the text, without its qualifiers: `python` of `requires-python = ">=`.
fn tool_before(text: &str) -> Option<String> {
    let is_in_token = |c: char| c.is_alphanumeric() || "-_./@".contains(c);
    text.rsplit(|c| !is_in_token(c)).find_map(|token| {
        // Prose writes `TypeScript`, and a build script `kotlinVersion`.
        let token =
            token.replace("Version", "-version").replace("Toolchain", "-toolchain").to_lowercase();
        let is_name = |part: &&str| {
            part.trim_start_matches('v').contains(char::is_alphabetic)
                && !is_one_of(QUALIFIERS, part)
        };
        let parts: Vec<_> =
            token.trim_matches('@').split(['-', '_', '.']).filter(is_name).collect();
        let name = Some(parts.join("-")).filter(|name| !name.is_empty())?;
        let alias = ALIASES.iter().find(|names| is_one_of(names, &name));
        Some(alias.and_then(|names| names.split(' ').next()).map_or(name, String::from))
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
            ("Cargo.toml", "[dependencies.serde]\nversion = \"1.2\" # was 1.1\n", "serde 1.2"),
            ("global.json", "{\"sdk\": {\n\"version\": \"8.0.1\"}}", "net 8.0.1"),
            (
                "Package.swift",
                "// swift-tools-version:5.9\nlet p = [.macOS(.v15)]",
                "swift 5.9+, macos 15+",
            ),
            (
                "build.gradle.kts",
                "jvmToolchain(21)\nval kotlinVersion = \"2.3.0\"",
                "java 21, kotlin 2.3.0",
            ),
            ("pom.xml", "<java.version>17</java.version>", "java 17"),
            ("go.mod", "go 1.22", "go 1.22+"),
            ("Gemfile", "gem \"rails\", \"~> 7.2\"", "rails 7.2+"),
        ] {
            assert_eq!(brief(in_manifest(&SourceFile::new(path, text.into()))), expected);
        }
    }
}
