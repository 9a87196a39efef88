//! Which memories bear on a task that someone has typed, if any do.
//!
//! A search ranks, and leaves the judging to its reader. Here nobody has asked, so the scores are
//! absolute: the best must be good enough, or nothing is said. docs/benchmarks.md has the measurements.

use std::collections::BTreeSet;
use std::ops::Range;

use super::{KeywordMatches, Meanings, Query};
use crate::domain::error::Result;
use crate::domain::words::is_filler;
use crate::store::{Key, Reader};

/// What people say to an agent about the conversation, and not about the work.
const SMALL_TALK: &str = "actually agree agreed alright answer awesome bye change changed chat cheers \
    commit continue conversation cool correct explain fine first fix good great hello hey hi idea later \
    look looks message morning nice next nope ok okay option perfect plan please proceed push redo \
    reply retry revert second sorry sounds start step stop summarise summarize summary sure thank \
    thanks third tried try undo wait work worked working works wrong yeah yep yes";

/// How many memories are looked at closely.
const SHORTLIST: usize = 12;

/// What the shared words count for beside the nearness: those of the statement, and those of the code
/// around its grounds. The second are too loose to show that a memory is relevant, but tell well
/// which of several is.
const WORDS_WEIGHT: f64 = 0.15;
const CODE_WEIGHT: f64 = 0.3;

/// Without vectors, a memory that has all of a long task's words counts as this near in meaning.
const ALL_WORDS: f64 = 0.7;

/// The best of more memories is better by chance. From this many on, the bar rises by so much for
/// each tenfold.
const FEW_MEMORIES: f64 = 50.0;
const RISE: f64 = 0.1;

/// The words of a statement longer than this many bytes count for less.
const USUAL_BYTES: f64 = 400.0;

/// What it adds that the task names a memory's file or symbol.
const NAMED: f64 = 0.15;

/// A memory after the first needs this share of the first one's score.
const CLOSE_BEHIND: f64 = 0.3;

/// A memory that may bear on a task.
pub struct Match {
    pub key: Key,
    /// The passage that is nearest in meaning.
    pub passage: Option<Range<usize>>,
    score: f64,
    is_named: bool,
}

pub struct Task {
    /// With only the terms that say something of its subject.
    pub query: Query,
}

impl Task {
    pub fn new(mut query: Query) -> Self {
        query.terms.retain(|term| !is_filler(&term.text));
        Self { query }
    }

    pub fn is_small_talk(&self) -> bool {
        let is_chat = |word: &str| SMALL_TALK.split(' ').any(|chat| chat == word);
        let mut subjects = self.query.terms.iter().filter(|term| !is_chat(&term.text));
        match (subjects.next(), subjects.next()) {
            (Some(only), None) => !only.is_identifier && only.text.len() < 8,
            (first, _) => first.is_none(),
        }
    }

    /// The likeliest memories, or none if not even the best clears `bar`, a nearness. Those that the
    /// task has `named` need not clear it.
    pub fn shortlist(
        &self,
        reader: &Reader,
        keywords: &KeywordMatches,
        meanings: &Meanings,
        named: &[Key],
        bar: f64,
    ) -> Result<Vec<Match>> {
        let all = reader.last_key()? as f64;
        let keys = keywords.best.iter().chain(meanings.0.keys()).chain(named).copied();
        let mut matches = Vec::new();
        for (key, bytes) in reader.lengths(&Vec::from_iter(keys.collect::<BTreeSet<_>>()))? {
            let holders = keywords.holders.iter().take(self.query.terms.len());
            let shared: Vec<_> = holders.filter(|keys| keys.binary_search(&key).is_ok()).collect();
            let damping = (f64::from(bytes) / USUAL_BYTES).max(1.0).sqrt();
            // In a tiny store every word would seem common.
            let rarities = shared.iter().map(|keys| rarity(keys.len(), all.max(20.0)));
            let words = rarities.sum::<f64>() / self.length().sqrt() / damping;
            let passage = meanings.0.get(&key);
            let meaning = match passage {
                Some(passage) => passage.weighted(),
                None if shared.len() < 2 => 0.0,
                None => ALL_WORDS * shared.len() as f64 / self.length() / damping.sqrt(),
            };
            let is_named = named.contains(&key);
            let score = meaning + WORDS_WEIGHT * words + if is_named { NAMED } else { 0.0 };
            matches.push(Match {
                key,
                passage: passage.map(|it| it.range.clone()),
                score,
                is_named,
            });
        }
        let bar = bar + RISE * (all / FEW_MEMORIES).max(1.0).log10();
        if matches.iter().all(|each| each.score < bar || each.is_named) {
            matches.retain(|each| each.is_named);
        }
        matches.sort_by(|a, b| b.score.total_cmp(&a.score));
        matches.truncate(SHORTLIST);
        Ok(matches)
    }

    /// The best few of a shortlist. `in_code` says for each which terms its words or its code have.
    pub fn choose(
        &self,
        mut matches: Vec<Match>,
        in_code: &[Vec<bool>],
        most: usize,
    ) -> Vec<Match> {
        for term in 0..self.query.terms.len() {
            let holds = |terms: &Vec<bool>| terms.get(term) == Some(&true);
            let holders = in_code.iter().filter(|terms| holds(terms)).count();
            let gain = CODE_WEIGHT * rarity(holders, SHORTLIST as f64) / self.length().sqrt();
            let holding = matches.iter_mut().zip(in_code).filter(|(_, terms)| holds(terms));
            holding.for_each(|(each, _)| each.score += gain);
        }
        matches.sort_by(|a, b| b.score.total_cmp(&a.score));
        let least = CLOSE_BEHIND * matches.first().map_or(0.0, |best| best.score);
        matches.retain(|each| each.is_named || each.score >= least);
        matches.truncate(most);
        matches
    }

    fn length(&self) -> f64 {
        self.query.terms.len() as f64 + 1.0
    }
}

/// Near 1 for a term that one of `all` holds, and near 0 if they all do.
fn rarity(holders: usize, all: f64) -> f64 {
    ((all + 1.0) / (holders as f64 + 0.5)).ln() / (all + 1.0).ln()
}
