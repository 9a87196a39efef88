//! A memory as one row of an export, and such a row as a history again.

use serde::Deserialize;
use serde_json::{Map, Value, json};

use crate::domain::content::tidy;
use crate::domain::error::{Error, ErrorKind, Result};
use crate::domain::event::Event;
use crate::domain::history::History;
use crate::domain::record::Record;

/// The events are the memory. The fields before them are for people and other tools to read.
pub fn row(history: &History) -> Value {
    let mut row = json!({ "id": history.memory() });
    if let Some(record) = Record::of(history) {
        row["external_id"] = json!(record.content.external_id);
        row["text"] = json!(record.content.statement);
        row["kind"] = json!(record.content.kind);
        row["status"] = json!(record.content.status);
        row["private"] = json!(record.content.private);
        row["tags"] = json!(record.tags);
        row["citations"] = json!(record.places());
        row["created_at"] = json!(record.created_at);
    }
    row["events"] = json!(history.all_events().collect::<Vec<_>>());
    row
}

/// Whether the row carries engmem's history, and not just some other tool's `events`.
pub(super) fn is_exported(fields: &Map<String, Value>) -> bool {
    let first = fields.get("events").and_then(|events| events.get(0));
    first.is_some_and(|event| event.get("format").is_some() && event.get("memory").is_some())
}

pub fn history(fields: &Map<String, Value>) -> Result<History> {
    let damaged = |fault: &str| {
        Error::invalid(format!("its events are damaged: {fault}")).with_hint("export it again")
    };
    let events = fields.get("events").unwrap_or(&Value::Null);
    let mut events =
        Vec::<Event>::deserialize(events).map_err(|cause| damaged(&cause.to_string()))?;
    events.sort_by(|a, b| a.id.cmp(&b.id));
    events.dedup_by(|a, b| a.id == b.id);
    let memory = events
        .first()
        .map(|event| event.memory.clone())
        .ok_or_else(|| damaged("there are none"))?;
    if events.iter().any(|event| event.memory != memory) {
        return Err(damaged("they belong to several memories"));
    }
    let history = History::new(memory, events);
    let derived = Record::of(&history);
    // Its author may have overruled the guard, which looks again before anything is shared.
    let stays_here = !history.is_shared() && derived.as_ref().is_some_and(Record::is_private);
    if let Some(what) = history.events().filter(|_| !stays_here).find_map(Event::secret) {
        return Err(Error::new(
            ErrorKind::Secret,
            format!("its history holds what looks like {what}"),
        )
        .with_hint("remove the row's `events` and the secret, to import it as a new memory"));
    }
    let shown = fields.get("text").and_then(Value::as_str);
    if shown
        .zip(derived)
        .is_some_and(|(shown, derived)| tidy(shown) != tidy(&derived.content.statement))
    {
        return Err(Error::invalid("its text is not what its events say").with_hint(
            "use `engmem edit`, or remove the row's `events` to import it as a new memory",
        ));
    }
    Ok(history)
}
