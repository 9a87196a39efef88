//! Cited lines are the same, but a new line leads into them, cuts them off or continues them.

use std::ops::Range;

use crate::code::keys::is_in_name;
use crate::code::{SourceFile, indentation, is_handwritten};
use crate::domain::citation::{CONTEXT_LINES, Pin};
use crate::domain::outlook::Sign;
use crate::domain::sketch::sketch;
use crate::domain::vocabulary::{Outlook, SignKind};
use crate::judge::sign::{Rule, quoted};
use crate::judge::surroundings::neighbours;

const RULE: Rule = Rule("citation-enclosed");

/// After a line that begins so, what follows at its depth does not run.
const ENDINGS: [&str; 6] = ["return", "exit", "raise", "throw", "__END__", "=begin"];

/// Whether a sketch is that of one of the old lines, or of how one began.
fn is_among<'a>(sketch: &str, mut old: impl Iterator<Item = &'a String>) -> bool {
    let plain = |text: &str| text.replace(|c: char| c.is_whitespace() || "\"',;{}".contains(c), "");
    let line = plain(sketch);
    old.any(|old| plain(old) == line || line.len() > 4 && plain(old).starts_with(&line))
}

pub fn check(pin: &Pin, file: &SourceFile, lines: &Range<usize>) -> Option<Sign> {
    let file = is_handwritten(&file.text).then(|| file.masked())?;
    let first = lines.clone().find(|&line| !file.code_on(line).is_empty())?;
    let (above, below): (Vec<usize>, Vec<usize>) =
        neighbours(file, lines, CONTEXT_LINES / 2).into_iter().partition(|line| *line < first);
    let old = pin.surroundings();
    let old_above = || old.above.iter().chain(old.header.as_ref().map(|header| &header.sketch));
    let sketch_of = |line: usize| sketch(&file.path, file.code_on(line));
    let is_new = |line: &usize| !is_among(&sketch_of(*line), old_above());
    let depth = indentation(file.line(first));
    let sign = |kind, line: usize, words: &str| {
        let text = format!("the cited code {words} {}", quoted(file.code_on(line)));
        RULE.sign(kind, Outlook::Doubtful, text).at(&file.path, line).now(file.code_on(line))
    };
    // An old header that was only edited is no new one, unless it is a condition.
    let was_there = |line: &usize| {
        let name = |text: &str| text.split('(').next().map(|start| start.trim().to_owned());
        old_above().any(|old| name(old) == name(&sketch_of(*line)))
    };
    let wrappers = file.outline().headers(first).take(1).filter(|header| !was_there(header));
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
                file.code_on(**line)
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
        Some(old) => !leads_in(file.code_on(**line)) || is_new(line) && !old.ends_with('\\'),
        None => leads_in(file.code_on(**line)) && is_new(line),
    };
    if let Some(&lead) = above.first().filter(is_changed_lead) {
        return Some(sign(SignKind::Edited, lead, "now comes after"));
    }
    let goes_on = |line: &&usize| {
        [".", "&&", "||", "?", "+", "|", "AND ", "OR "]
            .iter()
            .any(|mark| file.code_on(**line).starts_with(mark))
    };
    let next = below
        .first()
        .filter(goes_on)
        .filter(|line| !is_among(&sketch_of(**line), old.below.iter()))?;
    Some(sign(SignKind::Edited, *next, "now goes on with"))
}
