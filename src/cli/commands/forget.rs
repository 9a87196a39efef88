use engmem::Result;

use crate::cli::text::{counted, preview};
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

pub fn run(args: Args, Context { engmem, out, now }: &mut Context) -> Result<Outcome> {
    let mut ids = args.ids;
    if !args.yes {
        let mut question = String::new();
        for id in &mut ids {
            let memory = engmem.show(id, *now)?;
            question += &format!("{}  {}\n", memory.short_id, preview(&memory.statement, 64));
            // What is erased is what was shown, whatever the prefix comes to mean meanwhile.
            *id = memory.id.to_string();
        }
        input::confirm(
            &format!("{question}Erase {} for good?", counted(ids.len(), "memory")),
            "forget",
        )?;
    }
    let done = engmem.forget(&ids, *now)?;
    out.result(&done, |out, done| {
        done.forgotten.iter().for_each(|id| out.line(format!("{id} forgotten")))
    });
    out.warn(&done.warnings);
    Ok(Outcome::Success)
}
