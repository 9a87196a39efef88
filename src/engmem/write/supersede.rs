//! Replacing one memory by another, and taking that back.

use super::transaction::Author;
use crate::domain::content::{Content, tidy_note};
use crate::domain::error::{Error, Result};
use crate::domain::event::{Change, Event, Link, Step};
use crate::domain::id::MemoryId;
use crate::domain::lifecycle::Action;
use crate::domain::record::Record;
use crate::domain::time::Timestamp;
use crate::domain::vocabulary::{LinkType, Status};
use crate::engmem::Engmem;
use crate::engmem::read::{Memory, gone};
use crate::store::Writer;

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
        let (author, note) = (self.author(now), tidy_note(note)?);
        let old = self.store.existing()?.write(|writer| {
            let old = writer.resolve(old)?;
            supersede(&author, writer, &old, &writer.resolve(new)?, at, note).map(|()| old)
        })?;
        self.inspect(now, |inspector| inspector.memory(&old))
    }

    /// Makes a superseded memory active again, and gives it and its successor their old intervals.
    #[doc(hidden)]
    pub fn undo_supersede(
        &mut self,
        old: &str,
        note: Option<&str>,
        now: Timestamp,
    ) -> Result<Memory> {
        let (author, note) = (self.author(now), tidy_note(note)?);
        let old = self.store.existing()?.write(|writer| {
            let old = writer.resolve(old)?;
            let overruled_by = overruled_by(writer, &old)?;
            restore(&author, writer, &old, note)?;
            // Taking back a ruling opens its contradiction again.
            let reopened = overruled_by
                .map(|target| Change::Linked(Link { link_type: LinkType::Contradicts, target }));
            author.revise(writer, &old, |_| Ok(Vec::from_iter(reopened))).map(|_| old)
        })?;
        self.inspect(now, |inspector| inspector.memory(&old))
    }
}

pub fn supersede(
    author: &Author,
    writer: &Writer,
    old: &MemoryId,
    new: &MemoryId,
    at: Option<Timestamp>,
    note: Option<String>,
) -> Result<()> {
    let at = close(author, writer, old, new, at, note)?;
    let old_start = writer.record(old)?.ok_or_else(|| gone(old))?.valid_from();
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
    author.revise(writer, new, open).map(drop)
}

/// Ends the old memory in favour of the new, whose own interval is left alone. Returns when.
pub fn close(
    author: &Author,
    writer: &Writer,
    old: &MemoryId,
    new: &MemoryId,
    at: Option<Timestamp>,
    note: Option<String>,
) -> Result<Timestamp> {
    let successor = writer.record(new)?.ok_or_else(|| gone(new))?;
    let refuse = |why: &str, hint: &str| {
        Err(Error::invalid(format!("{new:.12} cannot supersede {old:.12}: {why}")).with_hint(hint))
    };
    if old == new {
        return refuse("they are the same memory", "name two memories");
    } else if successor.content.status != Status::Active {
        return refuse(
            &format!("its status is {}", successor.content.status),
            "a successor must be active; approve or restore it first",
        );
    } else if successor.content.private && writer.history(old)?.is_shared() {
        return refuse(
            "it is private, so the team would be left with neither",
            "store a successor that is not private",
        );
    }
    let old_start = writer.record(old)?.ok_or_else(|| gone(old))?.valid_from();
    let own_start = successor
        .content
        .valid_from
        .filter(|&start| start >= old_start || successor.created_at == author.now);
    let at = at.or(own_start).unwrap_or(author.now);
    author.revise(writer, old, |record| {
        Action::Supersede.check(record)?;
        if at < record.valid_from() {
            return Err(Error::invalid(format!(
                "{old:.12} holds only from {}, so it cannot end before that",
                record.valid_from().day()
            ))
            .with_hint("give a later date, or set its own with `engmem edit --valid-from`"));
        }
        let valid_until = Some(record.content.valid_until.map_or(at, |until| until.min(at)));
        let content = Content { status: Status::Superseded, valid_until, ..record.content.clone() };
        Ok(vec![Change::Superseded(Step {
            other: Some(new.clone()),
            note,
            ..record.step_towards(&content)
        })])
    })?;
    let link = Link { link_type: LinkType::Supersedes, target: old.clone() };
    author
        .revise(writer, new, |record| {
            Ok(Vec::from_iter((!record.links.contains(&link)).then_some(Change::Linked(link))))
        })
        .map(|_| at)
}

pub fn restore(
    author: &Author,
    writer: &Writer,
    old: &MemoryId,
    note: Option<String>,
) -> Result<()> {
    let last_step = |id: &MemoryId, pick: &dyn Fn(Change) -> Option<Step>| -> Result<Step> {
        Ok(writer
            .history(id)?
            .applied()
            .iter()
            .rev()
            .filter_map(Event::change)
            .find_map(pick)
            .unwrap_or_default())
    };
    let closing = last_step(old, &|change| {
        if let Change::Superseded(step) = change { Some(step) } else { None }
    })?;
    author.revise(writer, old, |record| {
        Action::Restore.check(record)?;
        let mut content = Content { status: Status::Active, ..closing.undone(&record.content) };
        content.demote_if_soft();
        Ok(vec![Change::Restored(Step { note, ..record.step_towards(&content) })])
    })?;
    for (_, successor) in
        writer.links_to(old)?.iter().filter(|(link_type, _)| *link_type == LinkType::Supersedes)
    {
        let opening = last_step(successor, &|change| match change {
            Change::Succeeded(step) if step.other.as_ref() == Some(old) => Some(step),
            _ => None,
        })?;
        author.revise(writer, successor, |record| {
            let unlink =
                Change::Unlinked(Link { link_type: LinkType::Supersedes, target: old.clone() });
            Ok([unlink]
                .into_iter()
                .chain(
                    record
                        .edit_towards(&opening.undone(&record.content), &record.tags)
                        .into_change(),
                )
                .collect())
        })?;
    }
    Ok(())
}

/// The memory that this one lost a conflict to, if that is why it is superseded.
fn overruled_by(writer: &Writer, id: &MemoryId) -> Result<Option<MemoryId>> {
    let changes: Vec<Change> =
        writer.history(id)?.applied().iter().filter_map(Event::change).collect();
    Ok(changes.windows(2).rfind(|pair| matches!(pair[1], Change::Superseded(_))).and_then(|pair| {
        match pair {
            [Change::Resolved(ruling), Change::Superseded(step)] if ruling.other == step.other => {
                step.other.clone()
            }
            _ => None,
        }
    }))
}
