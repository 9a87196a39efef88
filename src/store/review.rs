//! What this checkout's last checks found, for pages that cannot wait for a check of everything.

use rusqlite::{named_params, params};

use super::{Key, Reader, Writer};
use crate::domain::error::Result;
use crate::domain::id::MemoryId;
use crate::domain::time::Timestamp;
use crate::domain::vocabulary::{CitationState, Need};

/// A memory that needs a person, as far as the store knows.
pub struct Waiting {
    pub key: Key,
    pub need: Need,
    /// From 0, for high severity.
    pub severity_rank: u8,
    /// The Julian day on which it was last vouched for, or for a draft, written.
    pub since: f64,
}

/// A citation as it was last found.
pub struct LastSeen {
    pub memory: MemoryId,
    pub path: String,
    pub cites_lines: bool,
    pub state: CitationState,
    pub is_exempt: bool,
}

impl Reader<'_> {
    /// A memory comes once for being stale and once for the most pressing other reason. Conflicts
    /// are not among them.
    pub fn waiting(&self, checkout: &str, now: Timestamp) -> Result<Vec<Waiting>> {
        let needs = [Need::Stale, Need::Expired, Need::Draft, Need::Revalidate];
        let values = named_params! { ":checkout": checkout, ":now": now };
        self.rows(include_str!("waiting.sql"), values, |row| {
            let (key, need, severity_rank, since): (_, u8, _, _) = row.try_into()?;
            Ok(Waiting { key, need: needs[usize::from(need)], severity_rank, since })
        })
    }

    pub fn is_marked_stale(&self, id: &MemoryId, checkout: &str) -> Result<bool> {
        let sql = "SELECT count(*) FROM memories JOIN stale_marks ON memory_key = key WHERE id = ? AND checkout = ?";
        Ok(self.count(sql, params![id, checkout])? > 0)
    }

    pub fn last_full_check(&self, checkout: &str) -> Result<Option<Timestamp>> {
        self.value("SELECT checked_at FROM full_checks WHERE checkout = ?", [checkout])
    }

    pub fn has_more_pins_than(&self, count: u32) -> Result<bool> {
        Ok(self.value::<u8>("SELECT 1 FROM pins LIMIT 1 OFFSET ?", [count])?.is_some())
    }

    pub fn citing_memories(&self) -> Result<Vec<MemoryId>> {
        self.column(
            "SELECT DISTINCT memory_id FROM pins JOIN current_memories AS m ON m.id = memory_id",
            [],
        )
    }

    /// Every citation, those of one memory together. One that was never checked here is `unchecked`.
    pub fn citations_last_seen(&self, checkout: &str) -> Result<Vec<LastSeen>> {
        self.rows(
            "SELECT p.memory_id, coalesce(v.path, p.path), p.line IS NOT NULL, coalesce(v.state, 'unchecked'), m.exempt,
                    min(instr('intact moved unchecked changed missing', coalesce(v.state, 'unchecked')))
             FROM pins AS p JOIN memories AS m ON m.id = p.memory_id
             LEFT JOIN verdicts AS v ON v.memory_id = p.memory_id AND v.checkout = ? AND v.pin_id = p.id
             GROUP BY p.memory_id, p.citation_id",
            [checkout],
            |row| {
                Ok(LastSeen {
                    memory: row.get(0)?,
                    path: row.get(1)?,
                    cites_lines: row.get(2)?,
                    state: row.get::<_, String>(3)?.parse().unwrap_or(CitationState::Unchecked),
                    is_exempt: row.get(4)?,
                })
            },
        )
    }
}

impl Writer<'_> {
    pub fn mark_stale(&self, id: &MemoryId, checkout: &str, is_stale: bool) -> Result<()> {
        let sql = if is_stale {
            "INSERT OR IGNORE INTO stale_marks (memory_key, checkout) SELECT key, ?2 FROM memories WHERE id = ?1"
        } else {
            "DELETE FROM stale_marks WHERE memory_key = (SELECT key FROM memories WHERE id = ?1) AND checkout = ?2"
        };
        self.execute(sql, params![id, checkout]).map(drop)
    }

    pub fn note_full_check(&self, checkout: &str, at: Timestamp) -> Result<()> {
        self.execute(
            "INSERT OR REPLACE INTO full_checks (checkout, checked_at) VALUES (?, ?)",
            params![checkout, at],
        )
        .map(drop)
    }
}
