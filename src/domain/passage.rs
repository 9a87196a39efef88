//! A stretch of a statement, and what it means as a vector.

use std::ops::Range;

#[derive(Clone, Debug, PartialEq)]
pub struct Passage {
    /// Bytes of the statement.
    pub range: Range<usize>,
    /// Finite, and of length 1.
    pub vector: Vec<f32>,
}
