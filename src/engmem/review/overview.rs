//! The state of all memory. Each count is the length of a list that a filter gives.

use std::collections::BTreeMap;

use serde::Serialize;

use crate::code::Churn;
use crate::domain::error::Result;
use crate::domain::time::Timestamp;
use crate::domain::vocabulary::Outlook;
use crate::engmem::Engmem;
use crate::engmem::read::{Area, Tally};
use crate::store::{Run, Selection};

const MAX_RUNS: u32 = 90;

/// How the memories stand, how that has gone, and where they are.
#[derive(Clone, Debug, Serialize)]
pub struct Overview {
    /// How many memories the filter for each outlook lists.
    pub counts: BTreeMap<Outlook, usize>,
    /// This checkout's recent runs of `recompute`, oldest first.
    pub runs: Vec<Run>,
    /// What stands directly in the folder that was asked about, with its commits.
    pub areas: Vec<Area>,
}

impl Overview {
    /// How far back commits are counted.
    pub const CHURN_DAYS: i64 = 90;
}

impl Engmem {
    /// Checks every memory, as a list with a filter does.
    #[doc(hidden)]
    pub fn overview(&mut self, folder: &str, now: Timestamp) -> Result<Overview> {
        let top = self.checkout.relative(folder)?;

        let since = now.plus_days(-Overview::CHURN_DAYS).unwrap_or(now);
        let churn = self.checkout.ask_git(|git| Churn::read(git, since));
        self.inspect(now, |inspector| {
            let reader = inspector.reader;
            let in_force = inspector.in_force(None)?;
            // The rest, which may be very many, have nothing that could speak for or against them.
            let mut notable = reader.checkable_memories(now)?;
            notable.extend(inspector.conflict_sides()?.concat());
            notable.extend(in_force.also.clone());
            let notable =
                reader.select_all(&Selection { only: Some(notable), ..in_force.clone() })?;
            let rest = reader.count_selected(&in_force)? - notable.len();
            let mut counts = BTreeMap::from([(Outlook::Unknown, rest)]);
            let mut tally = Tally::new(&top, inspector.tracker);
            inspector.each(&notable, |_, memory| {
                let memory = memory?;
                *counts.entry(memory.outlook).or_default() += 1;
                tally.add(&memory);
                Ok(())
            })?;
            // What cites the folder itself is counted with everything in it.
            let is_inside = |area: &Area| area.path != top || area.files > 0;
            let with_commits = |area: Area| Area {
                commits: churn.as_ref().map(|churn| {
                    churn.commits([(area.path.trim_end_matches('/'), None)], since) as usize
                }),
                ..area
            };
            Ok(Overview {
                counts,
                runs: reader.runs(&inspector.tracker.checkout().name(), MAX_RUNS)?,
                areas: tally.areas().into_iter().filter(is_inside).map(with_commits).collect(),
            })
        })
    }
}
