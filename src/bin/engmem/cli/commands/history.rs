use engmem::{Result, Story};

use crate::cli::output::{BOLD, DIM, Output};
use crate::cli::{Context, Outcome, render};
use crate::text::printable;

/// Tell a memory's whole story
#[derive(clap::Args)]
pub struct Args {
    /// The memory
    id: String,
}

pub fn run(args: Args, Context { engmem, out, .. }: &mut Context) -> Result<Outcome> {
    out.result(&engmem.history(&args.id)?, print);
    Ok(Outcome::Success)
}

fn print(out: &mut Output, story: &Story) {
    for event in &story.events {
        let when = format!("{:.16}", event.at.to_string().replace('T', " "));
        let late = if event.arrived_at.day() == event.at.day() {
            String::new()
        } else {
            format!(", known here since {}", event.arrived_at.day())
        };
        let by = printable(&event.actor.to_string());
        out.line(format!(
            "{}  {} by {by}{late}",
            out.paint(DIM, when),
            out.paint(BOLD, &event.kind)
        ));
        event.statement.iter().for_each(|statement| render::quote(out, 2, statement));
        event.details.iter().for_each(|detail| out.line(format!("  · {}", printable(detail))));
    }
}
