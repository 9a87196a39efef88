//! The working tree at one moment, and what has changed in it since.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::time::UNIX_EPOCH;

use serde::{Deserialize, Serialize};

use super::tree::Tree;
use super::{Checkout, Entry};
use crate::domain::citation::is_within;
use crate::domain::diff::changed_lines;
use crate::domain::error::Result;
use crate::domain::id::digest;

/// Past this many lines, files are noted by their digests alone.
const MAX_NOTED_LINES: usize = 200_000;

/// It holds digests, and no text.
#[derive(Debug, Serialize, Deserialize)]
pub struct Baseline {
    commit: Option<String>,
    /// The files that differed from that commit: outside git, all. None for one that was deleted.
    uncommitted: BTreeMap<String, Option<Stamp>>,
}

#[derive(Debug, Serialize, Deserialize)]
struct Stamp {
    digest: String,
    /// Four hex digits for each line that is not blank: enough to count changes by, and too few to
    /// tell what a line said. None if the lines are not known.
    lines: Option<String>,
}

impl Stamp {
    fn of_text(entry: &Entry) -> Option<Self> {
        let file = entry.file()?;
        let written = file.text.lines().filter(|line| !line.trim().is_empty());
        let lines = written.map(|line| digest(&[line])[..4].to_owned()).collect();
        Some(Self { digest: file.digest().to_owned(), lines: Some(lines) })
    }

    fn on_disk(tree: &Tree, path: &str) -> Option<Self> {
        // A file that has only come to be ignored is still the same file.
        let entry = match tree.look(path) {
            Entry::Barred(_) if tree.checkout.writable(path).is_ok_and(|real| real.is_file()) => {
                tree.checkout.read_vetted(path).unwrap_or_else(|it| Entry::Opaque(it.to_string()))
            }
            entry => entry,
        };
        Self::of_text(&entry).or_else(|| {
            let file = tree.checkout.root().join(path).symlink_metadata().ok()?;
            let modified = file
                .modified()
                .ok()
                .filter(|_| !file.is_dir())
                .and_then(|at| at.duration_since(UNIX_EPOCH).ok());
            Some(Self { digest: format!("{modified:?}"), lines: None })
        })
    }

    /// A file that is absent has no lines.
    fn lines(stamp: Option<&Self>) -> Option<Vec<u32>> {
        let digits = stamp.map_or(Some(""), |stamp| stamp.lines.as_deref())?;
        Some(digits.as_bytes().as_chunks().0.iter().copied().map(u32::from_be_bytes).collect())
    }
}

impl Baseline {
    pub fn take(checkout: &Checkout) -> Result<Self> {
        let (tree, mut noted) = (Tree::new(checkout, None), 0);
        let note = |path: String| {
            let mut stamp = Stamp::on_disk(&tree, &path);
            if let Some(stamp) = &mut stamp {
                noted += stamp.lines.as_ref().map_or(0, |digits| digits.len() / 4);
                stamp.lines.take_if(|_| noted > MAX_NOTED_LINES);
            }
            (path, stamp)
        };
        let uncommitted = uncommitted(&tree)?.into_iter().map(note).collect();
        Ok(Self { commit: tree.commit().map(str::to_owned), uncommitted })
    }

    /// Each file that differs now, committed or not, with how many lines do, if that can be told.
    pub fn changes(&self, checkout: &Checkout) -> Result<BTreeMap<String, Option<usize>>> {
        let tree = Tree::new(checkout, None);
        let committed = match tree.commit() {
            Some(head) => tree.history.objects()?.changed_between(self.commit.as_deref(), head)?,
            None => Vec::new(),
        };
        let suspects: BTreeSet<String> = uncommitted(&tree)?
            .into_iter()
            .chain(committed)
            .chain(self.uncommitted.keys().cloned())
            .collect();
        let (mut changes, mut gone, mut new) = (BTreeMap::new(), HashMap::new(), Vec::new());
        // Sharing memories is no change to the code.
        for path in suspects.into_iter().filter(|path| !is_within(path, ".engmem/log")) {
            let in_commit = match self.commit.as_ref().map(|commit| tree.look_at(commit, &path)) {
                None | Some(Entry::Absent) => None,
                Some(entry) => Some(
                    Stamp::of_text(&entry).unwrap_or(Stamp { digest: String::new(), lines: None }),
                ),
            };
            let (before, after) = (
                self.uncommitted.get(&path).unwrap_or(&in_commit).as_ref(),
                Stamp::on_disk(&tree, &path),
            );
            if before.map(|stamp| &stamp.digest) != after.as_ref().map(|stamp| &stamp.digest) {
                match (before, &after) {
                    (Some(stamp), None) => drop(gone.insert(stamp.digest.clone(), path.clone())),
                    (None, Some(stamp)) => new.push((stamp.digest.clone(), path.clone())),
                    _ => {}
                }
                let lines = Stamp::lines(before).zip(Stamp::lines(after.as_ref()));
                changes.insert(path, lines.map(|(before, after)| changed_lines(&before, &after)));
            }
        }
        for (digest, renamed) in new {
            changes.extend(
                gone.remove(&digest)
                    .into_iter()
                    .flat_map(|old| [(old, Some(0)), (renamed.clone(), Some(0))]),
            );
        }
        Ok(changes)
    }
}

fn uncommitted(tree: &Tree) -> Result<Vec<String>> {
    match tree.checkout.git() {
        Ok(git) => Ok(git.dirty_paths()?),
        Err(_) => Ok(tree.listing().to_vec()),
    }
}
