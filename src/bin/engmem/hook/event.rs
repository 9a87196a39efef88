//! A hook's input, in any client's dialect: editors run each other's hooks.

use engmem::{Error, Result};
use serde_json::Value;

/// Parts of the names of tools that change files, and of those that read one.
const EDITING: [&str; 7] =
    ["edit", "write", "replace", "patch", "create_file", "createfile", "delete"];
const READING: [&str; 2] = ["read", "view"];

/// What comes before a path in a patch of Codex's.
const PATCH_HEADS: [&str; 4] =
    ["*** Update File: ", "*** Add File: ", "*** Delete File: ", "*** Move to: "];

const MAX_FILES: usize = 100;

#[derive(Debug, PartialEq)]
pub struct Event {
    /// As the client wrote it, which the reply repeats.
    pub name: String,
    /// None if there is nothing for engmem to do.
    pub moment: Option<Moment>,
    pub session: Option<String>,
    pub folder: Option<String>,
    /// With forward slashes, absolute or relative to the folder.
    pub files: Vec<String>,
    pub is_cursors: bool,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Moment {
    /// `is_wiped` if the agent has lost what it was told earlier in the session.
    Start {
        is_wiped: bool,
    },
    Touch {
        after_edit: bool,
    },
}

impl Event {
    pub fn parse(input: &str) -> Result<Self> {
        let unusable = |why: &str| {
            Error::invalid(format!("the hook's input {why}"))
                .with_hint("a coding client runs this command; `engmem setup` connects one")
        };
        let input = input.trim_start_matches(|c: char| c == '\u{feff}' || c.is_whitespace());
        let event: Value = serde_json::from_str(input)
            .map_err(|_| unusable(if input.is_empty() { "is empty" } else { "is not JSON" }))?;
        let text = |names: &[&str]| {
            names.iter().find_map(|name| event[name].as_str().filter(|text| !text.is_empty()))
        };
        let name = text(&["hook_event_name", "hookEventName"])
            .ok_or_else(|| unusable("names no event"))?;
        let is_cursors = text(&["conversation_id", "cursor_version"]).is_some();

        let tool = text(&["tool_name", "toolName"]).unwrap_or_default().to_lowercase();
        let is_any = |parts: &[&str]| parts.iter().any(|part| tool.contains(part));
        let tool_input = ["tool_input", "toolInput"]
            .iter()
            .find_map(|name| event.get(name))
            .unwrap_or(&Value::Null);
        // VS Code runs a hook for every tool.
        let files = if tool.is_empty() || is_any(&EDITING) || is_any(&READING) {
            files_in(tool_input)
        } else {
            Vec::new()
        };
        let moment = match name.to_lowercase().as_str() {
            "sessionstart" | "subagentstart" => Some(Moment::Start {
                is_wiped: matches!(text(&["source"]), Some("clear" | "compact")),
            }),
            _ if files.is_empty() => None,
            // Cursor, like Gemini, passes nothing on before a tool runs.
            "pretooluse" if !is_cursors => Some(Moment::Touch { after_edit: false }),
            "posttooluse" | "aftertool" => Some(Moment::Touch { after_edit: is_any(&EDITING) }),
            _ => None,
        };
        // A subagent has its parent's session, and a context of its own.
        let session = text(&["conversation_id", "session_id", "sessionId"])
            .map(|id| format!("{id} {}", text(&["agent_id"]).unwrap_or_default()));
        let folder = text(&["cwd"])
            .or(event["workspace_roots"][0].as_str())
            .map(|folder| folder.replace('\\', "/"));
        Ok(Self { name: name.to_owned(), moment, session, folder, files, is_cursors })
    }
}

fn files_in(input: &Value) -> Vec<String> {
    if let Some(inner) = input
        .as_str()
        .and_then(|text| serde_json::from_str::<Value>(text).ok())
        .filter(Value::is_object)
    {
        return files_in(&inner);
    }
    let path_of = |holder: &'_ Value| {
        let names = ["file_path", "filePath", "notebook_path", "absolute_path", "path"];
        names.iter().find_map(|name| holder[name].as_str()).map(str::to_owned)
    };
    let listed = ["files", "replacements"].iter().flat_map(|name| input[name].as_array()).flatten();
    let listed =
        listed.filter_map(|item| item.as_str().map(str::to_owned).or_else(|| path_of(item)));
    let patch = ["command", "input", "patchText"]
        .iter()
        .find_map(|name| input[name].as_str())
        .or(input.as_str());
    let patched = patch
        .into_iter()
        .flat_map(str::lines)
        .filter_map(|line| PATCH_HEADS.iter().find_map(|head| line.strip_prefix(head)));
    let files =
        path_of(input).into_iter().chain(listed).chain(patched.map(|path| path.trim().to_owned()));
    files
        .filter(|file| !file.is_empty())
        .take(MAX_FILES)
        .map(|file| file.replace('\\', "/"))
        .collect()
}

#[cfg(test)]
#[path = "../../../fuzz/mutate.rs"]
mod mutate;

#[test]
fn fuzzed_payloads_give_an_event_or_an_error() {
    let seeds = [
        r#"{"hook_event_name": "PreToolUse", "session_id": "a", "cwd": "C:\\a", "tool_name": "Edit", "tool_input": {"file_path": "b.rs", "files": ["c", {"path": "d"}]}}"#,
        r#"{"hookEventName": "postToolUse", "conversation_id": "a", "workspace_roots": ["/a"], "toolInput": "{\"command\": \"*** Update File: b.rs\"}"}"#,
    ];
    mutate::fuzz(&seeds, |text| {
        let files = Event::parse(text).map(|event| event.files).unwrap_or_default();
        assert!(
            files.len() <= MAX_FILES
                && files.iter().all(|file| !file.is_empty() && !file.contains('\\'))
        );
    });
}
