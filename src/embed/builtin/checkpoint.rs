//! A model as its makers saved it: its architecture, and its tensors by name.

use std::collections::HashMap;
use std::fs::{self, File};
use std::io::{Read, Seek, SeekFrom};
use std::num::NonZeroUsize;
use std::path::Path;
use std::rc::Rc;

use half::{bf16, f16};
use safetensors::{Dtype, SafeTensors};
use serde::Deserialize;

use super::prepared::map;
use crate::domain::encoding::text_of;
use crate::domain::error::{Error, Result};
use crate::embed::failure;

/// The part of `config.json` that the tensors' shapes do not tell.
#[derive(Deserialize)]
#[serde(tag = "model_type", rename_all = "lowercase")]
pub enum Config {
    Bert {
        num_attention_heads: usize,
        layer_norm_eps: f32,
        hidden_act: Activation,
        #[serde(default)]
        #[allow(dead_code, reason = "reading it refuses the other kinds")]
        position_embedding_type: Positions,
    },
    ModernBert {
        num_attention_heads: usize,
        norm_eps: f32,
        hidden_activation: Activation,
        max_position_embeddings: usize,
        global_attn_every_n_layers: NonZeroUsize,
        global_rope_theta: f32,
        local_rope_theta: f32,
        local_attention: usize,
    },
}

#[derive(Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Activation {
    Gelu,
}

#[derive(Default, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Positions {
    #[default]
    Absolute,
}

/// A matrix, or a vector as one row. Rows are read singly, since one table can be 400 MB.
pub struct Tensor {
    pub rows: usize,
    pub columns: usize,
    pub row: Box<dyn Fn(usize) -> Result<Vec<f32>>>,
}

pub struct Checkpoint {
    pub config: Config,
    pub tensors: HashMap<String, Tensor>,
}

/// For a model that this engine cannot run.
pub fn unsupported(cause: impl std::fmt::Display) -> Error {
    failure(format!("the built-in engine cannot run it: {cause}"))
        .with_hint("give its manifest engine = \"fastembed\", and weights in ONNX")
}

impl Checkpoint {
    pub fn of_safetensors(weights: &Path, config: &Path) -> Result<Self> {
        let config = fs::read(config).map_err(failure)?;
        let config = serde_json::from_str(&text_of(&config)?)
            .map_err(|cause| unsupported(format!("its config: {cause}")))?;
        let file = Rc::new(File::open(weights).map_err(failure)?);
        let (header, metadata) = SafeTensors::read_metadata(&map(&file)?).map_err(unsupported)?;
        let mut tensors = HashMap::new();
        for (name, info) in metadata.tensors() {
            let [rows, columns] = match info.shape[..] {
                [columns] => [1, columns],
                [rows, columns] => [rows, columns],
                _ => continue,
            };
            let decode: fn(&[u8]) -> Vec<f32> = match info.dtype {
                Dtype::F32 => |bytes| numbers(bytes, f32::from_le_bytes),
                Dtype::F16 => |bytes| numbers(bytes, |it| f16::from_le_bytes(it).to_f32()),
                Dtype::BF16 => |bytes| numbers(bytes, |it| bf16::from_le_bytes(it).to_f32()),
                _ => continue,
            };
            let start = size_of::<u64>() + header + info.data_offsets.0;
            let (length, file) = (columns * info.dtype.bitsize() / 8, file.clone());
            let row = move |row: usize| {
                let (mut file, mut bytes) = (&*file, vec![0; length]);
                file.seek(SeekFrom::Start((start + row * length) as u64)).map_err(failure)?;
                file.read_exact(&mut bytes).map_err(failure)?;
                Ok(decode(&bytes))
            };
            tensors.insert(name, Tensor { rows, columns, row: Box::new(row) });
        }
        Ok(Self { config, tensors })
    }

    /// A model that was saved inside another has a prefix, such as `bert.`, on every name.
    pub fn tensor(&self, name: &str) -> Option<&Tensor> {
        let is_called = |full: &str| full.split_once('.').is_some_and(|(_, rest)| rest == name);
        let prefixed = || self.tensors.iter().find(|(full, _)| is_called(full)).map(|(_, it)| it);
        self.tensors.get(name).or_else(prefixed)
    }
}

pub fn numbers<const SIZE: usize>(bytes: &[u8], number: impl Fn([u8; SIZE]) -> f32) -> Vec<f32> {
    bytes.as_chunks().0.iter().map(|bytes| number(*bytes)).collect()
}
