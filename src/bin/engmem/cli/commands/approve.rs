use engmem::{Memory, Result};

use crate::cli::{Context, Outcome, input, render};
use crate::labels;
use crate::text::{counted, preview};

/// Make drafts active and share them, or accept agents' proposals
#[derive(clap::Args)]
pub struct Args {
    /// The drafts, or the memories that have proposals
    #[arg(required = true, value_name = "ID")]
    ids: Vec<String>,

    /// Do not ask first
    #[arg(short, long)]
    yes: bool,
}

pub fn run(args: Args, Context { engmem, out, now, .. }: &mut Context) -> Result<Outcome> {
    let seen: Vec<Memory> =
        args.ids.iter().map(|id| engmem.show(id, *now)).collect::<Result<_>>()?;
    if !args.yes && input::is_interactive() && !out.json {
        for memory in &seen {
            render::memory_with_diffs(out, memory, &[]);
        }
        out.finish()?;
        input::agree(&format!("Approve {}?", counted(seen.len(), "memory")))?;
    } else {
        let overtaken = |it: &Memory| Some(format!("{}: {}", it.short_id, labels::overtaken(it)?));
        out.warn(seen.iter().filter_map(overtaken));
        if !args.yes {
            input::confirm("Approve", &seen, "approve")?;
        }
    }
    render::one_or_all(out, &engmem.approve(&seen, *now)?, render::new_status);
    for old in seen.iter().flat_map(|memory| &memory.replaces) {
        out.remark(format!("Replaced {}: {}", old.short_id, preview(&old.statement, 300)));
    }
    Ok(Outcome::Success)
}
