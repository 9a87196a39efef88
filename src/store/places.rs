//! Finding memories by where their code was pinned.

use itertools::Itertools;
use rusqlite::Row;
use serde_json::json;

use super::{Key, Reader};
use crate::domain::citation::Span;
use crate::domain::error::Result;
use crate::domain::id::MemoryId;

/// A line that more pins than this have for their landmark points to none of them.
const MAX_PINS_AT_LANDMARK: usize = 8;

/// A path, and lines unless it is meant as a whole.
type Place = (String, Option<Span>);

/// Where a pin was made.
pub struct PinnedPlace {
    pub memory: MemoryId,
    pub path: String,
    pub has_lines: bool,
    pub file_digest: Option<String>,
}

impl PinnedPlace {
    fn from_row(row: &Row) -> rusqlite::Result<Self> {
        let (memory, path, has_lines, file_digest) = row.try_into()?;
        Ok(Self { memory, path, has_lines, file_digest })
    }
}

impl Reader<'_> {
    pub fn pinned_places(&self) -> Result<Vec<PinnedPlace>> {
        let sql = "SELECT memory_id, path, line IS NOT NULL, file_digest FROM pins ORDER BY path";
        self.rows(sql, [], PinnedPlace::from_row)
    }

    /// The memories that were pinned at exactly this path, or whose code was last found there.
    pub fn last_seen_at(&self, path: &str) -> Result<Vec<MemoryId>> {
        let sql = "SELECT memory_id FROM pins WHERE path = ?1 UNION ALL SELECT memory_id FROM verdicts WHERE path = ?1";
        self.column(sql, [path])
    }

    /// The memories that cite one of these files, or have grounds in one.
    pub fn resting_on(&self, paths: &[String]) -> Result<Vec<MemoryId>> {
        let sql = "SELECT memory_id FROM pins WHERE path IN (SELECT value FROM json_each(?1))
                   UNION SELECT memory_id FROM grounds WHERE path IN (SELECT value FROM json_each(?1))
                   UNION SELECT memory_id FROM inferred_grounds, json_each(lines) AS ground
                         WHERE lines != '[]' AND ground.value ->> 'path' IN (SELECT value FROM json_each(?1))";
        self.column(sql, [json!(paths).to_string()])
    }

    /// The memories that cite a file whose path passes the test, or have grounds in one.
    pub fn resting_on_any(&self, passes: impl Fn(&str) -> bool) -> Result<Vec<MemoryId>> {
        let mut paths = self.watched_paths()?;
        paths.retain(|path| passes(path));
        self.resting_on(&paths)
    }

    /// Every path that a memory cites or has grounds in, or at which cited code was last found.
    pub fn watched_paths(&self) -> Result<Vec<String>> {
        let sql = "SELECT DISTINCT path FROM pins UNION SELECT DISTINCT path FROM grounds UNION SELECT DISTINCT path FROM verdicts
                   UNION SELECT value ->> 'path' FROM inferred_grounds, json_each(lines) WHERE lines != '[]'";
        self.column(sql, [])
    }

    /// The memories that have this name in a line of their grounds.
    pub fn grounded_on(&self, name: &str) -> Result<Vec<MemoryId>> {
        let sql = "SELECT memory_id, code FROM grounds WHERE instr(code, ?)";
        let lines: Vec<(MemoryId, String)> = self.tuples(sql, [name])?;
        let has_name = |code: &str| {
            code.split(|c: char| !c.is_alphanumeric() && c != '_').any(|it| it == name)
        };
        let mut ids: Vec<_> =
            lines.into_iter().filter(|(_, code)| has_name(code)).map(|(id, _)| id).collect();
        ids.dedup();
        Ok(ids)
    }

    /// The start of a memory's statement, and the first places of its grounds and citations.
    pub fn surroundings(&self, key: Key, limit: usize) -> Result<(String, Vec<Place>)> {
        let opening =
            self.value("SELECT substr(statement, 1, 600) FROM memories WHERE key = ?", [key])?;
        let sql = "WITH own (id) AS (SELECT id FROM memories WHERE key = ?1)
                   SELECT path, line, end_line FROM (
                       SELECT path, line, line AS end_line, position FROM grounds WHERE memory_id IN own GROUP BY position
                       UNION ALL SELECT path, line, end_line, position FROM pins WHERE memory_id IN own
                   ) ORDER BY position LIMIT ?2";
        let places = self.rows(sql, [key, limit as i64], |row| {
            let lines = row.get::<_, Option<u32>>(1)?.zip(row.get(2)?);
            Ok((row.get(0)?, lines.map(|(first, last)| Span { first, last })))
        })?;
        Ok((opening.unwrap_or_default(), places))
    }

    /// The pins whose landmark is one of these lines.
    pub fn pinned_with<'l>(
        &self,
        lines: impl Iterator<Item = &'l str>,
    ) -> Result<Vec<PinnedPlace>> {
        let mut found: Vec<(i64, PinnedPlace)> = self.rows(
            "SELECT memory_id, pins.path, line IS NOT NULL, file_digest, each.key
             FROM json_each(?) AS each CROSS JOIN pins ON landmark = each.value",
            [json!(lines.collect::<Vec<_>>()).to_string()],
            |row| Ok((row.get(4)?, PinnedPlace::from_row(row)?)),
        )?;
        let crowds = found.iter().counts_by(|(line, _)| *line);
        found.retain(|(line, _)| crowds[line] <= MAX_PINS_AT_LANDMARK);
        Ok(found.into_iter().map(|(_, place)| place).collect())
    }

    /// The memories that were pinned in a definition whose dotted name has these parts.
    pub fn pinned_in_symbol(&self, dotted: &str) -> Result<Vec<MemoryId>> {
        self.column("SELECT DISTINCT memory_id FROM pins WHERE instr('.' || symbol || '.', '.' || ? || '.')", [dotted])
    }
}
