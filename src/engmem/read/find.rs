//! Finding memories by meaning and by their words.

use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;

use super::elsewhere::Elsewhere;
use super::hit::{Found, Hit, Ranking, Search};
use super::inspect::Inspector;
use crate::domain::error::{Error, Result};
use crate::domain::time::Timestamp;
use crate::embed::Model;
use crate::engmem::Engmem;
use crate::engmem::embeddings::{Embedded, Embeddings, backlog_within};
use crate::parallel;
use crate::search::{KeywordMatches, Pool, Query, fuse};

/// A few seconds of embedding, which is worth it for the first search in a fresh clone.
const BACKLOG_MEMORIES: u32 = 400;
const BACKLOG_BYTES: usize = 100_000;

impl Engmem {
    /// Finds the memories that best answer a query. Without the model it goes by keywords alone,
    /// and says so in `warnings`. So it does for any other place that it could not search.
    pub fn find(&mut self, search: &Search, now: Timestamp) -> Result<Found> {
        let query = Query::parse(&search.query)?;
        if search.limit == 0 {
            return Err(Error::invalid("the limit is 0").with_hint("ask for at least one result"));
        }
        let (reach, is_wide) = (&search.reach, search.reach.everywhere || search.reach.catalog);
        if !is_wide && !reach.repositories.is_empty() {
            return Err(Error::invalid("only this repository is searched, so none can be chosen")
                .with_hint("search everywhere, or in the catalog"));
        }
        if self.store.exists() || is_wide {
            self.warm_up()?;
        }
        self.clear_small_backlog()?;
        let (mut warnings, mut elsewhere) =
            (self.log.warnings.clone(), self.elsewhere(search, now));
        // The inspector borrows the rest of `self` while the model is in use.
        let mut embeddings = std::mem::take(&mut self.embeddings);
        let results = self.inspect(now, |inspector| {
            let inspector = Inspector { viewpoint: search.filter.viewpoint(), ..*inspector };
            inspector.best_hits(search, &query, &mut embeddings, &mut elsewhere, &mut warnings)
        });
        self.embeddings = embeddings;
        let results = results?;
        let is_recorded = search.record && search.filter.viewpoint().moment().is_none();
        let retrieved = results.iter().filter(|hit| is_recorded && !hit.weak);
        let retrieved: Vec<_> = retrieved.map(|hit| &hit.memory).collect();
        let own = retrieved.iter().filter(|memory| memory.home == elsewhere.own_home);
        self.observations.get_mut().retrieved(own.copied(), now);
        warnings.extend(elsewhere.finish(&retrieved));
        Ok(Found { results, warnings })
    }

    /// For another store, with the model that is loaded for the query.
    pub(super) fn clear_small_backlog_with(&mut self, model: &Model) -> Result<()> {
        let store = self.store.existing()?;
        let backlog = backlog_within(store, BACKLOG_MEMORIES, BACKLOG_BYTES)?;
        let is_its_own =
            |stored: Option<String>| stored.is_none_or(|it| it == model.manifest.identity());
        if !backlog.is_empty() && store.write_if_free(|it| it.vector_model()).is_ok_and(is_its_own)
        {
            let embedded = Embedded::by(model, backlog)?;
            // If a writer is in the way, they go on waiting, and the search says so.
            let _ = store.write_if_free(|writer| embedded.put(writer));
        }
        Ok(())
    }

    fn clear_small_backlog(&mut self) -> Result<()> {
        let backlog = backlog_within(self.store.existing()?, BACKLOG_MEMORIES, BACKLOG_BYTES)?;
        self.embed_in_passing(backlog)
    }
}

impl Inspector<'_> {
    fn best_hits(
        &self,
        search: &Search,
        query: &Query,
        embeddings: &mut Embeddings,
        elsewhere: &mut Elsewhere,
        warnings: &mut Vec<String>,
    ) -> Result<Vec<Hit>> {
        // A path that is asked about may be any other repository's.
        let selected = match self.select(&search.filter) {
            Err(error) if error.is_bad_input() && elsewhere.own_home.is_some() => {
                warnings.push(format!("this repository was not searched: {error}"));
                None
            }
            selected => Some(selected?).filter(|_| elsewhere.includes_own),
        };
        if elsewhere.own_home.is_some() {
            self.observations.borrow_mut().remarks.clear();
        }
        if embeddings.slot.is_some() && self.reader.last_key()? == 0 && elsewhere.is_nowhere() {
            return Ok(Vec::new());
        }
        // The model loads and embeds the query while the keywords are looked up.
        let stored = self.reader.vector_model()?;
        let is_embedded = AtomicBool::new(false);
        let (keywords, meaning) = parallel::join(
            || {
                let keywords = selected.as_ref().map(|it| self.keywords(query, it, search.limit));
                elsewhere.open_while(|| !is_embedded.load(Relaxed));
                keywords.unwrap_or_else(|| Ok(KeywordMatches::default()))
            },
            || {
                let meaning = embeddings.meaning_of(&query.text, stored);
                is_embedded.store(true, Relaxed);
                meaning
            },
        );
        let meaning =
            meaning.map_err(|it| warnings.push(format!("searched by keywords only: {it}")));
        let meaning = meaning.as_ref().ok();
        let own = match &selected {
            Some(selected) => self.pool(search, selected, keywords?, meaning, warnings)?,
            None => Pool::default(),
        };
        let others = elsewhere.pools(query, meaning);
        let pools: Vec<_> = std::iter::once(&own).chain(&others).collect();
        let mut candidates = fuse(&pools, meaning.map(|(model, _)| &model.manifest)).into_iter();
        let mut ranking = Ranking { query, limit: search.limit, hits: Vec::new() };
        let own = candidates.next().unwrap_or_default();
        self.rank(&own, elsewhere.own_home.as_ref(), &mut ranking)?;
        elsewhere.rank(candidates.collect(), &mut ranking);
        Ok(ranking.hits)
    }
}
