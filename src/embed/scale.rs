//! Nearness: a cosine on a scale that every model shares.
//!
//! For one model unrelated texts have a cosine of 0.1, and for another 0.76. Two thresholds in each
//! manifest fix a line from its cosines to nearness. Ranking then needs only one set of weights, and
//! can compare hits that different models found.

/// Below this nearness a hit is dropped, unless its words match.
pub const FLOOR: f64 = 0.10;

/// Below this nearness a hit is weak, unless its words match.
pub const WEAK: f64 = 0.35;

const LEAST_GAP: f64 = 0.02;

#[derive(Clone, Copy, Debug)]
pub struct Scale {
    floor: f64,
    slope: f64,
}

impl Scale {
    /// From the cosines that stand for [`FLOOR`] and for [`WEAK`].
    pub(super) fn through(floor: f64, weak: f64) -> Self {
        let floor = floor.min(weak - LEAST_GAP);
        Self { floor, slope: (WEAK - FLOOR) / (weak - floor) }
    }

    pub fn nearness(self, cosine: f64) -> f64 {
        (FLOOR + (cosine - self.floor) * self.slope).max(0.0)
    }
}
