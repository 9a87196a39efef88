//! Any Markdown file as one memory, and a section of one as another. The other readers build on this.

use super::document::{Document, Heading, dated, label, titled};
use super::visible::linked_notes;
use super::{EMPTY, INDEX, Place, Reading, TEMPLATE};
use crate::domain::content::tidy_tags;
use crate::domain::error::Result;
use crate::domain::vocabulary::{LinkType, Severity, Status};
use crate::formats::fields::{Fields, date_in};
use crate::formats::{Identity, Note, Pointer, Row};

pub const DATE_LABELS: [&str; 5] = ["Date", "Created", "Added", "Date created", "Date added"];

pub fn read(document: &Document, place: Place) -> Reading {
    refuse_non_notes(document, place)?;
    Ok(vec![Row::of(1, note(document, place, &mut document.fields.clone()))])
}

pub fn refuse_non_notes(
    document: &Document,
    place: Place,
) -> std::result::Result<(), &'static str> {
    match () {
        () if document.body.trim().is_empty() && document.fields.0.is_empty() => Err(EMPTY),
        () if document.fields.0.contains_key("citations") => Ok(()),
        () if place.stem().trim_matches(['_', '.', '0', '-']).eq_ignore_ascii_case("template") => {
            Err(TEMPLATE)
        }
        () if document.is_index(place.stem()) => Err(INDEX),
        () => Ok(()),
    }
}

/// The whole file, with what most front matter has: an id, a title, a date and tags.
pub fn note(document: &Document, place: Place, fields: &mut Fields) -> Result<Note> {
    let mut note = undated_note(document, place, fields)?;
    date(&mut note, document);
    note.date(label(document.preamble(), &DATE_LABELS));
    Ok(note)
}

/// Takes the date in the front matter or the title.
pub fn date(note: &mut Note, document: &Document) {
    let mut fields = document.fields.clone();
    note.date(fields.any_text(&["created_at", "created", "date", "added"]).ok().flatten());
    note.date(document.title().and_then(|heading| dated(&heading.title).1));
}

pub fn undated_note(document: &Document, place: Place, fields: &mut Fields) -> Result<Note> {
    let (heading, given) = (document.title(), fields.any_text(&["title", "subject"])?);
    let text = &document.body[heading.map_or(0, |heading| heading.line.end)..];
    let titles = match (given, heading) {
        (Some(given), Some(heading))
            if !heading.title.to_lowercase().contains(&given.to_lowercase()) =>
        {
            format!("{given}\n\n{}", heading.title)
        }
        (_, Some(heading)) => heading.title.clone(),
        (None, None) if text.trim().is_empty() => place.stem().to_owned(),
        (given, None) => given.unwrap_or_default(),
    };
    let mut note = Note::new(Identity::File, titled(&titles, text));
    note.content.external_id = Some(fields.text("id")?.unwrap_or_else(|| place.name()));
    note.tags = tidy_tags(&fields.list("tags")?)?;
    note.content.exempt = fields.flag("exempt")?;
    note.content.private = fields.flag("private")?;
    let kind = fields.any_text(&["kind", "type"]).ok().flatten();
    note.content.kind = kind.and_then(|kind| kind.parse().ok()).unwrap_or(note.content.kind);
    let status = fields.clone().text("status").ok().flatten().and_then(|word| word.parse().ok());
    note.content.source_status = fields
        .flag("draft")
        .unwrap_or(false)
        .then_some(Status::Draft)
        .or(status)
        .or(Some(Status::Active));
    note.content.status = note.content.source_status.unwrap_or(Status::Active);
    severity(&mut note, fields.text("severity")?);
    link_mentioned_notes(&mut note, text);
    Ok(note)
}

pub fn link_mentioned_notes(note: &mut Note, text: &str) {
    note.links.extend(
        linked_notes(text).into_iter().map(|name| Pointer { link_type: LinkType::Related, name }),
    );
}

/// People invent their own words for it.
pub fn severity(note: &mut Note, word: Option<String>) {
    let Some(word) = word.map(|word| word.to_lowercase()) else { return };
    note.stated.push("severity");
    note.content.severity = match word
        .split(|c: char| !c.is_alphanumeric())
        .find(|part| !part.is_empty())
    {
        Some("high" | "critical" | "blocking" | "blocker" | "severe" | "major") => Severity::High,
        Some("low" | "minor" | "trivial" | "info") => Severity::Low,
        Some("medium" | "moderate" | "normal") => Severity::Medium,
        _ => return note.warnings.push(format!("its severity, \"{word}\", was read as medium")),
    };
}

/// One memory for each section, in the order of the file. A section goes by its title, without
/// its number or date, so that renumbering does not make it another.
pub fn sections<'d>(
    document: &'d Document,
    place: Place,
    parts: impl IntoIterator<Item = (&'d Heading, String)>,
) -> Vec<(usize, Note)> {
    let mut seen = std::collections::HashMap::<String, usize>::new();
    let section = |(heading, text): (&Heading, String)| {
        let whole_title = heading.title.split(super::MERGED).next().unwrap_or_default().trim_end();
        let whole_title = unnumbered(whole_title).unwrap_or(whole_title);
        let (title, date) = dated(whole_title);
        let words: Vec<String> = title
            .split(|c: char| !c.is_alphanumeric())
            .filter(|word| !word.is_empty())
            .map(str::to_lowercase)
            .collect();
        let count = seen.entry(words.join("-")).and_modify(|count| *count += 1).or_insert(1);
        let key = format!(
            "{}{}",
            words.join("-"),
            if *count > 1 { format!("-{count}") } else { String::new() }
        );
        let mut note = Note::new(Identity::Key(key.clone()), titled(whole_title, &text));
        note.content.external_id = Some(format!("{}#{key}", place.stem()));
        note.anchor = Some(title.to_owned()).filter(|title| {
            document.body[heading.line.clone()].contains(title) && !title.is_empty()
        });
        note.date(date.or_else(|| label(&text, &DATE_LABELS)));
        note.date(
            Some(title.to_owned()).filter(|title| date_in(title).is_ok() && title.contains('-')),
        );
        let parent = heading.parent.map(|index| &document.headings[index]);
        note.date(parent.and_then(|parent| {
            dated(&parent.title).1.or(date_in(&parent.title).ok().map(|day| day.day()))
        }));
        link_mentioned_notes(&mut note, &text);
        (document.line_of(heading.line.start), note)
    };
    parts
        .into_iter()
        .filter(|(_, text)| text.contains(char::is_alphanumeric))
        .map(section)
        .collect()
}

/// The rest of a title such as `3. Plan first` or `Lesson 3: Plan first`.
pub fn unnumbered(title: &str) -> Option<&str> {
    let title = title.trim_start_matches(|c: char| !c.is_alphanumeric());
    let title = ["Lesson ", "lesson "]
        .iter()
        .find_map(|word| title.strip_prefix(word))
        .unwrap_or(title)
        .trim_start_matches('#');
    let rest = title.trim_start_matches(|c: char| c.is_ascii_digit());
    let marks = [". ", ") ", ": ", " - ", " — ", " – "];
    marks
        .iter()
        .find_map(|mark| rest.strip_prefix(mark))
        .filter(|_| (1..=3).contains(&(title.len() - rest.len())))
        .map(str::trim)
}

/// The outermost headings below the title.
pub fn top_sections(document: &Document) -> Vec<&Heading> {
    let is_sole = |title: &&Heading| {
        title.content.end == document.body.len() && document.children(title).next().is_some()
    };
    let skipped = usize::from(
        document.headings.first().filter(is_sole).is_some_and(|first| first.level == 1),
    );
    let mut end = 0;
    let is_outermost = |heading: &&Heading| {
        heading.line.start >= end && {
            end = heading.content.end;
            true
        }
    };
    document.headings[skipped..].iter().filter(is_outermost).collect()
}
