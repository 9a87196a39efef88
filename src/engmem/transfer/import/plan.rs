//! Deciding which events each imported note needs, before the write lock is taken.
//!
//! Two imports that race plan the same changes, and rival events that say the same agree.

use std::collections::{HashMap, HashSet};

use super::pins::{Cites, Pinner};
use super::sources::Item;
use super::{ImportReport, ImportedNote};
use crate::domain::content::{Content, check_field};
use crate::domain::error::{Error, Result};
use crate::domain::event::{Change, Event, Link, Snapshot};
use crate::domain::history::History;
use crate::domain::id::MemoryId;
use crate::domain::record::{Cited, Record};
use crate::domain::vocabulary::{Evidence, Status};
use crate::engmem::write::{Author, Gate, citing, grounding, pins_to_keep};
use crate::formats::{Identity, Incoming, Note};
use crate::parallel;
use crate::store::Reader;

/// The branch that is checked out, where it is not the default one as that now is. What its files
/// say of existing memories holds for it alone, until that is committed and lands.
pub struct Tie {
    pub branch: String,
    /// Those that differ from the default branch's.
    pub files: HashSet<String>,
}

pub struct Planner<'a> {
    author: Author,
    tie: Option<Tie>,
    pinner: &'a Pinner<'a>,
    /// The line and digest of each note so far.
    seen: HashMap<MemoryId, (usize, String)>,
    /// Of the batch in hand, which counts only once it is committed.
    report: ImportReport,
    wants_preview: bool,
    /// Notes whose memories have a tombstone here.
    forgotten: usize,
    /// New memories for the team, from files outside the checkout.
    from_outside: usize,
    /// Whether a tombstone has arrived for a memory that was here.
    pub has_erased: bool,
}

#[derive(Default)]
pub struct Batch {
    pub events: Vec<Event>,
    /// The memories for which grounds were looked for in vain.
    pub groundless: Vec<MemoryId>,
}

impl<'a> Planner<'a> {
    pub fn new(
        author: Author,
        pinner: &'a Pinner<'a>,
        tie: Option<Tie>,
        wants_preview: bool,
    ) -> Self {
        Self {
            author,
            tie,
            pinner,
            seen: HashMap::new(),
            report: ImportReport::default(),
            wants_preview,
            forgotten: 0,
            from_outside: 0,
            has_erased: false,
        }
    }

    pub fn report_on_batch(&mut self, total: &mut ImportReport) {
        let batch = std::mem::take(&mut self.report);
        total.imported += batch.imported;
        total.updated += batch.updated;
        total.unchanged += batch.unchanged;
        total.skipped += batch.skipped;
        total.citations += batch.citations;
        total.pinned_today += batch.pinned_today;
        total.skipped_rows.extend(batch.skipped_rows);
        total.preview.extend(batch.preview);
        total.warnings.extend(batch.warnings);
    }

    pub fn finish(self, report: &mut ImportReport) {
        if self.forgotten > 0 {
            report.warnings.push(format!(
                "rows whose memories were forgotten here stay forgotten: {}",
                self.forgotten
            ));
        }
        if self.from_outside > 0 {
            report.warnings.push(format!(
                "memories from outside the checkout that the next `sync` will share with the team: {}; import with --private to keep notes here, and `engmem forget` those that must not go",
                self.from_outside
            ));
        }
        report.skipped_rows.sort_by(|a, b| (&a.source, a.line).cmp(&(&b.source, b.line)));
    }

    pub fn plan(&mut self, reader: &Reader, items: Vec<Item>) -> Result<Batch> {
        let items: Vec<(History, Item)> = items
            .into_iter()
            .map(|item| Ok((reader.history(&item.id)?, item)))
            .collect::<Result<_>>()?;
        let pinner = self.pinner;
        // None for a note that has not changed, which must not undo what people have edited here since.
        let cites = parallel::map(&items, |(history, item)| {
            let present = Record::of(history);
            let is_news = !history.is_forgotten()
                && present.as_ref().is_none_or(|record| {
                    record.content.source_digest.as_ref() != Some(&item.digest)
                });
            item.note()
                .filter(|_| is_news)
                .map(|note| pinner.cites(item, note, present.as_ref()))
                .transpose()
        });
        let (mut batch, mut planned) = (Batch::default(), HashMap::<MemoryId, History>::new());
        for ((history, item), cites) in items.into_iter().zip(cites) {
            // An edited export has two items, of which the second builds on the first.
            let mut history = planned.remove(&item.id).unwrap_or(history);
            match cites
                .and_then(|cites| self.plan_item(reader, &item, &mut history, cites, &mut batch))
            {
                Err(error) if error.is_bad_input() => {
                    self.report.skip(&item.origin.source, item.line, &error)
                }
                outcome => outcome?,
            }
            planned.insert(item.id, history);
        }
        Ok(batch)
    }

    fn plan_item(
        &mut self,
        reader: &Reader,
        item: &Item,
        history: &mut History,
        cites: Option<Cites>,
        batch: &mut Batch,
    ) -> Result<()> {
        let (was_known, before) = (!history.is_empty(), Record::of(history));
        let events = match &item.incoming {
            Incoming::Note(note) if history.is_forgotten() || self.is_repeat(item, note)? => {
                Vec::new()
            }
            Incoming::Note(note) => self.events_for(reader, item, note, history, cites)?,
            Incoming::Exported(theirs) => {
                let known: HashSet<_> = history.all_events().map(|event| &event.id).collect();
                let news: Vec<Event> =
                    theirs.all_events().filter(|it| !known.contains(&it.id)).cloned().collect();
                *history = history.with(news.iter().cloned());
                news
            }
        };
        let after = if events.is_empty() { None } else { Record::of(history) };
        self.has_erased |= before.is_some() && history.is_forgotten();
        self.forgotten += usize::from(was_known && before.is_none() && history.is_forgotten());
        match (events.is_empty(), &before, &after) {
            (false, None, Some(_)) => self.report.imported += 1,
            (false, Some(_), _) => self.report.updated += 1,
            _ => self.report.unchanged += 1,
        }
        self.report.preview.extend(after.as_ref().filter(|_| self.wants_preview).map(|record| {
            ImportedNote {
                new: before.is_none(),
                source: item.origin.source.clone(),
                external_id: record.content.external_id.clone(),
                title: record.content.statement.lines().next().unwrap_or_default().to_owned(),
                status: record.content.status,
                created_at: record.created_at,
                citations: record.places(),
            }
        }));
        let reworded =
            after.filter(|after| before.is_none_or(|before| before.revision != after.revision));
        batch.groundless.extend(
            reworded
                .iter()
                .filter(|record| record.grounds.is_empty() && item.note().is_some())
                .map(|record| record.id.clone()),
        );
        batch.events.extend(events);
        Ok(())
    }

    fn is_repeat(&mut self, item: &Item, note: &Note) -> Result<bool> {
        match self.seen.get(&item.id) {
            None => {
                Ok(self.seen.insert(item.id.clone(), (item.line, item.digest.clone())).is_some())
            }
            Some((_, earlier)) if *earlier == item.digest => Ok(true),
            Some((line, _)) => {
                let key = if note.content.external_id.is_some() { "id" } else { "text, and no id" };
                Err(Error::invalid(format!(
                    "it differs from line {line}, which has the same {key}"
                ))
                .with_hint("give each row an id of its own"))
            }
        }
    }

    fn events_for(
        &mut self,
        reader: &Reader,
        item: &Item,
        note: &Note,
        history: &mut History,
        mut cites: Option<Cites>,
    ) -> Result<Vec<Event>> {
        if let Some(cites) = &mut cites {
            // A row's own list of code is its author's choice, unlike what its words mention.
            let tree = &self.pinner.tracker.tree;
            for pin in cites.pins.iter_mut().filter(|pin| pin.mention.is_none()) {
                *pin = self.author.choose(std::mem::take(pin), tree);
            }
            self.report.citations += cites.from_words;
            self.report.pinned_today += cites.of_today;
        }
        let was_shared_on_purpose = history.events().any(|event| event.kind == "shared");
        if note.content.private && history.is_shared() && !was_shared_on_purpose {
            return Err(Error::invalid("it is private, but its memory is meant for the team already, and was left as it is")
                .with_hint(format!("`engmem forget {:.12}` erases that", item.id)));
        }
        if let (Identity::Memory { revision, .. }, Some(record), Some(_)) =
            (&note.identity, Record::of(history), &cites)
            && ![revision, &note.content.revision()].contains(&&record.revision)
            && !history
                .applied()
                .last()
                .is_some_and(|last| last.payload["set"]["source_digest"].is_string())
        {
            return Err(Error::invalid(
                "it was edited, but its memory has been reworded since the export",
            )
            .with_hint("make the change with `engmem edit`"));
        }
        let grounds =
            cites.as_mut().map(|cites| std::mem::take(&mut cites.grounds)).unwrap_or_default();
        let mut changes = match (Record::of(history), cites) {
            (None, cites) => vec![self.creation(item, note, cites.unwrap_or_default())],
            (Some(record), Some(cites)) => self.update(item, note, &record, cites)?,
            (Some(record), None) => {
                let mut content = record.content.clone();
                // Another note may have come to supersede this one.
                if note.content.source_status == Some(Status::Superseded) {
                    content = with_source_status(content, &note.content);
                }
                let root = self.pinner.tracker.checkout().root();
                if item.was_renamed
                    && content.source.as_ref().is_none_or(|old| !root.join(old).exists())
                {
                    let Content { source, external_id, .. } = sourced(item, note);
                    (content.source, content.external_id) = (source, external_id);
                }
                Vec::from_iter(record.edit_towards(&content, &record.tags).into_change())
            }
        };
        changes.extend(grounding(&note.content.revision(), grounds, &[], false));
        let mut ever_linked: Vec<_> = changes.iter().cloned().flat_map(links_in).collect();
        if !item.links.is_empty() {
            ever_linked.extend(history.events().filter_map(Event::change).flat_map(links_in));
        }
        // A link that the memory has had before was taken away on purpose.
        let links = item.links.iter().filter(|(link, _)| !ever_linked.contains(link));
        changes.extend(links.map(|(link, _)| Change::Linked(link.clone())));
        let also_shared = item.links.iter().filter(|(_, is_shared)| *is_shared);
        let also_shared = &also_shared.map(|(link, _)| link.target.clone()).collect::<Vec<_>>();
        let (is_new, tree) = (history.applied().is_empty(), &self.pinner.tracker.tree);
        let mut events =
            Gate { author: &self.author, reader, tree, also_shared }.sign(history, changes)?;
        let tie =
            self.tie.as_ref().filter(|tie| !is_new && tie.files.contains(&item.origin.source));
        for event in &mut events {
            event.reception.tie = tie.map(|tie| tie.branch.clone());
        }
        let is_from_outside = item.origin.is_file && !item.origin.is_in_checkout;
        self.from_outside += usize::from(is_new && is_from_outside && history.is_shared());
        Ok(events)
    }

    fn creation(&self, item: &Item, note: &Note, cites: Cites) -> Change {
        let mut content = sourced(item, note);
        let commit = self.pinner.first_commit(item, note);
        content.created_at = content.created_at.or(commit.and_then(|commit| commit.authored_at()));
        let author = commit.map(|commit| commit.author.clone());
        content.author = author.filter(|name| !name.is_empty() && check_field("", name).is_ok());
        content.observed_at = content.observed_at.or(content.created_at);
        let links = item.links.iter().map(|(link, _)| link.clone()).collect();
        Change::Created(Snapshot {
            fields: content.fields(),
            tags: note.tags.clone(),
            pins: cites.pins,
            links,
        })
    }

    fn update(
        &self,
        item: &Item,
        note: &Note,
        record: &Record,
        cites: Cites,
    ) -> Result<Vec<Change>> {
        let content = updated(&record.content, sourced(item, note), &note.stated);
        let tags = if matches!(note.identity, Identity::Memory { .. }) {
            note.tags.clone()
        } else {
            &record.tags | &note.tags
        };
        let mut edit = record.edit_towards(&content, &tags);
        let is_pinned_anew =
            |words: &String| cites.pins.iter().any(|new| new.mention.as_ref() == Some(words));
        let is_unsaid = |cited: &&Cited| {
            cited
                .pins
                .iter()
                .find_map(|pin| pin.mention.as_ref())
                .is_some_and(|words| !cites.mentions.contains(words) || is_pinned_anew(words))
        };
        let (unsaid, kept): (Vec<&Cited>, Vec<&Cited>) =
            record.citations.iter().partition(is_unsaid);
        edit.keep_pins =
            kept.iter().flat_map(|cited| pins_to_keep(cited, self.pinner.tracker)).collect();
        let mut pins = cites.pins.clone();
        pins.retain(|new| {
            kept.iter().flat_map(|cited| &cited.pins).all(|old| {
                old.place() != new.place() || new.mention.is_some() && old.text != new.text
            })
        });
        // The same code under other words stays cited.
        let dropped = unsaid
            .into_iter()
            .filter(|cited| pins.iter().all(|new| !cited.all_pin_ids.contains(&new.id())));
        let uncited = dropped.map(|cited| Change::Uncited { pins: cited.all_pin_ids.clone() });
        Ok(edit
            .into_change()
            .into_iter()
            .chain(uncited)
            .chain(citing(record, &content.revision(), &pins)?)
            .collect())
    }
}

fn links_in(change: Change) -> Vec<Link> {
    match change {
        Change::Created(whole) | Change::Approved(whole) | Change::Shared(whole) => whole.links,
        Change::Linked(link) | Change::Unlinked(link) => vec![link],
        _ => Vec::new(),
    }
}

fn sourced(item: &Item, note: &Note) -> Content {
    let mut content = Content { source_digest: Some(item.digest.clone()), ..note.content.clone() };
    content.origin.get_or_insert_with(|| format!("import:{}", item.origin.format));
    content.source.get_or_insert_with(|| item.origin.source.clone());
    content.demote_if_soft();
    content
}

/// What the note says, over what the memory has. A field at its default may be one that the note is
/// silent on, and so is left alone unless it is `stated`.
fn updated(present: &Content, note: Content, stated: &[&str]) -> Content {
    let silent = Content { evidence: Evidence::HistoryEntryOnly, ..Content::default() };
    let mut fields = present.fields();
    fields.extend(note.changes_since(&silent));
    fields.extend(note.fields().into_iter().filter(|(name, _)| stated.contains(&name.as_str())));
    let merged = Content::from_fields(&fields).unwrap_or_else(|| note.clone());
    // What has been shared cannot be made private again.
    let merged = Content {
        private: present.private,
        status: present.status,
        source_status: present.source_status,
        ..merged
    };
    with_source_status(merged, &note)
}

/// The source sets the status only when it has changed its own.
fn with_source_status(mut content: Content, note: &Content) -> Content {
    if let Some(status) = note.source_status.filter(|status| content.source_status != Some(*status))
    {
        let was_superseded = content.source_status == Some(Status::Superseded);
        content.valid_until = note.valid_until.or(content.valid_until.filter(|_| !was_superseded));
        (content.status, content.source_status) = (status, Some(status));
    }
    content.demote_if_soft();
    content
}
