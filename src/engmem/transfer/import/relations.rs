//! Turning the names by which notes point to each other into links, and settling what supersedes what.

use std::collections::HashMap;

use super::Gathered;
use super::sources::Item;
use crate::domain::error::Result;
use crate::domain::event::Link;
use crate::domain::id::MemoryId;
use crate::domain::vocabulary::{Format, LinkType, Status};
use crate::formats::markdown::{adr_number, is_markdown};
use crate::formats::{Identity, Incoming};
use crate::store::Reader;

/// Each name that a note may go by, and the notes that have it.
struct Names(HashMap<String, Vec<usize>>);

fn folder_of(item: &Item) -> &str {
    item.origin.source.rsplit_once('/').map_or("", |(folder, _)| folder)
}

/// People mix `-` and `_`, and leave the folder and the ending out.
fn loosely(name: &str) -> String {
    let name = name.rsplit('/').next().unwrap_or(name);
    name.rsplit_once('.')
        .filter(|_| is_markdown(name))
        .map_or(name, |(stem, _)| stem)
        .to_lowercase()
        .replace(['_', ' '], "-")
}

/// The source that a relative link leads to.
fn joined(folder: &str, link: &str) -> String {
    let mut parts: Vec<&str> = folder.split_terminator('/').collect();
    for part in link.split('/') {
        match part {
            ".." => drop(parts.pop()),
            "." | "" => {}
            _ => parts.push(part),
        }
    }
    parts.join("/")
}

impl Names {
    fn of(items: &[Item]) -> Self {
        let mut names: HashMap<String, Vec<usize>> = HashMap::new();
        for (index, item, note) in
            items.iter().enumerate().filter_map(|(index, item)| Some((index, item, item.note()?)))
        {
            let source = &item.origin.source;
            let mut own =
                Vec::from_iter(note.content.external_id.iter().map(|id| format!("id {id}")));
            if note.identity == Identity::File {
                own.extend([format!("path {source}"), format!("loosely {}", loosely(source))]);
                own.extend(
                    adr_number(&loosely(source))
                        .map(|number| format!("number {} {number}", folder_of(item))),
                );
            }
            own.into_iter().for_each(|name| names.entry(name).or_default().push(index));
        }
        Self(names)
    }

    fn find(&self, from: &Item, name: &str) -> Option<usize> {
        let number = adr_number(name).filter(|_| from.origin.format == Format::Adr);
        let readings = [
            format!("path {}", joined(folder_of(from), name)),
            format!("id {name}"),
            format!("loosely {}", loosely(name)),
        ];
        let mut readings = readings
            .into_iter()
            .chain(number.map(|number| format!("number {} {number}", folder_of(from))));
        readings
            .find_map(|reading| self.0.get(&reading).filter(|notes| notes.len() == 1))
            .map(|notes| notes[0])
    }
}

pub fn resolve(Gathered { items, report, .. }: &mut Gathered, reader: &Reader) -> Result<()> {
    if items
        .iter()
        .filter_map(Item::note)
        .all(|note| note.links.is_empty() && note.successors.is_empty())
    {
        return Ok(());
    }
    let names = Names::of(items);
    // From, how, and to.
    let mut links: Vec<(usize, LinkType, MemoryId)> = Vec::new();
    for (index, item, note) in
        items.iter().enumerate().filter_map(|(index, item)| Some((index, item, item.note()?)))
    {
        for pointer in &note.links {
            let earlier = || {
                let by_path = MemoryId::imported(&joined(folder_of(item), &pointer.name), "");
                reader
                    .resolve(by_path.as_str())
                    .ok()
                    .or_else(|| reader.with_external_id(&pointer.name).ok()?.pop())
            };
            match names
                .find(item, &pointer.name)
                .map(|target| items[target].id.clone())
                .or_else(earlier)
            {
                Some(target) => links.push((index, pointer.link_type, target)),
                // A link in prose may lead to any file.
                None if pointer.link_type == LinkType::Related => {}
                None => report.warnings.push(format!(
                    "{}: it {} {}, which is not among the notes",
                    item.origin.source, pointer.link_type, pointer.name
                )),
            }
        }
        links.extend(
            note.successors
                .iter()
                .filter_map(|name| names.find(item, name))
                .map(|successor| (successor, LinkType::Supersedes, item.id.clone())),
        );
    }
    let positions: HashMap<MemoryId, usize> =
        items.iter().enumerate().map(|(index, item)| (item.id.clone(), index)).collect();
    for (from, _, target) in
        links.iter().filter(|(_, link_type, _)| *link_type == LinkType::Supersedes)
    {
        let is_decided = |status| {
            items[*from].origin.format == Format::Adr
                && !matches!(status, Status::Draft | Status::Rejected)
        };
        let successor = items[*from]
            .note()
            .filter(|note| is_decided(note.content.status))
            .map(|note| note.content.created_at);
        if let Some((since, Incoming::Note(old))) = successor.zip(
            positions.get(target).filter(|old| *old != from).map(|old| &mut items[*old].incoming),
        ) {
            let old = &mut old.content;
            (old.status, old.source_status) = (Status::Superseded, Some(Status::Superseded));
            old.valid_until = since
                .filter(|since| old.created_at.is_some_and(|start| start < *since))
                .or(old.valid_until);
        }
    }
    // A typed link says more than a mention of the same note.
    links.sort_by_key(|(_, link_type, _)| *link_type == LinkType::Related);
    for (from, link_type, target) in links {
        let in_this_import = positions.get(&target).and_then(|target| items[*target].note());
        let history = reader.history(&target)?;
        let is_shared = history.is_shared()
            || history.events().next().is_none()
                && in_this_import.is_some_and(|note| note.content.is_for_sharing());
        let item = &mut items[from];
        let is_said = |(link, _): &(Link, bool)| {
            link.target == target && (link.link_type == link_type || link_type == LinkType::Related)
        };
        if target != item.id && !item.links.iter().any(is_said) {
            item.links.push((Link { link_type, target }, is_shared));
        }
    }
    Ok(())
}
