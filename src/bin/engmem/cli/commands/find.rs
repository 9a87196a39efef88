use engmem::{Explanation, Hit, Result, Search, Timestamp};

use crate::cli::args::FilterArgs;
use crate::cli::output::{DIM, DOUBTFUL, Output};
use crate::cli::{Context, Outcome, input, render};
use crate::text::ago;

/// Find memories by meaning and by their words
#[derive(clap::Args)]
pub struct Args {
    /// What you want to know, as plain text
    #[arg(allow_hyphen_values = true)]
    query: String,

    /// The rest of a query that was typed without quotes.
    #[arg(hide = true)]
    more: Vec<String>,

    /// Show at most this many
    #[arg(short = 'n', long, value_name = "N", default_value_t = Search::DEFAULT_LIMIT)]
    limit: usize,

    /// Show each part of the score
    #[arg(long)]
    explain: bool,

    /// Do not note the hits as retrieved
    #[arg(long)]
    no_record: bool,

    /// Also search every other store that you have used on this machine
    #[arg(long)]
    everywhere: bool,

    /// Also search your company's catalog [env: ENGMEM_CATALOG]
    #[arg(long)]
    catalog: bool,

    /// With either, only this repository; with several, any of them
    #[arg(long = "repository", value_name = "NAME")]
    repositories: Vec<String>,

    #[command(flatten)]
    filter: FilterArgs,
}

pub fn run(args: Args, context: &mut Context) -> Result<Outcome> {
    if args.query.starts_with('-') && !args.more.is_empty() {
        return Err(input::unknown_flag(&args.query));
    }
    let mut search = Search::new([vec![args.query], args.more].concat().join(" "));
    search.limit = args.limit;
    search.record = !args.no_record;
    search.filter = args.filter.filter(context.now)?;
    let reach = &mut search.reach;
    (reach.personal, reach.everywhere, reach.catalog) = (true, args.everywhere, args.catalog);
    reach.repositories = args.repositories;
    let now = context.now;
    let found = context.engmem.find(&search, now)?;
    context.out.result(&found, |out, found| {
        for (rank, hit) in found.results.iter().enumerate() {
            if rank > 0 {
                out.line("");
            }
            print_hit(out, hit, args.explain, now);
        }
    });
    if found.results.is_empty() && (args.everywhere || args.catalog) {
        context.out.remark("No memory matches in the places that were searched.");
    } else if found.results.is_empty() {
        render::explain_emptiness(context, "No memory matches.");
    } else if found.results.iter().all(|hit| hit.weak) {
        context.out.remark("These are weak matches: the store may hold no answer.");
    }
    context.out.warn(&found.warnings);
    Ok(Outcome::Success)
}

fn print_hit(out: &mut Output, hit: &Hit, explain: bool, now: Timestamp) {
    let memory = &hit.memory;
    let age = match memory.validated_at {
        Some(at) => format!("validated {}", ago(at, now)),
        None => ago(memory.created_at, now),
    };
    let tags: String = memory.tags.iter().map(|tag| format!(" #{tag}")).collect();
    let weak =
        if hit.weak { format!(" · {}", out.paint(DOUBTFUL, "weak match")) } else { String::new() };
    out.line(format!(
        "{}{weak} · {}",
        render::heading(out, memory),
        out.paint(DIM, format!("{age}{tags}"))
    ));
    render::quote(out, 2, &hit.passage);
    render::citations(out, memory);
    if explain {
        out.styled(DIM, explanation(&hit.explanation, memory.decay));
        let churn = memory
            .decay_factors
            .inputs
            .churn_read_at
            .map_or("churn has not been read".into(), |at| {
                format!("churn was read on {}", at.day())
            });
        out.styled(DIM, format!("  {churn}"));
    }
}

fn explanation(parts: &Explanation, decay: f64) -> String {
    let raw = |name: &str, value: Option<f64>| {
        value.map_or_else(|| format!("no {name}"), |value| format!("{name} {value:.2}"))
    };
    format!(
        "  score {:.3} = (meaning {:.3} [{}] + keywords {:.3} [{}]) × freshness {:.3} [decay {decay:.2}] × standing {:.2}",
        parts.score(),
        parts.meaning,
        raw("cosine", parts.cosine),
        parts.keywords,
        raw("BM25", parts.bm25),
        parts.freshness,
        parts.standing,
    )
}
