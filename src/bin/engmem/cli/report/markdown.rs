//! A report that fits in one pull request comment.

use engmem::{Citation, Health, MemoryChange, Verification};

use super::escape::{code, escaped, escaped_with_code, longest_backtick_run};
use super::{
    EXPIRED, effects, label, needs_attention, public_citations, public_preview, public_sign,
    totals, wordings,
};
use crate::text::{counted, preview, printable};

/// Lets a workflow find its own comment again.
const MARKER: &str = "<!-- MEMORY-HEALTH -->";

/// GitHub takes 65,536 characters.
pub const MAX_BYTES: usize = 60_000;
const MAX_CITATIONS_SHOWN: usize = 5;
const MAX_DIFF_LINES: usize = 30;
const MAX_ORPHANS_SHOWN: usize = 50;

pub fn report(health: &Health, summary_only: bool) -> String {
    let mut page = format!("{MARKER}\n## Memory health\n\n{}\n", totals(health));
    page.extend(
        health
            .warnings
            .iter()
            .map(|warning| format!("\n**Warning:** {}\n", escaped(&printable(warning)))),
    );
    if let Some(changes) = health.changes.as_ref().filter(|changes| !changes.is_empty()) {
        page += &format!("\n### This change {}\n\n", effects(changes));
        let mut items = changes.iter().filter(|_| !summary_only).map(change).peekable();
        while let Some(item) = items.next_if(|item| page.len() + item.len() < MAX_BYTES / 2) {
            page += &item;
        }
        if let left @ 1.. = items.count() {
            page += &format!("- … and {left} more; `engmem health --since` lists them all.\n");
        }
    }
    let mut sections = health
        .entries
        .iter()
        .filter(|_| !summary_only)
        .filter(needs_attention)
        .map(section)
        .peekable();
    let has_problems = sections.peek().is_some();
    while let Some(section) = sections.next_if(|section| page.len() + section.len() < MAX_BYTES) {
        page += &section;
    }
    if let left @ 1.. = sections.count() {
        page += &format!("\n… and {left} more; `engmem health` lists them all.\n");
    }
    if has_problems {
        page += "\nIf a memory is still true, run `engmem validate ID --repin`; if not, `engmem edit ID \"NEW TEXT\" --repin`.\n";
    }
    if let Some(orphans) = &health.orphans {
        page += &format!("\n### {} without links\n\n", counted(orphans.len(), "orphaned memory"));
        page.extend(
            orphans
                .iter()
                .take(if summary_only { 0 } else { MAX_ORPHANS_SHOWN })
                .map(|id| format!("- `{id}`\n")),
        );
    }
    page
}

fn change(change: &MemoryChange) -> String {
    let words =
        wordings(change).into_iter().map(|(name, words)| format!("{name}{}", preview(words, 600)));
    let lines = words.chain(change.details.iter().map(|detail| preview(detail, 300)));
    let lines: String = lines.map(|line| format!("  - {}\n", escaped(&line))).collect();
    format!("- **{}** `{:.12}`\n{lines}", change.effect, change.memory_id)
}

fn section(entry: &Verification) -> String {
    let mut section = format!(
        "\n### `{}`: {}\n\n> {}\n\n",
        preview(&entry.short_id, 200).replace('`', "'"),
        label(entry),
        escaped(&public_preview(entry, 300))
    );
    for problem in
        entry.error_message.as_deref().into_iter().chain(entry.expired.then_some(EXPIRED))
    {
        section += &format!("- {}\n", escaped(&preview(problem, 300)));
    }
    for (sign, place) in entry.signs.iter().filter_map(|sign| Some((sign, sign.place()?))) {
        section += &format!(
            "- {} {}\n",
            code(&preview(&place, 300)),
            with_code(&public_sign(entry, sign))
        );
    }
    let citations = public_citations(entry);
    section.extend(citations.iter().take(MAX_CITATIONS_SHOWN).map(item));
    if citations.len() > MAX_CITATIONS_SHOWN {
        section += &format!("- … and {} more\n", citations.len() - MAX_CITATIONS_SHOWN);
    }
    section
}

/// A message whose own backticks mark code.
pub fn with_code(message: &str) -> String {
    escaped_with_code(&preview(message, 300))
}

fn item(citation: &Citation) -> String {
    let reason = with_code(citation.mismatch_reason.as_deref().unwrap_or_default());
    let mut item =
        format!("- {} **{}**: {reason}\n", code(&preview(&citation.place(), 300)), citation.state);
    if let Some(diff) = &citation.diff {
        let mut lines: Vec<String> = diff
            .lines()
            .skip(2)
            .map(|line| printable(&line.chars().take(160).collect::<String>()))
            .collect();
        if lines.len() > MAX_DIFF_LINES {
            lines.splice(MAX_DIFF_LINES.., ["…".to_owned()]);
        }
        let body = lines.join("\n  ");
        let fence = "`".repeat(longest_backtick_run(&body).max(2) + 1);
        item += &format!("\n  {fence}diff\n  {body}\n  {fence}\n\n");
    }
    item
}
