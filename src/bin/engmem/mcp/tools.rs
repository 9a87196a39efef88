//! Sending each call to its tool.

use std::path::Path;

use engmem::{Engmem, Result, Timestamp};
use serde_json::{Value, json};

use super::arguments::Arguments;
use super::request::{Request, unknown};
use super::{catalogue, change, query, recheck, write};

type Tool = fn(&mut Request) -> Result<Value>;

pub fn named(name: &str) -> Result<Tool> {
    Ok(match name {
        "store" => write::store,
        "find" => query::find,
        "validate" => write::validate,
        "get_relevant_memory" => query::relevant,
        "query_engineering_memory" => query::by_mode,
        "manage_engineering_memory" => write::manage,
        "recheck" => recheck::run,
        "start_controlled_change" => change::start,
        "finish_controlled_change" => change::finish,
        other => {
            let tools = catalogue::tools();
            let names: Vec<_> = tools.iter().map(|tool| &*tool.name).collect();
            return Err(unknown("tool", other, &names));
        }
    })
}

/// The reply is an object, with the key `error` if the call failed.
pub fn call(
    engmem: &mut Engmem,
    tool: &str,
    args: &mut Arguments,
    client: &str,
    now: Timestamp,
) -> Result<Value> {
    if let ("find", Some(query)) = (tool, args.peek("query")) {
        engmem.expect_query(query);
    }
    let tool = named(tool)?;
    engmem.begin_request(args.text("root")?.as_deref().map(Path::new), now)?;
    let id = args.peek("record_id").or(args.peek("id"));
    let is_personal =
        id.is_some_and(|id| engmem.means_a_personal_memory(id)) | args.flag("personal")?;
    let mut work = |engmem: &mut Engmem| tool(&mut Request { engmem, args, client, now });
    let mut reply = if is_personal { engmem.personally(work) } else { work(engmem) }?;
    let mut warnings = engmem.warnings();
    warnings.extend(
        serde_json::from_value::<Vec<String>>(reply["warnings"].take()).unwrap_or_default(),
    );
    warnings.sort();
    warnings.dedup();
    reply["warnings"] = warnings.into();
    reply["ignored_arguments"] = args.rest().keys().map(String::as_str).collect();
    if let Some(members) = reply.as_object_mut() {
        let is_answer = |key: &str| matches!(key, "results" | "records");
        members.retain(|key, value| is_answer(key) || !(value.is_null() || *value == json!([])));
    }
    Ok(reply)
}
