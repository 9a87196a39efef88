//! Import and export as JSON Lines.

use serde_json::{Value, json};

use crate::sandbox::{Sandbox, column};

fn counts(report: &Value) -> [u64; 4] {
    ["imported", "updated", "unchanged", "skipped"].map(|key| report[key].as_u64().unwrap())
}

#[test]
fn importing_again_changes_only_what_the_source_changed() {
    let repo = Sandbox::new();
    let rows = |second: &str| {
        [
            json!({ "id": "a", "text": "Same." }),
            json!({ "id": "b", "text": second }),
            json!({ "text": "No id." }),
        ]
    };
    assert_eq!(counts(&repo.import(rows("Same."))), [3, 0, 0, 0]);
    repo.ok(&["edit", "a", "Edited here."]);
    repo.ok(&["edit", "b", "--kind", "lesson", "--add-tags", "kept"]);
    assert_eq!(counts(&repo.import(rows("Same."))), [0, 0, 3, 0]);
    assert_eq!(counts(&repo.import(rows("Changed there."))), [0, 1, 2, 0]);
    assert_eq!(repo.json(&["show", "a"])["statement"], "Edited here.");
    let b = repo.json(&["show", "b"]);
    assert_eq!(
        json!([b["statement"], b["kind"], b["tags"], b["evidence"]]),
        json!(["Changed there.", "lesson", ["kept"], "history-entry-only"])
    );

    repo.ok(&["forget", "b", "--yes"]);
    let report = repo.import(rows("Back again?"));
    assert_eq!((counts(&report), repo.json(&["list"])["total"].clone()), ([0, 0, 3, 0], json!(2)));
    assert!(report["warnings"][0].as_str().unwrap().contains("forgotten"));
}

#[test]
fn a_row_has_the_same_id_in_every_clone_and_keeps_its_fields() {
    let row = json!({
        "id": 7, "text": "Old lesson.", "kind": "Lesson", "tags": ["A", "b"], "created_at": "2025-10-03",
        "citations": ["a.rs:1"], "colour": "red",
    });
    let memories = [("docs", "notes.jsonl"), (".", "./docs/notes.jsonl")].map(|(folder, path)| {
        let repo = Sandbox::new();
        repo.write("a.rs", "one\n");
        repo.write("docs/notes.jsonl", row.to_string());
        repo.cd(folder).run(&["import", path]).exits(0).says("left out: colour");
        repo.json(&["show", "7"])
    });
    assert_eq!(memories[0], memories[1]);
    let fields =
        ["kind", "tags", "decay", "source", "corroboration_status"].map(|key| &memories[0][key]);
    assert_eq!(json!(fields), json!(["lesson", ["a", "b"], 0.5, "docs/notes.jsonl", "supported"]));
}

#[test]
fn a_bad_row_is_skipped_with_its_line() {
    let repo = Sandbox::new();
    let lines: [&[u8]; 11] = [
        br#"{"id": 1, "text": "Good."}"#,
        br#"{"text": "#,
        br#"[1]"#,
        br#"{"title": "no text"}"#,
        b"",
        br#"{"text": 5}"#,
        b"{\"text\": \"caf\xe9\"}",
        br#"{"id": 1, "text": "Same id."}"#,
        br#"{"text": "x", "created_at": "03/04/2026"}"#,
        br#"{"text": "x", "citations": ["gone.rs:1"]}"#,
        br#"{"text": "Also good."}"#,
    ];
    repo.write("notes.jsonl", lines.join(&b'\n'));
    let report = repo
        .run(&["import", "notes.jsonl", "--json"])
        .exits(1)
        .says("notes.jsonl: line 7 skipped: it is not UTF-8")
        .json();
    assert_eq!(counts(&report), [2, 0, 0, 8]);
    let skipped: Vec<_> =
        report["skipped_rows"].as_array().unwrap().iter().map(|row| &row["line"]).collect();
    assert_eq!(skipped, [2, 3, 4, 6, 7, 8, 9, 10]);
}

#[test]
fn every_way_of_saving_a_file_reads_as_the_clean_one() {
    let repo = Sandbox::new();
    let clean = "{\"id\": 1, \"text\": \"Café 迁移\"}\n{\"id\": 2, \"text\": \"Two\"}\n";
    let windows = format!("\u{feff}{}", clean.replace('\n', "\r\n"));
    repo.write("notes.jsonl", clean);
    assert_eq!(counts(&repo.json(&["import", "notes.jsonl"])), [2, 0, 0, 0]);
    for variant in [
        windows.clone().into_bytes(),
        windows.encode_utf16().flat_map(u16::to_le_bytes).collect(),
        windows.encode_utf16().flat_map(u16::to_be_bytes).collect(),
        clean.replace('\n', "\n \n\n").into_bytes(),
        clean.replace('\n', "\r").into_bytes(),
        clean.trim_end().into(),
        format!("[{}]", clean.replacen('\n', ",\n", 1)).into_bytes(),
    ] {
        repo.write("notes.jsonl", variant);
        assert_eq!(counts(&repo.json(&["import", "notes.jsonl"])), [0, 0, 2, 0]);
    }
}

#[test]
fn an_export_comes_back_whole() {
    let (here, there) = (Sandbox::new(), Sandbox::new());
    for repo in [&here, &there] {
        repo.write("a.rs", "one\n");
    }
    let id = here.store("First words.", &["--cite", "a.rs:1", "--tags", "a"]);
    let doomed = here.store("Doomed.", &[]);
    here.store("Mine.", &["--private"]);
    there.pipe(&["import", "-"], here.ok(&["export"])).exits(0);

    here.at("2026-02-01").ok(&["edit", &id, "Second words."]);
    here.at("2026-03-01").ok(&["validate", &id, "--note", "checked"]);
    here.ok(&["forget", &doomed, "--yes"]);
    let export = here.run(&["export"]).says("1 private or draft memory").stdout;
    assert_eq!(counts(&there.pipe(&["import", "-", "--json"], &export).json()), [0, 2, 1, 0]);
    assert_eq!(
        counts(&there.pipe(&["import", "-", "--json"], here.ok(&["export", "--json"])).json()),
        [0, 0, 3, 0]
    );
    assert_eq!(there.ok(&["export"]), export);
    assert_eq!(there.json(&["show", &id]), here.json(&["show", &id]));
    assert!(!there.files_hold("Doomed") && !there.files_hold("doom"));

    let tampered = export.replacen("\"text\":\"Second", "\"text\":\"Third", 1);
    there.pipe(&["import", "-"], tampered).exits(1).says("not what its events say");
}

#[test]
fn rival_edits_are_shown_until_one_is_chosen() {
    let (here, there) = (Sandbox::new(), Sandbox::new());
    let id = here.store("The timeout is 30 s.", &[]);
    there.pipe(&["import", "-"], here.ok(&["export"])).exits(0);
    here.at("2026-01-02").ok(&["edit", &id, "The timeout is 60 s."]);
    there.at("2026-01-03").ok(&["edit", &id, "The timeout is 90 s."]);
    here.pipe(&["import", "-"], there.ok(&["export"])).exits(0);
    let memory = here.json(&["show", &id]);
    assert_eq!(memory["corroboration_status"], "contradicted");
    assert_eq!(
        column(&memory["rival_edits"], "value"),
        ["The timeout is 60 s.", "The timeout is 90 s."]
    );
    assert_eq!(here.json(&["edit", &id, "The timeout is 90 s."])["rival_edits"], json!([]));
}
