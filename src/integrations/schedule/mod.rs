//! Running `recompute` every night, with whichever scheduler the machine has.

mod cron;
mod launchd;
mod systemd;

use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::{Command, Output, Stdio};
use std::{env, fs, io};

use serde::Serialize;

use crate::domain::error::{Error, ErrorKind, Result};
use crate::domain::id::digest;
use crate::domain::vocabulary::Scheduler;
use crate::files::entries;

/// Begins the mark by which engmem knows its own entries. The checkout's path follows, in hex.
const MARK: &str = "engmem-job:";

/// The hour and minute of the run, in local time.
const TIME: (u8, u8) = (3, 17);

/// What is to be run.
pub struct Job {
    pub root: String,
    /// The program and its arguments.
    pub command: Vec<String>,
    pub environment: Vec<(String, String)>,
}

/// What was done, or would be.
#[derive(Clone, Debug, Default, Serialize)]
pub struct SchedulePlan {
    /// Files to write.
    pub files: Vec<PlannedFile>,
    /// Files to delete.
    pub removed: Vec<String>,
    /// Programs to run, with their arguments.
    pub commands: Vec<Vec<String>>,
    /// The whole crontab to install.
    pub crontab: Option<String>,
}

/// A file to write.
#[derive(Clone, Debug, Serialize)]
pub struct PlannedFile {
    /// Where.
    pub path: String,
    /// What.
    pub content: String,
}

/// A nightly job that is installed.
#[derive(Clone, Debug, Serialize)]
pub struct ScheduledJob {
    /// What runs it.
    pub scheduler: Scheduler,
    /// Its checkout.
    pub repo_root: String,
    /// Whether that has since gone. The job then does nothing.
    pub is_gone: bool,
}

impl Job {
    pub fn plan(&self, scheduler: Scheduler) -> Result<SchedulePlan> {
        let mut words = self.command.iter().chain(self.environment.iter().map(|(_, value)| value));
        if words.any(|word| word.contains(char::is_control)) {
            return Err(Error::invalid(
                "a path with a line break or another control character cannot be scheduled",
            )
            .with_hint("rename the folder"));
        }
        match scheduler {
            Scheduler::Systemd => systemd::install(self),
            Scheduler::Launchd => launchd::install(self),
            Scheduler::Cron => cron::replace(&self.root, Some(self)),
        }
    }
}

impl ScheduledJob {
    pub(crate) fn removal(&self) -> Result<SchedulePlan> {
        match self.scheduler {
            Scheduler::Systemd => systemd::remove(&self.repo_root),
            Scheduler::Launchd => launchd::remove(&self.repo_root),
            Scheduler::Cron => cron::replace(&self.repo_root, None),
        }
    }
}

impl SchedulePlan {
    pub(crate) fn carry_out(&self) -> Result<()> {
        for PlannedFile { path, content } in &self.files {
            let path = Path::new(path);
            let written = path
                .parent()
                .map_or(Ok(()), fs::create_dir_all)
                .and_then(|()| fs::write(path, content));
            written.map_err(|cause| Error::io("write", path, &cause))?;
        }
        for command in &self.commands {
            // Stopping a job that is not running is no failure.
            let may_fail = command.iter().any(|word| matches!(word.as_str(), "unload" | "disable"));
            run(command, "").or_else(|error| if may_fail { Ok(()) } else { Err(error) })?;
        }
        for path in self.removed.iter().map(Path::new).filter(|path| path.exists()) {
            fs::remove_file(path).map_err(|cause| Error::io("remove", path, &cause))?;
        }
        self.crontab.iter().try_for_each(|crontab| run(&words(&["crontab", "-"]), crontab))
    }
}

pub fn available() -> Result<Scheduler> {
    let answers =
        |command: &[&str]| output(&words(command), "").map(|output| output.status.success());
    match () {
        () if answers(&["systemctl", "--user", "show-environment"]).unwrap_or(false) => Ok(Scheduler::Systemd),
        () if answers(&["launchctl", "version"]).is_ok() => Ok(Scheduler::Launchd),
        () if answers(&["crontab", "-l"]).is_ok() => Ok(Scheduler::Cron),
        () => Err(Error::not_found("this machine has no systemd user session, launchd or cron")
            .with_hint("have your own scheduler run `engmem recompute` here each night, or see --scheduler with --dry-run")),
    }
}

/// The jobs of every checkout.
pub fn installed() -> Result<Vec<ScheduledJob>> {
    let files_in = |folder: PathBuf| -> String {
        let files =
            entries(&folder).filter(|file| file.file_name().to_string_lossy().contains("engmem"));
        files.filter_map(|file| fs::read_to_string(file.path()).ok()).collect()
    };
    // A crontab that cannot be read hides nothing from a user whose job is elsewhere.
    let crontab = cron::read().unwrap_or_default();
    let sources = [
        (Scheduler::Systemd, files_in(systemd::folder()?)),
        (Scheduler::Launchd, files_in(launchd::folder()?)),
        (Scheduler::Cron, crontab),
    ];
    let mut jobs = Vec::new();
    for (scheduler, text) in sources {
        let marked = text
            .split_whitespace()
            .filter_map(|word| String::from_utf8(hex::decode(word.strip_prefix(MARK)?).ok()?).ok());
        jobs.extend(marked.map(|root| ScheduledJob {
            scheduler,
            is_gone: !Path::new(&root).is_dir(),
            repo_root: root,
        }));
    }
    Ok(jobs)
}

fn mark(root: &str) -> String {
    format!("{MARK}{}", hex::encode(root))
}

fn name(root: &str) -> String {
    format!("engmem-{}", digest(&[root]))
}

fn home() -> Result<PathBuf> {
    env::home_dir().ok_or_else(|| {
        Error::invalid("there is no home folder to keep a schedule in").with_hint("set HOME")
    })
}

fn words(command: &[&str]) -> Vec<String> {
    command.iter().map(|&word| word.to_owned()).collect()
}

fn output(command: &[String], input: &str) -> io::Result<Output> {
    let (program, arguments) = command.split_first().ok_or(io::ErrorKind::InvalidInput)?;
    let mut child = Command::new(program)
        .args(arguments)
        .env("LC_ALL", "C")
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .stderr(Stdio::piped())
        .spawn()?;
    child.stdin.take().map_or(Ok(()), |mut stdin| stdin.write_all(input.as_bytes()))?;
    child.wait_with_output()
}

fn run(command: &[String], input: &str) -> Result<()> {
    match output(command, input) {
        Ok(output) if output.status.success() => Ok(()),
        Ok(output) => Err(failed(command, String::from_utf8_lossy(&output.stderr).trim())),
        Err(cause) => Err(failed(command, &cause.to_string())),
    }
}

fn failed(command: &[String], cause: &str) -> Error {
    Error::new(ErrorKind::Io, format!("`{}` failed: {cause}", command.join(" ")))
        .with_hint("put that right, or choose another --scheduler")
}
