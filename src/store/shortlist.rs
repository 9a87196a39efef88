//! The sign of each number in each vector, which is enough to shortlist the nearest.
//!
//! The query keeps its own precision, which finds far more of the true nearest than comparing bits
//! with bits does, and needs no special instruction. sqlite-vec's own bit index does neither, and
//! its time grows with the length of the list.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BinaryHeap};

use rusqlite::params;

use super::{Reader, Writer};
use crate::domain::error::Result;

/// A block of 384-wide vectors then fits one page.
const PER_BLOCK: i64 = 64;

/// For each byte of signs and each of its values, the sum of the query's numbers where it has a 1.
struct Sums(Vec<[i16; 256]>);

impl Sums {
    /// `vector` has length 1, so no sum of eight of its numbers is above 3.
    fn of(vector: &[f32]) -> Self {
        let table = |numbers: &[f32]| {
            let mut sums = [0_i16; 256];
            for byte in 1..256_usize {
                let number = numbers.get(byte.trailing_zeros() as usize).unwrap_or(&0.0);
                sums[byte] = sums[byte & (byte - 1)].saturating_add((number * 10_000.0) as i16);
            }
            sums
        };
        Self(vector.chunks(8).map(table).collect())
    }

    fn nearness(&self, signs: &[u8]) -> i32 {
        let sum = |(sums, &byte): (&[i16; 256], &u8)| i32::from(sums[usize::from(byte)]);
        let ((tables, last_tables), (bytes, last_bytes)) =
            (self.0.as_chunks::<16>(), signs.as_chunks::<16>());
        // Runs of a fixed length, which the compiler unrolls.
        let mut total: i32 = last_tables.iter().zip(last_bytes).map(sum).sum();
        for (tables, bytes) in tables.iter().zip(bytes) {
            total += (0..16).map(|index| sum((&tables[index], &bytes[index]))).sum::<i32>();
        }
        total
    }
}

fn place_in(block: &mut Vec<u8>, passage: i64, signs: &[u8]) {
    block.resize(PER_BLOCK as usize * signs.len(), 0);
    block[passage.rem_euclid(PER_BLOCK) as usize * signs.len()..][..signs.len()]
        .copy_from_slice(signs);
}

/// From a vector as it is stored.
pub(super) fn signs_of(vector: &[u8]) -> Vec<u8> {
    let pack = |eight: &[u8]| {
        eight.iter().rfold(0, |byte, number| byte << 1 | u8::from(number.cast_signed() > 0))
    };
    vector.chunks(8).map(pack).collect()
}

impl Reader<'_> {
    /// The ids of the `count` passages whose signs suit `vector` best.
    pub(super) fn nearest_by_signs(&self, vector: &[f32], count: usize) -> Result<Vec<i64>> {
        let (sums, mut best, mut least) = (Sums::of(vector), BinaryHeap::new(), i32::MIN);
        self.rows("SELECT block, signs FROM passage_signs", [], |row| {
            let first = row.get::<_, i64>(0)?.saturating_mul(PER_BLOCK);
            for (place, signs) in
                (0..).zip(row.get_ref(1)?.as_blob()?.chunks_exact(sums.0.len().max(1)))
            {
                let nearness = sums.nearness(signs);
                // A place that no passage has is all zeros.
                if nearness >= least && signs.iter().any(|&byte| byte != 0) {
                    best.push(Reverse((nearness, first.saturating_add(place))));
                    if best.len() > count {
                        least = best.pop().map_or(least, |Reverse((nearness, _))| nearness);
                    }
                }
            }
            Ok(())
        })?;
        Ok(best.into_iter().map(|Reverse((_, id))| id).collect())
    }
}

impl Writer<'_> {
    pub(super) fn put_signs(&self, passage: i64, signs: &[u8]) -> Result<()> {
        let number = passage / PER_BLOCK;
        let mut block: Vec<u8> = self
            .value("SELECT signs FROM passage_signs WHERE block = ?", [number])?
            .unwrap_or_default();
        place_in(&mut block, passage, signs);
        if block.iter().any(|&byte| byte != 0) {
            self.execute(
                "INSERT OR REPLACE INTO passage_signs (block, signs) VALUES (?, ?)",
                params![number, block],
            )
        } else {
            self.execute("DELETE FROM passage_signs WHERE block = ?", [number])
        }
    }
}

impl Reader<'_> {
    /// What `passage_signs` should hold, by block.
    pub(super) fn signs_from_vectors(&self) -> Result<BTreeMap<i64, Vec<u8>>> {
        let mut blocks = BTreeMap::<i64, Vec<u8>>::new();
        self.rows("SELECT id, vector FROM passages WHERE id > 0", [], |row| {
            let id: i64 = row.get(0)?;
            place_in(
                blocks.entry(id / PER_BLOCK).or_default(),
                id,
                &signs_of(row.get_ref(1)?.as_blob()?),
            );
            Ok(())
        })?;
        blocks.retain(|_, block| block.iter().any(|&byte| byte != 0));
        Ok(blocks)
    }
}
