//! A memory's present state, as a pure function of the set of its events.
//!
//! Every field, tag, pin and link is a register. The last write stands; writes to one field by
//! authors who had not seen each other's, and that differ, are rivals.

use std::collections::{BTreeMap, BTreeSet, HashSet};

use serde::Serialize;
use serde_json::Value;

use super::citation::Pin;
use super::content::{Content, Fields, revision_of};
use super::error::{Error, Result};
use super::event::{Actor, Change, Edit, Event, Link, Step};
use super::history::History;
use super::id::{EventId, MemoryId};
use super::need::has_expired;
use super::outlook::{Ground, Grounds, MAX_GROUNDS, MAX_SETS};
use super::proposal::Proposal;
use super::time::Timestamp;
use super::vocabulary::{Remedy, Status};

#[derive(Clone, Debug, PartialEq)]
pub struct Record {
    pub id: MemoryId,
    pub content: Content,
    pub revision: String,
    pub tags: BTreeSet<String>,
    /// In the order of their making.
    pub citations: Vec<Cited>,
    /// Of the present statement, oldest first. Empty if none were recorded.
    pub grounds: Vec<Grounds>,
    pub links: BTreeSet<Link>,
    /// Oldest first, of every revision.
    pub validations: Vec<Validation>,
    pub rivals: Vec<RivalEdit>,
    /// What took its place, if it is superseded. There are several if clones did that apart.
    pub successors: BTreeSet<MemoryId>,
    /// Until a person has decided on it, or on the memory.
    pub proposal: Option<OpenProposal>,
    /// Whether any of this counts only on the branch that is checked out.
    pub is_proposed: bool,
    /// Whether the team has it, and may see what is done to it now.
    pub is_open: bool,
    /// Whether, besides, its words, its citations and its grounds are all the team's.
    pub is_wholly_shared: bool,
    pub created_at: Timestamp,
    pub created_by: Actor,
    /// When someone last wrote the statement. A fix does not count.
    pub revised_at: Timestamp,
    /// The revisions that only fixes have led from to the present one.
    fixed_revisions: Vec<String>,
    pub updated_at: Timestamp,
}

/// One citation. It holds if any of its pins does.
#[derive(Clone, Debug, PartialEq)]
pub struct Cited {
    pub id: String,
    /// Those about the present statement, oldest first; never empty.
    pub pins: Vec<Pin>,
    /// The ids of those about earlier statements too.
    pub all_pin_ids: Vec<String>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct OpenProposal {
    pub event: EventId,
    pub by: Actor,
    pub at: Timestamp,
    pub proposal: Proposal,
}

/// Someone vouching for one revision of a statement.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Validation {
    /// The event that recorded it.
    pub event: EventId,
    /// The revision that they read.
    pub revision: String,
    /// Who vouched.
    pub by: Actor,
    /// When.
    pub at: Timestamp,
    /// How they know.
    pub note: Option<String>,
    /// Whether it is dated in the future, and so vouches for nothing yet.
    #[serde(skip)]
    is_ahead: bool,
}

/// One side of a disagreement between edits that were made apart. Editing the field settles it.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct RivalEdit {
    /// The event that made the edit.
    pub event: EventId,
    /// The field in dispute, such as `statement`.
    pub field: String,
    /// What this side set it to.
    pub value: Value,
    /// Who did.
    pub by: Actor,
    /// When.
    pub at: Timestamp,
}

impl Record {
    /// None if the memory is forgotten, or its first event has not arrived.
    pub fn of(history: &History) -> Option<Self> {
        if history.is_forgotten() {
            return None;
        }
        let mut fold = Fold::default();
        for (position, event) in history.applied().iter().enumerate() {
            if let Some(change) = event.change() {
                fold.take(position, event, change);
            }
        }
        fold.finish(history)
    }

    pub fn valid_from(&self) -> Timestamp {
        self.content.valid_from.unwrap_or(self.created_at)
    }

    fn current_validations(&self) -> impl Iterator<Item = &Validation> {
        self.validations.iter().filter(|each| each.revision == self.revision && !each.is_ahead)
    }

    /// When someone last vouched for the present statement.
    pub fn validated_at(&self) -> Option<Timestamp> {
        self.current_validations().map(|each| each.at).max()
    }

    /// Writing a statement vouches for it as much as validating it does. Only a person can renew
    /// a claim that expires.
    pub fn vouched_at(&self) -> Timestamp {
        let renews =
            |each: &&Validation| each.by.client.is_none() || self.content.max_age_days.is_none();
        let is_inherited =
            |each: &&Validation| self.fixed_revisions.contains(&each.revision) && !each.is_ahead;
        let inherited = self.validations.iter().filter(is_inherited);
        let times = self.current_validations().chain(inherited).filter(renews).map(|each| each.at);
        times.fold(self.revised_at, Timestamp::max)
    }

    pub fn is_expired(&self, now: Timestamp) -> bool {
        has_expired(self.content.max_age_days, self.vouched_at(), now)
    }

    /// The edit that would give this memory `content` and `tags`.
    pub fn edit_towards(&self, content: &Content, tags: &BTreeSet<String>) -> Edit {
        Edit {
            set: content.changes_since(&self.content),
            add_tags: tags - &self.tags,
            remove_tags: &self.tags - tags,
            ..Edit::default()
        }
    }

    pub fn step_towards(&self, content: &Content) -> Step {
        Step {
            set: content.changes_since(&self.content),
            previous: self.content.changes_since(content),
            ..Step::default()
        }
    }

    /// The separate days on which the present statement was validated.
    pub fn validation_days(&self) -> u32 {
        self.current_validations().map(|each| each.at.day()).collect::<HashSet<_>>().len() as u32
    }

    /// Refuses to act on words other than those that the user read.
    pub fn expect_revision(&self, read: &str) -> Result<()> {
        if self.revision != read {
            return Err(Error::invalid("someone else has reworded the memory meanwhile")
                .with_hint("read it again first"));
        }
        Ok(())
    }

    /// Each citation's pins that are about the present statement.
    pub fn pins(&self) -> impl Iterator<Item = &Pin> {
        self.citations.iter().flat_map(|cited| &cited.pins)
    }

    /// The newest pin of each citation.
    pub fn last_pins(&self) -> impl Iterator<Item = &Pin> {
        self.citations.iter().filter_map(|cited| cited.pins.last())
    }

    /// Where each citation was last pinned.
    pub fn places(&self) -> Vec<String> {
        self.last_pins().map(Pin::place).collect()
    }

    pub fn citation(&self, id: &str) -> Option<&Cited> {
        self.citations.iter().find(|cited| cited.id == id)
    }

    /// The newest grounds, without those that were found through a citation that has gone.
    pub fn standing_grounds(&self) -> Vec<Ground> {
        let lines = self.grounds.last().into_iter().flatten();
        Ground::all(lines.filter(|line| line.citation.iter().all(|id| self.citation(id).is_some())))
    }

    /// A teammate's memory with the same id does not make a private one the team's.
    pub fn is_private(&self) -> bool {
        self.content.private || self.rivals.iter().any(|rival| rival.field == "private")
    }

    /// Whether the memory is still such that the proposal could be carried out.
    fn is_open_to(&self, proposal: &Proposal) -> bool {
        let has_citation =
            || self.citations.iter().any(|cited| proposal.uncite.contains(&cited.id));
        self.content.status == Status::Active
            && self.revision == proposal.revision
            && (proposal.action != Remedy::DropCitation || has_citation())
    }

    pub fn has_rival_statements(&self) -> bool {
        self.rivals.iter().any(|rival| rival.field == "statement")
    }
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum Register {
    Field(String),
    Tag(String),
    Pin(String),
    Link(Link),
}

/// A value, and the position in the history of the event that wrote it.
type Write = (usize, Value);

#[derive(Default)]
struct Fold {
    writes: BTreeMap<Register, Vec<Write>>,
    pins: Vec<(String, Pin)>,
    /// Pairs of a pin's id and a revision that it is about.
    pinned_for: HashSet<(String, String)>,
    /// By revision.
    grounds: BTreeMap<String, Vec<Grounds>>,
    /// The revisions whose last grounds the team does not have.
    with_own_grounds: HashSet<String>,
    /// The revisions whose words 0.2.0 defused, by the name under which 0.1.0 vouched for them.
    aliases: BTreeMap<String, String>,
    validations: Vec<Validation>,
    creations: Vec<usize>,
    fixes: Vec<usize>,
    /// By the position of the event that named each.
    successors: BTreeMap<usize, MemoryId>,
    proposal: Option<OpenProposal>,
    updated_at: Option<Timestamp>,
}

impl Fold {
    fn take(&mut self, position: usize, event: &Event, change: Change) {
        let new_revision = change.new_revision();
        let defused = event.raw_statement().filter(|raw| Some(*raw) != change.statement());
        self.aliases.extend(defused.map(revision_of).zip(new_revision.clone()));
        let meant = |aliases: &BTreeMap<String, String>, revision: String| {
            aliases.get(&revision).cloned().unwrap_or(revision)
        };
        let is_approval = matches!(change, Change::Approved(_));
        if let Change::Superseded(Step { other: Some(successor), .. }) = &change {
            self.successors.insert(position, successor.clone());
        }
        let is_vouching =
            matches!(change, Change::Validated { .. }) && event.actor.client.is_none();
        if is_vouching || new_revision.is_some() || change.step().is_some_and(Step::sets_status) {
            self.proposal = None;
        }
        match change {
            Change::ProposalMade(proposal) => {
                let (by, at) = (event.actor.clone(), event.at);
                let made = OpenProposal { event: event.id.clone(), by, at, proposal };
                // Proposals are local, so one that arrives in the log is forged or mistaken.
                return self.proposal = Some(made).filter(|_| !event.shared);
            }
            Change::ProposalClosed { .. } => return self.proposal = None,
            Change::Created(snapshot) | Change::Approved(snapshot) | Change::Shared(snapshot) => {
                let revision = new_revision.unwrap_or_default();
                if is_approval {
                    self.vouch(event, revision.clone(), Some("approved".into()));
                }
                self.creations.push(position);
                self.set_fields(position, snapshot.fields);
                self.set_members(position, snapshot.tags.into_iter().map(Register::Tag), true);
                self.set_members(position, snapshot.links.into_iter().map(Register::Link), true);
                for pin in snapshot.pins {
                    self.add_pin(position, pin, revision.clone());
                }
            }
            Change::Edited(edit) => {
                if let Some(revision) = new_revision {
                    self.pinned_for
                        .extend(edit.keep_pins.into_iter().map(|pin| (pin, revision.clone())));
                }
                self.fixes.extend(edit.is_fix.then_some(position));
                self.set_fields(position, edit.set);
                self.set_members(position, edit.remove_tags.into_iter().map(Register::Tag), false);
                self.set_members(position, edit.add_tags.into_iter().map(Register::Tag), true);
            }
            Change::Validated { revision, note } => {
                return self.vouch(event, meant(&self.aliases, revision), note);
            }
            Change::Grounded { revision, mut lines, renews } => {
                if event.shared {
                    self.with_own_grounds.remove(&revision)
                } else {
                    self.with_own_grounds.insert(revision.clone())
                };
                let sets = self.grounds.entry(revision).or_default();
                sets.drain(
                    ..if renews { sets.len().saturating_sub(MAX_SETS - 1) } else { sets.len() },
                );
                lines.truncate(MAX_GROUNDS);
                return sets.push(lines);
            }
            Change::Rejected(step)
            | Change::Archived(step)
            | Change::Unarchived(step)
            | Change::Superseded(step)
            | Change::Succeeded(step)
            | Change::Restored(step)
            | Change::Quarantined(step)
            | Change::Doubted(step) => self.set_fields(position, step.set),
            Change::Cited { revision, pin } => {
                self.add_pin(position, *pin, meant(&self.aliases, revision))
            }
            Change::Uncited { pins } => {
                self.set_members(position, pins.into_iter().map(Register::Pin), false)
            }
            Change::Linked(link) => self.set_members(position, [Register::Link(link)], true),
            Change::Unlinked(link) => self.set_members(position, [Register::Link(link)], false),
            Change::Resolved(_) | Change::Forgotten => {}
        }
        self.updated_at = self.updated_at.max((!event.is_ahead()).then_some(event.at));
    }

    fn vouch(&mut self, event: &Event, revision: String, note: Option<String>) {
        self.validations.push(Validation {
            event: event.id.clone(),
            revision,
            by: event.actor.clone(),
            at: event.at,
            note,
            is_ahead: event.is_ahead(),
        });
    }

    fn set_fields(&mut self, position: usize, fields: Fields) {
        for (name, value) in fields {
            self.writes.entry(Register::Field(name)).or_default().push((position, value));
        }
    }

    fn set_members(
        &mut self,
        position: usize,
        members: impl IntoIterator<Item = Register>,
        present: bool,
    ) {
        for member in members {
            self.writes.entry(member).or_default().push((position, Value::Bool(present)));
        }
    }

    fn add_pin(&mut self, position: usize, pin: Pin, revision: String) {
        let id = pin.id();
        if !self.writes.contains_key(&Register::Pin(id.clone())) {
            self.pins.push((id.clone(), pin));
        }
        self.pinned_for.insert((id.clone(), revision));
        self.set_members(position, [Register::Pin(id)], true);
    }

    fn finish(mut self, history: &History) -> Option<Record> {
        let events = history.applied();
        let creation = &events[*self.creations.first()?];
        let (mut fields, mut rivals, mut revised_at) = (Fields::new(), Vec::new(), None);
        let (mut tags, mut pin_ids, mut links) = (BTreeSet::new(), HashSet::new(), BTreeSet::new());
        let (mut successors, mut has_own_part) = (BTreeSet::new(), false);
        let mut fixed_revisions = Vec::new();
        for (register, writes) in self.writes {
            let standing = standing(history, &writes);
            let (position, value) = standing.last()?;
            let is_shown = match &register {
                Register::Field(name) => name == "statement",
                other => matches!(other, Register::Pin(_)) && *value == true,
            };
            let is_teams =
                |value: &Value| writes.iter().any(|(at, same)| events[*at].shared && same == value);
            has_own_part |= is_shown && !standing.iter().all(|(_, value)| is_teams(value));
            match register {
                Register::Field(name) => {
                    if name == "statement" && !self.creations.contains(position) {
                        let up_to = writes.iter().filter(|(at, _)| at <= position);
                        let steps = up_to.clone().rev().zip(up_to.clone().rev().skip(1));
                        let fixed = steps.take_while(|((at, _), _)| self.fixes.contains(at));
                        fixed_revisions.extend(
                            fixed.filter_map(|(_, (_, old))| old.as_str().map(revision_of)),
                        );
                        revised_at = up_to
                            .filter(|(at, _)| {
                                !self.creations.contains(at) && !self.fixes.contains(at)
                            })
                            .map(|(at, _)| &events[*at])
                            .rfind(|event| !event.is_ahead())
                            .map(|event| event.at);
                    }
                    // Anyone can make an event under an imported memory's id, so only this clone's
                    // own word can end its privacy.
                    let own = writes.iter().rfind(|(at, _)| !events[*at].reception.is_foreign);
                    let value = match own {
                        Some((_, kept)) if name == "private" && *kept == true => kept,
                        _ => value,
                    };
                    if name == "status" {
                        successors.extend(
                            standing.iter().filter_map(|(at, _)| self.successors.get(at)).cloned(),
                        );
                    }
                    // Bookkeeping is nothing for a person to settle.
                    let is_incidental = matches!(name.as_str(), "author" | "created_at" | "source_digest" | "source_status")
                        // Two successors are reported as a conflict of their own, so their dates are not.
                        || standing.iter().all(|(at, _)| self.successors.contains_key(at));
                    if !is_incidental && standing.iter().any(|(_, other)| other != value) {
                        rivals.extend(
                            standing.iter().map(|(at, value)| rival(&events[*at], &name, value)),
                        );
                    }
                    fields.insert(name, value.clone());
                }
                _ if *value == false => {}
                Register::Tag(tag) => drop(tags.insert(tag)),
                Register::Pin(id) => drop(pin_ids.insert(id)),
                Register::Link(link) => drop(links.insert(link)),
            }
        }
        rivals.sort_by(|a, b| (&a.field, a.at).cmp(&(&b.field, b.at)));
        let content = Content::from_fields(&fields)?;
        let revision = content.revision();
        let created_at = content.created_at.unwrap_or(creation.at);
        // A memory from the future ages from when this store met it.
        let written_at = created_at.min(creation.reception.ahead_since.unwrap_or(creation.at));
        let pins = self.pins.into_iter().filter(|(id, _)| pin_ids.contains(id));
        has_own_part |= self.with_own_grounds.contains(&revision);
        let mut record = Record {
            id: history.memory().clone(),
            citations: group_pins(pins, |id| {
                self.pinned_for.contains(&(id.to_owned(), revision.clone()))
            }),
            grounds: self.grounds.remove(&revision).unwrap_or_default(),
            content,
            revision,
            tags,
            links,
            validations: self.validations,
            rivals,
            successors,
            proposal: None,
            is_proposed: events.iter().any(|event| !event.reception.counts_everywhere()),
            is_open: false,
            is_wholly_shared: false,
            created_at,
            created_by: creation.actor.clone(),
            revised_at: revised_at.unwrap_or(written_at),
            fixed_revisions,
            updated_at: self.updated_at.unwrap_or(written_at),
        };
        record.proposal = self.proposal.filter(|open| record.is_open_to(&open.proposal));
        record.is_open =
            history.is_shared() && record.content.is_for_sharing() && !record.is_private();
        record.is_wholly_shared = record.is_open && !has_own_part;
        Some(record)
    }
}

fn rival(event: &Event, field: &str, value: &Value) -> RivalEdit {
    let (id, by) = (event.id.clone(), event.actor.clone());
    RivalEdit { event: id, field: field.to_owned(), value: value.clone(), by, at: event.at }
}

/// The writes to one register that nobody has overwritten.
fn standing<'a>(history: &History, writes: &'a [Write]) -> Vec<&'a Write> {
    if let [only] = writes {
        return vec![only];
    }
    let overwritten = history.ancestors_of(writes.iter().map(|(position, _)| *position));
    let latest: Vec<&Write> =
        writes.iter().filter(|(position, _)| !overwritten[*position]).collect();
    // Two people who write the same value agree, so overwriting one of them overwrites both.
    let is_echo = |(position, value): &Write| {
        let seen = history.ancestors_of([*position]);
        writes.iter().any(|(other, same)| overwritten[*other] && !seen[*other] && same == value)
    };
    let original: Vec<&Write> = latest.iter().copied().filter(|write| !is_echo(write)).collect();
    if original.is_empty() { latest } else { original }
}

fn group_pins(
    pins: impl Iterator<Item = (String, Pin)>,
    is_current: impl Fn(&str) -> bool,
) -> Vec<Cited> {
    let mut citations: Vec<Cited> = Vec::new();
    for (id, pin) in pins {
        match citations.iter_mut().find(|cited| cited.id == pin.citation) {
            Some(cited) => {
                cited.pins.push(pin);
                cited.all_pin_ids.push(id);
            }
            None => citations.push(Cited {
                id: pin.citation.clone(),
                pins: vec![pin],
                all_pin_ids: vec![id],
            }),
        }
    }
    for cited in &mut citations {
        // A citation added while someone else reworded the statement keeps the pins that it has.
        if cited.all_pin_ids.iter().any(|id| is_current(id)) {
            cited.pins.retain(|pin| is_current(&pin.id()));
        }
    }
    citations
}
