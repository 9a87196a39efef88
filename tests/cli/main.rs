//! Tests of the real binary. They are one executable, since each would take its time to link.

#![allow(clippy::unwrap_used, reason = "a test that cannot go on should panic")]

mod audit;
mod backup;
mod bad_input;
mod change;
mod citations;
mod concurrency;
mod docs;
mod doctor;
mod durability;
mod encodings;
mod exchange;
mod faults;
mod find;
mod formats;
mod front_ends;
mod git;
mod health;
mod hooks;
mod in_place;
mod layout;
mod limits;
mod location;
mod manifest;
mod mcp;
mod mcp_client;
mod memories;
mod model;
mod model_choice;
mod node;
mod promote;
mod prose;
mod sandbox;
mod schedule;
mod setup;
mod sql;
mod surface;
mod sync;
mod time;
mod tracking;
mod transactions;
mod trust;
mod ui;
mod ui_client;
mod untrusted;
