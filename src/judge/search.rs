//! Choosing the few lines that bear a sentence out.

use std::ops::Range;
use std::sync::Arc;

use super::assertion::{Assertion, Set, positions};
use super::ground::{Source, line_ground};
use super::mention::Kind;
use crate::code::keys::{has_name, parts};
use crate::code::{Class, IndexedFile, Snapshot, SourceFile, is_handwritten, is_program};
use crate::domain::outlook::{GroundLine, Grounds};
use crate::domain::words::{IMPORTING, is_one_of};

/// The most lines for one cited or named place, and for the whole repository.
const LINES_PER_PLACE: usize = 8;
const LINES_IN_REPOSITORY: usize = 5;

/// A longer line is generated, and grounds travel with every clone.
pub const MAX_LINE_BYTES: usize = 240;

/// How many files are ranked by their paths as well, and how many of those are read.
const FILES_RANKED: usize = 100;
const FILES_READ: usize = 12;
const FILES_READ_FOR_PROOF: usize = 4;

/// A line that has this share of a sentence, and so many of its words, is no chance match.
const PROVING_SHARE: f32 = 0.6;
pub const PROVING_WORDS: usize = 3;

/// What a line must add, in plain words. The wider the search, the likelier a match is chance.
const LEAST_MERIT_IN_LINES: f32 = 1.0;
const LEAST_MERIT_IN_FILE: f32 = 2.0;
const LEAST_MERIT_IN_REPOSITORY: f32 = 2.5;

/// What a mention counts for when another line has it already, or a header has it.
const CONTEXT_WORTH: f32 = 0.35;

/// What a mention counts for when every file has it, and when only one does.
const COMMON_WORTH: f32 = 0.3;
const RARE_WORTH: f32 = 2.0;

/// What a test or an example counts for.
const SIDELINE_WORTH: f32 = 0.5;

/// A large file has many of any sentence's words.
const SIZE_DAMPING: f32 = 0.15;

/// A line that has some of the sentence's mentions.
pub struct Candidate {
    pub source: Arc<Source>,
    pub line: usize,
    pub has: Set,
    /// What its file's path has, and the lines that it stands under.
    context: Set,
    /// How much the lines of its file count.
    worth: f32,
}

/// How good a match must be.
#[derive(Clone, Copy, PartialEq)]
pub enum Bar {
    /// The best that there is, where the text is known or taken to be about the code.
    Best,
    /// One that states the sentence's value, or has most of its words. Of the many sentences of a
    /// document, most are not about the code, and each has some line with a few of its words.
    Proof,
}

/// The files that are worth reading, best first, and the weights that their rarity gives the mentions.
#[derive(Clone)]
struct Ranking {
    files: Vec<(Arc<IndexedFile>, f32)>,
    weights: Vec<f32>,
}

pub struct Search<'a> {
    pub assertion: &'a Assertion,
    /// For each mention. In the whole repository they depend on how rare it is.
    weights: Vec<f32>,
    pub chosen: Vec<Candidate>,
    /// The mentions that need no further line.
    pub covered: Set,
    /// Some in a dry run, which only notes the files of the repository that it would read, each
    /// with its snapshot's position.
    pub would_read: Option<Vec<(usize, Arc<IndexedFile>)>>,
    /// By a snapshot's position and whether a value is wanted, so that a dry run's are used again.
    rankings: Vec<((usize, bool), Ranking)>,
}

impl<'a> Search<'a> {
    pub fn new(assertion: &'a Assertion) -> Self {
        let weights = assertion.mentions.iter().map(|mention| mention.weight).collect();
        Self {
            assertion,
            weights,
            chosen: Vec::new(),
            covered: 0,
            would_read: None,
            rankings: Vec::new(),
        }
    }

    /// Whether a search of the repository could take a line of this file, whatever the other files have.
    pub fn could_take(assertion: &'a Assertion, file: &Arc<SourceFile>) -> bool {
        // Where nothing has a weight, any line has its share.
        let mut search = Self { weights: Vec::new(), ..Self::new(assertion) };
        let source = Source { file: file.clone(), commit: None, citation: None, shift: None };
        let lines = search.candidates(&Arc::new(source), 1.0, assertion.found_in(&file.path));
        lines.iter().any(|line| search.passes(line, Bar::Proof))
    }

    /// Returns the files that a dry run would have read, and begins again.
    pub fn after_dry_run(&mut self) -> Vec<(usize, Arc<IndexedFile>)> {
        let dry = std::mem::replace(self, Self::new(self.assertion));
        self.rankings = dry.rankings;
        dry.would_read.unwrap_or_default()
    }

    pub fn in_lines(&mut self, source: &Arc<Source>, lines: &Range<usize>) {
        let mut others = self.candidates(source, 1.0, 0);
        let inside = others.extract_if(.., |it| lines.contains(&it.line)).collect();
        let taken = self.take_best(inside, LINES_PER_PLACE, LEAST_MERIT_IN_LINES);
        // A value is often defined elsewhere in the file, under a name that the cited lines use.
        let missing = self.assertion.literals() & !self.covered;
        let file = &source.file;
        let is_used = |name: &str| {
            name.len() > 5
                && parts(name).nth(1).is_some()
                && file.lines(lines.clone()).any(|line| has_name(line, name))
        };
        let defines_used = |line: usize| {
            let first = file.tokens(&(line..line + 1)).iter().take(4);
            first.map(|token| file.spelling(token)).any(is_used)
        };
        others.retain(|it| it.has & missing != 0 && defines_used(it.line));
        self.take_best(others, LINES_PER_PLACE - taken, LEAST_MERIT_IN_LINES);
    }

    pub fn in_file(&mut self, source: &Arc<Source>, bar: Bar) {
        let mut candidates = self.candidates(source, 1.0, 0);
        candidates.retain(|candidate| self.passes(candidate, bar));
        let path = &source.file.path;
        self.covered |=
            self.assertion.such_that(|it| it.kind == Kind::Name && path.contains(&it.text));
        self.take_best(candidates, LINES_PER_PLACE, LEAST_MERIT_IN_FILE);
    }

    /// Takes only lines that have one of the `wanted` mentions.
    pub fn in_repository(&mut self, snapshot: Snapshot, wanted: Set, bar: Bar) {
        let may_have_value = self.assertion.values() & wanted != 0;
        if bar == Bar::Proof
            && !may_have_value
            && self.assertion.count_words(Set::MAX) < PROVING_WORDS
        {
            return;
        }
        let key = (snapshot.position, may_have_value);
        let known = self.rankings.iter().find(|(own, _)| *own == key).map(|(_, it)| it.clone());
        let ranking = known.unwrap_or_else(|| self.rank(snapshot, may_have_value, bar));
        self.rankings.push((key, ranking.clone()));
        let ranked = ranking.files;
        self.weights = ranking.weights;
        if let Some(files) = &mut self.would_read {
            return files.extend(ranked.into_iter().map(|(file, _)| (snapshot.position, file)));
        }
        let mut candidates = Vec::new();
        for (file, score) in &ranked {
            let Some(source) = snapshot.file(&file.path).and_then(|it| Source::new(snapshot, it))
            else {
                continue;
            };
            let worth = worth(file) * (0.5 + 0.5 * score / ranked[0].1);
            let in_path = self.assertion.found_in_path(file);
            candidates.extend(self.candidates(&Arc::new(source), worth, in_path));
        }
        candidates.retain(|it| it.has & wanted != 0 && self.passes(it, bar));
        self.take_best(candidates, LINES_IN_REPOSITORY, LEAST_MERIT_IN_REPOSITORY);
    }

    fn rank(&mut self, snapshot: Snapshot, may_have_value: bool, bar: Bar) -> Ranking {
        let files = snapshot.evidence();
        let rarity = |holders: usize| (1.0 + (files.count + 20) as f32 / (holders + 1) as f32).ln();
        let mut shares = Vec::new();
        for (mention, weight) in self.assertion.mentions.iter().zip(&mut self.weights) {
            let holders = files.with_clue(&mention.clue());
            let rarity = rarity(holders.len()) / rarity(1);
            *weight = mention.weight * (COMMON_WORTH + (RARE_WORTH - COMMON_WORTH) * rarity);
            shares.push((holders, *weight));
        }
        let damping =
            |file: &IndexedFile| 1.0 + SIZE_DAMPING * (1.0 + file.size as f32 / 200.0).ln();
        let least = if may_have_value { 0.0 } else { PROVING_SHARE * self.weight(Set::MAX) };
        let mut ranked = files.best(shares, FILES_RANKED, |file, sum| {
            let is_hopeless = bar == Bar::Proof && (file.is_sideline || sum < least);
            if is_hopeless { 0.0 } else { sum * worth(file) / damping(file) }
        });
        for (file, score) in &mut ranked {
            *score += worth(file) * self.weight(self.assertion.found_in_path(file));
        }
        ranked.sort_by(|a, b| b.1.total_cmp(&a.1));
        ranked.truncate(if bar == Bar::Proof { FILES_READ_FOR_PROOF } else { FILES_READ });
        Ranking { files: ranked, weights: self.weights.clone() }
    }

    pub fn grounds(&self) -> Grounds {
        let ground = |Candidate { source, line, has, .. }: &Candidate| GroundLine {
            states: self.assertion.each(*has).map(|mention| mention.text.clone()).collect(),
            ..line_ground(source, *line, Some(self.assertion))
        };
        self.chosen.iter().map(ground).collect()
    }

    fn candidates(&mut self, source: &Arc<Source>, worth: f32, in_path: Set) -> Vec<Candidate> {
        let file = &source.file;
        if !is_handwritten(&file.text) {
            return Vec::new();
        }
        let lines = self.assertion.lines_in(file);
        let candidate = |(&line, &has): (&usize, &Set)| {
            let headers =
                file.outline().headers(line).take(2).filter_map(|header| lines.get(&header));
            let context = headers.fold(in_path, |set, has| set | has);
            Candidate { source: source.clone(), line, has, context, worth }
        };
        let short = lines.iter().filter(|(line, _)| file.line(**line).len() <= MAX_LINE_BYTES);
        short.map(candidate).collect()
    }

    fn passes(&self, candidate: &Candidate, bar: Bar) -> bool {
        let Candidate { source, line, has, context, .. } = candidate;
        let (assertion, file) = (self.assertion, &source.file);
        // One word or one number is in any file by chance, and one name has its home.
        let words = assertion.count_words(has | context);
        // A message or a description repeats claims, as a document does, and so only names count.
        let has_most = || {
            let tokens =
                file.tokens(&(*line..line + 1)).iter().filter(|it| it.class == Class::Code);
            let names: Vec<_> = tokens.map(|token| file.spelling(token)).collect();
            let has = assertion.found_in(&names.join(" "));
            assertion.count_words(has) > 1
                && self.weight(has | context) >= PROVING_SHARE * self.weight(Set::MAX)
        };
        let mut values = assertion.each(has & assertion.values());
        let is_a_step = || assertion.is_about_order() && has & assertion.of_kind(Kind::Name) != 0;
        // An import lists names, and says nothing of them.
        let is_import =
            file.code_on(*line).split(' ').next().is_some_and(|it| is_one_of(IMPORTING, it));
        (words > 1 || is_a_step())
            && !(is_import && is_program(&file.path))
            && (bar == Bar::Best
                || values.any(|value| assertion.is_value_on(file.code_on(*line), value))
                || words >= PROVING_WORDS && is_program(&file.path) && has_most())
    }

    fn weight(&self, set: Set) -> f32 {
        positions(set).map_while(|position| self.weights.get(position)).sum()
    }

    fn merit(&self, candidate: &Candidate) -> f32 {
        let new = candidate.has & !self.covered;
        if new == 0 {
            return 0.0;
        }
        let context = self.weight((candidate.has | candidate.context) & !new);
        let is_nearby = |other: &Candidate| {
            Arc::ptr_eq(&other.source, &candidate.source)
                && other.line.abs_diff(candidate.line) <= 12
        };
        let nearness = if self.chosen.iter().any(is_nearby) { 1.25 } else { 1.0 };
        (self.weight(new) + CONTEXT_WORTH * context) * candidate.worth * nearness
    }

    /// Takes the lines that add most, while they add at least `least`. Returns how many.
    fn take_best(&mut self, mut candidates: Vec<Candidate>, count: usize, least: f32) -> usize {
        for taken in 0..count {
            let merits = candidates.iter().map(|each| self.merit(each)).enumerate().rev();
            let best = merits.max_by(|a, b| a.1.total_cmp(&b.1));
            let Some((best, _)) = best.filter(|(_, merit)| *merit >= least) else { return taken };
            let best = candidates.remove(best);
            self.covered |= best.has;
            self.chosen.push(best);
        }
        count
    }
}

fn worth(file: &IndexedFile) -> f32 {
    if file.is_sideline { SIDELINE_WORTH } else { 1.0 }
}
