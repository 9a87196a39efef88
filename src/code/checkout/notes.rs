//! Finding and reading the files under a path that the user names for import.

use std::collections::HashSet;
use std::fs::{self, File};
use std::io::{self, Read};
use std::path::{Path, PathBuf};

use super::filters::Filters;
use super::ignored::IgnoreRules;
use super::{Checkout, Entry};
use crate::domain::error::{Error, Result};
use crate::files::RealPath;

/// Folders of other programs' state, and engmem's own.
const PASSED_OVER: [&str; 5] = [".git", ".engmem", ".obsidian", ".trash", "node_modules"];

const MAX_DEPTH: usize = 64;

pub struct NoteFile {
    /// Relative to the checkout, or absolute if it lies outside; with forward slashes.
    pub source: String,
    /// Where to read it, or why it may not be read.
    pub file: Result<PathBuf>,
    /// Whether git ignores it or filters it, so that the team was not meant to read it.
    pub is_concealed: bool,
}

/// What a named path holds.
pub struct NoteFiles {
    /// The path itself, in the form of a source.
    pub top: String,
    pub is_folder: bool,
    pub is_in_checkout: bool,
    /// In the order of their names.
    pub files: Vec<NoteFile>,
    /// The sources of the files that were not wanted, without hidden ones.
    pub unwanted: Vec<String>,
    /// The sources of the folders that were left because git ignores them.
    pub ignored: Vec<String>,
}

impl NoteFile {
    pub fn read(&self, limit: u64) -> Result<Vec<u8>> {
        let file = self.file.as_ref().map_err(Error::clone)?;
        let unreadable = |cause| {
            Error::invalid(format!("it cannot be read: {cause}")).with_hint("check its permissions")
        };
        let file = File::open(file).map_err(unreadable)?;
        let size = file.metadata().map_err(unreadable)?.len();
        let mut bytes = Vec::new();
        if size <= limit {
            // A pipe has no size, and a file may grow.
            bytes.reserve_exact(size as usize + 1);
            file.take(limit + 1).read_to_end(&mut bytes).map_err(unreadable)?;
        }
        if size.max(bytes.len() as u64) > limit {
            return Err(Error::invalid(format!("it is larger than {} MiB", limit >> 20))
                .with_hint("split it, and import the parts"));
        }
        Ok(bytes)
    }
}

struct Walk<'a> {
    checkout: &'a Checkout,
    rules: IgnoreRules<'a>,
    filters: Filters<'a>,
    /// The named path, without symlinks.
    top: PathBuf,
    /// The user has named a folder that git ignores, and so means what is in it.
    takes_ignored: bool,
    is_wanted: &'a dyn Fn(&str) -> bool,
    seen: HashSet<PathBuf>,
    /// Followed last, so that a file goes by its own name if it has one here.
    symlinks: Vec<(PathBuf, String)>,
    files: Vec<NoteFile>,
    unwanted: Vec<String>,
    ignored: Vec<String>,
}

impl Checkout {
    /// The file at `typed`, or those below it whose sources are wanted. A repository's symlinks lead
    /// only to what could be cited.
    pub fn note_files(&self, typed: &Path, is_wanted: &dyn Fn(&str) -> bool) -> Result<NoteFiles> {
        let path = self.working_dir().join(typed);
        let real = path.real().map_err(|cause| match cause.kind() {
            io::ErrorKind::NotFound => {
                Error::not_found(format!("there is no such file or folder as {}", typed.display()))
                    .with_hint("a bare `engmem import` lists the notes in this repository")
            }
            _ => Error::invalid(format!("cannot read {}: {cause}", typed.display()))
                .with_hint("check the path"),
        })?;
        let (inside, rules) = (self.within(&real), IgnoreRules::new(self));
        let as_named = self.within(&path);
        if let Some(named) = as_named.as_ref().filter(|named| Some(*named) != inside.as_ref())
            && let Entry::Barred(why) = self.look(named, &rules)
        {
            return Err(Error::invalid(format!("cannot read {}: {why}", typed.display()))
                .with_hint(format!("if you mean {}, name that", real.display())));
        }
        let top = inside.clone().unwrap_or_else(|| real.display().to_string().replace('\\', "/"));
        let mut walk = Walk {
            checkout: self,
            rules,
            filters: Filters::new(self),
            top: real.clone(),
            takes_ignored: false,
            is_wanted,
            seen: HashSet::new(),
            symlinks: Vec::new(),
            files: Vec::new(),
            unwanted: Vec::new(),
            ignored: Vec::new(),
        };
        walk.takes_ignored = walk.is_ignored(&real);
        if real.is_dir() {
            walk.folder(&real, &top, 0);
        } else {
            walk.file(Ok(real.clone()), top.clone());
        }
        while let Some((link, source)) = walk.symlinks.pop() {
            walk.follow(&link, source);
        }
        walk.files.sort_by(|a, b| a.source.cmp(&b.source));
        Ok(NoteFiles {
            top,
            is_folder: real.is_dir(),
            is_in_checkout: inside.is_some(),
            files: walk.files,
            unwanted: walk.unwanted,
            ignored: walk.ignored,
        })
    }
}

impl Walk<'_> {
    fn is_ignored(&self, real: &Path) -> bool {
        let inside = self.checkout.within(real).filter(|_| self.checkout.git().is_ok());
        inside.is_some_and(|path| self.checkout.is_ignored(&path, &self.rules))
    }

    fn file(&mut self, file: Result<PathBuf>, source: String) {
        let is_filtered = |real: &Path| {
            self.checkout.within(real).is_some_and(|it| self.filters.may_apply_to(&it))
        };
        let is_concealed = self.takes_ignored
            || file.as_ref().is_ok_and(|real| self.is_ignored(real) || is_filtered(real));
        if file.as_ref().map_or(true, |real| self.seen.insert(real.clone())) {
            self.files.push(NoteFile { source, file, is_concealed });
        }
    }

    fn folder(&mut self, real: &Path, source: &str, depth: usize) {
        if !self.seen.insert(real.to_owned()) {
            return;
        }
        let entries = match fs::read_dir(real) {
            Ok(entries) if depth < MAX_DEPTH => entries,
            other => {
                let why =
                    other.err().map_or("it is nested too deeply".into(), |cause| cause.to_string());
                return self.file(
                    Err(Error::invalid(format!("the folder cannot be read: {why}"))),
                    source.to_owned(),
                );
            }
        };
        for entry in entries.flatten() {
            let (name, path) = (entry.file_name().to_string_lossy().into_owned(), entry.path());
            let source = if source == "." {
                name.clone()
            } else {
                format!("{}/{name}", source.trim_end_matches('/'))
            };
            match entry.file_type() {
                // macOS leaves a `._` file beside each real one on other systems' disks.
                _ if PASSED_OVER.contains(&&*name) || name.starts_with("._") => {}
                Ok(kind) if kind.is_symlink() => self.symlinks.push((path, source)),
                Ok(kind) if kind.is_dir() && (self.takes_ignored || !self.is_ignored(&path)) => {
                    self.folder(&path, &source, depth + 1)
                }
                Ok(kind) if kind.is_file() && (self.is_wanted)(&source) => {
                    self.file(Ok(path), source)
                }
                Ok(kind) if kind.is_dir() => self.ignored.push(source),
                _ if !name.starts_with('.') => self.unwanted.push(source),
                _ => {}
            }
        }
    }

    fn follow(&mut self, link: &Path, source: String) {
        let is_wanted = (self.is_wanted)(&source);
        let refuse = |why: String| {
            Err(Error::invalid(why)
                .with_hint("remove the symlink, or import what it leads to by its own path"))
        };
        let real = match link.real() {
            Ok(real) if is_wanted || real.is_dir() => real,
            Err(cause) if is_wanted => {
                return self
                    .file(refuse(format!("it is a symlink that leads nowhere: {cause}")), source);
            }
            _ => return,
        };
        let may_follow = match self.checkout.within(link) {
            Some(inside) if !self.takes_ignored => {
                !matches!(self.checkout.look(&inside, &self.rules), Entry::Barred(_))
            }
            _ => real.starts_with(&self.top),
        };
        match () {
            // A symlink to a folder above this one would loop, so it is skipped.
            () if self.top.starts_with(&real) => {}
            () if !may_follow => self.file(
                refuse("it is a symlink to somewhere that engmem does not read".into()),
                source,
            ),
            () if real.is_dir() => self.folder(&real, &source, 0),
            () if real.is_file() => self.file(Ok(real), source),
            () => {}
        }
    }
}
