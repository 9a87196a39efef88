//! A shell command and its end, as each client reports them.

use engmem::internal::{Ending, ShellRun};
use serde_json::Value;

/// Parts of the names of the tools that run commands.
const SHELLS: [&str; 4] = ["bash", "shell", "run_in_terminal", "exec_command"];

/// How Copilot CLI, Gemini and Codex put a status into the output.
const STATUS_LABELS: [&str; 4] =
    ["completed with exit code ", "Exit Code: ", "Exit code: ", "exited with code "];

/// None if the tool is no shell. `tool` is in lower case.
pub fn command(tool: &str, input: &Value) -> Option<ShellRun> {
    let command = ["command", "cmd"].iter().find_map(|name| input.get(name))?;
    let words = command.as_array().map_or(std::slice::from_ref(command), Vec::as_slice);
    let command = words.iter().filter_map(Value::as_str).collect::<Vec<_>>().join(" ");
    SHELLS
        .iter()
        .any(|part| tool.contains(part))
        .then(|| ShellRun { command, ..ShellRun::default() })
}

pub fn ending(event: &Value, is_failure: bool) -> Ending {
    let results =
        ["error", "error_message", "tool_response", "tool_result", "toolResult", "tool_output"];
    let result = results.iter().find_map(|name| event.get(name)).unwrap_or(&Value::Null);
    // Cursor sends an object as a string.
    let parsed = result.as_str().and_then(|text| serde_json::from_str::<Value>(text).ok());
    let result =
        parsed.as_ref().filter(|parsed| parsed.get("exitCode").is_some()).unwrap_or(result);
    let parts =
        ["stdout", "stderr", "output", "llmContent", "text_result_for_llm", "textResultForLlm"];
    let parts = parts.iter().filter_map(|name| result[name].as_str());
    let output = result.as_str().into_iter().chain(parts).collect::<Vec<_>>().join("\n");

    let in_output = |label: &&str| {
        let digits = output.rsplit_once(label)?.1.split(|c: char| !c.is_ascii_digit()).next()?;
        digits.parse::<i64>().ok()
    };
    let status = ["exit_code", "exitCode"].iter().find_map(|name| result[name].as_i64());
    let status = status.or_else(|| STATUS_LABELS.iter().find_map(in_output));
    // Claude Code has another event for a failure, and Gemini gives only a status that is not 0.
    let is_known_to_work = ["stdout", "llmContent"].iter().any(|name| result.get(name).is_some());
    let has_failed = match status {
        _ if is_failure => Some(event["is_interrupt"] != true),
        Some(status) => Some(status != 0),
        None => is_known_to_work.then_some(false),
    };
    Ending { has_failed, output }
}
