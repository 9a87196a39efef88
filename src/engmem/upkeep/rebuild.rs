//! Deriving everything again from the events.

use serde::Serialize;

use crate::domain::error::Result;
use crate::embed::Workload;
use crate::engmem::Engmem;
use crate::engmem::embeddings::fill_backlog;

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
    #[doc(hidden)]
    pub fn rebuild(&mut self) -> Result<Rebuilt> {
        let store = self.store.existing()?;
        let counts = store.write(|writer| writer.rebuild().and_then(|()| writer.counts()))?;
        let mut rebuilt = Rebuilt {
            events: counts.events,
            memories: counts.memories,
            embedded: 0,
            warnings: Vec::new(),
        };
        if counts.awaiting_vectors > 0 {
            match self.embeddings.model_for(store, Workload::Sustained)? {
                Ok(model) => rebuilt.embedded = fill_backlog(model, store, &self.reporter)?,
                Err(reason) => {
                    rebuilt.warnings.push(format!("missing vectors were not made: {reason}"))
                }
            }
        }
        Ok(rebuilt)
    }
}
