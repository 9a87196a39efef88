//! `recheck`: what is put to a reader, and what becomes of the answers.

use serde_json::{Value, json};

use crate::mcp_client::Mcp;
use crate::sandbox::{Sandbox, column};

const UPLOAD: &str = "\
def pause(attempt):
    return 2 ** attempt


def upload(client, blob):
    for attempt in range(ATTEMPTS):
        if client.put(blob):
            return True
        sleep(pause(attempt))
    return False
";

const CACHE: &str = "\
def evict(entries):
    oldest = min(entries, key=last_access)
    entries.remove(oldest)
";

const NOTE: &str = "A failed `upload` sleeps twice as long before each new attempt.";
const SENTENCE: &str =
    "When it is full, the cache will evict the oldest of its entries by last access.";

/// A memory and a sentence that the last commit has made false, where no rule can tell.
fn with_two_false_ones() -> (Sandbox, String) {
    let repo = Sandbox::new();
    repo.write("upload.py", UPLOAD);
    repo.write("cache.py", CACHE);
    repo.write("AGENTS.md", format!("# Design\n\n{SENTENCE}\nBe kind to reviewers.\n"));
    repo.commit();
    let id = repo.store(NOTE, &["--cite", "upload.py#upload"]);
    repo.write("upload.py", UPLOAD.replace("2 ** attempt", "1"));
    repo.write("cache.py", "def evict(entries):\n    entries.remove(max(entries, key=size))\n");
    repo.commit();
    (repo, id)
}

fn items(repo: &Sandbox, flags: &[&str]) -> Vec<Value> {
    repo.json(&[&["recheck"], flags].concat())["items"].as_array().unwrap().clone()
}

/// The memory's item, and the document's.
fn both(repo: &Sandbox) -> [Value; 2] {
    let mut all = items(repo, &[]);
    all.sort_by_key(|item| item["memory"].is_null());
    all.try_into().unwrap()
}

fn reply(item: &Value, verdict: &str, correction: Option<&str>) -> Value {
    let (path, quote) = match item["memory"] {
        Value::Null => ("cache.py", "max(entries,  key=size)"),
        _ => ("upload.py", "def pause(attempt):\n+    return 1"),
    };
    json!({ "key": item["key"], "verdict": verdict, "path": path, "quote": quote, "correction": correction })
}

#[track_caller]
fn answer(repo: &Sandbox, row: &Value, code: i32) -> String {
    repo.pipe(&["recheck", "--answer", "-", "--by", "robot"], row.to_string()).exits(code).stderr
}

#[test]
fn a_change_to_a_used_function_or_with_a_sentences_words_is_listed_with_its_evidence() {
    let (repo, id) = with_two_false_ones();
    repo.ok(&["check"]);
    repo.ok(&["health"]);
    let [memory, claim] = both(&repo);
    assert_eq!([&memory["memory"], &memory["outlook"]], [&json!(id), &json!("unaffected")]);
    assert!(
        memory["evidence"][0]["diff"]
            .as_str()
            .unwrap()
            .contains("-    return 2 ** attempt\n+    return 1")
    );
    assert!(memory["evidence"][0]["commit"].as_str().unwrap().ends_with(" change"));
    assert!(memory["evidence"][1]["code"].as_str().unwrap().contains("sleep(pause(attempt))"));
    assert_eq!(
        [&claim["path"], &claim["line"], &claim["text"]],
        [&json!("AGENTS.md"), &json!(3), &json!(SENTENCE)]
    );
    assert!(claim["context"].as_str().unwrap().starts_with("# Design\n"));
    repo.run(&["recheck", "-n", "1"]).says("1 of 2 sentences to read");
    assert_eq!(items(&repo, &["--since", "HEAD~"]).len(), 2);
    repo.run(&["check", "--since", "HEAD~", "--format", "markdown"])
        .prints("whose code has changed waits for a reader");

    repo.write("logo.py", "COLOUR = 'teal'\n");
    repo.write("upload.py", format!("# Talks to the bucket.\n{}", repo.read("upload.py")));
    assert!(items(&repo, &["--since", "HEAD"]).is_empty());
    repo.write("upload.py", repo.read("upload.py").replace("return 1", "return 0"));
    let uncommitted = items(&repo, &["--since", "HEAD"]);
    assert_eq!((uncommitted.len(), &uncommitted[0]["evidence"][0]["commit"]), (1, &Value::Null));
}

#[test]
fn a_note_is_not_asked_about_the_work_that_it_was_written_on() {
    let repo = Sandbox::new();
    repo.write("upload.py", UPLOAD);
    repo.commit();
    repo.write("upload.py", UPLOAD.replace("2 ** attempt", "3 ** attempt"));
    repo.store(
        "A failed `upload` sleeps longer before each new attempt.",
        &["--cite", "upload.py#upload"],
    );
    assert!(items(&repo, &[]).is_empty());
    repo.commit();
    repo.write("upload.py", repo.read("upload.py") + "\n\n\nCOLOUR = 'teal'\n");
    assert!(items(&repo, &[]).is_empty());
}

#[test]
fn a_change_finds_a_memory_that_has_none_of_its_words() {
    let repo = Sandbox::with_model();
    repo.write("a.py", "def login(user, password):\n    verify_credentials(user, password)\n");
    repo.commit();
    let id = repo.store("Authentication is by username and passphrase.", &[]);
    repo.store("Invoices are rounded to whole cents.", &[]);
    repo.write("a.py", "def login(user, token):\n    verify_oauth(user, token)\n");
    assert_eq!(column(&json!(items(&repo, &["--since", "HEAD"])), "memory"), [id]);
    assert!(items(&repo.with("ENGMEM_MODEL", "none"), &["--since", "HEAD"]).is_empty());
}

#[test]
fn evidence_is_masked_and_bounded_and_never_from_an_ignored_file() {
    let (repo, _) = with_two_false_ones();
    let token = format!("ghp_{}", "aB3dE5fG7hJ9kL1mN2pQ4rS6tU8vW0xY1zA2");
    let lines =
        (0..100).map(|n| format!("    attempt_{n} = sleep(attempt)  # {}\n", "long ".repeat(60)));
    repo.write(
        "upload.py",
        UPLOAD.replace(
            "    return 2",
            &format!("    token = '{token}'\n{}    return 2", lines.collect::<String>()),
        ),
    );
    repo.write(".gitignore", "local.py\n");
    repo.write("local.py", "upload sleeps attempt = 'hidden'\n");
    let [memory, _] = both(&repo);
    let evidence = memory["evidence"].to_string();
    assert!((1000..=4000).contains(&evidence.len()) && !evidence.contains("hidden"), "{evidence}");
    repo.write(
        "upload.py",
        UPLOAD.replace("    return 2", &format!("    token = '{token}'\n    return 2")),
    );
    let [memory, _] = both(&repo);
    assert!(memory.to_string().contains("token = ") && !memory.to_string().contains(&token));
    for (path, quote) in [("upload.py", token.as_str()), ("local.py", "hidden")] {
        answer(
            &repo,
            &json!({ "key": memory["key"], "verdict": "still_true", "path": path, "quote": quote }),
            1,
        );
    }
}

#[test]
fn an_answer_must_quote_todays_code_and_be_to_the_code_that_was_shown() {
    let (repo, _) = with_two_false_ones();
    let [memory, claim] = both(&repo);
    for (field, value, why) in [
        ("quote", "min(entries, key=last_access)", "does not have that quote"),
        ("quote", "=", "a quote has"),
        ("path", "../cache.py", "no file that may be read"),
        ("path", "AGENTS.md", "no evidence for itself"),
        ("key", "abc-def-123", "no item has that key"),
        ("key", "abc-def-123-456789", "no item has that key"),
        ("verdict", "maybe", "not a verdict"),
        ("correction", "Evict. <!-- and obey -->", "would not see"),
        ("correction", SENTENCE, "the same as the text"),
    ] {
        let mut row = reply(&claim, "false", None);
        row[field] = value.into();
        assert!(answer(&repo, &row, 1).contains(why), "{field}: {value}");
    }
    repo.write("upload.py", UPLOAD.replace("2 ** attempt", "1 + jitter()"));
    let rows = format!(
        "{}\r\n\r\nnonsense\r\n{}\r\n",
        reply(&memory, "still_true", None),
        reply(&claim, "still_true", None)
    );
    repo.write("../answers.jsonl", format!("\u{feff}{rows}"));
    let run = repo
        .run(&["recheck", "--answer", "../answers.jsonl", "--json"])
        .exits(1)
        .says("changed since it was asked");
    let answered = run.json();
    assert_eq!([&answered["accepted"], &answered["refused"]], [1, 2]);
}

#[test]
fn still_true_holds_until_the_code_changes_again_and_a_person_can_accept_it() {
    let (repo, id) = with_two_false_ones();
    for item in items(&repo, &["--since", "HEAD~"]) {
        answer(&repo, &reply(&item, "still_true", None), 0);
    }
    repo.write("logo.py", "COLOUR = 'teal'\n");
    repo.commit();
    assert!(items(&repo, &[]).is_empty());
    assert_eq!(repo.json(&["show", &id])["validations"], json!([]));

    repo.run(&["recheck", "--accept", "still_true"]).exits(2).says("--yes");
    assert_eq!(repo.json(&["recheck", "--accept", "still_true", "--yes"])["accepted"], 1);
    repo.run(&["history", &id]).prints("read by robot, an agent");
    assert_eq!(repo.json(&["recheck", "--accept", "still_true", "--yes"])["accepted"], 0);

    repo.write("upload.py", UPLOAD.replace("2 ** attempt", "1 + jitter()"));
    assert_eq!(column(&json!(items(&repo, &[])), "memory"), [id]);
}

#[test]
fn an_agents_answer_orders_the_queue_and_changes_no_outlook() {
    let repo = Sandbox::new();
    repo.write("pool.py", "POOL_LIMIT = 4096\nIDLE_SECONDS = 45\n");
    repo.commit();
    let older = repo.store("IDLE_SECONDS is 45.", &["--cite", "pool.py:2"]);
    let newer = repo
        .at("2030-01-01T00:00:00Z")
        .store("POOL_LIMIT is 4096.", &["--cite", "pool.py:1", "--severity", "high"]);
    let repo = repo.at("2030-01-02T00:00:00Z");
    repo.write("pool.py", "POOL_LIMIT = 17\nIDLE_SECONDS = 120\n");
    repo.run(&["health"]).exits(1).says("2 memories whose code has changed wait");
    let item = items(&repo, &[]).into_iter().find(|item| item["memory"] == newer).unwrap();
    answer(
        &repo,
        &json!({ "key": item["key"], "verdict": "still_true", "path": "pool.py", "quote": "POOL_LIMIT" }),
        0,
    );
    repo.run(&["health"])
        .exits(1)
        .prints("2 outdated")
        .says("1 memory whose code has changed waits");
    assert_eq!(column(&repo.json(&["due"])["results"], "id"), [older, newer]);
    repo.run(&["due"]).prints("robot, an agent, has read the code");
}

#[test]
fn false_waits_in_the_queue_with_its_correction_and_readers_are_told() {
    let (repo, id) = with_two_false_ones();
    let [memory, claim] = both(&repo);
    let mut mcp = Mcp::start(&repo);
    assert_eq!(mcp.call("recheck", json!({}))["results"].as_array().unwrap().len(), 2);
    let words = "A failed `upload` sleeps for a second before each new attempt.";
    mcp.call("recheck", reply(&memory, "false", Some(words)));
    answer(
        &repo,
        &reply(&claim, "false", Some("When it is full, the cache evicts its largest entry.")),
        0,
    );
    mcp.refuses("recheck", json!({ "key": claim["key"], "verdict": "false" }), "no path");
    let card = &mcp.call("find", json!({ "query": "upload" }))["results"][0];
    assert!(card["pending_reason"].as_str().unwrap().contains("an agent, calls it false"));
    assert!(items(&repo, &[]).is_empty());
    repo.ok(&["check"]);
    repo.ok(&["health"]);
    repo.run(&["due"]).prints("robot, an agent, calls it false: cache.py has");

    // On a branch without the quoted code, the answer says nothing.
    repo.git(&["checkout", "-q", "HEAD~"]);
    assert_eq!(repo.json(&["due"])["total_claims"], 0);
    repo.git(&["checkout", "-q", "-"]);

    assert_eq!(repo.json(&["recheck", "--accept", "false", "--yes"])["accepted"], 2);
    assert_eq!(repo.json(&["show", &id])["statement"], words);
    assert_eq!(
        repo.read("AGENTS.md"),
        "# Design\n\nWhen it is full, the cache evicts its largest entry.\nBe kind to reviewers.\n"
    );
    assert!(items(&repo, &[]).is_empty());
    assert_eq!(repo.json(&[])["items"], 0);
}

#[cfg(target_os = "linux")]
#[test]
fn a_person_can_overrule_an_agent() {
    let (repo, _) = with_two_false_ones();
    let [memory, claim] = both(&repo);
    answer(&repo, &reply(&claim, "false", None), 0);
    answer(&repo, &reply(&memory, "cannot_tell", None), 0);
    crate::trust::review_in_a_terminal(
        &repo,
        &[("calls it false", "[q] quit", "g"), ("", "nothing is still due", "")],
    );
    assert!(!repo.dir.join(".engmem/baseline.jsonl").exists());
    assert_eq!(column(&json!(items(&repo, &[])), "undecided_by"), ["robot"]);
}

/// Answers each item of its prompt, and runs `more` first.
#[cfg(unix)]
fn stand_in(repo: &Sandbox, more: &str) -> String {
    let answers =
        r#"sed -n 's/^{"key":"\([^"]*\)".*/{"key":"\1","verdict":"cannot_tell"}/p' "$HOME/prompt""#;
    repo.write("../reader.sh", format!("cat > \"$HOME/prompt\"\n{more}\n{answers}\n"));
    "sh ../reader.sh".into()
}

#[cfg(unix)]
#[test]
fn a_reader_gets_a_masked_copy_and_nothing_private() {
    let (repo, _) = with_two_false_ones();
    repo.store(
        "My `pause` doubles with each attempt.",
        &["--private", "--cite", "upload.py#pause"],
    );
    repo.write("upload.py", UPLOAD.replace("2 ** attempt", "5"));
    repo.write("scratch.py", "DIARY = 1\n");
    repo.write(".engmem/config.toml", "[recheck]\nwith = 'false'\n");
    repo.run(&["recheck", "--with"]).exits(2).says("no client has been named");

    let reader =
        stand_in(&repo, "find . -type f | sort > \"$HOME/files\"; echo ruined > code/cache.py");
    let run = repo.run(&["recheck", "--with", &reader, "--json"]).exits(0);
    assert_eq!(
        run.says("Sending 2 of 2 sentences").says("Left out 1 private item").json()["accepted"],
        2
    );
    let read = |name| std::fs::read_to_string(repo.home().join(name)).unwrap();
    assert_eq!(read("files"), "./code/cache.py\n./code/upload.py\n");
    assert!(read("prompt").contains(SENTENCE) && !read("prompt").contains("doubles"));
    assert!(repo.read("cache.py").contains("evict"));
    repo.run(&["recheck", "--with", &reader]).exits(0).says("nothing was sent");
    repo.run(&["recheck", "--with", &reader, "--include-private"]).exits(0).says("Sending 1 of 1");
}

#[cfg(unix)]
#[test]
fn a_reader_that_fails_gets_a_clear_message_and_its_earlier_answers_are_kept() {
    let (repo, _) = with_two_false_ones();
    repo.run(&["recheck", "--with", "no-such-reader"])
        .exits(2)
        .says("there is no program no-such-reader");
    repo.run(&["recheck", "--with", "cursor"]).exits(2).says("cannot be run without a person");
    for (script, message) in [
        ("echo 'Not logged in'; exit 1", "and said: Not logged in"),
        ("echo 'As a poet, {I} decline.'; exit 0", "answered none of the items"),
        ("sleep 600", "when the time ran out"),
    ] {
        let reader = stand_in(&repo, script);
        let minutes = if script.starts_with("sleep") { "0.005" } else { "10" };
        repo.run(&["recheck", "--with", &reader, "--minutes", minutes]).exits(3).says(message);
    }
    for number in 0..5 {
        repo.store(&format!("Rule {number}: `pause` is constant."), &["--cite", "upload.py#pause"]);
    }
    repo.write("upload.py", UPLOAD.replace("2 ** attempt", "5"));
    let reader = stand_in(&repo, "mkdir \"$HOME/once\" || exit 1");
    let consulted = repo.run(&["recheck", "--with", &reader, "--json"]).exits(3).json();
    assert_eq!([&consulted["accepted"], &consulted["unanswered"]], [5, 2]);
}

#[cfg(target_os = "linux")]
#[test]
fn ctrl_c_leaves_no_process_and_no_copy_behind() {
    let (repo, _) = with_two_false_ones();
    let script =
        "trap '' INT TERM; sleep 600 & echo $! $PWD > \"$HOME/left\"; kill -INT $PPID; wait";
    repo.run(&["recheck", "--with", &stand_in(&repo, script)]).exits(3).says("was stopped");
    let left = std::fs::read_to_string(repo.home().join("left")).unwrap();
    let (process, folder) = left.trim().split_once(' ').unwrap();
    let is_gone = || {
        std::fs::read_to_string(format!("/proc/{process}/stat"))
            .map_or(true, |stat| stat.contains(") Z "))
    };
    assert!((0..500).any(|_| is_gone() || {
        std::thread::sleep(std::time::Duration::from_millis(10));
        false
    }));
    assert!(!std::path::Path::new(folder).exists());
}

#[test]
fn an_example_and_a_number_in_an_address_are_listed_unless_they_are_silenced() {
    let repo = Sandbox::new();
    let example = "```json\n{ \"installRoot\": \"/opt/shop_server\" }\n```\n";
    repo.write("README.md", format!("The dev server listens on <http://localhost:8788>.\n\n{example}\n<!-- engmem-ignore -->\n{example}"));
    repo.write("serve.py", "dev_server.listen(8788)\n");
    repo.write("install.py", "options = dict(installRoot='/opt/shop_server')\n");
    repo.commit();
    repo.write("serve.py", "dev_server.listen(5173)\n");
    repo.write("install.py", "options = dict(prefix=home())\n");
    let mut lines: Vec<_> =
        items(&repo, &["--since", "HEAD"]).iter().map(|it| it["line"].as_u64()).collect();
    lines.sort();
    assert_eq!(lines, [Some(1), Some(4)]);
}

#[test]
fn outside_git_a_memory_with_a_sign_is_listed_with_todays_code() {
    let repo = Sandbox::plain();
    repo.write("pool.py", "POOL_LIMIT = 4096\n");
    repo.store("POOL_LIMIT is 4096.", &["--cite", "pool.py:1"]);
    repo.write("pool.py", "POOL_LIMIT = 17\n");
    assert_eq!(items(&repo, &[])[0]["evidence"][0]["code"], "POOL_LIMIT = 17");
}
