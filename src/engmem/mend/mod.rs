//! Applying fixes to documents and memories. A note that is both gets them in both.

mod apply;
mod documents;
mod leftovers;
mod memories;
mod mending;

pub use apply::{Fixed, Fixing};
pub use leftovers::Leftovers;
pub use mending::Mending;
