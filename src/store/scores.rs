//! What `recompute` records: scores, churn and its own runs. Local to this machine.

use rusqlite::{named_params, params};
use serde::Serialize;

use super::{Reader, Writer};
use crate::domain::decay::DecayFactors;
use crate::domain::error::Result;
use crate::domain::id::MemoryId;
use crate::domain::time::Timestamp;
use crate::domain::vocabulary::{Corroboration, Outlook};

pub struct Score {
    pub memory: MemoryId,
    pub outlook: Outlook,
    pub corroboration: Corroboration,
    pub confidence: f64,
    /// `stale`, `expired` or `sound`.
    pub condition: &'static str,
    pub vouched_at: Timestamp,
    pub factors: DecayFactors,
}

/// What one finished `recompute` counted.
#[derive(Clone, Debug, Serialize)]
pub struct Run {
    /// When it ran.
    pub at: Timestamp,
    /// The active and draft memories.
    pub memories: u32,
    /// Those that were outdated.
    pub outdated: u32,
    /// Those that were doubtful.
    pub doubtful: u32,
    /// Those that were unaffected.
    pub unaffected: u32,
}

/// What this machine has seen of a memory.
pub struct Usage {
    pub retrieval_days: u32,
    /// Commits since it was vouched for, and when they were counted.
    pub churn: Option<(u32, Timestamp)>,
}

impl Reader<'_> {
    pub fn usage(&self, id: &MemoryId, checkout: &str, vouched_at: Timestamp) -> Result<Usage> {
        // Commits that were counted before a later validation are no longer held against it.
        let churn = self.tuples(
            "SELECT iif(vouched_at = ?3, commits, 0), churn_read_at FROM scores
             WHERE memory_id = ?1 AND churn_read_at IS NOT NULL ORDER BY checkout = ?2 DESC, churn_read_at DESC LIMIT 1",
            params![id, checkout, vouched_at])?;
        let retrieval_days =
            self.count("SELECT count(*) FROM retrievals WHERE memory_id = ?", [id])? as u32;
        Ok(Usage { retrieval_days, churn: churn.first().copied() })
    }

    /// How far back history must be read.
    pub fn oldest_vouching_for_code(&self) -> Result<Option<Timestamp>> {
        Ok(self.value("SELECT min(vouched_at) FROM current_memories WHERE id IN (SELECT memory_id FROM pins)", [])?.flatten())
    }

    pub fn last_run(&self, checkout: &str) -> Result<Option<Timestamp>> {
        self.value(
            "SELECT ran_at FROM runs WHERE checkout = ? AND finished ORDER BY id DESC LIMIT 1",
            [checkout],
        )
    }

    /// The last `limit` finished runs that counted outlooks, oldest first.
    pub fn runs(&self, checkout: &str, limit: u32) -> Result<Vec<Run>> {
        let mut runs = self.rows(
            "SELECT ran_at, memories, outdated, doubtful, unaffected FROM runs
             WHERE checkout = ? AND finished AND outdated IS NOT NULL ORDER BY id DESC LIMIT ?",
            params![checkout, limit],
            |row| {
                let (at, memories, outdated, doubtful, unaffected) = row.try_into()?;
                Ok(Run { at, memories, outdated, doubtful, unaffected })
            },
        )?;
        runs.reverse();
        Ok(runs)
    }
}

impl Writer<'_> {
    pub fn begin_run(&self, checkout: &str, commit: Option<&str>, now: Timestamp) -> Result<i64> {
        self.execute(
            "INSERT INTO runs (checkout, commit_id, ran_at) VALUES (?, ?, ?)",
            params![checkout, commit, now],
        )?;
        Ok(self.0.0.last_insert_rowid())
    }

    pub fn put_score(&self, run: i64, checkout: &str, score: &Score) -> Result<()> {
        let (factors, inputs) = (&score.factors, &score.factors.inputs);
        let values = named_params! {
            ":memory": score.memory,
            ":checkout": checkout,
            ":run": run,
            ":corroboration": score.corroboration.as_str(),
            ":outlook": score.outlook.as_str(),
            ":confidence": score.confidence,
            ":condition": score.condition,
            ":decay": factors.decay(),
            ":half_life_days": factors.half_life_days,
            ":vouched_at": score.vouched_at,
            ":validation_days": inputs.validation_days,
            ":retrieval_days": inputs.retrieval_days,
            ":commits": inputs.commits,
            ":churn_read_at": inputs.churn_read_at,
            ":contradicted": inputs.contradicted,
            ":broken_share": inputs.broken_share,
        };
        self.execute(include_str!("put_score.sql"), values)
    }

    /// Closes the run, and gives each new outlook or condition since the last finished one. Only
    /// this step takes note of those, so a run that is killed loses no news.
    pub fn finish_run(&self, run: i64, checkout: &str) -> Result<Vec<(MemoryId, String)>> {
        self.execute("DELETE FROM scores WHERE checkout = ? AND run != ?", params![checkout, run])?;
        let news: Vec<(MemoryId, String)> = self.tuples(
            "SELECT memory_id, condition FROM scores WHERE run = ?1 AND reported_condition != condition
             UNION ALL
             SELECT memory_id, outlook FROM scores WHERE run = ?1 AND reported_outlook != outlook
                AND (outlook IN ('outdated', 'doubtful') OR reported_outlook IN ('outdated', 'doubtful'))
             ORDER BY 1",
            [run])?;
        self.execute(
            "UPDATE scores SET reported_condition = condition, reported_outlook = outlook
             WHERE run = ? AND (reported_condition, reported_outlook) != (condition, outlook)",
            [run],
        )?;
        let newly = |word: &str| news.iter().filter(|(_, now)| now == word).count() as u32;
        self.execute(
            "UPDATE runs SET finished = 1, newly_stale = ?2, newly_expired = ?3, recovered = ?4,
                    (memories, outdated, doubtful, unaffected, supported, stale, contradicted, mean_decay) = (
                        SELECT count(*), count(*) FILTER (WHERE outlook = 'outdated'),
                               count(*) FILTER (WHERE outlook = 'doubtful'),
                               count(*) FILTER (WHERE outlook = 'unaffected'),
                               count(*) FILTER (WHERE corroboration = 'supported'),
                               count(*) FILTER (WHERE corroboration = 'stale'),
                               count(*) FILTER (WHERE corroboration = 'contradicted'), avg(decay)
                        FROM scores WHERE run = ?1)
             WHERE id = ?1",
            params![run, newly("stale"), newly("expired"), newly("sound")],
        )?;
        Ok(news)
    }
}
