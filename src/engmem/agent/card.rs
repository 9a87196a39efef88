//! A memory in few bytes, for an agent's context.

use std::fmt::Write;

use serde::Serialize;

use crate::domain::outlook::Sign;
use crate::domain::vocabulary::{
    Corroboration, Kind, LinkType, Outlook, Remedy, Severity, SignKind, Status,
};
use crate::engmem::read::{Citation, Memory, Neighbour};

const MAX_PLACES: usize = 3;
const MAX_SIGNS: usize = 2;
const MAX_SIDES: usize = 2;
const SIDE_CHARS: usize = 200;
const GLANCE_CHARS: usize = 160;
const POINTER_CHARS: usize = 60;

/// What an agent needs of a memory. What is ordinary, such as being active, is left unsaid.
#[serde_with::apply(
    Option => #[serde(skip_serializing_if = "Option::is_none")],
    Vec => #[serde(skip_serializing_if = "Vec::is_empty")],
    bool => #[serde(skip_serializing_if = "is_false")],
)]
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Card {
    /// Its id.
    pub id: String,
    /// Whether it is the user's own, and belongs to no repository.
    pub personal: bool,
    /// Its repository, in an answer that may hold others'.
    pub repository: Option<String>,
    /// For a memory from the catalog, the day and the commit that its status is of.
    pub checked: Option<String>,
    /// What the states of its citations add up to.
    pub corroboration_status: Corroboration,
    /// Whether it is still true, as far as the code shows.
    pub outlook: Outlook,
    /// What the code says against it.
    pub signs: Vec<CardSign>,
    /// Unless it is active.
    pub status: Option<Status>,
    /// Whether no person has approved it.
    pub unreviewed: bool,
    /// Whether it comes from the checked-out branch, and the team has not accepted it.
    pub proposed: bool,
    /// Whether it does not hold yet, or no longer does.
    pub not_in_force: bool,
    /// Unless it is a plain note.
    pub kind: Option<Kind>,
    /// Unless it is medium.
    pub severity: Option<Severity>,
    /// Who wrote it.
    pub by: Option<String>,
    /// The day on which it was written.
    pub date: Option<String>,
    /// Where an imported note came from.
    pub source: Option<String>,
    /// Of a long note, where the statement is a passage.
    pub title: Option<String>,
    /// What it says, or part of that.
    pub statement: String,
    /// Whether the statement is only a part.
    pub truncated: bool,
    /// Whether the session has had it in full, so that this only points to it.
    pub given_earlier: bool,
    /// Where its cited code is now, broken citations first.
    pub citations: Vec<String>,
    /// Why it is stale, after the place of the citation.
    pub stale_reason: Option<String>,
    /// The other side of each contradiction.
    pub contradicted_by: Vec<CardSide>,
    /// The memory that this draft is meant to replace.
    pub corrects: Option<String>,
    /// What an agent has proposed for it, and a person has yet to decide.
    pub pending: Option<Remedy>,
    /// The agent's reason for that.
    pub pending_reason: Option<String>,
}

/// A sign, without the subject of its commit.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct CardSign {
    /// What sort of change it is.
    pub kind: SignKind,
    /// What has changed.
    pub text: String,
    /// The sentence of a long statement that it speaks against.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub sentence: Option<String>,
    /// The file.
    pub path: Option<String>,
    /// The line, from 1.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub line: Option<u32>,
    /// The commit that did it, shortened.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub commit: Option<String>,
}

/// The other side of a contradiction.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct CardSide {
    /// Its id, shortened.
    pub id: String,
    /// Whether no person has approved it.
    #[serde(skip_serializing_if = "is_false")]
    pub unreviewed: bool,
    /// The start of what it says.
    pub statement: String,
}

fn is_false(flag: &bool) -> bool {
    !flag
}

impl Card {
    /// With the whole statement.
    pub fn of(memory: &Memory) -> Self {
        Self::near(memory, &[])
    }

    /// The same, with the citations and signs in these files before others as grave.
    pub(super) fn near(memory: &Memory, paths: &[String]) -> Self {
        let mut citations: Vec<&Citation> = memory.citations.iter().collect();
        citations.sort_by_key(|it| (!it.state.is_broken(), !paths.contains(&it.path)));
        let mut signs: Vec<_> = memory.signs.iter().filter(|sign| sign.is_about_code()).collect();
        signs.sort_by_key(|it| (it.outlook, !it.path.iter().any(|path| paths.contains(path))));
        let mut cites: Vec<String> = citations
            .iter()
            .take(MAX_PLACES)
            .map(|it| it.url.clone().unwrap_or_else(|| it.place()))
            .collect();
        if let more @ 1.. = citations.len() - cites.len() {
            cites.push(format!("and {more} more"));
        }
        let broken = citations.first().filter(|_| memory.has_broken_citation());
        let why_broken =
            |it: &&Citation| Some(format!("{}: {}", it.place(), it.mismatch_reason.as_ref()?));
        let expired = memory.expired.then(|| "it is a volatile claim that has expired".to_owned());
        let proposed = memory.agent_proposal.as_ref().map(|proposal| proposal.action);
        let is_draft = memory.status == Status::Draft;
        let corrected =
            memory.links.iter().find(|link| is_draft && link.link_type == LinkType::Supersedes);
        let side = |other: &Neighbour| CardSide {
            id: other.short_id.clone(),
            unreviewed: other.status == Status::Draft,
            statement: cut(&other.statement, SIDE_CHARS),
        };
        let rivals = memory.rival_edits.iter().filter(|rival| rival.field == "statement");
        let rivals = rivals
            .filter_map(|rival| rival.value.as_str())
            .filter(|words| *words != memory.statement);
        let rivals = rivals.map(|words| CardSide {
            id: memory.short_id.clone(),
            unreviewed: false,
            statement: cut(words, SIDE_CHARS),
        });
        let sign = |sign: &Sign| CardSign {
            kind: sign.kind,
            text: cut(&sign.text, SIDE_CHARS),
            sentence: sign.sentence_in(&memory.statement).map(|it| cut(it, SIDE_CHARS)),
            path: sign.path.clone(),
            line: sign.line,
            commit: sign.commit.as_ref().map(|id| format!("{id:.7}")),
        };
        Self {
            id: memory.id.to_string(),
            personal: memory.personal,
            repository: memory.home.as_ref().map(|home| home.repository.clone()),
            checked: memory.home.as_ref().and_then(|home| {
                Some(format!("{} at {:.7}", home.checked_at?.day(), home.checked_commit.as_ref()?))
            }),
            outlook: memory.outlook,
            signs: signs.into_iter().take(MAX_SIGNS).map(sign).collect(),
            corroboration_status: memory.corroboration_status,
            status: Some(memory.status).filter(|status| *status != Status::Active),
            unreviewed: is_draft,
            proposed: memory.proposed,
            not_in_force: memory.is_out_of_its_time(),
            kind: Some(memory.kind).filter(|kind| *kind != Kind::Note),
            severity: Some(memory.severity).filter(|severity| *severity != Severity::Medium),
            by: None,
            date: None,
            source: None,
            title: None,
            statement: memory.statement.clone(),
            truncated: false,
            given_earlier: false,
            citations: cites,
            stale_reason: broken.and_then(why_broken).or(expired),
            contradicted_by: memory
                .contradicted_by
                .iter()
                .map(side)
                .chain(rivals)
                .take(MAX_SIDES)
                .collect(),
            corrects: corrected.map(|link| link.target.to_string()),
            pending: proposed.or(memory.corrections.first().map(|_| Remedy::Correct)),
            pending_reason: memory
                .agent_proposal
                .as_ref()
                .and_then(|proposal| Some(cut(proposal.note.as_ref()?, SIDE_CHARS))),
        }
    }

    /// With `passage` in place of the statement.
    #[must_use]
    pub fn showing(mut self, passage: &str) -> Self {
        // A card is cut for lack of room, and then need not say anything twice.
        for sign in self.signs.iter_mut().filter(|_| passage != self.statement) {
            sign.sentence.take_if(|sentence| passage.contains(sentence.as_str()));
        }
        Self { truncated: passage != self.statement, statement: passage.to_owned(), ..self }
    }

    /// Enough to tell whether it is worth reading, and whether it can be trusted.
    #[must_use]
    pub fn at_a_glance(self) -> Self {
        let (truncated, card) = (self.truncated, self.cut_to(GLANCE_CHARS));
        Self {
            truncated: truncated || card.truncated,
            kind: None,
            signs: Vec::new(),
            citations: card.citations.iter().take(1).cloned().collect(),
            stale_reason: None,
            pending_reason: None,
            ..card
        }
    }

    /// For a session that has had it in full.
    #[must_use]
    pub fn pointer(self) -> Self {
        let card = self.cut_to(POINTER_CHARS).at_a_glance();
        Self { given_earlier: true, citations: Vec::new(), ..card }
    }

    /// With no more of the statement than so many characters.
    #[must_use]
    pub fn cut_to(self, chars: usize) -> Self {
        let start = cut(&self.statement, chars);
        self.showing(&start)
    }
}

pub(super) fn cut(text: &str, chars: usize) -> String {
    match text.char_indices().nth(chars) {
        Some((end, _)) => format!("{}…", &text[..end]),
        None => text.to_owned(),
    }
}

/// JSON on one line, in which no string can open or close a tag, hold a control code, hide text or
/// reorder it.
pub fn inert_json(value: &impl Serialize) -> String {
    let mut inert = String::new();
    for c in serde_json::json!(value).to_string().chars() {
        let is_unseen = matches!(c, '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}' | '\u{e0000}'..='\u{e007f}');
        if c == '<' || c.is_control() || is_unseen {
            for unit in c.encode_utf16(&mut [0; 2]) {
                let _ = write!(inert, "\\u{unit:04x}");
            }
        } else {
            inert.push(c);
        }
    }
    inert
}
