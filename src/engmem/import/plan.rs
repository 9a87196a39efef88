//! Deciding which events each imported row needs, before the write lock is taken.
//!
//! Two imports that race plan the same changes, and rival events that say the same agree.

use std::collections::{HashMap, HashSet};

use serde_json::json;

use super::{ImportReport, SkippedRow, shown};
use crate::code::Tracker;
use crate::domain::content::Content;
use crate::domain::error::{Error, Result};
use crate::domain::event::{Change, Event, Snapshot};
use crate::domain::history::History;
use crate::domain::id::{MemoryId, digest};
use crate::domain::record::Record;
use crate::domain::vocabulary::Evidence;
use crate::engmem::cite::citing;
use crate::engmem::edit::pins_to_keep;
use crate::engmem::revise::Author;
use crate::exchange::{Incoming, Note, Row};
use crate::store::Reader;

pub struct Planner<'a> {
    author: Author,
    tracker: Tracker<'a>,
    /// The line and digest of each note so far.
    seen: HashMap<MemoryId, (usize, String)>,
    pub report: ImportReport,
    /// Rows of memories that have a tombstone here.
    pub forgotten: usize,
    /// Whether a tombstone has arrived for a memory that was here.
    pub has_erased: bool,
}

#[derive(Default)]
pub struct Batch {
    pub events: Vec<Event>,
    /// The statements that will need vectors.
    pub statements: Vec<(MemoryId, String)>,
}

impl<'a> Planner<'a> {
    pub fn new(author: Author, tracker: Tracker<'a>, report: ImportReport) -> Self {
        Self { author, tracker, seen: HashMap::new(), report, forgotten: 0, has_erased: false }
    }

    pub fn plan<'s>(
        &mut self,
        reader: &Reader,
        rows: impl Iterator<Item = (Option<&'s str>, Row)>,
    ) -> Result<Batch> {
        let mut batch = Batch::default();
        for (source, Row { line, incoming }) in rows {
            match incoming
                .and_then(|incoming| self.plan_row(reader, source, line, incoming, &mut batch))
            {
                Err(error) if error.is_bad_input() => {
                    let (source, hint) =
                        (shown(source).to_owned(), error.hint().map(str::to_owned));
                    self.report.skipped += 1;
                    self.report.skipped_rows.push(SkippedRow {
                        source,
                        line,
                        reason: error.to_string(),
                        hint,
                    });
                }
                outcome => outcome?,
            }
        }
        Ok(batch)
    }

    fn plan_row(
        &mut self,
        reader: &Reader,
        source: Option<&str>,
        line: usize,
        incoming: Incoming,
        batch: &mut Batch,
    ) -> Result<()> {
        let id = match &incoming {
            Incoming::Exported(history) => history.memory().clone(),
            Incoming::Note(note) => {
                let Content { statement, external_id, .. } = &note.content;
                MemoryId::imported(
                    source.unwrap_or(statement),
                    external_id.as_ref().unwrap_or(statement),
                )
            }
        };
        let mut history = reader.history(&id)?;
        let (was_known, before) = (history.events().next().is_some(), Record::of(&history));
        let events = match incoming {
            Incoming::Note(_) if history.is_forgotten() => Vec::new(),
            Incoming::Note(note) => {
                let changes = self.changes(&id, line, source, *note, before.as_ref())?;
                self.author.sign(&mut history, changes)
            }
            Incoming::Exported(theirs) => {
                let known: HashSet<_> = history.events().map(|event| &event.id).collect();
                let news: Vec<Event> =
                    theirs.events().filter(|event| !known.contains(&event.id)).cloned().collect();
                history =
                    History::new(id.clone(), history.events().chain(&news).cloned().collect());
                news
            }
        };
        let after = if events.is_empty() { None } else { Record::of(&history) };
        self.has_erased |= before.is_some() && history.is_forgotten();
        self.forgotten += usize::from(was_known && before.is_none() && history.is_forgotten());
        match (events.is_empty(), &before, &after) {
            (false, None, Some(_)) => self.report.imported += 1,
            (false, Some(_), _) => self.report.updated += 1,
            _ => self.report.unchanged += 1,
        }
        let reworded =
            after.filter(|after| before.is_none_or(|before| before.revision != after.revision));
        batch.statements.extend(reworded.map(|record| (id, record.content.statement)));
        batch.events.extend(events);
        Ok(())
    }

    fn changes(
        &mut self,
        id: &MemoryId,
        line: usize,
        source: Option<&str>,
        note: Note,
        present: Option<&Record>,
    ) -> Result<Vec<Change>> {
        let Note { mut content, tags, citations } = note;
        let places: Vec<String> = citations.iter().map(ToString::to_string).collect();
        let row_digest = digest(&[&json!([content.fields(), tags, places]).to_string()]);
        match self.seen.get(id) {
            Some((_, earlier)) if *earlier == row_digest => return Ok(Vec::new()),
            Some((earlier_line, _)) => {
                let key = if content.external_id.is_some() { "id" } else { "text, and no id" };
                return Err(Error::invalid(format!(
                    "it differs from line {earlier_line}, which has the same {key}"
                ))
                .with_hint("give each row an id of its own"));
            }
            None => self.seen.insert(id.clone(), (line, row_digest.clone())),
        };
        // A row that has not changed must not undo what people have edited here since.
        if present.is_some_and(|record| record.content.source_digest.as_ref() == Some(&row_digest))
        {
            return Ok(Vec::new());
        }
        content.source_digest = Some(row_digest);
        content.origin.get_or_insert_with(|| "import".into());
        content.source.get_or_insert_with(|| shown(source).into());
        content.demote_if_soft();
        let pins = self.tracker.pin_all(&citations)?;
        let Some(record) = present else {
            return Ok(vec![Change::Created(Snapshot {
                fields: content.fields(),
                tags,
                pins,
                links: Vec::new(),
            })]);
        };
        let content = updated(&record.content, content);
        let mut edit = record.edit_towards(&content, &(&record.tags | &tags));
        edit.keep_pins =
            record.citations.iter().flat_map(|cited| pins_to_keep(cited, &self.tracker)).collect();
        let is_cited = |place: &str| {
            record.citations.iter().flat_map(|cited| &cited.pins).any(|pin| pin.place() == place)
        };
        let new_pins: Vec<_> = pins.into_iter().filter(|pin| !is_cited(&pin.place())).collect();
        Ok(edit
            .into_change()
            .into_iter()
            .chain(citing(record, &content.revision(), &new_pins)?)
            .collect())
    }
}

/// What the row says, over what the memory has. A field at its default may be one that the row is
/// silent on, and so is left alone.
fn updated(present: &Content, row: Content) -> Content {
    let silent = Content { evidence: Evidence::HistoryEntryOnly, ..Content::default() };
    let mut fields = present.fields();
    fields.extend(row.changes_since(&silent));
    let mut content = Content::from_fields(&fields).unwrap_or(row);
    // What has been shared cannot be made private again.
    content.private = present.private;
    content
}
