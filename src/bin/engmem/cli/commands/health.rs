use engmem::{Gate, HealthCheck, Result};
use serde_json::json;

use crate::cli::args::{DirArgs, SharedOnlyArgs, parsed};
use crate::cli::fixing::{self, AfterFixing, FixArgs};
use crate::cli::report::{self, Format, Report};
use crate::cli::{Context, Outcome, render};

/// Find the memories that the code has made false
///
/// Exits 1 if one is outdated, or is stale and not unaffected.
#[derive(clap::Args)]
pub struct Args {
    /// Report only what the change since this revision broke, and what it does to the team's memory
    #[arg(long, value_name = "REV")]
    since: Option<String>,

    /// Exit 1 only if a memory is outdated, or has this word: outdated, doubtful, stale
    #[arg(long, value_name = "WORD", value_parser = parsed::<Gate>)]
    fail_on: Option<Gate>,

    /// The form of the report; markdown suits a pull request comment, and github annotates lines
    #[arg(long, value_enum, default_value_t = Format::Text)]
    format: Format,

    /// The same as --format markdown
    #[arg(long, conflicts_with = "format")]
    markdown: bool,

    #[command(flatten)]
    fix: FixArgs,

    /// Give the counts alone
    #[arg(long)]
    summary: bool,

    /// Also list the orphans: memories without links
    #[arg(long)]
    include_graph: bool,

    #[command(flatten)]
    audience: SharedOnlyArgs,

    #[command(flatten)]
    dir: DirArgs,
}

pub fn run(args: Args, context: &mut Context) -> Result<Outcome> {
    let Context { engmem, out, now, .. } = context;
    let format = if args.markdown { Format::Markdown } else { args.format };
    out.json |= format.is_json();
    let mut check = HealthCheck::default();
    check.since = args.since;
    check.include_graph = args.include_graph;
    check.shared_only = args.audience.shared_only;
    let mut collection = args.dir.open(engmem, None, out)?;
    let fixed = args.fix.fixing(format)?.map(|it| collection.fix(&check, it, *now)).transpose()?;
    if let Some(fixed) = fixed.as_ref().filter(|fixed| fixed.dry_run) {
        return Ok(fixing::show_diff(out, fixed));
    }
    let (health, fixed) = (collection.health(&check, *now)?, fixed.as_ref());
    let mut report = Report::on_memories(&health, args.fail_on, format);
    // Whoever reads a comment may lack the revision.
    let since = check.since.clone().filter(|_| format == Format::Text);
    for (flag, value) in [("--since", since), ("--dir", collection.in_place())] {
        report.arguments.extend(value.into_iter().flat_map(|value| [flag.to_owned(), value]));
    }
    report.is_summary = args.summary;
    if args.summary {
        let brief = json!({
            "checked_at": health.checked_at,
            "since": health.since,
            "summary": health.summary,
            "warnings": health.warnings,
        });
        report.print(out, format, &AfterFixing { report: &brief, fixed });
    } else {
        report.print(out, format, &AfterFixing { report: &health, fixed });
    }
    match (health.summary.total, collection.in_place()) {
        (0, Some(folder)) => out.remark(format!("There are no notes in {folder}.")),
        (0, None) => render::explain_emptiness(context, "There are no memories to check."),
        _ => {}
    }
    fixed.map_or(Ok(()), |fixed| fixing::confirm(context, fixed))?;
    Ok(report::outcome(&health.entries, args.fail_on))
}
