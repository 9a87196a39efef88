//! Hiding is free, erasing needs the team's proof, and what the team removed stays removed.

use serde_json::json;

use crate::sandbox::{Sandbox, column};
use crate::sync::{log_text, publish};

const BOTH: [&str; 2] = ["Doomed.", "Kept."];

fn seen(repo: &Sandbox) -> Vec<String> {
    let mut seen = column(&repo.json(&["list"])["results"], "statement");
    seen.sort();
    seen
}

/// The team's repository, whose branch `pr` forgets one of its two memories, and that one's id.
fn with_pull_request() -> (Sandbox, String) {
    let origin = Sandbox::new();
    let [doomed, _] = BOTH.map(|text| origin.store(text, &[]));
    publish(&origin);
    let author = origin.cloned("author", &[]);
    author.git(&["switch", "-qc", "pr"]);
    author.ok(&["forget", "--yes", &doomed]);
    publish(&author);
    author.git(&["push", "-q", "origin", "pr"]);
    (origin, doomed)
}

#[track_caller]
fn assert_sync_changes_nothing(repo: &Sandbox) {
    repo.ok(&["sync"]);
    assert_eq!(repo.git(&["status", "--short"]), "");
    repo.assert_sound();
}

#[test]
fn a_trial_merge_hides_and_a_reset_brings_back() {
    for merge in ["--ff-only", "--no-ff", "--squash"] {
        let repo = with_pull_request().0.cloned("reviewer", &[]);
        assert_eq!(seen(&repo), BOTH);
        repo.git(&["merge", "-q", merge, "--no-edit", "origin/pr"]);
        repo.commit();
        assert_eq!(seen(&repo), ["Kept."]);
        repo.ok(&["sync"]);
        repo.ok(&["recompute"]);
        repo.git(&["reset", "-q", "--hard", "origin/main"]);
        assert_eq!(seen(&repo), BOTH, "{merge}");
        assert_sync_changes_nothing(&repo);
    }
}

#[test]
fn a_look_at_a_pull_request_lands_nothing_after_the_default_branch_was_renamed() {
    let (origin, _) = with_pull_request();
    let repo = origin.cloned("reviewer", &[]);
    assert_eq!(seen(&repo), BOTH);
    origin.git(&["branch", "-m", "main", "trunk"]);
    repo.git(&["branch", "-m", "main", "trunk"]);
    repo.git(&["fetch", "-q", "--prune"]);
    repo.git(&["switch", "-q", "pr"]);
    assert_eq!(seen(&repo), ["Kept."]);
    repo.git(&["switch", "-q", "trunk"]);
    assert_eq!(seen(&repo), BOTH);
    assert_sync_changes_nothing(&repo);

    origin.git(&["merge", "-q", "pr"]);
    repo.git(&["fetch", "-q"]);
    repo.git(&["remote", "set-head", "origin", "--auto"]);
    assert_eq!(seen(&repo), ["Kept."]);
    assert!(!repo.files_hold("Doomed"));
}

#[test]
fn in_a_fork_the_team_is_upstream() {
    let (origin, _) = with_pull_request();
    let fork = origin.cloned("fork", &[]);
    fork.git(&["merge", "-q", "origin/pr"]);
    let repo = fork.cloned("mine", &[]);
    repo.git(&["remote", "add", "upstream", "../my repo"]);
    repo.git(&["fetch", "-q", "upstream"]);
    repo.git(&["switch", "-q", "--detach", "upstream/main"]);
    assert!(repo.ok(&["doctor"]).contains("erases once upstream/main holds it"));

    fork.git(&["reset", "-q", "--hard", "origin/main"]);
    repo.git(&["fetch", "-q", "origin"]);
    repo.git(&["branch", "-qf", "main", "origin/main"]);
    assert_eq!(seen(&repo), BOTH);

    origin.git(&["merge", "-q", "pr"]);
    repo.git(&["fetch", "-q", "upstream"]);
    assert_eq!(seen(&repo), ["Kept."]);
    assert!(!repo.files_hold("Doomed"));
}

#[test]
fn a_forget_that_was_turned_down_is_offered_again_only_by_share() {
    let (origin, doomed) = with_pull_request();
    let author = origin.cd("../author");
    origin.git(&["branch", "-qD", "pr"]);
    author.git(&["switch", "-qc", "unrelated", "main"]);
    author.git(&["branch", "-qD", "pr"]);
    author.git(&["fetch", "-q", "--prune"]);
    assert_sync_changes_nothing(&author);
    assert_eq!(seen(&author), ["Kept."]);

    author.ok(&["share", &doomed]);
    publish(&author);
    assert!(!log_text(&author).contains("Doomed"));
}

#[test]
fn a_note_that_a_force_push_purged_waits_for_share() {
    let (origin, _) = with_pull_request();
    let author = origin.cloned("purged", &[]);
    origin.git(&["config", "receive.denyCurrentBranch", "updateInstead"]);
    let id = author.store("Purged.", &[]);
    publish(&author);
    author.git(&["push", "-q"]);
    let mate = origin.cloned("mate", &[]);
    assert!([&author, &mate].iter().all(|clone| seen(clone).len() == 3));

    origin.git(&["reset", "-q", "--hard", "HEAD~"]);
    for clone in [&author, &mate] {
        clone.git(&["fetch", "-q"]);
        clone.git(&["reset", "-q", "--hard", "origin/main"]);
        clone.git(&["reflog", "expire", "--expire=now", "--all"]);
        assert_sync_changes_nothing(clone);
        assert_eq!(seen(clone), BOTH);
    }
    author.ok(&["share", &id]);
    publish(&author);
    assert_eq!(seen(&author.cloned("fresh", &[])), ["Doomed.", "Kept.", "Purged."]);
}

#[test]
fn a_revert_inside_a_merged_branch_withdraws() {
    let (repo, _) = with_pull_request();
    repo.git(&["switch", "-qc", "develop"]);
    repo.store("Turned down.", &[]);
    publish(&repo);
    repo.git(&["revert", "--no-edit", "HEAD"]);
    repo.git(&["switch", "-q", "main"]);
    repo.git(&["merge", "-q", "--no-ff", "--no-edit", "develop"]);
    repo.git(&["branch", "-qD", "develop"]);
    assert_sync_changes_nothing(&repo);
    assert_eq!(seen(&repo), BOTH);
}

#[test]
fn a_lesson_whose_commit_was_reset_away_before_any_push_is_written_again() {
    let repo = with_pull_request().0.cloned("mine", &[]);
    repo.store("A lesson.", &[]);
    publish(&repo);
    assert_eq!(seen(&repo).len(), 3);
    repo.git(&["reset", "-q", "--hard", "origin/main"]);
    assert_ne!(repo.json(&["sync"])["written"], json!([]));
    assert!(log_text(&repo).contains("A lesson."));
}

#[test]
fn a_trial_merge_that_is_pushed_to_ones_own_remote_erases_nothing() {
    let (origin, _) = with_pull_request();
    origin.git(&["clone", "-q", "--bare", ".", "../fork"]);
    let repo = origin.cloned("mine", &[]);
    assert_eq!(seen(&repo), BOTH);
    repo.git(&["remote", "add", "fork", "../fork"]);
    repo.git(&["merge", "-q", "origin/pr"]);
    repo.git(&["push", "-qu", "fork", "main"]);
    assert_eq!(seen(&repo), ["Kept."]);
    assert!(repo.files_hold("Doomed"));

    origin.git(&["merge", "-q", "pr"]);
    repo.git(&["fetch", "-q", "origin"]);
    assert_eq!(seen(&repo), ["Kept."]);
    assert!(!repo.files_hold("Doomed"));
}
