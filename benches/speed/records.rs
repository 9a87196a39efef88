//! Following one line in a JSON file of identical records, at two sizes.

use std::fs;

use crate::harness::{Repo, json, report, timed};

const RUNS: usize = 5;

fn with_records(count: usize) -> Repo {
    let (repo, record) = (Repo::new(), "  {\n    \"on\": 1\n  },\n");
    let records = record.repeat(count);
    repo.write("data.json", &format!("[\n{records}  {{}}\n]\n"));
    repo.commit();
    let place = format!("data.json:{}", count / 2 * 3 + 3);
    json(repo.engmem(&["store", "This one is on.", "--cite", &place]).env("ENGMEM_MODEL", "none"));
    repo.write("data.json", &format!("[\n  {{ \"first\": 2 }},\n{records}  {{}}\n]\n"));
    repo
}

pub fn run() -> bool {
    let repos = [80_000, 8000].map(with_records);
    let follow = |repo: &Repo| {
        let _ = fs::remove_file(repo.path().join(".git/engmem/memory.db.cache"));
        let (milliseconds, printed) = timed(&mut repo.engmem(&["list"]));
        assert!(String::from_utf8_lossy(&printed).contains("\"moved\""));
        milliseconds
    };
    let pairs: Vec<_> = (0..RUNS).map(|_| (follow(&repos[0]), follow(&repos[1]))).collect();
    report("a line among 80000 identical records", "among 8000", &pairs, 15.0)
}
