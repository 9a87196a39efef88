use engmem::internal::{BaselineMode, CheckRequest, check};
use engmem::{Options, Result};

use crate::cli::Outcome;
use crate::cli::output::Output;
use crate::cli::report::{Format, Report};

/// Find the claims in AGENTS.md, README and other documents that the code has left behind; exit 1 if any
#[derive(clap::Args)]
pub struct Args {
    /// Documents, or folders of them, in place of all that describe the present
    #[arg(value_name = "FILE")]
    files: Vec<String>,

    /// Report only what the change since this revision made outdated
    #[arg(long, value_name = "REV")]
    since: Option<String>,

    /// Show doubtful claims too; they do not change the exit code
    #[arg(long)]
    doubtful: bool,

    /// Accept what is found now, in .engmem/baseline.jsonl, so that only new findings are reported
    #[arg(long, group = "baseline")]
    update_baseline: bool,

    /// Drop the baseline's entries that match nothing any more, and accept nothing new
    #[arg(long, group = "baseline", conflicts_with = "since")]
    prune_baseline: bool,

    /// Report the findings that the baseline accepts too
    #[arg(long, group = "baseline")]
    no_baseline: bool,

    /// The form of the report; markdown suits a pull request comment, and github annotates lines
    #[arg(long, value_enum, default_value_t = Format::Text)]
    format: Format,
}

pub fn run(args: Args, options: &Options, json: bool) -> Result<Outcome> {
    let baseline = if args.update_baseline {
        BaselineMode::Update
    } else if args.prune_baseline {
        BaselineMode::Prune
    } else if args.no_baseline {
        BaselineMode::Ignore
    } else {
        BaselineMode::Apply
    };
    let Args { files, since, doubtful, format, .. } = args;
    let checked = check(options, &CheckRequest { files, since, doubtful, baseline })?;
    let mut out = Output::new(json || format.is_json());
    Report::on_documents(&checked).print(&mut out, format, &checked);
    if checked.files.is_empty() && checked.unread.is_empty() && checked.warnings.is_empty() {
        out.hint("no document here describes the present; `engmem check FILE` reads any");
    }
    out.finish()?;
    let is_sound = checked.summary.outdated == 0;
    Ok(if checked.is_complete() { Outcome::passed_if(is_sound) } else { Outcome::Unreadable })
}
