//! Past each limit comes a clear refusal, within a cap on memory and on processor time.

#![cfg(target_os = "linux")]

use serde_json::{Value, json};

use crate::mcp_client::Mcp;
use crate::sandbox::{Run, Sandbox};

fn capped(repo: &Sandbox, command: &str) -> Run {
    repo.shell(&format!("ulimit -d 2000000 -t 30; {command}"))
}

#[test]
fn what_is_too_large_is_refused() {
    let repo = Sandbox::new();
    repo.store("One.", &[]);
    repo.write("a.rs", "let a = 1;\n".repeat(30_000));
    repo.write("huge.rs", "let a = 1;\n".repeat(900_000));
    repo.write("deep.jsonl", format!("{{\"text\": \"a\", \"tags\": {}", "[".repeat(100_000)));
    repo.write(
        "deep.md",
        format!("---\ntags: {}{}\n---\nText.\n", "[".repeat(200), "]".repeat(200)),
    );
    let laughs: String = (1..12)
        .map(|n| format!("a{n}: &a{n} [{}]\n", vec![format!("*a{}", n - 1); 9].join(", ")))
        .collect();
    repo.write("laughs.md", format!("---\na0: &a0 ha\n{laughs}---\nText.\n"));
    for (command, code, cause) in [
        ("yes words | engmem store -", 2, "too long"),
        ("yes words | head -c 300000 | engmem store -", 2, "too long"),
        ("engmem find \"$(yes words | head -c 70000)\"", 2, "too long"),
        ("engmem store x --tags $(seq -s, 101)", 2, "100"),
        ("engmem store One. --tags $(seq -s, 100); engmem store One. --tags more", 2, "100"),
        ("engmem store x $(seq -f '--cite a.rs:%g' 201)", 2, "200"),
        ("engmem store x --cite a.rs:1-30000", 2, "KiB"),
        ("engmem store x --cite huge.rs:1", 2, "MiB"),
        ("truncate -s 2G big.jsonl; engmem import big.jsonl", 1, "larger than"),
        ("truncate -s 17M big.md; engmem import big.md", 1, "larger than"),
        (
            "truncate -s 65M row.jsonl; echo { | cat - row.jsonl | tr -d '\\n' | tr '\\0' ' ' | engmem import -",
            1,
            "64 MiB",
        ),
        ("yes Plain words. | head -c 4300000 > long.md; engmem check long.md", 2, "4 MiB"),
        ("seq -s ' ' -f 'Step %g.' 10002 > line.md; engmem check line.md", 2, "line 1 has more"),
        ("engmem import deep.jsonl", 1, "recursion limit"),
        ("engmem import deep.md", 1, "nested"),
        ("engmem import laughs.md", 1, "alias"),
        ("engmem sql 'SELECT zeroblob(100000000)'", 2, "too big"),
        (
            "engmem sql 'WITH RECURSIVE n(a) AS (SELECT 1 UNION ALL SELECT a FROM n) SELECT a, hex(zeroblob(1000000)) FROM n'",
            2,
            "add a LIMIT",
        ),
    ] {
        let run = capped(&repo, command);
        assert!(run.code == code && run.stderr.contains(cause), "{command}: {run:?}");
    }
    assert_eq!(repo.sql("SELECT count(*) FROM memories"), 1);
}

#[test]
fn an_endless_query_is_stopped() {
    let endless =
        "WITH RECURSIVE n(a) AS (SELECT 1 UNION ALL SELECT a FROM n) SELECT count(*) FROM n";
    Sandbox::new()
        .shell(&format!("ulimit -d 2000000 -t 60; engmem sql '{endless}'"))
        .exits(2)
        .says("more than 30 seconds");
}

#[test]
fn a_message_that_is_too_long_is_refused_and_the_server_goes_on() {
    let repo = Sandbox::new();
    let mut server = Mcp::start(&repo);
    let reply = server.request(
        "tools/call",
        json!({ "name": "store", "arguments": { "information": "a".repeat(17 << 20) } }),
    );
    assert!(reply["error"]["message"].is_string(), "{reply}");
    server.store("A short one.");
}

#[test]
fn a_walk_along_links_stops_and_says_so() {
    let repo = Sandbox::new();
    (0..10_010).for_each(|n| {
        repo.write(
            &format!("notes/n{n}.md"),
            format!("Note {n}, which leads on to [[n{}]] at last.\n", n + 1),
        )
    });
    repo.ok(&["import", "notes", "--no-auto-cite"]);
    let graph: Value = capped(&repo, "engmem graph n0 --json").exits(0).json();
    assert_eq!(
        (graph["nodes"].as_array().unwrap().len(), &graph["truncated"]),
        (10_000, &json!(true))
    );
}
