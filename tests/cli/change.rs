//! Controlled changes, and the trajectories that they leave.

use std::fs;

use serde_json::{Value, json};

use crate::mcp_client::Mcp;
use crate::sandbox::{Sandbox, column};
use crate::tracking::{AUTH, with_cited_buffer};

const START: &str = "start_controlled_change";
const FINISH: &str = "finish_controlled_change";

fn start(server: &mut Mcp, scope: Value) -> Value {
    let started =
        server.call(START, json!({ "scope": scope, "intent": "Shorten the refresh buffer" }));
    assert_eq!(started["edit_allowed"], true, "{started}");
    json!({ "intent_id": started["intent_id"] })
}

#[test]
fn one_line_finishes_without_a_note_and_reports_what_it_made_stale() {
    let (repo, id) = with_cited_buffer();
    let already_stale = repo.store("Logging out clears the sessions.", &["--cite", "auth.py:10"]);
    let earlier = AUTH.replace("clear()", "pop()") + &"x = 1\n".repeat(20);
    repo.write("auth.py", &earlier);
    repo.write("untracked.bin", [0, 159, 146]);
    repo.write("notes.txt", "mine\n");
    let mut server = Mcp::start(&repo);
    let intent = start(&mut server, json!(["auth.py"]));
    let mut relevant = column(&server.call("get_relevant_memory", intent.clone())["records"], "id");
    relevant.retain(|other| *other != already_stale);
    assert_eq!(relevant, [&*id]);

    repo.write("auth.py", earlier.replace("300", "60"));
    repo.write(".git/info/exclude", "notes.txt\n");
    let finished = server.call(FINISH, intent.clone());
    assert_eq!(
        [&finished["outcome"], &finished["changed_files"], &finished["changed_lines"]],
        [&json!("accepted"), &json!(["auth.py"]), &json!(1)]
    );
    assert_eq!(column(&finished["made_stale"], "id"), [id]);
    server.refuses(FINISH, intent, "is finished");
}

#[test]
fn more_needs_a_note_or_a_reason_even_if_it_is_committed() {
    for repo in [with_cited_buffer().0, Sandbox::new(), Sandbox::plain()] {
        repo.write("old.txt", "gone\n");
        let mut server = Mcp::start(&repo);
        let mut intent = start(
            &mut server,
            json!({ "allowed_files": ["src/*.rs"], "forbidden": ["src/gen.rs"] }),
        );
        repo.write("src/a.rs", "a\nb\n");
        repo.write("src/gen.rs", "c\n");
        fs::remove_file(repo.dir.join("old.txt")).unwrap();
        if repo.dir.join(".git").exists() {
            repo.commit();
        }
        assert_eq!(
            server.refuses(FINISH, intent.clone(), "has no note")["out_of_scope"],
            json!(["old.txt", "src/gen.rs"])
        );
        intent["reason"] = "Generated.".into();
        assert_eq!(server.call(FINISH, intent)["outcome"], "violated");

        let intent = start(&mut server, json!("src"));
        repo.write("src/a.rs", "c\nd\n");
        let note = server.store("Letters go on from c.");
        assert_eq!(server.call(FINISH, intent)["notes"], json!([note]));
    }
}

#[test]
fn intents_in_one_checkout_are_told_of_each_other_until_they_expire() {
    let (repo, _) = with_cited_buffer();
    repo.git(&["worktree", "add", "-q", "../w", "-b", "f"]);
    let (mut one, mut other) = (Mcp::start(&repo), Mcp::spawn(&repo).greeted("other"));
    let first = start(&mut one, json!(["auth.py"]));
    let wide = json!({ "scope": ["."], "intent": "Reformat" });
    let blocked = other.call(START, wide.clone());
    assert_eq!(
        (&blocked["edit_allowed"], &blocked["overlaps"][0]["intent_id"]),
        (&json!(false), &first["intent_id"])
    );
    let apart =
        other.call(START, json!({ "scope": ["auth.py"], "intent": "Elsewhere", "root": "../w" }));
    repo.write("../w/auth.py", AUTH.replace("300", "1"));
    assert_eq!(other.call(FINISH, json!({ "intent_id": apart["intent_id"] }))["changed_lines"], 1);

    let second = start(&mut other, json!(["b.py"]));
    repo.write("b.py", "b\n");
    repo.write("auth.py", "all\nnew\n");
    let finished = other.call(FINISH, second);
    assert_eq!(
        (&finished["outcome"], &finished["made_stale"]),
        (&json!("accepted_with_external_changes"), &Value::Null)
    );

    other.store("A note of the other agent's.");
    one.refuses(FINISH, first.clone(), "has no note");
    assert_eq!(
        other.call(FINISH, json!({ "intent_id": blocked["intent_id"] }))["outcome"],
        "blocked"
    );

    let tomorrow = repo.at("2026-01-02");
    let mut later = Mcp::start(&tomorrow);
    assert_eq!(later.call(START, wide)["edit_allowed"], true);
    later.refuses(FINISH, first.clone(), "expired");
    let outcomes = |args: &[&str]| {
        column(&tomorrow.json(&[&["trajectories"], args].concat())["results"], "outcome")
    };
    assert_eq!(
        outcomes(&[]),
        ["open", "accepted_with_external_changes", "accepted", "blocked", "abandoned"]
    );
    assert_eq!(outcomes(&["reformatting"]), ["open", "blocked"]);
    assert!(
        tomorrow
            .ok(&["trajectories", "--outcome", "accepted"])
            .contains("changed: 1 line in auth.py")
    );
    let mut query = |mode: &str| {
        later.call(
            "query_engineering_memory",
            json!({ "mode": mode, "query": "elsewhere", "record_id": first["intent_id"] }),
        )
    };
    assert_eq!(
        column(&query("trajectory_anomalies")["results"], "outcome"),
        ["blocked", "abandoned"]
    );
    assert_eq!(column(&query("trajectory_search")["results"], "intent"), ["Elsewhere"]);
    assert_eq!(column(&query("trajectory_status")["results"], "outcome"), ["open"]);
    assert_eq!(query("trajectory_agents")["agents"]["robot"], json!({ "open": 1, "abandoned": 1 }));
    assert_eq!(
        (&query("trajectory_dashboard")["total"], &query("trajectory_get")["outcome"]),
        (&json!(5), &json!("abandoned"))
    );
}
