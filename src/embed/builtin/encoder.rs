//! The forward pass of a BERT and of a ModernBERT.

use serde::{Deserialize, Serialize};

use super::kernels::{Heads, Kernels, LayerNorm, Linear, Matrix, Rotation, add, gated_gelu, gelu};
use crate::domain::error::Result;
use crate::embed::failure;
use crate::embed::manifest::Pooling;
use crate::parallel;

#[derive(Serialize, Deserialize)]
pub struct Encoder {
    pub family: Family,
    pub heads: Heads,
    pub tokens: Matrix,
    pub embedding_norm: LayerNorm,
    pub layers: Vec<Layer>,
}

#[derive(Serialize, Deserialize)]
pub enum Family {
    /// Adds a vector for each position, and normalizes after each block.
    Bert { positions: Matrix },
    /// Rotates by position, and normalizes before each block. Most layers see only nearby tokens.
    ModernBert {
        max_tokens: usize,
        global_every: usize,
        global_base: f32,
        local_base: f32,
        local_reach: usize,
        final_norm: LayerNorm,
    },
}

#[derive(Serialize, Deserialize)]
pub struct Layer {
    /// A ModernBERT's first layer has none.
    pub attention_norm: Option<LayerNorm>,
    /// Queries, keys and values.
    pub projection: Linear,
    pub attention_output: Linear,
    pub mlp_norm: LayerNorm,
    pub up: Linear,
    pub down: Linear,
}

impl Encoder {
    pub fn pack(&self, kernels: &Kernels) {
        let linears = self
            .layers
            .iter()
            .flat_map(|layer| [&layer.projection, &layer.attention_output, &layer.up, &layer.down]);
        let unpacked: Vec<_> = linears.filter(|it| it.packed.get().is_none()).collect();
        parallel::map(&unpacked, |linear| kernels.pack(linear));
    }

    /// The pooled states, at any length: the caller scales the vector.
    pub fn encode(&self, kernels: &Kernels, ids: &[u32], pooling: Pooling) -> Result<Vec<f32>> {
        let states = kernels
            .look_up(&self.tokens, ids.iter().map(|id| *id as usize))
            .ok_or_else(|| failure("its tokenizer has tokens that its weights lack"))?;
        let too_long = || failure(format!("it cannot read {} tokens at once", ids.len()));
        // The last layer is needed only for the tokens that are pooled.
        let pooled = if pooling == Pooling::Cls { 1 } else { ids.len() };
        let asking = |depth: usize| if depth + 1 == self.layers.len() { pooled } else { ids.len() };
        let states = match &self.family {
            Family::Bert { positions } => {
                let positions = kernels.look_up(positions, 0..ids.len()).ok_or_else(too_long)?;
                let mut states = self.embedding_norm.apply(add(states, &positions));
                for (depth, layer) in self.layers.iter().enumerate() {
                    states = layer.bert(kernels, states, self.heads, asking(depth))?;
                }
                states
            }
            Family::ModernBert { max_tokens, .. } if ids.len() > *max_tokens => Err(too_long())?,
            Family::ModernBert {
                global_every,
                global_base,
                local_base,
                local_reach,
                final_norm,
                ..
            } => {
                let rotation = |base: &f32| Rotation::new(*base, self.heads, ids.len());
                let global = (rotation(global_base), None);
                let local = (rotation(local_base), Some(*local_reach));
                let mut states = self.embedding_norm.apply(states);
                for (depth, layer) in self.layers.iter().enumerate() {
                    let view = if depth.is_multiple_of(*global_every) { &global } else { &local };
                    states = layer.modern_bert(kernels, states, self.heads, asking(depth), view)?;
                }
                final_norm.apply(states)
            }
        };
        let width = self.tokens.columns;
        Ok(states.chunks_exact(width).fold(vec![0.0; width], add))
    }
}

impl Layer {
    fn normalized_for_attention(&self, states: Vec<f32>) -> Vec<f32> {
        self.attention_norm.iter().fold(states, |states, norm| norm.apply(states))
    }

    /// The next states of the first `asking` tokens.
    fn bert(
        &self,
        kernels: &Kernels,
        states: Vec<f32>,
        heads: Heads,
        asking: usize,
    ) -> Result<Vec<f32>> {
        let projected = kernels.linear(&self.projection, &states)?;
        let attended = kernels.attend(&projected, heads, asking, None)?;
        let change = kernels.linear(&self.attention_output, &attended)?;
        let own = &states[..change.len()];
        let states = self.normalized_for_attention(add(change, own));
        let inner = gelu(kernels.linear(&self.up, &states)?);
        Ok(self.mlp_norm.apply(add(kernels.linear(&self.down, &inner)?, &states)))
    }

    /// The next states of the first `asking` tokens.
    fn modern_bert(
        &self,
        kernels: &Kernels,
        states: Vec<f32>,
        heads: Heads,
        asking: usize,
        (rotation, reach): &(Rotation, Option<usize>),
    ) -> Result<Vec<f32>> {
        let normalized = self.normalized_for_attention(states.clone());
        let mut projected = kernels.linear(&self.projection, &normalized)?;
        rotation.apply(&mut projected, heads);
        let attended = kernels.attend(&projected, heads, asking, *reach)?;
        let change = kernels.linear(&self.attention_output, &attended)?;
        let own = &states[..change.len()];
        let states = add(change, own);
        let inner = kernels.linear(&self.up, &self.mlp_norm.apply(states.clone()))?;
        let inner = gated_gelu(&inner, self.up.matrix.scales.len());
        Ok(add(kernels.linear(&self.down, &inner)?, &states))
    }
}
