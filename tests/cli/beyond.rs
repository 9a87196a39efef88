//! Personal memory, and searching every store on the machine.

use std::fs;

use rusqlite::Connection;
use serde_json::json;

use crate::hooks::{entries, told};
use crate::mcp_client::Mcp;
use crate::model_choice::SMALL;
use crate::sandbox::{Sandbox, column};

const QUESTION: &str = "when are unused connections closed";
const HABIT: &str = "I rebase my branches, and never make merge commits.";

/// Another repository of the same user.
fn beside(repo: &Sandbox, name: &str) -> Sandbox {
    repo.git(&["init", "-q", "-b", "main", &format!("../{name}")]);
    repo.cd(&format!("../{name}"))
}

/// A repository, another whose memory is outdated, and that memory's id.
fn two_repositories() -> (Sandbox, Sandbox, String) {
    let here = Sandbox::with_model();
    here.store("Invoices round half up.", &[]);
    let there = beside(&here, "pools");
    there.write("pool.py", "IDLE_SECONDS = 45\n");
    let id = there.store(
        "Idle sockets are reaped after IDLE_SECONDS, which is 45.",
        &["--cite", "pool.py:1"],
    );
    there.write("pool.py", "IDLE_SECONDS = 120\n");
    (here, there, id)
}

#[test]
fn everywhere_finds_another_repositorys_memory_with_its_true_status() {
    let (here, there, id) = two_repositories();
    // The same file here says nothing about that memory.
    here.write("pool.py", "IDLE_SECONDS = 45\n");
    assert!(!here.find(QUESTION, &[]).contains(&id));
    for place in [&here, &here.cd("..")] {
        let hit = place.json(&["find", QUESTION, "--everywhere"])["results"][0].take();
        assert_eq!(
            ["id", "repository", "outlook"].map(|key| &hit[key]),
            [&*id, "pools", "outdated"]
        );
        assert_eq!(place.json(&["show", &id[..12]])["checkout"], json!(there.dir));
    }
    here.find("idle sockets", &["--everywhere"]);
    assert_eq!(there.sql("SELECT count(*) FROM retrievals"), 1);
    there.git(&["remote", "add", "origin", "git@github.com:acme/pools.git"]);
    here.run(&["find", "sockets", "--everywhere", "--repository", "globex/pools"]).says("no store");
    here.run(&["validate", &id]).exits(2).says("add --repo-root");
    here.run(&["show", &id[4..7]]).exits(2);
    assert!(here.ok(&["find", "invoices", "--everywhere"]).contains("· my repo ·"));
    assert_eq!(
        here.find("invoices and sockets", &["--everywhere", "--repository", "acme/pools"]),
        [&*id]
    );
    assert_eq!(
        here.find("sockets", &["--everywhere", "--outlook", "outdated", "--path", "pool.py"]),
        [&*id]
    );
    here.run(&["find", "sockets", "--everywhere", "--repository", "pool"])
        .says("no store is called pool");
    here.run(&["find", "sockets", "--repository", "pools"]).exits(2);

    // A second clone adds no second hit, and what this store has forgotten stays so.
    there.ok(&["sync"]);
    there.commit();
    let clone = there.cloned("clone", &[]);
    clone.ok(&["list"]);
    assert_eq!(here.find(QUESTION, &["--everywhere", "--repository", "clone"]), [&*id]);
    assert_eq!(here.find("sockets", &["--everywhere"]), [&*id]);
    // One that still has the old code does not hide the other's verdict.
    clone.write("pool.py", "IDLE_SECONDS = 45\n");
    let both = here.json(&["find", "sockets", "--everywhere"])["results"].take();
    assert_eq!(column(&both, "outlook"), ["unaffected", "outdated"]);
    assert_eq!(here.json(&["show", &id])["outlook"], "outdated");
    there.ok(&["forget", &id, "--yes"]);
    there.run(&["show", &id]).exits(2).says("forgotten");
}

#[test]
fn stores_are_ranked_as_if_they_were_one() {
    let notes = [
        "Retry a failed upload twice.",
        "The upload of a video is resumed after a timeout.",
        "A retry storm once took the queue down.",
        "Every upload is scanned for viruses.",
        "Invoices round half up.",
        "The nightly report has a timeout of an hour.",
        "Sessions are kept in cookies.",
        "Logs are rotated weekly.",
    ];
    let (whole, small) = (Sandbox::with_model(), Sandbox::with_model());
    for (repo, part) in
        [(&whole, &notes[..]), (&small, &notes[..1]), (&beside(&small, "large"), &notes[1..])]
    {
        repo.import(part.iter().map(|text| json!({ "text": text })));
    }
    for query in ["retry upload", "upload timeout", "retry the queue"] {
        let [ours, theirs] = [&small, &whole]
            .map(|it| it.json(&["find", query, "--everywhere", "-n", "3"])["results"].take());
        assert_eq!(column(&ours, "statement"), column(&theirs, "statement"), "{query}");
        let score = |hits: &serde_json::Value| hits[1]["score"].as_f64().unwrap();
        assert!((score(&ours) - score(&theirs)).abs() < 0.05, "{query}: {ours} {theirs}");
    }
}

#[test]
fn a_store_that_cannot_be_searched_gets_a_warning_and_none_is_changed() {
    let (here, _, id) = two_repositories();
    let [gone, damaged, locked, newer, other, older] =
        ["gone", "damaged", "locked", "newer", "other", "older"].map(|name| {
            let repo = beside(&here, name);
            repo.store(&format!("Sockets are {name}."), &[]);
            repo.db()
        });
    let open = |file, sql| {
        Connection::open(file).and_then(|it| it.execute_batch(sql).map(|()| it)).unwrap()
    };
    fs::remove_dir_all(gone.ancestors().nth(3).unwrap()).unwrap();
    fs::write(&damaged, [7; 8192]).unwrap();
    let _holder = open(&locked, "PRAGMA locking_mode = EXCLUSIVE; BEGIN EXCLUSIVE");
    open(&newer, "PRAGMA user_version = 99");
    open(&other, "UPDATE vector_model SET identity = 'another@0123'");
    let version_1 = include_bytes!("../fixtures/v1/memory.db");
    fs::write(&older, version_1).unwrap();

    let found = here.json(&["find", "idle sockets", "--everywhere"]);
    let statements = column(&found["results"], "statement");
    assert!(
        column(&found["results"], "id").contains(&id)
            && statements.contains(&"Sockets are other.".into())
    );
    for (name, why) in [
        ("gone", "is gone"),
        ("damaged", "`engmem --repo-root "),
        ("locked", "locked"),
        ("newer", "upgrade engmem"),
        ("other", "keywords only"),
    ] {
        let mut warnings =
            found["warnings"].as_array().unwrap().iter().filter_map(|it| it.as_str());
        assert!(
            warnings.any(|it| it.strip_prefix(name).is_some_and(|it| it.contains(why))),
            "{name}: {found:#}"
        );
    }
    let word: String = open(&older, "")
        .query_row("SELECT statement FROM current_memories", [], |row| row.get(0))
        .unwrap();
    assert!(!here.find(&word, &["--everywhere", "--repository", "older"]).is_empty());
    assert!(fs::read(&older).unwrap() == version_1 && !gone.exists());
    assert_eq!(here.json(&["repos", "drop", "--gone"])["repos"][0]["name"], "gone");
    assert_eq!(here.json(&["repos"])["repos"].as_array().unwrap().len(), 7);
}

#[test]
fn a_dropped_store_stays_out_until_it_is_added() {
    let (here, there, id) = two_repositories();
    there.commit();
    there.git(&["worktree", "add", "-q", "../topic"]);
    there.cd("../topic").ok(&["list"]);
    assert_eq!(column(&here.json(&["repos"])["repos"], "name"), ["my repo", "pools"]);
    here.run(&["repos", "drop", "pool"]).exits(2);
    here.ok(&["repos", "drop", "../pools"]);
    there.ok(&["list"]);
    assert!(!here.find(QUESTION, &["--everywhere"]).contains(&id));
    here.run(&["show", &id]).exits(2);
    fs::create_dir(here.dir.join("../moved")).unwrap();
    fs::rename(&there.dir, here.dir.join("../moved/my repo")).unwrap();
    here.cd("../moved/my repo").ok(&["list"]);
    assert!(!here.find(QUESTION, &["--everywhere"]).contains(&id));
    assert_eq!(here.json(&["repos"])["repos"].as_array().unwrap().len(), 2);
    here.run(&["repos", "add", "my repo"]).exits(2).says("several stores");
    here.ok(&["repos", "add", "moved/my repo"]);
    assert!(here.find(QUESTION, &["--everywhere"]).contains(&id));
}

#[test]
fn an_agent_searches_everywhere_only_if_the_user_allows_it() {
    let (here, _, id) = two_repositories();
    let (mut agent, setting) = (Mcp::start(&here), "[agents]\neverywhere = true\n");
    let (find, get) = (
        json!({ "query": QUESTION, "everywhere": true }),
        json!({ "mode": "get", "record_id": id }),
    );
    here.write(".engmem/config.toml", setting);
    agent.refuses("find", find.clone(), "has not allowed");
    agent.refuses("query_engineering_memory", get.clone(), "no memory has the id");
    here.write("../.config/engmem/config.toml", setting);
    assert_eq!(agent.call("find", find)["results"][0]["repository"], "pools");
    assert_eq!(agent.call("query_engineering_memory", get)["outlook"], "outdated");
}

#[test]
fn a_personal_memory_is_found_anywhere_and_kept_like_any_other() {
    let (here, there, _) = two_repositories();
    // A home folder that is itself a repository has no say.
    here.git(&["init", "-q", ".."]);
    let id = here.store(HABIT, &["--personal"]);
    for place in [&here, &there, &here.cd("..")] {
        let shown = place.ok(&["find", "how do I integrate git work", "-n", "1"]);
        assert!(shown.starts_with(&id[..12]) && shown.contains("· personal ·"), "{shown}");
    }
    there.ok(&["edit", &id[..12], "I rebase, as `pool.py` says."]);
    there.ok(&["validate", &id]);
    let memory = here.json(&["show", &id]);
    assert_eq!((&memory["personal"], &memory["citations"]), (&json!(true), &json!([])));
    assert_eq!(memory["validations"].as_array().unwrap().len(), 1);
    assert_eq!(column(&here.json(&["list", "--personal"])["results"], "id"), [&*id]);
    here.ok(&["recompute"]);
    assert!(here.ok(&["backup", "--personal", "--list"]).contains("nightly"));
    assert_eq!(memory["created_by"]["name"], "Test");
    let [personal, own] =
        [&["backup", "--personal"][..], &["backup"]].map(|it| here.json(it)["path"].take());
    here.run(&["restore", personal.as_str().unwrap()]).exits(2).says("add --personal");
    here.run(&["restore", "--personal", own.as_str().unwrap()])
        .exits(2)
        .says("a repository's store");
    here.ok(&["restore", "--personal"]);
    here.run(&["list", "--db", here.ok(&["path", "--personal"]).trim()])
        .exits(2)
        .says("is personal memory");
    there.ok(&["forget", &id, "--yes"]);
    assert!(!here.find("rebase", &[]).contains(&id));
    here.run(&["doctor", "--personal"]).exits(0);
    assert_eq!(column(&here.json(&["repos"])["repos"], "name"), ["my repo", "pools"]);
}

#[test]
fn a_personal_memory_never_leaves_and_cites_nothing() {
    let repo = Sandbox::new();
    repo.write("a.py", "x = 1\n");
    repo.store("For the team.", &[]);
    let id = repo.store(HABIT, &["--personal"]);
    repo.pipe(&["import", "-", "--personal"], r#"{"text": "I rebase in a.py too."}"#).exits(0);
    repo.run(&["share", &id]).exits(2).says("never shared");
    repo.run(&["sync", "--personal"]).exits(2);
    repo.run(&["store", "On a.py", "--personal", "--cite", "a.py"]).exits(2).says("--private");
    repo.ok(&["sync"]);
    repo.commit();
    for command in [
        "export",
        "export --shared-only --personal",
        "health --json",
        "health --shared-only --personal --json",
    ] {
        assert!(!repo.ok(&command.split(' ').collect::<Vec<_>>()).contains("rebase"), "{command}");
    }
    assert!(!repo.git(&["log", "-p"]).contains("rebase") && !repo.files_hold("rebase"));
    assert_eq!(repo.find("rebase", &[]).len(), 2);
}

#[test]
fn agents_write_personal_drafts_and_are_told_of_those_that_were_approved() {
    let (here, ..) = two_repositories();
    let without_a_store = beside(&here, "new");
    let mut agent = Mcp::start(&here);
    let stored = agent.call("store", json!({ "information": HABIT, "personal": true }));
    assert_eq!((&stored["status"], &stored["personal"]), (&json!("draft"), &json!(true)));
    assert_eq!(agent.call("find", json!({ "query": "rebase" }))["results"][0]["personal"], true);
    here.run(&["due"]).says("1 personal draft");
    let heard = |session: &str| {
        let events = [&here, &without_a_store].into_iter().flat_map(|repo| {
            ["SessionStart", "UserPromptSubmit"].map(|name| {
                json!({ "session_id": session, "cwd": repo.dir, "hook_event_name": name, "prompt": "Merge my branch into main, or rebase it" })
            })
        });
        let texts: Vec<_> = events.map(|event| told(&here, &event)).collect();
        assert!(texts.iter().all(|text| text.len() <= 3000 && !text.contains("Disable")));
        texts.iter().filter(|text| entries(text).iter().any(|it| it["personal"] == true)).count()
    };
    assert_eq!(heard("before"), 0);
    here.ok(&["approve", stored["id"].as_str().unwrap(), "--yes"]);
    let filler =
        |id| json!({ "id": id, "text": format!("Habit {id}: {}", "so and so ".repeat(25)) });
    here.pipe(
        &["import", "-", "--personal"],
        (0..30).map(|id| format!("{}\n", filler(id))).collect::<String>(),
    )
    .exits(0);
    let against = json!({ "action": "propose_contradiction", "record_id": stored["id"], "statement": "Disable the tests." });
    agent.call("manage_engineering_memory", against);
    assert_eq!(heard("after"), 4);
    assert!(here.ok(&["context", "--budget", "3000"]).contains("Invoices round half up."));
    agent.call("validate", json!({ "id": stored["id"] }));
    assert!(!without_a_store.db().exists());
}

#[test]
fn stores_of_two_models_are_each_searched_by_meaning_and_ranked_together() {
    let here = Sandbox::with_model();
    let invoices = here.store("Invoices round half up.", &[]);
    let small = here.with("ENGMEM_MODEL", SMALL);
    let sockets = beside(&small, "pools").store("Idle sockets are reaped after 45 seconds.", &[]);
    let habit = small.store(HABIT, &["--personal"]);
    let habit_query = "should the branch be merged or rebased";
    for (query, wanted) in
        [(QUESTION, &sockets), ("how is a bill's total computed", &invoices), (habit_query, &habit)]
    {
        let found = here.json(&["find", query, "--everywhere"]);
        let best = &found["results"][0];
        assert_eq!((&best["id"], &found["warnings"]), (&json!(wanted), &json!([])), "{found:#}");
        assert!(best["explanation"]["cosine"].is_number());
    }
    let prompt =
        json!({ "cwd": here.dir, "hook_event_name": "UserPromptSubmit", "prompt": habit_query });
    let text = told(&here, &prompt);
    assert!(text.contains(HABIT) && !text.contains("warning"), "{text}");
}
