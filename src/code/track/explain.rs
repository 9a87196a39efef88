//! Saying what happened to cited code, in words that a person can act on.

use std::ops::Range;

use imara_diff::{Algorithm, Diff, InternedInput};

use super::exact::Pinned;
use super::scoring::last_name;
use crate::code::language::{Class, SourceFile, Token};
use crate::domain::citation::{Pin, Verdict, place};
use crate::domain::diff::{Side, unified};
use crate::domain::vocabulary::CitationState;

/// An edit of up to this many characters is quoted in the reason.
const MAX_QUOTED_CHARS: usize = 40;

pub fn missing(pin: &Pin, file: Option<&SourceFile>) -> Verdict {
    let symbol = pin.symbol.as_deref();
    let still_has = |file: &SourceFile, name: &str| {
        file.symbols().iter().any(|symbol| last_name(&symbol.name) == last_name(name))
    };
    let reason = match (file, symbol) {
        (None, _) => "the file is gone, and the code was not found elsewhere".into(),
        (Some(file), Some(name)) if still_has(file, name) => {
            format!("the code is no longer in `{name}`, and was not found elsewhere")
        }
        (Some(_), Some(name)) => format!("`{name}` is gone, and was not found elsewhere"),
        (Some(_), None) => "the code is no longer in the file, and was not found elsewhere".into(),
    };
    Verdict {
        diff: diff(pin, &pin.path, 0, &[]),
        ..Verdict::in_place(pin, CitationState::Missing, reason)
    }
}

/// The reason and the diff, both with secrets masked.
pub fn changed(
    pinned: &Pinned,
    file: &SourceFile,
    lines: &Range<usize>,
) -> (String, Option<String>) {
    let (pin, file) = (pinned.pin, file.masked());
    let (old, new) = (pinned.fragment.tokens(&pinned.lines), file.tokens(lines));
    let all_are = |tokens: &[Token], class| tokens.iter().all(|token| token.class == class);
    let became = |class| !new.is_empty() && all_are(new, class) && !all_are(old, class);
    let edit = if became(Class::Comment) {
        "it is now commented out".into()
    } else if became(Class::String) {
        "it is now inside a string".into()
    } else {
        small_edit(&pinned.fragment, old, file, new).unwrap_or_else(|| "the code was edited".into())
    };
    let reason = if file.path == pin.path {
        edit
    } else {
        format!("{edit}, and it moved from {}", place(&pin.path, pin.lines))
    };
    (reason, diff(pin, &file.path, lines.start, &file.lines(lines.clone()).collect::<Vec<_>>()))
}

/// "`300` became `3000`", if the edit is that small.
fn small_edit(
    old_file: &SourceFile,
    old: &[Token],
    new_file: &SourceFile,
    new: &[Token],
) -> Option<String> {
    let mut input = InternedInput::default();
    input.update_before(old.iter().map(|token| old_file.spelling(token)));
    input.update_after(new.iter().map(|token| new_file.spelling(token)));
    let diff = Diff::compute(Algorithm::Myers, &input);
    let mut hunks = diff.hunks();
    let Some(hunk) = hunks.next() else {
        return Some("its layout changed in a way that matters".into());
    };
    let quoted = |file: &SourceFile, tokens: &[Token], range: Range<u32>| {
        let tokens = &tokens[range.start as usize..range.end as usize];
        let text = tokens
            .first()
            .zip(tokens.last())
            .map_or("", |(first, last)| &file.text[first.bytes.start..last.bytes.end]);
        (text.chars().count() <= MAX_QUOTED_CHARS && !text.contains(['\n', '`']))
            .then(|| text.to_owned())
    };
    match (
        quoted(old_file, old, hunk.before)?.as_str(),
        quoted(new_file, new, hunk.after)?.as_str(),
    ) {
        _ if hunks.next().is_some() => None,
        ("", added) => Some(format!("`{added}` was added")),
        (removed, "") => Some(format!("`{removed}` was removed")),
        (old, new) => Some(format!("`{old}` became `{new}`")),
    }
}

/// A unified diff from the pinned lines to `present`, numbered as in their files.
fn diff(pin: &Pin, path: &str, first: usize, present: &[&str]) -> Option<String> {
    let pinned: Vec<&str> = pin.text.iter().map(String::as_str).collect();
    let skipped = pin.lines.map_or(0, |lines| lines.indices().start);
    unified(
        Side { path: &pin.path, skipped, lines: &pinned },
        Side { path, skipped: first, lines: present },
    )
}
