use engmem::{Edited, Engmem, Error, MemoryEdit, Result, Timestamp};

use crate::cli::args::DetailArgs;
use crate::cli::{Context, Outcome, input, render};

/// Change a memory, keeping its history
#[derive(clap::Args)]
pub struct Args {
    /// The memory
    id: String,

    /// The new statement; - reads standard input. With no text and no flags, your editor opens
    #[arg(allow_hyphen_values = true)]
    text: Option<String>,

    /// Cite more code; may be repeated
    #[arg(short, long, value_name = "REF")]
    cite: Vec<String>,

    /// Accept the cited code as it is now
    #[arg(long)]
    repin: bool,

    /// Replace all tags with these, separated by commas
    #[arg(short, long, value_name = "TAGS")]
    tags: Option<Vec<String>>,

    /// Add tags
    #[arg(long, value_name = "TAGS")]
    add_tags: Vec<String>,

    /// Remove tags
    #[arg(long, value_name = "TAGS")]
    remove_tags: Vec<String>,

    #[command(flatten)]
    details: DetailArgs,
}

pub fn run(args: Args, Context { engmem, out, now, .. }: &mut Context) -> Result<Outcome> {
    let mut edit = MemoryEdit::default();
    edit.statement = args.text.map(input::statement).transpose()?;
    edit.add_citations = args.cite;
    edit.tags = args.tags;
    edit.add_tags = args.add_tags;
    edit.remove_tags = args.remove_tags;
    edit.details = args.details.into();
    let names_nothing = edit == MemoryEdit::default();
    edit.repin = args.repin;
    let edited = if names_nothing && (input::is_interactive() || !args.repin) {
        let memory = engmem.show(&args.id, *now)?;
        if !input::is_interactive() {
            return Err(Error::invalid("there is nothing to change")
                .with_hint("give the new text, or a flag such as --add-tags"));
        }
        input::compose(&memory.statement, |statement| {
            edit.statement = Some(statement);
            edit.expected_revision = Some(memory.revision.clone());
            save(engmem, memory.id.as_str(), edit, *now)
        })?
    } else {
        save(engmem, &args.id, edit, *now)?
    };
    out.result(&edited, |out, edited| render::memory(out, &edited.memory));
    if !edited.changed {
        out.remark("Nothing changed.");
    }
    out.warn(&edited.warnings);
    Ok(Outcome::Success)
}

fn save(engmem: &mut Engmem, id: &str, mut edit: MemoryEdit, now: Timestamp) -> Result<Edited> {
    let is_private = input::is_interactive() && engmem.show(id, now)?.private;
    input::past_the_guard(is_private, |is_overruled| {
        edit.overrule_guard = is_overruled;
        engmem.edit(id, &edit, now)
    })
}
