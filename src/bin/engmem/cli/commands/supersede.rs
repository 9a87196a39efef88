use engmem::{Result, Timestamp};

use crate::cli::args::date;
use crate::cli::{Context, Outcome, render};

/// Replace one memory by another, keeping the old one for its time
#[derive(clap::Args)]
pub struct Args {
    /// The memory that no longer holds
    old: String,

    /// The memory that takes its place
    #[arg(required_unless_present = "undo")]
    new: Option<String>,

    /// When the change took effect; by default the new one's --valid-from, or now
    #[arg(long, value_name = "DATE", value_parser = date, conflicts_with = "undo")]
    at: Option<Timestamp>,

    /// Make the old memory active again
    #[arg(long)]
    undo: bool,

    /// Why
    #[arg(long, value_name = "TEXT")]
    note: Option<String>,
}

pub fn run(args: Args, Context { engmem, out, now, .. }: &mut Context) -> Result<Outcome> {
    let old = match args.new.filter(|_| !args.undo) {
        Some(new) => engmem.supersede(&args.old, &new, args.at, args.note.as_deref(), *now)?,
        None => engmem.undo_supersede(&args.old, args.note.as_deref(), *now)?,
    };
    out.result(&old, render::memory);
    Ok(Outcome::Success)
}
