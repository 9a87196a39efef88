//! The files of a checkout or of one of its commits, each read at most once.

use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, OnceLock};
use std::time::Instant;

use super::filters::Filters;
use super::history::History;
use super::ignored::IgnoreRules;
use super::out_of_sight::OutOfSight;
use super::survey::{Content, Survey};
use super::versions::Versions;
use super::{Checkout, Entry};
use crate::cache::Key;
use crate::code::git::Git;
use crate::code::language::SourceFile;
use crate::code::paths::{PathIndex, has_file_in, name_of};
use crate::code::trace::{self, Fact};
use crate::parallel::{self, OnceMap};

/// Once the digests of so many files have been asked for, a survey costs less than reading more.
const WORTH_A_SURVEY: usize = 48;

/// The slow parts of a look at the working tree, for several looks to share while only unsaved text changes.
#[derive(Default)]
pub struct Still {
    survey: Arc<OnceLock<Survey>>,
    tip: Arc<OnceLock<Option<String>>>,
}

pub struct Tree<'a> {
    pub checkout: &'a Checkout,
    pub history: History<'a>,
    pub filters: Filters<'a>,
    pub out_of_sight: OutOfSight<'a>,
    ignore_rules: IgnoreRules<'a>,
    /// By path and digest, whether git holds that version.
    pub(super) disclosed: OnceMap<(String, String), bool>,
    kept: Versions,
    covered: OnceMap<String, bool>,
    digests_asked: AtomicUsize,
    survey: Arc<OnceLock<Survey>>,
    committed: OnceLock<Vec<String>>,
    listing_id: OnceLock<Key>,
    /// Sorted.
    tracked: OnceLock<Vec<String>>,
    paths: OnceLock<PathIndex>,
    /// For a commit, the working tree and the sorted files in which that differs.
    later: Option<(&'a Tree<'a>, Vec<String>)>,
}

impl<'a> Tree<'a> {
    /// Without a revision it is the working tree, with its uncommitted and untracked files.
    pub fn new(checkout: &'a Checkout, revision: Option<String>) -> Self {
        Self {
            checkout,
            history: History::new(checkout, revision),
            filters: Filters::new(checkout),
            out_of_sight: OutOfSight::new(checkout),
            ignore_rules: IgnoreRules::new(checkout),
            disclosed: OnceMap::default(),
            kept: Versions::default(),
            covered: OnceMap::default(),
            digests_asked: AtomicUsize::new(0),
            survey: Arc::default(),
            committed: OnceLock::new(),
            listing_id: OnceLock::new(),
            tracked: OnceLock::new(),
            paths: OnceLock::new(),
            later: None,
        }
    }

    /// An earlier commit, which differs from this working tree only in these sorted files.
    pub fn before(&'a self, commit: String, differing: Option<Vec<String>>) -> Self {
        let mut tree = Self::new(self.checkout, Some(commit));
        tree.history.objects = self.history.objects.clone();
        Self { later: differing.map(|it| (self, it)), ..tree }
    }

    /// For a file of a commit that the working tree has too, that tree and its position there.
    pub fn as_later(&self, path: &str) -> Option<(&Self, usize)> {
        let (later, differing) = self.later.as_ref()?;
        differing.binary_search_by(|it| it.as_str().cmp(path)).err()?;
        Some((later, later.survey().position(path)?))
    }

    /// From then on, long work is cut short, and what comes of it must not be used.
    pub fn finish_by(&mut self, deadline: Option<Instant>) {
        self.history.deadline = deadline;
    }

    pub fn go_by(&mut self, still: &Still) {
        (self.survey, self.history.tip) = (still.survey.clone(), still.tip.clone());
    }

    pub fn is_late(&self) -> bool {
        self.history.is_late()
    }

    /// None for the working tree.
    pub fn revision(&self) -> Option<&str> {
        self.history.revision.as_deref()
    }

    /// The commit that this is, or that is checked out.
    pub fn commit(&self) -> Option<&str> {
        self.history.tip()
    }

    /// What stood at `path` in a commit. Barred if that cannot be read.
    pub fn look_at(&self, commit: &str, path: &str) -> Entry {
        self.history.look_at(commit, path)
    }

    pub fn look(&self, path: &str) -> Entry {
        let entry = self.read_once(path);
        trace::note(|| Fact::Entry { path: path.to_owned(), state: state_of(&entry) });
        entry
    }

    fn read_once(&self, path: &str) -> Entry {
        self.kept.get_or_read((path.to_owned(), String::new()), || match self.revision() {
            Some(_) if let Some((later, _)) = self.as_later(path) => later.read_once(path),
            Some(commit) => self.look_at(commit, path),
            None => match self.read_if_listed(path) {
                Some(entry) => entry,
                None => match self.checkout.look(path, &self.ignore_rules) {
                    Entry::Folder if self.is_shell(path) => Entry::Absent,
                    Entry::Absent => {
                        self.out_of_sight.why_left_out(path).map_or(Entry::Absent, Entry::Barred)
                    }
                    entry => entry,
                },
            },
        })
    }

    /// The survey has vetted its files, so git need not be asked about each.
    fn read_if_listed(&self, path: &str) -> Option<Entry> {
        let (survey, unsaved) = (self.survey.get()?, self.checkout.unsaved(path));
        let position = survey.position(path)?;
        unsaved.cloned().or_else(|| survey.read(position))
    }

    /// Whether a folder has only what git ignores, or nothing, and so is in no fresh clone.
    fn is_shell(&self, folder: &str) -> bool {
        let root = self.checkout.root();
        // A walk begins by compiling every ignore rule, which takes longer than most reads.
        if self.survey.get().is_some_and(|survey| has_file_in(&survey.paths, folder)) {
            return false;
        }
        let walk = ignore::WalkBuilder::new(root.join(folder)).hidden(false).ignore(false).build();
        let mut entries = walk.map(|entry| entry.ok().and_then(|entry| entry.file_type()));
        self.checkout.git().is_ok()
            && entries.all(|kind| kind.is_some_and(|kind| kind.is_dir()))
            && !trace::untraced(|| self.tracks(folder))
    }

    pub fn file(&self, path: &str) -> Option<Arc<SourceFile>> {
        self.look(path).file().cloned()
    }

    /// Of a text file, which is not read if its times show that it need not be.
    pub fn digest_of(&self, path: &str) -> Option<String> {
        let Some(digest) = self.surveyed_digest(path) else {
            return self.file(path).map(|file| file.digest().to_owned());
        };
        trace::note(|| Fact::Entry { path: path.to_owned(), state: state_of_text(Some(digest)) });
        Some(format!("{digest:016x}"))
    }

    /// Differs whenever what [`Self::look`] gives does.
    pub fn state_of(&self, path: &str) -> Key {
        let by_reading = || state_of(&self.read_once(path));
        self.surveyed_digest(path).map_or_else(by_reading, |digest| state_of_text(Some(digest)))
    }

    fn surveyed_digest(&self, path: &str) -> Option<u64> {
        let is_due = || self.digests_asked.fetch_add(1, Ordering::Relaxed) >= WORTH_A_SURVEY;
        if self.revision().is_some() || self.survey.get().is_none() && !is_due() {
            return None;
        }
        Some(self.content(self.survey().position(path)?)?.digest)
    }

    /// As [`Survey::content`], but of its unsaved text if it has any.
    pub fn content(&self, position: usize) -> Option<Content> {
        let survey = self.survey();
        match self.checkout.unsaved(survey.paths.get(position)?) {
            Some(entry) => Content::of(entry.file()?),
            None => survey.content(position),
        }
    }

    pub fn survey(&self) -> &Survey {
        // What needs a survey mostly needs the commit too, and starting git takes half as long.
        self.survey.get_or_init(|| parallel::join(|| Survey::of(self.checkout), || self.commit()).0)
    }

    /// A text file from [`Self::listing`], which has been vetted already. It is not kept.
    pub fn listed_file(&self, path: &str) -> Option<SourceFile> {
        trace::note(|| Fact::Uncheckable);
        let entry = match self.revision() {
            Some(_) if let Some((later, _)) = self.as_later(path) => {
                return later.listed_file(path);
            }
            Some(commit) => self.history.read_at(commit, path),
            None => {
                let unsaved = self.checkout.unsaved(path).cloned();
                unsaved.or_else(|| self.survey().read(self.survey().position(path)?))?
            }
        };
        entry.into_file()
    }

    /// Every file that may be searched, sorted.
    pub fn listing(&self) -> &[String] {
        trace::note(|| Fact::Uncheckable);
        let Some(commit) = self.revision() else { return &self.survey().paths };
        self.committed.get_or_init(|| self.history.files_at(commit).unwrap_or_default())
    }

    pub fn listing_id(&self) -> Key {
        *self.listing_id.get_or_init(|| trace::untraced(|| Key::quick(self.listing())))
    }

    /// Whether git tracks this file, or a file in this folder. Outside git everything counts as
    /// tracked, and if git fails nothing does.
    pub fn tracks(&self, path: &str) -> bool {
        trace::note(|| Fact::Uncheckable);
        if self.checkout.git().is_err() {
            return true;
        }
        let tracked = self.tracked.get_or_init(|| {
            let mut paths = match self.revision() {
                Some(_) => self.listing().to_vec(),
                None => self.checkout.ask_git(Git::tracked_files).unwrap_or_default(),
            };
            paths.sort_unstable();
            paths
        });
        tracked.binary_search_by(|file| file.as_str().cmp(path)).is_ok()
            || has_file_in(tracked, path)
            || path == "." && !tracked.is_empty()
    }

    /// As [`Checkout::ignores`], for asking about many paths.
    pub fn ignores(&self, path: &str) -> bool {
        let is_covered =
            || self.covered.get_or_init(&path.to_owned(), || self.ignore_rules.cover(path));
        self.checkout.git().is_ok() && is_covered() && !self.tracks(path)
    }

    /// The listed files that have the same name as `path`.
    pub fn namesakes(&self, path: &str) -> Vec<&str> {
        self.files_near(path).filter(|file| name_of(file) == name_of(path)).collect()
    }

    /// The listed files that have the last name of `tail` in their paths, and perhaps others.
    pub fn files_near(&self, tail: &str) -> impl Iterator<Item = &str> + use<'_> {
        let listing = self.listing();
        self.positions_near(tail).map(|position| listing[position].as_str())
    }

    /// The same, by their positions in the listing.
    pub fn positions_near(&self, tail: &str) -> impl Iterator<Item = usize> + use<'_> {
        let listing = self.listing();
        let index = || PathIndex::new(listing.iter().map(String::as_str));
        self.paths.get_or_init(index).candidates(tail)
    }
}

fn state_of(entry: &Entry) -> Key {
    match entry {
        Entry::Text(file) => state_of_text(Content::of(file).map(|content| content.digest)),
        Entry::Opaque(why) => Key::quick(("opaque", why)),
        Entry::Barred(why) => Key::quick(("barred", why)),
        Entry::Folder => Key::quick("folder"),
        Entry::Absent => Key::quick("absent"),
    }
}

fn state_of_text(digest: Option<u64>) -> Key {
    Key::quick(("text", digest))
}
