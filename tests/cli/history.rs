//! Documents keep their history through renames, and a clone that lacks a file still has one.

use std::fs;

use crate::sandbox::{Sandbox, column};

fn numbered(name: &str) -> String {
    (0..40).map(|line| format!("{name} number {line}\n")).collect()
}

fn outdated_paths(repo: &Sandbox) -> Vec<String> {
    column(&repo.run(&["check", "--json"]).exits(1).json()["claims"], "path")
}

#[test]
fn a_renamed_document_keeps_its_outdated_claims() {
    let repo = Sandbox::new();
    repo.write("pool.py", "def reap_idle(pool):\n    pool.drop()\n");
    repo.write("README.md", "Hello\n");
    repo.write("notes.txt", "Call `reap_idle` to free sockets.\n");
    repo.commit();
    repo.write("pool.py", "def drop_old(pool):\n    pool.drop()\n");
    repo.commit();
    for (old, new) in [("notes.txt", "CLAUDE.md"), ("CLAUDE.md", "AGENTS.md")] {
        repo.git(&["mv", old, new]);
        repo.commit();
        assert_eq!(outdated_paths(&repo), [new]);
    }
}

#[test]
fn a_lost_blob_costs_only_the_renames_that_need_it() {
    let repo = Sandbox::new();
    repo.write("README.md", "See `src/exact.py`.\n\nSee `src/edited.py`.\n");
    for name in ["exact", "edited", "lost"] {
        repo.write(&format!("src/{name}.py"), numbered(name));
    }
    repo.commit();
    let lost = repo.git(&["rev-parse", "HEAD:src/lost.py"]);
    repo.git(&["mv", "src/exact.py", "src/same.py"]);
    repo.git(&["rm", "-q", "src/lost.py"]);
    repo.write("src/found.py", numbered("lost") + "more\n");
    repo.commit();
    repo.git(&["rm", "-q", "src/edited.py"]);
    repo.write("src/similar.py", numbered("edited") + "more\n");
    repo.commit();
    let objects = repo.git(&["rev-parse", "--path-format=absolute", "--git-path", "objects"]);
    fs::remove_file(format!("{objects}/{}/{}", &lost[..2], &lost[2..])).unwrap();

    let report = repo.run(&["check"]).exits(1).stdout;
    assert!(report.contains("src/same.py") && report.contains("src/similar.py"), "{report}");
}
