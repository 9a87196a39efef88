//! Other programs that engmem sets up: coding clients and schedulers.

pub mod programs;
pub mod schedule;
pub mod setup;
