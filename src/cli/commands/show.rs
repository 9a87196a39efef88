use engmem::{Memory, Result};

use crate::cli::output::{BAD, DIM, Output};
use crate::cli::text::printable;
use crate::cli::{Context, Outcome, render};

/// Show one memory in full
#[derive(clap::Args)]
pub struct Args {
    /// The memory; a unique prefix of its id will do, and so will its external id
    id: String,
}

pub fn run(args: Args, Context { engmem, out, now }: &mut Context) -> Result<Outcome> {
    out.result(&engmem.show(&args.id, *now)?, print);
    Ok(Outcome::Success)
}

fn print(out: &mut Output, memory: &Memory) {
    render::memory_with_diffs(out, memory);
    out.line("");
    for (label, value) in facts(memory) {
        out.line(format!("  {} {}", out.paint(DIM, format!("{label:<12}")), printable(&value)));
    }
    for rival in &memory.rival_edits {
        out.line("");
        out.line(out.paint(
            BAD,
            format!("  Rival edit of the {}, by {} on {}:", rival.field, rival.by, rival.at.day()),
        ));
        render::quote(
            out,
            2,
            &rival.value.as_str().map_or_else(|| rival.value.to_string(), str::to_owned),
        );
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
