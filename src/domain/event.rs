//! Events: the immutable record of every change, in the format that leaves this machine.

use std::collections::BTreeSet;
use std::fmt;

use serde::de::value::MapDeserializer;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::citation::Pin;
use super::content::{Content, Fields, revision_of};
use super::id::{EventId, MemoryId};
use super::outlook::{GroundLine, Grounds};
use super::proposal::Proposal;
use super::secrets::{self, released};
use super::stage::{Reception, Stage};
use super::time::Timestamp;
use super::vocabulary::LinkType;

pub const FORMAT: u32 = 1;
pub const TOMBSTONE_KIND: &str = "forgotten";

/// Who did something.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Actor {
    /// Git's `user.name`.
    pub name: String,
    /// Git's `user.email`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub email: Option<String>,
    /// The coding agent that acted for them, if one did.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub client: Option<String>,
}

impl fmt::Display for Actor {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.client {
            Some(client) => write!(f, "{client} for {}", self.name),
            None => f.write_str(&self.name),
        }
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Event {
    pub format: u32,
    pub id: EventId,
    pub memory: MemoryId,
    /// The events that it builds on. It waits until all have arrived.
    pub parents: Vec<EventId>,
    /// Unshared events that it comes after. A shared event cannot have them as parents, since
    /// nobody else will ever see them.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub follows: Vec<EventId>,
    pub shared: bool,
    pub kind: String,
    pub at: Timestamp,
    pub actor: Actor,
    /// Kept as it came, understood or not. Null once the memory is forgotten.
    pub payload: Value,
    /// No part of the format.
    #[serde(skip)]
    pub reception: Reception,
}

impl Event {
    /// What the event says, unless it is blanked or comes from a newer engmem.
    pub fn change(&self) -> Option<Change> {
        if self.format != FORMAT {
            return None;
        }
        let kind = Value::from(self.kind.as_str());
        let payload = undefused(&self.payload);
        let tagged = MapDeserializer::<_, serde_json::Error>::new(
            [("kind", &kind), ("payload", payload.as_ref().unwrap_or(&self.payload))].into_iter(),
        );
        let change = Change::deserialize(tagged).ok()?;
        change
            .fields()
            .is_none_or(|fields| Content::from_fields(fields).is_some())
            .then_some(change)
    }

    /// What a secret in its author's own words looks like. Cited code was masked when it was
    /// pinned. What 0.1.0 let through is in logs already, and must still be read.
    pub fn secret(&self) -> Option<&'static str> {
        let refused =
            |text: &&str| Some(secrets::first(text)?.0).filter(|_| released::objects_to(text));
        strings(&self.payload, false).iter().find_map(refused)
    }

    /// What today's rules take for a secret in any part of it.
    pub fn secret_anywhere(&self) -> Option<&'static str> {
        let found = |text: &&str| Some(secrets::first(&released::undefuse(text))?.0);
        strings(&self.payload, true).iter().find_map(found)
    }

    /// The words of the statement that it sets, with any invisible characters that 0.2.0 put in.
    pub fn raw_statement(&self) -> Option<&str> {
        self.payload.get("set").unwrap_or(&self.payload).get("statement")?.as_str()
    }

    /// Whether another copy of this event says something else. One that was blanked cannot tell.
    pub fn differs_from(&self, other: &Self) -> bool {
        let is_blanked = self.payload.is_null() && !self.is_tombstone();
        !is_blanked && *self != Self { reception: self.reception.clone(), ..other.clone() }
    }

    /// The events that it comes directly after.
    pub fn predecessors(&self) -> impl Iterator<Item = &EventId> {
        self.parents.iter().chain(&self.follows)
    }

    /// Whether it is dated in the future, so that its time is no evidence of anything.
    pub fn is_ahead(&self) -> bool {
        self.reception.ahead_since.is_some()
    }

    /// Whether it is a tombstone that does more than hide its memory.
    pub fn erases(&self) -> bool {
        self.is_tombstone()
            && self.reception.counts_everywhere()
            && self.reception.stage != Stage::Unconfirmed
    }

    pub fn is_tombstone(&self) -> bool {
        self.kind == TOMBSTONE_KIND
    }
}

/// What stands under these names is code, which was masked when it was pinned.
fn is_code(name: &str) -> bool {
    matches!(name, "pin" | "pins")
}

fn strings(value: &Value, with_code: bool) -> Vec<&str> {
    match value {
        Value::String(text) => vec![text],
        Value::Array(items) => items.iter().flat_map(|item| strings(item, with_code)).collect(),
        Value::Object(members) => {
            let wanted = members.iter().filter(|(name, _)| with_code || !is_code(name));
            wanted.flat_map(|(_, value)| strings(value, with_code)).collect()
        }
        _ => Vec::new(),
    }
}

/// `value` with each string outside code as its author wrote it. None if that changes nothing.
fn undefused(value: &Value) -> Option<Value> {
    let mut copy = None;
    match value {
        Value::String(text) => {
            copy = Some(released::undefuse(text)).filter(|new| new != text).map(Value::from);
        }
        Value::Array(items) => {
            for (at, new) in
                items.iter().enumerate().filter_map(|(at, it)| Some((at, undefused(it)?)))
            {
                copy.get_or_insert_with(|| value.clone())[at] = new;
            }
        }
        Value::Object(members) => {
            let words = members.iter().filter(|(name, _)| !is_code(name));
            for (name, new) in words.filter_map(|(name, it)| Some((name, undefused(it)?))) {
                copy.get_or_insert_with(|| value.clone())[name] = new;
            }
        }
        _ => {}
    }
    copy
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(tag = "kind", content = "payload", rename_all = "snake_case")]
pub enum Change {
    Created(Snapshot),
    Edited(Edit),
    Validated {
        revision: String,
        #[serde(default, skip_serializing_if = "Option::is_none")]
        note: Option<String>,
    },
    Cited {
        revision: String,
        pin: Box<Pin>,
    },
    Grounded {
        revision: String,
        /// The log has them under the same name as any other code.
        #[serde(rename = "pins")]
        lines: Grounds,
        /// Whether the grounds before these stay, for the branches that they still describe.
        #[serde(default, skip_serializing_if = "std::ops::Not::not")]
        renews: bool,
    },
    /// Names the pins that its author saw, so that a re-pin made meanwhile survives.
    Uncited {
        pins: Vec<String>,
    },
    Linked(Link),
    Unlinked(Link),
    /// Carries the whole state, since the draft's own events are never shared.
    Approved(Snapshot),
    /// The same, for a memory that was private or a draft, without anyone vouching for it.
    Shared(Snapshot),
    Rejected(Step),
    Archived(Step),
    Unarchived(Step),
    Superseded(Step),
    /// The other half of `Superseded`, on the successor.
    Succeeded(Step),
    Restored(Step),
    /// An audit made it a draft, or asked for it to be checked.
    Quarantined(Step),
    Doubted(Step),
    Resolved(Ruling),
    /// An agent's, in place of any earlier one. Like its closing, it is never shared.
    ProposalMade(Proposal),
    ProposalClosed {
        #[serde(default, skip_serializing_if = "Option::is_none")]
        note: Option<String>,
    },
    Forgotten,
}

impl Change {
    /// Whether the team may see this change, and every later one, whatever came before it.
    pub fn begins_sharing(&self) -> bool {
        match self {
            Self::Created(snapshot) | Self::Approved(snapshot) | Self::Shared(snapshot) => {
                Content::from_fields(&snapshot.fields)
                    .is_some_and(|content| content.is_for_sharing())
            }
            _ => false,
        }
    }

    /// The fields that it sets.
    pub fn fields(&self) -> Option<&Fields> {
        match self {
            Self::Created(whole) | Self::Approved(whole) | Self::Shared(whole) => {
                Some(&whole.fields)
            }
            Self::Edited(edit) => Some(&edit.set),
            _ => self.step().map(|step| &step.set),
        }
    }

    /// The pins that it adds.
    pub fn pins(&self) -> &[Pin] {
        match self {
            Self::Created(whole) | Self::Approved(whole) | Self::Shared(whole) => &whole.pins,
            Self::Cited { pin, .. } => std::slice::from_ref(pin),
            _ => &[],
        }
    }

    /// The lines of the grounds that it records.
    pub fn grounds(&self) -> &[GroundLine] {
        match self {
            Self::Grounded { lines, .. } => lines,
            _ => &[],
        }
    }

    pub fn step(&self) -> Option<&Step> {
        match self {
            Self::Rejected(step)
            | Self::Archived(step)
            | Self::Unarchived(step)
            | Self::Superseded(step)
            | Self::Succeeded(step)
            | Self::Restored(step)
            | Self::Quarantined(step)
            | Self::Doubted(step) => Some(step),
            _ => None,
        }
    }

    /// The other memory that it names.
    pub fn other(&self) -> Option<&MemoryId> {
        match self {
            Self::Linked(link) | Self::Unlinked(link) => Some(&link.target),
            Self::Resolved(ruling) => ruling.other.as_ref(),
            _ => self.step()?.other.as_ref(),
        }
    }

    /// The revision of the statement that it is about.
    pub fn revision(&self) -> Option<&str> {
        match self {
            Self::Validated { revision, .. }
            | Self::Cited { revision, .. }
            | Self::Grounded { revision, .. } => Some(revision),
            _ => None,
        }
    }

    /// The statement that it gives the memory.
    pub fn statement(&self) -> Option<&str> {
        self.fields()?.get("statement")?.as_str()
    }

    pub fn new_revision(&self) -> Option<String> {
        self.statement().map(revision_of)
    }

    pub fn into_kind_and_payload(self) -> (String, Value) {
        let mut tagged = json!(self);
        let kind = tagged["kind"].as_str().unwrap_or_default().to_owned();
        (kind, tagged["payload"].take())
    }
}

/// A memory's whole state.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Snapshot {
    #[serde(flatten)]
    pub fields: Fields,
    #[serde(default, skip_serializing_if = "BTreeSet::is_empty")]
    pub tags: BTreeSet<String>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub pins: Vec<Pin>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub links: Vec<Link>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Edit {
    #[serde(default, skip_serializing_if = "Fields::is_empty")]
    pub set: Fields,
    #[serde(default, skip_serializing_if = "BTreeSet::is_empty")]
    pub add_tags: BTreeSet<String>,
    #[serde(default, skip_serializing_if = "BTreeSet::is_empty")]
    pub remove_tags: BTreeSet<String>,
    /// With a new statement: the pins that are about it too.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub keep_pins: Vec<String>,
    /// Whether the new statement is engmem's own fix, and so nobody's word for the rest of it.
    #[serde(rename = "fix", default, skip_serializing_if = "std::ops::Not::not")]
    pub is_fix: bool,
}

impl Edit {
    /// None if it would change nothing.
    pub fn into_change(self) -> Option<Change> {
        let is_empty =
            self.set.is_empty() && self.add_tags.is_empty() && self.remove_tags.is_empty();
        (!is_empty).then_some(Change::Edited(self))
    }
}

/// A step in a memory's life.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Step {
    pub set: Fields,
    /// What those fields were, so that the step can be taken back.
    #[serde(default)]
    pub previous: Fields,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub other: Option<MemoryId>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub note: Option<String>,
}

impl Step {
    pub fn sets_status(&self) -> bool {
        self.set.contains_key("status")
    }

    /// `content` as it was before this step, in the fields that nobody has changed since.
    pub fn undone(&self, content: &Content) -> Content {
        let mut fields = content.fields();
        for (name, value) in &self.previous {
            if fields.get(name).unwrap_or(&Value::Null)
                == self.set.get(name).unwrap_or(&Value::Null)
            {
                fields.insert(name.clone(), value.clone());
            }
        }
        Content::from_fields(&fields).unwrap_or_else(|| content.clone())
    }
}

/// How a conflict was settled.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Ruling {
    /// None for rival edits.
    pub other: Option<MemoryId>,
    /// The id of a memory or of an edit. None if both sides stand.
    pub kept: Option<String>,
    pub reason: String,
}

/// A typed link to another memory.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Link {
    /// How this memory bears on the other.
    #[serde(rename = "type")]
    pub link_type: LinkType,
    /// The other memory.
    pub target: MemoryId,
}
