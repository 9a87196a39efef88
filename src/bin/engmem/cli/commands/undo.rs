use engmem::Result;
use engmem::internal::{Receipt, TakenBack};
use serde_json::json;

use crate::cli::{Context, Outcome};
use crate::labels;

/// Take back a patch, a decision or a fix, unless its target has changed since
#[derive(clap::Args)]
pub struct Args {
    /// A patch's digest or file, or the name that was printed with a decision or a fix
    patch: String,
}

pub fn run(args: Args, Context { engmem, out, now, .. }: &mut Context) -> Result<Outcome> {
    if Receipt::is_named_by(&args.patch) {
        let receipt: Receipt = args.patch.parse()?;
        let undone = engmem.take_back(&receipt, *now)?;
        let TakenBack { memories, removed, files, warnings } = &undone;
        let whole = json!({ "id": receipt, "memories": memories, "removed": removed, "files": files, "warnings": warnings });
        out.result(&whole, |out, _| out.plain(labels::undone(&undone)));
        out.warn(warnings);
        return Ok(Outcome::passed_if(warnings.is_empty()));
    }
    out.result(&engmem.undo_patch(&args.patch, *now)?, |out, undone| {
        undone.restored.iter().for_each(|target| out.plain(format!("restored {target}")));
        out.line(format!("Patch {} is {}.", undone.id, undone.state));
    });
    Ok(Outcome::Success)
}
