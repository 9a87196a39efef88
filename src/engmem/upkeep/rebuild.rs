//! Deriving everything again from the events.

use serde::Serialize;

use crate::domain::error::Result;
use crate::engmem::Engmem;

/// What came of a rebuild.
#[derive(Clone, Debug, Default, Serialize)]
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
        let mut rebuilt =
            Rebuilt { events: counts.events, memories: counts.memories, ..Rebuilt::default() };
        match self.embeddings.catch_up(store, &self.reporter)? {
            Ok(embedded) => rebuilt.embedded = embedded,
            Err(reason) => {
                rebuilt.warnings.push(format!("missing vectors were not made: {reason}"))
            }
        }
        Ok(rebuilt)
    }
}
