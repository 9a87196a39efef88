//! The GitHub Action's scripts, against a stand-in for GitHub on loopback.

use std::io::{BufRead, BufReader, Read, Write};
use std::net::{TcpListener, TcpStream};
use std::sync::{Arc, Mutex};
use std::{fs, thread};

use serde_json::{Value, json};

use crate::node::path_with_engmem;
use crate::sandbox::{Run, Sandbox, project};

const BOT: &str = "github-actions[bot]";

/// A change that makes a memory and a sentence of AGENTS.md false, and the comments on it.
struct PullRequest {
    repo: Sandbox,
    comments: Arc<Mutex<Vec<Value>>>,
}

/// Only the token `writes` may change a comment. A comment's id is its position.
fn answer(stream: &TcpStream, comments: &mut Vec<Value>) -> (u16, Value) {
    let mut reader = BufReader::new(stream);
    let head: Vec<_> =
        (&mut reader).lines().map(Result::unwrap).take_while(|it| !it.is_empty()).collect();
    let length = head.iter().find_map(|line| line.strip_prefix("Content-Length: "));
    let mut body = vec![0; length.map_or(0, |it| it.parse().unwrap())];
    reader.read_exact(&mut body).unwrap();
    let body = serde_json::from_slice::<Value>(&body).unwrap_or_default()["body"].clone();
    let words: Vec<_> = head[0].split(' ').collect();
    let path = words[1].strip_prefix("/repos/acme/pools/issues/").unwrap();
    let last_number = || path.rsplit(['/', '=']).next().unwrap().parse::<usize>().unwrap();
    match words[0] {
        "GET" => return (200, json!(comments.chunks(100).nth(last_number() - 1).unwrap_or(&[]))),
        _ if !head.contains(&"Authorization: Bearer writes".into()) => return (403, json!({})),
        _ if body.as_str().unwrap().chars().count() > 65_536 => return (422, json!({})),
        "POST" => {
            comments.push(json!({ "id": comments.len(), "user": { "login": BOT }, "body": body }))
        }
        _ => comments[last_number()]["body"] = body,
    }
    (200, json!({}))
}

impl PullRequest {
    fn new() -> Self {
        let repo = Sandbox::new();
        repo.write("pool.py", "IDLE_SECONDS = 45\n");
        repo.write("tools/seed.sh", "echo seed\n");
        repo.write("AGENTS.md", "Run `tools/seed.sh` first.\n");
        repo.commit();
        repo.store("IDLE_SECONDS is 45.", &["--cite", "pool.py:1"]);
        repo.ok(&["sync"]);
        repo.commit();
        repo.git(&["switch", "-qc", "change"]);
        repo.write("pool.py", "IDLE_SECONDS = 120\n");
        repo.git(&["rm", "-q", "tools/seed.sh"]);
        repo.commit();

        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let repo =
            repo.with("GITHUB_API_URL", format!("http://{}", listener.local_addr().unwrap()));
        let comments = Arc::new(Mutex::new(Vec::new()));
        let kept = Arc::clone(&comments);
        thread::spawn(move || {
            for mut stream in listener.incoming().flatten() {
                let (status, body) = answer(&stream, &mut kept.lock().unwrap());
                write!(stream, "HTTP/1.1 {status} -\r\nConnection: close\r\n\r\n{body}").unwrap();
            }
        });
        Self { repo, comments }
    }

    /// Returns the step's summary too.
    fn report(&self, inputs: &[(&str, &str)]) -> (Run, String) {
        let summary = self.repo.home().join("summary");
        fs::write(&summary, "").unwrap();
        let mut command =
            self.repo.program(project("packaging/action/report.sh").to_str().unwrap());
        command.env("PATH", path_with_engmem()).env("GITHUB_STEP_SUMMARY", &summary).envs([
            ("no_proxy", "127.0.0.1"),
            ("GITHUB_REPOSITORY", "acme/pools"),
            ("PULL_REQUEST", "7"),
            ("COMMENT_AUTHOR", BOT),
            ("SINCE", "main"),
            ("FAIL_ON", "outdated"),
            ("TOKEN", "writes"),
        ]);
        let run = Run::of(command.envs(inputs.iter().copied()).output().unwrap());
        (run, fs::read_to_string(summary).unwrap())
    }

    fn own_comments(&self) -> Vec<String> {
        let comments = self.comments.lock().unwrap();
        let own = comments.iter().filter(|it| it["user"]["login"] == BOT);
        own.map(|it| it["body"].as_str().unwrap().to_owned()).collect()
    }
}

#[track_caller]
fn assert_has_both_findings(text: &str) {
    assert!(text.contains("is now 120") && text.contains("seed.sh"), "{text}");
}

#[test]
fn one_comment_is_kept_up_to_date_among_pages_of_others() {
    let pull = PullRequest::new();
    let imitation =
        |id| json!({ "id": id, "user": { "login": "other" }, "body": "<!-- MEMORY-HEALTH -->" });
    pull.comments.lock().unwrap().extend((0..150).map(imitation));
    for _ in 0..2 {
        let (run, summary) = pull.report(&[]);
        let annotations = run.exits(1).stdout;
        assert!(
            annotations.contains("file=AGENTS.md") && annotations.contains("file=pool.py"),
            "{annotations}"
        );
        assert_has_both_findings(&summary);
        assert_eq!(pull.own_comments().len(), 1);
        assert_has_both_findings(&pull.own_comments()[0]);
    }
    pull.report(&[("FAIL_ON", "never")]).0.exits(0);

    pull.repo.git(&["revert", "--no-edit", "HEAD"]);
    pull.report(&[]).0.exits(0);
    assert!(matches!(&pull.own_comments()[..], [only] if !only.contains("120")));
    pull.comments.lock().unwrap().clear();
    pull.report(&[]).0.exits(0);
    assert_eq!(pull.own_comments(), [""; 0]);
}

#[test]
fn a_fork_gets_the_summary_and_the_verdict_without_a_comment() {
    let pull = PullRequest::new();
    let (run, summary) = pull.report(&[("TOKEN", "reads")]);
    assert!(run.exits(1).stdout.contains("::notice::No comment was written"));
    assert_has_both_findings(&summary);
    assert_eq!(pull.own_comments(), [""; 0]);
}

#[test]
fn a_failure_does_not_look_like_a_clean_report() {
    let pull = PullRequest::new();
    let absent = "0123456789".repeat(4);
    assert!(pull.report(&[("SINCE", &absent)]).0.exits(2).stdout.contains("fetch-depth: 0"));
    pull.report(&[("FAIL_ON", "sometimes")]).0.exits(2);

    fs::write(pull.repo.db(), "not a database").unwrap();
    let (run, summary) = pull.report(&[("FAIL_ON", "never")]);
    run.exits(2);
    assert!(summary.contains("engmem health failed") && summary.contains("seed.sh"), "{summary}");
}

#[test]
fn a_pull_request_is_not_blamed_for_what_its_base_has_gained() {
    let pull = PullRequest::new();
    let repo = &pull.repo;
    let lagging_base = repo.git(&["rev-parse", "main"]);
    repo.git(&["switch", "-qc", "innocent", "main"]);
    repo.write("other.txt", "harmless\n");
    repo.commit();
    let head = repo.git(&["rev-parse", "HEAD"]);
    repo.git(&["branch", "-qf", "main", "change"]);
    repo.git(&["switch", "-q", "--detach", "main"]);
    repo.git(&["merge", "-q", "--no-ff", "--no-edit", "innocent"]);
    let event = [("SINCE", &*lagging_base), ("BASE_SHA", &lagging_base), ("HEAD_SHA", &head)];
    pull.report(&event).0.exits(0);
    pull.report(&[event[0], ("BASE_SHA", "another")]).0.exits(1);
}

#[test]
fn the_default_branch_is_the_one_that_github_names() {
    let pull = PullRequest::new();
    let repo = &pull.repo;
    repo.git(&["switch", "-q", "main"]);
    repo.git(&["branch", "-qm", "develop"]);
    repo.store("The seed script needs no network.", &["--cite", "tools/seed.sh"]);
    repo.ok(&["sync"]);
    repo.commit();
    repo.git(&["switch", "-q", "change"]);
    fs::remove_dir_all(repo.db().parent().unwrap()).unwrap();
    for (name, is_known) in [("", false), ("develop", true)] {
        let (_, summary) = pull.report(&[("SINCE", "HEAD~"), ("DEFAULT_BRANCH", name)]);
        assert_eq!(summary.contains("needs no network"), is_known, "{summary}");
    }
}

#[test]
fn the_summary_has_every_finding_however_long_the_comment_would_be() {
    let pull = PullRequest::new();
    let repo = &pull.repo;
    for (branch, count, padding) in [("detailed", 700, 0), ("brief", 1500, 30)] {
        repo.git(&["switch", "-qc", branch, "main"]);
        let path = |at: usize| format!("lib/part{at}.py");
        let padding = ", and so on".repeat(padding);
        let line = |at: usize| format!("- Step {at} is in `{}`{padding}.\n", path(at.max(99)));
        for at in 99..count {
            repo.write(&path(at), format!("step_{at} = 1\n"));
        }
        repo.write("AGENTS.md", (0..count).map(line).collect::<String>());
        repo.write("lib/stays.py", "");
        repo.commit();
        repo.shell("git rm -q 'lib/*part*.py'").exits(0);
        repo.commit();
        let (_, summary) = pull.report(&[("SINCE", "HEAD~")]);
        let missing: Vec<_> =
            (1..=count).filter(|at| !summary.contains(&format!("`AGENTS.md:{at}`"))).collect();
        assert!(missing.is_empty() && summary.len() < 1 << 20, "{branch}: {missing:?}");
        assert_eq!(summary.contains("in brief"), branch == "brief");
    }
}
