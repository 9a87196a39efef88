//! Finding the few lines that bear a statement out.

use std::collections::{HashMap, HashSet};
use std::ops::Range;
use std::sync::Arc;

use super::assessor::Assessor;
use super::setting::{code_on, headers, setting_of};
use super::terms::{Kind, MAX_STATEMENT_BYTES, Set, Term, Terms};
use crate::code::keys::{is_in_name, parts};
use crate::code::{Class, SourceFile, fragment};
use crate::code::{Shelf, is_handwritten};
use crate::domain::citation::Pin;
use crate::domain::outlook::{GroundLine, Grounds, MAX_GROUNDS};
use crate::domain::secrets;

/// The most lines for one citation, and for a statement that cites nothing.
const LINES_PER_CITATION: usize = 8;
const UNCITED_LINES: usize = 5;

/// A longer line is generated, and grounds travel with every clone.
const MAX_LINE_BYTES: usize = 240;

/// How many of the likeliest files are read for a statement, and for one of its names.
const FILES_READ: usize = 12;
const FILES_READ_FOR_A_NAME: usize = 6;

/// A name that is in more files than this is the language's or a library's.
const MAX_FILES_WITH_A_NAME: usize = 40;

/// What a line must add, in plain words. The wider the search, the likelier a match is chance.
const LEAST_MERIT_IN_LINES: f32 = 1.0;
const LEAST_MERIT_IN_FILE: f32 = 2.0;
const LEAST_MERIT_UNCITED: f32 = 2.5;

/// What a term counts for when another line has it already, or a header has it.
const COMPANY_WORTH: f32 = 0.35;

/// What a term counts for when every file has it, and when only one does.
const COMMON_WORTH: f32 = 0.3;
const RARE_WORTH: f32 = 2.0;

/// What a test or an example counts for.
const SIDELINE_WORTH: f32 = 0.5;

/// A large file has many of any statement's words.
const SIZE_DAMPING: f32 = 0.15;

/// A statement to find grounds for.
pub struct Claim<'a> {
    pub statement: &'a str,
    /// One for each citation.
    pub pins: Vec<&'a Pin>,
    /// The code that its author saw when they wrote this name of it, or for None, all of it.
    pub written: &'a (dyn Fn(Option<&str>) -> Written + Sync),
}

#[derive(Clone, PartialEq)]
pub enum Written {
    /// The working tree.
    Now,
    At(String),
    /// Code that is not to be had.
    Unknown,
}

/// A line that has some of the statement's terms.
struct Candidate {
    source: Arc<Source>,
    line: usize,
    has: Set,
    /// What the lines that it stands under have.
    under: Set,
}

/// A file as the author saw it.
struct Source {
    file: Arc<SourceFile>,
    commit: Option<String>,
    citation: Option<String>,
    /// For a fragment, what turns its line numbers into those of the file.
    shift: Option<isize>,
    /// How much its lines count.
    merit: f32,
}

struct Search<'a> {
    assessor: &'a Assessor<'a>,
    terms: Terms,
    chosen: Vec<Candidate>,
    covered: Set,
}

impl Assessor<'_> {
    pub fn find_grounds(&self, claim: &Claim) -> Grounds {
        if claim.statement.len() > MAX_STATEMENT_BYTES {
            return Vec::new();
        }
        let mut search = Search {
            assessor: self,
            terms: Terms::of(claim.statement),
            chosen: Vec::new(),
            covered: 0,
        };
        if search.terms.all.is_empty() {
            return Vec::new();
        }
        for pin in &claim.pins {
            search.in_cited_code(pin, (claim.written)(pin.mention.as_deref()) == Written::Now);
        }
        let cites_lines = claim.pins.iter().any(|pin| pin.lines.is_some() && pin.mention.is_none());
        if search.chosen.is_empty() && !cites_lines && !search.terms.is_document {
            search.in_repository(&(claim.written)(None));
        }
        let substantial = if search.terms.is_document { 0 } else { search.chosen.len() };
        search.for_names(claim);
        let ground = |(position, each): (usize, &Candidate)| GroundLine {
            names_only: position >= substantial,
            ..each.ground(&search.terms)
        };
        search.chosen.iter().take(MAX_GROUNDS).enumerate().map(ground).collect()
    }

    /// Nothing is taken from a file that git does not track, or that it filters.
    fn source(&self, path: &str, written: &Written, merit: f32) -> Option<Arc<Source>> {
        let tree = &self.tracker.tree;
        let (file, commit) = match written {
            _ if tree.filters.apply_to(path) => return None,
            Written::Now if self.is_tracked(path) => (tree.file(path)?, tree.commit()),
            Written::At(commit) => (self.file_at(commit, path)?, Some(commit.as_str())),
            _ => return None,
        };
        Some(Arc::new(Source {
            file,
            commit: commit.map(String::from),
            citation: None,
            shift: None,
            merit,
        }))
    }

    fn evidence_when(&self, written: &Written) -> Option<Arc<Shelf>> {
        match written {
            Written::Now if self.is_tracked(".") => Some(self.evidence(None)),
            Written::At(commit) => Some(self.evidence(Some(commit))),
            _ => None,
        }
    }

    /// The file that a pin was made in, with the cited lines; failing that, what the pin holds of it.
    fn as_pinned(&self, pin: &Pin, is_now: bool) -> Option<(Source, Range<usize>)> {
        let tree = &self.tracker.tree;
        let is_pinned = |file: &Arc<SourceFile>| file.has_digest(pin.file_digest.as_deref());
        let whole =
            tree.file(&pin.path).filter(|file| is_pinned(file) || is_now && pin.lines.is_none());
        let whole =
            whole.or_else(|| self.file_at(pin.commit.as_ref()?, &pin.path).filter(is_pinned));
        let source = |file, shift| Source {
            file,
            commit: pin.commit.clone(),
            citation: Some(pin.citation.clone()),
            shift,
            merit: 1.0,
        };
        match (whole, pin.lines) {
            _ if pin.unseen => None,
            (Some(file), lines) => {
                let lines = lines.map_or(0..file.line_count(), |lines| lines.indices());
                Some((source(file, None), lines))
            }
            (None, Some(lines)) => {
                let shift = lines.indices().start as isize - 1;
                Some((source(Arc::new(fragment(pin)), Some(shift)), 1..1 + pin.text.len()))
            }
            (None, None) => None,
        }
    }
}

impl Search<'_> {
    fn candidates(&self, source: &Arc<Source>, lines: Range<usize>) -> Vec<Candidate> {
        let (file, terms) = (&source.file, &self.terms);
        let candidate = |line: usize| {
            let has = Some(line)
                .filter(|&line| file.line(line).len() <= MAX_LINE_BYTES)
                .map(|line| terms.found_in(code_on(file, line)));
            let under = || {
                headers(file, line)
                    .take(2)
                    .fold(0, |set, header| set | terms.found_in(code_on(file, header)))
            };
            Some(Candidate {
                has: has.filter(|has| *has != 0)?,
                under: under(),
                source: source.clone(),
                line,
            })
        };
        if is_handwritten(&file.text) { lines.filter_map(candidate).collect() } else { Vec::new() }
    }

    fn merit(&self, candidate: &Candidate) -> f32 {
        let (new, terms) = (candidate.has & !self.covered, &self.terms);
        let company = terms.weight((candidate.has | candidate.under) & !new);
        let is_nearby = |other: &Candidate| {
            Arc::ptr_eq(&other.source, &candidate.source)
                && other.line.abs_diff(candidate.line) <= 12
        };
        let nearness = if self.chosen.iter().any(is_nearby) { 1.25 } else { 1.0 };
        if new == 0 {
            0.0
        } else {
            (terms.weight(new) + COMPANY_WORTH * company) * candidate.source.merit * nearness
        }
    }

    /// Takes the lines that add most, while they add at least `least`.
    fn take_best(&mut self, mut candidates: Vec<Candidate>, count: usize, least: f32) {
        for _ in 0..count {
            let merits = candidates.iter().map(|each| self.merit(each)).enumerate().rev();
            let Some((best, _)) =
                merits.max_by(|a, b| a.1.total_cmp(&b.1)).filter(|(_, merit)| *merit >= least)
            else {
                break;
            };
            let best = candidates.remove(best);
            self.covered |= best.has;
            self.chosen.push(best);
        }
    }

    /// One word, or one number, is in any file by chance.
    fn is_telling(&self, candidate: &Candidate) -> bool {
        candidate.has & self.terms.of_kind(Kind::Name) != 0
            || (candidate.has | candidate.under).count_ones() > 1
    }

    fn in_cited_code(&mut self, pin: &Pin, is_now: bool) {
        let Some((source, lines)) = self
            .assessor
            .as_pinned(pin, is_now)
            .filter(|(source, _)| is_handwritten(&source.file.text))
        else {
            return;
        };
        let (source, before) = (Arc::new(source), self.chosen.len());
        let mut candidates = self.candidates(&source, lines.clone());
        if pin.lines.is_none() {
            candidates.retain(|each| self.is_telling(each));
            let is_named = |term: &Term| pin.path.contains(&term.text) && term.kind == Kind::Name;
            self.covered |= self.terms.such_that(is_named);
            return self.take_best(candidates, LINES_PER_CITATION, LEAST_MERIT_IN_FILE);
        }
        self.take_best(candidates, LINES_PER_CITATION, LEAST_MERIT_IN_LINES);
        // A value is often defined elsewhere in the file, under a name that the cited lines use.
        let stated =
            (self.terms.of_kind(Kind::Number) | self.terms.of_kind(Kind::Name)) & !self.covered;
        if stated != 0 && source.shift.is_none() && !self.terms.is_document {
            let file = &source.file;
            let used: HashSet<&str> =
                file.tokens(&lines).iter().map(|token| file.spelling(token)).collect();
            let is_defined = |line: usize| {
                let mut first =
                    file.tokens(&(line..line + 1)).iter().take(4).map(|token| file.spelling(token));
                first.any(|name| {
                    name.len() > 5 && parts(name).nth(1).is_some() && used.contains(name)
                })
            };
            let mut elsewhere = self.candidates(&source, 0..file.line_count());
            elsewhere.retain(|each| each.has & stated != 0 && is_defined(each.line));
            self.take_best(
                elsewhere,
                (LINES_PER_CITATION + before).saturating_sub(self.chosen.len()),
                LEAST_MERIT_IN_LINES,
            );
        }
    }

    fn in_repository(&mut self, written: &Written) {
        let Some(shelf) = self.assessor.evidence_when(written) else { return };
        let files = shelf.files(&self.assessor.tracker.tree);
        let mut scores: HashMap<String, (f32, f32)> = HashMap::new();
        for term in &mut self.terms.all {
            let holders = files.holding(&term.clue());
            let rarity = (1.0 + (files.count + 20) as f32 / (holders.len() + 1) as f32).ln()
                / ((files.count + 22) as f32 / 2.0).ln();
            term.weight *= COMMON_WORTH + (RARE_WORTH - COMMON_WORTH) * rarity;
            for file in holders {
                let merit = if file.is_sideline { SIDELINE_WORTH } else { 1.0 };
                let damping = 1.0 + SIZE_DAMPING * (1.0 + file.size as f32 / 200.0).ln();
                scores.entry(file.path.clone()).or_insert((0.0, merit)).0 +=
                    term.weight * merit / damping;
            }
        }
        let mut ranked: Vec<_> = scores
            .into_iter()
            .map(|(path, (score, merit))| {
                (score + merit * self.terms.weight(self.terms.found_in(&path)), path, merit)
            })
            .collect();
        ranked.sort_by(|a, b| b.0.total_cmp(&a.0).then(a.1.cmp(&b.1)));
        let best = ranked.first().map_or(1.0, |first| first.0);
        let sources = ranked.iter().filter_map(|(score, path, merit)| {
            self.assessor.source(path, written, merit * (0.5 + 0.5 * score / best))
        });
        let mut candidates = Vec::new();
        for source in sources.take(FILES_READ) {
            let in_path = self.terms.found_in(&source.file.path);
            let all = self.candidates(&source, 0..source.file.line_count());
            candidates.extend(
                all.into_iter().map(|each| Candidate { under: each.under | in_path, ..each }),
            );
        }
        candidates.retain(|each| self.is_telling(each));
        self.take_best(candidates, UNCITED_LINES, LEAST_MERIT_UNCITED);
    }

    /// Each name that is not covered yet, where it is defined or first used.
    fn for_names(&mut self, claim: &Claim) {
        for position in 0..self.terms.all.len() {
            let (term, name) = (&self.terms.all[position], 1 << position);
            let is_cited = claim.pins.iter().any(|pin| {
                pin.path.contains(&term.text)
                    || pin.mention.as_ref().is_some_and(|words| words.contains(&term.text))
            });
            if term.kind != Kind::Name
                || self.covered & name != 0
                || is_cited
                || self.chosen.len() >= MAX_GROUNDS
            {
                continue;
            }
            let written = (claim.written)(Some(&term.text));
            let Some(shelf) = self.assessor.evidence_when(&written) else { continue };
            let mut holders = shelf.files(&self.assessor.tracker.tree).holding(&term.clue());
            holders.retain(|file| !file.is_sideline);
            if holders.len() > MAX_FILES_WITH_A_NAME {
                continue;
            }
            let is_in_cited = |path: &str| claim.pins.iter().any(|pin| pin.path == path);
            holders.sort_by_key(|file| (!is_in_cited(&file.path), file.size));
            let mut candidates = Vec::new();
            let sources = holders.iter().filter_map(|file| {
                self.assessor.source(
                    &file.path,
                    &written,
                    if is_in_cited(&file.path) { 2.0 } else { 1.0 },
                )
            });
            for source in sources
                .filter(|source| source.file.text.contains(&term.text))
                .take(FILES_READ_FOR_A_NAME)
            {
                let lines = (0..source.file.line_count())
                    .filter(|&line| source.file.line(line).contains(&term.text));
                let found =
                    lines.take(20).flat_map(|line| self.candidates(&source, line..line + 1));
                candidates.extend(found.filter(|each| each.has & name != 0));
            }
            let defines = |each: &Candidate| {
                let symbol = each.source.file.symbol_around(&(each.line..each.line + 1));
                symbol.is_some_and(|symbol| symbol.name.rsplit('.').next() == Some(&term.text))
            };
            // No definition has a path or a flag for its name, and looking costs a parse of each file.
            if term.text.starts_with(is_in_name)
                && !term.text.contains(['.', '/'])
                && let Some(definition) = candidates.iter().position(defines)
            {
                candidates = vec![candidates.swap_remove(definition)];
            }
            self.take_best(candidates, 1, 0.0);
        }
    }
}

impl Candidate {
    fn ground(&self, terms: &Terms) -> GroundLine {
        let Source { file, commit, citation, shift, .. } = &*self.source;
        let (lines, is_whole) = (self.line..self.line + 1, shift.is_none());
        let opening = [
            file.lexed().bracket_at(&file.text, self.line),
            file.lexed().region_at(self.line).map(String::from),
        ];
        GroundLine {
            path: file.path.clone(),
            line: (self.line.saturating_add_signed(shift.unwrap_or(0)) + 1) as u32,
            text: ground_text(file, self.line),
            states: terms.texts(self.has),
            names_only: false,
            citation: citation.clone(),
            commit: commit.clone(),
            file_digest: is_whole.then(|| file.digest().to_owned()),
            symbol: file
                .symbol_around(&lines)
                .filter(|_| is_whole)
                .map(|symbol| symbol.name.clone()),
            opening: opening.into_iter().flatten().collect::<Vec<_>>().join(" ").replace('\n', ""),
            twins: file.essence().find(file.essence().on(&lines)).count().saturating_sub(1) as u32,
            setting: is_whole.then(|| setting_of(file, self.line, terms)),
        }
    }
}

/// A line as a ground keeps it: masked, and without the comment at its end.
fn ground_text(file: &SourceFile, line: usize) -> String {
    let masked = file.masked();
    let tokens = masked.tokens(&(line..line + 1));
    let last_code = tokens.iter().rfind(|token| token.class != Class::Comment);
    let comment = last_code.and_then(|last| masked.text[last.bytes.end..].split('\n').next());
    let whole = masked.line(line);
    secrets::mask_unchosen(&whole[..whole.len() - comment.map_or(0, str::len)])
}

/// Whether some line of `file` is this ground's, to the letter.
pub fn has_ground(file: &SourceFile, ground: &GroundLine) -> bool {
    let text = ground.text.trim();
    let before_masks = secrets::before_masks(text);
    let mut lines = (0..file.line_count()).filter(|&line| file.line(line).contains(before_masks));
    lines.any(|line| ground_text(file, line).trim() == text)
}
