use std::cmp::Reverse;

use engmem::internal::{Cause, Need, QueueRequest};
use engmem::{Memory, Result};
use serde_json::json;

use crate::cli::output::{BOLD, DIM, Output};
use crate::cli::{Context, Outcome, render};
use crate::labels;
use crate::text::{counted, preview};

/// List what needs a person, by cause and most important first
#[derive(clap::Args, Default)]
pub struct Args {
    /// Show at most this many
    #[arg(short = 'n', long, value_name = "N")]
    limit: Option<usize>,
}

/// A memory, and why it waits.
type Row<'a> = (Need, &'a Memory);

pub fn run(args: Args, context: &mut Context) -> Result<Outcome> {
    let queue = context.engmem.queue(&QueueRequest::default(), context.now)?;
    let mut due = queue.memories();
    let total = due.len();
    due.truncate(args.limit.unwrap_or(total));
    let whole = json!({ "results": due, "total": total, "causes": queue.causes });
    context.out.result(&whole, |out, _| {
        let mut groups: Vec<(Option<&Cause>, Vec<Row>)> = Vec::new();
        for each in &due {
            let reason = each.reason;
            let cause = queue.cause_of(&each.memory.id);
            let is_own =
                |other: Option<&Cause>| other.zip(cause).is_some_and(|(a, b)| a.key == b.key);
            match groups.iter_mut().find(|(other, _)| is_own(*other)) {
                Some((_, rows)) => rows.push((reason, each.memory)),
                None => groups.push((cause, vec![(reason, each.memory)])),
            }
        }
        // Among those that wait for one reason, the causes that explain most come first.
        let reasons = groups.chunk_by_mut(|a, b| a.1[0].0 == b.1[0].0);
        reasons.for_each(|groups| groups.sort_by_key(|(_, rows)| Reverse(rows.len())));
        for (cause, rows) in &groups {
            print(out, *cause, rows);
        }
    });
    if total == 0 {
        render::explain_emptiness(context, "Nothing needs a person.");
    } else if !context.out.json && !queue.causes.is_empty() {
        let explained = queue.causes.iter().map(|cause| cause.memories.len()).sum::<usize>();
        let causes = counted(queue.causes.len(), "cause");
        context.out.hint(format!(
            "{explained} of {total} share {causes}; `engmem settle CAUSE` decides a whole group"
        ));
    }
    mention_personal_drafts(context);
    Ok(Outcome::Success)
}

/// No repository's queue has them, so they would wait unseen.
pub fn mention_personal_drafts(Context { engmem, out, now, .. }: &mut Context) {
    if let count @ 1.. = engmem.personal_drafts(*now) {
        out.hint(format!("`engmem review --personal` has {}", counted(count, "personal draft")));
    }
}

fn print(out: &mut Output, cause: Option<&Cause>, rows: &[Row]) {
    cause.inspect(|cause| render::cause(out, cause));
    let indent = if cause.is_some() { "  " } else { "" };
    for (reason, memory) in rows {
        let id = out.paint(BOLD, &memory.short_id);
        let word = render::outlook(out, memory.outlook, "unaffected".len());
        let room = out.width.map_or(120, |width| width - 28 - indent.len());
        out.line(format!("{indent}{id}  {word}  {}", preview(&memory.statement, room)));
        let why = match cause {
            Some(cause) => labels::sentence_of(cause, memory),
            None if memory.has_signs_in_code() && *reason != Need::Proposal => {
                render::signs(out, memory, 1);
                None
            }
            None => Some(labels::why_due(*reason, memory)),
        };
        if let Some(why) = why {
            out.line(format!("{indent}  {}", out.paint(DIM, preview(&why, room + 26))));
        }
    }
    cause.inspect(|_| out.line(""));
}
