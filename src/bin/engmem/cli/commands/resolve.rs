use engmem::Result;

use crate::cli::{Context, Outcome, render};

/// Settle a conflict, recording who decided what and why
#[derive(clap::Args)]
pub struct Args {
    /// One side, or a memory that has rival edits
    one: String,

    /// The other side
    other: Option<String>,

    /// The memory that is right, which supersedes the other; or "both"; or the id of a rival edit
    #[arg(long, value_name = "ID")]
    keep: String,

    /// Why
    #[arg(long, value_name = "TEXT")]
    reason: String,
}

pub fn run(args: Args, Context { engmem, out, now, .. }: &mut Context) -> Result<Outcome> {
    let settled = match &args.other {
        Some(other) => engmem.resolve(
            &args.one,
            other,
            Some(args.keep.as_str()).filter(|keep| *keep != "both"),
            &args.reason,
            *now,
        )?,
        None => vec![engmem.resolve_edits(&args.one, &args.keep, &args.reason, *now)?],
    };
    render::one_or_all(out, &settled, render::new_status);
    Ok(Outcome::Success)
}
