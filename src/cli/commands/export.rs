use engmem::Result;

use crate::cli::text::counted;
use crate::cli::{Context, Outcome, render};

/// Print every memory with its history, as JSON Lines that import takes back
#[derive(clap::Args)]
pub struct Args {
    /// Leave out drafts and private memories
    #[arg(long)]
    shared_only: bool,
}

pub fn run(args: Args, context: &mut Context) -> Result<Outcome> {
    let Context { engmem, out, .. } = context;
    let mut array = Vec::new();
    let exported = engmem.export(args.shared_only, |row| {
        if out.json {
            array.push(row)
        } else {
            out.line(row.to_string())
        }
        Ok(())
    })?;
    out.result(&array, |_, _| {});
    if exported.unshared > 0 {
        let count = counted(exported.unshared, "private or draft memory");
        out.remark(format!("The export includes {count}; --shared-only leaves such memories out."));
    }
    if exported.rows == 0 {
        render::explain_emptiness(context, "There is nothing to export.");
    }
    Ok(Outcome::Success)
}
