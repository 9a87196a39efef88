//! Which files have which keys, in the working tree and at any number of commits.
//!
//! What is known of a file's content serves every commit that has that content.

use std::collections::HashSet;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use foldhash::fast::FixedState;

use super::keys::{Key, each_key};
use super::terms::{Kind, Term};
use crate::code::{Purpose, Syntax, Tree};
use crate::parallel;

/// What is read of one state of the repository, shallowest files first.
const MAX_FILES: usize = 20_000;
const MAX_BYTES: usize = 128 << 20;

/// What is larger than this, or has longer lines, was not written by hand.
pub const MAX_FILE_BYTES: usize = 1 << 20;
const MAX_MEAN_LINE_BYTES: usize = 300;

/// More JSON, YAML or TOML than this is data that a program wrote, and has any statement's words.
const MAX_SETTINGS_BYTES: usize = 64 << 10;

/// Folders of what was brought in or generated, and of forms that are prose in all but name.
const NOT_CODE: [&str; 7] =
    [".engmem", "node_modules", "vendor", "third_party", "dist", "__snapshots__", "ISSUE_TEMPLATE"];
const GENERATED: [&str; 12] = [
    ".lock",
    "lock.json",
    "lock.yaml",
    ".sum",
    ".map",
    ".min.js",
    ".snap",
    ".svg",
    ".jsonl",
    ".log",
    ".csv",
    ".patch",
];
const FOR_TESTS: [&str; 14] = [
    "test",
    "tests",
    "spec",
    "specs",
    "fixture",
    "fixtures",
    "testdata",
    "example",
    "examples",
    "sample",
    "samples",
    "playground",
    "template",
    "docs",
];

type Map<K, V> = std::collections::HashMap<K, V, FixedState>;

/// Whether a file can bear a statement out. Documents repeat claims, and outlive them.
fn is_evidence(path: &str) -> bool {
    let name = path.rsplit('/').next().unwrap_or(path);
    Syntax::of(path).purpose != Purpose::Prose
        && !["LICENSE", "NOTICE", "AUTHORS", "CHANGE", ".env"]
            .iter()
            .any(|start| name.starts_with(start))
        && !GENERATED.iter().any(|ending| name.ends_with(ending))
        && !path.split('/').any(|folder| NOT_CODE.contains(&folder))
}

/// Whether it only tries or shows the code. Workflows are often named after the tests that they run.
pub fn is_sideline(path: &str) -> bool {
    let words = path.split(|c: char| !c.is_alphanumeric()).flat_map(super::keys::parts);
    !path.starts_with('.')
        && words
            .into_iter()
            .any(|word| FOR_TESTS.iter().any(|each| each.eq_ignore_ascii_case(word)))
}

pub fn is_handwritten(text: &str) -> bool {
    text.len() <= MAX_FILE_BYTES
        && text.len()
            <= MAX_MEAN_LINE_BYTES * (memchr::memchr_iter(b'\n', text.as_bytes()).count() + 8)
}

fn is_dump(path: &str, text: &str) -> bool {
    text.len() > MAX_SETTINGS_BYTES && Syntax::of(path).purpose == Purpose::Settings
}

#[derive(Default)]
pub struct Index(Mutex<Contents>);

#[derive(Default)]
struct Contents {
    /// By the id of its content, which is empty in the working tree, and its path.
    numbers: Map<(String, String), u32>,
    files: Vec<Arc<IndexedFile>>,
    holders: Map<Key, Vec<u32>>,
    states: Map<Option<String>, Arc<State>>,
}

pub struct IndexedFile {
    pub path: String,
    /// How many different keys it has.
    pub size: usize,
    pub is_sideline: bool,
}

/// The files of the working tree or of a commit.
struct State {
    has: Vec<bool>,
    count: usize,
    is_whole: bool,
}

/// The index, for one state of the repository.
pub struct Files<'a> {
    index: &'a Index,
    state: Arc<State>,
}

impl Index {
    fn contents(&self) -> MutexGuard<'_, Contents> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Without a commit, the files of the tree itself.
    pub fn at(&self, tree: &Tree, commit: Option<&str>) -> Files<'_> {
        let commit = commit.or(tree.revision()).map(String::from);
        let known = self.contents().states.get(&commit).cloned();
        Files { index: self, state: known.unwrap_or_else(|| self.read(tree, commit)) }
    }

    fn read(&self, tree: &Tree, commit: Option<String>) -> Arc<State> {
        let listed = match &commit {
            Some(commit) => tree.checkout.ask_git(|git| git.blobs_at(commit)),
            None => Some(tree.listing().iter().map(|path| (String::new(), path.clone())).collect()),
        };
        let (mut is_whole, mut listed) = (listed.is_some(), listed.unwrap_or_default());
        listed.retain(|(_, path)| is_evidence(path));
        if listed.len() > MAX_FILES {
            listed.sort_by_cached_key(|(_, path)| (is_sideline(path), path.matches('/').count()));
            listed.truncate(MAX_FILES);
            is_whole = false;
        }
        // Others wait while the files are read on all cores: they mostly need the same ones.
        let mut contents = self.contents();
        let (unread, mut bytes) =
            (Vec::from_iter(listed.iter().filter(|file| !contents.numbers.contains_key(file))), 0);
        for batch in unread.chunks(1000) {
            if bytes > MAX_BYTES {
                is_whole = false;
                break;
            }
            let read = parallel::map(batch, |(_, path)| {
                let text = match &commit {
                    Some(commit) => tree.look_at(commit, path).file().map(|file| file.text.clone()),
                    None => tree.read_listed(path),
                };
                let (text, mut keys) = (
                    text.filter(|text| is_handwritten(text) && !is_dump(path, text))
                        .unwrap_or_default(),
                    HashSet::with_hasher(FixedState::default()),
                );
                each_key(&text, |key| keys.extend([key]));
                (text.len(), keys)
            });
            for (file, (length, keys)) in batch.iter().zip(read) {
                let (number, path) = (contents.files.len() as u32, file.1.clone());
                contents.numbers.insert((*file).clone(), number);
                contents.files.push(Arc::new(IndexedFile {
                    size: keys.len(),
                    is_sideline: is_sideline(&path),
                    path,
                }));
                keys.into_iter()
                    .for_each(|key| contents.holders.entry(key).or_default().push(number));
                bytes += length;
            }
        }
        let mut has = vec![false; contents.files.len()];
        listed
            .iter()
            .filter_map(|file| contents.numbers.get(file))
            .for_each(|&number| has[number as usize] = true);
        let state = Arc::new(State { has, count: listed.len(), is_whole });
        contents.states.insert(commit, state.clone());
        state
    }
}

impl Files<'_> {
    pub fn count(&self) -> usize {
        self.state.count
    }

    /// Whether every file was read, so that what is not found is not there.
    pub fn is_whole(&self) -> bool {
        self.state.is_whole
    }

    /// The files that may have the term, in code or in a comment.
    pub fn holding(&self, term: &Term) -> Vec<Arc<IndexedFile>> {
        let contents = self.index.contents();
        let mut lists = Vec::from_iter(
            term.keys.iter().map(|key| contents.holders.get(key).map_or(&[][..], Vec::as_slice)),
        );
        lists.sort_by_key(|list| list.len());
        let mut numbers = match (term.kind, &lists[..]) {
            (Kind::Name, [rarest, rest @ ..]) => Vec::from_iter(
                rarest
                    .iter()
                    .copied()
                    .filter(|number| rest.iter().all(|list| list.binary_search(number).is_ok())),
            ),
            _ => lists.concat(),
        };
        numbers.sort_unstable();
        numbers.dedup();
        let present = numbers
            .into_iter()
            .filter(|&number| self.state.has.get(number as usize) == Some(&true));
        present.map(|number| contents.files[number as usize].clone()).collect()
    }
}
