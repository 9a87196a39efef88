//! `--fix`, and the one queue of memories and documents.

use serde_json::{Value, json};

use crate::sandbox::{Sandbox, column};

const AGENTS: &str = "# Rules\n\nCommands are in `src/cli.rs`.\n\n`IDLE_SECONDS` is 45.\n\nFill it with `tools/seed.sh` first.\n";

/// A file has moved, a value has changed and a script has gone since `prepare`.
pub fn left_behind(prepare: impl FnOnce(&Sandbox)) -> Sandbox {
    let repo = Sandbox::new();
    repo.write(
        "src/cli.rs",
        "fn parse_the_arguments() {\n    read(command_line, environment);\n}\n",
    );
    repo.write("pool.py", "IDLE_SECONDS = 45\n");
    repo.write("tools/seed.sh", "echo seed\n");
    repo.write("tools/keep.sh", "echo keep\n");
    repo.write("AGENTS.md", AGENTS);
    repo.commit();
    prepare(&repo);
    repo.shell("git add -A; git commit -qm Notes; mkdir src/cli; git mv src/cli.rs src/cli/mod.rs; git rm -q tools/seed.sh").exits(0);
    repo.write("pool.py", "IDLE_SECONDS = 120\n");
    repo.commit();
    repo
}

fn with_the_path() -> String {
    AGENTS.replace("src/cli.rs", "src/cli/mod.rs")
}

fn statement(repo: &Sandbox, id: &str) -> Value {
    repo.json(&["show", id])["statement"].take()
}

/// The commands that some output advises, in code marks.
fn advised(output: &str) -> Vec<&str> {
    output.split('`').skip(1).step_by(2).filter(|it| it.starts_with("engmem ")).collect()
}

#[test]
fn safe_fixes_need_no_store_and_the_others_are_asked_for() {
    let repo = left_behind(|_| {});
    repo.run(&["check"])
        .exits(1)
        .prints("fix: src/cli.rs → src/cli/mod.rs")
        .prints("applies 1 safe fix");
    assert_eq!(repo.read("AGENTS.md"), AGENTS);
    repo.run(&["check", "--unsafe-fixes"]).exits(2);
    repo.run(&["check", "--fix", "--update-baseline"]).exits(2);

    let left = repo.run(&["check", "--fix"]).exits(1).says("Left to commit: AGENTS.md").stdout;
    assert_eq!(repo.read("AGENTS.md"), with_the_path());
    assert_eq!(advised(&left), ["engmem check --fix --unsafe-fixes"]);
    let report = repo.run(&["check", "--fix", "--unsafe-fixes", "--json"]).exits(1).json();
    assert_eq!(repo.read("AGENTS.md"), with_the_path().replace("45", "120"));
    assert_eq!(column(&report["claims"], "text"), ["Fill it with `tools/seed.sh` first."]);
    assert_eq!(repo.git(&["status", "--short"]).trim(), "M AGENTS.md");

    repo.ok(&["undo", report["fixed"]["undo"].as_str().unwrap()]);
    assert_eq!(repo.read("AGENTS.md"), with_the_path());
    assert!(!repo.db().exists());
}

#[test]
fn a_diff_changes_nothing_and_is_a_patch_for_any_line_ends() {
    let text = AGENTS.trim_end().replace('\n', "\r\n");
    let repo = left_behind(|repo| repo.write("AGENTS.md", &text));
    let patch = repo
        .run(&["check", "--diff", "--unsafe-fixes"])
        .exits(1)
        .says("Would apply 2 fixes")
        .stdout;
    assert_eq!(repo.read("AGENTS.md"), text);
    repo.write("../fix.patch", patch);
    repo.git(&["apply", "../fix.patch"]);
    assert_eq!(repo.read("AGENTS.md"), text.replace("cli.rs", "cli/mod.rs").replace("45", "120"));
    repo.run(&["check", "--diff", "--unsafe-fixes"]).exits(0);
}

#[test]
fn a_fix_follows_a_chain_of_renames_from_the_document_s_own_folder() {
    let repo = left_behind(|repo| {
        repo.write("docs/README.md", "See [it](../src/cli.rs), and call `parse_the_arguments`.\n");
    });
    for (old, new) in [("the_arguments", "all_arguments"), ("all_arguments", "all_flags")] {
        repo.write("src/cli/mod.rs", repo.read("src/cli/mod.rs").replace(old, new));
        repo.commit();
    }
    repo.git(&["mv", "src/cli", "app"]);
    repo.commit();
    repo.cd("docs").run(&["check", "--fix", "README.md"]).exits(0);
    assert_eq!(
        repo.read("docs/README.md"),
        "See [it](../app/mod.rs), and call `parse_all_flags`.\n"
    );
}

#[cfg(unix)]
#[test]
fn a_file_that_cannot_be_promised_is_named_and_left() {
    let legacy = b"Gr\xf6\xdfe: see `src/cli.rs`.\n";
    let repo = left_behind(|repo| repo.write("README.md", legacy));
    repo.write("../outside.md", AGENTS);
    repo.shell("chmod a-w AGENTS.md; ln -s ../outside.md CLAUDE.md").exits(0);
    repo.run(&["check", "--fix"])
        .exits(1)
        .says("AGENTS.md is read-only")
        .prints("fix by hand: src/cli.rs");
    repo.run(&["check", "--fix", "../outside.md"]).exits(2).says("outside");
    assert_eq!([repo.read("AGENTS.md"), repo.read("../outside.md")], [AGENTS; 2]);
    assert_eq!(std::fs::read(repo.dir.join("README.md")).unwrap(), legacy);

    repo.shell("chmod 755 AGENTS.md; engmem check --fix; test -x AGENTS.md").exits(0);
    assert_eq!(repo.read("AGENTS.md"), with_the_path());
}

#[test]
fn json_sarif_and_the_comment_have_the_fixes() {
    let repo =
        left_behind(|repo| repo.write("AGENTS.md", AGENTS.replace("Commands", "🦀 commands")));
    let text = repo.read("AGENTS.md");
    let fix = repo.run(&["check", "--json"]).json()["claims"][0]["signs"][0]["fix"].take();
    let start = text.find("src/cli.rs").unwrap();
    let edit = json!({ "bytes": { "start": start, "end": start + 10 }, "text": "src/cli/mod.rs" });
    assert_eq!((&fix["applicability"], &fix["edits"]), (&json!("safe"), &json!([edit])));

    let results = repo.run(&["check", "--format", "sarif"]).json()["runs"][0]["results"].take();
    let region = json!({ "startLine": 3, "startColumn": 21, "endLine": 3, "endColumn": 31 });
    assert_eq!(
        results[0]["fixes"][0]["artifactChanges"][0]["replacements"][0]["deletedRegion"],
        region
    );
    assert_eq!(results[2].get("fixes"), None);

    let comment = repo.run(&["check", "--since", "HEAD~1", "--format", "markdown"]).stdout;
    let patch = comment.split("```diff\n").nth(1).unwrap().split("```").next().unwrap();
    repo.write("../fix.patch", patch);
    repo.git(&["apply", "../fix.patch"]);
    let patched = repo.read("AGENTS.md");
    repo.git(&["checkout", "AGENTS.md"]);
    repo.shell(advised(&comment)[1]).exits(1);
    assert_eq!(repo.read("AGENTS.md"), patched);
    assert_ne!(patched, text);
}

#[test]
fn a_memory_s_fix_is_an_edit_that_vouches_for_nothing_and_can_be_undone() {
    let words = "Run `tools/seed.sh` before you change `src/cli.rs`.";
    let mut ids = Vec::new();
    let repo = left_behind(|repo| {
        ids.push(repo.store(words, &[]));
        ids.push(repo.store("`IDLE_SECONDS` is 45.", &["--cite", "pool.py:1"]));
        repo.ok(&["sync"]);
    })
    .at("2031-01-01");
    let before = repo.json(&["show", &ids[0]]);
    repo.run(&["health", "--diff"])
        .exits(1)
        .prints("+Run `tools/seed.sh` before you change `src/cli/mod.rs`.");
    let fixed = repo.run(&["health", "--fix", "--unsafe-fixes", "--json"]).exits(1);
    let fixed = fixed.says("`engmem sync` writes the changes to 2 memories").json()["fixed"].take();

    let after = repo.json(&["show", &ids[0]]);
    assert_eq!(after["statement"], words.replace("cli.rs", "cli/mod.rs"));
    assert_eq!(
        (&after["outlook"], &after["vouched_at"]),
        (&json!("outdated"), &before["vouched_at"])
    );
    assert_eq!(repo.json(&["show", &ids[1]])["outlook"], "unaffected");
    assert!(repo.ok(&["history", &ids[1]]).contains("120"));

    repo.ok(&["undo", fixed["undo"].as_str().unwrap()]);
    assert_eq!(statement(&repo, &ids[0]), words);
    repo.assert_sound();
}

#[test]
fn an_imported_note_and_its_file_are_one_item_and_never_part() {
    let (path, note) = ("docs/pool.md", "# The pool\r\n\r\nIt starts in `src/cli.rs`.\r\n");
    let repo = left_behind(|repo| {
        repo.write("AGENTS.md", "# Rules\n");
        repo.write(path, note);
        repo.commit();
        repo.ok(&["import", path]);
    });
    let due = repo.json(&["due"]);
    assert_eq!((&due["total"], &due["total_claims"]), (&json!(1), &json!(0)));
    let id = due["results"][0]["id"].as_str().unwrap();
    for command in ["check", "health"] {
        let fixed = repo.json(&[command, "--fix"])["fixed"].take();
        assert_eq!(repo.read(path), note.replace("cli.rs", "cli/mod.rs"));
        assert!(statement(&repo, id).as_str().unwrap().contains("`src/cli/mod.rs`"));
        repo.ok(&["undo", fixed["undo"].as_str().unwrap()]);
        assert_eq!(repo.read(path), note);
        assert!(statement(&repo, id).as_str().unwrap().contains("`src/cli.rs`"));
    }
    let fixed = repo.json(&["health", "--fix"])["fixed"].take();
    repo.write(path, "# The pool\n\nNew words.\n");
    repo.run(&["undo", fixed["undo"].as_str().unwrap()]).exits(1).says("has changed again");
}

#[test]
fn a_fixed_note_keeps_its_citations_when_it_is_imported_again() {
    let repo = left_behind(|repo| {
        repo.write("docs/start.md", "# Start\n\nIt starts in `src/cli.rs`.\n");
        repo.commit();
        repo.ok(&["import", "docs"]);
    });
    repo.ok(&["health", "--fix"]);
    repo.commit();
    repo.ok(&["import", "docs"]);
    assert_eq!(repo.rows("SELECT path FROM memory_citations"), ["src/cli/mod.rs"]);
}

#[test]
fn notes_in_place_are_fixed_in_their_files_and_a_diff_is_no_report_for_others() {
    let note = "---\ntitle: It starts in src/cli.rs\n---\nSee `src/cli.rs`.\n";
    let repo = left_behind(|repo| repo.write("notes/start.md", note));
    repo.run(&["health", "--dir", "notes", "--diff", "--markdown"]).exits(2);
    repo.ok(&["health", "--dir", "notes", "--fix"]);
    assert_eq!(repo.read("notes/start.md"), note.replace("cli.rs", "cli/mod.rs"));
    assert!(!repo.db().exists());
}

#[test]
fn a_fix_for_a_branch_s_own_change_counts_elsewhere_once_that_has_landed() {
    let mut ids = Vec::new();
    let repo = left_behind(|repo| {
        ids = ["Keep `tools/keep.sh` short.", "It starts in `src/cli.rs`."]
            .map(|it| repo.store(it, &[]))
            .into();
        repo.ok(&["sync"]);
    });
    let statements = || ids.iter().map(|id| statement(&repo, id)).collect::<Vec<_>>();
    let fixed = ["Keep `bin/keep.sh` short.", "It starts in `src/cli/mod.rs`."];
    repo.shell("git switch -qc tidy; git mv tools bin; git commit -qm Tidy").exits(0);
    let undo = repo.json(&["health", "--fix"])["fixed"]["undo"].take();
    repo.ok(&["undo", undo.as_str().unwrap()]);
    repo.ok(&["health", "--fix"]);
    assert_eq!(statements(), fixed);

    repo.git(&["switch", "-q", "main"]);
    assert_eq!(statements(), ["Keep `tools/keep.sh` short.", fixed[1]]);
    repo.ok(&["health"]);
    repo.shell("git switch -q tidy; engmem sync; git add -A; git commit -qm Fix; git switch -q main; git merge -q tidy").exits(0);
    assert_eq!(statements(), fixed);
    repo.assert_sound();
}

#[test]
fn one_decision_mends_a_whole_cause() {
    let mut id = String::new();
    let repo = left_behind(|repo| {
        id = repo.store("Sockets close after `IDLE_SECONDS`, which is 45.", &[]);
        repo.write("README.md", "Mind that `IDLE_SECONDS` is 45.\n");
    });
    let due = repo.run(&["due"]).exits(0).prints("1 memory and 2 claims");
    let settle = advised(&due.stderr).into_iter().find(|it| it.contains("settle")).unwrap();
    repo.shell(settle).exits(0).prints("unsafe fix: 45 → 120");
    repo.shell(&format!("{settle} --fix --yes"))
        .exits(0)
        .says("Left to commit: AGENTS.md, README.md");
    assert_eq!(statement(&repo, &id), "Sockets close after `IDLE_SECONDS`, which is 120.");
    assert_eq!(repo.read("README.md"), "Mind that `IDLE_SECONDS` is 120.\n");
    assert_eq!(repo.json(&["due"])["total_claims"], 2);
}

#[cfg(target_os = "linux")]
#[test]
fn review_takes_one_key_for_each_and_offers_the_sync() {
    let repo = left_behind(|repo| {
        repo.write("web.py", "PAGE_SIZE = 20\n");
        repo.commit();
        repo.store("`PAGE_SIZE` is 20.", &["--cite", "web.py:1"]);
        repo.ok(&["sync"]);
    });
    repo.write("web.py", "PAGE_SIZE = 50\n");
    repo.commit();
    repo.run(&[])
        .exits(0)
        .prints("3 outdated claims")
        .prints("`engmem review` goes through 4 items, 3 with");
    let dialogue = [
        ("+ `PAGE_SIZE` is 50.", "[q] quit", "f"),
        ("+ Commands are in `src/cli/mod.rs`.", "[q] quit", "f"),
        ("IDLE_SECONDS = 120", "[q] quit", "e"),
        ("tools/seed.sh was deleted", "[q] quit", "g"),
        ("4 decided; nothing is still due", "[y/N]", "y\n"),
        ("", "Left to commit: .engmem/baseline.jsonl, AGENTS.md, .engmem/log.", ""),
    ];
    crate::trust::review_in_a_terminal(
        &repo.with("EDITOR", "sed -i 's/120/120 seconds/'"),
        &dialogue,
    );
    assert_eq!(repo.read("AGENTS.md"), with_the_path().replace("45", "120 seconds"));
    repo.ok(&["check"]);
    repo.ok(&["sync", "--check"]);
    assert_eq!(repo.json(&[])["next"], "commit");
    repo.commit();
    assert_eq!(repo.json(&[])["next"], "nothing");
    Sandbox::plain().run(&[]).exits(2).says("Start here:");
}

#[test]
fn init_offers_the_safe_fixes() {
    let repo = left_behind(|_| {});
    repo.run(&["init"]).exits(0).prints("Not done; `engmem check --fix` does it.");
    assert_eq!(repo.read("AGENTS.md"), AGENTS);
    repo.run(&["init", "--fix", "--baseline"]).exits(0).prints("Accepted 2 findings");
    assert_eq!(repo.read("AGENTS.md"), with_the_path());
}

#[test]
fn the_advice_for_a_memory_whose_file_is_gone_works_when_pasted() {
    let mut id = String::new();
    let cited = ["--cite", "pool.py:1", "--cite", "tools/seed.sh:1"];
    let repo = left_behind(|repo| id = repo.store("Seeding is slow.", &cited));
    assert_eq!(
        advised(&repo.run(&["health", "--markdown"]).stdout),
        ["engmem recheck", "engmem review"]
    );
    for _ in 0..2 {
        let refusal = repo.run(&["validate", &id]).exits(1).stderr;
        repo.shell(advised(&refusal)[0]).exits(0);
    }
    repo.ok(&["health"]);
}

#[test]
fn the_log_is_marked_as_generated_unless_the_team_says_otherwise() {
    let repo = Sandbox::new();
    let mark_after = |words: &str| {
        repo.store(words, &[]);
        repo.ok(&["sync"]);
        repo.git(&["check-attr", "linguist-generated", ".engmem/log/a/b.json"])
    };
    assert!(mark_after("Amounts are whole cents.").trim().ends_with(": set"));
    repo.write(".engmem/log/.gitattributes", "*.json -linguist-generated\n");
    assert!(mark_after("Times are UTC.").trim().ends_with(": unset"));
}

#[test]
fn the_inbox_decides_on_documents_in_a_browser() {
    crate::node::in_a_browser(&Sandbox::new(), "documents.js");
}
