//! A report in Markdown, for a pull request's comment or a job's summary.

use engmem::MemoryChange;

use super::{Cause, Report, Row, wordings};
use crate::cli::note::Note;
use crate::escape::{code, escaped, escaped_with_code, longest_backtick_run};
use crate::labels;
use crate::text::{counted, preview, printable, without_hidden_characters};

/// GitHub takes 65,536 characters.
const MAX_COMMENT_BYTES: usize = 60_000;
/// GitHub drops a summary of more than 1 MiB, and one holds the reports of both commands.
const MAX_SUMMARY_BYTES: usize = 500_000;
const MAX_PATCH_BYTES: usize = 20_000;
const MAX_NOTES_SHOWN: usize = 10;
const MAX_DIFF_LINES: usize = 30;
const MAX_WARNINGS_SHOWN: usize = 30;
const MAX_ROWS_OF_A_CAUSE: usize = 50;
const MAX_ORPHANS_SHOWN: usize = 50;

pub fn comment(report: &Report) -> String {
    let causes = report.causes.iter().map(|it| cause(it, MAX_ROWS_OF_A_CAUSE));
    page(report, causes.chain(report.rows_after_causes().iter().map(section)), MAX_COMMENT_BYTES)
}

/// Where there is no room for every row's details, each has one line.
pub fn job_summary(report: &Report) -> String {
    let causes = report.causes.iter().map(|it| cause(it, usize::MAX));
    let detailed =
        page(report, causes.chain(report.rows_after_causes().iter().map(section)), usize::MAX);
    if detailed.len() < MAX_SUMMARY_BYTES {
        return detailed;
    }
    let heading = "\n### The findings, in brief\n\n".to_owned();
    let rows =
        report.listed(&report.rows).iter().map(|row| brief(row, &format!(" {}", row.outlook)));
    page(report, std::iter::once(heading).chain(rows), MAX_SUMMARY_BYTES)
}

fn page(report: &Report, sections: impl Iterator<Item = String>, max_bytes: usize) -> String {
    let mut page = format!("{}\n\n{}\n", report.heading, report.totals);
    for warning in report.all_warnings().take(MAX_WARNINGS_SHOWN) {
        page += &format!("\n**Warning:** {}\n", escaped(&printable(&warning)));
    }
    if let left @ 1.. = report.all_warnings().skip(MAX_WARNINGS_SHOWN).count() {
        page += &format!("\n{}\n", report.more(left));
    }
    page += &fixes(report);
    page.extend(report.to_recheck.iter().map(|sentence| format!("\n{sentence}\n")));
    if let Some(effects) = report.effects() {
        page += &format!("\n### {effects}\n\n");
        fill(&mut page, report, report.listed(report.changes).iter().map(change), max_bytes / 2);
    }
    fill(&mut page, report, sections, max_bytes);
    if let Some(advice) = report.advice.filter(|_| !report.rows_after_causes().is_empty()) {
        page += &format!("\n{advice}\n");
    }
    if let Some(orphans) = report.orphans {
        page += &format!("\n### {} without links\n\n", counted(orphans.len(), "orphaned memory"));
        let shown = report.listed(orphans).iter().take(MAX_ORPHANS_SHOWN);
        page.extend(shown.map(|id| format!("- {}\n", code(&preview(id.as_str(), 80)))));
    }
    page
}

/// The commands and a patch. GitHub takes suggestions only on the lines that a pull request changes.
fn fixes(report: &Report) -> String {
    let sentences = report.fixes.sentences(|flags| code(&report.command_with(flags)));
    let mut text: String = sentences.iter().map(|sentence| format!("\n{sentence}\n")).collect();
    let patch = &report.fixes.patch;
    // A comment would not give such characters back as they are.
    if !patch.is_empty()
        && patch.len() < MAX_PATCH_BYTES
        && without_hidden_characters(patch) == *patch
    {
        let fence = "`".repeat(longest_backtick_run(patch).max(2) + 1);
        text += "\n<details><summary>The same as a patch, for <code>git apply</code></summary>\n";
        text += &format!("\n{fence}diff\n{patch}{fence}\n\n</details>\n");
    }
    text
}

/// Adds the parts that keep the page under `max_bytes`, and counts the rest.
fn fill(page: &mut String, report: &Report, parts: impl Iterator<Item = String>, max_bytes: usize) {
    let mut parts = parts.peekable();
    while let Some(part) = parts.next_if(|part| page.len() + part.len() < max_bytes) {
        *page += &part;
    }
    if let left @ 1.. = parts.count() {
        *page += &format!("\n{}\n", report.more(left));
    }
}

fn change(change: &MemoryChange) -> String {
    let words =
        wordings(change).into_iter().map(|(name, words)| format!("{name}{}", preview(words, 600)));
    let lines = words.chain(change.details.iter().map(|detail| preview(detail, 300)));
    let lines: String = lines.map(|line| format!("  - {}\n", escaped(&line))).collect();
    format!("- **{}** `{:.12}`\n{lines}", change.effect, change.memory_id)
}

fn cause(Cause { outlook, note, rows }: &Cause, max_rows: usize) -> String {
    let count = counted(rows.len(), "claim");
    let mut section = format!("\n### {count}: {outlook}\n\n{}", item(note));
    section.extend(rows.iter().take(max_rows).map(|row| format!("  {}", brief(row, ""))));
    if rows.len() > max_rows {
        section += &format!("  - … and {} more\n", rows.len() - max_rows);
    }
    section
}

fn brief(row: &Row, label: &str) -> String {
    format!("- {}{label} {}\n", code(&preview(&row.name, 300)), code(&row.fixes_or_gist()))
}

fn section(row: &Row) -> String {
    let name = code(&preview(&row.name, 300));
    let mut section = format!("\n### {name}: {}\n\n> {}\n\n", row.outlook, with_code(&row.text));
    section.extend(row.notes.iter().take(MAX_NOTES_SHOWN).map(item));
    if row.notes.len() > MAX_NOTES_SHOWN {
        section += &format!("- … and {} more\n", row.notes.len() - MAX_NOTES_SHOWN);
    }
    section
}

/// Text whose own backticks mark code.
fn with_code(text: &str) -> String {
    escaped_with_code(&preview(text, 300))
}

fn item(note: &Note) -> String {
    let place = note.lead().map(|place| code(&preview(&place, 300)) + " ").unwrap_or_default();
    let mut item = format!("- {place}{}\n", with_code(&note.text));
    item.extend(note.sentence.iter().map(|sentence| format!("  - {}\n", with_code(sentence))));
    item.extend(note.fix.iter().map(|fix| format!("  - {}\n", escaped(&labels::fix(fix)))));
    if let Some(diff) = &note.diff {
        let lines = diff.lines().skip(2).map(|line| printable(&format!("{line:.160}")));
        let mut lines: Vec<_> = lines.collect();
        if lines.len() > MAX_DIFF_LINES {
            lines.splice(MAX_DIFF_LINES.., ["…".to_owned()]);
        }
        let body = lines.join("\n  ");
        let fence = "`".repeat(longest_backtick_run(&body).max(2) + 1);
        item += &format!("\n  {fence}diff\n  {body}\n  {fence}\n\n");
    }
    item
}
