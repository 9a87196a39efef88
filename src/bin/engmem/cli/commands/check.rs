use engmem::internal::{CheckRequest, check};
use engmem::{Options, Result};

use crate::cli::Outcome;
use crate::cli::output::Output;
use crate::cli::report::{Format, Report};

/// Find the claims in AGENTS.md, README and their like that the code has left behind; exit 1 if any
#[derive(clap::Args)]
pub struct Args {
    /// Documents, or folders of them, in place of those that instruct agents and newcomers
    #[arg(value_name = "FILE")]
    files: Vec<String>,

    /// Report only what the change since this revision made outdated
    #[arg(long, value_name = "REV")]
    since: Option<String>,

    /// Show doubtful claims too; they do not change the exit code
    #[arg(long)]
    doubtful: bool,

    /// The form of the report; markdown suits a pull request comment, and github annotates lines
    #[arg(long, value_enum, default_value_t = Format::Text)]
    format: Format,
}

pub fn run(args: Args, options: &Options, json: bool) -> Result<Outcome> {
    let Args { files, since, doubtful, format } = args;
    let checked = check(options, &CheckRequest { files, since, doubtful })?;
    let mut out = Output::new(json || format.is_json());
    Report::on_documents(&checked).print(&mut out, format, &checked);
    if checked.files.is_empty() && checked.unread.is_empty() && checked.warnings.is_empty() {
        out.hint("there is no AGENTS.md, README or the like here; `engmem check FILE` reads any document");
    }
    out.finish()?;
    let is_sound = checked.summary.outdated == 0;
    Ok(if checked.unread.is_empty() { Outcome::passed_if(is_sound) } else { Outcome::Unreadable })
}
