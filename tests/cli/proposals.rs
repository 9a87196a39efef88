//! What an agent can do about a note that is wrong, and how a person answers.

use serde_json::{Value, json};

#[cfg(target_os = "linux")]
use crate::hooks::{entries, event, told};
use crate::mcp_client::Mcp;
use crate::sandbox::{Sandbox, column};
use crate::unasked::{lower_the_limit, with_a_limit};

const MANAGE: &str = "manage_engineering_memory";

fn correction(id: &str, statement: &str) -> Value {
    json!({ "action": "propose_correction", "record_id": id, "statement": statement })
}

fn propose(agent: &mut Mcp, arguments: Value) -> String {
    agent.call(MANAGE, arguments)["id"].as_str().unwrap().to_owned()
}

fn status(repo: &Sandbox, id: &str) -> Value {
    repo.json(&["show", id])["status"].take()
}

#[cfg(target_os = "linux")]
#[test]
fn an_edit_is_noticed_and_corrected_and_the_next_session_gets_the_new_words() {
    let (repo, _) = with_a_limit();
    let mut read = event(&repo, "PreToolUse", "Read", "src/pool.py");
    assert_eq!(entries(&told(&repo, &read))[0]["outlook"], "unaffected");
    lower_the_limit(&repo, "17");
    let text = told(&repo, &event(&repo, "PostToolUse", "Edit", "src/pool.py"));
    let card = &entries(&text)[0];
    assert!(card["outlook"] == "outdated" && text.contains("propose_correction"), "{text}");

    propose(&mut Mcp::start(&repo), correction(card["id"].as_str().unwrap(), "POOL_LIMIT is 17."));
    crate::trust::review_in_a_terminal(
        &repo,
        &[("approving it replaces", "quit", "a"), ("", "decided", "")],
    );

    read["session_id"] = "next".into();
    let cards = entries(&told(&repo, &read));
    assert_eq!(column(&cards.clone().into(), "statement"), ["POOL_LIMIT is 17."]);
    assert_eq!((&cards[0]["outlook"], cards[0].get("unreviewed")), (&json!("unaffected"), None));
    assert_eq!(repo.json(&["due"])["results"], json!([]));
    repo.assert_sound();
}

#[test]
fn each_remedy_changes_nothing_until_a_person_accepts_it() {
    for (action, field, after) in [
        ("propose_still_true", "corroboration_status", "supported"),
        ("propose_drop_citation", "corroboration_status", "unverified"),
        ("propose_retirement", "status", "archived"),
    ] {
        let (repo, id) = with_a_limit();
        lower_the_limit(&repo, "4 * 1024");
        let before = repo.json(&["show", &id])[field].take();
        let proposal = json!({ "action": action, "record_id": id, "reason": "I looked.", "subject_path": "src/pool.py:3" });
        let mut agent = Mcp::start(&repo);
        agent.call(MANAGE, proposal.clone());
        assert!(repo.ok(&["show", &id]).contains("I looked."));
        repo.ok(&["reject", &id]);
        let declined = repo.json(&["show", &id]);
        assert_eq!((&declined[field], &declined["agent_proposal"]), (&before, &Value::Null));

        agent.call(MANAGE, proposal);
        repo.ok(&["sync"]);
        repo.shell("grep -r 'I looked' .engmem").exits(1);
        repo.ok(&["approve", &id, "--yes"]);
        assert_eq!(repo.json(&["show", &id])[field], after, "{action}");
        repo.assert_sound();
    }
}

#[test]
fn second_thoughts_replace_the_first_and_can_be_withdrawn() {
    let (repo, id) = with_a_limit();
    let mut agent = Mcp::start(&repo);
    let first = propose(&mut agent, correction(&id, "POOL_LIMIT is 17."));
    let second = propose(&mut agent, correction(&first, "POOL_LIMIT is 18."));
    let third = propose(&mut agent, correction(&id, "POOL_LIMIT is 19."));
    assert_eq!([status(&repo, &first), status(&repo, &second)], ["rejected"; 2]);
    assert_eq!(column(&repo.json(&["show", &id])["corrections"], "id"), [third.as_str()]);

    let withdrawal = json!({ "action": "withdraw", "record_id": third });
    Mcp::spawn(&repo).greeted("other").refuses(MANAGE, withdrawal.clone(), "no draft of yours");
    agent.call(MANAGE, withdrawal);
    assert_eq!([status(&repo, &id), status(&repo, &third)], ["active", "rejected"]);
    agent.refuses(MANAGE, json!({ "action": "withdraw", "record_id": id }), "propose_retirement");

    let draft = agent.store("The pool is per process.");
    let revised = propose(&mut agent, correction(&draft, "The pool is per host."));
    assert_eq!([status(&repo, &draft), status(&repo, &revised)], ["rejected", "draft"]);
}

#[test]
fn a_proposal_closes_when_a_person_has_settled_the_matter() {
    for (settle, words) in [("edit", &["POOL_LIMIT is small."][..]), ("archive", &[])] {
        let (repo, id) = with_a_limit();
        lower_the_limit(&repo, "17");
        let other = repo.store("The pool has a limit.", &["--cite", "src/pool.py"]);
        let mut agent = Mcp::start(&repo);
        let draft = propose(&mut agent, correction(&id, "POOL_LIMIT is 17."));
        agent.call(MANAGE, json!({ "action": "propose_retirement", "record_id": other }));
        repo.ok(&[&[settle, &id], words].concat());
        repo.ok(&[&[settle, &other], words].concat());
        assert_eq!(status(&repo, &draft), "rejected", "{settle:?}");
        assert_eq!(repo.json(&["show", &other])["agent_proposal"], Value::Null, "{settle:?}");
    }
}

#[test]
fn approval_shows_what_is_replaced_and_says_when_the_code_has_moved_on() {
    let (repo, id) = with_a_limit();
    lower_the_limit(&repo, "17");
    let draft = propose(&mut Mcp::start(&repo), correction(&id, "POOL_LIMIT is 17."));
    assert!(!repo.ok(&["show", &draft]).contains("the code has changed"));
    lower_the_limit(&repo, "900");
    let approved = repo.run(&["approve", &draft, "--yes"]).exits(0);
    approved.says("the code has changed").says("POOL_LIMIT is 4096.");
}

#[test]
fn a_long_note_is_corrected_in_one_passage_and_its_other_citations_stay_stale() {
    let (repo, _) = with_a_limit();
    repo.write("src/retry.py", "MAX_RETRIES = 7\n");
    let filler = "Sockets are dear, and the team has argued about them at length. ".repeat(20);
    let text = format!("Pools\n\nPOOL_LIMIT is 4096.\n\n{filler}\n\nMAX_RETRIES is 7.");
    let id = repo.store(&text, &["--cite", "src/pool.py:3", "--cite", "src/retry.py:1"]);
    lower_the_limit(&repo, "17");
    repo.write("src/retry.py", "MAX_RETRIES = 9\n");

    let mut agent = Mcp::start(&repo);
    agent.refuses(MANAGE, correction(&id, "Billing is monthly."), "one passage");
    let mut quoted = correction(&id, "POOL_LIMIT is 17.");
    quoted["passage"] = "POOL_LIMIT is 4096.".into();
    assert_eq!(propose(&mut agent, quoted), id);
    assert!(repo.ok(&["show", &id]).contains("+ POOL_LIMIT is 17."));
    repo.ok(&["approve", &id, "--yes"]);

    let memory = repo.json(&["show", &id]);
    assert_eq!(memory["statement"], text.replace("4096", "17"));
    assert_eq!(column(&memory["citations"], "state"), ["intact", "changed"]);
    assert_eq!(column(&memory["signs"], "path"), ["src/retry.py"]);
}
