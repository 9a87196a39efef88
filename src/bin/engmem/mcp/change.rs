//! The tools of a controlled change.

use engmem::internal::{NewIntent, Trajectory};
use engmem::{Error, Result};
use serde_json::{Value, json};

use super::reply::{DEFAULT_RECORDS, about_code, cards, left_out, some_of};
use super::request::{Request, scope_of, unknown};

pub fn start(request: &mut Request) -> Result<Value> {
    let Request { engmem, args, client, now } = request;
    let mut new = NewIntent::new(args.required("intent")?, scope_of(args)?);
    new.scope.forbidden.extend(args.list("forbidden")?);
    new.ttl_seconds = args.count("ttl_seconds")?.unwrap_or(new.ttl_seconds);
    new.despite_overlap = match args.text("on_conflict")?.as_deref() {
        None | Some("block") => false,
        Some("proceed") => true,
        Some(other) => return Err(unknown("on_conflict", other, &["block", "proceed"])),
    };
    let started = engmem.as_agent(client).start_change(&new, *now)?;
    let overlap = |(other, paths): &(Trajectory, Vec<String>)| json!({ "intent_id": other.id, "client": other.client, "intent": other.intent, "paths": some_of(paths), "expires_at": other.expires_at });
    let scope = started.trajectory.scope.allowed.clone();
    let mut reply = about_code(request, scope, Vec::new(), DEFAULT_RECORDS)?;
    reply["intent_id"] = json!(started.trajectory.id);
    reply["edit_allowed"] = started.edit_allowed.into();
    reply["overlaps"] = started.overlaps.iter().map(overlap).collect();
    if !started.edit_allowed {
        reply["hint"] = "Another intent has some of these files. Finish it if it is yours, or wait; if the user agrees, start again with on_conflict proceed.".into();
    }
    Ok(reply)
}

pub fn finish(Request { engmem, args, client, now }: &mut Request) -> Result<Value> {
    let reason = args.text("reason")?;
    let id = args.required("intent_id")?;
    let finished = engmem.as_agent(client).finish_change(&id, reason.as_deref(), *now)?;
    let (trajectory, effects) = (&finished.trajectory, &finished.trajectory.effects);
    let stale = &finished.made_stale[..finished.made_stale.len().min(DEFAULT_RECORDS)];
    let affected = &finished.affected[..finished.affected.len().min(DEFAULT_RECORDS)];
    let refusal = Error::invalid("the change is not trivial, and has no note: the intent is still open")
        .with_hint("record what the next agent should know with manage_engineering_memory, or give a reason why there is nothing; then finish again");
    Ok(json!({
        "error": finished.needs_note.then_some(refusal),
        "intent_id": trajectory.id,
        "outcome": trajectory.outcome,
        "changed_files": some_of(&effects.changed_files),
        "changed_lines": effects.changed_lines,
        "out_of_scope": some_of(&effects.out_of_scope),
        "external_changes": some_of(&effects.external_changes),
        "affected": cards(affected),
        "affected_left_out": left_out(finished.affected.len(), affected.len()),
        "made_stale": cards(stale),
        "left_out": left_out(finished.made_stale.len(), stale.len()),
        "notes": trajectory.notes,
        "hint": (!affected.is_empty()).then_some("for each affected note, use manage_engineering_memory: propose_correction if it is now wrong, or else propose_still_true"),
    }))
}
