//! A search, and what it finds.

use serde::Serialize;

use super::filter::Filter;
use super::memory::Memory;
use crate::search::{Candidate, Explanation, Query, excerpt};

/// A search.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Search {
    /// Plain text, never syntax.
    pub query: String,
    /// The most hits to return.
    pub limit: usize,
    /// Applied before the ranking.
    pub filter: Filter,
    /// Whether to note the hits, other than weak ones, as retrieved today.
    pub record: bool,
    /// Where to look besides this store.
    pub reach: Reach,
    /// For one who pages through the hits: how many to pass over. All pages are of one ranking.
    #[doc(hidden)]
    pub offset: Option<usize>,
}

/// The ranking that is paged through has the candidates that a search for so many hits has.
const PAGED_HITS: usize = 200;

/// Where to look besides this store. The default is nowhere.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Reach {
    /// In the user's personal memory.
    pub personal: bool,
    /// In every store that the user has used on this machine.
    pub everywhere: bool,
    /// In the company's catalog.
    pub catalog: bool,
    /// Only in these repositories. Each is named by the end of its checkout's path or of its remote.
    pub repositories: Vec<String>,
}

impl Search {
    /// How many hits a search returns unless told otherwise.
    pub const DEFAULT_LIMIT: usize = 10;

    /// A search with the defaults.
    pub fn new(query: impl Into<String>) -> Self {
        Self {
            query: query.into(),
            limit: Self::DEFAULT_LIMIT,
            filter: Filter::default(),
            record: true,
            reach: Reach::default(),
            offset: None,
        }
    }

    /// For how many hits candidates are gathered. The order depends on that.
    pub(super) fn breadth(&self) -> usize {
        if self.offset.is_some() { PAGED_HITS } else { self.limit }
    }
}

/// What a search found.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Found {
    /// Best first.
    pub results: Vec<Hit>,
    /// Empty unless the search was degraded.
    pub warnings: Vec<String>,
}

/// A memory that a search found.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Hit {
    /// The memory.
    #[serde(flatten)]
    pub memory: Memory,
    /// From 0 to 1. It compares hits of one search, and means nothing between searches.
    pub score: f64,
    /// Whether it may well be beside the point.
    pub weak: bool,
    /// The statement, or the matching part of a long one.
    pub passage: String,
    /// The parts of the score.
    pub explanation: Explanation,
}

impl Hit {
    /// Whether it is weak by its meaning too. Without vectors, most good hits are weak.
    #[doc(hidden)]
    pub fn is_a_guess(&self) -> bool {
        self.weak && self.explanation.cosine.is_some()
    }
}

/// The best hits so far, from any number of stores.
pub struct Ranking<'a> {
    pub query: &'a Query,
    pub limit: usize,
    pub hits: Vec<Hit>,
}

impl Ranking<'_> {
    /// A score is never above its relevance, so one that has no room need not be inspected.
    pub fn has_room_for(&self, candidate: &Candidate) -> bool {
        self.hits.get(self.limit - 1).is_none_or(|last| last.score < candidate.relevance())
    }

    /// A memory that two clones have is listed for the first of them, unless they disagree about it.
    pub fn add(&mut self, memory: Memory, candidate: &Candidate) {
        let is_same = |it: &Hit| it.memory.agrees_with(&memory);
        if self.hits.iter().any(is_same) {
            return;
        }
        let explanation = Explanation::new(candidate, memory.decay, memory.status, memory.outlook);
        let passage = excerpt(&memory.statement, self.query, candidate.passage.as_ref());
        let score = explanation.score();
        let rank = self.hits.partition_point(|hit| hit.score >= score);
        self.hits.insert(rank, Hit { memory, score, weak: candidate.weak, passage, explanation });
        self.hits.truncate(self.limit);
    }
}
