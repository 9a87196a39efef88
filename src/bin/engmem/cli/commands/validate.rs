use engmem::{ErrorKind, Memory, Result, Vouching};
use serde_json::json;

use crate::cli::output::Output;
use crate::cli::{Context, Outcome, render};
use crate::text::{preview, printable};

/// Vouch that memories are still true, which resets their decay
#[derive(clap::Args)]
pub struct Args {
    /// The memories; a unique prefix of an id will do
    #[arg(required = true, value_name = "ID")]
    ids: Vec<String>,

    /// How you know
    #[arg(long, value_name = "TEXT")]
    note: Option<String>,

    /// Accept cited code that has changed, as it is now
    #[arg(long)]
    repin: bool,
}

pub fn run(args: Args, Context { engmem, out, now, .. }: &mut Context) -> Result<Outcome> {
    let mut vouching = Vouching::default();
    vouching.note = args.note;
    vouching.repin = args.repin;
    let memories = match engmem.validate(&args.ids, &vouching, *now) {
        Err(refusal) if refusal.kind() == ErrorKind::Stale => {
            let mut stale: Vec<Memory> =
                args.ids.iter().map(|id| engmem.show(id, *now)).collect::<Result<_>>()?;
            stale.retain(Memory::has_broken_citation);
            let whole = json!({ "error": refusal, "stale": stale });
            out.result(&whole, |out, _| {
                stale.iter().for_each(|memory| render::memory_with_diffs(out, memory, &[]))
            });
            out.explain(&refusal);
            return Ok(Outcome::CheckFailed);
        }
        outcome => outcome?,
    };
    render::one_or_all(out, &memories, print);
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
