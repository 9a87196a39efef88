//! Models of random numbers, which are quick to run and need no download.

use safetensors::Dtype;
use safetensors::tensor::TensorView;
use serde_json::{Value, json};
use sha2::{Digest, Sha256};

use crate::sandbox::Sandbox;

/// An ONNX model that looks each token up among 64 random vectors.
fn onnx(width: usize) -> Vec<u8> {
    fn number(value: usize) -> Vec<u8> {
        if value < 128 {
            vec![value as u8]
        } else {
            [vec![value as u8 | 128], number(value >> 7)].concat()
        }
    }
    let int = |field: usize, value: usize| [number(field << 3), number(value)].concat();
    let part = |field: usize, bytes: &[u8]| {
        [number(field << 3 | 2), number(bytes.len()), bytes.into()].concat()
    };
    let text = |field, text: &str| part(field, text.as_bytes());
    let node = |op, [a, b, out]: [&str; 3]| {
        part(1, &[text(1, a), text(1, b), text(2, out), text(4, op)].concat())
    };
    let value = |field, name, kind, axes: &[&str]| {
        let shape: Vec<_> = axes.iter().flat_map(|axis| part(1, &text(2, axis))).collect();
        part(
            field,
            &[text(1, name), part(2, &part(1, &[int(1, kind), part(2, &shape)].concat()))].concat(),
        )
    };
    let (float, long, mut random) = (1, 7, fastrand::Rng::with_seed(1));
    let table: Vec<_> = (0..64 * width).flat_map(|_| (random.f32() - 0.5).to_le_bytes()).collect();
    let graph = [
        node("Mod", ["input_ids", "rows", "row"]),
        node("Gather", ["table", "row", "last_hidden_state"]),
        text(2, "toy"),
        part(5, &[int(2, long), text(8, "rows"), part(9, &64_i64.to_le_bytes())].concat()),
        part(
            5,
            &[int(1, 64), int(1, width), int(2, float), text(8, "table"), part(9, &table)].concat(),
        ),
        value(11, "input_ids", long, &["texts", "tokens"]),
        value(11, "attention_mask", long, &["texts", "tokens"]),
        value(12, "last_hidden_state", float, &["texts", "tokens", "width"]),
    ];
    [int(1, 8), part(7, &graph.concat()), part(8, &int(2, 13))].concat()
}

/// A BERT of one layer, for 64 tokens in 64 positions.
fn bert(width: usize) -> Vec<u8> {
    let mut random = fastrand::Rng::with_seed(1);
    let tensors = [
        ("embeddings.word_embeddings", vec![64, width], 1.0),
        ("embeddings.position_embeddings", vec![64, width], 0.1),
        ("embeddings.token_type_embeddings", vec![2, width], 0.1),
        ("embeddings.LayerNorm", vec![width], 1.0),
        ("encoder.layer.0.attention.self.query", vec![width, width], 0.01),
        ("encoder.layer.0.attention.self.key", vec![width, width], 0.01),
        ("encoder.layer.0.attention.self.value", vec![width, width], 0.01),
        ("encoder.layer.0.attention.output.dense", vec![width, width], 0.01),
        ("encoder.layer.0.attention.output.LayerNorm", vec![width], 1.0),
        ("encoder.layer.0.intermediate.dense", vec![8, width], 0.01),
        ("encoder.layer.0.output.dense", vec![width, 8], 0.01),
        ("encoder.layer.0.output.LayerNorm", vec![width], 1.0),
    ]
    .map(|(name, shape, size): (_, Vec<usize>, f32)| {
        let numbers: Vec<_> =
            (0..shape.iter().product()).map(|_: usize| (random.f32() - 0.5) * size).collect();
        (format!("{name}.weight"), shape, numbers)
    });
    let views = tensors.iter().map(|(name, shape, numbers)| {
        (name, TensorView::new(Dtype::F32, shape.clone(), bytemuck::cast_slice(numbers)).unwrap())
    });
    safetensors::serialize(views, None).unwrap()
}

/// It spells out each word.
fn tokenizer() -> Value {
    let letters = ('a'..='z').flat_map(|letter| [letter.to_string(), format!("##{letter}")]);
    let pieces = ["[UNK]", "[CLS]", "[SEP]", "."].map(String::from).into_iter().chain(letters);
    let vocab: Value = pieces.zip(0..).map(|(piece, id): (_, u32)| (piece, id)).collect();
    json!({
        "normalizer": { "type": "Lowercase" },
        "pre_tokenizer": { "type": "BertPreTokenizer" },
        "post_processor": { "type": "BertProcessing", "cls": ["[CLS]", 1], "sep": ["[SEP]", 2] },
        "model": { "type": "WordPiece", "unk_token": "[UNK]", "continuing_subword_prefix": "##", "max_input_chars_per_word": 100, "vocab": vocab },
    })
}

/// Describes a toy model in the user's own folder, and installs it from another.
pub fn add_toy_model(repo: &Sandbox, name: &str, width: usize, engine: &str) {
    let mut manifest = format!(
        "name = '{name}'\nengine = '{engine}'\nwidth = {width}\npooling = 'mean'\nwindow_tokens = 64\n\
         unknown_token = '[UNK]'\nrelevance_floor = 0.1\nweak_below = 0.5\nnear_match_from = 0.9\n"
    );
    let config = json!({ "model_type": "bert", "num_attention_heads": 2, "layer_norm_eps": 1e-12, "hidden_act": "gelu" });
    let mut files = vec![("tokenizer", tokenizer().to_string().into_bytes())];
    match engine {
        "builtin" => {
            files.extend([("weights", bert(width)), ("config", config.to_string().into())])
        }
        _ => files.push(("weights", onnx(width))),
    }
    for (part, bytes) in files {
        let sha256 = hex::encode(Sha256::digest(&bytes));
        manifest +=
            &format!("[{part}]\npath = '{part}'\nbytes = {}\nsha256 = '{sha256}'\n", bytes.len());
        repo.write(&format!("../{name}/{part}"), bytes);
    }
    repo.write(&format!("../.config/engmem/models/{name}.toml"), manifest);
    repo.ok(&["model", "fetch", name, "--from", &format!("../{name}")]);
}
