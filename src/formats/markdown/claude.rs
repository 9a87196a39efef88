//! A Claude memory folder: a file for each topic, and a `MEMORY.md` that lists them or holds notes itself.

use serde_json::Value;

use super::document::{points_to_note, titled};
use super::{Document, EMPTY, INDEX, Place, Reading, plain};
use crate::domain::content::tidy_tags;
use crate::domain::error::Result;
use crate::domain::vocabulary::Kind;
use crate::formats::{Identity, Note, Row};

pub fn is_its_file(place: Place) -> bool {
    place.has_claude_index
        || place.is_under(".claude") && (place.is_under("memory") || place.is_under("agent-memory"))
}

/// Whether Claude keeps such a note for one person, whatever form it has.
pub fn is_personal(document: &Document, place: Place) -> bool {
    let fields = &document.fields.0;
    let sort = fields.get("type").or_else(|| fields.get("metadata")?.get("type"));
    // The user's own folder can be moved, and still has `projects/NAME/memory` in it.
    let is_outside = std::path::Path::new(place.source).is_absolute();
    let parts: Vec<_> = place.source.split('/').collect();
    let is_users = parts
        .windows(3)
        .any(|parts| matches!(parts, ["projects", name, "memory"] if name.contains('-')));
    sort.and_then(Value::as_str).is_some_and(|sort| sort.trim().eq_ignore_ascii_case("user"))
        || place.is_under("agent-memory-local")
        || is_outside && is_users
}

pub fn read(document: &Document, place: Place) -> Reading {
    let mut notes = if place.file_name().eq_ignore_ascii_case("MEMORY.md") {
        index(document, place)?
    } else {
        plain::refuse_non_notes(document, place)?;
        vec![(1, topic(document, place))]
    };
    // Claude's own folder in the user's home is theirs alone.
    for note in notes.iter_mut().flat_map(|(_, note)| note) {
        note.content.private |= place.is_under(".claude/projects");
    }
    Ok(notes.into_iter().map(|(line, note)| Row::of(line, note)).collect())
}

fn topic(document: &Document, place: Place) -> Result<Note> {
    let mut fields = document.fields.clone();
    let mut metadata = fields.nested("metadata");
    let (name, description) = (fields.text("name")?, fields.text("description")?);
    let sort = fields.text("type")?.or(metadata.text("type")?);
    let mut note = plain::note(document, place, &mut fields)?;
    let text = if document.body.trim().is_empty() { "" } else { &note.content.statement };
    // A name that is only a slug says less than the description.
    let lead = [name.clone().filter(|name| name.contains(' ') || !name.is_ascii()), description];
    let lead: Vec<String> =
        lead.into_iter().flatten().filter(|words| !text.starts_with(words)).collect();
    note.content.statement = Some(titled(&lead.join("\n\n"), text))
        .filter(|text| !text.is_empty())
        .or(name)
        .unwrap_or_default();
    note.date(metadata.any_text(&["created", "modified"])?);
    if sort.as_deref() == Some("feedback") {
        note.content.kind = Kind::Lesson;
    }
    note.tags.extend(tidy_tags(&Vec::from_iter(sort))?);
    Ok(note)
}

/// What it holds beside its list of topics.
fn index(
    document: &Document,
    place: Place,
) -> std::result::Result<Vec<(usize, Result<Note>)>, &'static str> {
    let own_text = |text: &str| {
        let kept: String =
            text.split_inclusive('\n').filter(|line| !points_to_note(line)).collect();
        let has_more_than_headings =
            kept.lines().any(|line| !line.starts_with('#') && line.contains(char::is_alphanumeric));
        if has_more_than_headings { kept } else { String::new() }
    };
    let lists_topics = document.body.lines().any(points_to_note);
    let top = plain::top_sections(document);
    let opening = &document.body
        [document.title().filter(|title| title.level == 1).map_or(0, |title| title.line.end)..];
    let opening = own_text(
        &opening[..top.first().map_or(opening.len(), |first| {
            opening.len().saturating_sub(document.body.len() - first.line.start)
        })],
    );
    let mut notes = Vec::new();
    // Above a list of topics, prose only introduces the list; items are notes.
    if !opening.is_empty()
        && (!lists_topics || opening.lines().any(|line| line.starts_with(['-', '*'])))
    {
        let mut note = Note::new(
            Identity::File,
            titled(document.title().map_or("", |title| &title.title), &opening),
        );
        note.content.external_id = Some(place.stem().to_owned());
        notes.push((1, note));
    }
    notes.extend(plain::sections(
        document,
        place,
        top.into_iter().map(|heading| (heading, own_text(document.under(heading)))),
    ));
    if notes.is_empty() {
        Err(if lists_topics { INDEX } else { EMPTY })
    } else {
        Ok(notes.into_iter().map(|(line, note)| (line, Ok(note))).collect())
    }
}
