//! The review page, over HTTP and in a browser.

use serde_json::json;

use crate::fix::left_behind;
use crate::mcp_client::Mcp;
use crate::node::{in_a_browser, in_firefox};
use crate::sandbox::Sandbox;
use crate::tracking::with_cited_buffer;
use crate::trust::with_everything_due;
use crate::ui_client::Ui;

#[test]
fn a_person_reviews_in_a_browser() {
    let repo = with_everything_due();
    for statement in ["A rough draft.", "A poor guess.", "Another poor guess."] {
        repo.store(statement, &["--draft"]);
    }
    let ui = Ui::start(&repo);
    if in_a_browser(&repo.with("ADDRESS", &ui.address), "review.js") {
        assert_eq!(
            repo.rows("SELECT statement, status FROM all_memories WHERE statement GLOB '[AIU]*' ORDER BY 1"),
            ["A draft.|active", "A polished draft.|active", "A poor guess.|rejected", "Another poor guess.|rejected", "Indent with tabs.|superseded", "Use four spaces.|active"]
        );
        assert_eq!(repo.rows("SELECT is_open, reason FROM memory_conflicts"), ["0|the team voted"]);
        assert_eq!(
            repo.rows("SELECT pins, trim(snippet) FROM memory_citations"),
            ["2|buffer = 60"]
        );
    }
}

#[test]
fn a_hurried_person_decides_nothing_that_they_did_not_mean() {
    in_a_browser(&Sandbox::new(), "hurried.js");
}

#[test]
fn ticks_words_and_the_place_are_kept() {
    in_a_browser(&Sandbox::new(), "kept.js");
}

#[test]
fn ticks_words_and_the_place_are_kept_in_firefox() {
    in_firefox(&Sandbox::new(), "kept.js");
}

#[test]
fn the_page_stays_right_while_things_change_behind_it() {
    in_a_browser(&Sandbox::new(), "behind.js");
}

#[test]
fn no_order_of_a_persons_and_anothers_writes_loses_words_or_approves_unseen_ones() {
    in_a_browser(&Sandbox::new(), "interleaved.js");
}

#[test]
fn a_violated_or_blocked_change_says_why() {
    let repo = Sandbox::new();
    repo.write("a.py", "ONE = 1\n");
    repo.commit();
    let [mut first, mut second] = [(); 2].map(|()| Mcp::start(&repo));
    let start = |intent: &str| json!({ "scope": ["a.py"], "intent": intent });
    let started = first.call("start_controlled_change", start("Raise it"));
    second.call("start_controlled_change", start("Lower it"));
    repo.write("b.py", "TWO = 2\n");
    first.call("finish_controlled_change", json!({ "intent_id": started["intent_id"] }));
    let page = Ui::start(&repo).get("/agents");
    for why in ["It changed b.py, which it had not declared", "had declared a.py, for “Raise it”"]
    {
        assert!(page.contains(why), "{page}");
    }
}

#[test]
fn a_note_and_its_file_are_one_card_and_no_selection() {
    let repo = left_behind(|repo| {
        repo.write("AGENTS.md", "# Rules\n");
        repo.write("docs/pool.md", "# The pool\n\nIt starts in `src/cli.rs`.\n");
        repo.commit();
        repo.ok(&["import", "docs/pool.md"]);
    });
    let ui = Ui::start(&repo);
    let seen = ui.field("/", "seen");
    assert_eq!(seen.split(' ').count(), 2);
    ui.post("/decide", &[("choice", "archive"), ("seen", &seen)]);
    let page = ui.get("/");
    assert!(page.contains("Archived mem_") && !page.contains("does not apply"), "{page}");
}

#[test]
fn the_page_counts_groups_and_draws_rightly() {
    in_a_browser(&Sandbox::new(), "numbers.js");
}

#[test]
fn only_the_page_itself_with_its_token_is_served() {
    let repo = Sandbox::new();
    let id = repo.store("A draft.", &["--draft"]);
    let ui = Ui::start(&repo);
    let [host, cookie, origin] = ui.headers();
    let approve = format!("choice=approve&seen={}", ui.seen(&id));
    let own = |text: &str| text.to_owned();
    for (start, headers) in [
        ("GET /", vec![host.clone()]),
        ("GET /style.css", vec![host.clone()]),
        ("GET /?token=0123", vec![host.clone(), format!("{cookie}0")]),
        ("GET /", vec![host.replace("127.0.0.1", "example.com"), cookie.clone()]),
        ("GET /", vec![host.replace("127.0.0.1", "127.0.0.1.example.com"), cookie.clone()]),
        ("POST /decide", vec![host.clone(), origin.clone()]),
        ("POST /decide", vec![host.clone(), cookie.clone()]),
        ("POST /decide", vec![host.clone(), cookie.clone(), own("Origin: https://example.com")]),
        ("POST /decide", vec![host.clone(), cookie.clone(), own("Origin: http://127.0.0.1:1")]),
        (
            "POST /decide",
            vec![host.clone(), cookie.clone(), origin, own("Sec-Fetch-Site: cross-site")],
        ),
    ] {
        let answer = ui.send(start, &headers, &approve);
        assert!(
            answer.status == 403 && !answer.text.contains(&ui.token),
            "{start} {headers:?}: {answer:?}"
        );
    }
    assert_eq!(ui.send(&format!("GET /decide?{approve}"), &ui.headers(), "").status, 303);
    assert_eq!(repo.sql("SELECT status FROM all_memories"), "draft");

    let first = ui.send(&format!("GET /?token={}", ui.token), &[host], "").text;
    let (head, page) = first.split_once("\r\n\r\n").unwrap();
    assert!(
        head.contains("HttpOnly; SameSite=Strict")
            && head.contains("default-src 'none'; script-src 'self';")
    );
    assert!(!page.contains(&ui.token));
    let done = ui.send("POST /decide", &ui.headers(), &format!("{approve}&back=//example.com"));
    assert!(done.status == 303 && done.text.contains("location: /\r\n"), "{done:?}");
    assert_eq!(repo.sql("SELECT status FROM all_memories"), "active");
}

#[cfg(unix)]
#[test]
fn markup_in_every_stored_field_stays_text() {
    const MARKUP: &str = "\"'><img/src=x/onerror=1>";
    let repo = Sandbox::new();
    let (folder, other_file) = (MARKUP.replace('/', " "), "b.rs");
    let file = format!("{folder}/a.rs");
    repo.write(&file, format!("let a = 1; // {MARKUP}\n"));
    repo.write(other_file, "fn b() {}\n");
    repo.write("AGENTS.md", format!("# Rules {MARKUP}\n\n- One {MARKUP}\n"));
    repo.git(&["config", "user.name", &folder]);
    let statement = format!(
        "{MARKUP} </textarea> [a](javascript:a) ![b](https://example.com/b) \u{202e}\n\n<script>{MARKUP}</script>"
    );
    let fields = ["--tags", "--source", "--origin", "--scope"].map(|flag| [flag, MARKUP]).concat();
    let id = repo.store(
        &statement,
        &[&fields[..], &["--cite", &format!("{file}:1"), "--no-auto-cite"]].concat(),
    );
    repo.import([json!({ "id": MARKUP, "text": format!("Lesson {MARKUP}"), "kind": "lesson", "severity": "high" })]);
    let rival = repo.store(&format!("Not {MARKUP}"), &["--draft"]);
    repo.ok(&["validate", &id, "--note", MARKUP]);
    repo.ok(&["contradict", &id, &rival]);
    repo.ok(&[
        "promote",
        MARKUP,
        "--into",
        "AGENTS.md",
        "--section",
        &format!("Rules {MARKUP}"),
        "--text",
        &format!("Two {MARKUP}"),
        "--force",
    ]);
    Mcp::start(&repo).call("start_controlled_change", json!({ "scope": [file], "intent": MARKUP }));
    repo.write(&file, format!("let a = 2; // {MARKUP}\n"));

    let ui = Ui::start(&repo);
    let query = |name: &str| serde_urlencoded::to_string([(name, MARKUP)]).unwrap();
    let refused = ui
        .post(
            "/decide",
            &[("choice", "edit"), ("seen", &format!("{id}.a.b")), ("text", &statement)],
        )
        .text;
    let paths = [
        "/".into(),
        "/search".into(),
        "/health".into(),
        "/curation".into(),
        "/agents".into(),
        format!("/memory?id={id}"),
        format!("/memory?{}", query("id")),
        format!("/search?{}&{}", query("q"), query("tag")),
    ];
    for page in paths.iter().map(|path| ui.get(path)).chain([refused]) {
        let content = page.split_once("<main").unwrap().1;
        assert!(content.contains("onerror"), "{page}");
        for raw in ["<img", "<script", "\"'>", "href=\"javascript", "\u{202e}"] {
            assert!(!content.contains(raw), "{raw} in {page}");
        }
    }
}

#[test]
fn a_decision_is_refused_if_the_memory_or_its_code_has_changed_and_keeps_what_was_typed() {
    let (repo, cited) = with_cited_buffer();
    let draft = repo.store("Retry twice.", &["--draft"]);
    let ui = Ui::start(&repo);
    let seen = ui.seen(&draft);
    repo.ok(&["edit", &draft, "Never retry."]);
    for choice in ["approve", "reject", "edit_and_approve"] {
        let answer =
            ui.post("/decide", &[("choice", choice), ("seen", &seen), ("text", "My own words.")]);
        let shown = ["has changed since you saw it", "Never retry.", ">My own words.</textarea>"];
        assert!(
            answer.status == 409 && shown.iter().all(|text| answer.text.contains(text)),
            "{answer:?}"
        );
    }
    assert_eq!(repo.json(&["show", &draft])["status"], "draft");
    let answer = ui.post(
        "/decide",
        &[
            ("choice", "edit"),
            ("seen", &ui.seen(&draft)),
            ("text", &format!("ghp_{}", "a1B2".repeat(9))),
        ],
    );
    assert!(answer.status == 422 && answer.text.contains("a1B2</textarea>"), "{answer:?}");

    let file = repo.json(&["show", &cited])["citations"][0]["path"].as_str().unwrap().to_owned();
    let edit = |old, new| repo.write(&file, repo.read(&file).replacen(old, new, 1));
    edit("= 300", "= 60");
    let seen = ui.seen(&cited);
    edit("= 60", "= 0");
    let answer = ui.post("/decide", &[("choice", "repin"), ("seen", &seen)]);
    assert!(answer.status == 409 && answer.text.contains("cites has changed"), "{answer:?}");
    let seen = ui.seen(&cited);
    edit("", "# Only shifts the rest.\n");
    assert_eq!(ui.post("/decide", &[("choice", "repin"), ("seen", &seen)]).status, 303);

    repo.write(&file, "pass\n");
    assert_eq!(ui.post("/decide", &[("choice", "uncite"), ("seen", &ui.seen(&cited))]).status, 303);
    assert_eq!(repo.json(&["show", &cited])["corroboration_status"], "unverified");
}

#[test]
fn a_large_inbox_lists_stored_verdicts_and_checks_those_it_shows() {
    let repo = Sandbox::new();
    let code = |value: usize| {
        (0..310)
            .map(|n| format!("const LIMIT_{n}: u32 = {};\n", if n < 25 { value } else { 0 }))
            .collect::<String>()
    };
    repo.write("a.rs", code(1));
    repo.import(
        (1..=310)
            .map(|n| json!({ "text": format!("Note {n}."), "citations": [format!("a.rs:{n}")] })),
    );
    repo.write("a.rs", code(2));
    let ui = Ui::start(&repo);
    let cards = |path: &str| ui.get(path).matches("<article").count();
    let draft = repo.store("A draft.", &["--draft"]);
    assert!(ui.get("/").contains("data-is-due") && cards("/") == 1);
    assert_eq!(ui.post("/check", &[]).status, 303);
    assert_eq!((cards("/"), cards("/?page=2"), cards("/?need=draft")), (20, 6, 1));
    repo.ok(&["reject", &draft]);
    assert!(ui.get("/health").contains("<strong>285</strong>"));
    repo.write("a.rs", code(1));
    assert_eq!(cards("/"), 0);
    assert!(ui.get("/health").contains("<strong>310</strong>"));
}

#[test]
fn a_selection_is_superseded_by_one_statement_and_a_promotion_takes_one_approval() {
    let repo = Sandbox::new();
    repo.write("AGENTS.md", "# Rules\n\n- Be kind.\n");
    let ids = ["a", "b"]
        .map(|tag| repo.store(&format!("Pin {tag}."), &["--tags", tag, "--kind", "lesson"]));
    let ui = Ui::start(&repo);
    let [one, other] = ids.map(|id| ui.seen(&id));
    for flag in ["--private", "--scope=web", "--valid-from=2030-01-01"] {
        let unlike = repo.store("Pin c.", &[flag]);
        let answer = ui.post(
            "/decide",
            &[
                ("choice", "supersede"),
                ("seen", &one),
                ("seen", &ui.seen(&unlike)),
                ("text", "Pin all."),
            ],
        );
        assert!(answer.status == 422 && answer.text.contains("Pin all.</textarea>"), "{answer:?}");
        repo.ok(&["archive", &unlike]);
    }
    ui.post(
        "/decide",
        &[("choice", "supersede"), ("seen", &one), ("seen", &other), ("text", "Pin everything.")],
    );
    assert_eq!(
        repo.rows("SELECT statement, tags FROM current_memories"),
        [r#"Pin everything.|["a","b"]"#]
    );

    let lesson = repo.rows("SELECT id FROM current_memories").remove(0);
    let promote = |section| {
        ui.post(
            "/promote",
            &[
                ("lesson", &lesson),
                ("file", "AGENTS.md"),
                ("section", section),
                ("rule", "Pin versions."),
                ("force", "on"),
            ],
        )
    };
    assert!(promote("Nowhere").text.contains(">Pin versions.</textarea>"));
    assert_eq!(promote("Rules").status, 303);
    let digest = ui.field("/curation", "digest");
    for (step, has_rule) in [("apply", true), ("undo", false)] {
        assert_eq!(ui.post("/patch", &[("digest", &digest), ("step", step)]).status, 303);
        assert_eq!(repo.read("AGENTS.md").contains("- Pin versions."), has_rule);
    }
}

#[test]
fn every_page_of_an_empty_store_says_what_to_do_and_creates_nothing() {
    let repo = Sandbox::new();
    let ui = Ui::start(&repo);
    for path in ["/", "/search", "/health", "/curation", "/agents"] {
        assert!(ui.get(path).contains("<code>engmem "), "{path}");
    }
    assert_eq!(ui.post("/check", &[]).status, 303);
    ui.post("/recompute", &[]);
    assert!(ui.get("/health").contains("no memories yet, so"));
    assert!(!repo.db().exists());
    repo.run(&["ui", "--no-open", "--port", ui.host.split_once(':').unwrap().1])
        .exits(3)
        .says("leave --port out");
}
