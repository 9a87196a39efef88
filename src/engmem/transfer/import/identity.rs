//! Which memory each note is, where that is not simply the one that its path gives.
//!
//! A private import has ids of its own, so that a teammate's import of the same file never joins
//! it. A note whose file was renamed keeps the memory that it had, and so stays private if it was.

use std::collections::{BTreeSet, HashMap, HashSet};

use unicode_normalization::UnicodeNormalization;

use super::sources::{Gathered, Item};
use crate::code::{Checkout, Git};
use crate::domain::error::Result;
use crate::domain::event::Event;
use crate::domain::id::MemoryId;
use crate::formats::markdown::MAX_FILE_BYTES;
use crate::formats::markup::is_document;
use crate::formats::{Identity, Note};
use crate::store::{ImportedMemory, Reader};

pub fn settle(gathered: &mut Gathered, reader: &Reader, checkout: &Checkout) -> Result<()> {
    let mut unknown = Vec::new();
    for (index, item) in gathered.items.iter_mut().enumerate() {
        let Some((seed, key)) = item.seed() else { continue };
        // macOS spells a name in one Unicode form, and other systems in the other.
        let (composed, decomposed) =
            (seed.nfc().collect::<String>(), seed.nfd().collect::<String>());
        let is_free = |name: &&String| {
            item.origin.is_file && *name != seed && !gathered.looked_at.contains(*name)
        };
        let mut known = known_id(reader, item, seed, key)?;
        for spelling in [&composed, &decomposed].into_iter().filter(is_free) {
            known = known.or(known_id(reader, item, spelling, key)?);
        }
        unknown.extend(known.is_none().then_some(index));
        let is_private = item.note().is_some_and(|note| note.content.private);
        let derive = if is_private { MemoryId::imported_privately } else { MemoryId::imported };
        let id = known.or_else(|| is_free(&&composed).then(|| derive(&composed, key)));
        if let Some(id) = id.filter(|id| *id != item.id) {
            (item.was_renamed, item.id) = (!seed.is_ascii(), id);
        }
    }
    unknown.retain(|&index| gathered.items[index].origin.is_file);
    let mut claimed: HashSet<MemoryId> = gathered.items.iter().map(|it| it.id.clone()).collect();
    let mut strays = if unknown.is_empty() { Vec::new() } else { reader.imported_memories()? };
    strays.retain(|memory| {
        let is_moved = || !checkout.root().join(&memory.source).exists();
        !claimed.contains(&memory.id) && (gathered.looked_at.contains(&memory.source) || is_moved())
    });
    // Of a forgotten note nothing is left but its id, so only git can tell what it is called now.
    let may_be_forgotten =
        !unknown.is_empty() && !gathered.tops_in_checkout.is_empty() && reader.has_forgotten()?;
    if strays.is_empty() && !may_be_forgotten {
        return Ok(());
    }
    let sources = strays.iter().map(|memory| &memory.source).chain(&gathered.tops_in_checkout);
    let inside = sources
        .filter(|source| checkout.within(&checkout.root().join(source)).as_ref() == Some(source));
    let tops = inside.map(|it| it.split_once('/').map_or(".", |(top, _)| top));
    let folders =
        Vec::from_iter(tops.chain(may_be_forgotten.then_some(".")).collect::<BTreeSet<_>>());
    let ask = |git: &Git| {
        Ok((git.former_names(&folders)?, git.deleted_files(may_hold_notes, MAX_FILE_BYTES)?))
    };
    let (renames, deleted) =
        if folders.is_empty() { None } else { checkout.ask_git(ask) }.unwrap_or_default();
    let (by_mark, mut moved_by_hand) = (index(&strays), HashMap::new());
    for index in unknown {
        let item = &gathered.items[index];
        let (Some(note), Some((source, key))) = (item.note(), item.seed()) else { continue };
        let mut found = Vec::new();
        let moved = moved_by_hand.entry(source.to_owned()).or_insert_with(|| {
            let is_worth_reading = !deleted.is_empty() && item.origin.is_in_checkout;
            let bytes = is_worth_reading.then(|| std::fs::read(checkout.root().join(source)).ok());
            deleted.get(&bytes.flatten()?)
        });
        let names = moved.map(String::as_str).into_iter().chain([source]);
        let earlier = names.filter_map(|name| renames.get(name)).flatten();
        for former in moved.iter().copied().chain(earlier) {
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

fn may_hold_notes(path: &str) -> bool {
    is_document(path) || path.ends_with("jsonl") || path.ends_with(".tour")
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
    let was_a_file = may_hold_notes(&memory.source);
    has_the_key
        && (memory.is_private || !note.content.private && (was_a_file || memory.source == source))
}
