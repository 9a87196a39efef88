//! Statements that are nearly the same, but differ in a number or a negation.
//!
//! Vectors cannot see that difference, so this goes by words. It only ever suggests.

use std::collections::{BTreeSet, HashMap};
use std::hash::BuildHasher;

use foldhash::fast::FixedState;

use super::vocabulary::Difference;
use super::words::NUMBER_WORDS;

const NEGATIONS: &str = "not no never cannot without avoid disable disabled forbidden off false";

/// Words that a negation brings with it or takes the place of.
const NEUTRAL: &str =
    "do does did can will longer anymore always with enable enabled allowed on true the";

const OTHER_QUANTITIES: &str = "fifteen twenty thirty sixty hundred once twice";

/// One word more or less is overlooked in a statement of this many words.
const NEARLY_SAME_WORDS: std::ops::RangeInclusive<usize> = 5..=60;

/// A statement taken apart.
pub struct Claim {
    /// Hashes of its other words.
    words: Vec<u64>,
    numbers: Vec<String>,
    is_negative: bool,
}

impl Claim {
    pub fn of(statement: &str) -> Self {
        let plain = statement
            .to_lowercase()
            .replace('’', "'")
            .replace("can't", "cannot")
            .replace("won't", "not")
            .replace("n't", " not");
        let mut claim = Self { words: Vec::new(), numbers: Vec::new(), is_negative: false };
        for word in plain.split(|c: char| !c.is_alphanumeric()).filter(|word| !word.is_empty()) {
            let is_in = |list: &str| list.split(' ').any(|each| each == word);
            if word.contains(|c: char| c.is_ascii_digit())
                || NUMBER_WORDS.iter().any(|number| is_in(number))
                || is_in(OTHER_QUANTITIES)
            {
                claim.numbers.push(word.to_owned());
            } else if is_in(NEGATIONS) {
                claim.is_negative = !claim.is_negative;
            } else if !is_in(NEUTRAL) {
                claim.words.push(FixedState::default().hash_one(word.trim_end_matches('s')));
            }
        }
        claim
    }

    /// Its words as a key, and then the same with each one left out.
    fn keys(&self) -> impl Iterator<Item = u64> {
        let key = |skipped: Option<usize>| {
            let kept = self.words.iter().enumerate().filter(|(index, _)| Some(*index) != skipped);
            kept.fold(0_u64, |key, (_, word)| key.wrapping_mul(0x0100_0000_01b3) ^ word)
        };
        let skippable =
            if NEARLY_SAME_WORDS.contains(&self.words.len()) { self.words.len() } else { 0 };
        std::iter::once(None).chain((0..skippable).map(Some)).map(key)
    }

    pub fn against(&self, other: &Self) -> Option<Difference> {
        let is_within = |short: &Self, long: &Self| {
            short.keys().next().is_some_and(|key| long.keys().any(|other| other == key))
        };
        match () {
            () if self.words.len() < 2 || !(is_within(self, other) || is_within(other, self)) => {
                None
            }
            () if self.is_negative != other.is_negative => Some(Difference::Negation),
            () if self.numbers != other.numbers
                && !self.numbers.is_empty()
                && !other.numbers.is_empty() =>
            {
                Some(Difference::Number)
            }
            () => None,
        }
    }
}

/// Positions of claims that disagree. Each is compared with a few others at most, so that a
/// thousand notes from one template do not make half a million pairs.
pub fn disagreeing_pairs(claims: &[Claim]) -> BTreeSet<(usize, usize, Difference)> {
    const COMPARED: usize = 3;
    let mut by_key: HashMap<u64, Vec<usize>> = HashMap::new();
    for (position, claim) in claims.iter().enumerate() {
        let alike = by_key.entry(claim.keys().next().unwrap_or_default()).or_default();
        alike.extend((alike.len() < COMPARED).then_some(position));
    }
    let mut pairs = BTreeSet::new();
    for (position, claim) in claims.iter().enumerate() {
        for &other in claim.keys().filter_map(|key| by_key.get(&key)).flatten() {
            pairs.extend(
                claim
                    .against(&claims[other])
                    .map(|difference| (position.min(other), position.max(other), difference)),
            );
        }
    }
    pairs
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn numbers_and_negations_disagree_and_other_subjects_do_not() {
        for (one, other, wanted) in [
            ("The timeout is 30 seconds.", "The timeout is 60 seconds.", Some(Difference::Number)),
            (
                "The upload worker retries three times.",
                "The upload worker now retries five times.",
                Some(Difference::Number),
            ),
            (
                "Handlers must log the body.",
                "Handlers must not log the body.",
                Some(Difference::Negation),
            ),
            ("The API uses cookies.", "The API doesn't use cookies.", Some(Difference::Negation)),
            ("Always squash merges.", "Never squash merges.", Some(Difference::Negation)),
            ("Never squash merges.", "Do not squash merges.", None),
            ("service A uses Postgres 14", "service B no longer uses Postgres", None),
        ] {
            let pairs = disagreeing_pairs(&[Claim::of(one), Claim::of(other)]);
            assert_eq!(pairs.first().map(|pair| pair.2), wanted, "{one}");
        }
    }
}
