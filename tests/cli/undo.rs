//! Settling by cause, and taking decisions back.

use serde_json::{Value, json};

use crate::sandbox::{Sandbox, column, masked_ids};
use crate::trust::with_everything_due;
use crate::ui_client::Ui;

/// Three notes on a deleted file, one of them on a second too, and one on code that changed.
fn with_a_shared_cause() -> (Sandbox, String) {
    let repo = Sandbox::new();
    for path in &["old.sh", "other.sh", "kept.sh"] {
        repo.write(path, format!("echo {path}\n"));
    }
    repo.commit();
    repo.import([
        json!({ "text": "First.", "citations": ["old.sh"] }),
        json!({ "text": "Second.", "citations": ["old.sh", "kept.sh"] }),
        json!({ "text": "Third.", "citations": ["other.sh", "old.sh"] }),
        json!({ "text": "Apart.", "citations": ["kept.sh:1"] }),
    ]);
    repo.git(&["rm", "-q", "old.sh", "other.sh"]);
    repo.write("kept.sh", "echo kept.sh twice\n");
    let key = repo.json(&["due"])["causes"][0]["key"].as_str().unwrap().to_owned();
    (repo, key)
}

#[test]
fn due_groups_by_cause_and_one_decision_settles_a_group() {
    let (repo, key) = with_a_shared_cause();
    let listed = masked_ids(&repo.ok(&["due"]));
    assert!(
        listed.starts_with(&format!(
            "Cause {key}, 3 memories: old.sh was deleted\n  mem_…  outdated"
        )),
        "{listed}"
    );
    assert!(listed.contains("Apart.\n  ? kept.sh:1"), "{listed}");
    assert!(repo.ok(&["settle", &key]).contains("also: other.sh was deleted"));
    repo.run(&["settle", &key, "--archive"]).exits(2).says("--yes");
    repo.run(&["settle", "nothing", "--archive", "--yes"]).exits(2).says("engmem due");

    for (decision, left) in [("--archive", "1"), ("--still-true", "4")] {
        let decided = repo.json(&["settle", &key, decision, "--yes"]);
        assert_eq!(column(&repo.json(&["due"])["results"], "statement"), ["Apart."]);
        assert_eq!(repo.rows("SELECT count(*) FROM current_memories"), [left]);
        for _ in 0..2 {
            repo.ok(&["undo", decided["undo"].as_str().unwrap()]);
        }
        assert_eq!(masked_ids(&repo.ok(&["due"])), listed);
    }
    repo.assert_sound();
}

#[cfg(target_os = "linux")]
#[test]
fn review_offers_the_whole_group() {
    let (repo, _) = with_a_shared_cause();
    let dialogue = [
        ("[G] all 3 with this cause", "[q] quit", "G"),
        ("also: other.sh", "one by one", "d"),
        ("`engmem undo dec_", "[q] quit", "q"),
    ];
    crate::trust::review_in_a_terminal(&repo, &dialogue);
    assert_eq!(repo.rows("SELECT statement FROM current_memories"), ["Apart."]);
}

#[test]
fn a_decision_stands_once_something_builds_on_it_or_the_team_has_it() {
    for (later, why) in [("edit", "changed again"), ("sync", "team's log"), ("forget", "forgotten")]
    {
        let (repo, key) = with_a_shared_cause();
        let decided = repo.json(&["settle", &key, "--archive", "--yes"]);
        let (id, undo) =
            (decided["memories"][1]["id"].as_str().unwrap(), decided["undo"].as_str().unwrap());
        for wrong in [format!("{undo}0"), "dec_000000000000_1".into(), "dec_".into()] {
            repo.run(&["undo", &wrong]).exits(2);
        }
        match later {
            "edit" => repo.ok(&["edit", id, "Later words."]),
            "sync" => repo.ok(&["sync"]),
            _ => repo.ok(&["forget", id, "--yes"]),
        };
        repo.run(&["undo", undo]).exits(1).says(why);
        let archived = repo.rows("SELECT id FROM all_memories WHERE status = 'archived'");
        match later {
            "edit" => assert_eq!(archived, [id], "the rest of the group is taken back"),
            "sync" => assert_eq!(archived.len(), decided["memories"].as_array().unwrap().len()),
            _ => assert!(archived.is_empty()),
        }
    }
}

#[test]
fn memories_that_were_decided_against_each_other_are_taken_back_together_or_not_at_all() {
    let repo = Sandbox::new();
    let (ui, old) = (Ui::start(&repo), repo.store("Old words.", &[]));
    let form = [("choice", "supersede"), ("text", "New words."), ("seen", &ui.seen(&old))];
    ui.post("/decide", &form);
    repo.ok(&["validate", &repo.rows("SELECT id FROM current_memories")[0]]);
    repo.run(&["undo", &ui.field("/agents", "decision")]).exits(1).says("changed again");
    assert_eq!(repo.rows("SELECT statement FROM current_memories"), ["New words."]);
}

#[test]
fn an_undone_decision_is_not_done_again_over_a_later_one() {
    let repo = Sandbox::new();
    let (ui, id) = (Ui::start(&repo), repo.store("A draft.", &["--draft"]));
    ui.post("/decide", &[("choice", "approve"), ("seen", &ui.seen(&id))]);
    let decision = ui.field("/agents", "decision");
    repo.ok(&["undo", &decision]);
    repo.ok(&["reject", &id]);
    assert_eq!(ui.post("/redo", &[("decision", &decision)]).status, 409);
    assert_eq!(repo.rows("SELECT status FROM all_memories"), ["rejected"]);
}

#[test]
fn every_choice_is_harmless_twice_and_is_taken_back_exactly() {
    let repo = with_everything_due();
    repo.ok(&["sync"]);
    let id = |start: &str| {
        repo.rows(&format!("SELECT id FROM all_memories WHERE statement LIKE '{start}%'")).remove(0)
    };
    let state = || -> (Value, Value) {
        (
            repo.json(&["list", "--status", "active,draft,archived,rejected,superseded"]),
            repo.json(&["sync", "--check"]),
        )
    };
    let (ui, before, keep) = (Ui::start(&repo), state(), format!("keep {}", id("Use four")));
    for (choice, memories) in [
        ("approve", &["A draft"][..]),
        ("edit_and_approve", &["A draft"]),
        ("reject", &["A draft"]),
        ("validate", &["Prices"]),
        ("repin", &["Tokens"]),
        ("edit", &["Tokens"]),
        ("archive", &["Prices", "Popular"]),
        ("supersede", &["Forgotten", "Popular"]),
        (&keep, &["Indent", "Use four"]),
        ("keep_both", &["Indent", "Use four"]),
    ] {
        let seen: Vec<_> = memories.iter().map(|start| ui.seen(&id(start))).collect();
        let mut form = vec![("choice", choice), ("text", "New words.")];
        form.extend(seen.iter().map(|seen| ("seen", seen.as_str())));
        let events = [(); 2].map(|()| {
            assert_eq!(ui.post("/decide", &form).status, 303, "{choice}");
            repo.sql("SELECT count(*) FROM memory_events")
        });
        assert_eq!(events[0], events[1], "{choice}");
        assert_eq!(ui.post("/undo", &[("decision", &ui.field("/agents", "decision"))]).status, 303);
        assert_eq!(state(), before, "{choice}");
    }
    repo.ok(&["rebuild"]);
    assert_eq!(state(), before);
    repo.assert_sound();
}

#[test]
fn a_rejection_is_taken_back_on_the_command_line() {
    let (repo, id) = crate::tracking::with_cited_buffer();
    let draft = repo.store("A draft.", &["--draft"]);
    repo.run(&["reject", "--undo", &draft]).exits(2).says("its status is draft");
    repo.ok(&["reject", &draft]);
    assert_eq!(repo.json(&["reject", "--undo", &draft])["status"], "draft");
    assert_eq!(repo.json(&["approve", &draft, "--yes"])["status"], "active");

    let proposal =
        json!({ "action": "propose_retirement", "record_id": id, "reason": "no longer so" });
    crate::mcp_client::Mcp::start(&repo).call("manage_engineering_memory", proposal);
    assert_eq!(repo.json(&["reject", &id])["agent_proposal"], Value::Null);
    assert_eq!(repo.json(&["reject", "--undo", &id])["agent_proposal"]["action"], "retire");
}

#[test]
fn a_patch_can_be_turned_down_and_void_ones_say_why_and_hide_no_undo() {
    let repo = Sandbox::new();
    repo.write("AGENTS.md", "# Rules\n\n- Be kind.\n");
    let lesson = repo.store("Pin versions.", &["--kind", "lesson"]);
    let plan = |rule: &str| {
        let planned = repo.json(&[
            "promote",
            &lesson,
            "--into",
            "AGENTS.md",
            "--section",
            "Rules",
            "--text",
            rule,
            "--force",
        ]);
        planned["id"].as_str().unwrap().to_owned()
    };
    let first = plan("Pin all.");
    assert_eq!(repo.json(&["patch", "reject"])["state"], "rejected");
    repo.run(&["patch", "apply", "--approve", &first]).exits(2).says("rejected");
    assert_eq!(repo.json(&["undo", &first])["state"], "planned");
    repo.ok(&["patch", "apply", "--approve", &first]);
    repo.run(&["patch", "reject", &first]).exits(2).says("engmem undo");

    let other = repo.store("Be brief.", &["--kind", "lesson"]);
    repo.write("CLAUDE.md", "# Rules\n");
    for number in 0..12 {
        repo.ok(&[
            "promote",
            &other,
            "--into",
            "CLAUDE.md",
            "--section",
            "Rules",
            "--text",
            &format!("Rule {number}."),
            "--force",
        ]);
    }
    repo.write("CLAUDE.md", "# Rules\n\nEdited.\n");
    let why = "CLAUDE.md has changed since the patch was planned";
    assert!(repo.ok(&["patch", "list"]).contains(why));
    let ui = Ui::start(&repo);
    assert!(ui.get("/curation").contains(why));
    let digest = ui.field("/curation", "digest");
    for _ in 0..2 {
        assert_eq!(ui.post("/patch", &[("digest", &digest), ("step", "undo")]).status, 303);
    }
    assert!(!repo.read("AGENTS.md").contains("Pin all."));
}
