//! The baseline, and the other means by which a team lives with what `check` finds.

use serde_json::json;

use crate::sandbox::{Sandbox, column};

const BASELINE: &str = ".engmem/baseline.jsonl";

/// Three findings in two documents, all of them accepted.
fn accepted() -> Sandbox {
    let repo = Sandbox::new();
    repo.write("pool.py", "IDLE_SECONDS = 45\nRETRY_LIMIT = 3\ndef reap_idle():\n    pass\n");
    repo.write("AGENTS.md", "Call `reap_idle`.\n\n`IDLE_SECONDS` is 45, and `RETRY_LIMIT` is 3.\n");
    repo.write("docs/pool.md", "Sockets go by `reap_idle`.\n");
    repo.commit();
    repo.write("pool.py", "IDLE_SECONDS = 120\nRETRY_LIMIT = 3\n");
    repo.commit();
    assert!(repo.ok(&["check", "--update-baseline"]).contains("Added 3 entries"));
    repo.commit();
    repo
}

fn found(repo: &Sandbox, args: &[&str]) -> Vec<String> {
    let checked = repo.run(&[&["check", "--json"], args].concat()).json();
    let claims = checked["claims"].as_array().unwrap().iter();
    claims.map(|it| format!("{} {}", it["line"], column(&it["signs"], "text").join("; "))).collect()
}

#[test]
fn it_hides_what_it_accepts_through_edits_and_renames_and_nothing_new() {
    let repo = accepted();
    assert!(repo.ok(&["check"]).ends_with("0 outdated; the baseline hides 3 findings\n"));
    assert_eq!(found(&repo, &["--no-baseline"]).len(), 3);
    let text =
        "# Pool\n\nAlways call `reap_idle`.\n\n`IDLE_SECONDS` is 45, and `RETRY_LIMIT` is 3.\n";
    repo.write("AGENTS.md", text);
    repo.git(&["mv", "docs/pool.md", "docs/sockets.md"]);
    repo.commit();
    repo.write("pool.py", "IDLE_SECONDS = 300\nRETRY_LIMIT = 9\n");
    assert_eq!(found(&repo, &[]), ["5 RETRY_LIMIT is now 9, not 3"]);
    let baseline = &repo.run(&["check", "--json"]).exits(1).json()["baseline"];
    assert_eq!([&baseline["hidden"], &baseline["unused"]], [3, 0]);
}

#[test]
fn an_entry_accepts_one_finding_and_it_is_the_other_that_shows() {
    let repo = Sandbox::new();
    repo.write("seed.sh", "true\n");
    repo.write("AGENTS.md", "First run `./seed.sh`.\n\nRun `./seed.sh` again.\n");
    repo.write("README.md", "Run `./seed.sh` again.\n");
    repo.commit();
    repo.git(&["rm", "-q", "seed.sh"]);
    repo.commit();
    repo.ok(&["check", "AGENTS.md", "--update-baseline"]);
    let both = repo.read(BASELINE);
    let mut shown = Vec::new();
    for entry in both.lines() {
        repo.write(BASELINE, entry);
        shown.extend(found(&repo, &["AGENTS.md"]));
        assert_eq!(found(&repo, &["README.md"]).len(), 1);
    }
    shown.sort();
    assert_eq!(shown, ["1 seed.sh was deleted", "3 seed.sh was deleted"]);
}

#[test]
fn only_what_is_known_to_be_mended_is_pruned() {
    let repo = accepted();
    let whole = repo.read(BASELINE);
    repo.ok(&["check", "docs", "--update-baseline"]);
    repo.ok(&["check", "--since", "HEAD", "--update-baseline"]);
    repo.run(&["check", "--since", "HEAD", "--prune-baseline"]).exits(2);
    assert_eq!(repo.read(BASELINE), whole);
    let url = format!("file://{}", repo.dir.display());
    repo.git(&["clone", "-q", "--depth=1", &url, "../shallow"]);
    repo.cd("../shallow").ok(&["check", "--prune-baseline"]);
    assert_eq!(repo.cd("../shallow").read(BASELINE), whole);

    repo.git(&["rm", "-q", "docs/pool.md"]);
    repo.write("pool.py", "IDLE_SECONDS = 45\nRETRY_LIMIT = 9\n");
    repo.run(&["check"]).exits(1);
    assert!(repo.run(&["check"]).stdout.contains("The baseline has 2 unused entries"));
    repo.run(&["check", "--prune-baseline"]).exits(1);
    assert_eq!(repo.read(BASELINE).lines().count(), 1);
    repo.write("AGENTS.md", "Nothing.\n");
    repo.ok(&["check", "--prune-baseline"]);
    assert!(!repo.dir.join(BASELINE).exists());
}

#[test]
fn a_damaged_baseline_is_refused_and_left_as_it_is() {
    let repo = accepted();
    let whole = repo.read(BASELINE);
    repo.write(BASELINE, format!("\u{feff}{}\r\n", whole.replace('\n', "\r\n")));
    repo.ok(&["check"]);
    for (line, cause) in
        [("<<<<<<< HEAD", "keep both sides"), ("{\"path\": 1", "line 4 is not an entry")]
    {
        repo.write(BASELINE, whole.clone() + line);
        repo.run(&["check"]).exits(2).says(cause);
        repo.run(&["check", "--update-baseline"]).exits(2).says(BASELINE);
        assert!(repo.read(BASELINE).ends_with(line));
    }
    repo.run(&["check", "--no-baseline"]).exits(1);
}

#[test]
fn it_holds_no_secret_and_nothing_that_is_filtered_or_not_tracked() {
    let repo = Sandbox::new();
    crate::filters::set_up_seal(&repo);
    let token = ["ghp_", "Zx81kQm4Vb7Lp2Rt9Wc5Yd3Hn6Js0Fg1Ae8U"].concat();
    repo.write(".gitattributes", "deals/** filter=seal\n");
    repo.write("deals/terms.py", "DISCOUNT = 4517\n");
    repo.write("deals/README.md", "Call `pay_zebra`.\n\nCall `pay_okapi`.\n");
    repo.write(
        "app.py",
        format!("API_TOKEN = \"{token}\"\ndef pay_zebra(): pass\ndef pay_okapi(): pass\n"),
    );
    repo.write("README.md", format!("`DISCOUNT` is 4517.\n\n`API_TOKEN` is `{token}`.\n"));
    repo.commit();
    repo.write("deals/terms.py", "DISCOUNT = 9931\n");
    repo.write("app.py", "def pay_okapi(): pass\n");
    repo.write("CLAUDE.md", "Call `pay_zebra`.\n");
    let report = repo.run(&["check", "README.md", "deals"]).exits(1).stdout;
    repo.run(&["check", "--update-baseline"]).exits(1).says("git does not track CLAUDE.md");
    let all = report + &repo.read(BASELINE);
    for words in ["zebra", "9931", &token[4..12], "CLAUDE"] {
        assert!(!all.contains(words), "{words} in {all}");
    }
    assert!(!repo.read(BASELINE).contains("4517"));
    repo.commit();
    repo.write("app.py", "pass\n");
    repo.run(&["check", "deals", "--since", "HEAD"]).exits(1);
}

#[test]
fn a_comment_that_silences_nothing_is_reported_and_fails_nothing() {
    let repo = Sandbox::new();
    repo.write("pool.py", "def reap_idle():\n    pass\ndef close_all():\n    pass\n");
    repo.write(
        "AGENTS.md",
        "Call `reap_idle`. <!-- engmem-ignore -->\n\nCall `close_all`. <!-- engmem-ignore -->\n\n\
        Do not use `reap_idle`. <!-- engmem-ignore -->\n\n\
        ```\nlike this <!-- engmem-ignore -->\nls pool.py # engmem-ignore\n```\n\n\
        <!-- engmem-ignore-section -->\n## Empty\n",
    );
    repo.commit();
    repo.write("pool.py", "def close_all():\n    pass\n");
    repo.commit();
    let unused = [3, 9, 12].map(|line| json!({ "path": "AGENTS.md", "line": line }));
    assert_eq!(repo.json(&["check"])["unused_ignores"], json!(unused));
    repo.run(&["check"]).exits(0).says("AGENTS.md:3  this engmem-ignore silences nothing");
    assert!(repo.ok(&["check", "--format", "github"]).contains("::notice file=AGENTS.md,line=3,"));
    assert_eq!(repo.json(&["check", "--since", "HEAD"])["unused_ignores"], json!([]));
    let url = format!("file://{}", repo.dir.display());
    repo.git(&["clone", "-q", "--depth=1", &url, "../shallow"]);
    assert_eq!(repo.cd("../shallow").json(&["check"])["unused_ignores"], json!([]));
}
