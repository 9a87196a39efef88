//! The tool that lists the sentences which need reading, and takes an answer to one.

use engmem::Result;
use engmem::internal::{HOW_TO_ANSWER, Question, RecheckRequest, Reply};
use serde_json::{Value, json};

use super::reply::left_out;
use super::request::Request;

/// An item has about 5 KB, and clients drop a reply of over 25,000 tokens.
const DEFAULT_ITEMS: u32 = 5;
const MAX_ITEMS: u32 = 12;

pub fn run(Request { engmem, args, client, now }: &mut Request) -> Result<Value> {
    if args.peek("key").is_some_and(|key| !key.is_empty()) {
        let mut row = json!({ "verdict": args.value("verdict")? });
        for name in ["key", "path", "quote", "correction"] {
            row[name] = args.text(name)?.into();
        }
        let answered = engmem.as_agent(client).answer(&[Reply::from_json(&row)], *now)?;
        let refusal = answered.refusals.into_iter().next();
        return refusal.map_or(Ok(json!({ "accepted": true })), |refusal| Err(refusal.error));
    }
    let limit = args.count("limit")?.unwrap_or(DEFAULT_ITEMS).min(MAX_ITEMS) as usize;
    let since = args.text("since")?.filter(|since| !since.is_empty());
    let request = RecheckRequest {
        since,
        limit: Some(limit),
        unread_only: true,
        ..RecheckRequest::default()
    };
    let recheck = engmem.recheck(&request, *now)?;
    Ok(json!({
        "results": recheck.items.iter().map(Question::in_brief).collect::<Vec<_>>(),
        "left_out": left_out(recheck.total, limit),
        "hint": (!recheck.items.is_empty()).then_some(HOW_TO_ANSWER),
        "warnings": recheck.warnings,
    }))
}
