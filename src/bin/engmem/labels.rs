//! The words and keys that the terminal and the page share.

use engmem::internal::Choice;
use engmem::{
    AgentProposal, Corroboration, Memory, Outlook, Remedy, RivalEdit, Severity, Sign, Status,
};

use crate::text::preview;

pub fn status_word(status: Status) -> &'static str {
    if status == Status::Draft { "unreviewed" } else { status.as_str() }
}

/// The one word that says how far to trust it: its outlook, unless its citations say more.
pub fn trust(memory: &Memory) -> &'static str {
    match (memory.outlook, memory.corroboration_status) {
        (Outlook::Unknown, status)
        | (Outlook::Unaffected, status @ Corroboration::Supported)
        | (Outlook::Doubtful, status @ Corroboration::Contradicted) => status.as_str(),
        (outlook, _) => outlook.as_str(),
    }
}

/// The commit that gave a sign, as in `9c1e4b2 "Keep sockets for longer"`.
pub fn culprit(sign: &Sign) -> Option<String> {
    Some(format!(
        "{:.7} \"{}\"",
        sign.commit.as_ref()?,
        preview(sign.subject.as_deref().unwrap_or_default(), 60)
    ))
}

/// Why a memory is not simply one that holds today.
pub fn standing(memory: &Memory) -> Vec<&'static str> {
    let status = (memory.status != Status::Active).then(|| status_word(memory.status));
    let others = [(memory.proposed, "proposed"), (memory.is_out_of_its_time(), "not in force")];
    status
        .into_iter()
        .chain(others.into_iter().filter_map(|(applies, word)| applies.then_some(word)))
        .collect()
}

/// What else is unusual about it.
pub fn traits(memory: &Memory) -> Vec<&'static str> {
    let traits = [
        (memory.severity == Severity::High, "high severity"),
        (memory.private, "private"),
        (memory.exempt, "exempt"),
    ];
    traits.into_iter().filter_map(|(applies, word)| applies.then_some(word)).collect()
}

/// What accepting it would do, but for the words of a correction.
pub fn proposal(proposal: &AgentProposal) -> String {
    let places = |verb: &str, places: &[String]| {
        (!places.is_empty()).then(|| format!("{verb} {}", places.join(", ")))
    };
    let action = match proposal.action {
        Remedy::StillTrue => Some("call it still true and accept the code as it is now"),
        Remedy::Correct => Some("reword a part of it"),
        Remedy::Retire => Some("archive it"),
        _ => None,
    };
    let steps = [
        action.map(String::from),
        places("stop citing", &proposal.dropped_citations),
        places("cite", &proposal.added_citations),
    ];
    let steps = Vec::from_iter(steps.into_iter().flatten()).join(", and to ");
    format!("{} proposes to {steps}", proposal.by)
}

/// Says so if what waits for approval has been overtaken by the code.
pub fn overtaken(memory: &Memory) -> Option<&'static str> {
    let is_stale = memory.has_broken_citation() || memory.has_signs_in_code();
    match &memory.agent_proposal {
        Some(proposal) => proposal.stale.then_some(
            "the proposal is stale already: the code has changed again since it was made",
        ),
        None => (memory.status == Status::Draft && is_stale)
            .then_some("the draft is stale already: the code has changed since it was written"),
    }
}

/// A choice, with its name and its key.
#[derive(Clone, Copy)]
pub struct Offer {
    pub choice: Choice,
    pub label: &'static str,
    pub key: &'static str,
    /// What a notice calls it afterwards.
    pub done: &'static str,
}

impl Offer {
    pub fn of(choice: Choice) -> Self {
        let (label, key, done) = match choice {
            Choice::Approve => ("Approve", "a", "Approved"),
            Choice::Accept => ("Accept the proposal", "a", "Accepted the proposal for"),
            Choice::Decline => ("Decline it", "r", "Declined the proposal for"),
            Choice::Validate => ("Validate", "v", "Validated"),
            Choice::Repin => ("Still true: re-pin", "p", "Re-pinned"),
            Choice::Uncite => {
                ("Still true: drop what is gone", "g", "Dropped the lost citations of")
            }
            Choice::EditAndApprove => ("Save and approve", "", "Edited and approved"),
            Choice::Edit => ("Edit", "e", "Edited"),
            Choice::Supersede => ("Supersede", "s", "Superseded"),
            Choice::Archive => ("Archive", "d", "Archived"),
            Choice::Reject => ("Reject", "r", "Rejected"),
            Choice::Unarchive => ("Unarchive", "u", "Unarchived"),
            Choice::Restore => ("Bring it back", "u", "Brought back"),
            Choice::KeepBoth => ("Both are true", "b", "Settled the conflict of"),
            _ => ("Keep", "", "Settled the conflict of"),
        };
        Self { choice, label, key, done }
    }
}

/// Each edit once, with all that it set: it is kept or not as a whole.
pub fn rival_sides(memory: &Memory) -> Vec<(&RivalEdit, Vec<&RivalEdit>)> {
    let mut rivals = Vec::from_iter(&memory.rival_edits);
    rivals.sort_by_key(|rival| (rival.at, rival.event.as_str()));
    rivals.chunk_by(|a, b| a.event == b.event).map(|fields| (fields[0], fields.to_vec())).collect()
}

pub fn rival_value(rival: &RivalEdit) -> String {
    rival.value.as_str().map_or_else(|| rival.value.to_string(), str::to_owned)
}
