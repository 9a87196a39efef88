//! `audit` of 10,000 memories, beside one of 1,000.

use serde_json::json;

use crate::harness::{Prose, Repo, json, report, timed};

pub fn run() -> bool {
    let mut prose = Prose::new(5);
    let [large, small] = [10_000, 1000].map(|count| {
        let repo = Repo::new();
        (0..count / 100)
            .for_each(|file| repo.write(&format!("src/file{file}.rs"), &prose.source_file()));
        repo.commit();
        let row = |id: usize| {
            let cited = Vec::from_iter(
                id.is_multiple_of(10).then(|| format!("src/file{}.rs:{}", id / 100, id % 100 + 2)),
            );
            let text = if id % 50 == 1 { "A duplicate.".into() } else { prose.note() };
            format!(
                "{}\n",
                json!({ "id": id, "text": text, "citations": cited, "created_at": "2026-01-01" })
            )
        };
        repo.write(".git/notes.jsonl", &(0..count).map(row).collect::<String>());
        json(repo.engmem(&["import", ".git/notes.jsonl"]).env("ENGMEM_MODEL", "none"));
        repo
    });
    let time = |repo: &Repo| timed(&mut repo.engmem(&["audit", "--out", ".git/audit"])).0;
    let pairs: Vec<_> = (0..7).map(|_| (time(&large), time(&small))).collect();
    report("audit of 10,000", "of 1,000", &pairs, 12.0)
}
