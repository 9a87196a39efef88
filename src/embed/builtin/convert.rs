//! From a checkpoint's tensors to an encoder. Every shape is checked here, so that none is later.

use std::sync::OnceLock;

use itertools::process_results;

use super::checkpoint::{Activation, Checkpoint, Config, Tensor, unsupported};
use super::encoder::{Encoder, Family, Layer};
use super::kernels::{Heads, LayerNorm, Linear, Matrix, add};
use super::prepared::Writer;
use crate::domain::error::Result;

/// What a family calls the parts of its layers.
struct Names {
    layers: &'static str,
    attention_norm: &'static str,
    projection: &'static [&'static str],
    attention_output: &'static str,
    mlp_norm: &'static str,
    up: &'static str,
    down: &'static str,
}

const BERT: Names = Names {
    layers: "encoder.layer",
    attention_norm: "attention.output.LayerNorm",
    projection: &["attention.self.query", "attention.self.key", "attention.self.value"],
    attention_output: "attention.output.dense",
    mlp_norm: "output.LayerNorm",
    up: "intermediate.dense",
    down: "output.dense",
};

const MODERN_BERT: Names = Names {
    layers: "layers",
    attention_norm: "attn_norm",
    projection: &["attn.Wqkv"],
    attention_output: "attn.Wo",
    mlp_norm: "mlp_norm",
    up: "mlp.Wi",
    down: "mlp.Wo",
};

pub fn encoder(checkpoint: &Checkpoint, writer: &mut Writer) -> Result<Encoder> {
    let (names, table, norm, count, epsilon) = match checkpoint.config {
        Config::Bert {
            num_attention_heads, layer_norm_eps, hidden_act: Activation::Gelu, ..
        } => (&BERT, "word_embeddings", "LayerNorm", num_attention_heads, layer_norm_eps),
        Config::ModernBert {
            num_attention_heads,
            norm_eps,
            hidden_activation: Activation::Gelu,
            ..
        } => (&MODERN_BERT, "tok_embeddings", "norm", num_attention_heads, norm_eps),
    };
    let table = weight(checkpoint, &format!("embeddings.{table}"))?;
    let width = table.columns;
    if width == 0 || !width.is_multiple_of(count.saturating_mul(2)) {
        return Err(unsupported(format!("{count} heads do not fit a width of {width}")));
    }
    let mut converter = Converter { checkpoint, writer, width, epsilon };
    let family = converter.family()?;
    let mut layers = Vec::new();
    while converter.has(&format!("{}.{}.{}", names.layers, layers.len(), names.up)) {
        layers.push(converter.layer(names, layers.len())?);
    }
    if layers.is_empty() {
        return Err(unsupported("it has no layers"));
    }
    Ok(Encoder {
        family,
        heads: Heads { count, width: width / count },
        tokens: converter.matrix(rows(table), width)?,
        embedding_norm: converter.norm(&format!("embeddings.{norm}"))?,
        layers,
    })
}

fn weight<'a>(checkpoint: &'a Checkpoint, part: &str) -> Result<&'a Tensor> {
    let name = format!("{part}.weight");
    checkpoint.tensor(&name).ok_or_else(|| unsupported(format!("it has no {name}")))
}

fn rows(tensor: &Tensor) -> impl Iterator<Item = Result<Vec<f32>>> {
    (0..tensor.rows).map(&tensor.row)
}

fn fitting<'a>(tensor: &'a Tensor, part: &str, [rows, columns]: [usize; 2]) -> Result<&'a Tensor> {
    Some(tensor)
        .filter(|it| [it.rows, it.columns] == [rows, columns] && rows * columns > 0)
        .ok_or_else(|| unsupported(format!("{part} is not {rows} by {columns}")))
}

struct Converter<'a, 'b> {
    checkpoint: &'a Checkpoint,
    writer: &'a mut Writer<'b>,
    width: usize,
    epsilon: f32,
}

impl<'a> Converter<'a, '_> {
    fn has(&self, part: &str) -> bool {
        weight(self.checkpoint, part).is_ok()
    }

    fn weight(&self, part: &str, shape: [usize; 2]) -> Result<&'a Tensor> {
        fitting(weight(self.checkpoint, part)?, part, shape)
    }

    fn table(&self, part: &str) -> Result<&'a Tensor> {
        self.weight(part, [weight(self.checkpoint, part)?.rows, self.width])
    }

    fn bias(&self, part: &str, length: usize) -> Result<Option<Vec<f32>>> {
        let bias = self.checkpoint.tensor(&format!("{part}.bias"));
        bias.map(|bias| (fitting(bias, part, [1, length])?.row)(0)).transpose()
    }

    fn family(&mut self) -> Result<Family> {
        Ok(match self.checkpoint.config {
            Config::Bert { .. } => {
                // Every token is of the first type, so that vector is added in once and for all.
                let first_type = (self.table("embeddings.token_type_embeddings")?.row)(0)?;
                let positions = rows(self.table("embeddings.position_embeddings")?);
                let positions = positions.map(|position| Ok(add(position?, &first_type)));
                Family::Bert { positions: self.matrix(positions, self.width)? }
            }
            Config::ModernBert {
                max_position_embeddings,
                global_attn_every_n_layers,
                global_rope_theta,
                local_rope_theta,
                local_attention,
                ..
            } => Family::ModernBert {
                max_tokens: max_position_embeddings,
                global_every: global_attn_every_n_layers.get(),
                global_base: global_rope_theta,
                local_base: local_rope_theta,
                local_reach: local_attention / 2,
                final_norm: self.norm("final_norm")?,
            },
        })
    }

    fn layer(&mut self, names: &Names, depth: usize) -> Result<Layer> {
        let part = |name: &&str| format!("{}.{depth}.{name}", names.layers);
        let is_modern = matches!(self.checkpoint.config, Config::ModernBert { .. });
        let (width, inner) = (self.width, weight(self.checkpoint, &part(&names.down))?.columns);
        let projection: Vec<_> = names.projection.iter().map(part).collect();
        let has_norm = !is_modern || depth > 0;
        Ok(Layer {
            attention_norm: has_norm
                .then(|| self.norm(&part(&names.attention_norm)))
                .transpose()?,
            projection: self.linear(&projection, [3 * width / projection.len(), width])?,
            attention_output: self.linear(&[part(&names.attention_output)], [width, width])?,
            mlp_norm: self.norm(&part(&names.mlp_norm))?,
            up: self
                .linear(&[part(&names.up)], [if is_modern { 2 * inner } else { inner }, width])?,
            down: self.linear(&[part(&names.down)], [width, inner])?,
        })
    }

    fn norm(&self, part: &str) -> Result<LayerNorm> {
        Ok(LayerNorm {
            weight: (self.weight(part, [1, self.width])?.row)(0)?,
            bias: self.bias(part, self.width)?,
            epsilon: self.epsilon,
        })
    }

    /// One layer that does the work of all the parts, each of which has that shape.
    fn linear(&mut self, parts: &[String], shape: [usize; 2]) -> Result<Linear> {
        let (mut weights, mut bias) = (Vec::new(), Vec::new());
        for part in parts {
            weights.push(self.weight(part, shape)?);
            bias.extend(self.bias(part, shape[0])?.unwrap_or_else(|| vec![0.0; shape[0]]));
        }
        Ok(Linear {
            matrix: self.matrix(weights.into_iter().flat_map(rows), shape[1])?,
            bias: Some(bias).filter(|bias| bias.iter().any(|it| *it != 0.0)),
            packed: OnceLock::new(),
        })
    }

    fn matrix(
        &mut self,
        rows: impl Iterator<Item = Result<Vec<f32>>>,
        columns: usize,
    ) -> Result<Matrix> {
        let mut scales = Vec::new();
        let round = |row: Vec<f32>| {
            let scale = row.iter().fold(f32::MIN_POSITIVE, |most, it| it.abs().max(most)) / 127.0;
            scales.push(scale);
            row.iter().map(|it| ((it / scale).round() as i8).cast_unsigned()).collect()
        };
        let bytes = process_results(rows, |rows| self.writer.add(rows.map(round)))??;
        Ok(Matrix { bytes, scales, columns })
    }
}
