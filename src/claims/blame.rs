//! The commit by which each thing was lost.

use std::collections::{BTreeSet, HashMap};

use super::judge::{Had, Loss, Witness};
use super::past::Past;
use super::present::Present;
use crate::code::FileChange;
use crate::domain::vocabulary::SignKind;

/// A file is followed through this many renames. Each takes a pass over the log.
const MAX_RENAMES: usize = 4;

pub fn name_culprits(present: &Present, past: &Past, losses: &mut [Loss]) {
    let checkout = present.tree.checkout;
    for _ in 0..MAX_RENAMES {
        let paths: BTreeSet<_> =
            losses.iter().filter_map(|loss| Some(loss.witness.as_ref()?.path.as_str())).collect();
        if paths.is_empty() {
            return;
        }
        let Some(changes) = checkout.ask_git(|git| git.changes_to(paths, past.start)) else {
            return;
        };
        let culprits: Vec<_> = losses
            .iter()
            .map(|loss| {
                let witness = loss.witness.as_ref()?;
                culprit(past, witness, changes.get(&witness.path)?)
            })
            .collect();
        let deletions = culprits.iter().flatten().filter(|change| change.after.is_none());
        let deletions =
            Vec::from_iter(deletions.map(|change| change.commit.as_str()).collect::<BTreeSet<_>>());
        let removals = if deletions.is_empty() {
            HashMap::new()
        } else {
            checkout.ask_git(|git| git.removals_in(&deletions)).unwrap_or_default()
        };
        for (loss, change) in losses.iter_mut().zip(culprits) {
            let Some((witness, change)) = loss.witness.take().zip(change) else { continue };
            (loss.sign.commit, loss.sign.subject) =
                (Some(change.commit.clone()), Some(change.subject.clone()));
            let new_name = removals
                .get(&change.commit)
                .and_then(|removed| removed.get(&witness.path)?.as_ref());
            if let Some(new_name) = new_name {
                follow(present, loss, witness, &change.commit, new_name);
            }
        }
    }
}

/// The newest change before which the file had it. None if it has gone without a commit.
fn culprit<'c>(
    past: &Past,
    witness: &Witness,
    changes: &'c [FileChange],
) -> Option<&'c FileChange> {
    let has_it = |blob: &Option<String>| {
        blob.as_ref().is_some_and(|blob| match &witness.had {
            Had::Place(_) => true,
            Had::Text(test) => past.text(blob).is_some_and(|text| test(&text)),
        })
    };
    let known = changes.iter().position(|change| change.before.as_ref() == Some(&witness.blob));
    let later = &changes[..known.map_or(changes.len(), |at| at + 1)];
    let later: Vec<_> = later.iter().filter(|change| change.before.is_some()).collect();
    let change = *later.get(later.partition_point(|change| !has_it(&change.before)))?;
    (!has_it(&changes.first()?.after) && !has_it(&change.after)).then_some(change)
}

fn follow(present: &Present, loss: &mut Loss, witness: Witness, commit: &str, new_name: &str) {
    match &witness.had {
        Had::Place(place) => {
            let inside = witness.path.strip_prefix(place.as_str()).unwrap_or_default();
            let Some(new_place) = new_name.strip_suffix(inside) else { return };
            if present.index.at(new_place).next().is_some() {
                loss.sign.kind = SignKind::Renamed;
                loss.sign.text =
                    format!("{} moved to {new_place}", loss.sign.path.as_ref().unwrap_or(place));
                loss.sign.path = Some(new_place.to_owned());
            } else {
                let had = Had::Place(new_place.to_owned());
                loss.witness = Some(Witness { path: new_name.to_owned(), had, ..witness });
            }
        }
        Had::Text(test) => {
            if present.tree.look_at(commit, new_name).file().is_some_and(|file| test(&file.text)) {
                loss.sign.text = loss.sign.text.replace(&witness.path, new_name);
                (loss.sign.path, loss.sign.commit, loss.sign.subject) =
                    (Some(new_name.to_owned()), None, None);
                loss.witness = Some(Witness { path: new_name.to_owned(), ..witness });
            }
        }
    }
}
