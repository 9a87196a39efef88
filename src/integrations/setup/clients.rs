//! Where each client keeps its settings, and what engmem adds to them.

use std::path::PathBuf;

use serde_json::{Value, json};

use super::entry::Entry;
use super::guidance::{FIND_FIRST, GUIDANCE};
use super::instructions::{self, AGENTS, CLAUDE};
use super::site::Site;
use super::{command, toml};
use crate::domain::vocabulary::Client;
use crate::formats::rule::OWN_FILE_MARK;

/// The program of a client, and the files that it leaves in a checkout or in the home folder.
pub fn signs(client: Client) -> (&'static str, &'static [&'static str]) {
    match client {
        Client::Claude => ("claude", &[".claude", "CLAUDE.md", ".mcp.json"]),
        Client::Codex => ("codex", &[".codex"]),
        Client::Copilot => ("copilot", &[".copilot"]),
        Client::Cursor => ("cursor", &[".cursor", ".cursorrules"]),
        Client::VsCode => ("code", &[".vscode", ".github/copilot-instructions.md"]),
        Client::Gemini => ("gemini", &[".gemini", "GEMINI.md"]),
        Client::OpenCode => {
            ("opencode", &[".opencode", "opencode.json", "opencode.jsonc", ".config/opencode"])
        }
    }
}

pub fn next_step(client: Client, site: &Site) -> Option<&'static str> {
    Some(match (client, site) {
        (Client::Codex, Site::Home(_)) => "Codex skips the hooks until you trust them in /hooks.",
        (Client::Codex, _) => {
            "Codex reads these only in a trusted project, and skips the hooks until you trust them in /hooks."
        }
        (Client::Cursor, _) => "In Cursor, turn the engmem server on in the MCP settings.",
        (Client::VsCode, _) => "VS Code asks once whether to trust the server.",
        (Client::OpenCode, _) => "OpenCode loads the server and the plugin when it next starts.",
        (_, Site::Home(_)) => return None,
        (Client::Claude, _) => "Claude Code asks once whether to use this project's MCP server.",
        (Client::Copilot, _) => "Copilot CLI reads these only in a trusted folder.",
        (Client::Gemini, _) => {
            "Gemini CLI reads these only in a trusted folder, and asks once about the hooks."
        }
    })
}

/// Each event that a client is to report, with its item in that event's list.
fn hooks(client: Client) -> Vec<(&'static str, Value)> {
    // Copilot CLI and VS Code read the same file.
    let client = if client == Client::Copilot { Client::VsCode } else { client };
    // With the tools that it is about, if it is about tools.
    let events: &[(&str, Option<&str>)] = match client {
        Client::Claude => &[
            ("SessionStart", None),
            ("UserPromptSubmit", None),
            (
                "PreToolUse",
                Some("Read|Edit|MultiEdit|Write|NotebookEdit|Bash|PowerShell|mcp__.*engmem__.*"),
            ),
            ("PostToolUse", Some("Edit|MultiEdit|Write|NotebookEdit|Bash|PowerShell")),
            ("PostToolUseFailure", Some("Bash|PowerShell")),
            ("Stop", None),
        ],
        Client::Codex => &[
            ("SessionStart", None),
            ("UserPromptSubmit", None),
            ("PreToolUse", Some("apply_patch|Bash|mcp__engmem__.*")),
            ("PostToolUse", Some("apply_patch|Bash")),
            ("Stop", None),
        ],
        // Its hook for prompts cannot add to them.
        Client::Cursor => &[
            ("sessionStart", None),
            ("postToolUse", Some("Read|Write|Delete|Shell")),
            ("postToolUseFailure", Some("Shell")),
            ("stop", None),
        ],
        Client::Gemini => &[
            ("SessionStart", None),
            ("BeforeAgent", None),
            ("BeforeTool", Some("mcp_engmem_.*")),
            ("AfterTool", Some("read_file|write_file|replace|run_shell_command")),
            ("AfterAgent", None),
        ],
        _ => &[
            ("SessionStart", None),
            ("UserPromptSubmit", None),
            ("PreToolUse", None),
            ("PostToolUse", None),
            ("Stop", None),
        ],
    };
    let item = |&(event, tools): &(&'static str, Option<&str>)| {
        let seconds = if event.contains("Tool") { 5 } else { 10 };
        // Gemini counts in milliseconds.
        let timeout = if client == Client::Gemini { 1000 * seconds } else { seconds };
        let command = command::guarded(client);
        let mut hook = json!({ "type": "command", "command": command, "timeout": timeout });
        if client == Client::Codex {
            hook["commandWindows"] = command::guarded_on_windows(client).into();
        }
        let mut item = tools.map_or(json!({}), |tools| json!({ "matcher": tools }));
        match client {
            Client::Cursor => item["command"] = command.into(),
            Client::VsCode => item = hook,
            _ => item["hooks"] = json!([hook]),
        }
        (event, item)
    };
    events.iter().map(item).collect()
}

/// All that engmem has in a client's files, each with its file's path.
pub fn entries(client: Client, site: &Site) -> Vec<(PathBuf, Entry)> {
    let mut entries = settings(client, site);
    entries.push(skill(client, site));
    if let Site::Checkout(_) = site {
        entries.extend(guidance(client, site));
    }
    entries
}

fn settings(client: Client, site: &Site) -> Vec<(PathBuf, Entry)> {
    let stdio = json!({ "type": "stdio", "command": "engmem", "args": ["mcp"] });
    let server = |under, value| Entry::Server { under, value };
    let json_hooks = Entry::Hooks { events: hooks(client), versioned: client == Client::Cursor };
    let copilot = |name| ["COPILOT_HOME", ".copilot", name];
    let copilots_hooks = site.pick(".github/hooks/engmem.json", copilot("hooks/engmem.json"));
    match client {
        Client::Claude => {
            let own = |folder, name| ["CLAUDE_CONFIG_DIR", folder, name];
            vec![
                (site.pick(".mcp.json", own("", ".claude.json")), server("mcpServers", stdio)),
                (site.pick(".claude/settings.json", own(".claude", "settings.json")), json_hooks),
            ]
        }
        Client::Codex => {
            let [config, hooks_file] = ["config.toml", "hooks.json"]
                .map(|name| site.pick(&format!(".codex/{name}"), ["CODEX_HOME", ".codex", name]));
            let mut entries = vec![(config.clone(), Entry::TomlServer)];
            // Codex warns of a folder that has hooks in both files.
            if site.text(&config).is_some_and(|text| toml::has_hooks(&text)) {
                entries.push((config, Entry::TomlHooks(hooks(client))));
                entries.push((hooks_file, Entry::Unwanted(Box::new(json_hooks))));
            } else {
                entries.push((hooks_file, json_hooks));
            }
            entries
        }
        Client::Copilot => {
            let value =
                json!({ "type": "stdio", "command": "engmem", "args": ["mcp"], "tools": ["*"] });
            let servers = site.pick(".github/mcp.json", copilot("mcp-config.json"));
            vec![(servers, server("mcpServers", value)), (copilots_hooks, json_hooks)]
        }
        Client::Cursor => {
            // Cursor does not say in which folder it starts a server.
            let mut value = stdio;
            value["args"] = json!(["mcp", "--repo-root", "${workspaceFolder}"]);
            vec![
                (".cursor/mcp.json".into(), server("mcpServers", value)),
                (".cursor/hooks.json".into(), json_hooks),
            ]
        }
        Client::VsCode => {
            let name = "Code/User/mcp.json";
            let at_home = match std::env::consts::OS {
                "windows" => ["APPDATA", "AppData/Roaming", name],
                "macos" => ["VSCODE_APPDATA", "Library/Application Support", name],
                _ => ["XDG_CONFIG_HOME", ".config", name],
            };
            let servers = site.pick(".vscode/mcp.json", at_home);
            vec![(servers, server("servers", stdio)), (copilots_hooks, json_hooks)]
        }
        Client::Gemini => {
            let name = ".gemini/settings.json";
            let file = site.pick(name, ["GEMINI_CLI_HOME", "", name]);
            let value = json!({ "command": "engmem", "args": ["mcp"] });
            vec![(file.clone(), server("mcpServers", value)), (file, json_hooks)]
        }
        Client::OpenCode => {
            let own = |in_checkout, name| {
                site.pick(in_checkout, ["XDG_CONFIG_HOME", ".config", &format!("opencode/{name}")])
            };
            let [plain, commented] = ["opencode.json", "opencode.jsonc"].map(|it| own(it, it));
            let has = |path| site.root().join(path).exists();
            let config = if has(&commented) && !has(&plain) { commented } else { plain };
            let value = json!({ "type": "local", "command": ["engmem", "mcp"], "enabled": true });
            let plugin = format!("// {OWN_FILE_MARK}\n{}", include_str!("opencode.js"));
            vec![
                (config, server("mcp", value)),
                (own(".opencode/plugins/engmem.js", "plugins/engmem.js"), Entry::OwnFile(plugin)),
            ]
        }
    }
}

fn skill(client: Client, site: &Site) -> (PathBuf, Entry) {
    let name = "skills/engmem-recheck/SKILL.md";
    let path = match client {
        Client::Claude => {
            site.pick(&format!(".claude/{name}"), ["CLAUDE_CONFIG_DIR", ".claude", name])
        }
        _ => format!(".agents/{name}").into(),
    };
    let head = "---\nname: engmem-recheck\ndescription: Find and mend the documents and engmem memories that code changes have made false. \
        Use when asked to recheck, update or verify the docs, AGENTS.md or the project's memory.\n---";
    (
        path,
        Entry::OwnFile(format!("{head}\n<!-- {OWN_FILE_MARK} -->\n{}", include_str!("skill.md"))),
    )
}

fn guidance(client: Client, site: &Site) -> Vec<(PathBuf, Entry)> {
    let Some(file) = instructions::file_for(client, site) else {
        let rule = format!(
            "---\nalwaysApply: true\n---\n<!-- {OWN_FILE_MARK} -->\n{GUIDANCE}{FIND_FIRST}"
        );
        return vec![(".cursor/rules/engmem.mdc".into(), Entry::OwnFile(rule))];
    };
    // The import keeps a new CLAUDE.md from hiding an AGENTS.md that the team writes later.
    let is_new_claude = file == CLAUDE && instructions::teams_text(site, CLAUDE).is_none();
    let lines = format!("{}{GUIDANCE}", if is_new_claude { "@AGENTS.md\n\n" } else { "" });
    let hiding = [AGENTS, CLAUDE].into_iter().filter(|name| {
        site.root().join(name).exists() && instructions::hidden_by(site, name).is_some()
    });
    let unwanted = || Entry::Unwanted(Box::new(Entry::Guidance(String::new())));
    let hiding = hiding.map(|name| (name.into(), unwanted()));
    hiding.chain([(file.into(), Entry::Guidance(lines))]).collect()
}
