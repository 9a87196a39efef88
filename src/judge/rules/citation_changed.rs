//! Cited lines that a statement means as a whole have changed, or a line that bears on it has joined them.

use std::collections::BTreeMap;
use std::ops::Range;

use crate::code::{Line, Piece, SourceFile, fragment, indentation, is_handwritten, views};
use crate::domain::citation::Pin;
use crate::domain::outlook::Sign;
use crate::domain::sketch::sketch;
use crate::domain::vocabulary::{Outlook, SignKind};
use crate::judge::assertion::Assertion;
use crate::judge::edit::NEARBY;
use crate::judge::sign::{Rule, quoted};

const RULE: Rule = Rule("citation-changed");

/// The weight of mentions that an added line must have. Those that no cited line had count twice.
const LEAST_BEARING: f32 = 4.0;

/// A line that is this like an old one was not added.
const MERELY_EDITED: f32 = 0.6;

/// With `assertions`, only an added line that has much to do with them counts.
pub fn check(
    pin: &Pin,
    file: &SourceFile,
    lines: &Range<usize>,
    assertions: Option<&[Assertion]>,
) -> Option<Sign> {
    let sign =
        |text, line| RULE.sign(SignKind::Edited, Outlook::Doubtful, text).at(&file.path, line);
    let Some(assertions) = assertions else {
        return Some(sign("the cited code has changed".into(), lines.start));
    };
    let file = file.masked();
    let own = Line::all(pin.text.iter().map(String::as_str));
    let around: Vec<_> = pin.surroundings().neighbours().map(|it| Line::of_sketch(it)).collect();
    let is_unlike =
        |old: &[Line], new: &Line| old.iter().all(|it| it.likeness(new) < MERELY_EDITED);
    let is_added = |line: &&Line| {
        (lines.start.saturating_sub(NEARBY)..lines.end + NEARBY).contains(&line.number)
            && is_unlike(&own, line)
            && is_unlike(&around, &Line::of_sketch(&sketch(&file.path, file.line(line.number))))
    };
    let added: Vec<_> = file.written_lines().iter().filter(is_added).map(|it| it.number).collect();
    // The citation is the whole statement's, and so are the words that count.
    let cited = pin.text.join("\n");
    let bearing = |line: usize| {
        let mut weights = BTreeMap::new();
        for assertion in assertions {
            for mention in assertion.each(assertion.found_in(file.code_on(line))) {
                weights.insert(
                    &mention.keys,
                    mention.weight * if mention.is_in(&cited) { 1.0 } else { 2.0 },
                );
            }
        }
        weights.values().sum::<f32>()
    };
    let bearings = added.into_iter().map(|line| (bearing(line), line));
    let (_, line) =
        bearings.filter(|it| it.0 >= LEAST_BEARING).max_by(|a, b| a.0.total_cmp(&b.0))?;
    let text = format!("the cited code has gained {}", quoted(file.code_on(line)));
    Some(sign(text, line).now(file.code_on(line)))
}

pub fn is_only_restyled(pin: &Pin, file: &SourceFile, lines: &Range<usize>) -> bool {
    is_handwritten(&file.text) && views(pin, file).any(|file| reads_the_same(pin, file, lines))
}

/// Whether the lines differ, but only as a formatter, a comment or a type annotation makes them.
/// If they read the same and the tracker still objects, it is to where they stand or how they are indented.
fn reads_the_same(pin: &Pin, file: &SourceFile, lines: &Range<usize>) -> bool {
    let (old, own) = (fragment(pin), 1..1 + pin.text.len());
    let pieces = old.essence().on(&own);
    let spelling = |file: &SourceFile, lines: &Range<usize>| {
        file.tokens(lines).iter().map(|token| file.spelling(token).to_owned()).collect::<Vec<_>>()
    };
    let is_here = |place: Range<usize>| {
        place.start < lines.end
            && lines.start < place.end
            && file.essence().on(lines).len() <= pieces.len()
    };
    let depths = |file: &SourceFile, pieces: &[Piece]| {
        let depth = |piece: &Piece| indentation(file.line(piece.token.line));
        let starts: Vec<_> =
            pieces.iter().filter(|piece| piece.token.begins_statement).map(depth).collect();
        starts.windows(2).map(|pair| pair[0].cmp(&pair[1])).collect::<Vec<_>>()
    };
    let keeps_its_blocks = |place: &Range<usize>| {
        depths(&old, pieces) == depths(file, file.essence().on(place))
            || !file.syntax().layout.counts_line_ends()
    };
    spelling(&old, &own) != spelling(file, lines)
        && file.essence().find(pieces).filter(keeps_its_blocks).any(is_here)
}
