//! Other programs that engmem sets up: coding clients and schedulers.

pub mod schedule;
pub mod setup;
