//! The one gate between this machine and the team.
//!
//! Every change becomes an event here, and only an event that is marked as shared can reach the
//! log, a shared export or a report. A change that is partly for the team becomes several events.

use std::path::Path;

use serde_json::Value;

use super::code_gate::{CodeGate, Parts};
use crate::code::Tree;
use crate::domain::citation::Pin;
use crate::domain::content::{Content, Fields};
use crate::domain::error::{Error, Result};
use crate::domain::event::{Actor, Change, Edit, Event, Snapshot};
use crate::domain::history::History;
use crate::domain::id::MemoryId;
use crate::domain::outlook::Grounds;
use crate::domain::record::Record;
use crate::domain::time::Timestamp;
use crate::domain::vocabulary::Status;
use crate::store::Reader;

/// Who is making changes, and when.
pub struct Author {
    pub actor: Actor,
    pub now: Timestamp,
}

impl Author {
    pub fn is_person(&self) -> bool {
        self.actor.client.is_none()
    }

    /// A pin that this author has asked for by name. A person who approves an agent's note may not
    /// notice that it cites a file which git does not track.
    pub fn choose(&self, pin: Pin, tree: &Tree) -> Pin {
        Pin { chosen: self.is_person() || tree.tracks(&pin.path), ..pin }
    }
}

pub struct Gate<'a> {
    pub author: &'a Author,
    pub reader: &'a Reader<'a>,
    pub tree: &'a Tree<'a>,
    /// Memories that are not in the store yet, and will be shared.
    pub also_shared: &'a [MemoryId],
}

impl Gate<'_> {
    /// Appends the changes to `history`, and returns their events. If they make the memory active,
    /// the team also gets what it lacks of its present state.
    pub fn sign(&self, history: &mut History, changes: Vec<Change>) -> Result<Vec<Event>> {
        let (before, first) = (Record::of(history), history.applied().len());
        let is_open = before.as_ref().is_some_and(|record| record.is_open);
        let mut passage = Passage { gate: self, history, is_open };
        let was_live = is_open && before.is_some_and(|it| it.content.status == Status::Active);
        let has_past = first > 0;
        changes.into_iter().try_for_each(|change| passage.take(change))?;
        if has_past
            && !was_live
            && self.author.is_person()
            && passage.history.applied().len() > first
        {
            passage.catch_up()?;
        }
        let events = history.applied()[first..].to_vec();
        if self.tree.checkout.is_personal() && events.iter().any(|event| event.shared) {
            return Err(Error::invalid("a personal memory is never shared")
                .with_hint("store its words in the repository that should have them"));
        }
        Ok(events)
    }

    fn knows(&self, other: &MemoryId) -> Result<bool> {
        Ok(self.also_shared.contains(other) || self.reader.is_shared(other)?)
    }
}

/// One memory's changes on their way through.
struct Passage<'a> {
    gate: &'a Gate<'a>,
    history: &'a mut History,
    /// Whether the team may see what is done to the memory as it now is.
    is_open: bool,
}

impl Passage<'_> {
    fn append(&mut self, change: Change, shared: bool) {
        let Author { actor, now } = self.gate.author;
        self.history.append(change, shared, actor, *now);
    }

    /// Appends a change that is meant for the team, and keeps back the code that is not.
    fn share(&mut self, change: Change) {
        let gate = CodeGate::for_new_events(self.gate.tree);
        let Parts { shared, local } = gate.part(change, self.history.applied());
        if let Some(change) = shared {
            self.append(change, true);
        }
        for change in local {
            self.append(change, false);
        }
    }

    fn take(&mut self, change: Change) -> Result<()> {
        let status = change.fields().and_then(|fields| fields.get("status"));
        let closes = status.is_some_and(|status| *status == "draft" || *status == "rejected");
        // That a memory was quarantined or turned down is for the team, though its edits are not.
        let is_step = change.step().is_some() && self.is_known_to_the_team();
        let names_only_what_the_team_has =
            change.other().map_or(Ok(true), |id| self.gate.knows(id))?
                && change.revision().is_none_or(|revision| self.team_has(revision));
        let passes = self.gate.author.is_person()
            && names_only_what_the_team_has
            && (self.is_open || is_step || change.begins_sharing());
        match change {
            Change::Forgotten => self.append(change, self.history.is_shared()),
            Change::ProposalMade(_) | Change::ProposalClosed { .. } => self.append(change, false),
            _ if !passes => self.append(change, false),
            Change::Created(whole) => self.share_whole(Change::Created, whole)?,
            Change::Approved(whole) => self.share_whole(Change::Approved, whole)?,
            Change::Shared(whole) => self.share_whole(Change::Shared, whole)?,
            Change::Edited(edit) if closes => {
                let mut set = edit.set.clone();
                set.retain(|name, _| name == "status");
                self.append(Change::Edited(Edit { set, ..Edit::default() }), true);
                self.append(Change::Edited(edit), false);
            }
            Change::Edited(mut edit) => {
                let source = take_own_path(&mut edit.set);
                self.share(Change::Edited(edit));
                self.keep_source(source);
            }
            _ => self.share(change),
        }
        self.is_open &= !closes;
        Ok(())
    }

    fn is_known_to_the_team(&self) -> bool {
        self.is_open
            || self.history.is_shared()
                && Record::of(self.history).is_some_and(|it| !it.is_private())
    }

    fn team_has(&self, revision: &str) -> bool {
        let mut shared = self.history.events().filter(|event| event.shared);
        self.history.events().all(|event| event.shared)
            || shared.any(|event| {
                event.change().and_then(|it| it.new_revision()).as_deref() == Some(revision)
            })
    }

    /// The team sees nothing of a draft's or a private memory's past, so one event says all there is.
    fn share_whole(&mut self, kind: fn(Snapshot) -> Change, mut whole: Snapshot) -> Result<()> {
        let content = Content::from_fields(&whole.fields).unwrap_or_default();
        let earlier = Record::of(self.history);
        if earlier.is_some() {
            content.check()?;
        }
        let (revision, source) = (content.revision(), take_own_path(&mut whole.fields));
        let mut unknown = Vec::new();
        for link in std::mem::take(&mut whole.links) {
            if self.gate.knows(&link.target)? { &mut whole.links } else { &mut unknown }.push(link);
        }
        self.share(kind(whole));
        self.is_open = true;
        self.keep_source(source);
        let is_new = |link: &_| earlier.as_ref().is_none_or(|record| !record.links.contains(link));
        unknown
            .into_iter()
            .filter(is_new)
            .for_each(|link| self.append(Change::Linked(link), false));
        let grounds = earlier.and_then(|mut record| record.grounds.pop());
        let is_news =
            |lines: &Grounds| self.teams_record().is_none_or(|it| it.grounds.last() != Some(lines));
        if let Some(lines) = grounds.filter(is_news) {
            self.share(Change::Grounded { revision, lines, renews: false });
        }
        Ok(())
    }

    fn keep_source(&mut self, source: Option<Value>) {
        if let Some(source) = source {
            let set = Fields::from_iter([("source".to_owned(), source)]);
            self.append(Change::Edited(Edit { set, ..Edit::default() }), false);
        }
    }

    fn teams_record(&self) -> Option<Record> {
        Record::of(&self.history.clone().only(|event| event.shared))
    }

    /// Gives the team what was done to a memory, now active, while the gate was closed to it.
    fn catch_up(&mut self) -> Result<()> {
        let Some(own) = Record::of(self.history) else { return Ok(()) };
        if own.content.status != Status::Active || own.is_private() {
            return Ok(());
        }
        self.is_open = true;
        let Some(team) = self.teams_record() else {
            return self.take(Change::Shared(whole_state(&own, &own.content)));
        };
        let mut content = own.content.clone();
        if content.source.as_deref().is_some_and(is_own_path) {
            content.source = team.content.source.clone();
        }
        let mut edit = team.edit_towards(&content, &own.tags);
        if edit.set.contains_key("statement") {
            content.check()?;
            edit.keep_pins = own.pins().map(Pin::id).collect();
        }
        let uncited = team.citations.iter().filter(|old| own.citation(&old.id).is_none());
        let uncited = uncited.map(|old| Change::Uncited { pins: old.all_pin_ids.clone() });
        let unlinked = team.links.difference(&own.links).cloned().map(Change::Unlinked);
        let changes: Vec<_> =
            edit.into_change().into_iter().chain(uncited).chain(unlinked).collect();
        changes.into_iter().try_for_each(|change| self.take(change))
    }
}

/// A memory as it is, with `content`. Each citation has only its last pin, in today's form.
pub fn whole_state(record: &Record, content: &Content) -> Snapshot {
    Snapshot {
        fields: Content { created_at: Some(record.created_at), ..content.clone() }.fields(),
        tags: record.tags.clone(),
        pins: record.last_pins().map(Pin::veiled).collect(),
        links: record.links.iter().cloned().collect(),
    }
}

fn is_own_path(source: &str) -> bool {
    Path::new(source).is_absolute()
}

/// Where a note was imported from outside the checkout, leaves only the file's name, and returns its path.
fn take_own_path(fields: &mut Fields) -> Option<Value> {
    let path = fields.get("source")?.as_str().filter(|source| is_own_path(source))?;
    let name = Value::from(Path::new(path).file_name()?.to_string_lossy());
    fields.contains_key("source_digest").then(|| fields.insert("source".into(), name))?
}
