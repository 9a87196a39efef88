//! Validity, the two time axes, decay and the nightly job.

use std::fs::File;

use serde_json::{Value, json};

use crate::sandbox::{Sandbox, column};
use crate::tracking::{AUTH, with_cited_buffer};

/// The repository with engmem's clock and git's both at noon of a day in 2026.
fn on(repo: &Sandbox, day: &str) -> Sandbox {
    let noon = format!("2026-{day}T12:00:00Z");
    repo.at(&noon).with("GIT_COMMITTER_DATE", &noon).with("GIT_AUTHOR_DATE", &noon)
}

fn statements(repo: &Sandbox, args: &[&str]) -> Vec<String> {
    let mut statements = column(&repo.json(args)["results"], "statement");
    statements.sort();
    statements
}

#[test]
fn a_year_can_be_read_back_on_both_axes() {
    let (repo, teammate) = (Sandbox::new(), Sandbox::new());
    repo.write("auth.py", AUTH);
    on(&repo, "01-02").commit();
    let five =
        on(&repo, "01-05").store("Rule: refresh five minutes early.", &["--cite", "auth.py:5"]);
    let host = on(&repo, "02-01").store("Rule: deploy to Heroku.", &[]);
    on(&teammate, "03-01").store("Rule: squash merges.", &[]);
    on(&repo, "04-01").ok(&["edit", &host, "Rule: deploy to Fly."]);
    on(&repo, "05-01").pipe(&["import", "-"], teammate.ok(&["export"])).exits(0);
    repo.write("auth.py", AUTH.replace("300", "60"));
    on(&repo, "06-01").commit();
    assert_eq!(on(&repo, "06-15").json(&["recompute"])["newly_stale"], json!([five]));
    // Only in August does anyone notice what has been so since June.
    on(&repo, "08-01").store(
        "Rule: refresh one minute early.",
        &["--supersedes", &five, "--valid-from", "2026-06-01", "--cite", "auth.py:5"],
    );
    on(&repo, "10-01").ok(&["archive", &host]);

    let today = on(&repo, "12-31");
    let (five, one) = ("Rule: refresh five minutes early.", "Rule: refresh one minute early.");
    let (heroku, fly, squash) =
        ("Rule: deploy to Heroku.", "Rule: deploy to Fly.", "Rule: squash merges.");
    for (flags, wanted) in [
        (&["--as-of", "2026-01-01"][..], &[][..]),
        (&["--as-of", "2026-03-15"], &[heroku, five, squash]),
        (&["--known-at", "2026-03-15"], &[heroku, five]),
        (&["--as-of", "2026-07-01"], &[fly, one, squash]),
        (&["--known-at", "2026-07-01"], &[fly, five, squash]),
        (&["--as-of", "2026-03-15", "--known-at", "2026-04-15"], &[heroku, five]),
        (&["--as-of", "30 days ago"], &[one, squash]),
        (&[], &[one, squash]),
    ] {
        assert_eq!(statements(&today, &[&["list"], flags].concat()), wanted, "{flags:?}");
        assert_eq!(statements(&today, &[&["find", "rule"], flags].concat()), wanted, "{flags:?}");
    }
    assert_eq!(statements(&today, &["find", "heroku", "--as-of", "2026-03-15"]), [heroku]);
    assert!(statements(&today, &["find", "fly", "--as-of", "2026-03-15"]).is_empty());
    assert_eq!(
        column(&today.json(&["history", &host])["events"], "kind"),
        ["created", "edited", "archived"]
    );
    today.run(&["list", "--as-of", "03/04/2026"]).exits(2).says("ambiguous");
}

#[test]
fn an_earlier_wording_is_found_by_its_meaning() {
    let repo = Sandbox::with_model();
    let id = repo.store("Invoices are stored in Postgres.", &[]);
    on(&repo, "03-01").ok(&["edit", &id, "Logos are drawn in blue."]);
    let hit = on(&repo, "06-01").json(&[
        "find",
        "which database holds bills",
        "--as-of",
        "2026-02-01",
    ])["results"][0]
        .clone();
    assert_eq!(
        (&hit["statement"], &hit["weak"]),
        (&json!("Invoices are stored in Postgres."), &json!(false))
    );
}

#[test]
fn one_statement_can_hold_in_two_periods() {
    let repo = on(&Sandbox::new(), "12-01");
    let first = repo
        .store("CI uses Node 20", &["--valid-from", "2026-01-01", "--valid-until", "2026-04-01"]);
    let second = repo.store("CI uses Node 20", &["--valid-from", "2026-06-01T00:30+02:00"]);
    for (date, wanted) in [
        ("2026-03-31", vec![&*first]),
        ("2026-04-01", vec![]),
        ("2026-05-31T22:29:00Z", vec![]),
        ("2026-05-31T22:30:00Z", vec![&*second]),
    ] {
        assert_eq!(repo.find("node", &["--as-of", date]), wanted, "{date}");
    }
    repo.run(&["edit", &first, "--valid-until", "2025-01-01"]).exits(2).says("before it starts");
    repo.run(&["store", "x", "--volatile"]).exits(2).says("--max-age-days");
}

#[test]
fn only_an_explicit_and_reversible_step_ends_a_memory() {
    let repo = Sandbox::new();
    let old = repo.store("service A uses Postgres 14", &[]);
    let new = on(&repo, "02-01").store("service B no longer uses Postgres", &[]);
    let later = on(&repo, "03-01");
    let intervals = || later.json(&["sql", "SELECT * FROM memory_validity ORDER BY memory_id"]);
    let before = intervals();
    assert_eq!(
        (later.find("postgres", &[]).len(), later.json(&["conflicts"])["suggestions"].clone()),
        (2, json!([]))
    );

    let ended = later.json(&["supersede", &old, &new]);
    assert_eq!(
        (&ended["valid_until"], &ended["superseded_by"][0]["id"]),
        (&later.json(&["show", &new])["valid_from"], &json!(new))
    );
    assert_eq!(later.find("postgres", &[]), [&*new]);
    later.run(&["supersede", &new, &old]).exits(2).says("must be active");
    later.ok(&["supersede", &old, "--undo"]);
    assert_eq!(intervals(), before);

    later.ok(&["supersede", &old, &new, "--at", "in 1 month"]);
    assert_eq!(
        [later.find("postgres", &[]), on(&repo, "05-01").find("postgres", &[])],
        [[old], [new]]
    );
}

#[test]
fn a_checkout_with_the_old_code_shows_both_memories() {
    let (repo, old) = with_cited_buffer();
    repo.write("auth.py", AUTH.replace("300", "60"));
    let later = on(&repo, "02-01");
    let new = later.store(
        "Tokens are refreshed one minute early.",
        &["--cite", "auth.py:5", "--supersedes", &old],
    );
    assert_eq!(later.find("tokens", &[]), [&*new]);
    repo.write("auth.py", AUTH);
    assert_eq!(later.find("tokens", &[]), [old, new]);
}

#[test]
fn each_factor_moves_decay_and_the_config_sets_them() {
    let (repo, id) = with_cited_buffer();
    let decay = |day: &str| on(&repo, day).json(&["show", &id])["decay"].as_f64().unwrap();
    assert_eq!(repo.at("2026-04-01").json(&["show", &id])["decay"], 0.5);
    let untouched = decay("04-01");
    for day in ["02-01", "02-02"] {
        repo.write("auth.py", format!("{AUTH}# {day}\n"));
        on(&repo, day).commit();
    }
    assert_eq!(decay("04-01"), untouched, "a read does not walk history");
    on(&repo, "03-01").ok(&["recompute"]);
    let churned = decay("04-01");
    assert!(
        on(&repo, "04-01")
            .ok(&["show", &id, "--explain"])
            .contains("2 commits to the cited files since then, as read on 2026-03-01")
    );
    on(&repo, "03-02").find("tokens", &[]);
    assert!(untouched < decay("04-01") && decay("04-01") < churned);
    on(&repo, "04-01").ok(&["validate", &id]);
    assert_eq!(
        (
            decay("04-01"),
            on(&repo, "05-01").json(&["show", &id])["decay_factors"]["commits"].clone()
        ),
        (0.0, json!(0))
    );

    repo.write("auth.py", AUTH.replace("300", "60"));
    repo.write(
        ".engmem/config.toml",
        "[decay]\r\nbroken_citation_penalty = 0.75\r\n[later]\r\nx = 1\r\n",
    );
    assert_eq!(decay("04-01"), 0.75);
    for (config, cause) in [
        ("[decay]\nhalf_life_days = = 3\n", "line 2: "),
        ("[decay]\nhalf_life_days = nan\n", "must be from"),
    ] {
        repo.write(".engmem/config.toml", config);
        repo.run(&["list"]).exits(2).says(cause);
    }
    repo.write(".engmem/config.toml", "[decay]\nhalf_life = 3\n");
    repo.run(&["export"]).exits(0).says("decay.half_life is not a setting");
}

#[test]
fn an_old_exact_match_outranks_a_fresh_vague_one() {
    let repo = Sandbox::with_model();
    let old = repo.store("The billing job double-charges on leap days.", &[]);
    let later = repo.at("2028-01-01");
    later.store("Billing jobs run at night and charge the saved card.", &[]);
    later.ok(&["recompute"]);
    assert_eq!(later.find("billing job double-charges on leap days", &[])[0], old);
}

#[test]
fn scores_are_the_same_however_often_recompute_runs() {
    let (repo, id) = with_cited_buffer();
    repo.store("Prices hold for now.", &["--volatile", "--max-age-days", "10"]);
    std::fs::copy(repo.db(), repo.home().join("copy.db")).unwrap();
    let copy = repo.with("ENGMEM_DB", repo.home().join("copy.db").display());
    let mut random = fastrand::Rng::with_seed(1);
    let mut news: Vec<Value> = Vec::new();
    for day in 1..=30 {
        let today = on(&repo, &format!("01-{day:02}"));
        repo.write(
            "auth.py",
            if (15..20).contains(&day) {
                AUTH.replace("300", "60")
            } else {
                format!("{AUTH}# {}\n", random.u8(..2))
            },
        );
        today.commit();
        for _ in 0..random.u8(1..3) {
            let report = today.json(&["recompute"]);
            news.extend(
                ["newly_expired", "newly_stale", "recovered"]
                    .into_iter()
                    .filter(|key| report[key] != json!([]))
                    .map(|key| json!([day, key])),
            );
        }
    }
    on(&copy, "01-30").ok(&["recompute"]);
    let scores =
        |repo: &Sandbox| repo.json(&["sql", "SELECT * FROM memory_scores ORDER BY memory_id"]);
    assert_eq!(scores(&repo), scores(&copy));
    assert_eq!(json!(news), json!([[11, "newly_expired"], [15, "newly_stale"], [20, "recovered"]]));
    assert_eq!(
        repo.sql(&format!("SELECT decay FROM memory_scores WHERE memory_id = '{id}'")),
        on(&repo, "01-30").json(&["show", &id])["decay"]
    );
}

#[test]
fn a_second_recompute_steps_aside_and_a_killed_one_loses_no_news() {
    let repo = Sandbox::new();
    repo.store("Prices hold for now.", &["--volatile", "--max-age-days", "10"]);
    repo.import((0..4500).map(|n| json!({ "text": format!("Note {n}") })));
    let later = on(&repo, "02-01");
    let lock = File::create(format!("{}.recompute", repo.db().display())).unwrap();
    lock.lock().unwrap();
    assert_eq!(later.json(&["recompute"])["stepped_aside"], true);
    lock.unlock().unwrap();

    let mut run = later.command(&["recompute"]).spawn().unwrap();
    while repo.sql("SELECT count(*) FROM memory_scores") == 0 {
        assert!(run.try_wait().unwrap().is_none_or(|status| status.success()));
    }
    run.kill().unwrap();
    run.wait().unwrap();
    assert_eq!(later.json(&["recompute"])["memories"], 4501);
    assert_eq!(repo.sql("SELECT sum(newly_expired) FROM recompute_runs WHERE finished"), 1);
    // The expired memory is doubtful, which adds to its decay.
    assert_eq!(repo.sql("SELECT count(DISTINCT decay) FROM memory_scores"), 2);
}

#[test]
fn later_steps_do_not_falsify_the_past() {
    let repo = Sandbox::new();
    let first = repo.store("First.", &["--volatile", "--max-age-days", "60"]);
    let limit = repo.store("Limit 10.", &[]);
    let wrong = repo.store("Wrong.", &["--draft"]);
    let second = on(&repo, "02-01").store("Second.", &["--supersedes", &first]);
    let april = on(&repo, "04-01");
    april.ok(&["supersede", &first, "--undo"]);
    april.ok(&["supersede", &second, &first]);
    april.ok(&["reject", &wrong]);
    april.ok(&[
        "edit",
        &limit,
        "Limit 20.",
        "--valid-from",
        "2026-01-10",
        "--valid-until",
        "2026-03-01",
    ]);
    assert_eq!(statements(&april, &["list", "--as-of", "2026-01-15"]), ["First.", "Limit 20."]);
    assert_eq!(
        statements(&april, &["list", "--known-at", "2026-01-15"]),
        ["First.", "Limit 10.", "Wrong."]
    );
    let expired = |flags: &[&str]| {
        april.json(&[&["find", "first"], flags].concat())["results"][0]["expired"].clone()
    };
    assert_eq!([expired(&["--known-at", "2026-01-15"]), expired(&[])], [false, true]);
    assert!(april.ok(&["list", "--status", "active"]).contains("(not in force)  Limit 20."));
}
