use engmem::Result;

use crate::cli::args::StepArgs;
use crate::cli::{Context, Outcome, render};

/// Make archived memories active again
#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    step: StepArgs,
}

pub fn run(Args { step }: Args, Context { engmem, out, now, .. }: &mut Context) -> Result<Outcome> {
    let memories = engmem.unarchive(&step.ids, step.note.as_deref(), *now)?;
    render::one_or_all(out, &memories, render::new_status);
    Ok(Outcome::Success)
}
