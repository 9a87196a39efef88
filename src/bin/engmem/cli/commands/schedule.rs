use std::env;
use std::path::PathBuf;

use engmem::internal::{SchedulePlan, ScheduleStatus, Scheduler};
use engmem::{Error, Result};
use serde_json::json;

use crate::cli::args::{one_of, parsed};
use crate::cli::output::{BOLD, Output};
use crate::cli::{Context, Outcome};
use crate::text::{counted, lines, printable};

/// Install a nightly job that checks and backs up the store
#[derive(clap::Args)]
pub struct Args {
    #[command(subcommand)]
    action: Action,

    /// Print what would be written, and change nothing
    #[arg(long, global = true)]
    dry_run: bool,
}

#[derive(clap::Subcommand)]
enum Action {
    /// Install the job for this checkout
    Install {
        #[arg(long, value_parser = parsed::<Scheduler>, help = one_of("In place of the one that the machine has", Scheduler::WORDS))]
        scheduler: Option<Scheduler>,
    },
    /// Show the jobs on this machine, and the last run here
    Status,
    /// Remove this checkout's job
    Remove {
        /// Remove instead the jobs whose checkouts no longer exist
        #[arg(long)]
        gone: bool,
    },
}

pub fn run(
    Args { action, dry_run }: Args,
    Context { engmem, out, .. }: &mut Context,
) -> Result<Outcome> {
    let (plans, done) = match action {
        Action::Status => {
            out.result(&engmem.schedule_status()?, print_status);
            return Ok(Outcome::Success);
        }
        Action::Install { scheduler } => (
            vec![engmem.schedule(&own_path()?, scheduler, dry_run)?],
            "recompute will run every night.".to_owned(),
        ),
        Action::Remove { gone } => {
            let plans = engmem.unschedule(gone, dry_run)?;
            let done = format!("{} removed.", counted(plans.len(), "job"));
            (plans, done)
        }
    };
    out.result(&json!({ "dry_run": dry_run, "plans": plans }), |out, _| {
        if dry_run {
            for plan in &plans {
                print_plan(out, plan);
            }
        } else {
            out.line(done)
        }
    });
    Ok(Outcome::Success)
}

pub fn own_path() -> Result<PathBuf> {
    env::current_exe().map_err(|cause| Error::io("find", "engmem's own path".as_ref(), &cause))
}

fn print_plan(out: &mut Output, plan: &SchedulePlan) {
    let files = plan.files.iter().map(|file| (file.path.as_str(), &file.content));
    for (name, content) in files.chain(plan.crontab.iter().map(|crontab| ("the crontab", crontab)))
    {
        out.styled(BOLD, format!("# Would write {name}:"));
        for line in lines(content, None) {
            out.line(line);
        }
    }
    plan.commands
        .iter()
        .for_each(|command| out.styled(BOLD, format!("# Would run: {}", command.join(" "))));
    plan.removed.iter().for_each(|path| out.styled(BOLD, format!("# Would delete {path}")));
}

fn print_status(out: &mut Output, status: &ScheduleStatus) {
    let last =
        status.last_run.map_or("has never run here".into(), |at| format!("last ran here at {at}"));
    out.line(format!(
        "recompute is {}scheduled for this checkout, and {last}.",
        if status.installed { "" } else { "not " }
    ));
    for job in &status.jobs {
        let gone =
            if job.is_gone { "  (gone; `engmem schedule remove --gone` clears it)" } else { "" };
        out.line(format!("  {:8} {}{gone}", job.scheduler, printable(&job.repo_root)));
    }
}
