//! Searching wordings that memories used to have, which no index holds.

use super::{KeywordMatches, Meanings, Query};
use crate::domain::error::Result;
use crate::embed::Model;
use crate::store::{Key, PassageMatch, Reader, matches_among};

/// Earlier wordings are embedded while someone waits, so only so many are.
pub const MAX_EMBEDDED_WORDINGS: usize = 200;

impl KeywordMatches {
    /// Scores each by the rarity of the terms that it holds, which is BM25 for a note of average length.
    pub fn add_wordings(
        &mut self,
        reader: &Reader,
        query: &Query,
        wordings: &[(Key, String)],
    ) -> Result<()> {
        if wordings.is_empty() {
            return Ok(());
        }
        for (key, _) in wordings {
            self.bm25.remove(key);
            self.best.retain(|other| other != key);
            for set in [&mut self.complete, &mut self.convincing, &mut self.with_rare_term] {
                set.remove(key);
            }
        }
        let (all, terms) = (
            reader.count_memories()? as f64,
            Vec::from_iter(query.terms.iter().map(|term| term.text.clone())),
        );
        let holders = matches_among(wordings, &terms)?;
        for (term, keys) in terms.chunks(1).zip(&holders) {
            let frequency = (reader.holding_all(term, u32::MAX)?.len() + keys.len()) as f64;
            let rarity = ((all - frequency + 0.5) / (frequency + 0.5)).ln().max(1e-6);
            keys.iter().for_each(|&key| *self.bm25.entry(key).or_default() += rarity);
        }
        for (key, _) in wordings.iter().filter(|(key, _)| self.bm25.contains_key(key)) {
            self.best.push(*key);
            self.complete.extend(holders.iter().all(|keys| keys.contains(key)).then_some(*key));
        }
        Ok(())
    }
}

impl Meanings {
    pub fn add_wordings(
        &mut self,
        model: &Model,
        vector: &[f32],
        wordings: &[(Key, String)],
    ) -> Result<()> {
        for (key, _) in wordings {
            self.0.remove(key);
        }
        let texts: Vec<&str> =
            wordings.iter().take(MAX_EMBEDDED_WORDINGS).map(|(_, text)| text.as_str()).collect();
        for ((key, _), passages) in wordings.iter().zip(model.embed_statements(&texts)?) {
            for passage in passages {
                let cosine = passage.vector.iter().zip(vector).map(|(a, b)| f64::from(a * b)).sum();
                self.consider(PassageMatch { key: *key, range: passage.range, cosine });
            }
        }
        Ok(())
    }
}
