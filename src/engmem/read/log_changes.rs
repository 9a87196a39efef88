//! What a change does to the team's memory, in words that a reviewer can judge.
//!
//! It compares the log's files at the base with those in the checkout, and not the store's states,
//! which in a fresh clone of a pull request have no before.

use std::collections::{BTreeMap, HashSet};

use serde::Serialize;

use crate::code::{Checkout, NoteFile, Objects};
use crate::domain::error::Result;
use crate::domain::event::Event;
use crate::domain::history::History;
use crate::domain::id::MemoryId;
use crate::domain::record::Record;
use crate::domain::vocabulary::{Effect, Status};
use crate::files::RealPath;
use crate::formats::log;

/// What a change does to one memory.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct MemoryChange {
    /// The memory.
    pub memory_id: MemoryId,
    /// The weightiest thing that it does.
    pub effect: Effect,
    /// What the memory said at the base. None if it was not there.
    pub before: Option<String>,
    /// What it says with the change. None if it is gone.
    pub after: Option<String>,
    /// What else it does, in words.
    pub details: Vec<String>,
}

/// Weightiest first, with a warning for each changed file that cannot be read.
pub(super) fn since(checkout: &Checkout, base: &str) -> Result<(Vec<MemoryChange>, Vec<String>)> {
    let git = checkout.git()?;
    let objects = Objects::new(git);
    let old = objects.blobs_under(base, log::FOLDER)?;
    let mut changed = git.changed_under(base, log::FOLDER)?;
    changed.retain(|path| log::is_file(path));
    let mut warnings = Vec::new();
    let at_base = |path: &str| -> Result<Option<Event>> {
        let blob = old.get(path).map(|blob| objects.blob(blob, log::MAX_FILE_BYTES)).transpose()?;
        Ok(blob.flatten().and_then(|bytes| log::parse(&bytes).ok()).map(|entry| entry.event))
    };
    // By memory: the events at the base, and those of the changed files now.
    let mut sides = BTreeMap::<MemoryId, [Vec<(&str, Event)>; 2]>::new();
    for path in &changed {
        let now = in_checkout(checkout, path).unwrap_or_else(|error| {
            warnings.push(format!("the change has {path}, which cannot be taken in: {error}"));
            None
        });
        for (side, event) in [at_base(path)?, now].into_iter().enumerate() {
            if let Some(event) = event {
                sides.entry(event.memory.clone()).or_default()[side].push((path, event))
            }
        }
    }
    let mut changes = Vec::new();
    for (memory, [removed, added]) in sides {
        let prefix = log::prefix_of(&memory);
        let others = old.range(prefix.clone()..).map(|(path, _)| path);
        let mut kept = Vec::new();
        for path in others.take_while(|path| path.starts_with(&prefix)) {
            kept.extend(at_base(path)?.filter(|it| it.memory == memory && !changed.contains(path)));
        }
        let history = |events: &[(&str, Event)]| {
            let events = events.iter().map(|(_, event)| event).chain(&kept);
            History::new(memory.clone(), events.cloned().collect())
        };
        for (path, event) in &added {
            let is_altered = removed.iter().any(|(_, old)| old.id == event.id && old != event);
            warnings.extend(
                is_altered.then(|| {
                    format!("the change alters {path}, which was written once and for all")
                }),
            );
        }
        changes.extend(compare(&history(&removed), &history(&added)));
    }
    changes.sort_by_key(|change| change.effect);
    Ok((changes, warnings))
}

/// None if the checkout has no such file.
fn in_checkout(checkout: &Checkout, path: &str) -> Result<Option<Event>> {
    let file = checkout.root().join(path);
    // Through a symlink, a pull request could have any file read.
    if !file.is_file() || file.real().is_ok_and(|real| real != file) {
        return Ok(None);
    }
    let file = NoteFile { source: path.to_owned(), file: Ok(file), is_concealed: false };
    Ok(Some(log::parse(&file.read(log::MAX_FILE_BYTES)?)?.event))
}

fn compare(before: &History, after: &History) -> Option<MemoryChange> {
    let (old, new) = (Record::of(before), Record::of(after));
    let beyond = |one: &History, other: &History| {
        let known: HashSet<_> = other.events().map(|event| &event.id).collect();
        let mut kinds: Vec<_> =
            one.events().filter(|it| !known.contains(&it.id)).map(|it| it.kind.clone()).collect();
        kinds.dedup();
        kinds.join(", ")
    };
    let (added, removed) = (beyond(after, before), beyond(before, after));
    let is_live = |record: &Record| record.content.status == Status::Active;
    let effect = match (&old, &new) {
        _ if after.is_forgotten() && !before.is_forgotten() => Effect::Forgets,
        (Some(_), None) => Effect::Withdraws,
        (None, Some(_)) if !before.is_forgotten() => Effect::Adds,
        (Some(old), Some(new)) if is_live(old) && !is_live(new) => Effect::Retires,
        (Some(old), Some(new)) if old.revision != new.revision => Effect::Rewords,
        (Some(old), Some(new)) if old != new || !added.is_empty() || !removed.is_empty() => {
            Effect::Amends
        }
        // It may build on what has landed since the base, and then it will count.
        (None, None) if !added.is_empty() && !after.is_forgotten() => Effect::Amends,
        _ => return None,
    };
    let mut details = Vec::new();
    if let Some((old, new)) = old.as_ref().zip(new.as_ref()) {
        let mut fields = new.content.changes_since(&old.content);
        fields.retain(|name, _| {
            !matches!(name.as_str(), "statement" | "source_digest" | "created_at")
        });
        let plain = |value: &serde_json::Value| {
            value.as_str().map_or_else(|| value.to_string(), String::from)
        };
        details.extend(fields.iter().map(|(name, value)| format!("{name}: {}", plain(value))));
        details.extend(
            new.successors.difference(&old.successors).map(|by| format!("replaced by {by:.12}")),
        );
        details.extend((effect == Effect::Amends && !added.is_empty()).then_some(added));
        details.extend((!removed.is_empty()).then(|| format!("takes back: {removed}")));
    }
    let is_new = |event: &&Event| before.events().all(|old| old.id != event.id);
    for event in after.held().iter().filter(is_new).filter(|_| !after.is_forgotten()) {
        let words = event.change().and_then(|it| Some(format!(" to \"{}\"", it.statement()?)));
        let words = words.unwrap_or_default();
        details.push(format!("{}{words}, after an event that this log lacks", event.kind));
    }
    let [before_words, after_words] =
        [old, new].map(|record| record.map(|it| it.content.statement));
    let memory_id = before.memory().clone();
    Some(MemoryChange { memory_id, effect, before: before_words, after: after_words, details })
}
