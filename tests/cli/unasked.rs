//! What a hook brings with a prompt, a shell command and the end of a turn.

use serde_json::{Value, json};

use crate::hooks::{entries, event, told};
use crate::mcp_client::Mcp;
use crate::model::{Manner, with_hub};
use crate::sandbox::Sandbox;

const ROUNDING: &str = "Invoices are rounded half to even, as the tax office demands.";

fn moment(repo: &Sandbox, name: &str) -> Value {
    json!({ "session_id": "s", "cwd": repo.dir, "hook_event_name": name })
}

fn prompt(repo: &Sandbox, session: &str, typed: &str) -> Value {
    let mut event = moment(repo, "UserPromptSubmit");
    (event["session_id"], event["prompt"]) = (session.into(), typed.into());
    event
}

fn shell(repo: &Sandbox, name: &str, command: &str) -> Value {
    let mut event = moment(repo, name);
    (event["tool_name"], event["tool_input"]) = ("Bash".into(), json!({ "command": command }));
    event
}

fn failure(repo: &Sandbox, command: &str, error: &str) -> Value {
    let mut event = shell(repo, "PostToolUseFailure", command);
    event["error"] = error.into();
    event
}

fn statements(text: &str) -> Vec<Value> {
    entries(text).into_iter().map(|mut entry| entry["statement"].take()).collect()
}

/// The line that the agent is sent back with, if it is.
fn reminder(repo: &Sandbox, stop: &Value) -> Option<String> {
    let run = repo.pipe(&["hook", "claude"], stop.to_string()).exits(0);
    (!run.stdout.is_empty()).then(|| run.json()["reason"].as_str().unwrap().to_owned())
}

/// A repository with one memory, which states a constant's value.
pub fn with_a_limit() -> (Sandbox, String) {
    let repo = Sandbox::new();
    repo.write("src/pool.py", "import socket\n\nPOOL_LIMIT = 4096\n");
    repo.commit();
    let id = repo.store("POOL_LIMIT is 4096.", &["--cite", "src/pool.py:3"]);
    (repo, id)
}

pub fn lower_the_limit(repo: &Sandbox, to: &str) {
    repo.write("src/pool.py", format!("import socket\n\nPOOL_LIMIT = {to}\n"));
}

#[test]
fn a_task_brings_its_notes_once_and_other_prompts_bring_none() {
    let repo = Sandbox::with_model();
    repo.write("src/mailer.py", "SENDER = 1\n");
    repo.store(ROUNDING, &[]);
    repo.store("Keep this free of imports.", &["--cite", "src/mailer.py"]);
    (1..6).for_each(|n| drop(repo.store(&format!("Thumbnail size {n} is cached on disk."), &[])));

    let task = "Why do the totals on zebra customers' bills get rounded oddly?";
    assert_eq!(statements(&told(&repo, &prompt(&repo, "a", task))), [ROUNDING]);
    assert_eq!(told(&repo, &prompt(&repo, "a", task)), "");
    let by_name = told(&repo, &prompt(&repo, "a", "Tidy up mailer.py"));
    assert_eq!(statements(&by_name), ["Keep this free of imports."]);
    assert_eq!(entries(&told(&repo, &prompt(&repo, "a", "Clear the thumbnail cache"))).len(), 3);
    for other in ["thanks, that works", "ok", "", "Translate the landing page into Finnish"] {
        assert_eq!(told(&repo, &prompt(&repo, "b", other)), "", "{other}");
    }
    let kept = repo.shell("grep -ril zebra .git \"$HOME\"");
    assert_eq!(kept.exits(1).stdout, "");
}

#[test]
fn the_prompt_hook_goes_by_words_rather_than_download_the_model() {
    let (repo, requests) = with_hub(Manner::Honest);
    repo.with("ENGMEM_MODEL", "none").store(ROUNDING, &[]);
    let text = told(&repo, &prompt(&repo, "a", "Are invoices rounded for the tax office?"));
    assert!(text.contains(ROUNDING) && text.contains("by keywords only"), "{text}");
    assert_eq!(*requests.lock().unwrap(), [""; 0]);
}

#[test]
fn a_shell_command_brings_the_notes_of_its_files_and_what_it_broke() {
    let (repo, id) = with_a_limit();
    let read = shell(&repo, "PreToolUse", "cd src && sed -n 1,80p pool.py; touch ran");
    assert_eq!(statements(&told(&repo, &read)), ["POOL_LIMIT is 4096."]);
    assert_eq!(repo.git(&["status", "--short"]), "");

    let script = shell(&repo, "PostToolUse", "python3 tune.py");
    assert_eq!(told(&repo, &script), "");
    lower_the_limit(&repo, "17");
    let text = told(&repo, &script);
    assert!(text.contains(&format!("has just made {id:.12} outdated")), "{text}");
    assert_eq!(entries(&text)[0]["signs"][0]["path"], "src/pool.py");
    assert_eq!(told(&repo, &script), "");
}

#[test]
fn a_failure_brings_the_note_that_quotes_it() {
    let repo = Sandbox::new();
    let known = "If it says 'ledger is locked', stop the nightly import first.";
    repo.store(known, &[]);
    repo.store("A fatal error in the tests means that the command failed.", &[]);
    assert_eq!(told(&repo, &failure(&repo, "make", "fatal error: the command failed")), "");
    let mut harmless = shell(&repo, "PostToolUse", "cat errors.txt");
    harmless["tool_response"] = json!({ "stdout": "fatal: ledger is locked" });
    assert_eq!(told(&repo, &harmless), "");
    let locked = failure(&repo, "make", "Exit code 1\nfatal: ledger is locked");
    assert_eq!(statements(&told(&repo, &locked)), [known]);
    assert_eq!(told(&repo, &locked), "");
}

#[test]
fn a_turn_that_leaves_a_note_outdated_gets_one_reminder_unless_that_is_off() {
    let (repo, id) = with_a_limit();
    let (mut stop, edited) =
        (moment(&repo, "Stop"), event(&repo, "PostToolUse", "Edit", "src/pool.py"));
    assert_eq!(reminder(&repo, &stop), None);
    lower_the_limit(&repo, "17");
    told(&repo, &edited);

    assert_eq!(reminder(&repo.with("ENGMEM_REMIND", "off"), &stop), None);
    repo.write(".engmem/config.toml", "[agents]\nremind = false\n");
    assert_eq!(reminder(&repo, &stop), None);
    repo.write(".engmem/config.toml", "");
    stop["stop_hook_active"] = true.into();
    assert_eq!(reminder(&repo, &stop), None);

    stop["stop_hook_active"] = false.into();
    let line = reminder(&repo, &stop).unwrap();
    assert!(line.contains(&format!("left {id:.12} outdated")) && !line.contains('\n'), "{line}");
    assert_eq!(told(&repo, &prompt(&repo, "s", &line)), "");
    assert_eq!(reminder(&repo, &stop), None);

    // An agent that has proposed something needs none.
    let [mut edited, mut stop] = [edited, stop];
    (edited["session_id"], stop["session_id"]) = ("t".into(), "t".into());
    assert!(told(&repo, &edited).contains("has just made"));
    let retirement = json!({ "action": "propose_retirement", "record_id": id });
    Mcp::start(&repo).call("manage_engineering_memory", retirement);
    assert_eq!(reminder(&repo, &stop), None);
}

#[test]
fn getting_past_a_repeated_failure_gets_one_reminder() {
    let (repo, _) = with_a_limit();
    let (stop, failed) = (moment(&repo, "Stop"), failure(&repo, "make test", "boom"));
    let mut worked = shell(&repo, "PostToolUse", "TZ=UTC make test");
    worked["tool_response"] = json!({ "stdout": "" });
    for (failures, is_reminded) in [(1, false), (2, true), (2, false)] {
        (0..failures).for_each(|_| drop(told(&repo, &failed)));
        assert_eq!(reminder(&repo, &stop), None);
        told(&repo, &worked);
        assert_eq!(reminder(&repo, &stop).is_some(), is_reminded, "{failures}");
    }
}
