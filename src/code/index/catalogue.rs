//! Which files have a mark, in the working tree and at any number of commits.

use std::collections::hash_map::Entry;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, OnceLock, PoisonError, RwLock, RwLockReadGuard};

use itertools::Itertools;

use super::marks::{Lens, Marks};
use crate::cache::{Key, Map};
use crate::code::language::is_sideline;
use crate::code::language::keys::{self, SPELLED, each_key};
use crate::code::question::{Clue, Mark};
use crate::parallel::{self, OnceMap};
use crate::sorted::Directory;

/// Looking a mark up in one file takes about as long as sorting this many marks into a run.
const PROBE_COST: usize = 10;

/// Each run costs every later look-up a search, so a few marks are left loose for longer.
const MIN_PROBES: usize = 100_000;

/// The most marks that are sorted at once, which takes eight bytes for each.
const MAX_RUN: usize = 1 << 20;

/// Sorted marks take half the room.
const MAX_LOOSE_MARKS: usize = 2 << 20;

/// A catalogue that has grown past so many marks is not kept for the next request.
const MAX_KEPT_MARKS: usize = 4 << 20;

/// One for each lens and family. They go by content, so they hold for any later state of the files.
#[derive(Clone, Default)]
pub struct Catalogues(Arc<OnceMap<(Lens, Option<String>), SharedCatalogue>>);

pub type SharedCatalogue = Arc<RwLock<Catalogue>>;

impl Catalogues {
    pub(super) fn of(&self, lens: Lens, family: Option<String>) -> SharedCatalogue {
        self.0.get_or_init(&(lens, family), Arc::default)
    }

    /// For between two requests.
    pub fn drop_the_large(&self) {
        let marks = |catalogue: &Catalogue| catalogue.files.iter().map(|it| it.size).sum::<usize>();
        self.0.retain(|shared| shared.read().is_ok_and(|it| marks(&it) <= MAX_KEPT_MARKS));
    }
}

pub struct IndexedFile {
    pub path: String,
    /// How many different terms it has.
    pub size: usize,
    pub is_sideline: bool,
    keys: OnceLock<Vec<keys::Key>>,
}

impl IndexedFile {
    pub fn keys_of_path(&self) -> &[keys::Key] {
        self.keys.get_or_init(|| {
            let mut keys = Vec::new();
            each_key(&self.path, |key| keys.push(key));
            keys
        })
    }
}

/// Each version of each file that has been loaded, by number.
#[derive(Default)]
pub struct Catalogue {
    numbers: Map<(Key, String), u32>,
    files: Vec<Arc<IndexedFile>>,
    /// Sorting pays only once many marks are looked up.
    runs: Vec<Run>,
    /// The marks of the last files, which are in no run yet.
    loose: Vec<Marks>,
    loose_marks: usize,
    probes: AtomicUsize,
}

/// The holders of each mark, among some files in a row.
struct Run {
    first: u32,
    /// Sorted, each with where its holders end.
    marks: Vec<(Mark, u32)>,
    /// Counted from the first file.
    holders: Vec<u16>,
    directory: Directory,
}

impl Run {
    /// Takes pairs of a mark and a holder.
    fn new(first: u32, mut pairs: Vec<u64>) -> Self {
        pairs.sort_unstable();
        let (mut marks, mut holders) = (Vec::new(), Vec::with_capacity(pairs.len()));
        for same in pairs.chunk_by(|a, b| a >> 32 == b >> 32) {
            holders.extend(same.iter().map(|pair| *pair as u16));
            marks.push(((same[0] >> 32) as Mark, holders.len() as u32));
        }
        marks.shrink_to_fit();
        Self { first, directory: Directory::new(marks.iter().map(|it| it.0)), marks, holders }
    }

    fn holders(&self, mark: Mark) -> &[u16] {
        let Some(at) = self.directory.around(mark).find(|at| self.marks[*at].0 == mark) else {
            return &[];
        };
        let start = at.checked_sub(1).map_or(0, |before| self.marks[before].1);
        &self.holders[start as usize..self.marks[at].1 as usize]
    }
}

impl Catalogue {
    pub fn number(&self, key: Key, path: &str) -> Option<u32> {
        self.numbers.get(&(key, path.to_owned())).copied()
    }

    pub fn add(&mut self, key: Key, path: &str, marks: Marks) {
        let Entry::Vacant(slot) = self.numbers.entry((key, path.to_owned())) else { return };
        slot.insert(self.files.len() as u32);
        self.files.push(Arc::new(IndexedFile {
            path: path.to_owned(),
            size: marks.0.partition_point(|mark| *mark < SPELLED as Mark),
            is_sideline: is_sideline(path),
            keys: OnceLock::new(),
        }));
        self.loose_marks += marks.0.len();
        self.loose.push(marks);
    }

    /// For while many old versions are being added.
    pub fn save_room(&mut self) {
        if self.loose_marks > MAX_LOOSE_MARKS {
            self.sort_loose_marks();
        }
    }

    /// Notes another look-up, and says whether there have been enough for sorting to pay.
    fn is_worth_sorting(&self) -> bool {
        !self.loose.is_empty()
            && self.probes.fetch_add(self.loose.len(), Ordering::Relaxed) * PROBE_COST
                > self.loose_marks + MIN_PROBES
    }

    /// In rising order.
    fn holders(&self, mark: Mark, is_wanted: impl Fn(u32) -> bool) -> Vec<u32> {
        let (mut found, mut count) = (Vec::new(), 0);
        for run in &self.runs {
            let holders = run.holders(mark);
            found.resize(count + holders.len(), 0);
            // Whether a version is wanted cannot be foreseen, so nothing branches on it.
            for number in holders.iter().map(|holder| run.first + u32::from(*holder)) {
                found[count] = number;
                count += usize::from(is_wanted(number));
            }
        }
        found.truncate(count);
        let loose = ((self.files.len() - self.loose.len()) as u32..).zip(&self.loose);
        found.extend(
            loose.filter(|(at, marks)| is_wanted(*at) && marks.has(mark)).map(|(at, _)| at),
        );
        found
    }

    fn sort_loose_marks(&mut self) {
        let mut first = (self.files.len() - self.loose.len()) as u32;
        let mut loose = std::mem::take(&mut self.loose).into_iter().peekable();
        let mut batches = Vec::new();
        while loose.peek().is_some() {
            let mut size = 0;
            let fits = |marks: &Marks| {
                let has_room = size < MAX_RUN;
                // Each file counts for so much that their numbers stay within sixteen bits.
                size += marks.0.len() + (MAX_RUN >> 16);
                has_room
            };
            let batch: Vec<_> = loose.peeking_take_while(fits).collect();
            first += batch.len() as u32;
            batches.push((first - batch.len() as u32, batch));
        }
        self.runs.extend(parallel::map_always(&batches, |(first, batch)| {
            let mut pairs = Vec::with_capacity(batch.iter().map(|it| it.0.len()).sum());
            for (number, Marks(marks)) in (0..).zip(batch) {
                pairs.extend(marks.iter().map(|mark| u64::from(*mark) << 32 | number));
            }
            Run::new(*first, pairs)
        }));
        (self.loose_marks, self.probes) = Default::default();
    }
}

/// The files of one shelf, ready to be searched.
#[derive(Clone)]
pub struct Files {
    pub(super) catalogue: SharedCatalogue,
    /// One bit for each number.
    pub(super) has: Vec<u64>,
    /// With those that have no marks.
    pub count: usize,
    /// Whether a limit left files unread, so that what is not found may still be there.
    pub is_partial: bool,
}

impl Files {
    pub(super) fn of(
        catalogue: SharedCatalogue,
        numbers: impl Iterator<Item = u32>,
        is_partial: bool,
    ) -> Self {
        let mut files = Self { catalogue, has: Vec::new(), count: 0, is_partial };
        for number in numbers.map(|number| number as usize) {
            files.has.resize(files.has.len().max(number / 64 + 1), 0);
            files.has[number / 64] |= 1 << (number % 64);
            files.count += 1;
        }
        files
    }

    /// Other files of the same catalogue. A number is None for one that a limit left out.
    pub fn with_only(&self, numbers: impl Iterator<Item = Option<u32>>) -> Self {
        let mut is_whole = true;
        let numbers = numbers.inspect(|number| is_whole &= number.is_some()).flatten();
        let files = Self::of(self.catalogue.clone(), numbers, false);
        Self { is_partial: self.is_partial || !is_whole, ..files }
    }

    fn catalogue(&self) -> RwLockReadGuard<'_, Catalogue> {
        self.catalogue.read().unwrap_or_else(PoisonError::into_inner)
    }

    /// The numbers of the files that have the mark, in rising order.
    pub fn with_mark(&self, mark: Mark) -> Vec<u32> {
        if self.catalogue().is_worth_sorting() {
            self.catalogue.write().unwrap_or_else(PoisonError::into_inner).sort_loose_marks();
        }
        let has = |number: u32| {
            self.has.get(number as usize / 64).is_some_and(|bits| bits >> (number % 64) & 1 == 1)
        };
        self.catalogue().holders(mark, has)
    }

    /// The same for a term.
    pub fn with_clue(&self, clue: &Clue) -> Vec<u32> {
        let mut lists = clue.marks.iter().map(|mark| self.with_mark(*mark));
        let mut all = lists.next().unwrap_or_default();
        while let Some(more) = (!clue.needs_all || !all.is_empty()).then(|| lists.next()).flatten()
        {
            if clue.needs_all {
                all.retain(|number| more.binary_search(number).is_ok());
            } else {
                all.extend(more);
                all.sort();
                all.dedup();
            }
        }
        all
    }

    pub fn numbered(&self, numbers: impl IntoIterator<Item = u32>) -> Vec<Arc<IndexedFile>> {
        let catalogue = self.catalogue();
        numbers.into_iter().map(|number| catalogue.files[number as usize].clone()).collect()
    }

    pub fn holding(&self, clue: &Clue) -> Vec<Arc<IndexedFile>> {
        self.numbered(self.with_clue(clue))
    }

    /// Adds up each file's shares, has `score` weigh the sum, and gives the best `limit` files that
    /// score above 0. Equals go by path.
    pub fn best(
        &self,
        shares: Vec<(Vec<u32>, f32)>,
        limit: usize,
        score: impl Fn(&IndexedFile, f32) -> f32,
    ) -> Vec<(Arc<IndexedFile>, f32)> {
        let mut sums = vec![0.0; 64 * self.has.len()];
        for (holders, share) in shares {
            for number in holders {
                sums[number as usize] += share;
            }
        }
        let catalogue = self.catalogue();
        let holders = catalogue.files.iter().zip(sums).filter(|(_, sum)| *sum > 0.0);
        let scored = holders.map(|(file, sum)| (file, score(file, sum)));
        let mut best: Vec<_> = scored.filter(|(_, score)| *score > 0.0).collect();
        let order = |a: &(&Arc<IndexedFile>, f32), b: &(&Arc<IndexedFile>, f32)| {
            b.1.total_cmp(&a.1).then_with(|| a.0.path.cmp(&b.0.path))
        };
        if best.len() > limit {
            best.select_nth_unstable_by(limit, order);
            best.truncate(limit);
        }
        best.sort_by(order);
        best.into_iter().map(|(file, score)| (file.clone(), score)).collect()
    }
}
