//! Keyword and vector scores as one relevance.
//!
//! Each side is divided by its best score and the two are mixed. That ranks better than fusing by
//! rank, which throws away how far ahead a hit is.

use std::collections::BTreeSet;
use std::ops::Range;

use super::keywords::Census;
use super::{KeywordMatches, Meanings};
use crate::embed::Manifest;
use crate::store::Key;

/// The share of relevance that comes from meaning; the rest comes from keywords.
const MEANING_WEIGHT: f64 = 0.7;

/// What one store has for a query.
#[derive(Default)]
pub struct Pool {
    pub keywords: KeywordMatches,
    /// Empty if it was searched without vectors.
    pub meanings: Meanings,
    /// Whether even those that are only the least bad deserve showing.
    pub shows_all: bool,
}

#[derive(Clone, Debug)]
pub struct Candidate {
    pub key: Key,
    pub cosine: Option<f64>,
    pub bm25: Option<f64>,
    pub meaning: f64,
    pub keywords: f64,
    /// The passage that is nearest in meaning.
    pub passage: Option<Range<usize>>,
    pub weak: bool,
}

impl Candidate {
    pub fn relevance(&self) -> f64 {
        self.meaning + self.keywords
    }
}

/// What every pool of one search is measured against.
struct Scale {
    /// Of all the pools together, if there are several.
    census: Option<Census>,
    best_bm25: f64,
    best_cosine: f64,
    floor: f64,
    weak_below: f64,
}

/// For each pool, the candidates that deserve showing, most relevant first. Relevance compares
/// between pools, as if they were one store.
pub fn fuse(pools: &[&Pool], model: Option<&Manifest>) -> Vec<Vec<Candidate>> {
    let (floor, weak_below) = model.map_or((0.0, 0.0), |it| (it.relevance_floor, it.weak_below));
    let census = (pools.len() > 1).then(|| Census::sum(pools.iter().map(|it| &it.keywords.census)));
    let bm25s = pools.iter().flat_map(|Pool { keywords, .. }| {
        keywords.best.iter().filter_map(|key| keywords.score_among(*key, census.as_ref()))
    });
    let cosines = pools.iter().flat_map(|pool| pool.meanings.0.values()).map(|it| it.weighted());
    let scale = Scale {
        best_bm25: bm25s.fold(f64::MIN_POSITIVE, f64::max),
        // When nothing is near, the least bad must not get full marks.
        best_cosine: cosines.fold(weak_below, f64::max),
        census,
        floor,
        weak_below,
    };
    let ranked = |pool: &&Pool| {
        let keys: BTreeSet<_> = pool.keywords.best.iter().chain(pool.meanings.0.keys()).collect();
        let mut candidates: Vec<_> =
            keys.into_iter().filter_map(|key| scale.candidate(pool, *key)).collect();
        candidates.sort_by(|a, b| b.relevance().total_cmp(&a.relevance()));
        candidates
    };
    pools.iter().map(ranked).collect()
}

impl Scale {
    /// None if it is only the least bad.
    fn candidate(&self, pool: &Pool, key: Key) -> Option<Candidate> {
        let (keywords, passage) = (&pool.keywords, pool.meanings.0.get(&key));
        let bm25 = keywords.score_among(key, self.census.as_ref());
        let keyword_share = (bm25.unwrap_or(0.0) / self.best_bm25).min(1.0);
        let is_complete = keywords.complete.contains(&key);
        let convincing = is_complete || keywords.convincing.contains(&key);
        // The model makes little of an error code or a name. Holding every term is as good as a
        // cosine that is not weak, so that noise cannot outrank an exact match.
        let least = if is_complete { self.weak_below } else { 0.0 };
        let cosine = passage.map(|passage| passage.cosine);
        let is_relevant = convincing
            || keywords.with_rare_term.contains(&key)
            || cosine.is_none_or(|cosine| cosine >= self.floor);
        (is_relevant || pool.shows_all).then(|| Candidate {
            key,
            cosine,
            bm25,
            meaning: passage.map_or(0.0, |passage| {
                MEANING_WEIGHT * passage.weighted().max(least) / self.best_cosine
            }),
            // A memory without vectors competes on its keywords alone.
            keywords: keyword_share * if passage.is_some() { 1.0 - MEANING_WEIGHT } else { 1.0 },
            passage: passage.map(|passage| passage.range.clone()),
            weak: !convincing && cosine.is_none_or(|cosine| cosine < self.weak_below),
        })
    }
}
