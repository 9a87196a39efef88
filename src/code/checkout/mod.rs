//! A working tree, and the one guarded way to read from it.
//!
//! Paths come from memories, and memories come from anyone who can commit. So nothing is read
//! outside the root, under `.git`, or where git's ignore rules apply, through a symlink or not.

pub mod baseline;
mod bisect;
mod disclosure;
pub mod editing;
pub mod filters;
pub mod history;
mod ignored;
mod listing;
pub mod notes;
mod out_of_sight;
pub mod stamp;
pub mod survey;
pub mod tree;
pub mod uncommittable;
mod unsaved;
mod versions;

use std::fs::File;
use std::io::ErrorKind::{NotADirectory, NotFound};
use std::io::{self, Read};
use std::path::{Component, MAIN_SEPARATOR, Path, PathBuf};
use std::sync::Arc;

use super::git;
use super::git::Git;
use super::git::error::{GitError, GitResult};
use super::language::SourceFile;
use crate::cache::{Cache, Map};
use crate::domain::encoding::{SourceText, is_lfs_pointer};
use crate::domain::error::{Error, Result};
use crate::domain::event::Actor;
use crate::domain::remote::Remote;
use crate::domain::scope::{is_pattern, stem};
use crate::files::{RealPath, as_listed};
use ignored::IgnoreRules;

pub(super) const MAX_FILE_BYTES: u64 = 8 << 20;

#[derive(Clone, Debug)]
pub struct Checkout {
    root: PathBuf,
    /// Where the user stands, which relative paths start from.
    working_dir: PathBuf,
    git: Option<Git>,
    is_personal: bool,
    /// Closing any other handle on the database would drop SQLite's locks on it.
    database: Option<PathBuf>,
    cache: Arc<Cache>,
    /// By path, each with its text to the byte.
    unsaved: Map<String, (Entry, Arc<str>)>,
}

/// What stands at a path.
#[derive(Clone, Debug)]
pub enum Entry {
    Text(Arc<SourceFile>),
    /// A file whose lines cannot be read, and why.
    Opaque(String),
    Folder,
    Absent,
    /// Somewhere that engmem may not or cannot look, and why.
    Barred(String),
}

impl Entry {
    pub fn file(&self) -> Option<&Arc<SourceFile>> {
        match self {
            Self::Text(file) => Some(file),
            _ => None,
        }
    }

    fn into_file(self) -> Option<SourceFile> {
        match self {
            Self::Text(file) => Some(
                Arc::try_unwrap(file)
                    .unwrap_or_else(|it| SourceFile::new(&it.path, it.text.clone())),
            ),
            _ => None,
        }
    }
}

impl Checkout {
    /// The checkout around `working_dir`: git's, else the nearest folder with an `.engmem`, else
    /// that folder itself. `root`, if given, is searched from instead.
    pub fn discover(working_dir: &Path, root: Option<&Path>) -> Result<Self> {
        let real = |folder: &Path| {
            working_dir.join(folder).real().ok().filter(|real| real.is_dir()).ok_or_else(|| {
                let folder = if folder == Path::new(".") { working_dir } else { folder };
                Error::not_found(format!("{} is not a folder", folder.display()))
                    .with_hint("give --repo-root the top folder of a checkout")
            })
        };
        let start = real(root.unwrap_or(Path::new(".")))?;
        let git = Git::discover(&start)?;
        let marked = || {
            start
                .ancestors()
                .find(|folder| folder.join(".engmem").is_dir())
                .filter(|_| root.is_none())
        };
        let root =
            git.as_ref().map(|git| git.root.as_path()).or_else(marked).unwrap_or(&start).to_owned();
        let working_dir = real(Path::new(".")).unwrap_or(start);
        Ok(Self { git, is_personal: false, ..Self::personal(root, working_dir) })
    }

    /// The folder of the user's personal memory. It has no code, and a repository around it is ignored.
    pub fn personal(root: PathBuf, working_dir: PathBuf) -> Self {
        Self {
            working_dir,
            root,
            git: None,
            is_personal: true,
            database: None,
            cache: Arc::default(),
            unsaved: Map::default(),
        }
    }

    pub fn is_personal(&self) -> bool {
        self.is_personal
    }

    /// Where `origin` is hosted.
    pub fn remote(&self) -> Option<Remote> {
        Remote::of(&self.ask_git(Git::origin)??)
    }

    pub fn guard_database(&mut self, path: &Path) {
        // The folder of a store that is yet to be created may be missing too.
        let real = |folder: &Path| {
            let outer = || Some(folder.parent()?.real().ok()?.join(folder.file_name()?));
            folder.real().ok().or_else(outer)
        };
        let folder = path.parent().and_then(real);
        self.database = folder.zip(path.file_name()).map(|(folder, name)| folder.join(name));
    }

    /// Keeps what is learned about the code beside the database.
    pub fn start_caching(&mut self) {
        self.cache = Arc::new(self.database.as_deref().map(Cache::beside).unwrap_or_default());
    }

    /// For work that is slow even without a store. Only git's own folder is written to.
    pub fn keep_cache_without_store(&self) {
        self.git.iter().for_each(|git| self.cache.stand_alone_in(&git.common_dir));
    }

    pub fn cache(&self) -> &Cache {
        &self.cache
    }

    pub fn root(&self) -> &Path {
        &self.root
    }

    /// What tells this checkout's verdicts from another's.
    pub fn name(&self) -> String {
        self.root.display().to_string()
    }

    pub fn working_dir(&self) -> &Path {
        &self.working_dir
    }

    pub fn git(&self) -> GitResult<&Git> {
        self.git.as_ref().ok_or(GitError::NotARepository)
    }

    /// Git's answer, for work that goes on without one. See [`Git::tolerate`].
    pub fn ask_git<T>(&self, question: impl FnOnce(&Git) -> GitResult<T>) -> Option<T> {
        self.git.as_ref().and_then(|git| git.tolerate(question(git)))
    }

    /// The checked-out commit, if there is one and git can say.
    pub fn head(&self) -> Option<String> {
        self.ask_git(Git::head).flatten()
    }

    /// What to tell the user if work has gone on without git.
    pub fn git_warning(&self) -> Option<String> {
        Some(format!(
            "engmem went on without git's history, since {}",
            self.git.as_ref()?.failure()?
        ))
    }

    pub fn is_of_one_repository_with(&self, other: &Self) -> bool {
        match (&self.git, &other.git) {
            (Some(one), Some(other)) => one.common_dir == other.common_dir,
            _ => self.root == other.root,
        }
    }

    pub fn user(&self) -> Actor {
        git::user(if self.is_personal { &self.working_dir } else { &self.root }, self.git.as_ref())
    }

    /// The stored form of a path as someone typed it: relative to the root, with forward slashes,
    /// and `.` for the root itself. It is tried from the working folder first, then from the root.
    pub fn relative(&self, typed: &str) -> Result<String> {
        if self.is_personal {
            return Err(Error::invalid(
                "a personal memory belongs to no repository, and so to no code",
            )
            .with_hint("for a note on this code that only you see, use --private"));
        }
        let typed = &typed.replace('\\', "/");
        if is_pattern(typed) && !self.root.join(typed).exists() {
            let folder = stem(typed);
            let rest = typed.strip_prefix(&format!("{folder}/")).unwrap_or(typed);
            let folder = self.relative(if folder.is_empty() { "/" } else { folder })?;
            return Ok(if folder == "." { rest.to_owned() } else { format!("{folder}/{rest}") });
        }
        let path = PathBuf::from(typed);
        let readings: Vec<String> = [&self.working_dir, &self.root]
            .iter()
            .filter_map(|base| self.within(&base.join(&path)))
            .collect();
        let existing =
            readings.iter().find(|reading| self.root.join(reading).symlink_metadata().is_ok());
        // A path that is gone is most often pasted from engmem's own output, which starts at the root.
        let fallback = if path.starts_with(".") || path.starts_with("..") {
            readings.first()
        } else {
            readings.last()
        };
        existing.map(|path| as_listed(&self.root, path)).or(fallback.cloned()).ok_or_else(|| {
            Error::invalid(format!("{typed} is outside the checkout"))
                .with_hint(format!("name a file under {}", self.root.display()))
        })
    }

    /// `path` in its stored form, if it lies in the checkout.
    pub fn within(&self, path: &Path) -> Option<String> {
        let mut plain = PathBuf::new();
        for component in path.components() {
            match component {
                Component::ParentDir => drop(plain.pop()),
                other => plain.push(other),
            }
        }
        // The way to the root may run through a symlink, as /tmp does on macOS.
        let is_root = |folder: &&Path| {
            *folder == self.root || folder.real().is_ok_and(|real| real == self.root)
        };
        let inside = plain
            .strip_prefix(&self.root)
            .ok()
            .or_else(|| plain.strip_prefix(plain.ancestors().find(is_root)?).ok())?;
        let names: Option<Vec<&str>> = inside.iter().map(|name| name.to_str()).collect();
        Some(names?.join("/")).map(|joined| if joined.is_empty() { ".".into() } else { joined })
    }

    /// The text of one of engmem's own files in the checkout, or why it cannot be had. Git may
    /// ignore it, but it may not be a symlink.
    pub fn settings_file(&self, path: &str) -> Result<Option<String>, String> {
        let file = self.root.join(path);
        match file.real() {
            Err(_) if !file.is_symlink() => Ok(None),
            Ok(real) if real == file && real.is_file() => match read(path, &real) {
                Entry::Opaque(why) => Err(why),
                entry => Ok(entry.file().map(|file| file.text.clone())),
            },
            _ => Err("it is not a regular file".into()),
        }
    }

    /// Whether git ignores the file at `path`, or would if there were one. It never ignores one that it tracks.
    pub fn ignores(&self, path: &str) -> bool {
        self.git.is_some() && self.is_ignored(path, &IgnoreRules::new(self))
    }

    fn is_ignored(&self, path: &str, rules: &IgnoreRules) -> bool {
        rules.cover(path) && self.ask_git(|git| git.tracks(path)) != Some(true)
    }

    /// Looks at `path`, a stored form that may have come from anyone.
    pub(super) fn look(&self, path: &str, ignore_rules: &IgnoreRules) -> Entry {
        let stays_inside = Path::new(path)
            .components()
            .all(|part| matches!(part, Component::Normal(_) | Component::CurDir));
        if !stays_inside || path.is_empty() {
            return Entry::Barred("it is outside the checkout".into());
        }
        if is_git_internal(Path::new(path)) {
            return Entry::Barred("it is one of git's own files".into());
        }
        let found = self.root.join(path).real().and_then(|real| Ok((real.metadata()?, real)));
        let (metadata, real) = match found {
            Ok(found) => found,
            Err(cause) if matches!(cause.kind(), NotFound | NotADirectory) => return Entry::Absent,
            Err(cause) => return unreadable(&cause),
        };
        let inside = match real.strip_prefix(&self.root) {
            Ok(inside) if !is_git_internal(inside) => inside,
            _ => return Entry::Barred("it is a symlink that leads out of the checkout".into()),
        };
        if self.is_database(&real) {
            return Entry::Barred("it is engmem's own database".into());
        }
        if self.is_ignored(&inside.to_string_lossy().replace(MAIN_SEPARATOR, "/"), ignore_rules) {
            return Entry::Barred("git ignores it".into());
        }
        if metadata.is_dir() {
            Entry::Folder
        } else if !metadata.is_file() {
            Entry::Barred("it is not a regular file".into())
        } else {
            self.unsaved(path).cloned().unwrap_or_else(|| read(path, &real))
        }
    }

    pub(super) fn is_database(&self, real: &Path) -> bool {
        // Its WAL and its lock have the same name, with more after it.
        self.database.as_ref().is_some_and(|db| {
            real.as_os_str().as_encoded_bytes().starts_with(db.as_os_str().as_encoded_bytes())
        })
    }

    /// Reads a file that [`Self::list_files`] listed.
    pub(super) fn read_vetted(&self, path: &str) -> io::Result<Entry> {
        try_to_read(path, &self.root.join(path))
    }

    /// As [`Self::read_vetted`], for a search. None for a file that is binary, larger or unreadable.
    pub fn bytes_of_listed(&self, path: &str, limit: u64) -> Option<Vec<u8>> {
        let file = File::open(self.root.join(path)).ok()?;
        let size = file.metadata().ok().map(|it| it.len()).filter(|size| *size <= limit)?;
        let mut bytes = Vec::with_capacity(size as usize);
        file.take(size).read_to_end(&mut bytes).ok()?;
        match memchr::memchr(0, &bytes) {
            None => Some(bytes).filter(|bytes| !is_lfs_pointer(bytes)),
            Some(_) => SourceText::of(&bytes).map(|source| source.text.into_bytes()),
        }
    }
}

fn read(path: &str, real: &Path) -> Entry {
    try_to_read(path, real)
        .unwrap_or_else(|cause| Entry::Opaque(format!("it cannot be read: {cause}")))
}

fn try_to_read(path: &str, real: &Path) -> io::Result<Entry> {
    let file = File::open(real)?;
    let mut bytes = Vec::with_capacity(file.metadata()?.len().min(MAX_FILE_BYTES) as usize + 1);
    file.take(MAX_FILE_BYTES + 1).read_to_end(&mut bytes)?;
    Ok(entry_of(path, &bytes))
}

pub(super) fn entry_of(path: &str, bytes: &[u8]) -> Entry {
    if bytes.len() as u64 > MAX_FILE_BYTES {
        return Entry::Opaque(format!("it is larger than {} MiB", MAX_FILE_BYTES >> 20));
    }
    if is_lfs_pointer(bytes) {
        return Entry::Opaque("it is a Git LFS pointer, whose content has not been fetched".into());
    }
    SourceText::of(bytes).map_or_else(
        || Entry::Opaque("it is a binary file, or UTF-16 without a byte-order mark".into()),
        |text| Entry::Text(Arc::new(SourceFile::of(path, text))),
    )
}

fn unreadable(cause: &io::Error) -> Entry {
    Entry::Barred(format!("it cannot be read: {cause}"))
}

pub(super) fn is_git_internal(path: &Path) -> bool {
    path.iter().any(|name| name.eq_ignore_ascii_case(".git"))
}
