//! Everyday reads in a store whose code has moved on, with an edit before each, beside `git status`.
//!
//! Of the cited files, one in ten has been edited, one in ten deleted and one in twenty renamed.

use std::fs::{self, File};
use std::process::Command;
use std::time::Instant;

use serde_json::json;

use crate::harness::{LINES_PER_FUNCTION, Prose, Repo, json, median, report, timed};

/// At the smaller size.
const FILES: usize = 10_000;
const MEMORIES: usize = 1000;
const RUNS: usize = 11;

/// Two files in five are code, as in a repository with its documents and assets.
const ENDINGS: [&str; 5] = ["rs", "md", "js", "txt", "png"];

fn path(file: usize) -> String {
    let ending = ENDINGS[file % ENDINGS.len()];
    format!("area{}/part{}/file{file}.{ending}", file / 500, file / 10)
}

fn cited_path(memory: usize) -> String {
    path(memory * (FILES / MEMORIES))
}

/// Made-up code with a setting of its own, which a memory can state.
fn source(file: usize, prose: &mut Prose) -> String {
    let functions = prose.source_file();
    let functions = functions.lines().take(3 * LINES_PER_FUNCTION).collect::<Vec<_>>().join("\n");
    format!("const LIMIT_OF_{file}: usize = 4096;\n\n{functions}\n")
}

pub fn lived_in(scale: usize) -> Repo {
    let (repo, mut prose) = (Repo::new(), Prose::new(6));
    (0..FILES * scale).for_each(|file| repo.write(&path(file), &source(file, &mut prose)));
    repo.commit();
    let row = |id: usize| {
        let (file, path) = (id * (FILES / MEMORIES), cited_path(id));
        let text = format!("LIMIT_OF_{file} is 4096, since {}", prose.sentence());
        let place = if id % 3 == 2 { path } else { format!("{path}:1-6") };
        format!("{}\n", json!({ "id": id, "text": text, "citations": [place] }))
    };
    repo.write(".git/notes.jsonl", &(0..MEMORIES * scale).map(row).collect::<String>());
    json(&mut repo.engmem(&["import", ".git/notes.jsonl"]));
    for id in 0..MEMORIES * scale {
        let file = repo.path().join(cited_path(id));
        match id % 20 {
            0 | 10 => fs::remove_file(file),
            1 | 11 => fs::write(&file, fs::read_to_string(&file).unwrap().replace("4096", "8192")),
            2 => fs::rename(&file, file.with_file_name(format!("renamed{id}.rs"))),
            _ => Ok(()),
        }
        .unwrap();
    }
    repo.commit();
    json(&mut repo.engmem(&["recompute"]));
    repo
}

/// Pairs of the command's time and that of `git status`. Its answer must hold `wanted`.
fn beside_status(repo: &Repo, command: impl Fn() -> Command, wanted: &str) -> Vec<(f64, f64)> {
    let pair = |run: usize| {
        for edited in [path(5), "untracked.rs".into()] {
            repo.write(&edited, &format!("fn scratch() -> usize {{\n    {run}\n}}\n"));
        }
        let status = timed(&mut repo.git(&["status", "--porcelain"])).0;
        let (mut command, start) = (command(), Instant::now());
        let answer = command.output().unwrap().stdout;
        let milliseconds = start.elapsed().as_secs_f64() * 1000.0;
        assert!(String::from_utf8_lossy(&answer).contains(wanted), "{command:?}");
        (milliseconds, status)
    };
    (0..RUNS).map(pair).collect()
}

pub fn run() -> bool {
    let (mut is_met, mut health) = (true, Vec::new());
    for scale in [1, 10] {
        let repo = lived_in(scale);
        let name = |what: &str| format!("{what}, {} lived-in memories", MEMORIES * scale);
        // The cited file is gone, so the whole repository bears on the answer.
        let input = json!({ "file_path": repo.path().join(cited_path(10)) });
        let event = json!({ "cwd": repo.path(), "hook_event_name": "PreToolUse", "tool_name": "Read", "tool_input": input });
        repo.write(".git/event.json", &event.to_string());
        let hook = || {
            let mut command = repo.engmem(&["hook", "claude"]);
            command.stdin(File::open(repo.path().join(".git/event.json")).unwrap());
            command
        };
        is_met &=
            report(&name("file hook"), "git status", &beside_status(&repo, hook, "outdated"), 1.5);
        let find = || repo.engmem(&["find", "why is LIMIT_OF_100 what it is"]);
        is_met &= report(&name("find"), "git status", &beside_status(&repo, find, "missing"), 3.0);
        let pairs = beside_status(&repo, || repo.engmem(&["health"]), "missing");
        is_met &= report(&name("health"), "git status", &pairs, 10.0);
        health.push(median(pairs.iter().map(|pair| pair.0)));
    }
    report("health at ten times the size", "at the smaller", &[(health[1], health[0])], 12.0)
        && is_met
}
