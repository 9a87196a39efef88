//! Workflow commands, which GitHub Actions shows beside the lines of a pull request.

use super::{Report, wordings};
use crate::text::{preview, printable};

const MAX_CHANGES_SHOWN: usize = 20;

pub fn commands(report: &Report) -> Vec<String> {
    let mut commands: Vec<_> =
        report.warnings.iter().map(|warning| format!("::warning::{}", data(&[warning]))).collect();
    for row in report.listed(&report.rows) {
        let level = if row.fails { "warning" } else { "notice" };
        let mut properties = Vec::new();
        if let Some(place) = row.anchor() {
            properties.push(format!("file={}", property(&place.path)));
            properties
                .extend(place.lines.map(|(first, last)| format!("line={first},endLine={last}")));
        }
        properties.push(format!("title={}", property(&row.title())));
        commands.push(format!("::{level} {}::{}", properties.join(","), data(&row.message())));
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

fn data(lines: &[impl AsRef<str>]) -> String {
    let lines = lines.iter().map(|line| printable(line.as_ref()).replace('%', "%25"));
    lines.collect::<Vec<_>>().join("%0A")
}

fn property(text: &str) -> String {
    data(&[text]).replace(':', "%3A").replace(',', "%2C")
}
