//! Many processes on one store.

use std::thread;

use rusqlite::Connection;
use serde_json::json;

use crate::sandbox::Sandbox;

#[test]
fn sixteen_first_runs_migrate_once_and_lose_nothing() {
    let repo = Sandbox::new();
    thread::scope(|scope| {
        for writer in 0..16 {
            let repo = &repo;
            scope.spawn(move || {
                for note in 0..20 {
                    repo.store(&format!("Note {note} of writer {writer}"), &[]);
                    if note == 0 {
                        assert!(!repo.find("note", &[]).is_empty());
                    }
                }
            });
        }
    });
    assert_eq!(repo.sql("SELECT count(*) FROM current_memories"), 320);
    assert_eq!(
        repo.sql("SELECT count(*) - count(DISTINCT version) FROM refinery_schema_history"),
        0
    );
    assert_eq!(repo.sql("PRAGMA journal_mode"), "wal");
}

#[test]
fn no_read_waits_for_a_writer() {
    let repo = Sandbox::with_model();
    repo.write("a.rs", "one\n");
    let id = repo.with("ENGMEM_MODEL", "none").store("Retry twice.", &["--cite", "a.rs:1"]);
    let writer = Connection::open(repo.db()).unwrap();
    writer.execute_batch("BEGIN IMMEDIATE").unwrap();
    // The lock is held throughout, so a read that waited would end in an error.
    assert_eq!(repo.find("retry", &[]), [&*id]);
    for args in [
        &["show", &id][..],
        &["list"],
        &["list-citations", &id],
        &["tags"],
        &["stats"],
        &["export"],
        &["sql", "SELECT 1"],
    ] {
        repo.ok(args);
    }
}

#[test]
fn a_migration_that_was_cut_short_runs_again() {
    let repo = Sandbox::new();
    std::fs::create_dir_all(repo.db().parent().unwrap()).unwrap();
    // What a kill leaves: the history table, which commits first, and nothing of the migration.
    let history = "CREATE TABLE refinery_schema_history (version int4 PRIMARY KEY, name, applied_on, checksum)";
    Connection::open(repo.db()).unwrap().execute_batch(history).unwrap();
    repo.store("One.", &[]);
    assert_eq!(repo.json(&["list"])["total"], 1);
}

#[test]
fn a_killed_import_resumes() {
    let repo = Sandbox::new();
    repo.store("The store exists.", &[]);
    repo.write(
        "notes.jsonl",
        (0..6000)
            .map(|n| format!("{}\n", json!({ "id": n, "text": format!("Note {n}") })))
            .collect::<String>(),
    );
    let mut import = repo.command(&["import", "notes.jsonl"]).spawn().unwrap();
    while repo.sql("SELECT count(*) FROM memories") == 1 {
        assert!(import.try_wait().unwrap().is_none_or(|status| status.success()));
    }
    import.kill().unwrap();
    import.wait().unwrap();
    let kept = repo.sql("SELECT count(*) - 1 FROM memories").as_u64().unwrap();
    let report = repo.json(&["import", "notes.jsonl"]);
    assert_eq!((&report["unchanged"], &report["imported"]), (&json!(kept), &json!(6000 - kept)));
    assert_eq!(repo.sql("SELECT count(*) FROM memory_text"), 6001);
}
