use engmem::{Listing, Result};

use crate::cli::args::FilterArgs;
use crate::cli::{Context, Outcome, render};

/// List memories, newest first
#[derive(clap::Args)]
pub struct Args {
    /// Show at most this many
    #[arg(short = 'n', long, value_name = "N", default_value_t = Listing::DEFAULT_LIMIT)]
    limit: usize,

    /// Pass over this many first
    #[arg(long, value_name = "N", default_value_t = 0)]
    offset: usize,

    #[command(flatten)]
    filter: FilterArgs,
}

pub fn run(args: Args, context: &mut Context) -> Result<Outcome> {
    let mut listing = Listing::default();
    listing.limit = args.limit;
    listing.offset = args.offset;
    listing.filter = args.filter.filter(context.now)?;
    let page = context.engmem.list(&listing, context.now)?;
    context.out.result(&page, |out, page| render::table(out, &page.results));
    match (page.total, page.next_offset) {
        (0, _) => render::explain_emptiness(context, "No memory matches."),
        (total, Some(next)) if !context.out.json => {
            context.out.remark(format!(
                "{} of {total} shown; --offset {next} shows the next.",
                page.results.len()
            ));
        }
        (total, None) if page.results.is_empty() => {
            context.out.remark(format!("The list ends at {total}."))
        }
        _ => {}
    }
    Ok(Outcome::Success)
}
