//! Finding memories by where their code was pinned.

use rusqlite::Row;
use serde_json::json;

use super::Reader;
use crate::domain::error::Result;
use crate::domain::id::MemoryId;

/// A line that more pins than this have for their landmark points to none of them.
const MAX_PINS_AT_LANDMARK: usize = 8;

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

    /// The pins whose landmark is one of these lines.
    pub fn pinned_with<'l>(
        &self,
        lines: impl Iterator<Item = &'l str>,
    ) -> Result<Vec<PinnedPlace>> {
        let mut found: Vec<(i64, PinnedPlace)> = self.rows(
            "SELECT memory_id, pins.path, line IS NOT NULL, file_digest, each.key
             FROM json_each(?) AS each CROSS JOIN pins ON landmark = each.value",
            [json!(Vec::from_iter(lines)).to_string()],
            |row| Ok((row.get(4)?, PinnedPlace::from_row(row)?)),
        )?;
        let mut crowds = std::collections::HashMap::<i64, usize>::new();
        found.iter().for_each(|(line, _)| *crowds.entry(*line).or_default() += 1);
        found.retain(|(line, _)| crowds[line] <= MAX_PINS_AT_LANDMARK);
        Ok(found.into_iter().map(|(_, place)| place).collect())
    }

    /// The memories that were pinned in a definition whose dotted name has these parts.
    pub fn pinned_in_symbol(&self, dotted: &str) -> Result<Vec<MemoryId>> {
        self.column("SELECT DISTINCT memory_id FROM pins WHERE instr('.' || symbol || '.', '.' || ? || '.')", [dotted])
    }
}
