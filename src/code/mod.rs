//! The code that memories cite: reading a checkout safely, pinning code and following it.

mod baseline;
mod checkout;
mod churn;
mod corpus;
mod editing;
mod git;
mod ignored;
mod notes;
mod renames;
mod text;
mod track;
mod tree;
mod writing;

pub use baseline::Baseline;
pub use checkout::Checkout;
pub use churn::Churn;
pub use editing::{read_exactly, remove_file, replace_file};
pub use notes::{NoteFile, NoteFiles};
pub use text::{Shade, highlight};
pub use track::{Past, Tracker};
pub use writing::Writing;
