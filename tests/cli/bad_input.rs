//! Bad input exits 2, names the cause and the next step, and changes nothing.

use serde_json::json;

use crate::sandbox::Sandbox;

#[test]
fn each_refusal_names_its_cause() {
    let repo = Sandbox::new();
    repo.write("a.rs", "one\ntwo\n");
    repo.write("logo.png", b"\x89PNG\0");
    repo.write(".gitignore", "build/\n");
    repo.write("build/out.txt", "generated\n");
    repo.write("../outside.txt", "private\n");
    repo.import([json!({ "id": "one", "text": "One." }), json!({ "id": "two", "text": "Two." })]);
    repo.pipe(&["import", "-"], r#"{"id": "two", "text": "Another two."}"#).exits(0);
    let before = repo.ok(&["export"]);
    let long_tag = "t".repeat(101);
    for (args, cause) in [
        (&["store", " \n"][..], "the statement is empty"),
        (&["store"], "no text"),
        (&["store", "--tgas"], "not a flag"),
        (&["store", "x", "--kind", "idea"], "use one of: decision"),
        (&["store", "x", "--tags", &long_tag], "at most 100 characters"),
        (&["store", "x", "--observed-at", "03/04/2026"], "ambiguous"),
        (&["store", "x", "--cite", "../outside.txt"], "outside the checkout"),
        (&["store", "x", "--cite", "nowhere.rs:1"], "no such file"),
        (&["store", "x", "--cite", "a.rs:2-3"], "past its end"),
        (&["store", "x", "--cite", "a.rs:0"], "counted from 1"),
        (&["store", "x", "--cite", "logo.png:1"], "binary"),
        (&["store", "x", "--cite", ".git/config:1"], "git's own"),
        (&["store", "x", "--cite", "build/out.txt:1"], "git ignores it"),
        (&["find", "x", "--limit", "0"], "the limit is 0"),
        (&["find", "--limt", "5", "x"], "not a flag"),
        (&["show", "three"], "no memory has the id"),
        (&["show", "mem_"], "no memory has the id"),
        (&["show", "two"], "matches 2 memories"),
        (&["edit", "one", ""], "the statement is empty"),
        (&["edit", "one"], "nothing to change"),
        (&["forget", "one", "three", "--yes"], "no memory has the id"),
        (&["import", "nowhere.jsonl"], "no such file"),
        (&["list", "--repo-root", "nowhere"], "not a folder"),
    ] {
        let run = repo.run(args).exits(2).says(cause).says("hint: ");
        assert_eq!(run.stdout, "");
        assert!(repo.run(&[&["--json"], args].concat()).json()["error"]["message"].is_string());
    }
    repo.at("yesterday-ish").run(&["list"]).exits(2).says("ENGMEM_NOW");
    repo.with("ENGMEM_MODEL", "other").run(&["list"]).exits(2).says("not a model");
    repo.pipe(&["store", "-"], "word ".repeat(60_000)).exits(2).says("too long");
    assert_eq!(repo.ok(&["export"]), before);
}

#[cfg(unix)]
#[test]
fn a_symlink_is_followed_only_inside_the_checkout() {
    let repo = Sandbox::new();
    repo.write("../outside.txt", "private\n");
    repo.write("inside.txt", "public\n");
    for (link, target) in [("out", "../outside.txt"), ("git", ".git/config"), ("in", "inside.txt")]
    {
        std::os::unix::fs::symlink(target, repo.dir.join(link)).unwrap();
    }
    repo.run(&["store", "x", "--cite", "out:1"]).exits(2).says("leads out");
    repo.run(&["store", "x", "--cite", "git:1"]).exits(2).says("leads out");
    assert_eq!(repo.json(&["store", "x", "--cite", "in:1"])["citations"][0]["snippet"], "public");
}

#[test]
fn a_refused_first_write_creates_no_store() {
    let repo = Sandbox::new();
    repo.run(&["store", ""]).exits(2);
    repo.run(&["validate", "abc"]).exits(2);
    repo.pipe(&["import", "-"], "not json\n").exits(1);
    assert!(!repo.db().exists());
}

#[test]
fn a_secret_is_refused_wherever_it_is_written_and_never_echoed() {
    let repo = Sandbox::new();
    let id = repo.store("Fixed in 3f2a9c0d5e7b41a68c9d0e1f2a3b4c5d6e7f8091; see task-rotate-all-the-deploy-keys-2026.", &[]);
    let body = "Zq9".repeat(12);
    for secret in [
        format!("ghp_{body}"),
        format!("-----BEGIN PRIVATE KEY-----\n{body}\n-----END PRIVATE KEY-----"),
        format!("postgres://u:{body}@localhost/db"),
    ] {
        let row = json!({ "text": secret }).to_string();
        for (run, code) in [
            (repo.run(&["store", &secret]), 2),
            (repo.run(&["store", "x", &secret, "--json"]), 2),
            (repo.run(&["store", "x", &format!("--tags={secret}")]), 2),
            (repo.run(&["store", "x", &format!("--source={secret}")]), 2),
            (repo.run(&["edit", &id, &secret]), 2),
            (repo.run(&["validate", &id, &format!("--note={secret}")]), 2),
            (repo.run(&["show", "--", &secret]), 2),
            (repo.pipe(&["import", "-", "--json"], row), 1),
        ] {
            assert!(!format!("{run:?}").contains(&body), "{run:?}");
            run.exits(code);
        }
    }
    assert!(!repo.files_hold(&body) && !repo.files_hold(&body.to_lowercase()));
}

#[test]
fn another_tools_word_for_a_command_leads_to_ours() {
    let repo = Sandbox::new();
    assert!(repo.run(&["search", "pools"]).exits(2).stderr.contains("`engmem find`"));
    assert!(!repo.run(&["schedule", "add"]).exits(2).stderr.contains("`engmem store`"));
}

#[test]
fn a_setting_of_the_wrong_type_is_refused_by_its_line() {
    let repo = Sandbox::new();
    repo.store("Amounts are whole cents.", &[]);
    for setting in ["[decay]\nhalf_life_days = \"30\"\n", "[search]\nhide_drafts = \"\"\n"] {
        repo.write(".engmem/config.toml", setting);
        repo.run(&["find", "cents"]).exits(2).says("line 2");
    }
}
