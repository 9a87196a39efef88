//! A statement's outlook, from the signs that its grounds and its citations give.

use std::cell::LazyCell;

use serde::Serialize;

use super::assessor::Assessor;
use super::cited::Cited;
use super::fate::{Fate, Sought};
use super::judging::Judgement;
use super::terms::{MAX_STATEMENT_BYTES, Set, Terms};
use super::wording::quoted;
use crate::code::is_handwritten;
use crate::domain::citation::Pin;
use crate::domain::outlook::{Assessment, GroundLine, Grounds, Sign};
use crate::domain::vocabulary::{CitationState, Outlook, SignKind};

const MAX_SIGNS: usize = 5;

/// How much of a statement that cites nothing one line must have, to bear it out alone.
const LEAST_SHARE_OF_ONE_LINE: f32 = 0.5;

/// A statement to judge.
#[derive(Serialize)]
pub struct Case<'a> {
    pub statement: &'a str,
    /// Oldest first.
    pub grounds: &'a [Grounds],
    pub citations: Vec<Cited<'a>>,
    /// Whether to look for the commit behind each sign.
    pub names_commits: bool,
}

/// What a sign is about.
#[derive(Serialize)]
pub enum Cause<'a> {
    Ground(&'a GroundLine),
    Citation(&'a Pin),
    /// Two grounds, as they used to follow each other.
    Order(&'a GroundLine, &'a GroundLine),
}

impl Assessor<'_> {
    pub fn assess(&self, case: &Case) -> Assessment {
        if case.statement.len() > MAX_STATEMENT_BYTES {
            return Assessment::unknown(format!(
                "it is longer than {} KiB",
                MAX_STATEMENT_BYTES >> 10
            ));
        }
        let newest = case.grounds.last().map_or(&[][..], Vec::as_slice);
        let older = &case.grounds[..case.grounds.len().saturating_sub(1)];
        let is_untouched = |cited: &Cited| {
            cited.verdict.state == CitationState::Intact
                && (cited.pin.lines.is_none() || cited.verdict.file_digest == cited.pin.file_digest)
        };
        let without_signs =
            || why_unfounded(case, newest).map_or_else(Assessment::default, Assessment::unknown);
        if case.citations.iter().all(is_untouched)
            && (self.is_intact(newest)
                || older.iter().any(|set| !set.is_empty() && self.is_intact(set)))
        {
            return without_signs();
        }
        self.tracker
            .remembered(&("outlook", case), || self.add_signs(without_signs(), case, newest, older))
    }

    fn add_signs(
        &self,
        mut assessment: Assessment,
        case: &Case,
        newest: &[GroundLine],
        older: &[Grounds],
    ) -> Assessment {
        let terms = Terms::of(case.statement);
        let (mut found, unreadable) = self.findings(case, newest, &terms);
        // Another branch has not had the change that was vouched for.
        let still_holds = |set: &Grounds| {
            !set.is_empty() && set.iter().all(|ground| self.stands(&Sought::new(ground, &terms)))
        };
        if found.iter().any(|(_, cause)| matches!(cause, Cause::Ground(_)))
            && older.iter().any(still_holds)
        {
            found.retain(|(_, cause)| matches!(cause, Cause::Citation(_)));
        }
        found.sort_by_key(|(sign, _)| (sign.outlook, sign.kind));
        for (mut sign, cause) in found {
            let is_repeat = |other: &Sign| other.text == sign.text || other.place() == sign.place();
            if assessment.signs.len() < MAX_SIGNS && !assessment.signs.iter().any(is_repeat) {
                if case.names_commits {
                    // Most edits leave most signs as they were.
                    let subject = ("commit", &sign, &cause, case.statement);
                    sign = self
                        .tracker
                        .remembered(&subject, || self.with_commit(&sign, &cause, &terms));
                }
                assessment.signs.push(sign);
            }
        }
        Assessment { unknown: unreadable.or(assessment.unknown), ..assessment }
    }

    /// Whether no file of these grounds has changed at all. It costs one hash for each.
    pub fn is_intact(&self, grounds: &[GroundLine]) -> bool {
        grounds.iter().all(|ground| {
            self.tracker.is_untouched(&ground.path, true, ground.file_digest.as_deref())
        })
    }

    /// The lines of a file, from 0, that have these grounds now or have taken their places.
    pub fn lines_of(&self, statement: &str, grounds: &[GroundLine], path: &str) -> Vec<usize> {
        let (file, terms) = (self.tracker.tree.file(path), LazyCell::new(|| Terms::of(statement)));
        let line = |ground: &GroundLine| match file.as_ref()? {
            file if file.has_digest(ground.file_digest.as_deref()) => {
                (ground.line as usize).checked_sub(1)
            }
            file if is_handwritten(&file.text) => Sought::new(ground, &terms).fate_in(file).line(),
            _ => None,
        };
        grounds.iter().filter_map(line).collect()
    }

    fn stands(&self, sought: &Sought) -> bool {
        self.tracker.tree.file(&sought.ground.path).is_some_and(|file| {
            let fate = sought.fate_in(&file);
            matches!(fate, Fate::Stands(_)) && sought.sign_in(&fate, &file).is_none()
        })
    }

    /// Those of these grounds that say that a statement is outdated.
    pub fn outdated_grounds(&self, statement: &str, grounds: &[GroundLine]) -> Grounds {
        let terms = Terms::of(statement);
        let restated = grounds.iter().map(|ground| GroundLine {
            states: terms.texts(terms.found_in(&ground.text)),
            ..ground.clone()
        });
        let is_outdated = |ground: &GroundLine| match self.judge(&Sought::new(ground, &terms), None)
        {
            Judgement::Sign(sign) => sign.outlook == Outlook::Outdated,
            _ => false,
        };
        restated.filter(is_outdated).collect()
    }

    /// Also why something could not be checked.
    fn findings<'c>(
        &self,
        case: &'c Case,
        grounds: &'c [GroundLine],
        terms: &Terms,
    ) -> (Vec<(Sign, Cause<'c>)>, Option<String>) {
        let (mut found, mut unreadable) = (Vec::new(), None);
        let mut standing = Vec::new();
        for ground in grounds {
            let cited = case
                .citations
                .iter()
                .find(|cited| ground.citation.as_ref() == Some(&cited.pin.citation));
            if ground.citation.is_some() && cited.is_none() {
                continue;
            }
            match self
                .judge(&Sought::new(ground, terms), cited.map(|cited| cited.verdict.path.as_str()))
            {
                Judgement::Holds(line) => standing.extend(line.map(|line| (ground, line))),
                Judgement::Sign(sign) => found.push((sign, Cause::Ground(ground))),
                Judgement::Unreadable(why) => unreadable = Some(why),
            }
        }
        if terms.is_about_order {
            found.extend(reordering(&standing));
        }
        for cited in &case.citations {
            let is_own =
                |ground: &GroundLine| ground.citation.as_ref() == Some(&cited.pin.citation);
            let is_told = |cause: &Cause| matches!(cause, Cause::Ground(ground) if is_own(ground));
            let (count, told) = (
                grounds.iter().filter(|ground| is_own(ground)).count(),
                found.iter().filter(|(_, cause)| is_told(cause)).count(),
            );
            if cited.verdict.state == CitationState::Unchecked {
                unreadable = Some(format!(
                    "{}: {}",
                    cited.verdict.path,
                    cited.verdict.reason.as_deref().unwrap_or_default()
                ));
            }
            // Grounds that have gone with their code no longer speak for it.
            let is_lost = cited.verdict.state == CitationState::Missing && told == count;
            // Citations overlap, and a line is taken for the first one that has it.
            let is_within = |ground: &GroundLine| {
                ground.path == cited.pin.path
                    && cited
                        .pin
                        .lines
                        .is_some_and(|lines| (lines.first..=lines.last).contains(&ground.line))
            };
            let is_spoken_for = !is_lost && (count > 0 || grounds.iter().any(is_within));
            let sign = self.judge_citation(cited, case.statement, terms, is_spoken_for);
            found.extend(
                sign.filter(|sign| told == 0 || sign.outlook == Outlook::Outdated)
                    .map(|sign| (sign, Cause::Citation(cited.pin))),
            );
        }
        (found, unreadable)
    }
}

/// Why the lack of signs would say nothing about the statement.
fn why_unfounded(case: &Case, grounds: &[GroundLine]) -> Option<&'static str> {
    let is_slight = |ground: &GroundLine| {
        let terms = Terms::of(case.statement);
        let borne_out = terms.such_that(|term| ground.states.contains(&term.text));
        terms.weight(borne_out) < LEAST_SHARE_OF_ONE_LINE * terms.weight(Set::MAX)
    };
    match grounds {
        _ if case.citations.iter().any(|cited| cited.pin.lines.is_some()) => None,
        [] => Some("no line of the code was found to bear it out"),
        // In a whole repository, some line has a few of any statement's words.
        [only] if case.citations.is_empty() && is_slight(only) => {
            Some("too little of it was found in the code")
        }
        _ => None,
    }
}

/// Two lines of one definition that have changed places. Each comes with the line that it is on now.
fn reordering<'g>(standing: &[(&'g GroundLine, usize)]) -> Option<(Sign, Cause<'g>)> {
    let lines = || {
        standing.iter().filter(|(ground, _)| {
            ground.symbol.is_some() && ground.twins == 0 && !ground.names_only
        })
    };
    lines().find_map(|(early, now)| {
        let is_ahead = |(late, line): &&(&GroundLine, usize)| {
            (&late.path, &late.symbol) == (&early.path, &early.symbol)
                && late.line > early.line
                && line < now
        };
        let (late, line) = lines().find(is_ahead)?;
        let sign = Sign::new(
            SignKind::Reordered,
            Outlook::Doubtful,
            format!("{} now comes before {}", quoted(&late.text), quoted(&early.text)),
        );
        Some((
            Sign { path: Some(late.path.clone()), line: Some(*line as u32 + 1), ..sign },
            Cause::Order(early, late),
        ))
    })
}
