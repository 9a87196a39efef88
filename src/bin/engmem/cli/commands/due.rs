use engmem::internal::{Need, QueueRequest};
use engmem::{Outlook, Result};
use serde_json::json;

use crate::cli::output::{BOLD, DOUBTFUL};
use crate::cli::{Context, Outcome, render};
use crate::text::preview;

/// List what needs a person, most important first
#[derive(clap::Args, Default)]
pub struct Args {
    /// Show at most this many
    #[arg(short = 'n', long, value_name = "N")]
    limit: Option<usize>,
}

pub fn run(args: Args, context: &mut Context) -> Result<Outcome> {
    let queue = context.engmem.queue(&QueueRequest::default(), context.now)?;
    let mut due = queue.memories();
    let total = due.len();
    due.truncate(args.limit.unwrap_or(total));
    context.out.result(&json!({ "results": due, "total": total }), |out, _| {
        for each in &due {
            let reason = match each.memory.outlook {
                _ if each.memory.has_proposal() => Need::Proposal,
                Outlook::Outdated => Need::Outdated,
                _ => each.reason,
            };
            let (id, reason) = (
                out.paint(BOLD, &each.memory.short_id),
                out.paint(DOUBTFUL, format!("{reason:10}")),
            );
            out.line(format!(
                "{id}  {reason}  {}",
                preview(&each.memory.statement, out.width.map_or(120, |width| width - 28))
            ));
            render::signs(out, &each.memory.signs[..each.memory.signs.len().min(1)]);
        }
    });
    if total == 0 {
        render::explain_emptiness(context, "Nothing needs a person.");
    }
    Ok(Outcome::Success)
}
