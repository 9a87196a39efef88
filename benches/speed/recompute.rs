//! `recompute` on 100,000 memories beside 10,000, with a `store` running meanwhile.

use std::process::Stdio;
use std::thread;
use std::time::{Duration, Instant};

use serde_json::{Value, json};

use crate::harness::{Prose, Repo, json, output, peak_megabytes, report};

const FILES: usize = 200;
const RUNS: usize = 3;
const BAR: f64 = 12.0;
const MAX_MEGABYTES: usize = 300;

pub fn run() -> bool {
    let (small, large) = (store_of(10_000), store_of(100_000));
    let runs: Vec<_> = (1..=RUNS).map(|day| (measure(&large, day), measure(&small, day))).collect();
    let pairs: Vec<_> = runs.iter().map(|(large, small)| (large.0, small.0)).collect();
    let peak = runs.iter().map(|(large, _)| large.1).max().unwrap();
    println!("recompute, peak memory: {peak} MB (0 where it cannot be read), bar {MAX_MEGABYTES}");
    report("recompute of 100,000", "of 10,000", &pairs, BAR) && peak < MAX_MEGABYTES
}

/// One memory in ten cites a line, and every file has been edited since.
fn store_of(memories: usize) -> Repo {
    let (repo, mut prose) = (Repo::new(), Prose::new(3));
    let texts: Vec<String> =
        (0..FILES).map(|_| (0..50).map(|_| prose.sentence() + "\n").collect()).collect();
    let commit = |heading: &str| {
        texts.iter().enumerate().for_each(|(file, text)| {
            repo.write(&format!("docs/{file}.txt"), &format!("{heading}{text}"))
        });
        output(&mut repo.git(&["add", "-A"]));
        output(&mut repo.git(&["commit", "-qm", "Change"]));
    };
    commit("");
    let row = |id: usize| {
        let citations = Vec::from_iter(
            id.is_multiple_of(10)
                .then(|| format!("docs/{}.txt:{}", id / 10 % FILES, id / 10 / FILES + 1)),
        );
        format!("{}\n", json!({ "id": id, "text": prose.note(), "citations": citations }))
    };
    repo.write(".git/notes.jsonl", &(0..memories).map(row).collect::<String>());
    assert_eq!(
        json(repo.engmem(&["import", ".git/notes.jsonl"]).env("ENGMEM_MODEL", "none"))["imported"],
        memories
    );
    commit("A heading\n");
    repo
}

/// Milliseconds, and peak megabytes.
fn measure(repo: &Repo, day: usize) -> (f64, usize) {
    let start = Instant::now();
    let mut command = repo.engmem(&["recompute"]);
    let mut run = command
        .env("ENGMEM_MODEL", "none")
        .env("ENGMEM_NOW", format!("2100-01-{day:02}"))
        .stdout(Stdio::piped())
        .spawn()
        .unwrap();
    let mut peak = 0;
    thread::sleep(Duration::from_millis(100));
    assert!(json(repo.engmem(&["store", &format!("Beside run {day}")]).env("ENGMEM_MODEL", "none"))["id"].is_string());
    while run.try_wait().unwrap().is_none() {
        peak = peak.max(peak_megabytes(run.id()));
        thread::sleep(Duration::from_millis(5));
    }
    let elapsed = start.elapsed().as_secs_f64() * 1000.0;
    let report: Value = serde_json::from_slice(&run.wait_with_output().unwrap().stdout).unwrap();
    assert!(
        report["citations"].as_u64() >= Some(1000) && report["warnings"] == json!([]),
        "{report}"
    );
    (elapsed, peak)
}
