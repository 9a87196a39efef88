//! Approving, sharing, rejecting, archiving and unarchiving.

use super::gate::whole_state;
use super::transaction::Transaction;
use crate::domain::content::{Content, tidy_note};
use crate::domain::error::{Error, Result};
use crate::domain::event::{Change, Event, Step};
use crate::domain::id::MemoryId;
use crate::domain::lifecycle::Action;
use crate::domain::record::Record;
use crate::domain::time::Timestamp;
use crate::domain::vocabulary::{Evidence, LinkType, Status};
use crate::engmem::Engmem;
use crate::engmem::read::Memory;

impl Engmem {
    /// Makes drafts active, and shares those that are not private. Soft evidence becomes the
    /// approver's direct statement, and a draft that was to supersede a memory does so now.
    /// For an active memory, it carries out what an agent has proposed.
    ///
    /// It takes the memories as the person saw them, and refuses if one has been reworded since.
    pub fn approve(&mut self, seen: &[Memory], now: Timestamp) -> Result<Vec<Memory>> {
        let mut operation = self.operation(now);
        let (proposed, drafts): (Vec<_>, Vec<_>) =
            seen.iter().partition(|memory| memory.agent_proposal.is_some());
        let acceptances = proposed.into_iter().map(|memory| operation.prepare_acceptance(memory));
        let acceptances = acceptances.collect::<Result<Vec<_>>>()?;
        operation.commit(|tx| {
            acceptances.iter().try_for_each(|acceptance| tx.accept(acceptance).map(drop))?;
            drafts.iter().try_for_each(|memory| tx.approve(&memory.id, Some(&memory.revision)))
        })?;
        self.inspect(now, |inspector| {
            seen.iter().map(|memory| inspector.memory(&memory.id)).collect()
        })
    }

    /// Turns drafts down. They are kept, and never shared. For an active memory, it turns down
    /// what an agent has proposed.
    pub fn reject(
        &mut self,
        ids: &[impl AsRef<str>],
        note: Option<&str>,
        now: Timestamp,
    ) -> Result<Vec<Memory>> {
        self.change_each(ids, now, |tx, id| {
            if tx.close_proposal(id, note.or(Some("declined")))? {
                Ok(())
            } else {
                tx.take_step(id, Action::Reject, note)
            }
        })
    }

    /// Makes rejected memories drafts again. For an active memory, it brings back the agent's
    /// proposal, if turning that down was the last thing done to it.
    #[doc(hidden)]
    pub fn undo_reject(
        &mut self,
        ids: &[impl AsRef<str>],
        note: Option<&str>,
        now: Timestamp,
    ) -> Result<Vec<Memory>> {
        let is_refusal = |it: &&Event| matches!(it.change(), Some(Change::ProposalClosed { .. }));
        self.change_each(ids, now, |tx, id| {
            match tx.history(id)?.applied().last().filter(is_refusal) {
                Some(refusal) => tx.withdraw(std::slice::from_ref(refusal)),
                None => tx.take_step(id, Action::Reopen, note),
            }
        })
    }

    /// Puts active memories away: they are no longer found.
    pub fn archive(
        &mut self,
        ids: &[impl AsRef<str>],
        note: Option<&str>,
        now: Timestamp,
    ) -> Result<Vec<Memory>> {
        self.change_each(ids, now, |tx, id| tx.take_step(id, Action::Archive, note))
    }

    /// Makes archived memories active again.
    pub fn unarchive(
        &mut self,
        ids: &[impl AsRef<str>],
        note: Option<&str>,
        now: Timestamp,
    ) -> Result<Vec<Memory>> {
        self.change_each(ids, now, |tx, id| tx.take_step(id, Action::Unarchive, note))
    }
}

impl Transaction<'_> {
    /// A step that only sets the status.
    pub fn take_step(&self, id: &MemoryId, action: Action, note: Option<&str>) -> Result<()> {
        let note = tidy_note(note)?;
        let (status, change): (_, fn(Step) -> Change) = match action {
            Action::Reject => (Status::Rejected, Change::Rejected),
            Action::Reopen => (Status::Draft, Change::Restored),
            Action::Archive => (Status::Archived, Change::Archived),
            _ => (Status::Active, Change::Unarchived),
        };
        let step = |record: &Record| {
            if !(action == Action::Archive && self.has_lost_successor(record)?) {
                action.check(record)?;
            }
            let mut content = Content { status, ..record.content.clone() };
            content.demote_if_soft();
            Ok(vec![change(Step { note, ..record.step_towards(&content) })])
        };
        self.revise(id, step).map(drop)
    }

    fn why_rejected(&self, record: &Record) -> Result<Option<String>> {
        if record.content.status != Status::Rejected {
            return Ok(None);
        }
        let history = self.history(&record.id)?;
        let mut changes = history.changes().rev();
        Ok(changes
            .find_map(|change| if let Change::Rejected(step) = change { step.note } else { None }))
    }

    /// With a `revision`, it refuses any other words.
    pub fn approve(&self, id: &MemoryId, revision: Option<&str>) -> Result<()> {
        let mut replaces: Vec<MemoryId> = Vec::new();
        self.revise(id, |record| {
            if let Some(why) = self.why_rejected(record)? {
                return Err(Error::invalid(format!(
                    "cannot approve {id:.12}: it was rejected ({why})"
                ))
                .with_hint("if it is right all the same, `engmem reject --undo` reopens it"));
            }
            Action::Approve.check(record)?;
            revision.iter().try_for_each(|read| record.expect_revision(read))?;
            let mut content = Content { status: Status::Active, ..record.content.clone() };
            if !content.evidence.is_hard() {
                (content.evidence, content.source) =
                    (Evidence::DirectStatement, Some(self.author.actor.name.clone()));
            }
            for link in record.links.iter().filter(|link| link.link_type == LinkType::Supersedes) {
                let old = &link.target;
                match self.record(old)?.map(|old| old.content.status) {
                    Some(Status::Active) => replaces.push(old.clone()),
                    Some(Status::Superseded) if record.created_by.client.is_some() => {
                        let id = self.short_id(id)?;
                        return Err(Error::invalid(format!(
                            "{id} corrects {old:.12}, which has been replaced already"
                        ))
                        .with_hint(format!(
                            "reject it, or `engmem unlink {id} {old:.12}` to approve it on its own"
                        )));
                    }
                    _ => {}
                }
            }
            Ok(vec![Change::Approved(whole_state(record, &content))])
        })?;
        replaces.iter().try_for_each(|old| self.supersede(old, id, None, None))
    }
}
