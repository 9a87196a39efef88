//! Which memories quote what a failed command printed. It goes by words alone, since an error is
//! recognised to the letter.

use std::collections::{BTreeSet, HashMap};

use crate::domain::error::Result;
use crate::domain::words::{self, is_filler};
use crate::store::{Key, Reader, Selection};

/// Words that any failure has.
const OF_ANY_FAILURE: &str = "aborted call code command error errors exception exit exited fail \
    failed failure fatal file info last line recent result status stderr stdout test tests traceback warning";

/// Each costs a search of the index.
const MAX_PHRASES: usize = 200;

/// A phrase that more memories than this hold, or one in this many, points to none of them.
const HANDFUL: usize = 3;
const RARITY: usize = 200;

/// The selected memories that have rare phrases of these lines, those with the most first.
pub fn quoting(reader: &Reader, lines: &[&str], selection: &Selection) -> Result<Vec<Key>> {
    let most = (reader.last_key()? / RARITY).max(HANDFUL);
    let phrases: BTreeSet<_> =
        lines.iter().flat_map(|line| phrases(line)).take(MAX_PHRASES).collect();
    let mut scores = HashMap::<Key, f64>::new();
    for phrase in &phrases {
        let holders = reader.select_among(selection, &reader.holding(phrase)?)?;
        for key in holders.iter().filter(|_| holders.len() <= most) {
            *scores.entry(*key).or_default() += 1.0 / holders.len() as f64;
        }
    }
    let mut ranked = Vec::from_iter(scores);
    ranked.sort_by(|a, b| b.1.total_cmp(&a.1).then(b.0.cmp(&a.0)));
    Ok(ranked.into_iter().map(|(key, _)| key).collect())
}

/// Its error codes, and each run of three words of which two say something.
fn phrases(line: &str) -> Vec<String> {
    let says_something = |word: &str| {
        word.contains(char::is_alphabetic)
            && !is_filler(word)
            && !OF_ANY_FAILURE.split(' ').any(|common| common.eq_ignore_ascii_case(word))
    };
    let is_path = |word: &str| {
        let bare = word.trim_end_matches(|c: char| !c.is_alphanumeric());
        bare.contains(['/', '\\'])
            || bare.rsplit_once('.').is_some_and(|(_, end)| end.starts_with(char::is_lowercase))
    };
    let (mut found, typed) = (Vec::new(), line.split_whitespace().collect::<Vec<_>>());
    // A path is in the message only because the code is there.
    for stretch in typed.split(|word| is_path(word)).map(|stretch| stretch.join(" ")) {
        let names = stretch.split(|c: char| !c.is_alphanumeric() && c != '_');
        let names: Vec<_> = names.filter(|name| !name.is_empty()).collect();
        let codes = names.iter().filter(|name| says_something(name) && is_error_code(name));
        found.extend(codes.map(|name| words::indexed(name)));
        let runs = names.windows(3);
        let runs = runs.filter(|run| run.iter().filter(|word| says_something(word)).count() >= 2);
        found.extend(runs.map(|run| words::indexed(&run.join(" "))));
    }
    found
}

/// Such as `ECONNRESET`, `ERR_REQUIRE_ESM`, `E0502` or `PoolTimeoutError`, but not `TypeError`.
fn is_error_code(name: &str) -> bool {
    let is_capitals = !name.contains(char::is_lowercase) && name.starts_with(char::is_uppercase);
    let is_marked = name.starts_with('E') || name.contains(|c: char| c == '_' || c.is_numeric());
    is_capitals && is_marked && name.len() >= 5 || words::parts(name).len() >= 3
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_what_is_particular_to_an_error_is_looked_for() {
        assert_eq!(phrases("Error: src/db.py:3: database is locked"), ["database is locked"]);
        assert_eq!(phrases("error: ECONNRESET"), ["ECONNRESET"]);
        for line in
            ["Traceback (most recent call last):", "FAILED: 2 tests failed", "TypeError: a.py"]
        {
            assert_eq!(phrases(line), [""; 0], "{line}");
        }
    }
}
