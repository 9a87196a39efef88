//! What a tree's history says: old files, renames, and which paths some commits have touched.

use std::collections::HashMap;
use std::sync::{Arc, Mutex, OnceLock, PoisonError};
use std::time::Instant;

use serde::Serialize;
use serde::de::DeserializeOwned;

use super::{Checkout, Entry, MAX_FILE_BYTES, entry_of};
use crate::cache::{Key, Map};
use crate::code::git::error::{GitError, GitResult};
use crate::code::git::objects::{Object, Objects};
use crate::code::git::renames::Removals;
use crate::code::git::{Ancestor, Git};
use crate::code::language::SourceFile;
use crate::code::trace::{self, Fact};
use crate::domain::citation::is_within;
use crate::parallel::OnceMap;

/// So many commits are read by one run of git.
const COMMITS_AT_A_TIME: usize = 250;

/// What one look at a tree has learned of its history.
pub struct History<'a> {
    checkout: &'a Checkout,
    /// None for the working tree.
    pub(super) revision: Option<String>,
    pub(super) deadline: Option<Instant>,
    pub(super) tip: Arc<OnceLock<Option<String>>>,
    /// Those that no thread is using.
    objects: Mutex<Vec<Objects>>,
    gap: OnceLock<GitError>,
    identity: OnceLock<Key>,
    has_commit: OnceMap<String, bool>,
    staged: OnceLock<Removals>,
    removals: ByCommit<Removals>,
    touched: ByCommit<Vec<String>>,
    removals_since: OnceMap<String, Arc<[Arc<Removals>]>>,
    touched_since: OnceMap<String, Option<Arc<[String]>>>,
}

type ReadCommits<T> = fn(&Git, &[&String]) -> GitResult<HashMap<String, T>>;

/// Something that is slow to find out about a commit, and never changes.
struct ByCommit<T> {
    /// For the cache.
    name: &'static str,
    read: ReadCommits<T>,
    /// It stays locked while git runs, since other threads mostly want the same commits.
    known: Mutex<Map<String, Arc<T>>>,
}

impl<T: Default + Serialize + DeserializeOwned> ByCommit<T> {
    fn new(name: &'static str, read: ReadCommits<T>) -> Self {
        Self { name, read, known: Mutex::default() }
    }

    /// None if git fails or time runs out.
    fn of(&self, commits: &[&String], history: &History) -> Option<Vec<Arc<T>>> {
        let (git, cache) = (history.checkout.git().ok()?, history.checkout.cache());
        let key = |commit: &String| Key::quick((self.name, history.identity(), commit));
        let mut known = self.known.lock().unwrap_or_else(PoisonError::into_inner);
        let mut unread = Vec::new();
        for &commit in commits {
            if !known.contains_key(commit) {
                match cache.get(key(commit)) {
                    Some(kept) => drop(known.insert(commit.clone(), Arc::new(kept))),
                    None => unread.push(commit),
                }
            }
        }
        for batch in unread.chunks(COMMITS_AT_A_TIME).take_while(|_| !history.is_late()) {
            let mut read = git.tolerate((self.read)(git, batch))?;
            for &commit in batch {
                let found = read.remove(commit).unwrap_or_default();
                cache.put(key(commit), &found);
                known.insert(commit.clone(), Arc::new(found));
            }
        }
        commits.iter().map(|commit| known.get(*commit).cloned()).collect()
    }
}

impl<'a> History<'a> {
    pub fn new(checkout: &'a Checkout, revision: Option<String>) -> Self {
        Self {
            checkout,
            revision,
            deadline: None,
            tip: Arc::default(),
            objects: Mutex::default(),
            gap: OnceLock::new(),
            identity: OnceLock::new(),
            has_commit: OnceMap::default(),
            staged: OnceLock::new(),
            removals: ByCommit::new("removals", Git::removals_in),
            touched: ByCommit::new("touched", Git::touched_in),
            removals_since: OnceMap::default(),
            touched_since: OnceMap::default(),
        }
    }

    pub(super) fn is_late(&self) -> bool {
        self.deadline.is_some_and(|deadline| Instant::now() >= deadline)
    }

    pub(super) fn tip(&self) -> Option<&str> {
        self.tip.get_or_init(|| self.revision.clone().or_else(|| self.checkout.head())).as_deref()
    }

    /// Tells this checkout from others, and from itself once it has fetched history that it lacked.
    pub fn identity(&self) -> Key {
        *self.identity.get_or_init(|| {
            Key::quick((self.checkout.root(), self.checkout.git().ok().map(Git::depth)))
        })
    }

    pub(super) fn look_at(&self, commit: &str, path: &str) -> Entry {
        let inside = if path == "." { "" } else { path };
        match self.in_commit(commit, |objects| objects.read(commit, inside, MAX_FILE_BYTES + 1)) {
            Ok(Object::File(bytes)) => entry_of(path, &bytes),
            Ok(Object::Folder) => Entry::Folder,
            Ok(Object::Absent) => Entry::Absent,
            Err(error) => Entry::Barred(error.to_string()),
        }
    }

    /// The text file that is staged at `path`.
    pub(super) fn staged_file(&self, path: &str) -> Option<Arc<SourceFile>> {
        let read = |_: &Git| self.with_objects(|objects| objects.staged(path, MAX_FILE_BYTES + 1));
        entry_of(path, &self.checkout.ask_git(read)??).file().cloned()
    }

    /// Empty for a file that is no text, and None for one that cannot be read.
    pub fn text_at(&self, commit: &str, path: &str) -> Option<String> {
        match self.look_at(commit, path) {
            Entry::Opaque(_) => Some(String::new()),
            entry => entry.into_file().map(|file| file.text),
        }
    }

    pub fn files_at(&self, commit: &str) -> Option<Vec<String>> {
        self.in_commit(commit, |_| self.checkout.git()?.files_at(commit)).ok()
    }

    /// Each regular file of a commit, as its content's id and its path.
    pub fn blobs_at(&self, commit: &str) -> Option<Vec<(String, String)>> {
        self.in_commit(commit, |_| self.checkout.git()?.blobs_at(commit)).ok()
    }

    pub fn has_commit(&self, commit: &str) -> bool {
        let ask = || self.in_commit(commit, |objects| objects.has_commit(commit)).unwrap_or(false);
        let is_here = self.has_commit.get_or_init(&commit.to_owned(), ask);
        if !is_here {
            trace::note(|| Fact::NoCommit(commit.to_owned()));
        }
        is_here
    }

    fn with_objects<T>(&self, read: impl FnOnce(&mut Objects) -> GitResult<T>) -> GitResult<T> {
        let git = self.checkout.git()?;
        let idle = || self.objects.lock().unwrap_or_else(PoisonError::into_inner);
        let spare = idle().pop();
        let mut objects = spare.unwrap_or_else(|| Objects::new(git));
        let answer = read(&mut objects);
        idle().push(objects);
        answer
    }

    fn in_commit<T>(
        &self,
        commit: &str,
        read: impl FnOnce(&mut Objects) -> GitResult<T>,
    ) -> GitResult<T> {
        let git = self.checkout.git()?;
        let answer = self.with_objects(read);
        match &answer {
            Ok(_) => {}
            // A shallow clone, or a squash, leaves many pins without their commit.
            Err(GitError::NoSuchCommit(_)) => trace::note(|| Fact::NoCommit(commit.to_owned())),
            Err(error) => {
                git.tolerate::<()>(Err(error.clone()));
                if self.revision.as_deref().is_none_or(|own| own == commit) {
                    self.gap.get_or_init(|| error.clone());
                }
            }
        }
        answer
    }

    /// Why something could not be read: of this tree's commit, or for the working tree, of any.
    pub fn gap(&self) -> Option<&GitError> {
        self.gap.get()
    }

    /// Notes that the work in hand depends on which commits have touched this path.
    pub fn rely_on(&self, path: &str) {
        trace::note(|| Fact::History { path: path.to_owned(), head: self.tip().map(String::from) });
    }

    /// Whether moving from the commit `earlier` to this one has neither added nor dropped a commit that touches `path`.
    pub fn is_same_since(&self, path: &str, earlier: &str) -> bool {
        let touched = self.touched_since.get_or_init(&earlier.to_owned(), || {
            // The earlier commit may well be gone, which is no failure.
            let touched = self.checkout.git().ok()?.touched_apart(earlier, self.tip()?).ok()??;
            Some(touched.into())
        });
        touched.is_some_and(|touched| !touched.iter().any(|file| is_within(file, path)))
    }

    /// The name that git has staged for a file of the checked-out commit.
    pub fn staged_name(&self, path: &str) -> Option<&str> {
        let read = || self.checkout.ask_git(Git::staged_removals).unwrap_or_default();
        self.staged.get_or_init(read).get(path)?.as_deref()
    }

    /// The name that the last commit since `commit` to remove `path` gave it, if it gave it one.
    pub fn committed_name(&self, commit: &str, path: &str) -> Option<String> {
        self.rely_on(path);
        if !self.has_commit(commit) {
            return None;
        }
        let read = || self.removals_since(commit).unwrap_or_default().into();
        let removals = self.removals_since.get_or_init(&commit.to_owned(), read);
        removals.iter().find_map(|removals| removals.get(path))?.clone()
    }

    /// Newest first.
    fn removals_since(&self, commit: &str) -> Option<Vec<Arc<Removals>>> {
        let tip = self.tip()?;
        let commits = self.checkout.ask_git(|git| git.plain_commits_between(commit, tip))?;
        let mut all = self.removals.of(&Vec::from_iter(&commits), self)?;
        all.retain(|removals| !removals.is_empty());
        Some(all)
    }

    /// The positions of the commits that touch any of these files or folders. It reads only as far
    /// back as it is taken, and ends early if that fails.
    pub fn touching(&self, commits: &[Ancestor], paths: &[&str]) -> impl Iterator<Item = usize> {
        let read = |batch: &[Ancestor]| {
            self.touched.of(&batch.iter().map(|commit| &commit.id).collect::<Vec<_>>(), self)
        };
        let has_any = |touched: &[String]| {
            paths.iter().any(|path| {
                let from = &touched[touched.partition_point(|each| each.as_str() < *path)..];
                from.iter()
                    .take_while(|each| each.starts_with(path))
                    .any(|each| is_within(each, path))
            })
        };
        let touched = commits.chunks(COMMITS_AT_A_TIME).map_while(read).flatten();
        touched
            .enumerate()
            .filter(move |(_, touched)| has_any(touched))
            .map(|(position, _)| position)
    }
}
