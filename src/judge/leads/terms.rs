//! How much of a sentence a stretch of change has.

use itertools::Itertools;

use super::piece::{Keys, Piece};
use crate::code::keys::{Key, each_key, number_key, numbers};
use crate::code::paths::{ending_in, folder_of, name_of, tail_of};
use crate::judge::assertion::Assertion;
use crate::judge::mention::{Kind, Mention};

/// What a term counts for, by where the stretch has it. A sentence describes the old code.
const REMOVED: f32 = 1.5;
const IN_BOTH: f32 = 1.0;
const AROUND: f32 = 0.7;
const ADDED: f32 = 0.5;

/// What a removed term gains if its file has it no longer.
const GONE: f32 = 0.7;

/// What an added term gains in a sentence that counts, lists or denies: an addition can make that false.
const ADDED_TO_ALL: f32 = 0.5;
const ALL_OR_NONE: [&str; 4] = ["no", "only", "never", "all"];

const QUOTED: f32 = 1.4;

/// What a term counts for that a commit's subject has, since that says what the change is about.
const IN_SUBJECT: f32 = 1.8;

/// A number of so many characters, such as a port or a version, tells even in an address or an example.
const TELLING_NUMBER: usize = 4;

/// What a path counts for that names the stretch's file or its folder, and one that lies further up.
const NAMED: f32 = 1.5;
const NAMED_ABOVE: f32 = 0.7;

/// A long sentence has more words to share by chance. One of this weight is not damped.
const USUAL_WEIGHT: f32 = 4.0;
const LENGTH_DAMPING: f32 = 0.45;

pub struct Terms {
    /// In the order of their words, each with its weight.
    mentions: Vec<(Mention, f32)>,
    damping: f32,
    added: f32,
}

impl Terms {
    /// `subjects` are the keys of what the change's commits are called.
    pub fn new(assertion: &Assertion, rarity: impl Fn(&Mention) -> f32, subjects: &Keys) -> Self {
        let weighed = |mention: Mention| {
            let worth = if mention.is_quoted { QUOTED } else { 1.0 };
            let is_in_subject = mention.keys.iter().any(|key| subjects.has(*key));
            let rarity = if mention.keys.is_empty() { 0.0 } else { rarity(&mention) };
            let weight = worth * (mention.weight * rarity).sqrt();
            (mention, if is_in_subject { IN_SUBJECT * weight } else { weight })
        };
        let is_new = |number: &str| !assertion.mentions.iter().any(|it| it.text.contains(number));
        let others =
            numbers(&assertion.written).filter(|(_, it)| it.len() >= TELLING_NUMBER && is_new(it));
        let others = others.map(|(at, number)| Mention {
            keys: vec![number_key(number)],
            weight: 2.5,
            word: usize::MAX - at,
            ..Mention::new(Kind::Number, number)
        });
        let mentions = assertion.mentions.iter().cloned().chain(others).map(weighed);
        let is_closed = assertion.says(&ALL_OR_NONE)
            || assertion
                .mentions
                .iter()
                .any(|it| matches!(it.kind, Kind::Count { .. } | Kind::List { .. }));
        let terms = Self {
            mentions: mentions.sorted_by_key(|(it, _)| it.word).collect(),
            damping: 1.0,
            added: if is_closed { ADDED + ADDED_TO_ALL } else { ADDED },
        };
        let total = terms.sum(|_, weight| weight);
        Self { damping: ((total + 2.0) / (USUAL_WEIGHT + 2.0)).powf(LENGTH_DAMPING), ..terms }
    }

    /// The names, numbers and words.
    pub fn each(&self) -> impl Iterator<Item = (&Mention, f32)> {
        self.mentions.iter().filter(|(it, _)| !it.keys.is_empty()).map(|(it, weight)| (it, *weight))
    }

    /// A stretch that scores at all has one of these.
    pub fn keys(&self) -> impl Iterator<Item = Key> {
        let mut keys: Vec<_> = self.each().flat_map(|(mention, _)| mention.keys.clone()).collect();
        for path in self.mentions.iter().filter_map(|(mention, _)| path_of(mention)) {
            each_key(name_of(path), |key| keys.push(key));
        }
        keys.into_iter()
    }

    /// 0 unless the changed lines themselves have a term, or a named folder gained or lost a file.
    pub fn score(&self, piece: &Piece) -> f32 {
        let difference = &piece.difference;
        let mut is_touched = false;
        let sum = self.sum(|mention, weight| {
            if let Some(tail) = path_of(mention) {
                let file = difference.old.path.as_str();
                return match ending_in(file, tail) {
                    Some(place) if place == file => NAMED,
                    Some(place) if difference.changes_paths() && place == folder_of(file) => {
                        is_touched = true;
                        NAMED
                    }
                    Some(_) if difference.changes_paths() => NAMED_ABOVE,
                    _ => 0.0,
                };
            }
            let is_in = |has: &dyn Fn(Key) -> bool| match mention.kind {
                Kind::Name => !mention.keys.is_empty() && mention.keys.iter().all(|key| has(*key)),
                _ => mention.keys.iter().any(|key| has(*key)),
            };
            let [removed, added] =
                [&piece.removed, &piece.added].map(|keys| is_in(&|key| keys.has(key)));
            is_touched |= removed || added;
            let is_left =
                || is_in(&|key| difference.new.outline().lines_with(key).next().is_some());
            weight
                * match (removed, added) {
                    (true, true) => IN_BOTH,
                    (true, false) if is_left() => REMOVED,
                    (true, false) => REMOVED + GONE,
                    (false, true) => self.added,
                    _ if is_in(&|key| piece.around.has(key)) => AROUND,
                    _ => 0.0,
                }
        });
        if is_touched { sum / self.damping } else { 0.0 }
    }

    /// One word can be several mentions, and counts as the best of them.
    fn sum(&self, mut worth: impl FnMut(&Mention, f32) -> f32) -> f32 {
        let words = self.mentions.chunk_by(|a, b| a.0.word == b.0.word);
        words
            .map(|word| word.iter().map(|(it, weight)| worth(it, *weight)).fold(0.0, f32::max))
            .sum()
    }
}

fn path_of(mention: &Mention) -> Option<&str> {
    let Kind::Path { reference, .. } = &mention.kind else { return None };
    Some(tail_of(&reference.path).trim_end_matches('/'))
}
