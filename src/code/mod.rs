//! The code that memories cite: reading a checkout safely, pinning code and following it.

mod baseline;
mod checkout;
mod churn;
mod corpus;
mod editing;
mod git;
mod ignored;
mod text;
mod track;
mod tree;

pub use baseline::Baseline;
pub use checkout::Checkout;
pub use churn::Churn;
pub use editing::{read_exactly, remove_file, replace_file};
pub use track::Tracker;
