//! The docs say what the binary does.

use std::path::{Path, PathBuf};
use std::{env, fs};

use crate::sandbox::{Sandbox, column};

fn project(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join(path)
}

/// The content of each fenced block in `language`.
fn blocks(page: &str, language: &str) -> Vec<String> {
    let text = fs::read_to_string(project(page)).unwrap();
    text.split(&format!("```{language}\n"))
        .skip(1)
        .map(|rest| rest.split("```").next().unwrap().to_owned())
        .collect()
}

#[test]
fn the_command_reference_is_the_help() {
    let folder = Sandbox::plain();
    let overview = folder.ok(&["--help"]);
    let mut page =
        format!("# Commands\n\nThis page is generated from `--help`.\n\n```text\n{overview}```\n");
    let listed =
        overview.split("\nOptions:").next().unwrap().lines().filter(|line| line.starts_with("  "));
    let global_options = regex::Regex::new(r"\nGlobal options:\n(?: .*\n)*").unwrap();
    for name in listed.filter_map(|line| line.split_whitespace().next()) {
        let help = folder.ok(&[name, "--help"]);
        let own = global_options.replace(&help, "");
        page += &format!("\n## {name}\n\n```text\n{own}```\n");
    }
    if env::var_os("UPDATE_DOCS").is_some() {
        fs::write(project("docs/commands.md"), &page).unwrap();
    }
    assert!(
        fs::read_to_string(project("docs/commands.md")).unwrap() == page,
        "run UPDATE_DOCS=1 cargo test docs"
    );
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
    repo.write(".engmem/config.toml", &blocks("docs/time-and-trust.md", "toml")[0]);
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
        "supported · lesson",
        "│ Yearly subscriptions",
        "validated by Test",
        "moved from src/auth.rs:5",
        "`300` became `30`",
    ] {
        assert!(shown.contains(wanted), "no {wanted:?} in {shown}");
    }
}
