//! Importing other tools' notes, and the Markdown export.

use std::fs;

use serde_json::{Value, json};

use crate::sandbox::Sandbox;
#[cfg(unix)]
use crate::sandbox::column;

/// Id, first line, day, status, kind and tags.
const OVERVIEW: &str =
    "SELECT external_id, substr(statement, 1, instr(statement || char(10), char(10)) - 1) AS title,
    date(created_at) AS day, status, kind, tags FROM all_memories ORDER BY source, external_id";

const LESSON_TABLE: &str = "| Field | Value |\n|-------|-------|\n| **Category** | `mcp-tools` |\n| **Added** | 2025-10-01 |\n| **Severity** | `high` |\n";

/// Imports twice, and gives what the first time made.
#[track_caller]
fn imported(files: &[(&str, &str)]) -> (Sandbox, Vec<String>) {
    let repo = Sandbox::new();
    for (path, text) in files {
        repo.write(path, text);
    }
    repo.ok(&["import", "."]);
    let again = repo.json(&["import", "."]);
    assert_eq!(
        [&again["imported"], &again["updated"], &again["vanished"]],
        [&json!(0), &json!(0), &json!([])]
    );
    let rows = repo.rows(OVERVIEW);
    (repo, rows)
}

fn links(repo: &Sandbox) -> Vec<String> {
    repo.rows("SELECT a.external_id AS a, type, b.external_id AS b FROM memory_links JOIN all_memories AS a ON a.id = memory_id
               JOIN all_memories AS b ON b.id = target_id ORDER BY 1, 3")
}

#[test]
fn serena_notes_keep_their_citations_links_and_exemption() {
    let (repo, rows) = imported(&[
        ("a.py", "def go():\n    return 1\n"),
        (
            ".serena/memories/one.md",
            "---\nid: '007'\nsubject: First\ntags: [A, b]\ncitations:\n  - path: a.py\n    line: 2\n    snippet: return 1\n    valid: null\nlinks:\n  - link_type: EXTENDS\n    target_id: deep/two\n---\nText.\n",
        ),
        (
            ".serena/memories/deep/two.md",
            "# Second (2025-03-04)\n\n[cite:function](a.py::go) - why\n[cite:issue](#12)\n[link:depends_on](three)\nSee mem:one.\n",
        ),
        (
            ".serena/memories/three.md",
            "---\nexempt: true\nlinks:\n  related: '007'\ncitations: [{path: gone.py}]\n---\n# Third\n",
        ),
        (
            ".serena/memories/skills-index.md",
            "| Keywords | File |\n|---|---|\n| a b | [one](one.md) |\n",
        ),
        (".serena/memories/README.md", "How this folder works.\n"),
        (".serena/memories/.obsidian/x.md", "state"),
    ]);
    assert_eq!(
        rows,
        [
            "deep/two|Second (2025-03-04)|2025-03-04|active|note|[]",
            "007|First|2026-01-01|active|note|[\"a\",\"b\"]",
            "three|Third|2026-01-01|active|note|[]"
        ]
    );
    assert_eq!(
        links(&repo),
        [
            "007|extends|deep/two",
            "deep/two|related|007",
            "deep/two|depends_on|three",
            "three|related|007"
        ]
    );
    assert_eq!(
        ["007", "deep/two", "three"]
            .map(|id| repo.json(&["show", id])["corroboration_status"].take()),
        ["supported", "supported", "unverified"]
    );
    assert_eq!(
        repo.json(&["import"])["found"],
        json!([{ "path": ".serena/memories", "format": "serena", "notes": 3, "imported": 3 }])
    );
}

#[test]
fn a_claude_folder_gives_its_topics_and_what_its_index_holds_itself() {
    let (repo, rows) = imported(&[
        (
            ".claude/memory/MEMORY.md",
            "# Memory\n\nThe topics:\n\n## Topics\n- [Tests](run_tests.md) — how\n- [Gone](gone.md)\n\n## Known issues (as of 2025-05-06)\n- The cache leaks.\n",
        ),
        (
            ".claude/memory/run_tests.md",
            "---\nname: run-tests\ndescription: Rule: run them first\ntype: feedback\n---\nSee [[the-user]].\n",
        ),
        (
            ".claude/memory/the_user.md",
            "---\nname: Who they are\nmetadata:\n  type: user\n  modified: 2025-07-08\n---\nTerse.\n",
        ),
    ]);
    assert_eq!(
        rows,
        [
            "MEMORY#known-issues|Known issues (as of 2025-05-06)|2025-05-06|active|note|[]",
            "run_tests|Rule: run them first|2026-01-01|active|lesson|[\"feedback\"]",
            "the_user|Who they are|2025-07-08|active|note|[\"user\"]",
        ]
    );
    assert_eq!(links(&repo), ["run_tests|related|the_user"]);
}

#[test]
fn decision_records_keep_their_status_and_succession() {
    let nygard = |title: &str, day: &str, status: &str| {
        format!(
            "# {title}\n\nDate: {day}\n\n## Status\n\n{status}\n\n## Context\n\n```\nstatus: rejected\n```\n"
        )
    };
    let (repo, rows) = imported(&[
        ("docs/adr/0001-a.md", &nygard("1. A", "2020-01-01", "Superseded by [B](0002-b.md)")),
        ("docs/adr/0002-b.md", &nygard("2. B", "2021-01-01", "Accepted\n\nAmends [C](0003-c.md)")),
        ("docs/adr/0003-c.md", &nygard("3. C", "2020-06-01", "Pending")),
        (
            "docs/adr/20220304-d.md",
            "# D\n\n- Status: accepted\n- Tags: db\n\n## Links\n\n- Supersedes ADR-005\n",
        ),
        ("docs/adr/ADR-005-e.md", "---\nstatus: accepted\ndate: 2019-02-03\n---\n# E\n"),
        ("docs/adr/ADR-006-f.md", "# F\n\n**Status**: Deprecated\n**Date**: 2019-02-04\n"),
        ("docs/adr/0007-pr-template.md", "# G\n\n* Status: rejected\n"),
        ("docs/adr/adr-template.md", "# Title\n"),
        ("docs/adr/index.md", "# Decisions\n\nSee below.\n"),
    ]);
    assert_eq!(
        rows,
        [
            "0001-a|1. A|2020-01-01|superseded|decision|[]",
            "0002-b|2. B|2021-01-01|active|decision|[]",
            "0003-c|3. C|2020-06-01|draft|decision|[\"status:pending\"]",
            "0007-pr-template|G|2026-01-01|rejected|decision|[]",
            "20220304-d|D|2022-03-04|active|decision|[\"db\"]",
            "ADR-005-e|E|2019-02-03|superseded|decision|[]",
            "ADR-006-f|F|2019-02-04|archived|decision|[]",
        ]
    );
    assert_eq!(
        links(&repo),
        ["0002-b|supersedes|0001-a", "0002-b|refines|0003-c", "20220304-d|supersedes|ADR-005-e"]
    );
    assert_eq!(repo.json(&["show", "0001-a"])["valid_until"], "2021-01-01T00:00:00.000Z");
    assert_eq!(repo.json(&["import", "docs/adr/ADR-005-e.md"])["unchanged"], 1);

    // Only a new status in the source overrules a person, and acceptance shares what was a draft.
    repo.ok(&["archive", "0002-b"]);
    repo.write("docs/adr/0002-b.md", nygard("2. B, reworded", "2021-01-01", "Accepted"));
    repo.write("docs/adr/0003-c.md", nygard("3. C", "2020-06-01", "Accepted"));
    fs::remove_file(repo.dir.join("docs/adr/20220304-d.md")).unwrap();
    let report = repo
        .run(&["import", "docs/adr", "--json"])
        .exits(0)
        .says("20220304-d is no longer there")
        .json();
    assert_eq!(report["updated"], 2);
    assert_eq!(
        ["0002-b", "0003-c", "20220304-d"].map(|id| repo.json(&["show", id])["status"].take()),
        ["archived", "active", "active"]
    );
    assert!(repo.ok(&["export", "--shared-only"]).contains("3. C"));
}

#[test]
fn a_status_is_read_wherever_people_put_it() {
    let (_, rows) = imported(&[
        ("adr/0001-index.md", "# A\n\n## Status: Rejected\n"),
        ("adr/0002-b.md", "# B\n\n## Status\n\n~~Accepted~~ Deprecated\n"),
        ("adr/0003-c.md", "# C\n\n## Status\n\nAccepted\n\nDeprecated on 2022-01-01\n"),
        (
            "adr/0004-d.md",
            "# D\n\n| Status | Date | Author |\n|---|---|---|\n| Accepted | 2021-07-01 | Us |\n",
        ),
        (
            "adr/0005-e.md",
            "---\ndate: 2025-01-01\n---\n# E\n\n**Status**: Accepted (supersedes ADR-004)\n\n## Date\n\n2022-02-02\n",
        ),
        ("note.md", "---\ndraft: true\n---\n# F\n"),
    ]);
    let days_and_statuses: Vec<String> = rows
        .iter()
        .map(|row| row.split('|').skip(2).take(2).collect::<Vec<_>>().join(" "))
        .collect();
    assert_eq!(
        days_and_statuses,
        [
            "2026-01-01 rejected",
            "2026-01-01 archived",
            "2026-01-01 archived",
            "2021-07-01 superseded",
            "2022-02-02 active",
            "2026-01-01 draft"
        ]
    );
}

#[test]
fn private_words_never_reach_a_shared_memory() {
    let (repo, _) = imported(&[("a.md", "For all.\n")]);
    repo.write("a.md", "---\nprivate: true\n---\nMine.\n");
    repo.run(&["import", "a.md"]).exits(1).says("meant for the team already");
    repo.write("../all.jsonl", repo.ok(&["export"]));
    assert!(!repo.read("../all.jsonl").contains("Mine"));
    repo.run(&["import", "../all.jsonl", "--private", "--db", "../other.db"])
        .exits(1)
        .says("cannot come in as a private one");
}

#[test]
fn lessons_come_from_each_of_their_forms() {
    let wrapped = format!(
        "````markdown\n# Lessons\n\n```markdown\n### LES-XXX: Title\n```\n\n## Lessons\n\n### LES-001: Timeouts\n\n{LESSON_TABLE}\n**Problem:** Silent.\n\n---\n\n\
         ## Index by Category\n\n| Category | Lessons |\n|---|---|\n````\n\n### LES-001: Same number\n\n**Problem:** Branches.\n\n\
         ## Archived (Merged)\n\n### LES-002: Old → Merged to `AGENTS.md` on 2025-12-01\n\nText.\n"
    );
    let (repo, rows) = imported(&[
        (".opencastle/LESSONS-LEARNED.md", &wrapped),
        (
            ".opencastle/lessons/2025-11-02-pin.md",
            "---\ntitle: Pin versions\ncategory: git\nadded: 2025-11-02\ncitations: ['a.txt#L1']\n---\n**Problem:** Drift.\n",
        ),
        ("a.txt", "one line\n"),
        (
            "b/LESSONS-LEARNED.md",
            "# Ours\n\n## 🚨 Findings (2025-04-06)\n\n### 1. **Plan first**\n\nYes.\n\n## Open questions\n\n- Why?\n",
        ),
        ("c/lessons.md", "# Ours\n\n## Commits\n\n- Small.\n\n## Docs\n\n- Short.\n"),
        ("d/LESSONS-LEARNED.md", "# The outage\n\n## Summary\n\nDown.\n\n## Root cause\n\nDNS.\n"),
        (
            "e/LESSONS-LEARNED.md",
            "<!-- Generated by OpenCastle -->\n# Lessons\n\n## git\n\n- Pin\n",
        ),
    ]);
    assert_eq!(
        rows,
        [
            "LES-001|Timeouts|2025-10-01|active|lesson|[\"mcp-tools\"]",
            "LES-001-2|Same number|2026-01-01|active|lesson|[]",
            "LES-002|Old|2026-01-01|archived|lesson|[]",
            "2025-11-02-pin|Pin versions|2025-11-02|active|lesson|[\"git\"]",
            "LESSONS-LEARNED#open-questions|Open questions|2026-01-01|active|note|[]",
            "LESSONS-LEARNED#plan-first|Plan first|2025-04-06|active|lesson|[]",
            "lessons#commits|Commits|2026-01-01|active|lesson|[]",
            "lessons#docs|Docs|2026-01-01|active|lesson|[]",
            "LESSONS-LEARNED|The outage|2026-01-01|active|lesson|[]",
        ]
    );
    let first = repo.json(&["show", "LES-001"]);
    assert_eq!(
        [&first["statement"], &first["severity"]],
        ["Timeouts\n\n**Problem:** Silent.", "high"]
    );
    assert_eq!(repo.json(&["show", "2025-11-02-pin"])["corroboration_status"], "supported");
}

#[test]
fn semantic_memory_has_many_spellings() {
    let rows = [
        json!({ "id": "a", "information": "A", "created_at": "1766115695101.0", "tags": "x,y" }),
        json!({ "id": "b", "information": "A", "created_at": "2025-12-19 03:41:35", "metadata": r#"{"tags":["x"],"bead":1}"# }),
        json!({ "id": "c", "content": "C", "createdAt": "2025-12-19 03:41:35.1+00", "metadata": "x, y", "collection": "web" }),
        json!({ "id": "d", "information": "D", "created_at": "Invalid Date", "tags": r#"["x"]"#, "metadata": null }),
    ];
    let (repo, rows) =
        imported(&[(".hive/memories.jsonl", &rows.map(|row| format!("{row}\n")).concat())]);
    assert_eq!(
        rows,
        [
            "a|A|2025-12-19|active|note|[\"x\",\"y\"]",
            "b|A|2025-12-19|active|note|[\"x\"]",
            "c|C|2025-12-19|active|note|[\"web\",\"x\",\"y\"]",
            "d|D|2026-01-01|active|note|[\"x\"]"
        ]
    );
    repo.run(&["import", ".hive"])
        .exits(0)
        .says("line 4: its date was left out")
        .says("metadata.bead");
}

#[test]
fn a_note_reads_the_same_however_it_was_saved() {
    let clean = "---\ntags: [café]\ndate: 2025-01-02\n---\n# Títle\n\nText.\n";
    let utf16: Vec<u8> =
        format!("\u{feff}{clean}").encode_utf16().flat_map(u16::to_le_bytes).collect();
    for bytes in [
        clean.replace('\n', "\r\n").into(),
        clean.replace('\n', "\r").into(),
        clean.replace(' ', "\u{a0}").into(),
        format!("\u{feff}\n{}", clean.replace("---\n", "--- \n")).into(),
        clean.replace("# Títle", "Títle\n=====").into(),
        utf16,
    ] {
        let repo = Sandbox::new();
        repo.write("n.MD", bytes);
        repo.ok(&["import", "n.MD"]);
        assert_eq!(
            repo.rows("SELECT statement, tags, date(created_at) FROM all_memories"),
            ["Títle\n\nText.|[\"café\"]|2025-01-02"]
        );
    }
}

#[cfg(unix)]
#[test]
fn a_bad_file_costs_only_itself() {
    use std::os::unix::fs::symlink;
    let repo = Sandbox::new();
    let bomb: String =
        (1..30).map(|n| format!("k{n}: &a{n} [*a{0}, *a{0}, *a{0}]\n", n - 1)).collect();
    let bad: [(&str, Vec<u8>, &str); 8] = [
        ("aliases", format!("---\nk: &a0 x\n{bomb}---\nx").into(), "too large"),
        ("conflict", "<<<<<<< HEAD\na\n=======\nb\n>>>>>>> x\n".into(), "conflict markers"),
        ("huge", "word ".repeat(60_000).into(), "too long"),
        ("latin", b"caf\xe9".into(), "not UTF-8"),
        ("open", "---\nid: x\ntext".into(), "no closing"),
        ("secret", format!("ghp_{}", "a1B2".repeat(9)).into(), "looks like"),
        ("twice", "---\nid: a\nid: b\n---\nx".into(), "twice"),
        ("yaml", "---\ntags: [a\n---\nx".into(), "not valid YAML"),
    ];
    for (name, bytes, _) in &bad {
        repo.write(&format!("n/{name}.md"), bytes);
    }
    repo.write("n/good.md", "Fine.");
    repo.write("../outside.md", "Not ours.");
    symlink(".", repo.dir.join("n/loop")).unwrap();
    symlink("z-self.md", repo.dir.join("n/z-self.md")).unwrap();
    symlink("../../outside.md", repo.dir.join("n/z-steal.md")).unwrap();
    let report = repo.run(&["import", "n", "--json"]).exits(1).says("n/yaml.md").json();
    let causes = bad.iter().map(|(.., cause)| *cause).chain(["leads nowhere", "does not read"]);
    assert_eq!((&report["imported"], &report["skipped"]), (&json!(1), &json!(10)));
    for (reason, cause) in column(&report["skipped_rows"], "reason").iter().zip(causes) {
        assert!(reason.contains(cause), "{reason}");
    }
}

#[test]
fn a_dry_run_writes_nothing_and_ignored_notes_stay_private() {
    let repo = Sandbox::new();
    repo.write(".gitignore", "mine/\n");
    repo.write("mine/a.md", "# Mine\n\n## Status\n\nProposed\n");
    assert!(
        repo.ok(&["import", "mine", "--dry-run", "--format", "adr"])
            .contains("Mine  2026-01-01 · draft")
    );
    assert!(!repo.db().exists());
    repo.run(&["import", "mine"]).exits(0).says("private");
    assert_eq!(repo.json(&["show", "a"])["private"], true);
}

#[test]
fn a_markdown_export_comes_back_whole_and_may_be_edited() {
    let (repo, id) = crate::tracking::with_cited_buffer();
    repo.ok(&["validate", &id]);
    let odd = repo
        .store("---\nid: x\n---\n<!-- engmem:history [] -->\n迁移", &["--draft", "--tags", "a: b"]);
    let export = ["export", "--format", "markdown", "../notes"];
    repo.ok(&export);
    let other = repo.cloned("other", &[]);
    assert_eq!(other.json(&["import", "../notes"])["imported"], 2);
    let rows = |repo: &Sandbox| {
        let mut rows: Vec<Value> = repo.json(&["export"]).as_array().unwrap().clone();
        rows.sort_by_key(|row| row["id"].to_string());
        rows
    };
    assert_eq!(rows(&other), rows(&repo));

    let file = format!("../notes/tokens-are-refreshed-five-minutes-early-{}.md", &id[4..16]);
    repo.write(&file, repo.read(&file).replacen("five", "six", 1));
    repo.run(&export).exits(2).says("import the folder first");
    for updated in [1, 0] {
        assert_eq!(repo.json(&["import", "../notes"])["updated"], updated);
    }
    repo.ok(&["forget", "--yes", &odd]);
    repo.ok(&export);
    assert_eq!(fs::read_dir(repo.dir.join("../notes")).unwrap().count(), 1);
    assert!(repo.read(&file.replace("five", "six")).contains("citations: [\"auth.py:5\"]\n"));
}

#[test]
fn a_note_is_linked_from_the_root_as_an_import_and_by_its_title() {
    let repo = Sandbox::new();
    for name in ["a", "b", "c"] {
        repo.write(
            &format!("notes/{name}/rule.md"),
            format!("# The rule, for {name}\n\nKeep it.\n"),
        );
    }
    repo.write(
        "notes/deep/all.md",
        "Keep [one](/notes/a/rule.md#top), @notes/b/rule.md and [[the rule for C]] in mind.\n",
    );
    repo.commit();
    repo.ok(&["import", "notes"]);
    let linked =
        "SELECT external_id FROM memory_links JOIN current_memories ON id = target_id ORDER BY 1";
    assert_eq!(repo.rows(linked), ["a/rule", "b/rule", "c/rule"]);
}
