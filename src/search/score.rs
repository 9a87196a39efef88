//! A hit's final score: its relevance, lowered a little for each reason to doubt it.

use serde::Serialize;

use super::Candidate;
use crate::domain::vocabulary::{Outlook, Status};

/// What complete decay costs. It is bounded so that an old exact match beats a fresh vague one.
const DECAY_COST: f64 = 0.10;
const DRAFT_FACTOR: f64 = 0.95;
const DOUBTFUL_FACTOR: f64 = 0.96;
const OUTDATED_FACTOR: f64 = 0.92;

/// The parts of a score: `(meaning + keywords) × freshness × standing`.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Explanation {
    /// Between the query and the nearest passage. None without vectors.
    pub cosine: Option<f64>,
    /// None if it holds no term of the query; an estimate if it is not among the best that do.
    pub bm25: Option<f64>,
    /// What the cosine adds, relative to the best one.
    pub meaning: f64,
    /// What BM25 adds, relative to the best one.
    pub keywords: f64,
    /// 1 for a fresh memory, and a little less as it decays.
    pub freshness: f64,
    /// 1, or a little less for a draft, and for an outdated or doubtful memory.
    pub standing: f64,
}

impl Explanation {
    pub(crate) fn new(candidate: &Candidate, decay: f64, status: Status, outlook: Outlook) -> Self {
        let for_status = if status == Status::Draft { DRAFT_FACTOR } else { 1.0 };
        let for_outlook = match outlook {
            Outlook::Outdated => OUTDATED_FACTOR,
            Outlook::Doubtful => DOUBTFUL_FACTOR,
            Outlook::Unknown | Outlook::Unaffected => 1.0,
        };
        Self {
            cosine: candidate.cosine,
            bm25: candidate.bm25,
            meaning: candidate.meaning,
            keywords: candidate.keywords,
            freshness: 1.0 - DECAY_COST * decay,
            standing: for_status * for_outlook,
        }
    }

    /// The score, from 0 to 1. It is never above the relevance.
    pub fn score(&self) -> f64 {
        (self.meaning + self.keywords) * self.freshness * self.standing
    }
}
