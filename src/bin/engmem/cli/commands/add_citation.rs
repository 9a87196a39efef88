use engmem::{NewCitation, Result};

use crate::cli::args::{DirArgs, PlaceArgs};
use crate::cli::{Context, Outcome, render};
use crate::text::printable;

/// Tie a memory to more code
#[derive(clap::Args)]
pub struct Args {
    /// The memory, or a note's file
    id: String,

    #[command(flatten)]
    place: PlaceArgs,

    /// Code that must be there; without a line, it finds the line
    #[arg(long, value_name = "TEXT", allow_hyphen_values = true)]
    snippet: Option<String>,

    /// Check it, and change nothing
    #[arg(long)]
    dry_run: bool,

    #[command(flatten)]
    dir: DirArgs,
}

pub fn run(args: Args, Context { engmem, out, now, .. }: &mut Context) -> Result<Outcome> {
    let mut new = NewCitation::new(args.place.reference());
    new.snippet = args.snippet;
    new.dry_run = args.dry_run;
    let change = args.dir.open(engmem, Some(&args.id), out)?.add_citation(&args.id, &new, *now)?;
    out.result(&change, |out, change| {
        let verb = match (change.dry_run, change.existed) {
            (true, true) => "would update",
            (true, false) => "would cite",
            (false, true) => "updated",
            (false, false) => "cites",
        };
        out.line(format!(
            "{}  {verb} {}",
            printable(&change.memory.short_id),
            printable(&change.citation.place())
        ));
        change.citation.snippet.iter().for_each(|snippet| render::quote(out, 2, snippet));
    });
    Ok(Outcome::Success)
}
