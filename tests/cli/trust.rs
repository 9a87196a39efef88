//! Drafts, conflicts, and reviewing what is due.

use serde_json::json;

use crate::sandbox::{Sandbox, column};
use crate::tracking::{AUTH, with_cited_buffer};

#[test]
fn a_forbidden_step_names_those_that_are_allowed() {
    let repo = Sandbox::new();
    let id = repo.store("A draft.", &["--draft"]);
    repo.run(&["archive", &id]).exits(2).says("allows: approve, reject");
    repo.run(&["approve", &id]).exits(2).says("--yes");
    assert_eq!(repo.json(&["approve", &id, "--yes"])["status"], "active");
    repo.run(&["edit", &id, "--evidence", "speculative"]).exits(2).says("the team may have it");
    repo.run(&["reject", &id]).exits(2).says("supersede, archive");
    repo.ok(&["archive", &id]);
    repo.run(&["validate", &id]).exits(2).says("allows: unarchive");
    assert_eq!(
        [repo.find("draft", &[]).len(), repo.find("draft", &["--status", "archived"]).len()],
        [0, 1]
    );
    assert_eq!(repo.json(&["unarchive", &id])["status"], "active");

    let other = repo.store("Another draft.", &["--draft"]);
    assert_eq!(repo.find("draft", &[]).len(), 2);
    repo.write(".engmem/config.toml", "[search]\nhide_drafts = true\n");
    assert_eq!(repo.find("draft", &[]), [id]);
    assert_eq!(repo.json(&["reject", &other, "--note", "untrue"])["status"], "rejected");
    repo.run(&["approve", &other, "--yes"]).exits(2);
}

#[test]
fn approval_shares_the_whole_state_and_none_of_the_past() {
    let (repo, old) = with_cited_buffer();
    let draft = repo.store(
        "Rough words.",
        &["--evidence", "inferred", "--cite", "auth.py:5", "--tags", "a", "--supersedes", &old],
    );
    let private = repo.store("Mine.", &["--private"]);
    repo.ok(&["edit", &draft, "Polished words."]);
    repo.ok(&["link", &draft, "related", &private]);
    assert_eq!(repo.json(&["show", &old])["status"], "active");
    let here = repo.at("2026-02-01").json(&["approve", &draft, "--yes"]);
    assert_eq!((&here["evidence"], &here["decay"]), (&json!("direct-statement"), &json!(0.0)));

    let (export, teammate) =
        (repo.ok(&["export", "--shared-only"]), Sandbox::new().at("2026-02-01"));
    assert!(!export.contains("Rough") && !export.contains(&private));
    teammate.write("auth.py", AUTH);
    teammate.pipe(&["import", "-"], export).exits(0);
    let there = teammate.json(&["show", &draft]);
    for key in
        ["statement", "status", "tags", "citations", "created_at", "valid_from", "rival_edits"]
    {
        assert_eq!(here[key], there[key], "{key}");
    }
    assert_eq!(teammate.json(&["show", &old])["status"], "superseded");
}

#[test]
fn near_copies_are_kept_and_suggested_as_conflicts() {
    for repo in [Sandbox::new(), Sandbox::with_model()] {
        let thirty = repo.store("The upload worker uses a request timeout of 30 seconds.", &[]);
        let sixty =
            repo.json(&["store", "The upload worker uses a request timeout of 60 seconds."]);
        assert_eq!(
            (&sixty["near_matches"][0]["id"], &sixty["near_matches"][0]["possible_conflict"]),
            (&json!(thirty), &json!("number"))
        );
        let must = repo.store("Handlers must log the request body.", &[]);
        let must_not = repo
            .run(&["store", "Handlers must not log the request body."])
            .says("possible conflict")
            .stdout;
        assert_eq!(repo.store("Handlers must log the request body.", &[]), must);
        assert_eq!(
            column(&repo.json(&["conflicts"])["suggestions"], "difference"),
            ["negation", "number"]
        );
        assert_eq!(repo.json(&["list", "--status", "unverified"])["total"], 4);

        repo.ok(&[
            "resolve",
            &must,
            must_not.trim(),
            "--keep",
            "both",
            "--reason",
            "different services",
        ]);
        assert_eq!(column(&repo.json(&["conflicts"])["suggestions"], "difference"), ["number"]);
    }
}

#[test]
fn a_contradiction_shows_both_sides_until_it_is_resolved() {
    let repo = Sandbox::new();
    let (tabs, spaces) =
        (repo.store("Indent with tabs.", &[]), repo.store("Use four spaces.", &[]));
    repo.ok(&["contradict", &tabs, &spaces]);
    repo.ok(&["contradict", &spaces, &tabs]);
    for (query, other) in [("tabs", "Use four spaces."), ("spaces", "Indent with tabs.")] {
        let hit = repo.json(&["find", query])["results"][0].clone();
        assert_eq!(
            json!([
                hit["corroboration_status"],
                hit["contradicted_by"][0]["statement"],
                hit["decay"]
            ]),
            json!(["contradicted", other, 0.5])
        );
        assert!(repo.ok(&["find", query]).contains(other));
    }
    assert_eq!(column(&repo.json(&["conflicts"])["conflicts"], "kind"), ["contradiction"]);

    repo.run(&["resolve", &tabs, &spaces, "--keep", &spaces, "--reason", " "]).exits(2);
    let settled = repo.json(&[
        "resolve",
        &tabs,
        &spaces,
        "--keep",
        &spaces,
        "--reason",
        "the formatter says so",
    ]);
    assert_eq!(
        json!([settled[0]["status"], settled[1]["corroboration_status"]]),
        json!(["superseded", "unverified"])
    );
    let ruling =
        repo.json(&["sql", "SELECT is_open, kept, reason, resolved_by FROM memory_conflicts"]);
    assert_eq!(
        ruling,
        json!([{ "is_open": 0, "kept": spaces, "reason": "the formatter says so", "resolved_by": "Test" }])
    );
    assert_eq!(repo.json(&["supersede", &tabs, "--undo"])["corroboration_status"], "contradicted");
}

#[test]
fn clones_that_disagree_make_conflicts_that_can_be_settled() {
    let (here, there) = (Sandbox::new(), Sandbox::new());
    let [a, b, edited] = ["A.", "B.", "C."].map(|text| here.store(text, &[]));
    there.pipe(&["import", "-"], here.ok(&["export"])).exits(0);
    for (repo, old, new, text) in [(&here, &a, &b, "C, here."), (&there, &b, &a, "C, there.")] {
        repo.ok(&["supersede", old, new]);
        repo.ok(&["edit", &edited, text]);
    }
    here.pipe(&["import", "-"], there.ok(&["export"])).exits(0);
    assert_eq!(column(&here.json(&["conflicts"])["conflicts"], "kind"), ["cycle", "rival_edit"]);
    assert_eq!(here.json(&["due"])["total"], 3);

    let side = here.json(&["show", &edited])["rival_edits"][0].clone();
    let settled = here.json(&[
        "resolve",
        &edited,
        "--keep",
        &side["event"].as_str().unwrap()[..12],
        "--reason",
        "shorter",
    ]);
    assert_eq!(settled["statement"], side["value"]);
    assert_eq!(
        column(&here.json(&["resolve", &a, &b, "--keep", &a, "--reason", "older"]), "status"),
        ["active", "superseded"]
    );
    assert_eq!(here.json(&["conflicts"])["conflicts"], json!([]));
}

/// One memory for each reason to be due, and one that has decayed but that nobody looks for.
pub fn with_everything_due() -> Sandbox {
    let (repo, _) = with_cited_buffer();
    repo.store("Forgotten by all.", &[]);
    repo.store("Popular advice.", &[]);
    repo.store("A draft.", &["--draft"]);
    repo.store("Prices hold for now.", &["--volatile", "--max-age-days", "10"]);
    let (tabs, spaces) = (
        repo.store("Indent with tabs.", &["--severity", "high"]),
        repo.store("Use four spaces.", &[]),
    );
    repo.ok(&["contradict", &tabs, &spaces]);
    repo.write("auth.py", AUTH.replace("300", "60"));
    let later = repo.at("2026-06-01");
    later.find("popular", &[]);
    later
}

#[test]
fn what_is_due_comes_most_important_first() {
    let repo = with_everything_due();
    assert_eq!(
        column(&repo.json(&["due"])["results"], "reason"),
        ["outdated", "conflict", "conflict", "expired", "draft", "decayed"]
    );
    assert_eq!(repo.ok(&["review"]), repo.ok(&["due"]));
}

#[cfg(target_os = "linux")]
#[test]
fn review_takes_one_key_for_each_and_quitting_keeps_what_was_decided() {
    let repo = with_everything_due();
    repo.write(
        "../editor.sh",
        "sed -i 's/A draft/An edited draft/; s/Prices hold/Prices have risen/' \"$1\"\n",
    );
    let repo = repo.with("EDITOR", "sh ../editor.sh");
    review_in_a_terminal(
        &repo,
        &[
            ("+    buffer = 60", "quit", "p"),
            ("Use four spaces.", "quit", "1"),
            ("", "Why?", "the team voted\n"),
            ("Expired", "quit", "?s"),
            ("A draft.", "quit", "e"),
            ("An edited draft.", "quit", "a"),
            ("Popular advice.", "quit", "q"),
            ("4 decided; 1 memory", "still due", ""),
        ],
    );
    assert_eq!(column(&repo.json(&["due"])["results"], "statement"), ["Popular advice."]);
    assert_eq!(repo.sql("SELECT count(*) FROM current_memories WHERE statement IN ('An edited draft.', 'Prices have risen for now.') AND status = 'active'"), 2);
}

/// Each turn is what must be shown, the prompt that ends it, and the keys to press.
#[cfg(target_os = "linux")]
pub fn review_in_a_terminal(repo: &Sandbox, dialogue: &[(&str, &str, &str)]) {
    in_a_terminal(repo, "review", dialogue)
}

#[cfg(target_os = "linux")]
pub fn in_a_terminal(repo: &Sandbox, command: &str, dialogue: &[(&str, &str, &str)]) {
    use std::io::{Read, Write};
    use std::process::Stdio;

    let repo = repo.with("NO_COLOR", "1").with("ENGMEM", env!("CARGO_BIN_EXE_engmem"));
    // `script` gives the command a pseudo-terminal.
    let mut terminal = repo.program("timeout");
    terminal
        .args(["120", "script", "-qec", &format!("\"$ENGMEM\" {command}"), "/dev/null"])
        .stdin(Stdio::piped())
        .stdout(Stdio::piped());
    let mut terminal = terminal.spawn().unwrap();
    let (mut keyboard, screen) = (terminal.stdin.take().unwrap(), terminal.stdout.take().unwrap());
    let mut screen = std::io::BufReader::new(screen).bytes().map(Result::unwrap);
    for (shown, prompt, keys) in dialogue {
        let mut seen = Vec::new();
        while !seen.ends_with(prompt.as_bytes()) {
            seen.push(
                screen.next().unwrap_or_else(|| {
                    panic!("no {prompt:?} in {}", String::from_utf8_lossy(&seen))
                }),
            );
        }
        assert!(
            String::from_utf8_lossy(&seen).contains(shown),
            "{}",
            String::from_utf8_lossy(&seen)
        );
        keyboard.write_all(keys.as_bytes()).unwrap();
    }
    drop(keyboard);
    assert!(terminal.wait().unwrap().success());
}

#[cfg(target_os = "linux")]
#[test]
fn the_terminal_keeps_one_of_two_rival_edits() {
    let ours = Sandbox::new();
    let id = ours.store("Wait.", &[]);
    ours.ok(&["sync"]);
    ours.commit();
    let theirs = ours.cloned("theirs", &[]).at("2026-01-03");
    ours.at("2026-01-02").ok(&["edit", &id, "Wait a second."]);
    theirs.ok(&["edit", &id, "Wait a minute."]);
    let ours = ours.at("2026-01-04");
    ours.pipe(&["import", "-"], theirs.ok(&["export"])).exits(0);
    review_in_a_terminal(
        &ours,
        &[
            ("[2] keep evt_", "quit", "1"),
            ("", "Why?", "measured\n"),
            ("1 decided; nothing", "still due", ""),
        ],
    );
    assert_eq!(ours.json(&["show", &id])["statement"], "Wait a second.");
}
