//! `setup`, in a scratch repository and a scratch home.

use std::fs;

use serde_json::{Value, json};

#[cfg(unix)]
use crate::sandbox::Run;
use crate::sandbox::{Sandbox, column};

const ALL: [&str; 7] = ["setup", "claude", "codex", "cursor", "vscode", "gemini", "opencode"];

#[test]
fn every_client_is_connected_once_and_removed_without_a_trace() {
    let repo = Sandbox::new();
    let planned = repo.json(&[&ALL[..], &["--dry-run"]].concat())["changes"].take();
    assert_eq!(repo.git(&["status", "--short"]), "");
    assert_eq!(repo.json(&ALL)["changes"], planned);
    assert_eq!(repo.json(&ALL)["changes"], json!([]));
    for path in column(&planned, "path").iter().filter(|path| path.ends_with(".json")) {
        assert!(
            serde_json::from_str::<Value>(&repo.read(path)).unwrap().to_string().contains("engmem"),
            "{path}"
        );
    }
    assert_eq!(
        repo.read(".codex/config.toml"),
        "[mcp_servers.engmem]\ncommand = \"engmem\"\nargs = [\"mcp\"]\n"
    );
    assert_eq!(repo.read("AGENTS.md").matches("## Engineering memory").count(), 1);

    repo.ok(&["setup", "codex", "--remove"]);
    assert!(!repo.dir.join(".codex").exists() && repo.dir.join("AGENTS.md").exists());
    repo.ok(&["setup", "--remove"]);
    assert_eq!(fs::read_dir(&repo.dir).unwrap().count(), 1);
}

#[test]
fn other_settings_and_comments_survive() {
    let originals = [
        (
            ".mcp.json",
            "\u{feff}{\r\n\t// ours\r\n\t\"mcpServers\": {\r\n\t\t\"db\": { \"command\": \"db\" }, // keep\r\n\t},\r\n}\r\n",
        ),
        (
            ".claude/settings.json",
            "{\n  \"permissions\": { \"deny\": [\"Bash(rm:*)\"] },\n  \"hooks\": {\n    \"PreToolUse\": [\n      { \"hooks\": [{ \"command\": \"lint\" }] }\n    ]\n  }\n}\n",
        ),
        (
            ".codex/config.toml",
            "# ours\nmodel = \"m\"\n\n[mcp_servers.db]\ncommand = \"db\" # keep\n",
        ),
        ("AGENTS.md", "# Rules\r\n\r\nBe kind.\r\n"),
        ("CLAUDE.md", "@AGENTS.md\n"),
    ];
    let repo = Sandbox::new();
    for (path, text) in &originals {
        repo.write(path, text);
    }
    assert!(repo.ok(&["setup", "claude", "codex"]).contains("+[mcp_servers.engmem]"));
    assert_eq!(repo.json(&["setup", "claude", "codex"])["changes"], json!([]));
    let servers = repo.read(".mcp.json");
    assert!(
        servers.contains("// keep") && servers.matches("\"engmem\":").count() == 1,
        "{servers}"
    );
    assert_eq!(servers.matches('\n').count(), servers.matches("\r\n").count());
    assert_eq!(repo.read("CLAUDE.md"), "@AGENTS.md\n");
    repo.ok(&["setup", "--remove"]);
    for (path, text) in originals {
        assert_eq!(repo.read(path), text);
    }
}

#[test]
fn a_file_that_cannot_be_parsed_is_left_alone() {
    for (client, path, text) in [
        ("claude", ".mcp.json", "{ \"mcpServers\": { \"db\": "),
        ("claude", ".mcp.json", "[]"),
        ("claude", ".claude/settings.json", "{ \"hooks\": 7 }"),
        ("claude", "CLAUDE.md", "<!-- engmem:begin -->\nand then the user's own text"),
        ("codex", ".codex/config.toml", "[mcp_servers"),
        ("opencode", ".opencode/plugins/engmem.js", "// the user's own"),
    ] {
        let repo = Sandbox::new();
        repo.write(path, text);
        repo.run(&["setup", client]).exits(2).says(&format!("{path} was left alone"));
        assert_eq!(repo.read(path), text);
    }
}

#[cfg(unix)]
#[test]
fn clients_are_detected_and_no_symlink_leads_setup_outside() {
    let repo = Sandbox::new().with("PATH", "");
    repo.run(&["setup"]).exits(2).says("name one");
    fs::create_dir(repo.home().join(".gemini")).unwrap();
    fs::create_dir(repo.home().join("outside")).unwrap();
    std::os::unix::fs::symlink(repo.home().join("outside"), repo.dir.join(".cursor")).unwrap();
    assert_eq!(
        repo.run(&["setup", "--json"]).exits(2).says("leads out").json()["clients"],
        json!(["cursor", "gemini"])
    );
    assert_eq!(fs::read_dir(repo.home().join("outside")).unwrap().count(), 0);
}

#[cfg(unix)]
fn commands_in(value: &Value) -> Vec<String> {
    match value {
        Value::Object(members) if members.contains_key("command") => {
            vec![members["command"].as_str().unwrap().to_owned()]
        }
        Value::Object(members) => members.values().flat_map(commands_in).collect(),
        Value::Array(items) => items.iter().flat_map(commands_in).collect(),
        _ => Vec::new(),
    }
}

#[cfg(unix)]
fn hook_commands(repo: &Sandbox, path: &str) -> Vec<String> {
    commands_in(&serde_json::from_str::<Value>(&repo.read(path)).unwrap()["hooks"])
}

#[cfg(unix)]
#[test]
fn a_hook_command_succeeds_in_silence_where_engmem_is_absent() {
    let (repo, _) = crate::tracking::with_cited_buffer();
    repo.ok(&ALL);
    repo.write("../start.json", r#"{ "hook_event_name": "SessionStart" }"#);
    let binaries = std::path::Path::new(env!("CARGO_BIN_EXE_engmem")).parent().unwrap();
    let run = |command: &str, path: &str| {
        let event = fs::File::open(repo.dir.join("../start.json")).unwrap();
        let mut shell = repo.with("PATH", path).program("/bin/sh");
        Run::of(shell.args(["-c", command]).stdin(event).output().unwrap()).exits(0)
    };
    for file in [
        ".claude/settings.json",
        ".codex/hooks.json",
        ".cursor/hooks.json",
        ".gemini/settings.json",
        ".github/hooks/engmem.json",
    ] {
        let mut commands = hook_commands(&repo, file);
        commands.dedup();
        let [command] = &commands[..] else { panic!("{commands:?}") };
        let absent = run(command, "/nowhere");
        assert_eq!(absent.stdout + &absent.stderr, "", "{file}");
        let path = format!("{}:{}", binaries.display(), std::env::var("PATH").unwrap());
        assert!(run(command, &path).stdout.contains("five minutes early"), "{file}");
    }
}

#[test]
fn the_entries_of_the_first_release_are_upgraded_and_adjusted_ones_are_kept() {
    let (repo, fresh) = (Sandbox::new(), Sandbox::new());
    let item = |command: &str| json!([{ "type": "command", "command": command, "timeout": 5 }]);
    let old = json!({ "hooks": {
        "SessionStart": [{ "hooks": item("/opt/engmem hook claude --db x") }],
        "PreToolUse": [{ "matcher": "Read|Edit|MultiEdit|Write|NotebookEdit", "hooks": item("engmem hook claude") }],
    } });
    repo.write(".claude/settings.json", old.to_string());
    let [upgraded, new] = [&repo, &fresh].map(|repo| {
        repo.ok(&["setup", "claude"]);
        serde_json::from_str::<Value>(&repo.read(".claude/settings.json")).unwrap()["hooks"].take()
    });
    assert_eq!(upgraded["SessionStart"], old["hooks"]["SessionStart"]);
    assert_eq!([&upgraded["PreToolUse"], &upgraded["Stop"]], [&new["PreToolUse"], &new["Stop"]]);
}

#[test]
fn no_new_file_hides_one_of_the_teams() {
    for (teams, hiding) in [("AGENTS.md", "CLAUDE.md"), ("CLAUDE.md", "AGENTS.md")] {
        let repo = Sandbox::new();
        repo.write(teams, "Be kind.\n");
        // As the first release left it.
        repo.write(hiding, "<!-- engmem:begin -->\nOld guidance.\n<!-- engmem:end -->\n");
        for _ in 0..2 {
            repo.ok(&["setup", "claude", "codex", "opencode"]);
            assert!(!repo.dir.join(hiding).exists(), "{hiding}");
            assert_eq!(repo.read(teams).matches("## Engineering memory").count(), 1);
        }
    }
}

#[test]
fn geminis_context_file_and_codexs_hooks_table_are_respected() {
    let repo = Sandbox::new();
    let config = "[[hooks.Stop]]\nhooks = [{ type = \"command\", command = \"lint\" }]\n";
    repo.write(".gemini/settings.json", r#"{ "context": { "fileName": ["run.sh", "TEAM.md"] } }"#);
    repo.write(".codex/config.toml", config);
    repo.ok(&["setup", "gemini", "codex"]);
    assert!(repo.read("TEAM.md").contains("## Engineering memory"));
    assert!(repo.read(".codex/config.toml").contains("[[hooks.UserPromptSubmit]]"));
    for absent in ["GEMINI.md", "run.sh", ".codex/hooks.json"] {
        assert!(!repo.dir.join(absent).exists(), "{absent}");
    }
    repo.ok(&["setup", "--remove"]);
    assert_eq!(repo.read(".codex/config.toml"), config);
}

#[test]
fn user_setup_writes_only_in_the_home_folder() {
    let repo = Sandbox::new();
    let repo = repo.with("CODEX_HOME", repo.home().join("moved").display());
    let setup = [&ALL[..], &["copilot", "--user"]].concat();
    let paths = column(&repo.json(&setup)["changes"], "path");
    assert_eq!(repo.git(&["status", "--short"]), "");
    for name in [".claude.json", ".claude/settings.json", "moved/hooks.json"] {
        assert!(repo.home().join(name).exists(), "{name} is not among {paths:?}");
    }
    assert_eq!(repo.json(&setup)["changes"], json!([]));
    repo.ok(&["setup", "--user", "--remove"]);
    assert!(paths.iter().all(|path| !fs::exists(path).unwrap()), "{paths:?}");
}

#[test]
fn no_promoted_rule_is_lost_to_the_marked_block() {
    let repo = Sandbox::new();
    let id = repo.store("Retry once.", &[]);
    repo.ok(&["setup", "codex"]);
    let promote = [
        "promote",
        &id,
        "--force",
        "--text",
        "Retry once.",
        "--into",
        "AGENTS.md",
        "--section",
        "Engineering memory",
    ];
    repo.run(&promote).exits(2).says("written by `engmem setup`");

    let (rule, end) = ("- Retry once. <!-- Merged from mem_1 -->\n", "<!-- engmem:end -->");
    repo.write("AGENTS.md", repo.read("AGENTS.md").replace(end, &format!("{rule}{end}")));
    repo.ok(&["setup", "codex"]);
    assert!(repo.read("AGENTS.md").ends_with(&format!("{end}\n\n{rule}")));
}
