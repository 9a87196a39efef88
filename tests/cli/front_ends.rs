//! The command line, MCP, the hook and the page give one answer to one question.

use regex::Regex;
use serde_json::{Value, json};

use crate::mcp_client::Mcp;
use crate::sandbox::{Sandbox, column};
use crate::trust::with_everything_due;
use crate::ui_client::Ui;

/// The memories on a page, in order.
fn ids_on(page: &str) -> Vec<String> {
    let link = Regex::new(r#"<a class="id"[^>]*id=(mem_\w+)""#).unwrap();
    link.captures_iter(page).map(|found| found[1].to_owned()).collect()
}

fn with_notes_on_code() -> Sandbox {
    let repo = Sandbox::new();
    for path in ["src/pool.rs", "src/pool.md", "src/net/tls.rs", "lib/pool.py"] {
        repo.write(path, format!("// {path}\nlimit = {}\n", path.len()));
    }
    repo.commit();
    repo.store(
        "The pool has a limit.",
        &["--cite", "src/pool.rs:2", "--kind", "lesson", "--tags", "db"],
    );
    repo.store("The pool limit is documented.", &["--cite", "src/pool.md", "--tags", "db,docs"]);
    repo.store("A pool of sockets.", &["--cite", "src/net", "--kind", "decision"]);
    let later = repo.at("2026-02-01");
    later.store("Pool the handshakes, up to a limit.", &["--cite", "src/net/tls.rs:2", "--draft"]);
    later.store(
        "The old pool has no limit at all.",
        &["--cite", "lib/pool.py:2", "--kind", "lesson"],
    );
    later.write("lib/pool.py", "// lib/pool.py\nlimit = 12\n");
    later
}

#[test]
fn one_search_gives_the_same_memories_in_the_same_order() {
    let repo = with_notes_on_code();
    let (ui, mut mcp) = (Ui::start(&repo), Mcp::start(&repo));
    for (filter, count) in [
        (&[][..], 5),
        (&[("tag", "db,docs")], 1),
        (&[("kind", "lesson,decision")], 3),
        (&[("status", "stale")], 1),
        (&[("status", "draft"), ("path", "src")], 1),
        (&[("path", "src/*.rs")], 1),
        (&[("path", "src/**/*.rs")], 3),
        (&[("path", "src/pool.rs:2")], 1),
        (&[("as_of", "2 weeks ago")], 3),
        (&[("known_at", "2026-01-15"), ("kind", "lesson")], 1),
    ] {
        let flags: Vec<_> = filter
            .iter()
            .map(|(name, value)| format!("--{}={value}", name.replace('_', "-")))
            .collect();
        let typed = repo.find("pool limit", &flags.iter().map(String::as_str).collect::<Vec<_>>());
        assert_eq!(typed.len(), count, "{filter:?}");

        let mut arguments = json!({ "query": "pool limit" });
        for (name, value) in filter {
            arguments[name.replace("tag", "tags")] = json!(value);
        }
        assert_eq!(column(&mcp.call("find", arguments)["results"], "id"), typed, "{filter:?}");

        let page = ui
            .get(&format!("/search?q=pool+limit&{}", serde_urlencoded::to_string(filter).unwrap()));
        assert_eq!(ids_on(&page), typed, "{filter:?}");
    }
}

#[test]
fn every_lookup_by_code_knows_patterns() {
    let repo = with_notes_on_code();
    let mut mcp = Mcp::start(&repo);
    for (place, count) in
        [("src/**/*.rs", 3), ("**/pool.{md,py}", 3), ("src/*.md", 1), ("src/net/tls.rs", 2)]
    {
        let typed = column(&repo.json(&["for-path", place])["results"], "id");
        assert_eq!(typed.len(), count, "{place}");
        assert_eq!(
            column(&mcp.call("get_relevant_memory", json!({ "scope": [place] }))["records"], "id"),
            typed
        );
        assert_eq!(repo.json(&["context", place])["memories"], json!(typed));
    }
}

/// The inbox's memories, over all its pages.
fn inbox(repo: &Sandbox) -> Vec<String> {
    let ui = Ui::start(repo);
    let pages = (1..).map(|page| ids_on(&ui.get(&format!("/?page={page}"))));
    pages.take_while(|ids| !ids.is_empty()).flatten().collect()
}

#[test]
fn due_and_the_inbox_are_one_queue() {
    let repo = with_everything_due();
    let due = repo.json(&["due"])["results"].take();
    assert_eq!(column(&due, "reason").last().unwrap(), "decayed");
    assert_eq!(inbox(&repo), column(&due, "id"));
}

#[test]
fn they_agree_where_the_inbox_goes_by_earlier_checks() {
    let repo = Sandbox::new().at("2026-06-01");
    let code = |value: &dyn Fn(usize) -> usize| {
        (0..320).map(|n| format!("limit_{n} = {}\n", value(n))).collect::<String>()
    };
    repo.write("limits.py", code(&|n| n));
    // Age, validations, retrievals and the share of broken citations each move a memory's place.
    repo.import((0..160).map(|n| {
        let citations = [format!("limits.py:{}", n + 1), format!("limits.py:{}", n + 161)];
        let (severity, written) = (["low", "medium", "high"][n % 3], format!("2026-0{}-1{}", n % 5 + 1, n % 7));
        json!({ "id": n, "text": format!("Note n{n}."), "citations": citations, "severity": severity, "created_at": written })
    }));
    for day in ["2026-06-02", "2026-06-03"] {
        repo.at(day).ok(&["validate", "4", "8", "12"]);
        repo.at(day).find("n16 n20 n1", &[]);
    }
    repo.write(
        "limits.py",
        code(&|n| if n % 4 == 0 && (n < 160 || n % 8 == 0) { n + 1000 } else { n }),
    );
    let repo = repo.at("2026-06-20");
    let due = repo.json(&["due"])["results"].take();
    let rank = |each: &Value| {
        let severity = ["low", "medium", "high"].iter().position(|word| each["severity"] == *word);
        (each["reason"] == "stale", severity, each["decay"].as_f64())
    };
    let ranks: Vec<_> = due.as_array().unwrap().iter().map(rank).collect();
    assert!(ranks.len() >= 40 && ranks.is_sorted_by(|a, b| a >= b), "{ranks:?}");
    assert_eq!(inbox(&repo), column(&due, "id"));
}

#[test]
fn the_terminal_and_the_page_use_the_same_words() {
    let repo = Sandbox::new();
    let id = repo.store("From next year.", &["--draft", "--valid-from", "2027-01-01"]);
    let page = Ui::start(&repo).get(&format!("/memory?id={id}"));
    for shown in [repo.ok(&["show", &id]), repo.ok(&["list", "--status", "draft"]), page] {
        assert!(shown.contains("unreviewed") && shown.contains("not in force"), "{shown}");
    }
}

#[test]
fn a_damaged_log_is_reported_everywhere_and_to_a_session_once() {
    let repo = with_notes_on_code();
    repo.write(".engmem/log/00/<b>.json", "{");
    repo.run(&["list"]).exits(0).says("was set aside");
    assert!(Mcp::start(&repo).text("find", json!({ "query": "pool" })).0.contains("was set aside"));
    assert!(Ui::start(&repo).get("/").contains("was set aside"));
    let event = json!({ "session_id": "s", "hook_event_name": "PostToolUse", "tool_name": "Read", "tool_input": { "file_path": "other.rs" } });
    let hook = || repo.pipe(&["hook", "claude"], event.to_string()).exits(0).stdout;
    let first = hook();
    assert!(first.contains("was set aside") && !first.contains("<b>"), "{first}");
    assert_eq!(hook(), "");
}
