use engmem::{HealthCheck, Result};

use crate::cli::report::{self, terminal};
use crate::cli::{Context, Outcome, render};

/// Check each memory that has citations; exit 1 if any is stale
#[derive(clap::Args)]
pub struct Args {}

pub fn run(_: Args, context: &mut Context) -> Result<Outcome> {
    let mut entries = context.engmem.health(&HealthCheck::default(), context.now)?.entries;
    entries.retain(|entry| entry.total_citations > 0 || !entry.valid);
    context.out.result(&entries, |out, entries| {
        entries.iter().for_each(|entry| terminal::entry(out, entry, false))
    });
    if entries.is_empty() {
        render::explain_emptiness(context, "No memory has citations to check.");
    }
    Ok(report::outcome(&entries))
}
