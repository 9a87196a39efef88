//! Reading and adding rows of the event log.

use std::collections::HashMap;

use rusqlite::types::Type;
use rusqlite::{Row, named_params};
use serde::de::DeserializeOwned;
use serde_json::{Value, json};

use super::{Key, Reader, Writer};
use crate::domain::error::Result;
use crate::domain::event::{Actor, Event};
use crate::domain::history::History;
use crate::domain::id::{EventId, MemoryId};
use crate::domain::receipt::Receipt;
use crate::domain::record::Record;
use crate::domain::stage::Reception;
use crate::domain::time::Timestamp;
use crate::domain::viewpoint::Viewpoint;

const SELECT: &str = "SELECT format, id, memory_id, parents, follows, shared, kind, at, actor_name,
                             actor_email, actor_client, payload, stage, own, tie, ahead_since
                      FROM events AS e";

/// A condition on `events AS e`, whose first parameter is the viewing checkout.
pub(super) const COUNTS_HERE: &str = "(e.counts_everywhere OR EXISTS (SELECT 1 FROM holdings WHERE event_id = e.id AND checkout = ?1))";

const PAYLOAD: usize = 11;

/// A memory's events, each with its payload still as text.
pub struct UnreadHistory {
    memory: MemoryId,
    events: Vec<(Event, Option<String>)>,
}

impl UnreadHistory {
    pub fn read(&self) -> Result<History> {
        let whole = |(event, payload): &(Event, Option<String>)| {
            Ok(Event { payload: json_of(payload.as_deref(), PAYLOAD)?, ..event.clone() })
        };
        let events = self.events.iter().map(whole).collect::<rusqlite::Result<_>>()?;
        Ok(History::new(self.memory.clone(), events))
    }
}

impl Reader<'_> {
    /// Whether it counts here or not.
    pub fn event(&self, id: &EventId) -> Result<Option<Event>> {
        Ok(self.rows(&format!("{SELECT} WHERE id = ?"), [id], event_from_row)?.pop())
    }

    /// A memory's events, whether they count here or not.
    pub fn stored_events(&self, memory: &MemoryId) -> Result<Vec<Event>> {
        self.rows(&format!("{SELECT} WHERE memory_id = ? ORDER BY seq"), [memory], event_from_row)
    }

    /// So many in the order of their arrival, from the one whose id begins with these digits.
    pub fn events_from(&self, digits: &str, count: u32) -> Result<Vec<Event>> {
        let sql = format!(
            "{SELECT} WHERE seq >= (SELECT seq FROM events WHERE id >= ?1 AND id < ?1 || 'g')
             ORDER BY seq LIMIT ?2"
        );
        self.rows(&sql, (format!("{}{digits}", EventId::PREFIX), count), event_from_row)
    }

    /// Grows with every event that arrives.
    pub fn last_arrival_number(&self) -> Result<i64> {
        Ok(self.value("SELECT seq FROM events ORDER BY seq DESC LIMIT 1", [])?.unwrap_or(0))
    }

    /// Of the events that have arrived after that number. None if there are none.
    pub fn receipt_since(&self, number: i64) -> Result<Option<Receipt>> {
        let ids: Vec<EventId> =
            self.column("SELECT id FROM events WHERE seq > ? ORDER BY seq", [number])?;
        Ok(ids.first().map(|first| Receipt::new(first, ids.len() as u32)))
    }

    /// The events that count here. Empty for a memory that this store has never heard of.
    pub fn history(&self, memory: &MemoryId) -> Result<History> {
        self.history_known_at(memory, None)
    }

    /// With a time, only the events that had arrived by then.
    pub fn history_known_at(
        &self,
        memory: &MemoryId,
        known_at: Option<Timestamp>,
    ) -> Result<History> {
        self.unread_history(memory, known_at)?.read()
    }

    /// The same, for a reader of many memories that has the slow part done on other threads.
    pub fn unread_history(
        &self,
        memory: &MemoryId,
        known_at: Option<Timestamp>,
    ) -> Result<UnreadHistory> {
        let events = self.rows(
            &format!("{SELECT} WHERE {COUNTS_HERE} AND memory_id = ?2 AND (?3 IS NULL OR arrived_at <= ?3)"),
            (self.viewer(), memory, known_at),
            |row| Ok((event_without_payload(row)?, row.get(PAYLOAD)?)),
        )?;
        Ok(UnreadHistory { memory: memory.clone(), events })
    }

    /// Of the events that count here, sorted. They change whenever the memory does, so they can key a cache.
    pub fn event_ids(&self, memory: &MemoryId) -> Result<Vec<EventId>> {
        let sql = format!(
            "SELECT id FROM events AS e WHERE {COUNTS_HERE} AND memory_id = ?2 ORDER BY id"
        );
        self.column(&sql, (self.viewer(), memory))
    }

    pub fn record(&self, memory: &MemoryId) -> Result<Option<Record>> {
        Ok(Record::of(&self.history(memory)?))
    }

    pub fn arrivals(&self, memory: &MemoryId) -> Result<HashMap<EventId, Timestamp>> {
        self.tuples("SELECT id, arrived_at FROM events WHERE memory_id = ?", [memory])
            .map(HashMap::from_iter)
    }

    /// Each memory that had arrived, with its key, its present revision, and whether the viewpoint hides
    /// any of its events. The tables describe the others as they were.
    pub fn through(&self, viewpoint: Viewpoint) -> Result<Vec<(MemoryId, Key, String, bool)>> {
        self.tuples(
            &format!(
                "SELECT m.id, m.key, m.revision, max(coalesce(e.at > ?2, 0) OR coalesce(e.arrived_at > ?3, 0))
                 FROM memories AS m JOIN events AS e ON e.memory_id = m.id WHERE {COUNTS_HERE}
                 GROUP BY m.id HAVING ?3 IS NULL OR min(e.arrived_at) <= ?3"
            ),
            (self.viewer(), viewpoint.as_of, viewpoint.known_at))
    }

    /// Every memory that has events, forgotten, incomplete and other branches' too, oldest first.
    pub fn memories_with_events(&self) -> Result<Vec<MemoryId>> {
        self.column(
            "SELECT memory_id FROM events GROUP BY memory_id ORDER BY min(at), memory_id",
            [],
        )
    }
}

impl Writer<'_> {
    /// False if the event was here already. One that counted nowhere is taken up by importing it.
    pub(super) fn insert_event(&self, event: &Event, now: Timestamp) -> Result<bool> {
        self.execute(
            "INSERT INTO events (id, format, memory_id, parents, follows, shared, kind, at, arrived_at,
                                 actor_name, actor_email, actor_client, payload, stage, own, tie, ahead_since)
             VALUES (:id, :format, :memory, :parents, :follows, :shared, :kind, :at, :now,
                     :name, :email, :client, :payload, :stage, :own, :tie, :ahead_since)
             ON CONFLICT (id) DO UPDATE SET stage = :stage, own = 1, tie = :tie
             WHERE :own AND NOT counts_everywhere",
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
                ":stage": event.reception.stage,
                ":own": !event.reception.is_foreign,
                ":tie": event.reception.tie,
                ":ahead_since": event.reception.ahead_since,
                ":payload": (!event.payload.is_null()).then(|| event.payload.to_string()),
            },
        )?;
        Ok(self.0.0.changes() > 0)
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
    Ok(Event { payload: json_column(row, PAYLOAD)?, ..event_without_payload(row)? })
}

fn event_without_payload(row: &Row) -> rusqlite::Result<Event> {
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
        payload: Value::Null,
        reception: Reception {
            stage: row.get(12)?,
            is_foreign: !row.get::<_, bool>(13)?,
            tie: row.get(14)?,
            ahead_since: row.get(15)?,
        },
    })
}

pub(super) fn json_column<T: DeserializeOwned>(row: &Row, index: usize) -> rusqlite::Result<T> {
    json_of(row.get_ref(index)?.as_str_or_null()?, index)
}

fn json_of<T: DeserializeOwned>(column: Option<&str>, index: usize) -> rusqlite::Result<T> {
    serde_json::from_str(column.unwrap_or("null"))
        .map_err(|cause| rusqlite::Error::FromSqlConversionFailure(index, Type::Text, cause.into()))
}
