//! Backups, and putting one back.

use std::collections::HashSet;
use std::sync::atomic::{AtomicBool, Ordering};
use std::{fs, thread};

use serde_json::json;

use crate::mcp_client::Mcp;
use crate::sandbox::{Sandbox, column};

fn backups(repo: &Sandbox) -> Vec<String> {
    column(&repo.json(&["backup", "--list"])["backups"], "path")
}

#[test]
fn a_backup_outlives_the_store_and_a_restore_can_be_taken_back() {
    let repo = Sandbox::with_model();
    repo.run(&["backup"]).exits(2).says("no store");
    repo.run(&["restore"]).exits(2).says("no backup");
    let first = repo.store("Credentials are renewed early.", &[]);
    let (before, backup) = (repo.ok(&["export"]), repo.json(&["backup"]));
    assert_eq!(backup["memories"], 1);
    repo.ok(&["backup", "../copy.db"]);
    repo.run(&["backup", "../copy.db"]).exits(2).says("exists already");
    repo.store("Later.", &[]);
    let after = repo.ok(&["export"]);

    let kept = repo.json(&["restore"])["kept"].as_str().unwrap().to_owned();
    assert_eq!(
        (repo.ok(&["export"]), repo.find("refresh tokens sooner", &[])),
        (before.clone(), vec![first])
    );
    repo.ok(&["restore", &kept]);
    repo.write("../notes.txt", "not a database, though long enough to be taken for one ".repeat(9));
    repo.write("../half.db", &fs::read(repo.dir.join("../copy.db")).unwrap()[..100_000]);
    for file in ["../notes.txt", "../half.db"] {
        repo.run(&["restore", file]).exits(3).says("left as it is");
    }
    assert_eq!(repo.ok(&["export"]), after);

    fs::remove_dir_all(repo.db().parent().unwrap()).unwrap();
    assert!(repo.json(&["restore"])["kept"].is_null());
    assert_eq!((repo.ok(&["export"]), repo.sql("PRAGMA journal_mode")), (before, "wal".into()));
    repo.assert_sound();
}

#[test]
fn a_write_beside_a_restore_is_in_the_store_or_in_what_was_kept() {
    let repo = Sandbox::new();
    repo.store("The first.", &[]);
    let (is_over, mut places) = (AtomicBool::new(false), vec![repo.db().display().to_string()]);
    let acknowledged = thread::scope(|scope| {
        let write = |by_server: bool| {
            let mut server = Mcp::start(&repo);
            let notes = (0..)
                .take_while(|_| !is_over.load(Ordering::Relaxed))
                .map(|n| format!("Note {n}, {by_server}"));
            notes
                .map(|note| if by_server { server.store(&note) } else { repo.store(&note, &[]) })
                .collect::<Vec<_>>()
        };
        let writers = [true, false].map(|by_server| scope.spawn(move || write(by_server)));
        let rounds: Vec<_> =
            (0..6).map(|_| (repo.run(&["backup"]), repo.run(&["restore", "--json"]))).collect();
        is_over.store(true, Ordering::Relaxed);
        for (backup, restore) in rounds {
            backup.exits(0);
            places.push(restore.exits(0).json()["kept"].as_str().unwrap().into());
        }
        writers.map(|writer| writer.join().unwrap()).concat()
    });
    let held = places.iter().flat_map(|file| {
        repo.with("ENGMEM_DB", file).rows("SELECT substr(id, 1, 12) FROM memories")
    });
    let held: HashSet<String> = held.collect();
    assert!(acknowledged.len() > 2 && acknowledged.iter().all(|id| held.contains(&id[..12])));
    repo.assert_sound();
}

#[test]
fn nightly_backups_rotate_but_spare_the_fullest() {
    let repo = Sandbox::new();
    repo.import(["One.", "Two."].map(|text| json!({ "text": text })));
    let full = repo.json(&["recompute"])["backup"].as_str().unwrap().to_owned();
    assert!(repo.json(&["recompute"])["backup"].is_null());
    fs::remove_file(repo.db()).unwrap();
    repo.store("A new beginning.", &[]);
    (10..20).for_each(|day| drop(repo.at(&format!("2026-01-{day}")).ok(&["recompute"])));
    let kept = backups(&repo);
    assert!(kept.len() == 8 && kept[0].contains("2026-01-19") && kept[7] == full, "{kept:?}");
}

#[test]
fn forget_names_the_backups_that_still_hold_the_text() {
    let repo = Sandbox::with_model();
    repo.store("Another.", &[]);
    repo.ok(&["backup"]);
    let id = repo.store(&"The zebracorn rule spans pages. ".repeat(400), &[]);
    let holding = repo.json(&["backup"])["path"].take();
    let mut server = Mcp::start(&repo);
    server.call("find", json!({ "query": "rule" }));
    assert_eq!(
        repo.run(&["forget", &id, "--yes", "--json"]).says("still holds the text").json()["backups"],
        json!([holding])
    );
    assert!(!repo.files_hold("zebracorn"));
}

#[test]
fn restore_says_what_it_passes_over_drops_and_brings_back() {
    let repo = Sandbox::new();
    let back_up = |day: &str| repo.at(day).ok(&["backup"]).trim().to_owned();
    let forgotten = repo.store("A slip.", &[]);
    let oldest = back_up("2026-01-02");
    repo.store("Kept.", &[]);
    back_up("2026-01-03");
    fs::write(back_up("2026-01-04"), "").unwrap();
    // As a copy of the folder does, this makes the oldest file the newest.
    fs::write(&oldest, fs::read(&oldest).unwrap()).unwrap();
    repo.store("Later.", &[]);
    repo.ok(&["forget", &forgotten, "--yes"]);

    let run =
        repo.run(&["restore", "--json"]).exits(0).says("passed over").says("what it replaced: 1");
    assert_eq!(run.says(&format!("engmem forget {forgotten}")).json()["from"]["memories"], 2);
    assert_eq!(repo.json(&["restore", oldest.rsplit('/').next().unwrap()])["from"]["memories"], 1);
    repo.run(&["restore", "nonesuch"]).exits(2).says("is not a file");
}

#[test]
fn a_store_that_is_lost_is_noticed_and_looking_into_a_backup_adds_nothing() {
    let repo = Sandbox::new();
    repo.store("Mine alone.", &["--private"]);
    let backup = repo.ok(&["backup"]).trim().to_owned();
    repo.store("For the team.", &[]);
    repo.ok(&["sync"]);
    assert_eq!(repo.with("ENGMEM_DB", &backup).sql("SELECT count(*) FROM memories"), 1);

    fs::remove_dir_all(repo.db().parent().unwrap()).unwrap();
    repo.run(&["list"]).exits(0).says("`engmem restore`");
    assert!(repo.ok(&["doctor"]).contains("the store lacks: 1"));
    assert_eq!(repo.json(&["restore"])["warnings"], json!([]));
    assert!(!repo.ok(&["doctor"]).contains("lacks"));
    assert_eq!(repo.sql("SELECT count(*) FROM memories"), 2);

    assert!(repo.ok(&["backup", "../new/"]).contains("new/engmem-"));
    repo.run(&["backup", "-"]).exits(2).says("standard output");
}
