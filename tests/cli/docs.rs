//! The docs say what the binary does.

use std::{env, fs};

use crate::sandbox::{Sandbox, column, project};

/// The content of each fenced block in `language`.
pub fn blocks(page: &str, language: &str) -> Vec<String> {
    let text = fs::read_to_string(project(page)).unwrap();
    text.split(&format!("```{language}\n"))
        .skip(1)
        .map(|rest| rest.split("```").next().unwrap().to_owned())
        .collect()
}

#[test]
fn the_command_reference_is_the_help() {
    let folder = Sandbox::plain();
    let overview = folder.ok(&["--help-all"]);
    let mut page = format!(
        "# Commands\n\nThis page is generated from `engmem --help-all`, and from each command's `--help`.\n\n```text\n{overview}```\n"
    );
    let listed =
        overview.split("\nOptions:").next().unwrap().lines().filter(|line| line.starts_with("  "));
    let global_options = regex::Regex::new(r"\nGlobal options:\n(?: .*\n)*").unwrap();
    for name in listed.filter_map(|line| line.split_whitespace().next()) {
        let help = folder.ok(&[name, "--help"]);
        let own = global_options.replace(&help, "");
        page += &format!("\n## {name}\n\n```text\n{own}```\n");
    }
    for (path, page) in [("docs/commands.md", page), ("docs/engmem.1", folder.ok(&["man"]))] {
        if env::var_os("UPDATE_DOCS").is_some() {
            fs::write(project(path), &page).unwrap();
        }
        assert!(
            fs::read_to_string(project(path)).unwrap() == page,
            "run UPDATE_DOCS=1 cargo test docs"
        );
    }
}

#[test]
fn every_view_is_documented_with_its_columns() {
    let repo = Sandbox::new();
    let page = fs::read_to_string(project("docs/sql.md")).unwrap();
    let views = "SELECT v.name AS view, group_concat('`' || c.name || '`', ', ') AS columns
                 FROM sqlite_schema AS v, pragma_table_info(v.name) AS c WHERE v.type = 'view' GROUP BY 1";
    let views = repo.json(&["sql", views]);
    for (view, columns) in column(&views, "view").into_iter().zip(column(&views, "columns")) {
        let is_documented =
            page.contains(&format!("| `{view}` |")) && page.contains(&format!("| {columns} |"));
        assert!(is_documented, "{view}: {columns}");
    }
}

#[test]
fn every_query_to_paste_gives_rows() {
    let repo = crate::trust::with_everything_due();
    let old = repo.store("Round each line.", &["--kind", "decision", "--tags", "billing"]);
    repo.ok(&["validate", &old]);
    let new = repo
        .store("Round once.", &["--kind", "decision", "--tags", "billing", "--supersedes", &old]);
    repo.ok(&["edit", &new, "Round once, at the end."]);
    repo.ok(&["recompute"]);
    let queries = blocks("docs/sql.md", "sql");
    assert!(queries.len() >= 10);
    for query in queries {
        assert!(repo.json(&["sql", &query])[0].is_object(), "{query}");
    }
}

#[test]
fn the_documented_settings_are_the_defaults() {
    let repo = crate::trust::with_everything_due();
    let by_default = repo.json(&["list"]);
    repo.write(".engmem/config.toml", &blocks("docs/reference.md", "toml")[0]);
    assert_eq!(repo.json(&["list"]), by_default);
}

#[cfg(unix)]
#[test]
fn the_tour_runs() {
    let sandbox = Sandbox::with_model().with("ENGMEM_BIN", env!("CARGO_BIN_EXE_engmem"));
    let output = sandbox.program("bash").arg(project("examples/tour.sh")).output().unwrap();
    let (shown, remarks) =
        (String::from_utf8_lossy(&output.stdout), String::from_utf8_lossy(&output.stderr));
    assert!(output.status.success() && !remarks.contains("warning"), "{shown}{remarks}");
    for wanted in [
        "unaffected · lesson",
        "│ Yearly subscriptions",
        "validated by Test",
        "moved from src/auth.rs:5",
        "`300` became `600`",
        "refreshed ten minutes before",
    ] {
        assert!(shown.contains(wanted), "no {wanted:?} in {shown}");
    }
}

#[cfg(unix)]
#[test]
fn the_tutorial_prints_what_it_shows() {
    let folder = Sandbox::plain().with("ENGMEM_MODEL", "");
    let run = folder.shell(&format!("exec 2>&1\n{}", blocks("docs/tutorial.md", "sh").concat()));
    let varying = regex::Regex::new(r"(mem_|\b)[0-9a-f]{7,}\b|\d{4}-\d\d-\d\d").unwrap();
    let printed = varying.replace_all(&run.stdout, "…");
    assert!(!["error:", "fatal:", "warning:"].iter().any(|it| printed.contains(it)), "{printed}");
    let (shown, mut rest) = (blocks("docs/tutorial.md", "text"), &*printed);
    assert!(shown.len() > 5);
    for block in shown {
        let Some((_, after)) = rest.split_once(&*varying.replace_all(&block, "…")) else {
            panic!("the tutorial shows\n{block}\nbut what follows is\n{rest}");
        };
        rest = after;
    }
}

/// Each block runs in a new repository that has what the examples speak of.
#[cfg(unix)]
#[test]
fn every_command_in_the_manual_works() {
    // These reach outside the repository, or wait for a person. Other tests run them against stand-ins.
    let is_left_out = |line: &str| {
        [
            "pip ",
            "engmem schedule",
            "engmem ui",
            "engmem review",
            "--keep evt_",
            "| man ",
            "--from ",
            "sqlite3 ",
        ]
        .iter()
        .any(|part| line.contains(part))
    };
    let pages = fs::read_dir(project("docs"))
        .unwrap()
        .map(|entry| entry.unwrap().file_name().into_string().unwrap());
    let scripts = pages
        .filter(|name| name.ends_with(".md") && name != "tutorial.md")
        .flat_map(|name| blocks(&format!("docs/{name}"), "sh"));
    for script in scripts {
        let repo = Sandbox::new();
        repo.write(
            "src/pool.rs",
            "\n".repeat(13)
                + "const MAX_CONNECTIONS: u32 = 8;\nimpl Pool {\n    fn acquire() {\n    }\n}\n",
        );
        repo.write("AGENTS.md", "# Error recovery\n\n- Retry once.\n");
        repo.write("CLAUDE.md", "# Rules\n");
        repo.write("README.md", "# Getting started\n\nRun it.\n");
        repo.write("pyproject.toml", "[project]\nrequires-python = \">=3.11\"\n");
        for note in ["docs/adr/0001-one.md", ".serena/memories/one.md", "../claude-memory/one.md"] {
            repo.write(note, "# One\n\nA note of some length, as notes are.\n");
        }
        repo.write(
            ".opencastle/LESSONS-LEARNED.md",
            "# Lessons\n\n### LES-001: Another\n\nText.\n",
        );
        repo.write("memories.jsonl", "{\"information\": \"One.\"}\n");
        repo.commit();
        let rows = ["A", "B", "LES-042", "7f2a"].map(|id| serde_json::json!({ "id": id, "text": format!("Note {id}."), "kind": "lesson", "created_at": "2025-01-01" }));
        repo.import(rows);
        repo.ok(&["backup"]);
        let lines = script.lines().filter(|line| !is_left_out(line)).map(|line| {
            match line.split(" #").next().unwrap().trim() {
                // A finding is exit 1, and without a terminal an approval names its patch.
                line if line.starts_with("engmem audit") => format!("{line} || test $? = 1"),
                line if line.starts_with("engmem patch apply") => {
                    format!("PATCH=$(engmem patch list | cut -c1-12); {line} --approve $PATCH")
                }
                line if line.starts_with("engmem undo") => "engmem undo $PATCH".into(),
                line => line.into(),
            }
        });
        let script = lines
            .collect::<Vec<_>>()
            .join("\n")
            .replace("/tmp/", "../")
            .replace("~/.claude/projects/NAME/memory", "../claude-memory");
        let run = repo.shell(&format!("set -e\n{script}"));
        assert!(run.code == 0, "{script}\n{run:#?}");
    }
}

#[test]
fn every_link_between_pages_leads_somewhere() {
    let link = regex::Regex::new(r"\]\(([\w./-]*\.\w+)?(?:#([\w-]+))?\)").unwrap();
    let pages = fs::read_dir(project("docs"))
        .unwrap()
        .map(|entry| entry.unwrap().path())
        .chain(["README.md", "CHANGELOG.md"].map(project));
    for page in pages.filter(|page| page.extension().unwrap() == "md") {
        for found in link.captures_iter(&fs::read_to_string(&page).unwrap()) {
            let target =
                found.get(1).map_or(page.clone(), |path| page.with_file_name(path.as_str()));
            let text = String::from_utf8_lossy(&fs::read(&target).expect(&found[0]))
                .to_lowercase()
                .replace(['`', '\'', '.', ':', '?'], "")
                .replace(' ', "-");
            assert!(
                found
                    .get(2)
                    .is_none_or(|anchor| text.contains(&format!("#-{}\n", anchor.as_str()))),
                "{page:?}: {}",
                &found[0]
            );
        }
    }
}

#[test]
fn the_first_help_fits_a_screen() {
    insta::assert_snapshot!(Sandbox::plain().ok(&["--help"]));
}
