use engmem::{Memory, Result};

use crate::cli::output::Output;
use crate::cli::text::{preview, printable};
use crate::cli::{Context, Outcome};

/// Vouch that memories are still true, which resets their decay
#[derive(clap::Args)]
pub struct Args {
    /// The memories; a unique prefix of an id will do
    #[arg(required = true, value_name = "ID")]
    ids: Vec<String>,

    /// How you know
    #[arg(long, value_name = "TEXT")]
    note: Option<String>,
}

pub fn run(args: Args, Context { engmem, out, now }: &mut Context) -> Result<Outcome> {
    let memories = engmem.validate(&args.ids, args.note.as_deref(), *now)?;
    match &memories[..] {
        [memory] if args.ids.len() == 1 => out.result(memory, print),
        _ => out.result(&memories, |out, memories| {
            memories.iter().for_each(|memory| print(out, memory))
        }),
    }
    Ok(Outcome::Success)
}

fn print(out: &mut Output, memory: &Memory) {
    let by = memory
        .validations
        .last()
        .map(|validation| printable(&validation.by.to_string()))
        .unwrap_or_default();
    out.line(format!("{}  validated by {by}: {}", memory.short_id, preview(&memory.statement, 60)));
}
