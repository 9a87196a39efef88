//! Searching wordings that memories used to have, which no index holds.

use std::collections::HashSet;

use super::keywords::estimate;
use super::{KeywordMatches, Meanings, Query};
use crate::domain::error::Result;
use crate::embed::Meaning;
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
            self.set_score(*key, 0.0);
            self.best.retain(|other| other != key);
            for set in [&mut self.complete, &mut self.convincing, &mut self.with_rare_term] {
                set.remove(key);
            }
        }
        let (all, terms) = (
            reader.last_key()?,
            query.terms.iter().map(|term| term.text.clone()).collect::<Vec<_>>(),
        );
        let holders = matches_among(wordings, &terms)?;
        for (term, keys) in terms.iter().zip(&holders) {
            let gain = estimate(reader.holding(term)?.len() + keys.len(), all);
            for &key in keys {
                self.set_score(key, self.score(key).unwrap_or(0.0) + gain);
            }
        }
        let reworded: HashSet<Key> = wordings.iter().map(|(key, _)| *key).collect();
        for (today, then) in self.holders.iter_mut().zip(&holders) {
            today.retain(|key| !reworded.contains(key));
            today.extend(then);
            today.sort_unstable();
        }
        for (key, _) in wordings {
            self.best.extend(self.score(*key).map(|_| *key));
            self.complete.extend(
                (!holders.is_empty() && holders.iter().all(|keys| keys.contains(key)))
                    .then_some(*key),
            );
        }
        Ok(())
    }
}

impl Meanings {
    pub fn add_wordings(&mut self, meaning: &Meaning, wordings: &[(Key, String)]) -> Result<()> {
        if wordings.is_empty() {
            return Ok(());
        }
        let (Meaning { model, vector }, scale) = (meaning, meaning.scale());
        for (key, _) in wordings {
            self.0.remove(key);
        }
        let texts: Vec<&str> =
            wordings.iter().take(MAX_EMBEDDED_WORDINGS).map(|(_, text)| text.as_str()).collect();
        for ((key, _), passages) in wordings.iter().zip(model.embed_statements(&texts)?) {
            for passage in passages {
                let cosine = passage.vector.iter().zip(vector).map(|(a, b)| f64::from(a * b)).sum();
                self.consider(PassageMatch { key: *key, range: passage.range, cosine }, scale);
            }
        }
        Ok(())
    }
}
