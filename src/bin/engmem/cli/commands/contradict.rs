use engmem::Result;

use crate::cli::{Context, Outcome, render};

/// Record that two memories cannot both be true
#[derive(clap::Args)]
pub struct Args {
    /// One memory
    one: String,

    /// The other
    other: String,
}

pub fn run(args: Args, Context { engmem, out, now, .. }: &mut Context) -> Result<Outcome> {
    let pair = engmem.contradict(&args.one, &args.other, *now)?;
    out.result(&pair, |out, pair| {
        pair.iter().take(1).for_each(|memory| render::memory(out, memory))
    });
    Ok(Outcome::Success)
}
