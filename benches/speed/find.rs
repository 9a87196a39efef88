//! Importing 5,000 notes and searching them from a new process, each beside the model's own work.

use std::env;
use std::process::Command;
use std::time::Instant;

use engmem::internal::Workload;
use serde_json::{Value, json};

use crate::harness::{Corpus, Repo, model, report, timed};

pub const BASELINE_FLAG: &str = "--embed-only";

const NOTES: usize = 5000;
const RUNS: usize = 41;

pub fn run() -> bool {
    let (repo, corpus) = (Repo::new(), Corpus::of(NOTES));
    let rows = corpus
        .notes
        .iter()
        .enumerate()
        .map(|(id, text)| format!("{}\n", json!({ "id": id, "text": text })));
    repo.write("notes.jsonl", &rows.collect::<String>());
    let embedding = embed_all(&corpus.notes);
    let import = timed(&mut repo.engmem(&["import", "notes.jsonl"])).0;
    let is_import_quick = report("import of 5,000", "embedding them", &[(import, embedding)], 1.25);

    let pair = |query: &String| {
        let (find, printed) = timed(&mut repo.engmem(&["find", query]));
        let found: Value = serde_json::from_slice(&printed).unwrap();
        assert!(found["warnings"] == json!([]) && found["results"][0].is_object(), "{found}");
        let (baseline, printed) =
            timed(Command::new(env::current_exe().unwrap()).arg(BASELINE_FLAG).arg(query));
        assert!(!printed.is_empty());
        (find, baseline)
    };
    let pairs: Vec<_> = corpus.queries.iter().take(RUNS).map(pair).collect();
    report("cold find among 5,000", "load and embed only", &pairs, 2.0) && is_import_quick
}

pub fn embed_only(query: &str) {
    let model = model(Workload::Brief);
    println!("{}", model.embed_query(query).unwrap().len());
    std::mem::forget(model);
}

/// In milliseconds, on all cores.
fn embed_all(notes: &[String]) -> f64 {
    let (model, notes) = (model(Workload::Sustained), notes.iter().map(String::as_str));
    let start = Instant::now();
    model.embed_statements(&notes.collect::<Vec<_>>()).unwrap();
    start.elapsed().as_secs_f64() * 1000.0
}
