//! New texts for some files and memories, gathered so that an imported note and its source never part.

use std::collections::BTreeMap;
use std::path::Path;

use serde_json::json;

use super::branch::Branch;
use crate::code::{Checkout, Entry, Tree};
use crate::domain::error::{Error, Result};
use crate::domain::fix::Fix;
use crate::domain::id::MemoryId;
use crate::domain::splice::{Splice, disjoint, spliced};
use crate::domain::vocabulary::{CitationState, Status};
use crate::engmem::check::{Original, markdown_of};
use crate::engmem::read::{Citation, Inspector, Memory};
use crate::engmem::write::{MemoryEdit, Operation, PreparedEdit, Rewrite, why_unwritable};
use crate::formats::markup::{ends_in, is_document};

#[derive(Default)]
pub struct Mending {
    /// By path, the text as it was read and the new one. A new file has no old text.
    files: BTreeMap<String, (Option<String>, String)>,
    statements: BTreeMap<MemoryId, Restatement>,
    /// The memories whose new words the caller writes.
    reworded: Vec<MemoryId>,
    /// How many fixes it holds.
    pub count: usize,
    /// Whether the new words are a person's, and not fixes.
    pub is_typed: bool,
    /// Why some file or memory stays as it is.
    pub left: Vec<Error>,
}

struct Restatement {
    memory: Memory,
    text: String,
    /// Whether a person has seen how its cited code has changed.
    is_reviewed: bool,
}

impl Mending {
    /// Gives a file a new text, unless it cannot be written or is no longer as it was read.
    pub fn set_file(
        &mut self,
        checkout: &Checkout,
        path: &str,
        old: Option<&str>,
        new: String,
    ) -> Result<()> {
        if !self.files.contains_key(path) {
            why_unwritable(checkout, path, old.unwrap_or_default()).map_or(Ok(()), Err)?;
        }
        self.files.entry(path.to_owned()).or_insert((old.map(String::from), String::new())).1 = new;
        Ok(())
    }

    /// Gives a memory its fixed words, and its source too.
    pub fn set_statement(
        &mut self,
        tree: &Tree,
        memory: &Memory,
        text: String,
        is_reviewed: bool,
    ) -> Result<()> {
        if !memory.takes_fixes() {
            return Err(Error::invalid(format!(
                "{} waits for a decision on other words",
                memory.short_id
            ))
            .with_hint("`engmem review` shows them"));
        }
        self.carry_to_source(tree, memory, &text)?;
        self.statements
            .insert(memory.id.clone(), Restatement { memory: memory.clone(), text, is_reviewed });
        Ok(())
    }

    /// Has a memory's source follow the words that a person has typed for it.
    pub fn follow_rewording(&mut self, tree: &Tree, memory: &Memory, text: &str) {
        self.reworded.push(memory.id.clone());
        // The file of a private note may be the team's.
        if !memory.private
            && let Err(error) = self.carry_to_source(tree, memory, text)
        {
            self.left.push(error);
        }
    }

    /// It fails if the source is there and cannot be written. One that is out of reach is only named.
    fn carry_to_source(&mut self, tree: &Tree, memory: &Memory, text: &str) -> Result<()> {
        let source = memory.provenance.source.as_deref().filter(|_| memory.is_imported());
        let is_json = source.is_some_and(|path| ends_in(path, &["json", "jsonl", "tour"]));
        let Some(path) = source.filter(|path| is_json || is_document(path)) else { return Ok(()) };
        // A note may have been imported through a symlink.
        let real = tree.checkout.writable(path).ok().and_then(|file| tree.checkout.within(&file));
        let path = real.as_deref().unwrap_or(path);
        let name = |why: &str| {
            Error::invalid(format!("{path}, which {} was imported from, {why}", memory.short_id))
                .with_hint("correct that file by hand")
        };
        let saved = match tree.look(path) {
            _ if Path::new(path).is_absolute() => Err("is outside the checkout".to_owned()),
            Entry::Absent | Entry::Folder => return Ok(()),
            Entry::Barred(why) | Entry::Opaque(why) => Err(format!("was not read: {why}")),
            Entry::Text(_) => match self.files.get(path) {
                Some((_, draft)) => Ok(draft.clone()),
                None => tree
                    .checkout
                    .exact_text(path)
                    .map(|it| it.text)
                    .ok_or("is not Unicode".to_owned()),
            },
        };
        let original =
            saved.and_then(|saved| Original::new(path, saved).ok_or("is too large".to_owned()));
        let original = match original {
            Ok(original) => original,
            Err(why) => {
                self.left.push(name(&why));
                return Ok(());
            }
        };
        let spelled: fn(&str) -> String = if is_json { in_json } else { str::to_owned };
        let edits = Splice::by_line(&memory.statement, text);
        let carried: Vec<_> = edits
            .iter()
            .filter_map(|it| it.carried(&memory.statement, &original.markdown, spelled))
            .collect();
        let edits_there = original
            .edits(&disjoint(carried.clone()))
            .ok_or_else(|| name("cannot take the new words"))?;
        let new = spliced(&original.text, &edits_there);
        if carried.len() < edits.len() {
            let markdown = markdown_of(path, &new)?;
            let mut new_lines = text.lines().filter(|line| !memory.statement.contains(line));
            if !new_lines
                .all(|line| markdown.contains(&spelled(line.trim_start_matches(['#', ' ']))))
            {
                self.left.push(name("does not have those words as the memory had them"));
            }
        }
        if new == original.text {
            Ok(())
        } else {
            self.set_file(tree.checkout, path, Some(&original.text), new)
        }
    }

    /// Gives the files' new words to the memories that were imported from them.
    pub fn carry_to_notes(&mut self, inspector: &Inspector) -> Result<()> {
        for (path, (old, new)) in &self.files {
            let sourced = inspector.reader.with_source_under(path)?.into_iter().map(|(id, _)| id);
            let ids: Vec<_> = sourced
                .filter(|id| !self.statements.contains_key(id) && !self.reworded.contains(id))
                .collect();
            let Some(old) = old.as_ref().filter(|_| !ids.is_empty() && is_document(path)) else {
                continue;
            };
            let (old, new) = (markdown_of(path, old)?, markdown_of(path, new)?);
            let edits = Splice::by_line(&old, &new);
            for id in ids {
                let statement = inspector.record(&id)?.content.statement;
                let carried =
                    edits.iter().filter_map(|it| it.carried(&old, &statement, str::to_owned));
                let text = spliced(&statement, &disjoint(carried));
                if text == statement || text.trim().is_empty() {
                    continue;
                }
                let memory = inspector.memory(&id)?;
                if memory.is_imported()
                    && Status::LIVE.contains(&memory.status)
                    && memory.takes_fixes()
                {
                    self.statements.insert(id, Restatement { memory, text, is_reviewed: false });
                }
            }
        }
        Ok(())
    }

    pub fn of_files_alone(self) -> Self {
        Self { statements: BTreeMap::new(), ..self }
    }

    pub fn statements(&self) -> impl Iterator<Item = (&Memory, &str)> {
        self.statements.values().map(|it| (&it.memory, it.text.as_str()))
    }

    pub fn rewrites(&self) -> Vec<Rewrite> {
        let changed = self.files.iter().filter(|(_, (old, new))| old.as_ref() != Some(new));
        changed.map(|(path, (old, new))| Rewrite::new(path, old.as_deref(), new)).collect()
    }

    pub fn prepare(
        &self,
        operation: &mut Operation,
        branch: Option<&Branch>,
    ) -> Result<Vec<PreparedEdit>> {
        let prepare = |Restatement { memory, text, is_reviewed }: &Restatement| {
            let is_explained =
                operation.inspect(|inspector| inspector.is_explained(memory, text))?;
            let edit = MemoryEdit {
                statement: Some(text.clone()),
                repin: (*is_reviewed || is_explained) && memory.can_be_repinned(),
                expected_revision: Some(memory.revision.clone()),
                is_fix: !self.is_typed,
                tie: branch.and_then(|branch| branch.tie_for(memory)),
                ..MemoryEdit::default()
            };
            operation
                .prepare_edit(memory.id.as_str(), edit)
                .map_err(|error| error.about(&memory.short_id))
        };
        self.statements.values().map(prepare).collect()
    }
}

fn in_json(text: &str) -> String {
    let quoted = json!(text).to_string();
    quoted[1..quoted.len() - 1].to_owned()
}

impl Inspector<'_> {
    /// Whether the cited code has changed only in what the new words have put right. Pinning it
    /// again then vouches for nothing.
    fn is_explained(&self, memory: &Memory, text: &str) -> Result<bool> {
        let record = self.record(&memory.id)?;
        let is_applied = |fix: &&Fix| text.contains(&fix.new) && !fix.new.is_empty();
        let mut changes = Vec::new();
        for sign in &memory.signs {
            let Some(fix) = sign.fix.as_ref().filter(is_applied) else { continue };
            changes.extend(sign.old.as_ref().zip(sign.new.as_ref()));
            changes.push((&fix.old, &fix.new));
        }
        let is_explained = |citation: &Citation| {
            let pin = record.citation(&citation.id)?.pins.last()?;
            let file = self.tracker.tree.file(&citation.path)?;
            let now: Vec<_> =
                file.masked().lines(citation.span()?.indices()).map(str::trim).collect();
            let is_same = |(old, new): (&String, &&str)| {
                let mut each = changes.iter().map(|(from, to)| old.trim().replace(*from, to));
                let all = changes
                    .iter()
                    .fold(old.trim().to_owned(), |line, (from, to)| line.replace(*from, to));
                old.trim() == *new || all == *new || each.any(|line| line == *new)
            };
            Some(pin.text.len() == now.len() && pin.text.iter().zip(&now).all(is_same))
        };
        let mut changed =
            memory.citations.iter().filter(|it| it.state == CitationState::Changed).peekable();
        Ok(changed.peek().is_some() && changed.all(|it| is_explained(it) == Some(true)))
    }
}
