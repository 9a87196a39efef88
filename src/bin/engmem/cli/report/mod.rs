//! Reports: for a terminal, a pull request comment, or line annotations.

pub mod claims;
mod escape;
pub mod github;
pub mod markdown;
pub mod sarif;
pub mod terminal;

use engmem::{Citation, Health, HealthStatus, MemoryChange, Outlook, Sign, Verification};

use super::Outcome;
use crate::labels;
use crate::text::{counted, preview};

const EXPIRED: &str = "it is a volatile claim that has gone too long without a validation";

const CONTEXT_BYTES: usize = 80;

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
    match (entry.private, entry.shared) {
        (true, _) => "(a private memory)".into(),
        (_, false) => "(a memory that is not shared)".into(),
        _ => preview(&entry.statement, width),
    }
}

/// A sign repeats what its memory states.
fn public_sign(entry: &Verification, sign: &Sign) -> String {
    let text = if entry.shared { sign.text.clone() } else { sign.kind.as_str().replace('_', " ") };
    text + &labels::culprit(sign).map(|commit| format!(" ({commit})")).unwrap_or_default()
}

/// The citations to name in a report that others will read. A reason or a diff can quote a memory,
/// or a file that git does not track, so what is not shared gives only their states.
fn public_citations(entry: &Verification) -> Vec<Citation> {
    let mut citations = [&entry.stale_citations[..], &entry.unchecked_citations].concat();
    for citation in citations.iter_mut().filter(|_| !entry.shared) {
        (citation.mismatch_reason, citation.diff) =
            (Some(format!("its code is {}", citation.state)), None);
    }
    citations
}

/// What a change does to the team's memory, as in `adds 2 memories and forgets 1 memory`.
fn effects(changes: &[MemoryChange]) -> String {
    let groups = changes.chunk_by(|a, b| a.effect == b.effect);
    let mut parts: Vec<_> = groups
        .map(|same| format!("{} {}", same[0].effect, counted(same.len(), "memory")))
        .collect();
    let last = parts.pop().unwrap_or_default();
    if parts.is_empty() { last } else { format!("{} and {last}", parts.join(", ")) }
}

/// The words that a change is about, each after what to call them.
fn wordings(change: &MemoryChange) -> Vec<(&'static str, &str)> {
    match (change.before.as_deref(), change.after.as_deref()) {
        (Some(before), Some(after)) if before != after => {
            // Of a long note, the place where the two part is what a reviewer needs.
            let same = before.bytes().zip(after.bytes()).take_while(|(a, b)| a == b).count();
            let lead = &before[..before.floor_char_boundary(same.saturating_sub(CONTEXT_BYTES))];
            let start =
                lead.rfind(char::is_whitespace).filter(|_| same > 2 * CONTEXT_BYTES).unwrap_or(0);
            vec![("from: ", &before[start..]), ("to: ", &after[start..])]
        }
        (before, after) => Vec::from_iter(after.or(before).map(|words| ("", words))),
    }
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
