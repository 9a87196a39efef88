//! A memory as callers see it: what was stored, and how it stands in this checkout now.

use std::collections::BTreeSet;
use std::path::Path;

use serde::Serialize;

use crate::domain::citation::{Pin, Span, Verdict, place};
use crate::domain::decay::DecayFactors;
use crate::domain::diff;
use crate::domain::event::{Actor, Link};
use crate::domain::fix::{Fix, applicable, edits_of};
use crate::domain::id::{EventId, MemoryId, digest};
use crate::domain::outlook::{Ground, Sign};
use crate::domain::proposal::Replacement;
use crate::domain::record::{OpenProposal, RivalEdit, Validation};
use crate::domain::splice::spliced;
use crate::domain::time::Timestamp;
use crate::domain::trust::{Trust, is_affected};
use crate::domain::vocabulary::{
    Applicability, CitationState, Corroboration, Evidence, Kind, Outlook, Remedy, Severity, Status,
};

/// A statement of up to this length is read at a glance.
const SHORT_STATEMENT_CHARS: usize = 300;

/// A memory, with its citations checked against the checkout.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Memory {
    /// Its id.
    pub id: MemoryId,
    /// The shortest prefix of the id that is unique here, with at least eight digits.
    pub short_id: String,
    /// Its id in the source that it was imported from.
    pub external_id: Option<String>,
    /// What it says.
    pub statement: String,
    /// Names this wording of the statement.
    pub revision: String,
    /// What sort of knowledge it is.
    pub kind: Kind,
    /// In lower case, sorted.
    pub tags: Vec<String>,
    /// Where it stands in its life.
    pub status: Status,
    /// How much it matters.
    pub severity: Severity,
    /// Whether it stays on this machine.
    pub private: bool,
    /// Whether it is the user's own, and belongs to no repository.
    pub personal: bool,
    /// Its repository, in an answer that may hold others'.
    #[serde(flatten)]
    pub home: Option<Home>,
    /// Whether its words, citations and grounds are all for the team. They are not if it is private
    /// or a draft, or rests on a file that git does not track.
    pub shared: bool,
    /// Whether it is new or changed only on the branch that is checked out, and has not landed.
    pub proposed: bool,
    /// Whether its citations are left out of its status.
    pub exempt: bool,
    /// What the states of its citations add up to.
    pub corroboration_status: Corroboration,
    /// Whether the statement is still true, as far as the code shows.
    pub outlook: Outlook,
    /// What speaks against it, gravest first.
    pub signs: Vec<Sign>,
    /// Why the outlook is unknown.
    pub outlook_reason: Option<String>,
    /// The lines that bore it out when it was written or last vouched for.
    pub grounds: Vec<Ground>,
    /// Valid citations over all citations, and 0.5 with none.
    pub confidence: f64,
    /// From 0, fresh, to 1.
    pub decay: f64,
    /// Why it has decayed that much.
    pub decay_factors: DecayFactors,
    /// The other side of each open contradiction.
    pub contradicted_by: Vec<Neighbour>,
    /// What has taken its place.
    pub superseded_by: Vec<Neighbour>,
    /// For a draft, the active memories that approving it would replace.
    pub replaces: Vec<Neighbour>,
    /// The drafts that are to replace it.
    pub corrections: Vec<Neighbour>,
    /// What an agent proposes to do about it.
    pub agent_proposal: Option<AgentProposal>,
    /// Whether it is superseded, and what took its place is gone.
    #[serde(skip)]
    pub(crate) has_lost_successor: bool,
    /// The code that it is about.
    pub citations: Vec<Citation>,
    /// Its links to other memories.
    pub links: Vec<Link>,
    /// How it came to be known.
    #[serde(flatten)]
    pub provenance: Provenance,
    /// When the statement began to hold.
    pub valid_from: Timestamp,
    /// When it stops holding, exclusive.
    pub valid_until: Option<Timestamp>,
    /// Whether now, or the time that was asked about, lies between the two.
    pub in_force: bool,
    /// For a volatile claim, how long it may go without being validated.
    pub max_age_days: Option<u32>,
    /// Whether it has gone longer than that.
    pub expired: bool,
    /// Whether an audit has asked for it to be checked, and nobody has since.
    pub needs_revalidation: bool,
    /// When it was first written.
    pub created_at: Timestamp,
    /// Who first wrote it.
    pub created_by: Actor,
    /// When it last changed.
    pub updated_at: Timestamp,
    /// When someone last vouched for this revision.
    pub validated_at: Option<Timestamp>,
    /// The later of that and the writing of this revision. Decay counts from here.
    pub vouched_at: Timestamp,
    /// Everyone who has vouched for any revision, oldest first.
    pub validations: Vec<Validation>,
    /// Each side of edits that were made apart and disagree.
    pub rival_edits: Vec<RivalEdit>,
}

impl Memory {
    /// Whether all of its cited code can still be found.
    #[doc(hidden)]
    pub fn can_be_repinned(&self) -> bool {
        self.citations.iter().all(|citation| citation.state != CitationState::Missing)
    }

    /// Whether it is not in force, where its status does not say so already.
    #[doc(hidden)]
    pub fn is_out_of_its_time(&self) -> bool {
        !self.in_force && self.status != Status::Superseded
    }

    /// Whether an agent has proposed what to do about it, or it is a draft that replaces a memory.
    #[doc(hidden)]
    pub fn has_proposal(&self) -> bool {
        self.agent_proposal.is_some() || !self.replaces.is_empty()
    }

    /// Whether the code speaks against it.
    #[doc(hidden)]
    pub fn has_signs_in_code(&self) -> bool {
        self.signs.iter().any(Sign::is_about_code)
    }

    pub(crate) fn trust(&self) -> Trust {
        Trust { outlook: self.outlook, is_stale: self.expired || self.has_broken_citation() }
    }

    /// Whether a change in the code has put it in question.
    #[doc(hidden)]
    pub fn is_affected(&self) -> bool {
        is_affected(&self.signs, self.outlook, self.has_broken_citation())
    }

    /// The gravest reason not to rely on it, in a sentence. None if there is none.
    #[doc(hidden)]
    pub fn why_suspect(&self) -> Option<String> {
        if let Some(sign) = self.signs.first() {
            let sentence =
                sign.sentence_in(&self.statement).map(|it| format!(", against “{it:.160}”"));
            return Some(sign.text.clone() + &sentence.unwrap_or_default());
        }
        let broken = self.citations.iter().find(|it| it.state.is_broken() && self.is_affected())?;
        Some(format!("{} is {}, and that could not be judged", broken.place(), broken.state))
    }

    /// Whether its cited code has changed in ways that do not bear on it, and can be accepted as it is.
    pub fn is_stale_but_unaffected(&self) -> bool {
        self.status == Status::Active
            && self.outlook == Outlook::Unaffected
            && self.has_broken_citation()
            && self.can_be_repinned()
    }

    /// A digest of its cited code as that is now. Code that has only shifted counts as the same.
    pub(crate) fn state_of_citations(&self) -> String {
        let code = self.citations.iter().flat_map(|citation| {
            let state = if citation.valid { "valid" } else { citation.state.as_str() };
            let diff = citation.diff.iter().flat_map(|diff| diff.lines());
            [&citation.id, state, citation.snippet.as_deref().unwrap_or_default()]
                .into_iter()
                .chain(diff.filter(|line| !line.starts_with("@@")))
        });
        digest(&code.collect::<Vec<_>>())
    }

    /// A digest of its cited code and of its signs, which may lie in code that it does not cite.
    pub(crate) fn standing_of_code(&self) -> String {
        let in_code = self.signs.iter().filter(|sign| sign.is_about_code());
        let changes: BTreeSet<_> = in_code.map(Sign::change).collect();
        let citations = self.state_of_citations();
        digest(&changes.iter().chain([&citations]).map(String::as_str).collect::<Vec<_>>())
    }

    /// Whether it is the same memory in another clone, with the same words and the same verdict.
    pub(super) fn agrees_with(&self, other: &Self) -> bool {
        let verdict = |it: &Self| (it.status, it.outlook, it.corroboration_status);
        (&self.id, &self.revision, verdict(self)) == (&other.id, &other.revision, verdict(other))
    }

    pub(super) fn with_proposal(mut self, open: Option<OpenProposal>) -> Self {
        self.agent_proposal = open.map(|OpenProposal { event, by, at, proposal }| {
            let dropped = self.citations.iter().filter(|it| proposal.uncite.contains(&it.id));
            AgentProposal {
                event,
                action: proposal.action,
                dropped_citations: dropped.map(Citation::place).collect(),
                passages: proposal.passages,
                added_citations: proposal.cite,
                note: proposal.note,
                by,
                at,
                stale: proposal.code != self.standing_of_code(),
            }
        });
        self
    }

    /// Who wrote its words. None for an imported note whose author is not known: whoever ran the
    /// import is not that.
    pub fn author(&self) -> Option<String> {
        self.provenance
            .author
            .clone()
            .or((!self.is_imported()).then(|| self.created_by.to_string()))
    }

    /// False if new words would overrule a rival edit or an agent's proposal unseen.
    pub(crate) fn takes_fixes(&self) -> bool {
        self.rival_edits.is_empty() && self.agent_proposal.is_none()
    }

    /// Its fixes that can be applied at once.
    #[doc(hidden)]
    pub fn fixes(&self) -> Vec<&Fix> {
        applicable(self.signs.iter().flat_map(|sign| &sign.fix), Applicability::Unsafe)
    }

    /// Its statement with its fixes filled in. None if it has none.
    #[doc(hidden)]
    pub fn correction(&self) -> Option<String> {
        let fixes = self.fixes();
        let text = (!fixes.is_empty()).then(|| spliced(&self.statement, &edits_of(&fixes)));
        text.filter(|text| !text.trim().is_empty())
    }

    /// What its fixes would do to its statement, as a diff. None if it has none.
    #[doc(hidden)]
    pub fn correction_diff(&self) -> Option<String> {
        Some(self.diff_to(&self.correction()?))
    }

    pub(crate) fn diff_to(&self, text: &str) -> String {
        diff::of_file(&self.short_id, &format!("{}\n", self.statement), &format!("{text}\n"))
    }

    pub(crate) fn is_imported(&self) -> bool {
        self.provenance.origin.as_ref().is_some_and(|origin| origin.starts_with("import"))
    }

    /// Whether cited code has changed or gone, and it is not exempt.
    pub fn has_broken_citation(&self) -> bool {
        !self.exempt && self.citations.iter().any(|citation| citation.state.is_broken())
    }
}

impl Sign {
    /// The sentence that it speaks against, if the statement is too long to find that at a glance.
    pub fn sentence_in(&self, statement: &str) -> Option<&str> {
        let is_long = statement.chars().nth(SHORT_STATEMENT_CHARS).is_some();
        let sentence = &self.claim.as_ref()?.text;
        let words = |text: &str| text.split_whitespace().count();
        (is_long && words(statement) > words(sentence)).then_some(sentence)
    }
}

/// An agent's proposal for an active memory. [`Engmem::approve`](crate::Engmem::approve) carries it
/// out, and [`Engmem::reject`](crate::Engmem::reject) turns it down.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct AgentProposal {
    /// The event that made it.
    pub event: EventId,
    /// What is to be done.
    pub action: Remedy,
    /// The passages that would change.
    pub passages: Vec<Replacement>,
    /// The places that would be cited too.
    pub added_citations: Vec<String>,
    /// The places that would no longer be cited.
    pub dropped_citations: Vec<String>,
    /// The agent's reason.
    pub note: Option<String>,
    /// Who made it.
    pub by: Actor,
    /// When.
    pub at: Timestamp,
    /// Whether the code has changed again since.
    pub stale: bool,
}

/// The repository that a memory is from, and what it was checked against.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Home {
    /// The name of its folder on this machine, or its name in the catalog.
    pub repository: String,
    /// The checkout that it was checked against just now. None for a memory from the catalog.
    pub checkout: Option<String>,
    /// The commit at which its publisher checked it.
    pub checked_commit: Option<String>,
    /// When that was.
    pub checked_at: Option<Timestamp>,
}

impl Home {
    pub(super) fn on_this_machine(name: &str, checkout: &Path) -> Self {
        let (repository, checkout) = (name.to_owned(), Some(checkout.display().to_string()));
        Self { repository, checkout, checked_commit: None, checked_at: None }
    }
}

/// Another memory, in brief.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Neighbour {
    /// Its id.
    pub id: MemoryId,
    /// Its id, shortened.
    pub short_id: String,
    /// What it says.
    pub statement: String,
    /// Where it stands in its life.
    pub status: Status,
}

/// How a memory came to be known.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Provenance {
    /// The class of evidence.
    pub evidence: Evidence,
    /// How it got into engmem.
    pub origin: Option<String>,
    /// Who or what says so.
    pub source: Option<String>,
    /// Who first committed an imported note.
    pub author: Option<String>,
    /// What it applies to, if not the whole repository.
    pub scope: Option<String>,
    /// When it was seen to be true.
    pub observed_at: Option<Timestamp>,
}

/// Cited code, and what has become of it in this checkout.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Citation {
    /// Names the citation within its memory.
    pub id: String,
    /// Where the code is now, or where it was pinned if it was not found.
    pub path: String,
    /// The first line, from 1. None for a whole file or folder.
    pub line: Option<u32>,
    /// The last line, inclusive.
    pub end_line: Option<u32>,
    /// The definition that it was in when it was pinned, as in `Pool.acquire`.
    pub symbol: Option<String>,
    /// The code as it was pinned, or the part that its author quoted, with secrets masked.
    pub snippet: Option<String>,
    /// What has become of it.
    pub state: CitationState,
    /// Whether the code is known to be unchanged.
    pub valid: bool,
    /// Why it is not valid.
    pub mismatch_reason: Option<String>,
    /// A unified diff from the pinned code to the present code, with secrets masked.
    pub diff: Option<String>,
    /// When this check was made.
    pub verified: Timestamp,
    /// Where it was pinned, as `path:N-M`.
    pub pinned_place: String,
    /// The commit that was checked out when it was pinned.
    pub pinned_commit: Option<String>,
    /// The words by which an imported note names the code.
    pub mention: Option<String>,
    /// For a memory from the catalog, the code on its host's web site.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub url: Option<String>,
}

impl Citation {
    pub(crate) fn new(pin: &Pin, verdict: Verdict, now: Timestamp) -> Self {
        Self {
            id: pin.citation.clone(),
            path: verdict.path,
            line: verdict.lines.map(|lines| lines.first),
            end_line: verdict.lines.map(|lines| lines.last),
            symbol: pin.symbol.clone(),
            snippet: pin.shown_text(),
            state: verdict.state,
            valid: verdict.state.is_valid(),
            mismatch_reason: verdict.reason,
            diff: verdict.diff,
            verified: now,
            pinned_place: pin.place(),
            pinned_commit: pin.commit.clone(),
            mention: pin.mention.clone(),
            url: None,
        }
    }

    pub(crate) fn span(&self) -> Option<Span> {
        self.line.zip(self.end_line).map(|(first, last)| Span { first, last })
    }

    /// Where the code is now, as `path`, `path:N` or `path:N-M`.
    pub fn place(&self) -> String {
        place(&self.path, self.span())
    }
}
