//! The parts of a reply that several tools give.

use engmem::Memory;
use engmem::internal::{Card, Trajectory};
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
