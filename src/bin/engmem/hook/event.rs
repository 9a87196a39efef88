//! A hook's input, in any client's dialect: editors run each other's hooks.

use engmem::internal::{ShellRun, mended_json};
use engmem::{Error, Result};
use serde_json::Value;

use super::shell;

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
    /// Where the tool runs, if not in that folder.
    pub tool_folder: Option<String>,
    /// With forward slashes, absolute or relative to the folder.
    pub files: Vec<String>,
    pub is_cursors: bool,
    /// Copilot's events have one, and Claude Code's own do not.
    pub has_timestamp: bool,
}

#[derive(Debug, PartialEq)]
pub enum Moment {
    /// `is_wiped` if the agent has lost what it was told earlier in the session.
    Start {
        is_wiped: bool,
    },
    /// What the user typed.
    Prompt(String),
    Touch {
        after_edit: bool,
    },
    Shell(ShellRun),
    /// The agent is about to call one of engmem's own tools, with these arguments.
    OwnTool(Value),
    /// Of a turn that no hook has prolonged, and that the user has not stopped.
    End,
}

impl Event {
    pub fn parse(input: &str) -> Result<Self> {
        let unusable = |why: &str| {
            Error::invalid(format!("the hook's input {why}"))
                .with_hint("a coding client runs this command; `engmem setup` connects one")
        };
        let input = input.trim_start_matches(|c: char| c == '\u{feff}' || c.is_whitespace());
        let event: Value = serde_json::from_str(&mended_json(input))
            .map_err(|_| unusable(if input.is_empty() { "is empty" } else { "is not JSON" }))?;
        let text = |names: &[&str]| {
            names.iter().find_map(|name| event[name].as_str().filter(|text| !text.is_empty()))
        };
        let name = text(&["hook_event_name", "hookEventName"])
            .ok_or_else(|| unusable("names no event"))?;
        let is_cursors = text(&["conversation_id", "cursor_version"]).is_some();

        let tool = text(&["tool_name", "toolName"]).unwrap_or_default().to_lowercase();
        let is_any = |parts: &[&str]| parts.iter().any(|part| tool.contains(part));
        let input = ["tool_input", "toolInput", "toolArgs"].iter().find_map(|name| event.get(name));
        let input = input.unwrap_or(&Value::Null);
        let inner = input.as_str().and_then(|text| serde_json::from_str(&mended_json(text)).ok());
        let input = inner.as_ref().filter(|inner: &&Value| inner.is_object()).unwrap_or(input);
        // VS Code runs a hook for every tool.
        let has_files = tool.is_empty() || is_any(&EDITING) || is_any(&READING);
        let files = if has_files { files_in(input) } else { Vec::new() };
        // What tells one run from another, though two hooks may report each.
        let call = text(&["tool_use_id", "timestamp"]).map(str::to_owned);
        let run = shell::command(&tool, input).map(|run| ShellRun { call, ..run });
        let has_run = |run, is_failure| {
            Moment::Shell(ShellRun { ending: Some(shell::ending(&event, is_failure)), ..run })
        };
        let moment = match (name.to_lowercase().as_str(), run) {
            ("sessionstart" | "subagentstart", _) => Some(Moment::Start {
                is_wiped: matches!(text(&["source"]), Some("clear" | "compact")),
            }),
            // Cursor passes nothing on with a prompt, nor, like Gemini, before a tool runs.
            ("userpromptsubmit" | "userpromptsubmitted" | "beforeagent", _) if !is_cursors => {
                text(&["prompt"]).map(|prompt| Moment::Prompt(as_typed(prompt).to_owned()))
            }
            ("pretooluse" | "beforetool", _) if is_any(&["engmem"]) => {
                Some(Moment::OwnTool(input.clone()))
            }
            ("pretooluse", Some(run)) if !is_cursors => Some(Moment::Shell(run)),
            ("posttooluse" | "aftertool", Some(run)) => Some(has_run(run, false)),
            ("posttoolusefailure", Some(run)) => Some(has_run(run, true)),
            ("stop" | "afteragent" | "agentstop", _) => {
                let is_prolonged =
                    event["stop_hook_active"] == true || event["loop_count"].as_u64() > Some(0);
                let is_complete = text(&["status"]).is_none_or(|status| status == "completed");
                (is_complete && !is_prolonged).then_some(Moment::End)
            }
            _ if files.is_empty() => None,
            ("pretooluse", _) if !is_cursors => Some(Moment::Touch { after_edit: false }),
            ("posttooluse" | "aftertool", _) => {
                Some(Moment::Touch { after_edit: is_any(&EDITING) })
            }
            _ => None,
        };
        // A subagent has its parent's session, and a context of its own.
        let session = text(&["conversation_id", "session_id", "sessionId"])
            .map(|id| format!("{id} {}", text(&["agent_id"]).unwrap_or_default()));
        let folder = text(&["cwd"]).or(event["workspace_roots"][0].as_str()).map(plain_path);
        let tool_folder = ["workdir", "dir_path", "directory", "working_directory", "cwd"]
            .iter()
            .find_map(|name| input[name].as_str())
            .map(plain_path);
        let (name, has_timestamp) = (name.to_owned(), event.get("timestamp").is_some());
        Ok(Self { name, moment, session, folder, tool_folder, files, is_cursors, has_timestamp })
    }
}

/// With forward slashes. Cursor gives a path on Windows as a URI has it, with a slash before the drive.
fn plain_path(path: &str) -> String {
    let is_uris =
        matches!(path.as_bytes(), [b'/', drive, b':', b'/', ..] if drive.is_ascii_alphabetic());
    path[usize::from(is_uris)..].replace('\\', "/")
}

#[test]
fn a_root_on_windows_loses_the_slash_before_its_drive() {
    let root = |path: &str| {
        let event =
            serde_json::json!({ "hook_event_name": "sessionStart", "workspace_roots": [path] });
        Event::parse(&event.to_string()).unwrap().folder.unwrap()
    };
    assert_eq!([root("/c:/Users/a"), root(r"C:\a"), root("/c/a")], ["c:/Users/a", "C:/a", "/c/a"]);
}

/// Gemini puts what earlier hooks have said in front of the prompt.
fn as_typed(prompt: &str) -> &str {
    let said =
        prompt.strip_prefix("<hook_context>").and_then(|it| it.rsplit_once("</hook_context>"));
    said.map_or(prompt, |(_, typed)| typed)
}

fn files_in(input: &Value) -> Vec<String> {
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
    files.filter(|file| !file.is_empty()).take(MAX_FILES).map(|file| plain_path(&file)).collect()
}

/// The library's `fuzz` module says how this is run.
#[cfg(any(test, fuzzing))]
pub mod fuzz {
    use super::*;

    pub const SEEDS: [&str; 3] = [
        r#"{"hook_event_name": "PreToolUse", "session_id": "a", "cwd": "C:\\a", "tool_name": "Edit", "tool_input": {"file_path": "b.rs", "files": ["c", {"path": "d"}]}}"#,
        r#"{"hookEventName": "postToolUse", "conversation_id": "a", "workspace_roots": ["/a"], "toolInput": "{\"command\": \"*** Update File: b.rs\"}"}"#,
        r#"{"hook_event_name": "PostToolUse", "tool_name": "Bash", "tool_input": {"command": "cd é && make a.c | tail"}, "tool_response": "Error: é \ud83d\nExit code: 1"}"#,
    ];

    pub fn check(text: &str) {
        let Ok(Event { files, moment, .. }) = Event::parse(text) else { return };
        if let Some(Moment::Shell(run)) = moment {
            assert!(run.error_lines().iter().flatten().all(|line| !line.is_empty()));
            run.job();
        }
        assert!(files.len() <= MAX_FILES);
        assert!(files.iter().all(|file| !file.is_empty() && !file.contains('\\')));
    }
}

#[cfg(test)]
#[path = "../../../fuzz/variants.rs"]
mod variants;

#[test]
fn any_input_gives_an_event_or_an_error() {
    variants::check_variants(fuzz::SEEDS.map(String::from).into(), fuzz::check);
}
