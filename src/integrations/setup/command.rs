//! The command that a hook runs. It is committed, so it also runs for teammates who lack engmem,
//! and there it must succeed in silence: Copilot and Gemini block the agent if a hook fails.
//!
//! The commands must keep their exact text: Codex and Gemini ask for trust again when it changes.

use crate::domain::vocabulary::Client;

const OPENING: &str = "set sh ";

/// The bare command, which fails where engmem is not installed.
pub fn unguarded(client: Client) -> String {
    format!("engmem hook {client}")
}

/// Most clients have one string for all systems, which goes to `sh` or, on Windows, to PowerShell.
/// For `sh`, `\'` is a plain character and `#` begins a comment, so it runs the first half. For
/// PowerShell that half is a quoted string, so it runs the second.
pub fn guarded(client: Client) -> String {
    let hook = unguarded(client);
    let (option, input) = match client {
        // Cursor pipes the event into the first command, where `set` keeps it in a variable.
        Client::Cursor => ("-Description ", "$sh | "),
        _ => ("", ""),
    };
    format!(
        "{OPENING}{option}\\'; command -v engmem >/dev/null && {hook}; exit 0 #'; if (Get-Command engmem -ea 0) {{ {input}{hook} }}; exit 0"
    )
}

/// For Codex, which on Windows may use `cmd` as well as PowerShell.
pub fn guarded_on_windows(client: Client) -> String {
    format!("cmd /c \"where /q engmem && {} & exit 0\"", unguarded(client))
}

/// Whether it runs `engmem hook` and nothing else, by whatever path.
pub fn is_ours(command: &str) -> bool {
    command.split_once(" hook ").is_some_and(|(program, _)| {
        program.trim_end_matches('"').trim_end_matches(".exe").ends_with("engmem")
            && (command.starts_with(OPENING) || !command.contains([';', '&', '|']))
    })
}

/// Whether it is just as version 0.1 wrote it.
pub fn is_unguarded(command: &str) -> bool {
    Client::all().any(|client| command == unguarded(client))
}
