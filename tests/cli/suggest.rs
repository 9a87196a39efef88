//! `suggest` and `init`: first memories from what a repository holds.

use serde_json::Value;

use crate::check::with_a_script_gone;
use crate::sandbox::{Sandbox, column};

const WARNING: &str = "Do not reorder these calls, because keeper.py deadlocks without the lock.";
const FIX: &str = "Flush before the fork\n\nThe child inherited a full buffer, which caused every\nline to be written twice, and so corrupted the log.";

fn change(repo: &Sandbox, path: &str, text: &str, message: &str, author: &str) {
    repo.write(path, text);
    repo.git(&["add", "-A"]);
    repo.git(&["commit", "-qm", message, "--author", &format!("{author} <a@example.com>")]);
}

/// One good candidate of each sort, among some that are not.
pub fn with_history() -> Sandbox {
    let repo = Sandbox::new();
    let person = |path, text: &str, message: &str| change(&repo, path, text, message, "Test");
    repo.write("keeper.py", "pass\n");
    person(
        "lock.py",
        &format!("def run():\n    # {WARNING}\n    lock()\n    send()\n\n# Returns the name.\n"),
        "Start",
    );
    person(
        "tests/test_a.py",
        "# Never change this value, because the tests hang otherwise.\nx = 1\n",
        "Test",
    );
    person(
        "fork.py",
        "flush_everything()\nfork()\n",
        &format!("{FIX}\n\nFixes #12\nSigned-off-by: Test <a@example.com>"),
    );
    person("http.py", "keep_alive = True\n", "Reuse connections");
    person(
        "http.py",
        "keep_alive = False\n",
        "Revert \"Reuse connections\"\n\nThis reverts commit 0123456789012345678901234567890123456789.\n\nThe proxy drops idle sockets silently, so requests hang.",
    );
    person(
        "cache.py",
        "evict_on_write()\n",
        "Evict on write\n\nReaders saw stale prices, because the cache raced with the writer.",
    );
    person("cache.py", "no_cache_at_all()\n", "Drop the cache");
    change(
        &repo,
        "pins.py",
        "parser_version = 2\n",
        "Raise the parser\n\nThe old one crashes because of a security bug in its lexer.",
        "renovate[bot]",
    );
    for round in 0..6 {
        repo.write("schema.sql", format!("-- {round}\n"));
        person("api/model.ts", &format!("// {round}\n"), "Extend the model");
    }
    repo
}

fn suggestions(repo: &Sandbox) -> Value {
    repo.json(&["suggest"])["suggestions"].take()
}

fn of_basis(all: &Value, basis: &str) -> Value {
    all.as_array().unwrap().iter().find(|each| each["basis"] == basis).unwrap().clone()
}

#[test]
fn it_offers_what_explains_and_still_holds_and_stores_nothing() {
    let repo = with_history();
    let all = suggestions(&repo);
    let mut statements = column(&all, "statement");
    statements.sort();
    assert_eq!(
        statements,
        [
            &FIX.replace("every\n", "every "),
            "Revert \"Reuse connections\"\n\nThe proxy drops idle sockets silently, so requests hang.",
            "`api/model.ts` and `schema.sql` change together: whoever changes one should look at the other.",
            &format!("`run` in lock.py: {WARNING}"),
        ]
    );
    let cited = of_basis(&all, "comment")["citations"][0].to_string();
    assert_eq!(cited, r#"{"path":"lock.py","line":2,"end_line":4}"#);
    assert!(of_basis(&all, "fix")["source"].as_str().unwrap().ends_with(" by Test"));
    assert_eq!(repo.json(&["suggest", "--limit", "1"])["suggestions"].as_array().unwrap().len(), 1);
    assert!(repo.ok(&["suggest"]).contains("→ lock.py:2-4") && !repo.db().exists());
}

#[test]
fn what_is_accepted_turned_down_or_forgotten_does_not_come_back() {
    let repo = with_history();
    let key = |basis| of_basis(&suggestions(&repo), basis)["key"].as_str().unwrap().to_owned();
    let (comment, fix) = (key("comment"), key("fix"));
    repo.run(&["suggest", "--accept", &comment, "nonesuch"]).exits(2).says("nonesuch");
    assert!(!repo.db().exists());

    let teammate = repo.cloned("teammate", &[]);
    let memory =
        repo.json(&["suggest", "--accept", &comment, "--reject", &fix])["accepted"][0].take();
    assert_eq!([&memory["status"], &memory["corroboration_status"]], ["active", "supported"]);
    assert_eq!(repo.rows("SELECT kind FROM all_memories"), ["risk_note"]);
    assert_eq!(
        teammate.json(&["suggest", "--accept", &comment])["accepted"][0]["id"],
        memory["id"]
    );

    repo.ok(&["forget", memory["id"].as_str().unwrap(), "--yes"]);
    repo.ok(&["rebuild"]);
    repo.write("lock.py", format!("import os\n{}", repo.read("lock.py")));
    assert_eq!(column(&suggestions(&repo), "basis"), ["revert", "co_change"]);
}

#[test]
fn without_git_it_reads_comments_and_says_so() {
    let folder = Sandbox::plain();
    folder.write("keeper.py", "pass\n");
    folder.write("lock.py", format!("# {WARNING}\nlock()\n"));
    folder.write(
        "key.py",
        format!("# Never log this, because it leaks: ghp_{}\n", "a1B2c3".repeat(6)),
    );
    let suggested = folder.json(&["suggest"]);
    assert_eq!(column(&suggested["suggestions"], "source"), ["the comment at lock.py:1"]);
    assert!(suggested["warnings"][0].as_str().unwrap().contains("no commits"));
}

#[test]
fn a_comment_is_offered_only_if_it_speaks_of_other_code_which_is_then_cited() {
    let folder = Sandbox::plain();
    let because =
        |what: &str| format!("# Never change this without {what}, because it would break.\n");
    folder.write("pool.py", "import os\n\ndef drain_pool():\n    pass\n");
    folder.write("far.py", because("`drain_pool`") + "SIZE = 8\n");
    folder.write("near.py", because("the line below") + "SIZE = 8\n");
    folder.write("caller.py", because("calling `drain_pool` first") + "drain_pool()\n");
    folder.write("hub.py", "class GitHub:\n    pass\n");
    folder.write("brand.py", because("asking GitHub") + "SIZE = 8\n");
    folder.write("own.py", because("own.py, gone.py or `no_such_name`") + "SIZE = 8\n");
    let suggestions = folder.json(&["suggest"])["suggestions"].take();
    assert_eq!(column(&suggestions, "source"), ["the comment at far.py:1"]);
    assert_eq!(
        suggestions[0]["citations"][1].to_string(),
        r#"{"path":"pool.py","line":3,"end_line":3}"#
    );
}

fn with_notes_and_an_agent() -> Sandbox {
    let repo = with_a_script_gone();
    repo.write("docs/adr/0001-queue.md", "# 1. Use a queue\n\n## Status\n\nAccepted\n");
    repo.write(".claude/settings.json", "{}\n");
    repo.write("keeper.py", "pass\n");
    repo.write("lock.py", format!("# {WARNING}\nlock()\n"));
    repo.commit();
    repo
}

#[test]
fn without_a_terminal_init_changes_only_what_flags_say() {
    let repo = with_notes_and_an_agent();
    let shown = repo.ok(&["init", "--skip", "schedule"]);
    for words in
        ["AGENTS.md:3: outdated", "`engmem import docs/adr`", "1 suggestion.", "`engmem setup`"]
    {
        assert!(shown.contains(words), "{words} in {shown}");
    }
    assert!(repo.git(&["status", "--porcelain"]).is_empty() && !repo.db().exists());

    let flags = ["init", "--import", "--setup", "--share", "--skip", "check,schedule"];
    let done =
        |report: Value| ["import", "setup", "share"].map(|step| report[step]["done"] == true);
    assert_eq!(done(repo.json(&flags)), [true; 3]);
    assert_eq!(repo.rows("SELECT kind FROM all_memories"), ["decision"]);
    assert!(
        repo.dir.join(".engmem/log").is_dir()
            && repo.read(".claude/settings.json").contains("engmem")
    );
    repo.commit();
    assert_eq!(done(repo.json(&flags)), [false; 3]);
    assert!(repo.git(&["status", "--porcelain"]).is_empty());
}

#[cfg(target_os = "linux")]
#[test]
fn in_a_terminal_init_asks_before_each_step() {
    let repo = with_notes_and_an_agent();
    crate::trust::in_a_terminal(
        &repo,
        "init --skip schedule",
        &[
            ("lint:fix", "Write one? [y/N]", "\n"),
            ("hooks/pre-commit", "Write it? [y/N]", "y\n"),
            ("docs/adr", "Import them? [y/N]", "\n"),
            ("1 suggestion", "one key for each? [y/N]", "y\n"),
            (WARNING.split(',').next().unwrap(), "[q] quit", "a"),
            ("1 stored", "Connect? [y/N]", "n\n"),
            ("1 memory", "Write them there? [y/N]", "y\n"),
        ],
    );
    assert_eq!(repo.rows("SELECT kind FROM all_memories"), ["risk_note"]);
    assert_eq!(repo.git(&["status", "--porcelain"]).trim(), "?? .engmem/");
    assert!(repo.read(".git/hooks/pre-commit").contains("engmem check"));
}
