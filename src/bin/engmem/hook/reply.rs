//! A hook's output, in the form that its real caller reads. That need not be the client that the
//! hook was written for: Cursor, VS Code and Copilot CLI run Claude Code's too.

use engmem::internal::Client;
use serde_json::{Value, json};

use super::event::Event;

#[derive(Clone, Copy, PartialEq)]
pub enum Dialect {
    /// Claude Code's, which Gemini reads too. Codex refuses any further key.
    Plain,
    /// Copilot CLI and VS Code cannot be told apart, and each reads a different part.
    Copilot,
    Cursor,
}

impl Dialect {
    pub fn of(client: Client, event: &Event) -> Self {
        let is_in_copilot = || event.has_timestamp || std::env::var_os("COPILOT_CLI").is_some();
        match client {
            _ if event.is_cursors => Self::Cursor,
            Client::Cursor => Self::Cursor,
            Client::VsCode | Client::Copilot => Self::Copilot,
            Client::Claude if is_in_copilot() => Self::Copilot,
            _ => Self::Plain,
        }
    }

    pub fn context(self, event: &Event, text: &str) -> Value {
        let nested = json!({ "hookEventName": event.name, "additionalContext": text });
        match self {
            Self::Plain => json!({ "hookSpecificOutput": nested }),
            Self::Copilot => json!({ "hookSpecificOutput": nested, "additionalContext": text }),
            Self::Cursor => json!({ "additional_context": text }),
        }
    }

    /// Has the agent go on for a moment, with this line.
    pub fn reminder(self, event: &Event, line: &str) -> Value {
        let nested = json!({ "hookEventName": event.name, "decision": "block", "reason": line });
        match self {
            Self::Plain => json!({ "decision": "block", "reason": line }),
            Self::Copilot => {
                json!({ "decision": "block", "reason": line, "hookSpecificOutput": nested })
            }
            Self::Cursor => json!({ "followup_message": line }),
        }
    }
}

/// What a client is sent when there is nothing to say. Cursor and Gemini insist on JSON.
pub fn silence(client: Client) -> Option<Value> {
    matches!(client, Client::Cursor | Client::Gemini).then(|| json!({}))
}
