//! Notes as people really keep them: in other languages, markups and tools, renamed and corrected.

use std::fs;

use serde_json::json;

use crate::sandbox::{Sandbox, column};

fn with_files(files: &[(&str, &str)]) -> Sandbox {
    let repo = Sandbox::new();
    for (path, text) in files {
        repo.write(path, text);
    }
    repo.commit();
    repo
}

/// These columns of every memory, after `folder` is imported.
fn imported(repo: &Sandbox, folder: &str, columns: &str) -> Vec<String> {
    repo.ok(&["import", folder]);
    repo.rows(&format!("SELECT {columns} FROM all_memories ORDER BY source, external_id"))
}

const TITLE: &str = "substr(statement, 1, instr(statement || char(10), char(10)) - 1) AS title";

fn record(title: &str, status: &str) -> String {
    format!("# {title}\n\n## Status\n\n{status}\n\n## Context\n\nLoad.\n\n## Decision\n\nSo.\n")
}

#[test]
fn a_status_is_found_wherever_it_stands_and_in_whatever_language() {
    let cases = [
        ("---\nstatus: 採用\n---\n# 一\n", "active|[]"),
        ("# 二\n\n## ステータス\n\n廃止\n\n## 決定\n\n再起動する。\n", "archived|[]"),
        ("# Trois\n\n## État\n\nProposée\n", "draft|[\"status:proposée\"]"),
        ("# Vier\n\n* **Status**: _Abgelehnt_\n", "rejected|[]"),
        (
            "# Five\n\n## Status\n\n![Draft](https://badges.example/ADR/approved/green)\n",
            "active|[]",
        ),
        ("# Six\n\n![](https://badges.example/badge/status-deprecated-red)\n", "archived|[]"),
        ("# Seven\n\n| Key | Value |\n|---|---|\n| Status | ✅ Accepted |\n", "active|[]"),
        ("# Eight\n\n| Status | Rejected |\n|---|---|\n| Owner | Ops |\n", "rejected|[]"),
        ("# Nine\n\n## Status\n\n- [ ] Proposed\n- [x] Accepted\n- [ ] Deprecated\n", "active|[]"),
        ("# Ten\n\n## Status\n\nProposed on 2024-01-02\n\nAccepted on 2024-02-03\n", "active|[]"),
        ("# Eleven\n\n## Status\n\nAccepted\n\nRejected options are below.\n", "active|[]"),
        (
            "# Twelve\n\n## Context\n\nA.\n\n## Decision\n\nB.\n\n**Status:** Withdrawn\n",
            "rejected|[]",
        ),
        ("# Steps\n\n- Status: Submitted, 2024-01-02; Approved 2024-02-03\n", "active|[]"),
        ("---\nstatus: deprecated\nsupersededBy: docs/other.md\n---\n# Gone\n", "superseded|[]"),
        ("# [Deprecated] Thirteen\n\nA.\n", "archived|[]"),
        ("# Fourteen\n\nDate: 2024-01-02 | Status: On hold\n", "draft|[\"status:on-hold\"]"),
        (
            "# Tizenöt\n\n## Állapot\n\nElvetve\n\n## Háttér\n\nA.\n\n## Döntés\n\nB.\n",
            "draft|[\"status:elvetve\"]",
        ),
    ];
    let repo = Sandbox::new();
    for (number, (text, _)) in (10..).zip(cases) {
        repo.write(&format!("adr/{number}-a.md"), text);
    }
    let warnings = repo.json(&["import", "adr"])["warnings"].to_string();
    assert!(
        warnings.contains("Elvetve") && warnings.matches("its status").count() == 1,
        "{warnings}"
    );
    assert_eq!(imported(&repo, "adr", "status, tags"), cases.map(|(_, expected)| expected));
}

#[test]
fn records_are_known_by_their_folder_and_shape() {
    let repo = with_files(&[
        ("decision-log/README.md", "# Entscheidungen\n\nHier stehen sie.\n"),
        (
            "decision-log/alt/nr.-002-b.md",
            "---\nstatus: deprecated\n---\n# B\n\n## Status\n\nAbgelöst\n",
        ),
        ("decision-log/diagram.png", "x"),
        ("decision-log/nr.-001-a.md", "# A\n\n* **Status**: _Akzeptiert_\n* **Kontext**: Last.\n"),
        ("decision-log/rejected/003-c.md", "# C\n\nNo status.\n"),
    ]);
    assert_eq!(column(&repo.json(&["import"])["found"], "path"), ["decision-log"]);
    let run = repo.run(&["import", "decision-log", "--dry-run"]).exits(0);
    run.says("as it is an index: README.md").says("notes are read from: diagram.png");
    assert_eq!(
        imported(&repo, "decision-log", "kind, status"),
        ["decision|archived", "decision|active", "decision|rejected"]
    );
}

#[test]
fn a_repository_of_nothing_but_records_is_read_as_one() {
    let repo = with_files(&[
        ("DR_0001_a.md", "# A\n\n- **Status:** Approved\n"),
        ("DR_0002_b.md", "# B\n\n- **Status:** Rejected\n"),
        ("DR_0003_c.md", "# C\n\n- **Status:** Accepted\n"),
        ("DR_0004_d.md", "# D\n\n- **Status:** Draft\n"),
        ("README.md", "# Records\n\nWrite one for each decision.\n"),
    ]);
    assert_eq!(imported(&repo, ".", "status"), ["active", "rejected", "active", "draft"]);
}

#[test]
fn a_title_and_a_date_are_found_wherever_they_stand() {
    let picture = format!(
        "# C\n\nDatum: 4. März 2024 ![][p]\n\n[p]: <data:image/png;base64,{}>\n",
        "A".repeat(300_000)
    );
    let repo = with_files(&[
        (
            "adr/001-drop-the-broker.md",
            "| Status | Date | By |\n|-|-|-|\n| Accepted | 25/03/2024 | Ops |\n\n## Context\n\nA.\n",
        ),
        ("adr/002-b.md", "![logo](a.png)\n\n# B\n\n## Status\n\nAccepted (2024-05-06)\n"),
        ("adr/003-c.md", &picture),
        ("adr/003-m.md", "# M\n\nDate: June, 2023\n\n## Data\n\nRows.\n"),
    ]);
    assert_eq!(
        imported(&repo, "adr", &format!("{TITLE}, date(created_at)")),
        ["Drop the broker|2024-03-25", "B|2024-05-06", "C|2024-03-04", "M|2023-06-01"]
    );
    repo.write("adr/004-d.md", "# D\n\nDate: 03/04/2024\n");
    repo.run(&["import", "adr"]).exits(0).says("may be 2024-03-04 or 2024-04-03");
}

#[test]
fn only_a_decided_and_certain_successor_retires_a_record() {
    let repo = with_files(&[
        ("adr/0001-a.md", &record("A", "Accepted, but may be superseded by ADR-0003")),
        ("adr/0002-b.md", &record("B", "Accepted\n\nSuperseded by [C][c]\n\n[c]: 0003-c.md")),
        ("adr/0003-c.md", &record("C", "Proposed")),
        ("adr/0004-d.md", &record("D", "Accepted")),
        ("adr/0004-e.md", &record("E", "Accepted")),
        ("adr/0005-f.md", &record("F", "Accepted. Supersedes ADR-0004.")),
    ]);
    repo.run(&["import", "adr"]).says("ambiguous: it may be adr/0004-d.md or adr/0004-e.md");
    assert_eq!(
        imported(&repo, "adr", "status")[..5],
        ["active", "active", "draft", "active", "active"]
    );
    repo.write("adr/0003-c.md", record("C", "Accepted"));
    assert_eq!(imported(&repo, "adr", "status")[..3], ["active", "superseded", "active"]);
}

#[test]
fn other_markups_are_read_like_markdown() {
    let repo = with_files(&[
        (
            "adr/1-a.rst",
            "Use a queue\n===========\n\n:Date: 2024-01-02\n\nStatus\n------\n\nSuperseded by :doc:`2-b`\n\nDecision\n--------\n\nSee ``src/a.py``.\n",
        ),
        ("adr/2-b.adoc", "= Use a log\n:revdate: 2024-02-03\n\n== Status\n\nAccepted\n"),
        ("adr/3-c.org", "#+TITLE: Use a file\n#+DATE: <2024-03-04 Mon>\n* Status\nRejected\n"),
        ("src/a.py", "pass\n"),
    ]);
    assert_eq!(
        imported(&repo, "adr", &format!("{TITLE}, status, date(created_at)")),
        [
            "Use a queue|superseded|2024-01-02",
            "Use a log|active|2024-02-03",
            "Use a file|rejected|2024-03-04"
        ]
    );
    assert_eq!(repo.rows("SELECT path FROM memory_citations"), ["src/a.py"]);
    assert_eq!(repo.json(&["show", "2-b"])["links"][0]["type"], "supersedes");
    repo.write("adr/4-d.rst", "*a ".repeat(20_000));
    repo.run(&["import", "adr"]).exits(1).says("a paragraph of more than 32 KiB");
}

#[test]
fn a_second_block_of_front_matter_counts() {
    let repo = with_files(&[(
        "n/a.md",
        "---\npermalink: a\n---\n\n---\ntitle: Warm\nprivate: true\n---\nFirst.\n",
    )]);
    assert_eq!(imported(&repo, "n", "private, statement"), ["1|Warm\n\nFirst."]);
}

#[test]
fn a_cursor_rule_keeps_its_description_and_globs() {
    let repo = with_files(&[(
        ".cursor/rules/a.mdc",
        "---\ndescription: Money\nglobs: *.ts,src/**\n---\nUse cents.\n",
    )]);
    assert_eq!(
        imported(&repo, ".cursor/rules", "statement"),
        ["Money\n\nUse cents.\n\nApplies to `*.ts,src/**`."]
    );
}

#[test]
fn a_tours_step_cites_its_line_as_that_was() {
    let step = json!({ "file": "a.py", "line": 2, "description": "The supplier allows \"five\"." });
    let tour =
        serde_json::to_string_pretty(&json!({ "title": "Limits", "steps": [step] })).unwrap();
    let repo = with_files(&[("a.py", "import os\nlimit = 5\n"), (".tours/a.tour", &tour)]);
    repo.write("a.py", "import os\nimport sys\nlimit = 5\n");
    repo.commit();
    assert_eq!(imported(&repo, ".tours", "statement"), ["Limits\n\nThe supplier allows \"five\"."]);
    assert_eq!(repo.json(&["list-citations", "a.py"])["citations"][0]["line"], 3);
}

#[test]
fn mulch_records_have_their_words_kinds_and_dates() {
    let rows = [
        json!({ "type": "decision", "title": "One writer", "rationale": "Locks.", "supersedes": ["mx-3"] }),
        json!({ "type": "failure", "description": "It ran dry.", "resolution": "Cap it.", "evidence": { "file": "a.py" } }),
        json!({ "type": "convention", "content": "Use cents." }),
    ];
    let rows = (1..).zip(rows).map(|(id, mut row)| {
        (row["id"], row["recorded_at"]) =
            (json!(format!("mx-{id}")), json!("2025-02-03T04:05:06Z"));
        format!("{row}\n")
    });
    let repo =
        with_files(&[(".mulch/expertise/db.jsonl", &rows.collect::<String>()), ("a.py", "pass\n")]);
    assert_eq!(
        imported(&repo, ".mulch", "kind, status, date(created_at), statement"),
        [
            "decision|active|2025-02-03|One writer\n\nLocks.",
            "lesson|active|2025-02-03|It ran dry.\n\nResolution: Cap it.",
            "note|superseded|2025-02-03|Use cents."
        ]
    );
    assert_eq!(repo.rows("SELECT path FROM memory_citations"), ["a.py"]);
}

#[test]
fn a_memory_servers_entities_come_with_their_relations() {
    let entity = |name, said| json!({ "type": "entity", "name": name, "entityType": "service", "observations": [said] });
    let relation =
        json!({ "type": "relation", "from": "Billing", "to": "Mail", "relationType": "sends_by" });
    let rows = format!(
        "{}\n{}\n{relation}",
        entity("Billing", "It runs on Mondays."),
        entity("Mail", "It is slow.")
    );
    let repo = with_files(&[("memory.jsonl", &rows)]);
    assert_eq!(
        imported(&repo, "memory.jsonl", "statement"),
        ["Billing\n\n- It runs on Mondays.\n- Billing sends by Mail", "Mail\n\n- It is slow."]
    );
    assert_eq!(repo.json(&["show", "Billing"])["links"][0]["type"], "related");
}

#[test]
fn a_name_in_either_unicode_form_is_one_note() {
    let (composed, decomposed) = ("n/men\u{fc}.md", "n/menu\u{308}.md");
    let (here, there) =
        (with_files(&[(composed, "Prices.\n")]), with_files(&[(decomposed, "Prices.\n")]));
    let ids = imported(&here, "n", "id");
    assert_eq!(imported(&there, "n", "id"), ids);
    fs::remove_file(here.dir.join(composed)).unwrap();
    here.write(decomposed, "Prices include tax.\n");
    assert_eq!(imported(&here, "n", "id"), ids);
}

#[test]
fn a_renamed_note_stays_forgotten_or_archived() {
    let repo = with_files(&[("n/a.md", "Alpha.\n"), ("n/b.md", "Beta.\n")]);
    repo.ok(&["import", "n"]);
    repo.ok(&["forget", "a", "--yes"]);
    repo.ok(&["archive", "b"]);
    fs::rename(repo.dir.join("n"), repo.dir.join("moved")).unwrap();
    assert_eq!(imported(&repo, "moved", "status"), ["archived"]);
    repo.commit();
    repo.git(&["mv", "moved/a.md", "moved/c.md"]);
    assert_eq!(imported(&repo, "moved", "status"), ["archived"]);
}

#[test]
fn a_corrected_note_is_checked_from_its_correction() {
    let note = |words: &str| format!("# Pool\n\n{words}, as pool.py:1 has it.\n");
    let repo =
        with_files(&[("pool.py", "POOL_SIZE = 8\n"), ("n/pool.md", &note("The pool size is 8"))]);
    let standing = |repo: &Sandbox| {
        repo.ok(&["import", "n"]);
        let memory = repo.json(&["show", "pool"]);
        format!(
            "{} {} {}",
            memory["corroboration_status"],
            memory["outlook"],
            memory["citations"].as_array().unwrap().len()
        )
    };
    repo.write("pool.py", "POOL_SIZE = 32\n");
    repo.commit();
    for (clone, words, expected) in [
        ("one", "Our pool size is 8", r#""stale" "outdated" 1"#),
        ("two", "Our pool size is 32", r#""supported" "unaffected" 1"#),
    ] {
        repo.write("n/pool.md", note(words));
        repo.commit();
        assert_eq!([standing(&repo), standing(&repo.cloned(clone, &[]))], [expected; 2]);
    }
}
