//! Finding a hash among many that are sorted, with two looks at memory and not twenty.

use std::ops::Range;

/// About so many hashes share a place.
const PER_PLACE: usize = 16;

/// Where the hashes that begin with each run of bits begin.
#[derive(Default)]
pub struct Directory {
    starts: Vec<u32>,
    shift: u32,
}

impl Directory {
    pub fn new(sorted: impl ExactSizeIterator<Item = u32>) -> Self {
        let (count, places) = (sorted.len(), (sorted.len() / PER_PLACE).max(2).next_power_of_two());
        let (mut starts, shift) = (Vec::with_capacity(places + 1), u32::BITS - places.ilog2());
        for (position, hash) in (0..).zip(sorted) {
            starts.resize(starts.len().max((hash >> shift) as usize + 1), position);
        }
        starts.resize(places + 1, count as u32);
        Self { starts, shift }
    }

    /// The positions among which a hash is, if it is there.
    pub fn around(&self, hash: u32) -> Range<usize> {
        let place = (hash >> self.shift) as usize;
        self.starts.get(place..=place + 1).map_or(0..0, |it| it[0] as usize..it[1] as usize)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_hash_is_within_its_range() {
        let mut random = fastrand::Rng::with_seed(1);
        for count in [0, 1, 40, 5000] {
            let mut hashes: Vec<_> =
                (0..count).map(|_| random.u32(..)).chain([0, u32::MAX]).collect();
            hashes.sort_unstable();
            let directory = Directory::new(hashes.iter().copied());
            assert!((0..hashes.len()).all(|at| directory.around(hashes[at]).contains(&at)));
        }
        assert!(Directory::default().around(7).is_empty());
    }
}
