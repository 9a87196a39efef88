//! A memory's whole history, in words.

use itertools::Itertools;
use serde::Serialize;
use serde_json::Value;

use crate::domain::content::Fields;
use crate::domain::error::Result;
use crate::domain::event::{Actor, Change, Event, Step};
use crate::domain::id::{EventId, MemoryId};
use crate::domain::time::Timestamp;
use crate::engmem::Engmem;

/// Everything that has happened to a memory.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Story {
    /// The memory.
    pub memory_id: MemoryId,
    /// Each after those that it builds on.
    pub events: Vec<Happening>,
}

/// One event.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Happening {
    /// The event's id.
    pub id: EventId,
    /// Such as `created` or `validated`.
    pub kind: String,
    /// When it happened.
    pub at: Timestamp,
    /// When this store learned of it.
    pub arrived_at: Timestamp,
    /// Who did it.
    pub actor: Actor,
    /// Whether the team may see it.
    pub shared: bool,
    /// Whether it counts only on the branch that is checked out.
    pub proposed: bool,
    /// The new statement, if it gives one.
    pub statement: Option<String>,
    /// What else it did, in words.
    pub details: Vec<String>,
    /// As it was recorded.
    pub payload: Value,
}

impl Engmem {
    /// A memory's events.
    pub fn history(&mut self, id: &str) -> Result<Story> {
        self.store.read(|reader| {
            let memory_id = reader.resolve(id)?;
            let (history, arrivals) = (reader.history(&memory_id)?, reader.arrivals(&memory_id)?);
            let gist = |it: &Event| {
                (it.at, it.kind.clone(), it.shared, it.change().and_then(|it| it.new_revision()))
            };
            let standing: Vec<_> = history.events().map(gist).collect();
            let happened = history.as_it_happened();
            let in_order = happened.iter().copied().chain(history.held());
            let events = in_order.enumerate().map(|(position, event)| {
                let was_restated = event.shared && !standing.contains(&gist(event));
                let change = event.change();
                let statement = change.as_ref().and_then(Change::statement).map(str::to_owned);
                let unknown = || vec!["only a newer engmem understands this".into()];
                let mut details = change.map_or_else(unknown, in_words);
                if was_restated {
                    details.push(
                        "it stays on this machine, and the team gets the memory as it was later"
                            .into(),
                    );
                }
                if position >= happened.len() {
                    details.push("it waits for an earlier event that has not arrived".into());
                }
                let is_proposed = !event.reception.counts_everywhere();
                if is_proposed {
                    details.push("it is proposed, and counts only on this branch".into());
                }
                if event.is_ahead() {
                    details
                        .push("it is dated in the future, so that date counts for nothing".into());
                }
                Happening {
                    proposed: is_proposed,
                    id: event.id.clone(),
                    kind: event.kind.clone(),
                    at: event.at,
                    arrived_at: arrivals.get(&event.id).copied().unwrap_or(event.at),
                    actor: event.actor.clone(),
                    shared: event.shared && !was_restated,
                    statement,
                    details,
                    payload: event.payload.clone(),
                }
            });
            Ok(Story { events: events.collect(), memory_id })
        })
    }
}

/// What a change does, apart from giving a new statement.
fn in_words(change: Change) -> Vec<String> {
    let step = |preposition: &str, step: Step| {
        let other = step.other.map(|other| format!("{preposition} {other}"));
        let set = settings(&step.set).filter(|setting| !setting.starts_with("status"));
        other.into_iter().chain(set).chain(step.note).collect()
    };
    match change {
        Change::Created(whole) | Change::Approved(whole) | Change::Shared(whole) => {
            let notable = settings(&whole.fields).filter(|setting| {
                ["kind", "status", "evidence", "valid_"]
                    .iter()
                    .any(|name| setting.starts_with(name))
            });
            let summary = notable.chain(whole.tags.iter().map(|tag| format!("#{tag}"))).join(", ");
            let cites = whole.pins.iter().map(|pin| format!("cites {}", pin.place()));
            [summary].into_iter().chain(cites).collect()
        }
        Change::Edited(edit) => {
            let added = edit.add_tags.iter().map(|tag| format!("added #{tag}"));
            let removed = edit.remove_tags.iter().map(|tag| format!("removed #{tag}"));
            settings(&edit.set).chain(added).chain(removed).collect()
        }
        Change::ProposalMade(proposal) => {
            let passages = proposal.passages.iter().map(|it| format!("{} → {}", it.old, it.new));
            [proposal.action.to_string()].into_iter().chain(passages).chain(proposal.note).collect()
        }
        Change::Validated { note, .. } | Change::ProposalClosed { note } => Vec::from_iter(note),
        Change::Grounded { lines, .. } => {
            let places = lines.iter().map(|each| match each.line {
                0 => each.path.clone(),
                line => format!("{}:{line}", each.path),
            });
            places.collect()
        }
        Change::Cited { pin, .. } => vec![pin.place()],
        Change::Linked(link) | Change::Unlinked(link) => {
            vec![format!("{} {}", link.link_type, link.target)]
        }
        Change::Superseded(by) => step("by", by),
        Change::Succeeded(own) => step("in place of", own),
        Change::Quarantined(own)
        | Change::Doubted(own)
        | Change::Rejected(own)
        | Change::Archived(own)
        | Change::Unarchived(own)
        | Change::Restored(own) => step("", own),
        Change::Resolved(ruling) => {
            let other = ruling.other.map(|other| format!("with {other}"));
            let kept = format!("kept {}", ruling.kept.as_deref().unwrap_or("both"));
            other.into_iter().chain([kept, ruling.reason]).collect()
        }
        Change::Uncited { .. } | Change::Forgotten => Vec::new(),
    }
}

fn settings(fields: &Fields) -> impl Iterator<Item = String> {
    fields.iter().filter(|(name, _)| !matches!(name.as_str(), "statement" | "source_digest")).map(
        |(name, value)| match value {
            Value::Null => format!("{name} cleared"),
            Value::String(text) => format!("{name}: {text}"),
            other => format!("{name}: {other}"),
        },
    )
}
