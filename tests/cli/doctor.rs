//! What `doctor` finds, and what it repairs.

use std::fs;

use rusqlite::Connection;
use serde_json::Value;

use crate::sandbox::Sandbox;
use crate::trust::with_everything_due;

/// The names of the checks that came out so. Each that is not fine must have a cure.
pub fn with_status(diagnosis: &Value, status: &str) -> Vec<String> {
    let checks =
        diagnosis["checks"].as_array().unwrap().iter().filter(|check| check["status"] == status);
    checks
        .inspect(|check| assert_eq!(check["cure"].is_string(), status != "fixed"))
        .map(|check| check["name"].as_str().unwrap().into())
        .collect()
}

#[test]
fn no_store_no_model_and_no_schedule_are_no_faults() {
    let repo = Sandbox::new();
    repo.assert_sound();
    assert!(!repo.db().exists());
    assert!(with_status(&with_everything_due().json(&["doctor"]), "warning").is_empty());
}

#[test]
fn derived_data_is_repaired_only_when_asked() {
    let repo = with_everything_due().with("ENGMEM_MODEL", "");
    repo.ok(&["rebuild"]);
    let export = repo.ok(&["export"]);
    for (damage, check) in [
        ("UPDATE memories SET statement = 'other' WHERE key = 2", "tables"),
        ("DELETE FROM pins", "tables"),
        ("DELETE FROM memory_text WHERE rowid = 1", "text index"),
        ("UPDATE memory_text_content SET c0 = 'other'", "text index"),
        ("DELETE FROM memory_text_data WHERE id > 10", "text index"),
        ("DELETE FROM passage_signs", "vector index"),
        ("DELETE FROM passages WHERE id = 1", "vector index"),
    ] {
        Connection::open(repo.db()).unwrap().execute_batch(damage).unwrap();
        assert_eq!(
            with_status(&repo.run(&["doctor", "--json"]).exits(1).json(), "fault"),
            [check],
            "{damage}"
        );
        assert_eq!(with_status(&repo.json(&["doctor", "--fix"]), "fixed"), [check], "{damage}");
    }
    assert_eq!((repo.ok(&["export"]), repo.find("popular", &[]).is_empty()), (export, false));
}

#[test]
fn damage_to_the_history_is_never_repaired() {
    let repo = with_everything_due();
    Connection::open(repo.db())
        .unwrap()
        .execute_batch("DROP TRIGGER events_are_never_deleted")
        .unwrap();
    let bytes = fs::read(repo.db()).unwrap();
    assert_eq!(
        with_status(&repo.run(&["doctor", "--fix", "--json"]).exits(1).json(), "fault"),
        ["file"]
    );
    assert!(fs::read(repo.db()).unwrap() == bytes);
}

#[test]
fn a_clients_broken_settings_are_found() {
    let repo = Sandbox::new();
    repo.ok(&["setup", "claude"]);
    repo.assert_sound();
    repo.write(".mcp.json", repo.read(".mcp.json").trim_end().trim_end_matches('}'));
    assert_eq!(with_status(&repo.run(&["doctor", "--json"]).exits(1).json(), "fault"), ["clients"]);
}
