//! Storing a new memory.

use std::collections::BTreeSet;

use serde::Serialize;

use super::gate::Author;
use super::ground::{Accepted, first_grounds, grounding};
use super::transaction::{Operation, Transaction};
use crate::code::{self, Tracker};
use crate::domain::citation::Pin;
use crate::domain::content::{Content, MAX_TAGS, check_count, tidy, tidy_tags};
use crate::domain::error::Result;
use crate::domain::event::{Change, Snapshot};
use crate::domain::history::History;
use crate::domain::id::MemoryId;
use crate::domain::outlook::Grounds;
use crate::domain::record::Record;
use crate::domain::reference::Reference;
use crate::domain::time::Timestamp;
use crate::domain::vocabulary::{CitationState, Evidence, Kind, LinkType, Severity, Status};
use crate::engmem::Engmem;
use crate::engmem::embeddings::Vectors;
use crate::engmem::read::{Citation, Memory, NearMatch, near};
use crate::judge::pin_mentions;
use crate::store::Reader;

/// A memory to store.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct NewMemory {
    /// What it says.
    pub statement: String,
    /// Each may be a comma-separated list.
    pub tags: Vec<String>,
    /// The code that it is about: `path`, `path:N`, `path:N-M`, `path#LN-LM` or `path#Symbol`.
    pub citations: Vec<String>,
    /// Leave the paths and symbols that the statement mentions uncited.
    pub no_auto_cite: bool,
    /// Store it as a draft, for a person to approve.
    pub draft: bool,
    /// The memory that it replaces: at once, or for a draft, on approval.
    pub supersedes: Option<String>,
    /// A memory that it cannot be true together with.
    pub contradicts: Option<String>,
    /// Never share it.
    pub private: bool,
    /// Its kind and provenance.
    pub details: Details,
    /// Store it although it looks like a secret. That holds only for a person's private memory.
    #[doc(hidden)]
    pub overrule_guard: bool,
    /// Whether its citations were copied from another memory, so that nobody chose them for this one.
    pub(crate) inherits_citations: bool,
    /// In place of a random one.
    pub(crate) id: Option<MemoryId>,
}

impl NewMemory {
    /// A note with the defaults.
    pub fn new(statement: impl Into<String>) -> Self {
        Self { statement: statement.into(), ..Self::default() }
    }

    /// A successor to `old`, with its kind, tags and privacy, citing its code as that is now.
    pub fn in_place_of(old: &Memory, statement: impl Into<String>) -> Self {
        let found = old
            .citations
            .iter()
            .filter(|citation| citation.valid || citation.state == CitationState::Changed);
        Self {
            tags: old.tags.clone(),
            citations: found.map(Citation::place).collect(),
            supersedes: Some(old.id.to_string()),
            private: old.private,
            inherits_citations: true,
            details: Details {
                kind: Some(old.kind),
                severity: Some(old.severity),
                scope: old.provenance.scope.clone(),
                max_age_days: Some(old.max_age_days),
                ..Details::default()
            },
            ..Self::new(statement)
        }
    }

    /// All of its pins, the places of those that come from mentions, and the mentions that gave none.
    fn pins(
        &self,
        statement: &str,
        tracker: &Tracker,
        author: &Author,
    ) -> Result<(Vec<Pin>, Vec<String>, Vec<UnresolvedMention>)> {
        let mut pins = tracker.pin_all(&Reference::parse_all(&self.citations)?)?;
        for pin in &mut pins {
            *pin = author.choose(std::mem::take(pin), &tracker.tree);
            pin.chosen &= !self.inherits_citations || tracker.tree.tracks(&pin.path);
        }
        let (mut places, mut unresolved) = (Vec::new(), Vec::new());
        let checkout = tracker.checkout();
        let folder =
            checkout.within(checkout.working_dir()).filter(|it| it != ".").unwrap_or_default();
        let present = |_: &_, _: &_| (!self.no_auto_cite).then(|| code::Snapshot::present(tracker));
        for mentioned in pin_mentions(statement, &folder, &pins, present) {
            match mentioned.outcome {
                Ok(pin) => {
                    places.push(pin.place());
                    pins.push(pin);
                }
                Err(reason) => unresolved.push(UnresolvedMention { text: mentioned.text, reason }),
            }
        }
        Ok((pins, places, unresolved))
    }
}

/// What can be said of a memory when storing or editing it. None keeps the default, or the present
/// value; an empty string clears a text.
#[derive(Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct Details {
    /// What sort of knowledge it is.
    pub kind: Option<Kind>,
    /// How much it matters.
    pub severity: Option<Severity>,
    /// Whether its citations and grounds go unchecked.
    pub exempt: Option<bool>,
    /// How it came to be known. Soft evidence makes it a draft.
    pub evidence: Option<Evidence>,
    /// How it got into engmem.
    pub origin: Option<String>,
    /// Who or what says so.
    pub source: Option<String>,
    /// What it applies to, if not the whole repository.
    pub scope: Option<String>,
    /// When it was seen to be true.
    pub observed_at: Option<Timestamp>,
    /// When it began to hold, if not when it was written.
    pub valid_from: Option<Timestamp>,
    /// When it stops holding, exclusive. `Some(None)` leaves that open again.
    pub valid_until: Option<Option<Timestamp>>,
    /// Makes it volatile: stale after this long without a validation. `Some(None)` undoes that.
    pub max_age_days: Option<Option<u32>>,
    /// Leaves unsaid when it was seen to be true.
    #[doc(hidden)]
    pub clears_observed_at: bool,
    /// Has it hold from when it was written.
    #[doc(hidden)]
    pub clears_valid_from: bool,
}

impl Details {
    pub(crate) fn applied_to(&self, content: Content) -> Content {
        let text = |given: &Option<String>, present| match given {
            Some(given) => Some(tidy(given)).filter(|text| !text.is_empty()),
            None => present,
        };
        let mut content = Content {
            kind: self.kind.unwrap_or(content.kind),
            severity: self.severity.unwrap_or(content.severity),
            exempt: self.exempt.unwrap_or(content.exempt),
            evidence: self.evidence.unwrap_or(content.evidence),
            origin: text(&self.origin, content.origin),
            source: text(&self.source, content.source),
            scope: text(&self.scope, content.scope),
            observed_at: self
                .observed_at
                .or(content.observed_at)
                .filter(|_| !self.clears_observed_at),
            valid_from: self.valid_from.or(content.valid_from).filter(|_| !self.clears_valid_from),
            valid_until: self.valid_until.unwrap_or(content.valid_until),
            max_age_days: self.max_age_days.unwrap_or(content.max_age_days),
            ..content
        };
        content.demote_if_soft();
        content
    }
}

/// What came of storing.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Stored {
    /// The new memory, or the one that it repeats.
    #[serde(flatten)]
    pub memory: Memory,
    /// Whether it repeats a live memory exactly, and so was folded into that one.
    pub folded: bool,
    /// The places that were cited because the statement mentions them.
    pub auto_cited: Vec<String>,
    /// Mentions of code here that could not be cited.
    pub unresolved_mentions: Vec<UnresolvedMention>,
    /// Memories that say something similar. Similar is not the same, so nothing is done about them.
    pub near_matches: Vec<NearMatch>,
    /// What could not be done in full.
    pub warnings: Vec<String>,
}

/// A path or a symbol in a statement that was not turned into a citation.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct UnresolvedMention {
    /// As it stands in the statement.
    pub text: String,
    /// Why not, such as that it could mean several things.
    pub reason: String,
}

/// A new memory with its code pinned and its statement embedded.
pub struct PreparedMemory {
    id: MemoryId,
    content: Content,
    tags: BTreeSet<String>,
    pins: Vec<Pin>,
    grounds: Grounds,
    /// What was said outright, and so goes to a memory that this one repeats.
    given: Details,
    replaced: Option<MemoryId>,
    opposed: Option<MemoryId>,
    auto_cited: Vec<String>,
    unresolved_mentions: Vec<UnresolvedMention>,
    pub vectors: Vectors,
}

impl Engmem {
    /// Stores a memory, pinning the code that it cites.
    pub fn store(&mut self, new: &NewMemory, now: Timestamp) -> Result<Stored> {
        self.store_and_then(new, now, |_, _| Ok(()))
    }

    /// `last_step` is part of the same transaction.
    pub(crate) fn store_and_then(
        &mut self,
        new: &NewMemory,
        now: Timestamp,
        last_step: impl FnOnce(&Transaction, &MemoryId) -> Result<()>,
    ) -> Result<Stored> {
        self.warm_up()?;
        let mut operation = self.operation(now);
        let (is_private, new) = (new.private, operation.prepare_memory(new)?);
        let id = operation.commit(|tx| {
            let id = tx.store(&new)?;
            last_step(tx, &id).map(|()| id)
        })?;
        self.inspect(now, |inspector| {
            let memory = inspector.memory(&id)?;
            let turned_private = (memory.private && !is_private && !memory.personal).then(|| {
                format!("it is private, like the memory that it replaces; `engmem share {}` changes that", memory.short_id)
            });
            Ok(Stored {
                memory,
                folded: id != new.id,
                near_matches: near(
                    inspector.reader,
                    &id,
                    &new.content.statement,
                    new.vectors.gist.as_ref(),
                )?,
                warnings: new.vectors.warning().into_iter().chain(turned_private).collect(),
                auto_cited: new.auto_cited,
                unresolved_mentions: new.unresolved_mentions,
            })
        })
    }
}

impl Operation<'_> {
    pub fn prepare_memory(&mut self, new: &NewMemory) -> Result<PreparedMemory> {
        let (now, is_personal) = (self.author.now, self.judge.tracker.checkout().is_personal());
        let new = &NewMemory {
            private: new.private || is_personal,
            no_auto_cite: new.no_auto_cite || is_personal,
            ..new.clone()
        };
        let mut content = new.details.applied_to(Content {
            statement: tidy(&new.statement),
            private: new.private,
            status: if new.draft { Status::Draft } else { Status::Active },
            evidence: Evidence::DirectStatement,
            origin: Some("store".into()),
            source: Some(self.author.actor.to_string()),
            observed_at: Some(now),
            ..Content::default()
        });
        content.check_but(new.overrule_guard && new.private && self.author.is_person())?;
        content.check_interval(now)?;
        let mut resolve = |name: &Option<String>| {
            name.as_ref()
                .map(|name| self.inspect(|inspector| inspector.reader.resolve(name)))
                .transpose()
        };
        let (replaced, opposed) = (resolve(&new.supersedes)?, resolve(&new.contradicts)?);
        // What replaces a private memory is as a rule about the same private matter.
        let old = replaced.as_ref().map(|old| self.inspect(|it| it.record(old))).transpose()?;
        content.private |= old.as_ref().is_some_and(Record::is_private);
        let tags = tidy_tags(&new.tags)?;
        let (pins, auto_cited, unresolved_mentions) =
            new.pins(&content.statement, &self.judge.tracker, &self.author)?;
        if !self.author.is_person() {
            // Whatever an agent says of its note, only a person makes it active or their own statement.
            content.status = Status::Draft;
            content.origin = Some("agent".into());
            content.evidence = match new.details.evidence {
                Some(claimed) if !claimed.is_hard() => claimed,
                _ if pins.is_empty() => Evidence::Inferred,
                _ => Evidence::SourceBacked,
            };
        }
        let Details { kind, severity, exempt, max_age_days, .. } = new.details;
        let id = new.id.clone().unwrap_or_else(MemoryId::random);
        let grounds = match &old {
            _ if content.exempt => Vec::new(),
            Some(old) => {
                self.inspect(|it| it.grounds_now(&content, &pins, Some(old), Accepted::Nothing))?
            }
            None => first_grounds(&self.judge, &content, &pins),
        };
        Ok(PreparedMemory {
            grounds,
            vectors: self.embed(&id, &content.statement)?,
            given: Details { kind, severity, exempt, max_age_days, ..Details::default() },
            id,
            content,
            tags,
            pins,
            replaced,
            opposed,
            auto_cited,
            unresolved_mentions,
        })
    }
}

impl Transaction<'_> {
    /// Returns the new memory, or the one that it repeats.
    pub fn store(&self, new: &PreparedMemory) -> Result<MemoryId> {
        let PreparedMemory { content, tags, pins, replaced, opposed, .. } = new;
        let now = self.author.now;
        let stands_alone = replaced.is_none() && opposed.is_none();
        if let Some(id) = repeated(self, content, pins, now)?.filter(|_| stands_alone) {
            self.fold_into(&id, new)?;
            return new.vectors.put(self).map(|()| id);
        }
        let (tags, pins) = (tags.clone(), pins.clone());
        let snapshot = Snapshot { fields: content.fields(), tags, pins, links: Vec::new() };
        let mut history = History::new(new.id.clone(), Vec::new());
        let grounded = grounding(&content.revision(), new.grounds.clone(), &[], false);
        let changes = [Change::Created(snapshot)].into_iter().chain(grounded).collect();
        self.apply(&self.gate().sign(&mut history, changes)?, now)?;
        match replaced {
            Some(old) if content.status == Status::Active => {
                self.supersede(old, &new.id, None, None)?
            }
            Some(old) => self.link(&new.id, LinkType::Supersedes, old)?,
            None => {}
        }
        opposed.iter().try_for_each(|other| self.link(&new.id, LinkType::Contradicts, other))?;
        if new.grounds.is_empty() {
            self.keep_inferred_grounds(&new.id, None, &new.grounds)?;
        }
        new.vectors.put(self).map(|()| new.id.clone())
    }

    fn fold_into(&self, id: &MemoryId, new: &PreparedMemory) -> Result<()> {
        let fold = |record: &Record| {
            let tags = &record.tags | &new.tags;
            check_count("tags", tags.len(), MAX_TAGS)?;
            let edit = record.edit_towards(&new.given.applied_to(record.content.clone()), &tags);
            // Storing the same words as a draft must not change an approved memory.
            let is_alike = record.content.status == new.content.status;
            Ok(Vec::from_iter(edit.into_change().filter(|_| is_alike)))
        };
        self.revise(id, fold).map(drop)
    }
}

/// The live memory that has this very text, scope, citations and interval.
fn repeated(
    reader: &Reader,
    content: &Content,
    pins: &[Pin],
    now: Timestamp,
) -> Result<Option<MemoryId>> {
    let code = |pin: &Pin| (pin.place(), pin.text.clone());
    let wanted: BTreeSet<_> = pins.iter().map(code).collect();
    let is_repeat = |record: &Record| {
        let old = &record.content;
        (&old.statement, &old.scope) == (&content.statement, &content.scope)
&& (old.valid_from, old.valid_until) == (content.valid_from, content.valid_until)
            // Folding must not change who sees it, nor pass an approved memory off as a draft.
            && old.private == content.private
            && (old.status == Status::Active || old.status == content.status)
            && !record.is_expired(now)
            && record.last_pins().map(code).collect::<BTreeSet<_>>() == wanted
    };
    for id in reader.with_revision(&content.revision())? {
        if reader.record(&id)?.is_some_and(|record| is_repeat(&record)) {
            return Ok(Some(id));
        }
    }
    Ok(None)
}
