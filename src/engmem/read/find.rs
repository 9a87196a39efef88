//! Finding memories by meaning and by their words.

use super::elsewhere::Elsewhere;
use super::hit::{Found, Hit, Ranking, Search};
use super::inspect::Inspector;
use crate::domain::error::{Error, Result};
use crate::domain::time::Timestamp;
use crate::engmem::Engmem;
use crate::engmem::embeddings::{
    Allowance, Embeddings, QueryMeanings, by_keywords_only, meaning_of,
};
use crate::search::{Pool, Query, fuse};

/// About half a second of embedding, which is all that a fresh clone of a hundred short notes needs.
const BACKLOG_BYTES: usize = 32_000;

/// So many of the best by their words are checked while the model reads the query.
const LIKELY_HITS: usize = 3;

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
        if self.store.exists() {
            self.warm_up()?;
        }
        let allowance = Allowance::of(BACKLOG_BYTES);
        self.embed_in_passing(&allowance)?;
        let (mut warnings, mut elsewhere) =
            (self.log.warnings.clone(), self.elsewhere(search, allowance, now));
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
        // An empty store is no reason to load a model.
        let is_asked = !embeddings.are_on() || selected.is_some() && self.reader.last_key()? > 0;
        let stored = self.reader.vector_model()?;
        let reading = is_asked.then(|| embeddings.read(&query.text, stored));
        let keywords = selected.as_ref().map(|it| self.keywords(query, it, search.breadth()));
        let keywords = keywords.transpose()?.unwrap_or_default();
        let is_waiting = || reading.iter().flatten().any(|it| !it.is_done());
        elsewhere.open_while(is_waiting);
        for key in keywords.best.iter().take(LIKELY_HITS.min(search.limit)) {
            // If it fails and is a hit, it fails again.
            let _ = is_waiting().then(|| self.read_ahead(*key));
        }
        let meaning = reading.map(meaning_of);
        warnings.extend(meaning.iter().filter_map(|it| Some(by_keywords_only(it.as_ref().err()?))));
        let meanings = QueryMeanings::new(&query.text, embeddings, meaning.as_ref());
        let meaning = meaning.iter().flatten().next();
        let own = match &selected {
            Some(selected) => self.pool(search, selected, keywords, meaning, warnings)?,
            None => Pool::default(),
        };
        let others = elsewhere.pools(query, &meanings);
        let pools: Vec<_> = std::iter::once(&own).chain(&others).collect();
        let mut candidates = fuse(&pools).into_iter();
        let offset = search.offset.unwrap_or(0);
        let limit = search.limit.saturating_add(offset);
        let mut ranking = Ranking { query, limit, hits: Vec::new() };
        let own = candidates.next().unwrap_or_default();
        self.rank(&own, elsewhere.own_home.as_ref(), &mut ranking)?;
        elsewhere.rank(candidates.collect(), &mut ranking);
        Ok(ranking.hits.into_iter().skip(offset).collect())
    }
}
