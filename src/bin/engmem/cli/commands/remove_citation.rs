use engmem::Result;

use crate::cli::args::PlaceArgs;
use crate::cli::{Context, Outcome};
use crate::text::printable;

/// Drop a citation, named by its place or its id
#[derive(clap::Args)]
pub struct Args {
    /// The memory
    id: String,

    #[command(flatten)]
    place: PlaceArgs,
}

pub fn run(args: Args, Context { engmem, out, now, .. }: &mut Context) -> Result<Outcome> {
    out.result(&engmem.remove_citation(&args.id, &args.place.reference(), *now)?, |out, change| {
        out.line(format!(
            "{}  no longer cites {}",
            change.memory.short_id,
            printable(&change.citation.place())
        ));
    });
    Ok(Outcome::Success)
}
