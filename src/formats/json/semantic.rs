//! What is particular to the rows of semantic-memory and its successors.

use serde_json::Value;

use crate::domain::content::tidy_tags;
use crate::domain::error::Result;
use crate::formats::Note;
use crate::formats::fields::Fields;

pub(super) fn is_its_row(fields: &Fields) -> bool {
    let has = |name| fields.0.contains_key(name);
    has("information") || has("content") && (has("metadata") || has("collection"))
}

/// Takes the date, which is often nonsense there, and the tags in their several places.
pub(super) fn take(fields: &mut Fields, note: &mut Note) -> Result<()> {
    note.date(fields.text("created_at")?);
    let mut tags = Vec::from_iter(fields.text("collection")?.filter(|name| name != "default"));
    let metadata = match fields.0.remove("metadata") {
        Some(Value::String(text)) => serde_json::from_str(&text).unwrap_or(Value::String(text)),
        other => other.unwrap_or_default(),
    };
    let mut metadata = Fields::new(match metadata {
        Value::Object(members) => members,
        Value::String(text) if text.starts_with('{') => {
            [("damaged".to_owned(), Value::Null)].into_iter().collect()
        }
        list => [("tags".to_owned(), list)].into_iter().collect(),
    });
    tags.extend(metadata.list("tags")?);
    // The rest is reported with the row's other unused fields.
    fields
        .0
        .extend(metadata.0.into_iter().map(|(name, value)| (format!("metadata.{name}"), value)));
    note.tags = tidy_tags(&tags)?;
    Ok(())
}
