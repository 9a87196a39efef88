//! Someone vouching that a statement is still true.

use super::cite::citing;
use super::transaction::Transaction;
use crate::domain::citation::Pin;
use crate::domain::content::{Content, tidy_note};
use crate::domain::error::{Error, Result};
use crate::domain::event::Change;
use crate::domain::id::MemoryId;
use crate::domain::lifecycle::Action;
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
    /// Whether engmem picked the memories, so that nobody has looked at their code.
    pub(crate) is_wholesale: bool,
}

impl Engmem {
    /// Records that the user vouches for each memory's present statement, which resets its decay
    /// and renews its grounds.
    /// It fails with [`crate::ErrorKind::Stale`] if cited code has changed and is not re-pinned.
    /// Either all are validated or none.
    pub fn validate(
        &mut self,
        ids: &[impl AsRef<str>],
        vouching: &Vouching,
        now: Timestamp,
    ) -> Result<Vec<Memory>> {
        self.validate_chosen(vouching, now, |inspector| {
            inspector.memories(&inspector.reader.resolve_all(ids)?)
        })
    }

    /// Vouches for every active memory whose cited code has changed in no way that bears on it, and
    /// re-pins that code.
    pub fn validate_unaffected(
        &mut self,
        note: Option<String>,
        now: Timestamp,
    ) -> Result<Vec<Memory>> {
        self.validate_chosen(
            &Vouching { note, repin: true, is_wholesale: true, ..Vouching::default() },
            now,
            |inspector| {
                let mut found = Vec::new();
                inspector.each(&inspector.reader.checkable_memories(now)?, |_, memory| {
                    found.extend(Some(memory?).filter(Memory::is_stale_but_unaffected));
                    Ok(())
                })?;
                Ok(found)
            },
        )
    }

    fn validate_chosen(
        &mut self,
        vouching: &Vouching,
        now: Timestamp,
        choose: impl FnOnce(&Inspector) -> Result<Vec<Memory>>,
    ) -> Result<Vec<Memory>> {
        let mut operation = self.operation(now);
        let validations = operation.inspect(|inspector| {
            let memories = choose(inspector)?;
            memories
                .iter()
                .map(|memory| inspector.prepare_validation(memory, vouching))
                .collect::<Result<Vec<_>>>()
        })?;
        let ids: Vec<MemoryId> =
            operation.commit(|tx| validations.iter().map(|each| tx.validate(each)).collect())?;
        self.inspect(now, |inspector| inspector.memories(&ids))
    }
}

/// A validation, with the new pins that it needs.
pub struct PreparedValidation {
    id: MemoryId,
    revision: String,
    note: Option<String>,
    pins: Vec<Pin>,
    repins: bool,
    renewal: Vec<Change>,
}

impl Transaction<'_> {
    /// Refuses if the memory has been reworded since it was read.
    pub fn validate(&self, validation: &PreparedValidation) -> Result<MemoryId> {
        let PreparedValidation { id, revision, note, pins, repins, renewal } = validation;
        // An agent's word does not put signs to rest.
        let settles = *repins || self.author.is_person();
        let (pins, renewal) = if settles { (&pins[..], &renewal[..]) } else { Default::default() };
        self.revise(id, |record| {
            Action::Validate.check(record)?;
            record.expect_revision(revision)?;
            let validated = Change::Validated { revision: revision.clone(), note: note.clone() };
            // An audit asks for a person, and an agent's word does not do.
            let asked = record.content.needs_revalidation.filter(|_| !self.author.is_person());
            let answered = record.edit_towards(
                &Content { needs_revalidation: asked, ..record.content.clone() },
                &record.tags,
            );
            Ok(citing(record, revision, pins)?
                .into_iter()
                .chain(renewal.iter().cloned())
                .chain(answered.into_change())
                .chain([validated])
                .collect())
        })?;
        Ok(id.clone())
    }
}

fn refuse_if_stale(memory: &Memory) -> Result<()> {
    let broken = memory.citations.iter().filter(|it| it.state.is_broken() && !memory.exempt);
    // With one citation gone, `--repin` would refuse whatever the others need.
    match broken.min_by_key(|citation| citation.state != CitationState::Missing) {
        None => Ok(()),
        Some(citation) if citation.state == CitationState::Missing => {
            Err(nothing_to_pin(memory, citation))
        }
        Some(citation) => Err(Error::stale(format!("the code that {} cites at {} has changed", memory.short_id, citation.place()),
        )
        .with_hint(format!(
            "if it is still true, `engmem validate {0} --repin`; if not, `engmem review` has you correct it",
            memory.short_id
        ))),
    }
}

fn nothing_to_pin(memory: &Memory, citation: &Citation) -> Error {
    let (id, place) = (&memory.short_id, citation.place());
    Error::stale(format!("the code that {id} cites at {place} is gone, so there is nothing to --repin"))
        .with_hint(format!("`engmem remove-citation {id} {}` drops it, and `engmem add-citation` cites what took its place", citation.id))
}

impl Inspector<'_> {
    pub fn prepare_validation(
        &self,
        memory: &Memory,
        vouching: &Vouching,
    ) -> Result<PreparedValidation> {
        if !vouching.repin {
            refuse_if_stale(memory)?;
        }
        let mut pins = if vouching.repin || memory.has_signs_in_code() {
            self.repins(memory)?
        } else {
            Vec::new()
        };
        for pin in &mut pins {
            pin.chosen &= !vouching.is_wholesale;
        }
        Ok(PreparedValidation {
            id: memory.id.clone(),
            revision: vouching.expected_revision.as_ref().unwrap_or(&memory.revision).clone(),
            note: tidy_note(vouching.note.as_deref())?,
            repins: vouching.repin,
            renewal: self.renewal(memory, &pins)?,
            pins,
        })
    }

    /// New pins for the citations that have moved or changed, or have a sign in their file.
    pub fn repins(&self, memory: &Memory) -> Result<Vec<Pin>> {
        let record = self.record(&memory.id)?;
        let mut pins = Vec::new();
        for citation in &memory.citations {
            let mut old_pins = record.citation(&citation.id).into_iter().flat_map(|it| &it.pins);
            let has_sign = citation.line.is_some()
                && memory.signs.iter().any(|sign| sign.path.as_ref() == Some(&citation.path));
            match citation.state {
                CitationState::Missing if !memory.exempt => {
                    return Err(nothing_to_pin(memory, citation));
                }
                CitationState::Intact if !has_sign => {}
                CitationState::Intact | CitationState::Moved | CitationState::Changed => {
                    let pin = self.tracker.pin_at(
                        &citation.path,
                        &citation.span().map_or(Part::Whole, Part::Lines),
                        None,
                    )?;
                    let by_name = pin.is_definition && old_pins.clone().any(|old| old.by_name);
                    // To accept code is to choose it, but not a file that only this machine has.
                    let chosen = self.tracker.tree.tracks(&pin.path)
                        || old_pins.clone().any(|old| old.chosen && old.path == pin.path);
                    let mention = old_pins.find_map(|old| old.mention.clone());
                    pins.push(Pin {
                        citation: citation.id.clone(),
                        by_name,
                        mention,
                        chosen,
                        ..pin
                    });
                }
                _ => {}
            }
        }
        Ok(pins)
    }
}
