//! Tests of the real binary. They are one executable, since each would take its time to link.

#![allow(clippy::unwrap_used, reason = "a test that cannot go on should panic")]

#[cfg(unix)]
mod action;
mod audit;
mod backup;
mod bad_input;
mod beyond;
mod blame;
mod branches;
mod cache;
#[cfg(unix)]
mod catalog;
mod change;
mod check;
mod check_baseline;
mod check_files;
mod check_history;
mod check_triggers;
mod citations;
mod concurrency;
mod disclosure;
mod docs;
mod doctor;
mod durability;
mod encodings;
mod exchange;
mod faults;
mod filters;
mod find;
mod fix;
mod formats;
mod front_ends;
mod git;
mod health;
mod history;
mod hooks;
mod in_place;
mod kept_notes;
mod layout;
mod limits;
mod location;
mod lsp;
mod lsp_client;
mod manifest;
mod markdown;
mod mcp;
mod mcp_client;
mod memories;
mod model;
mod model_choice;
mod node;
mod outlook;
mod outlook_shown;
mod own_work;
mod packaging;
#[cfg(unix)]
mod postgres;
mod privacy;
mod promote;
mod proof;
mod proposals;
mod prose;
#[cfg(unix)]
mod read_only;
mod recheck;
mod sandbox;
mod schedule;
mod secrets;
mod setup;
mod sql;
mod suggest;
mod surface;
mod sync;
mod team;
mod time;
mod toy_model;
mod tracking;
mod transactions;
mod trust;
mod ui;
mod ui_client;
mod unasked;
mod undo;
mod untrusted;
mod verdict;
