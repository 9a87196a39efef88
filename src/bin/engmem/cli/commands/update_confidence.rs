use engmem::{Gate, Result};

use crate::cli::args::DirArgs;
use crate::cli::report::{self, terminal};
use crate::cli::{Context, Outcome};

/// Work out a memory's confidence, with advice; exit 1 if it is stale or outdated
#[derive(clap::Args)]
pub struct Args {
    /// The memory, or a note's file
    id: String,

    #[command(flatten)]
    dir: DirArgs,
}

pub fn run(args: Args, Context { engmem, out, now, .. }: &mut Context) -> Result<Outcome> {
    let verification =
        args.dir.open(engmem, Some(&args.id), out)?.update_confidence(&args.id, *now)?;
    out.result(&verification, |out, verification| {
        terminal::verified(out, verification, false);
        let band = verification.band;
        out.line(format!(
            "Confidence {:.2} ({}): {}.",
            verification.confidence,
            band.name.replace('_', " "),
            band.advice
        ));
    });
    Ok(report::outcome(&[verification], Some(Gate::Stale)))
}
