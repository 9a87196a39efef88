//! The code that a reader is shown, then and now, without its secrets.

use std::ops::Range;

use itertools::Itertools;
use serde::Serialize;

use crate::code::{SourceFile, Tree, is_evidence};
use crate::domain::diff::{Side, unified};
use crate::domain::secrets;
use crate::judge::{Anchor, Lead};

/// For all of a question's evidence, as JSON.
const MAX_BYTES: usize = 4000;

/// What changes leave for the code as it is today.
const KEPT_FOR_TODAY: usize = 1000;

const CONTEXT_LINES: usize = 3;
const MAX_LINE_CHARS: usize = 160;
const MAX_LINES_OF_TODAY: usize = 24;

/// Some lines of code.
#[derive(Clone, Debug, Serialize)]
pub struct Exhibit {
    /// Their file, as it is called today unless it has gone.
    pub path: String,
    /// Where they begin today, from 1. None if the file has gone.
    pub line: Option<usize>,
    /// The file's name then, if it was another.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub moved_from: Option<String>,
    /// The line that opens their block.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub within: Option<String>,
    /// The lines of a unified diff: `-` was there then, `+` is there now, and the rest is in both.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub diff: Option<String>,
    /// The lines as they are today, where no change is shown.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub code: Option<String>,
    /// The commit that made the change, shortened, and its subject. None if it is not committed.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub commit: Option<String>,
}

/// The likeliest changes first, and then today's code where the sentence is anchored.
pub fn gather(tree: &Tree, leads: &[Lead], anchors: &[Anchor]) -> Vec<Exhibit> {
    let mut evidence = Vec::new();
    let mut add = |exhibit: Exhibit, room: usize| {
        evidence.push(exhibit);
        let fits = serde_json::json!(evidence).to_string().len() <= room;
        fits || evidence.pop().is_none()
    };
    let mut shown = Vec::new();
    for lead in leads {
        let room = if shown.is_empty() { MAX_BYTES } else { MAX_BYTES - KEPT_FOR_TODAY };
        if add(Exhibit::of_change(tree, lead), room) {
            shown.push((lead.difference.new.path.as_str(), around(&lead.stretch.after)));
        } else if !shown.is_empty() {
            break;
        }
    }
    for Anchor { path, lines, .. } in anchors.iter().filter(|it| !tree.filters.apply_to(&it.path)) {
        let (Some(file), Some(lines)) = (tree.file(path), lines) else { continue };
        let is_shown = |(other, seen): &(&str, Range<usize>)| {
            other == path && seen.start <= lines.start && lines.end <= seen.end
        };
        let mut lines = around(lines);
        lines.end = lines.end.min(lines.start + MAX_LINES_OF_TODAY);
        if is_evidence(path)
            && !shown.iter().any(is_shown)
            && add(Exhibit::of_today(&file, &lines), MAX_BYTES)
        {
            shown.push((path, lines));
        }
    }
    evidence
}

fn around(lines: &Range<usize>) -> Range<usize> {
    lines.start.saturating_sub(CONTEXT_LINES)..lines.end + CONTEXT_LINES
}

fn masked_lines(file: &SourceFile, lines: &Range<usize>) -> Vec<String> {
    file.masked().lines(lines.clone()).map(secrets::mask_unchosen).collect()
}

fn as_shown<'l>(lines: impl Iterator<Item = &'l str>) -> String {
    let text = secrets::without_digests(&lines.collect::<Vec<_>>().join("\n"));
    text.lines().map(|line| format!("{:.MAX_LINE_CHARS$}", line.trim_end())).join("\n")
}

impl Exhibit {
    fn of_today(file: &SourceFile, lines: &Range<usize>) -> Self {
        let code = as_shown(masked_lines(file, lines).iter().map(String::as_str));
        Self { code: Some(code), ..Self::at(file, lines) }
    }

    fn at(file: &SourceFile, lines: &Range<usize>) -> Self {
        let header =
            file.outline().headers(lines.start + CONTEXT_LINES).find(|it| *it < lines.start);
        let header = header.map(|line| masked_lines(file, &(line..line + 1)));
        Self {
            path: file.path.clone(),
            line: (!file.text.is_empty()).then_some(lines.start + 1),
            moved_from: None,
            within: header.map(|line| as_shown(line.iter().map(|it| it.trim()))),
            diff: None,
            code: None,
            commit: None,
        }
    }

    fn of_change(tree: &Tree, lead: &Lead) -> Self {
        let (old, new) = (&lead.difference.old, &lead.difference.new);
        let (before, after) = (around(&lead.stretch.before), around(&lead.stretch.after));
        let sides = [masked_lines(old, &before), masked_lines(new, &after)];
        let sides = sides.each_ref().map(|it| it.iter().map(String::as_str).collect::<Vec<_>>());
        let side = |lines| Side { path: "", skipped: 0, lines };
        let diff = unified(side(&sides[0]), side(&sides[1])).map(|diff| {
            as_shown(
                diff.lines().skip(3).map(|line| if line.starts_with("@@") { "…" } else { line }),
            )
        });
        let paths = [old.path.as_str(), &new.path];
        let is_not_made = |commit: &str| !lead.is_made_at(tree, commit);
        let commit = tree.history.first_bad(Some(&lead.since), &paths, &is_not_made);
        Self {
            moved_from: (old.path != new.path).then(|| old.path.clone()),
            diff,
            commit: commit
                .map(|it| format!("{:.7} {:.100}", it.id, secrets::mask(it.subject())))
                .map(|it| secrets::without_digests(&it)),
            ..Self::at(new, &after)
        }
    }
}
