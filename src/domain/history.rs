//! One memory's events, put in an order that does not depend on how they arrived.

use std::cmp::Reverse;
use std::collections::{BinaryHeap, HashMap, HashSet};

use super::event::{Actor, Change, Event, FORMAT};
use super::id::{EventId, MemoryId};
use super::restatement::Restatement;
use super::stage::Reception;
use super::time::Timestamp;

#[derive(Clone, Debug)]
pub struct History {
    memory: MemoryId,
    /// Each event after all that it builds on. Time and id order only events that are rivals, so
    /// a wrong clock cannot put an edit before the text that it edits.
    applied: Vec<Event>,
    /// For each applied event, the positions of those that it directly comes after.
    predecessors: Vec<Vec<usize>>,
    /// Events that wait for a parent.
    held: Vec<Event>,
    /// Events that were restated, and the records of that. They say nothing of the memory.
    replaced: Vec<Event>,
}

impl History {
    pub fn new(memory: MemoryId, mut events: Vec<Event>) -> Self {
        // Of rival edits the last is shown, which a date in the future must not secure.
        events.sort_by(|a, b| (!a.is_ahead(), a.at, &a.id).cmp(&(!b.is_ahead(), b.at, &b.id)));
        let mut replaced_ids = HashSet::new();
        for event in &events {
            if let Some(restatement) = Restatement::of(event) {
                replaced_ids.extend(restatement.originals);
                replaced_ids.insert(event.id.clone());
            }
        }
        let replaced = events.extract_if(.., |event| replaced_ids.contains(&event.id)).collect();
        let (ready, mut held) =
            causal_order(events, |event, _| event.parents.iter().cloned().collect());
        let (applied, circular) = causal_order(ready, |event, present| {
            let followed = event.follows.iter().filter(|id| present.contains_key(id));
            event.parents.iter().chain(followed).cloned().collect()
        });
        held.extend(circular);
        let position = positions(&applied);
        let position_of = |id| position.get(id).copied();
        let before = applied.iter().map(|event| event.predecessors().filter_map(position_of));
        let predecessors = before.map(Iterator::collect).collect();
        Self { memory, applied, predecessors, held, replaced }
    }

    /// The history as it would be with only these of its events.
    pub fn only(self, keep: impl Fn(&Event) -> bool) -> Self {
        Self::new(self.memory, self.applied.into_iter().chain(self.held).filter(keep).collect())
    }

    /// The history as it would be with these events too.
    pub fn with(&self, more: impl IntoIterator<Item = Event>) -> Self {
        Self::new(self.memory.clone(), self.all_events().cloned().chain(more).collect())
    }

    /// The history as it was at that time, in the words that it had before any later restatement.
    pub fn until(&self, time: Timestamp) -> Self {
        let later =
            self.replaced.iter().filter(|event| event.at > time).filter_map(Restatement::of);
        let copies: HashSet<EventId> = later.flat_map(|restatement| restatement.copies).collect();
        let then =
            self.all_events().filter(|event| event.at <= time && !copies.contains(&event.id));
        Self::new(self.memory.clone(), then.cloned().collect())
    }

    pub fn memory(&self) -> &MemoryId {
        &self.memory
    }

    pub fn applied(&self) -> &[Event] {
        &self.applied
    }

    pub fn held(&self) -> &[Event] {
        &self.held
    }

    pub fn events(&self) -> impl Iterator<Item = &Event> {
        self.applied.iter().chain(&self.held)
    }

    /// What the applied events say, oldest first.
    pub fn changes(&self) -> impl DoubleEndedIterator<Item = Change> {
        self.applied.iter().filter_map(Event::change)
    }

    /// Whether this store has never heard of the memory.
    pub fn is_empty(&self) -> bool {
        self.events().next().is_none()
    }

    /// The applied events as they were made, with the originals in place of any restated copies.
    pub fn as_it_happened(&self) -> Vec<&Event> {
        let mut events = Vec::from_iter(&self.applied);
        for marker in self.replaced.iter().rev() {
            let Some(Restatement { originals, copies }) = Restatement::of(marker) else { continue };
            let is_later = |event: &&Event| copies.contains(&event.id) || event.at > marker.at;
            let place = events.iter().position(is_later).unwrap_or(events.len());
            events.retain(|event| !copies.contains(&event.id));
            let original = |id: &EventId| self.replaced.iter().find(|event| event.id == *id);
            events.splice(place..place, originals.iter().filter_map(original));
        }
        events
    }

    /// All that it takes to make this history again.
    pub fn all_events(&self) -> impl Iterator<Item = &Event> {
        self.events().chain(&self.replaced)
    }

    pub fn is_forgotten(&self) -> bool {
        self.events().any(Event::is_tombstone)
    }

    pub fn is_shared(&self) -> bool {
        self.events().any(|event| event.shared)
    }

    /// For each applied event, whether one of `later` comes after it.
    pub fn ancestors_of(&self, later: impl IntoIterator<Item = usize>) -> Vec<bool> {
        let mut is_ancestor = vec![false; self.applied.len()];
        let mut unvisited: Vec<usize> = later.into_iter().collect();
        while let Some(position) = unvisited.pop() {
            for &earlier in &self.predecessors[position] {
                if !std::mem::replace(&mut is_ancestor[earlier], true) {
                    unvisited.push(earlier);
                }
            }
        }
        is_ancestor
    }

    /// Adds an event that comes after everything known so far, and returns it.
    pub fn append(&mut self, change: Change, shared: bool, actor: &Actor, at: Timestamp) -> Event {
        let (parents, follows) = match change {
            // A tombstone must never be left waiting.
            Change::Forgotten => (Vec::new(), Vec::new()),
            _ if shared => (self.heads(|event| event.shared), self.heads(|event| !event.shared)),
            _ => (self.heads(|_| true), Vec::new()),
        };
        let ids =
            |heads: &[usize]| heads.iter().map(|&head| self.applied[head].id.clone()).collect();
        let already_after = self.ancestors_of(parents.iter().copied());
        let follows: Vec<usize> =
            follows.into_iter().filter(|&head| !already_after[head]).collect();
        let (kind, payload) = change.into_kind_and_payload();
        let event = Event {
            format: FORMAT,
            id: EventId::random(),
            memory: self.memory.clone(),
            parents: ids(&parents),
            follows: ids(&follows),
            shared,
            kind,
            at,
            actor: actor.clone(),
            payload,
            reception: Reception::default(),
        };
        self.applied.push(event.clone());
        self.predecessors.push([parents, follows].concat());
        event
    }

    /// The latest of the events that pass `counts`.
    fn heads(&self, counts: impl Fn(&Event) -> bool) -> Vec<usize> {
        let counted =
            || (0..self.applied.len()).filter(|&position| counts(&self.applied[position]));
        let is_ancestor = self.ancestors_of(counted());
        counted().filter(|&position| !is_ancestor[position]).collect()
    }
}

fn positions(events: &[Event]) -> HashMap<&EventId, usize> {
    events.iter().enumerate().map(|(position, event)| (&event.id, position)).collect()
}

/// Sorts events after those that they need, otherwise keeping their order. Returns apart those
/// whose needs are never met.
fn causal_order(
    events: Vec<Event>,
    needs: impl Fn(&Event, &HashMap<&EventId, usize>) -> HashSet<EventId>,
) -> (Vec<Event>, Vec<Event>) {
    let position = positions(&events);
    let mut unmet = Vec::with_capacity(events.len());
    let mut dependents = vec![Vec::new(); events.len()];
    for (dependent, event) in events.iter().enumerate() {
        let needed = needs(event, &position);
        unmet.push(needed.len());
        for &need in needed.iter().filter_map(|id| position.get(id)) {
            dependents[need].push(dependent);
        }
    }
    let mut free: BinaryHeap<_> =
        (0..events.len()).filter(|&at| unmet[at] == 0).map(Reverse).collect();
    let mut waiting: Vec<Option<Event>> = events.into_iter().map(Some).collect();
    let mut ordered = Vec::with_capacity(waiting.len());
    while let Some(Reverse(next)) = free.pop() {
        ordered.extend(waiting[next].take());
        for &dependent in &dependents[next] {
            unmet[dependent] -= 1;
            if unmet[dependent] == 0 {
                free.push(Reverse(dependent));
            }
        }
    }
    (ordered, waiting.into_iter().flatten().collect())
}
