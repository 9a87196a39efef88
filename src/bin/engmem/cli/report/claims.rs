//! The report of `check`: for a terminal, a pull request comment, or line annotations.

use engmem::internal::{Checked, CheckedClaim};
use engmem::{Outlook, Sign};

use super::escape::{code, escaped};
use super::github::{data, property};
use super::markdown::{MAX_BYTES, with_code};
use crate::cli::output::{BAD, BOLD, DOUBTFUL, Output};
use crate::labels;
use crate::text::{counted, preview, printable};

/// Lets a workflow find its own comment again.
const MARKER: &str = "<!-- ENGMEM-CHECK -->";

const MAX_CLAIM_COLUMNS: usize = 240;

pub fn reason(sign: &Sign) -> String {
    sign.text.clone()
        + &labels::culprit(sign).map(|commit| format!(" in {commit}")).unwrap_or_default()
}

pub fn warnings(checked: &Checked) -> Vec<String> {
    let unread =
        checked.unread.iter().map(|file| format!("{} was not checked: {}", file.path, file.reason));
    unread.chain(checked.warnings.iter().cloned()).collect()
}

fn place(claim: &CheckedClaim) -> String {
    format!("{}:{}", claim.path, claim.line)
}

fn totals(Checked { summary, since, .. }: &Checked) -> String {
    let since = since.as_ref().map(|commit| format!(" since {commit:.10}")).unwrap_or_default();
    let doubtful = (summary.doubtful > 0).then(|| format!(", {} doubtful", summary.doubtful));
    format!(
        "{} in {}: {} outdated{since}{}",
        counted(summary.claims, "claim"),
        counted(summary.files, "file"),
        summary.outdated,
        doubtful.unwrap_or_default()
    )
}

/// The first `limit` claims, as a compiler would give them.
pub fn print(out: &mut Output, checked: &Checked, limit: usize) {
    for claim in checked.claims.iter().take(limit) {
        let style = if claim.outlook == Outlook::Outdated { BAD } else { DOUBTFUL };
        out.line(format!(
            "{}: {}: {}",
            out.paint(BOLD, place(claim)),
            out.paint(style, claim.outlook.as_str()),
            preview(&claim.text, MAX_CLAIM_COLUMNS)
        ));
        claim.signs.iter().for_each(|sign| out.line(format!("  {}", printable(&reason(sign)))));
    }
    if let more @ 1.. = checked.claims.len().saturating_sub(limit) {
        out.line(format!("… and {more} more; `engmem check` lists them all."));
    }
    out.line(totals(checked));
}

pub fn markdown(checked: &Checked) -> String {
    let mut page = format!("{MARKER}\n## Outdated claims\n\n{}\n", totals(checked));
    let warning = |text: &String| format!("\n**Warning:** {}\n", escaped(&printable(text)));
    page.extend(warnings(checked).iter().map(warning));
    let section = |claim: &CheckedClaim| {
        let signs = claim.signs.iter().map(|sign| format!("- {}\n", with_code(&reason(sign))));
        let (place, text) = (code(&preview(&place(claim), 300)), with_code(&claim.text));
        format!("\n### {place}: {}\n\n> {text}\n\n{}", claim.outlook, signs.collect::<String>())
    };
    let mut sections = checked.claims.iter().map(section).peekable();
    while let Some(section) = sections.next_if(|section| page.len() + section.len() < MAX_BYTES) {
        page += &section;
    }
    if let left @ 1.. = sections.count() {
        page += &format!("\n… and {left} more; `engmem check` lists them all.\n");
    }
    page
}

pub fn annotations(checked: &Checked) -> Vec<String> {
    let annotation = |claim: &CheckedClaim| {
        let CheckedClaim { path, line, end_line, outlook, .. } = claim;
        let level = if *outlook == Outlook::Outdated { "warning" } else { "notice" };
        let reasons =
            claim.signs.iter().map(|sign| data(&reason(sign))).collect::<Vec<_>>().join("%0A");
        let file = property(path);
        format!(
            "::{level} file={file},line={line},endLine={end_line},title=This claim is {outlook}::{reasons}"
        )
    };
    let warnings =
        warnings(checked).into_iter().map(|warning| format!("::warning::{}", data(&warning)));
    warnings.chain(checked.claims.iter().map(annotation)).chain([totals(checked)]).collect()
}
