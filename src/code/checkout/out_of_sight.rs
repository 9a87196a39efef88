//! Code that belongs to the checkout and is not among its files: what a sparse checkout leaves out,
//! and what submodules hold. Nothing may be called gone while it could be there.

use std::sync::OnceLock;

use super::Checkout;
use super::stamp::stamp_at;
use crate::cache::Key;
use crate::code::git::Git;
use crate::code::git::gaps::Gaps;
use crate::code::git::objects::Objects;
use crate::code::language::is_evidence;
use crate::code::language::keys::has_name;
use crate::domain::citation::is_within;
use crate::parallel::OnceMap;

const MAX_FILE_BYTES: u64 = 1 << 20;

/// Past this much, the rest is not read, and may hold anything.
const MAX_BYTES: usize = 128 << 20;

const SPARSE: &str = "outside this sparse checkout";

pub struct OutOfSight<'a> {
    checkout: &'a Checkout,
    gaps: OnceLock<Gaps>,
    areas: OnceLock<Vec<Area>>,
    /// By submodule.
    is_behind: OnceMap<String, bool>,
}

/// The files outside the sparse checkout, or one submodule.
#[derive(Default)]
struct Area {
    /// Where it is, in words.
    place: String,
    texts: Vec<String>,
    bytes: usize,
    /// Whether some of it could not be read.
    is_partial: bool,
    /// For a submodule that is not checked out: the files that lost code as it was added.
    sources: Vec<String>,
}

impl Area {
    fn add(&mut self, bytes: &[u8]) {
        self.bytes += bytes.len();
        if self.bytes > MAX_BYTES {
            self.is_partial = true;
        } else {
            self.texts.push(String::from_utf8_lossy(bytes).into_owned());
        }
    }
}

impl<'a> OutOfSight<'a> {
    pub fn new(checkout: &'a Checkout) -> Self {
        Self {
            checkout,
            gaps: OnceLock::new(),
            areas: OnceLock::new(),
            is_behind: OnceMap::default(),
        }
    }

    /// The files that a sparse checkout leaves out.
    pub fn skipped(&self) -> impl Iterator<Item = &str> {
        self.gaps().skipped.iter().map(|(path, _)| path.as_str())
    }

    /// Changes whenever an answer of [`Self::place_of`] may.
    pub fn id(&self) -> Key {
        let submodules = self.gaps().submodules.iter();
        let are_here: Vec<bool> = submodules.map(|(path, _)| self.is_checked_out(path)).collect();
        Key::quick((self.gaps(), are_here))
    }

    /// Why a file that git knows is not on disk, although nobody deleted it.
    pub fn why_left_out(&self, path: &str) -> Option<String> {
        let overlaps = |other: &str| is_within(path, other) || is_within(other, path);
        if self.skipped().any(overlaps) {
            return Some(format!("it is {SPARSE}"));
        }
        let mut submodules = self.gaps().submodules.iter();
        let is_absent = submodules.any(|(other, _)| overlaps(other) && !self.is_checked_out(other));
        is_absent.then(|| "its submodule is not checked out".into())
    }

    /// Why a file may be older than this repository's commit would have it.
    pub fn why_behind(&self, path: &str) -> Option<String> {
        let mut submodules = self.gaps().submodules.iter();
        let (name, commit) = submodules.find(|(name, _)| is_within(path, name))?;
        let ask =
            || self.checkout.ask_git(|git| git.is_submodule_behind(name, commit)) == Some(true);
        (self.is_checked_out(name) && self.is_behind.get_or_init(name, ask))
            .then(|| format!("the submodule {name} is behind; run `git submodule update`"))
    }

    /// Where a name or a line that has left the file `source` may be now, in words.
    pub fn place_of(&self, code: &str, source: &str) -> Option<&str> {
        let may_have_it = |area: &&Area| {
            area.is_partial
                || area.sources.iter().any(|path| path == source)
                || area.texts.iter().any(|text| has_name(text, code))
        };
        let areas = self.areas.get_or_init(|| self.read_areas());
        areas.iter().find(may_have_it).map(|area| area.place.as_str())
    }

    fn is_checked_out(&self, submodule: &str) -> bool {
        self.checkout.root().join(submodule).join(".git").exists()
    }

    fn gaps(&self) -> &Gaps {
        let read = || {
            let index = self.checkout.git().ok().filter(|git| git.may_have_gaps())?.index_file();
            let key = Key::quick(("gaps", &index));
            let ask = || self.checkout.ask_git(Git::gaps);
            self.checkout.cache().while_stamped(key, stamp_at(&index), ask)
        };
        self.gaps.get_or_init(|| read().unwrap_or_default())
    }

    fn read_areas(&self) -> Vec<Area> {
        let submodules = self.gaps().submodules.iter().map(|(path, _)| self.read_submodule(path));
        self.read_skipped().into_iter().chain(submodules).collect()
    }

    fn read_skipped(&self) -> Option<Area> {
        let evidence = self.gaps().skipped.iter().filter(|(path, _)| is_evidence(path));
        let blobs: Vec<&str> = evidence.map(|(_, blob)| blob.as_str()).collect();
        let git = self.checkout.git().ok().filter(|_| !blobs.is_empty())?;
        let mut area = Area { place: SPARSE.into(), ..Area::default() };
        let objects = Objects::new(git);
        for blob in blobs {
            match git.tolerate(objects.blob(blob, MAX_FILE_BYTES + 1)) {
                Some(Some(bytes)) if bytes.len() as u64 <= MAX_FILE_BYTES => area.add(&bytes),
                Some(bytes) => area.is_partial |= bytes.is_none() && git.is_partial(),
                None => area.is_partial = true,
            }
        }
        Some(area)
    }

    fn read_submodule(&self, submodule: &str) -> Area {
        let mut area = Area { place: format!("in the submodule {submodule}"), ..Area::default() };
        if !self.is_checked_out(submodule) {
            let changed = self.checkout.ask_git(|git| git.changed_with_submodule(submodule));
            return Area { sources: changed.unwrap_or_default(), ..area };
        }
        let paths = self.checkout.ask_git(|git| git.files_of_submodule(submodule));
        for path in paths.unwrap_or_default() {
            let is_wanted = path.strip_prefix(submodule).is_some_and(is_evidence)
                && !self.checkout.root().join(&path).is_symlink();
            if is_wanted
                && !area.is_partial
                && let Some(bytes) = self.checkout.bytes_of_listed(&path, MAX_FILE_BYTES)
            {
                area.add(&bytes);
            }
        }
        area
    }
}
