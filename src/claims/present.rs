//! The working tree, and which of the things that claims name it plainly has.

use std::collections::BTreeSet;
use std::fs::File;
use std::io;
use std::sync::{Arc, Mutex, PoisonError};

use super::mention::Mention;
use super::names::Search;
use super::paths::{PathIndex, joined, tail_of};
use super::runners::Task;
use super::subjects::{Reach, Thing};
use super::versions::{self, Version};
use crate::cache::Map;
use crate::code::{Checkout, Entry, SourceFile, Tree, is_evidence, is_sideline};
use crate::parallel;

/// What is larger than this was not written by hand.
pub const MAX_FILE_BYTES: u64 = 1 << 20;

/// The first so many files settle most names, which makes the search of the rest quicker.
const FIRST_ROUND: usize = 200;

pub struct Present<'a> {
    pub tree: Tree<'a>,
    pub index: PathIndex<'a>,
    listing: &'a [String],
    /// The files that can bear a claim out, with tests and examples last.
    evidence: Vec<&'a str>,
    /// Each with the path of its manifest.
    pub versions: Vec<(&'a str, Version)>,
    manifests: parallel::OnceMap<&'static str, Arc<[Arc<SourceFile>]>>,
    /// The files that a search was not allowed to read.
    pub denied: Mutex<BTreeSet<String>>,
}

impl<'a> Present<'a> {
    pub fn of(checkout: &'a Checkout, listing: &'a [String]) -> Self {
        let (tree, paths) = (Tree::new(checkout, None), listing.iter().map(String::as_str));
        let mut evidence: Vec<_> = paths.clone().filter(|path| is_evidence(path)).collect();
        evidence.sort_by_cached_key(|path| is_sideline(path));
        let versions_in = |path: &'a str| {
            let file = tree.listed_file(path);
            let found =
                file.map(|file| versions::in_manifest(path, &file.text)).unwrap_or_default();
            found.into_iter().map(move |version| (path, version))
        };
        let manifests = paths.clone().filter(|path| versions::is_manifest(path));
        let versions = manifests.flat_map(versions_in).collect();
        Self {
            index: PathIndex::of(paths),
            tree,
            listing,
            evidence,
            versions,
            manifests: Default::default(),
            denied: Mutex::default(),
        }
    }

    /// Keeps the mentions that only history can settle.
    pub fn retain_doubts(&self, mentions: &mut Vec<Mention>) {
        mentions.retain(|mention| !self.has(mention));
        let is_name = |mention: &&Mention| matches!(mention.subject.thing, Thing::Name);
        let mut names: Vec<_> =
            mentions.iter().filter(is_name).map(|it| it.subject.words.as_str()).collect();
        names.sort_unstable();
        names.dedup();
        let absent = self.absent(&names);
        let absent: Map<_, _> = absent.into_iter().map(|at| (names[at].to_owned(), ())).collect();
        mentions
            .retain(|mention| !is_name(&mention) || absent.contains_key(&mention.subject.words));
    }

    /// As far as can be told without searching the code.
    fn has(&self, mention: &Mention) -> bool {
        let words = &mention.subject.words;
        match &mention.subject.thing {
            Thing::Path(path, reach) => {
                let is_bare = *reach == Reach::Anywhere && !tail_of(path).contains('/');
                let places = mention.places(path, *reach);
                places.iter().any(|place| place.is_empty() || self.index.at(place).next().is_some())
                    || is_bare && self.index.ending_in(tail_of(path)).next().is_some()
            }
            Thing::Task(task) => {
                let as_file = task.name.replace(':', "/");
                let folders = mention.folders();
                self.declaring(task).iter().any(|path| task.is_run_from(path, &folders))
                    || self.index.ending_in(&as_file).any(|(_, path)| path.contains("tasks/"))
            }
            Thing::Name => self.index.ending_in(words).next().is_some(),
            Thing::FlagOf(script) => self.script(mention, script).is_none_or(|file| {
                Search::new(&[words], [0]).find(file.text.as_bytes()).next().is_some()
            }),
            Thing::Version(stated) => self.versions.iter().all(|(_, it)| it.tool != stated.tool),
            Thing::Values(_) => false,
        }
    }

    /// Whether git was told to leave it alone, or has not put it on disk. It may well be there for others.
    pub fn cannot_see(&self, path: &str) -> bool {
        self.tree.ignores(path)
            || self.tree.ignores(&format!("{path}/x"))
            || !matches!(self.tree.look(path), Entry::Absent)
    }

    pub fn lists(&self, path: &str) -> bool {
        self.listing.binary_search_by(|listed| listed.as_str().cmp(path)).is_ok()
    }

    pub fn text(&self, listed: &str) -> Option<String> {
        String::from_utf8(self.tree.checkout.bytes_of_listed(listed, MAX_FILE_BYTES)?).ok()
    }

    pub fn script(&self, mention: &Mention, path: &str) -> Option<Arc<SourceFile>> {
        let places = mention.folders().into_iter().filter_map(|folder| joined(&folder, path));
        places.filter(|place| self.lists(place)).find_map(|place| self.tree.file(&place))
    }

    /// Every file from which the task's runner reads tasks.
    pub fn manifests(&self, task: &Task) -> Arc<[Arc<SourceFile>]> {
        self.manifests.get_or_init(&task.runner.manifests, || {
            let paths = self.listing.iter().filter(|path| task.runner.reads(path));
            paths.filter_map(|path| self.tree.listed_file(path).map(Arc::new)).collect()
        })
    }

    /// The paths of the manifests through which the task can be run.
    pub fn declaring(&self, task: &Task) -> Vec<String> {
        let (runner, manifests) = (task.runner, self.manifests(task));
        let offers = |file: &&Arc<SourceFile>| {
            runner.declares(&file.text, &task.name) || runner.may_provide(&file.text, &task.name)
        };
        manifests.iter().filter(offers).map(|file| file.path.clone()).collect()
    }

    /// The positions of the names that no code has.
    fn absent(&self, names: &[&str]) -> Vec<usize> {
        let (mut wanted, mut rest, mut round) =
            ((0..names.len()).collect::<Vec<_>>(), &self.evidence[..], FIRST_ROUND);
        while !wanted.is_empty() && !rest.is_empty() {
            let (files, later) = rest.split_at(round.min(rest.len()));
            let search = Search::new(names, wanted.iter().copied());
            let mut is_found = vec![false; names.len()];
            let found = self.each_of(files, |_, bytes| {
                search.find(bytes).map(|it| it.name).collect::<Vec<_>>()
            });
            for name in found {
                is_found[name] = true;
            }
            wanted.retain(|name| !is_found[*name]);
            (rest, round) = (later, round * 8);
        }
        wanted
    }

    /// What `work` finds in all the code.
    pub fn sweep<T: Send>(&self, work: impl Fn(&str, &[u8]) -> Vec<T> + Sync) -> Vec<T> {
        self.each_of(&self.evidence, work)
    }

    fn each_of<T: Send>(
        &self,
        files: &[&str],
        work: impl Fn(&str, &[u8]) -> Vec<T> + Sync,
    ) -> Vec<T> {
        let read = |path: &&str| {
            let bytes = self.tree.checkout.bytes_of_listed(path, MAX_FILE_BYTES);
            let is_denied = |cause: io::Error| cause.kind() == io::ErrorKind::PermissionDenied;
            if bytes.is_none()
                && File::open(self.tree.checkout.root().join(path)).is_err_and(is_denied)
            {
                self.denied.lock().unwrap_or_else(PoisonError::into_inner).insert((*path).into());
            }
            bytes.map(|bytes| work(path, &bytes)).unwrap_or_default()
        };
        parallel::map(files, read).into_iter().flatten().collect()
    }
}
