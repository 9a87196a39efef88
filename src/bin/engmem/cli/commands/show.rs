use engmem::{Memory, Reach, Result};

use crate::cli::output::{DIM, Output};
use crate::cli::{Context, Outcome, render};
use crate::text::{counted, facts, printable};

/// Show one memory in full
#[derive(clap::Args)]
pub struct Args {
    /// The memory; a unique prefix of its id will do, and so will its external id
    id: String,

    /// Give its grounds, and each factor of its decay
    #[arg(long)]
    explain: bool,

    /// Take it from your company's catalog
    #[arg(long)]
    catalog: bool,

    /// Its repository there, if several have that id
    #[arg(long, value_name = "NAME", requires = "catalog")]
    repository: Option<String>,
}

pub fn run(args: Args, Context { engmem, out, now, .. }: &mut Context) -> Result<Outcome> {
    let mut reach = Reach::default();
    (reach.everywhere, reach.catalog) = (true, args.catalog);
    reach.repositories.extend(args.repository);
    out.result(&engmem.show_from_anywhere(&args.id, &reach, *now)?, |out, memory| {
        print(out, memory);
        if args.explain {
            grounds(out, memory);
            explain(out, memory);
        }
    });
    Ok(Outcome::Success)
}

fn print(out: &mut Output, memory: &Memory) {
    render::memory_with_diffs(out, memory, &[]);
    out.line("");
    for (label, value) in [facts(memory), links_and_validations(memory)].concat() {
        out.line(format!("  {} {}", out.paint(DIM, format!("{label:<12}")), printable(&value)));
    }
    if let Some(checkout) = memory.home.as_ref().and_then(|home| home.checkout.as_ref()) {
        out.line(format!("  {} {}", out.paint(DIM, "checkout    "), printable(checkout)));
    }
    render::rival_edits(out, memory);
}

fn grounds(out: &mut Output, memory: &Memory) {
    let why = memory
        .outlook_reason
        .as_ref()
        .map(|why| format!(": {}", printable(why)))
        .unwrap_or_default();
    out.line(format!("\n  The outlook is {}{why}.", memory.outlook));
    if !memory.grounds.is_empty() {
        out.line("  These lines bore it out:");
    }
    for ground in &memory.grounds {
        let states = out.paint(DIM, printable(&ground.states.join(", ")));
        out.line(format!("    {}:{}  {states}", printable(&ground.path), ground.line));
        render::quote(out, 4, &ground.text);
    }
}

fn explain(out: &mut Output, memory: &Memory) {
    let (factors, inputs) = (&memory.decay_factors, &memory.decay_factors.inputs);
    let days = |count: u32| counted(count as usize, "day");
    let churn = match inputs.churn_read_at {
        Some(at) => format!(
            "{} to the cited files since then, as read on {}",
            counted(inputs.commits as usize, "commit"),
            at.day()
        ),
        None => "churn has not been read; `engmem recompute` reads it".into(),
    };
    out.line(format!("\n  Decay is {:.2}:", memory.decay));
    for (effect, cause) in [
        (format!("{:.0} days", factors.base_half_life_days), "the base half-life".to_owned()),
        (
            format!("× {:.2}", factors.validation_factor),
            format!("validated on {}", days(inputs.validation_days)),
        ),
        (
            format!("× {:.2}", factors.retrieval_factor),
            format!("retrieved on {}", days(inputs.retrieval_days)),
        ),
        (format!("× {:.2}", factors.churn_factor), churn),
        (
            format!("{:.2}", factors.from_age),
            format!(
                "from age: {} since it was written or validated, at a half-life of {:.0}",
                days(inputs.days_since_vouched as u32),
                factors.half_life_days
            ),
        ),
        (
            format!("{:.0}%", 100.0 * factors.contradiction_penalty),
            format!(
                "of the rest is lost: it is {}contradicted",
                if inputs.contradicted { "" } else { "not " }
            ),
        ),
        (
            format!("{:.0}%", 100.0 * factors.citation_penalty),
            format!("of the rest is lost: its outlook is {}", memory.outlook),
        ),
    ] {
        out.line(format!("  {effect:>10}  {cause}"));
    }
}

fn links_and_validations(memory: &Memory) -> Vec<(&'static str, String)> {
    let links =
        memory.links.iter().map(|link| ("link", format!("{} {}", link.link_type, link.target)));
    let validations = memory.validations.iter().map(|validation| {
        let wording =
            if validation.revision == memory.revision { "" } else { " (an earlier wording)" };
        let note = validation.note.as_ref().map(|note| format!(": {note}")).unwrap_or_default();
        ("validated", format!("{} by {}{wording}{note}", validation.at.day(), validation.by))
    });
    links.chain(validations).collect()
}
