//! What takes a secret's place. It is the same in every version, since pins are compared by it.

use std::borrow::Cow;
use std::ops::Range;

use crate::domain::id::digest;

const MASK_OPENING: &str = "[secret:";

/// Whether `text` has been through masking and lost something to it.
pub fn is_masked(text: &str) -> bool {
    text.contains(MASK_OPENING)
}

/// Whether `at` is where the digest of a stand-in begins.
pub fn is_digest_at(text: &str, at: usize) -> bool {
    text[..at].ends_with(MASK_OPENING)
}

pub fn stand_in(secret: &str) -> String {
    format!("{MASK_OPENING}{}]", digest(&[secret.trim()]))
}

pub fn is_environment_file(path: &str) -> bool {
    let name = path.rsplit('/').next().unwrap_or(path);
    name.starts_with(".env") || name.ends_with(".env")
}

/// `text` with a stand-in for each line of each secret. Secrets that overlap count as one.
pub fn masked(text: &str, secrets: impl Iterator<Item = Range<usize>>) -> Cow<'_, str> {
    let mut secrets = Vec::from_iter(secrets);
    if secrets.is_empty() {
        return Cow::Borrowed(text);
    }
    secrets.sort_by_key(|range| range.start);
    secrets.dedup_by(|next, kept| {
        let overlaps = next.start < kept.end;
        if overlaps {
            kept.end = kept.end.max(next.end);
        }
        overlaps
    });
    let (mut masked, mut copied) = (String::with_capacity(text.len()), 0);
    for range in secrets {
        masked.push_str(&text[copied..range.start]);
        masked.push_str(&Vec::from_iter(text[range.clone()].split('\n').map(stand_in)).join("\n"));
        copied = range.end;
    }
    masked.push_str(&text[copied..]);
    Cow::Owned(masked)
}
