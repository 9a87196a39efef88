//! Conflicts, which are kept and shown until a person settles them.

use serde::Serialize;

use super::lifecycle::step;
use super::supersede::{close, restore};
use super::transaction::Author;
use crate::domain::content::tidy_note;
use crate::domain::disagreement::{Claim, disagreeing_pairs};
use crate::domain::error::{Error, Result};
use crate::domain::event::{Change, Edit, Link, Ruling};
use crate::domain::id::MemoryId;
use crate::domain::lifecycle::Action;
use crate::domain::record::Record;
use crate::domain::time::Timestamp;
use crate::domain::vocabulary::{Difference, LinkType, Status};
use crate::engmem::Engmem;
use crate::engmem::read::{Inspector, Memory, Neighbour, gone};
use crate::store::Writer;

const MAX_SUGGESTIONS: usize = 100;

/// What needs settling, and what may.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Conflicts {
    /// The open conflicts.
    pub conflicts: Vec<Conflict>,
    /// Pairs that are nearly the same, but differ in a number or a negation. They change nothing.
    pub suggestions: Vec<Suggestion>,
    /// Whether there are more suggestions than these.
    pub more_suggestions: bool,
}

/// An open conflict.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Conflict {
    /// `contradiction`, `rival_edit`, or `cycle` for memories that supersede each other.
    pub kind: String,
    /// Both sides; for rival edits, the one memory.
    pub memories: Vec<Memory>,
}

/// Two memories that may contradict each other.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Suggestion {
    /// What they differ in.
    pub difference: Difference,
    /// The two, older first.
    pub memories: [Neighbour; 2],
}

impl Engmem {
    /// Records that two memories cannot both be true. Both stay, each shown with the other.
    pub fn contradict(&mut self, one: &str, other: &str, now: Timestamp) -> Result<Vec<Memory>> {
        let author = self.author(now);
        let pair = self.store.existing()?.write(|writer| {
            let [one, other] = two_records(writer, one, other)?;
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
                author.revise(writer, &from.id, |_| Ok(vec![Change::Linked(contradicting(to))]))?;
            }
            Ok([one.id, other.id])
        })?;
        self.inspect(now, |inspector| inspector.memories(&pair))
    }

    /// The open conflicts, and pairs that may be conflicts.
    #[doc(hidden)]
    pub fn conflicts(&mut self, now: Timestamp) -> Result<Conflicts> {
        self.inspect(now, |inspector| {
            let conflict = |(kind, one, other): (String, MemoryId, Option<MemoryId>)| {
                Ok(Conflict {
                    kind,
                    memories: inspector
                        .memories(&Vec::from_iter([one].into_iter().chain(other)))?,
                })
            };
            let conflicts = inspector
                .reader
                .open_conflicts()?
                .into_iter()
                .map(conflict)
                .collect::<Result<_>>()?;
            let mut suggestions = inspector.suggestions()?;
            let more_suggestions = suggestions.len() > MAX_SUGGESTIONS;
            suggestions.truncate(MAX_SUGGESTIONS);
            Ok(Conflicts { conflicts, suggestions, more_suggestions })
        })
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
        let (author, reason) = (self.author(now), reason_given(reason)?);
        let pair = self.store.existing()?.write(|writer| {
            let [one, other] = two_records(writer, one, other)?;
            let kept = keep.map(|keep| writer.resolve(keep)).transpose()?;
            if kept.as_ref().is_some_and(|kept| ![&one.id, &other.id].contains(&kept)) {
                return Err(Error::invalid("the memory to keep is neither of the two")
                    .with_hint("name one of them, or both"));
            }
            for (this, that) in [(&one, &other), (&other, &one)] {
                let stands = kept.as_ref().is_none_or(|kept| *kept == this.id);
                if stands && this.content.status == Status::Superseded {
                    restore(&author, writer, &this.id, None)?;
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
                author.revise(writer, &this.id, |_| {
                    Ok(unlink.into_iter().chain([Change::Resolved(ruling)]).collect())
                })?;
            }
            match kept {
                Some(kept) if kept == one.id => retire(&author, writer, &other, &one)?,
                Some(_) => retire(&author, writer, &one, &other)?,
                None => {}
            }
            Ok([one.id, other.id])
        })?;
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
        let (memory, reason) = (self.show(id, now)?, reason_given(reason)?);
        self.revise(&memory.id, now, |record| {
            let digits = keep.trim_start_matches("evt_");
            let sides: Vec<_> = record.rivals.iter().filter(|rival| rival.event.as_str().starts_with(&format!("evt_{digits}"))).collect();
            let Some(kept) = sides.first().filter(|first| sides.iter().all(|side| side.event == first.event)) else {
                return Err(Error::invalid(format!("\"{keep}\" is not one rival edit of {}", memory.short_id))
                    .with_hint("`engmem conflicts` shows each side's id; for a contradiction, name both memories"));
            };
            let set = sides.iter().map(|side| (side.field.clone(), side.value.clone())).collect();
            let ruling = Ruling { other: None, kept: Some(kept.event.to_string()), reason };
            Ok(vec![Change::Edited(Edit { set, ..Edit::default() }), Change::Resolved(ruling)])
        })
    }
}

pub fn reason_given(reason: &str) -> Result<String> {
    tidy_note(Some(reason))?.ok_or_else(|| {
        Error::invalid("the reason is empty").with_hint("say why, for whoever wonders later")
    })
}

fn contradicting(record: &Record) -> Link {
    Link { link_type: LinkType::Contradicts, target: record.id.clone() }
}

fn two_records(writer: &Writer, one: &str, other: &str) -> Result<[Record; 2]> {
    match &writer.resolve_all(&[one, other])?[..] {
        [one, other] => Ok([
            writer.record(one)?.ok_or_else(|| gone(one))?,
            writer.record(other)?.ok_or_else(|| gone(other))?,
        ]),
        _ => {
            Err(Error::invalid("a memory cannot contradict itself").with_hint("name two memories"))
        }
    }
}

fn retire(author: &Author, writer: &Writer, loser: &Record, winner: &Record) -> Result<()> {
    match loser.content.status {
        Status::Draft => author
            .revise(writer, &loser.id, |record| Ok(vec![step(record, Action::Reject, None)?]))
            .map(drop),
        // The winner was true from its own start, which stays as it is.
        Status::Active => close(
            author,
            writer,
            &loser.id,
            &winner.id,
            Some(winner.valid_from().max(loser.valid_from())),
            None,
        )
        .map(drop),
        _ => Ok(()),
    }
}

impl Inspector<'_> {
    /// One more than are shown, if there are that many.
    fn suggestions(&self) -> Result<Vec<Suggestion>> {
        let (ids, claims): (Vec<MemoryId>, Vec<Claim>) =
            self.reader.live_statements(Claim::of)?.into_iter().unzip();
        let mut suggestions = Vec::new();
        for (one, other, difference) in disagreeing_pairs(&claims).into_iter().rev() {
            let (one, other) = (self.record(&ids[one])?, self.record(&ids[other])?);
            let ends_before = |a: &Record, b: &Record| {
                a.content.valid_until.is_some_and(|until| until <= b.valid_from())
            };
            let are_apart = ends_before(&one, &other)
                || ends_before(&other, &one)
                || one.content.scope != other.content.scope;
            if !are_apart && !self.reader.is_pair_known(&one.id, &other.id)? {
                suggestions.push(Suggestion {
                    difference,
                    memories: [self.neighbour(one)?, self.neighbour(other)?],
                });
            }
            if suggestions.len() > MAX_SUGGESTIONS {
                break;
            }
        }
        Ok(suggestions)
    }
}
