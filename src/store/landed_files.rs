//! What the default branch's log held when git was last asked.

use std::collections::BTreeMap;

use rusqlite::params;
use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::json;

use super::{Reader, Writer};
use crate::domain::error::Result;
use crate::domain::id::EventId;

/// A file that the default branch holds or has held.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct LandedFile {
    pub event: Option<EventId>,
    /// Git's id for the content that it landed with.
    pub first_blob: String,
    /// The same for its present content. None once it has been removed.
    pub blob: Option<String>,
    pub is_read: bool,
    /// Whether its removal withdrew its event.
    pub is_withdrawn: bool,
    /// Whether the team's own copy of the branch holds it, or has held it.
    pub is_teams: bool,
    /// What is wrong with it, and the next step.
    pub fault: Option<(String, Option<String>)>,
}

impl Reader<'_> {
    pub fn branch_state<T: DeserializeOwned>(&self, repository: &str) -> Result<Option<T>> {
        let sql = "SELECT state FROM branch_states WHERE repository = ?";
        let state: Option<String> = self.value(sql, [repository])?;
        Ok(state.and_then(|state| serde_json::from_str(&state).ok()))
    }

    /// By path.
    pub fn landed_files(&self, repository: &str) -> Result<BTreeMap<String, LandedFile>> {
        let sql = "SELECT path, event_id, first_blob, blob, is_read, withdrawn, teams, fault, hint
                   FROM landed_files WHERE repository = ?";
        let files = self.rows(sql, [repository], |row| {
            let (path, event, first_blob, blob, is_read, is_withdrawn, is_teams, fault, hint) =
                row.try_into()?;
            let fault = Option::map(fault, |fault| (fault, hint));
            Ok((
                path,
                LandedFile { event, first_blob, blob, is_read, is_withdrawn, is_teams, fault },
            ))
        });
        files.map(BTreeMap::from_iter)
    }

    /// The path, the fault and the next step, for each such file that has a fault.
    pub fn landed_faults(&self, repository: &str) -> Result<Vec<(String, String, Option<String>)>> {
        let sql = "SELECT path, fault, hint FROM landed_files INDEXED BY landed_files_with_faults
                   WHERE repository = ? AND fault IS NOT NULL";
        self.tuples(sql, [repository])
    }

    pub fn is_on_default_branch(&self, event: &EventId) -> Result<bool> {
        let sql = "SELECT count(*) FROM landed_files WHERE event_id = ? AND blob IS NOT NULL";
        Ok(self.count(sql, [event])? > 0)
    }

    pub fn has_landed_files(&self) -> Result<bool> {
        Ok(self.value::<u8>("SELECT 1 FROM landed_files LIMIT 1", [])?.is_some())
    }

    pub fn has_ever_landed(&self, event: &EventId) -> Result<bool> {
        Ok(self.count("SELECT count(*) FROM landed_files WHERE event_id = ?", [event])? > 0)
    }

    pub fn was_withdrawn(&self, event: &EventId) -> Result<bool> {
        let sql = "SELECT coalesce(min(withdrawn), 0) FROM landed_files WHERE event_id = ?";
        Ok(self.count(sql, [event])? > 0)
    }

    /// Others' events that count as landed, although no default branch is known to have held them.
    pub fn presumed_landed(&self) -> Result<Vec<EventId>> {
        self.column(
            "SELECT id FROM events WHERE stage = 'landed' AND NOT own
               AND NOT EXISTS (SELECT 1 FROM landed_files WHERE event_id = id)",
            [],
        )
    }
}

impl Writer<'_> {
    pub fn put_branch_state(&self, repository: &str, state: &impl Serialize) -> Result<()> {
        let sql = "INSERT OR REPLACE INTO branch_states (repository, state) VALUES (?, ?)";
        self.execute(sql, [repository, &json!(state).to_string()])
    }

    /// None is for a file that the branch's history no longer has.
    pub fn put_landed_file(
        &self,
        repository: &str,
        path: &str,
        file: Option<&LandedFile>,
    ) -> Result<()> {
        self.execute(
            "DELETE FROM landed_files WHERE repository = ? AND path = ?",
            [repository, path],
        )?;
        let Some(file) = file else { return Ok(()) };
        let (fault, hint) = file.fault.clone().unzip();
        let LandedFile { event, first_blob, blob, is_read, is_withdrawn, is_teams, .. } = file;
        self.execute(
            "INSERT INTO landed_files (repository, path, event_id, first_blob, blob, is_read, withdrawn, teams, fault, hint)
             VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?)",
            params![repository, path, event, first_blob, blob, is_read, is_withdrawn, is_teams, fault, hint.flatten()],
        )
    }
}
