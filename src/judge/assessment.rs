//! The signs against a memory or a sentence, from what the rules make of its grounds and citations.

use serde::Serialize;

use super::Judge;
use super::assertion::{Assertion, Set, assertions};
use super::citing::{Cited, is_implied};
use super::grounding::{MAX_STATEMENT_BYTES, guessed_grounds};
use super::mention::Kind;
use super::old_line::OldLine;
use super::rules::{self, citation_gone, path_gone, reordered};
use super::sign::Basis;
use super::written::Written;
use crate::code::keys::last_part;
use crate::code::{Facts, SourceFile, is_sideline};
use crate::domain::citation::{Pin, Verdict};
use crate::domain::outlook::{Assessment, GroundLine, Grounds, MAX_GROUNDS, Sign};
use crate::domain::splice::disjoint;
use crate::domain::vocabulary::{CitationState, Outlook, SignKind};
use crate::parallel;

pub const MAX_SIGNS: usize = 5;

/// How much of a statement that cites nothing one line must have, to bear it out alone.
const LEAST_SHARE_OF_ONE_LINE: f32 = 0.5;

/// A memory to judge.
#[derive(Serialize)]
pub struct Case<'a> {
    pub statement: &'a str,
    /// Where its relative paths start.
    pub folder: &'a str,
    /// Oldest first.
    pub grounds: &'a [Grounds],
    pub citations: Vec<Cited<'a>>,
    /// Whether to look in history for the commit behind each sign, and for its fix.
    pub reads_history: bool,
}

#[derive(Default)]
struct Findings<'a> {
    all: Vec<(Sign, Basis<'a>)>,
    /// Why something could not be checked.
    unreadable: Option<String>,
}

impl Judge<'_> {
    pub fn assess(&self, case: &Case) -> Assessment {
        let (newest, older) = case.grounds.split_last().map_or((&[][..], &[][..]), |(a, b)| (a, b));
        let is_untouched = |cited: &Cited| {
            cited.verdict.state == CitationState::Intact
                && (cited.pin.lines.is_none() || cited.verdict.file_digest == cited.pin.file_digest)
        };
        let mut sets = older.iter().filter(|set| !set.is_empty());
        if case.citations.iter().all(is_untouched)
            && (self.is_intact(newest) || sets.any(|set| self.is_intact(set)))
        {
            return Assessment { signs: Vec::new(), unknown: why_unfounded(case, newest) };
        }
        self.tracker.remembered(&("outlook", case), || self.assess_afresh(case, newest, older))
    }

    fn assess_afresh(&self, case: &Case, newest: &[GroundLine], older: &[Grounds]) -> Assessment {
        let assertions = assertions(case.statement, case.folder);
        let named = path_gone::cited_places(&assertions, &case.citations, newest);
        let is_cited = |id: &String| case.citations.iter().any(|cited| cited.pin.citation == *id);
        let grounds = newest.iter().chain(&named).filter(|it| it.citation.iter().all(is_cited));
        let mut found = self.of_grounds(&assertions, grounds, &case.citations, Outlook::Doubtful);
        // Another branch has not had the change that was vouched for.
        if !found.all.is_empty() && older.iter().any(|set| self.stands(&assertions, set)) {
            found.all.clear();
        }
        for cited in &case.citations {
            let Verdict { state, path, reason, .. } = cited.verdict;
            if *state == CitationState::Unchecked {
                found.unreadable =
                    Some(format!("{path}: {}", reason.as_deref().unwrap_or_default()));
            } else if !is_implied(cited.pin, case.statement)
                && !self.is_named_and_gone(cited.pin, case)
            {
                let sign = self.of_citation(cited, &assertions, newest, &found);
                found.all.extend(sign.map(|sign| (sign, Basis::Citation(cited.pin))));
            }
        }
        let is_missing = |cited: &Cited| cited.verdict.state == CitationState::Missing;
        if found.all.is_empty() && case.citations.iter().all(is_missing) {
            let signs =
                case.citations.iter().map(|it| (citation_gone::doubt(it), Basis::Citation(it.pin)));
            found.all.extend(signs);
        }
        let unknown = found.unreadable.take().or_else(|| why_unfounded(case, newest));
        Assessment { signs: self.signs(found.all, case.reads_history), unknown }
    }

    /// The signs against each sentence of a document, whose grounds are not kept. The facts are those
    /// by which the rules went. What can give a sentence other grounds is for [`super::Reach`] to say.
    pub fn check(
        &self,
        assertions: &[Assertion],
        written: Written,
        least: Outlook,
    ) -> (Vec<Vec<Sign>>, Facts) {
        let reach = match written {
            Written::At(then) if !then.is_present() => Some(self.reach(then)),
            _ => None,
        };
        let is_in_reach = reach.as_ref().is_none_or(|it| it.bears_on_whole(assertions));
        let guessed = if is_in_reach { guessed_grounds(assertions, written) } else { Vec::new() };
        let judged = parallel::map(assertions, |assertion| {
            let mut grounds = Grounds::new();
            if reach.as_ref().is_none_or(|it| it.bears_on(self, assertion, least)) {
                grounds = self.grounds_of(assertion, written, least);
            }
            let references = assertion.mentions.iter().filter(|mention| mention.is_reference());
            for mention in references.filter(|_| matches!(written, Written::InFile(_))) {
                // With history, no more than a slip is presumed, and that is only a doubt.
                let has_history = written.is_known(&mention.bytes) == Some(true);
                if !has_history || least > Outlook::Outdated {
                    grounds.extend(rules::presumed_home(
                        self,
                        assertion,
                        mention,
                        &grounds,
                        has_history,
                    ));
                }
            }
            let is_own = |ground: &&GroundLine| {
                owners(assertions, ground).iter().any(|it| std::ptr::eq(*it, assertion))
            };
            let grounds = grounds.iter().chain(guessed.iter().filter(is_own));
            let mut facts = Facts::default();
            let signs = facts.of(|| {
                let mut found =
                    self.of_grounds(std::slice::from_ref(assertion), grounds, &[], least).all;
                found.retain(|(sign, _)| sign.outlook <= least);
                self.signs(found, true)
            });
            (signs, facts)
        });
        let (signs, facts): (Vec<_>, Vec<_>) = judged.into_iter().unzip();
        (signs, Facts::joined(facts))
    }

    fn of_grounds<'a>(
        &self,
        assertions: &'a [Assertion],
        grounds: impl Iterator<Item = &'a GroundLine> + Clone,
        citations: &[Cited],
        least: Outlook,
    ) -> Findings<'a> {
        let mut found = Findings::default();
        // A place that may not be the one that is meant gives no more than a doubt.
        let may_tell =
            |it: &&GroundLine| least > Outlook::Outdated || !(it.is_loose && it.is_place());
        let changed = grounds.clone().filter(may_tell);
        let changed = changed.filter(|ground| !self.is_intact(std::slice::from_ref(ground)));
        let mut standing = Vec::new();
        for ground in changed {
            let is_own = |cited: &&Cited| match &ground.citation {
                Some(id) => cited.pin.citation == *id,
                // A few lines can move to another file while the rest of their own is deleted.
                None => {
                    ground.is_place()
                        && cited.pin.path == ground.path
                        && self.tracker.has_most_of(cited.pin, &cited.verdict.path)
                }
            };
            let followed = citations.iter().find(is_own).map(|cited| cited.verdict.path.as_str());
            for assertion in owners(assertions, ground) {
                match rules::check(self, assertion, ground, followed) {
                    Ok(rules::Outcome::Sign(sign)) => {
                        found.all.push((*sign, Basis::Ground(assertion, ground)))
                    }
                    Ok(rules::Outcome::Holds(line)) => {
                        standing.extend(line.map(|it| (assertion, ground, it)))
                    }
                    Err(why) => found.unreadable = Some(why),
                }
            }
        }
        found.all.extend(reordered::check(&standing));
        // A name's home says how sure its loss is, unless a person cited the line.
        for (sign, basis) in &mut found.all {
            let mut homes = grounds.clone().filter(|it| it.is_loose);
            let is_loose = sign.old.as_ref().is_some_and(|name| {
                homes.any(|it| it.states.iter().any(|own| last_part(own) == last_part(name)))
            });
            let is_home = matches!(basis, Basis::Ground(_, ground) if ground.is_home);
            let is_cited = matches!(basis, Basis::Ground(_, ground) if ground.citation.is_some());
            if sign.rule == rules::name_gone::RULE.0
                && !is_cited
                && (sign.old.as_deref().is_some_and(rules::name_gone::is_release)
                    || sign.kind != SignKind::Renamed
                        && (is_loose || !is_home && sign.path.as_deref().is_some_and(is_sideline)))
            {
                sign.outlook = Outlook::Doubtful;
            }
        }
        found
    }

    /// Whether a pin comes from words that name a deleted file. Their stance says what that means.
    fn is_named_and_gone(&self, pin: &Pin, case: &Case) -> bool {
        pin.mention.as_ref().is_some_and(|words| case.statement.contains(words))
            && !self.tracker.is_untouched(&pin.path, false, None)
    }

    fn of_citation(
        &self,
        cited: &Cited,
        assertions: &[Assertion],
        grounds: &[GroundLine],
        found: &Findings,
    ) -> Option<Sign> {
        let pin = cited.pin;
        let is_own = |it: &GroundLine| it.citation.as_ref() == Some(&pin.citation);
        let own = grounds.iter().filter(|ground| is_own(ground));
        let has_sign = |ground: &GroundLine| {
            found
                .all
                .iter()
                .any(|(_, basis)| matches!(basis, Basis::Ground(_, it) if *it == ground))
        };
        // Citations overlap, and a line is taken for the first one that has it.
        let is_within = |ground: &GroundLine| {
            ground.path == pin.path
                && pin.lines.is_some_and(|lines| (lines.first..=lines.last).contains(&ground.line))
        };
        // Grounds that have gone with their code no longer speak for it.
        let is_lost = cited.verdict.state == CitationState::Missing
            && own.clone().filter(|it| !it.is_home).all(has_sign);
        let has_grounds =
            !is_lost && grounds.iter().any(|it| !it.is_home && (is_own(it) || is_within(it)));
        let sign = rules::check_citation(self, cited, assertions, has_grounds)?;
        (sign.outlook == Outlook::Outdated || !own.clone().any(has_sign)).then_some(sign)
    }

    /// The gravest few, without two for one mention or one place.
    fn signs(&self, mut found: Vec<(Sign, Basis)>, reads_history: bool) -> Vec<Sign> {
        found.sort_by_key(|(sign, basis)| (sign.outlook, !is_reference(basis), sign.kind));
        let mut signs = Vec::<Sign>::new();
        for (sign, basis) in found {
            match signs.iter().position(|other| repeats(&sign, other)) {
                None if signs.len() == MAX_SIGNS => {}
                None if reads_history => {
                    let sign = self.with_commit(sign, &basis);
                    signs.push(Sign { fix: self.fix_for(&sign, &basis), ..sign });
                }
                None => signs.push(sign),
                // One sign stands for each mention of what has changed, and so does its fix.
                Some(at) if sign.change() == signs[at].change() => {
                    if let Some(fix) = &mut signs[at].fix
                        && let Some(more) = self.fix_for(&sign, &basis)
                    {
                        fix.applicability = fix.applicability.max(more.applicability);
                        fix.edits = disjoint(fix.edits.drain(..).chain(more.edits));
                    }
                }
                Some(_) => {}
            }
        }
        signs
    }

    /// Whether no file of these grounds has changed at all. It costs one hash for each.
    pub fn is_intact(&self, grounds: &[GroundLine]) -> bool {
        grounds.iter().all(|ground| {
            let is_counted_folder = ground.is_place() && ground.members > 0;
            !is_counted_folder
                && self.tracker.is_untouched(
                    &ground.path,
                    !ground.is_place(),
                    ground.file_digest.as_deref(),
                )
        })
    }

    fn stands(&self, assertions: &[Assertion], set: &Grounds) -> bool {
        let found = self.of_grounds(assertions, set.iter(), &[], Outlook::Doubtful);
        !set.is_empty() && found.all.is_empty() && found.unreadable.is_none()
    }

    /// The lines of a file, from 0, that have these grounds now or have taken their places.
    pub fn lines_of(&self, statement: &str, grounds: &[GroundLine], path: &str) -> Vec<usize> {
        let Ok(Some(file)) = self.own_file(path) else { return Vec::new() };
        let assertions = std::cell::LazyCell::new(|| assertions(statement, ""));
        grounds.iter().filter_map(|ground| line_in(&file, ground, || &assertions)).collect()
    }

    /// The same for one ground, in its own file.
    pub fn line_of(&self, assertions: &[Assertion], ground: &GroundLine) -> Option<usize> {
        line_in(&*self.own_file(&ground.path).ok()??, ground, || assertions)
    }

    /// Those of an earlier wording's grounds that still speak against the new one, because the
    /// words that their signs are against have not changed.
    pub fn unanswered(
        &self,
        statement: &str,
        folder: &str,
        earlier: &[GroundLine],
    ) -> Vec<(GroundLine, Outlook)> {
        let assertions = assertions(statement, folder);
        let mut kept = Vec::new();
        for (sign, basis) in
            self.of_grounds(&assertions, earlier.iter(), &[], Outlook::Doubtful).all
        {
            for (assertion, ground) in basis.grounds() {
                let states: Vec<_> =
                    ground.states.iter().filter(|it| assertion.states(it)).cloned().collect();
                let has_mention = sign.claim.as_ref().is_some_and(|claim| claim.mention.is_some());
                if has_mention || states == ground.states {
                    kept.push((GroundLine { states, ..ground.clone() }, sign.outlook));
                }
            }
        }
        kept.dedup();
        kept
    }
}

fn line_in<'a>(
    file: &SourceFile,
    ground: &GroundLine,
    assertions: impl FnOnce() -> &'a [Assertion],
) -> Option<usize> {
    if ground.is_place() || file.has_digest(ground.file_digest.as_deref()) {
        return (ground.line as usize).checked_sub(1);
    }
    OldLine::new(ground, owners(assertions(), ground).first()?).fate_in(file).line()
}

/// The sentences that a ground bears on: those that have all that it states. A ground that was
/// recorded for a whole statement, or for an earlier wording, goes to those that have much of it.
pub(super) fn owners<'a>(assertions: &'a [Assertion], ground: &GroundLine) -> Vec<&'a Assertion> {
    let count = |it: &Assertion| ground.states.iter().filter(|words| it.states(words)).count();
    let whole: Vec<_> = assertions.iter().filter(|it| count(it) == ground.states.len()).collect();
    let has_much = |it: &&Assertion| {
        count(it) > 1
            || 2 * count(it) >= ground.states.len()
            || it.stated_by(ground) & it.of_kind(Kind::Name) != 0
    };
    if whole.is_empty() { assertions.iter().filter(has_much).collect() } else { whole }
}

/// Whether it is the home of a path, a task, a script's flag or a version, whose rule says most.
fn is_reference(basis: &Basis) -> bool {
    matches!(basis, Basis::Ground(assertion, ground) if rules::reference_of(assertion, ground).is_some())
}

fn repeats(sign: &Sign, other: &Sign) -> bool {
    let mention = |sign: &Sign| sign.claim.as_ref()?.mention.clone();
    let is_same_mention =
        mention(sign).zip(mention(other)).is_some_and(|(a, b)| a.start < b.end && b.start < a.end);
    let is_same_loss = sign.old.is_some()
        && (&sign.old, sign.kind) == (&other.old, other.kind)
        && sign.name == other.name;
    let is_same_place =
        sign.place() == other.place() && (sign.line.is_some() || sign.kind == other.kind);
    is_same_mention || is_same_loss || is_same_place && mention(sign).is_none()
}

/// Why the lack of signs would say nothing about the statement.
fn why_unfounded(case: &Case, grounds: &[GroundLine]) -> Option<String> {
    if case.statement.len() > MAX_STATEMENT_BYTES {
        return Some(format!("it is longer than {} KiB", MAX_STATEMENT_BYTES >> 10));
    } else if grounds.len() >= MAX_GROUNDS {
        return Some(format!("it rests on more than the {MAX_GROUNDS} lines that are checked"));
    } else if case.citations.iter().any(|cited| cited.pin.lines.is_some()) {
        return None;
    }
    let mut lines = grounds.iter().filter(|ground| !ground.is_place());
    let Some(first) = lines.next() else {
        return Some("no line of the code was found to bear it out".into());
    };
    // In a whole repository, some line has a few of any statement's words.
    let is_slight = || {
        let assertions = assertions(case.statement, case.folder);
        let weight = |of: &dyn Fn(&Assertion) -> Set| {
            assertions.iter().map(|it| it.weight(of(it))).sum::<f32>()
        };
        assertions.iter().all(|it| rules::reference_of(it, first).is_none())
            && weight(&|it| it.stated_by(first)) < LEAST_SHARE_OF_ONE_LINE * weight(&|_| Set::MAX)
    };
    let is_alone = lines.all(|other| (&other.path, other.line) == (&first.path, first.line));
    (is_alone && case.citations.is_empty() && is_slight())
        .then(|| "too little of it was found in the code".into())
}
