//! The files of a checkout or of one of its commits, each read at most once.

use std::collections::HashMap;
use std::sync::{Arc, Mutex, OnceLock, PoisonError};

use super::ignored::IgnoreRules;
use super::{Checkout, Entry, MAX_FILE_BYTES, entry_of};
use crate::code::git::Git;
use crate::code::git::error::{GitError, GitResult};
use crate::code::git::objects::{Object, Objects};
use crate::code::git::renames::Renames;
use crate::code::language::SourceFile;
use crate::domain::citation::is_within;
use crate::domain::id::digest;

/// When the files that are being kept pass this size, they are let go.
const MAX_KEPT_BYTES: usize = 16 << 20;

pub struct Tree<'a> {
    pub checkout: &'a Checkout,
    /// None for the working tree, with its uncommitted and untracked files.
    revision: Option<String>,
    ignore_rules: IgnoreRules,
    /// Those that no thread is using.
    objects: Mutex<Vec<Objects>>,
    gap: OnceLock<GitError>,
    kept: Mutex<(HashMap<String, Entry>, usize)>,
    listing: OnceLock<Vec<String>>,
    /// Sorted.
    tracked: OnceLock<Vec<String>>,
    by_name: OnceLock<HashMap<String, Vec<usize>>>,
    head: OnceLock<Option<String>>,
    renames: Mutex<Renames>,
    fingerprint: OnceLock<Option<String>>,
    fingerprint_of_new_files: OnceLock<Option<String>>,
    dirty: OnceLock<Option<Vec<String>>>,
    left_out: OnceLock<Vec<(String, &'static str)>>,
}

impl<'a> Tree<'a> {
    pub fn new(checkout: &'a Checkout, revision: Option<String>) -> Self {
        Self {
            checkout,
            revision,
            ignore_rules: checkout.ignore_rules(),
            objects: Mutex::default(),
            gap: OnceLock::new(),
            kept: Mutex::default(),
            listing: OnceLock::new(),
            tracked: OnceLock::new(),
            by_name: OnceLock::new(),
            head: OnceLock::new(),
            renames: Mutex::default(),
            fingerprint: OnceLock::new(),
            fingerprint_of_new_files: OnceLock::new(),
            dirty: OnceLock::new(),
            left_out: OnceLock::new(),
        }
    }

    /// None for the working tree.
    pub fn revision(&self) -> Option<&str> {
        self.revision.as_deref()
    }

    /// The commit that this is, or that is checked out.
    pub fn commit(&self) -> Option<&str> {
        self.head.get_or_init(|| self.revision.clone().or_else(|| self.checkout.head())).as_deref()
    }

    pub fn look(&self, path: &str) -> Entry {
        let kept = || self.kept.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(entry) = kept().0.get(path) {
            return entry.clone();
        }
        let entry = match &self.revision {
            Some(commit) => self.look_at(commit, path),
            None => match self.checkout.look(path, &self.ignore_rules) {
                Entry::Absent => {
                    self.why_left_out(path).map_or(Entry::Absent, |why| Entry::Barred(why.into()))
                }
                entry => entry,
            },
        };
        let (entries, bytes) = &mut *kept();
        *bytes += entry.file().map_or(0, |file| file.text.len());
        if *bytes > MAX_KEPT_BYTES {
            (*entries, *bytes) = Default::default();
        }
        entries.entry(path.to_owned()).or_insert(entry).clone()
    }

    pub fn file(&self, path: &str) -> Option<Arc<SourceFile>> {
        self.look(path).file().cloned()
    }

    /// The text of a file from [`Self::listing`], which has been vetted already. It is not kept.
    pub fn read_listed(&self, path: &str) -> Option<String> {
        let entry = match &self.revision {
            Some(commit) => self.look_at(commit, path),
            None => self.checkout.read_vetted(path),
        };
        match entry {
            Entry::Text(file) => Arc::into_inner(file).map(|file| file.text),
            _ => None,
        }
    }

    /// What stood at `path` in a commit. Barred if that cannot be read.
    pub fn look_at(&self, commit: &str, path: &str) -> Entry {
        let inside = if path == "." { "" } else { path };
        match self.in_commit(commit, |objects| objects.read(commit, inside, MAX_FILE_BYTES + 1)) {
            Ok(Object::File(bytes)) => entry_of(path, &bytes),
            Ok(Object::Folder) => Entry::Folder,
            Ok(Object::Absent) => Entry::Absent,
            Err(error) => Entry::Barred(error.to_string()),
        }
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
        // A shallow clone, or a squash, leaves many pins without their commit.
        if let Err(error) = &answer
            && !matches!(error, GitError::NoSuchCommit(_))
        {
            git.tolerate::<()>(Err(error.clone()));
            if self.revision.as_deref().is_none_or(|own| own == commit) {
                self.gap.get_or_init(|| error.clone());
            }
        }
        answer
    }

    /// Why something could not be read: of this tree's commit, or for the working tree, of any.
    pub fn gap(&self) -> Option<&GitError> {
        self.gap.get()
    }

    /// The names that git says a file of `commit` has had since, in order.
    pub fn names_since(&self, commit: &str, path: &str) -> Vec<String> {
        let is_here = self.in_commit(commit, |objects| objects.has_commit(commit)).unwrap_or(false);
        let (Ok(git), Some(head)) = (self.checkout.git(), self.commit()) else { return Vec::new() };
        // Without that commit, what is staged can still be followed.
        let commit = if is_here { commit } else { head };
        self.renames
            .lock()
            .unwrap_or_else(PoisonError::into_inner)
            .names_since(git, head, commit, path)
    }

    /// Every file that may be searched, sorted.
    pub fn listing(&self) -> &[String] {
        self.listing.get_or_init(|| {
            let mut paths = match &self.revision {
                Some(commit) => self
                    .in_commit(commit, |_| self.checkout.git()?.files_at(commit))
                    .unwrap_or_default(),
                None => self.checkout.walk(),
            };
            paths.sort_unstable();
            paths
        })
    }

    /// Whether git tracks this file, or a file in this folder. Outside git everything counts as
    /// tracked, and if git fails nothing does.
    pub fn tracks(&self, path: &str) -> bool {
        if self.checkout.git().is_err() {
            return true;
        }
        let tracked = self.tracked.get_or_init(|| {
            let mut paths = match self.revision {
                Some(_) => self.listing().to_vec(),
                None => self.checkout.ask_git(Git::tracked_files).unwrap_or_default(),
            };
            paths.sort_unstable();
            paths
        });
        let first_from = |start: &str| tracked.get(tracked.partition_point(|it| **it < *start));
        let folder = if path == "." { String::new() } else { format!("{path}/") };
        first_from(path).is_some_and(|file| file == path)
            || first_from(&folder).is_some_and(|file| file.starts_with(&folder))
    }

    /// The listed files that have the same name as `path`.
    pub fn namesakes(&self, path: &str) -> Vec<&str> {
        let name = |path: &str| path.rsplit('/').next().unwrap_or(path).to_owned();
        let by_name = self.by_name.get_or_init(|| {
            let mut by_name: HashMap<String, Vec<usize>> = HashMap::new();
            self.listing()
                .iter()
                .enumerate()
                .for_each(|(index, path)| by_name.entry(name(path)).or_default().push(index));
            by_name
        });
        by_name
            .get(&name(path))
            .into_iter()
            .flatten()
            .map(|&index| self.listing()[index].as_str())
            .collect()
    }

    /// Changes whenever the content of any file does. None where that cannot be told cheaply.
    pub fn fingerprint(&self) -> Option<&str> {
        let of_working_tree = || {
            let dirty = self.dirty_paths()?;
            let content = |path: &String| {
                self.file(path).map_or(String::new(), |file| file.digest().to_owned())
            };
            let state: Vec<String> =
                dirty.iter().map(|path| format!("{path}\0{}", content(path))).collect();
            Some(digest(&[self.commit()?, &state.join("\0")]))
        };
        self.fingerprint.get_or_init(of_working_tree).as_deref()
    }

    /// Changes with the commit, and whenever a file that it lacks comes, goes or is edited.
    pub fn fingerprint_of_new_files(&self) -> Option<String> {
        let commit = self.commit()?;
        let is_new = |path: &&String| matches!(self.look_at(commit, path), Entry::Absent);
        let of_names = || {
            let new = self.dirty_paths()?.iter().filter(is_new);
            let state = new.map(|path| {
                format!("{path}\0{}", self.file(path).as_ref().map_or("", |file| file.digest()))
            });
            Some(digest(&[commit, &Vec::from_iter(state).join("\0")]))
        };
        self.fingerprint_of_new_files.get_or_init(of_names).clone()
    }

    fn dirty_paths(&self) -> Option<&Vec<String>> {
        self.dirty
            .get_or_init(|| {
                self.revision.is_none().then(|| self.checkout.ask_git(Git::dirty_paths))?
            })
            .as_ref()
    }

    /// Why a file that git knows is not on disk, although nobody deleted it.
    fn why_left_out(&self, path: &str) -> Option<&'static str> {
        let left_out =
            self.left_out.get_or_init(|| self.checkout.ask_git(Git::left_out).unwrap_or_default());
        left_out
            .iter()
            .find(|(other, _)| is_within(path, other) || is_within(other, path))
            .map(|(_, why)| *why)
    }
}
