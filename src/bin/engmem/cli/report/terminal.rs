//! A report for a person at a terminal.

use engmem::{Effect, Health, HealthStatus, Sign, Verification};

use super::{EXPIRED, effects, label, needs_attention, totals, wordings};
use crate::cli::output::{BAD, BOLD, DIM, DOUBTFUL, GOOD, Output};
use crate::cli::render;
use crate::text::{counted, preview, printable};

pub fn print(out: &mut Output, health: &Health, summary_only: bool) {
    if let Some(changes) = health.changes.as_ref().filter(|changes| !changes.is_empty()) {
        out.line(format!("This change {}.", effects(changes)));
        for change in changes.iter().filter(|_| !summary_only) {
            let style = if change.effect < Effect::Adds { DOUBTFUL } else { DIM };
            let id = out.paint(BOLD, format!("{:.12}", change.memory_id));
            out.line(format!("{} {id}", out.paint(style, change.effect.as_str())));
            for (name, words) in wordings(change) {
                render::quote(out, 2, &format!("{name}{}", preview(words, 600)));
            }
            change
                .details
                .iter()
                .for_each(|it| out.line(format!("  {}", out.paint(DIM, preview(it, 300)))));
        }
        out.line("");
    }
    for each in health.entries.iter().filter(|_| !summary_only).filter(needs_attention) {
        entry(out, each, health.since.is_some());
        out.line("");
    }
    if let Some(orphans) = &health.orphans {
        out.line(format!("{} without links", counted(orphans.len(), "orphaned memory")));
        orphans.iter().filter(|_| !summary_only).for_each(|id| out.line(format!("  {id}")));
    }
    let (word, style) = match health.entries.first().map(|worst| worst.status) {
        Some(HealthStatus::Error) => ("[ERROR]", BAD),
        _ if health.summary.stale > 0 => ("[STALE]", BAD),
        _ if health.summary.outdated > 0 => ("[OUTDATED]", BAD),
        _ if health.summary.doubtful > 0 => ("[DOUBTFUL]", DOUBTFUL),
        Some(HealthStatus::Unchecked) => ("[UNCHECKED]", DOUBTFUL),
        _ => ("[HEALTHY]", GOOD),
    };
    out.line(format!("{} {}", out.paint(style, word), totals(health)));
}

pub fn entry(out: &mut Output, entry: &Verification, with_diffs: bool) {
    let (word, style) = match entry.status {
        _ if entry.signs.iter().any(Sign::is_about_code) => (label(entry).to_uppercase(), BAD),
        HealthStatus::Healthy => ("VALID".into(), GOOD),
        HealthStatus::Exempt => ("EXEMPT".into(), DIM),
        HealthStatus::Unchecked => ("UNCHECKED".into(), DOUBTFUL),
        _ => (label(entry).to_uppercase(), BAD),
    };
    let valid = match entry.total_citations {
        0 => "no citations".into(),
        total => format!("{} of {} valid", entry.valid_count, counted(total, "citation")),
    };
    let counts = format!("{valid}, confidence {:.2}", entry.confidence);
    out.line(format!(
        "{} {}  {}",
        out.paint(style, format!("[{word}]")),
        out.paint(BOLD, &entry.short_id),
        out.paint(DIM, counts)
    ));
    // A long note goes by its title, and an imported one by its own id too.
    let title = entry.statement.split_once("\n\n").map_or(&*entry.statement, |(title, _)| title);
    let own_id =
        entry.external_id.as_ref().filter(|id| **id != entry.short_id).map(|id| format!(" ({id})"));
    if !title.is_empty() {
        render::quote(
            out,
            2,
            &(preview(title, 200)
                + &preview(&own_id.unwrap_or_default(), 100).replacen('(', " (", 1)),
        );
    }
    for problem in
        entry.error_message.as_deref().into_iter().chain(entry.expired.then_some(EXPIRED))
    {
        out.line(format!("  {} {}", out.paint(BAD, "✗"), printable(problem)));
    }
    render::signs(out, &entry.signs);
    for citation in entry.stale_citations.iter().chain(&entry.unchecked_citations) {
        render::citation(out, citation);
        if with_diffs {
            render::diff(out, citation);
        }
    }
}
