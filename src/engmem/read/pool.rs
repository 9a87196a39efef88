//! One store's part in a search: its candidates, and then the best of them as hits.

use super::filter::Selected;
use super::hit::{Ranking, Search};
use super::inspect::Inspector;
use super::memory::{Home, Memory};
use crate::domain::error::Result;
use crate::embed::Meaning;
use crate::search::{Candidate, KeywordMatches, MAX_EMBEDDED_WORDINGS, Meanings, Pool, Query};
use crate::store::Key;

impl Inspector<'_> {
    pub(super) fn keywords(
        &self,
        query: &Query,
        selected: &Selected,
        limit: usize,
    ) -> Result<KeywordMatches> {
        let mut keywords = KeywordMatches::find(self.reader, query, &selected.selection, limit)?;
        keywords.add_wordings(self.reader, query, &selected.earlier_wordings).map(|()| keywords)
    }

    pub(super) fn pool(
        &self,
        search: &Search,
        Selected { selection, earlier_wordings }: &Selected,
        keywords: KeywordMatches,
        meaning: Option<&Meaning>,
        warnings: &mut Vec<String>,
    ) -> Result<Pool> {
        let (reader, Some(meaning)) = (self.reader, meaning) else {
            return Ok(Pool { keywords, ..Pool::default() });
        };
        if let awaiting @ 1.. = reader.count_awaiting_vectors()? {
            let all = reader.count_memories()?;
            warnings.push(format!(
                "searched by keywords only in {awaiting} of {all} memories, which have no vectors yet; unless an import is making them, `engmem rebuild` does"
            ));
        }
        let mut meanings = Meanings::find(reader, meaning, selection, &keywords, search.breadth())?;
        meanings.add_wordings(meaning, earlier_wordings)?;
        if let left @ 1.. = earlier_wordings.len().saturating_sub(MAX_EMBEDDED_WORDINGS) {
            warnings.push(format!("searched by keywords only in {left} earlier wordings"));
        }
        // The floor keeps the least bad of many from passing for an answer. When a tag or a path
        // leaves no more than were asked for, nothing is being picked, and all are shown.
        let shows_all =
            search.filter.names_a_subject() && reader.count_selected(selection)? <= search.limit;
        Ok(Pool { keywords, meanings, shows_all })
    }

    /// Checks a memory that is likely to be a hit, so that the code it needs has been read by then.
    pub(super) fn read_ahead(&self, key: Key) -> Result<()> {
        match self.reader.id_of(key)? {
            Some(id) if self.earlier(&id)?.places_to_check() > 0 => self.memory(&id).map(drop),
            _ => Ok(()),
        }
    }

    pub(super) fn rank(
        &self,
        candidates: &[Candidate],
        home: Option<&Home>,
        ranking: &mut Ranking,
    ) -> Result<()> {
        // They are checked in batches, on all cores, until the next can no longer make the list.
        for batch in candidates.chunks(ranking.limit) {
            let (mut hopeful, mut ids) = (Vec::new(), Vec::new());
            for candidate in batch.iter().take_while(|it| ranking.has_room_for(it)) {
                let Some(id) = self.reader.id_of(candidate.key)? else { continue };
                hopeful.push(candidate);
                ids.push(id);
            }
            for (memory, candidate) in self.memories(&ids)?.into_iter().zip(hopeful) {
                ranking.add(Memory { home: home.cloned(), ..memory }, candidate);
            }
        }
        Ok(())
    }
}
