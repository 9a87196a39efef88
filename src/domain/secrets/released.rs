//! What it takes to read what releases 0.1.0 and 0.2.0 stored. Nothing new is written by it.
//!
//! The rules are those of 0.1.0, which masked its pins by them and accepted its logs by them. So
//! they must never change, however wrong they are.

use std::borrow::Cow;
use std::ops::Range;
use std::sync::LazyLock;

use regex::bytes::{Regex, RegexBuilder};

use super::masking::{is_environment_file, mask_values, masked};

/// A word joiner and an invisible separator, which show as nothing and which no text has in a row.
const FUSE: &str = "\u{2060}\u{2063}";

struct Rule {
    /// Group 1 is the secret itself.
    pattern: &'static str,
    confirm: fn(&str) -> bool,
}

macro_rules! secret_name {
    () => {
        r"(?i:api[ _-]?key|(?:access|auth|refresh|api|bot)[ _-]?token|pass(?:word|wd|phrase)|(?:client|app|api|jwt)[ _-]?secret|secret[ _-]?(?:access[ _-]?)?key|private[ _-]?key)"
    };
}

const RULES: [Rule; 11] = [
    Rule {
        pattern: r"(-----BEGIN [A-Z0-9 ]*PRIVATE KEY[A-Z ]*-----(?:(?s:.)*?-----END [A-Z0-9 ]*PRIVATE KEY[A-Z ]*-----|(?:\s+[A-Za-z0-9+/=]{16,})*))",
        confirm: |_| true,
    },
    Rule {
        pattern: r"\b((?:AKIA|ASIA)[A-Z0-9]{16}\b|gh[pousr]_[A-Za-z0-9]{30,}|github_pat_\w{30,}|glpat-[\w-]{20,}|xox[abeprs]-[A-Za-z0-9-]{10,}|[sr]k_live_[A-Za-z0-9]{16,}|AIza[\w-]{35}|(?:npm|hf)_[A-Za-z0-9]{34,})",
        confirm: |_| true,
    },
    Rule {
        pattern: r"(?:^|[^\w-])(sk-[\w-]{20,})",
        // Words joined by dashes are a slug; a key has one long run.
        confirm: |value| value.split('-').any(|run| run.len() >= 16),
    },
    Rule { pattern: r"\b(eyJ[\w-]{8,}\.eyJ[\w-]{8,}\.[\w-]{8,})", confirm: |_| true },
    Rule {
        pattern: r#"://[^\s:/@"'<>]*:([^\s/@"']+)@[\w\[]"#,
        confirm: |value| !is_placeholder(value),
    },
    Rule {
        pattern: r"\b(?:Bearer|Basic) +([\w.~+/=-]{16,})",
        confirm: |value| has_digit(value) && !is_placeholder(value),
    },
    Rule {
        pattern: concat!(
            secret_name!(),
            r#"["']?\]?(?: *: *[&\w]+)? *(?::=|=>|[:=]) *(?:\(\s*)?["']([^\s"']{8,})["']"#
        ),
        confirm: |value| !is_placeholder(value) && !is_name(value),
    },
    Rule {
        pattern: concat!(
            secret_name!(),
            r"[ \t]*[:=][ \t]*([\w+/!@#$%^*~-][\w+/=.!@#$%^*~-]{11,}[(\[<:]?)"
        ),
        confirm: |value| {
            !value.ends_with(['(', '[', '<', ':']) && !is_placeholder(value) && !is_name(value)
        },
    },
    // A default, as in `getenv("API_KEY", "…")`; an XML element; a name and a value on two lines.
    Rule {
        pattern: concat!(
            secret_name!(),
            r#"(?:["'], *["']|>|["']?\s+value: *["']?)([^\s"'<]{8,})"#
        ),
        confirm: |value| has_digit(value) && !is_placeholder(value),
    },
    // In a constant, a phrase with spaces is a password and not a label for one.
    Rule {
        pattern: r#"(?:PASSWORD|PASSPHRASE|SECRET) *[:=] *["']([^"'\n]{8,})["']"#,
        confirm: |value| !is_placeholder(value) && !is_name(value),
    },
    Rule {
        pattern: r#"[A-Z]_(?:TOKEN|SECRET|KEY) *[:=] *["']?([A-Za-z0-9+/]{20,})"#,
        confirm: |value| has_digit(value),
    },
];

static PATTERNS: LazyLock<Vec<Regex>> = LazyLock::new(|| {
    let compile = |rule: &Rule| RegexBuilder::new(rule.pattern).unicode(false).build();
    RULES.iter().map(|rule| compile(rule).expect("the patterns are constants")).collect()
});

fn has_digit(value: &str) -> bool {
    value.bytes().any(|byte| byte.is_ascii_digit())
}

fn is_placeholder(value: &str) -> bool {
    let lower = value.to_ascii_lowercase();
    lower.starts_with(['$', '<', '{', '%', '[', '*', '.'])
        || lower.starts_with("your")
        || lower.bytes().all(|byte| byte == b'x')
        || matches!(
            lower.as_str(),
            "password" | "pass" | "passwd" | "secret" | "token" | "redacted"
        )
}

/// Whether the value reads as code that names a secret (`config.db_password`, `userPassword`).
fn is_name(value: &str) -> bool {
    let value = value.trim_end_matches('.');
    let humped = value
        .as_bytes()
        .windows(2)
        .any(|pair| pair[0].is_ascii_lowercase() && pair[1].is_ascii_uppercase());
    let wordy = value.bytes().all(|byte| byte.is_ascii_alphabetic() || b"._/".contains(&byte));
    let capitals = value.bytes().filter(u8::is_ascii_uppercase).count();
    wordy && (value.contains(['.', '_', '/']) || (humped && capitals * 4 <= value.len()))
}

fn secrets(text: &str) -> impl Iterator<Item = Range<usize>> {
    RULES.iter().zip(PATTERNS.iter()).flat_map(move |(rule, pattern)| {
        pattern.captures_iter(text.as_bytes()).filter_map(move |captures| {
            let value = captures.get(1)?.range();
            text.get(value.clone()).is_some_and(rule.confirm).then_some(value)
        })
    })
}

/// Whether 0.1.0 takes something in `text` for a secret.
pub fn objects_to(text: &str) -> bool {
    secrets(text).next().is_some()
}

/// `text` without the invisible characters that 0.2.0 put into the words that 0.1.0 objects to.
pub fn undefuse(text: &str) -> Cow<'_, str> {
    if text.contains(FUSE) { Cow::Owned(text.replace(FUSE, "")) } else { Cow::Borrowed(text) }
}

/// The text of the file at `path`, as 0.1.0 masked it. 0.2.0 masked an environment file so too.
pub fn mask_file<'a>(path: &str, text: &'a str) -> Cow<'a, str> {
    let masked = masked(text, secrets(text));
    if is_environment_file(path) { Cow::Owned(mask_values(&masked)) } else { masked }
}
