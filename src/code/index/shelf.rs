//! The files that one kind of search looks through, and how they differ from an earlier time.

use std::cmp::Reverse;
use std::collections::HashSet;
use std::sync::{Arc, Mutex, OnceLock, PoisonError};

use serde::{Deserialize, Serialize};

use super::catalogue::{Catalogues, Files, SharedCatalogue};
use super::marks::{Lens, Marks};
use crate::cache::{Cache, Key, Map};
use crate::code::checkout::survey::Content;
use crate::code::checkout::tree::Tree;
use crate::code::language::Syntax;
use crate::code::language::{is_evidence, is_sideline};
use crate::code::question::Mark;
use crate::domain::citation::is_within;
use crate::parallel::{self, OnceMap};

/// The most that one shelf holds.
const MAX_FILES: usize = 20_000;
const MAX_BYTES: usize = 128 << 20;

/// The limits, and the time, are checked after so many files.
const BATCH: usize = 500;

/// So many files in a row are read by one thread: git keeps a version as a change to its neighbour.
const RUN: usize = 16;

/// With more changed files than this, asking again costs less than comparing them.
const MAX_COMPARED: usize = 200;

#[derive(Clone, PartialEq, Eq, Hash)]
struct Scope {
    lens: Lens,
    /// A family of languages. None for all files that can bear a statement out.
    family: Option<String>,
    /// The folder that comes first, if the family is too large for one shelf.
    near: Option<String>,
}

/// The shelves of one look at a checkout.
#[derive(Default)]
pub struct Index {
    shelves: OnceMap<Scope, Arc<Shelf>>,
    /// Where the files of each family stand in the working tree's listing.
    families: OnceLock<Map<String, Vec<usize>>>,
    /// They may come from an earlier request.
    pub catalogues: Catalogues,
}

impl Index {
    /// The files that can bear a statement out.
    pub fn evidence(&self, tree: &Tree) -> Arc<Shelf> {
        self.shelf(tree, Scope { lens: Lens::Terms, family: None, near: None })
    }

    /// The files that code from `path` could be in.
    pub fn like(&self, tree: &Tree, lens: Lens, path: &str) -> Arc<Shelf> {
        let scope = Scope { lens, family: Some(Syntax::family_of(path).into()), near: None };
        let all = self.shelf(tree, scope.clone());
        match path.split_once('/').filter(|_| all.is_partial) {
            Some((folder, _)) => self.shelf(tree, Scope { near: Some(folder.into()), ..scope }),
            None => all,
        }
    }

    fn shelf(&self, tree: &Tree, scope: Scope) -> Arc<Shelf> {
        self.shelves.get_or_init(&scope, || {
            let catalogue = self.catalogues.of(scope.lens, scope.family.clone());
            let listed = match tree.revision() {
                Some(commit) => scope.list_commit(tree, commit),
                None => {
                    scope.list_working_tree(tree, self.positions(tree, scope.family.as_deref()))
                }
            };
            Arc::new(Shelf::new(scope.clone(), listed, catalogue))
        })
    }

    fn positions(&self, tree: &Tree, family: Option<&str>) -> Vec<usize> {
        let paths = &tree.survey().paths;
        let Some(family) = family else {
            return (0..paths.len()).filter(|at| is_evidence(&paths[*at])).collect();
        };
        let families = self.families.get_or_init(|| {
            let mut families = Map::<&str, Vec<usize>>::default();
            for (at, path) in paths.iter().enumerate() {
                if let Some(it) = family_of(path) {
                    families.entry(it).or_default().push(at);
                }
            }
            families.into_iter().map(|(family, positions)| (family.to_owned(), positions)).collect()
        });
        families.get(family).cloned().unwrap_or_default()
    }
}

pub struct Shelf {
    scope: Scope,
    listed: Vec<Item>,
    is_partial: bool,
    /// The same wherever the same files have the same content.
    pub id: Key,
    catalogue: SharedCatalogue,
    files: OnceLock<Arc<Files>>,
    changes: OnceMap<Key, Option<Arc<Changes>>>,
    is_kept: OnceLock<()>,
}

/// A shelf as the cache keeps it.
#[derive(Serialize, Deserialize)]
struct Inventory {
    marks_by_path: Map<Key, Option<Key>>,
    is_partial: bool,
}

/// How a shelf differs from an earlier one.
#[derive(Default)]
pub struct Changes {
    /// Those that some file has gained or lost.
    pub marks: HashSet<Mark>,
    pub files: usize,
    pub has_other_size: bool,
}

/// A shelf's files, and whether a limit left some out.
type Listed = (Vec<Item>, bool);

#[derive(Hash)]
struct Item {
    path: String,
    /// The key of its marks. A file that is too large, or no text, has none.
    key: Option<Key>,
    /// None for a file of the working tree.
    blob: Option<String>,
}

/// The shared log belongs to no family: it only quotes code.
fn family_of(path: &str) -> Option<&str> {
    (!is_within(path, ".engmem")).then(|| Syntax::family_of(path))
}

impl Scope {
    /// What a limit leaves out comes last.
    fn order<T>(&self, files: &mut [(&str, T)]) {
        files.sort_by_cached_key(|(path, _)| {
            let is_near = self.near.as_ref().is_some_and(|near| is_within(path, near));
            (Reverse(is_near), is_sideline(path), path.matches('/').count())
        });
    }

    fn key(&self, path: &str, content: Content) -> Option<Key> {
        (content.bytes <= self.lens.max_bytes(path))
            .then(|| Key::quick((self.lens, content.digest)))
    }

    fn list_commit(&self, tree: &Tree, commit: &str) -> Listed {
        let Some(blobs) = tree.history.blobs_at(commit) else { return (Vec::new(), true) };
        let mut files: Vec<_> = blobs.iter().map(|(path, blob)| (path.as_str(), blob)).collect();
        files.retain(|(path, _)| match &self.family {
            Some(family) => family_of(path) == Some(family),
            None => is_evidence(path),
        });
        let is_partial = files.len() > MAX_FILES;
        if is_partial {
            self.order(&mut files);
        }
        files.truncate(MAX_FILES);
        let item = |(path, blob): &(&str, &String)| match tree.as_later(path) {
            Some((later, at)) => {
                let key = later.content(at).and_then(|content| self.key(path, content));
                Item { path: (*path).to_owned(), key, blob: None }
            }
            None => self.item(path, blob),
        };
        (parallel::map_always(&files, item), is_partial)
    }

    fn item(&self, path: &str, blob: &str) -> Item {
        let key = Some(Key::quick((self.lens, self.lens.max_bytes(path), blob)));
        Item { path: path.to_owned(), key, blob: Some(blob.to_owned()) }
    }

    fn list_working_tree(&self, tree: &Tree, positions: Vec<usize>) -> Listed {
        let survey = tree.survey();
        let mut files: Vec<_> =
            positions.into_iter().map(|at| (survey.paths[at].as_str(), at)).collect();
        let within_limits = |files: &[(&str, usize)]| {
            let files = &files[..files.len().min(MAX_FILES)];
            let bytes = Mutex::new(0);
            let batches: Vec<_> = files.chunks(BATCH / 10).collect();
            let listed = parallel::map_always(&batches, |batch| {
                let bytes = || bytes.lock().unwrap_or_else(PoisonError::into_inner);
                if tree.is_late() || *bytes() > 2 * MAX_BYTES {
                    return None;
                }
                let contents: Vec<_> = batch.iter().map(|(_, at)| tree.content(*at)).collect();
                *bytes() += contents.iter().flatten().map(|it| it.bytes).sum::<usize>();
                Some(contents)
            });
            let (contents, mut bytes) = (listed.into_iter().map_while(|it| it).flatten(), 0);
            files
                .iter()
                .zip(contents)
                .map_while(|((path, _), content)| {
                    let key = content.and_then(|content| self.key(path, content));
                    bytes += content.map_or(0, |content| content.bytes);
                    (bytes <= MAX_BYTES).then(|| Item { path: (*path).to_owned(), key, blob: None })
                })
                .collect::<Vec<_>>()
        };
        let all = (files.len() <= MAX_FILES).then(|| within_limits(&files));
        match all.filter(|all| all.len() == files.len()) {
            Some(all) => (all, false),
            None => {
                self.order(&mut files);
                (within_limits(&files), true)
            }
        }
    }
}

impl Shelf {
    fn new(scope: Scope, (listed, is_partial): Listed, catalogue: SharedCatalogue) -> Self {
        let id = Key::quick((&listed, is_partial));
        let (files, changes, is_kept) = Default::default();
        Self { scope, listed, is_partial, id, catalogue, files, changes, is_kept }
    }

    /// Loads the marks of all its files, and works out those that the cache lacks.
    pub fn files(&self, tree: &Tree) -> &Arc<Files> {
        self.files.get_or_init(|| {
            let numbers = self.load(tree, &self.listed);
            let is_partial = self.is_partial || numbers.contains(&None);
            let files =
                Files::of(self.catalogue.clone(), numbers.into_iter().flatten(), is_partial);
            Arc::new(Files { count: self.listed.len(), ..files })
        })
    }

    /// Loads old versions of files, each as its path and its blob, so that they can be searched
    /// together with this shelf's. Returns the number of each, unless a limit left it out.
    pub fn add_blobs(&self, tree: &Tree, blobs: &[(&String, &String)]) -> Vec<Option<u32>> {
        let items: Vec<_> = blobs.iter().map(|(path, blob)| self.scope.item(path, blob)).collect();
        self.load(tree, &items)
    }

    /// The path and the number of each file that has marks.
    pub fn numbers(&self, tree: &Tree) -> Vec<(&str, u32)> {
        self.files(tree);
        let catalogue = self.catalogue.read().unwrap_or_else(PoisonError::into_inner);
        let number = |item: &Item| catalogue.number(item.key?, &item.path);
        self.listed.iter().filter_map(|item| Some((item.path.as_str(), number(item)?))).collect()
    }

    /// The number of each item that has marks, unless a limit left it out.
    fn load(&self, tree: &Tree, items: &[Item]) -> Vec<Option<u32>> {
        let catalogue = || self.catalogue.read().unwrap_or_else(PoisonError::into_inner);
        let keyed = items.iter().filter_map(|item| Some((item, item.key?)));
        let known = catalogue();
        let is_new = |(item, key): &(&Item, Key)| known.number(*key, &item.path).is_none();
        let new: Vec<_> = keyed.clone().filter(is_new).collect();
        drop(known);
        let mut bytes_read = 0;
        for batch in new.chunks(BATCH) {
            if bytes_read > MAX_BYTES || tree.is_late() {
                break;
            }
            // Other threads mostly wait for the same files.
            let runs: Vec<_> = batch.chunks(RUN).collect();
            let read = |run: &&[(&Item, Key)]| -> Vec<_> {
                run.iter().map(|(item, _)| self.marks(tree, item)).collect()
            };
            let read = parallel::map_always(&runs, read).into_iter().flatten();
            let mut catalogue = self.catalogue.write().unwrap_or_else(PoisonError::into_inner);
            for ((item, key), read) in batch.iter().zip(read) {
                let Some((marks, bytes)) = read else { continue };
                catalogue.add(*key, &item.path, marks);
                bytes_read += bytes;
            }
            if new.len() > RUN && batch.iter().all(|(item, _)| item.blob.is_some()) {
                catalogue.save_room();
            }
        }
        let catalogue = catalogue();
        keyed.map(|(item, key)| catalogue.number(key, &item.path)).collect()
    }

    /// Whether what [`Self::files`] holds is what the id stands for. A file may have changed while it was read.
    pub fn is_as_listed(&self, tree: &Tree) -> bool {
        self.files(tree).is_partial == self.is_partial
    }

    /// A file's marks, and how many bytes had to be read for them. None if the file cannot be had as it was listed.
    fn marks(&self, tree: &Tree, item: &Item) -> Option<(Marks, usize)> {
        let (path, key) = (&item.path, item.key?);
        let (cache, lens) = (tree.checkout.cache(), self.scope.lens);
        if let Some(marks) = Marks::kept(cache, key) {
            return Some((marks, 0));
        }
        let text = match &item.blob {
            Some(blob) => match tree.history.blob_text(blob) {
                Some(text) => text,
                // The tree has noted the gap, and git need not be asked again.
                None => return Some((Marks::default(), 0)),
            },
            None => {
                let file = tree.listed_file(path)?;
                let is_same = self.scope.key(path, Content::of(&file)?) == Some(key);
                is_same.then_some(file.text)?
            }
        };
        let marks = Marks::of(if text.len() <= lens.max_bytes(path) { &text } else { "" }, lens);
        marks.keep(cache, key);
        Some((marks, text.len()))
    }

    /// Has the cache keep what [`Self::changes_since`] will need of this shelf.
    pub fn keep(&self, cache: &Cache) {
        self.is_kept.get_or_init(|| {
            let entries = self.listed.iter().map(|item| (Key::quick(&item.path), item.key));
            let marks_by_path = entries.collect();
            cache.put(self.id, &Inventory { marks_by_path, is_partial: self.is_partial });
        });
    }

    /// None if that cannot be told, or not cheaply.
    pub fn changes_since(&self, tree: &Tree, id: Key) -> Option<Arc<Changes>> {
        let cache = tree.checkout.cache();
        self.changes.get_or_init(&id, || {
            let mut old =
                cache.get(id).filter(|old: &Inventory| old.is_partial == self.is_partial)?;
            let has_other_size = old.marks_by_path.len() != self.listed.len();
            let mut changed = Vec::new();
            for item in &self.listed {
                let before = old.marks_by_path.remove(&Key::quick(&item.path)).flatten();
                changed.extend((before != item.key).then(|| (before, item.key.map(|_| item))));
            }
            changed.extend(old.marks_by_path.into_values().map(|before| (before, None)));
            let mut changes =
                Changes { files: changed.len(), has_other_size, ..Changes::default() };
            for (before, now) in Some(changed).filter(|all| all.len() <= MAX_COMPARED)? {
                let none = || Some(Marks::default());
                let before = before.map_or_else(none, |key| Marks::kept(cache, key))?;
                let now = now.map_or_else(none, |item| Some(self.marks(tree, item)?.0))?;
                for (one, other) in [(&before, &now), (&now, &before)] {
                    changes.marks.extend(one.0.iter().filter(|mark| !other.has(**mark)));
                }
            }
            Some(Arc::new(changes))
        })
    }
}
