//! The report of `check`.

use std::cmp::Reverse;

use engmem::Applicability;
use engmem::internal::{BaselineReport, Checked};
use itertools::Itertools;

use super::fixes::Available;
use super::row::{Cause, Row};
use super::{Report, to_recheck};
use crate::cli::note::{Note, Place};
use crate::text::counted;

const MAX_PLACES_NAMED: usize = 6;

impl Report<'_> {
    /// Only a comment has room for it, and making it takes long.
    pub fn offer_patch(&mut self, patch: String) {
        self.fixes.patch = patch;
    }

    pub fn on_documents(checked: &Checked) -> Self {
        let unread = checked.unread.iter();
        let unread = unread.map(|file| format!("{} was not checked: {}", file.path, file.reason));
        let unused = checked.unused_ignores.iter().map(|comment| Note {
            place: Some(Place {
                path: comment.path.clone(),
                lines: Some((comment.line, comment.line)),
            }),
            ..Note::new("this engmem-ignore silences nothing, and can be removed".into())
        });
        let fixes = checked.claims.iter().flat_map(|claim| claim.fixes(Applicability::Unsafe));
        let (causes, ungrouped) = by_cause(checked);
        Self {
            command: "check",
            heading: "<!-- ENGMEM-CHECK -->\n## Outdated claims",
            extent: extent(checked)
                .into_iter()
                .chain(checked.baseline.iter().flat_map(upkeep))
                .collect(),
            totals: totals(checked),
            warnings: unread.chain(checked.warnings.iter().cloned()).collect(),
            placed_warnings: unused.collect(),
            is_complete: checked.is_complete(),
            rows: checked.claims.iter().map(|claim| Row::for_claim(claim, |_| true)).collect(),
            fixes: Available::of(fixes),
            to_recheck: to_recheck(
                checked.count_to_recheck(),
                "other sentence",
                checked.since.as_deref(),
            ),
            causes,
            ungrouped: Some(ungrouped),
            ..Self::default()
        }
    }
}

/// The common causes, and a row for each claim that has other signs too.
fn by_cause(checked: &Checked) -> (Vec<Cause>, Vec<Row>) {
    let causes = checked.causes.iter().map(|cause| {
        let rows = cause.signs.iter().filter_map(|(claim, signs)| {
            Some(Row::for_claim(checked.claims.get(*claim)?, |sign| signs.contains(&sign)))
        });
        Cause {
            outlook: cause.sign.outlook,
            note: Note::for_sign(&cause.sign, ""),
            rows: rows.collect(),
        }
    });
    let others = checked.claims.iter().enumerate().map(|(at, claim)| {
        let explained = checked.causes.iter().filter_map(|cause| cause.signs.get(&at));
        Row::for_claim(claim, |sign| !explained.clone().any(|signs| signs.contains(&sign)))
    });
    (causes.collect(), others.filter(|row| !row.notes.is_empty()).collect())
}

fn totals(checked: &Checked) -> String {
    let summary = &checked.summary;
    let claims = counted(summary.claims, "claim");
    let files = counted(summary.files, "file");
    let mut totals = format!("{claims} in {files}: {} outdated", summary.outdated);
    totals.extend((summary.doubtful > 0).then(|| format!(", {} doubtful", summary.doubtful)));
    totals.extend(checked.since.as_ref().map(|commit| format!(" since {commit:.10}")));
    if let Some(baseline) = &checked.baseline {
        totals += &format!("; the baseline hides {}", counted(baseline.hidden, "finding"));
    }
    totals
}

/// What was done to the baseline, or could be.
fn upkeep(&BaselineReport { path, unused, added, removed, .. }: &BaselineReport) -> Option<String> {
    if added + removed > 0 {
        Some(format!("Added {} to {path}, and removed {removed}.", counted(added, "entry")))
    } else {
        let entries = counted(unused, "unused entry");
        (unused > 0).then(|| {
            format!("The baseline has {entries}, which `engmem check --prune-baseline` removes.")
        })
    }
}

/// What a check read, as in `Read AGENTS.md, docs/ (12); left out 3 documents.`
fn extent(checked: &Checked) -> Option<String> {
    let tops = checked.files.iter().map(|path| (path.split_inclusive('/').next(), path));
    let places = tops.into_group_map().into_iter().filter_map(|(top, files)| match files[..] {
        [only] => Some((1, only.clone())),
        _ => Some((files.len(), format!("{} ({})", top?, files.len()))),
    });
    let mut places: Vec<_> = places.collect();
    places.sort_by_key(|(count, name)| (name.contains('/'), Reverse(*count), name.clone()));
    // The files at the top must not crowd out the folders.
    let at_the_top = places.iter().take_while(|(_, name)| !name.contains('/')).count();
    let room = MAX_PLACES_NAMED - (places.len() - at_the_top).min(MAX_PLACES_NAMED / 2);
    places.drain(room.min(at_the_top)..at_the_top);
    places.truncate(MAX_PLACES_NAMED);
    let mut text = format!("Read {}", places.iter().map(|(_, name)| name).join(", "));
    if let others @ 1.. = checked.files.len() - places.iter().map(|(count, _)| count).sum::<usize>()
    {
        text += &format!(" and {others} more");
    }
    if let count @ 1.. = checked.left_out.len() {
        text += &format!("; left out {}, which --json lists", counted(count, "document"));
    }
    (!places.is_empty()).then(|| text + ".")
}
