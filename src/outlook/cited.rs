//! The signs that a citation gives as a whole.

use std::ops::Range;

use serde::Serialize;

use super::judge::Judge;
use super::comparison::NEARBY;
use super::setting::{code_on, headers, neighbours};
use super::terms::Terms;
use super::wording::{quoted, sign_at};
use crate::code::is_handwritten;
use crate::code::keys::{has_name, is_in_name};
use crate::code::{Line, Piece, SourceFile, fragment, indentation, views};
use crate::domain::citation::{CONTEXT_LINES, Pin, Verdict};
use crate::domain::outlook::Sign;
use crate::domain::sketch::sketch;
use crate::domain::vocabulary::Outlook::{Doubtful, Outdated};
use crate::domain::vocabulary::{CitationState, SignKind};

/// Whoever cites so few lines means all of them.
const FEW_LINES: usize = 3;

/// The weight of terms that an added line must have. Those that no cited line had count twice.
const LEAST_BEARING: f32 = 4.0;

/// A line that is this like an old one was not added.
const MERELY_EDITED: f32 = 0.6;

/// After a line that begins so, what follows at its depth does not run.
const ENDINGS: [&str; 6] = ["return", "exit", "raise", "throw", "__END__", "=begin"];

#[derive(Serialize)]
pub struct Cited<'a> {
    pub pin: &'a Pin,
    pub verdict: &'a Verdict,
}

impl Judge<'_> {
    /// `has_grounds` is whether some of its lines bear the statement out, and so speak for the rest.
    pub(super) fn judge_citation(
        &self,
        Cited { pin, verdict }: &Cited,
        statement: &str,
        terms: &Terms,
        has_grounds: bool,
    ) -> Option<Sign> {
        let sign = |kind, outlook, text| {
            Some(Sign {
                path: Some(verdict.path.clone()),
                line: verdict.lines.map(|lines| lines.first),
                ..Sign::new(kind, outlook, text)
            })
        };
        let file_name = pin.path.rsplit('/').next().unwrap_or(&pin.path);
        let names_file =
            pin.lines.is_none() && has_name(statement, file_name) || has_name(statement, &pin.path);
        let has_new_name = verdict.path != pin.path
            && (has_name(statement, &pin.path) || !verdict.path.ends_with(file_name));
        let is_file_gone = || !self.tracker.is_untouched(&pin.path, false, None);
        let name = pin.symbol.as_deref().filter(|_| pin.is_definition);
        match verdict.state {
            CitationState::Missing if is_file_gone() && (names_file || !has_grounds) => {
                return sign(SignKind::Deleted, Outdated, format!("{} was deleted", pin.path));
            }
            _ if names_file && has_new_name && is_file_gone() => {
                return sign(
                    SignKind::Renamed,
                    Outdated,
                    format!("{} is now {}", pin.path, verdict.path),
                );
            }
            CitationState::Missing if !has_grounds => {
                return match name {
                    Some(name) => sign(SignKind::Deleted, Outdated, format!("{name} was deleted")),
                    None => sign(SignKind::Deleted, Doubtful, "the cited code is gone".into()),
                };
            }
            CitationState::Missing | CitationState::Unchecked => return None,
            _ => {}
        }
        let file = self
            .tracker
            .tree
            .file(&verdict.path)
            .filter(|file| !file.has_digest(pin.file_digest.as_deref()))?;
        let lines = verdict.lines?.indices();
        let is_meant_whole = !has_grounds || pin.text.len() <= FEW_LINES && pin.mention.is_none();
        match verdict.state.is_valid()
            || is_handwritten(&file.text)
                && views(pin, &file).any(|file| is_only_restyled(pin, file, &lines))
        {
            true if is_meant_whole && is_handwritten(&file.text) => {
                of_surroundings(pin, file.masked(), &lines)
            }
            true => None,
            false if is_meant_whole => {
                sign(SignKind::Edited, Doubtful, "the cited code has changed".into())
            }
            false => of_additions(pin, file.masked(), &lines, terms),
        }
    }
}

/// Whether the lines differ, but only as a formatter, a comment or a type annotation makes them.
/// If they read the same and the tracker still objects, it is to where they stand or how they are indented.
fn is_only_restyled(pin: &Pin, file: &SourceFile, lines: &Range<usize>) -> bool {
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

/// Whether a sketch is that of one of the old lines, or of how one began.
fn is_among<'a>(sketch: &str, mut old: impl Iterator<Item = &'a String>) -> bool {
    let plain = |text: &str| text.replace(|c: char| c.is_whitespace() || "\"',;{}".contains(c), "");
    let line = plain(sketch);
    old.any(|old| plain(old) == line || line.len() > 4 && plain(old).starts_with(&line))
}

/// A new line that leads into the cited ones, cuts them off or continues them.
fn of_surroundings(pin: &Pin, file: &SourceFile, lines: &Range<usize>) -> Option<Sign> {
    let first = lines.clone().find(|&line| !code_on(file, line).is_empty())?;
    let (above, below): (Vec<usize>, Vec<usize>) =
        neighbours(file, lines, CONTEXT_LINES / 2).into_iter().partition(|line| *line < first);
    let old = pin.surroundings();
    let old_above = || old.above.iter().chain(old.header.as_ref().map(|header| &header.sketch));
    let sketch_of = |line: usize| sketch(&file.path, code_on(file, line));
    let is_new = |line: &usize| !is_among(&sketch_of(*line), old_above());
    let depth = indentation(file.line(first));
    let sign = |kind, line: usize, words: &str| {
        sign_at(
            kind,
            Doubtful,
            file,
            line,
            format!("the cited code {words} {}", quoted(code_on(file, line))),
        )
    };
    // An old header that was only edited is no new one, unless it is a condition.
    let was_there = |line: &usize| {
        let name = |text: &str| text.split('(').next().map(|start| start.trim().to_owned());
        old_above().any(|old| name(old) == name(&sketch_of(*line)))
    };
    let wrappers = headers(file, first).take(1).filter(|header| !was_there(header));
    if let Some(header) = file
        .conditions(first)
        .into_iter()
        .chain(wrappers)
        .filter(|line| above.contains(line))
        .find(is_new)
    {
        return Some(sign(SignKind::Guarded, header, "is now under"));
    }
    let is_ending = |line: &&usize| {
        indentation(file.line(**line)) <= depth
            && ENDINGS.iter().any(|word| {
                code_on(file, **line)
                    .strip_prefix(word)
                    .is_some_and(|rest| !rest.starts_with(is_in_name))
            })
    };
    if let Some(&ending) = above.first().filter(is_ending).filter(|line| is_new(line)) {
        return Some(sign(SignKind::TurnedOff, ending, "now comes after"));
    }
    let leads_in = |text: &str| {
        text.trim_end().ends_with(['\\', '|', '&'])
            || text.trim_start().starts_with('@')
            || text.trim_start().starts_with("#[")
    };
    let old_lead = old.above.last().filter(|old| leads_in(old));
    let is_changed_lead = |line: &&usize| match old_lead {
        Some(old) => !leads_in(code_on(file, **line)) || is_new(line) && !old.ends_with('\\'),
        None => leads_in(code_on(file, **line)) && is_new(line),
    };
    if let Some(&lead) = above.first().filter(is_changed_lead) {
        return Some(sign(SignKind::Edited, lead, "now comes after"));
    }
    let goes_on = |line: &&usize| {
        [".", "&&", "||", "?", "+", "|", "AND ", "OR "]
            .iter()
            .any(|mark| code_on(file, **line).starts_with(mark))
    };
    let next = below
        .first()
        .filter(goes_on)
        .filter(|line| !is_among(&sketch_of(**line), old.below.iter()))?;
    Some(sign(SignKind::Edited, *next, "now goes on with"))
}

/// A line that was added to the cited ones, and has much to do with the statement.
fn of_additions(pin: &Pin, file: &SourceFile, lines: &Range<usize>, terms: &Terms) -> Option<Sign> {
    let own = Line::all(pin.text.iter().map(String::as_str));
    let around: Vec<_> = pin.surroundings().neighbours().map(|it| Line::of_sketch(it)).collect();
    let is_unlike =
        |old: &[Line], new: &Line| old.iter().all(|old| old.likeness(new) < MERELY_EDITED);
    let lines = lines.start.saturating_sub(NEARBY)..lines.end + NEARBY;
    let known = pin.text.iter().fold(0, |set, line| set | terms.found_in(line));
    let written = file
        .written_lines()
        .iter()
        .filter(|line| lines.contains(&line.number) && !terms.is_document);
    let bearing = |line: &Line| {
        let has = terms.found_in(code_on(file, line.number));
        terms.weight(has) + terms.weight(has & !known)
    };
    let added = written.filter(|line| {
        bearing(line) >= LEAST_BEARING
            && is_unlike(&own, line)
            && is_unlike(&around, &Line::of_sketch(&sketch(&file.path, file.line(line.number))))
    });
    let line = added.max_by(|a, b| bearing(a).total_cmp(&bearing(b)))?.number;
    Some(sign_at(
        SignKind::Edited,
        Doubtful,
        file,
        line,
        format!("the cited code has gained {}", quoted(code_on(file, line))),
    ))
}
