//! Having `engmem check` run by itself: before each commit, and on each pull request.

use std::fs::{self, OpenOptions};
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use serde::Serialize;

use crate::code::{Checkout, read_exactly};
use crate::domain::error::{Error, Result};
use crate::files::RealPath;
use crate::files::entries;

const COMMAND: &str = "engmem check --since HEAD";
const PRE_COMMIT_CONFIG: &str = ".pre-commit-config.yaml";
const WORKFLOWS: &str = ".github/workflows";
const WORKFLOW: &str = ".github/workflows/memory-health.yml";

/// When a check runs by itself.
#[derive(Clone, Copy, Debug)]
pub enum Trigger {
    /// By git's `pre-commit` hook.
    Commit,
    /// By a GitHub workflow.
    PullRequest,
}

/// How far a trigger is from being set up.
#[derive(Debug, Serialize)]
#[serde(tag = "state", rename_all = "snake_case")]
pub enum TriggerState {
    /// A file runs engmem already.
    Installed {
        /// That file.
        path: String,
    },
    /// A new file would do it.
    Available {
        /// That file.
        path: String,
        /// What is left for the user to do once it is written.
        next_step: Option<&'static str>,
    },
    /// It has no place here, or its place is somebody else's.
    Unavailable {
        /// Why, and what the user can do.
        reason: String,
    },
}

impl Trigger {
    /// With `install`, it also writes the file if that is available. It never replaces one.
    pub(crate) fn set_up(self, checkout: &Checkout, install: bool) -> Result<TriggerState> {
        let Ok(git) = checkout.git() else {
            return Ok(unavailable("This is not a git repository.".into()));
        };
        let (state, file, text) = match self {
            Self::Commit => {
                let own = git.common_dir.join("hooks/pre-commit");
                let used = git.hooks_folder()?.join("pre-commit");
                (hook_state(checkout, &own, &used), own, hook())
            }
            Self::PullRequest => {
                (workflow_state(checkout, install)?, checkout.writable(WORKFLOW)?, workflow())
            }
        };
        if install && matches!(state, TriggerState::Available { .. }) {
            create(&file, &text, matches!(self, Self::Commit))
                .map_err(|cause| Error::io("write", &file, &cause))?;
        }
        Ok(state)
    }
}

fn unavailable(reason: String) -> TriggerState {
    TriggerState::Unavailable { reason }
}

fn holds(file: &Path, words: &[&str]) -> bool {
    let text = read_exactly(file).ok().flatten().unwrap_or_default();
    let mut lines = text.lines().filter(|line| !line.trim_start().starts_with('#'));
    lines.any(|line| words.iter().any(|words| line.contains(words)))
}

/// `own` is this repository's hook, and `used` the one that git runs.
fn hook_state(checkout: &Checkout, own: &Path, used: &Path) -> TriggerState {
    let path = checkout.within(used).unwrap_or_else(|| used.display().to_string());
    let config = checkout.writable(PRE_COMMIT_CONFIG).ok().filter(|file| file.exists());
    let real = |hook: &Path| -> Option<PathBuf> { hook.parent()?.real().ok() };
    let is_own = own == used || real(own).is_some() && real(own) == real(used);
    if holds(used, &["engmem check"]) {
        TriggerState::Installed { path }
    } else if config.as_ref().is_some_and(|file| holds(file, &["engmem check", "engmem-check"])) {
        TriggerState::Installed { path: PRE_COMMIT_CONFIG.into() }
    } else if config.is_some() {
        unavailable(format!(
            "pre-commit manages the hooks here. Add this under `repos` in {PRE_COMMIT_CONFIG}:\n  \
            - repo: local\n    hooks:\n      - {{id: engmem-check, name: engmem check, \
            entry: {COMMAND}, language: system, always_run: true, pass_filenames: false}}"
        ))
    } else if used.symlink_metadata().is_ok() {
        unavailable(format!("{path} is your own, so it stays as it is. Add `{COMMAND}` to it."))
    } else if !is_own {
        // Other repositories may share that folder, or a tool may write it.
        unavailable(format!(
            "core.hooksPath names another folder of hooks. Have {path} run `{COMMAND}`."
        ))
    } else {
        TriggerState::Available { path, next_step: None }
    }
}

/// Unless it `is_asked_for`, a workflow is only for a repository that shows signs of GitHub.
fn workflow_state(checkout: &Checkout, is_asked_for: bool) -> Result<TriggerState> {
    let names = entries(&checkout.writable(WORKFLOWS)?).map(|entry| entry.file_name());
    let mut paths = names.map(|name| format!("{WORKFLOWS}/{}", name.display()));
    let runs_engmem = |path: &String| {
        checkout.writable(path).is_ok_and(|file| holds(&file, &["/engmem@", "engmem check"]))
    };
    let is_on_github = checkout.root().join(".github").is_dir()
        || checkout.remote().is_some_and(|remote| remote.to_string().starts_with("github."));
    Ok(if let Some(path) = paths.find(runs_engmem) {
        TriggerState::Installed { path }
    } else if checkout.root().join(WORKFLOW).symlink_metadata().is_ok() {
        unavailable(format!("{WORKFLOW} is your own, so it stays as it is."))
    } else if is_on_github || is_asked_for {
        let next_step = Some(
            "In it, replace OWNER with the account that publishes your engmem. Then commit it.",
        );
        TriggerState::Available { path: WORKFLOW.into(), next_step }
    } else {
        unavailable(
            "There is no sign of GitHub here; in any CI, run `engmem check --since main`.".into(),
        )
    })
}

fn hook() -> String {
    format!(
        "#!/bin/sh\n\
        # Stops a commit that makes a document outdated. Delete this file to turn that off.\n\
        command -v engmem >/dev/null || exit 0\n\
        exec {COMMAND}\n"
    )
}

/// The example, without the advice on copying it.
fn workflow() -> String {
    let example = include_str!("../../examples/memory-health.yml").lines();
    let body: String =
        example.skip_while(|line| line.starts_with('#')).flat_map(|line| [line, "\n"]).collect();
    format!(
        "# Reports what each pull request makes untrue in the documents and the memories.\n{body}"
    )
}

fn create(file: &Path, text: &str, is_program: bool) -> io::Result<()> {
    fs::create_dir_all(file.parent().unwrap_or(file))?;
    let mut options = OpenOptions::new();
    #[cfg(unix)]
    std::os::unix::fs::OpenOptionsExt::mode(&mut options, if is_program { 0o777 } else { 0o666 });
    #[cfg(not(unix))]
    let _ = is_program;
    options.write(true).create_new(true).open(file)?.write_all(text.as_bytes())
}
