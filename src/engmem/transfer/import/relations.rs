//! Turning the names by which notes point to each other into links, and settling what supersedes what.

use std::collections::HashMap;

use unicode_normalization::UnicodeNormalization;

use super::Gathered;
use super::sources::Item;
use crate::code::paths::{joined, upwards};
use crate::domain::error::Result;
use crate::domain::event::Link;
use crate::domain::id::MemoryId;
use crate::domain::vocabulary::{Format, LinkType, Status};
use crate::formats::markdown::adr_number;
use crate::formats::markup::is_document;
use crate::formats::{Identity, Incoming, Pointer};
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
        .filter(|_| is_document(name))
        .map_or(name, |(stem, _)| stem)
        .nfc()
        .collect::<String>()
        .to_lowercase()
        .replace(['_', ' '], "-")
}

/// Without case, marks and punctuation.
fn as_title(title: &str) -> String {
    title.nfc().filter(|c| c.is_alphanumeric()).flat_map(char::to_lowercase).collect()
}

/// The sources that a link may lead to, from its note's folder or from one above it.
fn sources<'a>(from: &'a Item, link: &'a str) -> impl Iterator<Item = String> + 'a {
    upwards(folder_of(from)).filter_map(|folder| joined(folder, link))
}

impl Names {
    fn of(items: &[Item]) -> Self {
        let mut names: HashMap<String, Vec<usize>> = HashMap::new();
        for (index, item, note) in
            items.iter().enumerate().filter_map(|(index, item)| Some((index, item, item.note()?)))
        {
            let source = &item.origin.source;
            let mut own: Vec<_> =
                note.content.external_id.iter().map(|id| format!("id {id}")).collect();
            if note.identity == Identity::File {
                own.extend([format!("path {source}"), format!("loosely {}", loosely(source))]);
                own.extend(
                    note.content
                        .statement
                        .lines()
                        .next()
                        .map(|it| format!("title {}", as_title(it))),
                );
                // Records that have ended are often moved to a folder below the others.
                let numbered = |number| {
                    [format!("number {} {number}", folder_of(item)), format!("number {number}")]
                };
                let number =
                    adr_number(&loosely(source)).filter(|_| item.origin.format == Format::Adr);
                own.extend(number.into_iter().flat_map(numbered));
            }
            for name in own {
                names.entry(name).or_default().push(index);
            }
        }
        Self(names)
    }

    /// The one note that a name means, or else all those that it may mean.
    fn find(&self, from: &Item, name: &str) -> &[usize] {
        let number = adr_number(name).filter(|_| from.origin.format == Format::Adr);
        let readings = sources(from, name).map(|source| format!("path {source}")).chain([
            format!("id {name}"),
            format!("loosely {}", loosely(name)),
            format!("title {}", as_title(name)),
        ]);
        let numbered =
            |number| [format!("number {} {number}", folder_of(from)), format!("number {number}")];
        let readings = readings.chain(number.into_iter().flat_map(numbered));
        let found: Vec<_> = readings.filter_map(|reading| self.0.get(&reading)).collect();
        found.iter().find(|notes| notes.len() == 1).or(found.first()).map_or(&[], |notes| notes)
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
    let either = |notes: &[usize]| {
        let sources: Vec<_> =
            notes.iter().take(5).map(|note| &*items[*note].origin.source).collect();
        format!("is ambiguous: it may be {}; link to the file", sources.join(" or "))
    };
    // The notes whose successors cannot be looked at.
    let mut taken_at_their_word = Vec::new();
    // From, how, and to.
    let mut links: Vec<(usize, LinkType, MemoryId)> = Vec::new();
    for (index, item, note) in
        items.iter().enumerate().filter_map(|(index, item)| Some((index, item, item.note()?)))
    {
        for pointer in &note.links {
            let earlier = || {
                sources(item, &pointer.name)
                    .find_map(|source| {
                        reader.resolve(MemoryId::imported(&source, "").as_str()).ok()
                    })
                    .or_else(|| reader.with_external_id(&pointer.name).ok()?.pop())
            };
            let found = names.find(item, &pointer.name);
            let sole = found.first().filter(|_| found.len() == 1);
            match sole.map(|target| items[*target].id.clone()).or_else(earlier) {
                Some(target) => links.push((index, pointer.link_type, target)),
                // A link in prose may lead to any file.
                None if pointer.link_type == LinkType::Related => {}
                None => {
                    let fault = if found.is_empty() {
                        "is not among the notes".to_owned()
                    } else {
                        either(found)
                    };
                    let (source, Pointer { link_type, name }) = (&item.origin.source, pointer);
                    report.warnings.push(format!("{source}: it {link_type} {name}, which {fault}"))
                }
            }
        }
        for name in &note.successors {
            match names.find(item, name) {
                [successor] => links.push((*successor, LinkType::Supersedes, item.id.clone())),
                others => {
                    let fault = (!others.is_empty()).then(|| either(others));
                    let source = &item.origin.source;
                    report.warnings.extend(fault.map(|fault| {
                        format!("{source}: it is superseded by {name}, which {fault}")
                    }));
                    taken_at_their_word.push(index);
                }
            }
        }
    }
    report.warnings.dedup();
    for index in taken_at_their_word {
        if let Incoming::Note(note) = &mut items[index].incoming {
            (note.content.status, note.content.source_status) =
                (Status::Superseded, Some(Status::Superseded));
        }
    }
    let positions: HashMap<MemoryId, usize> =
        items.iter().enumerate().map(|(index, item)| (item.id.clone(), index)).collect();
    for (from, _, target) in
        links.iter().filter(|(_, link_type, _)| *link_type == LinkType::Supersedes)
    {
        let is_decided = |status| {
            matches!(items[*from].origin.format, Format::Adr | Format::Mulch)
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
            || history.is_empty()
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
