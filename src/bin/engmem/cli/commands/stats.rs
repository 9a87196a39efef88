use std::collections::BTreeMap;

use engmem::Result;
use engmem::internal::Stats;
use indicatif::DecimalBytes;

use crate::cli::output::{DIM, Output};
use crate::cli::{Context, Outcome};
use crate::text::printable;

/// Count what the store holds
#[derive(clap::Args)]
pub struct Args {}

pub fn run(_: Args, Context { engmem, out, .. }: &mut Context) -> Result<Outcome> {
    out.result(&engmem.stats()?, print);
    Ok(Outcome::Success)
}

fn print(out: &mut Output, stats: &Stats) {
    let counts = &stats.counts;
    let parts = |counts: &BTreeMap<String, u32>| {
        counts.iter().map(|(word, count)| format!("{count} {word}")).collect::<Vec<_>>().join(", ")
    };
    let if_any = |count: usize| if count > 0 { count.to_string() } else { String::new() };
    let size = if stats.bytes == 0 {
        "not created yet".into()
    } else {
        DecimalBytes(stats.bytes).to_string()
    };
    let model = stats.model.as_ref().map_or("turned off".into(), |model| {
        format!("{}{}", model.name, if model.downloaded { "" } else { " (not downloaded yet)" })
    });
    let rows = [
        ("memories", counts.memories.to_string()),
        ("  by status", parts(&counts.by_status)),
        ("  by kind", parts(&counts.by_kind)),
        ("  without vectors", if_any(counts.awaiting_vectors)),
        ("citations", counts.citations.to_string()),
        ("tags", counts.tags.to_string()),
        ("validations", counts.validations.to_string()),
        ("forgotten", if_any(counts.forgotten)),
        ("events", counts.events.to_string()),
        ("  awaiting a parent", if_any(counts.held_events)),
        ("  not understood", if_any(counts.unknown_events)),
        ("model", model),
        ("store", format!("{} ({size})", stats.path)),
    ];
    for (label, value) in rows.iter().filter(|(_, value)| !value.is_empty()) {
        out.line(format!("{} {}", out.paint(DIM, format!("{label:<20}")), printable(value)));
    }
}
