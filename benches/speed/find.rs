//! Importing 5,000 notes and searching them from a new process, each beside the model's own work.

use std::path::Path;
use std::process::Command;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::Instant;
use std::{env, thread};

use rten::{RunOptions, ThreadPool};
use serde_json::{Value, json};

use crate::bare_model::BareModel;
use crate::harness::{Corpus, Repo, json, report, timed};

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
    let model = repo.model_folder();
    let import = timed(&mut repo.engmem(&["import", "notes.jsonl"])).0;
    let is_import_quick = report(
        "import of 5,000",
        "embedding its windows",
        &[(import, embed_windows(&repo, &model))],
        1.25,
    );

    let pair = |query: &String| {
        let (find, printed) = timed(&mut repo.engmem(&["find", query]));
        let found: Value = serde_json::from_slice(&printed).unwrap();
        assert!(found["warnings"] == json!([]) && found["results"][0].is_object(), "{found}");
        let (baseline, printed) = timed(
            Command::new(env::current_exe().unwrap()).arg(BASELINE_FLAG).arg(&model).arg(query),
        );
        assert!(!printed.is_empty());
        (find, baseline)
    };
    let pairs: Vec<_> = corpus.queries.iter().take(RUNS).map(pair).collect();
    report("cold find among 5,000", "load and embed only", &pairs, 1.6) && is_import_quick
}

pub fn embed_only(folder: &Path, query: &str) {
    let model = BareModel::load(folder, false);
    println!("{}", model.embed(query, None).len());
    std::mem::forget(model);
}

/// Milliseconds to embed the store's passages and its long notes' opening sentences, on all cores.
fn embed_windows(repo: &Repo, folder: &Path) -> f64 {
    let sql = "SELECT start_byte, CAST(substr(CAST(statement AS BLOB), start_byte + 1, end_byte - start_byte) AS TEXT) AS text
               FROM passages JOIN memories ON key = memory_key";
    let (model, mut windows) = (BareModel::load(folder, true), Vec::new());
    for row in json(&mut repo.engmem(&["sql", sql])).as_array().unwrap() {
        let text = row["text"].as_str().unwrap();
        let is_long_opening = row["start_byte"] == 0 && model.tokens(text).len() > 66;
        let title = text
            .split_inclusive(". ")
            .next()
            .filter(|title| is_long_opening && model.tokens(title).len() < 50);
        windows.extend(title.into_iter().chain([text]).map(str::to_owned));
    }
    let (next, start) = (AtomicUsize::new(0), Instant::now());
    let work = || {
        let options =
            RunOptions::default().with_thread_pool(Some(Arc::new(ThreadPool::with_num_threads(1))));
        while let Some(window) = windows.get(next.fetch_add(1, Ordering::Relaxed)) {
            model.embed(window, Some(options.clone()));
        }
    };
    thread::scope(|scope| {
        (0..thread::available_parallelism().unwrap().get()).for_each(|_| drop(scope.spawn(work)))
    });
    start.elapsed().as_secs_f64() * 1000.0
}
