//! Citations that a note spells out as a path, a line and a snippet.
//!
//! Unlike a mention, such a citation is kept even if its code cannot be found: that it is broken is
//! what its owner wants to hear.

use std::sync::Arc;

use super::pinning::lines_with_snippet;
use super::snapshot::Snapshot;
use crate::code::language::{Class, SourceFile};
use crate::domain::citation::{Pin, Span, Verdict};
use crate::domain::reference::{Part, Reference};
use crate::domain::vocabulary::CitationState;

impl Snapshot<'_> {
    /// Pins it in this snapshot, or failing that as it is today. The flag says whether that was in the past.
    pub fn pin_declared(self, reference: &Reference) -> (Pin, bool) {
        let typed = reference.path.replace('\\', "/");
        let path = self.checkout().within(&self.checkout().root().join(&typed)).unwrap_or(typed);
        let (part, snippet) = (&reference.part, reference.snippet.as_deref());
        let lines = if let Part::Lines(lines) = part { Some(*lines) } else { None };
        let pin_in = |snapshot: Snapshot| {
            let is_datable = !snapshot.is_present() || snippet.is_none();
            let as_given = is_datable.then(|| snapshot.pin(&path, part, snippet).ok()).flatten();
            // A snippet that is elsewhere in the file had moved before history begins.
            let moved = || {
                let found = place_of(&*snapshot.file(&path)?, snippet?, lines)?;
                snapshot.pin(&path, &Part::Lines(found), snippet).ok()
            };
            Some((as_given.or_else(moved)?, !snapshot.is_present()))
        };
        pin_in(self).or_else(|| pin_in(Snapshot::present(self.tracker))).unwrap_or_else(|| {
            let symbol = if let Part::Symbol(name) = part { Some(name.clone()) } else { None };
            let unseen = *part != Part::Whole || snippet.is_some();
            let lines = lines.or(unseen.then_some(Span { first: 1, last: 1 }));
            let snippet = snippet.map(str::to_owned).or(symbol.clone());
            let text = snippet.iter().cloned().collect();
            let pin =
                Pin { path: path.clone(), lines, symbol, snippet, text, unseen, ..Pin::default() };
            (pin.into_new_citation(), false)
        })
    }
}

/// Where a snippet stands as the code that it was: at `lines`, or else at its only place. With no
/// history to compare, `300` must not be taken for the start of `3000`, nor a comment for code.
fn place_of(file: &SourceFile, snippet: &str, lines: Option<Span>) -> Option<Span> {
    let is_word = |c: char| c.is_alphanumeric() || c == '_';
    let ends = snippet.split_whitespace().next().zip(snippet.split_whitespace().next_back())?;
    let is_itself = |found: &std::ops::Range<usize>| {
        let text = file.lines(found.clone()).collect::<Vec<_>>().join("\n");
        let is_whole = |word: &str, at_end: bool| {
            text.match_indices(word).any(|(at, _)| {
                if at_end {
                    !(word.ends_with(is_word) && text[at + word.len()..].starts_with(is_word))
                } else {
                    !(word.starts_with(is_word) && text[..at].ends_with(is_word))
                }
            })
        };
        let tokens = file.tokens(found);
        let is_commented_out = snippet.contains(['=', '(', '{'])
            && !text.trim_start().starts_with(ends.0)
            && !tokens.is_empty()
            && tokens.iter().all(|token| token.class == Class::Comment);
        is_whole(ends.0, false) && is_whole(ends.1, true) && !is_commented_out
    };
    let at = |lines: Option<Span>| {
        lines_with_snippet(file, snippet, lines.map(Span::indices)).ok().filter(is_itself)
    };
    lines.and_then(|_| at(lines)).or_else(|| at(None)).map(|found| Span::of(&found))
}

/// All that can be asked of a pin whose code was never seen is whether its snippet is there now.
pub(super) fn check_unseen(pin: &Pin, lines: Span, file: Option<&Arc<SourceFile>>) -> Verdict {
    let missing = |reason: String| Verdict::in_place(pin, CitationState::Missing, reason);
    let Some(file) = file else { return missing("the file is gone".into()) };
    let found = pin
        .snippet
        .as_ref()
        .filter(|_| pin.symbol.is_none())
        .and_then(|snippet| place_of(file, snippet, Some(lines)));
    match (found, &pin.symbol, &pin.snippet) {
        (Some(found), ..) if found == lines => Verdict::intact(pin),
        (Some(found), ..) => {
            Verdict { state: CitationState::Moved, lines: Some(found), ..Verdict::intact(pin) }
        }
        (_, Some(name), _) => missing(format!("the file does not define `{name}`")),
        _ if lines.last as usize > file.line_count() => missing(format!(
            "line {} is past the end of the file, which has {} lines",
            lines.last,
            file.line_count()
        )),
        (.., Some(snippet)) => Verdict::in_place(
            pin,
            CitationState::Changed,
            format!("the snippet `{snippet}` is not there"),
        ),
        _ => missing("those lines were not there when it was cited".into()),
    }
}
