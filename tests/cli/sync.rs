//! Sharing through real git.

use std::fs;

use serde_json::json;

use crate::sandbox::{Sandbox, column};
use crate::tracking::{AUTH, with_cited_buffer};

pub fn publish(repo: &Sandbox) {
    repo.ok(&["sync"]);
    repo.commit();
}

pub fn statements(repo: &Sandbox) -> Vec<String> {
    repo.rows("SELECT statement FROM all_memories ORDER BY 1")
}

pub fn log_text(repo: &Sandbox) -> String {
    let files = repo.git(&["ls-files", "--cached", "--others", ".engmem"]);
    files.lines().filter_map(|file| fs::read_to_string(repo.dir.join(file)).ok()).collect()
}

#[test]
fn a_shallow_clone_has_the_teams_memory_and_its_own_verdicts() {
    let (repo, id) = with_cited_buffer();
    let repo = repo.with("ENGMEM_MODEL", "");
    let draft = repo.store("First wording, kept back.", &["--draft"]);
    repo.ok(&["edit", &draft, "Approved wording."]);
    let private = repo.store("Private, kept back.", &["--private"]);
    repo.ok(&["link", &id, "related", &private]);
    repo.store("A draft, kept back.", &["--draft"]);
    repo.ok(&["approve", "--yes", &draft]);
    repo.import((0..20).map(|id| json!({ "id": id, "text": format!("Filler {id}.") })));
    repo.run(&["sync", "--check"]).exits(1).says("engmem sync");
    assert!(!repo.dir.join(".engmem").exists());
    publish(&repo);
    repo.ok(&["sync", "--check"]);
    assert!(!log_text(&repo).contains("kept back") && !log_text(&repo).contains(&private));
    assert!(log_text(&repo).contains("\n    \"Approved wording.\"\n"));

    let clone = repo.cloned("clone", &["--depth", "1"]);
    for (code, status) in [(AUTH.replace("300", "9"), "stale"), (AUTH.into(), "supported")] {
        clone.write("auth.py", code);
        let found = clone.json(&["find", "why renew credentials ahead of time"]);
        assert_eq!(
            [
                &found["results"][0]["id"],
                &found["results"][0]["corroboration_status"],
                &found["warnings"]
            ],
            [&json!(id), &json!(status), &json!([])]
        );
    }
    repo.ok(&["share", &private]);
    publish(&repo);
    clone.git(&["pull", "-q"]);
    assert_eq!(clone.json(&["health"])["summary"]["total"], 23);
}

#[test]
fn merge_rebase_and_squash_never_conflict_and_lose_nothing() {
    for join in [&["merge", "--no-edit"][..], &["rebase"], &["merge", "--squash"]] {
        let one = Sandbox::new();
        let [edited, readded, doomed] =
            ["Edited.", "Deleted, then added again.", "Forgotten by both."]
                .map(|text| one.store(text, &[]));
        one.ok(&["validate", &doomed]);
        publish(&one);
        let two = one.cloned("two", &[]).at("2026-01-02");
        for (repo, name) in [(&one, "one"), (&two, "two")] {
            repo.ok(&["validate", &repo.store(&format!("Added by {name}."), &[])]);
            repo.ok(&["edit", &edited, &format!("Edited by {name}.")]);
            repo.run(&["forget", "--yes", &doomed]).exits(0).says("git's history still holds");
        }
        two.ok(&["forget", "--yes", &readded]);
        two.store("Deleted, then added again.", &[]);
        [&one, &two].into_iter().for_each(publish);
        two.git(&["fetch", "-q"]);
        two.git(&[join, &["origin/main"]].concat());
        two.commit();
        one.git(&["fetch", "-q", "../two"]);
        one.git(&["reset", "-q", "--hard", "FETCH_HEAD"]);
        for repo in [&one, &two, &two.cloned("three", &["--depth", "1"])] {
            assert_eq!(
                statements(repo),
                ["Added by one.", "Added by two.", "Deleted, then added again.", "Edited by two."]
            );
            assert_eq!(column(&repo.json(&["conflicts"])["conflicts"], "kind"), ["rival_edit"]);
            assert_eq!(repo.json(&["sync", "--check"])["received"], 0);
            assert!(!log_text(repo).contains("by both") && !repo.files_hold("by both"));
        }
    }
}

#[test]
fn switching_branches_loses_nothing_and_brings_nothing_back() {
    let repo = Sandbox::new();
    let old = repo.store("On both branches.", &[]);
    publish(&repo);
    repo.git(&["switch", "-qc", "feature"]);
    repo.store("On the feature branch.", &[]);
    repo.ok(&["forget", "--yes", &old]);
    publish(&repo);
    repo.git(&["switch", "-q", "main"]);
    assert_eq!(statements(&repo), ["On the feature branch."]);
    publish(&repo);
    repo.git(&["merge", "-q", "--no-edit", "feature"]);
    assert!(!log_text(&repo).contains("On both"));
}

#[test]
fn a_damaged_file_is_named_and_the_rest_goes_in() {
    let repo = Sandbox::new();
    for text in ["Conflicted.", "Cut short.", "Altered.", "Reformatted."] {
        repo.store(text, &[]);
    }
    let files: Vec<String> =
        serde_json::from_value(repo.json(&["sync"])["written"].take()).unwrap();
    repo.commit();
    let clone = repo.cloned("clone", &[]);
    let mut damaged = Vec::new();
    for file in &files {
        let text = clone.read(file);
        damaged.extend((!text.contains("Reformatted")).then_some(file));
        clone.write(
            file,
            match () {
                () if text.contains("Conflicted") => {
                    format!("<<<<<<< HEAD\n{text}=======\n>>>>>>> x\n")
                }
                () if text.contains("Cut short") => text[..60].to_owned(),
                () if text.contains("Altered") => text.replace("Altered", "Forged"),
                () => format!(
                    "\u{feff}{:#}",
                    serde_json::from_str::<serde_json::Value>(&text).unwrap()
                )
                .replace('\n', "\r\n"),
            },
        );
    }
    let run = clone
        .run(&["list"])
        .exits(0)
        .says("conflict markers")
        .says("not valid JSON")
        .says("altered");
    assert!(damaged.iter().all(|file| run.stderr.contains(*file)));
    assert_eq!(clone.run(&["sync", "--json"]).exits(1).json()["written"], json!([]));
    // The default branch has them whole.
    assert_eq!(statements(&clone).len(), 4);
    let unpacked = Sandbox::plain();
    for file in &files {
        unpacked.write(file, clone.read(file));
    }
    assert_eq!(statements(&unpacked), ["Reformatted."]);
    clone.git(&["checkout", "."]);
    assert_eq!(clone.run(&["list"]).stderr, "");
    for file in &files {
        unpacked.write(file, clone.read(file));
    }
    assert_eq!(statements(&unpacked).len(), 4);
}

#[test]
fn a_read_says_that_it_is_behind_and_does_not_wait() {
    let repo = Sandbox::new();
    publish(&repo);
    let clone = repo.cloned("clone", &[]);
    clone.store("Old note.", &[]);
    repo.store("New note.", &[]);
    publish(&repo);
    let lock = rusqlite::Connection::open(clone.db()).unwrap();
    lock.execute_batch("BEGIN IMMEDIATE").unwrap();
    clone.git(&["pull", "-q"]);
    assert!(clone.json(&["find", "note"])["warnings"].to_string().contains("is behind"));
    drop(lock);
    assert_eq!(clone.find("note", &[]).len(), 2);
}

#[test]
fn a_hook_creates_the_store_for_a_log() {
    let (repo, _) = with_cited_buffer();
    publish(&repo);
    let event = json!({ "session_id": "s", "hook_event_name": "SessionStart" });
    assert!(
        repo.cloned("clone", &[])
            .pipe(&["hook", "claude"], event.to_string())
            .stdout
            .contains("five minutes")
    );
}
