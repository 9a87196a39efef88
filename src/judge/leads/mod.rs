//! Leads: the changes that may bear on a sentence, where no rule can tell whether they do.
//!
//! A stretch of change is a lead if it has enough of the sentence's rarer words, or stands close to
//! the code that the sentence rests on. The larger the change, the more of either is chance.

mod anchor;
mod lead;
mod moves;
mod piece;
mod terms;

use std::collections::{BTreeSet, HashMap, HashSet};
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, OnceLock};

use itertools::Itertools;

use super::Judge;
use super::assertion::Assertion;
use super::mention::Mention;
use crate::code::keys::{Key, is_in_name};
use crate::code::{Clue, Snapshot, is_evidence};
use crate::parallel::{self, OnceMap};
pub use anchor::Anchor;
use anchor::{Surroundings, functions_of};
pub use lead::Lead;
use moves::moves_among;
use piece::{Keys, Piece};
use terms::Terms;

/// What a stretch must score in a change of no size, and how much more for each e-fold of files.
const BAR: f32 = 5.85;
const BAR_FOR_SIZE: f32 = 0.9;

/// What is written for those who work on the code is more often about it than a manual is.
const FOR_CONTRIBUTORS: f32 = 1.5;

/// What counts more again: the files that are read first, and a memory.
const READ_FIRST: f32 = 1.3;

/// What the best other stretch adds to one. Two that have a sentence's words are less likely chance.
const SECOND: f32 = 0.5;

/// The subjects of more commits than these are about everything.
const MAX_SUBJECTS: usize = 10;

/// What a memory gains, and what more if the rules can check nothing in it.
const MEMORY: f32 = 0.4;
const UNCHECKED: f32 = 1.5;

/// A change of up to so many files is read whole. Of a larger one, each sentence picks a few.
const MAX_FILES_READ: usize = 300;
const FILES_PICKED: usize = 8;

/// A name that more files have leads nowhere in particular.
const MAX_FILES_WITH_A_NAME: usize = 6;

const MAX_LEADS: usize = 8;

/// Past so many bytes of code, what has been compared is dropped.
const MAX_KEPT_BYTES: usize = 16 << 20;

/// The changes since any number of commits, each file of which is compared once.
pub struct Changes<'a> {
    judge: &'a Judge<'a>,
    /// The files to keep to, if not all.
    only: Option<&'a [String]>,
    /// By the earlier commit.
    extents: OnceMap<String, Arc<Extent>>,
    pieces: OnceMap<(String, String), Arc<Vec<Arc<Piece>>>>,
    kept_bytes: AtomicUsize,
    /// How many of today's files have a term.
    holders: OnceMap<Clue, usize>,
}

/// All that has changed since one commit.
#[derive(Default)]
struct Extent {
    /// Sorted. A file that has moved is there by its old path.
    paths: Vec<String>,
    /// By each new path, the old one.
    moves: HashMap<String, String>,
    /// The keys of what its commits are called, if those are few.
    subjects: OnceLock<Keys>,
    whole: OnceLock<Whole>,
}

/// A change that is small enough to be read whole.
struct Whole {
    pieces: Vec<Arc<Piece>>,
    /// The positions of the pieces that have each key.
    by_key: HashMap<Key, Vec<usize>>,
    /// The names of the functions that it changes.
    functions: OnceLock<HashSet<String>>,
}

impl<'a> Changes<'a> {
    pub fn new(judge: &'a Judge<'a>, only: Option<&'a [String]>) -> Self {
        let (extents, pieces, holders) = Default::default();
        Self { judge, only, extents, pieces, holders, kept_bytes: AtomicUsize::new(0) }
    }

    /// For a sentence of a document, the likeliest first.
    pub fn leads(&self, then: Snapshot, assertion: &Assertion, anchors: &[Anchor]) -> Vec<Lead> {
        self.leads_with(then, assertion, anchors, 0.0)
    }

    /// The same for a memory. `is_unknown` if that is its outlook.
    pub fn leads_of_memory(
        &self,
        then: Snapshot,
        assertion: &Assertion,
        anchors: &[Anchor],
        is_unknown: bool,
    ) -> Vec<Lead> {
        self.leads_with(
            then,
            assertion,
            anchors,
            if is_unknown { MEMORY + UNCHECKED } else { MEMORY },
        )
    }

    /// Every stretch of a change that is small enough to be read whole, but for those of tests.
    pub fn all(&self, then: Snapshot) -> Vec<Lead> {
        let extent = self.extent(then);
        let pieces = self.whole(then, &extent).into_iter().flat_map(|whole| &whole.pieces);
        pieces.filter(|piece| !piece.is_sideline).map(|piece| Lead::new(piece, then, 0.0)).collect()
    }

    /// False if it makes no difference to a statement's leads that it rests on code in this file.
    /// Placing that code means parsing the file.
    pub fn may_be_near(&self, then: Snapshot, path: &str, statement: &str) -> bool {
        let extent = self.extent(then);
        let Some(Whole { pieces, functions, .. }) = self.whole(then, &extent) else { return true };
        let names = || pieces.iter().flat_map(|it| functions_of(it)).map(String::from).collect();
        let names = functions.get_or_init(names);
        let has_one = |text: &str| text.split(|c| !is_in_name(c)).any(|it| names.contains(it));
        then.differs(path)
            || names.iter().any(|name| statement.contains(name))
            || self.judge.tracker.tree.file(path).is_some_and(|file| has_one(&file.text))
    }

    /// For between two documents, or two batches of memories.
    pub fn forget_if_large(&self) {
        if self.kept_bytes.load(Ordering::Relaxed) > MAX_KEPT_BYTES {
            self.kept_bytes.store(0, Ordering::Relaxed);
            self.pieces.retain(|_| false);
            // One change is needed again by the next document.
            let count = AtomicUsize::new(0);
            self.extents.retain(|_| count.fetch_add(1, Ordering::Relaxed) == 0);
        }
    }

    fn leads_with(
        &self,
        then: Snapshot,
        assertion: &Assertion,
        anchors: &[Anchor],
        head_start: f32,
    ) -> Vec<Lead> {
        let extent = self.extent(then);
        if extent.paths.is_empty() {
            return Vec::new();
        }
        let subjects = self.subjects(then, &extent);
        // Most sentences share no word with a small change, and weighing their words takes long.
        let is_apart = |whole: &Whole| {
            Terms::new(assertion, |_| 1.0, subjects)
                .keys()
                .all(|it| !whole.by_key.contains_key(&it))
        };
        if anchors.is_empty() && self.whole(then, &extent).is_some_and(is_apart) {
            return Vec::new();
        }
        let terms = Terms::new(assertion, |it| self.rarity(it), subjects);
        let surroundings = Surroundings::new(&self.judge.tracker.tree, anchors, extent.paths.len());
        let scored = |piece: Arc<Piece>| {
            let (words, nearness) = (terms.score(&piece), surroundings.nearness(&piece, assertion));
            let words = if nearness > 0.0 { words } else { piece.worth() * words };
            (piece, words, nearness + if words > 0.0 { head_start } else { 0.0 })
        };
        let candidates = self.candidates(then, &extent, &terms, &surroundings).into_iter();
        let scored: Vec<_> = candidates.map(scored).sorted_by(|a, b| b.1.total_cmp(&a.1)).collect();
        let bar = BAR + BAR_FOR_SIZE * (1.0 + extent.paths.len() as f32).ln();
        let lead = |(at, (piece, words, gain)): (usize, &(Arc<Piece>, f32, f32))| {
            let other = scored.get(usize::from(at == 0)).map_or(0.0, |other| other.1.min(*words));
            let score = worth_of(assertion) * (words + SECOND * other + gain) - bar;
            // What a sign or a broken citation points to is shown in any case.
            let score = if surroundings.points_to(piece) { score.max(0.0) + words } else { score };
            (score >= 0.0).then(|| Lead::new(piece, then, score))
        };
        let mut leads: Vec<_> = scored.iter().enumerate().filter_map(lead).collect();
        leads.sort_by(|a, b| b.score.total_cmp(&a.score));
        leads.truncate(MAX_LEADS);
        leads
    }

    fn subjects<'e>(&self, then: Snapshot, extent: &'e Extent) -> &'e Keys {
        extent.subjects.get_or_init(|| {
            let history = &self.judge.tracker.tree.history;
            let commits = then.commit().map(|commit| history.lineage_since(commit));
            let commits = commits.filter(|commits| commits.len() <= MAX_SUBJECTS);
            Keys::of(commits.into_iter().flatten().map(|commit| commit.subject()))
        })
    }

    /// The pieces that are worth scoring, in the order of their files and lines.
    fn candidates(
        &self,
        then: Snapshot,
        extent: &Extent,
        terms: &Terms,
        surroundings: &Surroundings,
    ) -> Vec<Arc<Piece>> {
        if let Some(Whole { pieces, by_key, .. }) = self.whole(then, extent) {
            if surroundings.paths().next().is_some() {
                return pieces.clone();
            }
            let with_a_term = terms.keys().filter_map(|key| by_key.get(&key)).flatten();
            return with_a_term.sorted().dedup().map(|at| pieces[*at].clone()).collect();
        }
        let files = Snapshot::present(&self.judge.tracker).evidence();
        let shares =
            terms.each().map(|(mention, weight)| (files.with_clue(&mention.clue()), weight));
        let likely = files.best(shares.collect(), FILES_PICKED, |file, sum| {
            // A large file has many of any sentence's words.
            let is_wanted = !file.is_sideline && then.differs(&file.path);
            if is_wanted { sum / (1.0 + 0.15 * (1.0 + file.size as f32 / 200.0).ln()) } else { 0.0 }
        });
        let names = surroundings.used.iter().map(|name| Mention::name(name).clue());
        let rare = names.filter(|clue| self.holders(clue) <= MAX_FILES_WITH_A_NAME);
        let used = rare.flat_map(|clue| files.holding(&clue)).filter(|file| !file.is_sideline);
        let found = likely.into_iter().map(|(file, _)| file).chain(used).map(|it| it.path.clone());
        let paths: BTreeSet<_> = found
            .chain(surroundings.paths().map(String::from))
            .map(|path| extent.moves.get(&path).cloned().unwrap_or(path))
            .filter(|path| extent.paths.binary_search(path).is_ok())
            .collect();
        paths.iter().flat_map(|path| self.pieces(then, extent, path).to_vec()).collect()
    }

    fn extent(&self, then: Snapshot) -> Arc<Extent> {
        let Some(commit) = then.commit().filter(|_| !then.is_present()) else {
            return Arc::default();
        };
        self.extents.get_or_init(&commit.to_owned(), || {
            let is_wanted = |path: &&str| {
                is_evidence(path) && self.only.is_none_or(|only| only.iter().any(|it| it == path))
            };
            let mut paths: Vec<_> = then.differing().into_iter().filter(is_wanted).collect();
            let moves = moves_among(&self.judge.tracker, then, &paths);
            paths.retain(|path| !moves.contains_key(*path));
            let paths = paths.into_iter().map(String::from).collect();
            Arc::new(Extent { paths, moves, ..Extent::default() })
        })
    }

    fn whole<'e>(&self, then: Snapshot, extent: &'e Extent) -> Option<&'e Whole> {
        let read = || {
            let each = parallel::map(&extent.paths, |path| self.pieces(then, extent, path));
            let pieces: Vec<_> = each.iter().flat_map(|pieces| pieces.iter().cloned()).collect();
            let keys =
                pieces.iter().enumerate().flat_map(|(at, it)| it.keys().map(move |key| (key, at)));
            let by_key = keys.into_group_map();
            Whole { pieces, by_key, functions: OnceLock::new() }
        };
        (extent.paths.len() <= MAX_FILES_READ).then(|| extent.whole.get_or_init(read))
    }

    fn pieces(&self, then: Snapshot, extent: &Extent, path: &str) -> Arc<Vec<Arc<Piece>>> {
        let commit = then.commit().unwrap_or_default().to_owned();
        self.pieces.get_or_init(&(commit, path.to_owned()), || {
            let new = extent.moves.iter().filter(|(_, old)| *old == path).map(|(new, _)| new).min();
            let pieces =
                Piece::all_of(then, &self.judge.tracker.tree, path, new.map_or(path, |it| it));
            let bytes = pieces
                .first()
                .map_or(0, |it| it.difference.old.text.len() + it.difference.new.text.len());
            self.kept_bytes.fetch_add(bytes, Ordering::Relaxed);
            Arc::new(pieces)
        })
    }

    fn holders(&self, clue: &Clue) -> usize {
        let count = || Snapshot::present(&self.judge.tracker).evidence().with_clue(clue).len();
        self.holders.get_or_init(clue, count)
    }

    /// About 1 for a term that one file has, and 0 for one that all of many have.
    fn rarity(&self, mention: &Mention) -> f32 {
        let files = (Snapshot::present(&self.judge.tracker).evidence().count + 21) as f32;
        (files / (self.holders(&mention.clue()).max(1) + 1) as f32).ln() / (files / 2.0).ln()
    }
}

fn worth_of(assertion: &Assertion) -> f32 {
    let is_readme = assertion.document.as_deref() == Some("README.md");
    let for_contributors =
        if assertion.is_for_contributors() || is_readme { FOR_CONTRIBUTORS } else { 1.0 };
    if assertion.is_read_first() { READ_FIRST * for_contributors } else { for_contributors }
}
