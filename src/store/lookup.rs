//! Finding memories by id.

use std::collections::HashSet;

use itertools::Itertools;

use super::{Key, Reader};
use crate::domain::error::{Error, Result};
use crate::domain::event::{Event, TOMBSTONE_KIND};
use crate::domain::id::MemoryId;
use crate::domain::stage::Stage;

const MAX_MATCHES_NAMED: usize = 5;

/// What a note's memory can be known by, when its file has a new name.
pub struct ImportedMemory {
    pub id: MemoryId,
    pub source: String,
    pub external_id: Option<String>,
    pub revision: String,
    pub is_private: bool,
    /// The first line of its statement.
    pub title: String,
}

impl Reader<'_> {
    /// The one memory that `name` means: an id, an external id, or a prefix of an id.
    pub fn resolve(&self, name: &str) -> Result<MemoryId> {
        let name = name.trim();
        let mut matches: Vec<MemoryId> =
            self.column("SELECT id FROM memories WHERE id = ?", [name])?;
        if matches.is_empty() {
            matches = self.with_external_id(name)?;
        }
        if matches.is_empty() {
            matches = self.column(
                "SELECT id FROM memories WHERE id >= ?1 AND id < ?1 || 'g' ORDER BY id",
                [MemoryId::prefix_in(name)],
            )?;
        }
        match &matches[..] {
            [only] => Ok(only.clone()),
            [] => Err(self.not_found(name)?),
            several => {
                let named = several.iter().take(MAX_MATCHES_NAMED).map(|id| self.short_id(id));
                let named = named.collect::<Result<Vec<_>>>()?.join(", ");
                let more = if several.len() > MAX_MATCHES_NAMED { ", …" } else { "" };
                Err(Error::ambiguous(format!("\"{name}\" matches {} memories", several.len()))
                    .with_hint(format!("name one of them: {named}{more}")))
            }
        }
    }

    /// Each memory once, in the order given.
    pub fn resolve_all(&self, names: &[impl AsRef<str>]) -> Result<Vec<MemoryId>> {
        let ids = names.iter().map(|name| self.resolve(name.as_ref()));
        ids.process_results(|ids| ids.unique().collect())
    }

    /// Something made of each active or draft statement, oldest first.
    pub fn live_statements<T>(&self, digest: impl Fn(&str) -> T) -> Result<Vec<(MemoryId, T)>> {
        let sql =
            "SELECT id, statement FROM memories WHERE status IN ('active', 'draft') ORDER BY key";
        self.rows(sql, [], |row| Ok((row.get(0)?, digest(row.get_ref(1)?.as_str()?))))
    }

    fn not_found(&self, name: &str) -> Result<Error> {
        let events = match self.unseen(name)? {
            Some(id) => self.stored_events(&id)?,
            None => Vec::new(),
        };
        let began = |stage| {
            events.iter().any(|event| event.parents.is_empty() && event.reception.stage == stage)
        };
        let is_unconfirmed = |event: &Event| event.reception.stage == Stage::Unconfirmed;
        let share = Some(format!("`engmem share {name}` brings it back"));
        let (why, hint) = match events.first() {
            _ if events.iter().any(Event::erases) => (": it was forgotten", None),
            _ if events.iter().any(is_unconfirmed) => {
                (": a copy of the default branch forgets it, though the team's does not yet", None)
            }
            Some(event) if self.history(&event.memory)?.is_forgotten() => {
                (": this branch proposes to forget it", None)
            }
            _ if began(Stage::Withdrawn) => (": it was withdrawn", share),
            Some(first) if began(Stage::Proposed) && !first.reception.is_foreign => {
                (": a commit has taken it out of the log", share)
            }
            _ if began(Stage::Proposed) => (": it is proposed on another branch", None),
            _ => ("", None),
        };
        Ok(Error::not_found(format!("no memory has the id \"{name}\"{why}"))
            .with_hint(hint.as_deref().unwrap_or("`engmem list` and `engmem find` show ids")))
    }

    /// Whether `name` means any memory, even one that is forgotten or does not count here.
    pub fn has_heard_of(&self, name: &str) -> Result<bool> {
        let sql = "SELECT 1 FROM events WHERE memory_id >= ?1 AND memory_id < ?1 || 'g' LIMIT 1";
        Ok(self.value::<u8>(sql, [MemoryId::prefix_in(name)])?.is_some()
            || !self.with_external_id(name.trim())?.is_empty())
    }

    /// The one memory with events, whether they count here or not, whose id begins with `name`.
    pub fn unseen(&self, name: &str) -> Result<Option<MemoryId>> {
        let sql = "SELECT DISTINCT memory_id FROM events WHERE memory_id >= ?1 AND memory_id < ?1 || 'g' LIMIT 2";
        let mut matches = self.column(sql, [MemoryId::prefix_in(name)])?;
        Ok(matches.pop().filter(|_| matches.is_empty()))
    }

    /// The id, as short as it can be while `resolve` still takes it.
    pub fn short_id(&self, id: &MemoryId) -> Result<String> {
        let neighbours: Vec<Option<String>> = self.column(
            "SELECT (SELECT id FROM memories WHERE id < ?1 ORDER BY id DESC LIMIT 1)
             UNION ALL SELECT (SELECT id FROM memories WHERE id > ?1 ORDER BY id LIMIT 1)",
            [id],
        )?;
        Ok(id.shortened(neighbours.iter().flatten().map(String::as_str)).to_owned())
    }

    pub fn id_of(&self, key: Key) -> Result<Option<MemoryId>> {
        self.value("SELECT id FROM memories WHERE key = ?", [key])
    }

    pub fn keys_of(&self, ids: &[MemoryId]) -> Result<Vec<Key>> {
        let sql = "SELECT key FROM memories WHERE id IN (SELECT value FROM json_each(?))";
        self.column(sql, [serde_json::json!(ids).to_string()])
    }

    /// Each of these memories with the bytes of its statement.
    pub fn lengths(&self, keys: &[Key]) -> Result<Vec<(Key, u32)>> {
        let sql = "SELECT key, octet_length(statement) FROM memories WHERE key IN rarray(?)";
        self.tuples(sql, [super::array(keys)])
    }

    pub fn statement_of(&self, id: &MemoryId) -> Result<Option<String>> {
        self.value("SELECT statement FROM memories WHERE id = ?", [id])
    }

    pub fn with_external_id(&self, name: &str) -> Result<Vec<MemoryId>> {
        self.column("SELECT id FROM memories WHERE external_id = ? ORDER BY id", [name])
    }

    /// The memories whose source is this file, or lies in this folder, each with its source.
    pub fn with_source_under(&self, top: &str) -> Result<Vec<(MemoryId, String)>> {
        let sql = "SELECT id, source FROM memories WHERE source = ?1 OR substr(source, 1, length(?1) + 1) = ?1 || '/'
                      OR ?1 = '.' AND source GLOB '[^/]*.md' ORDER BY source, key";
        self.tuples(sql, [top])
    }

    /// The memories that came from a source, which they name.
    pub fn imported_memories(&self) -> Result<Vec<ImportedMemory>> {
        let sql = "SELECT id, source, external_id, revision, private,
                          substr(statement, 1, instr(statement || char(10), char(10)) - 1)
                   FROM memories WHERE source IS NOT NULL AND coalesce(origin, '') NOT IN ('store', 'agent')";
        self.rows(sql, [], |row| {
            let (id, source, external_id, revision, is_private, title) = row.try_into()?;
            Ok(ImportedMemory { id, source, external_id, revision, is_private, title })
        })
    }

    /// Those of forgotten memories too.
    pub fn every_id_ever(&self) -> Result<HashSet<MemoryId>> {
        self.column("SELECT DISTINCT memory_id FROM events", []).map(HashSet::from_iter)
    }

    pub fn has_forgotten(&self) -> Result<bool> {
        Ok(self.count("SELECT EXISTS (SELECT 1 FROM events WHERE kind = ?)", [TOMBSTONE_KIND])? > 0)
    }

    pub fn with_revision(&self, revision: &str) -> Result<Vec<MemoryId>> {
        self.column("SELECT id FROM memories WHERE revision = ? ORDER BY key", [revision])
    }
}
