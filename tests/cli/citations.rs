//! Citing code, and the spellings of a path.

use serde_json::json;

use crate::sandbox::{Sandbox, column};

#[test]
fn a_citation_is_checked_on_every_read() {
    let repo = Sandbox::new();
    repo.write("a.rs", "fn f() {\n    let buffer = 300;\n}\n");
    repo.commit();
    let id = repo.store("The buffer is five minutes.", &["--cite", "a.rs#L2"]);
    let citation = || repo.json(&["list-citations", &id])["citations"][0].clone();
    let wanted = json!({
        "path": "a.rs", "line": 2, "end_line": 2, "snippet": "    let buffer = 300;", "state": "intact", "valid": true,
        "mismatch_reason": null, "verified": "2026-01-01T00:00:00.000Z", "pinned_commit": repo.git(&["rev-parse", "HEAD"]),
    });
    wanted
        .as_object()
        .unwrap()
        .iter()
        .for_each(|(key, value)| assert_eq!(citation().get(key), Some(value), "{key}"));

    repo.write("a.rs", "fn f() {\n    let buffer = 3000;\n}\n");
    assert_eq!(citation()["state"], "changed");
    assert_eq!(repo.json(&["find", "buffer"])["results"][0]["corroboration_status"], "stale");
    repo.git(&["rm", "-qf", "a.rs"]);
    assert_eq!(citation()["state"], "missing");
}

#[test]
fn every_spelling_of_a_path_is_the_same_path() {
    let repo = Sandbox::new();
    repo.write("src/auth/a.rs", "one\ntwo\n");
    repo.write("src/auth/a.rs.bak", "one\n");
    repo.store("The backup.", &["--cite", "src/auth/a.rs.bak"]);
    let id = repo.store("The note.", &["--cite", "src/auth/a.rs:2"]);
    let absolute = repo.dir.join("src/auth/a.rs").display().to_string();
    for (folder, path) in [
        (".", r"src\auth\a.rs"),
        (".", "./src/auth/a.rs"),
        (".", "src//auth/../auth/a.rs"),
        (".", &absolute),
        ("src", "auth/a.rs"),
        ("src", "src/auth/a.rs"),
        ("src/auth", r"..\auth\a.rs"),
    ] {
        let there = repo.cd(folder);
        assert_eq!(there.find("the", &["--path", path]), [&*id], "{path}");
        assert_eq!(
            column(&there.json(&["list", "--path", path])["results"], "id"),
            [&*id],
            "{path}"
        );
        assert_eq!(there.store("The note.", &["--cite", &format!("{path}:2")]), id, "{path}");
    }
    assert_eq!(repo.json(&["list", "--path", "src/"])["total"], 2);

    repo.write("src/auth/a.rs", "\u{feff}one\r\ntwo\r\n");
    assert_eq!(repo.json(&["show", &id])["citations"][0]["state"], "intact");
}

#[test]
fn a_file_or_folder_is_only_background() {
    let repo = Sandbox::new();
    repo.write("assets/logo.png", b"\x89PNG\0\0");
    let id =
        repo.store("Assets are generated.", &["--cite", "assets/", "--cite", "assets/logo.png"]);
    assert_eq!(repo.json(&["show", &id])["corroboration_status"], "path_only");
    assert_eq!(repo.find("assets", &["--path", "assets/new.svg"]), [id]);
}

#[test]
fn secrets_in_cited_code_are_masked_but_still_compared() {
    let repo = Sandbox::new();
    let token = |last: &str| format!("ghp_{}{last}", "x7".repeat(17));
    repo.write(".env", "DB_PASS=hunter2\nOTHER=swordfish\n");
    repo.write("ci.sh", format!("login {}\ndeploy\n", token("AA")));
    let id = repo.store(
        "CI logs in first.",
        &["--cite", ".env:1", "--cite", "ci.sh:1", "--cite", "ci.sh:2"],
    );
    let states = || column(&repo.json(&["show", &id])["citations"], "state");
    assert_eq!(states(), ["intact"; 3]);

    repo.write(".env", "DB_PASS=hunter3\nOTHER=swordfish\n");
    repo.write("ci.sh", format!("login {}\ndeploy\n", token("BB")));
    assert_eq!(states(), ["changed", "changed", "intact"]);
    let shown = [
        repo.ok(&["export"]),
        repo.ok(&["list-citations", &id]),
        repo.ok(&["show", &id, "--json"]),
    ]
    .concat();
    for secret in ["hunter", "swordfish", "x7x7x7"] {
        assert!(!repo.files_hold(secret) && !shown.contains(secret), "{secret}");
    }
}
