//! A file hook and a prompt hook that bring three memories among 5,000, beside a `show` and a `find`.

use std::fs::File;
use std::time::Instant;

use serde_json::{Value, json};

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
    let texts: Vec<_> = (0..MEMORIES).map(|_| prose.sentence()).collect();
    let row = |(id, text): (usize, &String)| {
        let place = format!("{}:{}-{}", path(id / 3), id % 3 * 30 + 2, id % 3 * 30 + 6);
        format!("{}\n", json!({ "id": format!("n{id}"), "text": text, "citations": [place] }))
    };
    repo.write(".git/notes.jsonl", &texts.iter().enumerate().map(row).collect::<String>());
    json(&mut repo.engmem(&["import", ".git/notes.jsonl"]));

    let (mut shows, mut finds, mut prompts) = (Vec::new(), Vec::new(), Vec::new());
    for run in 0..RUNS {
        let input = json!({ "file_path": repo.path().join(path(7)) });
        let read =
            json!({ "hook_event_name": "PreToolUse", "tool_name": "Read", "tool_input": input });
        let (hook, notes) = timed_hook(&repo, run, read);
        assert_eq!(notes, 3);
        shows.push((hook, timed(&mut repo.engmem(&["show", "n21"])).0));

        let task = &texts[100 + run];
        let typed = json!({ "hook_event_name": "UserPromptSubmit", "prompt": task });
        let (prompt, notes) = timed_hook(&repo, run, typed);
        assert!(notes > 0);
        let find = timed(&mut repo.engmem(&["find", task])).0;
        finds.push((hook, find));
        prompts.push((prompt, find));
    }
    report("file hook among 5000", "show", &shows, 1.5)
        & report("the same", "find", &finds, 0.5)
        & report("prompt hook", "find", &prompts, 1.2)
}

/// Its milliseconds, and how many notes it brought.
fn timed_hook(repo: &Repo, session: usize, mut event: Value) -> (f64, usize) {
    (event["session_id"], event["cwd"]) = (format!("s{session}").into(), json!(repo.path()));
    repo.write(".git/event.json", &event.to_string());
    let (event, start) = (File::open(repo.path().join(".git/event.json")).unwrap(), Instant::now());
    let reply = repo.engmem(&["hook", "claude"]).stdin(event).output().unwrap().stdout;
    let milliseconds = start.elapsed().as_secs_f64() * 1000.0;
    (milliseconds, String::from_utf8(reply).unwrap().matches("supported").count())
}
