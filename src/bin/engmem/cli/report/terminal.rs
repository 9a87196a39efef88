//! A report for a person at a terminal.

use engmem::internal::CheckedClaim;
use engmem::{Effect, HealthStatus, Outlook, Verification};
use itertools::Itertools;

use super::{Cause, Report, Row, wordings};
use crate::cli::output::{BAD, BOLD, DIM, DOUBTFUL, GOOD, Output};
use crate::cli::render;
use crate::text::{counted, preview};

const MAX_TEXT_COLUMNS: usize = 240;

/// Prints the report with its first `limit` rows.
pub fn print(out: &mut Output, report: &Report, limit: usize) {
    if let Some(effects) = report.effects() {
        out.line(effects + ".");
        for change in report.listed(report.changes) {
            let style = if change.effect < Effect::Adds { DOUBTFUL } else { DIM };
            let id = out.paint(BOLD, format!("{:.12}", change.memory_id));
            out.line(format!("{} {id}", out.paint(style, change.effect.as_str())));
            for (name, words) in wordings(change) {
                render::quote(out, 2, &format!("{name}{}", preview(words, 600)));
            }
            for detail in &change.details {
                out.line(format!("  {}", out.paint(DIM, preview(detail, 300))));
            }
        }
        out.line("");
    }
    let mut room = limit;
    let mut left = 0;
    for each in &report.causes {
        let shown = each.rows.len().min(room);
        if shown > 0 {
            cause(out, each, shown);
        }
        room -= shown;
        left += each.rows.len() - shown;
    }
    let rows = report.rows_after_causes();
    for each in rows.iter().take(room) {
        row(out, "", each);
        if each.place.is_some() {
            out.line("");
        }
    }
    left += rows.len().saturating_sub(room);
    if left > 0 {
        out.line(report.more(left));
    }
    if let Some(orphans) = report.orphans {
        out.line(format!("{} without links", counted(orphans.len(), "orphaned memory")));
        for id in report.listed(orphans) {
            out.line(format!("  {id}"));
        }
    }
    for extent in &report.extent {
        out.styled(DIM, extent);
    }
    out.line(&report.totals);
}

/// Says which commands apply the report's fixes.
pub fn offer_fixes(out: &mut Output, report: &Report) {
    for sentence in report.fixes.sentences(|flags| format!("`{}`", report.command_with(flags))) {
        out.plain(sentence);
    }
}

/// Prints a claim with the code that speaks against it, and what its fixes would do.
pub fn claim(out: &mut Output, claim: &CheckedClaim) {
    row(out, "", &Row::for_claim(claim, |_| true));
    for (place, line) in claim.code.iter().unique() {
        out.line(format!("  {}  {}", out.paint(DIM, place), preview(line, MAX_TEXT_COLUMNS)));
    }
    render::correction(out, claim.correction_diff());
}

/// Prints a row as a compiler would.
fn row(out: &mut Output, label: &str, row: &Row) {
    let name = out.paint(BOLD, &row.name);
    let outlook = render::outlook(out, row.outlook, 0);
    let snippet = row.excerpt.as_ref().and_then(|it| it.render(row.fails, out.width, out.colour));
    match snippet {
        Some(snippet) => out.line(format!("{label}{name}: {outlook}\n{snippet}")),
        None => {
            out.line(format!("{label}{name}: {outlook}: {}", preview(&row.text, MAX_TEXT_COLUMNS)))
        }
    }
    for each in &row.notes {
        render::note(out, each);
    }
}

/// Prints a change once, and under it the places of its first `limit` rows.
fn cause(out: &mut Output, cause: &Cause, limit: usize) {
    let outlook = render::outlook(out, cause.outlook, 0);
    let change = out.paint(BOLD, cause.note.to_string());
    out.line(format!("{}: {outlook}: {change}", counted(cause.rows.len(), "claim")));
    for row in cause.rows.iter().take(limit) {
        let doubt = if row.outlook == cause.outlook {
            String::new()
        } else {
            format!(" ({})", row.outlook)
        };
        out.plain(format!("  {}  {}{doubt}", row.name, row.fixes_or_gist()));
    }
    out.line("");
}

/// Prints what `verify` and its like found, each behind the label of its citations.
pub fn verified(out: &mut Output, entry: &Verification, with_diffs: bool) {
    let (label, style) = match entry.status {
        HealthStatus::Error => ("[ERROR] ", BAD),
        HealthStatus::Stale => ("[STALE] ", BAD),
        _ if entry.outlook == Outlook::Outdated => ("[OUTDATED] ", BAD),
        HealthStatus::Unchecked => ("[UNCHECKED] ", DOUBTFUL),
        HealthStatus::Exempt => ("[EXEMPT] ", DIM),
        _ => ("[VALID] ", GOOD),
    };
    row(out, &out.paint(style, label), &Row::for_memory(entry, None, false, with_diffs));
    let valid = match entry.total_citations {
        0 => "no citations".into(),
        total => format!("{} of {} valid", entry.valid_count, counted(total, "citation")),
    };
    out.styled(DIM, format!("  {valid}, confidence {:.2}", entry.confidence));
}
