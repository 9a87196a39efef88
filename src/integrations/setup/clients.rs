//! Where each client keeps its settings, and what engmem adds to them.
//!
//! The commands must keep their exact text: Codex and Gemini ask for trust again when it changes.

use serde_json::{Value, json};

use super::guidance::{GUIDANCE, OWN_FILE_MARK};
use crate::code::Checkout;
use crate::domain::vocabulary::Client;

/// Something of engmem's in a client's file.
pub enum Entry {
    /// The member `engmem` of a JSON object.
    Server {
        under: &'static str,
        value: Value,
    },
    /// One item in the list of each event, under `hooks`.
    Hooks {
        events: Vec<(&'static str, Value)>,
        versioned: bool,
    },
    TomlServer,
    /// A marked block in a Markdown file.
    Guidance,
    /// A whole file.
    OwnFile(String),
}

pub struct Profile {
    pub program: &'static str,
    /// Files that it leaves in a checkout or in the home folder.
    pub signs: &'static [&'static str],
    pub entries: Vec<(&'static str, Entry)>,
    pub next_step: &'static str,
}

pub fn profile(client: Client, checkout: &Checkout) -> Profile {
    let command = format!("engmem hook {client}");
    let stdio = json!({ "type": "stdio", "command": "engmem", "args": ["mcp"] });
    let server = |under, value| Entry::Server { under, value };
    let hooks = |events| Entry::Hooks { events, versioned: client == Client::Cursor };
    let hook = |timeout: u32| json!({ "type": "command", "command": command, "timeout": timeout });
    let group = |timeout| json!({ "hooks": [hook(timeout)] });
    let matching = |matcher: &str, timeout| json!({ "matcher": matcher, "hooks": [hook(timeout)] });
    let has = |path: &str| checkout.root().join(path).exists();
    match client {
        Client::Claude => {
            let own = checkout.settings_file("CLAUDE.md").ok().flatten().unwrap_or_default();
            let imports_agents =
                own.lines().any(|line| line.trim() == "@AGENTS.md") && !own.contains(GUIDANCE);
            Profile {
                program: "claude",
                signs: &[".claude", "CLAUDE.md", ".mcp.json"],
                entries: vec![
                    (".mcp.json", server("mcpServers", stdio)),
                    (
                        ".claude/settings.json",
                        hooks(vec![
                            ("SessionStart", group(10)),
                            ("PreToolUse", matching("Read|Edit|MultiEdit|Write|NotebookEdit", 5)),
                            ("PostToolUse", matching("Edit|MultiEdit|Write|NotebookEdit", 5)),
                        ]),
                    ),
                    (if imports_agents { "AGENTS.md" } else { "CLAUDE.md" }, Entry::Guidance),
                ],
                next_step: "Claude Code asks once whether to use this project's MCP server.",
            }
        }
        Client::Codex => Profile {
            program: "codex",
            signs: &[".codex"],
            entries: vec![
                (".codex/config.toml", Entry::TomlServer),
                (
                    ".codex/hooks.json",
                    hooks(vec![
                        ("SessionStart", group(10)),
                        ("PreToolUse", matching("apply_patch", 5)),
                        ("PostToolUse", matching("apply_patch", 5)),
                    ]),
                ),
                ("AGENTS.md", Entry::Guidance),
            ],
            next_step: "Codex reads these only in a trusted project, and skips the hooks until you trust them in /hooks.",
        },
        Client::Cursor => Profile {
            program: "cursor",
            signs: &[".cursor", ".cursorrules"],
            entries: vec![
                // Cursor does not say in which folder it starts a server.
                (
                    ".cursor/mcp.json",
                    server(
                        "mcpServers",
                        json!({ "type": "stdio", "command": "engmem", "args": ["mcp", "--repo-root", "${workspaceFolder}"] }),
                    ),
                ),
                (
                    ".cursor/hooks.json",
                    hooks(vec![
                        ("sessionStart", json!({ "command": command })),
                        ("postToolUse", json!({ "command": command, "matcher": "Read|Write" })),
                    ]),
                ),
                (
                    ".cursor/rules/engmem.mdc",
                    Entry::OwnFile(format!(
                        "---\nalwaysApply: true\n---\n<!-- {OWN_FILE_MARK} -->\n{GUIDANCE}"
                    )),
                ),
            ],
            next_step: "In Cursor, turn the engmem server on in the MCP settings.",
        },
        Client::VsCode => Profile {
            program: "code",
            signs: &[".vscode", ".github/copilot-instructions.md"],
            entries: vec![
                (".vscode/mcp.json", server("servers", stdio)),
                (
                    ".github/hooks/engmem.json",
                    hooks(vec![
                        ("SessionStart", hook(10)),
                        ("PreToolUse", hook(5)),
                        ("PostToolUse", hook(5)),
                    ]),
                ),
                (".github/copilot-instructions.md", Entry::Guidance),
            ],
            next_step: "VS Code asks once whether to trust the server.",
        },
        Client::Gemini => Profile {
            program: "gemini",
            signs: &[".gemini", "GEMINI.md"],
            entries: vec![
                (
                    ".gemini/settings.json",
                    server("mcpServers", json!({ "command": "engmem", "args": ["mcp"] })),
                ),
                // Gemini counts in milliseconds.
                (
                    ".gemini/settings.json",
                    hooks(vec![
                        ("SessionStart", group(10_000)),
                        ("AfterTool", matching("read_file|write_file|replace", 5000)),
                    ]),
                ),
                ("GEMINI.md", Entry::Guidance),
            ],
            next_step: "Gemini CLI reads these only in a trusted folder, and asks once about the hooks.",
        },
        Client::OpenCode => Profile {
            program: "opencode",
            signs: &[".opencode", "opencode.json", "opencode.jsonc", ".config/opencode"],
            entries: vec![
                (
                    if has("opencode.jsonc") && !has("opencode.json") {
                        "opencode.jsonc"
                    } else {
                        "opencode.json"
                    },
                    server(
                        "mcp",
                        json!({ "type": "local", "command": ["engmem", "mcp"], "enabled": true }),
                    ),
                ),
                (
                    ".opencode/plugins/engmem.js",
                    Entry::OwnFile(format!("// {OWN_FILE_MARK}\n{}", include_str!("opencode.js"))),
                ),
                ("AGENTS.md", Entry::Guidance),
            ],
            next_step: "OpenCode loads the server and the plugin when it next starts.",
        },
    }
}
