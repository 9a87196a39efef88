use engmem::{ErrorKind, Memory, Outlook, Result, Vouching};
use serde_json::json;

use crate::cli::output::Output;
use crate::cli::{Context, Outcome, render};
use crate::labels;
use crate::text::{preview, printable};

/// Vouch that memories are still true, which resets their decay
#[derive(clap::Args)]
pub struct Args {
    /// The memories; a unique prefix of an id will do
    #[arg(required_unless_present = "unaffected", value_name = "ID")]
    ids: Vec<String>,

    /// How you know
    #[arg(long, value_name = "TEXT")]
    note: Option<String>,

    /// Accept cited code that has changed, as it is now
    #[arg(long)]
    repin: bool,

    /// Accept the changed code of every memory that is unaffected by it
    #[arg(long, conflicts_with = "ids")]
    unaffected: bool,
}

pub fn run(args: Args, Context { engmem, out, now, .. }: &mut Context) -> Result<Outcome> {
    if args.unaffected {
        let memories = engmem.validate_unaffected(args.note, *now)?;
        out.result(&memories, |out, memories| {
            for memory in memories {
                print(out, memory);
            }
        });
        if memories.is_empty() {
            out.remark("No unaffected memory has cited code to accept.");
        }
        return Ok(Outcome::Success);
    }
    let mut vouching = Vouching::default();
    vouching.note = args.note;
    vouching.repin = args.repin;
    let before = engmem.show_all(&args.ids, *now)?;
    let memories = match engmem.validate(&args.ids, &vouching, *now) {
        Err(refusal) if refusal.kind() == ErrorKind::Stale => {
            let stale: Vec<_> = before.into_iter().filter(Memory::has_broken_citation).collect();
            let whole = json!({ "error": refusal, "stale": stale });
            out.result(&whole, |out, _| {
                for memory in &stale {
                    render::memory_with_diffs(out, memory, &[]);
                }
            });
            out.explain(&refusal);
            return Ok(Outcome::CheckFailed);
        }
        outcome => outcome?,
    };
    render::one_or_all(out, &memories, print);
    for memory in &before {
        mention_overruled_sign(out, memory);
    }
    Ok(Outcome::Success)
}

/// The person may never have seen what their word has just put to rest.
fn mention_overruled_sign(out: &mut Output, memory: &Memory) {
    if let Some(sign) = memory.signs.iter().find(|sign| sign.outlook == Outlook::Outdated) {
        let id = &memory.short_id;
        let sign = labels::sign(sign, &memory.statement);
        out.remark(format!("{id} was outdated until you vouched for it: {sign}"));
        out.hint(format!("if that does make it false, `engmem edit {id}` opens it in your editor"));
    }
}

fn print(out: &mut Output, memory: &Memory) {
    let by = memory
        .validations
        .last()
        .map(|validation| printable(&validation.by.to_string()))
        .unwrap_or_default();
    out.line(format!("{}  validated by {by}: {}", memory.short_id, preview(&memory.statement, 60)));
}
