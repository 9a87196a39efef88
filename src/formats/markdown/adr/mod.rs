//! Architecture decision records: those of Nygard, MADR and log4brains, and what teams make of them.

mod facts;
mod names;
mod standing;
mod words;

use super::document::{Document, titled};
use super::{INDEX, Place, Reading, TEMPLATE, plain};
use crate::domain::content::tidy_tags;
use crate::domain::error::Result;
use crate::domain::vocabulary::{Kind, Status};
use crate::formats::fields::date_in;
use crate::formats::{Note, Row};
use facts::{Fact, Facts, Whereabouts};
pub use names::number;
use standing::Said;
use words::Part;

/// Numbered tasks and plans have statuses too, but not these.
const STATUSES_OF_RECORDS: [&str; 5] =
    ["accepted", "approved", "proposed", "superseded", "rejected"];

pub fn is_its_file(document: &Document, place: Place) -> bool {
    if names::is_surely_a_record(place.source, place.stem()) {
        return true;
    }
    let folder = names::folder_of_records(place.source);
    if what_else(place).is_some() {
        return folder.is_some();
    }
    let has_section = |part| {
        let named =
            |title: &str| words::part(title).or_else(|| words::part(title.split(' ').next()?));
        document.headings.iter().any(|heading| named(&heading.title) == Some(part))
    };
    let is_placed_like_one = folder.is_some() || number(place.stem()).is_some();
    has_section(Part::Decision) && (has_section(Part::Context) || has_section(Part::Status))
        || is_placed_like_one
            && {
                let facts = Facts::of(document);
                let parts =
                    [Part::Status, Part::Context, Part::Decision].map(|part| facts.has(part));
                let is_decided = || matches!(standing::status(document, &facts), Said::Known(_, words) if STATUSES_OF_RECORDS.contains(&&*words));
                parts == [true; 3]
                    || folder.is_some() && parts.contains(&true)
                    || parts[0] && is_decided()
            }
}

/// The folder of records that a file lies in, if its path alone suggests that it is one.
pub fn suggested_folder(place: Place<'_>) -> Option<&str> {
    let parent = place.source.rsplit_once('/').map(|(folder, _)| folder);
    let folder = names::folder_of_records(place.source).map(|(folder, _)| folder).or(parent);
    folder.filter(|_| names::is_surely_a_record(place.source, place.stem()))
}

/// Whether a file would be left out among records, or is numbered like one.
pub fn goes_with_records(place: Place) -> bool {
    what_else(place).is_some() || number(place.stem()).is_some()
}

/// What a file among records is, if its name says that it is none.
fn what_else(place: Place) -> Option<&'static str> {
    let stem = place.stem().to_lowercase();
    let is_filler =
        |word: &&str| matches!(*word, "" | "adr" | "madr" | "decision" | "record" | "en");
    let words: Vec<_> =
        stem.split(|c: char| !c.is_alphabetic()).filter(|word| !is_filler(word)).collect();
    let is_template = |word: &&str| {
        ["template", "vorlage", "plantilla", "modèle", "modelo", "テンプレート", "模板"]
            .contains(word)
    };
    match words[..] {
        // A record may have a folder to itself.
        ["readme" | "index"]
            if place.source.rsplit('/').nth(1).and_then(number).is_some()
                && names::folder_of_records(place.source)
                    .is_some_and(|(_, between)| !between.is_empty()) =>
        {
            None
        }
        _ if number(&stem).is_some_and(|number| number > 0) && words != ["template"] => None,
        ["readme", ..] | ["index" | "toc" | "summary"] => Some(INDEX),
        _ => words.iter().any(is_template).then_some(TEMPLATE),
    }
}

pub fn read(document: &Document, place: Place) -> Reading {
    what_else(place).map_or_else(|| plain::refuse_non_notes(document, place), Err)?;
    Ok(vec![Row::of(1, note(document, place))])
}

fn note(document: &Document, place: Place) -> Result<Note> {
    let facts = Facts::of(document);
    let mut note = plain::undated_note(document, place, &mut document.fields.clone())?;
    note.content.kind = Kind::Decision;
    note.content.statement = retitled(document, &facts, place).unwrap_or(note.content.statement);
    date(&mut note, document, &facts, place);
    let tags =
        facts.about(Part::Tags).into_iter().filter(|fact| fact.whereabouts == Whereabouts::Head);
    note.tags.extend(tidy_tags(&tags.map(|fact| fact.value.text.clone()).collect::<Vec<_>>())?);
    standing::relate(&mut note, &facts);

    let has_ended = |status| !matches!(status, Status::Active | Status::Draft);
    let (status, words) =
        match (standing::status(document, &facts), names::status_of_folder(place.source)) {
            (Said::Known(status, words), Some(_)) if has_ended(status) => (status, words),
            (said, Some((status, words))) if has_ended(status) || matches!(said, Said::Nothing) => {
                (status, words)
            }
            (Said::Known(status, words), _) => (status, words),
            (Said::Nothing, _) => (Status::Active, String::new()),
            (Said::Unknown(words), _) => {
                note.warnings.push(format!(
                    "its status, \"{words:.60}\", is not one that engmem knows, so it is a draft"
                ));
                let mut words =
                    words.split(|c: char| !c.is_alphabetic()).filter(|word| !word.is_empty());
                (Status::Draft, words.next().unwrap_or("unknown").to_lowercase())
            }
        };
    if status == Status::Draft || words.starts_with("part") {
        note.tags.extend(tidy_tags(&[format!("status:{:.50}", words.trim().replace(' ', "-"))])?);
    }
    (note.content.status, note.content.source_status) = (status, Some(status));
    Ok(note)
}

/// The statement of a record that does not begin with its title.
fn retitled(document: &Document, facts: &Facts, place: Place) -> Option<String> {
    let is_title = |title: &str| words::part(title).is_none();
    let has_title = document.title().is_some_and(|heading| is_title(&heading.title))
        || ["title", "subject"].iter().any(|key| document.fields.0.contains_key(*key));
    if has_title {
        return None;
    }
    let body = &document.body;
    if let Some(heading) =
        document.headings.first().filter(|it| it.level == 1 && is_title(&it.title))
    {
        return Some(titled(
            &heading.title,
            &[&body[..heading.line.start], &body[heading.line.end..]].concat(),
        ));
    }
    let given = facts.about(Part::Title).first().map(|fact| fact.value.text.clone());
    Some(titled(&given.unwrap_or_else(|| names::as_title(place.stem())), body))
}

fn date(note: &mut Note, document: &Document, facts: &Facts, place: Place) {
    // The front matter's date is often that of the last change.
    let dates = facts.about(Part::Date);
    let is_in_head =
        |fact: &&&Fact| matches!(fact.whereabouts, Whereabouts::Head | Whereabouts::Section);
    let own =
        dates.iter().filter(is_in_head).find(|fact| fact.value.text.contains(char::is_numeric));
    note.date(own.map(|fact| fact.value.text.clone()));
    plain::date(note, document);
    let in_status = facts.about(Part::Status).into_iter().take(1).flat_map(|fact| {
        let text = &fact.value.text;
        text.find(|c: char| c.is_ascii_digit()).map(|at| text[at..].to_owned())
    });
    // log4brains begins a file's name with its day.
    let stem = place.stem();
    let day = stem.get(..8).filter(|day| day.bytes().all(|byte| byte.is_ascii_digit()));
    let in_name =
        day.map_or(stem.to_owned(), |day| format!("{}-{}-{}", &day[..4], &day[4..6], &day[6..]));
    let labelled = dates.iter().map(|fact| fact.value.text.clone());
    let unlabelled = facts.unlabelled().map(|line| line.text.clone());
    let mut hints = labelled.chain([in_name]).chain(in_status).chain(unlabelled);
    note.date(hints.find(|text| date_in(text).is_ok()));
}
