//! A memory beside its evidence, with what can be done about it.

use askama::Template;
use engmem::internal::{Cause, CheckedClaim, Choice, Pending};
use engmem::{Citation, Memory, Status, Timestamp};
use itertools::Itertools;

use super::code::Code;
use super::details::{DetailsForm, values_of};
use super::fields::Fields;
use super::markdown;
use crate::labels::{self, Offer, rival_sides, rival_value};
use crate::text::{ago, preview};

/// A listing shows every broken citation, and up to this many in all.
const LISTED_CITATIONS: usize = 3;

/// Something to decide: one memory, a document's claim, or the two sides of a conflict.
#[derive(Template)]
#[template(path = "card.html")]
pub struct Card<'a> {
    memories: &'a [Memory],
    /// None outside the queue.
    item: Option<&'a Pending>,
    is_listed: bool,
    /// What it shares with others in the queue.
    cause: Option<&'a Cause>,
    back: &'a str,
    now: Timestamp,
    /// From an action that failed.
    pub typed: Option<Typed>,
}

pub struct Typed {
    pub choice: Choice,
    pub fields: Fields,
}

/// The line that says what a memory is, and how far to trust it.
#[derive(Template)]
#[template(path = "labels.html")]
pub struct Labels<'a> {
    pub memory: &'a Memory,
    pub now: Timestamp,
}

/// A document's sentence beside the code that speaks against it.
#[derive(Template)]
#[template(path = "claim.html")]
struct ClaimView<'a> {
    claim: &'a CheckedClaim,
    correction: Option<Code>,
}

impl<'a> ClaimView<'a> {
    fn of(claim: &'a CheckedClaim) -> Self {
        Self {
            claim,
            correction: claim.correction_diff().map(|diff| Code::of_diff(&claim.path, &diff)),
        }
    }
}

fn needs_text(choice: Choice) -> bool {
    matches!(choice, Choice::Edit | Choice::EditAndApprove | Choice::Supersede)
}

impl<'a> Card<'a> {
    pub fn listed(
        pending: &'a Pending,
        cause: Option<&'a Cause>,
        back: &'a str,
        now: Timestamp,
    ) -> Self {
        Self { item: Some(pending), cause, ..Self::settled(&pending.memories, back, now) }
    }

    /// To stand in the queue's list, although it no longer waits.
    pub fn settled(memories: &'a [Memory], back: &'a str, now: Timestamp) -> Self {
        Self { is_listed: true, ..Self::whole(memories, back, now) }
    }

    pub fn whole(memories: &'a [Memory], back: &'a str, now: Timestamp) -> Self {
        Self { memories, item: None, is_listed: false, cause: None, back, now, typed: None }
    }

    /// What the script knows it by, wherever it stands on the page.
    pub fn name(&self) -> String {
        let of_memories = || self.memories.iter().map(|memory| memory.id.to_string()).collect();
        self.item.map_or_else(of_memories, Pending::ids).into_iter().sorted().join(" ")
    }

    /// What a decision on it must name.
    fn seen(&self) -> String {
        let of_memories = || self.memories.iter().map(Memory::seen).collect();
        self.item.map_or_else(of_memories, Pending::seen).iter().join(" ")
    }

    fn choices(&self) -> Vec<Choice> {
        let of_memories = || self.memories.iter().flat_map(Memory::choices).collect();
        self.item.map_or_else(of_memories, Pending::choices)
    }

    /// What its editors begin with.
    fn first_words(&self) -> String {
        let of_memory = |memory: &Memory| memory.correction().unwrap_or(memory.statement.clone());
        let words = self.item.and_then(Pending::correction);
        words.or_else(|| self.memories.first().map(of_memory)).unwrap_or_default()
    }

    fn correction(&self, memory: &Memory) -> Option<Code> {
        let diff = memory.correction_diff().filter(|_| memory.takes(Choice::Fix))?;
        Some(Code::of_diff("statement.md", &diff))
    }

    fn claims(&self) -> Vec<ClaimView<'a>> {
        self.item.map(Pending::further_claims).into_iter().flatten().map(ClaimView::of).collect()
    }

    fn typed_details(&self) -> Option<&Fields> {
        self.typed.as_ref().filter(|typed| typed.choice == Choice::Amend).map(|it| &it.fields)
    }

    fn details(&self, memory: &Memory) -> DetailsForm {
        DetailsForm { values: self.typed_details().cloned().unwrap_or_else(|| values_of(memory)) }
    }

    fn labels(&self, memory: &'a Memory) -> Labels<'a> {
        Labels { memory, now: self.now }
    }

    /// Those shown, broken ones first.
    fn citations(&self, memory: &'a Memory) -> Vec<(&'a Citation, Option<Code>)> {
        let (mut shown, valid): (Vec<_>, Vec<_>) =
            memory.citations.iter().partition(|citation| !citation.valid);
        let room =
            if self.is_listed { LISTED_CITATIONS.saturating_sub(shown.len()) } else { usize::MAX };
        shown.extend(valid.into_iter().take(room));
        shown.into_iter().map(|citation| (citation, Code::of(citation, self.is_listed))).collect()
    }

    fn buttons(&self) -> Vec<Offer> {
        self.choices().into_iter().filter(|choice| !needs_text(*choice)).map(Offer::of).collect()
    }

    /// What opens each editor, and the buttons under it.
    fn editors(&self) -> Vec<(Offer, Vec<Offer>)> {
        let among = |wanted: &[Choice]| {
            self.choices().into_iter().filter(|it| wanted.contains(it)).map(Offer::of).collect_vec()
        };
        // The first button is the one that Ctrl+Enter presses.
        let editors = [
            (
                Offer::of(Choice::Edit),
                [Choice::Edit, Choice::EditAndApprove]
                    .iter()
                    .flat_map(|it| among(&[*it]))
                    .collect(),
            ),
            (Offer::of(Choice::Supersede), among(&[Choice::Supersede])),
        ];
        editors.into_iter().filter(|(.., buttons)| !buttons.is_empty()).collect()
    }

    fn typed_in(&self, buttons: &[Offer]) -> Option<&str> {
        let typed = self
            .typed
            .as_ref()
            .filter(|typed| buttons.iter().any(|button| button.choice == typed.choice));
        typed.map(|typed| typed.fields.text("text"))
    }

    /// Whether an editor holds the text that was typed.
    pub fn holds_typed_text(&self) -> bool {
        self.memories.len() == 1 && self.editors().iter().any(|(_, it)| self.typed_in(it).is_some())
    }

    fn note(&self) -> &str {
        self.typed.as_ref().map_or("", |typed| typed.fields.text("note"))
    }
}
