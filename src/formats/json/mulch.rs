//! Mulch's records of expertise, whose words are in other fields for each type.

use crate::domain::content::tidy_tags;
use crate::domain::error::{Error, Result};
use crate::domain::reference::Reference;
use crate::domain::vocabulary::{Kind, LinkType};
use crate::formats::fields::Fields;
use crate::formats::{Declared, Identity, Incoming, Note, Pointer, Row};

pub const FOLDER: &str = ".mulch/expertise";

pub fn is_its_row(fields: &Fields) -> bool {
    ["type", "recorded_at"].iter().all(|name| fields.0.contains_key(*name))
        && !fields.0.contains_key("text")
}

pub fn note(fields: &mut Fields) -> Result<Note> {
    let mut words = Vec::new();
    for name in ["title", "name", "content", "description", "rationale"] {
        words.extend(fields.text(name)?);
    }
    words.extend(fields.text("resolution")?.map(|text| format!("Resolution: {text}")));
    let Some(first) = words.first().cloned() else {
        return Err(
            Error::invalid("it has no `content`, `description` or `title`").with_hint("add one")
        );
    };
    let (id, sort) = (fields.text("id")?, fields.text("type")?);
    let mut note = Note::new(Identity::Key(id.clone().unwrap_or(first)), words.join("\n\n"));
    (note.anchor, note.content.external_id) = (id.clone(), id);
    note.content.kind = match sort.as_deref() {
        Some("decision") => Kind::Decision,
        Some("failure") => Kind::Lesson,
        _ => note.content.kind,
    };
    note.date(fields.any_text(&["date", "recorded_at"])?);
    let tags = fields.list("tags")?.into_iter().chain(sort).chain(fields.text("classification")?);
    note.tags = tidy_tags(&tags.collect::<Vec<_>>())?;
    let mut evidence = fields.nested("evidence");
    for path in fields.list("files")?.into_iter().chain(evidence.text("file")?) {
        match Reference::parse(&path) {
            Ok(reference) => note.declared.push(Declared { reference, words: vec![path] }),
            Err(error) => note.warnings.push(format!("a file of its own is not cited: {error}")),
        }
    }
    for (name, link_type) in
        [("relates_to", LinkType::Related), ("supersedes", LinkType::Supersedes)]
    {
        // A record in another domain goes by `domain:id`.
        let ids = fields
            .list(name)?
            .into_iter()
            .map(|id| id.rsplit(':').next().unwrap_or(&id).to_owned());
        note.links.extend(ids.map(|name| Pointer { link_type, name }));
    }
    fields
        .0
        .extend(evidence.0.into_iter().map(|(name, value)| (format!("evidence.{name}"), value)));
    Ok(note)
}

/// A file is named after the domain of its records.
pub fn tag_with_domain(rows: &mut [Row], source: &str) {
    let domain = source.rsplit('/').next().and_then(|name| name.strip_suffix(".jsonl"));
    let tags = tidy_tags(&Vec::from_iter(domain.map(str::to_owned))).unwrap_or_default();
    for row in rows {
        if let Ok(Incoming::Note(note)) = &mut row.incoming {
            note.tags.extend(tags.iter().cloned());
        }
    }
}
