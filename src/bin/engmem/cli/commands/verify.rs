use engmem::{Gate, Result};

use crate::cli::args::DirArgs;
use crate::cli::report::{self, terminal};
use crate::cli::{Context, Outcome};

/// Check one memory; exit 1 if it is stale or outdated
#[derive(clap::Args)]
pub struct Args {
    /// The memory, or a note's file
    id: String,

    #[command(flatten)]
    dir: DirArgs,
}

pub fn run(args: Args, Context { engmem, out, now, .. }: &mut Context) -> Result<Outcome> {
    let verification = args.dir.open(engmem, Some(&args.id), out)?.verify(&args.id, *now)?;
    out.result(&verification, |out, verification| terminal::verified(out, verification, true));
    Ok(report::outcome(&[verification], Some(Gate::Stale)))
}
