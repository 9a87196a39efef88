//! Grounds and signs: whether a statement is still true, and what made it false.

use serde_json::{Value, json};

use crate::sandbox::{Sandbox, column};

pub const POOL: &str = "\
import time

IDLE_SECONDS = 45


def reap_idle(pool):
    cutoff = time.time() - IDLE_SECONDS
    pool.sockets = [each for each in pool.sockets if each.last_used > cutoff]
    pool.audit()
";

pub const IDLE: &str = "Idle sockets are reaped after 45 seconds.";

pub fn with_pool() -> Sandbox {
    let repo = Sandbox::new();
    repo.write("pool.py", POOL);
    repo.commit();
    repo
}

pub fn keep_sockets_longer(repo: &Sandbox) {
    repo.write("pool.py", repo.read("pool.py").replace("45", "120"));
    repo.git(&["commit", "-qam", "Keep sockets for longer"]);
}

/// The outlook, and after it the first sign or the reason for having none.
#[track_caller]
pub fn outlook(repo: &Sandbox, id: &str) -> String {
    let memory = repo.json(&["show", id]);
    let parts = [&memory["outlook"], &memory["signs"][0]["text"], &memory["outlook_reason"]];
    parts.into_iter().filter_map(Value::as_str).collect::<Vec<_>>().join(": ")
}

/// What becomes of a statement that cites nothing, when `from` gives way to `to` in its file.
#[track_caller]
fn after_edit(statement: &str, path: &str, code: &str, [from, to]: [&str; 2]) -> String {
    let repo = Sandbox::new();
    repo.write(path, code);
    repo.commit();
    let id = repo.store(statement, &["--no-auto-cite"]);
    assert_eq!(outlook(&repo, &id), "unaffected");
    assert!(code.contains(from));
    repo.write(path, code.replace(from, to));
    outlook(&repo, &id)
}

#[test]
fn a_changed_value_is_given_with_its_place_and_its_commit() {
    let repo = with_pool();
    let id = repo.store(IDLE, &["--kind", "lesson"]);
    repo.commit();
    keep_sockets_longer(&repo);
    let culprit = repo.git(&["rev-parse", "HEAD"]);
    repo.write("pool.py", repo.read("pool.py") + "\n\ndef other():\n    pass\n");
    repo.commit();

    let sign = format!(
        "✗ pool.py:3  IDLE_SECONDS is now 120, not 45 ({culprit:.7} \"Keep sockets for longer\")"
    );
    for command in [&["find", "idle"][..], &["show", &id], &["list"], &["health"], &["due"]] {
        let printed = repo.run(command).stdout;
        assert!(
            printed.contains(&sign) && printed.to_lowercase().contains("outdated"),
            "{printed}"
        );
    }
    let memory = repo.json(&["show", &id]);
    assert_eq!(
        (&memory["corroboration_status"], &memory["confidence"], &memory["status"]),
        (&json!("unverified"), &json!(0.5), &json!("active"))
    );
    assert_eq!(
        repo.rows("SELECT kind, path, line, commit_id FROM memory_signs"),
        [format!("value_changed|pool.py|3|{culprit}")]
    );
    assert_eq!(repo.rows("SELECT outlook FROM memory_outlooks"), ["outdated"]);
    assert_eq!(repo.sql("SELECT code FROM memory_grounds WHERE term = '45'"), "IDLE_SECONDS = 45");
    assert!(repo.ok(&["show", &id, "--explain"]).contains("│ IDLE_SECONDS = 45"));
}

#[test]
fn each_kind_of_change_has_its_sign() {
    let call = "Call reap_idle() before forking";
    let python = |statement, edit| after_edit(statement, "pool.py", POOL, edit);
    assert_eq!(
        python(call, ["reap_idle", "drop_idle"]),
        "outdated: reap_idle is now called drop_idle"
    );
    assert_eq!(
        python(call, [&POOL[POOL.find("def").unwrap()..], "# reap_idle is no longer needed.\n"]),
        "outdated: reap_idle is no longer anywhere in the code"
    );
    assert_eq!(
        python(call, ["def ", "@deprecated\ndef "]),
        "doubtful: reap_idle is now marked as deprecated"
    );
    let audit = "Reaping always runs the pool audit.";
    assert_eq!(
        python(audit, ["    pool.audit()", "    if DEBUG:\n        pool.audit()"]),
        "doubtful: `pool.audit()` is now under `if DEBUG:`"
    );
    assert_eq!(
        python(audit, ["pool.audit()", "# pool.audit()"]),
        "doubtful: `pool.audit()` is commented out"
    );
    assert_eq!(
        after_edit(
            "The only retried methods are GET and HEAD.",
            "retry.ts",
            "const RETRIED_METHODS = [\n  'GET',\n  'HEAD',\n];\n",
            ["];", "  'PUT',\n];"]
        ),
        "outdated: the list has gained `'PUT'`"
    );
    assert_eq!(
        after_edit(
            "We build with Go 1.21.",
            "go.mod",
            "module example.com/shop\n\ngo 1.21\n",
            ["1.21", "1.24"]
        ),
        "outdated: go is now 1.24, not 1.21"
    );
    assert_eq!(
        after_edit(
            "Run `npm run lint:fix` before committing.",
            "package.json",
            "{\n  \"scripts\": {\n    \"lint:fix\": \"eslint --fix\",\n    \"test\": \"vitest\"\n  }\n}\n",
            ["    \"lint:fix\": \"eslint --fix\",\n", ""]
        ),
        "outdated: the script \"lint:fix\" left package.json"
    );
}

#[test]
fn a_value_is_named_by_what_it_is_assigned_to_and_not_by_its_type() {
    for (path, code) in [
        ("a.rs", "const idle_seconds: Duration = Duration::from_secs(45);\n"),
        ("a.rs", "fn main() {\n    let idle_seconds: std::ffi::c_int = 45;\n}\n"),
        ("a.go", "package a\n\nvar idle_seconds time.Duration = 45\n"),
        ("a.c", "static const int idle_seconds = 45;\n"),
        ("a.js", "connect({ port: 80, idle_seconds: 45 });\n"),
    ] {
        let said = after_edit(IDLE, path, code, ["45", "120"]);
        assert_eq!(said, "outdated: idle_seconds is now 120, not 45", "{code}");
    }
}

#[test]
fn a_stray_line_bears_nothing_out() {
    let repo = with_pool();
    let id = repo.store(
        "The auditors read our pool of invoices in the spring, and ask about time off.",
        &[],
    );
    assert_eq!(outlook(&repo, &id), "unknown: too little of it was found in the code");
}

#[test]
fn what_cannot_bear_on_a_statement_gives_no_sign() {
    for edit in [
        ["IDLE_SECONDS = 45", "IDLE_SECONDS: int = 45  # It was 30."],
        ["IDLE_SECONDS = 45", "RETRIES = 3\nIDLE_SECONDS=45"],
        ["pool.audit()", "pool.check(45, 120)"],
    ] {
        assert_eq!(after_edit(IDLE, "pool.py", POOL, edit), "unaffected", "{edit:?}");
    }
    let repo = with_pool();
    let id = repo.store(IDLE, &[]);
    repo.write("settings.py", "IDLE_SECONDS = 45\n");
    repo.write("pool.py", POOL.replace("IDLE_SECONDS = 45", "from settings import IDLE_SECONDS"));
    assert_eq!(outlook(&repo, &id), "unaffected");
}

#[test]
fn a_statement_without_grounds_is_unknown_and_says_why() {
    let repo = with_pool();
    let (lunch, exempt) = (repo.store("Lunch is at noon.", &[]), repo.store(IDLE, &["--exempt"]));
    let long = repo.pipe(&["store", "-"], format!("{IDLE} ").repeat(6000)).exits(0).stdout;
    keep_sockets_longer(&repo);
    assert_eq!(outlook(&repo, &lunch), "unknown: no line of the code was found to bear it out");
    assert_eq!(outlook(&repo, &exempt), "unknown: it is exempt");
    assert_eq!(outlook(&repo, long.trim()), "unknown: it is longer than 64 KiB");
    assert_eq!(repo.sql("SELECT count(*) FROM memory_grounds"), 0);
}

#[test]
fn a_file_that_cannot_be_read_as_code_gives_unknown() {
    let repo = with_pool();
    let id = repo.store(IDLE, &[]);
    for (content, why) in [
        ("x=1;".repeat(5000), "minified"),
        ("x = 1\n".repeat(200_000), "too large"),
        ("\0\u{1}\0".repeat(9), "binary"),
    ] {
        repo.write("pool.py", content);
        let said = outlook(&repo, &id);
        assert!(said.starts_with("unknown: pool.py") && said.contains(why), "{said}");
    }
}

#[test]
fn only_a_persons_word_or_a_true_wording_puts_a_sign_to_rest() {
    let repo = with_pool();
    let id = repo.store(IDLE, &[]);
    keep_sockets_longer(&repo);
    repo.ok(&["edit", &id, "Idle sockets get reaped after 45 seconds."]);
    assert!(outlook(&repo, &id).starts_with("outdated"));
    repo.ok(&["edit", &id, "Idle sockets are reaped after 120 seconds."]);
    assert_eq!(outlook(&repo, &id), "unaffected");

    let audit = repo.store("Reaping always runs the pool audit.", &[]);
    repo.git(&["switch", "-qc", "guarded"]);
    repo.write(
        "pool.py",
        repo.read("pool.py").replace("    pool.au", "    if pool:\n        pool.au"),
    );
    repo.commit();
    crate::mcp_client::Mcp::start(&repo).call("validate", json!({ "id": audit }));
    assert!(outlook(&repo, &audit).starts_with("doubtful"));
    repo.ok(&["validate", &audit]);
    assert_eq!(outlook(&repo, &audit), "unaffected");
    repo.git(&["switch", "-q", "main"]);
    assert_eq!(outlook(&repo, &audit), "unaffected");
    repo.assert_sound();
}

#[test]
fn a_shallow_clone_judges_by_the_shared_grounds() {
    let repo = with_pool();
    let (active, draft) =
        (repo.store(IDLE, &[]), repo.store("Sockets idle for 45 seconds go.", &["--draft"]));
    keep_sockets_longer(&repo);
    repo.ok(&["approve", &draft, "--yes"]);
    repo.ok(&["sync"]);
    repo.commit();
    let clone = repo.cloned("shallow", &["--depth", "1"]);
    for id in [active, draft] {
        assert_eq!(outlook(&clone, &id), "outdated: IDLE_SECONDS is now 120, not 45");
        assert_eq!(clone.json(&["show", &id])["signs"][0]["commit"], Value::Null);
    }
}

#[test]
fn grounds_hold_no_secret_no_neighbour_and_nothing_untracked() {
    let repo = Sandbox::new();
    let (old, new) = ("Zq8xK2mW9vT4pL7nR3bY", "Hc5dJ1fG6sA0uE8wQ2zX");
    let code =
        format!("NEIGHBOUR = 1\nwebhook_signer = Signer(\"{old}\", rounds=12)  # private remark\n");
    repo.write("hooks.py", &code);
    repo.commit();
    repo.write("scratch.py", "UPLOAD_RETRY_LIMIT = 17\n");
    let signer = repo.store("The webhook signer does 12 rounds.", &[]);
    let upload = repo.store("The upload retry limit is 17.", &[]);
    repo.ok(&["sync"]);
    let log = repo.shell("cat .engmem/log/*/*").stdout;
    assert!(log.contains("rounds=12"), "{log}");
    for text in [old, "NEIGHBOUR", "private remark", "UPLOAD_RETRY_LIMIT"] {
        assert!(!log.contains(text) && !repo.files_hold(text), "{text}");
    }
    assert!(outlook(&repo, &upload).starts_with("unknown"));

    repo.write("hooks.py", code.replace(old, new).replace("12", "14"));
    assert_eq!(outlook(&repo, &signer), "outdated: rounds is now 14, not 12");
    assert!(!repo.files_hold(new));
}

#[test]
fn an_imported_note_is_held_against_the_code_that_it_was_written_about() {
    let repo = with_pool();
    repo.write("notes/idle.md", format!("# Sockets\n\n{IDLE}\n"));
    repo.commit();
    keep_sockets_longer(&repo);
    repo.ok(&["import", "notes"]);
    assert_eq!(column(&repo.json(&["list"])["results"], "outlook"), ["outdated"]);
    assert_eq!(repo.json(&["import", "notes"])["unchanged"], 1);

    repo.write("notes/idle.md", repo.read("notes/idle.md").replace("45", "120"));
    repo.commit();
    repo.ok(&["import", "notes"]);
    assert_eq!(column(&repo.json(&["list"])["results"], "outlook"), ["unaffected"]);
}

#[test]
fn a_memory_without_recorded_grounds_gets_them_from_its_pins_and_from_history() {
    let on =
        |repo: &Sandbox, day: &str| repo.with("GIT_COMMITTER_DATE", format!("{day}T00:00:00Z"));
    let repo = Sandbox::new();
    repo.write("pool.py", POOL);
    on(&repo, "2025-12-01").commit();
    let (uncited, cited) = (repo.store(IDLE, &[]), repo.store(IDLE, &["--cite", "pool.py:1-9"]));
    repo.ok(&["sync"]);
    // What is left is the log that version 1 writes.
    repo.shell("rm .engmem/log/*/*-grounded-*").exits(0);
    keep_sockets_longer(&on(&repo, "2026-02-01"));
    on(&repo, "2026-02-02").commit();

    let outdated = "outdated: IDLE_SECONDS is now 120, not 45";
    let (whole, shallow) = (repo.cloned("whole", &[]), repo.cloned("shallow", &["--depth", "1"]));
    assert_eq!([outlook(&whole, &uncited), outlook(&whole, &cited)], [outdated; 2]);
    assert_eq!(outlook(&shallow, &cited), outdated);
    assert!(outlook(&shallow, &uncited).starts_with("unknown"));
    assert_eq!(whole.json(&["sync"])["written"], json!([]));
}

#[test]
fn repinning_without_new_words_makes_nothing_true() {
    let repo = with_pool();
    let id = repo.store(IDLE, &["--cite", "pool.py:3"]);
    keep_sockets_longer(&repo);
    assert!(repo.run(&["validate", &id]).exits(1).stderr.contains("`engmem review`"));
    repo.ok(&["edit", &id, "--repin"]);
    assert_eq!(outlook(&repo, &id), "outdated: IDLE_SECONDS is now 120, not 45");
    repo.ok(&["edit", &id, &IDLE.replace("45", "120"), "--repin"]);
    assert_eq!(outlook(&repo, &id), "unaffected");
}

#[test]
fn an_outdated_memory_that_cites_nothing_does_not_pass_in_silence() {
    let repo = with_pool();
    let id = repo.store(IDLE, &[]);
    keep_sockets_longer(&repo);
    repo.run(&["health"]).exits(1);
    let validated = repo.run(&["validate", &id]).exits(0);
    assert!(validated.stderr.contains("IDLE_SECONDS is now 120, not 45"), "{validated:?}");
    assert_eq!(repo.run(&["health"]).exits(0).stderr, "");
}

#[test]
fn superseding_a_memory_with_the_same_words_leaves_its_sign() {
    let repo = with_pool();
    let id = repo.store(IDLE, &["--cite", "pool.py:3"]);
    keep_sockets_longer(&repo);
    let same = repo.store(IDLE, &["--supersedes", &id, "--cite", "pool.py:3"]);
    assert_eq!(outlook(&repo, &same), "outdated: IDLE_SECONDS is now 120, not 45");
    let mended = repo.store(&IDLE.replace("45", "120"), &["--supersedes", &same]);
    assert_eq!(outlook(&repo, &mended), "unaffected");
}

#[test]
fn an_edit_clears_only_the_signs_against_its_own_words() {
    let repo = Sandbox::new();
    repo.write("pool.py", "IDLE_SECONDS = 45\nRETRY_LIMIT = 3\n");
    repo.write("tools/seed.sh", "true\n");
    repo.commit();
    let id = repo.store("IDLE_SECONDS is 45. RETRY_LIMIT is 3. Run tools/seed.sh.", &[]);
    repo.write("pool.py", "IDLE_SECONDS = 120\nRETRY_LIMIT = 9\n");
    repo.git(&["rm", "-q", "tools/seed.sh"]);
    repo.commit();
    repo.ok(&["edit", &id, "IDLE_SECONDS is 120. RETRY_LIMIT is 3."]);
    assert_eq!(outlook(&repo, &id), "outdated: RETRY_LIMIT is now 9, not 3");
    assert_eq!(repo.json(&["show", &id])["citations"], json!([]));
    repo.ok(&["edit", &id, "IDLE_SECONDS is 120. RETRY_LIMIT is 9."]);
    assert_eq!(outlook(&repo, &id), "unaffected");
}

#[test]
fn one_deleted_file_is_one_cause_under_all_its_names() {
    let repo = Sandbox::new();
    repo.write("tools/seed_db.py", "def fill_tables():\n    pass\n");
    repo.write("keep.py", "KEPT = 1\n");
    repo.commit();
    for words in ["Run tools/seed_db.py first.", "Call `fill_tables` first.", "See seed_db.py."] {
        repo.store(words, &[]);
    }
    repo.git(&["rm", "-q", "tools/seed_db.py"]);
    repo.commit();
    let causes = &repo.json(&["due"])["causes"];
    assert_eq!(causes[0]["sign"]["text"], "tools/seed_db.py was deleted");
    assert_eq!(causes[0]["memories"].as_array().unwrap().len(), 3, "{causes}");
}

#[test]
fn a_long_notes_sign_names_its_sentence_but_not_in_a_report_of_a_private_one() {
    let repo = with_pool();
    let talk = "We talked this over at length, and wrote it down. ".repeat(40);
    let id = repo.store(&format!("{talk}{IDLE} {talk}"), &["--private"]);
    keep_sockets_longer(&repo);
    assert!(repo.ok(&["show", &id]).contains(&format!("against “{IDLE}”")));
    for format in ["markdown", "github", "sarif"] {
        let report = repo.run(&["health", "--format", format]).exits(1).stdout;
        assert!(!report.contains("Idle sockets"), "{report}");
    }
}
