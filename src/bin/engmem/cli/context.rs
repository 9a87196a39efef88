//! What a command is given, and what it gives back.

use engmem::{Engmem, Timestamp};

use super::output::Output;

/// What every command works with.
pub struct Context {
    pub engmem: Engmem,
    pub out: Output,
    pub now: Timestamp,
    /// For the commands that describe all of them.
    pub grammar: fn() -> clap::Command,
}

/// How a command that ran to its end came out.
#[derive(Clone, Copy, PartialEq)]
pub enum Outcome {
    Success,
    /// A memory or a claim failed a check, or rows were skipped.
    CheckFailed,
    /// Something that was to be checked could not be read.
    Unreadable,
    /// A write failed part of the way, and the result says how far it got.
    Failed,
}

impl Outcome {
    pub fn passed_if(passed: bool) -> Self {
        if passed { Self::Success } else { Self::CheckFailed }
    }
}
