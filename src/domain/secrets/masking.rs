//! What takes a secret's place. It is the same in every version, since pins are compared by it.

use std::borrow::Cow;
use std::ops::Range;

use super::finding::leading;
use crate::domain::id::digest;

const MASK_OPENING: &str = "[secret:";

/// Whether `text` has been through masking and lost something to it.
pub fn is_masked(text: &str) -> bool {
    text.contains(MASK_OPENING)
}

/// `text` up to its first stand-in.
pub fn before_masks(text: &str) -> &str {
    text.split(MASK_OPENING).next().unwrap_or(text)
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
    let mut secrets: Vec<_> = secrets.collect();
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
        masked.push_str(
            &text[range.clone()].split('\n').map(stand_in).collect::<Vec<_>>().join("\n"),
        );
        copied = range.end;
    }
    masked.push_str(&text[copied..]);
    Cow::Owned(masked)
}

/// `text` with a stand-in for all that follows the first `=` of each line.
pub fn mask_values(text: &str) -> String {
    let mask_value = |line: &str| match line.split_once('=') {
        Some((key, value)) if !value.trim().is_empty() => format!("{key}={}", stand_in(value)),
        _ => line.to_owned(),
    };
    text.split('\n').map(mask_value).collect::<Vec<_>>().join("\n")
}

/// `text` with its stand-ins numbered, for a report. A digest would let a reader test a guess.
pub fn without_digests(text: &str) -> String {
    let mut pieces = text.split(MASK_OPENING);
    let mut numbered = pieces.next().unwrap_or_default().to_owned();
    let mut seen = Vec::new();
    for piece in pieces {
        let digest = leading(piece, |c| c.is_ascii_hexdigit());
        if !seen.contains(&digest) {
            seen.push(digest);
        }
        let number = seen.iter().take_while(|other| **other != digest).count() + 1;
        numbered += &format!("{MASK_OPENING}{number}{}", &piece[digest.len()..]);
    }
    numbered
}
