//! The tools that write memories.

use engmem::internal::{Card, Corrected, Correction};
use engmem::{Kind, Memory, NearMatch, NewMemory, Result, Stored};
use serde_json::{Value, json};

use super::arguments::{Arguments, strings};
use super::request::{Request, unknown};

pub const ACTIONS: &[&str] = &[
    "record_candidate",
    "propose_correction",
    "propose_contradiction",
    "propose_still_true",
    "propose_drop_citation",
    "propose_retirement",
    "withdraw",
];

pub fn store(Request { engmem, args, client, now }: &mut Request) -> Result<Value> {
    let mut new = note("information", args)?;
    match args.value("metadata")? {
        Some(Value::Object(members)) => add_metadata(&mut new, Arguments::new(members))
            .map_err(|error| error.about("metadata"))?,
        Some(tags) => new.tags.extend(strings("metadata", tags)?),
        None => {}
    }
    let intent = args.text("intent_id")?;
    Ok(stored_reply(engmem.as_agent(client).store(&new, intent.as_deref(), *now)?))
}

fn note(statement: &str, args: &mut Arguments) -> Result<NewMemory> {
    args.alias(statement, "statement");
    let mut new = NewMemory::new(args.required(statement)?);
    new.tags = args.list("tags")?;
    new.citations = args.list("citations")?;
    new.details.kind = args.word("kind")?;
    new.details.severity = args.word("severity")?;
    Ok(new)
}

/// What has no field of its own becomes a tag, as in `component:auth`.
fn add_metadata(new: &mut NewMemory, mut metadata: Arguments) -> Result<()> {
    new.tags.extend(metadata.list("tags")?);
    new.citations.extend(metadata.list("citations")?);
    for (key, value) in metadata.rest() {
        let (word, details) = (value.as_str().unwrap_or_default(), &mut new.details);
        match (key.as_str(), word.parse(), word.parse()) {
            ("kind" | "type", Ok(kind), _) => details.kind = details.kind.or(Some(kind)),
            ("severity", _, Ok(severity)) => details.severity = details.severity.or(Some(severity)),
            _ => {
                let values = value.as_array().map_or(std::slice::from_ref(&value), Vec::as_slice);
                let plain =
                    |value: &Value| value.as_str().map_or_else(|| value.to_string(), str::to_owned);
                new.tags.extend(
                    values.iter().map(|value| format!("{key}:{}", plain(value).replace(',', ";"))),
                );
            }
        }
    }
    Ok(())
}

fn stored_reply(stored: Stored) -> Value {
    let card = Card::of(&stored.memory);
    let similar = |near: &NearMatch| {
        let start: String = near.statement.chars().take(120).collect();
        let conflict = near
            .possible_conflict
            .map(|difference| format!(" (possible conflict: a {difference} differs)"));
        format!("{}{}: {start}", near.short_id, conflict.unwrap_or_default())
    };
    json!({
        "id": card.id,
        "status": stored.memory.status,
        "personal": card.personal.then_some(true),
        "corroboration_status": card.corroboration_status,
        "outlook": card.outlook,
        "already_stored": stored.folded.then_some(true),
        "tags": stored.memory.tags,
        "citations": card.citations,
        "not_cited": stored.unresolved_mentions,
        "similar": stored.near_matches.iter().map(similar).collect::<Vec<_>>(),
        "warnings": stored.warnings,
    })
}

pub fn validate(Request { engmem, args, client, now }: &mut Request) -> Result<Value> {
    let (id, note) = (args.required("id")?, args.text("note")?);
    let memory = engmem
        .as_agent(client)
        .validate(&id, note.as_deref(), *now)
        .map_err(|error| error.about("id"))?;
    Ok(json!({
        "id": memory.id,
        "validated_by": memory.validations.last().map(|validation| validation.by.to_string()),
        "status": memory.status,
        "corroboration_status": memory.corroboration_status,
        "outlook": memory.outlook,
        "signs": Card::of(&memory).signs,
    }))
}

pub fn manage(Request { engmem, args, client, now }: &mut Request) -> Result<Value> {
    let (action, mut agent, now) = (args.required("action")?, engmem.as_agent(client), *now);
    if !ACTIONS.contains(&action.as_str()) {
        return Err(unknown("action", &action, ACTIONS));
    }
    args.alias("record_id", "id");
    let id = if action == "record_candidate" { String::new() } else { args.required("record_id")? };
    let intent = args.text("intent_id")?;
    let intent = intent.as_deref();
    let mut reply = match action.as_str() {
        "record_candidate" => {
            stored_reply(agent.record_candidate(&candidate(args)?, intent, now)?)
        }
        "propose_contradiction" => {
            stored_reply(agent.contradict(&id, &candidate(args)?, intent, now)?)
        }
        "propose_correction" => {
            let (note, passage) = (candidate(args)?, args.text("passage")?);
            let correction = Correction { note, passage, reason: reason(args)? };
            match agent.correct(&id, &correction, intent, now)? {
                Corrected::Draft(stored) => stored_reply(*stored),
                Corrected::Passage(memory) => proposal_reply(&memory),
            }
        }
        "propose_still_true" => {
            proposal_reply(&agent.propose_still_true(&id, reason(args)?.as_deref(), now)?)
        }
        "propose_drop_citation" => {
            let (place, reason) = (args.text("subject_path")?, reason(args)?);
            proposal_reply(&agent.propose_dropping(
                &id,
                place.as_deref(),
                reason.as_deref(),
                now,
            )?)
        }
        "propose_retirement" => {
            proposal_reply(&agent.propose_retiring(&id, reason(args)?.as_deref(), now)?)
        }
        _ => proposal_reply(&agent.withdraw(&id, now)?),
    };
    reply["record_id"] = reply["id"].clone();
    Ok(reply)
}

fn candidate(args: &mut Arguments) -> Result<NewMemory> {
    let mut new = note("statement", args)?;
    new.citations.extend(args.text("subject_path")?);
    if let Some(kind) = args.text("record_type")? {
        let kind = kind.strip_prefix("architecture_").unwrap_or(&kind).parse::<Kind>();
        new.details.kind = Some(kind.map_err(|error| error.about("record_type"))?);
    }
    Ok(new)
}

fn reason(args: &mut Arguments) -> Result<Option<String>> {
    for other in &["note", "statement"] {
        args.alias("reason", other);
    }
    args.text("reason")
}

fn proposal_reply(memory: &Memory) -> Value {
    let proposal = memory.agent_proposal.as_ref();
    json!({
        "id": memory.id,
        "status": memory.status,
        "pending": proposal.map(|it| it.action),
        "passages": proposal.map(|it| &it.passages),
        "dropped_citations": proposal.map(|it| &it.dropped_citations),
        "hint": proposal.map(|_| "nothing changes until a person accepts it, in `engmem review`"),
    })
}
