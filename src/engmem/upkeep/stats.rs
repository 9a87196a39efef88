//! How much the store holds.

use std::path::PathBuf;

use serde::Serialize;

use super::models::ModelInfo;
use crate::domain::error::Result;
use crate::engmem::Engmem;
use crate::store::{Counts, sibling};

/// The state of the store and the model.
#[derive(Clone, Debug, Serialize)]
pub struct Stats {
    /// The database file.
    pub path: String,
    /// Its size with its write-ahead log; 0 before the first write.
    pub bytes: u64,
    /// What it holds.
    #[serde(flatten)]
    pub counts: Counts,
    /// None if embeddings are turned off.
    pub model: Option<ModelInfo>,
}

impl Engmem {
    /// What the store holds, and whether the model is here. It does not load the model.
    #[doc(hidden)]
    pub fn stats(&mut self) -> Result<Stats> {
        let counts = self.store.read(|reader| reader.counts())?;
        let size = |path: PathBuf| path.metadata().map_or(0, |file| file.len());
        let model = self.model_status()?.model;
        let bytes = size(self.path().into()) + size(sibling(self.path(), "-wal"));
        Ok(Stats { path: self.path().display().to_string(), bytes, counts, model })
    }
}
