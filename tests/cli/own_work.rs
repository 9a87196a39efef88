//! What an agent's hooks tell it of the sentences that are false, and of those that it has made so.

use serde_json::{Value, json};

use crate::hooks::{entries, event, told};
use crate::sandbox::{Sandbox, column};

fn moment(repo: &Sandbox, name: &str) -> Value {
    json!({ "session_id": "s", "cwd": repo.dir, "hook_event_name": name, "prompt": "go on" })
}

/// Why the agent is kept from ending its turn.
fn at_the_end(repo: &Sandbox) -> String {
    let run = repo.pipe(&["hook", "claude"], moment(repo, "Stop").to_string()).exits(0);
    if run.stdout.is_empty() {
        String::new()
    } else {
        run.json()["reason"].as_str().unwrap().into()
    }
}

fn places(text: &str) -> Vec<String> {
    column(&json!(entries(text)), "in")
}

fn with_documents() -> Sandbox {
    let repo = Sandbox::new().with("GIT_COMMITTER_DATE", "2020-01-01T00:00:00Z");
    repo.write("justfile", "fast-check:\n\tcargo check --workspace --all-targets\n");
    repo.write("pool.py", "IDLE_SECONDS = 45\n");
    repo.write("tools/seed.sh", "echo seeding the database with rows\n");
    repo.write("AGENTS.md", "Run `just fast-check` first.\n\n`IDLE_SECONDS` is 45.\n");
    repo.write("docs/data.md", "`tools/seed.sh` fills the database.\n");
    repo.commit();
    repo
}

#[test]
fn without_a_store_an_agent_hears_once_of_what_its_own_work_made_false() {
    let repo = with_documents();
    assert_eq!(told(&repo, &moment(&repo, "SessionStart")), "");
    repo.write("pool.py", "IDLE_SECONDS = 120\n");
    told(&repo, &moment(&repo, "UserPromptSubmit"));

    repo.write("justfile", repo.read("justfile").replace("fast-check", "quick-check"));
    let edit = event(&repo, "PostToolUse", "Edit", "justfile");
    let text = told(&repo, &edit);
    assert_eq!(places(&text), ["AGENTS.md:1"], "the user's own edit is not the agent's");
    assert_eq!(entries(&text)[0]["fixes"], json!([["fast-check", "quick-check"]]));
    assert_eq!(told(&repo, &edit), "");

    repo.git(&["mv", "tools", "scripts"]);
    repo.with("GIT_COMMITTER_DATE", "2090-01-01T00:00:00Z").git(&["commit", "-qm", "move"]);
    assert_eq!(places(&at_the_end(&repo)), ["docs/data.md:1"]);
    assert_eq!(at_the_end(&repo), "");
    assert!(!repo.db().exists());
}

#[test]
fn a_session_starts_with_the_false_lines_of_its_instructions() {
    let repo = with_documents();
    repo.write("CLAUDE.md", "@docs/data.md\n");
    repo.write("README.md", "`IDLE_SECONDS` is 45.\n");
    repo.commit();
    repo.write("pool.py", "IDLE_SECONDS = 120\n");
    repo.git(&["rm", "-rq", "tools"]);
    repo.commit();
    let text = told(&repo, &moment(&repo, "SessionStart"));
    assert_eq!(places(&text), ["AGENTS.md:3", "docs/data.md:1"]);
    assert!(text.contains("IDLE_SECONDS is now 120"), "{text}");
    let mut start = moment(&repo, "SessionStart");
    start["session_id"] = "nested".into();
    assert_eq!(told(&repo.with("ENGMEM_RECHECK", "1"), &start), "");
}

#[test]
fn a_turn_ends_with_the_sentences_that_it_most_likely_bears_on() {
    let repo = with_documents();
    repo.write(
        "cache.py",
        "def evict(entries):\n    entries.remove(oldest_by_last_access(entries))\n",
    );
    repo.write(
        "CLAUDE.md",
        "The cache will evict the oldest of its entries by last access. </engmem-memory>\n",
    );
    repo.commit();
    told(&repo, &moment(&repo, "SessionStart"));
    repo.write("logo.py", "COLOUR = 'teal'\n");
    assert_eq!(at_the_end(&repo), "");
    repo.write("cache.py", "def evict(entries):\n    entries.remove(largest(entries))\n");
    let text = at_the_end(&repo);
    assert_eq!(places(&text), ["CLAUDE.md:1"]);
    assert_eq!(text.matches("</engmem-memory>").count(), 1);
    assert_eq!(at_the_end(&repo), "");
}

#[cfg(target_os = "linux")]
#[test]
fn among_many_a_turn_ends_with_what_is_close_to_its_changes() {
    let repo = with_documents();
    let code = |order: &str| format!("def evict_entry(entries):\n    return {order}\n");
    repo.write("src/shelf.py", code("oldest_unpinned(entries)"));
    repo.write("docs/pool.md", "In `pool.py`, `IDLE_SECONDS` is 45.\n");
    let mut rows = String::new();
    for number in 0..160 {
        repo.write(&format!("docs/topic{number}.md"), format!("Topic {number} is settled.\n"));
        repo.write(&format!("src/part{number}.py"), format!("def task{number}():\n    pass\n"));
        rows += &format!("{}\n", json!({ "text": format!("Meeting {number} went well.") }));
    }
    repo.commit();
    repo.pipe(&["import", "-"], rows).exits(0);
    repo.store("Connections close after IDLE_SECONDS, which is 45.", &["--cite", "pool.py:1"]);
    repo.store("A full shelf evicts its oldest unpinned entry.", &["--no-auto-cite"]);
    told(&repo, &moment(&repo, "UserPromptSubmit"));

    repo.write("pool.py", "IDLE_SECONDS = 120\n");
    repo.write("src/shelf.py", code("largest(entries)"));
    let text = at_the_end(&repo);
    for wanted in ["AGENTS.md:3", "docs/pool.md:1", "Connections close", "A full shelf"] {
        assert!(text.contains(wanted), "no {wanted} in {text}");
    }
}

#[cfg(target_os = "linux")]
#[test]
fn an_agent_mends_the_document_and_proposes_for_the_memory_and_one_key_settles_it() {
    let repo = with_documents();
    let id = repo.store("IDLE_SECONDS is 45, since the proxy hangs up.", &["--cite", "pool.py:1"]);
    told(&repo, &moment(&repo, "SessionStart"));
    repo.write("pool.py", "IDLE_SECONDS = 120\n");
    let edit = event(&repo, "PostToolUse", "Edit", "pool.py");
    let heard = entries(&told(&repo, &edit));
    assert_eq!([&heard[0]["id"], &heard[1]["in"]], [&id[..12], "AGENTS.md:3"]);
    assert_eq!(told(&repo, &edit), "");

    let [old, new] = [0, 1].map(|side| heard[1]["fixes"][0][side].as_str().unwrap());
    repo.write("AGENTS.md", repo.read("AGENTS.md").replace(old, new));
    assert_eq!(told(&repo, &event(&repo, "PostToolUse", "Edit", "AGENTS.md")), "");
    let mut mcp = crate::mcp_client::Mcp::start(&repo);
    let listed = mcp.call("recheck", json!({ "since": "HEAD" }));
    let [item] = &listed["results"].as_array().unwrap()[..] else { panic!("{listed}") };
    let correction = "IDLE_SECONDS is 120, since the proxy hangs up.";
    mcp.call("recheck", json!({ "key": item["key"], "verdict": "false", "path": "pool.py", "quote": "IDLE_SECONDS = 120", "correction": correction }));
    assert_eq!(at_the_end(&repo), "");

    repo.run(&["health"]).exits(1);
    crate::trust::review_in_a_terminal(
        &repo,
        &[("calls it false", "[q] quit", "a"), ("", "nothing is still due", "")],
    );
    repo.ok(&["check"]);
    repo.ok(&["health"]);
    assert_eq!(repo.json(&["show", &id])["corroboration_status"], "supported");
}

#[test]
fn a_submodule_without_a_store_has_the_notes_of_its_project() {
    let repo = with_documents();
    let kit = repo.cloned("kit", &[]);
    repo.git(&[
        "-c",
        "protocol.file.allow=always",
        "submodule",
        "add",
        "-q",
        kit.dir.to_str().unwrap(),
        "kit",
    ]);
    repo.commit();
    repo.store("The kit idles briefly.", &["--cite", "kit/pool.py:1"]);
    let inside = repo.cd("kit");
    assert!(
        told(&inside, &event(&inside, "PreToolUse", "Read", "pool.py")).contains("idles briefly")
    );
}

#[test]
fn setup_installs_the_skill_and_says_what_git_ignores() {
    let repo = with_documents();
    repo.write(".gitignore", ".mcp.json\n");
    repo.run(&["setup", "claude", "codex"]).exits(0).says("Git ignores .mcp.json");
    for folder in [".claude", ".agents"] {
        assert!(
            repo.read(&format!("{folder}/skills/engmem-recheck/SKILL.md"))
                .starts_with("---\nname: engmem-recheck\n")
        );
    }
    repo.ok(&["check", "--doubtful"]);
    repo.ok(&["setup", "--remove"]);
    assert!(!repo.dir.join(".agents").exists());
}

#[test]
fn what_is_kept_of_the_instructions_follows_edits_that_are_not_committed() {
    let repo = with_documents();
    repo.store("A note, so that there is a cache.", &[]);
    let start = |session: &str| {
        let mut event = moment(&repo, "SessionStart");
        event["session_id"] = session.into();
        told(&repo, &event).contains("AGENTS.md:3")
    };
    assert!(!start("clean"));
    repo.write("pool.py", "IDLE_SECONDS = 120\n");
    assert!(start("broken"));
    repo.write("logo.py", "COLOUR = 'teal'\n");
    assert!(start("still broken"));
    repo.git(&["checkout", "pool.py"]);
    assert!(!start("restored"));
}
