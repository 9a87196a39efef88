//! The MCP server's protocol, and the tools that store and find.

use std::fs;
use std::time::Duration;

use serde_json::{Value, json};

use crate::mcp_client::Mcp;
use crate::model::{Manner, with_hub};
use crate::sandbox::{Sandbox, column};
use crate::tracking::{AUTH, with_cited_buffer};

const QUERY: &str = "query_engineering_memory";
const MANAGE: &str = "manage_engineering_memory";

#[test]
fn the_schemas_are_small_and_flat() {
    let listed = Mcp::start(&Sandbox::new()).request("tools/list", json!({}));
    assert!(listed.to_string().len() < 8000);
    let tools = listed["result"]["tools"].as_array().unwrap();
    assert_eq!(tools.len(), 9);
    for schema in tools.iter().map(|tool| &tool["inputSchema"]) {
        assert!(schema["type"] == "object" && schema["properties"]["root"].is_object());
        assert!(
            !["oneOf", "anyOf", "allOf", "$ref"]
                .iter()
                .any(|word| schema.to_string().contains(word))
        );
        for field in schema["properties"].as_object().unwrap().values() {
            let kind = field["type"].as_str().unwrap();
            assert!(
                kind != "object" && (kind == "array") == (field["items"]["type"] == "string"),
                "{field}"
            );
        }
    }
}

#[test]
fn a_probe_and_an_early_notification_do_not_end_the_handshake() {
    let repo = Sandbox::new();
    let mut server = Mcp::spawn(&repo);
    assert!(server.request("server/discover", json!({}))["error"].is_object());
    let meta = json!({ "io.modelcontextprotocol/protocolVersion": "2026-07-28", "io.modelcontextprotocol/clientCapabilities": {} });
    assert!(server.request("server/discover", json!({ "_meta": meta }))["result"].is_object());
    server.send(json!({ "method": "notifications/roots/list_changed" }));
    assert!(server.greeted("robot").request("tools/list", json!({}))["result"]["tools"].is_array());
}

#[test]
fn it_ends_with_its_input_and_keeps_what_it_wrote() {
    let repo = Sandbox::new();
    assert_eq!(repo.ok(&["mcp"]), "");
    let mut server = Mcp::start(&repo);
    let id = server.store("Acknowledged.");
    let lock = rusqlite::Connection::open(repo.db()).unwrap();
    lock.execute_batch("BEGIN IMMEDIATE").unwrap();
    server.send(json!({ "id": 9, "method": "tools/call", "params": { "name": "store", "arguments": { "information": "Cut off." } } }));
    assert!(server.process.wait().unwrap().success());
    drop(lock);
    assert_eq!(column(&repo.json(&["list"])["results"], "id"), [id]);
}

#[test]
fn an_agent_stores_drafts_under_its_own_name() {
    let (repo, approved) = with_cited_buffer();
    let mut server = Mcp::start(&repo);
    let cited = server.call("store", json!({ "information": "Logging out clears every session: auth.py:10.", "status": "active" }));
    assert_eq!(
        (&cited["status"], &cited["ignored_arguments"]),
        (&json!("draft"), &json!(["status"]))
    );
    let shown = repo.json(&["show", cited["id"].as_str().unwrap()]);
    assert_eq!(
        (&shown["evidence"], &shown["created_by"]["client"]),
        (&json!("source-backed"), &json!("robot"))
    );
    assert_eq!(repo.json(&["show", &server.store("A hunch.")])["evidence"], "inferred");
    assert_eq!(
        repo.sql("SELECT count(*) FROM memory_events WHERE actor_client IS NOT NULL AND shared"),
        0
    );

    let repeat = json!({ "information": "Tokens are refreshed five minutes early.", "citations": "auth.py:5", "tags": "x", "kind": "lesson" });
    assert_eq!(server.call("store", repeat)["id"], approved);
    assert_eq!(repo.json(&["show", &approved])["tags"], json!([]));
}

#[test]
fn lists_numbers_and_metadata_may_come_as_strings() {
    let repo = Sandbox::new();
    let mut server = Mcp::start(&repo);
    for (index, (name, value)) in [
        ("tags", json!(["a", "b"])),
        ("tags", json!(r#"["a","b"]"#)),
        ("tags", json!("a, b")),
        ("metadata", json!("a, b")),
        ("metadata", json!(r#"{"tags": ["a", "b"], "type": "lesson"}"#)),
        ("metadata", json!({ "tags": "a,b" })),
    ]
    .into_iter()
    .enumerate()
    {
        let stored =
            server.call("store", json!({ "information": format!("Note {index}."), name: value }));
        assert_eq!(stored["tags"], json!(["a", "b"]), "{value}");
    }
    let stored = server.call(
        "store",
        json!({ "information": "Other.", "metadata": r#"{"component": "auth", "pr": 234}"# }),
    );
    assert_eq!(stored["tags"], json!(["component:auth", "pr:234"]));
    assert_eq!(
        server.call("find", json!({ "query": "note", "limit": "4" }))["results"]
            .as_array()
            .unwrap()
            .len(),
        4
    );
    for (tool, arguments, field) in [
        ("find", json!({ "query": "a", "limit": "many" }), "limit: "),
        ("find", json!({ "query": "a", "limit": -1 }), "limit: "),
        ("find", json!({ "query": " " }), "query: "),
        ("store", json!({ "information": "a", "tags": 7 }), "tags: "),
        ("store", json!({ "information": "a", "metadata": "{\"tags\": " }), "metadata: "),
        ("store", json!({ "information": "a", "kind": "rumour" }), "kind: "),
        ("store", json!({ "information": ["a"] }), "information: "),
        ("validate", json!({ "id": "mem_abc123" }), "id: "),
        (QUERY, json!({ "mode": "for_path" }), "path: "),
        (QUERY, json!({ "mode": "guess" }), "mode: "),
        ("get_relevant_memory", json!({}), "scope, intent_id or symbols"),
    ] {
        server.refuses(tool, arguments, field);
    }
}

#[test]
fn find_ranks_as_the_command_line_does_in_little_space() {
    let repo = Sandbox::with_model();
    repo.write("src/billing/invoice.rs", "fn total() {}\n");
    for subject in ["Uploads", "Invoices", "Webhooks", "Exports", "Emails", "Imports"] {
        let statement = format!(
            "{subject} are retried three times with a growing pause. {}",
            "The provider drops one call in a hundred. ".repeat(6)
        );
        repo.store(
            &statement[..290],
            &[
                "--kind",
                "decision",
                "--tags",
                "retry,network",
                "--cite",
                "src/billing/invoice.rs:1",
            ],
        );
    }
    let (text, _) = Mcp::start(&repo)
        .text("find", json!({ "query": "why is a failed invoice retried", "limit": 5 }));
    let results = &serde_json::from_str::<Value>(&text).unwrap()["results"];
    assert_eq!(
        column(results, "id"),
        repo.find("why is a failed invoice retried", &["--limit", "5"])
    );
    assert_eq!(column(results, "corroboration_status"), ["supported"; 5]);
    assert!(text.len() < 2500, "{}", text.len());
}

#[test]
fn validating_approves_nothing_and_accepts_no_changed_code() {
    let (repo, id) = with_cited_buffer();
    let mut server = Mcp::start(&repo);
    let draft = server.store("A hunch.");
    assert_eq!(server.call("validate", json!({ "id": draft }))["status"], "draft");
    assert_eq!(server.call("validate", json!({ "id": id }))["validated_by"], "robot for Test");
    repo.write("auth.py", AUTH.replace("300", "60"));
    server.refuses("validate", json!({ "id": id, "repin": true }), "only a person");
    for action in ["approve", "reject", "archive", "forget"] {
        server.refuses(
            MANAGE,
            json!({ "action": action, "record_id": draft }),
            &format!("engmem {action} ID"),
        );
    }
    let whole = server.call(QUERY, json!({ "mode": "get", "record_id": id }));
    assert!(
        whole["corroboration_status"] == "stale"
            && whole["citations"][0]["diff"].as_str().unwrap().contains("+    buffer = 60")
    );
}

#[test]
fn a_candidate_is_short_and_a_proposal_waits_for_a_person() {
    let (repo, id) = with_cited_buffer();
    let mut server = Mcp::start(&repo);
    let candidate = |length| json!({ "action": "record_candidate", "record_type": "risk_note", "statement": "迁".repeat(length), "subject_path": "auth.py" });
    assert!(!server.call(MANAGE, candidate(300)).to_string().contains("aim for"));
    assert!(server.call(MANAGE, candidate(1000)).to_string().contains("aim for 300"));
    server.refuses(MANAGE, candidate(1001), "statement: ");

    let doubt = server.call(MANAGE, json!({ "action": "propose_contradiction", "record_id": id, "statement": "They are refreshed late." }));
    let about =
        server.call("get_relevant_memory", json!({ "scope": ["auth.py"] }))["records"][0].take();
    assert!(
        about["corroboration_status"] == "contradicted"
            && about["contradicted_by"][0]["unreviewed"] == true,
        "{about}"
    );
    repo.write("auth.py", AUTH.replace("300", "60"));
    assert_eq!(
        column(&server.call(QUERY, json!({ "mode": "stale", "path": "*.py" }))["records"], "id"),
        [&*id]
    );
    repo.ok(&["reject", doubt["id"].as_str().unwrap()]);

    let rival = server.call(MANAGE, json!({ "action": "propose_correction", "record_id": id, "statement": "Sixty seconds early." }));
    let correction = server.call(MANAGE, json!({ "action": "propose_correction", "record_id": id, "statement": "One minute early." }));
    assert_eq!(
        (&correction["citations"], &repo.json(&["show", &id])["status"]),
        (&json!(["auth.py:5"]), &json!("active"))
    );
    repo.at("2026-01-02").ok(&["approve", "--yes", correction["id"].as_str().unwrap()]);
    assert_eq!(repo.json(&["show", &id])["status"], "superseded");
    repo.run(&["approve", "--yes", rival["id"].as_str().unwrap()])
        .exits(2)
        .says("replaced already");
}

#[test]
fn each_mode_answers() {
    let (repo, id) = with_cited_buffer();
    repo.write("docs/a.md", "a\n");
    let mut server = Mcp::start(&repo);
    let draft =
        server.call("store", json!({ "information": "Nobody may call refresh twice." }))["id"]
            .as_str()
            .unwrap()
            .to_owned();
    repo.write("auth.py", AUTH.replace("300", "60"));
    let mut ids = |arguments: Value| column(&server.call(QUERY, arguments)["records"], "id");
    assert_eq!(ids(json!({ "mode": "stale" })), [&*id]);
    assert_eq!(ids(json!({ "mode": "drafts" })), [&*draft]);
    assert_eq!(ids(json!({ "mode": "for_path", "path": "*.py" })), [&*id]);
    assert_eq!(ids(json!({ "mode": "for_path", "path": "*.md" })), [""; 0]);
    assert_eq!(ids(json!({ "mode": "for_symbol", "symbol": "refresh" })), [&*id, &draft]);
    assert_eq!(
        server.call(QUERY, json!({ "mode": "for_symbol", "symbol": "refresh", "max_results": 1 }))
            ["left_out"],
        1
    );
    assert_eq!(
        server.call(QUERY, json!({ "mode": "search", "query": "twice" }))["results"][0]["unreviewed"],
        true
    );
    assert_eq!(
        server.call(QUERY, json!({ "mode": "status" }))["by_status"],
        json!({ "active": 1, "draft": 1 })
    );
    assert_eq!(
        server.call(QUERY, json!({ "mode": "coverage" }))["areas"],
        json!([{ "path": "auth.py", "files": 1, "cited_files": 1, "memories": 1, "stale": 1, "outdated": 1, "doubtful": 0 }, { "path": "docs/", "files": 1, "cited_files": 0, "memories": 0, "stale": 0, "outdated": 0, "doubtful": 0 }])
    );
}

#[test]
fn root_names_a_worktree_and_no_other_repository() {
    let (repo, _) = with_cited_buffer();
    repo.git(&["worktree", "add", "-q", "../w", "-b", "f"]);
    repo.write("../w/auth.py", AUTH.replace("300", "60"));
    let mut server = Mcp::start(&repo);
    for (root, status) in [(json!(repo.cd("../w").dir), "stale"), (json!(null), "supported")] {
        assert_eq!(
            server.call("find", json!({ "query": "tokens", "root": root }))["results"][0]["corroboration_status"],
            status
        );
    }
    server.refuses("find", json!({ "query": "tokens", "root": "nowhere" }), "root: ");
    let other = Sandbox::new();
    server.refuses(
        "store",
        json!({ "information": "a", "root": other.dir }),
        "is not in this repository",
    );
}

#[test]
fn it_sees_other_writers_new_settings_and_a_replaced_store() {
    let repo = Sandbox::new();
    let mut server = Mcp::start(&repo);
    let hits = |server: &mut Mcp| {
        server.call("find", json!({ "query": "note" }))["results"].as_array().unwrap().len()
    };
    assert_eq!(hits(&mut server), 0);
    repo.store("note A", &[]);
    let (folder, backup) = (repo.db().parent().unwrap().to_owned(), fs::read(repo.db()).unwrap());
    assert_eq!(hits(&mut server), 1);

    server.store("note that goes with the old file");
    fs::rename(&folder, repo.home().join("moved")).unwrap();
    fs::create_dir(&folder).unwrap();
    fs::write(folder.join("memory.db"), backup).unwrap();
    server.store("note B");
    assert_eq!(column(&repo.json(&["list"])["results"], "statement"), ["note B", "note A"]);

    repo.write(".engmem/config.toml", "[search]\nhide_drafts = true\n");
    assert_eq!(hits(&mut server), 1);
}

#[test]
fn idle_servers_do_not_hold_the_log_open() {
    let repo = Sandbox::new();
    repo.store("first note", &[]);
    let mut servers: Vec<Mcp> = (0..5).map(|_| Mcp::start(&repo)).collect();
    for server in &mut servers {
        drop(server.call("find", json!({ "query": "note" })));
    }
    repo.import((0..5000).map(|id| json!({ "id": id, "text": format!("note {id}") })));
    // A truncating checkpoint succeeds only if no reader is in a transaction.
    let writer = rusqlite::Connection::open(repo.db()).unwrap();
    assert_eq!(
        writer.query_row("PRAGMA wal_checkpoint(TRUNCATE)", [], |row| row.get(0)),
        Ok(false)
    );
    assert_eq!(servers[0].call(QUERY, json!({ "mode": "status" }))["memories"], 5001);
}

#[test]
fn a_hub_that_never_answers_holds_nothing_up() {
    let (repo, requests) = with_hub(Manner::Silent);
    repo.with("ENGMEM_MODEL", "none")
        .import((0..2000).map(|id| json!({ "id": id, "text": format!("note {id}") })));
    let mut server =
        Mcp::start(&repo.with("RUST_LOG", "trace").with("HF_HUB_DOWNLOAD_TIMEOUT", "3600"));
    server.request("tools/list", json!({}));
    assert!(requests.lock().unwrap().is_empty());
    assert!(
        server.call("store", json!({ "information": "zebra" }))["warnings"]
            .to_string()
            .contains("vectors are pending")
    );
    let found = server.call("find", json!({ "query": "zebra" }));
    assert!(
        found["results"][0]["statement"] == "zebra"
            && found["warnings"].to_string().contains("vectors are pending")
    );
}

#[test]
fn pending_vectors_are_made_once_the_model_has_arrived() {
    let (repo, _) = with_hub(Manner::Honest);
    repo.with("ENGMEM_MODEL", "none")
        .import((0..20).map(|id| json!({ "id": id, "text": format!("note {id}") })));
    let mut server = Mcp::start(&repo);
    server.store("The billing job double-charges on leap days.");
    let is_done = |_| {
        std::thread::sleep(Duration::from_millis(400));
        server.call(QUERY, json!({ "mode": "status" }))["awaiting_vectors"] == 0
    };
    assert!((0..300).any(is_done));
    let found = server.call("find", json!({ "query": "customers invoiced twice in February" }));
    assert!(found["warnings"].is_null() && found["results"][0]["unreviewed"] == true, "{found}");
}

#[test]
fn a_search_with_no_good_hit_costs_few_bytes() {
    let repo = Sandbox::with_model();
    let note = |n| format!("Build step {n} caches its output. {}", "It is slow. ".repeat(15));
    repo.import((0..5).map(|n| json!({ "text": note(n) })));
    let mut server = Mcp::start(&repo);
    let reply = server.call("find", json!({ "query": "which step of the tango comes first" }));
    let weak: Vec<_> = reply["results"].as_array().unwrap().iter().map(|it| &it["weak"]).collect();
    assert!(weak == [&json!(true); 2] && reply["left_out"] == 3, "{reply}");
    assert!(reply.to_string().len() < 850, "{reply}");
    let reply = server.call("find", json!({ "query": "is the output of a build cached" }));
    assert!(reply["results"].as_array().unwrap().iter().all(|it| it.get("truncated").is_none()));
}

#[test]
fn an_unknown_tool_is_an_error_of_the_protocol() {
    let repo = Sandbox::new();
    let mut mcp = Mcp::start(&repo);
    for (name, advice) in
        [("nonesuch", "use one of: store, find"), ("approve", "a person does that")]
    {
        let error = mcp.request("tools/call", json!({ "name": name }))["error"].take();
        assert!(
            error["code"] == -32602 && error["message"].as_str().unwrap().contains(advice),
            "{error}"
        );
    }
}

/// A value of no use to any tool is refused by name only if the tool reads it.
#[test]
fn each_argument_that_a_schema_offers_is_read() {
    let repo = Sandbox::new();
    let mut mcp = Mcp::start(&repo);
    let tools = mcp.request("tools/list", json!({}))["result"]["tools"].take();
    for tool in tools.as_array().unwrap() {
        let offered = tool["inputSchema"]["properties"].as_object().unwrap();
        let mut plain = json!({ "query": "a", "information": "a", "statement": "a", "id": "a", "record_id": "a", "intent": "a", "scope": "a" });
        if tool["name"] == "finish_controlled_change" {
            plain["intent_id"] = "a".into();
        }
        let mut variants = vec![("key", json!("a")), ("key", Value::Null)];
        for chooser in ["mode", "action"] {
            let choices = offered.get(chooser).and_then(|it| it["enum"].as_array());
            variants.extend(choices.into_iter().flatten().map(|choice| (chooser, choice.clone())));
        }
        // These two make a call of `recheck` an answer, whose own tests cover them.
        for name in offered.keys().filter(|name| !["key", "verdict"].contains(&name.as_str())) {
            let is_read = variants.iter().any(|(chooser, choice)| {
                let mut arguments = plain.clone();
                (arguments[*chooser], arguments[name]) = (choice.clone(), json!([[]]));
                let (text, is_error) = mcp.text(tool["name"].as_str().unwrap(), arguments);
                is_error && text.contains(name.as_str()) && text.contains("must be")
            });
            assert!(is_read, "{}: {name}", tool["name"]);
        }
    }
}
