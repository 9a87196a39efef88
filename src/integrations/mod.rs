//! Other programs that engmem sets up: coding clients, schedulers, git and CI.

pub mod checks;
pub mod programs;
pub mod reader;
pub mod schedule;
pub mod setup;
