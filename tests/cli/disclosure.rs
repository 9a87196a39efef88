//! A teammate is told nothing that git would not tell them.

use std::fs;

use serde_json::{Value, json};
use sha2::{Digest, Sha256};

use crate::sandbox::{Sandbox, column};
use crate::sync::{log_text, publish, statements};

/// Stands in all text that must stay here.
const MARK: &str = "zebra";

/// What the team would get after a `sync`, in the log or in a shared export.
#[track_caller]
pub fn outgoing(repo: &Sandbox) -> String {
    let export = repo.ok(&["export", "--shared-only"]);
    repo.ok(&["sync"]);
    export + &log_text(repo) + &repo.ok(&["export", "--shared-only"])
}

#[track_caller]
pub fn assert_shares_all_but_the_mark(repo: &Sandbox, words: &str) {
    let text = outgoing(repo);
    assert!(text.contains(words) && !text.to_lowercase().contains(MARK), "{text}");
}

/// Every report of `check` and `health` that is made to be posted.
pub fn reports(repo: &Sandbox) -> String {
    let check = ["text", "markdown", "github", "sarif", "json"]
        .map(|format| repo.run(&["check", "--doubtful", "--format", format]).stdout);
    let health = ["text", "markdown", "github", "json"]
        .map(|format| repo.run(&["health", "--shared-only", "--format", format]).stdout);
    check.concat() + &health.concat()
}

fn with_settings() -> Sandbox {
    let repo = Sandbox::new();
    repo.write("conf.py", "UPLOAD_HOST = \"localhost\"\nUPLOAD_RETRIES = 3\n");
    repo.write("app.py", "def upload():\n    return send(UPLOAD_HOST)\n");
    repo.commit();
    repo
}

fn citation_states(repo: &Sandbox, id: &str) -> Vec<String> {
    column(&repo.json(&["show", id])["citations"], "state")
}

#[test]
fn a_local_edit_is_not_shared_because_it_was_picked_as_a_ground() {
    for is_reverted in [false, true] {
        let repo = with_settings();
        repo.write("conf.py", repo.read("conf.py").replace("localhost", "zebra.example"));
        let id = repo.store("UPLOAD_HOST must be set before the worker starts.", &[]);
        repo.store("`UPLOAD_HOST` is read on each upload.", &["--cite", "app.py:1-2"]);
        repo.ok(&["validate", &id]);
        assert!(repo.files_hold(MARK));
        if is_reverted {
            repo.git(&["checkout", "-q", "conf.py"]);
        }
        assert_shares_all_but_the_mark(&repo, "worker starts");
    }
}

#[test]
fn a_ground_follows_once_git_holds_its_line() {
    let repo = with_settings();
    repo.write("conf.py", repo.read("conf.py").replace("3", "5"));
    let id = repo.store("UPLOAD_RETRIES is 5.", &[]);
    publish(&repo);
    publish(&repo);
    let mate = repo.cloned("mate", &[]);
    mate.write("conf.py", mate.read("conf.py").replace("5", "7"));
    assert_eq!(mate.json(&["show", &id])["outlook"], "outdated");
}

#[test]
fn code_and_the_note_that_cites_it_go_in_one_commit() {
    let repo = with_settings();
    repo.write("conf.py", repo.read("conf.py").replace("3", "5"));
    repo.write("queue.py", "DRAIN_SECONDS = 20\n");
    let edited = repo.store("UPLOAD_RETRIES is 5.", &["--cite", "conf.py:2"]);
    let new = repo.store("DRAIN_SECONDS is 20.", &["--cite", "queue.py:1"]);
    assert_eq!(repo.json(&["sync"])["kept_back"], json!([]));
    repo.commit();
    assert_eq!(repo.json(&["sync"])["written"], json!([]));
    assert_eq!(repo.sql("SELECT count(*) FROM memory_events WHERE kind = 'created'"), 2);

    let mate = repo.cloned("mate", &[]);
    for id in [&edited, &new] {
        assert!([&repo, &mate].iter().all(|clone| citation_states(clone, id) == ["intact"]));
    }
    mate.write("conf.py", mate.read("conf.py").replace("5", "7"));
    mate.write("queue.py", "DRAIN_SECONDS = 90\n");
    for id in [&edited, &new] {
        assert_eq!(mate.json(&["show", id])["outlook"], "outdated");
    }
    assert!(mate.ok(&["doctor"]).contains("no code or note that git keeps from the team"));
}

#[test]
fn what_git_ignores_by_any_rule_stays_here() {
    let ways = [
        r#"printf '%s\n' CLAUDE.md mine.py > ~/'my rules'; git config core.excludesFile ~/'my rules'"#,
        r#"printf '%s\n' CLAUDE.md mine.py > ~/rules; git config -f ~/more core.excludesFile ~/rules
           git config --global include.path ~/more"#,
        r#"printf '%s\n' CLAUDE.md mine.py > ~/rules; git config -f ~/more core.excludesFile ~/rules
           git config --global 'includeIf.gitdir:**/my repo/.path' ~/more"#,
        r#"git config core.ignoreCase true; printf '%s\n' claude.md MINE.PY > .git/info/exclude"#,
    ];
    for way in ways {
        let repo = with_settings();
        repo.shell(way).exits(0);
        repo.write("CLAUDE.md", "# Mine\n\n- I deploy past the zebra reviewer.\n");
        repo.write("mine.py", "DEPLOY_HOST = 'zebra.example'\n");
        repo.ok(&["import", "CLAUDE.md"]);
        repo.store("`DEPLOY_HOST` is slow on Mondays.", &[]);
        repo.run(&["store", "It is set by hand.", "--cite", "mine.py:1"]);
        assert_shares_all_but_the_mark(&repo, "Mondays");
    }
}

fn short_digest(text: &str) -> String {
    Sha256::digest(text).iter().take(4).map(|byte| format!("{byte:02x}")).collect()
}

#[test]
fn no_digest_lets_a_reader_test_a_guess_at_an_uncommitted_password() {
    let outgoing_with = |password: &str| {
        let repo = Sandbox::new();
        repo.write("settings.py", "DB_PASSWORD = \"changeme\"\nWORKERS = 4\n");
        repo.commit();
        repo.write("settings.py", repo.read("settings.py").replace("changeme", password));
        repo.write("local.py", format!("LOCAL_PASSWORD = \"{password}\"\nTHREADS = 2\n"));
        for place in ["settings.py:1-2", "settings.py:2", "settings.py", "local.py:1-2", "local.py"]
        {
            repo.store(&format!("WORKERS is 4, says {place}."), &["--cite", place]);
        }
        let text = outgoing(&repo);
        assert!(!text.contains(&short_digest(password)), "{text}");
        let files = repo.git(&["ls-files", "--others", ".engmem/*.json"]);
        let mut code: Vec<_> = files
            .lines()
            .map(|file| {
                let mut content: Value = serde_json::from_str(&repo.read(file)).unwrap();
                (content["event"], content["sha256"]) = (Value::Null, Value::Null);
                // Two repositories differ in their commits' ids.
                content.to_string().replace(&repo.git(&["rev-parse", "HEAD"]), "")
            })
            .collect();
        code.sort();
        code
    };
    let code = outgoing_with("Winter2025y");
    assert!(code.iter().any(|pin| pin.contains("WORKERS = 4")));
    assert_eq!(code, outgoing_with("Summer2024x"));
}

#[test]
fn no_report_has_a_changed_password_or_its_digest() {
    let repo = Sandbox::new();
    repo.write("settings.py", "DB_PASSWORD = \"changeme\"\n");
    repo.write("README.md", "The default `DB_PASSWORD` is `changeme`.\n");
    repo.commit();
    repo.store("`DB_PASSWORD` is only a default.", &["--cite", "settings.py:1"]);
    repo.write("settings.py", "DB_PASSWORD = \"Winter2026!pw\"\n");
    repo.run(&["check"]).exits(1);
    let reports = reports(&repo);
    assert!(!reports.contains("Winter2026") && !reports.contains(&short_digest("Winter2026!pw")));
}

#[test]
fn what_was_taken_back_before_the_first_sync_stays_here() {
    let repo = with_settings();
    repo.write("customer.py", "CUSTOMER = 'zebra'\n");
    let flags = ["--tags", "zebra,outage", "--cite", "customer.py:1", "--cite", "conf.py:2"];
    let id = repo.store("The outage at Zebra came from retries.", &flags);
    let later = repo.at("2026-01-02");
    later.ok(&["validate", &id, "--note", "Zebra confirmed it."]);
    later.ok(&["edit", &id, "An outage came from retries.", "--remove-tags", "zebra"]);
    later.ok(&["remove-citation", &id, "customer.py:1"]);
    let other = later.store("Retries back off.", &[]);
    later.ok(&["link", &other, "related", &id]);
    fs::remove_file(repo.dir.join("customer.py")).unwrap();
    let (shown, story) = (later.ok(&["show", &id]), later.ok(&["history", &id]));

    assert_shares_all_but_the_mark(&later, "An outage came");
    let remark = "  · it stays on this machine, and the team gets the memory as it was later\n";
    assert_eq!(shown, later.ok(&["show", &id]));
    let with_the_name =
        "SELECT kind, shared FROM memory_events WHERE payload LIKE '%Zebra%' ORDER BY 1";
    assert_eq!(later.rows(with_the_name), ["created|0", "validated|0"]);
    assert_eq!(story, later.ok(&["history", &id]).replace(remark, ""));
    assert!(later.ok(&["find", "outage", "--known-at", "2026-01-01T12:00:00Z"]).contains("Zebra"));
    later.commit();
    later.ok(&["rebuild"]);
    assert_eq!(later.json(&["sync"])["written"], json!([]));
    later.assert_sound();

    let theirs = later.cloned("mate", &[]).json(&["show", &id]);
    let ours = later.json(&["show", &id]);
    for key in ["statement", "tags", "citations", "links", "created_at", "revision"] {
        assert_eq!(theirs[key], ours[key], "{key}");
    }
}

#[test]
fn a_whole_export_of_a_restated_memory_leaks_nothing_from_where_it_is_imported() {
    let repo = with_settings();
    let id = repo.store("The outage at Zebra came from retries.", &[]);
    repo.ok(&["edit", &id, "An outage came from retries."]);
    repo.ok(&["sync"]);
    let other = Sandbox::new();
    other.pipe(&["import", "-"], repo.ok(&["export"])).exits(0);
    assert_eq!(statements(&other), ["An outage came from retries."]);
    assert!(other.ok(&["history", &id]).contains("Zebra"));
    assert_shares_all_but_the_mark(&other, "An outage came");
}

#[test]
fn a_wording_whose_file_was_thrown_away_uncommitted_is_not_written_again() {
    let repo = with_settings();
    let id = repo.store("The outage at Zebra came from retries.", &[]);
    repo.ok(&["sync"]);
    repo.git(&["clean", "-qfd"]);
    repo.ok(&["edit", &id, "An outage came from retries."]);
    repo.ok(&["sync"]);
    assert_shares_all_but_the_mark(&repo, "An outage came");
}

#[test]
fn what_a_killed_sync_left_cannot_be_committed_and_is_cleared_away() {
    let repo = with_settings();
    repo.import((0..300).map(|number| json!({ "text": format!("Lesson number {number}.") })));
    let strays = "find .engmem -type f ! -name '*.json' ! -name .gitattributes 2>/dev/null";
    let kill = format!(
        r#"for _ in $(seq 50); do
               "$ENGMEM" sync >/dev/null & pid=$!
               while kill -0 $pid && [ -z "$({strays})" ]; do :; done
               kill -9 $pid; wait $pid
               [ -n "$({strays})" ] && exit 0
               rm -rf .engmem
           done; exit 1"#
    );
    repo.shell(&kill).exits(0);
    let committable = repo.git(&["ls-files", "--others", "--exclude-standard"]);
    let is_of_the_log = |file: &str| file.ends_with(".json") || file.ends_with("/.gitattributes");
    assert!(committable.lines().all(is_of_the_log), "{committable}");
    repo.ok(&["sync"]);
    assert_eq!(repo.shell(strays).stdout, "");
}

#[test]
fn another_project_in_the_same_folder_is_not_given_the_backups() {
    let repo = with_settings();
    repo.store("Zebra's words.", &[]);
    repo.ok(&["backup"]);
    repo.shell("rm -rf .git ./*.py; git init -q -b main; echo other > b.txt").exits(0);
    repo.commit();
    assert!(!repo.run(&["list"]).exits(0).stderr.contains("restore"));
    repo.run(&["restore"]).exits(2).says("no backup");
    repo.store("Its own words.", &[]);
    assert_shares_all_but_the_mark(&repo, "own words");
}

#[test]
fn a_fresh_clone_in_the_same_folder_is_given_the_backups() {
    let origin = with_settings();
    let repo = origin.cloned("clone", &[]);
    repo.store("Never shared.", &["--private"]);
    repo.ok(&["backup"]);
    fs::remove_dir_all(&repo.dir).unwrap();
    let repo = origin.cloned("clone", &[]);
    repo.run(&["list"]).exits(0).says("engmem restore");
    repo.ok(&["restore"]);
    assert_eq!(statements(&repo), ["Never shared."]);
}

#[test]
fn forget_names_the_backups_of_a_clone_that_has_moved() {
    let repo = with_settings();
    let id = repo.store("Zebra's words.", &["--private"]);
    let backup = repo.json(&["backup"])["path"].as_str().unwrap().to_owned();
    let home = repo.cd("..");
    fs::rename(&repo.dir, home.dir.join("moved")).unwrap();
    let run = home.cd("moved").run(&["forget", "--yes", &id]).exits(0);
    assert!((run.stdout + &run.stderr).contains(backup.rsplit('/').next().unwrap()));
}

#[test]
fn an_export_or_an_audit_in_the_checkout_offers_git_only_what_is_for_the_team() {
    let repo = with_settings();
    repo.store("Amounts are whole cents.", &[]);
    repo.store("Zebra pays late.", &["--private"]);
    repo.store("A draft about Zebra.", &["--draft"]);
    let id = repo.store("The outage at Zebra came from retries.", &[]);
    repo.ok(&["edit", &id, "An outage came from retries."]);
    assert_eq!(repo.json(&["export", "--format", "markdown", "notes"])["ignored"], 3);
    repo.run(&["audit", "--out", "audit"]).exits(1);
    repo.commit();
    repo.shell("git log -p | grep -i zebra").exits(1);
    repo.shell("git grep 'whole cents'").exits(0);

    repo.shell("sed -i 's/^An outage came/One outage came/' notes/an-outage*").exits(0);
    assert_eq!(repo.json(&["import", "notes"])["updated"], 1);
    repo.git(&["add", "-f", "audit"]);
    repo.run(&["audit", "--out", "audit"]).exits(2).says("--shared-only");
}

#[test]
fn uncommitted_lines_that_were_pinned_anew_before_the_sync_stay_here() {
    for (command, path) in [("edit", "new.py"), ("validate", "new.py"), ("validate", "app.py")] {
        let repo = with_settings();
        repo.write(path, "def fetch_deal():\n    return \"/zebra\"\n");
        let id = repo.store("`fetch_deal` is slow.", &["--cite", &format!("{path}:1-2")]);
        repo.write(path, repo.read(path).replace(MARK, "api"));
        repo.ok(&[command, &id, "--repin"]);
        assert_shares_all_but_the_mark(&repo, "/api");
        repo.commit();
        assert_eq!(repo.json(&["sync"])["kept_back"], json!([]));
        for clone in [&repo, &repo.cloned("mate", &[])] {
            assert_eq!(citation_states(clone, &id), ["intact"]);
        }
    }
}

#[test]
fn sync_names_a_citation_whose_lines_changed_before_git_held_them() {
    let repo = with_settings();
    repo.write("new.py", "def fetch_deal():\n    return \"/zebra\"\n");
    let id = repo.store("The `fetch_deal` function is slow.", &[]);
    repo.write("new.py", repo.read("new.py").replace(MARK, "api"));
    repo.git(&["add", "new.py"]);
    assert!(repo.ok(&["sync"]).contains("re-pin"));
    repo.ok(&["validate", &id, "--repin"]);
    assert_shares_all_but_the_mark(&repo, "/api");
    assert_eq!(repo.json(&["sync"])["kept_back"], json!([]));
}
