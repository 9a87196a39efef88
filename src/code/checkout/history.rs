//! What a tree's history says: old files, renames, and which paths some commits have touched.

use std::sync::{Arc, Mutex, OnceLock, PoisonError};
use std::time::Instant;

use super::{Checkout, Entry, MAX_FILE_BYTES, entry_of};
use crate::cache::{Key, Map};
use crate::code::git::Git;
use crate::code::git::error::{GitError, GitResult};
use crate::code::git::objects::{Object, Objects};
use crate::code::git::renames::Removals;
use crate::code::trace::{self, Fact};
use crate::domain::citation::is_within;
use crate::parallel::OnceMap;

/// So many commits are read for their renames by one run of git.
const COMMITS_AT_A_TIME: usize = 250;

/// What one look at a tree has learned of its history.
pub struct History<'a> {
    checkout: &'a Checkout,
    /// None for the working tree.
    pub(super) revision: Option<String>,
    pub(super) deadline: Option<Instant>,
    tip: OnceLock<Option<String>>,
    /// Those that no thread is using.
    objects: Mutex<Vec<Objects>>,
    gap: OnceLock<GitError>,
    identity: OnceLock<Key>,
    has_commit: OnceMap<String, bool>,
    staged: OnceLock<Removals>,
    /// Those of each commit that has been read. Two threads would mostly read the same ones.
    removals: Mutex<Map<String, Arc<Removals>>>,
    removals_since: OnceMap<String, Arc<[Arc<Removals>]>>,
    touched_since: OnceMap<String, Option<Arc<[String]>>>,
}

impl<'a> History<'a> {
    pub fn new(checkout: &'a Checkout, revision: Option<String>) -> Self {
        Self {
            checkout,
            revision,
            deadline: None,
            tip: OnceLock::new(),
            objects: Mutex::default(),
            gap: OnceLock::new(),
            identity: OnceLock::new(),
            has_commit: OnceMap::default(),
            staged: OnceLock::new(),
            removals: Mutex::default(),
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

    fn in_commit<T>(
        &self,
        commit: &str,
        read: impl FnOnce(&mut Objects) -> GitResult<T>,
    ) -> GitResult<T> {
        let git = self.checkout.git()?;
        let idle = || self.objects.lock().unwrap_or_else(PoisonError::into_inner);
        let spare = idle().pop();
        let mut objects = spare.unwrap_or_else(|| Objects::new(git));
        let answer = read(&mut objects);
        idle().push(objects);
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

    /// Whether no commit touches `path` that only one of `earlier` and this tree's commit has.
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

    /// Newest first. Finding a commit's renames is slow, and is done once.
    fn removals_since(&self, commit: &str) -> Option<Vec<Arc<Removals>>> {
        let (git, cache) = (self.checkout.git().ok()?, self.checkout.cache());
        let commits = git.tolerate(git.plain_commits_between(commit, self.tip()?))?;
        let key = |commit: &String| Key::quick(("removals", self.identity(), commit));
        let mut known = self.removals.lock().unwrap_or_else(PoisonError::into_inner);
        let mut unread = Vec::new();
        for commit in &commits {
            if !known.contains_key(commit) {
                match cache.get(key(commit)) {
                    Some(removals) => drop(known.insert(commit.clone(), Arc::new(removals))),
                    None => unread.push(commit),
                }
            }
        }
        for batch in unread.chunks(COMMITS_AT_A_TIME).take_while(|_| !self.is_late()) {
            let mut read = git.tolerate(git.removals_in(batch))?;
            for commit in batch {
                let removals = read.remove(*commit).unwrap_or_default();
                cache.put(key(commit), &removals);
                known.insert((*commit).clone(), Arc::new(removals));
            }
        }
        let all = commits.iter().filter_map(|commit| known.get(commit));
        Some(all.filter(|removals| !removals.is_empty()).cloned().collect())
    }
}
