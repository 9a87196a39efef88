//! What stands around a line: its neighbours, its conditions, its list and a mark of deprecation.

use std::ops::Range;

use super::assertion::Assertion;
use crate::code::{SourceFile, indentation};
use crate::domain::outlook::{MARK_DIGITS, Setting, UNKNOWN_DIGIT};

const NEIGHBOURS: usize = 4;

/// How far from a line its neighbours are looked for.
const REACH: usize = 400;

/// A statement that names this share of a list's items gives that list.
const LISTED_SHARE: f32 = 0.7;

const DEPRECATIONS: [&str; 9] = [
    "@deprecated",
    "@Deprecated",
    "Deprecated:",
    "DEPRECATED",
    "[deprecated",
    "[Obsolete",
    ", deprecated",
    "DeprecationWarning",
    ".. deprecated",
];

pub fn has_mark(marks: &str, mark: &str) -> bool {
    let agrees = |(kept, digit): (&u8, u8)| *kept == digit || char::from(*kept) == UNKNOWN_DIGIT;
    marks.as_bytes().chunks_exact(MARK_DIGITS).any(|each| each.iter().zip(mark.bytes()).all(agrees))
}

pub fn count_marks(marks: &str) -> usize {
    marks.len() / MARK_DIGITS
}

/// The line's list is recorded only if the assertion gives it in full.
pub fn setting_of(file: &SourceFile, line: usize, assertion: Option<&Assertion>) -> Setting {
    let marks = |lines: Vec<usize>| lines.into_iter().map(|line| file.mark(line)).collect();
    let mut items = file.list_items(line);
    if !assertion.is_some_and(|assertion| gives_list(assertion, file, &items)) {
        items.clear();
    }
    Setting {
        neighbours: marks(neighbours(file, &(line..line + 1), NEIGHBOURS)),
        conditions: marks(file.conditions(line)),
        items: marks(items),
        is_deprecated: deprecation(file, line).is_some(),
    }
}

/// An item is named by a mention that no other item has.
fn gives_list(assertion: &Assertion, file: &SourceFile, items: &[usize]) -> bool {
    let found: Vec<_> = items.iter().map(|&item| assertion.found_in(file.code_on(item))).collect();
    let (_, shared) =
        found.iter().fold((0, 0), |(seen, shared), has| (seen | has, shared | seen & has));
    let named = found.iter().filter(|has| **has & !shared != 0).count();
    named as f32 >= LISTED_SHARE * items.len() as f32 && (named > 1 || assertion.is_exclusive())
}

fn says_something(file: &SourceFile, line: usize) -> bool {
    file.code_on(line).contains(char::is_alphanumeric)
}

/// The nearest lines of code on each side.
pub fn neighbours(file: &SourceFile, lines: &Range<usize>, count: usize) -> Vec<usize> {
    let above = (lines.start.saturating_sub(REACH)..lines.start)
        .rev()
        .filter(|&line| says_something(file, line));
    let below = (lines.end..file.line_count().min(lines.end + REACH))
        .filter(|&line| says_something(file, line));
    above.take(count).chain(below.take(count)).collect()
}

pub fn speaks_of_deprecation(text: &str) -> bool {
    DEPRECATIONS.iter().any(|mark| text.contains(mark))
}

/// The line that marks the definition around this one as deprecated, if any does.
pub fn deprecation(file: &SourceFile, line: usize) -> Option<usize> {
    let first = file.symbol_around(&(line..line + 1)).map_or(line, |symbol| symbol.lines.start);
    let is_preamble = |above: &usize| {
        let code = file.code_on(*above);
        !file.line(*above).trim().is_empty()
            && (code.is_empty() || code.starts_with(['@', '[']) || code.starts_with("#["))
    };
    let opening = (first..file.line_count()).take_while(is_preamble).count() + first;
    let above = (first.saturating_sub(REACH)..opening).rev().take_while(is_preamble);
    let is_mark = |line: &usize| speaks_of_deprecation(file.line(*line));
    // Python says so in the first lines of the body.
    let body = (opening + 1..opening + 4)
        .take_while(|&below| indentation(file.line(below)) > indentation(file.line(opening)));
    above.chain(body.filter(|_| file.code_on(opening).starts_with("def "))).find(is_mark)
}
