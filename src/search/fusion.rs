//! Keyword and vector scores as one relevance.
//!
//! Each side is divided by its best score and the two are mixed. That ranks better than fusing by
//! rank, which throws away how far ahead a hit is.

use std::collections::BTreeSet;
use std::ops::Range;

use super::{KeywordMatches, Meanings};
use crate::embed::Manifest;
use crate::store::Key;

/// The share of relevance that comes from meaning; the rest comes from keywords.
const MEANING_WEIGHT: f64 = 0.7;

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
    /// False if it is only the least bad.
    pub is_relevant: bool,
}

impl Candidate {
    pub fn relevance(&self) -> f64 {
        self.meaning + self.keywords
    }
}

/// Every candidate of either side, most relevant first.
pub fn fuse(keywords: &KeywordMatches, meanings: Option<(&Meanings, &Manifest)>) -> Vec<Candidate> {
    let passages = meanings.map(|(meanings, _)| &meanings.0);
    let (floor, weak_below) =
        meanings.map_or((0.0, 0.0), |(_, model)| (model.relevance_floor, model.weak_below));
    let best_bm25 = keywords
        .best
        .iter()
        .filter_map(|key| keywords.score(*key))
        .fold(f64::MIN_POSITIVE, f64::max);
    // When nothing is near, the least bad must not get full marks.
    let best_cosine = passages
        .into_iter()
        .flatten()
        .map(|(_, passage)| passage.weighted())
        .fold(weak_below, f64::max);
    let keys: BTreeSet<Key> = keywords
        .best
        .iter()
        .chain(passages.into_iter().flat_map(|all| all.keys()))
        .copied()
        .collect();
    let candidate = |key: Key| {
        let (passage, bm25) = (passages.and_then(|all| all.get(&key)), keywords.score(key));
        let keyword_share = (bm25.unwrap_or(0.0) / best_bm25).min(1.0);
        let is_complete = keywords.complete.contains(&key);
        let convincing = is_complete || keywords.convincing.contains(&key);
        // The model makes little of an error code or a name. Holding every term is as good as a
        // cosine that is not weak, so that noise cannot outrank an exact match.
        let least = if is_complete { weak_below } else { 0.0 };
        let cosine = passage.map(|passage| passage.cosine);
        Candidate {
            key,
            cosine,
            bm25,
            meaning: passage.map_or(0.0, |passage| {
                MEANING_WEIGHT * passage.weighted().max(least) / best_cosine
            }),
            // A memory without vectors competes on its keywords alone.
            keywords: keyword_share * if passage.is_some() { 1.0 - MEANING_WEIGHT } else { 1.0 },
            passage: passage.map(|passage| passage.range.clone()),
            weak: !convincing && cosine.is_none_or(|cosine| cosine < weak_below),
            is_relevant: convincing
                || keywords.with_rare_term.contains(&key)
                || cosine.is_none_or(|cosine| cosine >= floor),
        }
    };
    let mut candidates: Vec<Candidate> = keys.into_iter().map(candidate).collect();
    candidates.sort_by(|a, b| b.relevance().total_cmp(&a.relevance()));
    candidates
}
