//! A reviewer's decisions, each bound to the memory and the code that they saw.

use serde::Serialize;

use super::claims;
use super::seen::Seen;
use crate::domain::content::{tidy, tidy_note};
use crate::domain::error::{Error, Result};
use crate::domain::id::MemoryId;
use crate::domain::lifecycle::Action;
use crate::domain::receipt::Receipt;
use crate::domain::time::Timestamp;
use crate::domain::vocabulary::{Choice, CitationState, Status};
use crate::engmem::Engmem;
use crate::engmem::check::CheckedClaim;
use crate::engmem::mend::{Branch, Mending};
use crate::engmem::read::Memory;
use crate::engmem::write::{
    MemoryEdit, NewMemory, Operation, PreparedEdit, Rewrite, Transaction, Vouching,
};

/// A decision, with what it needs.
#[derive(Clone, Debug)]
pub struct Answer {
    /// What to do.
    pub choice: Choice,
    /// The new statement, to edit or supersede; the id of the memory or the rival edit to keep.
    pub text: String,
    /// Why. Settling a conflict needs it.
    pub note: Option<String>,
    /// What to amend.
    pub amendment: Amendment,
}

/// Changes to a memory other than its words.
#[derive(Clone, Debug, Default)]
pub struct Amendment {
    /// Its fields, its tags and the code to cite too.
    pub edit: MemoryEdit,
    /// The ids of the citations to drop.
    pub uncite: Vec<String>,
    /// Whether a private memory is to become the team's.
    pub share: bool,
}

impl Answer {
    /// With no text and no note.
    pub fn new(choice: Choice) -> Self {
        Self { choice, text: String::new(), note: None, amendment: Amendment::default() }
    }
}

/// What came of a decision.
#[derive(Clone, Debug, Default, Serialize)]
pub struct Decided {
    /// The memories that it was about, as they are now; a successor comes last.
    pub memories: Vec<Memory>,
    /// The documents' claims that it was about, as they were.
    pub claims: Vec<CheckedClaim>,
    /// The files that it changed.
    pub files: Vec<String>,
    /// How many of a selection it does not apply to. They were left alone.
    pub passed_over: usize,
    /// What could not be done in full.
    pub warnings: Vec<String>,
    /// What takes it back. None if nothing changed.
    pub undo: Option<Receipt>,
}

impl Memory {
    /// What can be done with it by itself, the likeliest first. A conflict adds its own.
    #[doc(hidden)]
    pub fn choices(&self) -> Vec<Choice> {
        let (is_draft, is_active) = (self.status == Status::Draft, self.status == Status::Active);
        let is_stale = self.has_broken_citation();
        let choices = [
            (Choice::Accept, self.agent_proposal.is_some()),
            (Choice::Decline, self.agent_proposal.is_some()),
            (Choice::Approve, is_draft),
            (
                Choice::Fix,
                (is_active || is_draft) && self.takes_fixes() && self.correction().is_some(),
            ),
            (Choice::Validate, is_active && !is_stale),
            (Choice::Repin, (is_active || is_draft) && is_stale && self.can_be_repinned()),
            (Choice::Uncite, (is_active || is_draft) && is_stale && !self.can_be_repinned()),
            (Choice::EditAndApprove, is_draft),
            (Choice::Edit, is_active || is_draft),
            (Choice::Supersede, is_active),
            (Choice::Restore, self.status == Status::Superseded),
            (Choice::Archive, is_active || self.has_lost_successor),
            (Choice::Reject, is_draft),
            (Choice::Unarchive, self.status == Status::Archived),
            (Choice::Reopen, self.status == Status::Rejected),
        ];
        choices.into_iter().filter(|(_, applies)| *applies).map(|(choice, _)| choice).collect()
    }

    /// Whether it can be given this answer: one of its choices, or one that no menu lists.
    #[doc(hidden)]
    pub fn takes(&self, choice: Choice) -> bool {
        match choice {
            Choice::StillTrue => Status::LIVE.contains(&self.status),
            _ => choice == Choice::Amend || choice.is_ruling() || self.choices().contains(&choice),
        }
    }
}

/// The steps of a decision. They name the memories that it was about.
type Steps<'a> = Box<dyn FnOnce(&Transaction) -> Result<Vec<MemoryId>> + 'a>;

/// A decision whose slow work is done.
struct Prepared<'a> {
    seen: &'a [Seen],
    /// None if it writes no memory.
    steps: Option<Steps<'a>>,
    decided: Decided,
    rewrites: Vec<Rewrite>,
}

impl Engmem {
    /// Acts on memories and claims as the person saw them, in one transaction. It does nothing, and fails with
    /// [`Stale`](crate::ErrorKind::Stale), if one of them or its code has changed since.
    ///
    /// To settle a conflict, name both sides.
    #[doc(hidden)]
    pub fn decide(&mut self, seen: &[Seen], answer: &Answer, now: Timestamp) -> Result<Decided> {
        let (of_claims, of_memories): (Vec<_>, Vec<_>) =
            seen.iter().cloned().partition(|it| claims::path_of(it.id()).is_some());
        let claims = self.claims_as_seen(&of_claims)?;
        self.last_receipt = None;
        let branch = if answer.choice == Choice::Fix { self.own_branch()? } else { None };
        let mut operation = self.operation(now);
        let mut prepared = Prepared::new(&mut operation, &of_memories, claims, answer, branch)?;
        let rewrites = std::mem::take(&mut prepared.rewrites);
        let (ids, mut decided) = prepared.commit(operation)?;
        let (files, failures) = self.rewrite(rewrites);
        if let Some(failure) = failures.first().filter(|_| ids.is_empty() && files.is_empty()) {
            return Err(failure.clone());
        }
        if answer.choice.is_vouching() {
            self.overrule(&decided.claims)?;
        }
        decided.warnings.extend(failures.iter().map(Error::to_string));
        Ok(Decided {
            undo: self.last_receipt.take(),
            memories: self.inspect(now, |inspector| inspector.memories(&ids))?,
            files,
            ..decided
        })
    }
}

impl<'a> Prepared<'a> {
    fn new(
        operation: &mut Operation,
        seen: &'a [Seen],
        claims: Vec<CheckedClaim>,
        answer: &'a Answer,
        branch: Option<Branch>,
    ) -> Result<Self> {
        let mut memories = operation.inspect(|inspector| inspector.as_seen(seen))?;
        let (choice, mut mending, tree) =
            (answer.choice, Mending::default(), &operation.judge.tracker.tree);
        if choice == Choice::Fix {
            seen.iter().zip(&memories).try_for_each(|(seen, it)| seen.expect_correction(it))?;
        }
        // A memory's new words reach its file by themselves.
        let is_of_claims = memories.is_empty() || choice != Choice::Edit;
        // The claims of a note's own file are part of its item.
        let sources: Vec<_> = memories.iter().flat_map(|it| it.provenance.source.clone()).collect();
        let items = |claims: &[CheckedClaim]| {
            claims.iter().filter(|claim| is_of_claims && !sources.contains(&claim.path)).count()
        };
        let selected = seen.len() + items(&claims);
        let claims = if is_of_claims {
            claims::decide(&mut mending, tree, claims, choice, &answer.text)?
        } else {
            Vec::new()
        };
        memories.retain(|memory| memory.takes(choice));
        for memory in &memories {
            match (choice, memory.correction()) {
                (Choice::Fix, Some(text)) => mending.set_statement(tree, memory, text, true)?,
                (Choice::Edit | Choice::EditAndApprove, _) if memory.has_signs_in_code() => {
                    mending.follow_rewording(tree, memory, &tidy(&answer.text));
                }
                _ => {}
            }
        }
        let passed_over = selected - memories.len() - items(&claims);
        let mut decided = Decided { passed_over, claims, ..Decided::default() };
        let own = (!memories.is_empty() || decided.claims.is_empty())
            .then(|| steps(operation, memories, answer, &mut decided))
            .transpose()?;
        operation.inspect(|inspector| mending.carry_to_notes(inspector))?;
        let edits = mending.prepare(operation, branch.as_ref())?;
        decided.warnings.extend(edits.iter().find_map(PreparedEdit::warning));
        decided.warnings.extend(mending.left.iter().map(Error::to_string));
        let steps = (own.is_some() || !edits.is_empty()).then(|| -> Steps {
            Box::new(move |tx| {
                edits.iter().try_for_each(|edit| tx.edit(edit).map(drop))?;
                own.map_or(Ok(Vec::new()), |own| own(tx))
            })
        });
        Ok(Self { seen, steps, decided, rewrites: mending.rewrites() })
    }

    fn commit(self, operation: Operation) -> Result<(Vec<MemoryId>, Decided)> {
        let Some(steps) = self.steps else { return Ok((Vec::new(), self.decided)) };
        operation.commit(|tx| {
            // Another writer may have come between the first look and the lock.
            tx.inspector.as_seen(self.seen)?;
            Ok((steps(tx)?, self.decided))
        })
    }
}

/// What a choice does to the memories that take it.
fn steps<'a>(
    operation: &mut Operation,
    memories: Vec<Memory>,
    answer: &'a Answer,
    decided: &mut Decided,
) -> Result<Steps<'a>> {
    let (choice, note) = (answer.choice, answer.note.as_deref());
    let ids: Vec<_> = memories.iter().map(|memory| memory.id.clone()).collect();
    let step = |action| each(ids.clone(), move |tx, id| tx.take_step(id, action, note));
    Ok(match (choice, &memories[..]) {
        // The mending has their edits.
        (Choice::Fix, [_, ..]) => each(ids, |_, _| Ok(())),
        (Choice::Approve, [_, ..]) => each(ids, |tx, id| tx.approve(id, None)),
        (Choice::Accept, [_, ..]) => {
            let all = memories.iter().map(|memory| operation.prepare_acceptance(memory));
            let all = all.collect::<Result<Vec<_>>>()?;
            decided.warnings.extend(all.iter().find_map(|acceptance| acceptance.warning()));
            Box::new(move |tx: &Transaction| all.iter().map(|it| tx.accept(it)).collect())
        }
        (Choice::Decline, [_, ..]) => {
            each(ids, move |tx, id| tx.close_proposal(id, note.or(Some("declined"))).map(drop))
        }
        (Choice::Reject, [_, ..]) => step(Action::Reject),
        (Choice::Archive, [_, ..]) => step(Action::Archive),
        (Choice::Unarchive, [_, ..]) => step(Action::Unarchive),
        (Choice::Reopen, [_, ..]) => step(Action::Reopen),
        (Choice::Restore, [_, ..]) => {
            each(ids, move |tx, id| tx.undo_supersede(id, tidy_note(note)?))
        }
        (Choice::Amend, [memory]) => {
            let Amendment { edit, uncite, share } = &answer.amendment;
            let edit = operation.prepare_edit(memory.id.as_str(), edit.clone())?;
            each(ids, move |tx, id| {
                uncite.iter().try_for_each(|citation| tx.uncite(id, citation))?;
                tx.edit(&edit)?;
                if *share { tx.share(id) } else { Ok(()) }
            })
        }
        (_, [_, ..]) if choice.is_vouching() => vouch(operation, memories, answer)?,
        (Choice::Edit | Choice::EditAndApprove, [memory]) => {
            reword(operation, memory, answer, &mut decided.warnings)?
        }
        (Choice::Supersede, [first, rest @ ..]) => {
            let new = successor(first, rest, &answer.text, operation.author.now)?;
            let (new, note) = (operation.prepare_memory(&new)?, tidy_note(note)?);
            decided.warnings.extend(new.vectors.warning());
            Box::new(move |tx: &Transaction| {
                let new = tx.store(&new)?;
                ids.iter()
                    .skip(1)
                    .try_for_each(|old| tx.supersede(old, &new, None, note.clone()))?;
                Ok([ids, vec![new]].concat())
            })
        }
        (Choice::Keep | Choice::KeepBoth, [one, other]) => settle(one, other, answer),
        (Choice::KeepEdit, [_]) => {
            each(ids, move |tx, id| tx.keep_edit(id, &answer.text, note.unwrap_or_default()))
        }
        _ => {
            return Err(Error::invalid(format!("{choice} does not apply to what was selected"))
                .with_hint("select other memories, or choose something else"));
        }
    })
}

fn each<'a>(
    ids: Vec<MemoryId>,
    step: impl Fn(&Transaction, &MemoryId) -> Result<()> + 'a,
) -> Steps<'a> {
    Box::new(move |tx| ids.iter().try_for_each(|id| step(tx, id)).map(|()| ids))
}

fn vouch(
    operation: &mut Operation,
    memories: Vec<Memory>,
    answer: &Answer,
) -> Result<Steps<'static>> {
    let repin = answer.choice != Choice::Validate;
    let vouching = Vouching { note: answer.note.clone(), repin, ..Vouching::default() };
    let (mut lost, mut validations) = (Vec::new(), Vec::new());
    for mut memory in memories {
        let drops = matches!(answer.choice, Choice::Uncite | Choice::StillTrue) && !memory.exempt;
        let gone = memory
            .citations
            .extract_if(.., |citation| drops && citation.state == CitationState::Missing);
        lost.extend(gone.map(|citation| (memory.id.clone(), citation.id)));
        validations
            .push(operation.inspect(|inspector| inspector.prepare_validation(&memory, &vouching))?);
    }
    Ok(Box::new(move |tx| {
        lost.iter().try_for_each(|(id, citation)| tx.uncite(id, citation))?;
        validations.iter().map(|validation| tx.validate(validation)).collect()
    }))
}

fn reword(
    operation: &mut Operation,
    memory: &Memory,
    answer: &Answer,
    warnings: &mut Vec<String>,
) -> Result<Steps<'static>> {
    let (is_reworded, approves) =
        (tidy(&answer.text) != memory.statement, answer.choice == Choice::EditAndApprove);
    let edit = MemoryEdit {
        // The diff was in view, so new words are about the new code.
        repin: is_reworded && memory.can_be_repinned(),
        statement: Some(answer.text.clone()),
        ..MemoryEdit::default()
    };
    let edit = operation.prepare_edit(memory.id.as_str(), edit)?;
    warnings.extend(edit.warning());
    if !is_reworded && !approves && memory.rival_edits.is_empty() {
        warnings.push("the words are the same, so nothing was changed".into());
    }
    Ok(each(vec![memory.id.clone()], move |tx, id| {
        tx.edit(&edit)?;
        if approves { tx.approve(id, None) } else { Ok(()) }
    }))
}

/// One new statement to take the place of them all, with all their tags and code, the highest
/// severity and the earliest expiry.
fn successor(
    first: &Memory,
    rest: &[Memory],
    statement: &str,
    now: Timestamp,
) -> Result<NewMemory> {
    let mut new = NewMemory::in_place_of(first, statement);
    for memory in rest {
        let NewMemory { tags, citations, private, details, .. } =
            NewMemory::in_place_of(memory, "");
        if (private, &details.scope) != (new.private, &new.details.scope) || memory.valid_from > now
        {
            let (one, other) = (&first.short_id, &memory.short_id);
            return Err(Error::invalid(format!(
                "{one} and {other} differ in scope, privacy or when they hold"
            ))
            .with_hint("supersede each by itself"));
        }
        new.tags.extend(tags);
        new.citations.extend(citations);
        new.details.severity = new.details.severity.max(details.severity);
        let limits = [new.details.max_age_days, details.max_age_days];
        new.details.max_age_days = Some(limits.into_iter().flatten().flatten().min());
    }
    Ok(new)
}

fn settle<'a>(one: &Memory, other: &Memory, answer: &'a Answer) -> Steps<'a> {
    let mut sides = [one, other];
    sides.sort_by_key(|side| side.id.as_str() != answer.text);
    let ([kept, other], is_draft) =
        (sides.map(|side| side.id.clone()), sides[0].status == Status::Draft);
    Box::new(move |tx| {
        let keep = (answer.choice == Choice::Keep).then_some(kept.as_str());
        // Only an active memory can take another's place, and choosing a draft approves of it.
        if keep.is_some() && is_draft {
            tx.approve(&kept, None)?;
        }
        let reason = answer.note.as_deref().unwrap_or_default();
        tx.settle(kept.as_str(), other.as_str(), keep, reason).map(Vec::from)
    })
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::domain::error::ErrorKind;
    use crate::engmem::{ModelChoice, Options};

    #[test]
    fn no_decision_survives_a_write_between_its_first_look_and_its_lock() {
        let (folder, now) = (tempfile::tempdir().unwrap(), "2026-01-01".parse().unwrap());
        let options = Options { model: ModelChoice::Off, ..Options::new(folder.path()) };
        let [mut ours, mut theirs] = [(); 2].map(|()| Engmem::open(options.clone()).unwrap());
        for (choice, draft, count) in [
            (Choice::Approve, true, 1),
            (Choice::Reject, true, 1),
            (Choice::EditAndApprove, true, 1),
            (Choice::Edit, false, 1),
            (Choice::Validate, false, 1),
            (Choice::Archive, false, 2),
            (Choice::Supersede, false, 2),
            (Choice::Keep, false, 2),
        ] {
            let seen: Vec<_> = (0..count)
                .map(|number| {
                    let new =
                        NewMemory { draft, ..NewMemory::new(format!("To {choice} {number}.")) };
                    ours.store(&new, now).unwrap().memory.seen()
                })
                .collect();
            let answer = Answer {
                text: "New words.".into(),
                note: Some("why".into()),
                ..Answer::new(choice)
            };
            let mut operation = ours.operation(now);
            let prepared = Prepared::new(&mut operation, &seen, Vec::new(), &answer, None).unwrap();
            let tagging = MemoryEdit { add_tags: vec!["late".into()], ..MemoryEdit::default() };
            theirs.edit(seen[count - 1].id(), &tagging, now).unwrap();
            let refusal = prepared.commit(operation).err().map(|error| error.kind());
            assert_eq!(refusal, Some(ErrorKind::Stale), "{choice}");
        }
    }
}
