//! Citations that follow the code, in real repositories.

use std::fs;

use serde_json::{Value, json};

use crate::sandbox::{Sandbox, column};

pub const AUTH: &str = "import time\n\n\ndef refresh(token):\n    buffer = 300\n    return token.expires - buffer < time.time()\n\n\n\
                        def logout(user):\n    user.sessions.clear()\n";

/// A repository with one memory, which cites `buffer = 300`.
pub fn with_cited_buffer() -> (Sandbox, String) {
    let repo = Sandbox::new();
    repo.write("auth.py", AUTH);
    repo.commit();
    let id = repo.store("Tokens are refreshed five minutes early.", &["--cite", "auth.py:5"]);
    (repo, id)
}

fn citation(repo: &Sandbox, id: &str) -> Value {
    repo.json(&["list-citations", id])["citations"][0].clone()
}

fn outcome(repo: &Sandbox, id: &str) -> String {
    let citation = citation(repo, id);
    format!("{} {}:{}", citation["state"], citation["path"], citation["line"]).replace('"', "")
}

#[test]
fn ten_edits_get_the_right_verdict_committed_or_not() {
    for (path, text, wanted) in [
        ("auth.py", AUTH.to_owned(), "intact auth.py:5"),
        ("auth.py", format!("import os\n{AUTH}"), "moved auth.py:6"),
        ("auth.py", AUTH.replace("clear()", "drop_all()"), "intact auth.py:5"),
        ("auth.py", AUTH.replace('\n', "\r\n"), "intact auth.py:5"),
        ("auth.py", AUTH.replace("buffer = 300", "buffer=300"), "moved auth.py:5"),
        ("lib/tokens.py", AUTH.to_owned(), "moved lib/tokens.py:5"),
        ("auth.py", AUTH.replace("300", "60"), "changed auth.py:5"),
        ("auth.py", AUTH.replace("300", "3000"), "changed auth.py:5"),
        ("auth.py", AUTH.replace("buffer = 300", "# buffer = 300"), "changed auth.py:5"),
        ("other.py", "print('hello')\n".into(), "missing auth.py:5"),
    ] {
        let (repo, id) = with_cited_buffer();
        fs::remove_file(repo.dir.join("auth.py")).unwrap();
        repo.write(path, text);
        assert_eq!(outcome(&repo, &id), wanted);
        repo.commit();
        assert_eq!(outcome(&repo, &id), wanted);
        assert_eq!(outcome(&repo.with("PATH", "/no/git/here"), &id), wanted);
    }
}

#[test]
fn two_worktrees_get_two_verdicts_from_one_store() {
    let (main, id) = with_cited_buffer();
    main.git(&["worktree", "add", "-q", "../branch"]);
    let branch = main.cd("../branch");
    branch.write("auth.py", AUTH.replace("300", "60"));
    let status = |repo: &Sandbox| {
        repo.json(&["find", "tokens"])["results"][0]["corroboration_status"].clone()
    };
    assert_eq!(
        [status(&main), status(&branch), status(&main)],
        ["supported", "stale", "supported"]
    );
    assert_eq!(main.sql("SELECT group_concat(state) FROM (SELECT state FROM citation_verdicts ORDER BY checkout)"), "changed,intact");
    assert_eq!(
        main.sql("SELECT DISTINCT commit_id FROM citation_verdicts"),
        main.git(&["rev-parse", "HEAD"])
    );

    // Accepting the branch's code does not break main.
    branch.ok(&["validate", &id, "--repin"]);
    assert_eq!([status(&main), status(&branch)], ["supported", "supported"]);
    // New words are about the code that their author sees.
    branch.ok(&["edit", &id, "Tokens are refreshed one minute early."]);
    assert_eq!([status(&main), status(&branch)], ["stale", "supported"]);
}

#[test]
fn a_verdict_follows_the_content_and_never_an_earlier_answer() {
    let (repo, id) = with_cited_buffer();
    let modified = fs::metadata(repo.dir.join("auth.py")).unwrap().modified().unwrap();
    assert_eq!(outcome(&repo, &id), "intact auth.py:5");
    repo.write("auth.py", AUTH.replace("300", "900"));
    fs::File::options()
        .write(true)
        .open(repo.dir.join("auth.py"))
        .unwrap()
        .set_modified(modified)
        .unwrap();
    assert_eq!(outcome(&repo, &id), "changed auth.py:5");

    fs::remove_file(repo.dir.join("auth.py")).unwrap();
    repo.write("new.py", "pass\n");
    assert_eq!([outcome(&repo, &id), outcome(&repo, &id)], ["missing auth.py:5"; 2]);
    repo.write("new.py", AUTH);
    assert_eq!([outcome(&repo, &id), outcome(&repo, &id)], ["moved new.py:5"; 2]);
    repo.write("new.py", AUTH.replace("300", "900"));
    assert_eq!(outcome(&repo, &id), "changed new.py:5");
}

#[test]
fn code_is_not_followed_into_ignored_files_or_other_repositories() {
    let (repo, id) = with_cited_buffer();
    repo.write(".gitignore", "build/\n");
    repo.write("build/auth.py", AUTH);
    repo.git(&["worktree", "add", "-q", "nested"]);
    fs::remove_file(repo.dir.join("auth.py")).unwrap();
    assert_eq!(outcome(&repo, &id), "missing auth.py:5");
}

#[test]
fn a_binary_file_is_followed_by_history() {
    let repo = Sandbox::new();
    repo.write("logo.png", b"\x89PNG\0 and so on");
    repo.commit();
    let id = repo.store("The logo is licensed.", &["--cite", "logo.png"]);
    repo.git(&["mv", "logo.png", "brand.png"]);
    assert_eq!(outcome(&repo, &id), "moved brand.png:null");
}

#[test]
fn what_cannot_be_looked_at_is_unchecked_with_the_reason() {
    let is_unchecked = |repo: &Sandbox, id: &str, reason: &str| {
        let citation = citation(repo, id);
        assert!(
            citation["state"] == "unchecked"
                && citation["mismatch_reason"].as_str().unwrap().contains(reason),
            "{citation}"
        );
        assert_eq!(repo.json(&["show", id])["corroboration_status"], "unverified");
        assert_eq!(repo.json(&["health"])["summary"]["unchecked"], 1);
    };
    let (repo, id) = with_cited_buffer();
    repo.write("auth.py", format!("{AUTH}\0"));
    is_unchecked(&repo, &id, "binary");
    repo.write("auth.py", AUTH.repeat(60_000));
    is_unchecked(&repo, &id, "larger than");
    #[cfg(unix)]
    {
        repo.write("../outside.py", AUTH);
        fs::remove_file(repo.dir.join("auth.py")).unwrap();
        std::os::unix::fs::symlink("../outside.py", repo.dir.join("auth.py")).unwrap();
        is_unchecked(&repo, &id, "symlink");
    }

    let (repo, id) = with_cited_buffer();
    repo.git(&["sparse-checkout", "set", "--no-cone", "/docs"]);
    is_unchecked(&repo, &id, "sparse");

    let (repo, id) = with_cited_buffer();
    repo.git(&["checkout", "-qb", "other"]);
    repo.write("auth.py", AUTH.replace("300", "60"));
    repo.commit();
    repo.git(&["checkout", "-q", "main"]);
    repo.write("auth.py", AUTH.replace("    return", "    log()\n    return"));
    repo.commit();
    assert!(!repo.program("git").args(["merge", "other"]).output().unwrap().status.success());
    is_unchecked(&repo, &id, "merge conflict");

    let (library, _) = with_cited_buffer();
    let repo = Sandbox::new();
    repo.git(&[
        "-c",
        "protocol.file.allow=always",
        "submodule",
        "add",
        "-q",
        library.dir.to_str().unwrap(),
        "lib",
    ]);
    repo.commit();
    let id = repo.store("In the library.", &["--cite", "lib/auth.py:5"]);
    assert_eq!(outcome(&repo, &id), "intact lib/auth.py:5");
    repo.git(&["submodule", "deinit", "-q", "-f", "lib"]);
    is_unchecked(&repo, &id, "submodule");
}

#[test]
fn it_works_without_a_commit_without_git_and_without_utf8() {
    for repo in [Sandbox::new(), Sandbox::plain()] {
        repo.write("a.txt", b"one\nthe price is 5 \xa3 net\n");
        let id = repo.store("Prices are net.", &["--cite", "a.txt:2"]);
        fs::remove_file(repo.dir.join("a.txt")).unwrap();
        repo.write("b.txt", b"zero\none\nthe price is 5 \xa3 net\n");
        assert_eq!(outcome(&repo, &id), "moved b.txt:3");
        repo.write("b.txt", b"zero\none\nthe price is 5 \xa5 net\n");
        assert_eq!(outcome(&repo, &id), "changed b.txt:3");
    }
}

#[test]
fn mentions_become_citations_when_they_mean_one_thing() {
    let repo = Sandbox::new();
    repo.write(
        "src/auth/refresh.ts",
        "export function renewToken() {\n  return 1;\n}\nfunction helper() {}\n",
    );
    repo.write("src/ui/index.ts", "function helper() {}\nconst a = 1;\nconst b = 2;\n");
    repo.write("index.ts", "export {};\n");
    let cited = |statement: &str| repo.json(&["store", statement])["auto_cited"].clone();
    assert_eq!(
        cited("In auth/refresh.ts, tokens renew (see ui/index.ts:2-3)."),
        json!(["src/auth/refresh.ts", "src/ui/index.ts:2-3"])
    );
    assert_eq!(
        cited("`renewToken()` must not throw, unlike renewToken."),
        json!(["src/auth/refresh.ts:1-3"])
    );
    assert_eq!(cited("The `helper` in ui/index.ts is private."), json!(["src/ui/index.ts:1"]));
    assert_eq!(
        cited("Node.js, and/or `missing` in gone/away.ts or https://example.com/refresh.ts"),
        json!([])
    );
    repo.run(&["store", "See refresh.ts."]).says("Cited from the text: src/auth/refresh.ts");

    let doubtful =
        repo.json(&["store", "`helper`, index.ts and refresh.ts:99 are not guessed at."]);
    assert_eq!(doubtful["citations"], json!([]));
    assert_eq!(
        column(&doubtful["unresolved_mentions"], "text"),
        ["index.ts", "refresh.ts:99", "helper"]
    );
    assert_eq!(
        repo.json(&["store", "See auth/refresh.ts.", "--no-auto-cite"])["citations"],
        json!([])
    );
    assert_eq!(
        repo.json(&["store", "See auth/refresh.ts.", "--cite", "src/auth/refresh.ts:2"])["auto_cited"],
        json!([])
    );
}

#[test]
fn citations_are_checked_as_they_are_added_and_can_be_removed() {
    let (repo, id) = with_cited_buffer();
    let add = |flags: &[&str]| repo.run(&[&["add-citation", &id], flags].concat());
    let lines = || {
        repo.json(&["list-citations", &id])["citations"]
            .as_array()
            .unwrap()
            .iter()
            .map(|it| it["line"].clone())
            .collect::<Value>()
    };
    add(&["--file", "gone.py"]).exits(2);
    add(&["--file", "auth.py", "--line", "0"]).exits(2);
    add(&["--file", "auth.py", "--line", "4", "--snippet", "sessions", "--dry-run"])
        .exits(1)
        .says("it stands at line 10");
    add(&["--file", "auth.py", "--snippet", "buffer"]).exits(2).says("line 5, 6");
    add(&["auth.py#login"]).exits(2).says("does not define login");
    add(&["auth.py#logout", "--dry-run"]).exits(0);
    assert_eq!(lines(), json!([5]));

    add(&["--file", "auth.py", "--snippet", "sessions.clear ( )"]).exits(0);
    add(&["auth.py#refresh"]).exits(0);
    repo.write("auth.py", format!("import os\n{}", AUTH.replace("300", "60")));
    assert_eq!(
        add(&["--file", "auth.py", "--line", "6", "--snippet", "= 60", "--json"]).json()["existed"],
        true
    );
    assert_eq!(
        (lines(), citation(&repo, &id)["snippet"].clone()),
        (json!([6, 11, 5]), json!("= 60"))
    );

    repo.run(&["remove-citation", &id, "auth.py"]).exits(2).says("several");
    repo.ok(&["remove-citation", &id, "auth.py:6"]);
    repo.ok(&["remove-citation", &id, "--file", "auth.py", "--line", "10"]);
    assert_eq!(lines(), json!([5]));
}

#[test]
fn a_stale_memory_is_validated_only_with_a_new_pin() {
    let (repo, id) = with_cited_buffer();
    repo.write("auth.py", AUTH.replace("300", "3000"));
    let refusal = repo.run(&["validate", &id]).exits(1).says("--repin");
    assert!(
        refusal.stdout.contains("`300` became `3000`")
            && refusal.stdout.contains("+    buffer = 3000"),
        "{refusal:?}"
    );
    assert_eq!(repo.run(&["validate", &id, "--json"]).json()["error"]["kind"], "stale");
    assert_eq!(repo.json(&["edit", &id, "Fifty minutes early."])["corroboration_status"], "stale");
    assert_eq!(repo.sql("SELECT count(*) FROM memory_validations"), 0);
    assert_eq!(repo.json(&["validate", &id, "--repin"])["corroboration_status"], "supported");

    repo.write("auth.py", AUTH.replace("300", "60"));
    assert_eq!(
        repo.json(&["edit", &id, "One minute early.", "--repin"])["corroboration_status"],
        "supported"
    );
    assert_eq!(repo.sql("SELECT pins FROM memory_citations"), 1);
    repo.write("auth.py", "");
    repo.run(&["validate", &id, "--repin"]).exits(1).says("remove-citation");
}

#[test]
fn a_stale_hit_is_flagged_ranked_lower_and_can_be_filtered_for() {
    let (repo, sound) = with_cited_buffer();
    let stale = repo.store("Tokens are refreshed five minutes early.", &["--cite", "auth.py:10"]);
    repo.write("auth.py", AUTH.replace("clear", "wipe"));
    assert_eq!(repo.find("tokens", &[]), [&*sound, &*stale]);
    assert_eq!(repo.find("tokens", &["--status", "stale", "--limit", "1"]), [&*stale]);
    assert_eq!(column(&repo.json(&["list", "--status", "supported"])["results"], "id"), [sound]);
}

#[test]
fn for_path_goes_by_where_the_code_is_now() {
    let repo = Sandbox::new();
    repo.write("src/auth.py", AUTH);
    repo.write("lib/keep.txt", "kept\n");
    let [line, _, file, folder] = ["src/auth.py:5", "src/auth.py#logout", "src/auth.py", "lib"]
        .map(|place| repo.store("Note.", &["--cite", place]));
    fs::remove_file(repo.dir.join("src/auth.py")).unwrap();
    repo.write("lib/tokens.py", format!("import os\n{AUTH}"));
    let about = |place: &str| column(&repo.json(&["for-path", place])["results"], "id");
    assert_eq!(about("lib/tokens.py:6"), [&*line, &file, &folder]);
    assert_eq!(about("lib/tokens.py#refresh"), [&*line, &file, &folder]);
    assert_eq!((about("lib/tokens.py").len(), about("src/auth.py").len()), (4, 0));
    assert_eq!(repo.json(&["list", "--path", "lib/tokens.py"])["total"], 4);
}
