//! Approving, sharing, rejecting, archiving and unarchiving.

use super::supersede::supersede;
use super::transaction::Author;
use crate::domain::content::{Content, tidy_note};
use crate::domain::error::{Error, Result};
use crate::domain::event::{Change, Snapshot, Step};
use crate::domain::id::MemoryId;
use crate::domain::lifecycle::Action;
use crate::domain::record::Record;
use crate::domain::time::Timestamp;
use crate::domain::vocabulary::{Evidence, LinkType, Status};
use crate::engmem::Engmem;
use crate::engmem::read::Memory;
use crate::store::{Reader, Writer};

impl Engmem {
    /// Makes drafts active, and shares those that are not private. Soft evidence becomes the
    /// approver's direct statement, and a draft that was to supersede a memory does so now.
    ///
    /// It takes the memories as the person saw them, and refuses if one has been reworded since.
    pub fn approve(&mut self, seen: &[Memory], now: Timestamp) -> Result<Vec<Memory>> {
        let author = self.author(now);
        self.store
            .existing()?
            .write(|writer| seen.iter().try_for_each(|memory| approve(&author, writer, memory)))?;
        self.inspect(now, |inspector| {
            seen.iter().map(|memory| inspector.memory(&memory.id)).collect()
        })
    }

    /// Makes private memories the team's, as they are now. Their earlier wordings stay here, and a
    /// draft waits for its approval.
    #[doc(hidden)]
    pub fn share(&mut self, ids: &[impl AsRef<str>], now: Timestamp) -> Result<Vec<Memory>> {
        let author = self.author(now);
        let ids = self.store.existing()?.write(|writer| {
            let ids = writer.resolve_all(ids)?;
            for id in &ids {
                author.revise(writer, id, |record| {
                    let content = Content { private: false, ..record.content.clone() };
                    Ok(match record.content.private && content.is_for_sharing() {
                        true => vec![Change::Shared(whole_state(writer, record, &content)?)],
                        false => Vec::from_iter(
                            record.edit_towards(&content, &record.tags).into_change(),
                        ),
                    })
                })?;
            }
            Ok(ids)
        })?;
        self.inspect(now, |inspector| inspector.memories(&ids))
    }

    /// Turns drafts down. They are kept, and never shared.
    pub fn reject(
        &mut self,
        ids: &[impl AsRef<str>],
        note: Option<&str>,
        now: Timestamp,
    ) -> Result<Vec<Memory>> {
        self.step(ids, note, now, |record, note| step(record, Action::Reject, note))
    }

    /// Puts active memories away: they are no longer found.
    pub fn archive(
        &mut self,
        ids: &[impl AsRef<str>],
        note: Option<&str>,
        now: Timestamp,
    ) -> Result<Vec<Memory>> {
        self.step(ids, note, now, |record, note| step(record, Action::Archive, note))
    }

    /// Makes archived memories active again.
    pub fn unarchive(
        &mut self,
        ids: &[impl AsRef<str>],
        note: Option<&str>,
        now: Timestamp,
    ) -> Result<Vec<Memory>> {
        self.step(ids, note, now, |record, note| step(record, Action::Unarchive, note))
    }

    /// Either all take the step or none.
    fn step(
        &mut self,
        ids: &[impl AsRef<str>],
        note: Option<&str>,
        now: Timestamp,
        decide: impl Fn(&Record, Option<String>) -> Result<Change>,
    ) -> Result<Vec<Memory>> {
        let (author, note) = (self.author(now), tidy_note(note)?);
        let ids = self.store.existing()?.write(|writer| {
            let ids = writer.resolve_all(ids)?;
            for id in &ids {
                author.revise(writer, id, |record| Ok(vec![decide(record, note.clone())?]))?;
            }
            Ok(ids)
        })?;
        self.inspect(now, |inspector| inspector.memories(&ids))
    }
}

/// The change for a step that only sets the status.
pub fn step(record: &Record, action: Action, note: Option<String>) -> Result<Change> {
    action.check(record)?;
    let (status, change): (_, fn(Step) -> Change) = match action {
        Action::Reject => (Status::Rejected, Change::Rejected),
        Action::Archive => (Status::Archived, Change::Archived),
        _ => (Status::Active, Change::Unarchived),
    };
    let mut content = Content { status, ..record.content.clone() };
    content.demote_if_soft();
    Ok(change(Step { note, ..record.step_towards(&content) }))
}

fn approve(author: &Author, writer: &Writer, seen: &Memory) -> Result<()> {
    let mut replaces: Vec<MemoryId> = Vec::new();
    author.revise(writer, &seen.id, |record| {
        Action::Approve.check(record)?;
        record.expect_revision(&seen.revision)?;
        let mut content = Content { status: Status::Active, ..record.content.clone() };
        if !content.evidence.is_hard() {
            (content.evidence, content.source) =
                (Evidence::DirectStatement, Some(author.actor.name.clone()));
        }
        for link in &record.links {
            let target = writer.history(&link.target)?;
            let status = Record::of(&target).map(|target| target.content.status);
            let is_active = status == Some(Status::Active);
            if link.link_type == LinkType::Supersedes
                && status == Some(Status::Superseded)
                && record.created_by.client.is_some()
            {
                let (id, old) = (&seen.short_id, &link.target);
                return Err(Error::invalid(format!(
                    "{id} corrects {old:.12}, which has been replaced already"
                ))
                .with_hint(format!(
                    "reject it, or `engmem unlink {id} {old:.12}` to approve it on its own"
                )));
            }
            replaces.extend(
                (link.link_type == LinkType::Supersedes && is_active).then(|| link.target.clone()),
            );
        }
        Ok(vec![Change::Approved(whole_state(writer, record, &content)?)])
    })?;
    replaces.iter().try_for_each(|old| supersede(author, writer, old, &seen.id, None, None))
}

/// The team sees nothing of a draft's or a private memory's past, so one event says all there is.
pub fn whole_state(reader: &Reader, record: &Record, content: &Content) -> Result<Snapshot> {
    let mut links = Vec::new();
    for link in &record.links {
        links.extend(reader.history(&link.target)?.is_shared().then(|| link.clone()));
    }
    Ok(Snapshot {
        fields: Content { created_at: Some(record.created_at), ..content.clone() }.fields(),
        tags: record.tags.clone(),
        pins: record.citations.iter().flat_map(|cited| cited.pins.clone()).collect(),
        links,
    })
}
