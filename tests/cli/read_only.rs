//! A checkout that engmem cannot write to, or cannot see whole, still gets true answers or an error.

use std::os::unix::fs::MetadataExt;

use crate::hooks::event;
use crate::outlook::{IDLE, keep_sockets_longer, with_pool};
use crate::sandbox::Sandbox;
use crate::sync::publish;

/// A user for whom `.git` is read-only until this is dropped.
struct Sandboxed(Sandbox);

impl Sandboxed {
    fn new(repo: &Sandbox) -> Self {
        let is_root = repo.dir.metadata().unwrap().uid() == 0;
        repo.shell("chmod -R a-w .git").exits(0);
        Self(repo.with(
            "WRAPPER",
            if is_root { "setpriv --bounding-set -dac_override,-dac_read_search" } else { "" },
        ))
    }
}

impl Drop for Sandboxed {
    fn drop(&mut self) {
        self.0.shell("chmod -R u+w .git");
    }
}

fn with_an_outdated_memory() -> Sandbox {
    let repo = with_pool().with("ENGMEM_MODEL", "");
    repo.store(IDLE, &["--cite", "pool.py:3"]);
    publish(&repo);
    keep_sockets_longer(&repo);
    repo
}

#[test]
fn reads_and_hooks_work_with_a_read_only_git_folder() {
    let origin = with_an_outdated_memory();
    let (fresh, behind) = (origin.cloned("fresh", &[]), origin.cloned("behind", &[]));
    behind.store("A private note.", &["--private"]);
    origin.store("Amounts are whole cents.", &[]);
    publish(&origin);
    for clone in [&fresh, &behind] {
        clone.git(&["pull", "-q"]);
    }
    for repo in [&origin, &fresh, &behind] {
        let Sandboxed(user) = &Sandboxed::new(repo);
        assert!(user.shell("engmem health --fail-on outdated").exits(1).stdout.contains("now 120"));
        let found = user.shell("engmem find -n 1 'closing unused connections'").exits(0);
        assert!(found.stdout.contains(IDLE), "{found:?}");
        let listed = user.shell("engmem list").exits(0).stdout;
        assert!(listed.contains("whole cents"));
        assert_eq!(listed.contains("private note"), repo.dir == behind.dir);
        let read = event(repo, "PreToolUse", "Read", "pool.py");
        assert!(user.shell(&format!("engmem hook claude <<< '{read}'")).stdout.contains(IDLE));
        assert_eq!(user.shell("engmem store More.").exits(3).says("may write to").stdout, "");
    }
    behind.assert_sound();
}

#[test]
fn a_sparse_clone_has_the_memories_of_the_default_branch() {
    let part = with_an_outdated_memory().cloned("part", &["--sparse"]);
    assert!(!part.dir.join(".engmem").exists());
    part.run(&["health", "--fail-on", "outdated"]).exits(1);
}

#[test]
fn health_fails_on_a_file_of_the_log_that_it_cannot_read() {
    let repo = with_pool();
    repo.write(".engmem/log/00/000000000000-created-0.json", "{ \"event\": ");
    assert!(repo.run(&["health"]).exits(2).stdout.contains("000000000000-created-0.json"));
}

#[test]
fn check_fails_when_git_refuses_the_folder() {
    let repo = with_pool();
    repo.write("AGENTS.md", "Call `reap_idle` first.\n");
    repo.commit();
    repo.ok(&["check"]);
    let refused = repo.with("GIT_TEST_ASSUME_DIFFERENT_OWNER", "1").run(&["check"]);
    assert_eq!(refused.exits(3).says("safe.directory").stdout, "");
}

#[test]
fn sync_shares_nothing_when_git_refuses_the_folder() {
    let repo = with_pool();
    repo.store(IDLE, &["--cite", "pool.py:3"]);
    repo.with("GIT_TEST_ASSUME_DIFFERENT_OWNER", "1").run(&["sync"]).exits(3);
    assert!(!repo.dir.join(".engmem").exists());
}

#[test]
fn check_fails_when_it_may_not_read_the_code() {
    let repo = with_pool();
    repo.write("README.md", "`IDLE_SECONDS` is 45.\n");
    repo.commit();
    keep_sockets_longer(&repo);
    let Sandboxed(user) = &Sandboxed::new(&repo);
    user.shell("engmem check").exits(1);
    user.shell("chmod 000 pool.py; engmem check").exits(2).says("pool.py");
}

#[test]
fn no_depth_of_nesting_ends_a_command() {
    let repo = Sandbox::new();
    let nested =
        |line: &str| (0..700).map(|depth| format!("{:depth$}{line}\n", "")).collect::<String>();
    let files = [
        ("a.yaml", "limit: 5\n".to_owned() + &nested("k:")),
        ("b.yaml", format!("limit: 5\nk:\n{}x\n", "- ".repeat(700))),
        ("c.py", format!("LIMIT = 5\n{}{:700}y = \"s\"\n", nested("if x:"), "")),
        ("d.json", format!("{{\"limit\": 5,\n\"k\": {}", "[".repeat(100_000))),
        ("e.rs", format!("const LIMIT: u8 = 5;\n{}", "mod a {".repeat(30_000))),
    ];
    for (path, text) in files {
        repo.write(path, text);
        repo.store(&format!("The limit in {path} is 5."), &["--cite", &format!("{path}:1")]);
    }
    repo.ok(&["health"]);
}
