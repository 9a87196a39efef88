use engmem::Result;
use serde_json::json;

use crate::cli::args::DirArgs;
use crate::cli::{Context, Outcome, render};

/// Show the code that a memory cites, and where it is now
#[derive(clap::Args)]
pub struct Args {
    /// The memory, or a note's file
    id: String,

    #[command(flatten)]
    dir: DirArgs,
}

pub fn run(args: Args, Context { engmem, out, now, .. }: &mut Context) -> Result<Outcome> {
    let memory = args.dir.open(engmem, Some(&args.id), out)?.show(&args.id, *now)?;
    out.result(&json!({ "memory_id": memory.id, "citations": memory.citations }), |out, _| {
        for citation in &memory.citations {
            render::citation(out, citation);
            match (&citation.diff, &citation.snippet) {
                (Some(_), _) => render::diff(out, citation.diff.as_deref()),
                (None, snippet) => {
                    if let Some(snippet) = snippet {
                        render::quote(out, 4, snippet);
                    }
                }
            }
        }
        if memory.citations.is_empty() {
            out.remark(format!("{} cites no code.", memory.short_id));
        }
    });
    Ok(Outcome::Success)
}
