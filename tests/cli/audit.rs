//! Auditing a store or a folder, and the patch that follows.

use std::fs;

use serde_json::{Value, json};

use crate::sandbox::{Sandbox, column};
use crate::tracking::{AUTH, with_cited_buffer};

const MANIFEST: &str = "../audit/manifest-001.json";

/// Each record that is not retained, as its decision, faults and `key`.
fn findings(audit: &Value, key: &str) -> Vec<String> {
    let records =
        audit["records"].as_array().unwrap().iter().filter(|record| record["decision"] != "retain");
    let mut findings: Vec<String> = records
        .map(|record| {
            format!("{} {} {}", record["decision"], record["faults"], record[key]).replace('"', "")
        })
        .collect();
    findings.sort();
    findings
}

#[test]
fn the_store_is_audited_patched_and_restored() {
    let (repo, stale) = with_cited_buffer();
    repo.write("auth.py", AUTH.replace("300", "60"));
    let sides = ["Yes.", "No."].map(|text| repo.store(text, &[]));
    repo.ok(&["contradict", &sides[0], &sides[1]]);
    repo.store("Volatile.", &["--volatile", "--max-age-days", "5"]);
    repo.store("A guess.", &["--evidence", "inferred"]);
    repo.store(&"Long and sound. ".repeat(700), &[]);
    let row =
        |id: &str, text: &str, day: Value| json!({ "id": id, "text": text, "created_at": day });
    repo.import([
        row("a", "Twice.", json!("2025-12-01")),
        row("b", "Twice.", json!("2025-12-02")),
        row("c", "Undated.", Value::Null),
        row("d", "Ancient.", json!("2020-01-01")),
    ]);
    let repo = repo.at("2026-01-10");
    let (before, statuses) = (fs::read(repo.db()).unwrap(), || {
        repo.rows("SELECT statement, status FROM all_memories ORDER BY id")
    });
    let audit = repo.run(&["audit", "--out", "../audit", "--json"]).exits(1).json();
    assert_eq!(
        findings(&audit, "claim"),
        [
            "quarantine [missing_provenance] Undated.",
            "quarantine [soft_evidence,unreviewed] A guess.",
            "remove [duplicate] Twice.",
            "revalidate [conflict] No.",
            "revalidate [conflict] Yes.",
            "revalidate [decayed] Ancient.",
            "revalidate [expired] Volatile.",
            "revalidate [outdated] Tokens are refreshed five minutes early.",
        ]
    );
    assert!(
        repo.ok(&["audit", "--input", MANIFEST, "--as-of", "2026-01-10"]).contains("10 records")
    );
    let (earlier, digest) = (
        statuses(),
        repo.json(&["patch", "plan", MANIFEST])["digest"].as_str().unwrap().to_owned(),
    );
    repo.run(&["patch", "apply"]).exits(2).says("--approve");
    repo.run(&["patch", "apply", &digest, "--approve", "0123456789abcdef"])
        .exits(2)
        .says("not for patch");
    assert!(fs::read(repo.db()).unwrap() == before);

    assert_eq!(
        repo.json(&["patch", "apply", "--approve", &digest])["applied"].as_array().unwrap().len(),
        7
    );
    assert_eq!(
        ["a", "b", "c"].map(|id| repo.json(&["show", id])["status"].take()),
        ["active", "archived", "draft"]
    );
    assert!(repo.ok(&["due"]).contains("Ancient.\n  an audit asks"));
    assert_eq!(
        (
            repo.sql("SELECT count(*) FROM memory_validations"),
            column(&repo.json(&["conflicts"])["conflicts"], "kind").len()
        ),
        (json!(0), 1)
    );
    assert!(repo.ok(&["patch", "plan", MANIFEST]).contains("no-op"));
    repo.ok(&["undo", &digest]);
    assert!(statuses() == earlier && !repo.ok(&["due"]).contains("Ancient"));

    let again = repo.json(&["patch", "plan", MANIFEST])["id"].as_str().unwrap().to_owned();
    repo.ok(&["edit", &stale, "--tags", "x"]);
    repo.run(&["patch", "apply", "--approve", &again]).exits(1).says("approval is void");
    assert_eq!(statuses(), earlier);
    let last = repo.json(&["patch", "plan", MANIFEST])["id"].as_str().unwrap().to_owned();
    repo.ok(&["patch", "apply", "--approve", &last]);
    repo.ok(&["validate", "d"]);
    assert!(!repo.ok(&["due"]).contains("Ancient"));
    repo.run(&["undo", &last]).exits(1).says("edited after the patch");
}

#[test]
fn manifests_are_split_at_the_validators_limits() {
    let repo = Sandbox::new();
    repo.import((0..150).map(|id| json!({ "id": id, "text": format!("{id} {}", "迁\"".repeat(3000)), "created_at": "2026-01-01" })));
    let manifests = repo.json(&["audit", "--out", "../audit"])["manifests"].take();
    let check = |file: &Value| {
        repo.json(&["audit", "--input", file.as_str().unwrap(), "--as-of", "2026-01-01"])["retain"]
            .as_u64()
            .unwrap()
    };
    let counts: Vec<u64> = manifests.as_array().unwrap().iter().map(check).collect();
    assert!(counts.len() > 1 && counts.iter().sum::<u64>() == 150, "{counts:?}");
}

#[test]
fn a_folder_outside_the_checkout_gives_what_was_planted_and_is_patched_only_if_named() {
    let (repo, secret) = (Sandbox::new(), format!("ghp_{}", "a1B2".repeat(9)));
    let topic = |name: &str, text: &str| {
        (
            format!("../memory/{name}.md"),
            format!("---\nname: {name}\ndate: 2025-12-01\n---\n{text}\n"),
        )
    };
    let index = "# Memory\r\n\r\n- [A](a.md) — fine\r\n- [Gone](gone.md)\r\n- [Copy](copy.md)\r\n- [Key](key.md)\r\n- [Bad](bad.md)\r\n";
    let files = [
        ("../memory/MEMORY.md".to_owned(), index.to_owned()),
        topic("a", "Tests need the database."),
        topic("copy", "Tests  need the database."),
        topic("key", &format!("Use {secret}.")),
        topic("lost", "Nobody lists this."),
        (
            "../memory/bad.md".into(),
            "---\ndate: 2025-12-01\ndescription: Rule: quote this\n---\nText.\n".into(),
        ),
    ];
    for (path, text) in &files {
        repo.write(path, text);
    }
    let run = repo.run(&["audit", "--dir", "../memory", "--out", "../audit", "--json"]).exits(1);
    assert!(
        !run.stdout.contains(&secret)
            && !repo.read(MANIFEST).contains(&secret)
            && !repo.db().exists()
    );
    assert_eq!(
        findings(&run.json(), "id"),
        [
            "remove [dangling_entry] memory-link-gone",
            "remove [duplicate] copy",
            "remove [secret] key",
            "revalidate [invalid_front_matter] bad",
            "revalidate [unindexed] lost"
        ]
    );

    let mut manifest: Value = serde_json::from_str(&repo.read(MANIFEST)).unwrap();
    manifest["records"]
        .as_array_mut()
        .unwrap()
        .iter_mut()
        .find(|record| record["id"] == "lost")
        .unwrap()["decision"] = "retain".into();
    repo.write(MANIFEST, manifest.to_string());
    repo.run(&["patch", "plan", MANIFEST]).exits(2).says("outside the checkout");
    let planned = repo.json(&["patch", "plan", MANIFEST, "--dir", "../memory"]);
    assert!(!planned.to_string().contains(&secret));
    let id = planned["id"].as_str().unwrap();
    assert_eq!(
        repo.json(&["patch", "apply", "--approve", id])["audit"],
        json!({ "retain": 2, "revalidate": 1, "quarantine": 0, "remove": 0 })
    );
    assert_eq!(
        repo.read("../memory/MEMORY.md"),
        "# Memory\r\n\r\n- [A](a.md) — fine\r\n- [Bad](bad.md)\r\n- [Nobody lists this.](lost.md)\r\n"
    );
    repo.ok(&["undo", id]);
    assert!(files.iter().all(|(path, text)| repo.read(path) == *text));
}

#[test]
fn examples_shared_lines_and_short_bodies_with_their_own_subjects_are_left_alone() {
    let repo = Sandbox::new();
    let index =
        "- [A](a.md)\n- [Gone](gone.md) and [B](b.md)\n\n```\n- [Example](example.md)\n```\n";
    repo.write("m/MEMORY.md", index);
    for (name, subject) in [("a", "The staging database"), ("b", "The vendor folder")] {
        repo.write(
            &format!("m/{name}.md"),
            format!("---\nname: {name}\ndescription: {subject}\n---\nNever write to it.\n"),
        );
    }
    let audit = repo.run(&["audit", "--dir", "m", "--out", "../audit", "--json"]).json();
    assert_eq!(findings(&audit, "origin"), ["remove [dangling_entry] m/MEMORY.md#link:gone.md"]);
    assert_eq!(
        repo.run(&["patch", "plan", MANIFEST, "--json"]).says("by hand").json()["edits"],
        json!([])
    );
}
