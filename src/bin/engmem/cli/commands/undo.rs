use engmem::Result;

use crate::cli::{Context, Outcome};
use crate::text::printable;

/// Take a patch back, unless a target has been edited since
#[derive(clap::Args)]
pub struct Args {
    /// Its digest or its file
    patch: String,
}

pub fn run(args: Args, Context { engmem, out, now, .. }: &mut Context) -> Result<Outcome> {
    out.result(&engmem.undo_patch(&args.patch, *now)?, |out, undone| {
        undone
            .restored
            .iter()
            .for_each(|target| out.line(printable(&format!("restored {target}"))));
        out.line(format!("Patch {} is undone.", undone.id));
    });
    Ok(Outcome::Success)
}
