//! How much a memory has aged since anyone vouched for it.

use super::time::Timestamp;

const HALF_LIFE_DAYS: f64 = 90.0;

/// From 0, fresh, towards 1.
pub fn decay(vouched_at: Timestamp, now: Timestamp) -> f64 {
    1.0 - 0.5_f64.powf(now.days_since(vouched_at) / HALF_LIFE_DAYS)
}
