//! Answering questions about the whole repository, and telling whether an answer can have changed.

use std::collections::{BTreeMap, BTreeSet};
use std::fs::File;
use std::io;
use std::sync::Arc;

use super::Tracker;
use crate::cache::Key;
use crate::code::index::{Changes, Files, IN_SHORT_FILE, IndexedFile, Lens, Shelf};
use crate::code::language::{SourceFile, is_evidence, is_sideline};
use crate::code::paths::ending_in;
use crate::code::question::{Answer, Clue, Mark, Question};
use crate::code::trace::{self, Fact};
use crate::domain::citation::is_within;
use crate::domain::sketch::path_digest;

/// A whole line in common says more than a word.
const LINE_WEIGHT: f32 = 2.0;

/// The share of some code's words and lines that a file must have to resemble it.
const MIN_RESEMBLANCE: f32 = 0.2;

/// Once so many files have changed without bearing on an answer, it is kept again with the present
/// shelf, so that those files need not be compared again.
const WORTH_RENEWING: usize = 16;

impl Tracker<'_> {
    pub fn ask(&self, question: Question) -> Answer {
        let answer = trace::untraced(|| self.answer(&question));
        trace::note(|| match self.shelf_for(&question) {
            Some(shelf) if !shelf.is_as_listed(&self.tree) => Fact::Uncheckable,
            _ => Fact::Answer {
                basis: self.kept_basis(&question),
                question,
                answer: Key::quick(&answer),
            },
        });
        answer
    }

    /// Loads all that questions about code from this file can need.
    pub fn load_marks_for(&self, path: &str) {
        let (index, tree) = (&self.index, &self.tree);
        let [lines, words] = [Lens::Lines, Lens::Words].map(|lens| index.like(tree, lens, path));
        for shelf in [lines, words, index.evidence(tree)] {
            shelf.files(tree);
        }
    }

    /// The files that could bear a sentence out, and that this user may not read.
    pub fn denied_evidence(&self) -> Vec<String> {
        let is_denied = |cause: io::Error| cause.kind() == io::ErrorKind::PermissionDenied;
        let unread = self.tree.listing().iter().enumerate().filter(|(at, path)| {
            is_evidence(path)
                && self.tree.content(*at).is_none()
                && File::open(self.checkout().root().join(path)).is_err_and(is_denied)
        });
        unread.map(|(_, path)| path.clone()).collect()
    }

    /// Whether a file that has the term passes the test. None if some files were not read.
    pub fn find_file(&self, clue: Clue, passes: impl Fn(&SourceFile) -> bool) -> Option<bool> {
        self.find_file_among(clue, |_| true, passes)
    }

    /// The same, without reading the files whose paths are not `wanted`.
    pub fn find_file_among(
        &self,
        clue: Clue,
        wanted: impl Fn(&str) -> bool,
        passes: impl Fn(&SourceFile) -> bool,
    ) -> Option<bool> {
        let search = || {
            let Answer { mut found, is_partial } = self.ask(Question::Holding(clue));
            found.retain(|(path, _)| wanted(path));
            // One match is enough, so the files that are quickest to read are tried first.
            found.sort_by_cached_key(|(path, size)| (is_sideline(path), *size));
            let mut files = found.iter().filter_map(|(path, _)| self.tree.file(path));
            (is_partial, files.find(|file| is_partial || passes(file)))
        };
        let ((is_partial, witness), mut facts) = trace::traced(search);
        if let Some(witness) = witness.as_ref().filter(|_| !is_partial) {
            // While that one file stays as it is, and is searched, no other matters.
            self.ask(Question::Listed(witness.path.clone()));
            facts.retain(|fact| matches!(fact, Fact::Entry { path, .. } if *path == witness.path));
        }
        trace::note_all(facts);
        (!is_partial).then_some(witness.is_some())
    }

    /// Where a name or a line that has left the file `source` may be now, in words, if that is a
    /// part of the checkout that is not searched.
    pub fn hiding_place(&self, code: &str, source: &str) -> Option<String> {
        let question = Question::OutOfSight { code: code.into(), source: source.into() };
        self.tree.revision().is_none().then(|| self.ask(question).paths().next())?
    }

    /// Whether the question still has this answer. `basis` is brought up to date if that is worth it.
    pub(super) fn still_gives(
        &self,
        question: &Question,
        basis: &mut Option<Key>,
        answer: Key,
    ) -> bool {
        if basis.is_some() && *basis == self.basis(question) {
            return true;
        }
        let shelf = self.shelf_for(question);
        let changes = shelf.zip(*basis).and_then(|(shelf, id)| shelf.changes_since(&self.tree, id));
        match changes.filter(|changes| !bears_on(changes, question)) {
            Some(changes) if changes.files < WORTH_RENEWING => return true,
            Some(_) => {}
            None if Key::quick(self.answer(question)) != answer => return false,
            None => {}
        }
        *basis = self.kept_basis(question);
        true
    }

    fn basis(&self, question: &Question) -> Option<Key> {
        match question {
            Question::StagedName(_) | Question::Ignored(_) => None,
            Question::OutOfSight { .. } => Some(self.tree.out_of_sight.id()),
            _ => Some(self.shelf_for(question).map_or_else(|| self.tree.listing_id(), |it| it.id)),
        }
    }

    fn kept_basis(&self, question: &Question) -> Option<Key> {
        self.shelf_for(question).inspect(|shelf| shelf.keep(self.checkout().cache()));
        self.basis(question)
    }

    fn shelf_for(&self, question: &Question) -> Option<Arc<Shelf>> {
        let (index, tree) = (&self.index, &self.tree);
        match question {
            Question::HoldingLines { like, .. } => Some(index.like(tree, Lens::Lines, like)),
            Question::Resembling { like, .. } => Some(index.like(tree, Lens::Words, like)),
            Question::Holding(_) | Question::HoldingMost { .. } => Some(index.evidence(tree)),
            _ => None,
        }
    }

    fn answer(&self, question: &Question) -> Answer {
        let (tree, shelf) = (&self.tree, self.shelf_for(question));
        let files = shelf.as_ref().map(|shelf| shelf.files(tree));
        let found = match (question, files) {
            (Question::Listed(path), _) => {
                unnumbered(tree.listing().binary_search(path).ok().map(|_| path))
            }
            (Question::Namesakes(path), _) => unnumbered(tree.namesakes(path)),
            (Question::EndingIn(tail), _) => {
                let places = tree.files_near(tail).filter_map(|path| ending_in(path, tail));
                unnumbered(places.collect::<BTreeSet<_>>())
            }
            (Question::Inside(folder), _) => {
                unnumbered(tree.files_near(folder).filter(|path| is_within(path, folder)))
            }
            (Question::Ignored(path), _) => unnumbered(
                [path]
                    .into_iter()
                    .filter(|it| tree.ignores(it) || tree.ignores(&format!("{it}/x"))),
            ),
            (Question::FoldersHolding(digests), _) => folders_holding(tree.listing(), digests),
            (Question::StagedName(path), _) => unnumbered(tree.history.staged_name(path)),
            (Question::OutOfSight { code, source }, _) => {
                unnumbered(tree.out_of_sight.place_of(code, source))
            }
            (_, None) => Vec::new(),
            (Question::HoldingLines { digests, .. }, Some(files)) => holding_lines(files, digests),
            (Question::Resembling { words, lines, limit, .. }, Some(files)) => {
                resembling(files, words, lines, *limit)
            }
            (Question::Holding(clue), Some(files)) => {
                let holders = files.holding(clue).into_iter().map(|it| (it.path.clone(), it.size));
                holders.collect::<BTreeMap<_, _>>().into_iter().collect()
            }
            (Question::HoldingMost { clues, except, limit }, Some(files)) => {
                holding_most(files, clues, except, *limit)
            }
        };
        let has_gap = tree.revision().is_some() && self.gap().is_some();
        Answer { found, is_partial: has_gap || files.is_some_and(|files| files.is_partial) }
    }
}

/// A ranking also depends on the number of files, which says how rare a mark is.
fn bears_on(changes: &Changes, question: &Question) -> bool {
    let any = |marks: &[Mark]| marks.iter().any(|mark| changes.marks.contains(mark));
    match question {
        Question::HoldingLines { digests, .. } => {
            digests.iter().any(|it| any(&[*it, it | IN_SHORT_FILE]))
        }
        Question::Resembling { words, lines, .. } => {
            changes.has_other_size || any(words) || any(lines)
        }
        Question::Holding(clue) => any(&clue.marks),
        Question::HoldingMost { clues, .. } => {
            changes.has_other_size || clues.iter().any(|clue| any(&clue.marks))
        }
        _ => true,
    }
}

fn folders_holding(listing: &[String], digests: &[u64]) -> Vec<(String, usize)> {
    let mut counts = BTreeMap::new();
    for file in listing {
        for (end, _) in file.match_indices('/') {
            if digests.contains(&path_digest(&file[end + 1..])) {
                *counts.entry(file[..end].to_owned()).or_default() += 1;
            }
        }
    }
    counts.into_iter().filter(|(_, count)| count * 2 > digests.len()).collect()
}

fn holding_lines(files: &Files, digests: &[Mark]) -> Vec<(String, usize)> {
    let mut held = BTreeMap::<u32, Vec<Mark>>::new();
    for &digest in digests {
        files
            .with_mark(digest)
            .into_iter()
            .for_each(|file| held.entry(file).or_default().push(digest));
    }
    // In a long file, one digest in common may be chance.
    held.retain(|file, held| {
        held.len() * 2 > digests.len()
            && (BTreeSet::from_iter(&*held).len() > 1
                || files.with_mark(held[0] | IN_SHORT_FILE).contains(file))
    });
    let paths = files.numbered(held.keys().copied()).into_iter().map(|file| file.path.clone());
    paths.zip(held.values().map(Vec::len)).collect::<BTreeMap<_, _>>().into_iter().collect()
}

/// Rare words and lines count most.
fn resembling(files: &Files, words: &[Mark], lines: &[Mark], limit: usize) -> Vec<(String, usize)> {
    let weighed = words.iter().map(|it| (it, 1.0)).chain(lines.iter().map(|it| (it, LINE_WEIGHT)));
    let shares: Vec<_> = weighed
        .map(|(mark, weight)| {
            let holders = files.with_mark(*mark);
            let share = weight * ((files.count + 1) as f32 / holders.len().max(1) as f32).ln();
            (holders, share)
        })
        .collect();
    let total = f32::EPSILON + shares.iter().map(|(_, share)| share).sum::<f32>();
    best(files, shares, limit, |_, sum| sum / total >= MIN_RESEMBLANCE)
}

/// Code does not move into tests or examples, unless that is where it was.
fn holding_most(files: &Files, clues: &[Clue], except: &str, limit: usize) -> Vec<(String, usize)> {
    let shares: Vec<_> = clues
        .iter()
        .map(|clue| {
            let holders = files.with_clue(clue);
            let rarity = (1.0 + files.count as f32 / (holders.len() + 1) as f32).ln();
            (holders, rarity)
        })
        .collect();
    let was_sideline = is_sideline(except);
    best(files, shares, limit, |it, _| it.path != except && (was_sideline || !it.is_sideline))
}

fn best(
    files: &Files,
    shares: Vec<(Vec<u32>, f32)>,
    limit: usize,
    is_wanted: impl Fn(&IndexedFile, f32) -> bool,
) -> Vec<(String, usize)> {
    let best = files.best(shares, limit, |file, sum| if is_wanted(file, sum) { sum } else { 0.0 });
    unnumbered(best.iter().map(|(file, _)| &file.path))
}

fn unnumbered(paths: impl IntoIterator<Item = impl Into<String>>) -> Vec<(String, usize)> {
    paths.into_iter().map(|path| (path.into(), 0)).collect()
}
