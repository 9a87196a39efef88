//! Search, by words alone and with the real model.

use insta::assert_snapshot;
use serde_json::{Value, json};

use crate::sandbox::{Sandbox, column, masked_ids};

const NOTES: [&str; 5] = [
    "Access tokens are refreshed five minutes before they expire, or parallel requests get 401s.",
    "We chose Postgres over MongoDB because invoices need transactions.",
    "The CI cache must be keyed on the lock file.",
    "Never log a customer's email address.",
    "Images are resized in a background worker.",
];

fn with_notes() -> Sandbox {
    let repo = Sandbox::with_model();
    let report =
        repo.import(NOTES.iter().enumerate().map(|(id, text)| json!({ "id": id, "text": text })));
    assert_eq!(report["warnings"], json!([]));
    repo
}

fn hits(repo: &Sandbox, args: &[&str]) -> Vec<Value> {
    let found = repo.json(&[&["find"], args].concat());
    assert_eq!(found["warnings"], json!([]));
    found["results"].as_array().unwrap().clone()
}

#[test]
fn a_memory_is_found_in_other_words() {
    let repo = with_notes();
    for (query, id) in [
        ("why renew credentials early", "0"),
        ("which database did we pick", "1"),
        ("thumbnail generation", "4"),
    ] {
        assert_eq!(hits(&repo, &[query])[0]["external_id"], id, "{query}");
    }
}

#[test]
fn the_least_bad_never_pass_for_an_answer() {
    let repo = with_notes();
    let unrelated = hits(&repo, &["how long should sourdough bread rise"]);
    assert!(
        unrelated.len() < NOTES.len() && unrelated.iter().all(|hit| hit["weak"] == true),
        "{unrelated:?}"
    );
    assert_eq!(hits(&repo, &["token expiry"])[0]["weak"], false);
    assert_eq!(hits(&repo, &["MongoDB"])[0]["weak"], false);
}

#[test]
fn any_sentence_of_a_long_note_is_found_and_shown() {
    let repo = with_notes();
    let css = "Flexbox aligns children along the main axis, while grid handles rows and columns together. ".repeat(20);
    let tail = repo.store(&format!("{css}the billing job double-charges on leap days"), &[]);
    let middle = repo
        .store(&format!("{css}The kitchen printer jams whenever the paper is damp. {css}"), &[]);
    for (query, id, shown) in [
        ("customers invoiced twice in February", &tail, "double-charges"),
        ("leap days", &tail, "double-charges"),
        ("printer jams", &middle, "kitchen printer"),
        ("wet sheets get stuck when printing", &middle, "kitchen printer"),
    ] {
        let best = &hits(&repo, &[query])[0];
        assert_eq!(best["id"], **id, "{query}");
        assert!(best["passage"].as_str().unwrap().contains(shown), "{query}: {}", best["passage"]);
    }
}

#[test]
fn what_the_model_cannot_read_is_found_by_its_words() {
    let repo = with_notes();
    repo.import(["缓存", "测试", "E4712 and E4713"].map(|text| json!({ "text": text })));
    let chinese = repo.json(&["store", "部署之前必须先运行数据库迁移脚本"]);
    assert_eq!(chinese["near_matches"], json!([]));
    assert_eq!(repo.find("迁移", &[]), [chinese["id"].as_str().unwrap()]);
    let code = repo.store("When the warehouse scanner is left out in the cold overnight, staff see E4711 and must reboot it.", &[]);
    assert_eq!(hits(&repo, &["E4711"])[0]["id"], code);
}

#[test]
fn filters_apply_before_the_ranking() {
    let repo = Sandbox::with_model();
    repo.write("fonts.css", "body {}\n");
    repo.import((0..450).map(|n| json!({ "text": format!("Retry {n}"), "tags": "a" })));
    let fonts = repo.store("Headings use a serif font.", &["--tags", "b", "--cite", "fonts.css"]);
    let lesson = repo
        .store("After the outage we learned to try the upload again later.", &["--kind", "lesson"]);
    assert_eq!(repo.find("retry", &["--tag", "b"]), [&*fonts]);
    assert_eq!(repo.find("retry", &["--path", "fonts.css"]), [&*fonts]);
    assert_eq!(repo.find("retry when it fails", &["--kind", "lesson"]), [&*lesson]);
    assert_eq!(repo.find("retry", &["--tag", "a", "--limit", "5000"]).len(), 450);
    assert_eq!(repo.find("retry", &["--limit", &usize::MAX.to_string(), "--tag", "a"]).len(), 450);
}

#[test]
fn keyword_filters_apply_before_the_ranking_too() {
    let repo = Sandbox::new();
    repo.import((0..5000).map(|n| json!({ "text": format!("Retry retry {n}"), "tags": "a" })));
    let fonts = repo.store(
        "A font that fails to load gets one retry, and then the fallback face is used.",
        &["--tags", "b"],
    );
    assert_eq!(repo.find("retry", &["--tag", "b"]), [fonts]);
    assert_eq!(repo.find("retry", &["--limit", "5000"]).len(), 5000);
}

#[test]
fn a_query_is_plain_text() {
    let repo = Sandbox::new();
    repo.store("Plain C is fine for the loader.", &[]);
    for (note, queries) in [
        ("Run the pre-commit hook.", &["pre-commit"][..]),
        ("See auth/refresh.ts for it.", &["auth/refresh.ts", r"auth\refresh.ts"]),
        ("Prefer std::fs here.", &["std::fs"]),
        ("The engine is C++ only.", &["C++", "c++"]),
        ("The launcher is C# only.", &["C#"]),
        ("Bots say \"hi\" first.", &["say \"hi", "\"hi\"*"]),
        ("Do NOT touch.", &["NOT", "NOT AND OR", "NEAR(touch"]),
        ("Never rm -rf the cache.", &["rm -rf", "-rf"]),
        ("Pass --force-with-lease.", &["--force-with-lease"]),
        ("Call retryWithExponentialBackoff.", &["retry backoff", "retrywithexponentialbackoff"]),
        ("Write a ?? b for defaults.", &["??"]),
        ("Don't index statement: columns^.", &["don't", "statement:columns", "^columns"]),
        ("部署之前必须先运行数据库迁移脚本", &["迁移", "数据库", "脚"]),
        ("デプロイの前にマイグレーションを実行する", &["マイグレーション", "実行"]),
        ("Résumé parsing is slow.", &["resume", "RÉSUMÉS"]),
    ] {
        let id = repo.store(note, &[]);
        for query in queries {
            assert_eq!(repo.find(query, &[]).first(), Some(&id), "{query}");
        }
    }
    for query in ["'; DROP TABLE events; --", "\"", "*", "\u{301}", "%", "🙂"] {
        assert!(repo.json(&["find", query])["results"].is_array());
    }
    repo.run(&["find", " "]).exits(2).says("the query is empty");
}

#[test]
fn without_the_model_search_says_so_and_vectors_come_later() {
    let repo = Sandbox::with_model();
    let offline = repo.with("ENGMEM_MODEL", "none");
    let id = offline.store(NOTES[0], &[]);
    assert_eq!(
        offline.json(&["find", "tokens"])["warnings"],
        json!(["searched by keywords only: embeddings are turned off"])
    );
    assert_eq!(hits(&repo, &["why renew credentials early"])[0]["id"], id);

    offline.import((0..10).map(|n| json!({ "text": format!("Backlog {n}") })));
    assert_eq!(repo.json(&["rebuild"])["embedded"], 10);
    assert_eq!(repo.json(&["rebuild"])["embedded"], 0);
    assert_eq!(hits(&repo, &["backlog 7"])[0]["statement"], "Backlog 7");
}

#[test]
fn near_matches_are_reported_and_left_alone() {
    let repo = with_notes();
    let thirty = repo.store("The upload worker uses a request timeout of 30 seconds.", &[]);
    let sixty = repo.json(&["store", "The upload worker uses a request timeout of 60 seconds."]);
    assert_eq!(column(&sixty["near_matches"], "id"), [thirty]);
    assert_eq!(repo.json(&["stats"])["by_status"]["active"], NOTES.len() + 2);
}

#[test]
fn a_retrieval_is_recorded_once_a_day() {
    let repo = Sandbox::new();
    repo.store("Retry twice.", &[]);
    repo.find("retry", &["--no-record"]);
    assert_eq!(repo.sql("SELECT count(*) FROM memory_retrievals"), 0);
    for time in ["2026-01-02T01:00:00Z", "2026-01-02T23:00:00Z", "2025-01-03T00:00:00Z"] {
        assert_eq!(repo.at(time).find("retry", &[]).len(), 1);
    }
    assert_eq!(
        repo.sql("SELECT group_concat(day) FROM memory_retrievals"),
        "2025-01-03,2026-01-02"
    );
}

#[test]
fn a_hit_shows_its_status_its_code_and_its_score() {
    let repo = Sandbox::new();
    repo.write("src/retry.rs", "const TRIES: u32 = 3;\n");
    repo.store("Retry three times.", &["--cite", "src/retry.rs:1", "--tags", "net"]);
    assert_snapshot!(masked_ids(&repo.at("2026-04-01T00:00:00Z").ok(&["find", "three", "retries", "--explain"])), @r"
    mem_…  unaffected · note · 3 months ago #net
      │ Retry three times.
      ✓ src/retry.rs:1
      score 0.950 = (meaning 0.000 [no cosine] + keywords 1.000 [BM25 0.00]) × freshness 0.950 [decay 0.50] × standing 1.00
      churn has not been read
    ");
}
