//! An operation that fails in its last step leaves the store as it was.

use serde_json::json;

use crate::mcp_client::Mcp;
use crate::sandbox::Sandbox;
use crate::tracking::with_cited_buffer;
use crate::ui_client::Ui;

fn execute(repo: &Sandbox, sql: &str) {
    rusqlite::Connection::open(repo.db()).unwrap().execute_batch(sql).unwrap();
}

/// Makes the store fail each write to `table` of which `condition` holds, as a full disk would.
fn fail_writes(repo: &Sandbox, table: &str, condition: &str) {
    let trigger = format!("CREATE TRIGGER fault BEFORE INSERT ON {table} WHEN {condition}");
    execute(repo, &format!("{trigger} BEGIN SELECT RAISE(ABORT, 'out of room'); END"));
}

/// Decides on the page, which must refuse for this `reason` and change nothing.
#[track_caller]
fn assert_refused_whole(repo: &Sandbox, ids: &[&str], choice: &str, reason: &str) {
    let state = || {
        ["memory_events", "all_memories", "memory_citations"]
            .map(|view| repo.rows(&format!("SELECT * FROM {view}")))
    };
    let (ui, before) = (Ui::start(repo), state());
    let seen: Vec<_> = ids.iter().map(|id| ui.seen(id)).collect();
    let mut form = vec![("choice", choice), ("text", "Other words.")];
    form.extend(seen.iter().map(|seen| ("seen", seen.as_str())));
    let answer = ui.post("/decide", &form);
    assert!(answer.text.contains("Not done") && answer.text.contains(reason), "{answer:?}");
    assert_eq!(state(), before);
}

#[test]
fn an_edit_is_not_saved_if_its_approval_is_refused() {
    let repo = Sandbox::new();
    let old = repo.store("Wait 5 s.", &[]);
    let draft = repo.store("Wait 6 s.", &["--draft", "--supersedes", &old]);
    fail_writes(&repo, "events", "NEW.kind = 'superseded'");
    assert_refused_whole(&repo, &[&draft], "edit_and_approve", "out of room");
}

#[test]
fn a_private_draft_is_not_approved_if_it_cannot_replace_a_shared_memory() {
    let repo = Sandbox::new();
    let (shared, draft) =
        (repo.store("Use tabs.", &[]), repo.store("Use spaces.", &["--draft", "--private"]));
    repo.ok(&["contradict", &shared, &draft]);
    assert_refused_whole(&repo, &[&shared, &draft], &format!("keep {draft}"), "it is private");
}

#[test]
fn lost_citations_stay_if_the_validation_fails() {
    let (repo, id) = with_cited_buffer();
    repo.git(&["rm", "-qf", "auth.py"]);
    fail_writes(&repo, "events", "NEW.kind = 'validated'");
    assert_refused_whole(&repo, &[&id], "uncite", "out of room");
}

#[test]
fn none_is_superseded_if_the_last_cannot_be() {
    let repo = Sandbox::new();
    let [one, two, three] = ["One.", "Two.", "Three."].map(|text| repo.store(text, &[]));
    fail_writes(&repo, "events", &format!("NEW.memory_id = '{three}'"));
    assert_refused_whole(&repo, &[&one, &two, &three], "supersede", "out of room");
}

#[test]
fn an_agents_note_is_not_stored_without_its_credit() {
    let repo = Sandbox::new();
    let mut agent = Mcp::start(&repo);
    agent.call("start_controlled_change", json!({ "scope": ["a.rs"], "intent": "Tidy" }));
    fail_writes(&repo, "intent_notes", "TRUE");
    agent.refuses("store", json!({ "information": "A lesson." }), "out of room");
    assert_eq!(repo.sql("SELECT count(*) FROM memory_events"), 0);
}

#[test]
fn an_import_that_ends_in_an_error_says_what_went_in_and_can_be_resumed() {
    let repo = Sandbox::new();
    repo.store("There is a store.", &[]);
    let rows =
        (0..2500).map(|id| format!("{}\n", json!({ "id": id, "text": format!("Note {id}.") })));
    repo.write("notes.jsonl", rows.collect::<String>());
    fail_writes(&repo, "memories", "NEW.external_id = '2100'");
    let cut = repo
        .run(&["import", "notes.jsonl", "--json"])
        .exits(3)
        .says("out of room")
        .says("again")
        .json();
    assert_eq!((&cut["imported"], &cut["error"]["kind"]), (&json!(2000), &json!("database")));
    assert_eq!(repo.sql("SELECT count(external_id) FROM all_memories"), 2000);
    execute(&repo, "DROP TRIGGER fault");
    let resumed = repo.json(&["import", "notes.jsonl"]);
    assert_eq!((&resumed["imported"], &resumed["unchanged"]), (&json!(500), &json!(2000)));
}
