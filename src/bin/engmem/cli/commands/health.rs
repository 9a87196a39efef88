use engmem::{HealthCheck, Outlook, Result};
use serde_json::json;

use crate::cli::args::{DirArgs, SharedOnlyArgs};
use crate::cli::report::{github, markdown, terminal};
use crate::cli::{Context, Outcome, render};

/// Check every memory against the code; exit 1 if any is stale
#[derive(clap::Args)]
pub struct Args {
    /// Report only what the change since this revision broke, and what it does to the team's memory
    #[arg(long, value_name = "REV")]
    since: Option<String>,

    /// Exit 1 if a memory has this outlook or a worse one, and not if it is only stale
    #[arg(long, value_enum, value_name = "OUTLOOK")]
    fail_on: Option<Gate>,

    /// The form of the report; markdown suits a pull request comment, and github annotates lines
    #[arg(long, value_enum, default_value_t = Format::Text)]
    format: Format,

    /// The same as --format markdown
    #[arg(long, conflicts_with = "format")]
    markdown: bool,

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

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
enum Format {
    Text,
    Markdown,
    Json,
    Github,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Gate {
    Outdated,
    Doubtful,
}

pub fn run(args: Args, context: &mut Context) -> Result<Outcome> {
    let Context { engmem, out, now, .. } = context;
    out.json |= args.format == Format::Json;
    let mut check = HealthCheck::default();
    check.since = args.since;
    check.include_graph = args.include_graph;
    check.shared_only = args.audience.shared_only;
    let mut collection = args.dir.open(engmem, None, out)?;
    let (health, in_place) = (collection.health(&check, *now)?, collection.in_place());
    if out.json && args.summary {
        let brief = json!({
            "checked_at": health.checked_at,
            "since": health.since,
            "summary": health.summary,
            "warnings": health.warnings,
        });
        out.result(&brief, |_, _| {});
    } else {
        out.result(&health, |out, health| {
            match if args.markdown { Format::Markdown } else { args.format } {
                Format::Markdown => out.line(markdown::report(health, args.summary).trim_end()),
                Format::Github => github::annotations(health, args.summary)
                    .into_iter()
                    .for_each(|line| out.line(line)),
                Format::Text | Format::Json => terminal::print(out, health, args.summary),
            }
        });
    }
    out.warn(&health.warnings);
    match (health.summary.total, in_place) {
        (0, Some(folder)) => out.remark(format!("There are no notes in {folder}.")),
        (0, None) => render::explain_emptiness(context, "There are no memories to check."),
        _ => {}
    }
    let fails = match args.fail_on {
        Some(Gate::Outdated) => health.summary.has_any(Outlook::Outdated),
        Some(Gate::Doubtful) => health.summary.has_any(Outlook::Doubtful),
        None => health.summary.stale > 0,
    };
    if !fails && !context.out.json && health.summary.has_any(Outlook::Outdated) {
        context.out.hint("`--fail-on outdated` makes an outdated memory fail this check");
    }
    Ok(if health.summary.errors > 0 { Outcome::Unreadable } else { Outcome::passed_if(!fails) })
}
