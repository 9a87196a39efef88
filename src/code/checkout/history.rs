//! What a tree's history says: old files, renames, and which paths some commits have touched.

use std::collections::HashMap;
use std::sync::{Arc, Mutex, MutexGuard, OnceLock, PoisonError};
use std::time::Instant;

use serde::Serialize;
use serde::de::DeserializeOwned;

use super::versions::Versions;
use super::{Checkout, Entry, MAX_FILE_BYTES, entry_of};
use crate::cache::{Key, Map};
use crate::code::git::Git;
use crate::code::git::error::{GitError, GitResult};
use crate::code::git::log::Commit;
use crate::code::git::objects::{Object, Objects};
use crate::code::git::renames::{COMMITS_AT_A_TIME, Removals};
use crate::code::language::SourceFile;
use crate::code::trace::{self, Fact};
use crate::domain::citation::is_within;
use crate::parallel::OnceMap;

/// What one look at a tree has learned of its history.
pub struct History<'a> {
    pub(super) checkout: &'a Checkout,
    /// None for the working tree.
    pub(super) revision: Option<String>,
    pub(super) deadline: Option<Instant>,
    pub(super) tip: Arc<OnceLock<Option<String>>>,
    /// Those that no thread is using.
    objects: Mutex<Vec<Objects>>,
    versions: Mutex<Versions>,
    /// By commit and path, the blobs that have been looked at.
    blob_ids: Mutex<Map<(String, String), String>>,
    /// The tip and its first parents, newest first.
    pub(super) lineage: OnceLock<Vec<Commit>>,
    gap: OnceLock<GitError>,
    identity: OnceLock<Key>,
    has_commit: OnceMap<String, bool>,
    staged: OnceLock<Removals>,
    removals: ByCommit<Removals>,
    touched: ByCommit<Vec<String>>,
    pub(super) commit_times: OnceMap<String, Option<i64>>,
    touched_since: OnceMap<String, Option<Arc<[String]>>>,
}

type ReadCommits<T> = fn(&Git, &[&str]) -> GitResult<HashMap<String, T>>;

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
    fn of(&self, commits: &[&str], history: &History) -> Option<Vec<Arc<T>>> {
        let (git, cache) = (history.checkout.git().ok()?, history.checkout.cache());
        let key = |commit: &str| Key::quick((self.name, history.identity(), commit));
        let mut known = locked(&self.known);
        let mut unread = Vec::new();
        for &commit in commits {
            if !known.contains_key(commit) {
                match cache.get(key(commit)) {
                    Some(kept) => drop(known.insert(commit.to_owned(), Arc::new(kept))),
                    None => unread.push(commit),
                }
            }
        }
        for batch in unread.chunks(COMMITS_AT_A_TIME).take_while(|_| !history.is_late()) {
            let mut read = git.tolerate((self.read)(git, batch))?;
            for &commit in batch {
                let found = read.remove(commit).unwrap_or_default();
                cache.put(key(commit), &found);
                known.insert(commit.to_owned(), Arc::new(found));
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
            versions: Mutex::default(),
            blob_ids: Mutex::default(),
            lineage: OnceLock::new(),
            gap: OnceLock::new(),
            identity: OnceLock::new(),
            has_commit: OnceMap::default(),
            staged: OnceLock::new(),
            removals: ByCommit::new("removals", Git::removals_in),
            touched: ByCommit::new("touched", Git::touched_in),
            commit_times: OnceMap::default(),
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

    /// Returns what stood at `path` in a commit. All commits that have one version of a file share it.
    pub fn look_at(&self, commit: &str, path: &str) -> Entry {
        let place = (commit.to_owned(), path.to_owned());
        let known = locked(&self.blob_ids).get(&place).cloned();
        if let Some(blob) = known {
            return self.blob(path, &blob);
        }
        let (entry, blob) = self.read_at(commit, path);
        let Some(blob) = blob else { return entry };
        locked(&self.blob_ids).insert(place, blob.clone());
        locked(&self.versions).get_or_insert((path.to_owned(), blob), entry)
    }

    /// Returns a version of the file at `path`, shared as by [`Self::look_at`]. Barred if the clone lacks it.
    pub fn blob(&self, path: &str, blob: &str) -> Entry {
        let version = (path.to_owned(), blob.to_owned());
        if let Some(kept) = locked(&self.versions).get(&version) {
            return kept;
        }
        match self.read_blob(path, blob) {
            Ok(entry) => locked(&self.versions).get_or_insert(version, entry),
            Err(error) => Entry::Barred(error.to_string()),
        }
    }

    /// Returns what stood at `path` in a commit, and for a file the id of its blob. Nothing is kept.
    pub(super) fn read_at(&self, commit: &str, path: &str) -> (Entry, Option<String>) {
        let inside = if path == "." { "" } else { path };
        match self.in_commit(commit, |objects| objects.read(commit, inside, MAX_FILE_BYTES + 1)) {
            Ok(Object::File { blob, bytes }) => (entry_of(path, &bytes), Some(blob)),
            Ok(Object::Folder) => (Entry::Folder, None),
            Ok(Object::Absent) => (Entry::Absent, None),
            Err(error) => (Entry::Barred(error.to_string()), None),
        }
    }

    fn read_blob(&self, path: &str, blob: &str) -> GitResult<Entry> {
        let git = self.checkout.git()?;
        let read = self.with_objects(|objects| objects.blob(blob, MAX_FILE_BYTES + 1));
        let bytes = read.and_then(|bytes| bytes.ok_or_else(|| git.lacks(format!("{blob:.10}"))));
        let bytes = bytes.inspect_err(|error| self.note_gap(git, error, None))?;
        Ok(entry_of(path, &bytes))
    }

    /// The text file that is staged at `path`.
    pub(super) fn staged_file(&self, path: &str) -> Option<Arc<SourceFile>> {
        let read = |_: &Git| self.with_objects(|objects| objects.staged(path, MAX_FILE_BYTES + 1));
        entry_of(path, &self.checkout.ask_git(read)??).file().cloned()
    }

    /// Returns a blob's text without keeping it: empty for what is no text, None if the clone lacks it.
    pub fn blob_text(&self, blob: &str) -> Option<String> {
        into_text(self.read_blob("", blob).ok()?)
    }

    pub fn files_at(&self, commit: &str) -> Option<Vec<String>> {
        self.in_commit(commit, |_| self.checkout.git()?.files_at(commit)).ok()
    }

    /// Each regular file of a commit, as its content's id and its path.
    pub fn blobs_at(&self, commit: &str) -> Option<Vec<(String, String)>> {
        self.in_commit(commit, |_| self.checkout.git()?.blobs_at(commit)).ok()
    }

    /// Returns the files below a folder of a commit.
    pub fn files_in(&self, commit: &str, folder: &str) -> Vec<String> {
        let blobs = self.in_commit(commit, |_| self.checkout.git()?.blobs_under(commit, folder));
        blobs.unwrap_or_default().into_keys().collect()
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
        let spare = locked(&self.objects).pop();
        let mut objects = spare.unwrap_or_else(|| Objects::new(git));
        let answer = read(&mut objects);
        locked(&self.objects).push(objects);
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
            Err(error) => self.note_gap(git, error, Some(commit)),
        }
        answer
    }

    fn note_gap(&self, git: &Git, error: &GitError, commit: Option<&str>) {
        git.tolerate::<()>(Err(error.clone()));
        if self.revision.is_none() || self.revision.as_deref() == commit {
            self.gap.get_or_init(|| error.clone());
        }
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
        let lineage = self.lineage_since(commit);
        let paths = [path];
        let mut changes = self.touching(lineage, &paths).map(|position| &lineage[position]);
        let removal = changes.find(|it| matches!(self.look_at(&it.id, path), Entry::Absent))?;
        // A branch may have renamed it in steps, none of which changed too much to be known again.
        let steps = match &removal.parents[..] {
            [base, _, ..] => {
                self.checkout.ask_git(|git| git.plain_commits_between(base, &removal.id))?
            }
            _ => vec![removal.id.clone()],
        };
        let steps: Vec<_> = steps.iter().rev().map(String::as_str).collect();
        let mut name = path.to_owned();
        for removals in self.removals.of(&steps, self)? {
            name = removals.get(&name).map_or(Some(&name), Option::as_ref)?.clone();
        }
        (name != path).then_some(name)
    }

    /// The positions of the commits that touch any of these files or folders. It reads only as far
    /// back as it is taken, and ends early if that fails.
    pub(super) fn touching(
        &self,
        commits: &[Commit],
        paths: &[&str],
    ) -> impl Iterator<Item = usize> {
        let read = |batch: &[Commit]| {
            self.touched
                .of(&batch.iter().map(|commit| commit.id.as_str()).collect::<Vec<_>>(), self)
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

fn locked<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

fn into_text(entry: Entry) -> Option<String> {
    match entry {
        Entry::Opaque(_) => Some(String::new()),
        entry => entry.into_file().map(|file| file.text),
    }
}
