//! Keyword and vector scores as one relevance.
//!
//! Each side is divided by its best score and the two are mixed. That ranks better than fusing by
//! rank, which throws away how far ahead a hit is.

use std::collections::BTreeSet;
use std::ops::Range;

use super::keywords::Census;
use super::{KeywordMatches, Meanings};
use crate::embed::{FLOOR, WEAK};
use crate::store::Key;

/// The share of relevance that comes from meaning; the rest comes from keywords.
const MEANING_WEIGHT: f64 = 0.6;

/// BM25 can be won by one rare word. It is multiplied by the share of the query's words that the
/// memory holds, to this power.
const COVERAGE_POWER: f64 = 1.5;

/// If no memory holds this share, none gets full marks for its keywords.
const FAIR_COVERAGE: f64 = 0.6;

/// Long notes hold some of any query's words by chance. Where the keywords' hits are longer than so
/// many bytes, a match counts that much less, down to a limit. An exact match of rare terms is spared.
const SHORT_NOTE: f64 = 200.0;
const MAX_DAMPING: f64 = 3.0;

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
struct Best {
    /// Of all the pools together, if there are several.
    census: Option<Census>,
    keywords: f64,
    nearness: f64,
    damping: f64,
}

/// For each pool, the candidates that deserve showing, most relevant first. Relevance compares
/// between pools, as if they were one store.
pub fn fuse(pools: &[&Pool]) -> Vec<Vec<Candidate>> {
    let census = (pools.len() > 1).then(|| Census::sum(pools.iter().map(|it| &it.keywords.census)));
    let keywords = pools.iter().flat_map(|Pool { keywords, .. }| {
        keywords
            .best
            .iter()
            .map(|key| keyword_score(keywords, *key, census.as_ref(), FAIR_COVERAGE))
    });
    let nearness = pools.iter().flat_map(|pool| pool.meanings.0.values()).map(|it| it.weighted());
    let lengths = || pools.iter().flat_map(|it| &it.keywords.lengths).map(|it| f64::from(*it));
    let mean_length = lengths().sum::<f64>() / lengths().count().max(1) as f64;
    let best = Best {
        keywords: keywords.fold(f64::MIN_POSITIVE, f64::max),
        // When nothing is near, the least bad must not get full marks.
        nearness: nearness.fold(WEAK, f64::max),
        damping: (mean_length / SHORT_NOTE).clamp(1.0, MAX_DAMPING),
        census,
    };
    let ranked = |pool: &&Pool| {
        let keys: BTreeSet<_> = pool.keywords.best.iter().chain(pool.meanings.0.keys()).collect();
        let mut candidates: Vec<_> =
            keys.into_iter().filter_map(|key| best.candidate(pool, *key)).collect();
        candidates.sort_by(|a, b| b.relevance().total_cmp(&a.relevance()));
        candidates
    };
    pools.iter().map(ranked).collect()
}

fn keyword_score(
    keywords: &KeywordMatches,
    key: Key,
    whole: Option<&Census>,
    least_coverage: f64,
) -> f64 {
    keywords
        .score_among(key, whole)
        .map_or(0.0, |bm25| bm25 * keywords.coverage(key).max(least_coverage).powf(COVERAGE_POWER))
}

impl Best {
    /// None if it is only the least bad.
    fn candidate(&self, pool: &Pool, key: Key) -> Option<Candidate> {
        let (keywords, passage) = (&pool.keywords, pool.meanings.0.get(&key));
        let bm25 = keywords.score_among(key, self.census.as_ref());
        let keyword_share =
            (keyword_score(keywords, key, self.census.as_ref(), 0.0) / self.keywords).min(1.0);
        let is_complete = keywords.complete.contains(&key);
        let convincing = is_complete || keywords.convincing.contains(&key);
        // The model makes little of an error code or a name. Holding every term is as good as a
        // cosine that is not weak, so that noise cannot outrank an exact match.
        let least = if is_complete { WEAK } else { 0.0 };
        let is_exact = is_complete && keywords.convincing.contains(&key);
        let damping = if is_exact { 1.0 } else { self.damping };
        let nearness = passage.map(|passage| passage.nearness);
        let is_relevant = convincing
            || keywords.with_rare_term.contains(&key)
            || nearness.is_none_or(|nearness| nearness >= FLOOR);
        (is_relevant || pool.shows_all).then(|| Candidate {
            key,
            cosine: passage.map(|passage| passage.cosine),
            bm25,
            meaning: passage.map_or(0.0, |passage| {
                MEANING_WEIGHT * passage.weighted().max(least) / self.nearness
            }),
            keywords: match passage {
                Some(_) => (1.0 - MEANING_WEIGHT) * keyword_share / damping,
                // A memory without vectors competes on its keywords alone.
                None => keyword_share,
            },
            passage: passage.map(|passage| passage.range.clone()),
            weak: !convincing && nearness.is_none_or(|nearness| nearness < WEAK),
        })
    }
}
