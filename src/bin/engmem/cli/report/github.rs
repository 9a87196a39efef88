//! Workflow commands, which GitHub Actions shows beside the lines of a pull request.

use super::{Report, wordings};
use crate::cli::note::Place;
use crate::text::{preview, printable};

const MAX_CHANGES_SHOWN: usize = 20;

pub fn commands(report: &Report) -> Vec<String> {
    let mut commands: Vec<_> =
        report.warnings.iter().map(|warning| format!("::warning::{}", data(&[warning]))).collect();
    for row in report.listed(&report.rows) {
        let level = if row.fails { "warning" } else { "notice" };
        let mut properties = row.anchor().map(position).unwrap_or_default();
        properties.push(format!("title={}", property(&row.title())));
        commands.push(format!("::{level} {}::{}", properties.join(","), data(&row.message())));
    }
    for note in &report.placed_warnings {
        let properties = note.place.as_ref().map(position).unwrap_or_default();
        commands.push(format!("::notice {}::{}", properties.join(","), data(&[&note.text])));
    }
    if let Some(effects) = report.effects() {
        // GitHub shows only ten annotations, so all of these share one.
        let mut lines = vec![effects];
        for change in report.listed(report.changes).iter().take(MAX_CHANGES_SHOWN) {
            lines.push(format!("{} {:.12}", change.effect, change.memory_id));
            let words = wordings(change).into_iter();
            lines.extend(words.map(|(name, words)| format!("  {name}{}", preview(words, 300))));
        }
        commands.push(format!("::notice title=The team's memory::{}", data(&lines)));
    }
    commands.push(report.totals.clone());
    commands
}

fn position(place: &Place) -> Vec<String> {
    let lines = place.lines.map(|(first, last)| format!("line={first},endLine={last}"));
    [format!("file={}", property(&place.path))].into_iter().chain(lines).collect()
}

fn data(lines: &[impl AsRef<str>]) -> String {
    let lines = lines.iter().map(|line| printable(line.as_ref()).replace('%', "%25"));
    lines.collect::<Vec<_>>().join("%0A")
}

fn property(text: &str) -> String {
    data(&[text]).replace(':', "%3A").replace(',', "%2C")
}
