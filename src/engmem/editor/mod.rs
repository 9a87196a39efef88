//! A repository's memory for an editor, which asks again at every keystroke.
//!
//! The memories of an open file are read and checked once, against the disk. After a keystroke only
//! those near it are judged again, and only by their part in that file. That needs no store, no git
//! and no new survey of the other files.

mod annotation;
mod sheet;

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use super::check::{CheckRequest, Checked, check_in, is_checked_by_default};
use super::read::Inspector;
use super::{Engmem, Options};
use crate::code::{Checkout, Still, Tracker};
use crate::domain::error::Result;
use crate::domain::time::Timestamp;
use crate::judge::Judge;
use crate::store::sibling;
pub use annotation::Annotation;
use sheet::Sheet;

/// One checkout, and the files of it that are open.
pub struct Editor {
    engmem: Engmem,
    /// With the text of the open files.
    typed: Checkout,
    still: Still,
    /// By path.
    sheets: HashMap<String, Sheet>,
    store_stamps: Stamps,
    git_stamps: Stamps,
    edition: Option<i64>,
}

/// The times and sizes of some files.
#[derive(Default)]
struct Stamps(Vec<Option<(SystemTime, u64)>>);

impl Stamps {
    /// True if they have changed.
    fn renew(&mut self, files: impl IntoIterator<Item = PathBuf>) -> bool {
        let stamps: Vec<_> = files
            .into_iter()
            .map(|file| {
                // Opening a store makes an empty WAL, and closing it removes that.
                let entry = file.metadata().ok().filter(|entry| entry.len() > 0)?;
                Some((entry.modified().ok()?, entry.len()))
            })
            .collect();
        std::mem::replace(&mut self.0, stamps) != self.0
    }
}

impl Editor {
    /// For the checkout around `folder`.
    pub fn open(options: &Options, folder: &Path) -> Result<Self> {
        let from_here =
            |path: &Option<PathBuf>| path.as_ref().map(|it| options.working_dir.join(it));
        let repo_root = from_here(&options.repo_root);
        let engmem = Engmem::open(Options {
            working_dir: Checkout::discover(folder, repo_root.as_deref())?.root().to_owned(),
            db: from_here(&options.db),
            data_dir: from_here(&options.data_dir),
            repo_root,
            resident: true,
            ..options.clone()
        })?;
        let mut editor = Self {
            typed: engmem.checkout.in_an_editor(),
            engmem,
            still: Still::default(),
            sheets: HashMap::new(),
            store_stamps: Stamps::default(),
            git_stamps: Stamps::default(),
            edition: None,
        };
        editor.has_news();
        Ok(editor)
    }

    /// The top of the checkout.
    pub fn root(&self) -> &Path {
        self.typed.root()
    }

    /// The stored form of a file's path, if it is in the checkout.
    pub fn path_of(&self, file: &Path) -> Option<String> {
        self.typed.within(file)
    }

    /// None for a file that has been closed.
    pub fn set_text(&mut self, path: &str, text: Option<&str>) {
        self.typed.set_unsaved(path, text);
        self.sheets.retain(|open, _| open != path || text.is_some());
    }

    /// Whether a memory, the branch or git's index has changed since this was last asked.
    pub fn has_news(&mut self) -> bool {
        let (store, before) = (self.engmem.path(), self.edition);
        // Reads write to these files too, this editor's among them.
        if self.store_stamps.renew([store.to_owned(), sibling(store, "-wal")]) {
            let store = self.engmem.store.existing();
            self.edition = store.and_then(|it| it.read(|reader| reader.edition())).ok().flatten();
            self.engmem.store.close();
        }
        let of_git = self.typed.git().map(|git| git.files_of_state()).into_iter().flatten();
        self.git_stamps.renew(of_git) || self.edition != before
    }

    /// Drops what it has read, so that the next answer is from the store and the disk as they are.
    pub fn look_again(&mut self) {
        let typed = std::mem::replace(&mut self.typed, self.engmem.checkout.in_an_editor());
        self.typed.take_unsaved_from(&typed);
        (self.still, self.sheets) = Default::default();
    }

    /// The memories about an open file, as its text is now. The nearest come first.
    pub fn annotations(&mut self, path: &str, now: Timestamp) -> Result<Vec<Annotation>> {
        if !self.sheets.contains_key(path) {
            let read = |inspector: &Inspector| {
                let notes = inspector.notes_on(path)?;
                Ok(Sheet { path: path.to_owned(), text: inspector.tracker.tree.file(path), notes })
            };
            let sheet = self.request(now, |engmem| {
                if engmem.has_store() { engmem.inspect(now, read) } else { Ok(Sheet::default()) }
            })?;
            self.sheets.insert(path.to_owned(), sheet);
        }
        let follow = |sheet: &mut Sheet, judge: &Judge| {
            sheet.follow(judge);
            Some(sheet.annotations())
        };
        Ok(self.with_sheet(path, follow).unwrap_or_default())
    }

    /// One small step of the work that a keystroke has left. None if there is no more, and otherwise
    /// whether the file's annotations have changed.
    pub fn refine(&mut self, path: &str) -> Option<bool> {
        self.with_sheet(path, Sheet::refine)
    }

    /// None for a file without memories.
    fn with_sheet<T>(
        &mut self,
        path: &str,
        work: impl FnOnce(&mut Sheet, &Judge) -> Option<T>,
    ) -> Option<T> {
        let sheet = self.sheets.get_mut(path).filter(|sheet| !sheet.notes.is_empty())?;
        let outcome = work(sheet, &judge(&self.typed, &self.still, &self.engmem));
        self.typed.cache().pause();
        outcome
    }

    /// Loads what a search of the other files needs, so that the keystroke which deletes a cited
    /// name does not wait for that. It is for a moment when nobody is typing.
    pub fn prepare(&self) {
        let paths = self.sheets.iter().filter(|(_, sheet)| !sheet.notes.is_empty());
        let judge = judge(&self.typed, &self.still, &self.engmem);
        paths.for_each(|(path, _)| judge.tracker.load_marks_for(path));
        self.typed.cache().pause();
        self.engmem.catalogues.drop_the_large();
    }

    /// One request about the files as they are on disk. The store is closed again afterwards.
    pub fn request<T>(
        &mut self,
        now: Timestamp,
        work: impl FnOnce(&mut Engmem) -> Result<T>,
    ) -> Result<T> {
        let answer = self.engmem.begin_request(None, now).and_then(|()| work(&mut self.engmem));
        self.engmem.rest();
        answer
    }

    /// The same about the files as they are typed, with `text` for the one at `path`. What is pinned
    /// is then what the person saw, saved or not.
    pub fn request_as_typed<T>(
        &mut self,
        (path, text): (&str, &str),
        now: Timestamp,
        work: impl FnOnce(&mut Engmem) -> Result<T>,
    ) -> Result<T> {
        let open_files = self.typed.clone();
        self.request(now, |engmem| {
            let mut typed = engmem.checkout.in_an_editor();
            typed.take_unsaved_from(&open_files);
            typed.set_unsaved(path, Some(text));
            let on_disk = std::mem::replace(&mut engmem.checkout, typed);
            let answer = work(engmem);
            // Verdicts on unsaved text are not the checkout's.
            (engmem.checkout, engmem.observations) = (on_disk, Default::default());
            answer
        })
    }

    /// What was amiss in the last request.
    pub fn warnings(&self) -> Vec<String> {
        self.engmem.warnings()
    }

    /// `check` of one open file as it is typed, to be run on any thread. None for a file that
    /// `check` does not read by itself.
    pub fn check_of(&self, path: &str) -> Option<impl FnOnce() -> Result<Checked> + Send + use<>> {
        let is_checked = is_checked_by_default(&self.typed, &self.engmem.config.check, path);
        let mut checkout = is_checked.then(|| self.typed.in_an_editor())?;
        checkout.take_unsaved_from(&self.typed);
        let request = CheckRequest { files: vec![path.to_owned()], ..CheckRequest::default() };
        let is_on_disk = self.root().join(path).is_file();
        is_on_disk.then_some(move || check_in(&checkout, &request, &Default::default()))
    }
}

fn judge<'a>(typed: &'a Checkout, still: &Still, engmem: &Engmem) -> Judge<'a> {
    let mut tracker = Tracker::new(typed);
    tracker.tree.go_by(still);
    tracker.index.catalogues = engmem.catalogues.clone();
    Judge::new(tracker)
}
