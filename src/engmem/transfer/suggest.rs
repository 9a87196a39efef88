//! Offering first memories from the repository itself, and keeping what a person makes of them.

use serde::Serialize;

use crate::domain::content::Content;
use crate::domain::error::{Error, Result};
use crate::domain::id::MemoryId;
use crate::domain::time::Timestamp;
use crate::domain::vocabulary::Evidence;
use crate::engmem::Engmem;
use crate::engmem::write::{Details, NewMemory, Stored};
use crate::suggest::{self, Suggestion};

/// More would not be read.
pub const MAX_SUGGESTIONS: usize = 20;

#[derive(Debug, Serialize)]
pub struct Suggested {
    pub suggestions: Vec<Suggestion>,
    pub warnings: Vec<String>,
}

/// Teammates who accept the same suggestion get the same memory, and one that was forgotten is known.
fn id_of(key: &str) -> MemoryId {
    MemoryId::imported("suggestion", key)
}

impl Engmem {
    /// The best that nobody has accepted or turned down. It changes nothing.
    #[doc(hidden)]
    pub fn suggest(&mut self, limit: usize) -> Result<Suggested> {
        let Suggested { suggestions, warnings } = self.open_suggestions()?;
        Ok(Suggested {
            suggestions: suggest::varied(suggestions, limit.min(MAX_SUGGESTIONS)),
            warnings,
        })
    }

    /// Those with these keys, or an error that names the first key that has none.
    #[doc(hidden)]
    pub fn suggestions_named(&mut self, keys: &[String]) -> Result<Vec<Suggestion>> {
        let open = self.open_suggestions()?.suggestions;
        let named = |key: &String| {
            open.iter().find(|each| each.key == *key).cloned().ok_or_else(|| {
                Error::not_found(format!("no open suggestion has the key {key}"))
                    .with_hint("it may be settled already; `engmem suggest` lists the open ones")
            })
        };
        keys.iter().map(named).collect()
    }

    fn open_suggestions(&mut self) -> Result<Suggested> {
        let store = self.store.existing()?;
        let (declined, ids) =
            store.read(|reader| Ok((reader.declined_suggestions()?, reader.every_id_ever()?)))?;
        let settled = |key: &str| declined.contains(key) || ids.contains(&id_of(key));
        let (found, warnings) = suggest::candidates(&self.checkout, &settled, &self.reporter);
        let mut suggestions = Vec::new();
        store.read(|reader| {
            for each in found {
                let content = Content { statement: each.statement.clone(), ..Content::default() };
                if content.check().is_ok() && reader.with_revision(&content.revision())?.is_empty()
                {
                    suggestions.push(each);
                }
            }
            Ok(())
        })?;
        Ok(Suggested { suggestions, warnings })
    }

    /// Stores it, in its own words unless others are given.
    #[doc(hidden)]
    pub fn accept_suggestion(
        &mut self,
        suggestion: &Suggestion,
        words: Option<String>,
        now: Timestamp,
    ) -> Result<Stored> {
        let details = Details {
            kind: Some(suggestion.kind),
            evidence: Some(Evidence::SourceBacked),
            origin: Some("suggest".into()),
            source: Some(suggestion.source.clone()),
            observed_at: suggestion.observed_at.map(|at| at.min(now)),
            ..Details::default()
        };
        let new = NewMemory {
            id: Some(id_of(&suggestion.key)),
            citations: suggestion.citations.iter().map(ToString::to_string).collect(),
            // A commit's words also name what it took away.
            no_auto_cite: true,
            details,
            ..NewMemory::new(words.unwrap_or_else(|| suggestion.statement.clone()))
        };
        self.store(&new, now)
    }

    /// Keeps only its key, and only here, so that it is not offered again.
    #[doc(hidden)]
    pub fn decline_suggestion(&mut self, suggestion: &Suggestion, now: Timestamp) -> Result<()> {
        self.store.created()?.write(|writer| writer.decline_suggestion(&suggestion.key, now))
    }
}
