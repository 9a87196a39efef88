use engmem::internal::{ChangeOutcome, Trajectory, TrajectoryQuery};
use engmem::{Result, Timestamp};
use itertools::Itertools;

use crate::cli::args::{one_of, parsed};
use crate::cli::output::{BOLD, DIM, DOUBTFUL, GOOD, Output};
use crate::cli::{Context, Outcome, render};
use crate::text::{ago, counted, printable};

/// Show the changes that agents declared beforehand, and whether they kept to them
#[derive(clap::Args)]
pub struct Args {
    /// Words from the intent, its files or its reason
    words: Vec<String>,

    #[arg(long, value_parser = parsed::<ChangeOutcome>, help = one_of("Only those that ended so", ChangeOutcome::WORDS))]
    outcome: Vec<ChangeOutcome>,

    /// Show at most this many
    #[arg(short = 'n', long, value_name = "N", default_value_t = 20)]
    limit: usize,
}

pub fn run(args: Args, Context { engmem, out, now, .. }: &mut Context) -> Result<Outcome> {
    let words = Some(args.words.join(" ")).filter(|words| !words.is_empty());
    let query =
        TrajectoryQuery { words, outcomes: args.outcome, limit: Some(args.limit), client: None };
    let found = engmem.trajectories(&query, *now)?;
    out.result(&found, |out, found| {
        for (rank, each) in found.results.iter().enumerate() {
            if rank > 0 {
                out.line("");
            }
            show(out, each, *now);
        }
    });
    match found.total - found.results.len() {
        _ if found.total == 0 => {
            out.remark("No trajectory. An agent leaves one with start_controlled_change.")
        }
        0 => {}
        more => out.remark(format!("{more} more; --limit shows them.")),
    }
    Ok(Outcome::Success)
}

fn show(out: &mut Output, each: &Trajectory, now: Timestamp) {
    let style = if ChangeOutcome::ANOMALIES.contains(&each.outcome) { DOUBTFUL } else { GOOD };
    let (id, outcome) = (out.paint(BOLD, &each.id), out.paint(style, each.outcome.as_str()));
    out.line(format!(
        "{id}  {outcome} {}",
        out.paint(DIM, format!("· {} · {}", each.client, ago(each.started_at, now)))
    ));
    render::quote(out, 2, &each.intent);
    let effects = &each.effects;
    let ids = |ids: &[engmem::MemoryId]| ids.iter().map(|id| format!("{id:.12}")).join(", ");
    let changed = format!(
        "{} in {}",
        counted(effects.changed_lines, "line"),
        effects.changed_files.join(", ")
    );
    for (label, value) in [
        ("scope", each.scope.allowed.join(", ")),
        ("changed", if effects.changed_files.is_empty() { String::new() } else { changed }),
        ("out of scope", effects.out_of_scope.join(", ")),
        ("affected", ids(&effects.affected)),
        ("notes", ids(&each.notes)),
        ("no note", each.reason.clone().unwrap_or_default()),
    ] {
        if !value.is_empty() {
            out.line(format!("  {} {}", out.paint(DIM, format!("{label}:")), printable(&value)));
        }
    }
}
