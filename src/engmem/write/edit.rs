//! Editing a memory.

use std::collections::BTreeSet;

use serde::Serialize;

use super::cite::citing;
use super::ground::{Accepted, grounding};
use super::store::Details;
use super::transaction::{Operation, Transaction};
use crate::code::Tracker;
use crate::domain::citation::Pin;
use crate::domain::content::{Content, MAX_TAGS, check_count, tidy, tidy_tags};
use crate::domain::error::{Error, Result};
use crate::domain::event::Change;
use crate::domain::id::MemoryId;
use crate::domain::record::{Cited, Record};
use crate::domain::reference::Reference;
use crate::domain::time::Timestamp;
use crate::domain::vocabulary::{CitationState, Outlook, Status};
use crate::engmem::Engmem;
use crate::engmem::embeddings::Vectors;
use crate::engmem::read::Memory;

/// Changes to a memory. What is left at its default stays as it is.
#[derive(Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct MemoryEdit {
    /// New words.
    pub statement: Option<String>,
    /// Tags in place of all the present ones.
    pub tags: Option<Vec<String>>,
    /// Tags to add.
    pub add_tags: Vec<String>,
    /// Tags to remove.
    pub remove_tags: Vec<String>,
    /// More code to cite.
    pub add_citations: Vec<String>,
    /// Accept the cited code as it is now.
    pub repin: bool,
    /// Its kind and provenance.
    pub details: Details,
    /// Refuse unless the statement is still the revision that the editor read.
    pub expected_revision: Option<String>,
    /// Take the new words although they look like a secret. That holds only for a private memory.
    #[doc(hidden)]
    pub overrule_guard: bool,
    /// Whether the new words are engmem's own fix.
    pub(crate) is_fix: bool,
    /// The branch on which alone it counts, until it is committed.
    pub(crate) tie: Option<String>,
}

/// What came of an edit.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Edited {
    /// The memory as it is now.
    #[serde(flatten)]
    pub memory: Memory,
    /// False if it was like that already.
    pub changed: bool,
    /// What could not be done in full.
    pub warnings: Vec<String>,
}

/// An edit with its code pinned and its new words embedded.
pub struct PreparedEdit {
    id: MemoryId,
    edit: MemoryEdit,
    pins: Vec<Pin>,
    /// They name the revision that they are for.
    groundings: Vec<Change>,
    vectors: Option<Vectors>,
}

impl PreparedEdit {
    pub fn warning(&self) -> Option<String> {
        self.vectors.as_ref()?.warning()
    }
}

impl Engmem {
    /// Edits a memory. Its earlier state stays in its history.
    pub fn edit(&mut self, id: &str, edit: &MemoryEdit, now: Timestamp) -> Result<Edited> {
        let mut operation = self.operation(now);
        let edit = operation.prepare_edit(id, edit.clone())?;
        let changed = operation.commit(|tx| tx.edit(&edit))?;
        Ok(Edited {
            memory: self.inspect(now, |inspector| inspector.memory(&edit.id))?,
            changed,
            warnings: Vec::from_iter(edit.warning()),
        })
    }
}

impl Operation<'_> {
    pub fn prepare_edit(&mut self, id: &str, edit: MemoryEdit) -> Result<PreparedEdit> {
        let references = Reference::parse_all(&edit.add_citations)?;
        let (before, memory, mut pins) = self.inspect(|inspector| {
            let memory = inspector.named(id)?;
            let repins = if edit.repin { inspector.repins(&memory)? } else { Vec::new() };
            Ok((inspector.record(&memory.id)?, memory, repins))
        })?;
        let tracker = &self.judge.tracker;
        let added = tracker.pin_all(&references)?.into_iter();
        pins.extend(added.map(|pin| memory.adopt(self.author.choose(pin, &tracker.tree))));
        // A trial run refuses bad input before the model is loaded for it.
        edit.changes(&before, &pins, &self.judge.tracker)?;
        let words =
            edit.statement.as_deref().map(tidy).filter(|new| *new != before.content.statement);
        let groundings = self.inspect(|inspector| match &words {
            _ if edit.details.exempt.unwrap_or(memory.exempt) => Ok(Vec::new()),
            Some(words) => {
                let revision =
                    Content { statement: words.clone(), ..before.content.clone() }.revision();
                let accepted = if edit.repin { Accepted::CitedCode } else { Accepted::Nothing };
                let lines = inspector.regrounded(&memory, words, &pins, accepted)?;
                Ok(Vec::from_iter(grounding(&revision, lines, &before.grounds, false)))
            }
            // Without new words it still says what is false, and only a validation overrules that.
            None if memory.outlook == Outlook::Outdated => Ok(Vec::new()),
            None if edit.repin || !pins.is_empty() && !memory.has_signs_in_code() => {
                inspector.renewal(&memory, &pins)
            }
            None => Ok(Vec::new()),
        })?;
        let vectors = words.map(|words| self.embed(&before.id, &words)).transpose()?;
        Ok(PreparedEdit { id: before.id, edit, pins, groundings, vectors })
    }
}

impl Transaction<'_> {
    /// False if the memory was like that already.
    pub fn edit(
        &self,
        PreparedEdit { id, edit, pins, groundings, vectors }: &PreparedEdit,
    ) -> Result<bool> {
        let changed = self.revise_on(edit.tie.as_ref(), id, |record| {
            Ok([edit.changes(record, pins, self.inspector.tracker)?, groundings.clone()].concat())
        })?;
        vectors.iter().try_for_each(|vectors| vectors.put(self)).map(|()| changed)
    }
}

impl MemoryEdit {
    fn changes(&self, record: &Record, pins: &[Pin], tracker: &Tracker) -> Result<Vec<Change>> {
        self.expected_revision.iter().try_for_each(|read| record.expect_revision(read))?;
        let statement =
            self.statement.as_deref().map_or_else(|| record.content.statement.clone(), tidy);
        let content = self.details.applied_to(Content { statement, ..record.content.clone() });
        // Words that are stored already are not judged again.
        content.check_but(
            content.statement == record.content.statement
                || self.overrule_guard && record.is_private(),
        )?;
        if record.content.is_for_sharing() && content.status == Status::Draft {
            return Err(Error::invalid(format!(
                "{} evidence would make it a draft, but the team may have it already",
                content.evidence
            ))
            .with_hint("archive it, or store what speaks against it and use `engmem contradict`"));
        }
        if self.names("valid_from") || self.names("valid_until") {
            content.check_interval(record.created_at)?;
        }
        let mut edit = record.edit_towards(&content, &self.tags_for(record)?);
        // Naming a disputed field settles it, even if the value is the one that was being shown.
        let present = content.fields();
        for rival in record.rivals.iter().filter(|rival| self.names(&rival.field)) {
            edit.set.insert(
                rival.field.clone(),
                present.get(&rival.field).cloned().unwrap_or_default(),
            );
        }
        let mut uncited = Vec::new();
        if edit.set.contains_key("statement") {
            edit.is_fix = self.is_fix;
            let is_replaced = |cited: &Cited| {
                pins.iter().any(|pin| {
                    pin.citation == cited.id && cited.pins.iter().all(|old| old.id() != pin.id())
                })
            };
            // Code that was cited only because the old words named it has no more to say once it is gone.
            let is_unsaid = |cited: &Cited| {
                cited.pins.iter().all(|pin| {
                    pin.mention.as_ref().is_some_and(|words| {
                        record.content.statement.contains(words)
                            && !content.statement.contains(words)
                    }) && tracker.check(pin).state == CitationState::Missing
                })
            };
            for cited in record.citations.iter().filter(|cited| !is_replaced(cited)) {
                if is_unsaid(cited) {
                    uncited.push(Change::Uncited { pins: cited.all_pin_ids.clone() });
                } else {
                    edit.keep_pins.extend(pins_to_keep(cited, tracker));
                }
            }
        }
        Ok(edit
            .into_change()
            .into_iter()
            .chain(uncited)
            .chain(citing(record, &content.revision(), pins)?)
            .collect())
    }

    fn tags_for(&self, record: &Record) -> Result<BTreeSet<String>> {
        let base = self.tags.as_deref().map_or_else(|| Ok(record.tags.clone()), tidy_tags)?;
        let tags = &(&base - &tidy_tags(&self.remove_tags)?) | &tidy_tags(&self.add_tags)?;
        check_count("tags", tags.len(), MAX_TAGS)?;
        Ok(tags)
    }

    fn names(&self, field: &str) -> bool {
        let details = &self.details;
        match field {
            "statement" => self.statement.is_some(),
            "kind" => details.kind.is_some(),
            "severity" => details.severity.is_some(),
            "exempt" => details.exempt.is_some(),
            "valid_from" => details.valid_from.is_some() || details.clears_valid_from,
            "valid_until" => details.valid_until.is_some(),
            "max_age_days" => details.max_age_days.is_some(),
            "evidence" => details.evidence.is_some(),
            "origin" => details.origin.is_some(),
            "source" => details.source.is_some(),
            "scope" => details.scope.is_some(),
            "observed_at" => details.observed_at.is_some() || details.clears_observed_at,
            _ => false,
        }
    }
}

/// New words are about the code that their author sees. A citation none of whose pins holds keeps
/// them all, and stays stale: dropping it would hide that its code has changed.
pub fn pins_to_keep(cited: &Cited, tracker: &Tracker) -> Vec<String> {
    let holding: Vec<&Pin> = cited
        .pins
        .iter()
        .filter(|pin| cited.pins.len() == 1 || tracker.check(pin).state.is_valid())
        .collect();
    let kept = if holding.is_empty() { cited.pins.iter().collect() } else { holding };
    kept.into_iter().map(Pin::id).collect()
}
