//! Recording that memories conflict, and settling that.

use super::transaction::Transaction;
use crate::domain::content::tidy_note;
use crate::domain::error::{Error, Result};
use crate::domain::event::{Change, Edit, Link, Ruling};
use crate::domain::id::MemoryId;
use crate::domain::lifecycle::Action;
use crate::domain::record::Record;
use crate::domain::time::Timestamp;
use crate::domain::vocabulary::{LinkType, Status};
use crate::engmem::Engmem;
use crate::engmem::read::Memory;

impl Engmem {
    /// Records that two memories cannot both be true. Both stay, each shown with the other.
    pub fn contradict(&mut self, one: &str, other: &str, now: Timestamp) -> Result<Vec<Memory>> {
        let pair = self.operation(now).commit(|tx| {
            let [one, other] = tx.two_records(one, other)?;
            [&one, &other].into_iter().try_for_each(|record| Action::Contradict.check(record))?;
            if !one.links.contains(&contradicting(&other))
                && !other.links.contains(&contradicting(&one))
            {
                // A draft's links are shared when it is approved, so it is the one to hold this.
                let (from, to) = if other.content.status == Status::Draft {
                    (&other, &one)
                } else {
                    (&one, &other)
                };
                tx.link(&from.id, LinkType::Contradicts, &to.id)?;
            }
            Ok([one.id, other.id])
        })?;
        self.inspect(now, |inspector| inspector.memories(&pair))
    }

    /// Settles a contradiction, a cycle or a suggestion, recording who decided what and why. The
    /// memory to `keep` supersedes the other; with None, both stand.
    pub fn resolve(
        &mut self,
        one: &str,
        other: &str,
        keep: Option<&str>,
        reason: &str,
        now: Timestamp,
    ) -> Result<Vec<Memory>> {
        let pair = self.operation(now).commit(|tx| tx.settle(one, other, keep, reason))?;
        self.inspect(now, |inspector| inspector.memories(&pair))
    }

    /// Settles rival edits of one memory in favour of the edit whose event id begins with `keep`.
    #[doc(hidden)]
    pub fn resolve_edits(
        &mut self,
        id: &str,
        keep: &str,
        reason: &str,
        now: Timestamp,
    ) -> Result<Memory> {
        self.change(now, |tx| {
            let id = tx.resolve(id)?;
            tx.keep_edit(&id, keep, reason).map(|()| id)
        })
    }
}

impl Transaction<'_> {
    pub fn settle(
        &self,
        one: &str,
        other: &str,
        keep: Option<&str>,
        reason: &str,
    ) -> Result<[MemoryId; 2]> {
        let (reason, [one, other]) = (reason_given(reason)?, self.two_records(one, other)?);
        let kept = keep.map(|keep| self.resolve(keep)).transpose()?;
        if kept.as_ref().is_some_and(|kept| ![&one.id, &other.id].contains(&kept)) {
            return Err(Error::invalid("the memory to keep is neither of the two")
                .with_hint("name one of them, or both"));
        }
        for (this, that) in [(&one, &other), (&other, &one)] {
            let stands = kept.as_ref().is_none_or(|kept| *kept == this.id);
            if stands && this.content.status == Status::Superseded {
                self.restore(&this.id, None)?;
            }
            let unlink = this
                .links
                .contains(&contradicting(that))
                .then(|| Change::Unlinked(contradicting(that)));
            let ruling = Ruling {
                other: Some(that.id.clone()),
                kept: kept.as_ref().map(MemoryId::to_string),
                reason: reason.clone(),
            };
            self.revise(&this.id, |_| {
                Ok(unlink.into_iter().chain([Change::Resolved(ruling)]).collect())
            })?;
        }
        match kept {
            Some(kept) if kept == one.id => self.retire(&other, &one)?,
            Some(_) => self.retire(&one, &other)?,
            None => {}
        }
        Ok([one.id, other.id])
    }

    /// `keep` is the start of a rival edit's id.
    pub fn keep_edit(&self, id: &MemoryId, keep: &str, reason: &str) -> Result<()> {
        let (reason, prefix) =
            (reason_given(reason)?, format!("evt_{}", keep.trim_start_matches("evt_")));
        let settle = |record: &Record| {
            let sides: Vec<_> = record
                .rivals
                .iter()
                .filter(|rival| rival.event.as_str().starts_with(&prefix))
                .collect();
            let Some(kept) =
                sides.first().filter(|first| sides.iter().all(|side| side.event == first.event))
            else {
                let hint = "`engmem conflicts` shows each side's id; for a contradiction, name both memories";
                let id = self.short_id(id)?;
                return Err(Error::invalid(format!("\"{keep}\" is not one rival edit of {id}"))
                    .with_hint(hint));
            };
            let set = sides.iter().map(|side| (side.field.clone(), side.value.clone())).collect();
            let ruling = Ruling { other: None, kept: Some(kept.event.to_string()), reason };
            Ok(vec![Change::Edited(Edit { set, ..Edit::default() }), Change::Resolved(ruling)])
        };
        self.revise(id, settle).map(drop)
    }

    fn two_records(&self, one: &str, other: &str) -> Result<[Record; 2]> {
        match &self.resolve_all(&[one, other])?[..] {
            [one, other] => Ok([self.inspector.record(one)?, self.inspector.record(other)?]),
            _ => {
                Err(Error::invalid("a memory cannot contradict itself")
                    .with_hint("name two memories"))
            }
        }
    }

    fn retire(&self, loser: &Record, winner: &Record) -> Result<()> {
        match loser.content.status {
            Status::Draft => self.take_step(&loser.id, Action::Reject, None),
            Status::Active => {
                // The winner was true from its own start, which stays as it is.
                let at = winner.valid_from().max(loser.valid_from());
                self.close(&loser.id, &winner.id, Some(at), None).map(drop)
            }
            _ => Ok(()),
        }
    }
}

fn reason_given(reason: &str) -> Result<String> {
    tidy_note(Some(reason))?.ok_or_else(|| {
        Error::invalid("the reason is empty").with_hint("say why, for whoever wonders later")
    })
}

fn contradicting(record: &Record) -> Link {
    Link { link_type: LinkType::Contradicts, target: record.id.clone() }
}
