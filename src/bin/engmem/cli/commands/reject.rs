use engmem::Result;

use crate::cli::args::StepArgs;
use crate::cli::{Context, Outcome, render};

/// Turn down drafts, or agents' proposals
#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    step: StepArgs,

    /// Make them drafts again, or bring the proposals back
    #[arg(long)]
    undo: bool,
}

pub fn run(args: Args, Context { engmem, out, now, .. }: &mut Context) -> Result<Outcome> {
    let (ids, note) = (&args.step.ids, args.step.note.as_deref());
    let memories = if args.undo {
        engmem.undo_reject(ids, note, *now)?
    } else {
        engmem.reject(ids, note, *now)?
    };
    render::one_or_all(out, &memories, render::new_status);
    Ok(Outcome::Success)
}
