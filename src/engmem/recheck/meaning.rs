//! From a change to the memories that say the same in other words.

use std::collections::HashMap;

use crate::domain::error::Result;
use crate::domain::id::MemoryId;
use crate::embed::WEAK;
use crate::engmem::embeddings::{Embeddings, meaning_of};
use crate::engmem::read::Inspector;
use crate::judge::Lead;
use crate::search::{KeywordMatches, Meanings};

/// A larger change is searched by its words alone, since each stretch costs a run of the model.
const MAX_STRETCHES: usize = 40;

const LEAST_NEARNESS: f64 = WEAK + 0.05;

const MEMORIES_FOR_EACH: usize = 2;

#[derive(Default)]
pub struct ByMeaning {
    leads: HashMap<MemoryId, Lead>,
    pub warning: Option<String>,
}

impl ByMeaning {
    pub fn find(
        inspector: &Inspector,
        embeddings: &mut Embeddings,
        stretches: &[Lead],
    ) -> Result<Self> {
        let (reader, mut found) = (inspector.reader, Self::default());
        let stored = reader.vector_model()?;
        if !embeddings.are_on() || stored.is_none() || stretches.len() > MAX_STRETCHES {
            return Ok(found);
        }
        let selection = inspector.in_force(None)?;
        for lead in stretches {
            let meaning = match meaning_of(embeddings.read(&lead.in_words(), stored.clone())) {
                Ok(meaning) => meaning,
                Err(why) => {
                    found.warning = Some(format!("memories were matched by words only: {why}"));
                    break;
                }
            };
            let no_words = KeywordMatches::default();
            let near = Meanings::find(reader, &meaning, &selection, &no_words, MEMORIES_FOR_EACH)?;
            let keys = near
                .nearest(LEAST_NEARNESS)
                .into_iter()
                .take(MEMORIES_FOR_EACH)
                .map(|(key, _)| key);
            for memory in inspector.with_keys(keys)? {
                found.leads.entry(memory.id).or_insert_with(|| lead.clone());
            }
        }
        Ok(found)
    }

    pub fn lead(&self, memory: &MemoryId) -> Option<Lead> {
        self.leads.get(memory).cloned()
    }
}
