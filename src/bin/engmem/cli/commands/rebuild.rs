use engmem::Result;

use crate::cli::{Context, Outcome};
use crate::text::counted;

/// Derive the tables and indexes again from the history, and make missing vectors
#[derive(clap::Args)]
pub struct Args {}

pub fn run(_: Args, Context { engmem, out, .. }: &mut Context) -> Result<Outcome> {
    let rebuilt = engmem.rebuild()?;
    out.result(&rebuilt, |out, rebuilt| {
        let (memories, events) =
            (counted(rebuilt.memories, "memory"), counted(rebuilt.events, "event"));
        out.line(format!("{memories} rebuilt from {events}; {} given vectors", rebuilt.embedded));
    });
    out.warn(&rebuilt.warnings);
    Ok(Outcome::Success)
}
