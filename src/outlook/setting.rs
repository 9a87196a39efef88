//! What stands around a line: its neighbours, its conditions, its list and a mark of deprecation.

use std::ops::Range;

use super::terms::Terms;
use crate::code::{Class, SourceFile, indentation};
use crate::domain::id::digest;
use crate::domain::outlook::{MARK_DIGITS, Setting, UNKNOWN_DIGIT};
use crate::domain::secrets;

const NEIGHBOURS: usize = 4;

/// How far above a line its headers are looked for.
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

/// A line's code, without its comments. In prose, all of it.
pub fn code_on(file: &SourceFile, line: usize) -> &str {
    let mut code =
        file.tokens(&(line..line + 1)).iter().filter(|token| token.class != Class::Comment);
    code.next().map_or("", |first| {
        &file.text[first.bytes.start..code.next_back().unwrap_or(first).bytes.end]
    })
}

/// The same for two layouts of a line, and for two values of a secret in it.
pub fn mark_of(file: &SourceFile, line: usize) -> String {
    let masked = secrets::mask_file(&file.path, code_on(file, line));
    let code = secrets::mask_random(&secrets::without_digests(&masked));
    let plain = code.replace(|c: char| c.is_whitespace() || "\"'`,;{}".contains(c), "");
    digest(&[&plain])[..MARK_DIGITS].to_owned()
}

pub fn has_mark(marks: &str, mark: &str) -> bool {
    let agrees = |(kept, digit): (&u8, u8)| *kept == digit || char::from(*kept) == UNKNOWN_DIGIT;
    marks.as_bytes().chunks_exact(MARK_DIGITS).any(|each| each.iter().zip(mark.bytes()).all(agrees))
}

pub fn count_marks(marks: &str) -> usize {
    marks.len() / MARK_DIGITS
}

pub fn setting_of(file: &SourceFile, line: usize, terms: &Terms) -> Setting {
    let marks = |lines: Vec<usize>| lines.into_iter().map(|line| mark_of(file, line)).collect();
    let items = file.list_items(line);
    let found: Vec<_> = items.iter().map(|&item| terms.found_in(code_on(file, item))).collect();
    // An item is named by a term that no other item has.
    let others = |own: usize| {
        found
            .iter()
            .enumerate()
            .filter(|(other, _)| *other != own)
            .fold(0, |set, (_, has)| set | has)
    };
    let named = (0..found.len()).filter(|&item| found[item] & !others(item) != 0).count();
    let is_listed =
        named as f32 >= LISTED_SHARE * items.len() as f32 && (named > 1 || terms.is_exclusive);
    Setting {
        neighbours: marks(neighbours(file, &(line..line + 1), NEIGHBOURS)),
        conditions: marks(file.conditions(line)),
        items: if is_listed { marks(items) } else { String::new() },
        is_deprecated: deprecation(file, line).is_some(),
    }
}

fn says_something(file: &SourceFile, line: usize) -> bool {
    code_on(file, line).contains(char::is_alphanumeric)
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

/// The lines that open the blocks around this one, innermost first, as indentation shows them.
pub fn headers(file: &SourceFile, line: usize) -> impl Iterator<Item = usize> {
    let mut depth = indentation(file.line(line));
    (line.saturating_sub(REACH)..line).rev().filter(move |&above| {
        let own = indentation(file.line(above));
        let opens =
            own < depth && says_something(file, above) && !code_on(file, above).starts_with('#');
        depth = if opens { own } else { depth };
        opens
    })
}

pub fn speaks_of_deprecation(text: &str) -> bool {
    DEPRECATIONS.iter().any(|mark| text.contains(mark))
}

/// The line that marks the definition around this one as deprecated, if any does.
pub fn deprecation(file: &SourceFile, line: usize) -> Option<usize> {
    let first = file.symbol_around(&(line..line + 1)).map_or(line, |symbol| symbol.lines.start);
    let is_preamble = |above: &usize| {
        let code = code_on(file, *above);
        !file.line(*above).trim().is_empty()
            && (code.is_empty() || code.starts_with(['@', '[']) || code.starts_with("#["))
    };
    let opening = (first..file.line_count()).take_while(is_preamble).count() + first;
    let above = (first.saturating_sub(REACH)..opening).rev().take_while(is_preamble);
    let is_mark = |line: &usize| speaks_of_deprecation(file.line(*line));
    // Python says so in the first lines of the body.
    let body = (opening + 1..opening + 4)
        .take_while(|&below| indentation(file.line(below)) > indentation(file.line(opening)));
    above.chain(body.filter(|_| code_on(file, opening).starts_with("def "))).find(is_mark)
}
