use engmem::Result;

use crate::cli::report::{self, terminal};
use crate::cli::{Context, Outcome};

/// Work out a memory's confidence, with advice; exit 1 if it is stale
#[derive(clap::Args)]
pub struct Args {
    /// The memory
    id: String,
}

pub fn run(args: Args, Context { engmem, out, now }: &mut Context) -> Result<Outcome> {
    let verification = engmem.verify(&args.id, *now)?;
    out.result(&verification, |out, verification| {
        terminal::entry(out, verification, false);
        let band = verification.band;
        out.line(format!(
            "Confidence {:.2} ({}): {}.",
            verification.confidence,
            band.name.replace('_', " "),
            band.advice
        ));
    });
    Ok(report::outcome(&[verification]))
}
