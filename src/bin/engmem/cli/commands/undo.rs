use engmem::Result;
use engmem::internal::Receipt;
use serde_json::json;

use crate::cli::{Context, Outcome, render};
use crate::text::printable;

/// Take back a patch or a decision, unless its target has changed since
#[derive(clap::Args)]
pub struct Args {
    /// A patch's digest or file, or the name that `review` or `settle` printed with a decision
    patch: String,
}

pub fn run(args: Args, Context { engmem, out, now, .. }: &mut Context) -> Result<Outcome> {
    if Receipt::is_named_by(&args.patch) {
        let receipt: Receipt = args.patch.parse()?;
        let memories = engmem.take_back(&receipt, *now)?;
        out.result(&json!({ "id": receipt, "memories": memories }), |out, _| {
            memories.iter().for_each(|memory| render::new_status(out, memory));
            out.line(format!("Decision {receipt} is undone."));
        });
        return Ok(Outcome::Success);
    }
    out.result(&engmem.undo_patch(&args.patch, *now)?, |out, undone| {
        undone
            .restored
            .iter()
            .for_each(|target| out.line(printable(&format!("restored {target}"))));
        out.line(format!("Patch {} is {}.", undone.id, undone.state));
    });
    Ok(Outcome::Success)
}
