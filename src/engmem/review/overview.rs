//! The state of all memory, from what the last checks in this checkout found.

use std::collections::{BTreeMap, HashMap, HashSet};

use serde::Serialize;

use crate::code::Churn;
use crate::domain::corroboration::{Checked, corroboration};
use crate::domain::error::Result;
use crate::domain::time::Timestamp;
use crate::domain::vocabulary::{Corroboration, Need};
use crate::engmem::Engmem;
use crate::engmem::read::{Area, Tally};
use crate::store::Run;

const MAX_RUNS: u32 = 90;

/// How the memories stand, how that has gone, and where they are.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Overview {
    /// The active and draft memories that are in force, by how far they can be trusted.
    pub counts: BTreeMap<Corroboration, usize>,
    /// This checkout's recent runs of `recompute`, oldest first.
    pub runs: Vec<Run>,
    /// What stands directly in the folder that was asked about, with its commits.
    pub areas: Vec<Area>,
    /// When all citations were last checked in this checkout.
    pub checked_at: Option<Timestamp>,
}

impl Overview {
    /// How far back commits are counted.
    pub const CHURN_DAYS: i64 = 90;
}

impl Engmem {
    /// Like [`Self::inbox`], it goes by stored verdicts unless there are few citations.
    #[doc(hidden)]
    pub fn overview(&mut self, folder: &str, now: Timestamp) -> Result<Overview> {
        let top = self.checkout.relative(folder)?;
        self.check_if_few(now)?;
        let since = now.plus_days(-Overview::CHURN_DAYS).unwrap_or(now);
        let churn = self.checkout.ask_git(|git| Churn::read(git, since));
        self.inspect(now, |inspector| {
            let (reader, checkout) = (inspector.reader, inspector.tracker.checkout().name());
            let conflicts = reader.open_conflicts()?.into_iter();
            let contradicted: HashSet<_> =
                conflicts.flat_map(|(_, one, other)| [one].into_iter().chain(other)).collect();
            let mut expired = HashSet::new();
            for each in
                reader.waiting(&checkout, now)?.iter().filter(|each| each.need == Need::Expired)
            {
                expired.extend(reader.id_of(each.key)?);
            }
            let last_seen = reader.citations_last_seen(&checkout)?;
            let by_memory: HashMap<_, _> = last_seen
                .chunk_by(|a, b| a.memory == b.memory)
                .map(|all| (&all[0].memory, all))
                .collect();
            let (mut counts, mut tally) = (BTreeMap::new(), Tally::new(&top, inspector.tracker));
            for id in inspector.live()? {
                let citations = by_memory.get(&id).copied().unwrap_or_default();
                let counted = citations.iter().filter(|each| !each.is_exempt);
                let checked = Vec::from_iter(
                    counted
                        .map(|each| Checked { state: each.state, cites_lines: each.cites_lines }),
                );
                *counts
                    .entry(corroboration(
                        &checked,
                        contradicted.contains(&id),
                        expired.contains(&id),
                    ))
                    .or_default() += 1;
                tally.add_memory(
                    citations
                        .iter()
                        .map(|each| (each.path.clone(), each.state.is_broken() && !each.is_exempt)),
                );
            }
            let with_commits = |area: Area| Area {
                commits: churn.as_ref().map(|churn| {
                    churn.commits([(area.path.trim_end_matches('/'), None)], since) as usize
                }),
                ..area
            };
            Ok(Overview {
                counts,
                runs: reader.runs(&checkout, MAX_RUNS)?,
                areas: tally.areas().into_iter().map(with_commits).collect(),
                checked_at: reader.last_full_check(&checkout)?,
            })
        })
    }
}
