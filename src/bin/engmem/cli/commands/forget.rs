use engmem::{Memory, Result};

use crate::cli::{Context, Outcome, input};

/// Erase memories and their history, for good
#[derive(clap::Args)]
pub struct Args {
    /// The memories
    #[arg(required = true, value_name = "ID")]
    ids: Vec<String>,

    /// Do not ask first
    #[arg(short, long)]
    yes: bool,
}

pub fn run(args: Args, Context { engmem, out, now, .. }: &mut Context) -> Result<Outcome> {
    let mut ids = args.ids;
    if !args.yes {
        let seen: Vec<Memory> =
            ids.iter().map(|id| engmem.show(id, *now)).collect::<Result<_>>()?;
        input::confirm("Erase, for good,", &seen, "forget")?;
        // What is erased is what was shown, whatever a prefix comes to mean meanwhile.
        ids = seen.iter().map(|memory| memory.id.to_string()).collect();
    }
    let done = engmem.forget(&ids, *now)?;
    out.result(&done, |out, done| {
        done.forgotten.iter().for_each(|id| out.line(format!("{id} forgotten")))
    });
    out.warn(&done.warnings);
    Ok(Outcome::Success)
}
