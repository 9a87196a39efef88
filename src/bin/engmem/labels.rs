//! The words and keys that the terminal and the page share.

use engmem::internal::{Cause, CheckedClaim, Choice, Decided, Need, Pending, TakenBack};
use engmem::{
    AgentProposal, Applicability, Fix, Memory, Remedy, RivalEdit, Severity, Sign, SignKind, Status,
    Stored,
};

use crate::text::{counted, preview, title};

const MAX_FILES_NAMED: usize = 5;

pub fn status_word(status: Status) -> &'static str {
    if status == Status::Draft { "unreviewed" } else { status.as_str() }
}

/// The commit that gave a sign, to follow its words, as in ` (9c1e4b2 "Keep sockets for longer")`.
pub fn culprit(sign: &Sign) -> String {
    let subject = preview(sign.subject.as_deref().unwrap_or_default(), 60);
    sign.commit.as_ref().map(|commit| format!(" ({commit:.7} \"{subject}\")")).unwrap_or_default()
}

/// The place to show beside a sign. One about a whole file that has gone or moved names that itself.
pub fn place(sign: &Sign) -> Option<String> {
    let is_about_file =
        sign.line.is_none() && matches!(sign.kind, SignKind::Deleted | SignKind::Renamed);
    sign.place().filter(|_| !is_about_file)
}

/// The sentence of a long statement that a sign speaks against, as in `against “Sockets last…”`.
pub fn sentence(sign: &Sign, statement: &str) -> Option<String> {
    Some(format!("against “{}”", preview(sign.sentence_in(statement)?, 160)))
}

/// What a fix does, as in `45 → 120`.
pub fn change(Fix { old, new, .. }: &Fix) -> String {
    match [old, new].map(|words| preview(words, 120)) {
        [old, new] if new.is_empty() => format!("take out {old}"),
        [old, new] if old.is_empty() => format!("add {new}"),
        [old, new] => format!("{old} → {new}"),
    }
}

/// The same, after when it may be applied.
pub fn fix(fix: &Fix) -> String {
    let kind = match fix.applicability {
        Applicability::Safe => "fix",
        Applicability::Unsafe => "unsafe fix",
        _ => "fix by hand",
    };
    format!("{kind}: {}", change(fix))
}

/// So many of each, as in `2 memories and 1 claim`.
pub fn tally(memories: usize, claims: usize) -> String {
    let counts = [(memories, "memory"), (claims, "claim")].into_iter();
    let parts = counts.filter(|(count, _)| *count > 0).map(|(count, noun)| counted(count, noun));
    parts.collect::<Vec<_>>().join(" and ")
}

/// What a cause explains.
pub fn members(cause: &Cause) -> String {
    tally(cause.memories.len(), cause.claims.len())
}

/// Where a claim stands, as in `AGENTS.md:12`.
pub fn claim(claim: &CheckedClaim) -> String {
    format!("{}:{}", claim.path, claim.line)
}

/// An item's name and words.
pub fn item(item: &Pending) -> (String, &str) {
    match (item.memories.first(), item.claims.first()) {
        (Some(memory), _) => (memory.short_id.clone(), &memory.statement),
        (None, own) => own.map(|it| (claim(it), it.text.as_str())).unwrap_or_default(),
    }
}

/// Where a cause bears on an item, and what else speaks against that.
pub fn beside_cause(cause: &Cause, item: &Pending) -> Vec<String> {
    let memory = item.memories.first();
    let statement = memory.map_or("", |memory| &memory.statement);
    let others = item.signs().filter(|sign| !cause.explains(sign));
    let others = others.map(|other| format!("also: {}", sign(other, statement)));
    memory.and_then(|memory| sentence_of(cause, memory)).into_iter().chain(others).collect()
}

/// Some files, of which only a few are named.
pub fn files(paths: &[String]) -> String {
    match paths.split_at_checked(MAX_FILES_NAMED) {
        Some((named, rest @ [_, _, ..])) => format!("{} and {} more", named.join(", "), rest.len()),
        _ => paths.join(", "),
    }
}

/// The sentence of a long memory that a cause speaks against.
pub fn sentence_of(cause: &Cause, memory: &Memory) -> Option<String> {
    let mut explained = memory.signs.iter().filter(|sign| cause.explains(sign));
    explained.find_map(|sign| sentence(sign, &memory.statement))
}

/// A sign on one line, with its file and the sentence of `statement` that it speaks against.
pub fn sign(sign: &Sign, statement: &str) -> String {
    let file = place(sign).and(sign.path.as_ref()).map(|path| format!("in {path}"));
    let parts = [Some(sign.text.clone()), file, sentence(sign, statement)];
    parts.into_iter().flatten().collect::<Vec<_>>().join(", ")
}

/// Why a memory is in the queue, in a few words.
pub fn why_due(need: Need, memory: &Memory) -> String {
    match (need, &memory.agent_proposal) {
        (Need::Proposal, Some(open)) => proposal(open),
        (Need::Proposal, _) => "it is to replace another memory".into(),
        (Need::SuccessorGone, _) => "what took its place is gone".into(),
        (Need::Draft, _) => "it waits for approval".into(),
        (Need::Revalidate, _) => "an audit asks for it to be checked against its source".into(),
        (Need::Decayed, _) => {
            format!("it is in use, and was last vouched for on {}", memory.vouched_at.day())
        }
        _ => memory.why_suspect().unwrap_or_else(|| "it was edited in two places at once".into()),
    }
}

/// Says so if an agent has read an item's code, and found nothing against it.
pub fn advice(item: &Pending) -> Option<String> {
    item.called_true_by
        .as_ref()
        .map(|reader| format!("{reader}, an agent, has read the code and calls it still true"))
}

/// A memory as a confirmation names it.
pub fn name(memory: &Memory) -> String {
    format!("{} “{}”", memory.short_id, title(&memory.statement, 60).trim_end_matches('.'))
}

pub fn names(memories: &[Memory]) -> String {
    match memories {
        [one] => name(one),
        [one, other] => format!("{} and {}", name(one), name(other)),
        [first, rest @ ..] => format!("{} and {}", name(first), counted(rest.len(), "more memory")),
        [] => "no memory".into(),
    }
}

pub fn stored(Stored { memory, folded, .. }: &Stored) -> String {
    match (folded, memory.status) {
        (true, _) => format!("{} says that already.", name(memory)),
        (_, Status::Draft) => format!("Stored {} as a draft.", name(memory)),
        _ => format!("Stored {}.", name(memory)),
    }
}

/// What else its author should hear of a new memory.
pub fn remarks_on(stored: &Stored) -> Vec<String> {
    let uncited = stored.unresolved_mentions.iter();
    let uncited = uncited.map(|it| format!("{} was not cited: {}", it.text, it.reason));
    let similar = stored.near_matches.iter();
    let similar =
        similar.map(|it| format!("{} is similar: {}", it.short_id, title(&it.statement, 100)));
    stored.warnings.iter().cloned().chain(uncited).chain(similar).collect()
}

/// Some memories and files, as a confirmation names them. None if there are none.
pub fn touched(memories: &[Memory], paths: &[String]) -> Option<String> {
    let parts = [(memories.is_empty(), names(memories)), (paths.is_empty(), files(paths))];
    let parts = parts.into_iter().filter_map(|(is_empty, words)| (!is_empty).then_some(words));
    parts.reduce(|one, other| format!("{one}, and {other}"))
}

/// The confirmation of an undo.
pub fn undone(TakenBack { memories, removed, files, .. }: &TakenBack) -> String {
    let state = if memories.len() + files.len() == 1 { "is as it was" } else { "are as they were" };
    let restored = touched(memories, files).map(|all| format!("{all} {state}"));
    let removed = removed.iter().map(|it| format!("the new {} is gone", name(it)));
    match restored.into_iter().chain(removed).collect::<Vec<_>>() {
        parts if parts.is_empty() => "That was undone already.".into(),
        parts => format!("Undone: {}.", parts.join(", and ")),
    }
}

/// The confirmation of a decision.
pub fn outcome(choice: Choice, decided: &Decided) -> String {
    let Decided { memories, claims, files: paths, passed_over, undo, .. } = decided;
    let subject = match &memories[..] {
        [] if let [only] = &claims[..] => claim(only),
        [] if !claims.is_empty() => counted(claims.len(), "claim"),
        all if !claims.is_empty() => {
            format!("{}, and {}", names(all), counted(claims.len(), "claim"))
        }
        [old @ .., new] if choice == Choice::Supersede => {
            format!("{} by {}", names(old), name(new))
        }
        [one, other] if choice == Choice::Keep => {
            let [kept, old] =
                if one.status == Status::Active { [one, other] } else { [other, one] };
            format!("{} in place of {}", name(kept), name(old))
        }
        all => names(all),
    };
    let rest = match passed_over {
        0 => String::new(),
        count => format!(" It does not apply to {count} more of the selection."),
    };
    if undo.is_none() && paths.is_empty() && !claims.iter().any(CheckedClaim::is_refuted) {
        return format!("Nothing changed in {subject}.");
    }
    let is_named =
        memories.is_empty() && matches!(&claims[..], [only] if *paths == [only.path.clone()]);
    let written = (!paths.is_empty() && !is_named).then(|| format!(" Wrote {}.", files(paths)));
    format!("{} {subject}.{}{rest}", Offer::of(choice).done, written.unwrap_or_default())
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
        (memory.private && !memory.personal, "private"),
        (memory.personal, "personal"),
        (memory.exempt, "exempt"),
    ];
    traits.into_iter().filter_map(|(applies, word)| applies.then_some(word)).collect()
}

/// How far to trust it, what it is, and what is unusual about it.
pub fn in_a_line(memory: &Memory) -> Vec<&'static str> {
    [vec![memory.outlook.as_str(), memory.kind.as_str()], standing(memory), traits(memory)].concat()
}

/// For the part of the queue that waits for one reason.
pub fn heading(need: &Need) -> &'static str {
    match need {
        Need::Proposal => "Proposals",
        Need::Outdated => "Outdated",
        Need::Doubtful => "Doubtful",
        Need::Conflict => "Conflicts",
        Need::SuccessorGone => "Successor gone",
        Need::Stale => "Changed, not judged",
        Need::Expired => "Expired",
        Need::Draft => "Drafts",
        Need::Decayed => "Decayed",
        _ => "To revalidate",
    }
}

/// What accepting it would do, but for the words of a correction.
pub fn proposal(proposal: &AgentProposal) -> String {
    let places = |verb: &str, places: &[String]| {
        (!places.is_empty()).then(|| format!("{verb} {}", places.join(", ")))
    };
    let action = match proposal.action {
        Remedy::StillTrue => Some("call it still true and accept the code as it is now"),
        Remedy::Correct => Some("reword it"),
        Remedy::Retire => Some("archive it"),
        _ => None,
    };
    let steps = [
        action.map(String::from),
        places("stop citing", &proposal.dropped_citations),
        places("cite", &proposal.added_citations),
    ];
    let steps = steps.into_iter().flatten().collect::<Vec<_>>().join(", and to ");
    format!("{} proposes to {steps}", proposal.by)
}

/// Says so if what waits for approval has been overtaken by the code.
pub fn overtaken(memory: &Memory) -> Option<&'static str> {
    match &memory.agent_proposal {
        Some(proposal) => {
            proposal.stale.then_some("the code has changed again since the proposal was made")
        }
        None => (memory.status == Status::Draft && memory.is_affected())
            .then_some("the code has changed since the draft was written"),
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
            Choice::Fix => ("Fix", "f", "Fixed"),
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
            Choice::Reopen => ("Make it a draft again", "u", "Reopened"),
            Choice::StillTrue => ("Still true", "g", "Vouched for"),
            Choice::Amend => ("Change details", "c", "Changed"),
            Choice::KeepBoth => ("Both are true", "b", "Kept both"),
            Choice::Keep => ("Keep", "", "Kept"),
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
