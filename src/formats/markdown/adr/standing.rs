//! A record's status, and what it says of the records before and after it.

use std::collections::BTreeSet;

use super::facts::{Facts, Whereabouts};
use super::names::number;
use super::words::{self, Part, Relation};
use crate::domain::vocabulary::{LinkType, Status};
use crate::formats::fields::date_in;
use crate::formats::markdown::document::Document;
use crate::formats::markdown::visible::Line;
use crate::formats::markup::is_document;
use crate::formats::{Note, Pointer};

pub enum Said {
    /// With its words.
    Known(Status, String),
    Unknown(String),
    Nothing,
}

/// A record goes through its statuses in this order, so of several the furthest holds.
fn progress(status: Status) -> u8 {
    match status {
        Status::Draft => 0,
        Status::Active => 1,
        Status::Superseded => 3,
        _ => 2,
    }
}

fn is_partial(text: &str) -> bool {
    let text = text.to_lowercase();
    let mut words = text.split(|c: char| !c.is_alphabetic());
    words.any(|word| {
        matches!(word, "part" | "parts" | "partly" | "partial" | "partially" | "teilweise")
    })
}

/// The status that a line begins with, after any date, or that its badge shows.
fn in_line(line: &Line) -> Option<(Status, String, String)> {
    let in_badge = |address: &String| {
        let path = address
            .split_once("://")
            .map_or(&**address, |(_, rest)| rest.split_once('/').unwrap_or_default().1);
        let starts = path.match_indices(['/', '-', '=', '_', ':']).map(|(at, _)| at + 1);
        let (status, words, _) =
            [0].into_iter().chain(starts).find_map(|at| words::status(&path[at..]))?;
        Some((status, words, String::new()))
    };
    match words::status(&line.text).or_else(|| line.pictures.iter().find_map(in_badge))? {
        (Status::Superseded, _, rest) if is_partial(&rest) => {
            Some((Status::Active, "partly superseded".into(), rest))
        }
        (Status::Active, words, rest) if is_partial(&words) => Some((
            Status::Active,
            format!("{words} {}", rest.split(' ').next().unwrap_or_default()),
            rest,
        )),
        found => Some(found),
    }
}

/// A status and at most its date or cause, unlike a sentence that happens to begin with such a word.
fn on_its_own(line: &Line) -> Option<(Status, String)> {
    let (status, words, rest) = in_line(line)?;
    let next = rest.split(|c: char| !c.is_alphabetic()).next().unwrap_or_default();
    // "Superseded by" is weighed with its successor, which may be only proposed.
    let is_bare = ["", "on", "in", "as", "at", "since", "because", "am"].contains(&next)
        && !is_partial(&rest);
    is_bare.then_some((status, words))
}

pub fn status(document: &Document, facts: &Facts) -> Said {
    let given = facts.about(Part::Status);
    let Some(first) = given.first() else { return unlabelled_status(document, facts) };
    let is_final = |status: &Status| progress(*status) > 1;
    // Front matter is the tools' field, and is overruled only by an end that the text gives.
    let steps = first
        .value
        .text
        .split([';', '→'])
        .skip(1)
        .map(|text| Line { text: text.into(), ..Line::default() });
    let later = steps
        .chain(given[1..].iter().map(|fact| fact.value.clone()))
        .filter_map(|line| on_its_own(&line));
    let later = later
        .filter(|(status, _)| first.whereabouts != Whereabouts::FrontMatter || is_final(status));
    let leading = in_line(&first.value).map(|(status, words, _)| (status, words));
    let leading = leading.or_else(|| {
        given[1..]
            .iter()
            .find_map(|fact| on_its_own(&fact.value))
            .filter(|_| first.whereabouts != Whereabouts::FrontMatter)
    });
    match (leading, later.max_by_key(|(status, _)| progress(*status))) {
        (Some((status, _)), Some((further, words)))
            if !is_final(&status) && progress(further) > progress(status) =>
        {
            Said::Known(further, words)
        }
        (Some((status, words)), _) => Said::Known(status, words),
        (None, _) if first.whereabouts == Whereabouts::Body => Said::Nothing,
        (None, _) => {
            let is_text = first.value.text.contains(char::is_alphanumeric);
            let picture = first.value.pictures.first().filter(|_| !is_text);
            Said::Unknown(picture.unwrap_or(&first.value.text).trim().to_owned())
        }
    }
}

/// A badge, a lone word, a mark in the title, or a label or a heading in a language that is not known.
fn unlabelled_status(document: &Document, facts: &Facts) -> Said {
    let title = document.headings.first().map_or("", |heading| &heading.title);
    let marks = title.split(['[', '(']).skip(1).filter_map(|rest| rest.split([']', ')']).next());
    let values = facts.unlabelled().filter_map(|line| Some(line.text.split_once([':', '：'])?.1));
    let whole = marks.chain(values).filter_map(words::status).find(|(.., rest)| rest.is_empty());
    let is_badge = |line: &&Line| {
        line.pictures.iter().all(|_| line.pictures.concat().to_lowercase().contains("status"))
    };
    let lone = facts.unlabelled().filter(is_badge).find_map(on_its_own);
    if let Some((status, words)) = lone.or(whole.map(|(status, words, _)| (status, words))) {
        return Said::Known(status, words);
    }
    // Where no heading is understood, a first section of a word or two is the status.
    let is_foreign =
        !facts.has(Part::Context) && !facts.has(Part::Decision) && document.headings.len() > 3;
    let first = document.headings.get(1).map(|heading| document.under(heading).trim());
    let is_a_word = |text: &&str| {
        (1..=2).contains(&text.split_whitespace().count())
            && !text.contains(|c: char| c.is_numeric() || c == '.')
    };
    first
        .filter(is_a_word)
        .filter(|_| is_foreign)
        .map_or(Said::Nothing, |word| Said::Unknown(word.to_owned()))
}

/// Reads clauses such as `Superseded by [title](file)` and `Amends ADR-010`.
pub fn relate(note: &mut Note, facts: &Facts) {
    let about_itself = facts.0.iter().filter(|fact| {
        matches!(fact.part, None | Some(Part::Status | Part::Links))
            && fact.whereabouts != Whereabouts::Body
    });
    for line in about_itself.map(|fact| &fact.value) {
        let found: Vec<_> = clause_starts(&line.text)
            .filter_map(|at| Some((at, words::relation(&line.text[at..])?)))
            .collect();
        for (index, (start, relation)) in found.iter().enumerate() {
            let end = found.get(index + 1).map_or(line.text.len(), |(next, _)| *next);
            let (names, is_partial) =
                (targets(line, *start, end), is_partial(&line.text[*start..end]));
            let link_type = match relation {
                Relation::SupersededBy if is_partial => continue,
                Relation::SupersededBy => {
                    note.successors.extend(names);
                    continue;
                }
                // "Supersedes ADR-3 in part" leaves the other standing.
                Relation::To(_) if is_partial => LinkType::Refines,
                Relation::To(link_type) => *link_type,
            };
            for name in names {
                note.links.insert(0, Pointer { link_type, name });
            }
        }
    }
    note.links.retain(|link| !note.successors.contains(&link.name));
}

/// Where each clause's first word is, leaving out such as "but" and "later". "May be" stays.
fn clause_starts(text: &str) -> impl Iterator<Item = usize> {
    let marks =
        text.match_indices([',', ';', '.', '(', '—', '–', '→']).map(|(at, mark)| at + mark.len());
    let joints = [" and ", " but ", " now ", " later ", " then ", " - "];
    let joints = joints
        .into_iter()
        .flat_map(|word| text.match_indices(word).map(|(at, word)| at + word.len()));
    let first_letter = |at: usize| Some(at + text[at..].find(char::is_alphabetic)?);
    let starts = [0].into_iter().chain(marks).chain(joints).filter_map(first_letter);
    starts.collect::<BTreeSet<_>>().into_iter()
}

/// The records that the clause links to, or else those that it names by number.
fn targets(line: &Line, start: usize, end: usize) -> Vec<String> {
    let clause = &line.text[start..end];
    let mut stops = clause.match_indices(". ").map(|(at, _)| at);
    let sentence = stops.find(|at| {
        !clause[..*at].ends_with(|c: char| c.is_numeric())
            || !line.links.iter().any(|(link, _)| (start..start + at).contains(link))
    });
    let clause = &clause[..sentence.unwrap_or(clause.len())];
    let linked = line.links.iter().filter(|(at, _)| (start..=start + clause.len()).contains(at));
    let mut linked: Vec<_> = linked.map(|(_, name)| name.clone()).collect();
    if linked.is_empty() {
        linked.extend(clause.split([' ', ',']).filter(|word| is_document(word)).map(str::to_owned));
    }
    let named = clause.split([',', ';', '(', ')']).flat_map(|part| part.split(" and ")).enumerate();
    let named = named.filter_map(|(index, part)| {
        // The verb and its "by" come first.
        let starts = part.match_indices([' ', ':']).map(|(at, _)| at + 1);
        let mut rests = [0]
            .into_iter()
            .chain(starts.take(if index == 0 { 3 } else { 1 }))
            .map(|at| part[at..].trim_matches([' ', '[', '.']));
        let name = rests.find(|rest| number(rest).is_some())?;
        date_in(name).is_err().then(|| name.split(']').next().unwrap_or(name).to_owned())
    });
    if linked.is_empty() { named.collect() } else { linked }
}
