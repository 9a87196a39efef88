//! Health reports: for a terminal, a pull request comment, or line annotations.

pub mod github;
pub mod markdown;
pub mod terminal;

use engmem::{Health, HealthStatus, Outlook, Sign, Verification};

use super::Outcome;
use crate::labels;
use crate::text::{counted, preview};

const EXPIRED: &str = "it is a volatile claim that has gone too long without a validation";

pub fn outcome(entries: &[Verification]) -> Outcome {
    match entries.iter().map(|entry| entry.status).min() {
        Some(HealthStatus::Error) => Outcome::Unreadable,
        worst => Outcome::passed_if(worst != Some(HealthStatus::Stale)),
    }
}

fn needs_attention(entry: &&Verification) -> bool {
    !entry.valid || entry.signs.iter().any(Sign::is_about_code)
}

/// The one word for an entry: its outlook, where the code has given one that says more than its status.
fn label(entry: &Verification) -> &'static str {
    match entry.gravest_sign().filter(|_| entry.signs.iter().any(Sign::is_about_code)) {
        Some(outlook) => outlook.as_str(),
        None if entry.status == HealthStatus::Stale && entry.outlook == Outlook::Unaffected => {
            "stale but unaffected"
        }
        None => entry.status.as_str(),
    }
}

/// The statement, for a report that others will read.
fn public_preview(entry: &Verification, width: usize) -> String {
    if entry.private { "(a private memory)".into() } else { preview(&entry.statement, width) }
}

/// A sign repeats what its memory states.
fn public_sign(entry: &Verification, sign: &Sign) -> String {
    let text = if entry.private { sign.kind.as_str().replace('_', " ") } else { sign.text.clone() };
    text + &labels::culprit(sign).map(|commit| format!(" ({commit})")).unwrap_or_default()
}

fn totals(health: &Health) -> String {
    let summary = &health.summary;
    let stale = match &health.since {
        Some(commit) => format!(
            "{} broken since {commit:.10}, {} stale before",
            summary.stale, summary.already_stale
        ),
        None if summary.stale == 0 => "0 stale".into(),
        None => format!(
            "{} stale ({:.0}%)",
            summary.stale,
            100.0 * summary.stale as f64 / summary.total as f64
        ),
    };
    let unchecked = if summary.unchecked > 0 {
        format!(", {} unchecked", summary.unchecked)
    } else {
        String::new()
    };
    let outlooks = match (summary.outdated, summary.doubtful) {
        (0, 0) => String::new(),
        (outdated, doubtful) => format!("; {outdated} outdated, {doubtful} doubtful"),
    };
    format!(
        "{}, {} with citations: {} healthy, {stale}{unchecked}, {} exempt, {}{outlooks}",
        counted(summary.total, "memory"),
        summary.with_citations,
        summary.healthy,
        summary.exempt,
        counted(summary.errors, "error"),
    )
}
