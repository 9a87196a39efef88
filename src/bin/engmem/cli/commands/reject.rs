use engmem::Result;

use crate::cli::args::StepArgs;
use crate::cli::{Context, Outcome, render};

/// Turn down drafts, or agents' proposals
#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    step: StepArgs,
}

pub fn run(Args { step }: Args, Context { engmem, out, now, .. }: &mut Context) -> Result<Outcome> {
    render::one_or_all(
        out,
        &engmem.reject(&step.ids, step.note.as_deref(), *now)?,
        render::new_status,
    );
    Ok(Outcome::Success)
}
