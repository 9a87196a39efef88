use engmem::Result;

use crate::cli::{Context, Outcome};
use crate::text::printable;

/// Remove a link
#[derive(clap::Args)]
#[command(override_usage = "engmem unlink [OPTIONS] <FROM> [TYPE] <TO>")]
pub struct Args {
    /// The memory that has the link
    from: String,

    /// The link's type; without it, links of every type go
    #[arg(value_name = "TYPE")]
    type_or_to: String,

    /// The other memory
    to: Option<String>,
}

pub fn run(args: Args, Context { engmem, out, now }: &mut Context) -> Result<Outcome> {
    let (link_type, to) = match args.to {
        Some(to) => (Some(args.type_or_to.parse()?), to),
        None => (None, args.type_or_to),
    };
    out.result(&engmem.unlink(&args.from, link_type, &to, *now)?, |out, memory| {
        out.line(format!("{} unlinked from {}", memory.short_id, printable(&to)));
    });
    Ok(Outcome::Success)
}
