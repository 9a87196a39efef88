//! Storing, showing, listing, editing, validating and forgetting.

use insta::assert_snapshot;
use serde_json::json;

use crate::sandbox::{Sandbox, column, masked_ids};

#[test]
fn a_stored_memory_reads_back_with_its_provenance() {
    let repo = Sandbox::new();
    repo.write("src/pool.rs", "const MAX: u32 = 8;\n");
    let flags = [
        "--cite",
        "src/pool.rs:1",
        "--tags",
        "DB, pool",
        "--kind",
        "risk-note",
        "--scope",
        "production",
    ];
    let id = repo.store("More than 8 connections starve the replica.", &flags);
    repo.at("2026-01-11T00:00:00Z").ok(&["validate", &id, "--note", "load test"]);
    assert_snapshot!(masked_ids(&repo.at("2026-04-11T00:00:00Z").ok(&["show", &id[4..10]])), @r"
    mem_…  unaffected · risk_note
      │ More than 8 connections starve the replica.
      ✓ src/pool.rs:1

      id           mem_…
      tags         db, pool
      created      2026-01-01 by Test
      evidence     direct-statement, observed 2026-01-01
      source       Test
      origin       store
      scope        production
      confidence   1.00
      decay        0.50
      validated    2026-01-11 by Test: load test
    ");
}

#[test]
fn store_show_and_validate_give_the_same_keys() {
    let repo = Sandbox::new();
    let stored = repo.json(&["store", "One."]);
    let id = stored["id"].as_str().unwrap();
    let wanted = json!({
        "id": id, "external_id": null, "statement": "One.", "kind": "note", "tags": [], "status": "active",
        "corroboration_status": "unverified", "confidence": 0.5, "decay": 0.0, "citations": [],
    });
    for memory in
        [&stored, &repo.json(&["show", id]), &repo.run(&["validate", id, "--json"]).json()]
    {
        for (key, value) in wanted.as_object().unwrap() {
            assert_eq!(memory.get(key), Some(value), "{key}");
        }
    }
}

#[test]
fn text_comes_from_standard_input_however_it_is_encoded() {
    let repo = Sandbox::new();
    let utf16: Vec<u8> = "\u{feff}Café rule.\r\nSecond line.\r\n"
        .encode_utf16()
        .flat_map(u16::to_le_bytes)
        .collect();
    assert_eq!(
        repo.pipe(&["store", "-", "--json"], utf16).json()["statement"],
        "Café rule.\nSecond line."
    );
    repo.pipe(&["store", "-"], b"caf\xe9").exits(2).says("not UTF-8");
}

#[test]
fn only_an_exact_repeat_is_folded() {
    let repo = Sandbox::new();
    repo.write("a.rs", "one\n");
    let id = repo.store("Same words.", &["--tags", "a"]);
    let again = repo.json(&["store", " Same words.\n", "--tags", "b"]);
    assert_eq!(
        (&again["id"], &again["folded"], &again["tags"]),
        (&json!(id), &json!(true), &json!(["a", "b"]))
    );
    for flags in [&["--scope", "api"][..], &["--cite", "a.rs:1"], &["--private"]] {
        assert_ne!(repo.store("Same words.", flags), id);
    }
}

#[test]
fn soft_evidence_and_privacy_keep_a_memory_unshared() {
    let repo = Sandbox::new();
    assert_eq!(repo.json(&["store", "A guess.", "--evidence", "speculative"])["status"], "draft");
    let private = repo.store("Mine.", &["--private"]);
    repo.ok(&["validate", &private]);
    let shared = repo.store("Ours.", &[]);
    assert_eq!(repo.sql("SELECT group_concat(memory_id) FROM memory_events WHERE shared"), shared);
    assert_eq!(column(&repo.json(&["export", "--shared-only"]), "id"), [shared]);
    assert!(repo.ok(&["find", "guess"]).contains("unreviewed"));
}

#[test]
fn a_validation_is_of_one_revision_and_of_all_ids_or_none() {
    let repo = Sandbox::new();
    let (one, two) = (repo.store("One.", &[]), repo.store("Two.", &[]));
    repo.run(&["validate", &one, "nothing"]).exits(2);
    assert_eq!(repo.sql("SELECT count(*) FROM memory_validations"), 0);

    let later = repo.at("2026-06-30T00:00:00Z");
    assert_eq!(later.json(&["show", &one])["decay"], 0.75);
    let validated = later.json(&["validate", &one, &two]);
    assert_eq!(
        (&validated[1]["decay"], &validated[1]["validations"][0]["by"]["name"]),
        (&json!(0.0), &json!("Test"))
    );
    assert_eq!(later.json(&["edit", &one, "One, reworded."])["validated_at"], json!(null));
    assert_eq!(repo.sql("SELECT sum(is_current_revision) FROM memory_validations"), 1);
}

#[test]
fn an_edit_changes_what_it_names() {
    let repo = Sandbox::new();
    let id = repo.store("Words.", &["--tags", "a,b", "--scope", "api"]);
    let edited = repo.json(&[
        "edit",
        &id,
        "--add-tags",
        "c",
        "--remove-tags",
        "a",
        "--kind",
        "lesson",
        "--scope",
        "",
    ]);
    assert_eq!(
        json!([edited["statement"], edited["tags"], edited["kind"], edited["scope"]]),
        json!(["Words.", ["b", "c"], "lesson", null])
    );
    assert_eq!(repo.json(&["edit", &id, "Words."])["changed"], false);
    assert_eq!(repo.sql("SELECT count(*) FROM memory_events"), 2);
}

#[test]
fn list_filters_and_pages() {
    let repo = Sandbox::new();
    repo.import((0..5).map(|n| json!({ "id": n, "text": format!("Note {n}"), "tags": if n == 2 { "x,y" } else { "x" } })));
    let page = repo.json(&["list", "--limit", "2", "--offset", "1"]);
    assert_eq!(column(&page["results"], "external_id"), ["3", "2"]);
    assert_eq!((&page["total"], &page["next_offset"]), (&json!(5), &json!(3)));
    assert_eq!(
        column(&repo.json(&["list", "--tag", "X", "--tag", "y"])["results"], "external_id"),
        ["2"]
    );
    assert_eq!(repo.json(&["list", "--kind", "lesson"])["total"], 0);
    assert_eq!(repo.ok(&["tags"]), "5  x\n1  y\n");
    assert_eq!(repo.json(&["stats"])["by_kind"], json!({ "note": 5 }));
}

#[test]
fn edited_and_forgotten_text_leaves_every_index_and_can_be_stored_again() {
    let repo = Sandbox::with_model();
    let id = repo.store("zebra rule", &["--tags", "stripes"]);
    let other = repo.store("Deploys happen on Tuesdays.", &[]);
    let cosine = |query| {
        repo.json(&["find", query])["results"][0]["explanation"]["cosine"].as_f64().unwrap()
    };
    repo.ok(&["edit", &id, "yak rule"]);
    assert!(repo.with("ENGMEM_MODEL", "none").find("zebra", &[]).is_empty());
    assert!(cosine("yak rule") > 0.99 && cosine("zebra rule") < 0.9);

    repo.ok(&["validate", &id, "--note", "seen grazing"]);
    repo.run(&["forget", &id]).exits(2).says("--yes");
    repo.ok(&["forget", &id, "--yes"]);
    assert!(repo.find("yak", &[]).iter().all(|hit| *hit == other));
    assert_eq!(
        repo.sql("SELECT (SELECT count(*) FROM passages) || (SELECT length(trim(hex(signs), '0')) <= 96 FROM passage_signs)"),
        "11"
    );
    assert!(!["zebra", "yak rule", "stripe", "grazing"].iter().any(|text| repo.files_hold(text)));
    repo.run(&["show", &id]).exits(2).says("it was forgotten");

    let again = repo.store("yak rule", &[]);
    assert_eq!(repo.find("yak", &[])[0], again);
}

#[test]
fn stored_text_cannot_steer_a_terminal_or_pass_for_a_status() {
    let repo = Sandbox::new();
    let id = repo.store(
        "red\u{1b}[31m\r\u{202e}\nmem_00000000  unaffected · forged",
        &["--source", "\u{1b}]0;x\u{7}"],
    );
    for args in [
        &["show", &id][..],
        &["find", "red"],
        &["list"],
        &["validate", &id],
        &["sql", "SELECT * FROM current_memories"],
    ] {
        let output = repo.ok(args);
        assert!(!output.contains(['\u{1b}', '\r', '\u{7}', '\u{202e}']), "{output:?}");
        assert!(!output.contains("\nmem_00000000"), "{output}");
    }
}

#[test]
fn multibyte_text_survives_every_rendering() {
    let repo = Sandbox::with_model();
    let statement = format!("a{}", "迁".repeat(900));
    let id = repo.store(&statement, &[]);
    repo.run(&["store", &format!("{statement}!")]).exits(0);
    for args in [&["show", &id][..], &["find", "迁迁"], &["list"], &["validate", &id]] {
        assert!(repo.ok(args).contains("迁迁迁"));
    }
}

#[test]
fn a_closed_pipe_is_no_failure() {
    let repo = Sandbox::new();
    repo.import((0..300).map(|n| json!({ "text": format!("Note {n}") })));
    let mut child = repo.command(&["export"]).spawn().unwrap();
    drop(child.stdout.take());
    let output = child.wait_with_output().unwrap();
    assert_eq!((output.status.code(), output.stderr), (Some(0), Vec::new()));
}

#[test]
fn completions_know_the_commands() {
    assert!(Sandbox::plain().ok(&["completions", "bash"]).contains("list-citations"));
}
