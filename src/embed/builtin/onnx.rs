//! The tensors of a BERT that PyTorch has exported to ONNX, quantized or not. The graph is not run.

use std::collections::HashMap;
use std::fs::File;
use std::path::Path;

use rten_onnx::onnx::{DataType, GraphProto, ModelProto, NodeProto, TensorProto};

use super::checkpoint::{Activation, Checkpoint, Config, Positions, Tensor, numbers, unsupported};
use crate::domain::error::Result;
use crate::embed::failure;

/// BERT's own, which an export hides in each of its norms.
const EPSILON: f32 = 1e-12;

pub fn checkpoint(weights: &Path) -> Result<Checkpoint> {
    let model = ModelProto::parse_file(File::open(weights).map_err(failure)?);
    let GraphProto { node: nodes, initializer, .. } =
        model.map_err(unsupported)?.graph.unwrap_or_default();
    let is_bert = nodes.iter().any(|node| is(node, "Erf") || is(node, "Gelu"));
    let heads = heads(&nodes).filter(|_| is_bert).ok_or_else(|| unsupported("it is no BERT"))?;
    let stored: HashMap<_, _> =
        initializer.into_iter().filter_map(|it| Some((it.name.clone()?, it))).collect();
    let mut tensors = HashMap::new();
    for name in stored.keys() {
        let plain = name.strip_suffix("_quantized").unwrap_or(name);
        let layer = layer_of(name, &nodes);
        if let Some(tensor) = tensor(name, &stored, layer.is_some()) {
            tensors.insert(layer.map_or(plain.to_owned(), |it| format!("{it}.weight")), tensor);
        }
    }
    let config = Config::Bert {
        num_attention_heads: heads,
        layer_norm_eps: EPSILON,
        hidden_act: Activation::Gelu,
        position_embedding_type: Positions::Absolute,
    };
    Ok(Checkpoint { config, tensors })
}

fn is(node: &NodeProto, operator: &str) -> bool {
    node.op_type.as_deref() == Some(operator)
}

/// A dense layer's matrix has no name of its own, but the bias that is added to its product has.
fn layer_of<'a>(matrix: &str, nodes: &'a [NodeProto]) -> Option<&'a str> {
    let user = |value: &str| nodes.iter().find(|node| node.input.iter().any(|it| it == value));
    let mut products = nodes.iter().filter(|node| is(node, "MatMul") || is(node, "MatMulInteger"));
    let product = products.find(|it| it.input.get(1).is_some_and(|it| it == matrix));
    let mut later = std::iter::successors(product, |node| user(node.output.first()?)).take(4);
    later.find(|node| is(node, "Add"))?.input.iter().find_map(|it| it.strip_suffix(".bias"))
}

/// Attention reshapes its input to texts, tokens, heads and the width of each.
fn heads(nodes: &[NodeProto]) -> Option<usize> {
    let maker = |value: &String| nodes.iter().find(|node| node.output.contains(value));
    let constant = |value: &String| {
        let mut makers = std::iter::successors(maker(value), |it| maker(it.input.first()?)).take(2);
        let tensor = makers.find(|it| is(it, "Constant"))?.attribute.first()?.t.as_ref()?;
        usize::try_from(i64::from_le_bytes(*tensor.raw_data.as_ref()?.borrow().first_chunk()?)).ok()
    };
    let shapes =
        nodes.iter().filter(|it| is(it, "Reshape")).filter_map(|it| maker(it.input.get(1)?));
    shapes.filter(|it| it.input.len() == 4).find_map(|shape| constant(&shape.input[2]))
}

/// A dense layer's matrix is stored transposed, and quantized by its columns.
fn tensor(name: &str, stored: &HashMap<String, TensorProto>, is_dense: bool) -> Option<Tensor> {
    let values = values_of(&stored[name])?;
    let (scales, zeros) = match name.strip_suffix("_quantized") {
        Some(plain) => {
            let beside = |what: &str| values_of(stored.get(&format!("{plain}_{what}"))?);
            (beside("scale")?, beside("zero_point")?)
        }
        None => (vec![1.0], vec![0.0]),
    };
    let [rows, columns] = match stored[name].dims[..] {
        [columns] => [1, columns],
        [columns, rows] if is_dense => [rows, columns],
        [rows, columns] => [rows, columns],
        _ => return None,
    }
    .map(|size| size as usize);
    let is_whole = rows.checked_mul(columns) == Some(values.len());
    let row = move |row: usize| {
        let (scale, zero) = (scales[row % scales.len()], zeros[row % zeros.len()]);
        let (start, stride) = if is_dense { (row, rows) } else { (row * columns, 1) };
        Ok((0..columns).map(|column| (values[start + column * stride] - zero) * scale).collect())
    };
    is_whole.then(|| Tensor { rows, columns, row: Box::new(row) })
}

/// None if there are none, or they are of a type that weights do not have.
fn values_of(tensor: &TensorProto) -> Option<Vec<f32>> {
    let raw = tensor.raw_data.as_ref().map(|raw| raw.borrow());
    let values = match (tensor.data_type?, raw) {
        (DataType::FLOAT, Some(raw)) => numbers(&raw, f32::from_le_bytes),
        (DataType::INT8, Some(raw)) => numbers(&raw, |it| i8::from_le_bytes(it).into()),
        (DataType::UINT8, Some(raw)) => numbers(&raw, |it| u8::from_le_bytes(it).into()),
        (DataType::FLOAT, None) => tensor.float_data.clone(),
        (DataType::INT8 | DataType::UINT8, None) => {
            tensor.int32_data.iter().map(|it| *it as f32).collect()
        }
        _ => return None,
    };
    Some(values).filter(|values| !values.is_empty())
}
