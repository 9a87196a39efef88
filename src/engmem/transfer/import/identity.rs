//! Which memory each note is, where that is not simply the one that its path gives.
//!
//! A private import has ids of its own, so that a teammate's import of the same file never joins
//! it. A note whose file was renamed keeps the memory that it had, and so stays private if it was.

use std::collections::{BTreeSet, HashMap, HashSet};

use super::sources::{Gathered, Item};
use crate::code::{Checkout, Git};
use crate::domain::error::Result;
use crate::domain::event::Event;
use crate::domain::id::MemoryId;
use crate::formats::markdown::is_markdown;
use crate::formats::{Identity, Note};
use crate::store::{ImportedMemory, Reader};

pub fn settle(gathered: &mut Gathered, reader: &Reader, checkout: &Checkout) -> Result<()> {
    let mut unknown = Vec::new();
    for (index, item) in gathered.items.iter_mut().enumerate() {
        let Some((seed, key)) = item.seed() else { continue };
        match known_id(reader, item, seed, key)? {
            Some(id) => item.id = id,
            None => unknown.push(index),
        }
    }
    unknown.retain(|&index| gathered.items[index].origin.is_file);
    let mut claimed = HashSet::<MemoryId>::from_iter(gathered.items.iter().map(|it| it.id.clone()));
    let mut strays = if unknown.is_empty() { Vec::new() } else { reader.imported_memories()? };
    strays.retain(|memory| {
        let is_moved = || !checkout.root().join(&memory.source).exists();
        !claimed.contains(&memory.id) && (gathered.looked_at.contains(&memory.source) || is_moved())
    });
    if strays.is_empty() {
        return Ok(());
    }
    let sources = strays.iter().map(|memory| &memory.source).chain(&gathered.tops_in_checkout);
    let inside = sources
        .filter(|source| checkout.within(&checkout.root().join(source)).as_ref() == Some(source));
    let folders =
        BTreeSet::from_iter(inside.map(|it| it.split_once('/').map_or(".", |(top, _)| top)));
    let ask = |git: &Git| git.former_names(&Vec::from_iter(folders.iter().copied()));
    let (by_mark, renames) =
        (index(&strays), if folders.is_empty() { None } else { checkout.ask_git(ask) });
    for index in unknown {
        let item = &gathered.items[index];
        let (Some(note), Some((source, key))) = (item.note(), item.seed()) else { continue };
        let mut found = Vec::new();
        for former in renames.iter().flat_map(|renames| renames.get(source)).flatten() {
            found.extend(known_id(reader, item, former, key)?);
        }
        let alike =
            marks_of(note, source).into_iter().filter_map(|mark| by_mark.get(&mark)).flatten();
        let fits = |memory: &&&ImportedMemory| may_be(memory, note, source);
        found.extend(alike.filter(fits).map(|memory| memory.id.clone()));
        if let Some(id) = found.into_iter().find(|id| claimed.insert(id.clone())) {
            let item = &mut gathered.items[index];
            (item.id, item.was_renamed) = (id, true);
        }
    }
    Ok(())
}

/// The memory that this store has made of the note under one name.
fn known_id(reader: &Reader, item: &Item, seed: &str, key: &str) -> Result<Option<MemoryId>> {
    let is_private = item.note().is_some_and(|note| note.content.private);
    for id in [MemoryId::imported_privately(seed, key), MemoryId::imported(seed, key)] {
        let history = reader.history(&id)?;
        // A private note never joins what somebody else has shared.
        let is_ours = |event: &Event| event.parents.is_empty() && !event.reception.is_foreign;
        if history.events().any(|event| !is_private || is_ours(event)) {
            return Ok(Some(id));
        }
    }
    Ok(None)
}

/// What a note can be known by under another name, the surest first.
#[derive(PartialEq, Eq, Hash)]
enum Mark {
    Words(String),
    /// Its own id, in the file that it is in now.
    Place(String, Option<String>),
    Title(String),
    Key(String),
}

fn marks_of(note: &Note, source: &str) -> Vec<Mark> {
    let content = &note.content;
    let title = content.statement.lines().next().unwrap_or_default();
    let own = match &note.identity {
        Identity::File => Some(Mark::Title(title.to_owned())),
        _ => content.external_id.clone().map(Mark::Key),
    };
    let place = content
        .external_id
        .is_some()
        .then(|| Mark::Place(source.to_owned(), content.external_id.clone()));
    place.into_iter().chain([Mark::Words(content.revision())]).chain(own).collect()
}

fn index(memories: &[ImportedMemory]) -> HashMap<Mark, Vec<&ImportedMemory>> {
    let mut index = HashMap::<Mark, Vec<&ImportedMemory>>::new();
    for memory in memories {
        let sure = [
            Mark::Place(memory.source.clone(), memory.external_id.clone()),
            Mark::Words(memory.revision.clone()),
        ];
        // A likeness is enough to keep a note private, and not to overwrite the team's memory.
        let likely =
            [Some(Mark::Title(memory.title.clone())), memory.external_id.clone().map(Mark::Key)];
        let likely = likely.into_iter().flatten().filter(|_| {
            memory.is_private
                && memory.external_id.as_deref().is_none_or(|id| id.parse::<u64>().is_err())
        });
        sure.into_iter().chain(likely).for_each(|mark| index.entry(mark).or_default().push(memory));
    }
    index
}

fn may_be(memory: &ImportedMemory, note: &Note, source: &str) -> bool {
    let is_whole_file = note.identity == Identity::File;
    // Rows with distinct keys are distinct memories, and a row may give any words as its source.
    let has_the_key = is_whole_file || memory.external_id == note.content.external_id;
    let was_a_file = is_markdown(&memory.source) || memory.source.ends_with("jsonl");
    has_the_key
        && (memory.is_private || !note.content.private && (was_a_file || memory.source == source))
}
