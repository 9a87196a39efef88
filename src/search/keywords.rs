//! The keyword side of a search: BM25 scores, and which matches are too good to be chance.

use std::collections::{HashMap, HashSet};

use super::{Query, depth};
use crate::domain::error::Result;
use crate::store::{Key, Reader, Selection};

/// Past this rank a BM25 score is too small to matter.
const SCORED: usize = 1000;

/// A term is rare if it is in at most one memory in this many, or in a handful.
const RARITY: usize = 100;
const HANDFUL: usize = 5;

#[derive(Debug, Default)]
pub struct KeywordMatches {
    /// The memories that keywords put forward.
    pub best: Vec<Key>,
    /// Scores of many more, for those that meaning puts forward. Higher is better.
    pub(super) bm25: HashMap<Key, f64>,
    /// Memories that hold a rare term, which is enough to be shown.
    pub(super) with_rare_term: HashSet<Key>,
    /// Memories that hold every term.
    pub(super) complete: HashSet<Key>,
    /// Memories that hold a rare identifier, or rare terms for half of the query.
    pub(super) convincing: HashSet<Key>,
}

impl KeywordMatches {
    pub fn find(
        reader: &Reader,
        query: &Query,
        selection: &Selection,
        limit: usize,
    ) -> Result<Self> {
        if query.terms.is_empty() {
            let keys = reader.holding_literal(&query.text, selection, depth(limit))?;
            let bm25 = keys.iter().map(|&key| (key, 1.0)).collect();
            return Ok(Self {
                bm25,
                complete: keys.iter().copied().collect(),
                best: keys,
                ..Self::default()
            });
        }
        let terms: Vec<String> = query.terms.iter().map(|term| term.text.clone()).collect();
        let phrases = [&terms[..], &query.compounds].concat();
        let scored = reader.best_by_keywords(&phrases, selection, depth(limit).max(SCORED))?;
        let mut matches = Self {
            best: scored.iter().take(depth(limit)).map(|(key, _)| *key).collect(),
            bm25: scored.into_iter().collect(),
            complete: reader.holding_all(&terms, u32::MAX)?.into_iter().collect(),
            ..Self::default()
        };
        let most = (reader.count_memories()? / RARITY).max(HANDFUL);
        let is_identifier =
            query.terms.iter().map(|term| term.is_identifier).chain(std::iter::repeat(true));
        let mut rare_terms: HashMap<Key, usize> = HashMap::new();
        for (phrase, is_identifier) in phrases.chunks(1).zip(is_identifier) {
            let holders = reader.holding_all(phrase, most as u32 + 1)?;
            for &key in holders.iter().filter(|_| holders.len() <= most) {
                let count = rare_terms.entry(key).or_default();
                *count += 1;
                if is_identifier || *count * 2 >= terms.len() {
                    matches.convincing.insert(key);
                }
            }
        }
        matches.with_rare_term = rare_terms.into_keys().collect();
        Ok(matches)
    }
}
