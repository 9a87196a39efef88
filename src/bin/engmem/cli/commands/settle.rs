use engmem::internal::{Answer, Cause, Choice, Decided, QueueRequest};
use engmem::{Error, ErrorKind, Memory, Result};
use serde_json::json;

use crate::cli::output::{BOLD, DIM, Output};
use crate::cli::{Context, Outcome, input, render};
use crate::labels;
use crate::text::{counted, preview};

/// Decide on all the memories that share one cause
#[derive(clap::Args)]
pub struct Args {
    /// The cause, as `engmem due` names it; without a decision, its memories are only listed
    cause: String,

    /// Vouch for them, accept their code as it is now, and drop the citations whose code is gone
    #[arg(long, group = "decision")]
    still_true: bool,

    /// Archive them
    #[arg(long, group = "decision")]
    archive: bool,

    /// Why
    #[arg(long, value_name = "TEXT", requires = "decision")]
    note: Option<String>,

    /// Do not ask
    #[arg(short, long)]
    yes: bool,
}

pub fn run(args: Args, context: &mut Context) -> Result<Outcome> {
    let (cause, memories) = group(context, args.cause.trim())?.ok_or_else(|| {
        Error::new(ErrorKind::NotFound, format!("no group has the cause \"{}\"", args.cause))
            .with_hint("`engmem due` lists the causes that are left")
    })?;
    let Context { engmem, out, now, .. } = context;
    let choice = match (args.still_true, args.archive) {
        (true, _) => Choice::StillTrue,
        (_, true) => Choice::Archive,
        _ => {
            let whole = json!({ "cause": cause, "memories": memories });
            out.result(&whole, |out, _| list(out, &cause, &memories));
            out.hint("add --still-true or --archive to decide on them all");
            return Ok(Outcome::Success);
        }
    };
    if !args.yes {
        if !input::can_walk(out) {
            return Err(Error::invalid("settle needs a terminal to ask in")
                .with_hint("add --yes if you are sure"));
        }
        list(out, &cause, &memories);
        out.finish()?;
        let verb = if args.archive { "Archive" } else { "Vouch for" };
        input::agree(&format!("{verb} {}?", counted(memories.len(), "memory")))?;
    }
    let mut answer = Answer::new(choice);
    answer.note = args.note;
    let decided =
        engmem.decide(&memories.iter().map(Memory::seen).collect::<Vec<_>>(), &answer, *now)?;
    out.result(&decided, |out, decided| confirm(out, choice, decided));
    out.warn(&decided.warnings);
    Ok(Outcome::Success)
}

/// The cause with this key and its memories, as they are now.
pub fn group(context: &mut Context, key: &str) -> Result<Option<(Cause, Vec<Memory>)>> {
    let request = QueueRequest { cause: Some(key.to_owned()), ..QueueRequest::default() };
    let queue = context.engmem.queue(&request, context.now)?;
    let memories = queue.items.into_iter().flat_map(|item| item.memories).collect();
    Ok(queue.causes.into_iter().find(|cause| cause.key == key).map(|cause| (cause, memories)))
}

/// A decision on the group answers each memory's other signs too, so they are shown.
pub fn list(out: &mut Output, cause: &Cause, memories: &[Memory]) {
    render::cause(out, cause);
    let room = out.width.map_or(120, |width| width - 18);
    for memory in memories {
        let id = out.paint(BOLD, &memory.short_id);
        out.line(format!("  {id}  {}", preview(&memory.statement, room)));
        let others = memory.signs.iter().filter(|sign| !cause.explains(sign));
        let others = others.map(|sign| format!("also: {}", labels::sign(sign, &memory.statement)));
        for line in labels::sentence_of(cause, memory).into_iter().chain(others) {
            out.line(format!("    {}", out.paint(DIM, line)));
        }
    }
}

pub fn confirm(out: &mut Output, choice: Choice, decided: &Decided) {
    out.line(labels::outcome(choice, decided));
    decided.undo.iter().for_each(|undo| out.hint(format!("`engmem undo {undo}` takes it back")));
}
