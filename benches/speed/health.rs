//! `health` over 1,000 citations in 5,000 files, beside one `git grep` of those files.

use std::fs;

use serde_json::{Value, json};

use crate::harness::{
    FUNCTIONS_PER_FILE, LINES_PER_FUNCTION, Prose, Repo, json, output, report, timed,
};

const FILES: usize = 5000;
const CITATIONS: usize = 1000;
const RUNS: usize = 11;

pub fn run() -> bool {
    let (repo, mut prose) = (Repo::new(), Prose::new(2));
    let path = |file: usize| format!("src/area{}/part{}/file{file}.rs", file % 10, file % 97);
    for file in 0..FILES {
        repo.write(&path(file), &prose.source_file());
    }
    repo.commit();
    let row = |id: usize| {
        let first = id % FUNCTIONS_PER_FILE * LINES_PER_FUNCTION + 1;
        let place = format!(
            "{}:{first}-{}",
            path(id * (FILES / CITATIONS)),
            first + id % (LINES_PER_FUNCTION - 1)
        );
        format!("{}\n", json!({ "id": id, "text": prose.sentence(), "citations": [place] }))
    };
    repo.write(".git/notes.jsonl", &(0..CITATIONS).map(row).collect::<String>());
    json(
        repo.engmem(&["import", ".git/notes.jsonl", "--db", ".git/unchecked.db"])
            .env("ENGMEM_MODEL", "none"),
    );

    let measure = |name: &str, bar: f64| {
        let pair = |_| {
            // A fresh copy has no stored verdicts, and no cache.
            let _ = fs::remove_file(repo.path().join(".git/run.db.cache"));
            fs::copy(repo.path().join(".git/unchecked.db"), repo.path().join(".git/run.db"))
                .unwrap();
            let (health, printed) = timed(&mut repo.engmem(&["health", "--db", ".git/run.db"]));
            assert_eq!(
                serde_json::from_slice::<Value>(&printed).unwrap()["summary"]["healthy"],
                CITATIONS
            );
            (health, timed(&mut repo.git(&["grep", "-c", "-F", "nowhere_to_be_found"])).0)
        };
        report(name, "git grep", &(0..RUNS).map(pair).collect::<Vec<_>>(), bar)
    };
    let in_place = measure("health, first run", 5.0);
    output(&mut repo.git(&["mv", "src", "lib"]));
    measure("health, every cited file renamed", 20.0) && in_place
}
