//! Benchmarks of the real binary. Each result is a ratio within one run, and fails past its bar.
//!
//! `cargo bench` runs them all, and `cargo bench -- NAME` those whose names hold NAME.

#![allow(clippy::unwrap_used, clippy::print_stdout, reason = "a benchmark prints, or panics")]

mod audit;
mod branches;
mod company;
mod editor;
mod find;
mod first_steps;
mod growth;
mod harness;
mod health;
mod hook;
mod inbox;
mod lived_in;
mod recompute;
mod records;
mod scale;

use std::process::ExitCode;

// The baseline process gets the allocator that engmem has.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

/// Says whether it met its bars.
type Benchmark = fn() -> bool;

const BENCHMARKS: &[(&str, Benchmark)] = &[
    ("audit", audit::run),
    ("branches", branches::run),
    ("catalog", company::catalog),
    ("editor", editor::run),
    ("everywhere", company::everywhere),
    ("find", find::run),
    ("first-steps", first_steps::run),
    ("growth", growth::run),
    ("health", health::run),
    ("hook", hook::run),
    ("inbox", inbox::run),
    ("lived-in", lived_in::run),
    ("recompute", recompute::run),
    ("records", records::run),
    ("scale", scale::run),
];

fn main() -> ExitCode {
    let args: Vec<String> = std::env::args().skip(1).collect();
    if let [flag, query] = &args[..]
        && flag == find::BASELINE_FLAG
    {
        find::embed_only(query);
        return ExitCode::SUCCESS;
    }
    let wanted = args.iter().find(|arg| !arg.starts_with('-')).map_or("", String::as_str);
    let chosen = BENCHMARKS.iter().filter(|(name, _)| name.contains(wanted));
    let failures = chosen.filter(|(_, benchmark)| !benchmark()).count();
    if failures == 0 { ExitCode::SUCCESS } else { ExitCode::FAILURE }
}
