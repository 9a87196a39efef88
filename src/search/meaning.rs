//! The vector side of a search: each memory's nearest passage.

use std::collections::{BTreeSet, HashMap, HashSet};
use std::ops::Range;

use super::{KeywordMatches, depth};
use crate::domain::error::Result;
use crate::embed::{Meaning, Scale};
use crate::store::{Key, PassageMatch, Reader, Selection};

/// A note's opening says what it is about; a long note should not win by having many tries.
const LATER_PASSAGE_WEIGHT: f64 = 0.8;

/// Passages shortlisted for each candidate wanted.
const SHORTLIST_FACTOR: usize = 3;

/// How much longer a second shortlist is, if a filter has left too little of the first.
const WIDENING: usize = 16;

/// A memory's nearest passage.
#[derive(Clone, Debug)]
pub struct Nearest {
    pub range: Range<usize>,
    pub cosine: f64,
    /// On the scale that all models share.
    pub nearness: f64,
}

impl Nearest {
    pub(super) fn weighted(&self) -> f64 {
        self.nearness * if self.range.start == 0 { 1.0 } else { LATER_PASSAGE_WEIGHT }
    }
}

#[derive(Debug, Default)]
pub struct Meanings(pub(super) HashMap<Key, Nearest>);

impl Meanings {
    /// The selected memories nearest to `meaning`, and the nearness of those that keywords found.
    pub fn find(
        reader: &Reader,
        meaning: &Meaning,
        selection: &Selection,
        keywords: &KeywordMatches,
        limit: usize,
    ) -> Result<Self> {
        let (mut meanings, vector, scale) = (Self::default(), &meaning.vector, meaning.scale());
        match selected_shortlist(
            reader,
            vector,
            selection,
            depth(limit).saturating_mul(SHORTLIST_FACTOR),
        )? {
            Some(shortlist) => {
                // A later passage that missed the shortlist is too far off to lift its memory.
                let opened: HashSet<Key> =
                    shortlist.iter().filter(|it| it.range.start == 0).map(|it| it.key).collect();
                let keys = shortlist.iter().map(|it| it.key).chain(keywords.best.iter().copied());
                let keys = Vec::from_iter(
                    keys.filter(|key| !opened.contains(key)).collect::<BTreeSet<_>>(),
                );
                let openings = reader.compare_with_openings(vector, &keys)?;
                shortlist
                    .into_iter()
                    .chain(openings)
                    .for_each(|passage| meanings.consider(passage, scale));
            }
            None => reader
                .compare_with_selected(vector, selection)?
                .into_iter()
                .for_each(|passage| meanings.consider(passage, scale)),
        }
        Ok(meanings)
    }

    pub fn consider(&mut self, PassageMatch { key, range, cosine }: PassageMatch, scale: Scale) {
        let passage = Nearest { range, cosine, nearness: scale.nearness(cosine) };
        if self.0.get(&key).is_none_or(|known| known.weighted() < passage.weighted()) {
            self.0.insert(key, passage);
        }
    }

    /// Keys and cosines from that nearness on, nearest first.
    pub fn nearest(&self, least: f64) -> Vec<(Key, f64)> {
        let mut near: Vec<_> = self.0.iter().filter(|(_, it)| it.weighted() >= least).collect();
        near.sort_by(|a, b| b.1.weighted().total_cmp(&a.1.weighted()).then(a.0.cmp(b.0)));
        near.into_iter().map(|(key, passage)| (*key, passage.cosine)).collect()
    }
}

/// The store's shortlist, filtered. None if the filter takes so much of it that selected memories
/// could have been crowded out; they must then all be compared.
fn selected_shortlist(
    reader: &Reader,
    vector: &[f32],
    selection: &Selection,
    wanted: usize,
) -> Result<Option<Vec<PassageMatch>>> {
    for size in [wanted, wanted.saturating_mul(WIDENING)] {
        let mut shortlist = reader.shortlist(vector, size)?;
        let (is_everything, keys) =
            (shortlist.len() < size, shortlist.iter().map(|it| it.key).collect::<Vec<_>>());
        let selected: HashSet<Key> = reader.select_among(selection, &keys)?.into_iter().collect();
        shortlist.retain(|passage| selected.contains(&passage.key));
        // A few long notes can fill the list as well as a filter can empty it.
        if is_everything || (shortlist.len() * 2 >= wanted && selected.len() * 8 >= wanted) {
            return Ok(Some(shortlist));
        }
    }
    Ok(None)
}
