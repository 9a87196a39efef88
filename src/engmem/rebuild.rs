//! Deriving everything again from the events.

use serde::Serialize;

use super::Engmem;
use super::embeddings::fill_backlog;
use crate::domain::error::Result;
use crate::embed::Workload;

/// What came of a rebuild.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Rebuilt {
    /// The events that were read.
    pub events: usize,
    /// The memories that they make.
    pub memories: usize,
    /// The memories that were given vectors.
    pub embedded: usize,
    /// What could not be done in full.
    pub warnings: Vec<String>,
}

impl Engmem {
    /// Derives every table and index from the events, and makes any missing vectors. On a sound
    /// store it changes nothing.
    pub fn rebuild(&mut self) -> Result<Rebuilt> {
        let store = self.store.existing()?;
        let (counts, stored_model) = store.write(|writer| {
            writer.rebuild()?;
            Ok((writer.counts()?, writer.vector_model()?))
        })?;
        let mut rebuilt = Rebuilt {
            events: counts.events,
            memories: counts.memories,
            embedded: 0,
            warnings: Vec::new(),
        };
        let wanted_model = self.embeddings.0.as_ref().map(|slot| slot.manifest.identity());
        let is_other_model =
            stored_model.zip(wanted_model).is_some_and(|(stored, wanted)| stored != wanted);
        if counts.awaiting_vectors > 0 || is_other_model {
            match self.embeddings.model(None, Workload::Sustained) {
                Ok(model) => {
                    if is_other_model {
                        store.write(|writer| writer.discard_vectors())?;
                    }
                    rebuilt.embedded = fill_backlog(model, store, &self.reporter)?;
                }
                Err(reason) => {
                    rebuilt.warnings.push(format!("missing vectors were not made: {reason}"))
                }
            }
        }
        Ok(rebuilt)
    }
}
