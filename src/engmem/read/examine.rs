//! Holding one record against the code. It needs no store, so many are examined at once.

use crate::domain::citation::{Pin, Verdict};
use crate::domain::corroboration::Checked;
use crate::domain::fork::Fork;
use crate::domain::outlook::{Assessment, Grounds, Sign};
use crate::domain::record::Record;
use crate::domain::vocabulary::CitationState;
use crate::judge::{Case, Cited, Judge, Written};
use crate::store::EarlierCheck;

/// What this machine has worked out about a memory before.
#[derive(Default)]
pub struct Earlier {
    pub checks: Vec<EarlierCheck>,
    pub assessment: Option<Assessment>,
    pub inferred_grounds: Option<Grounds>,
}

pub struct Examined {
    /// If it had no grounds, it has been given those that could be inferred.
    pub record: Record,
    /// For each pin of each citation.
    pub verdicts: Vec<Vec<Verdict>>,
    /// By the code alone.
    pub assessment: Assessment,
    /// Whether its grounds were inferred just now, and are worth keeping.
    pub has_new_grounds: bool,
    /// Whether time ran out before it had been checked.
    pub is_unchecked: bool,
}

impl Earlier {
    /// About how many places in the code its memory rests on.
    pub fn places_to_check(&self) -> usize {
        self.checks.len() + self.inferred_grounds.as_ref().map_or(1, |lines| lines.len())
    }
}

impl Examined {
    pub fn new(mut record: Record, earlier: &Earlier, judge: &Judge, reads_history: bool) -> Self {
        let tree = &judge.tracker.tree;
        if tree.is_late() {
            return Self::unchecked(record, earlier);
        }
        let check = |pin: &Pin| judge.tracker.check(pin);
        let verdicts =
            record.citations.iter().map(|cited| cited.pins.iter().map(check).collect()).collect();
        let mut has_new_grounds = false;
        if record.grounds.is_empty() && !record.content.exempt {
            record.grounds.push(earlier.inferred_grounds.clone().unwrap_or_else(|| {
                has_new_grounds = true;
                infer_grounds(&record, judge)
            }));
        }
        let mut examined = Self {
            record,
            verdicts,
            assessment: Assessment::unknown("it is exempt"),
            has_new_grounds,
            is_unchecked: false,
        };
        let Record { content, grounds, .. } = &examined.record;
        if !content.exempt {
            let case = Case {
                statement: &content.statement,
                folder: content.folder(),
                grounds,
                citations: examined.best_pins().collect(),
                reads_history,
            };
            examined.assessment = judge.assess(&case);
        }
        let is_behind = |pins: &[Pin]| tree.out_of_sight.why_behind(&pins.last()?.path);
        if let Some(why) = examined.excuse_citations(is_behind) {
            examined.assessment = Assessment::unknown(why);
        }
        if let Some(fork) = judge.fork_before(&examined.record.id) {
            examined.excuse_what_is_newer(fork, judge);
        }
        if tree.is_late() { Self::unchecked(examined.record, earlier) } else { examined }
    }

    /// Leaves unchecked each broken citation for which there is an excuse. Returns the last excuse.
    fn excuse_citations(&mut self, excuse: impl Fn(&[Pin]) -> Option<String>) -> Option<String> {
        let mut last = None;
        for (cited, verdicts) in self.record.citations.iter().zip(&mut self.verdicts) {
            if verdicts.iter().all(|verdict| verdict.state.is_broken())
                && let Some(why) = excuse(&cited.pins)
            {
                let unchecked = |pin| Verdict::in_place(pin, CitationState::Unchecked, why.clone());
                *verdicts = cited.pins.iter().map(unchecked).collect();
                last = Some(why);
            }
        }
        last.filter(|_| !self.record.content.exempt)
    }

    /// Holds nothing against the memory for code that this branch never had.
    fn excuse_what_is_newer(&mut self, fork: &Fork, judge: &Judge) {
        let excuse = self.excuse_citations(|pins| {
            (!pins.iter().any(|pin| judge.had_pin(fork, pin))).then(|| fork.reason())
        });
        let had_none = || !self.record.grounds.iter().any(|set| judge.had_grounds(fork, set));
        if excuse.is_some() || !self.assessment.signs.is_empty() && had_none() {
            self.assessment = Assessment::unknown(fork.reason());
        }
    }

    /// Its code is taken to be where it was last seen, and nothing is said of it.
    fn unchecked(record: Record, earlier: &Earlier) -> Self {
        let (mut examined, why) =
            (Self::as_before(record, earlier), "there was no time to check it");
        for verdict in examined.verdicts.iter_mut().flatten() {
            (verdict.state, verdict.reason) = (CitationState::Unchecked, Some(why.into()));
        }
        Self { assessment: Assessment::unknown(why), is_unchecked: true, ..examined }
    }

    /// As it was last found, without reading any code.
    fn as_before(record: Record, earlier: &Earlier) -> Self {
        let unchecked = "it has not been checked here";
        let recall = |pin: &Pin| {
            earlier
                .verdict_on(pin)
                .cloned()
                .unwrap_or_else(|| Verdict::in_place(pin, CitationState::Unchecked, unchecked))
        };
        let mut assessment =
            earlier.assessment.clone().unwrap_or_else(|| Assessment::unknown(unchecked));
        assessment.signs.retain(Sign::is_about_code);
        let verdicts =
            record.citations.iter().map(|cited| cited.pins.iter().map(recall).collect()).collect();
        Self { record, verdicts, assessment, has_new_grounds: false, is_unchecked: false }
    }

    /// The citations that count, which for an exempt memory is none.
    pub fn checked(&self) -> Vec<Checked> {
        let counted = self.best_pins().filter(|_| !self.record.content.exempt);
        counted
            .map(|Cited { verdict, .. }| Checked {
                state: verdict.state,
                cites_lines: verdict.lines.is_some(),
            })
            .collect()
    }

    /// A citation is as good as its best pin, and the newest among equals speaks for it.
    pub fn best_pins(&self) -> impl Iterator<Item = Cited<'_>> {
        self.record.citations.iter().zip(&self.verdicts).filter_map(|(cited, verdicts)| {
            let (pin, verdict) =
                cited.pins.iter().zip(verdicts).rev().min_by_key(|(_, verdict)| verdict.state)?;
            Some(Cited { pin, verdict })
        })
    }
}

impl Earlier {
    fn verdict_on(&self, pin: &Pin) -> Option<&Verdict> {
        let id = (!self.checks.is_empty()).then(|| pin.id())?;
        self.checks.iter().find(|check| check.pin == id).map(|check| &check.verdict)
    }
}

/// From its pins, and from the last commit before a person wrote it or vouched for it.
pub fn infer_grounds(record: &Record, judge: &Judge) -> Grounds {
    let by_people = record
        .validations
        .iter()
        .filter(|each| each.revision == record.revision && each.by.client.is_none());
    let time = by_people.map(|each| each.at).max().unwrap_or(record.revised_at);
    let commit = judge.tracker.tree.history.commit_before(time);
    let snapshots = commit.map(|commit| judge.snapshots_of(commit));
    let then =
        snapshots.as_ref().zip(commit).and_then(|(all, commit)| all.at(&judge.tracker, commit));
    let pins: Vec<_> = record.last_pins().collect();
    let (statement, folder) = (&record.content.statement, record.content.folder());
    judge.find_grounds(statement, folder, &pins, then.map_or(Written::Unknown, Written::At))
}
