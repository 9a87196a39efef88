//! The repository as it is now, or as it was at any of several commits.
//!
//! A commit is known by how it differs from the tree, so all that has not changed is read only once.

use std::collections::BTreeSet;
use std::sync::{Arc, Mutex, OnceLock, PoisonError};

use super::Tracker;
use super::whole::spread;
use crate::cache::Map;
use crate::code::checkout::tree::Tree;
use crate::code::checkout::{Checkout, Entry};
use crate::code::git::snapshots::OldFile;
use crate::code::index::Files;
use crate::code::language::{SourceFile, is_evidence};
use crate::code::paths::{PathIndex, ending_in};
use crate::domain::citation::{Pin, is_within};
use crate::domain::error::Result;
use crate::domain::reference::Part;
use crate::parallel::OnceMap;

/// Some commits, and the versions of files that they had and the tree has not.
#[derive(Default)]
pub struct Snapshots {
    /// Oldest first.
    commits: Vec<String>,
    positions: Map<String, usize>,
    /// Sorted by path.
    old_files: Vec<OldFile>,
    old_paths: PathIndex,
    /// For each file that has changed, the position of the first commit that has it as the tree does.
    unchanged_since: Map<String, usize>,
    /// The same for each file of the tree's listing.
    listed_since: OnceLock<Vec<usize>>,
    /// The same for the tree's evidence, by number.
    evidence_since: OnceLock<Vec<(u32, usize)>>,
    /// The positions of the old files that are evidence, and by those the numbers of the ones that are loaded.
    old_evidence: OnceLock<Vec<usize>>,
    old_numbers: Mutex<Map<usize, u32>>,
    evidence: OnceMap<usize, Arc<Files>>,
}

#[derive(Clone, Copy)]
pub struct Snapshot<'a> {
    pub(super) tracker: &'a Tracker<'a>,
    past: Option<&'a Snapshots>,
    /// Among the commits of one [`Snapshots`], a later one has a higher position.
    pub position: usize,
}

impl Snapshots {
    /// `commits` run from old to new. If git cannot compare them, the result has none.
    pub fn read(tree: &Tree, mut commits: Vec<String>) -> Self {
        let Some(tip) = tree.commit() else { return Self::default() };
        commits.retain(|commit| commit != tip);
        commits.push(tip.to_owned());
        let is_working_tree = tree.revision().is_none();
        let read =
            tree.checkout.ask_git(|_| tree.history.objects()?.old_files(&commits, is_working_tree));
        let Some((mut old_files, unchanged_since)) = read else { return Self::default() };
        old_files.sort_by(|a, b| a.path.cmp(&b.path));
        Self {
            positions: commits.iter().cloned().zip(0..).collect(),
            old_paths: PathIndex::new(old_files.iter().map(|file| file.path.as_str())),
            commits,
            old_files,
            unchanged_since,
            ..Self::default()
        }
    }

    /// How many files differ from the tree's at any of its commits.
    pub fn files_named(&self) -> usize {
        self.unchanged_since.len()
    }

    pub fn at<'a>(&'a self, tracker: &'a Tracker<'a>, commit: &str) -> Option<Snapshot<'a>> {
        Some(Snapshot { tracker, past: Some(self), position: *self.positions.get(commit)? })
    }

    /// The position of the first commit that has this file of the tree as it is.
    fn since(&self, tree: &Tree, path: &str) -> usize {
        let never_changed = || if tree.tracks(path) { 0 } else { usize::MAX };
        self.unchanged_since.get(path).copied().unwrap_or_else(never_changed)
    }

    fn old_version(&self, path: &str, position: usize) -> Option<&OldFile> {
        let first = self.old_files.partition_point(|file| file.path.as_str() < path);
        let mut versions = self.old_files[first..].iter().take_while(|file| file.path == path);
        versions.find(|file| file.snapshots.contains(&position))
    }

    fn evidence_at(&self, tracker: &Tracker, position: usize) -> Files {
        let tree = &tracker.tree;
        let shelf = tracker.index.evidence(tree);
        let today = self.evidence_since.get_or_init(|| {
            let numbers = shelf.numbers(tree).into_iter();
            numbers.map(|(path, number)| (number, self.since(tree, path))).collect()
        });
        let old = self.numbers_of(tracker, |file| file.snapshots.contains(&position));
        let unchanged = today.iter().filter(|(_, since)| *since <= position);
        shelf.files(tree).with_only(unchanged.map(|(number, _)| Some(*number)).chain(old))
    }

    /// Loads the wanted old files that are evidence.
    fn numbers_of(
        &self,
        tracker: &Tracker,
        is_wanted: impl Fn(&OldFile) -> bool,
    ) -> Vec<Option<u32>> {
        let (tree, files) = (&tracker.tree, &self.old_files);
        let list = || (0..files.len()).filter(|at| is_evidence(&files[*at].path)).collect();
        let wanted =
            self.old_evidence.get_or_init(list).iter().filter(|at| is_wanted(&files[**at]));
        let wanted: Vec<_> = wanted.collect();
        let shelf = tracker.index.evidence(tree);
        // It stays locked while they are read, since other threads mostly want the same ones.
        let mut known = self.old_numbers.lock().unwrap_or_else(PoisonError::into_inner);
        let new: Vec<_> =
            wanted.iter().rev().map(|at| **at).filter(|at| !known.contains_key(at)).collect();
        let blobs: Vec<_> = new.iter().map(|at| (&files[*at].path, &files[*at].blob)).collect();
        let numbers = new.into_iter().zip(shelf.add_blobs(tree, &blobs));
        known.extend(numbers.filter_map(|(at, number)| Some((at, number?))));
        wanted.into_iter().map(|at| known.get(at).copied()).collect()
    }
}

impl<'a> Snapshot<'a> {
    /// The tree that the tracker looks at, with its untracked files.
    pub fn present(tracker: &'a Tracker<'a>) -> Self {
        Self { tracker, past: None, position: usize::MAX }
    }

    pub fn is_present(self) -> bool {
        self.past.is_none()
    }

    pub fn checkout(self) -> &'a Checkout {
        self.tracker.checkout()
    }

    /// The commit that it is, or that is checked out.
    pub fn commit(self) -> Option<&'a str> {
        self.past.map(|past| past.commits[self.position].as_str()).or(self.tracker.tree.commit())
    }

    /// What is barred today, as an ignored file is, is barred at any time.
    pub fn look(self, path: &str) -> Entry {
        let tree = &self.tracker.tree;
        let Some(past) = self.past else { return tree.look(path) };
        match (past.old_version(path, self.position), tree.look(path)) {
            (_, barred @ Entry::Barred(_)) => barred,
            (Some(old), _) => tree.history.blob(path, &old.blob),
            (None, file @ Entry::Text(_)) if past.since(tree, path) <= self.position => file,
            (None, _) => tree.look_at(&past.commits[self.position], path),
        }
    }

    pub fn file(self, path: &str) -> Option<Arc<SourceFile>> {
        self.look(path).file().cloned()
    }

    /// Whether a file may be other than the tree has it, or be in only one of them.
    pub fn differs(self, path: &str) -> bool {
        self.past.is_some_and(|past| past.since(&self.tracker.tree, path) > self.position)
    }

    /// Whether it has a version of a file that the tree has not. That reads nothing.
    pub fn had_other(self, path: &str) -> bool {
        self.past.is_some_and(|past| past.old_version(path, self.position).is_some())
    }

    /// The versions that the commits which were read with this one had and the tree has not, by path and from old to new.
    pub fn old_files(self) -> &'a [OldFile] {
        self.past.map_or(&[], |past| &past.old_files)
    }

    /// Loads the evidence of all those commits, file by file. That is quicker than commit by commit.
    pub fn load_all_evidence(self) {
        self.past.inspect(|past| drop(past.numbers_of(self.tracker, |_| true)));
    }

    /// All files that may differ, sorted.
    pub fn differing(self) -> Vec<&'a str> {
        let known = self.past.iter().flat_map(|past| past.unchanged_since.keys());
        let paths = known.chain(self.tracker.tree.listing()).map(String::as_str);
        paths.filter(|path| self.differs(path)).collect::<BTreeSet<_>>().into_iter().collect()
    }

    /// Whether git has this file or folder. Outside git nothing shows what is shared, so it has none.
    pub fn tracks(self, path: &str) -> bool {
        self.past.is_some() || self.checkout().git().is_ok() && self.tracker.tree.tracks(path)
    }

    /// Whether git has this file in the clear.
    pub fn shares(self, path: &str) -> bool {
        self.tracks(path) && !self.tracker.tree.filters.apply_to(path)
    }

    /// The files and folders whose paths end in `tail`, sorted.
    pub fn ending_in(self, tail: &str) -> Vec<String> {
        let places: BTreeSet<_> =
            self.files_near(tail).filter_map(|it| ending_in(it, tail)).collect();
        places.into_iter().map(String::from).collect()
    }

    /// False if no path ends in `tail`, in the tree or at any commit that was read with this one.
    pub fn may_ever_have(self, tail: &str) -> bool {
        let old = self.past.iter().flat_map(|it| it.old_paths.candidates(tail));
        old.chain(self.tracker.tree.positions_near(tail)).next().is_some()
    }

    /// The files below a folder, sorted.
    pub fn inside(self, folder: &str) -> Vec<String> {
        let files: BTreeSet<_> =
            self.files_near(folder).filter(|it| is_within(it, folder)).collect();
        files.into_iter().map(String::from).collect()
    }

    /// Its files that have the last name of `tail` in their paths, and perhaps others.
    fn files_near(self, tail: &str) -> impl Iterator<Item = &'a str> {
        let tree = &self.tracker.tree;
        let listing = tree.listing();
        let since = self.past.map(|past| {
            let list = || listing.iter().map(|path| past.since(tree, path)).collect();
            past.listed_since.get_or_init(list)
        });
        let was_there = move |at: &usize| since.is_none_or(|since| since[*at] <= self.position);
        let old =
            self.past.map(|past| past.old_paths.candidates(tail).map(|at| &past.old_files[at]));
        let old = old.into_iter().flatten().filter(move |it| it.snapshots.contains(&self.position));
        let kept = tree.positions_near(tail).filter(was_there).map(|at| listing[at].as_str());
        kept.chain(old.map(|file| file.path.as_str()))
    }

    /// The files that can bear a sentence out.
    pub fn evidence(self) -> Arc<Files> {
        let Self { tracker, position, .. } = self;
        match self.past {
            Some(past) => {
                past.evidence.get_or_init(&position, || past.evidence_at(tracker, position).into())
            }
            None => tracker.index.evidence(&tracker.tree).files(&tracker.tree).clone(),
        }
    }

    /// Pins part of what stood at a path.
    pub fn pin(self, path: &str, part: &Part, snippet: Option<&str>) -> Result<Pin> {
        if self.is_present() {
            return self.tracker.pin_at(path, part, snippet);
        }
        let mut pin = self.tracker.pin_entry(path, self.look(path), part, snippet)?;
        if pin.is_folder {
            let inside =
                self.files_near(path).filter_map(|it| it.strip_prefix(path)?.strip_prefix('/'));
            pin.sample = spread(inside.collect::<BTreeSet<_>>().into_iter().collect());
        }
        Ok(Pin { commit: self.commit().map(String::from), copies_unknown: true, ..pin })
    }
}
