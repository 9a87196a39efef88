//! What a person saw, so that their decision applies to that and nothing else.

use std::fmt;
use std::str::FromStr;

use crate::domain::error::{Error, Result};
use crate::domain::id::digest;
use crate::engmem::read::{Inspector, Memory};

/// A memory and its code, or a claim and its fixes, as someone saw them. It goes to text and back.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Seen {
    id: String,
    words: String,
    code: String,
    correction: String,
}

impl Seen {
    /// For a claim, whose id tells its words.
    pub(super) fn new(id: String, fixes: String) -> Self {
        Self { id, words: String::new(), code: String::new(), correction: fixes }
    }

    /// The id of the memory or the claim.
    pub fn id(&self) -> &str {
        &self.id
    }

    /// Refuses a fix other than the one that was in view.
    pub(super) fn expect_correction(&self, memory: &Memory) -> Result<()> {
        if self.correction == memory.seen().correction {
            return Ok(());
        }
        Err(Error::stale(format!("the fix for {} has changed since you saw it", memory.short_id))
            .with_hint("read it as it is now, and decide again"))
    }

    fn expect(&self, memory: &Memory) -> Result<()> {
        let now = memory.seen();
        let change = if now.words != self.words {
            format!("{} has changed since you saw it", memory.short_id)
        } else if now.code != self.code {
            format!("the code that {} cites has changed since you saw it", memory.short_id)
        } else {
            return Ok(());
        };
        Err(Error::stale(change).with_hint("read it as it is now, and decide again"))
    }
}

impl fmt::Display for Seen {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}.{}.{}.{}", self.id, self.words, self.code, self.correction)
    }
}

impl FromStr for Seen {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        match text.split('.').collect::<Vec<_>>()[..] {
            [id, words, code, correction] => Ok(Self {
                id: id.into(),
                words: words.into(),
                code: code.into(),
                correction: correction.into(),
            }),
            _ => Err(Error::invalid("the decision does not name the revision that was seen")
                .with_hint("read the memory again")),
        }
    }
}

impl Memory {
    /// What a decision about it must name. Code that has only shifted counts as the same.
    #[doc(hidden)]
    pub fn seen(&self) -> Seen {
        let rivals: Vec<_> = self.rival_edits.iter().map(|rival| &rival.event).collect();
        let opponents: Vec<_> =
            self.contradicted_by.iter().map(|other| (&other.id, &other.statement)).collect();
        let facts = (self.status, self.kind, self.severity, self.private, self.exempt, &self.tags);
        let rest = serde_json::json!([
            facts,
            self.provenance,
            self.valid_from,
            self.valid_until,
            self.max_age_days,
            self.links,
            rivals,
            opponents,
            self.agent_proposal.as_ref().map(|proposal| &proposal.event),
            self.replaces.iter().map(|old| &old.statement).collect::<Vec<_>>(),
            // A decision on the memory ends these.
            self.corrections.iter().map(|draft| &draft.statement).collect::<Vec<_>>()
        ]);
        Seen {
            id: self.id.to_string(),
            words: digest(&[&self.revision, &rest.to_string()]),
            code: self.state_of_citations(),
            correction: self.correction().map(|it| digest(&[&it])).unwrap_or_default(),
        }
    }
}

impl Inspector<'_> {
    /// The memories, unless one of them or its code is no longer as it was seen.
    pub(super) fn as_seen(&self, seen: &[Seen]) -> Result<Vec<Memory>> {
        let check = |seen: &Seen| {
            self.named(&seen.id).and_then(|memory| seen.expect(&memory).map(|()| memory))
        };
        seen.iter().map(check).collect()
    }
}
