//! Finding memories by meaning and by their words.

use serde::Serialize;

use super::filter::{Filter, Selected};
use super::inspect::Inspector;
use super::memory::Memory;
use crate::domain::error::{Error, Result};
use crate::domain::time::Timestamp;
use crate::engmem::Engmem;
use crate::engmem::embeddings::{Embeddings, backlog_within};
use crate::parallel;
use crate::search::{
    Candidate, Explanation, KeywordMatches, MAX_EMBEDDED_WORDINGS, Meanings, Query, excerpt, fuse,
};
use crate::store::Reader;

/// A few seconds of embedding, which is worth it for the first search in a fresh clone.
const BACKLOG_MEMORIES: u32 = 400;
const BACKLOG_BYTES: usize = 100_000;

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
        }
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

impl Engmem {
    /// Finds the memories that best answer a query. Without the model it goes by keywords alone,
    /// and says so in `warnings`.
    pub fn find(&mut self, search: &Search, now: Timestamp) -> Result<Found> {
        let query = Query::parse(&search.query)?;
        if search.limit == 0 {
            return Err(Error::invalid("the limit is 0").with_hint("ask for at least one result"));
        }
        if self.store.exists() {
            self.warm_up()?;
        }
        self.clear_small_backlog()?;
        let mut warnings = self.log_warnings.clone();
        // The inspector borrows the rest of `self` while the model is in use.
        let mut embeddings = std::mem::take(&mut self.embeddings);
        let results = self.inspect(now, |inspector| {
            let inspector = &Inspector { viewpoint: search.filter.viewpoint(), ..*inspector };
            let selected = inspector.select(&search.filter)?;
            let candidates = candidates(
                inspector.reader,
                &mut embeddings,
                &query,
                search,
                &selected,
                &mut warnings,
            )?;
            best_hits(inspector, &query, candidates, search.limit)
        });
        self.embeddings = embeddings;
        let results = results?;
        let retrieved = results.iter().filter(|hit| {
            search.record && !hit.weak && search.filter.viewpoint().moment().is_none()
        });
        self.observations.get_mut().retrieved(retrieved.map(|hit| &hit.memory), now);
        Ok(Found { results, warnings })
    }

    fn clear_small_backlog(&mut self) -> Result<()> {
        let backlog = backlog_within(self.store.existing()?, BACKLOG_MEMORIES, BACKLOG_BYTES)?;
        self.embed_in_passing(backlog)
    }
}

/// The candidates that deserve showing, most relevant first.
fn candidates(
    reader: &Reader,
    embeddings: &mut Embeddings,
    query: &Query,
    search: &Search,
    Selected { selection, earlier_wordings }: &Selected,
    warnings: &mut Vec<String>,
) -> Result<Vec<Candidate>> {
    if embeddings.slot.is_some() && reader.last_key()? == 0 {
        return Ok(Vec::new());
    }
    // The model loads and embeds the query while the keywords are looked up.
    let stored = reader.vector_model()?;
    let (keywords, meaning) = parallel::join(
        || KeywordMatches::find(reader, query, selection, search.limit),
        || embeddings.meaning_of(&query.text, stored),
    );
    let mut keywords = keywords?;
    keywords.add_wordings(reader, query, earlier_wordings)?;
    let (model, vector) = match meaning {
        Ok(embedded) => embedded,
        Err(reason) => {
            warnings.push(format!("searched by keywords only: {reason}"));
            return Ok(fuse(&keywords, None));
        }
    };
    if let awaiting @ 1.. = reader.count_awaiting_vectors()? {
        let all = reader.count_memories()?;
        warnings.push(format!(
            "searched by keywords only in {awaiting} of {all} memories, which have no vectors yet; `engmem rebuild` makes them"
        ));
    }
    let mut meanings = Meanings::find(reader, &vector, selection, &keywords, search.limit)?;
    meanings.add_wordings(model, &vector, earlier_wordings)?;
    if let left @ 1.. = earlier_wordings.len().saturating_sub(MAX_EMBEDDED_WORDINGS) {
        warnings.push(format!("searched by keywords only in {left} earlier wordings"));
    }
    let mut candidates = fuse(&keywords, Some((&meanings, &model.manifest)));
    // The floor keeps the least bad of many from passing for an answer. When a tag or a path
    // leaves no more than were asked for, nothing is being picked, and all are shown.
    if !(search.filter.names_a_subject() && reader.count_selected(selection)? <= search.limit) {
        candidates.retain(|candidate| candidate.is_relevant);
    }
    Ok(candidates)
}

/// A score is never above its relevance, so candidates are inspected only while they can still
/// make the list.
fn best_hits(
    inspector: &Inspector,
    query: &Query,
    candidates: Vec<Candidate>,
    limit: usize,
) -> Result<Vec<Hit>> {
    let mut hits: Vec<Hit> = Vec::new();
    // The first ones are needed in any case, and are checked on all cores.
    let first =
        candidates.iter().take(limit).filter_map(|it| inspector.reader.id_of(it.key).transpose());
    let mut first = inspector.memories(&first.collect::<Result<Vec<_>>>()?)?.into_iter();
    for candidate in candidates {
        if hits.get(limit - 1).is_some_and(|last| last.score >= candidate.relevance()) {
            break;
        }
        let Some(id) = inspector.reader.id_of(candidate.key)? else { continue };
        let memory = first.next().map_or_else(|| inspector.memory(&id), Ok)?;
        let explanation =
            Explanation::new(&candidate, memory.decay, memory.status, memory.corroboration_status);
        let (score, passage) =
            (explanation.score(), excerpt(&memory.statement, query, candidate.passage.as_ref()));
        let rank = hits.partition_point(|hit| hit.score >= score);
        hits.insert(rank, Hit { memory, score, weak: candidate.weak, passage, explanation });
        hits.truncate(limit);
    }
    Ok(hits)
}
