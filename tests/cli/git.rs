//! Git that fails, lacks objects or is set up oddly never passes for an empty answer.

use serde_json::{Value, json};

use crate::mcp_client::Mcp;
use crate::sandbox::{Sandbox, column};
use crate::tracking::{AUTH, with_cited_buffer};

/// A clone with this filter, whose last commit broke a citation that is older than its base.
fn partial_clone(filter: &str) -> Sandbox {
    let (origin, _) = with_cited_buffer();
    origin.ok(&["sync"]);
    origin.commit();
    origin.write("auth.py", AUTH.replace("300", "60"));
    origin.commit();
    origin.git(&["config", "uploadpack.allowFilter", "true"]);
    origin.cloned("partial", &[&format!("--filter={filter}")])
}

#[test]
fn a_base_that_cannot_be_read_never_passes() {
    for filter in ["blob:none", "tree:0"] {
        let clone = partial_clone(filter);
        let health = clone
            .run(&["health", "--since", "HEAD~1", "--json"])
            .exits(1)
            .says("partial clone")
            .json();
        assert_eq!(
            (&health["summary"]["stale"], &health["summary"]["already_stale"]),
            (&json!(1), &json!(0))
        );
        let comment = clone.run(&["health", "--since", "HEAD~1", "--markdown"]).exits(1).stdout;
        assert!(comment.contains("the base could not be read"), "{comment}");
        // Reading needs no old file, and is not degraded for want of one.
        assert_eq!(clone.run(&["list"]).exits(0).stderr, "");
    }
}

#[test]
fn a_folder_that_git_refuses_gets_gits_advice() {
    let (repo, _) = with_cited_buffer();
    let repo = repo.with("GIT_TEST_ASSUME_DIFFERENT_OWNER", 1);
    repo.run(&["health", "--since", "HEAD"]).exits(3).says("--add safe.directory").says("hint:");
    assert!(repo.run(&["doctor"]).exits(1).stdout.contains("--add safe.directory"));
    repo.run(&["store", "It goes on.", "--cite", "auth.py:1"]).exits(0).says("safe.directory");
    let intent = json!({ "scope": ["auth.py"], "intent": "Tidy" });
    let refusal = Mcp::start(&repo).refuses("start_controlled_change", intent, "safe.directory");
    assert!(refusal["error"]["hint"].as_str().unwrap().contains("tell the user"));
}

#[test]
fn no_commit_no_repository_and_no_git_are_different_answers() {
    let (repo, _) = with_cited_buffer();
    for name in ["nonesuch", "@{upstream}"] {
        repo.run(&["health", "--since", name]).exits(2).says("is not a commit").says("fetch it");
    }
    Sandbox::plain().run(&["health", "--since", "HEAD"]).exits(2).says("not a git repository");
    let without_git = repo.with("PATH", "/nonesuch");
    without_git.run(&["health", "--since", "HEAD"]).exits(3).says("install git");
    without_git.run(&["store", "It goes on."]).exits(0).says("git could not be run");
}

/// A note that was renamed and edited after the code that it names had changed, and a cited file
/// that only history can follow.
fn with_drifted_note() -> Sandbox {
    let repo = Sandbox::new();
    let filler = |name: &str| (0..30).map(|line| format!("{name}{line}\n")).collect::<String>();
    let write_all = |suffix: &str, extra: &str| {
        let note = format!("# Buffer\n\nSee `auth.py:4-6`.\n\n{}{extra}", filler("n"));
        repo.write(&format!("notes/buffer{suffix}.md"), note);
        for name in ["a", "b"] {
            repo.write(&format!("{name}{suffix}.txt"), filler(name) + extra);
        }
    };
    repo.write("auth.py", AUTH);
    write_all("", "");
    repo.commit();
    repo.store("This file is short lines.", &["--cite", "a.txt"]);
    repo.write("auth.py", format!("# New.\n{}", AUTH.replace("def ", "async def ")));
    repo.commit();
    repo.git(&["rm", "-qr", "notes", "a.txt", "b.txt"]);
    write_all("-renamed", "more\n");
    repo.commit();
    repo
}

/// All that comes of git's log: pins in the past, followed names and churn.
fn answers(repo: &Sandbox) -> Value {
    let report = repo.run(&["import", "notes", "--json"]).exits(0).json();
    assert_eq!(repo.json(&["recompute"])["warnings"], json!([]));
    let places = repo.json(&["for-path", "a-renamed.txt"]);
    json!({
        "import": [report["stale"], report["pinned_today"]],
        "followed": column(&places["results"], "statement"),
        "has_churn": repo.sql("SELECT max(commits) > 0 FROM memory_scores"),
    })
}

fn right_answers() -> Value {
    json!({ "import": [1, 0], "followed": ["This file is short lines."], "has_churn": 1 })
}

#[test]
fn notes_that_gitattributes_calls_binary_keep_their_history() {
    let repo = with_drifted_note();
    repo.write(".gitattributes", "*.md -diff\n");
    repo.commit();
    assert_eq!(answers(&repo), right_answers());
}

#[test]
fn the_users_settings_have_no_effect() {
    for (key, value) in [
        ("i18n.logOutputEncoding", "UTF-16"),
        ("diff.orderFile", "nonesuch"),
        ("diff.renameLimit", "1"),
        ("core.bigFileThreshold", "1"),
        ("diff.renames", "false"),
        ("color.diff", "always"),
        ("diff.mnemonicPrefix", "true"),
        ("log.showRoot", "false"),
        ("diff.interHunkContext", "50"),
    ] {
        let repo = with_drifted_note();
        repo.git(&["config", key, value]);
        assert_eq!(
            repo.json(&["import", "notes/buffer-renamed.md", "--dry-run"])["stale"],
            1,
            "{key}"
        );
        assert_eq!(answers(&repo), right_answers(), "{key}");
    }
}

#[test]
fn an_import_in_a_partial_clone_says_that_it_lacks_history() {
    let origin = with_drifted_note();
    origin.git(&["config", "uploadpack.allowFilter", "true"]);
    let clone = origin.cloned("partial", &["--filter=blob:none"]);
    clone.run(&["import", "notes"]).exits(0).says("drift may not show").says("partial clone");
}

#[test]
fn a_change_that_a_merge_made_is_named_however_the_user_has_merges_shown() {
    for style in ["combined", "dense-combined", "off"] {
        let repo = Sandbox::new();
        repo.git(&["config", "log.diffMerges", style]);
        repo.write("tools/seed.sh", "echo seed\n");
        repo.write("AGENTS.md", "Run `tools/seed.sh` first.\n");
        repo.commit();
        repo.git(&["switch", "-qc", "side"]);
        repo.store("The seed script needs no network.", &[]);
        repo.ok(&["sync"]);
        repo.git(&["rm", "-q", "tools/seed.sh"]);
        repo.commit();
        let culprit = repo.git(&["rev-parse", "HEAD"]);
        repo.git(&["switch", "-q", "main"]);
        repo.ok(&["sync"]);
        repo.git(&["merge", "-q", "--no-ff", "--no-edit", "side"]);
        let report = repo.run(&["check", "--json"]).exits(1).json();
        assert_eq!(report["claims"][0]["signs"][0]["commit"], culprit, "{style}");
        assert_eq!(repo.cloned("fresh", &[]).find("network", &[]).len(), 1, "{style}");
    }
}

/// The sandbox with a `git` that runs these lines before the real one.
#[cfg(unix)]
fn with_stand_in(repo: &Sandbox, lines: &str) -> Sandbox {
    let real = crate::node::on_the_path("git").unwrap();
    repo.write("../bin/git", format!("#!/bin/sh\n{lines}\nexec '{}' \"$@\"\n", real.display()));
    repo.shell("chmod +x ../bin/git").exits(0);
    repo.with("PATH", format!("{}/bin:{}", repo.home().display(), std::env::var("PATH").unwrap()))
}

#[cfg(unix)]
#[test]
fn a_git_that_would_fetch_what_a_partial_clone_lacks_is_kept_from_it() {
    let origin = with_drifted_note();
    origin.git(&["config", "uploadpack.allowFilter", "true"]);
    let clone = origin.cloned("partial", &["--filter=blob:none"]);
    clone.git(&["config", "protocol.file.allow", "always"]);
    let before = clone.git(&["count-objects", "-v"]);
    with_stand_in(&clone, "unset GIT_NO_LAZY_FETCH").run(&["import", "notes"]).exits(0);
    assert_eq!(clone.git(&["count-objects", "-v"]), before);
}

#[cfg(unix)]
#[test]
fn a_git_that_is_too_old_is_named_as_the_cause() {
    let script = r#"case "$*" in version) echo git version 2.25.1; exit;; *--merge-base*) echo usage >&2; exit 129;; esac"#;
    let old = with_stand_in(&with_drifted_note(), script);
    old.run(&["recheck", "--since", "HEAD~"]).exits(3).says("2.25.1, and engmem needs 2.30");
}

#[test]
fn no_command_line_grows_with_the_number_of_documents() {
    let repo = Sandbox::new();
    repo.write("tools/seed.sh", "echo seed\n");
    for number in 0..600 {
        let path = format!("docs/the-folder-of-topic-number-{number}/a-page-with-a-long-name.md");
        repo.write(&path, format!("Run `tools/seed.sh` before step {number}.\n"));
    }
    repo.commit();
    repo.git(&["rm", "-q", "tools/seed.sh"]);
    repo.commit();
    #[cfg(unix)]
    let repo = with_stand_in(&repo, r#"words="$*"; [ ${#words} -lt 4000 ] || exit 9"#);
    let run = repo.run(&["check", "--json"]).exits(1);
    assert_eq!(run.stderr, "");
    assert_eq!(run.json()["claims"].as_array().unwrap().len(), 600);
    repo.run(&["import", "docs", "--json"]).exits(0).prints(r#""pinned_today": 0"#);
}
