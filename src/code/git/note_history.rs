//! When each part of a note was written, from the patches between its versions.

use std::collections::HashMap;
use std::sync::{Arc, OnceLock};

use imara_diff::{Algorithm, Diff, InternedInput};
use itertools::Itertools;
use memchr::memmem::Finder;

use super::blame::{LineIndex, Patch, occurrences};
use super::edits::{Edit, Edits, MAX_VERSION_BYTES};
use super::error::GitResult;
use super::log::Commit;
use super::objects::Objects;
use crate::domain::encoding::SourceText;
use crate::parallel::OnceMap;
use crate::recent::Recent;

/// Past this much of one note's patches, older ones are left out, as if the clone were shallow.
const MAX_PATCH_BYTES: usize = 256 << 20;

/// The patches of so many notes are kept. Work goes note by note, on each core.
const NOTES_KEPT: usize = 32;

/// The commits that wrote a line of a note. None stands for what is not committed yet.
#[derive(Clone, Copy, Debug, Default)]
pub struct Authorship<'a> {
    /// The commit that last wrote the line. Moving it or indenting it is not writing it.
    pub line: Option<&'a Commit>,
    /// The commit since which the words have stood in the line, or in those it was made from.
    pub words: Option<&'a Commit>,
}

/// What a note's edits did, in their order.
struct Patches {
    all: Vec<Patch>,
    is_cut_off: bool,
    /// The answers of `since`: the lessons in one long file name the same code again and again.
    known: OnceMap<String, Option<usize>>,
    index: OnceLock<LineIndex>,
}

impl Patches {
    fn read(edits: &Edits, objects: &Objects) -> Self {
        let text_of = |blob| {
            let bytes = objects.git.tolerate(objects.content(blob, MAX_VERSION_BYTES))??;
            let text = SourceText::of(&bytes).map(|it| it.text).unwrap_or_default();
            Some(if text.contains('\r') { text.replace('\r', "\n") } else { text })
        };
        let (mut all, mut bytes, mut last) = (Vec::new(), 0, None);
        for Edit { old, new, .. } in &edits.all {
            let known = last.take().filter(|(blob, _)| blob == new).map(|(_, text)| text);
            let texts =
                old.map_or(Some(String::new()), text_of).zip(known.or_else(|| text_of(*new)));
            let Some((before, after)) = texts.filter(|_| bytes < MAX_PATCH_BYTES) else { break };
            let patch = patch_between(&before, &after);
            bytes += patch.added.len() + patch.removed.len();
            all.push(patch);
            last = old.map(|blob| (blob, before));
        }
        let is_cut_off = edits.is_cut_off || all.len() < edits.all.len();
        Self { all, is_cut_off, known: OnceMap::default(), index: OnceLock::new() }
    }

    /// Returns the position of the patch since which the note has had these words.
    fn since(&self, words: &str) -> Option<usize> {
        self.known.get_or_init(&words.to_owned(), || {
            let finder = Finder::new(words);
            let mut count = 0_usize;
            let mut since = None;
            // Rewording the line around them, or moving it, takes them out and puts them back.
            for (position, patch) in self.all.iter().enumerate().rev() {
                count += occurrences(&patch.added, words, &finder);
                count = count.saturating_sub(occurrences(&patch.removed, words, &finder));
                since = if count == 0 { None } else { since.or(Some(position)) };
            }
            since
        })
    }

    fn blame<'e>(&self, edits: &'e [Edit], line: &str, words: &str) -> Option<Authorship<'e>> {
        let index = self.index.get_or_init(|| LineIndex::new(&self.all));
        let mut authorship = Authorship::default();
        let committed = match index.writer(line) {
            Some(writer) => {
                authorship.line = Some(edits[writer].commit.as_deref()?);
                Some(line)
            }
            None if self.is_cut_off => return None,
            None => index.committed_like(&self.all, line, words),
        };
        if let Some(origin) = committed.and_then(|line| index.origin(&self.all, line, words)) {
            if origin.goes_further && self.is_cut_off {
                return None;
            }
            authorship.words = Some(edits[origin.patch].commit.as_deref()?);
        }
        Some(authorship)
    }
}

fn patch_between(before: &str, after: &str) -> Patch {
    // Most of a long note is the same in both, and need not be cut into lines.
    let same = |pairs: &mut dyn Iterator<Item = (&str, &str)>| -> usize {
        pairs.take_while(|(a, b)| a == b).map(|(line, _)| line.len()).sum()
    };
    let start = same(&mut before.split_inclusive('\n').zip(after.split_inclusive('\n')));
    let (before, after) = (&before[start..], &after[start..]);
    let end = same(&mut before.split_inclusive('\n').rev().zip(after.split_inclusive('\n').rev()));
    let mut input = InternedInput::default();
    input.update_before(before[..before.len() - end].lines());
    input.update_after(after[..after.len() - end].lines());
    let mut patch = Patch::default();
    for hunk in Diff::compute(Algorithm::Myers, &input).hunks() {
        let sides = [
            (&mut patch.added, &input.after, hunk.after),
            (&mut patch.removed, &input.before, hunk.before),
        ];
        for (text, lines, range) in sides {
            text.extend(range.flat_map(|at| [input.interner[lines[at as usize]], "\n"]));
            text.push('\n');
        }
    }
    patch
}

/// Each note's history, under the name that it has now.
pub struct NoteHistories {
    objects: Arc<Objects>,
    by_note: HashMap<String, Edits>,
    patches: Recent<String, Arc<OnceLock<Arc<Patches>>>>,
}

impl NoteHistories {
    /// Follows the `notes` back from the commit `head`. None if `is_late` comes to say so.
    pub fn read(
        objects: Arc<Objects>,
        head: &str,
        notes: &[&String],
        is_late: &dyn Fn() -> bool,
    ) -> GitResult<Option<Self>> {
        let edits = match notes {
            [] => Some(Vec::new()),
            _ => objects.edits_of(head, notes, is_late)?,
        };
        Ok(edits.map(|edits| Self {
            by_note: notes.iter().map(|note| (*note).clone()).zip(edits).collect(),
            patches: Recent::new(NOTES_KEPT, |_| 1),
            objects,
        }))
    }

    /// Whether the clone lacks an old version of some note.
    pub fn is_incomplete(&self) -> bool {
        self.by_note.values().any(|edits| edits.is_incomplete)
    }

    /// Whether each committed line of a note has a commit that wrote it. That reads no version.
    pub fn is_whole(&self, note: &str) -> bool {
        let is_whole = |it: &Edits| !it.is_cut_off && it.all.iter().all(|it| it.commit.is_some());
        self.by_note.get(note).is_none_or(is_whole)
    }

    /// Returns the commit that began the note.
    pub fn first(&self, note: &str) -> Option<&Commit> {
        self.by_note.get(note).filter(|edits| !edits.is_incomplete)?.all.last()?.commit.as_deref()
    }

    /// Returns the commits that edited one note, newest first.
    pub fn edits(&self, note: &str) -> Vec<&Commit> {
        let edits = self.by_note.get(note).into_iter().flat_map(|edits| &edits.all);
        edits.filter_map(|edit| edit.commit.as_deref()).collect()
    }

    /// Returns the ids of the commits that edited a note, oldest first.
    pub fn commits(&self) -> Vec<String> {
        let edits = self.by_note.values().flat_map(|edits| &edits.all);
        let dated = edits.filter_map(|edit| Some((edit.commit.as_deref()?, edit.depth)));
        let sorted = dated.sorted_by_key(|(it, depth)| (it.commit_time, std::cmp::Reverse(*depth)));
        sorted.map(|(commit, _)| &commit.id).dedup().cloned().collect()
    }

    /// Returns the commit since which the note has had all of these words. None if some are not
    /// committed yet, or are older than the history.
    pub fn of_words<'w>(
        &self,
        note: &str,
        all: impl IntoIterator<Item = &'w str>,
    ) -> Option<&Commit> {
        let edits = self.by_note.get(note)?;
        let patches = self.patches_of(note, edits);
        let positions: Option<Vec<usize>> =
            all.into_iter().map(|words| patches.since(words)).collect();
        edits.all[positions?.into_iter().min()?].commit.as_deref()
    }

    /// Returns the commits that wrote a whole line of today's note, and some words in it. Without
    /// words, it follows the line back to its beginning. None if the history is too short to tell.
    pub fn blame(&self, note: &str, line: &str, words: &str) -> Option<Authorship<'_>> {
        match self.by_note.get(note) {
            Some(edits) => self.patches_of(note, edits).blame(&edits.all, line.trim(), words),
            None => Some(Authorship::default()),
        }
    }

    fn patches_of(&self, note: &str, edits: &Edits) -> Arc<Patches> {
        let slot = self.patches.get_or_insert(note.to_owned(), Arc::default());
        slot.get_or_init(|| Arc::new(Patches::read(edits, &self.objects))).clone()
    }
}
