//! Replacing one memory by another, and taking that back.

use super::transaction::Transaction;
use crate::domain::content::{Content, tidy_note};
use crate::domain::error::{Error, Result};
use crate::domain::event::{Change, Link, Step};
use crate::domain::id::MemoryId;
use crate::domain::lifecycle::Action;
use crate::domain::record::Record;
use crate::domain::time::Timestamp;
use crate::domain::vocabulary::{LinkType, Status};
use crate::engmem::Engmem;
use crate::engmem::read::Memory;

impl Engmem {
    /// Closes the old memory's interval and opens the new one's: at `at`, or else when the new one
    /// says that it holds from, or else now. Returns the old memory.
    pub fn supersede(
        &mut self,
        old: &str,
        new: &str,
        at: Option<Timestamp>,
        note: Option<&str>,
        now: Timestamp,
    ) -> Result<Memory> {
        self.change(now, |tx| {
            let old = tx.resolve(old)?;
            tx.supersede(&old, &tx.resolve(new)?, at, tidy_note(note)?).map(|()| old)
        })
    }

    /// Makes a superseded memory active again, and gives it and its successor their old intervals.
    #[doc(hidden)]
    pub fn undo_supersede(
        &mut self,
        old: &str,
        note: Option<&str>,
        now: Timestamp,
    ) -> Result<Memory> {
        self.change(now, |tx| {
            let old = tx.resolve(old)?;
            tx.undo_supersede(&old, tidy_note(note)?).map(|()| old)
        })
    }
}

impl Transaction<'_> {
    pub fn supersede(
        &self,
        old: &MemoryId,
        new: &MemoryId,
        at: Option<Timestamp>,
        note: Option<String>,
    ) -> Result<()> {
        let at = self.close(old, new, at, note)?;
        let old_start = self.inspector.record(old)?.valid_from();
        let open = |record: &Record| {
            // Going back to an older memory must not wipe out the time when it held before.
            if record.valid_from() < old_start {
                return Ok(Vec::new());
            }
            let content = Content { valid_from: Some(at), ..record.content.clone() };
            content.check_interval(record.created_at)?;
            Ok(vec![Change::Succeeded(Step {
                other: Some(old.clone()),
                ..record.step_towards(&content)
            })])
        };
        self.revise(new, open).map(drop)
    }

    /// Ends the old memory in favour of the new, whose own interval is left alone. Returns when.
    pub fn close(
        &self,
        old: &MemoryId,
        new: &MemoryId,
        at: Option<Timestamp>,
        note: Option<String>,
    ) -> Result<Timestamp> {
        let successor = self.inspector.record(new)?;
        let refuse = |why: &str, hint: &str| {
            Err(Error::invalid(format!("{new:.12} cannot supersede {old:.12}: {why}"))
                .with_hint(hint))
        };
        if old == new {
            return refuse("they are the same memory", "name two memories");
        } else if successor.content.status != Status::Active {
            return refuse(
                &format!("its status is {}", successor.content.status),
                "a successor must be active; approve or restore it first",
            );
        } else if successor.content.private && self.history(old)?.is_shared() {
            return refuse(
                "it is private, so the team would be left with neither",
                "store a successor that is not private",
            );
        }
        let old_start = self.inspector.record(old)?.valid_from();
        let own_start = successor
            .content
            .valid_from
            .filter(|&start| start >= old_start || successor.created_at == self.author.now);
        let at = at.or(own_start).unwrap_or(self.author.now);
        self.revise(old, |record| {
            Action::Supersede.check(record)?;
            if at < record.valid_from() {
                return Err(Error::invalid(format!(
                    "{old:.12} holds only from {}, so it cannot end before that",
                    record.valid_from().day()
                ))
                .with_hint("give a later date, or set its own with `engmem edit --valid-from`"));
            }
            let valid_until = Some(record.content.valid_until.map_or(at, |until| until.min(at)));
            let content =
                Content { status: Status::Superseded, valid_until, ..record.content.clone() };
            Ok(vec![Change::Superseded(Step {
                other: Some(new.clone()),
                note,
                ..record.step_towards(&content)
            })])
        })?;
        self.link(new, LinkType::Supersedes, old).map(|()| at)
    }

    /// Taking back a ruling opens its contradiction again.
    pub fn undo_supersede(&self, old: &MemoryId, note: Option<String>) -> Result<()> {
        let overruled_by =
            self.overruled_by(old)?.filter(|other| self.resolve(other.as_str()).is_ok());
        self.restore(old, note)?;
        overruled_by.iter().try_for_each(|other| self.link(old, LinkType::Contradicts, other))
    }

    pub fn restore(&self, old: &MemoryId, note: Option<String>) -> Result<()> {
        let last_step = |id: &MemoryId, pick: &dyn Fn(Change) -> Option<Step>| -> Result<Step> {
            Ok(self.history(id)?.changes().rev().find_map(pick).unwrap_or_default())
        };
        let closing = last_step(old, &|change| {
            if let Change::Superseded(step) = change { Some(step) } else { None }
        })?;
        self.revise(old, |record| {
            Action::Restore.check(record)?;
            let mut content = Content { status: Status::Active, ..closing.undone(&record.content) };
            content.demote_if_soft();
            Ok(vec![Change::Restored(Step { note, ..record.step_towards(&content) })])
        })?;
        for (_, successor) in
            self.links_to(old)?.iter().filter(|(link_type, _)| *link_type == LinkType::Supersedes)
        {
            let opening = last_step(successor, &|change| match change {
                Change::Succeeded(step) if step.other.as_ref() == Some(old) => Some(step),
                _ => None,
            })?;
            self.revise(successor, |record| {
                let unlink =
                    Change::Unlinked(Link { link_type: LinkType::Supersedes, target: old.clone() });
                let edit = record.edit_towards(&opening.undone(&record.content), &record.tags);
                Ok([unlink].into_iter().chain(edit.into_change()).collect())
            })?;
        }
        Ok(())
    }

    /// The memory that this one lost a conflict to, if that is why it is superseded.
    fn overruled_by(&self, id: &MemoryId) -> Result<Option<MemoryId>> {
        let changes: Vec<Change> = self.history(id)?.changes().collect();
        Ok(changes.windows(2).rfind(|pair| matches!(pair[1], Change::Superseded(_))).and_then(
            |pair| match pair {
                [Change::Resolved(ruling), Change::Superseded(step)]
                    if ruling.other == step.other =>
                {
                    step.other.clone()
                }
                _ => None,
            },
        ))
    }
}
