//! Tests of the real binary. They are one executable, since each would take its time to link.

#![allow(clippy::unwrap_used, reason = "a test that cannot go on should panic")]

mod bad_input;
mod citations;
mod concurrency;
mod docs;
mod exchange;
mod find;
mod health;
mod location;
mod memories;
mod model;
mod sandbox;
mod schedule;
mod sql;
mod time;
mod tracking;
mod trust;
