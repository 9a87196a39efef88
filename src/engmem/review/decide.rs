//! A reviewer's decisions, each bound to the memory and the code that they saw.

use std::fmt;
use std::str::FromStr;

use serde::Serialize;

use crate::domain::content::tidy;
use crate::domain::error::{Error, ErrorKind, Result};
use crate::domain::id::digest;
use crate::domain::time::Timestamp;
use crate::domain::vocabulary::{Choice, CitationState, Status};
use crate::engmem::Engmem;
use crate::engmem::read::Memory;
use crate::engmem::write::{MemoryEdit, NewMemory, Vouching, reason_given};

/// A memory and its code as someone saw them. It goes to text and back.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Seen {
    id: String,
    words: String,
    code: String,
}

impl Seen {
    /// The memory's id.
    pub fn id(&self) -> &str {
        &self.id
    }

    fn expect(&self, memory: &Memory) -> Result<()> {
        let (now, id) = (memory.seen(), &memory.short_id);
        let change = match () {
            () if now.words != self.words => format!("{id} has changed since you saw it"),
            () if now.code != self.code => {
                format!("the code that {id} cites has changed since you saw it")
            }
            () => return Ok(()),
        };
        Err(Error::new(ErrorKind::Stale, change)
            .with_hint("read it as it is now, and decide again"))
    }
}

impl fmt::Display for Seen {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}.{}.{}", self.id, self.words, self.code)
    }
}

impl FromStr for Seen {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        match text.split('.').collect::<Vec<_>>()[..] {
            [id, words, code] => Ok(Self { id: id.into(), words: words.into(), code: code.into() }),
            _ => Err(Error::invalid("the decision does not name the revision that was seen")
                .with_hint("read the memory again")),
        }
    }
}

/// A decision, with what it needs.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Answer {
    /// What to do.
    pub choice: Choice,
    /// The new statement, to edit or supersede; the event's id, to keep one of rival edits.
    pub text: String,
    /// Why. Settling a conflict needs it.
    pub note: Option<String>,
}

impl Answer {
    /// With no text and no note.
    pub fn new(choice: Choice) -> Self {
        Self { choice, text: String::new(), note: None }
    }
}

/// What came of a decision.
#[derive(Clone, Debug, Default, Serialize)]
#[non_exhaustive]
pub struct Decided {
    /// The memories that it was about, as they are now; a successor comes last.
    pub memories: Vec<Memory>,
    /// How many of a selection it does not apply to. They were left alone.
    pub passed_over: usize,
    /// What could not be done in full.
    pub warnings: Vec<String>,
}

impl Memory {
    /// What a decision about it must name. Code that has only shifted counts as the same.
    #[doc(hidden)]
    pub fn seen(&self) -> Seen {
        let rivals = Vec::from_iter(self.rival_edits.iter().map(|rival| &rival.event));
        let opponents =
            Vec::from_iter(self.contradicted_by.iter().map(|other| (&other.id, &other.statement)));
        let facts = (self.status, self.kind, self.severity, self.private, self.exempt, &self.tags);
        let rest = serde_json::json!([
            facts,
            self.provenance,
            self.valid_from,
            self.valid_until,
            self.links,
            rivals,
            opponents
        ]);
        let code = self.citations.iter().flat_map(|citation| {
            let state = if citation.valid { "valid" } else { citation.state.as_str() };
            let diff = citation
                .diff
                .iter()
                .flat_map(|diff| diff.lines())
                .filter(|line| !line.starts_with("@@"));
            [&citation.id, state, citation.snippet.as_deref().unwrap_or_default()]
                .into_iter()
                .chain(diff)
        });
        Seen {
            id: self.id.to_string(),
            words: digest(&[&self.revision, &rest.to_string()]),
            code: digest(&Vec::from_iter(code)),
        }
    }

    /// What can be done with it by itself, the likeliest first. A conflict adds its own.
    #[doc(hidden)]
    pub fn choices(&self) -> Vec<Choice> {
        let (is_draft, is_active) = (self.status == Status::Draft, self.status == Status::Active);
        let is_stale = self.has_broken_citation();
        let choices = [
            (Choice::Approve, is_draft),
            (Choice::Validate, is_active && !is_stale),
            (Choice::Repin, (is_active || is_draft) && is_stale && self.can_be_repinned()),
            (Choice::Uncite, (is_active || is_draft) && is_stale && !self.can_be_repinned()),
            (Choice::EditAndApprove, is_draft),
            (Choice::Edit, is_active || is_draft),
            (Choice::Supersede, is_active),
            (Choice::Archive, is_active),
            (Choice::Reject, is_draft),
            (Choice::Unarchive, self.status == Status::Archived),
        ];
        choices.into_iter().filter(|(_, applies)| *applies).map(|(choice, _)| choice).collect()
    }
}

impl Engmem {
    /// Acts on memories as the person saw them. It does nothing, and fails with
    /// [`ErrorKind::Stale`], if one of them or its code has changed since.
    ///
    /// To settle a conflict, name both sides, and the one to keep first.
    #[doc(hidden)]
    pub fn decide(&mut self, seen: &[Seen], answer: &Answer, now: Timestamp) -> Result<Decided> {
        let mut memories: Vec<Memory> = self.inspect(now, |inspector| {
            let check = |seen: &Seen| {
                inspector.named(&seen.id).and_then(|memory| seen.expect(&memory).map(|()| memory))
            };
            seen.iter().map(check).collect()
        })?;
        let (choice, note) = (answer.choice, answer.note.as_deref());
        if !matches!(choice, Choice::Keep | Choice::KeepBoth | Choice::KeepEdit) {
            memories.retain(|memory| memory.choices().contains(&choice));
        }
        let ids = Vec::from_iter(memories.iter().map(|memory| memory.id.as_str()));
        let mut warnings = Vec::new();
        let after = match (choice, &memories[..]) {
            (Choice::Approve, [_, ..]) => self.approve(&memories, now)?,
            (Choice::Reject, [_, ..]) => self.reject(&ids, note, now)?,
            (Choice::Archive, [_, ..]) => self.archive(&ids, note, now)?,
            (Choice::Unarchive, [_, ..]) => self.unarchive(&ids, note, now)?,
            (Choice::Validate | Choice::Repin, [_, ..]) => {
                let vouching = Vouching {
                    note: answer.note.clone(),
                    repin: choice == Choice::Repin,
                    expected_revision: None,
                };
                self.validate_as_seen(memories.clone(), &vouching, now)?
            }
            (Choice::Uncite, [_, ..]) => self.vouch_without_lost_code(&memories, answer, now)?,
            (Choice::Edit | Choice::EditAndApprove, [memory]) => {
                self.reword(memory, answer, &mut warnings, now)?
            }
            (Choice::Supersede, [first, rest @ ..]) => {
                self.replace(first, rest, answer, &mut warnings, now)?
            }
            (Choice::Keep | Choice::KeepBoth, [kept, other]) => {
                self.settle(kept, other, answer, now)?
            }
            (Choice::KeepEdit, [memory]) => vec![self.resolve_edits(
                memory.id.as_str(),
                &answer.text,
                note.unwrap_or_default(),
                now,
            )?],
            _ => {
                return Err(Error::invalid(format!(
                    "{choice} does not apply to what was selected"
                ))
                .with_hint("select other memories, or choose something else"));
            }
        };
        Ok(Decided { memories: after, passed_over: seen.len() - memories.len(), warnings })
    }

    fn vouch_without_lost_code(
        &mut self,
        memories: &[Memory],
        answer: &Answer,
        now: Timestamp,
    ) -> Result<Vec<Memory>> {
        let mut trimmed = Vec::new();
        for memory in memories {
            let (lost, citations): (Vec<_>, _) = memory
                .citations
                .iter()
                .cloned()
                .partition(|citation| citation.state == CitationState::Missing);
            for citation in lost {
                self.remove_citation(memory.id.as_str(), &citation.id, now)?;
            }
            trimmed.push(Memory { citations, ..memory.clone() });
        }
        self.validate_as_seen(
            trimmed,
            &Vouching { note: answer.note.clone(), repin: true, expected_revision: None },
            now,
        )
    }

    fn reword(
        &mut self,
        memory: &Memory,
        answer: &Answer,
        warnings: &mut Vec<String>,
        now: Timestamp,
    ) -> Result<Vec<Memory>> {
        let edit = MemoryEdit {
            // The diff was in view, so new words are about the new code.
            repin: tidy(&answer.text) != memory.statement && memory.can_be_repinned(),
            statement: Some(answer.text.clone()),
            expected_revision: Some(memory.revision.clone()),
            ..MemoryEdit::default()
        };
        let edited = self.edit(memory.id.as_str(), &edit, now)?;
        warnings.extend(edited.warnings);
        if !edited.changed && answer.choice == Choice::Edit {
            warnings.push("the words are the same, so nothing was changed".into());
        }
        if answer.choice == Choice::EditAndApprove {
            self.approve(&[edited.memory], now)
        } else {
            Ok(vec![edited.memory])
        }
    }

    /// One new statement takes the place of them all, with all their tags and code, the highest
    /// severity and the earliest expiry.
    fn replace(
        &mut self,
        first: &Memory,
        rest: &[Memory],
        answer: &Answer,
        warnings: &mut Vec<String>,
        now: Timestamp,
    ) -> Result<Vec<Memory>> {
        let mut new = NewMemory::in_place_of(first, &answer.text);
        for memory in rest {
            let NewMemory { tags, citations, private, details, .. } =
                NewMemory::in_place_of(memory, "");
            if (private, &details.scope) != (new.private, &new.details.scope)
                || memory.valid_from > now
            {
                let (one, other) = (&first.short_id, &memory.short_id);
                return Err(Error::invalid(format!(
                    "{one} and {other} differ in scope, privacy or when they hold"
                ))
                .with_hint("supersede each by itself"));
            }
            new.tags.extend(tags);
            new.citations.extend(citations);
            new.details.severity = new.details.severity.max(details.severity);
            new.details.max_age_days = Some(
                [new.details.max_age_days, details.max_age_days]
                    .into_iter()
                    .flatten()
                    .flatten()
                    .min(),
            );
        }
        let stored = self.store(&new, now)?;
        warnings.extend(stored.warnings);
        let mut after = vec![self.show(first.id.as_str(), now)?];
        for old in rest {
            after.push(self.supersede(
                old.id.as_str(),
                stored.memory.id.as_str(),
                None,
                answer.note.as_deref(),
                now,
            )?);
        }
        after.push(stored.memory);
        Ok(after)
    }

    fn settle(
        &mut self,
        kept: &Memory,
        other: &Memory,
        answer: &Answer,
        now: Timestamp,
    ) -> Result<Vec<Memory>> {
        let reason = reason_given(answer.note.as_deref().unwrap_or_default())?;
        let keep = (answer.choice == Choice::Keep).then_some(kept.id.as_str());
        // Only an active memory can take another's place, and choosing a draft approves of it.
        if keep.is_some() && kept.status == Status::Draft {
            self.approve(std::slice::from_ref(kept), now)?;
        }
        self.resolve(kept.id.as_str(), other.id.as_str(), keep, &reason, now)
    }
}
