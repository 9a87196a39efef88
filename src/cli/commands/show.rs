use engmem::{Memory, Result};

use crate::cli::output::{DIM, Output};
use crate::cli::text::{counted, printable};
use crate::cli::{Context, Outcome, render};

/// Show one memory in full
#[derive(clap::Args)]
pub struct Args {
    /// The memory; a unique prefix of its id will do, and so will its external id
    id: String,

    /// Give each factor of its decay
    #[arg(long)]
    explain: bool,
}

pub fn run(args: Args, Context { engmem, out, now }: &mut Context) -> Result<Outcome> {
    out.result(&engmem.show(&args.id, *now)?, |out, memory| {
        print(out, memory);
        if args.explain {
            explain(out, memory);
        }
    });
    Ok(Outcome::Success)
}

fn print(out: &mut Output, memory: &Memory) {
    render::memory_with_diffs(out, memory);
    out.line("");
    for (label, value) in facts(memory) {
        out.line(format!("  {} {}", out.paint(DIM, format!("{label:<12}")), printable(&value)));
    }
    render::rival_edits(out, memory);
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
            format!(
                "of the rest is lost: {:.0}% of its citations are broken",
                100.0 * inputs.broken_share
            ),
        ),
    ] {
        out.line(format!("  {effect:>10}  {cause}"));
    }
}

fn facts(memory: &Memory) -> Vec<(&'static str, String)> {
    let provenance = &memory.provenance;
    let observed =
        provenance.observed_at.map(|at| format!(", observed {}", at.day())).unwrap_or_default();
    let has_interval = memory.valid_from != memory.created_at || memory.valid_until.is_some();
    let until = memory.valid_until.map(|at| format!(" until {}", at.day())).unwrap_or_default();
    let facts = [
        ("id", Some(memory.id.to_string())),
        ("external id", memory.external_id.clone()),
        ("tags", Some(memory.tags.join(", ")).filter(|tags| !tags.is_empty())),
        ("created", Some(format!("{} by {}", memory.created_at.day(), memory.created_by))),
        ("holds", has_interval.then(|| format!("from {}{until}", memory.valid_from.day()))),
        ("volatile", memory.max_age_days.map(|days| format!("to be validated every {days} days"))),
        ("evidence", Some(format!("{}{observed}", provenance.evidence))),
        ("source", provenance.source.clone()),
        ("origin", provenance.origin.clone()),
        ("scope", provenance.scope.clone()),
        ("confidence", Some(format!("{:.2}", memory.confidence))),
        ("decay", Some(format!("{:.2}", memory.decay))),
    ];
    let links =
        memory.links.iter().map(|link| ("link", format!("{} {}", link.link_type, link.target)));
    let validations = memory.validations.iter().map(|validation| {
        let wording =
            if validation.revision == memory.revision { "" } else { " (an earlier wording)" };
        let note = validation.note.as_ref().map(|note| format!(": {note}")).unwrap_or_default();
        ("validated", format!("{} by {}{wording}{note}", validation.at.day(), validation.by))
    });
    facts
        .into_iter()
        .filter_map(|(label, value)| Some((label, value?)))
        .chain(links)
        .chain(validations)
        .collect()
}
