use engmem::Result;

use crate::cli::{Context, Outcome};
use crate::text::printable;

/// Remove a link
#[derive(clap::Args)]
#[command(allow_missing_positional = true)]
pub struct Args {
    /// The memory that has the link
    from: String,

    /// The link's type; without it, links of every type go
    #[arg(value_name = "TYPE")]
    link_type: Option<String>,

    /// The other memory
    to: String,
}

pub fn run(args: Args, Context { engmem, out, now, .. }: &mut Context) -> Result<Outcome> {
    let (link_type, to) = (args.link_type.map(|word| word.parse()).transpose()?, args.to);
    out.result(&engmem.unlink(&args.from, link_type, &to, *now)?, |out, memory| {
        out.line(format!("{} unlinked from {}", memory.short_id, printable(&to)));
    });
    Ok(Outcome::Success)
}
