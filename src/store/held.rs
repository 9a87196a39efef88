//! The vectors in memory, for a process that searches again and again. Comparing all of them there
//! is quicker than reading a shortlist's rows.

use std::ops::Range;
use std::sync::{Arc, Mutex, PoisonError};

use rten_simd::{Isa, SimdOp};

use super::{Key, Reader};
use crate::domain::error::Result;

/// Reading them all costs about as much as twenty searches save, so one search does not start it.
const SEARCHES_BEFORE: usize = 3;

/// That is 15 MB for the default model. Reading more again after each write would be felt.
const MAX_PASSAGES: usize = 40_000;

/// It outlives the connection, which a server closes between calls.
#[derive(Clone, Default)]
pub struct HeldVectors(Arc<Mutex<State>>);

#[derive(Default)]
struct State {
    stamp: Option<i64>,
    /// How many there have been since the stamp changed.
    searches: usize,
    passages: Option<Arc<Passages>>,
}

/// In order of their memories, and of their places in each.
#[derive(Default)]
pub(super) struct Passages {
    pub places: Vec<(Key, Range<usize>)>,
    lengths: Vec<f32>,
    numbers: Vec<i8>,
}

impl Passages {
    /// Of the passages at these positions with `vector`, which is as they are stored.
    pub fn cosines(
        &self,
        vector: &[u8],
        positions: impl Iterator<Item = usize>,
    ) -> Vec<(f32, usize)> {
        Cosines { passages: self, vector: bytemuck::cast_slice(vector), positions }.dispatch()
    }

    /// The position of a memory's first passage.
    pub fn opening(&self, key: Key) -> Option<usize> {
        let first = self.places.partition_point(|(other, _)| *other < key);
        self.places.get(first).filter(|(other, _)| *other == key).map(|_| first)
    }
}

struct Cosines<'a, Positions> {
    passages: &'a Passages,
    vector: &'a [i8],
    positions: Positions,
}

impl<Positions: Iterator<Item = usize>> SimdOp for Cosines<'_, Positions> {
    type Output = Vec<(f32, usize)>;

    /// The compiler turns the plain loops into this processor's widest instructions.
    #[inline(always)]
    fn eval<I: Isa>(self, _: I) -> Self::Output {
        let Self { passages: Passages { lengths, numbers, .. }, vector, positions } = self;
        let (length, mut cosines) = ((dot(vector, vector) as f32).sqrt(), Vec::new());
        for at in positions {
            let product = dot(vector, &numbers[at * vector.len()..][..vector.len()]);
            cosines.push((product as f32 / (length * lengths[at]), at));
        }
        cosines
    }
}

#[inline(always)]
fn dot(left: &[i8], right: &[i8]) -> i32 {
    let mut sum = 0;
    for (left, right) in left.iter().zip(right) {
        sum += i32::from(*left) * i32::from(*right);
    }
    sum
}

impl Reader<'_> {
    /// The passages, if they are held and that wide. A new search counts towards holding them.
    pub(super) fn held(&self, width: usize, is_new_search: bool) -> Result<Option<Arc<Passages>>> {
        let Some(HeldVectors(state)) = self.2 else { return Ok(None) };
        let stamp = self.value("SELECT stamp FROM vector_model", [])?.flatten();
        let mut state = state.lock().unwrap_or_else(PoisonError::into_inner);
        if state.stamp != stamp {
            *state = State { stamp, ..State::default() };
        }
        state.searches += usize::from(is_new_search);
        if is_new_search
            && state.searches == SEARCHES_BEFORE
            && self.count("SELECT count(*) FROM passages", [])? <= MAX_PASSAGES
        {
            state.passages = Some(Arc::new(self.all_passages()?));
        }
        Ok(state.passages.clone().filter(|it| it.numbers.len() == it.places.len() * width))
    }

    fn all_passages(&self) -> Result<Passages> {
        let mut passages = Passages::default();
        let sql =
            "SELECT memory_key, start_byte, end_byte, vector FROM passages ORDER BY memory_key, id";
        self.rows(sql, [], |row| {
            let (key, start, end): (Key, u32, u32) = row.try_into()?;
            let vector = bytemuck::cast_slice(row.get_ref(3)?.as_blob()?);
            passages.places.push((key, start as usize..end as usize));
            passages.lengths.push((dot(vector, vector) as f32).sqrt().max(1.0));
            passages.numbers.extend_from_slice(vector);
            Ok(())
        })?;
        Ok(passages)
    }
}
