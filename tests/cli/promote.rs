//! Promoting a lesson to a rule.

use serde_json::{Value, json};

use crate::sandbox::{Run, Sandbox, column};

const LESSONS: &str = ".opencastle/LESSONS-LEARNED.md";
const SKILL: &str = "src/orchestrator/skills/orchestration-protocols/SKILL.md";
const ROW: &str = "| **MCP timeout** | Tool returns null/undefined after delay | Set explicit timeout (30s); check return value; retry once; fall back to CLI; log to DLQ |";
const PLAYBOOK: &str = "---\nname: protocols\n---\n# Protocols\n\n## Naming\n\n- Branches are named after their ticket.\n\n## Error Recovery Playbook\n\n| Failure | Sign | Recovery |\n|---|---|---|\n| **Agent hangs** | A call never answers | Stop it and retry |\n\nEnd.\n";

fn lesson(id: &str, title: &str, added: &str, severity: &str) -> String {
    format!(
        "### {id}: {title}\n\n| Field | Value |\n|-------|-------|\n| **Category** | `mcp-tools` |\n| **Added** | {added} |\n| **Severity** | `{severity}` |\n\n**Problem:** {title} causes silent failures.\n"
    )
}

fn with_lessons() -> (Sandbox, String) {
    let repo = Sandbox::new().at("2026-05-18T09:00:00Z");
    let text = format!(
        "# Lessons Learned\n\n## Lessons\n\n{}\n{}\n---\n\n## Index by Category\n\n| Category | Lessons |\n|---|---|\n| `mcp-tools` | LES-0421, LES-042 |\n",
        lesson("LES-0421", "Young", "2026-05-01", "high"),
        lesson("LES-042", "MCP tool timeout", "2026-02-17", "high"),
    );
    repo.write(LESSONS, &text);
    repo.write(SKILL, PLAYBOOK);
    let mention = |day: u32| {
        format!(
            "{}\n",
            json!({ "ts": format!("2026-05-0{day}T10:00:00Z"), "task": "retry per LES-042.", "lessons_added": ["LES-0421"] })
        )
    };
    repo.write(".opencastle/logs/events.ndjson", [1, 2, 3, 4, 4].map(mention).concat());
    (repo, text)
}

fn promote(repo: &Sandbox, id: &str, into: &str, section: &str, more: &[&str]) -> Run {
    repo.run(&[&["promote", id, "--json", "--into", into, "--section", section], more].concat())
}

fn id_of(planned: &Value) -> &str {
    planned["id"].as_str().unwrap()
}

#[test]
fn the_worked_example_runs_and_is_undone_imported_or_not() {
    for is_imported in [true, false] {
        let (repo, lessons) = with_lessons();
        if is_imported {
            repo.ok(&["import", LESSONS]);
        }
        let candidates = repo.with("ENGMEM_MODEL", "").json(&["promote"])["candidates"].take();
        assert_eq!(
            candidates[0]["reasons"],
            json!(["used on 4 days", "90 days old and still relevant", "high severity"])
        );
        assert_eq!(
            candidates[0]["target"],
            json!({ "file": SKILL, "section": "Error Recovery Playbook" })
        );
        assert_eq!(
            (&candidates[1]["uses"], &candidates[1]["needs_force"]),
            (&json!(0), &json!(true))
        );

        let planned = promote(&repo, "LES-042", SKILL, "Error Recovery Playbook", &["--text", ROW])
            .exits(0)
            .json();
        assert_eq!(repo.read(SKILL), PLAYBOOK);
        repo.ok(&["patch", "apply", "--approve", id_of(&planned)]);
        assert_eq!(
            repo.read(SKILL),
            PLAYBOOK
                .replace("retry |\n", &format!("retry |\n{ROW} <!-- Merged from LES-042 -->\n"))
        );
        let entry = lesson("LES-042", "MCP tool timeout", "2026-02-17", "high");
        let archived = entry.replacen(
            "timeout\n",
            &format!("timeout → Merged to `{SKILL}` on 2026-05-18\n"),
            1,
        );
        let rest =
            lessons.replace(&format!("{entry}\n"), "").replace("LES-042 |", "LES-042 (archived) |");
        assert_eq!(repo.read(LESSONS), format!("{rest}\n## Archived (Merged)\n\n{archived}"));
        assert_eq!(column(&repo.json(&["promote"])["candidates"], "label"), ["LES-0421"]);

        repo.ok(&["undo", id_of(&planned)]);
        assert_eq!((repo.read(SKILL), repo.read(LESSONS)), (PLAYBOOK.into(), lessons));
        assert_eq!(repo.json(&["promote"])["total"], 2);
    }
}

#[cfg(unix)]
#[test]
fn the_gates_refuse_before_anything_is_written() {
    let (repo, _) = with_lessons();
    repo.ok(&["import", LESSONS]);
    repo.write("../outside.md", PLAYBOOK);
    repo.write("locked.md", PLAYBOOK);
    repo.write("AGENTS.md", "# Rules\n\n- Give every MCP call an explicit timeout.\n");
    std::fs::set_permissions(
        repo.dir.join("locked.md"),
        std::os::unix::fs::PermissionsExt::from_mode(0o444),
    )
    .unwrap();
    std::os::unix::fs::symlink(SKILL, repo.dir.join("link.md")).unwrap();
    for (id, into, section, text, cause) in [
        ("LES-0421", SKILL, "Naming", "New rule.", "--force"),
        ("LES-042", "none.md", "Naming", "New rule.", "no file"),
        ("LES-042", SKILL, "Nothing", "New rule.", "its sections are"),
        ("LES-042", SKILL, "Naming", "branches are named after their ticket", "already"),
        ("LES-042", "../outside.md", "Naming", "New rule.", "outside"),
        ("LES-042", "link.md", "Naming", "New rule.", "symlink"),
        ("LES-042", "locked.md", "Naming", "New rule.", "read-only"),
    ] {
        promote(&repo, id, into, section, &["--text", text]).exits(2).says(cause);
    }
    let planned = promote(
        &repo,
        "LES-0421",
        SKILL,
        "Naming",
        &[
            "--force",
            "--replace",
            "their ticket.",
            "--text",
            "their ticket; give every MCP call a timeout.",
        ],
    )
    .exits(0)
    .json();
    assert_eq!(planned["similar"][0]["path"], "AGENTS.md");
    repo.write("../altered.json", planned.to_string().replace("give every", "skip every"));
    repo.run(&["patch", "apply", "../altered.json", "--approve", id_of(&planned)])
        .exits(2)
        .says("altered");
    repo.write(LESSONS, repo.read(LESSONS) + "\n");
    repo.run(&["patch", "apply", "--approve", id_of(&planned)]).exits(1).says("void");
    assert_eq!(repo.read(SKILL), PLAYBOOK);

    let drafted = promote(&repo.with("EDITOR", "sed -i 1!d"), "LES-042", SKILL, "Naming", &[])
        .exits(0)
        .json();
    repo.ok(&["patch", "apply", "--approve", id_of(&drafted)]);
    repo.write(SKILL, repo.read(SKILL) + "Later.\n");
    repo.run(&["undo", id_of(&drafted)]).exits(1).says("edited after");
    assert!(
        repo.read(SKILL).contains("- MCP tool timeout <!-- Merged from LES-042 -->\n")
            && repo.read(LESSONS).contains("Archived")
    );

    repo.ok(&["contradict", "LES-0421", &repo.store("Not so.", &[])]);
    promote(&repo, "LES-0421", SKILL, "Naming", &["--force", "--text", "New rule."])
        .exits(1)
        .says("contradicts it");
}

#[test]
fn a_rule_is_neither_mistaken_for_its_opposite_nor_allowed_to_break_the_file() {
    let repo = Sandbox::new();
    repo.write("AGENTS.md", "# Rules\n\n- Do not use mocks in tests.\n\n# Build\n\n```sh\nmake\n```\n\n# Table\n\n| a | b |\n|---|---|\n| 1 | 2 |\n");
    let lesson = repo.store("A lesson.", &["--kind", "lesson"]);
    let promote = |section, text, more: &[&str]| {
        repo.run(
            &[
                &[
                    "promote",
                    &lesson,
                    "--force",
                    "--into",
                    "AGENTS.md",
                    "--section",
                    section,
                    "--text",
                    text,
                ],
                more,
            ]
            .concat(),
        )
    };
    promote("Rules", "use mocks in tests.", &[]).exits(0);
    promote("Rules", "do not use mocks in tests", &[]).exits(2).says("already");
    for (text, form) in [("Never run make as root", "a paragraph"), ("make -j2", "a code example")]
    {
        assert!(promote("Build", text, &[]).exits(0).stdout.contains(form));
    }
    promote("Build", "```sh\nmake all", &[]).exits(2).says("does not close");
    promote("Table", "x | y", &["--replace", "2"]).exits(2).says("shape of the table");
    repo.write("AGENTS.md", "# Rules\n");
    assert_eq!(column(&repo.json(&["patch", "list"])["patches"], "state"), ["void"; 3]);
}
