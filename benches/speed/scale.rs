//! Every everyday command at 1,000, 10,000 and 100,000 memories, of which one in ten cites code.
//! Embedding the largest store takes most of the time.

use std::collections::HashMap;
use std::fs::File;
use std::io::{BufRead, BufReader, Write};
use std::process::{Child, ChildStdout, Stdio};
use std::time::Instant;

use engmem::internal::Workload;
use rusqlite::Connection;
use serde_json::{Value, json};

use crate::harness::{
    Corpus, Prose, Repo, json, median, model, peak_megabytes, report, timed, watched,
};

const SIZES: [usize; 3] = [1000, 10_000, 100_000];
const RUNS: usize = 15;
const AGREEMENT_BAR: f64 = 0.97;

pub fn run() -> bool {
    let corpus = Corpus::of(SIZES[2]);
    let repos = SIZES.map(|size| measure(&corpus, size));
    let mut servers = [&repos[0], &repos[1], &repos[2]].map(Server::start);
    let times: Vec<[f64; 3]> = corpus
        .queries
        .iter()
        .map(|query| [0, 1, 2].map(|size| servers[size].find(query)))
        .collect();
    for (size, server) in servers.iter().enumerate() {
        let time = median(times.iter().map(|times| times[size]));
        println!(
            "{} memories: warm find {time:.1} ms, {} MB",
            SIZES[size],
            peak_megabytes(server.process.id())
        );
    }
    drop(servers);
    let pairs: Vec<_> = times.iter().map(|times| (times[2], times[1])).collect();
    let agreement = agreement_with_exact_scan(&repos[2], &corpus.queries);
    println!(
        "top ten by meaning among 100,000 that an exact scan agrees with: {agreement:.3}, bar {AGREEMENT_BAR}"
    );
    report("warm find among 100,000", "among 10,000", &pairs, 4.0) && agreement >= AGREEMENT_BAR
}

fn measure(corpus: &Corpus, size: usize) -> Repo {
    let (repo, mut prose, path) =
        (Repo::new(), Prose::new(7), |file: usize| format!("src/file{file}.rs"));
    (0..size / 100).for_each(|file| repo.write(&path(file), &prose.source_file()));
    repo.commit();
    let row = |(id, text): (usize, &String)| {
        let cited = Vec::from_iter(
            id.is_multiple_of(10).then(|| format!("{}:{}", path(id / 100), id % 100 + 2)),
        );
        format!("{}\n", json!({ "id": id, "text": text, "citations": cited }))
    };
    repo.write(
        ".git/notes.jsonl",
        &corpus.notes.iter().take(size).enumerate().map(row).collect::<String>(),
    );
    let show = |name: &str, (time, peak): (f64, usize)| {
        println!("{size} memories: {name} {time:.0} ms, {peak} MB")
    };
    show("import", watched(&mut repo.engmem(&["import", ".git/notes.jsonl", "--no-auto-cite"])));
    for command in ["health", "recompute"] {
        show(command, watched(&mut repo.engmem(&[command])));
    }
    let hook = |run: usize| {
        let input = json!({ "file_path": repo.path().join(path(7)) });
        let event = json!({ "session_id": format!("s{run}"), "hook_event_name": "PreToolUse", "tool_name": "Read", "tool_input": input });
        repo.write(".git/event.json", &event.to_string());
        let (event, start) =
            (File::open(repo.path().join(".git/event.json")).unwrap(), Instant::now());
        assert!(!repo.engmem(&["hook", "claude"]).stdin(event).output().unwrap().stdout.is_empty());
        start.elapsed().as_secs_f64() * 1000.0
    };
    let each_query = |command| {
        median(
            corpus
                .queries
                .iter()
                .take(RUNS)
                .map(|query| timed(&mut repo.engmem(&[command, query])).0),
        )
    };
    let megabytes = json(&mut repo.engmem(&["stats"]))["bytes"].as_u64().unwrap() / 1_000_000;
    let (hook, find, store) =
        (median((0..RUNS).map(hook)), each_query("find"), each_query("store"));
    println!(
        "{size} memories: hook {hook:.0} ms; cold find {find:.0} ms; store {store:.0} ms; file {megabytes} MB"
    );
    repo
}

struct Server {
    process: Child,
    replies: BufReader<ChildStdout>,
}

impl Server {
    fn start(repo: &Repo) -> Self {
        let mut process =
            repo.engmem(&["mcp"]).stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
        let mut server = Self { replies: BufReader::new(process.stdout.take().unwrap()), process };
        server.ask("initialize", json!({ "protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": { "name": "bench", "version": "1" } }));
        server.send(json!({ "jsonrpc": "2.0", "method": "notifications/initialized" }));
        server
    }

    fn send(&mut self, message: Value) {
        self.process.stdin.as_mut().unwrap().write_all(format!("{message}\n").as_bytes()).unwrap();
    }

    fn ask(&mut self, method: &str, params: Value) -> String {
        self.send(json!({ "jsonrpc": "2.0", "id": 1, "method": method, "params": params }));
        (&mut self.replies).lines().next().unwrap().unwrap()
    }

    fn find(&mut self, query: &str) -> f64 {
        let start = Instant::now();
        let reply = self.ask(
            "tools/call",
            json!({ "name": "find", "arguments": { "query": query, "limit": 10 } }),
        );
        assert!(reply.contains("mem_") && !reply.contains("keywords only"), "{reply}");
        start.elapsed().as_secs_f64() * 1000.0
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        self.process.wait().unwrap();
    }
}

/// It empties the text index, so that `find` goes by meaning alone.
fn agreement_with_exact_scan(repo: &Repo, queries: &[String]) -> f64 {
    let store = Connection::open(repo.path().join(".git/engmem/memory.db")).unwrap();
    store.execute("DELETE FROM memory_text", []).unwrap();
    let mut rows = store.prepare("SELECT m.id, iif(start_byte, 0.8, 1.0), vector FROM passages JOIN memories AS m ON key = memory_key").unwrap();
    let passages: Vec<(String, f32, Vec<u8>)> =
        rows.query_map([], |row| row.try_into()).unwrap().map(Result::unwrap).collect();
    let model = model(Workload::Sustained);
    let agreeing = |query: &String| {
        let (vector, mut exact) = (model.embed_query(query).unwrap(), HashMap::<&str, f32>::new());
        for (id, weight, bytes) in &passages {
            let numbers = || bytes.iter().map(|byte| f32::from(byte.cast_signed()));
            let dot = numbers().zip(&vector).map(|(own, other)| own * other).sum::<f32>()
                / numbers().map(|own| own * own).sum::<f32>().sqrt();
            let nearness = weight * model.manifest.scale().nearness(dot.into()) as f32;
            exact.entry(id).and_modify(|best| *best = best.max(nearness)).or_insert(nearness);
        }
        let tenth = *exact
            .values()
            .copied()
            .collect::<Vec<_>>()
            .select_nth_unstable_by(9, |a, b| b.total_cmp(a))
            .1;
        let found = json(&mut repo.engmem(&["find", query, "--no-record"]));
        // Notes with the same text tie, and any of them will do.
        found["results"]
            .as_array()
            .unwrap()
            .iter()
            .filter(|hit| exact[hit["id"].as_str().unwrap()] >= tenth)
            .count()
    };
    queries.iter().map(agreeing).sum::<usize>() as f64 / (10 * queries.len()) as f64
}
