//! Files that git changes on their way in, with a stand-in filter and with real git-crypt and git-lfs.

use crate::disclosure::{assert_shares_all_but_the_mark, reports};
use crate::node::{on_the_path, skip};
use crate::outlook::outlook;
use crate::sandbox::{Sandbox, column};
use crate::sync::{publish, statements};

/// Stands in for a filter that encrypts.
pub fn set_up_seal(repo: &Sandbox) {
    repo.git(&["config", "--global", "filter.seal.clean", "base64"]);
    repo.git(&["config", "--global", "filter.seal.smudge", "base64 -d"]);
}

fn is_installed(program: &str) -> bool {
    on_the_path(program).is_some() || skip(program, "it is not on the PATH")
}

/// Returns the memory that cites a sealed file.
fn assert_sealed_text_stays_here(repo: &Sandbox, filter: &str) -> String {
    repo.write(".gitattributes", format!("deals/** filter={filter}\n"));
    repo.write("deals/terms.py", "BILLING_HOST = \"zebra7.example\"\nDISCOUNT = 4517  # zebra\n");
    repo.write("deals/README.md", "Zebra pays by `charge`, in `old.py`.\n");
    repo.write("deals/notes.md", "# Terms\n\n- Zebra pays late.\n");
    repo.write("old.py", "def charge():\n    return connect(BILLING_HOST)\n");
    repo.write("app.py", "def bill():\n    return connect(BILLING_HOST)\n");
    repo.write("README.md", "Charges go to `BILLING_HOST`. `DISCOUNT` is 4517.\n");
    repo.commit();
    repo.store(
        "Charges go to `BILLING_HOST`, which is slow on Mondays.",
        &["--cite", "app.py:1-2"],
    );
    let id = repo.store("DISCOUNT is 4517.", &["--cite", "deals/terms.py:2"]);
    repo.store("The terms are in one file.", &["--cite", "deals/terms.py"]);
    repo.ok(&["import", "deals/notes.md"]);
    assert_shares_all_but_the_mark(repo, "Mondays");
    repo.commit();

    repo.write("deals/terms.py", "BILLING_HOST = \"zebra9.example\"\nDISCOUNT = 9931  # zebra\n");
    repo.git(&["rm", "-q", "old.py"]);
    assert_eq!(outlook(repo, &id), "outdated: DISCOUNT is now 9931, not 4517");
    let reports = reports(repo).to_lowercase();
    assert!(!reports.contains("zebra") && !reports.contains("9931"), "{reports}");
    repo.git(&["reset", "-q", "--hard"]);
    id
}

#[test]
fn what_a_filter_seals_is_in_no_log_and_no_report() {
    let repo = Sandbox::new();
    set_up_seal(&repo);
    assert_sealed_text_stays_here(&repo, "seal");
}

#[test]
fn a_file_that_comes_under_a_filter_before_the_sync_stays_here() {
    let repo = Sandbox::new();
    set_up_seal(&repo);
    repo.commit();
    repo.write("terms.py", "DISCOUNT = 4517  # zebra\n");
    repo.store("The discount is capped.", &["--cite", "terms.py:1"]);
    repo.write(".gitattributes", "terms.py filter=seal\n");
    assert_shares_all_but_the_mark(&repo, "capped");
}

#[test]
fn git_crypt_keeps_its_files_from_the_log_and_a_locked_clone_blames_nothing() {
    if !is_installed("git-crypt") {
        return;
    }
    let repo = Sandbox::new();
    repo.git(&["crypt", "init"]);
    assert_sealed_text_stays_here(&repo, "git-crypt");
    let locked = repo.cloned("locked", &[]);
    locked.ok(&["health", "--fail-on", "doubtful"]);
    locked.run(&["check", "--doubtful"]).exits(0).says("deals/README.md was not checked");
    locked.run(&["check", "deals/README.md"]).exits(2);
}

#[test]
fn a_log_that_git_crypt_seals_stays_sealed_and_is_read_by_those_who_have_the_key() {
    if !is_installed("git-crypt") {
        return;
    }
    let repo = Sandbox::new();
    repo.git(&["crypt", "init"]);
    repo.git(&["crypt", "export-key", "../key"]);
    repo.write(".gitattributes", ".engmem/** filter=git-crypt\n");
    repo.store("Zebra pays late.", &[]);
    publish(&repo);
    repo.shell("git log -p --text | grep -a Zebra").exits(1);
    repo.assert_sound();

    let mate = repo.cloned("mate", &[]);
    mate.run(&["health"]).exits(2);
    mate.git(&["crypt", "unlock", "../key"]);
    assert_eq!(column(&mate.json(&["list"])["results"], "statement"), ["Zebra pays late."]);
    mate.ok(&["health"]);
}

fn with_lfs_for_json() -> Sandbox {
    let repo = Sandbox::new();
    repo.git(&["lfs", "install"]);
    repo.git(&["lfs", "track", "*.json"]);
    repo
}

#[test]
fn git_lfs_leaves_the_log_alone_and_its_pointers_are_not_changed_code() {
    if !is_installed("git-lfs") {
        return;
    }
    let repo = with_lfs_for_json();
    repo.write("model.json", "{\n \"max_batch_size\": 45\n}\n");
    repo.write("README.md", "`max_batch_size` is 45.\n");
    repo.commit();
    let id =
        repo.store("max_batch_size is 45.", &["--cite", "model.json:2", "--cite", "model.json"]);
    publish(&repo);
    assert_eq!(repo.git(&["lfs", "ls-files", "--name-only"]), "model.json");

    let mate = repo.with("GIT_LFS_SKIP_SMUDGE", "1").cloned("mate", &[]);
    assert_eq!(statements(&mate), ["max_batch_size is 45."]);
    repo.write("model.json", mate.read("model.json"));
    for clone in [&mate, &repo] {
        assert!(clone.read("model.json").starts_with("version https://"));
        assert_eq!(clone.json(&["show", &id])["outlook"], "unknown");
        clone.ok(&["check", "--doubtful"]);
    }
}

#[test]
fn a_log_that_went_into_lfs_comes_out_with_the_next_sync() {
    if !is_installed("git-lfs") {
        return;
    }
    let repo = Sandbox::new();
    repo.store("Amounts are whole cents.", &[]);
    repo.ok(&["sync"]);
    repo.git(&["lfs", "install"]);
    repo.git(&["lfs", "track", "*.json"]);
    repo.commit();
    let without_content = repo.with("GIT_LFS_SKIP_SMUDGE", "1");
    without_content.cloned("early", &[]).run(&["health"]).exits(2);

    repo.run(&["sync"]).exits(1).says("commit .engmem/log/.gitattributes");
    repo.commit();
    assert_eq!(repo.git(&["lfs", "ls-files"]), "");
    let mate = without_content.cloned("mate", &[]);
    assert_eq!(statements(&mate), ["Amounts are whole cents."]);
    [repo, mate].iter().for_each(Sandbox::assert_sound);
}
