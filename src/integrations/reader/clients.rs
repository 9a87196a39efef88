//! How each client is kept to reading: no tool that writes, no server, hook or plugin of the user's.
//! Each keeps the user's login and choice of model.

use std::fs;
use std::path::Path;

use serde_json::{Value, json};

use super::Limits;
use super::process::{Outcome, Program};
use crate::domain::error::{Error, ErrorKind, Result};
use crate::domain::vocabulary::Client;

const CLAUDE: &str = "claude -p --safe-mode --tools Read,Grep,Glob --strict-mcp-config \
    --no-session-persistence --permission-mode dontAsk \
    --settings {\"permissions\":{\"blockReadsOutsideWorkingDirectories\":true}}";

const CODEX: &str = "codex exec --sandbox read-only --ephemeral --skip-git-repo-check --ignore-rules \
    --disable hooks --disable plugins --disable apps -c approval_policy=never -c web_search=disabled \
    -c features.multi_agent=false -c features.view_image=false";

/// Its `plan` mode is not read-only without a person: it approves its own way out.
const GEMINI: &str =
    "gemini --approval-mode default --policy policy.toml -e none --allowed-mcp-server-names none";

const GEMINI_POLICY: &str = r#"
[[rule]]
toolName = "*"
decision = "deny"
priority = 998

[[rule]]
toolName = ["read_file", "read_many_files", "grep_search", "glob", "list_directory"]
decision = "allow"
priority = 999
"#;

const COPILOT: &str = "copilot -s --trust-folder --no-ask-user --available-tools=view,grep,rg,glob \
    --deny-tool=write,shell,url,memory --disallow-temp-dir --disable-builtin-mcps \
    --no-custom-instructions --no-auto-update --no-remote-export";

const OPENCODE: &str = "opencode run --agent engmem-recheck --title recheck";

pub fn confined(client: Client, folder: &Path, limits: &Limits) -> Result<Program> {
    let program = |words: &str| Program::new(words.split_whitespace(), folder);
    let put = |name: &str, text: &str| {
        let file = folder.join(name);
        let written =
            file.parent().map_or(Ok(()), fs::create_dir_all).and_then(|()| fs::write(&file, text));
        written.map_err(|cause| Error::io("write", &file, &cause))
    };
    let output_of = |words: &str| match program(words).run("", limits)? {
        Outcome::Finished(printed) => Ok(printed),
        _ => {
            Err(Error::new(ErrorKind::Io, format!("`{words}` was stopped before it had finished")))
        }
    };
    match client {
        Client::Codex => {
            // Its sandbox does not hold for the tools of a server, and servers go off only by name.
            let listed = output_of("codex mcp list --json")?;
            let servers: Vec<Value> = serde_json::from_str(&listed).map_err(|_| {
                Error::new(
                    ErrorKind::Io,
                    "codex did not list its MCP servers, so they cannot be turned off",
                )
                .with_hint("update Codex")
            })?;
            let mut codex = program(CODEX);
            for name in servers.iter().filter_map(|server| server["name"].as_str()) {
                codex.words.extend(["-c".into(), format!("mcp_servers.{name}.enabled=false")]);
            }
            codex.words.push("-".into());
            Ok(codex)
        }
        Client::Gemini => {
            let settings = json!({
                "hooksConfig": { "enabled": false },
                "skills": { "enabled": false },
                "context": { "fileName": "engmem-no-context.md" },
            });
            put("policy.toml", GEMINI_POLICY)?;
            put(".gemini/settings.json", &settings.to_string())?;
            let mut gemini = program(GEMINI);
            // It reads those settings only in a folder that it trusts.
            gemini.variables.push(("GEMINI_CLI_TRUST_WORKSPACE", "true".into()));
            Ok(gemini)
        }
        Client::Copilot => {
            put(".github/copilot/settings.json", r#"{"disableAllHooks":true}"#)?;
            Ok(program(COPILOT))
        }
        Client::OpenCode => Ok(opencode(program(OPENCODE), &output_of("opencode --version")?)),
        _ => {
            let mut claude = program(CLAUDE);
            // It would try a login that has expired for minutes.
            claude.variables.push(("CLAUDE_CODE_MAX_RETRIES", "3".into()));
            Ok(claude)
        }
    }
}

/// Logged out, OpenCode sends everything to a free model of its makers', which the user never chose.
fn opencode(mut program: Program, version: &str) -> Program {
    let permission = json!({
        "*": "deny", "read": "allow", "grep": "allow", "glob": "allow", "external_directory": "deny",
    });
    let mut config = json!({
        "share": "disabled",
        "snapshot": false,
        "plugins": ["-*", "opencode.*", "-opencode.config.mcp"],
        "agent": { "engmem-recheck": { "mode": "primary", "permission": permission } },
    });
    if version.trim_start().starts_with("1.") {
        config["disabled_providers"] = json!(["opencode"]);
        program.words.push("--pure".into());
        program.variables.push(("OPENCODE_DB", ":memory:".into()));
    } else {
        program.words.push("--standalone".into());
        program.variables.push(("OPENCODE_DISABLE_FREE_MODELS", "1".into()));
    }
    program.variables.push(("OPENCODE_CONFIG_CONTENT", config.to_string()));
    program
}
