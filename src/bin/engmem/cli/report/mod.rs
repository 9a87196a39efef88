//! The reports of `check` and `health`. Both become one [`Report`], and each format has one renderer.

mod documents;
mod fixes;
mod github;
mod markdown;
mod row;
mod sarif;
mod snippet;
pub mod terminal;

use engmem::{Gate, Health, HealthStatus, MemoryChange, MemoryId, Verification};
use serde::Serialize;

use super::Outcome;
use super::note::Note;
use super::output::Output;
use crate::text::counted;
use fixes::Available;
use row::{Cause, Row};

const CONTEXT_BYTES: usize = 80;

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
pub enum Format {
    Text,
    Markdown,
    JobSummary,
    Json,
    Github,
    Sarif,
}

impl Format {
    pub fn is_markdown(self) -> bool {
        matches!(self, Self::Markdown | Self::JobSummary)
    }

    pub fn is_json(self) -> bool {
        matches!(self, Self::Json | Self::Sarif)
    }
}

/// What a check found, in the words that every format shows.
#[derive(Default)]
pub struct Report<'a> {
    /// The subcommand that lists all the rows.
    command: &'static str,
    /// The start of a comment, by which a workflow finds its own again.
    heading: &'static str,
    /// What was read and written, in sentences.
    extent: Vec<String>,
    totals: String,
    warnings: Vec<String>,
    /// The warnings that are about a line of a file.
    placed_warnings: Vec<Note>,
    /// Whether all that was to be checked could be read.
    is_complete: bool,
    rows: Vec<Row>,
    /// The changes that explain several rows each.
    causes: Vec<Cause>,
    /// What those leave of the rows. None if they were not looked for.
    ungrouped: Option<Vec<Row>>,
    /// What to do about the rows.
    advice: Option<&'static str>,
    /// How many sentences or memories wait for a reader, in a sentence.
    to_recheck: Option<String>,
    fixes: Available,
    /// What the command needs to come to the same findings again.
    pub arguments: Vec<String>,
    /// What a change does to the team's memory.
    changes: &'a [MemoryChange],
    orphans: Option<&'a [MemoryId]>,
    /// Whether to give the counts alone.
    pub is_summary: bool,
}

impl<'a> Report<'a> {
    /// Every format but the terminal's is for others to read, and quotes only what is shared.
    pub fn on_memories(health: &'a Health, gate: Option<Gate>, format: Format) -> Self {
        let notable = health.entries.iter().filter(|entry| entry.is_notable(gate));
        let is_public = format != Format::Text;
        let signs = health.entries.iter().flat_map(|entry| &entry.signs);
        let with_diffs = is_public || health.since.is_some();
        Self {
            command: "health",
            heading: "<!-- MEMORY-HEALTH -->\n## Memory health",
            totals: health_totals(health, gate),
            warnings: health.warnings.clone(),
            is_complete: health.summary.errors == 0,
            rows: notable
                .map(|entry| Row::for_memory(entry, gate, is_public, with_diffs))
                .collect(),
            advice: Some(
                "On this branch, `engmem review` goes through them with one key for each, and then shares the decisions.",
            ),
            to_recheck: to_recheck(health.summary.to_recheck, "memory", health.since.as_deref()),
            fixes: Available::of(signs.flat_map(|sign| &sign.fix)),
            changes: health.changes.as_deref().unwrap_or_default(),
            orphans: health.orphans.as_deref(),
            ..Self::default()
        }
    }

    /// Prints the report, or `result` itself if JSON was asked for.
    pub fn print(&self, out: &mut Output, format: Format, result: &impl Serialize) {
        match format {
            Format::Sarif => out.result(&sarif::log(self), |_, _| {}),
            Format::Markdown => {
                out.result(result, |out, _| out.line(markdown::comment(self).trim_end()))
            }
            Format::JobSummary => {
                out.result(result, |out, _| out.line(markdown::job_summary(self).trim_end()))
            }
            Format::Github => {
                out.result(result, |out, _| out.line(github::commands(self).join("\n")))
            }
            Format::Text | Format::Json => out.result(result, |out, _| {
                terminal::print(out, self, usize::MAX);
                terminal::offer_fixes(out, self);
                self.to_recheck.iter().for_each(|sentence| out.remark(sentence));
            }),
        }
        out.warn(self.all_warnings());
    }

    pub fn all_warnings(&self) -> impl Iterator<Item = String> {
        self.warnings.iter().cloned().chain(self.placed_warnings.iter().map(Note::to_string))
    }

    /// The command that applies the fixes, with these flags.
    fn command_with(&self, flags: &str) -> String {
        format!("engmem {} {flags}{}", self.command, fixes::quoted(&self.arguments))
    }

    /// The rows that a format shows after the causes, if it has those.
    fn rows_after_causes(&self) -> &[Row] {
        self.listed(self.ungrouped.as_ref().unwrap_or(&self.rows))
    }

    /// The items of a list that are shown, which in a summary is none.
    fn listed<'i, T>(&self, items: &'i [T]) -> &'i [T] {
        if self.is_summary { &[] } else { items }
    }

    /// The line that stands for the rows that there was no room for.
    fn more(&self, count: usize) -> String {
        format!("… and {count} more; `engmem {}` lists them all.", self.command)
    }

    /// What a change does to the team's memory, as in `This change adds 2 memories and forgets 1 memory`.
    fn effects(&self) -> Option<String> {
        let groups = self.changes.chunk_by(|a, b| a.effect == b.effect);
        let mut parts: Vec<_> = groups
            .map(|same| format!("{} {}", same[0].effect, counted(same.len(), "memory")))
            .collect();
        let last = parts.pop()?;
        let others = if parts.is_empty() { String::new() } else { parts.join(", ") + " and " };
        Some(format!("This change {others}{last}"))
    }
}

/// How a check of these memories ends.
pub fn outcome(entries: &[Verification], gate: Option<Gate>) -> Outcome {
    if entries.iter().any(|entry| entry.status == HealthStatus::Error) {
        return Outcome::Unreadable;
    }
    Outcome::passed_if(!entries.iter().any(|entry| entry.fails(gate)))
}

fn to_recheck(count: usize, noun: &str, since: Option<&str>) -> Option<String> {
    let since = since.map(|commit| format!(" --since {commit:.10}")).unwrap_or_default();
    let (waiting, verb) = (counted(count, noun), if count == 1 { "waits" } else { "wait" });
    (count > 0).then(|| {
        format!("{waiting} whose code has changed {verb} for a reader: `engmem recheck{since}`.")
    })
}

fn health_totals(health: &Health, gate: Option<Gate>) -> String {
    let summary = &health.summary;
    let mut totals = format!(
        "{}, {} with citations: {} outdated, {} doubtful",
        counted(summary.total, "memory"),
        summary.with_citations,
        summary.outdated,
        summary.doubtful
    );
    totals += &match &health.since {
        Some(commit) => format!(" since {commit:.10}"),
        None => format!(", {} unaffected, {} unknown", summary.unaffected, summary.unknown),
    };
    if gate == Some(Gate::Stale) {
        let percent = 100.0 * summary.stale as f64 / summary.total.max(1) as f64;
        totals += &format!("; {} stale ({percent:.0}%)", summary.stale);
    }
    totals.extend((summary.unchecked > 0).then(|| format!("; {} unchecked", summary.unchecked)));
    totals.extend((summary.errors > 0).then(|| format!("; {}", counted(summary.errors, "error"))));
    totals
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

#[cfg(test)]
mod tests {
    use engmem::Outlook;
    use serde_json::json;

    use super::*;

    fn note_on(statement: &str) -> Note {
        let claim = json!({ "text": "Ask @team <b>45</b>\u{1b}.", "line": 1, "bytes": { "start": 0, "end": 21 } });
        let sign = json!({ "kind": "value_changed", "outlook": "outdated", "text": "IDLE is now 120", "path": "pool.py", "line": 3, "claim": claim });
        Note::for_sign(&serde_json::from_value(sign).unwrap(), statement)
    }

    #[test]
    fn every_format_names_the_sentence_of_a_long_statement_as_text() {
        assert_eq!(note_on("Sockets are dear. Ask @team <b>45</b>.").sentence, None);
        let row = Row {
            name: "mem_1".into(),
            outlook: Outlook::Outdated,
            fails: true,
            text: "Pools".into(),
            place: None,
            excerpt: None,
            fixes: Vec::new(),
            notes: vec![note_on(&"Sockets are dear. ".repeat(20))],
        };
        let report = Report { rows: vec![row], ..Report::default() };
        let plain = r"IDLE is now 120%0Aagainst “Ask @team <b>45</b>\u{1b}.”";
        assert!(github::commands(&report)[0].ends_with(plain));
        assert!(sarif::log(&report).to_string().contains("against “Ask @team"));
        assert!(markdown::comment(&report).contains("  - against “Ask `@team` &lt;b&gt;45"));
    }
}
