//! The one detector of credentials: it refuses them in what people write and masks them in code.
//!
//! The rules are our own, and need no compiling. The crates that carry gitleaks' rules are 0.1
//! releases or wrappers of a program, and compile about 200 patterns in every process.

mod bare;
mod finding;
mod logins;
mod masking;
mod named;
mod names;
mod prefixed;
mod randomness;
pub mod released;
#[cfg(test)]
mod tests;
mod traces;
mod value;

use std::borrow::Cow;

use finding::Finding;
pub use masking::{before_masks, is_masked, without_digests};
use masking::{is_digest_at, is_environment_file, mask_values, masked, stand_in};

/// Where several begin at one place, the rule that knows most about it comes first.
fn findings(text: &str) -> impl Iterator<Item = Finding> {
    let all = prefixed::find(text).chain(logins::find(text)).chain(named::find(text));
    all.chain(bare::find(text)).filter(|finding| !is_digest_at(text, finding.bytes.start))
}

/// The secrets in what a person has written.
fn secrets(text: &str) -> impl Iterator<Item = Finding> {
    let is_harmless = move |finding: &Finding| {
        finding.looks_like == bare::LOOKS_LIKE && traces::is_symbol_or_path(text, &finding.bytes)
    };
    findings(text).filter(move |finding| finding.is_sure && !is_harmless(finding))
}

/// What the first secret in `text` looks like, and its line.
pub fn first(text: &str) -> Option<(&'static str, usize)> {
    let first = secrets(text).min_by_key(|secret| secret.bytes.start)?;
    Some((first.looks_like, text[..first.bytes.start].matches('\n').count() + 1))
}

/// Replaces each secret by a digest of it, so that different values stay different, and keeps
/// the number of lines.
pub fn mask(text: &str) -> Cow<'_, str> {
    masked(text, secrets(text).map(|secret| secret.bytes))
}

/// Masks code. It spares no name that only looks random, since stored pins are compared with it.
pub fn mask_code(text: &str) -> Cow<'_, str> {
    masked(text, findings(text).filter(|finding| finding.is_sure).map(|secret| secret.bytes))
}

/// Masks the text of the file at `path`. In an environment file every value counts as a secret.
pub fn mask_file<'a>(path: &str, text: &'a str) -> Cow<'a, str> {
    if is_environment_file(path) {
        Cow::Owned(mask_values(&mask_code(text)))
    } else {
        mask_code(text)
    }
}

/// Masks what might be a password, and what looks random: for lines that nobody chose to share.
pub fn mask_unchosen(line: &str) -> String {
    mask_random(&masked(line, findings(line).map(|finding| finding.bytes)))
}

/// Masks what looks random, whatever it is called.
pub fn mask_random(line: &str) -> String {
    let is_in_value = |c: char| c.is_ascii_alphanumeric() || "+/=_-".contains(c);
    let mut masked = String::with_capacity(line.len());
    for run in line.split_inclusive(|c| !is_in_value(c)) {
        let (value, rest) = run.split_at(run.trim_end_matches(|c| !is_in_value(c)).len());
        if randomness::may_be_random(value) {
            masked += &stand_in(value);
        } else {
            masked += value;
        }
        masked += rest;
    }
    masked
}
