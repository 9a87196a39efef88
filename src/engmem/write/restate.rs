//! Sharing a memory as it is when it leaves, and not as it was on the way there.
//!
//! The gate marks an event as shared when it is made. By the time of `sync`, its words may have
//! been corrected, and its code may have left git's index or come under a filter. Such an event is
//! replaced by a copy without that, and so is each event that builds on it.

use std::collections::{BTreeSet, HashMap, HashSet};

use serde_json::json;

use super::code_gate::{CodeGate, Parts};
use super::gate::Author;
use crate::domain::citation::Pin;
use crate::domain::content::Fields;
use crate::domain::error::Result;
use crate::domain::event::{Change, Event};
use crate::domain::history::History;
use crate::domain::id::{EventId, MemoryId};
use crate::domain::record::Record;
use crate::domain::restatement::Restatement;
use crate::domain::stage::{Reception, Stage};
use crate::domain::time::Timestamp;
use crate::engmem::Engmem;
use crate::store::Reader;

/// The fields that hold a person's own words, or a digest of them.
const WORDS: [&str; 6] = ["statement", "source", "scope", "origin", "external_id", "source_digest"];

impl Engmem {
    /// Restates these events, which are about to leave, where they say too much. False if none does.
    pub(crate) fn restate(&mut self, unsent: &[&Event], now: Timestamp) -> Result<bool> {
        let ids: HashSet<EventId> = unsent.iter().map(|event| event.id.clone()).collect();
        let memories: BTreeSet<&MemoryId> = unsent.iter().map(|event| &event.memory).collect();
        let mut operation = self.operation(now);
        let author = Author { actor: operation.author.actor.clone(), now };
        // Reading git's versions of the code is slow, so most memories are cleared without the lock.
        let due = operation.inspect(|inspector| {
            let gate = CodeGate::for_leaving_events(&inspector.tracker.tree);
            let mut due = Vec::new();
            for memory in memories {
                if !gate.restatement(inspector.reader, memory, &ids, &author)?.is_empty() {
                    due.push(memory);
                }
            }
            Ok(due)
        })?;
        if due.is_empty() {
            return Ok(false);
        }
        operation.commit(|tx| {
            let gate = CodeGate::for_leaving_events(&tx.inspector.tracker.tree);
            for memory in due {
                tx.apply(&gate.restatement(tx, memory, &ids, &author)?, now)?;
            }
            Ok(true)
        })
    }
}

impl CodeGate<'_> {
    /// The events that restate a memory's `unsent` ones. None if those may leave as they are.
    pub fn restatement(
        &self,
        reader: &Reader,
        memory: &MemoryId,
        unsent: &HashSet<EventId>,
        author: &Author,
    ) -> Result<Vec<Event>> {
        let mut stored = reader.stored_events(memory)?;
        let stored_ids: HashSet<EventId> = stored.iter().map(|event| event.id.clone()).collect();
        stored.retain(|event| event.reception.stage != Stage::Withdrawn);
        let history = History::new(memory.clone(), stored);
        let Some(outcome) = Outcome::of(&reader.history(memory)?, unsent, self) else {
            return Ok(Vec::new());
        };
        let mut replay = Replay::default();
        for event in history.applied() {
            let change = event.change().filter(|_| unsent.contains(&event.id));
            let parts = change.and_then(|change| {
                let parts = match outcome.trim(change.clone()) {
                    Some(trimmed) => self.part(trimmed, &replay.events),
                    None if matches!(change, Change::Validated { .. }) => {
                        Parts { shared: None, local: vec![change.clone()] }
                    }
                    None => Parts::default(),
                };
                (parts.shared != Some(change) || !parts.local.is_empty()).then_some(parts)
            });
            let has_left = event.shared && event.reception.stage != Stage::Local;
            if parts.is_none() && !replay.has_replaced_a_parent_of(event) {
                replay.events.push(event.clone());
            } else if has_left && !unsent.contains(&event.id) {
                // Others have built on the originals, so those are known, and are needed.
                return Ok(Vec::new());
            } else {
                replay.replace(event, parts);
            }
        }
        let Replay { mut events, record, .. } = replay;
        // After `restore`, the copies may have come back from the log.
        events.retain(|event| !stored_ids.contains(&event.id));
        if !record.originals.is_empty() {
            events.push(record.into_event(memory, &author.actor, author.now));
        }
        Ok(events)
    }
}

/// Where a memory's unsent events end up. What they pass through on the way stays here.
struct Outcome {
    /// The last value that they give to each field of [`WORDS`].
    words: Fields,
    /// The wordings that they set and replace again, and that the team never had.
    passing_revisions: HashSet<String>,
    revision: Option<String>,
    /// By id, the pins that stand, each with the id under which it would leave.
    pins: HashMap<String, String>,
    /// The ids of the pins that a later one has replaced, and whose code git does not hold.
    passing_pins: HashSet<String>,
    tags: BTreeSet<String>,
    sent_tags: BTreeSet<String>,
}

impl Outcome {
    fn of(history: &History, unsent: &HashSet<EventId>, gate: &CodeGate) -> Option<Self> {
        let meant = history.clone().only(|event| event.shared);
        let record = Record::of(&meant)?;
        let mut words = Fields::new();
        let mut revisions = Vec::new();
        let mut sent_revisions = HashSet::new();
        for event in meant.applied() {
            let Some(change) = event.change() else { continue };
            if !unsent.contains(&event.id) {
                sent_revisions.extend(change.new_revision());
                continue;
            }
            revisions.extend(change.new_revision());
            let fields = change.fields().into_iter().flatten();
            let own_words = fields.filter(|(name, _)| WORDS.contains(&name.as_str()));
            words.extend(own_words.map(|(name, value)| (name.clone(), value.clone())));
        }
        let revision = revisions.pop();
        revisions.retain(|it| Some(it) != revision.as_ref() && !sent_revisions.contains(it));
        let sent = Record::of(&meant.only(|event| !unsent.contains(&event.id)));
        let leaving_id = |pin: &Pin| gate.pin_for_the_team(pin).as_ref().unwrap_or(pin).id();
        let replaced = record.citations.iter().flat_map(|cited| cited.pins.iter().rev().skip(1));
        let rests_on_the_choice = |pin: &&Pin| {
            pin.chosen && gate.pin_for_the_team(&Pin { chosen: false, ..(*pin).clone() }).is_err()
        };
        Some(Self {
            words,
            passing_revisions: revisions.into_iter().collect(),
            revision,
            pins: record.pins().map(|pin| (pin.id(), leaving_id(pin))).collect(),
            passing_pins: replaced.filter(rests_on_the_choice).map(Pin::id).collect(),
            tags: record.tags,
            sent_tags: sent.map(|sent| sent.tags).unwrap_or_default(),
        })
    }

    /// The change without what a later one has taken back. None if that is all of it.
    fn trim(&self, mut change: Change) -> Option<Change> {
        let is_about_passing_words =
            change.revision().is_some_and(|revision| self.passing_revisions.contains(revision));
        // To re-pin is to take back the choice of the earlier lines.
        let take_back_choice = |pin: &mut Pin| pin.chosen &= !self.passing_pins.contains(&pin.id());
        if let Change::Cited { pin, .. } = &mut change {
            take_back_choice(pin);
        }
        match &mut change {
            Change::Created(whole) | Change::Approved(whole) | Change::Shared(whole) => {
                whole.pins.iter_mut().for_each(take_back_choice);
                for (name, last) in &self.words {
                    if let Some(value) = whole.fields.get_mut(name) {
                        *value = last.clone();
                    }
                }
                whole.tags.retain(|tag| self.tags.contains(tag));
                whole.pins.retain(|pin| self.pins.contains_key(&pin.id()));
            }
            Change::Edited(edit) => {
                edit.set
                    .retain(|name, value| self.words.get(name).is_none_or(|last| last == value));
                edit.add_tags.retain(|tag| self.tags.contains(tag));
                edit.remove_tags.retain(|tag| self.sent_tags.contains(tag));
                let kept = edit.keep_pins.iter().filter_map(|id| self.pins.get(id));
                let renamed: Vec<String> =
                    kept.filter(|id| !edit.keep_pins.contains(id)).cloned().collect();
                edit.keep_pins.extend(renamed);
                return edit.clone().into_change();
            }
            Change::Cited { pin, .. } if !self.pins.contains_key(&pin.id()) => return None,
            Change::Cited { revision, .. } if is_about_passing_words => {
                revision.clone_from(self.revision.as_ref()?);
            }
            _ if is_about_passing_words => return None,
            _ => {}
        }
        Some(change)
    }
}

/// A memory's events in their order, with copies in place of those that are being replaced.
#[derive(Default)]
struct Replay {
    events: Vec<Event>,
    record: Restatement,
    /// For each original, the latest events that stand for it and for what it built on.
    stand_ins: HashMap<EventId, Vec<EventId>>,
}

impl Replay {
    fn has_replaced_a_parent_of(&self, event: &Event) -> bool {
        event.predecessors().any(|id| self.stand_ins.contains_key(id))
    }

    /// Adds a copy of `original` for each of the parts, or without them one that says the same.
    fn replace(&mut self, original: &Event, parts: Option<Parts>) {
        let copy = |change: Change, shared: bool| {
            let (kind, payload) = change.into_kind_and_payload();
            Event { kind, payload, shared, ..original.clone() }
        };
        let copies: Vec<Event> = match parts {
            None => vec![original.clone()],
            Some(Parts { shared, local }) => {
                let local = local.into_iter().map(|change| copy(change, false));
                shared.map(|change| copy(change, true)).into_iter().chain(local).collect()
            }
        };
        let mut earlier = BTreeSet::new();
        for id in original.predecessors() {
            earlier.extend(self.stand_ins.get(id).cloned().unwrap_or_else(|| vec![id.clone()]));
        }
        for mut event in copies {
            let is_shared = |id: &EventId| self.events.iter().any(|it| it.id == *id && it.shared);
            let (shared, unshared): (Vec<_>, Vec<_>) = earlier.iter().cloned().partition(is_shared);
            if event.shared {
                (event.parents, event.follows) = (shared, unshared);
                earlier.clear();
            } else {
                // A later shared copy needs its shared parents, so those stay among the latest.
                earlier.retain(|id| shared.contains(id));
                (event.parents, event.follows) = ([shared, unshared].concat(), Vec::new());
            }
            // A second copy of the store makes the same event, and so the same file.
            event.id = EventId::derived(&json!(event).to_string());
            event.reception = Reception { tie: event.reception.tie, ..Reception::default() };
            earlier.insert(event.id.clone());
            self.record.copies.push(event.id.clone());
            self.events.push(event);
        }
        self.record.originals.push(original.id.clone());
        self.stand_ins.insert(original.id.clone(), earlier.into_iter().collect());
    }
}
