//! Citations from the prose of imported notes.

use std::fs;

use crate::sandbox::Sandbox;
use crate::tracking::AUTH;

const NOTE: &str = "# Tokens\n\nThe buffer is at auth.py:5, `drop_all` is blunt, and `tools/old.sh` deploys.\n\
    Not these: never/was.py, https://example.com/docs/guide.md, index.ts, src/, tools/older.sh (since removed), a guide (e.g. docs/guide.md).\n\n```\ndocs/guide.md\n```\n";

fn citations(repo: &Sandbox, id: &str) -> Vec<String> {
    let citations = repo.json(&["list-citations", id])["citations"].take();
    citations
        .as_array()
        .unwrap()
        .iter()
        .map(|each| format!("{} {}", each["pinned_place"], each["state"]).replace('"', ""))
        .collect()
}

fn with_drift() -> Sandbox {
    let repo = Sandbox::new();
    for (path, text) in [
        ("src/auth.py", AUTH),
        ("src/db.py", "def drop_all():\n    pass\n"),
        ("tools/old.sh", "deploy\n"),
        ("docs/guide.md", "g\n"),
        ("tools/older.sh", "o\n"),
        ("a/index.ts", "a\n"),
        ("b/index.ts", "b\n"),
    ] {
        repo.write(path, text);
    }
    repo.write("notes/first-name.md", NOTE);
    repo.with("GIT_AUTHOR_DATE", "2025-02-03T00:00:00Z").commit();
    repo.write("src/auth.py", format!("import os\n{}", AUTH.replace("300", "60")));
    fs::remove_dir_all(repo.dir.join("tools")).unwrap();
    repo.commit();
    // Neither a rename nor a reworded line makes a mention new.
    fs::remove_file(repo.dir.join("notes/first-name.md")).unwrap();
    repo.write(
        "notes/tokens.md",
        NOTE.replace("The buffer", "Our buffer") + "Logout: src/auth.py:11\n",
    );
    repo.commit();
    repo
}

#[test]
fn a_mention_is_pinned_at_the_commit_that_wrote_it() {
    let repo = with_drift();
    let run = repo.run(&["import", "notes"]).exits(0);
    assert!(run.stdout.contains("\n1 outdated\n") && !run.stderr.contains("today"), "{run:?}");
    assert_eq!(
        citations(&repo, "tokens"),
        [
            "src/auth.py:5 changed",
            "tools/old.sh missing",
            "src/auth.py:11 intact",
            "src/db.py:1-2 intact"
        ]
    );
    assert_eq!(repo.json(&["show", "tokens"])["created_at"], "2025-02-03T00:00:00.000Z");

    repo.write(
        "notes/tokens.md",
        "# Tokens\n\nThe buffer is at auth.py:6, and `drop_all` is blunt.\n",
    );
    assert!(
        repo.run(&["import", "notes"]).exits(0).says("today's").stdout.contains("\n1 unaffected\n")
    );
    assert_eq!(citations(&repo, "tokens"), ["src/db.py:1-2 intact", "src/auth.py:6 intact"]);
}

#[test]
fn without_history_the_pins_are_todays_and_that_is_said() {
    let shallow = with_drift().cloned("shallow", &["--depth", "1"]);
    let report = shallow.json(&["import", "notes"]);
    assert_eq!([&report["citations"], &report["pinned_today"], &report["stale"]], [3, 3, 0]);
}
