//! The sentences of memories that need reading.

use std::cell::OnceCell;
use std::collections::HashSet;

use itertools::Itertools;

use super::meaning::ByMeaning;
use super::question::Question;
use super::request::{Recheck, RecheckRequest};
use crate::code::{Checkout, Snapshots, Tree};
use crate::domain::advice::on_one_line;
use crate::domain::error::Result;
use crate::domain::id::MemoryId;
use crate::domain::outlook::Sign;
use crate::domain::progress::Task;
use crate::domain::proposal::MAX_NOTE_CHARS;
use crate::domain::record::Record;
use crate::domain::secrets;
use crate::domain::vocabulary::{Outlook, Remedy, Status};
use crate::engmem::check::shown;
use crate::engmem::embeddings::Embeddings;
use crate::engmem::read::{Citation, Inspector, Memory};
use crate::judge::{Anchor, Assertion, Changes, Judge, Lead, assertions};
use crate::parallel;
use crate::search::{KeywordMatches, Query};

/// How many memories are in hand at once.
const BATCH: usize = 200;

/// A hook has no time to read more memories than these for every change.
const FEW_MEMORIES: usize = 150;

/// Of more, it reads so many for the words of each stretch of change.
const MEMORIES_FOR_A_STRETCH: usize = 10;

/// One change, which the request keeps to.
struct OneChange<'a> {
    base: &'a str,
    commits: HashSet<String>,
    files: Vec<String>,
}

impl<'a> OneChange<'a> {
    fn since(base: &'a str, checkout: &Checkout, request: &RecheckRequest) -> Result<Self> {
        let git = checkout.git()?;
        let commits = git.head()?.map(|head| git.commits_between(base, &head)).transpose()?;
        let files =
            request.changed.clone().map_or_else(|| git.changed_on_branch(Some(base)), Ok)?;
        Ok(Self { base, commits: commits.into_iter().flatten().collect(), files })
    }
}

/// A memory, and the commit since which nobody has confirmed it.
struct Unconfirmed {
    memory: Memory,
    record: Record,
    since: Option<String>,
}

impl Inspector<'_> {
    /// `request.since` is a commit's id. Without `is_wanted`, all memories are.
    pub(super) fn add_memories(
        &self,
        recheck: &mut Recheck,
        request: &RecheckRequest,
        changes: &Changes,
        embeddings: &mut Embeddings,
        is_wanted: Option<&dyn Fn(&str) -> bool>,
    ) -> Result<()> {
        let (judge, tree) = (self.judge, &self.tracker.tree);
        let change =
            request.since.as_deref().map(|it| OneChange::since(it, tree.checkout, request));
        let change = change.transpose()?;
        // A note that is both a file and a memory is asked about once, in its file.
        let in_files: HashSet<_> = recheck
            .items
            .iter()
            .filter_map(|it| Some((it.path.clone()?, it.text.clone())))
            .collect();
        let of_base = change.as_ref().map(|it| (judge.snapshots_of(it.base), it.base));
        let base = of_base.as_ref().and_then(|(snapshots, base)| snapshots.at(self.tracker, base));
        let stretches = base.map(|then| changes.all(then)).unwrap_or_default();
        let by_meaning = ByMeaning::find(self, embeddings, &stretches)?;
        recheck.warnings.extend(by_meaning.warning.clone());
        let mut ids = self.reader.select_all(&self.in_force(None)?)?;
        ids.retain(|id| is_wanted.is_none_or(|is_wanted| is_wanted(id.as_str())));
        if let Some(files) = request.changed.as_ref().filter(|_| ids.len() > FEW_MEMORIES) {
            let close = self.close_to(files, &stretches)?;
            ids.retain(|id| close.contains(id) || by_meaning.lead(id).is_some());
        }
        let progress = self.progress(Task::Leads, ids.len());
        // One bar runs through all the batches.
        let quiet = Inspector { reporter: None, ..*self };
        for ids in ids.chunks(BATCH).take_while(|_| !tree.is_late()) {
            let batch = self.unconfirmed(quiet.memories(ids)?, change.as_ref())?;
            let commits: Vec<_> = batch.iter().filter_map(|it| it.since.clone()).unique().collect();
            let snapshots = match &commits[..] {
                [only] => judge.snapshots_of(only),
                _ => Snapshots::read(tree, commits).into(),
            };
            let found = parallel::map(&batch, |it| {
                it.questions(judge, changes, &snapshots, change.as_ref(), &by_meaning)
            });
            for (Unconfirmed { memory, .. }, mut questions) in batch.iter().zip(found) {
                let source = memory.provenance.source.clone().unwrap_or_default();
                questions.retain(|it| !in_files.contains(&(source.clone(), on_one_line(&it.text))));
                recheck.items.extend(questions);
            }
            for _ in ids {
                progress();
            }
            changes.forget_if_large();
        }
        Ok(())
    }

    /// The memories that rest on these files, and those that have most of each stretch's words.
    fn close_to(&self, files: &[String], stretches: &[Lead]) -> Result<HashSet<MemoryId>> {
        let mut ids = HashSet::from_iter(self.reader.resting_on(files)?);
        ids.extend(self.about_files(files)?.into_iter().map(|it| it.memory.id));
        let all = self.in_force(None)?;
        let queries = stretches.iter().filter_map(|it| Query::parse(&it.in_words()).ok());
        for query in queries.take_while(|_| !self.tracker.tree.is_late()) {
            let matches = KeywordMatches::find(self.reader, &query, &all, MEMORIES_FOR_A_STRETCH)?;
            for key in matches.best.into_iter().take(MEMORIES_FOR_A_STRETCH) {
                ids.extend(self.reader.id_of(key)?);
            }
        }
        Ok(ids)
    }

    fn unconfirmed(
        &self,
        memories: Vec<Memory>,
        change: Option<&OneChange>,
    ) -> Result<Vec<Unconfirmed>> {
        let mut all = Vec::new();
        for memory in memories {
            let is_to_go = !memory.corrections.is_empty()
                || memory.agent_proposal.as_ref().is_some_and(|it| it.action == Remedy::Retire);
            if memory.status != Status::Active || memory.exempt || is_to_go {
                continue;
            }
            let record = self.record(&memory.id)?;
            let own = last_confirmed(&self.tracker.tree, &memory, &record);
            let since = match change {
                Some(change) => {
                    own.filter(|it| change.commits.contains(it)).or(Some(change.base.to_owned()))
                }
                None => own,
            };
            all.push(Unconfirmed { memory, record, since });
        }
        Ok(all)
    }
}

/// The commit whose code its author, or the last person to vouch for it, saw.
fn last_confirmed(tree: &Tree, memory: &Memory, record: &Record) -> Option<String> {
    let broken = memory.citations.iter().filter(|citation| citation.state.is_broken());
    let pins = broken.filter_map(|citation| record.citation(&citation.id)?.pins.last());
    let of_pins = pins.map(|pin| (&pin.commit, &pin.path, &pin.file_digest));
    let grounds = record.grounds.last().into_iter().flatten().rev();
    let of_grounds = grounds.map(|ground| (&ground.commit, &ground.path, &ground.file_digest));
    let seen: Vec<_> = of_pins.chain(of_grounds).collect();
    let mut commits = seen.iter().filter_map(|(commit, ..)| commit.as_deref());
    let Some(commit) = commits.find(|commit| tree.history.has_commit(commit)) else {
        return tree.history.commit_before(memory.vouched_at).map(String::from);
    };
    // It may have been written on work that was committed only afterwards.
    let digest_at = |commit: &str, path: &str| {
        tree.look_at(commit, path).file().map(|it| it.digest().to_owned())
    };
    let mut own = seen.iter().filter(|it| it.0.as_deref() == Some(commit) && it.2.is_some());
    let landed = own.find(|(_, path, digest)| **digest != digest_at(commit, path)).and_then(
        |(_, path, _)| {
            let before = digest_at(commit, path);
            tree.history.first_bad(Some(commit), &[path], &|other| digest_at(other, path) == before)
        },
    );
    let commit = landed.map_or_else(|| commit.to_owned(), |it| it.id);
    // Vouching records no new grounds while the old ones are intact.
    let by_people = memory.validations.iter().filter(|it| it.by.client.is_none());
    let vouched = by_people.map(|it| it.at).max().filter(|_| !memory.has_broken_citation());
    let later = vouched.and_then(|at| tree.history.last_between(&commit, at));
    Some(later.map_or(commit.clone(), String::from))
}

fn anchor_of(citation: &Citation) -> Anchor {
    Anchor::cited(&citation.path, citation.span().map(|span| span.indices()), citation.state)
}

impl Unconfirmed {
    fn questions(
        &self,
        judge: &Judge,
        changes: &Changes,
        snapshots: &Snapshots,
        change: Option<&OneChange>,
        by_meaning: &ByMeaning,
    ) -> Vec<Question> {
        let Self { memory, record, since } = self;
        let tree = &judge.tracker.tree;
        if tree.is_late() {
            return Vec::new();
        }
        let then = since.as_ref().and_then(|commit| snapshots.at(&judge.tracker, commit));
        let is_in_view = |sign: &&Sign| {
            sign.is_about_code()
                && change.is_none_or(|it| {
                    sign.is_in_any(&it.files)
                        && sign.commit.iter().all(|id| it.commits.contains(id))
                })
        };
        let signs: Vec<_> = memory.signs.iter().filter(is_in_view).collect();
        let all = assertions(&memory.statement, record.content.folder());
        let is_short = memory.statement.chars().count() <= MAX_NOTE_CHARS;
        let whole = Assertion::whole(&all).filter(|_| is_short);
        let masked = secrets::mask(&memory.statement);
        let lines: Vec<_> = masked.lines().collect();
        let pinned = record.last_pins().map(|pin| (&pin.path, &pin.file_digest));
        let grounds = record.grounds.last().map_or(&[][..], |it| it);
        let seen = pinned.chain(grounds.iter().map(|it| (&it.path, &it.file_digest)));
        let as_seen: HashSet<_> = seen
            .filter(|(path, digest)| digest.is_some() && **digest == tree.digest_of(path))
            .map(|(path, _)| path)
            .collect();
        let lines_of_code = grounds.iter().filter(|ground| !ground.is_home);
        let placed: Vec<_> = lines_of_code.map(|ground| (ground, OnceCell::new())).collect();
        let near =
            placed.iter().map(|(it, _)| &it.path).chain(memory.citations.iter().map(|it| &it.path));
        let near: HashSet<_> = near
            .unique()
            .filter(|path| {
                then.is_some_and(|then| changes.may_be_near(then, path, &memory.statement))
            })
            .collect();
        let question = |assertion: &Assertion| {
            let is_own = |sign: &&&Sign| match &sign.claim {
                Some(claim) if whole.is_none() => claim.bytes == assertion.sentence.bytes,
                _ => whole.is_some() || all.first().is_some_and(|it| it.lines == assertion.lines),
            };
            let signs = signs.iter().filter(is_own).map(|sign| (*sign).clone());
            let signs: Vec<_> =
                signs.map(|it| it.for_a_report(|path| tree.filters.apply_to(path))).collect();
            let anchors_in = |is_wanted: &dyn Fn(&String) -> bool| {
                let cited = self.cited_by(assertion, whole.is_some());
                let cited = cited.filter(|it| it.state.is_broken() || is_wanted(&it.path));
                let own = placed.iter().filter(|(ground, _)| {
                    is_wanted(&ground.path) && ground.states.iter().any(|it| assertion.states(it))
                });
                let own = own.sorted_by_key(|(ground, _)| &ground.path).map(|(ground, line)| {
                    let line = *line.get_or_init(|| judge.line_of(&all, ground));
                    Anchor::new(&ground.path, line.map(|line| line..line + 1))
                });
                cited.map(anchor_of).chain(own).chain(Anchor::of_signs(&signs)).collect::<Vec<_>>()
            };
            let anchors = anchors_in(&|path| near.contains(path));
            let is_unknown = memory.outlook == Outlook::Unknown && whole.is_some();
            let mut leads = then
                .map(|then| changes.leads_of_memory(then, assertion, &anchors, is_unknown))
                .unwrap_or_default();
            if whole.is_some() && since.as_deref() == change.map(|it| it.base) && leads.is_empty() {
                leads.extend(by_meaning.lead(&memory.id));
            }
            leads.retain(|lead| !as_seen.contains(&lead.difference.new.path));
            let is_stale = change.is_none() && anchors.iter().any(|anchor| anchor.is_broken);
            (is_stale || !signs.is_empty() || !leads.is_empty()).then(|| Question {
                context: whole.is_none().then(|| shown(&assertion.context(&lines))),
                anchors: anchors_in(&|_| true),
                signs: signs.clone(),
                leads,
                ..Question::of_memory(
                    memory,
                    if whole.is_some() {
                        &memory.statement
                    } else {
                        &memory.statement[assertion.sentence.bytes.clone()]
                    },
                )
            })
        };
        let units = whole.as_ref().map_or(&all[..], std::slice::from_ref);
        let questions: Vec<_> = units.iter().filter_map(question).collect();
        let is_in_question = !signs.is_empty() || change.is_none() && memory.has_broken_citation();
        if questions.is_empty() && is_in_question {
            vec![self.as_a_whole(&signs, tree)]
        } else {
            questions
        }
    }

    /// For a memory whose cited code has changed, where none of its sentences is known to rest on that.
    fn as_a_whole(&self, signs: &[&Sign], tree: &Tree) -> Question {
        let memory = &self.memory;
        let signs =
            signs.iter().map(|it| (*it).clone().for_a_report(|path| tree.filters.apply_to(path)));
        Question {
            signs: signs.collect(),
            anchors: memory.citations.iter().map(anchor_of).collect(),
            ..Question::of_memory(memory, &format!("{:.MAX_NOTE_CHARS$}", memory.statement))
        }
    }

    fn cited_by(&self, assertion: &Assertion, is_whole: bool) -> impl Iterator<Item = &Citation> {
        self.memory.citations.iter().filter(move |citation| {
            is_whole || citation.mention.as_ref().is_some_and(|it| assertion.written.contains(it))
        })
    }
}
