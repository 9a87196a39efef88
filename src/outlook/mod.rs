//! Whether a statement is still true: its grounds when it is written, and the signs against it later.

mod blame;
mod cited;
mod edit;
mod fate;
mod grounding;
mod index;
mod judging;
mod keys;
mod setting;
mod terms;

use std::collections::{HashMap, HashSet};
use std::sync::{Arc, Mutex, OnceLock, PoisonError};

use crate::code::{Lineage, SourceFile, Tracker};
use crate::domain::citation::Pin;
use crate::domain::outlook::{Assessment, GroundLine, Grounds, Sign};
use crate::domain::secrets;
use crate::domain::vocabulary::{CitationState, Outlook, SignKind};
pub use cited::Cited;
use fate::{Fate, Sought};
pub use grounding::{Claim, Written};
use index::Index;
use judging::Judgement;
use terms::Terms;

/// A longer statement is not read for what it states.
const MAX_STATEMENT_BYTES: usize = 64 << 10;

const MAX_SIGNS: usize = 5;
const MAX_QUOTED_CHARS: usize = 90;

/// How many files of other commits are kept at once.
const MAX_OLD_FILES: usize = 200;

pub fn knob(name: &str, default: f32) -> f32 {
    std::env::var(format!("K_{name}")).ok().and_then(|value| value.parse().ok()).unwrap_or(default)
}

type OldFiles = HashMap<(String, String), Option<Arc<SourceFile>>>;

/// One look at a checkout, for grounds and signs as well as for citations.
pub struct Assessor<'a> {
    pub tracker: Tracker<'a>,
    index: Index,
    tracked: OnceLock<HashSet<String>>,
    old_files: Mutex<OldFiles>,
    lineage: OnceLock<Lineage>,
}

/// A statement to judge.
pub struct Case<'a> {
    pub statement: &'a str,
    /// Oldest first.
    pub grounds: &'a [Grounds],
    pub citations: Vec<Cited<'a>>,
    /// Signs whose commits have been found before. None to look for no commits.
    pub known_signs: Option<&'a [Sign]>,
}

/// What a sign is about.
enum Cause<'a> {
    Ground(&'a GroundLine),
    Citation(&'a Pin),
    /// Two grounds, as they used to follow each other.
    Order(&'a GroundLine, &'a GroundLine),
}

impl<'a> Assessor<'a> {
    pub fn new(tracker: Tracker<'a>) -> Self {
        Self {
            tracker,
            index: Index::default(),
            tracked: OnceLock::new(),
            old_files: Mutex::default(),
            lineage: OnceLock::new(),
        }
    }

    fn tracked(&self) -> &HashSet<String> {
        self.tracked.get_or_init(|| {
            self.tracker
                .checkout()
                .ask_git(|git| git.tracked_files())
                .into_iter()
                .flatten()
                .collect()
        })
    }

    fn file_at(&self, commit: &str, path: &str) -> Option<Arc<SourceFile>> {
        let (kept, key) = (
            || self.old_files.lock().unwrap_or_else(PoisonError::into_inner),
            (commit.to_owned(), path.to_owned()),
        );
        if let Some(file) = kept().get(&key) {
            return file.clone();
        }
        let (file, mut kept) = (self.tracker.tree.look_at(commit, path).file().cloned(), kept());
        if kept.len() >= MAX_OLD_FILES {
            kept.clear();
        }
        kept.entry(key).or_insert(file).clone()
    }

    pub fn assess(&self, case: &Case) -> Assessment {
        if case.statement.len() > MAX_STATEMENT_BYTES {
            return Assessment::unknown(format!(
                "it is longer than {} KiB",
                MAX_STATEMENT_BYTES >> 10
            ));
        }
        let (newest, older) = case
            .grounds
            .split_last()
            .map_or((&[][..], &[][..]), |(newest, older)| (&newest[..], older));
        let is_untouched = |cited: &Cited| {
            cited.verdict.state == CitationState::Intact
                && (cited.pin.lines.is_none() || cited.verdict.file_digest == cited.pin.file_digest)
        };
        let has_lines =
            !newest.is_empty() || case.citations.iter().any(|cited| cited.pin.lines.is_some());
        let mut assessment = match has_lines {
            true => Assessment::default(),
            false => Assessment::unknown("no line of the code was found to bear it out"),
        };
        if case.citations.iter().all(is_untouched)
            && (self.is_intact(newest)
                || older.iter().any(|set| !set.is_empty() && self.is_intact(set)))
        {
            return assessment;
        }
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
                case.known_signs
                    .iter()
                    .for_each(|known| self.find_commit(&mut sign, &cause, &terms, known));
                assessment.signs.push(sign);
            }
        }
        let borne_out = newest
            .iter()
            .filter(|ground| !ground.names_only)
            .fold(0, |set, ground| set | terms.found_in(&ground.text));
        let share = terms.weight(borne_out) / terms.weight(!0);
        let is_thin = case.citations.iter().all(|cited| cited.pin.lines.is_none())
            && share < knob("THIN", 0.0);
        let thin = is_thin.then(|| {
            "the code has changed, and too little of what it says was found there".to_owned()
        });
        let is_open = terms.is_exclusive
            && knob("OPEN", 0.0) > 0.0
            && case.citations.iter().any(|cited| cited.verdict.state.is_broken());
        Assessment {
            unknown: unreadable.or(assessment.unknown).or(thin).or(is_open.then(String::new)),
            ..assessment
        }
    }

    /// Whether no file of these grounds has changed at all. It costs one hash for each.
    pub fn is_intact(&self, grounds: &[GroundLine]) -> bool {
        grounds.iter().all(|ground| {
            self.tracker.is_untouched(&ground.path, true, ground.file_digest.as_deref())
        })
    }

    fn stands(&self, sought: &Sought) -> bool {
        self.tracker.tree.file(&sought.ground.path).is_some_and(|file| stands_in(sought, &file))
    }

    /// Those of these grounds that say that a statement is outdated.
    pub fn outdated_grounds(&self, statement: &str, grounds: &[GroundLine]) -> Grounds {
        let terms = Terms::of(statement);
        let restated = grounds.iter().map(|ground| GroundLine {
            states: terms.texts(terms.found_in(&ground.text)),
            ..ground.clone()
        });
        restated.filter(|ground| matches!(self.judge(&Sought::new(ground, &terms), None), Judgement::Sign(sign) if sign.outlook == Outlook::Outdated)).collect()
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
        if terms.is_about_order && knob("ORDER", 1.0) > 0.0 {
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
            let sign = self.judge_citation(cited, case.statement, terms, count > 0 && !is_lost);
            found.extend(
                sign.filter(|sign| told == 0 || sign.outlook == Outlook::Outdated)
                    .map(|sign| (sign, Cause::Citation(cited.pin))),
            );
        }
        (found, unreadable)
    }

    fn find_commit(&self, sign: &mut Sign, cause: &Cause, terms: &Terms, known: &[Sign]) {
        if let Some(old) = known
            .iter()
            .find(|old| (&old.text, &old.path) == (&sign.text, &sign.path) && old.commit.is_some())
        {
            (sign.commit, sign.subject) = (old.commit.clone(), old.subject.clone());
            return;
        }
        let (now, kind) = (sign.path.clone().unwrap_or_default(), sign.kind);
        let in_either = |commit: &str, then: &str, holds: &dyn Fn(&SourceFile) -> bool| {
            [then, &now]
                .into_iter()
                .filter_map(|path| self.file_at(commit, path))
                .any(|file| index::is_handwritten(&file.text) && holds(&file))
        };
        match cause {
            Cause::Ground(ground) => {
                let sought = Sought::new(ground, terms);
                let is_as_stated = |file: &SourceFile| match sought.fate_in(file) {
                    Fate::Gone => false,
                    fate => sought.sign_in(&fate, file).is_none_or(|earlier| {
                        earlier.kind > kind
                            && !matches!(kind, SignKind::Renamed | SignKind::NameGone)
                    }),
                };
                self.blame(sign, ground.commit.as_deref(), &|commit| {
                    in_either(commit, &ground.path, &is_as_stated)
                });
            }
            Cause::Order(early, late) => {
                let both = [early, late].map(|ground| Sought::new(ground, terms));
                let is_in_order =
                    |file: &SourceFile| both[0].fate_in(file).line() < both[1].fate_in(file).line();
                self.blame(sign, early.commit.as_deref(), &|commit| {
                    in_either(commit, &early.path, &is_in_order)
                });
            }
            Cause::Citation(pin) if pin.lines.is_none() || kind == SignKind::Renamed => {
                let is_there = |commit: &str| {
                    matches!(
                        self.tracker.tree.look_at(commit, &pin.path),
                        crate::code::Entry::Text(_)
                            | crate::code::Entry::Folder
                            | crate::code::Entry::Opaque(_)
                    )
                };
                self.blame(sign, pin.commit.as_deref(), &is_there);
            }
            Cause::Citation(pin) => {
                let (old, line) = (
                    fragment(pin),
                    self.tracker
                        .tree
                        .file(&now)
                        .zip(sign.line)
                        .map(|(file, line)| file.line(line as usize - 1).trim().to_owned()),
                );
                let is_foreign = |line: &String| {
                    pin.text.iter().all(|own| own.trim() != line) && kind != SignKind::Deleted
                };
                let holds = |file: &SourceFile| match line.as_ref().filter(|line| is_foreign(line))
                {
                    Some(line) => !file.text.contains(line),
                    None => file
                        .essence()
                        .find(old.essence().on(&(1..1 + pin.text.len())))
                        .next()
                        .is_some(),
                };
                self.blame(sign, pin.commit.as_deref(), &|commit| {
                    in_either(commit, &pin.path, &holds)
                });
            }
        }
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

fn stands_in(sought: &Sought, file: &SourceFile) -> bool {
    let fate = sought.fate_in(file);
    matches!(fate, Fate::Stands(_)) && sought.sign_in(&fate, file).is_none()
}

/// The cited lines, from the second line on, after what reopens the bracket and string that they begin in.
fn fragment(pin: &Pin) -> SourceFile {
    let opening = [&pin.open_bracket, &pin.open_quote]
        .map(|mark| mark.as_deref().unwrap_or_default().replace('\n', ""));
    SourceFile::new(
        &pin.path,
        [&[opening.join(" ")][..], &pin.text, &pin.after].concat().join("\n") + "\n",
    )
}

fn sign_at(kind: SignKind, outlook: Outlook, file: &SourceFile, line: usize, text: String) -> Sign {
    Sign {
        path: Some(file.path.clone()),
        line: Some(line as u32 + 1),
        ..Sign::new(kind, outlook, secrets::mask_random(&text))
    }
}

fn quoted(code: &str) -> String {
    let code = code.trim().trim_end_matches([',', ';', '{']).trim_end().replace('`', "'");
    match code.char_indices().nth(MAX_QUOTED_CHARS) {
        Some((end, _)) => format!("`{}…`", &code[..end]),
        None => format!("`{code}`"),
    }
}
