//! The outlook in filters, gates, the queue, the page and what agents are told.

use serde_json::json;

use crate::hooks::{entries, event, told};
use crate::mcp_client::Mcp;
use crate::outlook::{IDLE, POOL, keep_sockets_longer, outlook, with_pool};
use crate::sandbox::{Sandbox, column};
use crate::ui_client::Ui;

fn annotate(repo: &Sandbox) {
    repo.write("pool.py", POOL.replace("(pool):", "(pool: Pool) -> None:"));
    repo.commit();
}

#[test]
fn the_gate_catches_what_a_change_makes_false_though_it_was_stale_already() {
    let repo = with_pool();
    let id = repo.store(IDLE, &["--cite", "pool.py:3-9"]);
    annotate(&repo);
    repo.run(&["health", "--fail-on", "stale"]).exits(1);
    repo.run(&["health", "--fail-on", "doubtful"]).exits(0);

    keep_sockets_longer(&repo);
    let gate = ["health", "--since", "HEAD~", "--fail-on", "outdated", "--format"];
    let report = repo.run(&[&gate[..], &["markdown"]].concat()).exits(1).stdout;
    assert!(report.contains(&id[..12]) && report.contains("is now 120, not 45"), "{report}");
    let annotations = repo.run(&[&gate[..], &["github"]].concat()).exits(1).stdout;
    assert!(annotations.contains("file=pool.py,line=3,"), "{annotations}");
    repo.run(&["health", "--since", "HEAD~"]).exits(1);

    repo.commit();
    repo.run(&[&gate[..], &["markdown"]].concat()).exits(0);
    repo.run(&["health", "--fail-on", "outdated"]).exits(1);
}

#[test]
fn a_report_hides_a_private_sign() {
    let repo = with_pool();
    repo.store(IDLE, &["--private"]);
    keep_sockets_longer(&repo);
    let report = repo.run(&["health", "--markdown"]).exits(1).stdout;
    assert!(report.contains("value changed") && !report.contains("not 45"), "{report}");
}

#[test]
fn the_queue_begins_with_the_outdated_and_the_unaffected_are_accepted_at_once() {
    let repo = with_pool();
    let (one, other) = (repo.store("Tabs.", &["--severity", "high"]), repo.store("Spaces.", &[]));
    repo.ok(&["contradict", &one, &other]);
    let harmless = repo.store("Reaping ends with an audit.", &["--cite", "pool.py#reap_idle"]);
    let idle = repo.store(IDLE, &["--severity", "low"]);
    annotate(&repo);
    keep_sockets_longer(&repo);

    let status = |id: &str| repo.json(&["show", id])["corroboration_status"].clone();
    assert_eq!(
        (status(&harmless), outlook(&repo, &harmless)),
        (json!("stale"), "unaffected".into())
    );
    assert!(outlook(&repo, &one).starts_with("doubtful"));
    let due = repo.ok(&["due"]);
    assert!(due.lines().next().unwrap().contains(&idle[..12]), "{due}");
    assert_eq!(column(&repo.json(&["list", "--outlook", "outdated"])["results"], "id"), [&*idle]);
    assert_eq!(repo.find("reaping", &["--outlook", "unaffected"]), [&*harmless]);
    repo.run(&["list", "--outlook", "wrong"]).exits(2).says("outdated");

    assert_eq!(column(&repo.json(&["validate", "--unaffected"]), "id"), [&*harmless]);
    assert_eq!(status(&harmless), "supported");
    assert!(outlook(&repo, &idle).starts_with("outdated"));
}

#[test]
fn the_page_shows_signs_as_text_and_leaves_the_unaffected_out() {
    let repo = with_pool();
    let harmless = repo.store("Reaping ends with an audit.", &["--cite", "pool.py#reap_idle"]);
    repo.store(IDLE, &[]);
    annotate(&repo);
    keep_sockets_longer(&repo);
    repo.git(&["commit", "-q", "--amend", "-m", "<blink>Longer"]);
    let page = Ui::start(&repo);
    let inbox = page.get("/");
    assert!(inbox.contains("is now 120, not 45") && inbox.contains("Longer"), "{inbox}");
    assert!(!inbox.contains(&harmless) && !inbox.contains("<blink>"));
}

#[test]
fn an_agent_hears_that_its_edit_made_an_uncited_note_false() {
    let repo = with_pool();
    repo.store(IDLE, &[]);
    let edited = event(&repo, "PostToolUse", "Edit", "pool.py");
    assert_eq!(told(&repo, &edited), "");
    repo.write("pool.py", POOL.replace("45", "120"));
    let cards = entries(&told(&repo, &edited));
    let sign = json!({ "kind": "value_changed", "text": "IDLE_SECONDS is now 120, not 45", "path": "pool.py", "line": 3 });
    assert_eq!((&cards[0]["outlook"], &cards[0]["signs"]), (&json!("outdated"), &json!([sign])));
    assert_eq!(told(&repo, &edited), "");

    let found = Mcp::start(&repo).call("find", json!({ "query": "idle", "outlook": "outdated" }));
    assert_eq!(found["results"][0]["signs"], cards[0]["signs"]);
}

#[test]
fn a_sign_does_not_push_its_memory_out_of_a_budget() {
    let repo = with_pool();
    repo.store(&format!("{IDLE}{}", " We saw it.".repeat(40)), &[]);
    let budget = (repo.ok(&["context"]).len() + 10).to_string();
    keep_sockets_longer(&repo);
    let briefing = repo.ok(&["context", "--budget", &budget]);
    let card = &entries(&briefing)[0];
    assert_eq!((&card["outlook"], &card["truncated"]), (&json!("outdated"), &json!(true)));
    assert!(briefing.len() <= budget.parse().unwrap());
}
