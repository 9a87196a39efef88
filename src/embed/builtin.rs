//! The built-in engine: rten, which is pure Rust and so needs nothing installed.

use std::ops::Range;
use std::path::Path;
use std::sync::Arc;
use std::thread;

use rten::{ModelOptions, RunOptions, ThreadPool};
use rten_tensor::NdTensor;
use rten_tensor::prelude::*;
use tokenizers::models::wordpiece::WordPiece;
use tokenizers::normalizers::BertNormalizer;
use tokenizers::pre_tokenizers::bert::BertPreTokenizer;
use tokenizers::{DecoderWrapper, PostProcessorWrapper, TokenizerImpl};

use super::manifest::Pooling;
use super::{Engine, Manifest, Workload, failure};
use crate::domain::error::Result;
use crate::parallel;

/// Naming the parts spares the loader a copy of the vocabulary to guess them from.
type Tokenizer = TokenizerImpl<
    WordPiece,
    BertNormalizer,
    BertPreTokenizer,
    PostProcessorWrapper,
    DecoderWrapper,
>;

pub struct Rten {
    model: rten::Model,
    tokenizer: Tokenizer,
    manifest: Manifest,
}

impl Rten {
    pub fn load(
        manifest: &Manifest,
        weights: &Path,
        tokenizer: &Path,
        workload: Workload,
    ) -> Result<Self> {
        let (model, tokenizer) = thread::scope(|scope| {
            let tokenizer = scope.spawn(|| load_tokenizer(tokenizer));
            let model = ModelOptions::with_all_ops()
                .prepack_weights(workload == Workload::Sustained)
                .load_file(weights);
            (model, tokenizer.join())
        });
        Ok(Self {
            model: model.map_err(failure)?,
            tokenizer: tokenizer.map_err(|_| failure("its tokenizer is unreadable"))??,
            manifest: manifest.clone(),
        })
    }

    fn embed_one(&self, text: &str, options: Option<RunOptions>) -> Result<Vec<f32>> {
        let encoding = self.tokenizer.encode_fast(text, true).map_err(failure)?;
        let mut ids: Vec<i32> = encoding.get_ids().iter().map(|&id| id as i32).collect();
        if ids.len() > self.manifest.window_tokens {
            // Keep the closing special token.
            ids.drain(self.manifest.window_tokens - 1..ids.len() - 1);
        }
        let shape = [1, ids.len()];
        let inputs = [
            ("input_ids", NdTensor::from_data(shape, ids)),
            ("attention_mask", NdTensor::full(shape, 1)),
            ("token_type_ids", NdTensor::full(shape, 0)),
        ];
        let inputs = inputs
            .into_iter()
            .filter_map(|(name, tensor)| Some((self.model.find_node(name)?, tensor.into())));
        let output = self.model.node_id("last_hidden_state").map_err(failure)?;
        let [states] = self.model.run_n(inputs.collect(), [output], options).map_err(failure)?;
        let states: NdTensor<f32, 3> = states.try_into().map_err(failure)?;
        let width = states.size(2);
        let mut pooled = vec![0.0; width];
        match self.manifest.pooling {
            // The sum will do: the caller scales the vector to length 1.
            Pooling::Mean => {
                for token in states.into_data().chunks(width.max(1)) {
                    pooled.iter_mut().zip(token).for_each(|(sum, state)| *sum += state);
                }
            }
        }
        Ok(pooled)
    }
}

fn load_tokenizer(path: &Path) -> Result<Tokenizer> {
    let mut tokenizer = Tokenizer::from_file(path).map_err(failure)?;
    // The file asks for padding and a cut at 128 tokens, which would hide the rest of a long note.
    tokenizer.with_padding(None).with_truncation(None).map_err(failure)?;
    Ok(tokenizer)
}

impl Engine for Rten {
    fn tokens(&self, text: &str) -> Result<Vec<Range<usize>>> {
        let encoding = self.tokenizer.encode(text, false).map_err(failure)?;
        Ok(encoding.get_offsets().iter().map(|&(start, end)| start..end).collect())
    }

    fn unknown_share(&self, text: &str) -> Result<f64> {
        let unknown = self.tokenizer.token_to_id(&self.manifest.unknown_token);
        let encoding = self.tokenizer.encode_fast(text, false).map_err(failure)?;
        let count = encoding.get_ids().iter().filter(|&&id| Some(id) == unknown).count();
        Ok(count as f64 / encoding.len().max(1) as f64)
    }

    /// The model quantizes its activations per run, so texts in one batch would affect each other.
    /// Each runs alone, and the cores share out the texts.
    fn embed(&self, texts: &[String]) -> Result<Vec<Vec<f32>>> {
        if texts.len() < 2 {
            return texts.iter().map(|only| self.embed_one(only, None)).collect();
        }
        let one_thread = || {
            RunOptions::default().with_thread_pool(Some(Arc::new(ThreadPool::with_num_threads(1))))
        };
        parallel::map_with(texts, one_thread, |options, text| {
            self.embed_one(text, Some(options.clone()))
        })
        .into_iter()
        .collect()
    }
}
