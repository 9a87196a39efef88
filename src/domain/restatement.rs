//! The record that some of a memory's events were replaced before they left this machine.
//!
//! Events are immutable, and the team must not get a wording that was edited out before the first
//! `sync`. So copies without it take the place of the originals, which stay for the memory's history.

use serde::{Deserialize, Serialize};
use serde_json::json;

use super::event::{Actor, Event, FORMAT};
use super::id::{EventId, MemoryId};
use super::stage::Reception;
use super::time::Timestamp;

const KIND: &str = "restated";

#[derive(Default, Serialize, Deserialize)]
pub struct Restatement {
    /// Nothing builds on these but each other.
    pub originals: Vec<EventId>,
    pub copies: Vec<EventId>,
}

impl Restatement {
    /// What `event` records, if it is a restatement. One is never shared.
    pub fn of(event: &Event) -> Option<Self> {
        let is_one = event.kind == KIND && !event.shared;
        is_one.then(|| Self::deserialize(&event.payload).ok())?
    }

    /// It has no parents, so that it counts on every branch.
    pub fn into_event(self, memory: &MemoryId, actor: &Actor, at: Timestamp) -> Event {
        Event {
            format: FORMAT,
            id: EventId::random(),
            memory: memory.clone(),
            parents: Vec::new(),
            follows: Vec::new(),
            shared: false,
            kind: KIND.into(),
            at,
            actor: actor.clone(),
            payload: json!(self),
            reception: Reception::default(),
        }
    }
}
