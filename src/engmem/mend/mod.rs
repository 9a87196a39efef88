//! Applying fixes to documents and memories. A note that is both gets them in both.

mod apply;
mod branch;
mod documents;
mod leftovers;
mod memories;
mod mending;

pub use apply::{Fixed, Fixing};
pub use branch::Branch;
pub use leftovers::Leftovers;
pub use mending::Mending;
