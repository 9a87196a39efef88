//! The least that any program must do to embed a text. It shares no code with engmem.

use std::path::Path;
use std::thread;

use rten::{ModelOptions, RunOptions};
use rten_tensor::NdTensor;
use rten_tensor::prelude::*;
use tokenizers::models::wordpiece::WordPiece;
use tokenizers::normalizers::BertNormalizer;
use tokenizers::pre_tokenizers::bert::BertPreTokenizer;
use tokenizers::{DecoderWrapper, PostProcessorWrapper, TokenizerImpl};

/// Naming the parts is the library's quickest way to load it.
type Tokenizer = TokenizerImpl<
    WordPiece,
    BertNormalizer,
    BertPreTokenizer,
    PostProcessorWrapper,
    DecoderWrapper,
>;

pub struct BareModel {
    model: rten::Model,
    tokenizer: Tokenizer,
}

impl BareModel {
    pub fn load(folder: &Path, is_for_many: bool) -> Self {
        thread::scope(|scope| {
            let tokenizer = scope.spawn(|| {
                let mut tokenizer = Tokenizer::from_file(folder.join("tokenizer.json")).unwrap();
                tokenizer.with_padding(None);
                tokenizer
            });
            let model = ModelOptions::with_all_ops()
                .prepack_weights(is_for_many)
                .load_file(folder.join("model_quantized.onnx"));
            Self { model: model.unwrap(), tokenizer: tokenizer.join().unwrap() }
        })
    }

    /// With the two special ones, and at most 128.
    pub fn tokens(&self, text: &str) -> Vec<i32> {
        self.tokenizer
            .encode_fast(text, true)
            .unwrap()
            .get_ids()
            .iter()
            .map(|&id| id as i32)
            .collect()
    }

    /// The sum of the tokens' states.
    pub fn embed(&self, text: &str, options: Option<RunOptions>) -> Vec<f32> {
        let (ids, model) = (self.tokens(text), &self.model);
        let shape = [1, ids.len()];
        let input = |name, values| {
            (model.node_id(name).unwrap(), NdTensor::from_data(shape, values).into())
        };
        let inputs = vec![
            input("attention_mask", vec![1; shape[1]]),
            input("token_type_ids", vec![0; shape[1]]),
            input("input_ids", ids),
        ];
        let states: NdTensor<f32, 3> =
            model.run(inputs, model.output_ids(), options).unwrap().remove(0).try_into().unwrap();
        let mut sum = vec![0.0; states.size(2)];
        for token in states.into_data().chunks(sum.len()) {
            sum.iter_mut().zip(token).for_each(|(sum, state)| *sum += state);
        }
        sum
    }
}
