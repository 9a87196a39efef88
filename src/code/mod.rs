//! The code that memories cite: reading a checkout safely, pinning lines and checking them.

mod checkout;
mod git;
mod ignored;
mod tracker;

pub use checkout::Checkout;
pub use tracker::Tracker;
