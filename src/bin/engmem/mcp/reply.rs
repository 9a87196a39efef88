//! The parts of a reply that several tools give.

use engmem::internal::{Card, CodeQuery, Trajectory};
use engmem::{Memory, Result};
use serde_json::{Value, json};

use super::request::Request;

pub const DEFAULT_RECORDS: usize = 10;

const LISTED_CHARS: usize = 500;
const LISTED_PATHS: usize = 20;

const READ_ON: &str = "query_engineering_memory with mode get gives a note whole";

pub fn left_out(total: usize, shown: usize) -> Option<usize> {
    total.checked_sub(shown).filter(|count| *count > 0)
}

fn card(memory: &Memory) -> Card {
    Card::of(memory).cut_to(LISTED_CHARS)
}

pub fn cards(memories: &[Memory]) -> Vec<Card> {
    memories.iter().map(card).collect()
}

pub fn records(memories: &[Memory], total: usize) -> Value {
    listed(memories.iter().map(|memory| json!(card(memory))).collect(), total)
}

fn listed(entries: Vec<Value>, total: usize) -> Value {
    let (left_out, hint) = (left_out(total, entries.len()), hint_for(&entries));
    json!({ "records": entries, "left_out": left_out, "hint": hint })
}

/// For the results of a reply.
pub fn hint_for(entries: &[Value]) -> Option<&'static str> {
    entries.iter().any(|entry| entry["truncated"] == true).then_some(READ_ON)
}

/// What to know before editing some code.
pub fn about_code(
    Request { engmem, args, now, .. }: &mut Request,
    places: Vec<String>,
    symbols: Vec<String>,
    limit: usize,
) -> Result<Value> {
    let query = CodeQuery { places, symbols, limit: Some(limit), record: true };
    let (relevant, total) = engmem.about_code(&query, *now)?;
    let mut session = engmem.session_of_call(&args.given, *now);
    let entry = |memory| json!(session.give(memory, card(memory)));
    Ok(listed(relevant.iter().map(|each| &each.memory).map(entry).collect(), total))
}

pub fn some_of(paths: &[String]) -> Vec<String> {
    let more = left_out(paths.len(), LISTED_PATHS).map(|more| format!("and {more} more"));
    paths.iter().take(LISTED_PATHS).cloned().chain(more).collect()
}

pub fn in_brief(trajectory: &Trajectory) -> Value {
    let mut brief = json!({
        "intent_id": trajectory.id,
        "intent": trajectory.intent,
        "outcome": trajectory.outcome,
        "client": trajectory.client,
        "started_at": trajectory.started_at,
        "scope": some_of(&trajectory.scope.allowed),
    });
    if !trajectory.effects.out_of_scope.is_empty() {
        brief["out_of_scope"] = some_of(&trajectory.effects.out_of_scope).into();
    }
    brief
}
