//! The little that a filter needs to know of many memories.
//!
//! Reading a memory takes longer than confirming what was found about it before. So a gist is
//! cached, and the memory is read only when the gist no longer holds. The cache traces what was read
//! from the checkout. All that was read from the store must be in the key: see [`Inputs`].

use serde::Serialize;
use serde::de::DeserializeOwned;

use super::examine::{Earlier, Examined};
use super::inspect::{BATCH, Inspector};
use crate::domain::corroboration::corroboration;
use crate::domain::error::Result;
use crate::domain::id::{EventId, MemoryId};
use crate::domain::outlook::Grounds;
use crate::domain::progress::Task;
use crate::domain::record::Record;
use crate::domain::trust::Trust;
use crate::domain::vocabulary::Corroboration;
use crate::parallel;

/// The key of a gist. Its work is given nothing from the store but what this names.
#[derive(Serialize)]
struct Inputs<'a> {
    name: &'static str,
    id: &'a MemoryId,
    /// They stand for the record.
    events: Vec<EventId>,
    /// They are dropped and inferred again while the events stay the same.
    inferred_grounds: Option<Grounds>,
    fork: Option<&'a str>,
}

impl Inspector<'_> {
    /// Where the code of each memory's pins is now.
    pub(super) fn whereabouts(&self, ids: &[MemoryId]) -> Result<Vec<Vec<String>>> {
        let tracker = self.tracker;
        self.gists("whereabouts", ids, |record, _| {
            record.pins().map(|pin| tracker.check(pin).path).collect()
        })
    }

    /// The verdict on memories that can neither expire nor be in a conflict. It is None for one whose
    /// grounds have yet to be inferred, since only a full read keeps those for the next reader.
    pub(super) fn trust_by_code(
        &self,
        ids: &[MemoryId],
    ) -> Result<Vec<Option<(Trust, Corroboration)>>> {
        let judge = self.judge;
        self.gists("verdict", ids, |record, inputs| {
            if record.grounds.is_empty() && inputs.inferred_grounds.is_none() {
                return None;
            }
            let inferred_grounds = inputs.inferred_grounds.clone();
            let earlier = Earlier { inferred_grounds, ..Earlier::default() };
            let examined = Examined::new(record.clone(), &earlier, judge, true);
            let checked = examined.checked();
            let trust = Trust {
                outlook: examined.assessment.outlook(),
                is_stale: checked.iter().any(|each| each.state.is_broken()),
            };
            Some((trust, corroboration(&checked, false, false)))
        })
    }

    /// What `work` gives for each memory, in their order.
    fn gists<T: Serialize + DeserializeOwned + Send>(
        &self,
        name: &'static str,
        ids: &[MemoryId],
        work: impl Fn(&Record, &Inputs) -> T + Sync,
    ) -> Result<Vec<T>> {
        let mut keys = Vec::new();
        for id in ids {
            keys.push(Inputs {
                name,
                id,
                events: self.reader.event_ids(id)?,
                inferred_grounds: self.reader.inferred_grounds(id)?,
                fork: self.judge.fork_before(id).map(|fork| fork.commit.as_str()),
            });
        }
        let tracker = self.tracker;
        let mut gists = parallel::map(&keys, |key| tracker.recalled(key));
        let unknown: Vec<_> = (0..ids.len()).filter(|at| gists[*at].is_none()).collect();
        let progress = self.progress(Task::Check, unknown.len());
        for batch in unknown.chunks(BATCH) {
            let load = |&at: &usize| Ok((at, self.record(&ids[at])?));
            let loaded = batch.iter().map(load).collect::<Result<Vec<_>>>()?;
            let found = parallel::map(&loaded, |(at, record)| {
                progress();
                (*at, tracker.remembered(&keys[*at], || work(record, &keys[*at])))
            });
            for (at, gist) in found {
                gists[at] = Some(gist);
            }
        }
        Ok(gists.into_iter().flatten().collect())
    }
}
