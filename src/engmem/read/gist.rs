//! The little that a filter needs to know of many memories.
//!
//! Reading a memory takes longer than confirming what was found about it before. So these results
//! are kept under the ids of its events, and it is read only when one no longer holds.

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use super::examine::{Earlier, Examined};
use super::inspect::{BATCH, Inspector};
use super::memory::Memory;
use crate::domain::corroboration::corroboration;
use crate::domain::error::Result;
use crate::domain::id::MemoryId;
use crate::domain::record::Record;
use crate::domain::vocabulary::{Corroboration, Outlook};
use crate::parallel;

/// How far a memory can be trusted in this checkout.
#[derive(Serialize, Deserialize)]
pub struct Trust {
    pub outlook: Outlook,
    pub corroboration: Corroboration,
    /// A contradiction outranks staleness, but must not hide it from someone who asks for that.
    pub is_stale: bool,
}

impl Trust {
    /// Those whose filters list the memory.
    pub fn statuses(&self) -> impl Iterator<Item = Corroboration> + use<> {
        let is_also_stale = self.is_stale && self.corroboration != Corroboration::Stale;
        [self.corroboration].into_iter().chain(is_also_stale.then_some(Corroboration::Stale))
    }
}

impl From<&Memory> for Trust {
    fn from(memory: &Memory) -> Self {
        Self {
            outlook: memory.outlook,
            corroboration: memory.corroboration_status,
            is_stale: memory.expired || memory.has_broken_citation(),
        }
    }
}

impl Inspector<'_> {
    /// Where the code of each memory's pins is now.
    pub(super) fn whereabouts(&self, ids: &[MemoryId]) -> Result<Vec<Vec<String>>> {
        let tracker = self.tracker;
        self.gists("whereabouts", ids, |record, _| {
            let pins = record.citations.iter().flat_map(|cited| &cited.pins);
            pins.map(|pin| tracker.check(pin).path).collect()
        })
    }

    /// Of memories that are judged by the code alone: none may expire, or be in a conflict.
    pub(super) fn trust_by_code(&self, ids: &[MemoryId]) -> Result<Vec<Trust>> {
        let assessor = self.assessor;
        self.gists("trust", ids, |record, earlier| {
            let examined = Examined::new(record.clone(), earlier, assessor, true);
            let checked = examined.checked();
            Trust {
                outlook: examined.assessment.outlook(),
                corroboration: corroboration(&checked, false, false),
                is_stale: checked.iter().any(|each| each.state.is_broken()),
            }
        })
    }

    /// What `work` gives for each memory, in their order.
    fn gists<T: Serialize + DeserializeOwned + Send>(
        &self,
        name: &str,
        ids: &[MemoryId],
        work: impl Fn(&Record, &Earlier) -> T + Sync,
    ) -> Result<Vec<T>> {
        let fork = |id| self.assessor.fork_before(id).map(|fork| &fork.commit);
        let subjects = ids.iter().map(|id| Ok((name, id, self.reader.event_ids(id)?, fork(id))));
        let (subjects, tracker) = (subjects.collect::<Result<Vec<_>>>()?, self.tracker);
        let mut gists = parallel::map(&subjects, |subject| tracker.recalled(subject));
        let unknown: Vec<_> = (0..ids.len()).filter(|at| gists[*at].is_none()).collect();
        let progress = self.progress(unknown.len());
        for batch in unknown.chunks(BATCH) {
            let load = |&at: &usize| Ok((at, self.record(&ids[at])?, self.earlier(&ids[at])?));
            let loaded = batch.iter().map(load).collect::<Result<Vec<_>>>()?;
            let found = parallel::map(&loaded, |(at, record, earlier)| {
                progress();
                (*at, tracker.remembered(&subjects[*at], || work(record, earlier)))
            });
            for (at, gist) in found {
                gists[at] = Some(gist);
            }
        }
        Ok(gists.into_iter().flatten().collect())
    }
}
