//! The parts of a reply that several tools give.

use engmem::internal::{Card, CodeQuery, Trajectory};
use engmem::{Engmem, Memory, Result, Timestamp};
use serde_json::{Value, json};

pub const DEFAULT_RECORDS: usize = 10;

const LISTED_CHARS: usize = 500;
const LISTED_PATHS: usize = 20;

pub const READ_ON: &str =
    "query_engineering_memory with mode get gives a truncated statement whole";

pub fn left_out(total: usize, shown: usize) -> Option<usize> {
    total.checked_sub(shown).filter(|count| *count > 0)
}

pub fn cards(memories: &[Memory]) -> Vec<Card> {
    memories.iter().map(|memory| Card::of(memory).cut_to(LISTED_CHARS)).collect()
}

pub fn records(memories: &[Memory], total: usize) -> Value {
    let cards = cards(memories);
    let hint = cards.iter().any(|card| card.truncated).then_some(READ_ON);
    json!({ "records": cards, "left_out": left_out(total, memories.len()), "hint": hint })
}

/// What to know before editing some code.
pub fn about_code(
    engmem: &mut Engmem,
    places: Vec<String>,
    symbols: Vec<String>,
    limit: usize,
    now: Timestamp,
) -> Result<Value> {
    let query = CodeQuery { places, symbols, limit: Some(limit), record: true };
    let (relevant, total) = engmem.about_code(&query, now)?;
    Ok(records(&relevant.into_iter().map(|each| each.memory).collect::<Vec<_>>(), total))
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
