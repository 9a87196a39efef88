//! The language server: with a client of our own, in Neovim, and behind the VS Code extension.

use std::fs;
use std::path::Path;

use gen_lsp_types::Uri;
use serde_json::{Value, json};

use crate::lsp_client::{Lsp, range, uri};
use crate::node::{in_a_browser, on_the_path, skip};
use crate::sandbox::Sandbox;

const POOL: &str =
    "import os\n\nPOOL_LIMIT = 4096\n\n\ndef drain_sockets(pool):\n    pool.close_all()\n";

/// Where the limit's value stands.
const VALUE: [u32; 4] = [2, 13, 2, 17];

fn with_a_limit() -> (Sandbox, String) {
    let repo = Sandbox::new();
    repo.write("pool.py", POOL);
    repo.commit();
    let id = repo.store("POOL_LIMIT is 4096, as the proxy allows.", &["--cite", "pool.py:3"]);
    (repo, id)
}

#[test]
fn hovers_lenses_and_diagnostics_follow_unsaved_text_and_leave_no_trace() {
    let (repo, id) = with_a_limit();
    repo.store("drain_sockets calls close_all on the pool.", &["--no-auto-cite"]);
    let mut lsp = Lsp::start(&[&repo]);
    let file = lsp.open(&repo, "pool.py");
    lsp.diagnostics(&file, 0, 0);
    assert!(lsp.hover(&file, 2).starts_with("**unaffected · note**"));
    assert!(lsp.hover(&file, 6).contains("on the pool"), "its grounds have no hover");

    lsp.edit(&file, [0, 0, 0, 0], "# Two more\r\n# lines.\n");
    assert_eq!((lsp.hover(&file, 2), lsp.hover(&file, 4).contains("proxy")), (String::new(), true));
    let lenses = lsp.request("textDocument/codeLens", json!({ "textDocument": { "uri": file } }));
    assert_eq!(lenses["result"][0]["range"], range([4, 0, 4, 17]));

    // The emoji is two columns wide, in an edit and in the answer.
    lsp.edit(&file, [4, 17, 4, 17], "  # 🙂ab");
    lsp.edit(&file, [4, 23, 4, 24], "");
    let version = lsp.edit(&file, [4, 13, 4, 17], "7351");
    let found = &lsp.diagnostics(&file, version, 1)[0];
    assert_eq!((&found["range"], &found["severity"]), (&range([4, 0, 4, 24]), &json!(2)));
    assert!(found["message"].as_str().unwrap().contains(&id[..12]), "{found}");
    assert!(lsp.hover(&file, 4).starts_with("**outdated"));

    let version = lsp.edit(&file, [7, 0, 9, 0], "");
    assert!(lsp.diagnostics(&file, version, 3).to_string().contains("drain_sockets"));
    let version = lsp.edit(&file, [0, 0, 99, 0], POOL);
    lsp.diagnostics(&file, version, 0);
    drop(lsp);
    assert!(!repo.files_hold("= 7351"));
}

#[test]
fn an_edit_far_from_a_memory_is_judged_once_typing_pauses() {
    let (repo, _) = with_a_limit();
    let mut lsp = Lsp::start(&[&repo]);
    let file = lsp.open(&repo, "pool.py");
    lsp.edit(&file, [7, 0, 7, 0], "\"\"\"\n");
    assert!(lsp.hover(&file, 2).starts_with("**unaffected"));
    let version = lsp.edit(&file, [0, 0, 0, 9], "\"\"\"");
    assert_eq!(lsp.diagnostics(&file, version, 1)[0]["range"]["start"]["line"], 2);
}

#[test]
fn code_actions_pin_the_text_as_typed_and_can_be_taken_back() {
    let (repo, id) = with_a_limit();
    let mut lsp = Lsp::start(&[&repo]);
    let file = lsp.open(&repo, "pool.py");
    let version = lsp.edit(&file, VALUE, "512");
    lsp.diagnostics(&file, version, 1);
    for (action, text) in
        [("Still true", None), ("Correct", Some("POOL_LIMIT is 512.")), ("Archive", None)]
    {
        lsp.unread.clear();
        assert!(
            lsp.act(&file, VALUE, action, text)["result"]["message"]
                .as_str()
                .unwrap()
                .contains(&id[..12])
        );
        lsp.diagnostics(&file, version, 0);
        lsp.act(&file, VALUE, "Undo", None);
        lsp.diagnostics(&file, version, 1);
    }
    assert_eq!(
        repo.sql("SELECT count(*) FROM memory_events WHERE kind NOT IN ('created', 'grounded')"),
        0
    );

    lsp.edit(&file, [0, 0, 0, 0], "\n");
    lsp.act(&file, [6, 0, 8, 0], "Remember", Some("Draining is slow."));
    assert_eq!(repo.json(&["find", "draining"])["results"][0]["citations"][0]["line"], 6);
}

#[test]
fn words_are_asked_for_in_a_file_and_only_its_last_save_counts() {
    let (repo, id) = with_a_limit();
    let mut lsp = Lsp::start(&[&repo]);
    let file = lsp.open(&repo, "pool.py");
    let answer = lsp.act(&file, VALUE, "Correct", None);
    let draft =
        answer["result"]["uri"].as_str().unwrap().parse::<Uri>().unwrap().to_file_path().unwrap();
    let original = fs::read_to_string(&draft).unwrap();
    let secret = format!("ghp_{}", "a1B2".repeat(9));
    for (words, reply) in
        [("the gate", "Edited"), (&secret, "what you wrote is in"), ("the gateway", "Edited")]
    {
        fs::write(&draft, original.replace("the proxy", words)).unwrap();
        lsp.wait_for(|message| {
            message["params"]["message"].as_str().is_some_and(|it| it.contains(reply))
        });
    }
    assert_eq!(
        repo.json(&["show", &id])["statement"],
        "POOL_LIMIT is 4096, as the gateway allows."
    );
    assert!(!repo.ok(&["history", &id]).contains("gate allows"));
    drop(lsp);
    assert!(!draft.exists());
}

#[test]
fn it_sees_other_processes_and_branches_in_each_folder_and_is_quiet_without_a_store() {
    let ((repo, id), bare) = (with_a_limit(), Sandbox::new());
    bare.write("pool.py", POOL);
    repo.ok(&["sync"]);
    repo.commit();
    let teammate = repo.cloned("teammate", &[]);
    teammate.git(&["checkout", "-qb", "topic"]);
    teammate.store("Only the topic branch knows this.", &["--cite", "pool.py:1"]);
    teammate.ok(&["sync"]);
    teammate.commit();
    repo.git(&["fetch", "-q", "../teammate", "topic:topic"]);

    let mut lsp = Lsp::start(&[&bare, &repo]);
    let (ours, theirs) = (lsp.open(&repo, "pool.py"), lsp.open(&bare, "pool.py"));
    assert_eq!((lsp.hover(&ours, 0), lsp.hover(&theirs, 2)), Default::default());
    assert!(
        !bare.db().exists() && lsp.unread.iter().all(|it| it["params"].get("message").is_none())
    );
    repo.git(&["checkout", "-q", "topic"]);
    assert!(lsp.hover(&ours, 0).contains("topic branch"));
    repo.git(&["checkout", "-q", "main"]);
    assert_eq!(lsp.hover(&ours, 0), "");
    bare.store("The first of a new store.", &["--cite", "pool.py:3"]);
    assert!(lsp.hover(&theirs, 2).contains("new store"));

    let version = lsp.edit(&ours, VALUE, "512");
    lsp.diagnostics(&ours, version, 1);
    repo.ok(&["archive", &id]);
    lsp.diagnostics(&ours, version, 0);
}

#[test]
fn only_a_change_and_no_read_has_the_editor_ask_again() {
    let (repo, id) = with_a_limit();
    let mut lsp = Lsp::start(&[&repo]);
    let file = lsp.open(&repo, "pool.py");
    let mut refreshes_after = |command: &[&str]| {
        repo.ok(command);
        lsp.request("engmem/queue", json!({}));
        lsp.request("engmem/file", json!({ "uri": file }));
        lsp.hover(&file, 2);
        lsp.unread.drain(..).filter(|it| it["method"] == "workspace/codeLens/refresh").count()
    };
    assert_eq!(refreshes_after(&["find", "proxy"]), 0);
    assert_eq!(refreshes_after(&["health"]), 0);
    assert_eq!(refreshes_after(&["validate", &id]), 1);
}

#[test]
fn the_findings_of_check_are_diagnostics_that_move_with_their_lines() {
    let repo = Sandbox::new();
    repo.write("scripts/release.sh", "echo\n");
    repo.write("AGENTS.md", "# Rules\n\n- Release with `scripts/release.sh`.\n");
    repo.commit();
    repo.git(&["rm", "-q", "scripts/release.sh"]);
    repo.commit();
    let mut lsp = Lsp::start(&[&repo]);
    let file = lsp.open(&repo, "AGENTS.md");
    assert_eq!(lsp.diagnostics(&file, 0, 1)[0]["range"]["start"]["line"], 2);
    let version = lsp.edit(&file, [1, 0, 1, 0], "\nBe kind.\n");
    assert_eq!(lsp.diagnostics(&file, version, 1)[0]["range"]["start"]["line"], 4);
    let version = lsp.edit(&file, [4, 0, 4, 99], "- Release by tag.");
    lsp.diagnostics(&file, version, 0);
    assert!(!repo.db().exists());
}

#[test]
fn a_bad_message_gets_an_error_and_the_server_goes_on() {
    let (repo, _) = with_a_limit();
    repo.store("[Run](command:x) <img src=x>", &["--cite", "pool.py:1"]);
    let mut lsp = Lsp::start(&[&repo]);
    let file = lsp.open(&repo, "pool.py");
    let expect =
        |lsp: &mut Lsp, code: i32| lsp.wait_for(|message| message["error"]["code"] == code);
    for (body, code) in [("{ not json", -32700), ("[]", -32600), (r#"{"id":900}"#, -32600)] {
        lsp.send(body);
        expect(&mut lsp, code);
    }
    for header in ["Content-Length: many", "Content-Length: 99999999999999", "Nonsense"] {
        lsp.write(&format!("{header}\r\n\r\n{{}}"));
        assert!(lsp.hover(&file, 2).contains("proxy"));
        expect(&mut lsp, -32700);
    }
    assert_eq!(lsp.request("no/such", Value::Null)["error"]["code"], -32601);
    assert_eq!(
        lsp.request("textDocument/hover", json!({ "position": 1 }))["error"]["code"],
        -32602
    );
    for command in ["engmem.archive", "engmem.undo", "engmem.decide", "rm"] {
        let response = lsp.request("workspace/executeCommand", json!({ "command": command }));
        assert_eq!(response["error"]["code"], -32602, "{command}");
    }
    assert_eq!(lsp.hover(&uri(&repo, "never opened.py"), 0), "");
    lsp.edit(&file, [u32::MAX, u32::MAX, 0, 0], "🙂");
    let half = json!({ "method": "textDocument/didChange", "params": { "textDocument": { "uri": file, "version": 77 }, "contentChanges": [{ "text": format!("{POOL}# HALF") }] } });
    lsp.send(&half.to_string().replace("HALF", r"\ud83d"));
    lsp.diagnostics(&file, 77, 0);
    assert!(lsp.hover(&file, 0).contains(r"\[Run\](command:x) &lt;img"));
    let done = lsp.act(&file, [0, 0, 0, 0], "Archive", None);
    assert!(done["result"]["message"].as_str().unwrap().contains("[Run] (command:x)"));

    lsp.request("shutdown", Value::Null);
    lsp.notify("exit", Value::Null);
    assert!(lsp.process.wait().unwrap().success());
}

#[test]
fn neovim_gets_a_hover_a_diagnostic_and_code_actions() {
    if on_the_path("nvim").is_none() {
        skip("neovim.lua", "nvim is not on the PATH");
        return;
    }
    let (repo, id) = with_a_limit();
    let claims = "🦀 `POOL_LIMIT` is 4096.\r\n\r\nRun `bin/up.sh`.\r\n\r\nIt’s in [one file](bin/up.sh).\r\n";
    repo.write("AGENTS.md", claims);
    repo.write("bin/up.sh", "docker compose up --detach\n");
    repo.commit();
    repo.git(&["mv", "bin", "tools"]);
    repo.commit();
    let script = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/cli/neovim.lua");
    let mut neovim = repo.program("nvim");
    let output = neovim
        .args(["--clean", "--headless", "-l"])
        .arg(script)
        .arg(env!("CARGO_BIN_EXE_engmem"))
        .output()
        .unwrap();
    assert!(output.status.success(), "{output:?}");
    let memory = repo.json(&["show", &id]);
    assert_eq!(memory["statement"], "POOL_LIMIT is 512, as the proxy asks.");
    assert_eq!(memory["corroboration_status"], "supported");
    let mended = claims.replace("4096", "512").replace("bin/", "tools/");
    assert_eq!(repo.read("AGENTS.md"), format!("# Größe 🦀\r\n\r\n{mended}"));
}

#[test]
fn a_draft_is_approved_in_vs_code() {
    let extension = Path::new(env!("CARGO_MANIFEST_DIR")).join("editors/vscode/engmem.vsix");
    if on_the_path("code-server").is_none() || !extension.exists() {
        skip(
            "vscode.js",
            "it needs code-server on the PATH, and `npm run package` in editors/vscode",
        );
        return;
    }
    let (repo, _) = with_a_limit();
    repo.store("Drain the pool before a fork.", &["--draft", "--cite", "pool.py:6-7"]);
    repo.store("[Click](command:workbench.action.closeWindow) <b>me</b>", &["--draft"]);
    repo.write(".vscode/settings.json", r#"{ "engmem.path": "/bin/false" }"#);
    if in_a_browser(&repo.with("EXTENSION", extension.display()), "vscode.js") {
        assert_eq!(
            repo.rows("SELECT status FROM all_memories ORDER BY statement"),
            ["active", "active", "draft"]
        );
    }
}

#[test]
fn a_lone_carriage_return_ends_a_line_for_the_editor_and_not_for_git() {
    let (repo, _) = with_a_limit();
    repo.write("pool.py", POOL.replace("import os", "import os  # a\rb"));
    let mut lsp = Lsp::start(&[&repo]);
    let file = lsp.open(&repo, "pool.py");
    assert_eq!((lsp.hover(&file, 2), lsp.hover(&file, 3).contains("proxy")), (String::new(), true));
    lsp.act(&file, [6, 0, 6, 3], "Remember", Some("Draining is final."));
    assert_eq!(repo.json(&["find", "draining"])["results"][0]["citations"][0]["line"], 6);
    let version = lsp.edit(&file, [3, 13, 3, 17], "17");
    assert_eq!(lsp.diagnostics(&file, version, 1)[0]["range"], range([3, 0, 3, 15]));
}

#[test]
fn an_editor_that_takes_only_commands_gets_its_fixes_as_commands() {
    let repo = Sandbox::new();
    repo.write("tools/seed.sh", "echo seed\n");
    repo.write("AGENTS.md", "Run `tools/seed.sh` first.\n");
    repo.commit();
    repo.git(&["mv", "tools", "scripts"]);
    repo.commit();
    let mut lsp = Lsp::able_to(&[&repo], json!({ "workspace": { "applyEdit": true } }));
    let file = lsp.open(&repo, "AGENTS.md");
    lsp.diagnostics(&file, 0, 1);
    let params = json!({ "textDocument": { "uri": file }, "range": range([0; 4]), "context": { "diagnostics": [] } });
    let offers = lsp.request("textDocument/codeAction", params)["result"].take();
    assert!(offers.as_array().unwrap().iter().all(|it| it["command"].is_string()), "{offers}");
    lsp.request("workspace/executeCommand", offers[0].clone());
    let asked = lsp.wait_for(|message| message["method"] == "workspace/applyEdit");
    assert!(
        asked["params"]["edit"]["changes"][&file][0]["newText"]
            .as_str()
            .unwrap()
            .starts_with("scripts")
    );
}
