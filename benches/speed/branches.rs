//! The first read after switching to a branch that adds ten files to a log of 20,000.
//!
//! No model is loaded, since its time would hide the cost of the switch.

use std::thread;
use std::time::Duration;

use serde_json::json;

use crate::harness::{Prose, Repo, json, output, report, timed};

const FILES: usize = 20_000;
const ADDED: usize = 10;
const RUNS: usize = 15;

/// A folder of the log is read again until its time is this old.
const SETTLING: Duration = Duration::from_millis(2100);

pub fn run() -> bool {
    let (repo, mut prose) = (Repo::new(), Prose::new(5));
    let engmem = |args: &[&str]| {
        let mut command = repo.engmem(args);
        command.env("ENGMEM_MODEL", "none");
        command
    };
    let mut publish = |name: &str, count: usize| {
        let row =
            |id| format!("{}\n", json!({ "id": format!("{name}-{id}"), "text": prose.sentence() }));
        repo.write(".git/notes.jsonl", &(0..count).map(row).collect::<String>());
        // Another store writes the log, so that its events are news to the one that is measured.
        json(&mut engmem(&["--db", ".git/author.db", "import", ".git/notes.jsonl"]));
        let synced = json(&mut engmem(&["--db", ".git/author.db", "sync"]));
        assert_eq!(synced["written"].as_array().unwrap().len(), count);
        repo.commit();
    };
    let switch = |args: &[&str]| output(&mut repo.git(&[&["switch", "-q"], args].concat()));
    switch(&["-c", "main"]);
    publish("main", FILES);
    for run in 0..RUNS {
        switch(&["-c", &format!("branch{run}"), "main"]);
        publish(&format!("branch{run}"), ADDED);
    }
    let find = || timed(&mut engmem(&["find", "retry after a timeout in the worker queue"])).0;
    let mut pairs = Vec::new();
    for run in 0..RUNS {
        switch(&["main"]);
        thread::sleep(SETTLING);
        find();
        let unswitched = find();
        switch(&[&format!("branch{run}")]);
        pairs.push((find(), unswitched));
        assert_eq!(json(&mut engmem(&["stats"]))["memories"], FILES + ADDED);
    }
    report("find after a switch, 20000 log files", "with no switch", &pairs, 2.0)
}
