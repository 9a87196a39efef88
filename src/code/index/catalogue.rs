//! Which files have a mark, in the working tree and at any number of commits.

use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use super::marks::{Lens, Marks};
use crate::cache::{Key, Map};
use crate::code::language::is_sideline;
use crate::code::question::{Clue, Mark};
use crate::parallel::OnceMap;

/// Looking a mark up in one file takes about as long as sorting this many marks into a run.
const PROBE_COST: usize = 2;

/// A catalogue that has grown past so many marks is not kept for the next request.
const MAX_KEPT_MARKS: usize = 4 << 20;

/// One for each lens and family. They go by content, so they hold for any later state of the files.
#[derive(Clone, Default)]
pub struct Catalogues(Arc<OnceMap<(Lens, Option<String>), SharedCatalogue>>);

pub type SharedCatalogue = Arc<Mutex<Catalogue>>;

impl Catalogues {
    pub(super) fn of(&self, lens: Lens, family: Option<String>) -> SharedCatalogue {
        self.0.get_or_init(&(lens, family), Arc::default)
    }

    /// For between two requests.
    pub fn drop_the_large(&self) {
        let marks = |catalogue: &Catalogue| catalogue.files.iter().map(|it| it.size).sum::<usize>();
        self.0.retain(|shared| shared.lock().is_ok_and(|it| marks(&it) <= MAX_KEPT_MARKS));
    }
}

pub struct IndexedFile {
    pub path: String,
    /// How many different marks it has.
    pub size: usize,
    pub is_sideline: bool,
}

/// Each version of each file that has been loaded, by number.
#[derive(Default)]
pub struct Catalogue {
    numbers: Map<(Key, String), u32>,
    files: Vec<Arc<IndexedFile>>,
    /// Sorted pairs of a mark and a file's number. Sorting pays only once many marks are looked up.
    runs: Vec<Vec<u64>>,
    /// The marks of the last files, which are in no run yet.
    loose: Vec<Marks>,
    loose_marks: usize,
    probes: usize,
}

impl Catalogue {
    pub fn number(&self, key: Key, path: &str) -> Option<u32> {
        self.numbers.get(&(key, path.to_owned())).copied()
    }

    pub fn add(&mut self, key: Key, path: &str, marks: Marks) {
        let (path, size) = (path.to_owned(), marks.0.len());
        self.numbers.insert((key, path.clone()), self.files.len() as u32);
        self.files.push(Arc::new(IndexedFile { is_sideline: is_sideline(&path), path, size }));
        self.loose_marks += size;
        self.loose.push(marks);
    }

    /// In rising order.
    fn holders(&mut self, mark: Mark) -> Vec<u32> {
        self.probes += self.loose.len();
        if self.probes * PROBE_COST > self.loose_marks {
            self.sort_loose_marks();
        }
        let first_loose = (self.files.len() - self.loose.len()) as u32;
        let in_runs = self.runs.iter().flat_map(|run| {
            let from = &run[run.partition_point(|pair| *pair < u64::from(mark) << 32)..];
            from.iter().take_while(|pair| (*pair >> 32) as Mark == mark).map(|pair| *pair as u32)
        });
        let loose = (first_loose..).zip(&self.loose).filter(|(_, marks)| marks.has(mark));
        in_runs.chain(loose.map(|(number, _)| number)).collect()
    }

    fn sort_loose_marks(&mut self) {
        let first_loose = (self.files.len() - self.loose.len()) as u64;
        let mut run = Vec::with_capacity(self.loose_marks);
        for (number, Marks(marks)) in (first_loose..).zip(self.loose.drain(..)) {
            run.extend(marks.into_iter().map(|mark| u64::from(mark) << 32 | number));
        }
        // Each run costs a search, so one that is not much larger than this joins it.
        while let Some(earlier) = self.runs.pop_if(|earlier| earlier.len() < 4 * run.len()) {
            run.extend(earlier);
        }
        run.sort_unstable();
        self.runs.push(run);
        (self.loose_marks, self.probes) = (0, 0);
    }
}

/// The files of one shelf, ready to be searched.
#[derive(Clone)]
pub struct Files {
    pub(super) catalogue: SharedCatalogue,
    /// By number.
    pub(super) has: Vec<bool>,
    /// With those that have no marks.
    pub count: usize,
    /// Whether a limit left files unread, so that what is not found may still be there.
    pub is_partial: bool,
}

impl Files {
    fn catalogue(&self) -> MutexGuard<'_, Catalogue> {
        self.catalogue.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// The numbers of the files that have the mark, in rising order.
    pub fn with_mark(&self, mark: Mark) -> Vec<u32> {
        let mut numbers = self.catalogue().holders(mark);
        numbers.retain(|&number| self.has.get(number as usize) == Some(&true));
        numbers
    }

    /// The same for a term.
    pub fn with_clue(&self, clue: &Clue) -> Vec<u32> {
        let lists = clue.marks.iter().map(|mark| self.with_mark(*mark));
        let merge = |mut all: Vec<u32>, more: Vec<u32>| {
            if clue.needs_all {
                all.retain(|number| more.binary_search(number).is_ok());
            } else {
                all.extend(more);
                all.sort_unstable();
                all.dedup();
            }
            all
        };
        lists.reduce(merge).unwrap_or_default()
    }

    pub fn numbered(&self, numbers: impl IntoIterator<Item = u32>) -> Vec<Arc<IndexedFile>> {
        let catalogue = self.catalogue();
        numbers.into_iter().map(|number| catalogue.files[number as usize].clone()).collect()
    }

    pub fn holding(&self, clue: &Clue) -> Vec<Arc<IndexedFile>> {
        self.numbered(self.with_clue(clue))
    }

    /// These files, and those with the other numbers.
    pub fn and(&self, numbers: impl Iterator<Item = u32>) -> Self {
        let mut files = self.clone();
        for number in numbers.map(|number| number as usize) {
            files.has.resize(files.has.len().max(number + 1), false);
            files.has[number] = true;
            files.count += 1;
        }
        files
    }

    /// Adds up each file's shares, has `score` weigh the sum, and gives the best `limit` files that
    /// score above 0. Equals go by path.
    pub fn best(
        &self,
        shares: Vec<(Vec<u32>, f32)>,
        limit: usize,
        score: impl Fn(&IndexedFile, f32) -> f32,
    ) -> Vec<(Arc<IndexedFile>, f32)> {
        let mut sums = vec![0.0; self.has.len()];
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
