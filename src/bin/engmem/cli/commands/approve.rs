use engmem::{Memory, Result};

use crate::cli::{Context, Outcome, input, render};

/// Make drafts active, and share them
#[derive(clap::Args)]
pub struct Args {
    /// The drafts
    #[arg(required = true, value_name = "ID")]
    ids: Vec<String>,

    /// Do not ask first
    #[arg(short, long)]
    yes: bool,
}

pub fn run(args: Args, Context { engmem, out, now, .. }: &mut Context) -> Result<Outcome> {
    let seen: Vec<Memory> =
        args.ids.iter().map(|id| engmem.show(id, *now)).collect::<Result<_>>()?;
    if !args.yes {
        input::confirm("Approve", &seen, "approve")?;
    }
    render::one_or_all(out, &engmem.approve(&seen, *now)?, render::new_status);
    Ok(Outcome::Success)
}
