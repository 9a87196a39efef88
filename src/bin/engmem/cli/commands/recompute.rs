use engmem::{Recomputed, Result};

use crate::cli::output::Output;
use crate::cli::{Context, Outcome, render};
use crate::text::counted;

/// Beyond this many, memories are only counted; `--json` has them all.
const MAX_IDS_SHOWN: usize = 20;

/// The nightly job: check everything, read churn from git, record the scores and back up
#[derive(clap::Args)]
pub struct Args {}

pub fn run(_: Args, context: &mut Context) -> Result<Outcome> {
    let report = context.engmem.recompute(context.now)?;
    context.out.result(&report, print);
    if report.stepped_aside {
        context.out.remark("Another recompute is running, so this one stepped aside.");
    } else if report.memories == 0 {
        render::explain_emptiness(context, "There are no memories to score.");
    }
    context.out.warn(&report.warnings);
    Ok(Outcome::Success)
}

fn print(out: &mut Output, report: &Recomputed) {
    if report.stepped_aside {
        return;
    }
    let (memories, citations) =
        (counted(report.memories, "memory"), counted(report.citations, "citation"));
    out.line(format!("{memories} scored, {citations} checked, {} given vectors", report.embedded));
    for (label, ids) in [
        ("newly outdated", &report.newly_outdated),
        ("newly doubtful", &report.newly_doubtful),
        ("no longer either", &report.cleared),
    ] {
        out.line(format!("{} {label}", ids.len()));
        ids.iter().take(MAX_IDS_SHOWN).for_each(|id| out.line(format!("  {id}")));
    }
}
