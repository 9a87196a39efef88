//! Agents' intents, open and ended. Local to this machine.

use rusqlite::{Row, named_params, params};
use serde_json::{Value, json};

use super::events::json_column;
use super::{Reader, Writer};
use crate::domain::error::Result;
use crate::domain::id::MemoryId;
use crate::domain::time::Timestamp;
use crate::domain::trajectory::Trajectory;
use crate::domain::vocabulary::ChangeOutcome;

const SELECT: &str = "
    SELECT id, intent, scope, client, checkout, outcome, started_at, expires_at, finished_at, effects, reason,
           (SELECT json_group_array(memory_id) FROM intent_notes WHERE intent_id = intents.id)
    FROM intents";

fn trajectory_from_row(row: &Row, now: Timestamp) -> rusqlite::Result<Trajectory> {
    let expires_at = row.get(7)?;
    let outcome = match row.get::<_, String>(5)?.parse() {
        Ok(ChangeOutcome::Open) if expires_at <= now => ChangeOutcome::Abandoned,
        stored => stored.unwrap_or(ChangeOutcome::Abandoned),
    };
    Ok(Trajectory {
        id: row.get(0)?,
        intent: row.get(1)?,
        scope: json_column(row, 2)?,
        client: row.get(3)?,
        checkout: row.get(4)?,
        outcome,
        started_at: row.get(6)?,
        expires_at,
        finished_at: row.get(8)?,
        effects: json_column(row, 9)?,
        reason: row.get(10)?,
        notes: json_column(row, 11)?,
    })
}

impl Reader<'_> {
    pub fn trajectory(&self, id: &str, now: Timestamp) -> Result<Option<Trajectory>> {
        Ok(self
            .rows(&format!("{SELECT} WHERE id = ?"), [id], |row| trajectory_from_row(row, now))?
            .pop())
    }

    /// Newest first.
    pub fn trajectories(&self, now: Timestamp) -> Result<Vec<Trajectory>> {
        self.rows(&format!("{SELECT} ORDER BY started_at DESC, rowid DESC"), [], |row| {
            trajectory_from_row(row, now)
        })
    }

    /// Those of one checkout that had not ended by `then`, newest first.
    pub fn intents_since(
        &self,
        checkout: &str,
        then: Timestamp,
        now: Timestamp,
    ) -> Result<Vec<Trajectory>> {
        let sql = format!(
            "{SELECT} WHERE checkout = ? AND coalesce(finished_at, expires_at) >= ? ORDER BY started_at DESC, rowid DESC"
        );
        self.rows(&sql, params![checkout, then], |row| trajectory_from_row(row, now))
    }

    pub fn baseline<T: serde::de::DeserializeOwned>(&self, intent: &str) -> Result<Option<T>> {
        let sql = "SELECT baseline FROM intents WHERE id = ? AND baseline IS NOT NULL";
        Ok(self.rows(sql, [intent], |row| json_column(row, 0))?.pop())
    }
}

impl Writer<'_> {
    /// Adds an intent, or records how it ended.
    pub fn put_intent(
        &self,
        trajectory: &Trajectory,
        baseline: Option<Value>,
        now: Timestamp,
    ) -> Result<()> {
        self.execute(
            "UPDATE intents SET baseline = NULL WHERE expires_at <= ? AND baseline IS NOT NULL",
            [now],
        )?;
        self.execute(
            "INSERT INTO intents (id, checkout, client, started_at, expires_at, finished_at, outcome, intent, reason, scope, effects, baseline)
             VALUES (:id, :checkout, :client, :started, :expires, :finished, :outcome, :intent, :reason, :scope, :effects, :baseline)
             ON CONFLICT (id) DO UPDATE SET finished_at = :finished, outcome = :outcome, reason = :reason, effects = :effects, baseline = :baseline",
            named_params! {
                ":id": trajectory.id,
                ":checkout": trajectory.checkout,
                ":client": trajectory.client,
                ":started": trajectory.started_at,
                ":expires": trajectory.expires_at,
                ":finished": trajectory.finished_at,
                ":outcome": trajectory.outcome.as_str(),
                ":intent": trajectory.intent,
                ":reason": trajectory.reason,
                ":scope": json!(trajectory.scope).to_string(),
                ":effects": json!(trajectory.effects).to_string(),
                ":baseline": baseline.map(|baseline| baseline.to_string()),
            },
        )
    }

    pub fn note_for_intent(&self, intent: &str, memory: &MemoryId) -> Result<()> {
        self.execute(
            "INSERT OR IGNORE INTO intent_notes (intent_id, memory_id) SELECT ?, id FROM main.memories WHERE id = ?",
            params![intent, memory],
        )
    }
}
