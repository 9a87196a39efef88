//! Someone vouching that a statement is still true.

use super::cite::citing;
use crate::domain::citation::Pin;
use crate::domain::content::{Content, tidy_note};
use crate::domain::error::{Error, ErrorKind, Result};
use crate::domain::event::Change;
use crate::domain::lifecycle::Action;
use crate::domain::record::Record;
use crate::domain::reference::Part;
use crate::domain::time::Timestamp;
use crate::domain::vocabulary::CitationState;
use crate::engmem::Engmem;
use crate::engmem::read::{Citation, Inspector, Memory};

/// How someone vouches.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Vouching {
    /// How they know.
    pub note: Option<String>,
    /// Accept the cited code as it is now. The old pins stay, so other branches are not affected.
    pub repin: bool,
    /// Refuse unless the statement is still the revision that they read.
    pub expected_revision: Option<String>,
}

impl Engmem {
    /// Records that the user vouches for each memory's present statement, which resets its decay.
    /// It fails with [`ErrorKind::Stale`] if cited code has changed, unless that is re-pinned.
    /// Either all are validated or none.
    pub fn validate(
        &mut self,
        ids: &[impl AsRef<str>],
        vouching: &Vouching,
        now: Timestamp,
    ) -> Result<Vec<Memory>> {
        let memories = self.inspect(now, |inspector| {
            ids.iter().map(|id| inspector.named(id.as_ref())).collect()
        })?;
        self.validate_as_seen(memories, vouching, now)
    }

    /// Refuses if one has been reworded since it was read.
    pub(crate) fn validate_as_seen(
        &mut self,
        memories: Vec<Memory>,
        vouching: &Vouching,
        now: Timestamp,
    ) -> Result<Vec<Memory>> {
        let note = tidy_note(vouching.note.as_deref())?;
        let seen = self.inspect(now, |inspector| {
            let mut seen: Vec<(Memory, Vec<Pin>)> = Vec::new();
            for memory in memories {
                let pins = if vouching.repin {
                    inspector.repins(&memory)?
                } else {
                    refuse_if_stale(&memory).map(|()| Vec::new())?
                };
                if seen.iter().all(|(other, _)| other.id != memory.id) {
                    seen.push((memory, pins));
                }
            }
            Ok(seen)
        })?;
        let author = self.author(now);
        self.store.existing()?.write(|writer| {
            seen.iter().try_for_each(|(memory, pins)| {
                let vouch = |record: &Record| {
                    Action::Validate.check(record)?;
                    record.expect_revision(
                        vouching.expected_revision.as_ref().unwrap_or(&memory.revision),
                    )?;
                    let validated =
                        Change::Validated { revision: record.revision.clone(), note: note.clone() };
                    // An audit asks for a person, and an agent's word does not do.
                    let asked =
                        record.content.needs_revalidation.filter(|_| author.actor.client.is_some());
                    let answered = record.edit_towards(
                        &Content { needs_revalidation: asked, ..record.content.clone() },
                        &record.tags,
                    );
                    Ok(citing(record, &record.revision, pins)?
                        .into_iter()
                        .chain(answered.into_change())
                        .chain([validated])
                        .collect())
                };
                author.revise(writer, &memory.id, vouch).map(drop)
            })
        })?;
        self.inspect(now, |inspector| {
            seen.iter().map(|(memory, _)| inspector.memory(&memory.id)).collect()
        })
    }
}

fn refuse_if_stale(memory: &Memory) -> Result<()> {
    match memory.citations.iter().find(|citation| citation.state.is_broken() && !memory.exempt) {
        None => Ok(()),
        Some(citation) if citation.state == CitationState::Missing => {
            Err(nothing_to_pin(memory, citation))
        }
        Some(citation) => Err(Error::new(
            ErrorKind::Stale,
            format!("{} is stale: the code at {} has changed", memory.short_id, citation.place()),
        )
        .with_hint(format!(
            "if it is still true, `engmem validate {0} --repin`; if not, `engmem edit {0} --repin`",
            memory.short_id
        ))),
    }
}

fn nothing_to_pin(memory: &Memory, citation: &Citation) -> Error {
    let (id, place) = (&memory.short_id, citation.place());
    Error::new(ErrorKind::Stale, format!("{id} is stale: the code at {place} is gone, so there is nothing to --repin"))
        .with_hint(format!("`engmem remove-citation {id} {}` drops it, and `engmem add-citation` cites what took its place", citation.id))
}

impl Inspector<'_> {
    /// New pins for the citations that have moved or changed.
    pub fn repins(&self, memory: &Memory) -> Result<Vec<Pin>> {
        let record = self.record(&memory.id)?;
        let mut pins = Vec::new();
        for (citation, cited) in memory.citations.iter().zip(&record.citations) {
            match citation.state {
                CitationState::Missing if !memory.exempt => {
                    return Err(nothing_to_pin(memory, citation));
                }
                CitationState::Moved | CitationState::Changed => {
                    let pin = self.tracker.pin_at(
                        &citation.path,
                        &citation.span().map_or(Part::Whole, Part::Lines),
                        None,
                    )?;
                    let by_name = pin.is_definition && cited.pins.iter().any(|old| old.by_name);
                    let mention = cited.pins.iter().find_map(|old| old.mention.clone());
                    pins.push(Pin { citation: citation.id.clone(), by_name, mention, ..pin });
                }
                _ => {}
            }
        }
        Ok(pins)
    }
}
