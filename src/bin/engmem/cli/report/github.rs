//! Workflow commands, which GitHub Actions shows beside the lines of a pull request.

use engmem::{CitationState, Health, Sign};

use super::{
    EXPIRED, effects, label, needs_attention, public_citations, public_preview, public_sign,
    totals, wordings,
};
use crate::text::{preview, printable};

const MAX_CHANGES_SHOWN: usize = 20;

pub fn annotations(health: &Health, summary_only: bool) -> Vec<String> {
    let mut lines: Vec<_> =
        health.warnings.iter().map(|warning| format!("::warning::{}", data(warning))).collect();
    for entry in health.entries.iter().filter(|_| !summary_only).filter(needs_attention) {
        let title = property(&format!("Memory {} is {}", entry.short_id, label(entry)));
        let message =
            |problem: &str| format!("{}%0A{}", data(&public_preview(entry, 300)), data(problem));
        for problem in
            entry.error_message.as_deref().into_iter().chain(entry.expired.then_some(EXPIRED))
        {
            lines.push(format!("::warning title={title}::{}", message(problem)));
        }
        let mut signs = Vec::from_iter(&entry.signs);
        for citation in public_citations(entry) {
            let level =
                if citation.state == CitationState::Unchecked { "notice" } else { "warning" };
            let range = citation
                .line
                .zip(citation.end_line)
                .map(|(first, last)| format!(",line={first},endLine={last}"));
            // GitHub shows only ten annotations, so a sign within these lines shares theirs.
            let is_within = |sign: &mut &Sign| {
                sign.path.as_ref() == Some(&citation.path)
                    && (citation.line..=citation.end_line).contains(&sign.line)
            };
            let within = signs.extract_if(.., is_within).map(|sign| public_sign(entry, sign));
            let problems: Vec<_> = within.chain(citation.mismatch_reason.clone()).collect();
            lines.push(format!(
                "::{level} file={}{},title={title}::{}",
                property(&citation.path),
                range.unwrap_or_default(),
                message(&problems.join("; "))
            ));
        }
        for (sign, path) in signs.into_iter().filter_map(|sign| Some((sign, sign.path.as_ref()?))) {
            let line = sign.line.map(|line| format!(",line={line}")).unwrap_or_default();
            lines.push(format!(
                "::warning file={}{line},title={title}::{}",
                property(path),
                message(&public_sign(entry, sign))
            ));
        }
    }
    if let Some(changes) = health.changes.as_ref().filter(|changes| !changes.is_empty()) {
        // GitHub shows only ten annotations, so all of these share one.
        let each = changes.iter().filter(|_| !summary_only).take(MAX_CHANGES_SHOWN).map(|change| {
            let words = wordings(change)
                .into_iter()
                .map(|(name, words)| format!("%0A  {name}{}", data(&preview(words, 300))));
            format!("{} {:.12}{}", change.effect, change.memory_id, words.collect::<String>())
        });
        let title = format!("This change {}", effects(changes));
        let message = [data(&title)].into_iter().chain(each).collect::<Vec<_>>().join("%0A");
        lines.push(format!("::notice title=The team's memory::{message}"));
    }
    lines.push(totals(health));
    lines
}

pub fn data(text: &str) -> String {
    printable(text).replace('%', "%25")
}

pub fn property(text: &str) -> String {
    data(text).replace(':', "%3A").replace(',', "%2C")
}
