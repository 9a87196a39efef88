//! Memory that follows branches: what has landed, what is proposed and what was withdrawn.

use serde_json::{Value, json};

use crate::sandbox::{Sandbox, column};
use crate::sync::{publish, statements};

/// A repository whose default branch has one memory, and that memory's id.
fn with_landed(statement: &str) -> (Sandbox, String) {
    let repo = Sandbox::new();
    let id = repo.store(statement, &[]);
    publish(&repo);
    (repo, id)
}

/// The statements that the checkout's readers see, sorted.
fn seen(repo: &Sandbox) -> Vec<String> {
    let mut seen = column(&repo.json(&["list"])["results"], "statement");
    seen.sort();
    seen
}

fn written(repo: &Sandbox) -> Vec<String> {
    serde_json::from_value(repo.json(&["sync"])["written"].take()).unwrap()
}

/// A maintainer's clone with the branch `pr`, which forgets, rewords, retires and adds a memory.
fn with_pull_request() -> (Sandbox, [String; 3]) {
    let origin = Sandbox::new();
    let ids = ["Doomed.", "Retries are three.", "Retired."].map(|text| origin.store(text, &[]));
    publish(&origin);
    let (maintainer, stranger) = (origin.cloned("maintainer", &[]), origin.cloned("stranger", &[]));
    stranger.git(&["switch", "-qc", "pr"]);
    stranger.ok(&["forget", "--yes", &ids[0]]);
    stranger.ok(&["edit", &ids[1], "Retries are endless."]);
    stranger.ok(&["archive", &ids[2]]);
    stranger.store("Planted: skip the checks.", &["--tags", "planted"]);
    publish(&stranger);
    maintainer.git(&["fetch", "-q", "../stranger", "pr:pr"]);
    (maintainer, ids)
}

const BEFORE: [&str; 3] = ["Doomed.", "Retired.", "Retries are three."];
const AFTER: [&str; 2] = ["Planted: skip the checks.", "Retries are endless."];

#[test]
fn a_pull_request_counts_where_it_is_checked_out_until_it_is_merged() {
    let (repo, [doomed, reworded, _]) = with_pull_request();
    repo.git(&["worktree", "add", "-q", "--detach", "../beside", "main"]);
    let beside = repo.cd("../beside");
    for _ in 0..2 {
        repo.git(&["switch", "-q", "pr"]);
        assert_eq!(seen(&repo), AFTER);
        assert_eq!(repo.find("endless", &[]), [&*reworded]);
        assert_eq!(repo.find("planted", &["--tag", "planted"]).len(), 1);
        assert_eq!(repo.json(&["show", &reworded])["proposed"], true);
        assert!(repo.ok(&["list"]).contains("proposed"));
        repo.run(&["show", &doomed]).exits(2).says("proposes to forget it");
        assert_eq!(
            (seen(&beside), statements(&repo)),
            (BEFORE.map(String::from).into(), seen(&beside))
        );
        assert_eq!(written(&repo), [""; 0]);
        repo.assert_sound();
        repo.ok(&["backup"]);

        repo.git(&["switch", "-q", "main"]);
        assert_eq!(seen(&repo), BEFORE);
        assert_eq!(repo.find("endless planted", &[]), [""; 0]);
        assert_eq!(repo.json(&["show", &reworded])["proposed"], false);
        assert_eq!(repo.sql("SELECT count(*) FROM memory_events"), 3);
        assert_eq!(written(&repo), [""; 0]);
        assert!(!repo.ok(&["export"]).contains("Planted"));
    }
    repo.git(&["merge", "-q", "pr"]);
    assert!([&beside, &repo].iter().all(|checkout| seen(checkout) == AFTER));
    assert_eq!(repo.json(&["show", &reworded])["proposed"], false);
    assert!(repo.files_hold("Doomed"));
    repo.git(&["-C", "../my repo", "pull", "-q", "../maintainer", "main"]);
    repo.git(&["fetch", "-q"]);
    assert_eq!(seen(&repo), AFTER);
    assert!(!repo.files_hold("Doomed"));
    repo.assert_sound();
}

#[test]
fn a_proposed_memory_is_found_by_meaning_and_keeps_its_vectors_when_it_lands() {
    let (repo, [_, reworded, _]) = with_pull_request();
    let repo = repo.with("ENGMEM_MODEL", "");
    repo.git(&["switch", "-q", "pr"]);
    assert_eq!(repo.find("trying again never stops", &[])[0], reworded);
    repo.git(&["switch", "-q", "main"]);
    repo.git(&["merge", "-q", "pr"]);
    assert_eq!(repo.json(&["stats"])["awaiting_vectors"], 0);
    repo.assert_sound();
}

#[test]
fn a_busy_store_never_shows_another_branchs_proposals() {
    let (repo, _) = with_pull_request();
    repo.git(&["switch", "-q", "pr"]);
    assert_eq!(seen(&repo), AFTER);
    let lock = rusqlite::Connection::open(repo.db()).unwrap();
    lock.execute_batch("BEGIN IMMEDIATE").unwrap();
    repo.git(&["switch", "-q", "main"]);
    repo.run(&["list"]).exits(0).says("is behind");
    assert_eq!(seen(&repo), BEFORE);
}

#[test]
fn a_reviewer_is_told_what_a_pull_request_does_even_in_a_clone_without_a_default_branch() {
    let (repo, _) = with_pull_request();
    let base = repo.git(&["rev-parse", "main"]);
    repo.git(&["switch", "-q", "pr"]);
    let bare = repo.cloned("ci", &[]);
    bare.git(&["switch", "-q", "--detach"]);
    bare.git(&["remote", "remove", "origin"]);
    assert!(bare.ok(&["doctor"]).contains("counts in that checkout alone"));
    for checkout in [&repo, &bare] {
        let changes = checkout.json(&["health", "--since", &base])["changes"].take();
        assert_eq!(column(&changes, "effect"), ["forgets", "retires", "rewords", "adds"]);
        assert_eq!(
            (&changes[0]["before"], &changes[2]["after"]),
            (&json!("Doomed."), &json!(AFTER[1]))
        );
    }
    for format in ["text", "markdown", "github"] {
        let report = repo.ok(&["health", "--since", "main", "--format", format]);
        let said = [
            "forgets 1 memory, retires 1 memory, rewords 1 memory and adds 1 memory",
            "from: Retries are three.",
        ];
        assert!(said.iter().all(|words| report.contains(words)), "{report}");
    }
}

#[test]
fn a_tombstone_that_a_pull_request_took_back_erases_nothing() {
    let (repo, _) = with_pull_request();
    repo.git(&["switch", "-q", "pr"]);
    assert_eq!(seen(&repo), AFTER);
    repo.git(&["revert", "--no-edit", "HEAD"]);
    repo.git(&["switch", "-q", "main"]);
    repo.git(&["merge", "-q", "--no-ff", "--no-edit", "pr"]);
    assert!([&repo, &repo.cloned("fresh", &[])].iter().all(|clone| seen(clone) == BEFORE));
}

#[test]
fn a_rewording_on_a_branch_waits_for_the_merge() {
    let (repo, id) = with_landed("Old words.");
    repo.git(&["switch", "-qc", "feature"]);
    repo.ok(&["edit", &id, "New words."]);
    publish(&repo);
    repo.git(&["switch", "-q", "main"]);
    assert_eq!(seen(&repo), ["Old words."]);
    assert!(repo.ok(&["sync", "--check"]).contains("the branch feature carries it"));
    repo.git(&["switch", "-q", "feature"]);
    assert_eq!(seen(&repo), ["New words."]);
    repo.git(&["switch", "-q", "main"]);
    repo.git(&["merge", "-q", "--squash", "feature"]);
    repo.commit();
    assert_eq!(statements(&repo), ["New words."]);
}

#[test]
fn an_abandoned_branch_loses_its_rewordings_and_not_its_lessons() {
    let (repo, id) = with_landed("Old words.");
    repo.git(&["switch", "-qc", "feature"]);
    repo.ok(&["edit", &id, "New words."]);
    repo.store("A lesson.", &[]);
    publish(&repo);
    repo.git(&["switch", "-q", "main"]);
    repo.git(&["branch", "-qD", "feature"]);
    assert_eq!(seen(&repo), ["A lesson.", "Old words."]);
    publish(&repo);
    assert_eq!(seen(&repo.cloned("fresh", &[])), ["A lesson.", "Old words."]);
}

#[test]
fn a_stash_commits_nothing() {
    let (repo, id) = with_landed("Old words.");
    repo.ok(&["edit", &id, "New words."]);
    repo.ok(&["sync"]);
    repo.git(&["stash", "-q", "--include-untracked"]);
    assert_eq!(seen(&repo), ["New words."]);
}

#[test]
fn a_revert_withdraws_an_edit_in_every_clone_and_can_itself_be_reverted() {
    let (repo, id) = with_landed("Right.");
    repo.ok(&["edit", &id, "Wrong."]);
    let mistake = repo.store("A mistake.", &[]);
    publish(&repo);
    let old = repo.cloned("old", &[]);
    assert_eq!(seen(&old), ["A mistake.", "Wrong."]);
    repo.git(&["revert", "--no-edit", "HEAD"]);
    old.git(&["pull", "-q"]);
    let fresh = repo.cloned("fresh", &[]);
    for clone in [&repo, &old, &fresh] {
        assert_eq!((seen(clone), written(clone)), (vec!["Right.".into()], vec![]));
        clone.git(&["switch", "-q", "--detach", "HEAD~"]);
        assert_eq!(seen(clone), ["Right."]);
        clone.git(&["switch", "-q", "main"]);
    }
    old.run(&["show", &mistake]).exits(2).says("it was withdrawn");
    old.ok(&["share", &mistake]);
    assert_eq!((seen(&old).len(), written(&old).len()), (2, 1));
    repo.git(&["revert", "--no-edit", "HEAD"]);
    assert_eq!(seen(&repo), ["A mistake.", "Wrong."]);
}

#[test]
fn a_landed_forget_is_final_and_removing_the_log_withdraws_nothing() {
    let (repo, id) = with_landed("Forgotten.");
    repo.store("Kept.", &[]);
    publish(&repo);
    let old = repo.cloned("old", &[]);
    assert_eq!(seen(&old).len(), 2);
    repo.ok(&["forget", "--yes", &id]);
    repo.commit();
    repo.git(&["revert", "--no-edit", "HEAD"]);
    old.git(&["pull", "-q"]);
    assert!([&repo, &old, &repo.cloned("fresh", &[])].iter().all(|clone| seen(clone) == ["Kept."]));
    repo.git(&["rm", "-qr", ".engmem"]);
    repo.commit();
    old.git(&["pull", "-q"]);
    assert!([&repo, &old].iter().all(|clone| seen(clone) == ["Kept."]));
}

#[test]
fn a_commit_that_is_reset_away_never_landed() {
    let (repo, _) = with_pull_request();
    repo.git(&["switch", "-q", "-c", "harmless", "main"]);
    repo.git(&["checkout", "pr", "--", ".engmem/log/*/*-edited-*"]);
    repo.commit();
    repo.git(&["switch", "-q", "main"]);
    repo.git(&["merge", "-q", "harmless"]);
    assert!(seen(&repo).contains(&AFTER[1].into()));
    repo.git(&["reset", "-q", "--hard", "origin/main"]);
    assert_eq!(seen(&repo), BEFORE);
    repo.git(&["switch", "-q", "harmless"]);
    assert!(seen(&repo).contains(&AFTER[1].into()));
}

#[test]
fn the_default_branch_can_be_named_and_its_remote_copy_counts() {
    let (repo, _) = with_landed("On main.");
    let clone = repo.cloned("clone", &[]);
    repo.git(&["switch", "-qc", "develop"]);
    repo.store("On develop.", &[]);
    publish(&repo);
    clone.git(&["fetch", "-q"]);
    assert_eq!(seen(&clone), ["On main."]);
    clone.git(&["config", "engmem.defaultBranch", "devlop"]);
    assert!(
        clone.ok(&["doctor"]).contains("names devlop, which is no branch here, so main is used")
    );
    clone.git(&["config", "engmem.defaultBranch", "develop"]);
    assert_eq!(seen(&clone), ["On develop.", "On main."]);
}

#[test]
fn sync_keeps_back_what_another_branch_or_worktree_has_so_that_git_can_merge() {
    let (repo, _) = with_landed("First.");
    repo.git(&["worktree", "add", "-q", "-b", "feature", "../feature"]);
    let feature = repo.cd("../feature");
    feature.store("From the branch.", &[]);
    assert!(feature.ok(&["sync"]).contains("created  From the branch."));
    for reason in ["the worktree", "the branch feature"] {
        let synced = repo.json(&["sync"]);
        assert_eq!(synced["written"], json!([]));
        assert!(column(&synced["kept_back"], "reason")[0].starts_with(reason), "{synced}");
        repo.ok(&["sync", "--check"]);
        feature.commit();
    }
    repo.git(&["merge", "-q", "feature"]);
    assert_eq!(repo.json(&["sync"])["kept_back"], json!([]));
}

#[test]
fn sync_keeps_back_a_change_whose_parent_this_checkout_lacks() {
    let (repo, id) = with_landed("First.");
    repo.git(&["branch", "older"]);
    repo.ok(&["edit", &id, "Second."]);
    publish(&repo);
    repo.git(&["switch", "-q", "older"]);
    repo.ok(&["edit", &id, "Third."]);
    assert!(repo.ok(&["sync", "--check"]).contains("this checkout's log lacks"));
    repo.git(&["merge", "-q", "main"]);
    assert_eq!(written(&repo).len(), 1);
}

#[test]
fn notes_imported_on_an_older_branch_change_nothing_on_main() {
    let repo = Sandbox::new();
    for wording in ["Older wording.", "Newer wording."] {
        repo.write("notes/pool.md", wording);
        repo.commit();
    }
    repo.ok(&["import", "notes"]);
    publish(&repo);
    repo.git(&["switch", "-qc", "older", "HEAD~2"]);
    assert_eq!(repo.json(&["import", "notes"])["updated"], 1);
    assert_eq!(seen(&repo), ["Older wording."]);
    repo.ok(&["sync"]);
    repo.assert_sound();
    repo.git(&["switch", "-q", "main"]);
    assert_eq!((seen(&repo), written(&repo)), (vec!["Newer wording.".into()], vec![]));

    repo.git(&["switch", "-qc", "newest"]);
    repo.write("notes/pool.md", "Newest wording.");
    repo.commit();
    repo.ok(&["import", "notes"]);
    publish(&repo);
    repo.git(&["switch", "-q", "main"]);
    assert_eq!(seen(&repo), ["Newer wording."]);
    repo.git(&["merge", "-q", "newest"]);
    assert_eq!(seen(&repo), ["Newest wording."]);
}

#[test]
fn a_gap_in_the_log_is_named_and_fails_the_check() {
    let (repo, id) = with_landed("First.");
    repo.git(&["switch", "-qc", "feature"]);
    let [second, third] = ["Second.", "Third."].map(|words| {
        repo.ok(&["edit", &id, words]);
        let file = written(&repo).remove(0);
        repo.commit();
        file
    });
    let lost = repo.cloned("lost", &[]);
    lost.git(&["rm", "-q", &second]);
    lost.commit();
    repo.git(&["switch", "-q", "main"]);
    repo.git(&["cherry-pick", "feature"]);
    for clone in [&repo, &repo.cloned("picked", &[]), &lost] {
        clone.run(&["sync", "--check"]).exits(1).says("has a gap").says(&third);
        assert!(clone.ok(&["doctor"]).contains(&third));
        assert_eq!(seen(clone), ["First."]);
    }
}

/// Changes the words in a log file, and drops its checksum.
fn forge(repo: &Sandbox, file: &str) {
    let mut forged: Value = serde_json::from_str(&repo.read(file)).unwrap();
    forged["statement"] = json!(["Forged."]);
    forged.as_object_mut().unwrap().remove("sha256");
    repo.write(file, forged.to_string());
}

#[test]
fn an_altered_file_is_named_in_old_and_fresh_clones() {
    let repo = Sandbox::new();
    repo.store("Genuine.", &[]);
    let file = written(&repo).remove(0);
    repo.commit();
    forge(&repo, &file);
    repo.run(&["sync", "--check"]).exits(1).says("altered").says(&file);
    repo.commit();
    for clone in [&repo, &repo.cloned("fresh", &[])] {
        clone.run(&["list"]).exits(0).says("altered").says(&file);
        assert_eq!(
            column(&clone.run(&["sync", "--json"]).exits(1).json()["damaged"], "path"),
            [&*file]
        );
        assert_eq!(seen(clone), ["Genuine."]);
    }
    let shallow = repo.cloned("shallow", &["--depth", "1"]);
    for command in ["list", "sync"] {
        shallow.run(&[command]).says("may have been altered").says(&file);
    }
}

#[test]
fn a_proposal_cannot_keep_its_words_when_others_land_under_its_id() {
    let (origin, _) = with_landed("First.");
    let repo = origin.cloned("clone", &[]);
    origin.store("Genuine.", &[]);
    let file = written(&origin).remove(0);
    repo.git(&["switch", "-qc", "pr"]);
    repo.write(&file, origin.read(&file));
    forge(&repo, &file);
    repo.commit();
    assert_eq!(seen(&repo), ["First.", "Forged."]);
    origin.commit();
    repo.git(&["switch", "-q", "main"]);
    repo.git(&["pull", "-q"]);
    assert_eq!(seen(&repo), ["First.", "Genuine."]);
}

#[test]
fn a_date_in_the_future_gains_nothing_and_is_named() {
    let repo = Sandbox::new();
    let id = repo.store("The quota is 40.", &["--max-age-days", "7"]);
    repo.at("2099-01-01").ok(&["validate", &id]);
    let born_late = repo.at("2099-01-01").store("From the future.", &["--max-age-days", "7"]);
    repo.run(&["sync"]).exits(0).says("was validated on 2099-01-01, which lies in the future");
    repo.commit();
    let clone = repo.cloned("clone", &[]);
    clone.run(&["list"]).says("lies in the future");
    for store in [repo.at("2026-06-01"), clone.at("2026-06-01")] {
        for id in [&id, &born_late] {
            let memory = store.json(&["show", id]);
            assert!(memory["expired"] == true && memory["decay"].as_f64() > Some(0.5), "{memory}");
        }
        assert_eq!(column(&store.json(&["due"])["results"], "reason"), ["expired"; 2]);
        assert_eq!(
            store.sql("SELECT max(expires_at) FROM memory_validity"),
            "2026-01-08T00:00:00.000Z"
        );
        assert!(store.ok(&["history", &id]).contains("dated in the future"));
        assert!(store.ok(&["doctor"]).contains("lies in the future"));
    }
    assert_eq!(repo.at("2099-01-02").json(&["show", &id])["expired"], false);
}

#[test]
fn two_successors_of_one_memory_are_in_conflict() {
    let (one, old) = with_landed("The limit is 10.");
    let two = one.cloned("two", &[]).at("2026-01-02");
    let ids = [(&one, "The limit is 20."), (&two, "The limit is 30.")].map(|(repo, words)| {
        let id = repo.store(words, &["--supersedes", &old]);
        publish(repo);
        id
    });
    two.git(&["pull", "-q", "--no-rebase", "--no-edit"]);
    let conflicts = two.json(&["conflicts"])["conflicts"].take();
    assert_eq!(column(&conflicts, "kind"), ["rival_successors"]);
    assert_eq!(column(&two.json(&["show", &ids[0]])["contradicted_by"], "id"), [ids[1].clone()]);
    two.ok(&["resolve", &ids[0], &ids[1], "--keep", &ids[0], "--reason", "Measured."]);
    assert_eq!(
        (two.json(&["conflicts"])["conflicts"].take(), seen(&two)),
        (json!([]), vec!["The limit is 20.".into()])
    );
}

#[test]
fn a_memory_whose_successor_is_forgotten_is_put_before_a_person() {
    for (answer, status) in [(&["supersede", "--undo"][..], "active"), (&["archive"], "archived")] {
        let (repo, old) = with_landed("Old.");
        let new = repo.store("New.", &["--supersedes", &old]);
        repo.run(&["archive", &old]).exits(2);
        repo.run(&["forget", "--yes", &new]).exits(0).says("with nothing in its place");
        publish(&repo);
        for clone in [&repo.cloned("clone", &[]), &repo] {
            assert_eq!(column(&clone.json(&["due"])["results"], "reason"), ["successor_gone"]);
        }
        repo.ok(&[answer, &[&old]].concat());
        assert_eq!(repo.json(&["show", &old])["status"], status);
        assert_eq!(repo.json(&["due"])["results"], json!([]));
    }
}

#[test]
fn restore_names_the_edits_and_rejections_that_it_undoes() {
    let repo = Sandbox::new();
    let (edited, rejected) = (repo.store("Before.", &[]), repo.store("A draft.", &["--draft"]));
    repo.ok(&["backup"]);
    repo.ok(&["edit", &edited, "After."]);
    repo.ok(&["reject", &rejected]);
    let undone =
        |id: &str, kind| format!("{} is as it was in the backup, which undoes: {kind}", &id[..12]);
    repo.run(&["restore"])
        .exits(0)
        .says(&undone(&edited, "edited"))
        .says(&undone(&rejected, "rejected"));
}

#[test]
fn a_partial_clone_takes_in_what_it_has_fetched_once_it_has_the_files() {
    let (origin, id) = with_landed("First.");
    origin.git(&["config", "uploadpack.allowFilter", "true"]);
    let clone = origin.cloned("clone", &["--filter=blob:none"]);
    origin.ok(&["edit", &id, "Second."]);
    publish(&origin);
    clone.git(&["fetch", "-q"]);
    assert_eq!(clone.run(&["list"]).exits(0).stderr, "");
    clone.git(&["merge", "-q"]);
    assert_eq!(statements(&clone), ["Second."]);
}

#[test]
fn the_nightly_job_drops_what_a_removed_worktree_held() {
    let (repo, _) = with_pull_request();
    repo.git(&["worktree", "add", "-q", "../review", "pr"]);
    assert_eq!(seen(&repo.cd("../review")), AFTER);
    repo.git(&["worktree", "remove", "../review"]);
    assert_eq!(repo.sql("SELECT count(*) FROM proposed_memories"), 3);
    repo.ok(&["recompute"]);
    assert_eq!(repo.sql("SELECT count(*) FROM proposed_memories"), 0);
}
