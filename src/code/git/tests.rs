//! Blame and old files, in small repositories whose commits are known by their subjects.

use std::fs;
use std::process::Command;
use std::sync::Arc;

use tempfile::TempDir;

use super::log::Commit;
use crate::code::{Checkout, Entry, Tree};

struct Repo(TempDir);

impl Repo {
    fn new() -> Self {
        let repo = Self(TempDir::new().unwrap());
        repo.git(&["init", "-q"]);
        repo
    }

    fn git(&self, args: &[&str]) -> String {
        let mut git = Command::new("git");
        git.env_clear().envs(std::env::vars().filter(|(name, _)| name == "PATH"));
        git.args(["-c", "user.name=Test", "-c", "user.email=test@example.com"]);
        let output = git.args(args).current_dir(self.0.path()).output().unwrap();
        assert!(output.status.success(), "{output:?}");
        String::from_utf8(output.stdout).unwrap().trim().to_owned()
    }

    fn commit(&self, subject: &str, files: &[(&str, &str)]) {
        for (path, text) in files {
            fs::write(self.0.path().join(path), text).unwrap();
        }
        self.git(&["add", "-A"]);
        self.git(&["commit", "-q", "--allow-empty", "-m", subject]);
    }

    /// Returns the subjects of the commits that wrote the line and the words.
    fn blame(&self, note: &str, line: &str, words: &str) -> String {
        let checkout = Checkout::discover(self.0.path(), None).unwrap();
        let notes = [&note.to_owned(), &"README.md".to_owned()];
        let histories = Tree::new(&checkout, None).history.of_notes(&notes).unwrap().unwrap();
        let Some(found) = histories.blame(note, line, words) else { return "too short".into() };
        let subjects =
            [found.line, found.words].map(|it| it.map_or("uncommitted", Commit::subject));
        subjects.join(", ")
    }
}

const RULE: &str = "Call `reap_idle` to free sockets.";

#[test]
fn words_are_as_old_as_the_first_version_of_their_line_that_had_them() {
    let repo = Repo::new();
    repo.commit("begin", &[("a.md", "Call `reap` to free sockets.\n\nTests need `make up`.\n")]);
    repo.commit("rename", &[("a.md", &format!("{RULE}\n\nTests need `make up`.\n"))]);
    let reworded = "Call `reap_idle` often to free old sockets.";
    repo.commit("reword", &[("a.md", &format!("{reworded}\n\nTests need `make up`.\n"))]);
    let repeated = "Nothing but `reap_idle` takes that lock.";
    let moved = format!("Tests need `make up`.\r\n\r\n  {reworded}\r\n{repeated}\r\n");
    repo.commit("move", &[("a.md", &moved)]);
    for (line, words, expected) in [
        (reworded, "reap_idle", "reword, rename"),
        (reworded, "often", "reword, reword"),
        (reworded, "sockets", "reword, begin"),
        (reworded, "", "reword, begin"),
        ("Tests need `make up`.\r", "make up", "begin, begin"),
        (repeated, "reap_idle", "move, move"),
        ("Call `reap_idle` to free all sockets.", "reap_idle", "uncommitted, rename"),
        ("Call `drop_old` often to free old sockets.", "drop_old", "uncommitted, uncommitted"),
        ("Call `reap` often to free old sockets.", "reap", "uncommitted, uncommitted"),
    ] {
        assert_eq!(repo.blame("a.md", line, words), expected, "{words} in {line}");
    }
    assert_eq!(repo.blame("new.md", RULE, "reap_idle"), "uncommitted, uncommitted");
}

#[test]
fn rewrapping_keeps_the_age_of_a_word_that_moves_to_the_next_line() {
    let repo = Repo::new();
    let first = "When a worker has been quiet for long, the pool calls";
    let second = "and then closes every socket that it no longer needs.";
    repo.commit("begin", &[("a.md", &format!("{first} `reap`\n{second}\n"))]);
    repo.commit("rewrap", &[("a.md", &format!("{first}\n`reap` {second}\n"))]);
    assert_eq!(repo.blame("a.md", &format!("`reap` {second}"), "reap"), "rewrap, begin");
}

#[test]
fn history_is_too_short_at_a_shallow_edge() {
    let repo = Repo::new();
    repo.commit("begin", &[("a.md", &format!("{RULE}\n"))]);
    repo.commit("edge", &[]);
    fs::write(repo.0.path().join(".git/shallow"), repo.git(&["rev-parse", "HEAD"]) + "\n").unwrap();
    let reworded = "Call `reap_idle` often to free sockets.";
    repo.commit("reword", &[("a.md", &format!("{reworded}\n"))]);
    assert_eq!(repo.blame("a.md", reworded, "reap_idle"), "too short");
    assert_eq!(repo.blame("a.md", reworded, "often"), "reword, reword");
}

#[test]
fn a_note_is_followed_through_renames_whatever_takes_its_old_name() {
    let repo = Repo::new();
    let filler: String = (0..40).map(|number| format!("Rule number {number} holds.\n")).collect();
    repo.commit("begin", &[("a.md", &format!("{RULE}\n{filler}")), ("README.md", "Hello\n")]);
    repo.git(&["mv", "a.md", "b.md"]);
    let reworded = "Call `reap_idle` often to free sockets.";
    repo.commit("rename", &[("b.md", &format!("{reworded}\n{filler}"))]);
    repo.commit("reuse", &[("a.md", "Another note.\n")]);
    repo.git(&["mv", "b.md", "c.md"]);
    repo.commit("stub", &[("b.md", "@c.md\n")]);
    assert_eq!(repo.blame("c.md", reworded, "reap_idle"), "rename, begin");

    #[cfg(unix)]
    for (old, new) in [("c.md", "d.md"), ("d.md", "c.md")] {
        repo.git(&["mv", "-f", old, new]);
        std::os::unix::fs::symlink(new, repo.0.path().join(old)).unwrap();
        repo.commit("symlink", &[]);
        assert_eq!(repo.blame(new, reworded, "reap_idle"), "rename, begin", "{new}");
    }
}

#[test]
fn one_version_of_a_file_is_shared_by_all_commits_that_have_it() {
    let repo = Repo::new();
    repo.commit("begin", &[("a.py", "LIMIT = 3\n"), ("image", "\0\0\0")]);
    repo.commit("other", &[]);
    let id = |name: &str| repo.git(&["rev-parse", name]);
    let checkout = Checkout::discover(repo.0.path(), None).unwrap();
    let history = Tree::new(&checkout, None).history;
    let first = history.look_at(&id("HEAD~"), "a.py");
    for entry in [history.look_at(&id("HEAD"), "a.py"), history.blob("a.py", &id("HEAD:a.py"))] {
        assert!(Arc::ptr_eq(first.file().unwrap(), entry.file().unwrap()));
    }
    assert_eq!(history.blob_text(&id("HEAD:a.py")).unwrap(), "LIMIT = 3\n");
    assert_eq!(history.blob_text(&id("HEAD:image")).unwrap(), "");
    assert!(history.gap().is_none());

    let lost = "1".repeat(40);
    assert_eq!(history.blob_text(&lost), None);
    assert!(matches!(history.blob("a.py", &lost), Entry::Barred(_)) && history.gap().is_some());
}
