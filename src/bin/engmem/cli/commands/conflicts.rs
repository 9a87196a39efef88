use engmem::Result;
use engmem::internal::Conflicts;

use crate::cli::output::{BAD, DOUBTFUL, Output};
use crate::cli::{Context, Outcome, render};
use crate::text::preview;

/// List open conflicts, and pairs that differ only in a number or a negation
#[derive(clap::Args)]
pub struct Args {}

pub fn run(_: Args, context: &mut Context) -> Result<Outcome> {
    let found = context.engmem.conflicts(context.now)?;
    context.out.result(&found, print);
    if found.conflicts.is_empty() && found.suggestions.is_empty() {
        render::explain_emptiness(context, "There are no conflicts.");
    } else if !context.out.json {
        context
            .out
            .hint("`engmem resolve` settles one, and `engmem contradict` confirms a possible one");
    }
    Ok(Outcome::Success)
}

fn print(out: &mut Output, found: &Conflicts) {
    for conflict in &found.conflicts {
        out.styled(BAD, conflict.kind.replace('_', " "));
        for memory in &conflict.memories {
            out.line(format!("  {}  {}", memory.short_id, preview(&memory.statement, 200)));
            render::rival_edits(out, memory);
        }
    }
    for suggestion in &found.suggestions {
        out.styled(
            DOUBTFUL,
            format!("possible conflict: they differ in a {}", suggestion.difference),
        );
        suggestion.memories.iter().for_each(|memory| {
            out.line(format!("  {}  {}", memory.short_id, preview(&memory.statement, 200)))
        });
    }
    if found.more_suggestions {
        out.remark("There are more possible conflicts than these.");
    }
}
