//! Sharing the code that the gate withheld, once git has come to track its file.

use super::transaction::Transaction;
use crate::domain::citation::Pin;
use crate::domain::error::Result;
use crate::domain::event::Change;
use crate::domain::history::History;
use crate::domain::id::MemoryId;
use crate::domain::record::Record;
use crate::domain::time::Timestamp;
use crate::engmem::Engmem;

impl Engmem {
    /// Returns each file that is still not tracked, after the memory that cites it.
    pub(crate) fn share_withheld_code(
        &mut self,
        now: Timestamp,
    ) -> Result<Vec<(MemoryId, String)>> {
        let ids = self.store.existing()?.read(|reader| reader.with_withheld_code())?;
        if ids.is_empty() {
            return Ok(Vec::new());
        }
        self.operation(now).commit(|tx| {
            let mut untracked = Vec::new();
            for id in ids {
                let history = tx.history(&id)?;
                let mut waiting = Vec::new();
                if Record::of(&history).is_some_and(|record| record.is_open) {
                    tx.revise(&id, |own| Ok(tx.shareable(&history, own, &mut waiting)))?;
                }
                untracked.extend(waiting.into_iter().map(|path| (id.clone(), path)));
            }
            Ok(untracked)
        })
    }
}

impl Transaction<'_> {
    /// Only code that is still as it was may follow: what was taken out before the file was added
    /// to git was never meant to be seen.
    fn shareable(&self, history: &History, own: &Record, waiting: &mut Vec<String>) -> Vec<Change> {
        let team = Record::of(&history.clone().only(|event| event.shared));
        let Some(team) = team.filter(|team| team.revision == own.revision) else {
            return Vec::new();
        };
        let (gate, tracker, pins) =
            (self.gate(), self.inspector.tracker, Vec::from_iter(own.pins()));
        let since_sharing = history.applied().iter().skip_while(|event| !event.shared);
        let withheld = since_sharing.filter(|event| !event.shared && event.actor.client.is_none());
        let mut changes = Vec::from_iter(withheld.filter_map(|event| event.change()));
        changes.retain(|change| match change {
            Change::Cited { pin, .. } => {
                let is_same = |other: &Pin| other.id() == pin.id();
                let is_due = own.pins().any(is_same) && !team.pins().any(is_same);
                let holds = is_due && tracker.check(pin).state.is_valid();
                let is_admitted = holds && gate.admits_pin(pin);
                waiting.extend(
                    (holds && !tracker.tree.tracks(&pin.path) && !is_admitted)
                        .then(|| pin.path.clone()),
                );
                is_admitted
            }
            Change::Grounded { lines, .. } => {
                own.grounds.last() == Some(lines)
                    && team.grounds.last() != Some(lines)
                    && lines.iter().all(|ground| gate.admits_ground(ground, &pins))
                    && self.inspector.assessor.is_intact(lines)
            }
            _ => false,
        });
        changes
    }
}
