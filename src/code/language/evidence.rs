//! Which files can bear a statement out.

use super::keys::parts;
use super::syntax::{Feature, Purpose, Syntax};

/// What is larger than this, or has longer lines, was not written by hand.
const MAX_FILE_BYTES: usize = 1 << 20;
const MAX_MEAN_LINE_BYTES: usize = 300;

/// Folders of what was brought in or generated, and of forms that are prose in all but name.
const NOT_CODE: [&str; 7] =
    [".engmem", "node_modules", "vendor", "third_party", "dist", "__snapshots__", "ISSUE_TEMPLATE"];
const GENERATED: [&str; 12] = [
    ".lock",
    "lock.json",
    "lock.yaml",
    ".sum",
    ".map",
    ".min.js",
    ".snap",
    ".svg",
    ".jsonl",
    ".log",
    ".csv",
    ".patch",
];
const OTHER_PROSE: [&str; 9] = [
    ".mdc",
    ".adoc",
    ".asciidoc",
    ".org",
    ".tour",
    ".cursorrules",
    ".windsurfrules",
    ".clinerules",
    "README",
];
const FOR_TESTS: [&str; 14] = [
    "test",
    "tests",
    "spec",
    "specs",
    "fixture",
    "fixtures",
    "testdata",
    "example",
    "examples",
    "sample",
    "samples",
    "playground",
    "template",
    "docs",
];

pub fn is_prose(path: &str) -> bool {
    Syntax::of(path).purpose == Purpose::Prose || OTHER_PROSE.iter().any(|it| path.ends_with(it))
}

/// Whether a file can bear a statement out. Documents repeat claims, and outlive them.
pub fn is_evidence(path: &str) -> bool {
    if is_prose(path) {
        return false;
    }
    let name = path.rsplit('/').next().unwrap_or(path);
    !["LICENSE", "NOTICE", "AUTHORS", "CHANGE", ".env"].iter().any(|start| name.starts_with(start))
        && !GENERATED.iter().any(|ending| path.ends_with(ending))
        && !path.split('/').any(|folder| NOT_CODE.contains(&folder))
}

/// Whether it only tries or shows the code. Workflows are often named after the tests that they run.
pub fn is_sideline(path: &str) -> bool {
    // `com.example` is a package like any other.
    let path = path.replace("com/example", "").replace("org/example", "");
    let words = path.split(|c: char| !c.is_alphanumeric()).flat_map(parts);
    !path.starts_with('.')
        && words
            .into_iter()
            .any(|word| FOR_TESTS.iter().any(|each| each.eq_ignore_ascii_case(word)))
}

/// Whether it is a step in a database's past, which keeps the names of its own time for ever.
pub fn is_migration(path: &str) -> bool {
    let mut folders = path.split('/').rev().skip(1).map(str::to_lowercase);
    folders.any(|it| ["migrations", "migrate", "migration", "alembic"].contains(&it.as_str()))
}

pub fn is_handwritten(text: &str) -> bool {
    text.len() <= MAX_FILE_BYTES
        && text.len()
            <= MAX_MEAN_LINE_BYTES * (memchr::memchr_iter(b'\n', text.as_bytes()).count() + 8)
}

/// Whether it is code in a known language, whose comments and strings can be told from the rest.
pub fn is_program(path: &str) -> bool {
    let syntax = Syntax::of(path);
    syntax.purpose == Purpose::Code && !syntax.has(Feature::Guesswork)
}
