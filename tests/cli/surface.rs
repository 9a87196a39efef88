//! What programs and stored data rely on: flags, JSON keys, MCP schemas, SQL views, the Rust API and
//! each format version.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::{env, fs};

use regex::Regex;
use serde_json::{Value, json};

use crate::mcp_client::Mcp;
use crate::outlook::outlook;
use crate::sandbox::{Sandbox, column};
use crate::trust::with_everything_due;

fn fixture(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/fixtures").join(path)
}

/// Shows in a diff whatever changes for users' programs. UPDATE_DOCS writes the snapshot anew.
fn assert_snapshot(name: &str, present: BTreeSet<String>) {
    let file = fixture(&format!("surface/{name}.txt"));
    if env::var_os("UPDATE_DOCS").is_some() {
        fs::write(&file, present.iter().flat_map(|line| [line, "\n"]).collect::<String>()).unwrap();
    }
    let kept: BTreeSet<_> = fs::read_to_string(file).unwrap().lines().map(String::from).collect();
    let changed: Vec<_> = kept.symmetric_difference(&present).collect();
    assert!(
        changed.is_empty(),
        "{changed:?}: if that is meant, run UPDATE_DOCS=1 cargo test surface"
    );
}

/// The path and type of each value. What is inside a memory is listed once, under `memory`.
fn keys(path: &str, value: &Value, found: &mut BTreeSet<String>) {
    let kind = match value {
        Value::Object(members) => {
            let is_memory = members.contains_key("decay_factors");
            let is_data = ["payload", "by_status", "by_kind", "by_client"]
                .iter()
                .any(|name| path.ends_with(name));
            for (name, member) in members.iter().filter(|_| !is_data) {
                let is_shared = is_memory
                    && [
                        "decay_factors",
                        "citations",
                        "created_by",
                        "validations",
                        "contradicted_by",
                        "superseded_by",
                        "links",
                    ]
                    .contains(&&**name);
                keys(&format!("{}.{name}", if is_shared { "memory" } else { path }), member, found);
            }
            "object"
        }
        Value::Array(items) => {
            for item in items {
                keys(&format!("{path}[]"), item, found);
            }
            "array"
        }
        Value::Null => "",
        Value::Bool(_) => "boolean",
        Value::Number(_) => "number",
        Value::String(_) => "string",
    };
    found.insert(format!("{path} {kind}").trim_end().into());
}

#[test]
fn commands_and_flags() {
    let (folder, mut found, mut queue) = (Sandbox::plain(), BTreeSet::new(), vec![vec![]]);
    let (flag, command) = (
        Regex::new(r"(?m)^ +(-\w, )?--[\w-]+( <)?").unwrap(),
        Regex::new(r"(?m)^  ([a-z][a-z-]+)  ").unwrap(),
    );
    while let Some(words) = queue.pop() {
        let asking = if words.is_empty() { "--help-all" } else { "--help" };
        let help = folder.ok(&words.iter().map(String::as_str).chain([asking]).collect::<Vec<_>>());
        let own =
            help.split("Global options:").next().filter(|_| !words.is_empty()).unwrap_or(&help);
        let name = format!("engmem {}", words.join(" ")).trim().to_owned();
        found.extend(
            flag.find_iter(own)
                .map(|flag| format!("{name} {}", flag.as_str().trim().replace('<', "VALUE"))),
        );
        found.insert(name);
        let below = command
            .captures_iter(&help)
            .map(|found| found[1].to_owned())
            .filter(|name| name != "help");
        queue.extend(below.map(|name| [words.clone(), vec![name]].concat()));
    }
    assert_snapshot("flags", found);
}

#[test]
fn json_keys() {
    let (repo, mut found) = (with_everything_due(), BTreeSet::new());
    repo.write("AGENTS.md", "# Rules\n\n- Use spaces.\n");
    repo.write(
        "docs/adr/0001-one.md",
        "# 1. One\n\n## Status\n\nAccepted\n\n## Decision\n\nSee auth.py:1.\n",
    );
    repo.write("notes.jsonl", ["a", "b", "c", "d"].map(|id| format!("{}\n", json!({ "id": id, "text": format!("Wait {} s.", id.as_bytes()[0]), "kind": "lesson", "severity": "high" }))).concat() + "bad\n");
    let draft = repo.rows("SELECT id FROM all_memories WHERE status = 'draft'").remove(0);
    let other_draft = repo.store("Another draft.", &["--draft"]);
    let script = format!(
        "import; import notes.jsonl; store 'Wait 5 s.' --cite auth.py:1; find wait; validate a; show a; list; tags; edit a --add-tags x;
         add-citation a auth.py:1; list-citations a; for-path auth.py; verify a; verify-all; health; update-confidence a;
         remove-citation a auth.py:1; link a related b; graph a; unlink a b; contradict a b; conflicts; due;
         resolve a b --keep both --reason r; supersede b c; archive d; unarchive d; approve {draft} --yes; reject {other_draft};
         share a; history a; sync; context; setup claude --dry-run; audit --out ../audit; promote;
         promote a --force --into AGENTS.md --section Rules --text Wait.; patch list; patch show; recompute; rebuild; stats; path;
         model list; model status; backup; backup --list; restore; doctor; forget d --yes; show nonesuch; completions bash; man"
    );
    for line in script.split(';') {
        let words = shlex::split(line).unwrap();
        let name = if ["patch", "model"].contains(&&*words[0]) {
            words[..2].join("-")
        } else {
            words[0].clone()
        };
        let printed = repo
            .run(&words.iter().map(String::as_str).chain(["--json"]).collect::<Vec<_>>())
            .json();
        assert_eq!(printed["error"].is_object(), line.contains("nonesuch"), "{line}: {printed}");
        keys(&name, &printed, &mut found);
    }
    keys("check", &crate::check::with_a_script_gone().run(&["check", "--json"]).json(), &mut found);
    keys("suggest", &crate::suggest::with_history().json(&["suggest"]), &mut found);
    // It depends on what is installed here.
    found.retain(|key| !key.contains("onnx_runtime") && !key.contains("next_steps[]"));
    assert_snapshot("json", found);
}

#[test]
fn mcp_schemas() {
    let (repo, mut found) = (Sandbox::new(), BTreeSet::new());
    for tool in
        Mcp::start(&repo).request("tools/list", json!({}))["result"]["tools"].as_array().unwrap()
    {
        let (name, schema) = (tool["name"].as_str().unwrap(), &tool["inputSchema"]);
        found.insert(format!("{name} requires {}", schema["required"]));
        for (argument, shape) in schema["properties"].as_object().unwrap() {
            found.insert(format!("{name}.{argument} {}", shape["type"]));
            found.extend(
                shape["enum"]
                    .as_array()
                    .into_iter()
                    .flatten()
                    .map(|word| format!("{name}.{argument} = {word}")),
            );
        }
    }
    assert_snapshot("mcp", found);
}

#[test]
fn sql_views() {
    let columns = "SELECT v.name || '.' || c.name FROM sqlite_schema AS v, pragma_table_info(v.name) AS c WHERE v.type = 'view'";
    assert_snapshot("sql", Sandbox::new().rows(columns).into_iter().collect());
}

#[test]
fn a_program_written_against_the_rust_api_still_compiles_and_works() -> engmem::Result<()> {
    use engmem::*;
    let repo = Sandbox::new();
    repo.write("a.rs", "fn a() {}\n");
    let mut options = Options::new(&repo.dir);
    (options.model, options.data_dir) = (ModelChoice::Off, Some(repo.home().into()));
    let (mut memory, now): (Engmem, Timestamp) = (Engmem::open(options)?, "2026-01-01".parse()?);
    assert!(
        memory.take_in(now).is_empty()
            && memory.cautions(now).is_empty()
            && memory.path().starts_with(memory.repo_root())
    );
    let Stored { memory: one, .. } = memory.store(&NewMemory::new("One."), now)?;
    let mut draft = NewMemory::new("Two.");
    (draft.draft, draft.citations, draft.details.kind) =
        (true, vec!["a.rs:1".into()], Some(Kind::Lesson));
    let two: Memory = memory.store(&draft, now)?.memory;
    let (a, b) = (one.id.as_str(), two.id.as_str());
    memory.reject(&[a], None, now).map(drop).unwrap_err();
    memory.approve(std::slice::from_ref(&two), now)?;
    memory.validate(&[a], &Vouching::default(), now)?;
    let _: (Edited, Verification, Story) =
        (memory.edit(a, &MemoryEdit::default(), now)?, memory.verify(b, now)?, memory.history(a)?);
    memory.archive(&[a], None, now)?;
    memory.unarchive(&[a], Some("why"), now)?;
    memory.contradict(a, b, now)?;
    memory.resolve(a, b, None, "why", now)?;
    memory.supersede(a, b, None, None, now)?;
    let _: (Health, Page, Synced, Recomputed) = (
        memory.health(&HealthCheck::default(), now)?,
        memory.list(&Listing::default(), now)?,
        memory.sync(false, now)?,
        memory.recompute(now)?,
    );
    let _: (Backup, Vec<Backup>, Restored) =
        (memory.backup(None, now)?, memory.backups()?, memory.restore(None, now)?);
    let Found { results, .. } = memory.find(&Search::new("two"), now)?;
    assert_eq!(
        (results[0].memory.corroboration_status, memory.show(a, now)?.status),
        (Corroboration::Supported, Status::Superseded)
    );
    assert_eq!(memory.sql("SELECT 1")?.rows, [[1]]);
    let _: Forgotten = memory.forget(&[b], now)?;
    let _: Exported = memory.export(false, |_| Ok(()))?;
    let _ = (
        Engmem::link,
        Engmem::unlink,
        Engmem::add_citation,
        Engmem::remove_citation,
        Engmem::import,
        Engmem::doctor,
    );
    Ok(())
}

/// The checkout of a format version, with its log, and without a store.
fn with_checkout_of(version: &str) -> Sandbox {
    let repo = Sandbox::new().at("2026-06-01");
    repo.write(".gitignore", "");
    repo.shell(&format!("cp -R '{}/checkout/.' .", fixture(version).display())).exits(0);
    repo
}

fn json_fixture(path: &str) -> Value {
    serde_json::from_slice(&fs::read(fixture(path)).unwrap()).unwrap()
}

/// That checkout with its store, whose views must give the rows that they gave then.
#[track_caller]
fn with_store_of(version: &str) -> Sandbox {
    let repo = with_checkout_of(version);
    repo.write(".git/engmem/memory.db", fs::read(fixture(version).join("memory.db")).unwrap());
    for (view, rows) in json_fixture(&format!("{version}/views.json")).as_object().unwrap() {
        let present = repo.json(&["sql", &format!("SELECT * FROM {view} ORDER BY 1, 2")]);
        assert!(rows[0].is_object() && covers(&present, rows), "{view}");
    }
    repo
}

/// Whether `present` has all that `promised` has.
fn covers(present: &Value, promised: &Value) -> bool {
    match (present, promised) {
        (Value::Object(present), Value::Object(promised)) => promised
            .iter()
            .all(|(name, value)| present.get(name).is_some_and(|own| covers(own, value))),
        (Value::Array(present), Value::Array(promised)) => {
            present.len() == promised.len()
                && present.iter().zip(promised).all(|(a, b)| covers(a, b))
        }
        _ => present == promised,
    }
}

#[test]
fn a_store_of_format_version_1_opens_whole() {
    let repo = with_store_of("v1").with("ENGMEM_MODEL", "");
    let first_migration = "SELECT checksum FROM refinery_schema_history WHERE version = 1";
    assert_eq!(
        repo.sql(first_migration),
        Sandbox::new().sql(first_migration),
        "a released migration was edited"
    );
    let found = repo.json(&["find", "annual plans billed double"]);
    assert_eq!(
        (&found["results"][0]["external_id"], &found["warnings"]),
        (&json!("leap-day"), &json!([]))
    );
    repo.ok(&["doctor"]);
    assert_eq!(repo.json(&["sync"])["written"], json!([]));
}

#[test]
fn a_backup_of_format_version_1_is_read_and_left_as_it_is() {
    let (repo, released) = (with_checkout_of("v1"), fs::read(fixture("v1/memory.db")).unwrap());
    let backup = repo.json(&["backup"])["path"].as_str().unwrap().to_owned();
    fs::write(&backup, &released).unwrap();
    repo.run(&["--db", &backup, "show", "leap-day"]).exits(0).says("can only be read");
    repo.run(&["--db", &backup, "store", "New."]).exits(2).says("restored first");
    assert!(fs::read(&backup).unwrap() == released);
}

#[test]
fn a_log_of_format_version_1_is_taken_in_whole() {
    let repo = with_checkout_of("v1");
    let promised = json_fixture("v1/from-log.json");
    assert_eq!(repo.json(&["sync"])["damaged"], json!([]));
    assert!(covers(&repo.json(&["sql", "SELECT * FROM all_memories ORDER BY id"]), &promised));
    assert_eq!(repo.sql("SELECT count(*) FROM unapplied_events"), 0);
    assert_eq!(
        column(&repo.json(&["list-citations", "rounding"])["citations"], "state"),
        ["intact"]
    );
}

#[test]
fn a_store_and_a_log_of_format_version_2_keep_their_grounds() {
    for repo in [with_store_of("v2"), with_checkout_of("v2")] {
        assert_eq!(repo.json(&["sync"])["written"], json!([]));
        let grounds = repo.json(&["sql", "SELECT * FROM memory_grounds ORDER BY 1, 2"]);
        assert!(covers(&grounds, &json_fixture("v2/views.json")["memory_grounds"]));
        assert_eq!(outlook(&repo, "margin"), "outdated: REFRESH_MARGIN is now 30, not 300");
        assert_eq!(outlook(&repo, "tax"), "unaffected");
        // This pin has sketches of its surroundings.
        repo.write("src/billing.rs", format!("use std::fmt;\n{}", repo.read("src/billing.rs")));
        let cited = &repo.json(&["list-citations", "mem_a6de3ae4"])["citations"][0];
        assert_eq!((&cited["state"], &cited["line"]), (&json!("moved"), &json!(6)));
        repo.assert_sound();
    }
}

#[test]
fn grounds_that_version_1_kept_unread_count_after_the_upgrade() {
    let repo = with_checkout_of("v2");
    let store = fs::read(fixture("v2/read-by-version-1.db")).unwrap();
    repo.write(".git/engmem/memory.db", store);
    assert_eq!(outlook(&repo, "margin"), "outdated: REFRESH_MARGIN is now 30, not 300");
    assert_eq!(repo.sql("SELECT count(*) FROM unapplied_events"), 0);
}

#[test]
fn a_store_of_format_version_3_keeps_what_was_restated() {
    let (own, teams) = (with_store_of("v3"), with_checkout_of("v3"));
    for repo in [&own, &teams] {
        assert_eq!(repo.json(&["sync"])["written"], json!([]));
        let id = &repo.find("invoices", &[])[0];
        assert_eq!(repo.ok(&["history", id]).contains("large customer"), repo.dir == own.dir);
        // This pin has no digest of its file.
        let margin = &repo.find("REFRESH_MARGIN", &[])[0];
        assert_eq!(column(&repo.json(&["show", margin])["citations"], "state"), ["intact"]);
        repo.assert_sound();
    }
}

#[test]
fn the_invisible_characters_that_release_0_2_0_put_into_words_are_taken_out() {
    let repo = with_checkout_of("v2-leaky");
    assert!(crate::sync::log_text(&repo).contains('\u{2060}'));
    assert_eq!(repo.json(&["sync"])["damaged"], json!([]));
    let words = repo.sql("SELECT statement FROM all_memories WHERE statement LIKE 'Access%'");
    assert_eq!(words, "Access token: short-lived-ones, 15 minutes.");
}

#[test]
fn doctor_names_what_release_0_2_0_leaked_and_quotes_none_of_it() {
    let repo = with_checkout_of("v2-leaky");
    crate::filters::set_up_seal(&repo);
    for (path, text) in [
        (".gitattributes", "sealed.py filter=seal\n"),
        (".gitignore", "CLAUDE.md\n"),
        ("CLAUDE.md", "- I deploy on Fridays.\n"),
        ("sealed.py", "DISCOUNT = 4517\n"),
        ("conf.py", "UPLOAD_HOST = \"localhost\"\n"),
        ("settings.py", "DB_PASSWORD = \"changeme\"\n"),
        ("open.py", "LIMIT = 8\n"),
    ] {
        repo.write(path, text);
    }
    repo.commit();
    let report = repo.ok(&["doctor"]);
    let named = [
        "a line of conf.py that no commit holds",
        "the digest of a secret in settings.py",
        "CLAUDE.md, which git ignores",
        "sealed.py, which git filters",
        "an earlier wording, which `engmem history` shows: mem_7b10bef5",
    ];
    assert!(named.iter().all(|words| report.contains(words)), "{report}");
    let unsaid = ["open.py", "DISCOUNT", "merger", "Fridays", "Zebra"];
    assert!(!unsaid.iter().any(|words| report.contains(words)), "{report}");
}
