//! A new process's `find` among 5,000 notes, beside a process that only embeds the query.
//!
//! `ENGMEM_BENCH_CORPUS` names a JSON Lines file to use in place of the made-up notes.

use std::path::Path;
use std::process::Command;
use std::{env, thread};

use rten_tensor::NdTensor;
use serde_json::{Value, json};
use tokenizers::models::wordpiece::WordPiece;
use tokenizers::normalizers::BertNormalizer;
use tokenizers::pre_tokenizers::bert::BertPreTokenizer;
use tokenizers::{DecoderWrapper, PostProcessorWrapper, TokenizerImpl};

use crate::harness::{Prose, Repo, json, report, timed};

/// Loaded as engmem loads it, which is the quickest way.
type Tokenizer = TokenizerImpl<
    WordPiece,
    BertNormalizer,
    BertPreTokenizer,
    PostProcessorWrapper,
    DecoderWrapper,
>;

pub const BASELINE_FLAG: &str = "--embed-only";

const NOTES: usize = 5000;
const RUNS: usize = 41;
const BAR: f64 = 1.6;

pub fn run() -> bool {
    let (repo, mut prose) = (Repo::new(), Prose::new(1));
    let notes = match env::var_os("ENGMEM_BENCH_CORPUS") {
        Some(corpus) => std::fs::read_to_string(corpus).unwrap(),
        None => (0..NOTES)
            .map(|id| format!("{}\n", json!({ "id": id, "text": prose.note() })))
            .collect(),
    };
    repo.write("notes.jsonl", &notes);
    let imported = json(&mut repo.engmem(&["import", "notes.jsonl"]))["imported"].clone();
    let model = json(&mut repo.engmem(&["stats"]))["model"]["folder"].as_str().unwrap().to_owned();

    let mut pair = || {
        let query = prose.sentence();
        let (find, printed) = timed(&mut repo.engmem(&["find", &query]));
        let found: Value = serde_json::from_slice(&printed).unwrap();
        assert!(found["warnings"] == json!([]) && found["results"][0].is_object(), "{found}");
        let (baseline, printed) =
            timed(Command::new(env::current_exe().unwrap()).args([BASELINE_FLAG, &model, &query]));
        assert!(!printed.is_empty());
        (find, baseline)
    };
    let pairs: Vec<_> = (0..RUNS).map(|_| pair()).collect();
    report(&format!("cold find among {imported}"), "load and embed only", &pairs, BAR)
}

/// The least that any process must do for one query. It shares no code with engmem.
pub fn embed_only(folder: &Path, query: &str) {
    let (model, ids) = thread::scope(|scope| {
        let ids = scope.spawn(|| {
            let mut tokenizer = Tokenizer::from_file(folder.join("tokenizer.json")).unwrap();
            let encoding = tokenizer.with_padding(None).encode_fast(query, true).unwrap();
            std::mem::forget(tokenizer);
            encoding.get_ids().iter().map(|&id| id as i32).collect::<Vec<_>>()
        });
        (rten::Model::load_file(folder.join("model_quantized.onnx")).unwrap(), ids.join().unwrap())
    });
    let shape = [1, ids.len()];
    let input =
        |name, values| (model.node_id(name).unwrap(), NdTensor::from_data(shape, values).into());
    let inputs = vec![
        input("attention_mask", vec![1; shape[1]]),
        input("token_type_ids", vec![0; shape[1]]),
        input("input_ids", ids),
    ];
    println!("{}", model.run(inputs, model.output_ids(), None).unwrap().len());
    std::mem::forget(model);
}
