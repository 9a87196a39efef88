//! Feeding a parser mutations of good input. A test makes a few hundred, always the same; with
//! `ENGMEM_FUZZ_SECONDS` it goes on for that long, from a new seed.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::time::{Duration, Instant};

use fastrand::Rng;

const ROUNDS: usize = 300;
const MAX_BYTES: usize = 6000;

/// What parsers give a meaning to, or stumble over.
const MARKS: &[&str] = &[
    "\n",
    "\r\n",
    "\r",
    "\n\n",
    " ",
    "\t",
    "\0",
    "\u{feff}",
    "\u{a0}",
    "\u{2028}",
    "é",
    "İ",
    "ß",
    "迁",
    "🦀",
    "\u{301}",
    "`",
    "```",
    "~~~",
    "---\n",
    "#",
    "\n# ",
    "\n## ",
    "\n### ",
    "\n===\n",
    "\n- ",
    "\n1. ",
    "|",
    "**",
    "[",
    "]",
    "[[",
    "]]",
    "](",
    "(",
    ")",
    "{",
    "}",
    "<",
    ">",
    "<!--",
    "-->",
    ":",
    "::",
    ": ",
    ",",
    ".",
    "..",
    "/",
    "\\",
    "\"",
    "'",
    "\"\"\"",
    "/*",
    "*/",
    "//",
    "${",
    "&a",
    "*a",
    "!",
    "?",
    "-",
    "_",
    "%",
    "%2",
    "=",
    "#L",
    "0",
    "-1",
    "1e999",
    "4294967295",
    "4294967296",
    "18446744073709551616",
    "null",
    "true",
    "[]",
    "{}",
    "2026-02-30",
    "9999-12-31",
];

fn mutated(random: &mut Rng, seeds: &[&str]) -> String {
    let mut text = seeds[random.usize(..seeds.len())].to_owned();
    let stretch = |random: &mut Rng, text: &str| {
        let (start, most) =
            (text.floor_char_boundary(random.usize(..=text.len())), 1 << random.usize(..8));
        start..text.floor_char_boundary(start + random.usize(..most))
    };
    for _ in 0..1 << random.usize(..5) {
        let (place, other) = (stretch(random, &text), seeds[random.usize(..seeds.len())]);
        let mark = MARKS[random.usize(..MARKS.len())];
        match random.usize(..7) {
            0 => text.replace_range(place, ""),
            1 => text.replace_range(place, mark),
            2 => text.insert_str(place.start, &other[stretch(random, other)]),
            3 => text.insert_str(place.start, &text[place.clone()].repeat(random.usize(1..4))),
            4 if random.usize(..8) == 0 => {
                text.insert_str(place.start, &mark.repeat(random.usize(..300)))
            }
            _ => text.insert_str(place.start, mark),
        }
        text.truncate(text.floor_char_boundary(MAX_BYTES));
    }
    text
}

/// Fails, showing the input, if `check` panics on one.
#[allow(clippy::print_stdout, reason = "a long run reports how far it got")]
pub fn fuzz(seeds: &[&str], check: impl Fn(&str)) {
    let time = std::env::var("ENGMEM_FUZZ_SECONDS")
        .ok()
        .map(|seconds| Duration::from_secs(seconds.parse().unwrap()));
    let (mut random, start, mut inputs) =
        (time.map_or_else(|| Rng::with_seed(1), |_| Rng::new()), Instant::now(), 0);
    while time.map_or(inputs < ROUNDS, |time| start.elapsed() < time) {
        let input = mutated(&mut random, seeds);
        assert!(catch_unwind(AssertUnwindSafe(|| check(&input))).is_ok(), "it failed on {input:?}");
        inputs += 1;
    }
    println!("{inputs} inputs");
}
