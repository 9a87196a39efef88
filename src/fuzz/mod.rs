//! What must hold for any input to a parser or the tracker, beginning with that it does not panic.
//!
//! The tests give these targets seeded input, and `.fuzz/` gives them to cargo-fuzz.

#![allow(clippy::unwrap_used, reason = "a panic is how a target reports a fault")]

mod seeds;
mod targets;
#[cfg(test)]
mod variants;

/// A name, good input to start from, and a check that panics on a fault.
#[cfg(fuzzing)]
pub type Target = (&'static str, Vec<String>, fn(&str));

macro_rules! targets {
    ($($name:ident: $seeds:expr,)*) => {
        /// Those of the library.
        #[cfg(fuzzing)]
        pub fn all() -> Vec<Target> {
            vec![$((stringify!($name), $seeds.into_iter().map(String::from).collect(), targets::$name)),*]
        }
        $(#[test]
        fn $name() {
            variants::check_variants($seeds.into_iter().map(String::from).collect(), targets::$name);
        })*
    };
}

targets! {
    references: seeds::REFERENCES,
    dates: seeds::DATES,
    addresses: seeds::ADDRESSES,
    prose: [seeds::PROSE],
    credentials: [seeds::CREDENTIALS],
    queries: [seeds::PROSE, seeds::QUERY],
    notes: seeds::NOTES,
    manifests: [seeds::MANIFEST],
    documents: seeds::DOCUMENTS,
    suggestions: [seeds::COMMIT, seeds::COMMENTS],
    log_files: seeds::log_files(),
    tracker: seeds::CODE.map(|code| format!("{code}=====\n{code}")),
}
