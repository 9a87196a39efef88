//! The code that memories cite: reading a checkout safely, pinning code and following it.

mod checkout;
mod churn;
mod corpus;
mod git;
mod ignored;
mod text;
mod track;
mod tree;

pub use checkout::Checkout;
pub use churn::Churn;
pub use track::Tracker;
