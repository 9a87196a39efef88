//! Running the user's own coding agent with no person present, in a folder that holds only what it may read.

mod clients;
mod process;

use std::path::Path;
use std::sync::atomic::AtomicBool;
use std::time::Instant;

use crate::domain::error::{Error, Result};
use crate::domain::vocabulary::Client;
use crate::integrations::programs::words_of_command;
pub use process::Outcome;
use process::Program;

/// Set for the reader, so that engmem's own hooks keep quiet in it.
pub const NESTED: &str = "ENGMEM_RECHECK";

/// A client that engmem knows how to confine, or any command of the user's.
#[derive(Clone, Debug)]
pub enum Reader {
    /// It is given only the tools that read.
    Client(Client),
    /// The program and its arguments. It gets the prompt on its standard input.
    Command(Vec<String>),
}

/// A reader that is ready to be asked.
pub struct Prepared(Program);

impl Reader {
    /// A client's name, or a command as a shell would split it. `here` is where its relative paths start.
    pub fn named(words: &str, here: &Path) -> Result<Self> {
        let hint = "name claude, codex, gemini, opencode or copilot, or a command in quotes";
        match words.parse() {
            Ok(client @ (Client::Cursor | Client::VsCode)) => {
                Err(Error::invalid(format!("{client} cannot be run without a person"))
                    .with_hint(hint))
            }
            Ok(client) => Ok(Self::Client(client)),
            Err(_) => {
                let words = words_of_command(words);
                let words =
                    words.ok_or_else(|| Error::invalid("that is no command").with_hint(hint))?;
                // It runs in another folder. A bare program is still looked for on the PATH.
                let anchored = words.into_iter().enumerate().map(|(at, word)| {
                    let is_path = (at > 0 || word.contains(std::path::is_separator))
                        && here.join(&word).is_file();
                    if is_path { here.join(word).display().to_string() } else { word }
                });
                Ok(Self::Command(anchored.collect()))
            }
        }
    }

    /// What its answers are recorded under.
    pub fn name(&self) -> String {
        match self {
            Self::Client(client) => client.to_string(),
            Self::Command(words) => {
                let program = words.first().and_then(|program| Path::new(program).file_stem());
                program.unwrap_or_default().to_string_lossy().into_owned()
            }
        }
    }

    /// Puts the client's settings into `folder`, where it will run.
    pub fn prepare(&self, folder: &Path, limits: &Limits) -> Result<Prepared> {
        match self {
            Self::Client(client) => clients::confined(*client, folder, limits),
            Self::Command(words) => Ok(Program::new(words, folder)),
        }
        .map(Prepared)
    }
}

/// When a reader is stopped.
pub struct Limits<'a> {
    /// At this moment.
    pub deadline: Instant,
    /// Once this is set, as by Ctrl+C.
    pub stop: &'a AtomicBool,
}

impl Prepared {
    pub fn ask(&self, prompt: &str, limits: &Limits) -> Result<Outcome> {
        self.0.run(prompt, limits)
    }
}
