//! The commit that a change started from, and what the change has done to memories.

use std::cell::LazyCell;
use std::collections::HashSet;

use super::examine::{Earlier, Examined, infer_grounds};
use super::inspect::{BATCH, Inspector};
use super::memory::Citation;
use crate::domain::citation::Pin;
use crate::domain::error::Result;
use crate::domain::id::MemoryId;
use crate::domain::outlook::{GroundLine, Grounds, Sign};
use crate::domain::progress::Task;
use crate::domain::record::Record;
use crate::judge::{Judge, MAX_SIGNS, Trail, assertions};
use crate::parallel;

pub struct Base<'a> {
    pub commit: String,
    pub judge: Judge<'a>,
    /// It and the commits after it. What was pinned at one of them cannot have been broken before.
    own_commits: HashSet<String>,
}

/// What is known of a memory that need not be judged.
pub struct Untouched {
    pub is_shared: bool,
    pub has_citations: bool,
}

impl<'a> Base<'a> {
    pub fn new(inspector: &Inspector<'a>, revision: &str) -> Result<Self> {
        let (tracker, git) = (inspector.tracker, inspector.tracker.checkout().git()?);
        let (named, head) = (git.commit_named(revision)?, tracker.tree.commit());
        let head = head.unwrap_or(&named);
        // What the other branch has done since the two parted is not part of this change.
        let commit = git.fork_point(&named, head)?.unwrap_or_else(|| named.clone());
        let own_commits =
            git.commits_between(&commit, head)?.into_iter().chain([commit.clone()]).collect();
        let snapshots = inspector.judge.snapshots_of(&commit);
        let differing = snapshots.at(tracker, &commit).map(|then| then.differing());
        let differing = differing.map(|paths| paths.into_iter().map(String::from).collect());
        Ok(Self {
            judge: Judge::new(tracker.before(commit.clone(), differing)),
            commit,
            own_commits,
        })
    }

    fn is_own(&self, commit: &Option<String>) -> bool {
        commit.as_ref().is_some_and(|commit| self.own_commits.contains(commit))
    }

    /// Only a base that was read in full can excuse a change: the code may be in what was not read.
    fn was_broken(&self, pin: &Pin) -> bool {
        let is_whole = || self.judge.tracker.gap().is_none();
        is_whole() && self.judge.tracker.check(pin).state.is_broken() && is_whole()
    }

    pub fn keep_new_signs(
        &self,
        inspector: &Inspector,
        id: &MemoryId,
        signs: &mut Vec<Sign>,
    ) -> Result<()> {
        let mut record = inspector.record(id)?;
        let inferred_grounds = inspector.reader.inferred_grounds(id)?;
        // What was written during the change had no signs before it.
        record.citations.retain(|cited| !cited.pins.iter().any(|pin| self.is_own(&pin.commit)));
        record.grounds.iter_mut().for_each(|set| set.retain(|ground| !self.is_own(&ground.commit)));
        let earlier = Earlier { inferred_grounds, ..Earlier::default() };
        let before = Examined::new(record, &earlier, &self.judge, false).assessment.signs;
        let is_whole = self.judge.tracker.gap().is_none();
        signs.retain(|sign| sign.is_about_code() && !(is_whole && is_among(sign, &before)));
        Ok(())
    }

    pub fn keep_newly_broken(&self, record: &Record, stale: &mut Vec<Citation>) {
        stale.retain(|citation| {
            let mut pins = record.citation(&citation.id).into_iter().flat_map(|cited| &cited.pins);
            pins.any(|pin| self.is_own(&pin.commit) || !self.was_broken(pin))
        });
    }

    /// Those of some memories that the change may have done something to, and the others.
    pub fn touched(
        &self,
        inspector: &Inspector,
        ids: Vec<MemoryId>,
    ) -> Result<(Vec<MemoryId>, Vec<Untouched>)> {
        let Inspector { judge, reader, .. } = *inspector;
        let snapshots = judge.snapshots_of(&self.commit);
        let Some(then) = snapshots.at(&judge.tracker, &self.commit) else {
            return Ok((ids, Vec::new()));
        };
        let (trail, progress) =
            (Trail::new(judge, then), inspector.progress(Task::Check, ids.len()));
        let (mut touched, mut others) = (Vec::new(), Vec::new());
        for ids in ids.chunks(BATCH) {
            let load = |id| Ok((reader.unread_history(id, None)?, reader.inferred_grounds(id)?));
            let loaded: Vec<Result<_>> = ids.iter().map(load).collect();
            let passed_over = parallel::map(&loaded, |loaded| {
                progress();
                let (history, inferred) = loaded.as_ref().ok()?;
                let record = Record::of(&history.read().ok()?)?;
                let has_citations = !record.content.exempt && !record.citations.is_empty();
                let untouched = Untouched { is_shared: record.is_wholly_shared, has_citations };
                (!self.has_touched(record, inferred.as_ref(), judge, &trail)).then_some(untouched)
            });
            for (id, untouched) in ids.iter().zip(passed_over) {
                match untouched {
                    Some(untouched) => others.push(untouched),
                    None => touched.push(id.clone()),
                }
            }
        }
        Ok((touched, others))
    }

    /// Judges only the citations and the grounds that the change leads to, before it and after it.
    fn has_touched(
        &self,
        mut record: Record,
        inferred: Option<&Grounds>,
        now: &Judge,
        trail: &Trail,
    ) -> bool {
        let Record { content, grounds, citations, .. } = &mut record;
        if content.exempt {
            return false;
        } else if grounds.is_empty() {
            match inferred {
                Some(inferred) => grounds.push(inferred.clone()),
                None if trail.leads_to_words(&content.statement, content.folder()) => {
                    let inferred = infer_grounds(&record, now);
                    return self.has_touched(record, Some(&inferred), now, trail);
                }
                None => grounds.push(Grounds::new()),
            }
        }
        // What was written during the change may have been broken by it, whatever the base has.
        let pins = citations.iter().flat_map(|cited| &cited.pins).map(|pin| &pin.commit);
        if pins.chain(grounds.iter().flatten().map(|it| &it.commit)).any(|it| self.is_own(it)) {
            let examined = Examined::new(record, &Earlier::default(), now, false);
            return !examined.assessment.signs.is_empty()
                || examined.checked().iter().any(|it| it.state.is_broken());
        }
        let sentences = LazyCell::new(|| assertions(&content.statement, content.folder()));
        let is_reached = |ground: &GroundLine| trail.leads_to_ground(ground, || &sentences);
        let by_grounds: HashSet<_> = grounds
            .iter()
            .flatten()
            .filter(|it| it.citation.is_some() && is_reached(it))
            .filter_map(|it| it.citation.clone())
            .collect();
        citations.retain(|cited| {
            cited
                .pins
                .iter()
                .any(|pin| by_grounds.contains(&pin.citation) || trail.leads_to_pin(pin))
        });
        let is_cited =
            |id: &String| citations.iter().flat_map(|it| &it.pins).any(|pin| pin.citation == *id);
        let has_branches = grounds.len() > 1;
        for set in grounds.iter_mut() {
            set.retain(|it| it.citation.as_ref().map_or_else(|| is_reached(it), is_cited));
        }
        if citations.is_empty() && grounds.iter().all(Vec::is_empty) {
            return false;
        }
        let judged = |judge: &Judge| {
            let examined = Examined::new(record.clone(), &Earlier::default(), judge, false);
            let is_broken: Vec<_> =
                examined.checked().iter().map(|it| it.state.is_broken()).collect();
            (is_broken, examined.assessment.signs)
        };
        // Part of an older set of grounds may stand where the whole of it does not.
        has_branches || {
            let ((is_broken, signs), (was_broken, before)) = (judged(now), judged(&self.judge));
            let is_new = |(is, was): (&bool, &bool)| *is && !was;
            self.judge.tracker.gap().is_some()
                || is_broken.iter().zip(&was_broken).any(is_new)
                || signs.len() >= MAX_SIGNS
                || signs.iter().any(|sign| !is_among(sign, &before))
        }
    }
}

fn is_among(sign: &Sign, earlier: &[Sign]) -> bool {
    earlier.iter().any(|old| old.outlook <= sign.outlook && old.cause_key() == sign.cause_key())
}
