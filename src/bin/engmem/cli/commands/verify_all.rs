use engmem::{Gate, HealthCheck, Result};

use crate::cli::args::{DirArgs, SharedOnlyArgs};
use crate::cli::report::{self, terminal};
use crate::cli::{Context, Outcome, render};

/// Check each memory that has citations; exit 1 if any memory is stale or outdated
#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    audience: SharedOnlyArgs,

    #[command(flatten)]
    dir: DirArgs,
}

pub fn run(args: Args, context: &mut Context) -> Result<Outcome> {
    let mut check = HealthCheck::default();
    check.shared_only = args.audience.shared_only;
    let mut collection = args.dir.open(&mut context.engmem, None, &mut context.out)?;
    let mut entries = collection.health(&check, context.now)?.entries;
    let in_place = collection.in_place();
    entries.retain(|entry| entry.total_citations > 0 || !entry.valid || entry.fails(None));
    context.out.result(&entries, |out, entries| {
        for entry in entries {
            terminal::verified(out, entry, false);
        }
    });
    match in_place {
        _ if !entries.is_empty() => {}
        Some(folder) => context.out.remark(format!(
            "No note spells out a citation. `engmem import {folder}` finds those in their prose."
        )),
        None => render::explain_emptiness(context, "No memory has citations to check."),
    }
    Ok(report::outcome(&entries, Some(Gate::Stale)))
}
