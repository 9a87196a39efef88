//! What a tree's history says: old files, renames, and which paths some commits have touched.

use std::collections::HashSet;
use std::sync::{Arc, Mutex, OnceLock, PoisonError};
use std::time::Instant;

use itertools::Itertools;

use super::versions::Versions;
use super::{Checkout, Entry, MAX_FILE_BYTES, entry_of};
use crate::cache::{Key, Map};
use crate::code::git::Git;
use crate::code::git::error::{GitError, GitResult};
use crate::code::git::log::Commit;
use crate::code::git::note_history::NoteHistories;
use crate::code::git::objects::Objects;
use crate::code::git::renames::{COMMITS_AT_A_TIME, Removals};
use crate::code::git::trees::{Blobs, Object};
use crate::code::language::{SourceFile, hash};
use crate::code::paths::upwards;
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
    /// None outside git.
    pub(super) objects: Option<Arc<Objects>>,
    versions: Versions,
    /// The tip and its first parents, newest first.
    pub(super) lineage: OnceLock<Vec<Commit>>,
    gap: OnceLock<GitError>,
    identity: OnceLock<Key>,
    has_commit: OnceMap<String, bool>,
    staged: OnceLock<Removals>,
    /// By commit. It stays locked while git runs, since other threads mostly want the same ones.
    removals: Mutex<Map<String, Arc<Removals>>>,
    /// For each commit of the lineage, the sorted hashes of the files and folders that it touched.
    touched: OnceLock<Vec<OnceLock<Option<Vec<u64>>>>>,
    pub(super) commit_times: OnceMap<String, Option<i64>>,
    touched_since: OnceMap<String, Option<Arc<[String]>>>,
}

impl<'a> History<'a> {
    pub fn new(checkout: &'a Checkout, revision: Option<String>) -> Self {
        Self {
            checkout,
            revision,
            deadline: None,
            tip: Arc::default(),
            objects: checkout.git().ok().map(|git| Arc::new(Objects::new(git))),
            versions: Versions::default(),
            lineage: OnceLock::new(),
            gap: OnceLock::new(),
            identity: OnceLock::new(),
            has_commit: OnceMap::default(),
            staged: OnceLock::new(),
            removals: Mutex::default(),
            touched: OnceLock::new(),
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

    pub fn objects(&self) -> GitResult<&Arc<Objects>> {
        self.objects.as_ref().ok_or(GitError::NotARepository)
    }

    /// The histories of some files of this tree. None before the first commit, and if time runs out.
    pub fn of_notes(&self, notes: &[&String]) -> GitResult<Option<NoteHistories>> {
        let objects = self.objects()?.clone();
        let read = |tip| NoteHistories::read(objects, tip, notes, &|| self.is_late());
        self.tip().map_or(Ok(None), read)
    }

    /// The names that these files of a commit had before it. None if history is too short to tell.
    pub fn former_names(&self, commit: &str, paths: &[&String]) -> Option<HashSet<String>> {
        let read = |_: &Git| self.objects()?.edits_of(commit, paths, &|| self.is_late());
        let files = self.checkout.ask_git(read)??;
        let is_whole = files.iter().all(|file| !file.is_incomplete);
        is_whole.then(|| files.into_iter().flat_map(|file| file.former_names).collect())
    }

    /// Returns what stood at `path` in a commit. All commits that have one version of a file share it.
    pub fn look_at(&self, commit: &str, path: &str) -> Entry {
        self.entry_at(commit, path, |blob| self.version(path, blob, Some(commit)))
    }

    /// The same, and nothing is kept.
    pub(super) fn read_at(&self, commit: &str, path: &str) -> Entry {
        self.entry_at(commit, path, |blob| self.read_blob(path, blob, Some(commit)))
    }

    fn entry_at(&self, commit: &str, path: &str, read: impl FnOnce(&str) -> Entry) -> Entry {
        let inside = if path == "." { "" } else { path };
        match self.in_commit(commit, |objects| objects.object_at(commit, inside)) {
            Ok(Object::File(blob)) => read(&blob),
            Ok(Object::Folder) => Entry::Folder,
            Ok(Object::Absent) => Entry::Absent,
            Err(error) => Entry::Barred(error.to_string()),
        }
    }

    /// Whether a commit has nothing at a path. No file is read.
    pub fn lacks(&self, commit: &str, path: &str) -> bool {
        matches!(self.entry_at(commit, path, |_| Entry::Folder), Entry::Absent)
    }

    /// Returns a version of the file at `path`, shared as by [`Self::look_at`]. Barred if the clone lacks it.
    pub fn blob(&self, path: &str, blob: &str) -> Entry {
        self.version(path, blob, None)
    }

    fn version(&self, path: &str, blob: &str, commit: Option<&str>) -> Entry {
        let read = || self.read_blob(path, blob, commit);
        match self.versions.get_or_read((path.to_owned(), blob.to_owned()), read) {
            // It may be a gap in this commit too.
            Entry::Barred(_) => read(),
            entry => entry,
        }
    }

    fn read_blob(&self, path: &str, blob: &str, commit: Option<&str>) -> Entry {
        let read = || {
            let git = self.checkout.git()?;
            let name = commit.map_or(format!("{blob:.10}"), |it| format!("{it:.10}:{path}"));
            let bytes = self.objects()?.blob(blob, MAX_FILE_BYTES + 1);
            let bytes = bytes.and_then(|bytes| bytes.ok_or_else(|| git.lacks(name)));
            bytes.inspect_err(|error| self.note_gap(git, error, commit))
        };
        read().map_or_else(|error| Entry::Barred(error.to_string()), |bytes| entry_of(path, &bytes))
    }

    /// The text file that is staged at `path`.
    pub(super) fn staged_file(&self, path: &str) -> Option<Arc<SourceFile>> {
        let blob = self.checkout.ask_git(|git| git.staged_blob(path))??;
        let bytes =
            self.checkout.ask_git(|_| self.objects()?.blob(&blob, MAX_FILE_BYTES + 1))??;
        entry_of(path, &bytes).file().cloned()
    }

    /// Returns a blob's text without keeping it: empty for what is no text, None if the clone lacks it.
    pub fn blob_text(&self, blob: &str) -> Option<String> {
        match self.read_blob("", blob, None) {
            Entry::Opaque(_) => Some(String::new()),
            entry => entry.into_file().map(|file| file.text),
        }
    }

    /// Every file and symlink of a commit, sorted.
    pub fn files_at(&self, commit: &str) -> Option<Vec<String>> {
        self.in_commit(commit, |objects| objects.changed_between(None, commit)).ok()
    }

    /// The regular files of a commit.
    pub fn blobs_at(&self, commit: &str) -> Option<Blobs> {
        self.in_commit(commit, |objects| objects.blobs_under(commit, ".")).ok()
    }

    /// Returns the files below a folder of a commit.
    pub fn files_in(&self, commit: &str, folder: &str) -> Vec<String> {
        let blobs = self.in_commit(commit, |objects| objects.blobs_under(commit, folder));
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

    fn in_commit<T>(
        &self,
        commit: &str,
        read: impl FnOnce(&Objects) -> GitResult<T>,
    ) -> GitResult<T> {
        let git = self.checkout.git()?;
        let answer = read(self.objects()?);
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
        let mut changes = self.touching(lineage.len(), &paths).map(|position| &lineage[position]);
        let removal = changes.find(|it| self.lacks(&it.id, path))?;
        // A branch may have renamed it in steps, none of which changed too much to be known again.
        let steps = match &removal.parents[..] {
            [base, _, ..] => {
                self.checkout.ask_git(|git| git.plain_commits_between(base, &removal.id))?
            }
            _ => vec![removal.id.clone()],
        };
        let steps: Vec<_> = steps.iter().rev().map(String::as_str).collect();
        let mut name = path.to_owned();
        for removals in self.removals_in(&steps)? {
            name = removals.get(&name).map_or(Some(&name), Option::as_ref)?.clone();
        }
        (name != path).then_some(name)
    }

    /// Finding renames is slow, so the cache keeps them. None if git fails or time runs out.
    fn removals_in(&self, commits: &[&str]) -> Option<Vec<Arc<Removals>>> {
        let (git, cache) = (self.checkout.git().ok()?, self.checkout.cache());
        let key = |commit: &str| Key::quick(("removals", self.identity(), commit));
        let mut known = self.removals.lock().unwrap_or_else(PoisonError::into_inner);
        let mut unread = Vec::new();
        for &commit in commits {
            if !known.contains_key(commit) {
                match cache.get(key(commit)) {
                    Some(kept) => drop(known.insert(commit.to_owned(), Arc::new(kept))),
                    None => unread.push(commit),
                }
            }
        }
        for batch in unread.chunks(COMMITS_AT_A_TIME).take_while(|_| !self.is_late()) {
            let mut read = git.tolerate(git.removals_in(batch))?;
            for &commit in batch {
                let found = read.remove(commit).unwrap_or_default();
                cache.put(key(commit), &found);
                known.insert(commit.to_owned(), Arc::new(found));
            }
        }
        commits.iter().map(|commit| known.get(*commit).cloned()).collect()
    }

    /// The positions of those among the newest `count` of the lineage that touch any of these files
    /// or folders. It reads only as far back as it is taken, and ends early if that fails.
    pub(super) fn touching(&self, count: usize, paths: &[&str]) -> impl Iterator<Item = usize> {
        let lineage = self.lineage();
        let slots = self.touched.get_or_init(|| vec![OnceLock::new(); lineage.len()]);
        let read = |Commit { id, parents, .. }: &Commit| {
            let compare =
                |_: &Git| self.objects()?.changed_between(Some(parents.first().unwrap_or(id)), id);
            let files = (!self.is_late()).then(|| self.checkout.ask_git(compare))??;
            Some(files.iter().flat_map(|file| upwards(file)).map(hash).sorted().dedup().collect())
        };
        let wanted = paths.iter().map(|path| if *path == "." { "" } else { path });
        let wanted: Vec<_> = wanted.map(hash).collect();
        let commits = lineage.iter().zip(slots).take(count);
        let touched =
            commits.map_while(move |(commit, slot)| slot.get_or_init(|| read(commit)).as_ref());
        touched.positions(move |touched| wanted.iter().any(|it| touched.binary_search(it).is_ok()))
    }
}
