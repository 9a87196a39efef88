//! Auditing a folder of native memory files, with its index.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::ops::Range;
use std::path::Path;

use chrono::NaiveDate;
use itertools::Itertools;

use super::{Audited, WHOLE_REPOSITORY, fault_in_code, for_a_report};
use crate::domain::encoding::text_of;
use crate::domain::error::{ErrorKind, Result};
use crate::domain::time::Timestamp;
use crate::domain::vocabulary::{Evidence, Fault, Status};
use crate::engmem::Engmem;
use crate::engmem::read::Memory;
use crate::engmem::transfer::{Gathered, ImportOptions, Item, SkippedRow};
use crate::formats::fields::{Fields, date_in};
use crate::formats::manifest::Entry;
use crate::formats::markdown::{
    Document, Outline, front_matter, is_markdown, linked_notes, points_to_note,
};
use crate::formats::{Identity, markdown};
use crate::{files, prose};

pub const INDEX_FILE: &str = "MEMORY.md";

/// In an origin, it stands before the name that an entry of an index points to.
pub const LINK_ANCHOR: &str = "link:";

/// A shorter body, such as "Never write to it", takes its subject from the note's description.
const SELF_CONTAINED_WORDS: usize = 6;

/// The lines of an index, each with a file that it points to, relative to the index.
pub fn entries_in(index: &str) -> Vec<(Range<usize>, String)> {
    let mut entries = Vec::new();
    for (start, line) in prose::Document::parse(index).prose_lines() {
        let first = linked_notes(line)
            .into_iter()
            .next()
            .filter(|_| points_to_note(line.trim_start_matches('\u{feff}').trim_end()));
        let file = first.map(|name| if is_markdown(&name) { name } else { format!("{name}.md") });
        entries.extend(
            file.map(|file| (start..start + line.len(), file.trim_start_matches("./").to_owned())),
        );
    }
    entries
}

/// A note, or one that could not be read.
struct Found {
    line: usize,
    is_whole_file: bool,
    memory: Result<Memory, SkippedRow>,
}

/// One file of the folder.
struct File<'a> {
    source: &'a str,
    text: &'a str,
    document: Option<Document>,
    written_at: Option<Timestamp>,
}

impl Engmem {
    pub(super) fn audit_folder(
        &self,
        folder: &Path,
        as_of: NaiveDate,
        now: Timestamp,
    ) -> Result<(String, Vec<Audited>)> {
        let (top, notes) = self.notes_in(folder, now)?;
        let listed = self.checkout.note_files(folder, &is_markdown)?;
        // A file that cannot be read is among the notes, with the reason.
        let read = |file: &crate::code::NoteFile| {
            let bytes = file.read(markdown::MAX_FILE_BYTES).unwrap_or_default();
            text_of(&bytes).unwrap_or_default().replace("\r\n", "\n")
        };
        let texts: BTreeMap<&str, String> =
            listed.files.iter().map(|file| (file.source.as_str(), read(file))).collect();
        let path_of = |source: &str| self.checkout.root().join(source);
        let beside = |source: &str, name: &str| {
            source
                .rsplit_once('/')
                .map_or(name.to_owned(), |(folder, _)| format!("{folder}/{name}"))
        };
        let indexes = texts.iter().filter(|(source, _)| {
            **source == beside(source, INDEX_FILE) || !notes.contains_key(**source)
        });
        let (mut records, mut indexed) = (Vec::new(), HashSet::new());
        for (source, text) in indexes {
            indexed.extend(
                linked_notes(text)
                    .iter()
                    .flat_map(|name| [name.clone(), format!("{name}.md")])
                    .map(|name| beside(source, name.trim_start_matches("./"))),
            );
            for (line, name) in entries_in(text).into_iter().filter(|(_, name)| {
                !path_of(&beside(source, name)).exists()
                    && !path_of(&format!("{top}/{name}")).exists()
            }) {
                let entry = Entry {
                    claim: Some(text[line].trim().to_owned()),
                    origin: Some(format!("{source}#{LINK_ANCHOR}{name}")),
                    evidence: Some(Evidence::Unknown.to_string()),
                    ..Entry::default()
                };
                records.push((
                    entry,
                    vec![(
                        Fault::DanglingEntry,
                        format!("the index lists {name}, which is not there"),
                    )],
                ));
            }
        }
        // Of several copies, one that the index lists stays.
        let mut sources: Vec<&String> = notes.keys().collect();
        sources.sort_by_key(|source| !indexed.contains(*source));
        let mut originals: HashMap<String, String> = HashMap::new();
        for source in sources {
            let text = texts.get(source.as_str()).map_or("", String::as_str);
            let file = File {
                source,
                text,
                document: Document::parse(text.as_bytes()).ok(),
                written_at: files::modified_at(&path_of(source)),
            };
            let (index, outline) = (beside(source, INDEX_FILE), Outline::of(text));
            for note in &notes[source] {
                let (entry, mut faults) = file.judge(note, &outline);
                if *source != index
                    && texts.contains_key(index.as_str())
                    && notes
                        .get(&index)
                        .is_none_or(|found| found.iter().all(|note| note.memory.is_ok()))
                    && !indexed.contains(source)
                {
                    faults.push((
                        Fault::Unindexed,
                        format!(
                            "{INDEX_FILE} does not list it; a decision to retain it adds the entry"
                        ),
                    ));
                }
                let words = file.words_of(note, &entry);
                match originals.get(&words) {
                    Some(original) if note.memory.is_ok() => {
                        faults.push((Fault::Duplicate, format!("it repeats {original} exactly")))
                    }
                    _ => drop(originals.insert(words, entry.origin.clone().unwrap_or_default())),
                }
                records.push((entry, faults));
            }
        }
        let mut uses = HashMap::<String, usize>::new();
        let audited = records.into_iter().map(|(entry, faults)| {
            let name =
                plain_id(entry.origin.as_deref().map_or("", |origin| {
                    origin.strip_prefix(&format!("{top}/")).unwrap_or(origin)
                }));
            let count = *uses.entry(name.clone()).and_modify(|count| *count += 1).or_insert(1);
            Audited::new(
                Entry {
                    id: Some(if count > 1 { format!("{name}..{count}") } else { name }),
                    ..entry
                },
                faults,
                as_of,
            )
        });
        let audited = audited.collect();
        Ok((top, audited))
    }

    /// The folder as a source, and the live notes of each of its files, checked against the code.
    fn notes_in(
        &self,
        folder: &Path,
        now: Timestamp,
    ) -> Result<(String, BTreeMap<String, Vec<Found>>)> {
        let (options, mut gathered, mut scratch) =
            (ImportOptions::default(), Gathered::default(), self.scratch()?);
        gathered.add_path(&self.checkout, folder, &options)?;
        let is_whole = |item: &Item| item.note().is_none_or(|note| note.identity == Identity::File);
        let places: Vec<_> = gathered
            .items
            .iter()
            .map(|item| (item.id.clone(), item.origin.source.clone(), item.line, is_whole(item)))
            .collect();
        let (top, mut notes) = (gathered.tops.concat(), BTreeMap::<String, Vec<Found>>::new());
        for row in scratch.load(gathered, &options, now)? {
            notes.entry(row.source.clone()).or_default().push(Found {
                line: row.line,
                is_whole_file: row.line == 1,
                memory: Err(row),
            });
        }
        scratch.inspect(now, |inspector| {
            for (id, source, line, is_whole_file) in places {
                let of_file = notes.entry(source).or_default();
                let memory = inspector
                    .memory(&id)
                    .ok()
                    .filter(|memory| Status::LIVE.contains(&memory.status));
                of_file.extend(memory.map(|memory| Found {
                    line,
                    is_whole_file,
                    memory: Ok(for_a_report(memory, inspector)),
                }));
            }
            Ok(())
        })?;
        Ok((top, notes))
    }
}

fn has_invalid_front_matter(text: &str) -> bool {
    match front_matter::locate(text) {
        Ok(place) => place.is_some_and(|(yaml, _)| front_matter::parse(&text[yaml]).is_err()),
        Err(_) => true,
    }
}

fn plain_id(name: &str) -> String {
    let name = crate::domain::secrets::mask(name).to_lowercase().replace(".md", "");
    let words: Vec<&str> = name
        .split(|c: char| !c.is_ascii_alphanumeric() && c != '_')
        .filter(|word| !word.is_empty())
        .collect();
    let id: String = words.join("-").trim_start_matches('_').chars().take(110).collect();
    if id.starts_with(|c: char| c.is_ascii_alphanumeric()) { id } else { "note".into() }
}

impl File<'_> {
    /// What two notes must share to be duplicates.
    fn words_of(&self, note: &Found, entry: &Entry) -> String {
        let spaced = |text: &str| text.split_whitespace().join(" ");
        match self
            .document
            .as_ref()
            .filter(|document| note.is_whole_file && !document.body.trim().is_empty())
        {
            None => spaced(entry.claim.as_deref().unwrap_or_default()),
            Some(Document { body, .. })
                if body.split_whitespace().count() >= SELF_CONTAINED_WORDS =>
            {
                spaced(body)
            }
            Some(Document { body, fields, .. }) => {
                let description = fields.clone().text("description").ok().flatten();
                spaced(&format!("{} {body}", description.unwrap_or_default()))
            }
        }
    }

    fn judge(&self, note: &Found, outline: &Outline) -> (Entry, Vec<(Fault, String)>) {
        let is_index = self.source.rsplit('/').next() == Some(INDEX_FILE);
        let heading = outline.at_line(note.line).filter(|_| !note.is_whole_file || is_index);
        let anchor = heading
            .map(|heading| outline.anchor(heading))
            .or((!note.is_whole_file).then(|| format!("L{}", note.line)));
        let mut fields = self
            .document
            .as_ref()
            .filter(|_| note.is_whole_file)
            .map(|document| document.fields.clone())
            .unwrap_or_default();
        if let Some(serde_json::Value::Object(metadata)) = fields.0.remove("metadata") {
            fields.0.extend(Fields::new(metadata).0);
        }
        let mut said = |names: &[&str]| fields.any_text(names).ok().flatten();
        let mut date = |names: &[&str]| said(names).and_then(|text| date_in(&text).ok());
        let (observed_at, verified_at) =
            (date(&["observed_at"]), date(&["verified_at", "validated_at", "last_verified"]));
        let observed_at = observed_at.or(note
            .memory
            .as_ref()
            .ok()
            .and_then(|memory| memory.provenance.observed_at));
        let evidence = said(&["evidence"])
            .and_then(|word| word.parse().ok())
            .unwrap_or(Evidence::HistoryEntryOnly);
        let max_age_days = said(&["max_age_days"])
            .and_then(|days| days.parse().ok())
            .filter(|days| (1..=36_500).contains(days));
        let dated_by = if observed_at.is_some() || verified_at.is_some() {
            ""
        } else {
            ", by the time of its last change"
        };
        let observed_at = observed_at.or(verified_at).or(self.written_at);
        let own_text = heading
            .map_or(self.text, |heading| &self.text[heading.line.start..heading.content.end]);
        let claim = note.memory.as_ref().map_or(own_text.trim(), |memory| &memory.statement);
        let entry = Entry {
            claim: Some(if claim.is_empty() { "(unreadable)" } else { claim }.to_owned()),
            origin: Some([self.source].into_iter().chain(anchor.as_deref()).join("#")),
            evidence: Some(evidence.to_string()),
            source: said(&["source"]).or(Some(format!("{}{dated_by}", self.source))),
            scope: said(&["scope"]).or(Some(WHOLE_REPOSITORY.into())),
            observed_at: observed_at.map(Timestamp::day),
            verified_at: verified_at
                .filter(|at| Some(at.day()) >= observed_at.map(Timestamp::day))
                .map(Timestamp::day),
            volatile: max_age_days.map(|_| true),
            max_age_days,
            ..Entry::default()
        };
        let in_front_matter = self
            .document
            .as_ref()
            .filter(|_| note.is_whole_file)
            .map_or(own_text, |document| &document.yaml);
        let secret = crate::domain::secrets::first(in_front_matter)
            .map(|(what, _)| (Fault::Secret, format!("it holds what looks like {what}")));
        let was_repaired = self.document.as_ref().is_some_and(|document| document.was_repaired);
        let own = match &note.memory {
            Ok(memory) => fault_in_code(memory),
            Err(row) if row.kind == ErrorKind::Secret => {
                Some((Fault::Secret, row.reason.clone())).filter(|_| secret.is_none())
            }
            Err(row) if has_invalid_front_matter(self.text) => {
                Some((Fault::InvalidFrontMatter, row.reason.clone()))
            }
            Err(row) => Some((Fault::Unreadable, row.in_words())),
        };
        let others = [
            was_repaired.then(|| {
                (
                    Fault::InvalidFrontMatter,
                    "its front matter is not valid YAML: a value with a colon needs quotes".into(),
                )
            }),
            (!evidence.is_hard())
                .then(|| (Fault::SoftEvidence, format!("its evidence is {evidence}"))),
        ];
        (entry, [secret, own].into_iter().chain(others).flatten().collect())
    }
}
