//! A file hook that brings three memories among 5,000, beside a `show` and a `find`.

use std::fs::File;
use std::time::Instant;

use serde_json::json;

use crate::harness::{Prose, Repo, json, report, timed};

const FILES: usize = 1667;
const MEMORIES: usize = 5000;
const RUNS: usize = 101;

pub fn run() -> bool {
    let (repo, mut prose) = (Repo::new(), Prose::new(4));
    let path = |file: usize| format!("src/area{}/file{file}.rs", file % 40);
    for file in 0..FILES {
        repo.write(&path(file), &prose.source_file());
    }
    repo.commit();
    let mut row = |id: usize| {
        let place = format!("{}:{}-{}", path(id / 3), id % 3 * 30 + 2, id % 3 * 30 + 6);
        format!(
            "{}\n",
            json!({ "id": format!("n{id}"), "text": prose.sentence(), "citations": [place] })
        )
    };
    repo.write(".git/notes.jsonl", &(0..MEMORIES).map(&mut row).collect::<String>());
    json(&mut repo.engmem(&["import", ".git/notes.jsonl"]));

    let (mut shows, mut finds) = (Vec::new(), Vec::new());
    for run in 0..RUNS {
        let input = json!({ "file_path": repo.path().join(path(7)) });
        let event = json!({ "session_id": format!("s{run}"), "cwd": repo.path(), "hook_event_name": "PreToolUse", "tool_name": "Read", "tool_input": input });
        repo.write(".git/event.json", &event.to_string());
        let (event, start) =
            (File::open(repo.path().join(".git/event.json")).unwrap(), Instant::now());
        let reply = repo.engmem(&["hook", "claude"]).stdin(event).output().unwrap().stdout;
        let hook = start.elapsed().as_secs_f64() * 1000.0;
        assert_eq!(String::from_utf8(reply).unwrap().matches("supported").count(), 3);
        shows.push((hook, timed(&mut repo.engmem(&["show", "n21"])).0));
        if run % 5 == 0 {
            finds.push((hook, timed(&mut repo.engmem(&["find", &prose.sentence()])).0));
        }
    }
    report("file hook among 5000", "show", &shows, 1.5) & report("the same", "find", &finds, 0.5)
}
