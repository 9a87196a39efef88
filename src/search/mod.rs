//! Ranking: keyword and vector scores, fused, then adjusted for how far each memory is trusted.

mod earlier;
mod excerpt;
mod failure;
mod fusion;
mod keywords;
mod meaning;
mod query;
mod score;
mod task;

pub use earlier::MAX_EMBEDDED_WORDINGS;
pub use excerpt::excerpt;
pub use failure::quoting;
pub use fusion::{Candidate, Pool, fuse};
pub use keywords::{Census, KeywordMatches, Tally};
pub use meaning::Meanings;
pub use query::Query;
pub use score::Explanation;
pub use task::Task;

/// How many candidates each side offers, at the least.
const MIN_DEPTH: usize = 50;

pub fn depth(limit: usize) -> usize {
    limit.saturating_mul(2).clamp(MIN_DEPTH, u32::MAX as usize)
}
