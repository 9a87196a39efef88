//! Text and consent from the user: an argument, standard input, the editor or a prompt.

use std::io::{self, IsTerminal, Read, Write};
use std::{env, fs};

use console::{Key, Term};
use engmem::internal::{command_for, text_of, words_of_command};
use engmem::{Error, ErrorKind, Memory, Result};

use super::output::Output;
use crate::text::{counted, preview};

/// Well over the longest statement, in any encoding; the library refuses what is too long.
const MAX_INPUT_BYTES: u64 = 8 << 20;

const SCISSORS: &str = "# ---- Write above this line. What is below it is ignored. ----";

pub fn is_interactive() -> bool {
    io::stdin().is_terminal() && io::stderr().is_terminal()
}

/// Whether a person is there to be shown one thing after another, and to press a key for each.
pub fn can_walk(out: &Output) -> bool {
    !out.json && is_interactive() && io::stdout().is_terminal()
}

/// Waits for a key that is offered. The space bar is `n`, to skip, and every way out is `q`.
pub fn key(is_offered: impl Fn(char) -> bool) -> char {
    loop {
        match Term::stderr().read_key_raw().unwrap_or(Key::CtrlC) {
            Key::CtrlC | Key::Escape | Key::Char('\u{4}') => return 'q',
            Key::Char(' ') => return 'n',
            Key::Char(pressed) if is_offered(pressed) => return pressed,
            _ => {}
        }
    }
}

/// The text that an argument stands for: itself, or standard input for `-`.
pub fn statement(argument: String) -> Result<String> {
    if argument == "-" {
        return standard_input();
    }
    // Text may begin with a dash, so the parser lets a misspelled flag through.
    if argument.starts_with('-') && !argument.contains(char::is_whitespace) {
        return Err(unknown_flag(&argument));
    }
    Ok(argument)
}

pub fn unknown_flag(flag: &str) -> Error {
    Error::invalid(format!("{flag} is not a flag of this command")).with_hint("see --help")
}

pub fn standard_input() -> Result<String> {
    let mut bytes = Vec::new();
    let read = io::stdin().take(MAX_INPUT_BYTES).read_to_end(&mut bytes);
    read.map_err(|cause| Error::io("read", "standard input".as_ref(), &cause))?;
    if bytes.len() as u64 == MAX_INPUT_BYTES {
        return Err(Error::invalid("standard input is too long")
            .with_hint("for many memories, use `engmem import -`"));
    }
    decoded(&bytes, "standard input")
}

fn decoded(bytes: &[u8], source: &str) -> Result<String> {
    text_of(bytes).map(String::from).map_err(|error| error.about(source))
}

/// Opens `initial` in the user's editor and gives the result to `save`. If that fails, the file is
/// kept, so that what was typed is not lost.
pub fn compose<T>(initial: &str, save: impl FnOnce(String) -> Result<T>) -> Result<T> {
    let failed = |cause: io::Error| Error::io("use a draft file in", &env::temp_dir(), &cause);
    let mut draft =
        tempfile::Builder::new().prefix("engmem-").suffix(".md").tempfile().map_err(failed)?;
    let advice = "# Say what is true, and why it matters. Leave it empty to cancel.";
    write!(draft, "{initial}\n\n{SCISSORS}\n{advice}\n").map_err(failed)?;
    let draft = draft.into_temp_path();

    let setting = ["VISUAL", "EDITOR"]
        .iter()
        .find_map(|name| env::var(name).ok().filter(|value| !value.trim().is_empty()));
    let editor = setting.unwrap_or_else(|| if cfg!(windows) { "notepad" } else { "vi" }.into());
    let words = words_of_command(&editor).unwrap_or_default();
    let status = words
        .split_first()
        .and_then(|(program, rest)| command_for(program).args(rest).arg(&draft).status().ok());
    if !status.is_some_and(|status| status.success()) {
        return Err(Error::invalid(format!("the editor ({editor}) failed, so nothing was saved"))
            .with_hint("set VISUAL or EDITOR, or give the text as an argument"));
    }
    let text = decoded(&fs::read(&draft).map_err(failed)?, "the edited file")?;
    let text = text.split(SCISSORS).next().unwrap_or_default().trim().to_owned();
    let is_worth_keeping = !text.is_empty();
    save(text).map_err(|error| match is_worth_keeping.then(|| draft.keep()) {
        Some(Ok(path)) => {
            let then_delete =
                if error.kind() == ErrorKind::Secret { ", which you should delete" } else { "" };
            let hint = format!(
                "{}\nwhat you wrote is in {}{then_delete}",
                error.hint().unwrap_or_default(),
                path.display()
            );
            error.with_hint(hint)
        }
        _ => error,
    })
}

/// Asks before something that cannot be undone. It guards against accidents only.
pub fn confirm(verb: &str, memories: &[Memory], command: &str) -> Result<()> {
    if !is_interactive() {
        return Err(Error::invalid(format!("{command} needs a terminal to ask in"))
            .with_hint("add --yes if you are sure"));
    }
    let shown: String = memories
        .iter()
        .map(|memory| format!("{}  {}\n", memory.short_id, preview(&memory.statement, 1000)))
        .collect();
    agree(&format!("{shown}{verb} {}?", counted(memories.len(), "memory")))
}

/// Lets a person at a terminal have a private memory stored although it looks like a secret.
/// `attempt` is told whether they have overruled the guard.
pub fn past_the_guard<T>(
    is_private: bool,
    mut attempt: impl FnMut(bool) -> Result<T>,
) -> Result<T> {
    match attempt(false) {
        Err(refusal) if refusal.kind() == ErrorKind::Secret && is_private && is_interactive() => {
            let question = format!(
                "{refusal}.\nA private memory stays on this machine, but agents here can read it. Store it anyway?"
            );
            agree(&question).map_or(Err(refusal), |()| attempt(true))
        }
        outcome => outcome,
    }
}

pub fn agree(question: &str) -> Result<()> {
    match line(&format!("{question} [y/N]"))?.to_lowercase().as_str() {
        "y" | "yes" => Ok(()),
        _ => Err(Error::invalid("cancelled; nothing was changed")),
    }
}

pub fn line(question: &str) -> Result<String> {
    let mut answer = String::new();
    let asked =
        write!(io::stderr(), "{question} ").and_then(|()| io::stdin().read_line(&mut answer));
    asked
        .map(|_| answer.trim().to_owned())
        .map_err(|cause| Error::io("read", "the answer".as_ref(), &cause))
}
