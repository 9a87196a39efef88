use engmem::{Result, Status};

use crate::cli::{Context, Outcome, render};
use crate::text::preview;

/// Give the team what is private, or what it has removed, at the next sync
#[derive(clap::Args)]
pub struct Args {
    /// The memories
    #[arg(required = true, value_name = "ID")]
    ids: Vec<String>,
}

pub fn run(args: Args, Context { engmem, out, now, .. }: &mut Context) -> Result<Outcome> {
    let shared = engmem.share(&args.ids, *now)?;
    for id in &shared.forgotten {
        out.remark(format!("The next sync asks the team again to forget {id:.12}."));
    }
    render::one_or_all(out, &shared.memories, |out, memory| {
        let state = if matches!(memory.status, Status::Draft | Status::Rejected) {
            "shared once approved"
        } else {
            "shared"
        };
        out.line(format!("{}  {state}: {}", memory.short_id, preview(&memory.statement, 60)));
    });
    Ok(Outcome::Success)
}
