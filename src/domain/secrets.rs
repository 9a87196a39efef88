//! The one detector of credentials: it refuses them in what people write and masks them in code.

use std::borrow::Cow;
use std::ops::Range;
use std::sync::LazyLock;

use regex::bytes::{Regex, RegexBuilder};

use super::id::digest;

const MASK_OPENING: &str = "[secret:";

struct Rule {
    name: &'static str,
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
        name: "a private key",
        pattern: r"(-----BEGIN [A-Z0-9 ]*PRIVATE KEY[A-Z ]*-----(?:(?s:.)*?-----END [A-Z0-9 ]*PRIVATE KEY[A-Z ]*-----|(?:\s+[A-Za-z0-9+/=]{16,})*))",
        confirm: |_| true,
    },
    Rule {
        name: "an access token",
        pattern: r"\b((?:AKIA|ASIA)[A-Z0-9]{16}\b|gh[pousr]_[A-Za-z0-9]{30,}|github_pat_\w{30,}|glpat-[\w-]{20,}|xox[abeprs]-[A-Za-z0-9-]{10,}|[sr]k_live_[A-Za-z0-9]{16,}|AIza[\w-]{35}|(?:npm|hf)_[A-Za-z0-9]{34,})",
        confirm: |_| true,
    },
    Rule {
        name: "an API key",
        pattern: r"(?:^|[^\w-])(sk-[\w-]{20,})",
        // Words joined by dashes are a slug; a key has one long run.
        confirm: |value| value.split('-').any(|run| run.len() >= 16),
    },
    Rule {
        name: "a JSON web token",
        pattern: r"\b(eyJ[\w-]{8,}\.eyJ[\w-]{8,}\.[\w-]{8,})",
        confirm: |_| true,
    },
    Rule {
        name: "a password in a URL",
        pattern: r#"://[^\s:/@"'<>]*:([^\s/@"']+)@[\w\[]"#,
        confirm: |value| !is_placeholder(value),
    },
    Rule {
        name: "an authorization header",
        pattern: r"\b(?:Bearer|Basic) +([\w.~+/=-]{16,})",
        confirm: |value| has_digit(value) && !is_placeholder(value),
    },
    Rule {
        name: "a password or key",
        pattern: concat!(
            secret_name!(),
            r#"["']?\]?(?: *: *[&\w]+)? *(?::=|=>|[:=]) *(?:\(\s*)?["']([^\s"']{8,})["']"#
        ),
        confirm: |value| !is_placeholder(value) && !is_name(value),
    },
    Rule {
        name: "a password or key",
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
        name: "a password or key",
        pattern: concat!(
            secret_name!(),
            r#"(?:["'], *["']|>|["']?\s+value: *["']?)([^\s"'<]{8,})"#
        ),
        confirm: |value| has_digit(value) && !is_placeholder(value),
    },
    // In a constant, a phrase with spaces is a password and not a label for one.
    Rule {
        name: "a password or key",
        pattern: r#"(?:PASSWORD|PASSPHRASE|SECRET) *[:=] *["']([^"'\n]{8,})["']"#,
        confirm: |value| !is_placeholder(value) && !is_name(value),
    },
    Rule {
        name: "a password or key",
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

/// Every secret in `text`, in order and without overlaps.
fn secrets(text: &str) -> Vec<(Range<usize>, &'static str)> {
    let mut found = Vec::new();
    for (rule, pattern) in RULES.iter().zip(PATTERNS.iter()) {
        let values = pattern.captures_iter(text.as_bytes()).filter_map(|captures| captures.get(1));
        let confirmed = values.filter(|value| text.get(value.range()).is_some_and(rule.confirm));
        found.extend(confirmed.map(|value| (value.range(), rule.name)));
    }
    found.sort_by_key(|(range, _)| range.start);
    found.dedup_by(|(next, _), (kept, _)| {
        let overlaps = next.start < kept.end;
        if overlaps {
            kept.end = kept.end.max(next.end);
        }
        overlaps
    });
    found
}

/// What the first secret in `text` looks like, and its line.
pub fn first(text: &str) -> Option<(&'static str, usize)> {
    let (range, name) = secrets(text).into_iter().next()?;
    Some((name, text[..range.start].matches('\n').count() + 1))
}

/// Replaces each secret by a digest of it, so that different values stay different, and keeps
/// the number of lines.
pub fn mask(text: &str) -> Cow<'_, str> {
    let found = secrets(text);
    if found.is_empty() {
        return Cow::Borrowed(text);
    }
    let (mut masked, mut copied) = (String::with_capacity(text.len()), 0);
    for (range, _) in found {
        masked.push_str(&text[copied..range.start]);
        let lines: Vec<String> = text[range.clone()].split('\n').map(stand_in).collect();
        masked.push_str(&lines.join("\n"));
        copied = range.end;
    }
    masked.push_str(&text[copied..]);
    Cow::Owned(masked)
}

/// Masks the text of the file at `path`. In an environment file every value counts as a secret.
pub fn mask_file<'a>(path: &str, text: &'a str) -> Cow<'a, str> {
    let name = path.rsplit('/').next().unwrap_or(path);
    let masked = mask(text);
    if !(name.starts_with(".env") || name.ends_with(".env")) {
        return masked;
    }
    let mask_value = |line: &str| match line.split_once('=') {
        Some((key, value)) if !value.trim().is_empty() => format!("{key}={}", stand_in(value)),
        _ => line.to_owned(),
    };
    Cow::Owned(masked.split('\n').map(mask_value).collect::<Vec<_>>().join("\n"))
}

/// Masks what looks random too, whatever it is called: for lines that nobody chose to share.
pub fn mask_random(line: &str) -> String {
    let is_in_value = |c: char| c.is_ascii_alphanumeric() || "+/=_-".contains(c);
    let runs = line
        .split_inclusive(|c| !is_in_value(c))
        .map(|run| run.split_at(run.trim_end_matches(|c| !is_in_value(c)).len()));
    runs.map(
        |(value, rest)| {
            if looks_random(value) { stand_in(value) + rest } else { [value, rest].concat() }
        },
    )
    .collect()
}

/// In words, a letter seldom gives way to a digit or a capital, and never every other time.
fn looks_random(value: &str) -> bool {
    let class = |c: &u8| (c.is_ascii_digit(), c.is_ascii_uppercase());
    let letters = Vec::from_iter(value.bytes().filter(u8::is_ascii_alphanumeric));
    let turns = letters
        .windows(2)
        .filter(|pair| {
            class(&pair[0]) != class(&pair[1])
                && !(pair[0].is_ascii_uppercase() && pair[1].is_ascii_lowercase())
        })
        .count();
    let longest_run = value.split(['/', '_', '-', '=', '+']).map(str::len).max().unwrap_or(0);
    let vowels = letters.iter().filter(|letter| b"aeiouyAEIOUY".contains(letter)).count();
    let is_hex = letters.len() >= 16 && letters.iter().all(u8::is_ascii_hexdigit);
    is_hex
        || longest_run >= 10 && turns * 4 > letters.len()
        || longest_run >= 16 && vowels * 4 < letters.len()
}

/// Whether `text` has been through masking and lost something to it.
pub fn is_masked(text: &str) -> bool {
    text.contains(MASK_OPENING)
}

fn stand_in(secret: &str) -> String {
    format!("{MASK_OPENING}{}]", digest(&[secret.trim()]))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn what_looks_random_is_masked_and_names_are_not() {
        for value in [
            "9f86d081884c7d659a2feaa0",
            "x7Kq2mZp9LwT",
            "123e4567-e89b-12d3-a456-426614174000",
            "QmFzZTY0IHRleHQ9PQ==",
            "zxqkvbtrwplmdsgh",
        ] {
            let masked = mask_random(&format!("SALT = \"{value}\";"));
            assert!(
                masked.starts_with("SALT = \"[secret:") && masked.ends_with("]\";"),
                "{masked}"
            );
        }
        let plain = "replaceTLSServername(X25519MLKEM, github.com/mholt/acmez/v2, MAX_RETRY_COUNT_2, ubuntu-22.04)";
        assert_eq!(mask_random(plain), plain);
    }

    #[test]
    fn credentials_are_found_and_masked() {
        let filler = "a1B2c3D4e5".repeat(4);
        for (before, secret, after) in [
            ("use ", format!("ghp_{filler}"), " for CI"),
            ("", format!("github_pat_{filler}"), ""),
            ("key=", format!("sk-proj-{filler}"), "."),
            ("id ", format!("AKIA{}", "Q7".repeat(8)), ""),
            ("", format!("eyJ{filler}.eyJ{filler}.{filler}"), ""),
            ("postgres://u:", "pw".into(), "@localhost/db"),
            ("redis://:", "hunter2".into(), "@cache"),
            ("Authorization: Bearer ", filler.clone(), ""),
            ("\"Authorization\": \"Basic ", filler.clone(), "\""),
            ("os.environ[\"API_KEY\"] = \"", filler.clone(), "\""),
            ("getenv(\"API_KEY\", \"", filler.clone(), "\")"),
            ("API_TOKEN = (\n    \"", filler.clone(), "\"\n)"),
            ("SLACK_TOKEN=", filler.clone(), ""),
            ("DB_PASSWORD = \"", "correct horse battery".into(), "\""),
            ("- name: DB_PASSWORD\n  value: ", filler.clone(), ""),
            ("<password>", filler.clone(), "</password>"),
            ("then set DB_PASSWORD=", "correcthorsebattery".into(), " and restart"),
            ("{\"apiKey\": \"", "9f8e7d6c5b".into(), "\"}"),
            ("const API_KEY: &str = \"", "9f8e7d6c5b".into(), "\";"),
            ("export AWS_SECRET_ACCESS_KEY=", filler.clone(), ""),
            (
                "-----BEGIN RSA PRIVATE KEY-----\n",
                filler.clone(),
                "\n-----END RSA PRIVATE KEY-----",
            ),
            ("-----BEGIN PRIVATE KEY-----\n", filler.clone(), ""),
        ] {
            let text = format!("{before}{secret}{after}");
            assert!(first(&text).is_some(), "{text}");
            assert!(!mask(&text).contains(&secret), "{text}");
            assert_eq!(mask(&text).lines().count(), text.lines().count());
            assert_eq!(first(&mask(&text)), None, "{text}");
        }
    }

    #[test]
    fn look_alikes_are_left_alone() {
        for text in [
            "fixed in 3f2a9c0d5e7b41a68c9d0e1f2a3b4c5d6e7f8091",
            "see task-0123456789abcdef0123456789 and risk-assessment-for-the-billing-job",
            "sk-learn-based-anomaly-detector",
            "https://user:password@example.com and postgres://app:${DB_PASS}@db",
            "http://localhost:8080/users/@me",
            "password = form.passwordField.value",
            "api_key: os.environ['API_KEY']",
            "let password = read_password2_from(terminal);",
            "API_KEY=<your key here>",
            "The password: must be rotated every ninety days.",
        ] {
            assert_eq!(first(text), None, "{text}");
        }
    }

    #[test]
    fn masking_keeps_different_values_different() {
        assert_ne!(mask("postgres://u:one@db"), mask("postgres://u:two@db"));
        assert_ne!(mask_file(".env", "PORT=1"), mask_file(".env", "PORT=2"));
        assert!(!mask_file("app/.env.local", "DB=hunter2").contains("hunter2"));
    }
}
