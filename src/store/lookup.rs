//! Finding memories by id.

use std::collections::HashSet;

use super::{Key, Reader};
use crate::domain::error::{Error, ErrorKind, Result};
use crate::domain::event::TOMBSTONE_KIND;
use crate::domain::id::{MemoryId, is_lower_hex};

const MAX_MATCHES_NAMED: usize = 5;

impl Reader<'_> {
    /// The one memory that `name` means: an id, an external id, or a prefix of an id.
    pub fn resolve(&self, name: &str) -> Result<MemoryId> {
        let name = name.trim();
        let lower = name.to_ascii_lowercase();
        let digits = lower.strip_prefix(MemoryId::PREFIX).unwrap_or(&lower);
        let pattern = (!digits.is_empty() && is_lower_hex(digits))
            .then(|| format!("{}{digits}", MemoryId::PREFIX));
        let mut matches: Vec<MemoryId> =
            self.column("SELECT id FROM memories WHERE id = ?", [name])?;
        if matches.is_empty() {
            matches = self.with_external_id(name)?;
        }
        if matches.is_empty() {
            matches = self.column(
                "SELECT id FROM memories WHERE id >= ?1 AND id < ?1 || 'g' ORDER BY id",
                [&pattern],
            )?;
        }
        match &matches[..] {
            [only] => Ok(only.clone()),
            [] => Err(self.not_found(name, pattern)?),
            several => {
                let named = several.iter().take(MAX_MATCHES_NAMED).map(|id| self.short_id(id));
                let named = named.collect::<Result<Vec<_>>>()?.join(", ");
                let more = if several.len() > MAX_MATCHES_NAMED { ", …" } else { "" };
                Err(Error::new(
                    ErrorKind::Ambiguous,
                    format!("\"{name}\" matches {} memories", several.len()),
                )
                .with_hint(format!("name one of them: {named}{more}")))
            }
        }
    }

    /// Each memory once, in the order given.
    pub fn resolve_all(&self, names: &[impl AsRef<str>]) -> Result<Vec<MemoryId>> {
        let mut ids: Vec<MemoryId> =
            names.iter().map(|name| self.resolve(name.as_ref())).collect::<Result<_>>()?;
        let mut seen = HashSet::new();
        ids.retain(|id| seen.insert(id.clone()));
        Ok(ids)
    }

    /// Something made of each active or draft statement, oldest first.
    pub fn live_statements<T>(&self, digest: impl Fn(&str) -> T) -> Result<Vec<(MemoryId, T)>> {
        let sql =
            "SELECT id, statement FROM memories WHERE status IN ('active', 'draft') ORDER BY key";
        self.rows(sql, [], |row| Ok((row.get(0)?, digest(row.get_ref(1)?.as_str()?))))
    }

    fn not_found(&self, name: &str, prefix: Option<String>) -> Result<Error> {
        let tombstones = self.count(
            "SELECT count(*) FROM events WHERE memory_id >= ?1 AND memory_id < ?1 || 'g' AND kind = ?2",
            (prefix, TOMBSTONE_KIND),
        )?;
        let message = match tombstones {
            0 => format!("no memory has the id \"{name}\""),
            _ => format!("no memory has the id \"{name}\": it was forgotten"),
        };
        Ok(Error::new(ErrorKind::NotFound, message)
            .with_hint("`engmem list` and `engmem find` show ids"))
    }

    /// The id, as short as it can be while `resolve` still takes it.
    pub fn short_id(&self, id: &MemoryId) -> Result<String> {
        let neighbours: Vec<Option<String>> = self.column(
            "SELECT max(id) FROM memories WHERE id < ?1 UNION ALL SELECT min(id) FROM memories WHERE id > ?1",
            [id],
        )?;
        Ok(id.shortened(neighbours.iter().flatten().map(String::as_str)).to_owned())
    }

    pub fn id_of(&self, key: Key) -> Result<Option<MemoryId>> {
        self.value("SELECT id FROM memories WHERE key = ?", [key])
    }

    pub fn with_external_id(&self, name: &str) -> Result<Vec<MemoryId>> {
        self.column("SELECT id FROM memories WHERE external_id = ? ORDER BY id", [name])
    }

    /// The memories whose source is this file, or lies in this folder, each with its source.
    pub fn with_source_under(&self, top: &str) -> Result<Vec<(MemoryId, String)>> {
        let sql = "SELECT id, source FROM memories WHERE source = ?1 OR substr(source, 1, length(?1) + 1) = ?1 || '/'
                      OR ?1 = '.' AND source GLOB '[^/]*.md' ORDER BY source, key";
        self.rows(sql, [top], |row| row.try_into())
    }

    pub fn with_revision(&self, revision: &str) -> Result<Vec<MemoryId>> {
        self.column("SELECT id FROM memories WHERE revision = ? ORDER BY key", [revision])
    }
}
