//! The built-in engine: rten, which is pure Rust and so needs nothing installed.

use std::path::Path;
use std::sync::Arc;
use std::thread;

use super::manifest::Pooling;
use super::wordpiece::WordPieces;
use super::{Engine, Manifest, Token, Workload, failure};
use crate::domain::error::Result;
use crate::parallel;
use rten::{ModelOptions, RunOptions, ThreadPool};
use rten_tensor::NdTensor;
use rten_tensor::prelude::*;

pub struct Rten {
    model: rten::Model,
    tokenizer: WordPieces,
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
            let tokenizer = scope.spawn(|| WordPieces::load(tokenizer));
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
        let [first, last] = self.tokenizer.ends;
        let own = self
            .tokenizer
            .encode(text)?
            .into_iter()
            .map(|(id, _)| id)
            .take(self.manifest.window_tokens - 2);
        let ids: Vec<i32> =
            [first].into_iter().chain(own).chain([last]).map(|id| id as i32).collect();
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
        let tokens = if self.manifest.pooling == Pooling::Cls { 1 } else { usize::MAX };
        // The sum will do: the caller scales the vector to length 1.
        let mut pooled = vec![0.0; width];
        for token in states.into_data().chunks(width.max(1)).take(tokens) {
            pooled.iter_mut().zip(token).for_each(|(sum, state)| *sum += state);
        }
        Ok(pooled)
    }
}

impl Engine for Rten {
    fn tokens(&self, text: &str) -> Result<Vec<Token>> {
        let token = |(id, bytes)| Token { bytes, is_known: id != self.tokenizer.unknown };
        Ok(self.tokenizer.encode(text)?.into_iter().map(token).collect())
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
