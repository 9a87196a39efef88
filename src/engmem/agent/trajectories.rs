//! Looking back at agents' controlled changes.

use std::collections::BTreeMap;

use serde::Serialize;

use crate::domain::error::{Error, Result};
use crate::domain::time::Timestamp;
use crate::domain::trajectory::Trajectory;
use crate::domain::vocabulary::ChangeOutcome;
use crate::engmem::Engmem;
use crate::search::Query;
use crate::store::{Key, matches_among};

/// Which trajectories to list.
#[derive(Clone, Debug, Default)]
pub struct TrajectoryQuery {
    /// Words to look for in the intent, its files, its outcome and its reason.
    pub words: Option<String>,
    /// Any of these, or with none, all.
    pub outcomes: Vec<ChangeOutcome>,
    /// Only this agent's.
    pub client: Option<String>,
    /// The most to return.
    pub limit: Option<usize>,
}

/// Trajectories, and counts of all that matched.
#[derive(Clone, Debug, Serialize)]
pub struct Trajectories {
    /// The best matches first, and among equals the newest.
    pub results: Vec<Trajectory>,
    /// How many matched.
    pub total: usize,
    /// The same, by agent and outcome.
    pub by_client: BTreeMap<String, BTreeMap<ChangeOutcome, usize>>,
}

impl Engmem {
    /// One trajectory, by its id.
    #[doc(hidden)]
    pub fn trajectory(&mut self, id: &str, now: Timestamp) -> Result<Trajectory> {
        self.store.read(|reader| reader.trajectory(id.trim(), now))?.ok_or_else(|| {
            Error::not_found(format!("no intent has the id \"{id}\""))
                .with_hint("`engmem trajectories` lists them")
        })
    }

    /// The changes that were open on the same files when this one began, each with what they share.
    #[doc(hidden)]
    pub fn changes_in_the_way_of(
        &mut self,
        own: &Trajectory,
        now: Timestamp,
    ) -> Result<Vec<(Trajectory, Vec<String>)>> {
        let mut others =
            self.store.read(|reader| reader.intents_since(&own.checkout, own.started_at, now))?;
        others.retain(|it| it.started_at <= own.started_at && it.outcome != ChangeOutcome::Blocked);
        let with_shared = others.into_iter().map(|other| {
            let shared = own.scope.shared_with(&other.scope);
            (other, shared)
        });
        Ok(with_shared.filter(|(_, shared)| !shared.is_empty()).collect())
    }

    /// The controlled changes of every checkout, open ones too.
    #[doc(hidden)]
    pub fn trajectories(
        &mut self,
        query: &TrajectoryQuery,
        now: Timestamp,
    ) -> Result<Trajectories> {
        let mut results = self.store.read(|reader| reader.trajectories(now))?;
        results.retain(|each| query.outcomes.is_empty() || query.outcomes.contains(&each.outcome));
        results.retain(|each| query.client.as_ref().is_none_or(|client| *client == each.client));
        if let Some(words) = &query.words {
            results = ranked(results, &Query::parse(words)?)?;
        }
        let (total, mut by_client) = (results.len(), BTreeMap::<_, BTreeMap<_, _>>::new());
        for each in &results {
            *by_client.entry(each.client.clone()).or_default().entry(each.outcome).or_default() +=
                1;
        }
        results.truncate(query.limit.unwrap_or(total));
        Ok(Trajectories { results, total, by_client })
    }
}

/// Those that hold any of the terms. A rare term counts for more.
fn ranked(trajectories: Vec<Trajectory>, query: &Query) -> Result<Vec<Trajectory>> {
    let text = |each: &Trajectory| {
        let paths = each.scope.allowed.iter().chain(&each.effects.changed_files);
        let parts =
            [&each.id, &each.intent, &each.client].into_iter().chain(&each.reason).chain(paths);
        parts.map(String::as_str).chain([each.outcome.as_str()]).collect::<Vec<_>>().join(" ")
    };
    let texts: Vec<(Key, String)> = (0..).zip(trajectories.iter().map(text)).collect();
    let terms: Vec<String> = query.terms.iter().map(|term| term.text.clone()).collect();
    let mut scores = vec![0.0; texts.len()];
    for holders in matches_among(&texts, &terms)? {
        let rarity = (1.0 + texts.len() as f64 / holders.len().max(1) as f64).ln();
        for key in holders {
            scores[key as usize] += rarity;
        }
    }
    let mut scored: Vec<_> =
        scores.into_iter().zip(trajectories).filter(|(score, _)| *score > 0.0).collect();
    scored.sort_by(|a, b| b.0.total_cmp(&a.0));
    Ok(scored.into_iter().map(|(_, trajectory)| trajectory).collect())
}
