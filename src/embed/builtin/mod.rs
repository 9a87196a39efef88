//! The built-in engine, which runs a BERT or a ModernBERT with nothing installed.
//!
//! The makers' files are converted once, to a file that later processes only map. A runtime for
//! whole graphs spends most of a short text's time between its operators, so the forward pass is
//! written out here, on rten's kernels.

mod checkpoint;
mod convert;
mod encoder;
mod kernels;
mod onnx;
mod pieces;
pub mod prepared;
#[cfg(test)]
mod tests;
mod tokenizer;

use std::fs::File;
use std::path::Path;
use std::sync::Arc;

use rayon::ThreadPool;
use serde::{Deserialize, Serialize};

use super::manifest::Pooling;
use super::{Engine, Manifest, Token, Workload, one_thread};
use crate::domain::error::Result;
use crate::parallel;
use checkpoint::Checkpoint;
use encoder::Encoder;
use kernels::Kernels;
use prepared::Blobs;
use tokenizer::{Tokenizer, TokenizerIndex};

/// From this many texts on, it pays to lay the weights out for this processor first.
const WORTH_PACKING: usize = 3;

/// What a prepared file holds.
#[derive(Serialize, Deserialize)]
struct Index {
    tokenizer: TokenizerIndex,
    encoder: Encoder,
}

pub struct Builtin {
    tokenizer: Tokenizer,
    encoder: Encoder,
    blobs: Blobs,
    /// For a single text.
    thread: Arc<ThreadPool>,
    pooling: Pooling,
    window_tokens: usize,
}

/// Converts a model's own files. Without a `config`, the weights are an ONNX export.
pub fn prepare(weights: &Path, tokenizer: &Path, config: Option<&Path>, to: &File) -> Result<()> {
    let mut writer = prepared::Writer::new(to);
    let tokenizer = tokenizer::convert(tokenizer, &mut writer)?;
    let checkpoint = match config {
        Some(config) => Checkpoint::of_safetensors(weights, config)?,
        None => onnx::checkpoint(weights)?,
    };
    let encoder = convert::encoder(&checkpoint, &mut writer)?;
    writer.finish(&Index { tokenizer, encoder })
}

impl Builtin {
    pub fn load(
        manifest: &Manifest,
        prepared: &File,
        workload: Workload,
        thread: Arc<ThreadPool>,
    ) -> Result<Self> {
        let (blobs, Index { tokenizer, encoder }) = prepared::open(prepared)?;
        let tokenizer = Tokenizer::load(tokenizer, &blobs)?;
        if workload == Workload::Sustained {
            encoder.pack(&Kernels::new(&blobs));
        }
        let Manifest { pooling, window_tokens, .. } = *manifest;
        Ok(Self { tokenizer, encoder, blobs, thread, pooling, window_tokens })
    }

    fn embed_one(&self, text: &str, thread: &ThreadPool) -> Result<Vec<f32>> {
        let ids = self.tokenizer.ids(text, self.window_tokens)?;
        thread.install(|| self.encoder.encode(&Kernels::new(&self.blobs), &ids, self.pooling))
    }
}

impl Engine for Builtin {
    fn tokens(&self, text: &str) -> Result<Vec<Token>> {
        let token = |(id, bytes)| Token { bytes, is_known: self.tokenizer.knows(id) };
        Ok(self.tokenizer.encode(text)?.into_iter().map(token).collect())
    }

    fn embed(&self, texts: &[String]) -> Result<Vec<Vec<f32>>> {
        if texts.len() < 2 {
            return texts.iter().map(|only| self.embed_one(only, &self.thread)).collect();
        }
        if texts.len() >= WORTH_PACKING {
            self.encoder.pack(&Kernels::new(&self.blobs));
        }
        let embed = |thread: &Result<ThreadPool>, text: &String| {
            self.embed_one(text, thread.as_ref().map_err(Clone::clone)?)
        };
        parallel::map_with(texts, one_thread, embed).into_iter().collect()
    }
}
