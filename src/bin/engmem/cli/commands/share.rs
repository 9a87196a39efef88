use engmem::{Result, Status};

use crate::cli::{Context, Outcome, render};
use crate::text::preview;

/// Make private or withdrawn memories the team's, at the next sync
#[derive(clap::Args)]
pub struct Args {
    /// The memories
    #[arg(required = true, value_name = "ID")]
    ids: Vec<String>,
}

pub fn run(args: Args, Context { engmem, out, now, .. }: &mut Context) -> Result<Outcome> {
    render::one_or_all(out, &engmem.share(&args.ids, *now)?, |out, memory| {
        let state = if matches!(memory.status, Status::Draft | Status::Rejected) {
            "shared once approved"
        } else {
            "shared"
        };
        out.line(format!("{}  {state}: {}", memory.short_id, preview(&memory.statement, 60)));
    });
    Ok(Outcome::Success)
}
