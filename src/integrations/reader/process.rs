//! One run of a program, which leaves no process behind.

use std::fs::File;
use std::io::{self, Read, Seek, Write};
use std::path::{Path, PathBuf};
use std::process::{Child, Command, ExitStatus};
use std::sync::atomic::Ordering;
use std::time::{Duration, Instant};

use super::{Limits, NESTED};
use crate::domain::error::{Error, ErrorKind, Result};
use crate::integrations::programs::command_for;

const POLL: Duration = Duration::from_millis(20);

/// No answer is longer.
const MAX_OUTPUT_BYTES: u64 = 4 << 20;

#[derive(Clone)]
pub struct Program {
    pub words: Vec<String>,
    pub variables: Vec<(&'static str, String)>,
    folder: PathBuf,
}

pub enum Outcome {
    /// With what it printed.
    Finished(String),
    OutOfTime,
    Stopped,
}

impl Program {
    pub fn new(words: impl IntoIterator<Item: ToString>, folder: &Path) -> Self {
        let words = words.into_iter().map(|word| word.to_string()).collect();
        // OpenCode works in the folder that PWD names, whichever it is started in.
        let variables = vec![("PWD", folder.display().to_string()), (NESTED, "1".into())];
        Self { words, variables, folder: folder.to_owned() }
    }

    /// It fails if the program cannot be started, or ends with an error.
    pub fn run(&self, input: &str, limits: &Limits) -> Result<Outcome> {
        let name = self.words.first().map_or("", |name| name);
        self.try_run(name, input, limits).unwrap_or_else(|cause| {
            Err(match cause.kind() {
                io::ErrorKind::NotFound => Error::not_found(format!("there is no program {name}"))
                    .with_hint("install it on the PATH, or name another with --with"),
                _ => Error::io("run", name.as_ref(), &cause),
            })
        })
    }

    fn try_run(&self, name: &str, input: &str, limits: &Limits) -> io::Result<Result<Outcome>> {
        // Unlike a pipe, a file never makes either side wait.
        let [mut stdin, mut stdout, mut stderr] =
            [tempfile::tempfile()?, tempfile::tempfile()?, tempfile::tempfile()?];
        stdin.write_all(input.as_bytes()).and_then(|()| stdin.rewind())?;
        let mut command = command_for(name);
        command.args(&self.words[1..]).envs(self.variables.clone()).current_dir(&self.folder);
        command.stdin(stdin).stdout(stdout.try_clone()?).stderr(stderr.try_clone()?);
        let mut family = Family::start(&mut command)?;
        let failure = |why: String| Error::new(ErrorKind::Io, format!("{name} {why}"));
        let status: ExitStatus = loop {
            if limits.stop.load(Ordering::Relaxed) {
                return Ok(Ok(Outcome::Stopped));
            } else if let Some(status) = family.0.try_wait()? {
                break status;
            } else if Instant::now() >= limits.deadline {
                return Ok(Ok(Outcome::OutOfTime));
            } else if stdout.metadata()?.len().max(stderr.metadata()?.len()) > MAX_OUTPUT_BYTES {
                return Ok(Err(failure("prints far more than any answer needs".into())));
            }
            std::thread::sleep(POLL);
        };
        let [printed, remarks] = [text_of(&mut stdout)?, text_of(&mut stderr)?];
        if status.success() {
            return Ok(Ok(Outcome::Finished(printed)));
        }
        let lines: Vec<_> = printed.lines().chain(remarks.lines()).map(str::trim).collect();
        // Some clients repeat the prompt, and some end with a trace of their stack.
        let own = lines
            .iter()
            .filter(|line| line.contains(char::is_alphabetic) && !input.contains(**line));
        let is_error = |line: &&&str| line.to_lowercase().contains("error");
        let said = own.clone().rfind(is_error).or(own.clone().next_back()).unwrap_or(&"nothing");
        Ok(Err(failure(format!("failed ({status}), and said: {said:.300}"))
            .with_hint(format!("see that `{name}` works by itself, and that you are logged in"))))
    }
}

fn text_of(file: &mut File) -> io::Result<String> {
    let mut bytes = Vec::new();
    file.rewind()?;
    file.take(MAX_OUTPUT_BYTES).read_to_end(&mut bytes)?;
    Ok(String::from_utf8_lossy(&bytes).into_owned())
}

/// A process and all that it starts. Most clients are a launcher and a program.
struct Family(Child);

#[cfg(unix)]
impl Family {
    fn start(command: &mut Command) -> io::Result<Self> {
        std::os::unix::process::CommandExt::process_group(command, 0).spawn().map(Self)
    }

    /// A client is first asked to end, so that it can end what it started in groups of their own.
    fn end(&mut self) {
        use rustix::process::{Pid, Signal, kill_process_group};
        let group = Pid::from_child(&self.0);
        let grace = Instant::now() + Duration::from_secs(1);
        let _ = kill_process_group(group, Signal::TERM);
        while matches!(self.0.try_wait(), Ok(None)) && Instant::now() < grace {
            std::thread::sleep(POLL);
        }
        let _ = kill_process_group(group, Signal::KILL);
    }
}

#[cfg(not(unix))]
impl Family {
    fn start(command: &mut Command) -> io::Result<Self> {
        command.spawn().map(Self)
    }

    fn end(&mut self) {
        if matches!(self.0.try_wait(), Ok(None)) {
            let _ = Command::new("taskkill")
                .args(["/F", "/T", "/PID", &self.0.id().to_string()])
                .output();
        }
    }
}

impl Drop for Family {
    fn drop(&mut self) {
        self.end();
        let _ = self.0.kill().and_then(|()| self.0.wait());
    }
}
