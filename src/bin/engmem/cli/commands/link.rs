use engmem::{LinkType, Result};

use crate::cli::args::{one_of, parsed};
use crate::cli::{Context, Outcome};
use crate::text::printable;

/// Link one memory to another
#[derive(clap::Args)]
pub struct Args {
    /// The memory that gets the link
    from: String,

    #[arg(value_name = "TYPE", value_parser = parsed::<LinkType>, help = one_of("How it bears on the other", LinkType::WORDS))]
    link_type: LinkType,

    /// The other memory
    to: String,
}

pub fn run(args: Args, Context { engmem, out, now, .. }: &mut Context) -> Result<Outcome> {
    out.result(&engmem.link(&args.from, args.link_type, &args.to, *now)?, |out, memory| {
        out.line(format!("{} {} {}", memory.short_id, args.link_type, printable(&args.to)));
    });
    Ok(Outcome::Success)
}
