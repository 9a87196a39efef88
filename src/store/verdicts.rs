//! What checks of citations last found, for each checkout. Local to this machine.
//!
//! The rows are for SQL, and for counts that say when they were checked. A
//! memory that is shown has always just been checked.

use rusqlite::named_params;

use super::{Reader, Writer};
use crate::domain::citation::Verdict;
use crate::domain::error::Result;
use crate::domain::id::{MemoryId, digest};
use crate::domain::time::Timestamp;
use crate::domain::vocabulary::CitationState;

/// A check of one pin, to be recorded.
pub struct Check {
    pub memory: MemoryId,
    pub pin: String,
    pub verdict: Verdict,
    pub at: Timestamp,
}

/// What is needed of an earlier check.
pub struct EarlierCheck {
    pub pin: String,
    pub summary: String,
    /// Without its diff.
    pub verdict: Verdict,
}

impl Check {
    /// Equal for two checks on one day that found the same, so that the second need not be written.
    pub fn summary(&self) -> String {
        let Verdict { state, path, lines, file_digest, .. } = &self.verdict;
        digest(&[&self.at.day(), &format!("{state} {path} {lines:?} {file_digest:?}")])
    }
}

impl Reader<'_> {
    pub fn earlier_checks(&self, memory: &MemoryId, checkout: &str) -> Result<Vec<EarlierCheck>> {
        self.rows(
            "SELECT pin_id, summary, state, path, line, end_line, reason, file_digest
             FROM verdicts WHERE memory_id = ? AND checkout = ?",
            (memory, checkout),
            |row| {
                let lines = row.get::<_, Option<u32>>(4)?.zip(row.get(5)?);
                let verdict = Verdict {
                    state: row.get_ref(2)?.as_str()?.parse().unwrap_or(CitationState::Unchecked),
                    path: row.get(3)?,
                    lines: lines.and_then(|(first, last)| [first, last].try_into().ok()),
                    reason: row.get(6)?,
                    diff: None,
                    file_digest: row.get(7)?,
                };
                Ok(EarlierCheck { pin: row.get(0)?, summary: row.get(1)?, verdict })
            },
        )
    }
}

impl Writer<'_> {
    pub fn note_check(&self, check: &Check, checkout: &str, commit: Option<&str>) -> Result<()> {
        let verdict = &check.verdict;
        self.execute(
            "INSERT OR REPLACE INTO verdicts (memory_id, checkout, pin_id, commit_id, checked_at, state, path, line,
                                              end_line, reason, file_digest, summary)
             SELECT id, :checkout, :pin, :commit, :at, :state, :path, :line,
                    :end_line, :reason, :file_digest, :summary
             FROM main.memories WHERE id = :memory",
            named_params! {
                ":memory": check.memory,
                ":checkout": checkout,
                ":pin": check.pin,
                ":commit": commit,
                ":at": check.at,
                ":state": verdict.state.as_str(),
                ":path": verdict.path,
                ":line": verdict.lines.map(|lines| lines.first),
                ":end_line": verdict.lines.map(|lines| lines.last),
                ":reason": verdict.reason,
                ":file_digest": verdict.file_digest,
                ":summary": check.summary(),
            },
        )
    }
}
