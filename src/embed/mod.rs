//! Text to vectors: a model's manifest, its files, and the engine that runs it.

mod builtin;
mod cache;
mod hub;
mod manifest;
mod slot;
mod windows;

use std::ops::Range;

use crate::domain::error::{Error, ErrorKind, Result};
use crate::domain::passage::Passage;
pub use cache::ModelCache;
pub use manifest::Manifest;
pub use slot::ModelSlot;

const MAX_UNKNOWN_SHARE: f64 = 0.3;

/// Something that can run an embedding model.
trait Engine: Send + Sync {
    /// The bytes of each of the text's tokens, however many there are.
    fn tokens(&self, text: &str) -> Result<Vec<Range<usize>>>;

    /// The share of the text's tokens that are not in the vocabulary.
    fn unknown_share(&self, text: &str) -> Result<f64>;

    /// One pooled vector for each text. A text's vector does not depend on the others.
    fn embed(&self, texts: &[String]) -> Result<Vec<Vec<f32>>>;
}

/// What a model is being loaded for.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Workload {
    /// A text or two, with someone waiting: load quickly, and do not retry a hub that just hung.
    Brief,
    /// Many texts: load more slowly to run faster.
    Sustained,
}

pub struct Model {
    pub manifest: Manifest,
    engine: Box<dyn Engine>,
}

impl Model {
    /// Whether a vector of `text` would mean anything. To an English model, all Chinese looks alike.
    pub fn can_read(&self, text: &str) -> Result<bool> {
        Ok(self.engine.unknown_share(text)? < MAX_UNKNOWN_SHARE)
    }

    pub fn embed_query(&self, query: &str) -> Result<Vec<f32>> {
        let vectors = self.engine.embed(&[format!("{}{query}", self.manifest.query_prefix)])?;
        self.normalized(vectors.into_iter().next().unwrap_or_default())
    }

    /// The passages of each statement: at least one, and together covering all of it.
    pub fn embed_statements(&self, statements: &[&str]) -> Result<Vec<Vec<Passage>>> {
        let (mut windows, mut texts) = (Vec::new(), Vec::new());
        for statement in statements {
            let ranges = windows::split(
                statement,
                &self.engine.tokens(statement)?,
                self.manifest.window_tokens,
            );
            texts.extend(ranges.iter().map(|range| {
                format!("{}{}", self.manifest.passage_prefix, &statement[range.clone()])
            }));
            windows.push(ranges);
        }
        let mut vectors = self.engine.embed(&texts)?.into_iter();
        let mut passage = |range| {
            Ok(Passage { range, vector: self.normalized(vectors.next().unwrap_or_default())? })
        };
        windows.into_iter().map(|ranges| ranges.into_iter().map(&mut passage).collect()).collect()
    }

    /// sqlite-vec accepts zero vectors and NaN, and then ranks them above true neighbours.
    fn normalized(&self, mut vector: Vec<f32>) -> Result<Vec<f32>> {
        let length = vector.iter().map(|component| component * component).sum::<f32>().sqrt();
        if vector.len() != self.manifest.width || !length.is_normal() {
            return Err(failure("it gave an unusable vector"));
        }
        vector.iter_mut().for_each(|component| *component /= length);
        Ok(vector)
    }
}

fn failure(cause: impl std::fmt::Display) -> Error {
    Error::new(ErrorKind::Io, format!("the embedding model failed: {cause}"))
}
