//! The one verdict: every command acts on the outlook, and counts it alike.

use serde_json::{Value, json};

use crate::mcp_client::Mcp;
use crate::outlook::{IDLE, POOL, keep_sockets_longer, outlook, with_pool};
use crate::sandbox::{Sandbox, column};
use crate::ui_client::Ui;

const AUDITED: &str = "Reaping ends with an audit.";
const LESSON: [&str; 4] = ["--kind", "lesson", "--severity", "high"];

fn annotate(repo: &Sandbox) {
    repo.write("pool.py", repo.read("pool.py").replace("(pool):", "(pool: Pool) -> None:"));
    repo.commit();
}

/// The exit code of `health` by default and with each gate, and then that of `verify`, `verify-all`
/// and `update-confidence`.
fn exit_codes(repo: &Sandbox, id: &str) -> [i32; 7] {
    let commands: [&[&str]; 7] = [
        &["health"],
        &["health", "--fail-on", "outdated"],
        &["health", "--fail-on", "doubtful"],
        &["health", "--fail-on", "stale"],
        &["verify", id],
        &["verify-all"],
        &["update-confidence", id],
    ];
    commands.map(|args| repo.command(args).output().unwrap().status.code().unwrap())
}

#[test]
fn a_false_note_that_cites_nothing_is_held_against_everywhere() {
    let repo = with_pool();
    repo.write("AGENTS.md", "# Rules\n");
    let id = repo.store(IDLE, &[&LESSON[..], &["--source", "a review"]].concat());
    let score = || repo.json(&["find", "idle sockets", "--no-record"])["results"][0].clone();
    let before = score();
    keep_sockets_longer(&repo);

    assert_eq!(exit_codes(&repo, &id), [1; 7]);
    let after = score();
    assert!(after["score"].as_f64() < before["score"].as_f64());
    assert!(after["decay"].as_f64() > Some(0.39), "{after}");
    assert_eq!(repo.run(&["audit", "--json"]).json()["records"][0]["faults"], json!(["outdated"]));
    assert_eq!(repo.json(&["promote"])["held_back"], 1);
    let promotion = ["promote", &id, "--into", "AGENTS.md", "--section", "Rules", "--force"];
    repo.run(&[&promotion[..], &["--text", "Expect 45 seconds."]].concat())
        .exits(1)
        .says("is outdated");
    assert_eq!(repo.json(&["recompute"])["newly_outdated"], json!([id]));
    assert_eq!(repo.json(&["recompute"])["newly_outdated"], json!([]));
    repo.write("pool.py", POOL);
    assert_eq!(repo.json(&["recompute"])["cleared"], json!([id]));
}

#[test]
fn a_stale_memory_that_is_unaffected_asks_nothing_of_anyone() {
    let repo = with_pool();
    let id = repo.store(AUDITED, &[&LESSON[..], &["--cite", "pool.py#reap_idle"]].concat());
    annotate(&repo);

    let found = &repo.json(&["find", "reaping", "--no-record"])["results"][0];
    assert_eq!([&found["corroboration_status"], &found["outlook"]], ["stale", "unaffected"]);
    assert_eq!(found["explanation"]["standing"], 1.0);
    assert_eq!(found["decay_factors"]["citation_penalty"], 0.0);
    assert_eq!(exit_codes(&repo, &id), [0, 0, 0, 1, 1, 1, 1]);
    assert_eq!(repo.json(&["due"])["total"], 0);
    assert_eq!(repo.json(&["promote"])["held_back"], 0);
    assert!(!repo.run(&["audit"]).stdout.contains("revalidate  "));
    assert!(repo.ok(&["context"]).contains("Pinned or severe"));
    assert!(!repo.ok(&["health"]).contains(AUDITED));
    assert!(repo.run(&["health", "--fail-on", "stale"]).stdout.contains(AUDITED));
}

#[test]
fn changed_code_that_cannot_be_judged_fails_and_waits_for_a_person() {
    let repo = with_pool();
    repo.write("limits.txt", "five\n");
    let id = repo.store(AUDITED, &["--cite", "pool.py#reap_idle", "--cite", "limits.txt:1"]);
    repo.write("limits.txt", [0, 159, 146]);
    assert_eq!(exit_codes(&repo, &id), [0; 7]);
    assert_eq!(repo.sql("SELECT affected FROM outlooks"), 0);
    annotate(&repo);

    assert_eq!(repo.json(&["show", &id])["outlook"], "unknown");
    assert_eq!(repo.sql("SELECT affected FROM outlooks"), 1);
    assert_eq!(exit_codes(&repo, &id), [1, 0, 0, 1, 1, 1, 1]);
    assert_eq!(column(&repo.json(&["due"])["results"], "reason"), ["stale"]);
}

/// The count of outdated memories in `list`, `health`, `due`, SQL and the page.
fn outdated_counts(repo: &Sandbox) -> [Value; 6] {
    let due = column(&repo.json(&["due"])["results"], "outlook");
    let page = Ui::start(repo).get("/health");
    let tile = page.split("/search?outlook=outdated").nth(1).unwrap();
    let on_page: usize = tile.split(['<', '>']).nth(3).unwrap().parse().unwrap();
    [
        repo.json(&["list", "--outlook", "outdated"])["total"].clone(),
        repo.run(&["health", "--json"]).json()["summary"]["outdated"].clone(),
        due.iter().filter(|outlook| *outlook == "outdated").count().into(),
        repo.sql("SELECT count(*) FROM current_memories WHERE outlook = 'outdated'"),
        repo.sql("SELECT outdated FROM recompute_runs ORDER BY id DESC"),
        on_page.into(),
    ]
}

#[test]
fn every_count_of_the_outdated_agrees_after_grounds_are_inferred_again() {
    let repo = with_pool().at("2100-01-01T00:00:00Z");
    repo.write("retry.py", "RETRY_LIMIT = 3\n");
    repo.commit();
    repo.store(IDLE, &[]);
    repo.store(AUDITED, &["--cite", "pool.py#reap_idle"]);
    annotate(&repo);
    keep_sockets_longer(&repo);
    // This one is stored without grounds. The last commit has some, which are found only later.
    repo.write("retry.py", "pass\n");
    let late = repo.store("RETRY_LIMIT is 3.", &[]);
    repo.ok(&["recompute"]);
    assert_eq!(outdated_counts(&repo), [1; 6].map(Value::from));

    repo.ok(&["rebuild"]);
    repo.ok(&["recompute"]);
    assert!(outlook(&repo, &late).starts_with("outdated"));
    assert_eq!(outdated_counts(&repo), [2; 6].map(Value::from));
}

#[test]
fn the_map_blames_a_folder_only_for_signs_in_it() {
    let repo = Sandbox::new();
    repo.write("net/pool.py", POOL);
    repo.write("docs/guide.txt", "Read me.\n");
    repo.commit();
    repo.store(IDLE, &["--cite", "net/pool.py:3", "--cite", "docs/guide.txt"]);
    repo.store("IDLE_SECONDS is 45.", &["--no-auto-cite"]);
    repo.write("net/pool.py", POOL.replace("45", "120"));

    let coverage = json!({ "mode": "coverage" });
    let areas = &Mcp::start(&repo).call("query_engineering_memory", coverage)["areas"];
    let outdated_in = |path: &str| {
        &areas.as_array().unwrap().iter().find(|area| area["path"] == path).unwrap()["outdated"]
    };
    assert_eq!([outdated_in("net/"), outdated_in("docs/")], [2, 0]);
    let list = Ui::start(&repo).get("/search?signs_in=net/&outlook=outdated");
    assert!(list.contains("2 memories, newest"), "{list}");
}

#[test]
fn a_controlled_change_reports_what_it_affected_and_asks_nothing_for_the_rest() {
    let repo = with_pool();
    let harmless = repo.store(AUDITED, &["--cite", "pool.py#reap_idle"]);
    let uncited = repo.store(IDLE, &[]);
    let mut server = Mcp::start(&repo);
    let mut change = |edit: fn(&Sandbox)| {
        let intent = json!({ "scope": ["pool.py"], "intent": "Tidy up" });
        let id = server.call("start_controlled_change", intent)["intent_id"].clone();
        edit(&repo);
        server.call("finish_controlled_change", json!({ "intent_id": id, "reason": "routine" }))
    };

    let finished = change(annotate);
    assert_eq!(column(&finished["made_stale"], "id"), [harmless]);
    assert_eq!([finished.get("affected"), finished.get("hint")], [None, None]);
    assert_eq!(column(&change(keep_sockets_longer)["affected"], "id"), [uncited]);
    let later = change(|repo| repo.write("pool.py", repo.read("pool.py") + "# The end.\n"));
    assert_eq!(later.get("affected"), None);
}

#[test]
fn health_gives_sarif_for_the_code_and_keeps_a_private_memory_out_of_it() {
    let repo = with_pool();
    repo.store(IDLE, &["--private"]);
    let [one, other] = ["Tabs.", "Spaces."].map(|text| repo.store(text, &[]));
    repo.ok(&["contradict", &one, &other]);
    keep_sockets_longer(&repo);

    let sarif = repo.run(&["health", "--format", "sarif"]).exits(1).json();
    assert!(!sarif.to_string().contains("reaped") && !sarif.to_string().contains("not 45"));
    let run = &sarif["runs"][0];
    assert_eq!(column(&run["results"], "ruleId"), ["outdated"]);
    let place = &run["results"][0]["locations"][0]["physicalLocation"];
    assert_eq!(place["artifactLocation"]["uri"], "pool.py");
    assert_eq!(place["region"]["startLine"], 3);
    assert_eq!(run["invocations"][0]["toolExecutionNotifications"].as_array().unwrap().len(), 2);
}
