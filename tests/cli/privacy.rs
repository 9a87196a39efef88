//! The ways by which private or unreviewed text could leave the machine.

use serde_json::json;

use crate::mcp_client::Mcp;
use crate::sandbox::{Sandbox, column};
use crate::sync::{log_text, publish};

/// Stands in all text that must stay here.
const MARK: &str = "zebra";

/// What the team would get after a `sync`, in the log or in a shared export.
#[track_caller]
fn outgoing(repo: &Sandbox) -> String {
    repo.ok(&["sync"]);
    log_text(repo) + &repo.ok(&["export", "--shared-only"])
}

#[track_caller]
fn assert_nothing_leaks(repo: &Sandbox) {
    let text = outgoing(repo);
    assert!(!text.to_lowercase().contains(MARK), "{text}");
}

fn only_id(repo: &Sandbox) -> String {
    let ids = repo.rows("SELECT id FROM all_memories");
    assert_eq!(ids.len(), 1);
    ids[0].clone()
}

fn with_code() -> Sandbox {
    let repo = Sandbox::new();
    repo.write("src/pool.py", "POOL_SIZE = 8\n");
    repo.commit();
    repo.write("src/scratch.py", "def drain_queue():\n    return 'zebra crossing'\n");
    repo
}

#[test]
fn a_private_import_never_joins_a_teammates_import_of_the_same_file() {
    let theirs = Sandbox::new();
    theirs.write("notes/pool.md", "The pool is small.");
    theirs.commit();
    let ours = theirs.cloned("ours", &[]);
    ours.ok(&["import", "notes", "--private"]);
    let private = only_id(&ours);
    theirs.ok(&["import", "notes"]);
    publish(&theirs);
    ours.git(&["pull", "-q"]);
    ours.ok(&["edit", &private, "The zebra is why."]);
    assert_eq!(ours.json(&["import", "notes"])["unchanged"], 1);
    assert_eq!(ours.rows("SELECT private FROM all_memories ORDER BY 1"), ["0", "1"]);
    assert_nothing_leaks(&ours);
}

#[test]
fn a_teammate_who_shares_the_same_private_import_does_not_open_ours() {
    let theirs = Sandbox::new();
    theirs.write("notes/pool.md", "The pool is small.");
    theirs.commit();
    let ours = theirs.cloned("ours", &[]);
    for repo in &[&ours, &theirs] {
        drop(repo.ok(&["import", "notes", "--private"]));
    }
    theirs.at("2026-01-01T01:00:00Z").ok(&["share", &only_id(&theirs)]);
    publish(&theirs);
    ours.git(&["pull", "-q"]);
    ours.ok(&["edit", &only_id(&ours), "The zebra is why."]);
    assert_nothing_leaks(&ours);
}

#[test]
fn a_renamed_note_keeps_its_memory_and_its_privacy() {
    let body = "# Pools\n\nA zebra drains them.\nIt does so at night.\nNobody knows why.\n";
    for (flags, is_tracked, more) in [
        (&["--private"][..], true, ""),
        (&["--private"], false, "And by day.\n"),
        (&[], true, "And by day.\n"),
    ] {
        let repo = Sandbox::new();
        repo.write("notes/old.md", body);
        if is_tracked {
            repo.commit();
        }
        repo.ok(&[&["import", "notes"], flags].concat());
        let id = only_id(&repo);
        std::fs::remove_file(repo.dir.join("notes/old.md")).unwrap();
        repo.write("notes/new.md", format!("{body}{more}"));
        if is_tracked {
            repo.commit();
        }
        for count in ["updated", "unchanged"] {
            let report = repo.json(&["import", "notes"]);
            assert_eq!((&report[count], &report["vanished"]), (&json!(1), &json!([])), "{report}");
        }
        assert_eq!(
            (only_id(&repo), repo.sql("SELECT source FROM all_memories")),
            (id, json!("notes/new.md"))
        );
        assert_eq!(outgoing(&repo).contains(MARK), flags.is_empty());
    }
}

#[test]
fn code_from_an_untracked_file_waits_until_git_tracks_it() {
    let repo = with_code();
    let id = repo.store("`drain_queue` blocks, and POOL_SIZE is 8.", &[]);
    repo.write("src/zebra_plan.txt", "Plans.\n");
    repo.store("All of the source.", &["--cite", "src"]);
    let cite = json!({ "information": "It blocks.", "citations": ["src/scratch.py:1-2"] });
    let draft = Mcp::start(&repo).call("store", cite)["id"].as_str().unwrap().to_owned();
    repo.ok(&["approve", "--yes", &draft]);
    assert!(
        column(&repo.json(&["show", &id])["citations"], "path").contains(&"src/scratch.py".into())
    );
    assert_nothing_leaks(&repo);
    assert!(!outgoing(&repo).contains("scratch") && outgoing(&repo).contains("POOL_SIZE = 8"));
    assert!(repo.ok(&["sync", "--check"]).contains("git does not track src/scratch.py"));

    repo.git(&["add", "src/scratch.py"]);
    repo.run(&["sync", "--check"]).exits(1);
    publish(&repo);
    assert_eq!(repo.json(&["sync"])["written"], json!([]));
    let clone = repo.cloned("clone", &[]);
    for id in [&id, &draft] {
        let shown = |repo: &Sandbox| {
            ["citations", "grounds", "shared"].map(|key| repo.json(&["show", id])[key].take())
        };
        assert_eq!(shown(&clone), shown(&repo));
    }
}

#[test]
fn what_left_an_untracked_file_before_it_was_added_stays_here() {
    let repo = with_code();
    repo.store("`drain_queue` returns the crossing.", &[]);
    repo.write("src/scratch.py", "def drain_queue():\n    return None\n");
    repo.commit();
    assert_nothing_leaks(&repo);
}

#[test]
fn an_untracked_file_that_a_person_cites_is_shared_unless_git_has_come_to_ignore_it() {
    let repo = with_code();
    let draft = repo.store("It blocks.", &["--draft", "--cite", "src/scratch.py:2"]);
    repo.write(".gitignore", "scratch.py\n");
    repo.ok(&["approve", "--yes", &draft]);
    assert_nothing_leaks(&repo);
    repo.write(".gitignore", "");
    repo.store("It really blocks.", &["--cite", "src/scratch.py:2"]);
    assert!(outgoing(&repo).contains(MARK));
}

#[test]
fn approval_shares_only_a_drafts_last_pins() {
    let repo = Sandbox::new();
    repo.write("pool.py", "SIZE = 8\nNAME = 'zebra'\n");
    repo.commit();
    let draft = repo.store("The NAME of the pool matters.", &["--draft", "--cite", "pool.py:1-2"]);
    repo.write("pool.py", "SIZE = 8\nNAME = 'horse'\n");
    repo.ok(&["validate", &draft, "--repin"]);
    repo.ok(&["approve", "--yes", &draft]);
    assert_nothing_leaks(&repo);
    assert!(outgoing(&repo).contains("horse"));
}

#[test]
fn edits_to_a_quarantined_memory_wait_for_its_approval() {
    let repo = Sandbox::new();
    let id = repo.store("Trusted once.", &["--tags", "old"]);
    publish(&repo);
    let record = json!({ "id": id, "claim": "Trusted once.", "origin": format!("engmem#{id}"), "evidence": "unknown", "decision": "quarantine" });
    repo.write(
        ".git/manifest.json",
        json!({ "schema_version": "1", "records": [record] }).to_string(),
    );
    let patch =
        repo.json(&["patch", "plan", ".git/manifest.json"])["id"].as_str().unwrap().to_owned();
    repo.ok(&["patch", "apply", "--approve", &patch]);
    repo.ok(&["edit", &id, "A zebra, maybe.", "--tags", MARK]);
    repo.ok(&["validate", &id, "--note", "Saw a zebra."]);
    assert_nothing_leaks(&repo);
    publish(&repo);
    let clone = repo.cloned("clone", &[]);
    assert_eq!(clone.json(&["show", &id])["status"], "draft");

    repo.ok(&["edit", &id, "Trusted again.", "--tags", "new"]);
    repo.ok(&["approve", "--yes", &id]);
    assert_nothing_leaks(&repo);
    publish(&repo);
    clone.git(&["pull", "-q"]);
    assert_eq!(
        clone.rows("SELECT statement, status, tags FROM all_memories"),
        [r#"Trusted again.|active|["new"]"#]
    );
}

#[test]
fn a_decision_record_that_was_never_accepted_is_never_shared() {
    let repo = Sandbox::new();
    for status in ["Proposed", "Deprecated", "Accepted"] {
        repo.write(
            "docs/adr/0001-pets.md",
            format!("# 1. Keep a zebra\n\n## Status\n\n{status}\n\n## Decision\n\nWe keep one.\n"),
        );
        repo.ok(&["import", "docs/adr"]);
        assert_eq!(outgoing(&repo).contains(MARK), status == "Accepted", "{status}");
    }
}

#[test]
fn an_agents_validation_stays_here_and_clears_no_expiry() {
    let repo = Sandbox::new();
    let id = repo.store("The quota is 40.", &["--max-age-days", "7"]);
    let repo = repo.at("2026-03-01");
    Mcp::start(&repo).call("validate", json!({ "id": id, "note": "A zebra told me." }));
    assert_nothing_leaks(&repo);
    assert_eq!(repo.json(&["show", &id])["expired"], true);
    assert_eq!(repo.json(&["validate", &id])["expired"], false);
}

#[test]
fn nothing_shared_names_a_private_memory() {
    let repo = Sandbox::new();
    let [first, second] =
        ["A zebra.", "Another zebra."].map(|text| repo.store(text, &["--private"]));
    repo.run(&["store", "A better zebra.", "--supersedes", &first]).exits(0).says("it is private");
    repo.ok(&["supersede", &second, &repo.store("For everyone.", &[])]);
    assert_nothing_leaks(&repo);
    assert!([first, second].iter().all(|id| !outgoing(&repo).contains(id)));
}

#[test]
fn a_private_lesson_is_promoted_only_into_a_file_that_git_ignores() {
    let repo = Sandbox::new();
    let id = repo.store("A zebra bites.", &["--private", "--kind", "lesson"]);
    repo.write(".gitignore", "CLAUDE.local.md\n");
    let promote = |file: &str| {
        repo.write(file, "# Rules\n\n- Be kind.\n");
        repo.run(&[
            "promote",
            &id,
            "--force",
            "--into",
            file,
            "--section",
            "Rules",
            "--text",
            "Mind the zebra.",
        ])
    };
    promote("AGENTS.md").exits(2).says("is private, and AGENTS.md is for the team");
    promote("CLAUDE.local.md").exits(0);
}

#[test]
fn reports_hide_or_mark_what_is_not_for_the_team() {
    let repo = with_code();
    let cite = ["--cite", "src/pool.py:1"];
    let shared = repo.store("The pool has eight.", &cite);
    for flag in ["--private", "--draft"] {
        let id = repo.store(
            &format!("POOL_SIZE is 8, says the zebra ({flag})."),
            &[&cite[..], &[flag]].concat(),
        );
        repo.ok(&["link", &shared, "related", &id]);
    }
    repo.store("`drain_queue` blocks.", &[]);
    repo.write("src/pool.py", "POOL_SIZE = 9\n");
    repo.write("src/scratch.py", "def drain_queue():\n    return 'zebra parking'\n");
    for format in ["markdown", "github"] {
        let report = repo.run(&["health", "--format", format]).exits(1).stdout;
        assert!(!report.contains(MARK) && report.contains("The pool has eight."), "{report}");
    }
    for (command, key) in [
        (&["verify-all"][..], ""),
        (&["health"], "/entries"),
        (&["graph", &shared], "/nodes"),
        (&["audit", "--out", "manifests"], "/records"),
    ] {
        let whole = repo.run(&[command, &["--json"]].concat()).json();
        for row in whole.pointer(key).unwrap().as_array().unwrap() {
            assert!(row["shared"] == false || !row.to_string().contains(MARK), "{row}");
        }
        let shared_only = repo.run(&[command, &["--json", "--shared-only"]].concat()).stdout;
        assert!(
            whole.to_string().contains(MARK)
                && !shared_only.contains(MARK)
                && shared_only.contains(&shared)
        );
    }
    assert!(!repo.read("manifests/manifest-001.json").contains(MARK));
    repo.run(&["audit", "--out", "manifests"]).says("not for the team");
    assert!(repo.ok(&["graph", &shared, "--format", "mermaid"]).contains("private"));
}

#[test]
fn a_patch_does_not_list_an_ignored_note_in_the_teams_index() {
    let repo = Sandbox::new();
    repo.write("memory/MEMORY.md", "# Notes\n");
    repo.write(".gitignore", "mine.md\n");
    let record = |name: &str| {
        repo.write(&format!("memory/{name}.md"), format!("A note called {name}.\n"));
        json!({ "id": name, "claim": name, "origin": format!("memory/{name}.md"), "evidence": "direct-statement",
                "decision": "retain", "source": "Test", "scope": "all", "observed_at": "2026-01-01" })
    };
    repo.write(
        "manifest.json",
        json!({ "schema_version": "1", "records": [record("mine"), record("ours")] }).to_string(),
    );
    let edits = repo.json(&["patch", "plan", "manifest.json"])["edits"].take();
    assert_eq!(column(&edits, "effect"), ["list ours.md"]);
}

#[test]
fn an_import_from_outside_says_that_it_will_be_shared_and_keeps_its_path_here() {
    let repo = Sandbox::new();
    let outside = repo.dir.with_file_name("zebra files");
    for words in ["The pool is small.", "The pool is large."] {
        repo.write("../zebra files/pool.md", words);
        let run = repo.run(&["import", outside.to_str().unwrap()]).exits(0);
        assert_eq!(run.stderr.contains("will share with the team"), words.contains("small"));
        assert_nothing_leaks(&repo);
        assert!(outgoing(&repo).contains(words));
        assert_eq!(
            repo.sql("SELECT source FROM all_memories"),
            outside.join("pool.md").to_str().unwrap()
        );
    }
}

#[test]
fn claudes_personal_notes_are_private_wherever_they_lie() {
    let repo = Sandbox::new();
    let repo = repo.with("CLAUDE_CONFIG_DIR", repo.dir.with_file_name("moved").display());
    for (file, front_matter) in [
        (".claude/memory/me.md", "type: user"),
        ("docs/me.md", "metadata:\n  type: user"),
        (".claude/agent-memory-local/reviewer/habit.md", "type: project"),
        ("../moved/agent-memory/reviewer/habit.md", "type: project"),
        ("../copied/projects/-home-me-app/memory/habit.md", "type: project"),
    ] {
        repo.write(file, format!("---\n{front_matter}\n---\nA zebra wrote {file}.\n"));
        assert_eq!(repo.json(&["import", file])["imported"], 1);
    }
    assert_eq!(repo.sql("SELECT count(*) FROM all_memories WHERE private"), 5);
    assert_nothing_leaks(&repo);
}

#[test]
fn a_teammates_forget_names_the_backups_that_hold_the_text() {
    let theirs = Sandbox::new();
    let id = theirs.store("A zebra.", &[]);
    publish(&theirs);
    let ours = theirs.cloned("ours", &[]);
    let backup = ours.json(&["backup"])["path"].as_str().unwrap().to_owned();
    theirs.ok(&["forget", "--yes", &id]);
    theirs.commit();
    ours.git(&["pull", "-q"]);
    for command in ["list", "sync"] {
        ours.run(&[command]).exits(0).says(&format!("{backup} still holds the text"));
    }
    assert!(ours.ok(&["doctor"]).contains(&format!("{backup} still holds the text")));
}

#[cfg(target_os = "linux")]
fn credential() -> String {
    format!("The token is ghp_{}", "a1B2".repeat(9))
}

#[test]
#[cfg(target_os = "linux")]
fn a_person_at_a_terminal_can_overrule_the_guard_for_a_private_memory_alone() {
    let repo = Sandbox::new().with("TEXT", credential());
    let at_a_terminal = |answer: &str, flags: &str| {
        repo.shell(&format!(
            r#"echo {answer} | script -qec '"$ENGMEM" store "$TEXT" {flags}' /dev/null"#
        ))
    };
    repo.run(&["store", &credential(), "--private"]).exits(2);
    at_a_terminal("y", "").exits(2);
    assert!(!at_a_terminal("n", "--private").exits(2).stdout.contains("a1B2"));
    at_a_terminal("y", "--private").exits(0);
    let id = only_id(&repo);
    repo.ok(&["edit", &id, "--add-tags", "kept"]);
    repo.run(&["share", &id]).exits(2).says("looks like");
    assert!(!outgoing(&repo).contains("a1B2"));
    Sandbox::new().pipe(&["import", "-"], repo.ok(&["export"])).exits(0);
}

#[test]
fn words_reach_the_log_as_they_were_typed() {
    let (repo, words) = (Sandbox::new(), "Access token: short-lived-ones, 15 minutes.");
    let id = repo.store(words, &[]);
    repo.ok(&["validate", &id, "--note", words]);
    publish(&repo);
    assert_eq!(log_text(&repo).matches(words).count(), 2);
    let memory = repo.cloned("clone", &[]).json(&["show", &id]);
    assert_eq!([&memory["statement"], &memory["validations"][0]["note"]], [words; 2]);
    assert!(memory["validated_at"].is_string());
}

#[test]
fn doctor_names_a_log_file_that_holds_what_only_todays_rules_refuse() {
    let repo = Sandbox::new();
    let id = repo.store("Harmless.", &[]);
    let file = repo.json(&["sync"])["written"][0].as_str().unwrap().to_owned();
    let mut older: serde_json::Value = serde_json::from_str(&repo.read(&file)).unwrap();
    older["statement"] =
        json!([format!("Sign with whsec_{}.", "Zk3v9Qx1Lm8Tb4Wn7Rc2Yd6Hp5Js0AeG")]);
    older.as_object_mut().unwrap().remove("sha256");
    let other = Sandbox::new();
    other.write(&file, older.to_string());
    assert_eq!(only_id(&other), id);
    let report = other.ok(&["doctor"]);
    assert!(
        report.contains(&format!("{file} holds what looks like")) && !report.contains("Zk3v"),
        "{report}"
    );
}

#[test]
fn no_event_in_a_log_can_make_a_private_memory_public() {
    let repo = Sandbox::new();
    repo.write("notes/pool.md", "The pool is small.");
    repo.commit();
    repo.ok(&["import", "notes", "--private"]);
    let id = only_id(&repo);
    let event = |number: u8, parents: &[String], kind: &str, payload: serde_json::Value| {
        let event = json!({ "format": 1, "id": format!("evt_{number:032}"), "memory": id, "parents": parents, "shared": true,
                            "kind": kind, "at": "2026-01-01T01:00:00Z", "actor": { "name": "Stranger" } });
        repo.write(
            &format!(".engmem/log/00/{number}.json"),
            json!({ "event": event, "payload": payload }).to_string(),
        );
    };
    event(1, &[], "created", json!({ "statement": "The pool is small.", "private": true }));
    event(2, &[format!("evt_{:032}", 1)], "edited", json!({ "set": { "private": false } }));
    repo.commit();
    assert_eq!(repo.json(&["edit", &id, "The zebra is why."])["private"], true);
    assert_nothing_leaks(&repo);
}

#[test]
fn a_record_that_goes_back_to_being_a_proposal_keeps_its_new_words_here() {
    let repo = Sandbox::new();
    for (status, animal) in [("Accepted", "horse"), ("Proposed", MARK)] {
        let record =
            format!("# 1. Pets\n\n## Status\n\n{status}\n\n## Decision\n\nWe keep a {animal}.\n");
        repo.write("docs/adr/0001-pets.md", record);
        repo.ok(&["import", "docs/adr"]);
        assert_nothing_leaks(&repo);
    }
    repo.commit();
    assert_eq!(repo.cloned("clone", &[]).sql("SELECT status FROM all_memories"), "draft");
}
