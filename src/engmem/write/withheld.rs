//! Sharing the code that the gate withheld, once git has come to hold it.

use std::collections::BTreeSet;

use super::code_gate::{CodeGate, KnownCode, Withholding};
use super::transaction::Transaction;
use crate::domain::citation::Pin;
use crate::domain::error::Result;
use crate::domain::event::Change;
use crate::domain::history::History;
use crate::domain::id::MemoryId;
use crate::domain::record::Record;
use crate::domain::time::Timestamp;
use crate::engmem::Engmem;

/// A cited file whose code stays on this machine, and why.
type Waiting = BTreeSet<(String, Withholding)>;

impl Engmem {
    /// Shares citations, and `with_grounds` grounds too. Returns why each of the other citations
    /// still waits, after its memory.
    pub(crate) fn share_withheld_code(
        &mut self,
        with_grounds: bool,
        now: Timestamp,
    ) -> Result<Vec<(MemoryId, String)>> {
        let ids = self.store.read(|reader| reader.with_withheld_code())?;
        if ids.is_empty() {
            return Ok(Vec::new());
        }
        self.operation(now).commit(|tx| {
            let mut reasons = Vec::new();
            for id in ids {
                if tx.record(&id)?.is_none_or(|record| !record.is_open) {
                    continue;
                }
                let mut waiting = Waiting::new();
                let history = tx.history(&id)?;
                tx.revise(&id, |own| Ok(tx.shareable_pins(&history, own, &mut waiting)))?;
                if with_grounds {
                    let history = tx.history(&id)?;
                    tx.revise(&id, |own| Ok(tx.shareable_grounds(&history, own)))?;
                }
                reasons.extend(waiting.iter().map(|(path, why)| (id.clone(), why.in_words(path))));
            }
            Ok(reasons)
        })
    }
}

impl Transaction<'_> {
    /// Only code that is still as it was may follow: what was taken out before the file was added
    /// to git was never meant to be seen.
    fn shareable_pins(
        &self,
        history: &History,
        own: &Record,
        waiting: &mut Waiting,
    ) -> Vec<Change> {
        let Some(team) = teams_record(history, own) else { return Vec::new() };
        let tracker = self.inspector.tracker;
        let withheld = withheld_changes(history);
        let was_withheld =
            |id: &str| withheld.iter().flat_map(Change::pins).any(|pin| pin.id() == id);
        let is_due = |pin: &&Pin| {
            let id = pin.id();
            was_withheld(&id) && team.pins().all(|known| known.id() != id)
        };
        let mut changes = Vec::new();
        for pin in own.pins().filter(is_due) {
            if !tracker.check(pin).state.is_valid() {
                let is_last = own.citations.iter().any(|cited| cited.pins.last() == Some(pin));
                waiting.extend(is_last.then(|| (pin.path.clone(), Withholding::Outrun)));
                continue;
            }
            match CodeGate::for_leaving_events(&tracker.tree).pin_for_the_team(pin) {
                Ok(_) => {
                    let pin = Box::new(pin.clone());
                    changes.push(Change::Cited { revision: own.revision.clone(), pin });
                }
                Err(why) => drop(waiting.insert((pin.path.clone(), why))),
            }
        }
        changes
    }

    fn shareable_grounds(&self, history: &History, own: &Record) -> Vec<Change> {
        let Some(team) = teams_record(history, own) else { return Vec::new() };
        let Some(lines) = own.grounds.last().filter(|own| team.grounds.last() != Some(own)) else {
            return Vec::new();
        };
        let gate = CodeGate::for_leaving_events(&self.inspector.tracker.tree);
        let known = KnownCode::of(history.applied());
        if lines.iter().any(|ground| gate.ground_for_the_team(ground, &known).is_none()) {
            return Vec::new();
        }
        let mut withheld = withheld_changes(history).into_iter();
        let is_last = |it: &Change| it.revision() == Some(&own.revision) && it.grounds() == lines;
        withheld.rfind(|change| !lines.is_empty() && is_last(change)).into_iter().collect()
    }
}

/// The memory as the team has it, if it has the same words.
fn teams_record(history: &History, own: &Record) -> Option<Record> {
    let team = Record::of(&history.clone().only(|event| event.shared));
    team.filter(|team| team.revision == own.revision)
}

/// A person's changes that stayed here although the team had the memory.
fn withheld_changes(history: &History) -> Vec<Change> {
    let since_sharing = history.applied().iter().skip_while(|event| !event.shared);
    let withheld = since_sharing.filter(|event| !event.shared && event.actor.client.is_none());
    withheld.filter_map(|event| event.change()).collect()
}
