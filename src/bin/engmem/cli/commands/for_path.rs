use engmem::Result;
use serde_json::json;

use crate::cli::{Context, Outcome, render};

/// Show what is known about some code
#[derive(clap::Args)]
pub struct Args {
    /// The code: a path, a pattern with *, path:12-20 or path#Symbol
    #[arg(required = true, value_name = "REF")]
    places: Vec<String>,

    /// Do not note the memories as retrieved
    #[arg(long)]
    no_record: bool,
}

pub fn run(args: Args, context: &mut Context) -> Result<Outcome> {
    let relevant = context.engmem.for_paths(&args.places, !args.no_record, context.now)?;
    context.out.result(&json!({ "results": relevant }), |out, _| {
        for (rank, each) in relevant.iter().enumerate() {
            if rank > 0 {
                out.line("");
            }
            render::memory(out, &each.memory);
        }
    });
    if relevant.is_empty() {
        render::explain_emptiness(context, "No memory cites that code.");
    }
    Ok(Outcome::Success)
}
