//! A memory as a Markdown file that people can read, and such a file as a memory again.

use super::document::HISTORY;
use serde_json::{Value, json};

use super::Document;
use crate::domain::content::{tidy, tidy_tags};
use crate::domain::error::{Error, Result};
use crate::domain::history::History;
use crate::domain::record::Record;
use crate::formats::{Identity, Incoming, Note, Row, export};

pub fn file_name(record: &Record) -> String {
    let title = record.content.statement.lines().next().unwrap_or_default().to_lowercase();
    let words: Vec<&str> = title
        .split(|c: char| !c.is_alphanumeric())
        .filter(|word| !word.is_empty())
        .take(8)
        .collect();
    let slug: String = words.join("-").chars().take(50).collect();
    format!("{}{}", if slug.is_empty() { "memory" } else { &slug }, name_ending(record))
}

pub fn name_ending(record: &Record) -> String {
    format!("-{}.md", &record.id.as_str()[4..16])
}

pub fn write(history: &History, record: &Record) -> String {
    let content = &record.content;
    let links: Vec<String> =
        record.links.iter().map(|link| format!("{} {}", link.link_type, link.target)).collect();
    // JSON is YAML too, and is always quoted rightly.
    let fields = json!({
        "id": record.id, "external_id": content.external_id, "kind": content.kind, "status": content.status,
        "severity": content.severity, "tags": record.tags, "citations": record.places(), "links": links,
        "created_at": record.created_at, "created_by": record.created_by.to_string(),
    });
    let fields = fields
        .as_object()
        .into_iter()
        .flatten()
        .filter(|(_, value)| !value.is_null() && **value != json!([]));
    let front: String = fields.map(|(name, value)| format!("{name}: {value}\n")).collect();
    let events = json!(history.all_events().collect::<Vec<_>>())
        .to_string()
        .replace('<', "\\u003c")
        .replace('>', "\\u003e");
    format!("---\n{front}---\n\n{}\n{HISTORY}{events} -->\n", content.statement)
}

/// Its history, and then its edit if someone has changed the file. None if engmem did not write it.
pub(super) fn read(document: &Document) -> Option<Vec<Row>> {
    document.fields.0.get("id")?.as_str().filter(|id| id.starts_with("mem_"))?;
    let (before, rest) = document.body.rsplit_once(HISTORY)?;
    let (events, after) = rest.split_once(" -->").unwrap_or((rest, ""));
    let events = serde_json::from_str::<Value>(events).map_err(|cause| {
        Error::invalid(format!("its history is damaged: {cause}"))
            .with_hint("export it again, or remove that comment to import it as a new memory")
    });
    let history = events
        .and_then(|events| export::history(&[("events".to_owned(), events)].into_iter().collect()));
    let edit = history
        .as_ref()
        .ok()
        .and_then(Record::of)
        .and_then(|record| edit(document, &format!("{before}{after}"), record).transpose());
    Some(
        [Row { line: 1, incoming: history.map(Incoming::Exported) }]
            .into_iter()
            .chain(edit.map(|edit| Row::of(1, edit)))
            .collect(),
    )
}

/// The history in a file that engmem wrote, and the edit that someone has made to it, if any.
pub fn content_of(text: &str) -> Option<(History, Option<Note>)> {
    let mut rows =
        read(&Document::parse(text.as_bytes()).ok()?)?.into_iter().map(|row| row.incoming.ok());
    match (rows.next()??, rows.next()) {
        (Incoming::Exported(history), None) => Some((history, None)),
        (Incoming::Exported(history), Some(Some(Incoming::Note(note)))) => {
            Some((history, Some(*note)))
        }
        _ => None,
    }
}

fn edit(document: &Document, text: &str, exported: Record) -> Result<Option<Note>> {
    let mut fields = document.fields.clone();
    let places = exported.places();
    let identity = Identity::Memory { id: exported.id, revision: exported.revision };
    let mut note = Note::new(identity, tidy(text));
    let was = exported.content;
    note.stated = vec!["kind", "severity"];
    note.tags = tidy_tags(&fields.list("tags")?)?;
    note.content.kind = fields.parsed("kind")?.unwrap_or(was.kind);
    note.content.severity = fields.parsed("severity")?.unwrap_or(was.severity);
    note.content.source_status = fields.parsed("status")?.filter(|status| *status != was.status);
    (note.content.origin, note.content.source) = (was.origin, was.source);
    if fields.list("citations")? != places || fields.0.contains_key("private") {
        return Err(Error::invalid(
            "its citations or its privacy were edited, which an import does not take",
        )
        .with_hint("use `engmem add-citation`, `remove-citation` or `share`"));
    }
    let now = &note.content;
    let is_same = now.statement == was.statement.replace('\r', "\n").replace('\u{a0}', " ")
        && (now.kind, now.severity, now.source_status) == (was.kind, was.severity, None)
        && note.tags == exported.tags;
    Ok(Some(note).filter(|_| !is_same))
}
