//! Scheduling `recompute` for this checkout.

use std::path::Path;

use serde::Serialize;

use crate::domain::error::{Error, Result};
use crate::domain::time::Timestamp;
use crate::domain::vocabulary::Scheduler;
use crate::engmem::Engmem;
use crate::integrations::programs::is_in_a_runners_cache;
use crate::integrations::schedule;
use crate::integrations::schedule::{Job, SchedulePlan, ScheduledJob};

/// A scheduler starts with none of the user's variables, so the job is given those that say where
/// files are and how the model is got. Tokens and proxies are left out: they may hold a secret.
const KEPT_VARIABLES: [&str; 11] = [
    "ENGMEM_CACHE_DIR",
    "ENGMEM_DATA_DIR",
    "ENGMEM_ENGINE",
    "ENGMEM_ONNX_RUNTIME",
    "HF_ENDPOINT",
    "HF_HOME",
    "HF_HUB_CACHE",
    "HF_HUB_OFFLINE",
    "XDG_CACHE_HOME",
    "XDG_CONFIG_HOME",
    "XDG_DATA_HOME",
];

/// The nightly jobs on this machine.
#[derive(Clone, Debug, Serialize)]
pub struct ScheduleStatus {
    /// Whether this checkout has one.
    pub installed: bool,
    /// Those of every checkout.
    pub jobs: Vec<ScheduledJob>,
    /// When a recompute last finished here.
    pub last_run: Option<Timestamp>,
}

impl Engmem {
    /// Has `program`, which is the engmem binary, run `recompute` here every night. Doing so again
    /// changes nothing, and other entries are left alone.
    #[doc(hidden)]
    pub fn schedule(
        &self,
        program: &Path,
        scheduler: Option<Scheduler>,
        dry_run: bool,
    ) -> Result<SchedulePlan> {
        if is_in_a_runners_cache(program) {
            let cause = format!("{} is in a cache, which may be cleared", program.display());
            return Err(Error::invalid(cause).with_hint(
                "install engmem, as with `uv tool install` or `npm install --global`, and schedule with that",
            ));
        }
        let root = self.checkout.name();
        let mut command = vec![
            program.display().to_string(),
            "recompute".into(),
            "--repo-root".into(),
            root.clone(),
        ];
        if self.store.is_named {
            command.extend(["--db".into(), self.path().display().to_string()]);
        }
        let model =
            (!self.embeddings.are_on()).then(|| ("ENGMEM_MODEL".to_owned(), "none".to_owned()));
        let kept = KEPT_VARIABLES
            .into_iter()
            .filter_map(|name| Some((name.to_owned(), std::env::var(name).ok()?)));
        let job = Job { root, command, environment: model.into_iter().chain(kept).collect() };
        let plan = job.plan(scheduler.map_or_else(schedule::available, Ok)?)?;
        if !dry_run {
            plan.carry_out()?;
        }
        Ok(plan)
    }

    /// The nightly jobs on this machine.
    #[doc(hidden)]
    pub fn schedule_status(&mut self) -> Result<ScheduleStatus> {
        let (jobs, root) = (schedule::installed()?, self.checkout.name());
        let last_run = self.store.read(|reader| reader.last_run(&root))?;
        Ok(ScheduleStatus {
            installed: jobs.iter().any(|job| job.repo_root == root),
            jobs,
            last_run,
        })
    }

    /// Removes this checkout's nightly job, or with `gone`, those whose checkouts no longer exist.
    #[doc(hidden)]
    pub fn unschedule(&self, gone: bool, dry_run: bool) -> Result<Vec<SchedulePlan>> {
        let is_meant = |job: &ScheduledJob| {
            if gone { job.is_gone } else { job.repo_root == self.checkout.name() }
        };
        let remove = |job: ScheduledJob| {
            let plan = job.removal()?;
            if dry_run { Ok(plan) } else { plan.carry_out().map(|()| plan) }
        };
        schedule::installed()?.into_iter().filter(is_meant).map(remove).collect()
    }
}
