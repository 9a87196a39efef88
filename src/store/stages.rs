//! Where each event counts: its stage, the checkouts that hold it, and whether its time has come.
//!
//! A method that changes any of that returns the memories that must be derived again, so that one
//! [`Writer::derive_each`] can follow many of them.

use std::collections::{BTreeSet, HashMap};

use rusqlite::params;

use super::{Reader, Writer};
use crate::domain::error::Result;
use crate::domain::event::Event;
use crate::domain::id::{EventId, MemoryId};
use crate::domain::stage::Stage;
use crate::domain::time::Timestamp;

/// In place of a folder, for the events that a checkout holds by being on their branch.
pub const BY_TIE: &str = "";

impl Reader<'_> {
    /// None if the store does not have the event.
    pub fn stage_of(&self, id: &EventId) -> Result<Option<Stage>> {
        self.value("SELECT stage FROM events WHERE id = ?", [id])
    }

    /// By folder, the events that count in this checkout and not everywhere.
    pub fn holdings(&self, checkout: &str) -> Result<HashMap<String, BTreeSet<EventId>>> {
        let sql = "SELECT folder, event_id FROM holdings WHERE checkout = ?";
        let mut holdings = HashMap::<String, BTreeSet<EventId>>::new();
        for (folder, event) in self.tuples(sql, [checkout])? {
            holdings.entry(folder).or_default().insert(event);
        }
        Ok(holdings)
    }

    pub fn holding_checkouts(&self) -> Result<Vec<String>> {
        self.column("SELECT DISTINCT checkout FROM holdings", [])
    }

    pub fn tied_to(&self, branch: &str) -> Result<BTreeSet<EventId>> {
        self.column("SELECT id FROM events WHERE tie = ?", [branch]).map(BTreeSet::from_iter)
    }

    pub fn has_tied_events(&self) -> Result<bool> {
        Ok(self.value::<u8>("SELECT 1 FROM events WHERE tie IS NOT NULL LIMIT 1", [])?.is_some())
    }

    /// This clone's events that a log has held, that count everywhere and that have not landed.
    pub fn unlanded(&self) -> Result<HashMap<EventId, Stage>> {
        let sql = "SELECT id, stage FROM events WHERE stage IN ('written', 'committed')";
        self.tuples(sql, []).map(HashMap::from_iter)
    }

    pub fn has_unlanded(&self) -> Result<bool> {
        let sql = "SELECT 1 FROM events WHERE stage IN ('written', 'committed') LIMIT 1";
        Ok(self.value::<u8>(sql, [])?.is_some())
    }

    /// The events whose mark is wrong if all after `horizon` are ahead, each with whether it is.
    pub fn crossing(&self, horizon: Timestamp) -> Result<Vec<(EventId, bool)>> {
        self.tuples(
            "SELECT id, 1 FROM events WHERE at > ?1 AND ahead_since IS NULL
             UNION ALL SELECT id, 0 FROM events INDEXED BY events_ahead WHERE at <= ?1 AND ahead_since IS NOT NULL",
            [horizon])
    }

    /// The memory, kind and time of each event that counts here and is dated in the future.
    pub fn events_ahead(&self) -> Result<Vec<(MemoryId, String, Timestamp)>> {
        let sql = format!(
            "SELECT memory_id, kind, at FROM events AS e
             WHERE ahead_since IS NOT NULL AND payload IS NOT NULL AND {} ORDER BY at",
            super::events::COUNTS_HERE
        );
        self.tuples(&sql, [self.viewer()])
    }
}

impl Writer<'_> {
    /// Takes an event from a log file. A known one stays as it is, unless it is a proposal that
    /// says something else.
    pub fn receive(&self, event: &Event, now: Timestamp) -> Result<Vec<MemoryId>> {
        let mut touched = Vec::new();
        if let Some(known) = self.event(&event.id)?
            && known.reception.is_replaceable()
            && known.differs_from(event)
        {
            self.execute("DELETE FROM events WHERE id = ?", [&event.id])?;
            touched.push(known.memory);
        }
        touched.extend(self.insert_event(event, now)?.then(|| event.memory.clone()));
        Ok(touched)
    }

    /// A tombstone that has erased its memory goes on counting.
    pub fn set_stage(&self, id: &EventId, stage: Stage) -> Result<Option<MemoryId>> {
        let Some(known) = self.event(id)? else { return Ok(None) };
        let before = &known.reception;
        let counts = !matches!(stage, Stage::Proposed | Stage::Withdrawn);
        let is_final = known.erases() && (before.is_foreign || !counts);
        if before.stage == stage || is_final {
            return Ok(None);
        }
        let tie = before.tie.as_ref().filter(|_| stage == Stage::Written);
        self.execute("UPDATE events SET stage = ?, tie = ? WHERE id = ?", params![stage, tie, id])?;
        if tie.is_none() {
            self.execute("DELETE FROM holdings WHERE event_id = ?", [id])?;
        }
        let is_news = !counts || !before.counts_everywhere() || before.stage == Stage::Unconfirmed;
        Ok(is_news.then_some(known.memory))
    }

    /// Makes `events` all that a checkout holds in one folder.
    pub fn hold(
        &self,
        checkout: &str,
        folder: &str,
        events: &BTreeSet<EventId>,
    ) -> Result<Vec<MemoryId>> {
        let sql = "DELETE FROM holdings WHERE checkout = ? AND folder = ? RETURNING event_id";
        let before = BTreeSet::<EventId>::from_iter(self.column(sql, [checkout, folder])?);
        for event in events {
            // It may have landed since the folder was read.
            self.execute(
                "INSERT INTO holdings (checkout, folder, event_id)
                 SELECT ?, ?, id FROM events WHERE id = ? AND (stage = 'proposed' OR tie IS NOT NULL)",
                params![checkout, folder, event],
            )?;
        }
        let memory_of = |id| self.value("SELECT memory_id FROM events WHERE id = ?", [id]);
        before.symmetric_difference(events).filter_map(|id| memory_of(id).transpose()).collect()
    }

    /// Drops what a checkout that is gone held.
    pub fn release(&self, checkout: &str) -> Result<()> {
        let mut touched = Vec::new();
        for folder in self.holdings(checkout)?.keys() {
            touched.extend(self.hold(checkout, folder, &BTreeSet::new())?);
        }
        self.execute("DELETE FROM log_folders WHERE checkout = ?", [checkout])?;
        self.derive_each(touched)
    }

    /// An event that is tied to a branch is made on it.
    pub(super) fn hold_tied(&self, events: &[Event]) -> Result<()> {
        for event in events.iter().filter(|event| event.reception.tie.is_some()) {
            self.execute(
                "INSERT OR IGNORE INTO holdings (checkout, folder, event_id) VALUES (?, ?, ?)",
                params![self.viewer(), BY_TIE, event.id],
            )?;
        }
        Ok(())
    }

    /// `since` is None for an event whose time has come.
    pub fn mark_ahead(&self, id: &EventId, since: Option<Timestamp>) -> Result<Option<MemoryId>> {
        let sql = "UPDATE events SET ahead_since = ? WHERE id = ? RETURNING memory_id";
        self.value(sql, params![since, id])
    }
}
