//! The keyword side of a search: BM25 scores, and which matches are too good to be chance.
//!
//! Listing the holders of a term is a dozen times as quick as scoring them. So each memory first
//! gets an estimate from the rarity of the terms that it holds, and only the best are scored.

use std::collections::{HashMap, HashSet};

use itertools::Itertools;

use super::{Query, depth};
use crate::domain::error::Result;
use crate::store::{Key, Reader, Selection};

/// Memories scored for each candidate wanted, and the most that are if their estimates are equal.
const SCORED: usize = 4;
const SCORED_IN_A_TIE: usize = 40;

/// How many of the best are enough to tell how long the matching notes are.
const MEASURED: usize = 15;

/// What BM25 gives for one occurrence in a note of average length, times the term's rarity.
const SINGLE_OCCURRENCE: f64 = 1.375;

/// A term is very common if it is in more than one memory in this many, and in many.
const COMMON: usize = 7;
const MANY: usize = 500;

/// A term is rare if it is in at most one memory in this many, or in a handful.
const RARITY: usize = 100;
const HANDFUL: usize = 5;

/// How far BM25 can lie from its estimate, for a very long note and for one that repeats a term.
const SPREAD: [f64; 2] = [0.2, 1.6];

/// How many memories a store has, and how many of them hold each term and then each compound.
#[derive(Debug, Default)]
pub struct Census {
    pub size: usize,
    pub holders: Vec<usize>,
}

/// How often a memory holds each term, for a store that has no BM25 of its own.
#[derive(Clone)]
pub struct Tally {
    pub occurrences: Vec<u32>,
    /// 1 for a note of average length.
    pub relative_length: f64,
    /// Of its statement.
    pub bytes: u32,
}

impl Census {
    pub(super) fn sum<'a>(all: impl Iterator<Item = &'a Self>) -> Self {
        all.fold(Self::default(), |mut sum, Self { size, holders }| {
            sum.size += size;
            sum.holders.resize(holders.len().max(sum.holders.len()), 0);
            sum.holders.iter_mut().zip(holders).for_each(|(sum, count)| *sum += count);
            sum
        })
    }

    /// What one occurrence of a term with so many holders counts for.
    pub fn rarity(&self, holders: usize) -> f64 {
        estimate(holders, self.size)
    }

    /// With the constants of [`Reader::bm25`].
    fn bm25(&self, Tally { occurrences, relative_length, .. }: &Tally) -> f64 {
        let saturation = 0.6 * (0.25 + 0.75 * relative_length);
        let gain = |(count, holders): (&u32, &usize)| {
            let count = f64::from(*count);
            self.rarity(*holders) * 1.6 * count / (count + saturation)
        };
        occurrences.iter().zip(&self.holders).map(gain).sum()
    }
}

#[derive(Debug, Default)]
pub struct KeywordMatches {
    pub(super) census: Census,
    /// The memories that keywords put forward.
    pub best: Vec<Key>,
    /// Of the first few of those, in bytes.
    pub(super) lengths: Vec<u32>,
    /// By key: scores of those, and estimates of the rest. Higher is better, and 0 is no match.
    scores: Vec<f32>,
    /// The memories that hold each term, and then each compound, in order.
    pub(super) holders: Vec<Vec<Key>>,
    /// Which of those lists are of whole words.
    words: Vec<usize>,
    /// Memories that hold a rare term, which is enough to be shown.
    pub(super) with_rare_term: HashSet<Key>,
    /// Memories that hold every term.
    pub(super) complete: HashSet<Key>,
    /// Memories that hold a rare identifier, or rare terms for half of the query.
    pub(super) convincing: HashSet<Key>,
}

pub(super) fn estimate(holders: usize, all: usize) -> f64 {
    let (holders, all) = (holders as f64, all as f64);
    SINGLE_OCCURRENCE * ((all - holders + 0.5) / (holders + 0.5)).ln().max(1e-6)
}

impl KeywordMatches {
    pub fn find(
        reader: &Reader,
        query: &Query,
        selection: &Selection,
        limit: usize,
    ) -> Result<Self> {
        let all = reader.last_key()?;
        let mut matches = Self { scores: vec![0.0; all + 1], ..Self::default() };
        if query.terms.is_empty() {
            let keys = reader.holding_literal(&query.text, selection, depth(limit))?;
            for &key in &keys {
                matches.set_score(key, 1.0);
            }
            return Ok(Self { complete: keys.iter().copied().collect(), best: keys, ..matches });
        }
        let terms = query.terms.iter().map(|term| term.text.clone());
        let phrases: Vec<_> = terms.chain(query.compounds.iter().cloned()).collect();
        let holders: Vec<Vec<Key>> =
            phrases.iter().map(|phrase| reader.holding(phrase)).collect::<Result<_>>()?;
        let mut matched = Vec::new();
        for keys in &holders {
            let gain = estimate(keys.len(), all);
            for &key in keys {
                let before = matches.score(key);
                matched.extend(before.is_none().then_some(key));
                matches.set_score(key, before.unwrap_or(0.0) + gain);
            }
        }
        matches.census = Census { size: all, holders: holders.iter().map(Vec::len).collect() };
        matches.note_the_unlikely(query, &holders);

        let mut best = matches.worth_scoring(reader, matched, selection, depth(limit))?;
        matches.score_exactly(reader, &best, phrases.into_iter().zip(&holders).collect(), all)?;
        best.sort_by(|a, b| matches.order(*a, *b));
        best.truncate(depth(limit));
        let lengths = reader.lengths(&best[..best.len().min(MEASURED)])?;
        let lengths = lengths.into_iter().map(|(_, bytes)| bytes).collect();
        Ok(Self { best, lengths, holders, ..matches })
    }

    /// A memory's key is the place of its tally.
    pub fn of_tallies(query: &Query, census: Census, tallies: &[Tally], limit: usize) -> Self {
        let holding = |term: usize| {
            let holds = |tally: &Tally| tally.occurrences.get(term).is_some_and(|count| *count > 0);
            (0..).zip(tallies).filter(|(_, it)| holds(it)).map(|(key, _)| key).collect::<Vec<_>>()
        };
        let holders: Vec<_> = (0..query.terms.len()).map(holding).collect();
        let scores = tallies.iter().map(|tally| census.bm25(tally) as f32).collect();
        let mut matches = Self { scores, census, ..Self::default() };
        matches.note_the_unlikely(query, &holders);
        let mut best: Vec<_> =
            (0..tallies.len() as Key).filter(|it| matches.score(*it).is_some()).collect();
        best.sort_by(|a, b| matches.order(*a, *b));
        best.truncate(depth(limit));
        let lengths = best.iter().take(MEASURED).map(|key| tallies[*key as usize].bytes).collect();
        Self { best, lengths, holders, ..matches }
    }

    /// Its score if the store were part of `whole`, where a term may be rarer or more common.
    pub(super) fn score_among(&self, key: Key, whole: Option<&Census>) -> Option<f64> {
        let score = self.score(key)?;
        let Some(whole) = whole else { return Some(score) };
        let expected = |census: &Census| -> f64 {
            let held = self.holders.iter().zip(&census.holders);
            let held = held.filter(|(keys, _)| keys.binary_search(&key).is_ok());
            held.map(|(_, count)| census.rarity(*count)).sum()
        };
        Some(match expected(&self.census) {
            0.0 => score,
            own => (score / own).clamp(SPREAD[0], SPREAD[1]) * expected(whole),
        })
    }

    /// The share of the query's words that it holds.
    pub(super) fn coverage(&self, key: Key) -> f64 {
        if self.complete.contains(&key) {
            return 1.0;
        }
        let lists = self.words.iter().filter_map(|word| self.holders.get(*word));
        let held = lists.filter(|keys| keys.binary_search(&key).is_ok());
        held.count() as f64 / self.words.len().max(1) as f64
    }

    /// A very common phrase costs most of the time and hardly moves a score, so its estimate stays.
    fn score_exactly(
        &mut self,
        reader: &Reader,
        keys: &[Key],
        phrases: Vec<(String, &Vec<Key>)>,
        all: usize,
    ) -> Result<()> {
        let rarest = phrases
            .iter()
            .map(|(_, holders)| holders.len())
            .filter(|&count| count > 0)
            .min()
            .unwrap_or(0);
        let (common, telling): (Vec<_>, Vec<_>) = phrases
            .into_iter()
            .partition(|(_, holders)| holders.len() > (all / COMMON).max(MANY).max(rarest));
        for (key, score) in
            reader.bm25(&telling.into_iter().map(|(phrase, _)| phrase).collect::<Vec<_>>(), keys)?
        {
            let held = common.iter().filter(|(_, holders)| holders.binary_search(&key).is_ok());
            self.set_score(
                key,
                score + held.map(|(_, holders)| estimate(holders.len(), all)).sum::<f64>(),
            );
        }
        Ok(())
    }

    /// The best first, and the newest among equals.
    fn order(&self, a: Key, b: Key) -> std::cmp::Ordering {
        let score = |key: Key| self.scores.get(key as usize).map_or(0, |score| score.to_bits());
        (score(b), b).cmp(&(score(a), a))
    }

    pub(super) fn score(&self, key: Key) -> Option<f64> {
        self.scores.get(key as usize).filter(|score| **score > 0.0).map(|&score| score.into())
    }

    pub(super) fn set_score(&mut self, key: Key, score: f64) {
        self.scores.get_mut(key as usize).into_iter().for_each(|slot| *slot = score as f32);
    }

    /// `holders` are those of each term, and then of each compound.
    fn note_the_unlikely(&mut self, query: &Query, holders: &[Vec<Key>]) {
        let most = (self.census.size / RARITY).max(HANDFUL);
        self.words = query.terms.iter().positions(|term| !term.is_part).collect();
        let of_terms = &holders[..query.terms.len()];
        let holds = |keys: &Vec<Key>, key: &Key| keys.binary_search(key).is_ok();
        let fewest = of_terms.iter().min_by_key(|keys| keys.len()).into_iter().flatten();
        self.complete =
            fewest.filter(|key| of_terms.iter().all(|keys| holds(keys, key))).copied().collect();

        let is_identifier =
            query.terms.iter().map(|term| term.is_identifier).chain(std::iter::repeat(true));
        let mut rare_terms = HashMap::<Key, usize>::new();
        let counted = holders.iter().zip(is_identifier).zip(&self.census.holders);
        for ((keys, is_identifier), _) in counted.filter(|(_, count)| **count <= most) {
            for &key in keys {
                let count = rare_terms.entry(key).or_default();
                *count += 1;
                if is_identifier || *count * 2 >= query.terms.len() {
                    self.convincing.insert(key);
                }
            }
        }
        self.with_rare_term = rare_terms.into_keys().collect();
    }

    /// The selected memories with the best estimates.
    fn worth_scoring(
        &self,
        reader: &Reader,
        mut matched: Vec<Key>,
        selection: &Selection,
        depth: usize,
    ) -> Result<Vec<Key>> {
        let best_of = |keys: &mut Vec<Key>| {
            let order = |a: &Key, b: &Key| self.order(*a, *b);
            let (wanted, most) =
                (depth.saturating_mul(SCORED), depth.saturating_mul(SCORED_IN_A_TIE));
            if keys.len() <= wanted {
                return keys.clone();
            }
            let least = self.score(*keys.select_nth_unstable_by(wanted, order).1);
            // Those that tie for the last place matter only if few are clearly ahead of them.
            let ahead = keys[..wanted].iter().filter(|key| self.score(**key) > least).count();
            let end = if ahead >= depth { wanted } else { most.min(keys.len()) };
            if end < keys.len() {
                keys.select_nth_unstable_by(end, order);
            }
            keys[..end].iter().copied().filter(|key| self.score(*key) >= least).collect()
        };
        // Most filters pass nearly everything, so the best of all are tried first.
        let mut best = best_of(&mut matched);
        best.sort_unstable();
        let selected = reader.select_among(selection, &best)?;
        if best.len() == matched.len() || selected.len() * 4 >= best.len() * 3 {
            return Ok(selected);
        }
        Ok(best_of(&mut reader.select_among(selection, &matched)?))
    }
}
