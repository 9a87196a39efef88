//! `setup`, in a scratch repository and a scratch home.

use std::fs;

use serde_json::{Value, json};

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
    originals.iter().for_each(|(path, text)| repo.write(path, text));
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
