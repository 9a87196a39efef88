//! Reading and adding rows of the event log.

use std::collections::HashMap;

use rusqlite::types::Type;
use rusqlite::{Row, named_params};
use serde::de::DeserializeOwned;
use serde_json::json;

use super::{Key, Reader, Writer};
use crate::domain::error::Result;
use crate::domain::event::{Actor, Event};
use crate::domain::history::History;
use crate::domain::id::{EventId, MemoryId};
use crate::domain::record::Record;
use crate::domain::time::Timestamp;
use crate::domain::viewpoint::Viewpoint;

impl Reader<'_> {
    /// Empty for a memory that this store has never heard of.
    pub fn history(&self, memory: &MemoryId) -> Result<History> {
        self.history_known_at(memory, None)
    }

    /// With a time, only the events that had arrived by then.
    pub fn history_known_at(
        &self,
        memory: &MemoryId,
        known_at: Option<Timestamp>,
    ) -> Result<History> {
        let events = self.rows(
            "SELECT format, id, memory_id, parents, follows, shared, kind, at,
                    actor_name, actor_email, actor_client, payload
             FROM events WHERE memory_id = ?1 AND (?2 IS NULL OR arrived_at <= ?2)",
            (memory, known_at),
            event_from_row,
        )?;
        Ok(History::new(memory.clone(), events))
    }

    pub fn record(&self, memory: &MemoryId) -> Result<Option<Record>> {
        Ok(Record::of(&self.history(memory)?))
    }

    pub fn arrivals(&self, memory: &MemoryId) -> Result<HashMap<EventId, Timestamp>> {
        self.rows("SELECT id, arrived_at FROM events WHERE memory_id = ?", [memory], |row| {
            row.try_into()
        })
        .map(HashMap::from_iter)
    }

    /// Each memory that had arrived, with its key, its present revision, and whether the viewpoint hides
    /// any of its events. The tables describe the others as they were.
    pub fn through(&self, viewpoint: Viewpoint) -> Result<Vec<(MemoryId, Key, String, bool)>> {
        self.rows(
            "SELECT m.id, m.key, m.revision, max(coalesce(e.at > ?1, 0) OR coalesce(e.arrived_at > ?2, 0))
             FROM memories AS m JOIN events AS e ON e.memory_id = m.id
             GROUP BY m.id HAVING ?2 IS NULL OR min(e.arrived_at) <= ?2",
            (viewpoint.as_of, viewpoint.known_at),
            |row| row.try_into(),
        )
    }

    /// Every memory that has events, forgotten and incomplete ones too, oldest first.
    pub fn memories_with_events(&self) -> Result<Vec<MemoryId>> {
        self.column(
            "SELECT memory_id FROM events GROUP BY memory_id ORDER BY min(at), memory_id",
            [],
        )
    }
}

impl Writer<'_> {
    /// False if the event was here already.
    pub(super) fn insert_event(&self, event: &Event, now: Timestamp) -> Result<bool> {
        let inserted = self.execute(
            "INSERT INTO events (id, format, memory_id, parents, follows, shared, kind, at, arrived_at,
                                 actor_name, actor_email, actor_client, payload)
             VALUES (:id, :format, :memory, :parents, :follows, :shared, :kind, :at, :now,
                     :name, :email, :client, :payload)
             ON CONFLICT (id) DO NOTHING",
            named_params! {
                ":id": event.id,
                ":format": event.format,
                ":memory": event.memory,
                ":parents": json!(event.parents).to_string(),
                ":follows": json!(event.follows).to_string(),
                ":shared": event.shared,
                ":kind": event.kind,
                ":at": event.at,
                ":now": now,
                ":name": event.actor.name,
                ":email": event.actor.email,
                ":client": event.actor.client,
                ":payload": (!event.payload.is_null()).then(|| event.payload.to_string()),
            },
        )?;
        Ok(inserted > 0)
    }

    pub(super) fn blank_events(&self, memory: &MemoryId) -> Result<()> {
        self.execute(
            "UPDATE events SET payload = NULL WHERE memory_id = ? AND payload IS NOT NULL",
            [memory],
        )?;
        Ok(())
    }
}

fn event_from_row(row: &Row) -> rusqlite::Result<Event> {
    Ok(Event {
        format: row.get(0)?,
        id: row.get(1)?,
        memory: row.get(2)?,
        parents: json_column(row, 3)?,
        follows: json_column(row, 4)?,
        shared: row.get(5)?,
        kind: row.get(6)?,
        at: row.get(7)?,
        actor: Actor { name: row.get(8)?, email: row.get(9)?, client: row.get(10)? },
        payload: json_column(row, 11)?,
    })
}

pub(super) fn json_column<T: DeserializeOwned>(row: &Row, index: usize) -> rusqlite::Result<T> {
    serde_json::from_str(row.get_ref(index)?.as_str_or_null()?.unwrap_or("null"))
        .map_err(|cause| rusqlite::Error::FromSqlConversionFailure(index, Type::Text, cause.into()))
}
