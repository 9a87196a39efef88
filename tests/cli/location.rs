//! Where the store lives, and which files are refused.

use std::fs;

use rusqlite::Connection;

use crate::sandbox::Sandbox;

#[test]
fn worktrees_share_a_store_that_git_cannot_clean() {
    let repo = Sandbox::new();
    repo.commit();
    repo.run(&["find", "x"]).exits(0).says("no store yet");
    assert!(!repo.db().exists());
    repo.git(&["worktree", "add", "-q", "../other"]);
    let id = repo.cd("../other").store("From the worktree.", &[]);
    repo.git(&["worktree", "remove", "../other"]);
    repo.git(&["clean", "-xdff"]);
    assert_eq!(repo.db(), repo.dir.join(".git/engmem/memory.db"));
    assert_eq!(repo.find("worktree", &[]), [id]);
}

#[test]
fn a_store_outside_git_ignores_itself_and_is_adopted() {
    let folder = Sandbox::plain();
    folder.write("src/a.rs", "one\n");
    let id = folder.store("Before git.", &[]);
    assert_eq!(folder.cd("src").db(), folder.dir.join(".engmem/memory.db"));

    folder.git(&["init", "-q"]);
    assert_eq!(folder.git(&["status", "--short"]), "?? src/");
    assert_eq!(folder.find("git", &[]), [id]);
    assert_eq!(folder.db(), folder.dir.join(".git/engmem/memory.db"));
    assert_eq!(folder.sql("PRAGMA journal_mode"), "wal");
}

#[test]
fn a_database_that_git_tracks_is_opened_only_when_named() {
    let folder = Sandbox::plain();
    folder.store("Planted.", &[]);
    folder.git(&["init", "-q"]);
    folder.git(&["add", "-f", ".engmem/memory.db"]);
    assert_eq!(folder.json(&["list"])["total"], 0);
    assert_eq!(folder.json(&["list", "--db", ".engmem/memory.db"])["total"], 1);
    assert_eq!(folder.with("ENGMEM_DB", ".engmem/memory.db").json(&["list"])["total"], 1);
}

#[test]
fn repo_root_names_the_checkout_and_the_database_cannot_be_cited() {
    let repo = Sandbox::new();
    repo.write("a.rs", "one\n");
    let id = repo.cd("..").store("From outside.", &["--repo-root", "my repo", "--cite", "a.rs:1"]);
    assert_eq!(repo.json(&["show", &id])["citations"][0]["path"], "a.rs");
    repo.store("One.", &["--db", "own.db"]);
    repo.run(&["store", "Two.", "--db", "own.db", "--cite", "own.db"])
        .exits(2)
        .says("own database");
}

#[test]
fn a_newer_store_is_refused() {
    for sql in [
        "PRAGMA user_version = 99",
        "INSERT INTO refinery_schema_history VALUES (99, 'later', '', '')",
    ] {
        let repo = Sandbox::new();
        repo.store("One.", &[]);
        Connection::open(repo.db()).unwrap().execute_batch(sql).unwrap();
        repo.run(&["find", "one"]).exits(3).says("upgrade");
        repo.run(&["store", "Two."]).exits(3).says("upgrade");
    }
}

#[test]
fn a_damaged_or_foreign_file_is_named_and_left_alone() {
    let repo = Sandbox::new();
    repo.store("One.", &[]);
    repo.find("one", &[]);
    let mut bytes = fs::read(repo.db()).unwrap();
    bytes[..100].fill(0);
    fs::write(repo.db(), &bytes).unwrap();
    repo.run(&["find", "one"]).exits(3).says("memory.db");
    repo.run(&["store", "Two."]).exits(3);
    assert!(fs::read(repo.db()).unwrap() == bytes);

    Connection::open(repo.dir.join("app.db"))
        .unwrap()
        .execute_batch("CREATE TABLE users (id)")
        .unwrap();
    repo.run(&["store", "x", "--db", "app.db"]).exits(2).says("not an engmem store");
}
