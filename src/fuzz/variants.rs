//! The tests' share of the fuzzing: a few hundred altered copies of good input, always the same.

use proptest::prelude::*;
use proptest::sample::{Index, select};
use proptest::test_runner::{Config, RngSeed, TestRunner};

/// What parsers give a meaning to, or stumble over.
const MARKS: &str = r#"\r?\n\n?|[ -/:-@\[-`{-~]{1,3}|[\t\r\x00\u{feff}\u{a0}\u{2028}\u{301}éİß迁🦀]|```|~~~|---\n|\n(#{1,3}|-|1\.|===) |<!--|-->|\[\[|\]\(|"""|#L|%2|-1|0|1e999|429496729[56]|18446744073709551616|null|2026-02-30|9999-12-31"#;

/// Fails if `check` panics on one, and shows the simplest such input that proptest finds.
pub fn check_variants(seeds: Vec<String>, check: fn(&str)) {
    let piece =
        (select(seeds.clone()), any::<Index>(), 0..64_usize).prop_map(|(seed, at, length)| {
            seed.chars().skip(at.index(seed.chars().count())).take(length).collect()
        });
    let removed = prop_oneof![3 => Just(0), 1 => 0..64_usize];
    let edit = (any::<Index>(), removed, prop_oneof![3 => MARKS, 1 => piece]);
    let variant =
        (select(seeds), prop::collection::vec(edit, 0..12)).prop_map(|(mut text, edits)| {
            for (at, removed, added) in edits {
                let start = text.floor_char_boundary(at.index(text.len() + 1));
                text.replace_range(start..text.floor_char_boundary(start + removed), &added);
            }
            text
        });
    let config = Config {
        cases: 300,
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..Config::default()
    };
    let outcome = TestRunner::new(config).run(&variant, |text| {
        check(&text);
        Ok(())
    });
    assert_eq!(outcome, Ok(()));
}
