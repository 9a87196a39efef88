use engmem::Result;

use crate::cli::args::StepArgs;
use crate::cli::{Context, Outcome, render};

/// Put memories away, so that they are no longer found
#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    step: StepArgs,
}

pub fn run(Args { step }: Args, Context { engmem, out, now, .. }: &mut Context) -> Result<Outcome> {
    let memories = engmem.archive(&step.ids, step.note.as_deref(), *now)?;
    render::one_or_all(out, &memories, render::new_status);
    Ok(Outcome::Success)
}
