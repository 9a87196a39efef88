//! A person's answer to an agent's proposal, and closing the corrections that need none any more.

use super::edit::{MemoryEdit, PreparedEdit};
use super::transaction::{Operation, Transaction};
use super::validate::{PreparedValidation, Vouching};
use crate::domain::content::tidy_note;
use crate::domain::error::{Error, Result};
use crate::domain::event::Change;
use crate::domain::id::{EventId, MemoryId};
use crate::domain::lifecycle::Action;
use crate::domain::proposal::{Proposal, corrected};
use crate::domain::record::Record;
use crate::domain::time::Timestamp;
use crate::domain::vocabulary::{CitationState, Remedy};
use crate::engmem::Engmem;
use crate::engmem::read::{Citation, Memory};

/// A proposal with its slow work done.
pub struct Acceptance {
    id: MemoryId,
    proposal: EventId,
    uncite: Vec<String>,
    work: Work,
}

enum Work {
    Nothing,
    Vouch(PreparedValidation),
    Reword(Box<PreparedEdit>),
    Archive(Option<String>),
}

fn has_changed(memory: &MemoryId) -> Error {
    Error::stale(format!("the proposal for {memory:.12} has changed since you saw it"))
        .with_hint("read it as it is now, and decide again")
}

impl Operation<'_> {
    /// Of the proposal that the person saw on this memory.
    pub fn prepare_acceptance(&mut self, memory: &Memory) -> Result<Acceptance> {
        let seen = memory.agent_proposal.as_ref().ok_or_else(|| has_changed(&memory.id))?;
        let record = self.inspect(|inspector| inspector.record(&memory.id))?;
        let open = record.proposal.as_ref().filter(|open| open.event == seen.event);
        let proposal = &open.ok_or_else(|| has_changed(&memory.id))?.proposal;
        let reason = proposal.note.as_ref().map(|note| format!(": {note}")).unwrap_or_default();
        let note = Some(format!("proposed by {}{reason}", seen.by));
        let mut uncite = proposal.uncite.clone();
        let work = match proposal.action {
            Remedy::DropCitation => Work::Nothing,
            Remedy::Retire => Work::Archive(note),
            Remedy::StillTrue => {
                let vouching = Vouching { note, repin: true, ..Vouching::default() };
                Work::Vouch(self.inspect(|it| it.prepare_validation(memory, &vouching))?)
            }
            Remedy::Correct => {
                let (edit, unsaid) = passage_edit(memory, &record, proposal);
                uncite.extend(unsaid);
                Work::Reword(Box::new(self.prepare_edit(memory.id.as_str(), edit)?))
            }
        };
        Ok(Acceptance { id: memory.id.clone(), proposal: seen.event.clone(), uncite, work })
    }
}

/// The edit, and the citations that only the replaced words made. Changed code is accepted only
/// where those words were about it: nobody has checked the rest of the document.
fn passage_edit(
    memory: &Memory,
    record: &Record,
    proposal: &Proposal,
) -> (MemoryEdit, Vec<String>) {
    let statement = corrected(&memory.statement, &proposal.passages);
    let was_said = |words: &str| proposal.passages.iter().any(|it| it.old.contains(words));
    let is_only_there = |words: &String| {
        let count = |text: &str| text.matches(words.as_str()).count();
        count(&memory.statement) == proposal.passages.iter().map(|it| count(&it.old)).sum::<usize>()
    };
    let is_about = |citation: &&Citation| {
        let grounds = record.grounds.last().into_iter().flatten();
        let grounds = grounds.filter(|ground| ground.citation.as_ref() == Some(&citation.id));
        let mut named = grounds.flat_map(|ground| &ground.states).chain(&citation.mention);
        was_said(&memory.statement) || named.any(|words| was_said(words) && is_only_there(words))
    };
    let is_unsaid = |citation: &&Citation| {
        citation.mention.as_ref().is_some_and(|words| was_said(words) && !statement.contains(words))
    };
    let (unsaid, kept): (Vec<_>, Vec<_>) = memory.citations.iter().partition(is_unsaid);
    let changed = kept.into_iter().filter(|citation| citation.state == CitationState::Changed);
    let repinned = changed.filter(is_about).map(Citation::place);
    let edit = MemoryEdit {
        add_citations: repinned.chain(proposal.cite.iter().cloned()).collect(),
        expected_revision: Some(proposal.revision.clone()),
        statement: Some(statement),
        ..MemoryEdit::default()
    };
    (edit, unsaid.into_iter().map(|citation| citation.id.clone()).collect())
}

impl Acceptance {
    pub fn warning(&self) -> Option<String> {
        if let Work::Reword(edit) = &self.work { edit.warning() } else { None }
    }
}

impl Transaction<'_> {
    pub fn accept(
        &self,
        Acceptance { id, proposal, uncite, work }: &Acceptance,
    ) -> Result<MemoryId> {
        if self.inspector.record(id)?.proposal.is_none_or(|open| open.event != *proposal) {
            return Err(has_changed(id));
        }
        self.close_proposal(id, Some("accepted"))?;
        uncite.iter().try_for_each(|citation| self.uncite(id, citation))?;
        match work {
            Work::Nothing => {}
            Work::Vouch(validation) => drop(self.validate(validation)?),
            Work::Reword(edit) => drop(self.edit(edit)?),
            Work::Archive(note) => self.take_step(id, Action::Archive, note.as_deref())?,
        }
        Ok(id.clone())
    }

    /// False if it has none.
    pub fn close_proposal(&self, id: &MemoryId, note: Option<&str>) -> Result<bool> {
        let note = tidy_note(note)?;
        self.revise(id, |record| {
            Ok(Vec::from_iter(record.proposal.as_ref().map(|_| Change::ProposalClosed { note })))
        })
    }
}

impl Engmem {
    /// For decisions that came from the team. It never waits for a writer, and the next command
    /// tries again.
    pub(crate) fn close_what_others_settled(&mut self, now: Timestamp) -> Result<()> {
        let Some(store) = self.store.opened() else { return Ok(()) };
        if store.read(|reader| reader.settled_corrections())?.is_empty() {
            return Ok(());
        }
        self.store.existing()?.write_if_free(|_| Ok(()))?;
        // Any commit closes the proposals that are settled, so an empty one is enough.
        self.operation(now).commit(|_| Ok(()))
    }
}
