//! The memories that are near a new one. They are reported, and nothing is done about them.

use serde::Serialize;

use crate::domain::disagreement::Claim;
use crate::domain::error::Result;
use crate::domain::id::MemoryId;
use crate::domain::record::Record;
use crate::domain::vocabulary::{Difference, Status};
use crate::embed::Meaning;
use crate::search::{KeywordMatches, Meanings, Query};
use crate::store::{Reader, Selection};

const MAX_MATCHES: usize = 3;

/// How many of the nearest, by meaning and by words, are read.
const READ: usize = 8;

/// Enough of a statement to find its near copies by.
const SEARCHED_BYTES: usize = 300;

/// A memory that is near another.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct NearMatch {
    /// Its id.
    pub id: MemoryId,
    /// Its id, shortened.
    pub short_id: String,
    /// What it says.
    pub statement: String,
    /// The cosine between the two. None if it was found by its words.
    pub similarity: Option<f64>,
    /// What they differ in, if that may make them contradict each other.
    pub possible_conflict: Option<Difference>,
}

/// `gist` is the statement's vector, if the model can read it.
pub fn near(
    reader: &Reader,
    own: &MemoryId,
    statement: &str,
    gist: Option<&Meaning>,
) -> Result<Vec<NearMatch>> {
    let live = Selection { statuses: Status::LIVE.into(), ..Selection::default() };
    let candidates: Vec<_> = match gist {
        Some(gist) => {
            let threshold = gist.scale().nearness(gist.model.manifest.near_match_from);
            let meanings = Meanings::find(reader, gist, &live, &KeywordMatches::default(), READ)?;
            meanings
                .nearest(threshold)
                .into_iter()
                .map(|(key, cosine)| (key, Some(cosine)))
                .collect()
        }
        None => {
            let query = Query::parse(&statement[..statement.floor_char_boundary(SEARCHED_BYTES)])?;
            KeywordMatches::find(reader, &query, &live, READ)?
                .best
                .into_iter()
                .map(|key| (key, None))
                .collect()
        }
    };
    let (claim, mut matches) = (Claim::of(statement), Vec::new());
    for (key, similarity) in candidates.into_iter().take(READ) {
        let other = reader
            .id_of(key)?
            .filter(|id| id != own)
            .map(|id| reader.record(&id))
            .transpose()?
            .flatten();
        let Some(Record { id, content, .. }) = other else { continue };
        let possible_conflict = claim.against(&Claim::of(&content.statement));
        if similarity.is_some() || possible_conflict.is_some() {
            matches.push(NearMatch {
                short_id: reader.short_id(&id)?,
                id,
                statement: content.statement,
                similarity,
                possible_conflict,
            });
        }
    }
    matches.sort_by_key(|near| near.possible_conflict.is_none());
    matches.truncate(MAX_MATCHES);
    Ok(matches)
}
