//! How an agent says that a memory is wrong, or still right. A memory has one open proposal at a
//! time, so a person is never asked to choose between an agent's first and second thoughts.

use super::Agent;
use super::correction::add_correction;
use crate::domain::content::{check_field, tidy, tidy_note};
use crate::domain::error::{Error, Result};
use crate::domain::event::Change;
use crate::domain::id::MemoryId;
use crate::domain::lifecycle::Action;
use crate::domain::proposal::{MAX_NOTE_CHARS, Proposal, corrected};
use crate::domain::reference::Reference;
use crate::domain::time::Timestamp;
use crate::domain::vocabulary::{CitationState, LinkType, Remedy, Status};
use crate::engmem::read::Memory;
use crate::engmem::write::{Details, NewMemory, Stored, Transaction};

/// New words for a memory.
#[derive(Clone, Debug, Default)]
pub struct Correction {
    /// The new words, with any code and details of their own.
    pub note: NewMemory,
    /// The words that they replace, if not all of a short memory.
    pub passage: Option<String>,
    /// Why.
    pub reason: Option<String>,
}

/// What a correction became.
#[derive(Clone, Debug)]
pub enum Corrected {
    /// A draft that replaces the memory once it is approved.
    Draft(Box<Stored>),
    /// A proposal on the memory itself, to change a passage.
    Passage(Box<Memory>),
}

impl Agent<'_> {
    /// Proposes new words. A correction of an agent's draft takes the place of that draft.
    pub fn correct(
        &mut self,
        id: &str,
        correction: &Correction,
        intent: Option<&str>,
        now: Timestamp,
    ) -> Result<Corrected> {
        // The citations of a correction are taken from the intent's checkout too.
        intent.map(|id| self.enter(id, now)).transpose()?;
        let (old, Correction { note, passage, .. }) = (self.0.show(id, now)?, correction);
        if !Status::LIVE.contains(&old.status) {
            return Err(Error::invalid(format!(
                "{} is {}, so there is nothing to correct",
                old.short_id, old.status
            ))
            .with_hint("record a new note instead"));
        }
        let is_in_part = passage.is_some() || old.statement.chars().count() > MAX_NOTE_CHARS;
        if is_in_part && old.status == Status::Active {
            return self.correct_passage(&old, correction, intent, now).map(Corrected::Passage);
        }
        let mut new = heir(&old, note);
        if is_in_part {
            let mut passages = Vec::new();
            add_correction(&old.statement, &mut passages, passage.as_deref(), &note.statement)?;
            new.statement = corrected(&old.statement, &passages);
        }
        let is_replaced =
            self.has_only_agents_words(&old.id)? && (!old.replaces.is_empty() || self.wrote(&old));
        if is_replaced {
            let target = |wanted| {
                let link = old.links.iter().find(|link| link.link_type == wanted);
                link.map(|link| link.target.to_string())
            };
            (new.supersedes, new.contradicts) =
                (target(LinkType::Supersedes), target(LinkType::Contradicts));
        }
        let stored = self.record(&new, intent, now, |tx, draft| {
            let why = format!("it was replaced already, by {draft:.12}");
            if is_replaced && *draft != old.id {
                tx.take_step(&old.id, Action::Reject, Some(&why))?;
            }
            let mut corrected = tx.links_from(draft)?;
            corrected.retain(|(link_type, _)| *link_type == LinkType::Supersedes);
            corrected.iter().try_for_each(|(_, id)| {
                tx.close_proposal(id, Some(&why))?;
                close_drafts(tx, id, Some(draft), &why)
            })
        })?;
        Ok(Corrected::Draft(Box::new(stored)))
    }

    fn correct_passage(
        &mut self,
        memory: &Memory,
        Correction { note, passage, reason }: &Correction,
        intent: Option<&str>,
        now: Timestamp,
    ) -> Result<Box<Memory>> {
        let new = tidy(&note.statement);
        super::check_length(&new)?;
        check_field("the statement", &new)?;
        let references = Reference::parse_all(&note.citations)?;
        let cited = self.0.inspect(now, |inspector| inspector.tracker.pin_all(&references))?;
        let memory = self.propose(memory, Remedy::Correct, reason.as_deref(), now, |proposal| {
            proposal.cite.extend(cited.iter().map(|pin| pin.place()));
            add_correction(&memory.statement, &mut proposal.passages, passage.as_deref(), &new)
        })?;
        self.credit_note(&memory.id, intent, now).map(|()| Box::new(memory))
    }

    /// Proposes to put new words in place of some false ones, or with none, to take those out.
    pub(super) fn refute(
        &mut self,
        id: &str,
        old: &str,
        new: Option<&str>,
        reason: &str,
        now: Timestamp,
    ) -> Result<Memory> {
        let memory = self.0.show(id, now)?;
        let is_whole = memory.statement == old;
        let action = if is_whole && new.is_none() { Remedy::Retire } else { Remedy::Correct };
        let gone = memory.citations.iter().filter(|it| it.state == CitationState::Missing);
        self.propose(&memory, action, Some(reason), now, |proposal| {
            if action == Remedy::Retire {
                return Ok(());
            } else if is_whole {
                proposal.uncite = gone.map(|citation| citation.id.clone()).collect();
            }
            let passages = &mut proposal.passages;
            add_correction(&memory.statement, passages, Some(old), new.unwrap_or_default())
        })
    }

    /// Proposes that it holds for the code as that is now.
    pub fn propose_still_true(
        &mut self,
        id: &str,
        reason: Option<&str>,
        now: Timestamp,
    ) -> Result<Memory> {
        let memory = self.0.show(id, now)?;
        let is_gone = |state| state == CitationState::Missing && !memory.exempt;
        let gone = memory.citations.iter().filter(|citation| is_gone(citation.state));
        self.propose(&memory, Remedy::StillTrue, reason, now, |proposal| {
            // Code that is gone cannot be pinned again.
            proposal.uncite = gone.map(|citation| citation.id.clone()).collect();
            Ok(())
        })
    }

    /// Proposes to drop the citation at `place`, or with none, all whose code is gone.
    pub fn propose_dropping(
        &mut self,
        id: &str,
        place: Option<&str>,
        reason: Option<&str>,
        now: Timestamp,
    ) -> Result<Memory> {
        let memory = self.0.show(id, now)?;
        let gone = memory.citations.iter().filter(|it| it.state == CitationState::Missing);
        let dropped = match place {
            Some(place) => vec![self.0.chosen(&memory, place)?],
            None => gone.collect(),
        };
        if dropped.is_empty() {
            return Err(Error::invalid(format!(
                "none of the code that {} cites is gone",
                memory.short_id
            ))
            .with_hint("name the citation in subject_path"));
        }
        self.propose(&memory, Remedy::DropCitation, reason, now, |proposal| {
            proposal.uncite.retain(|id| dropped.iter().all(|citation| citation.id != *id));
            proposal.uncite.extend(dropped.iter().map(|citation| citation.id.clone()));
            Ok(())
        })
    }

    /// Proposes to archive it.
    pub fn propose_retiring(
        &mut self,
        id: &str,
        reason: Option<&str>,
        now: Timestamp,
    ) -> Result<Memory> {
        let memory = self.0.show(id, now)?;
        self.propose(&memory, Remedy::Retire, reason, now, |_| Ok(()))
    }

    /// `fill` gets the open proposal to add to, if that is of the same kind.
    fn propose(
        &mut self,
        memory: &Memory,
        action: Remedy,
        reason: Option<&str>,
        now: Timestamp,
        fill: impl FnOnce(&mut Proposal) -> Result<()>,
    ) -> Result<Memory> {
        let (id, note) = (&memory.id, tidy_note(reason)?);
        if memory.status != Status::Active {
            return Err(Error::invalid(format!(
                "{} is {}, and only an active note takes a proposal",
                memory.short_id, memory.status
            ))
            .with_hint("correct or withdraw a draft of your own"));
        }
        self.0.change(now, |tx| {
            tx.revise(id, |record| {
                record.expect_revision(&memory.revision)?;
                let open = record.proposal.clone().map(|open| open.proposal);
                let (passages, cite, uncite) = open
                    .filter(|open| open.action == action)
                    .map(|open| (open.passages, open.cite, open.uncite))
                    .unwrap_or_default();
                let (revision, code) = (memory.revision.clone(), memory.standing_of_code());
                let mut proposal =
                    Proposal { action, revision, code, passages, cite, uncite, note };
                fill(&mut proposal).map(|()| vec![Change::ProposalMade(proposal)])
            })?;
            let why = format!("it was replaced already, by a proposal on {id:.12}");
            close_drafts(tx, id, None, &why).map(|()| id.clone())
        })
    }

    /// Takes back its own draft, or what it has proposed for a memory.
    pub fn withdraw(&mut self, id: &str, now: Timestamp) -> Result<Memory> {
        let (memory, name) = (self.0.show(id, now)?, Some(self.name()));
        let mut drafts = Vec::new();
        for id in memory.corrections.iter().map(|draft| &draft.id).chain([&memory.id]) {
            let draft = self.0.show(id.as_str(), now)?;
            let is_own = draft.status == Status::Draft && self.wrote(&draft);
            drafts.extend((is_own && self.has_only_agents_words(id)?).then_some(draft.id));
        }
        let has_proposed = memory.agent_proposal.as_ref().is_some_and(|it| it.by.client == name);
        if drafts.is_empty() && !has_proposed {
            return Err(Error::invalid(format!(
                "{} is no draft of yours, and has no proposal of yours",
                memory.short_id
            ))
            .with_hint("to have it archived, use propose_retirement"));
        }
        self.0.change(now, |tx| {
            let why = Some("its author withdrew it");
            drafts.iter().try_for_each(|draft| tx.take_step(draft, Action::Reject, why))?;
            if has_proposed {
                tx.close_proposal(&memory.id, why)?;
            }
            Ok(memory.id.clone())
        })
    }

    fn wrote(&self, memory: &Memory) -> bool {
        memory.created_by.client == Some(self.name())
    }

    fn has_only_agents_words(&mut self, id: &MemoryId) -> Result<bool> {
        let history = self.0.store.read(|reader| reader.history(id))?;
        Ok(history.events().all(|event| event.actor.client.is_some()))
    }
}

/// Rejects the agents' drafts that correct a memory, other than the one that is `kept`.
fn close_drafts(tx: &Transaction, id: &MemoryId, kept: Option<&MemoryId>, why: &str) -> Result<()> {
    let drafts = tx.corrections_of(id)?;
    let mut others = drafts.iter().filter(|draft| Some(*draft) != kept);
    others.try_for_each(|draft| tx.take_step(draft, Action::Reject, Some(why)))
}

/// The note, with what it takes over from the memory that it corrects.
fn heir(old: &Memory, note: &NewMemory) -> NewMemory {
    let heir = NewMemory::in_place_of(old, &note.statement);
    let or_inherited =
        |own: &Vec<String>, inherited| if own.is_empty() { inherited } else { own.clone() };
    NewMemory {
        tags: or_inherited(&note.tags, heir.tags),
        citations: or_inherited(&note.citations, heir.citations),
        details: Details {
            kind: note.details.kind.or(heir.details.kind),
            severity: note.details.severity.or(heir.details.severity),
            ..heir.details
        },
        ..heir
    }
}
