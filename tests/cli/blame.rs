//! Nothing is called outdated for code that this checkout merely lacks.

use crate::outlook::{IDLE, keep_sockets_longer, outlook, with_pool};
use crate::sandbox::{Sandbox, column};
use crate::sync::publish;

fn outdated_claims(repo: &Sandbox) -> Vec<String> {
    let report = repo.run(&["check", "--json"]).json();
    let claims = report["claims"].as_array().unwrap().iter();
    claims.filter(|it| it["outlook"] == "outdated").map(|it| it["line"].to_string()).collect()
}

#[test]
fn a_note_about_code_that_was_only_fetched_is_unchecked_and_keeps_its_citations() {
    let origin = with_pool();
    origin.store("Amounts are whole cents.", &[]);
    publish(&origin);
    let mate = origin.cloned("mate", &[]);
    mate.git(&["switch", "-qc", "feature"]);
    origin.write("queue.py", "def drain_queue():\n    pass\n");
    keep_sockets_longer(&origin);
    let ids = [
        origin.store("Call drain_queue before shutdown.", &["--cite", "queue.py:1"]),
        origin.store("IDLE_SECONDS is 120.", &["--cite", "pool.py:3"]),
    ];
    publish(&origin);

    mate.git(&["fetch", "-q"]);
    for id in &ids {
        assert!(outlook(&mate, id).starts_with("unknown: it is newer than this checkout"));
        mate.run(&["validate", id, "--repin"]);
    }
    mate.ok(&["health", "--fail-on", "doubtful"]);
    assert_eq!(mate.json(&["due"])["results"].as_array().unwrap().len(), 0);

    mate.git(&["merge", "-q", "origin/main"]);
    for id in &ids {
        assert_eq!(column(&mate.json(&["show", id])["citations"], "state"), ["intact"]);
    }
    mate.git(&["rm", "-q", "queue.py"]);
    assert_eq!(mate.json(&["show", &ids[0]])["outlook"], "outdated");
}

#[test]
fn a_hotfix_is_blamed_for_what_it_breaks_and_not_for_a_correction_on_main() {
    let origin = with_pool();
    let id = origin.store(IDLE, &["--cite", "pool.py:3"]);
    origin.store("Call `reap_idle` to free sockets.", &["--cite", "pool.py:6"]);
    publish(&origin);
    origin.git(&["branch", "release"]);
    keep_sockets_longer(&origin);
    origin.ok(&["edit", &id, &IDLE.replace("45", "120"), "--repin"]);
    publish(&origin);

    let job = origin.cloned("job", &[]);
    job.git(&["switch", "-qc", "hotfix", "origin/release"]);
    job.write("other.txt", "fix\n");
    job.commit();
    let gate = ["health", "--since", "origin/release", "--fail-on", "outdated"];
    job.ok(&gate);
    job.write("pool.py", job.read("pool.py").replace("def reap_idle", "def drop_old"));
    job.commit();
    job.run(&gate).exits(1);
}

/// The first claim is true, and the second is outdated.
fn with_claims() -> (Sandbox, String) {
    let repo = with_pool();
    repo.shell("mkdir lib tools; mv pool.py lib; echo true | tee tools/seed.sh tools/keep.sh");
    repo.write("AGENTS.md", "- Call `reap_idle` first.\n- Run `tools/seed.sh`.\n");
    repo.commit();
    let id = repo.store("Call `reap_idle` to free sockets.", &["--cite", "lib/pool.py:6"]);
    repo.write("lib/pool.py", repo.read("lib/pool.py") + "# more\n");
    repo.git(&["rm", "-q", "tools/seed.sh"]);
    publish(&repo);
    (repo, id)
}

#[test]
fn code_outside_a_sparse_checkout_is_not_gone() {
    let (repo, id) = with_claims();
    let fresh = repo.cloned("part", &["--sparse"]);
    for sparse in [&repo, &fresh] {
        sparse.git(&["sparse-checkout", "set", "tools"]);
        assert_eq!(
            (outdated_claims(sparse), &*outlook(sparse, &id)),
            (vec!["2".into()], "unknown: lib/pool.py: it is outside this sparse checkout")
        );
    }
}

#[test]
fn code_that_is_tracked_though_ignored_is_not_gone() {
    let (repo, id) = with_claims();
    repo.write(".git/info/exclude", "lib/\nAGENTS.md\n");
    assert_eq!((outdated_claims(&repo), &*outlook(&repo, &id)), (vec!["2".into()], "unaffected"));
}

#[test]
fn code_that_has_moved_into_a_submodule_is_not_gone() {
    let (repo, id) = with_claims();
    repo.git(&["config", "--global", "protocol.file.allow", "always"]);
    let split = "cp -R lib ../lib; git -C ../lib init -q; git -C ../lib add .; git -C ../lib commit -qm Start
                 git rm -qr lib; git submodule -q add ../lib vendor/pools";
    repo.shell(split).exits(0);
    repo.commit();
    for clone in [&repo, &repo.cloned("without", &[])] {
        assert_eq!(outdated_claims(clone), ["2"]);
        assert_ne!(clone.json(&["show", &id])["outlook"], "outdated");
    }
}

#[test]
fn a_pointer_of_lfs_is_not_changed_code() {
    let repo = Sandbox::new();
    repo.write("model.json", "{\n \"max_batch_size\": 45\n}\n");
    repo.commit();
    let id = repo.store("max_batch_size is 45.", &["--cite", "model.json:2"]);
    let oid = "0".repeat(64);
    let pointer =
        format!("version https://git-lfs.github.com/spec/v1\noid sha256:{oid}\nsize 26\n");
    repo.write("model.json", pointer);
    assert!(outlook(&repo, &id).starts_with("unknown: model.json: it is a Git LFS pointer"));
}

#[test]
fn ones_own_note_about_code_on_another_branch_is_not_outdated_on_main() {
    let repo = with_pool();
    repo.git(&["switch", "-qc", "feature"]);
    repo.write("cache.py", "def warm_cache():\n    return 9\n");
    let new = repo.store("`warm_cache` returns 9.", &["--cite", "cache.py:1-2"]);
    let old = repo.store(IDLE, &["--cite", "pool.py:3"]);
    publish(&repo);
    repo.git(&["switch", "-q", "main"]);
    assert!(outlook(&repo, &new).ends_with("has yet to merge its code from feature"));
    repo.ok(&["health", "--fail-on", "doubtful"]);
    keep_sockets_longer(&repo);
    assert_eq!(repo.json(&["show", &old])["outlook"], "outdated");
    repo.git(&["branch", "-qD", "feature"]);
    assert_eq!(repo.json(&["show", &new])["outlook"], "outdated");
}

#[test]
fn a_submodule_that_a_pull_has_left_behind_makes_nothing_outdated() {
    let repo = with_pool();
    repo.git(&["config", "--global", "protocol.file.allow", "always"]);
    let start = "git init -q ../lib; echo 'LIMIT = 7' > ../lib/l.py; git -C ../lib add .
                 git -C ../lib commit -qm Start; git submodule -q add ../lib lib";
    repo.shell(start).exits(0);
    repo.commit();
    let mate = repo.cloned("mate", &["--recurse-submodules"]);
    let grow = "echo 'def drain_queue(): pass' >> ../lib/l.py; git -C ../lib commit -qam More
                git -C lib pull -q; git add lib";
    repo.shell(grow).exits(0);
    let id = repo.store("Call `drain_queue` first.", &["--cite", "lib/l.py:2"]);
    publish(&repo);
    mate.git(&["pull", "-q", "--no-recurse-submodules"]);
    assert!(outlook(&mate, &id).ends_with("run `git submodule update`"));
    mate.git(&["submodule", "-q", "update"]);
    assert_eq!(column(&mate.json(&["show", &id])["citations"], "state"), ["intact"]);
    mate.write("lib/l.py", "LIMIT = 7\n");
    assert_eq!(column(&mate.json(&["show", &id])["citations"], "state"), ["missing"]);
}
