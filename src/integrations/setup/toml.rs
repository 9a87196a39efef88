//! Entries in Codex's TOML settings.

use serde_json::Value as Json;
use toml_edit::{
    Array, ArrayOfTables, DocumentMut, InlineTable, Item, Table, TableLike, Value, value,
};

use super::command;

const SERVERS: &str = "mcp_servers";

fn parsed(text: &str) -> Result<DocumentMut, String> {
    text.trim_start_matches('\u{feff}').parse().map_err(|cause: toml_edit::TomlError| {
        let before = cause.span().and_then(|span| text.get(..span.start)).unwrap_or_default();
        format!("line {}: {}", before.matches('\n').count() + 1, cause.message())
    })
}

pub fn with_server(text: &str, wanted: bool) -> Result<String, String> {
    let mut document = parsed(text)?;
    let mut unwritten = Table::new();
    unwritten.set_implicit(true);
    let servers = document.entry(SERVERS).or_insert(Item::Table(unwritten));
    let servers =
        servers.as_table_like_mut().ok_or_else(|| format!("its {SERVERS} is not a table"))?;
    match (wanted, servers.contains_key("engmem")) {
        (true, false) => {
            let mut server = Table::new();
            server["command"] = value("engmem");
            server["args"] = value(Array::from_iter(["mcp"]));
            servers.insert("engmem", Item::Table(server));
        }
        (false, true) => drop(servers.remove("engmem")),
        _ => return Ok(text.to_owned()),
    }
    Ok(document.to_string())
}

/// The files that Codex reads where there is no AGENTS.md.
pub fn fallback_files(text: &str) -> Vec<String> {
    let document = parsed(text).unwrap_or_default();
    let names = document.get("project_doc_fallback_filenames").and_then(Item::as_array);
    names.into_iter().flatten().filter_map(Value::as_str).map(str::to_owned).collect()
}

/// Whether it lists hooks. Codex also keeps under `hooks` which ones the user trusts.
pub fn has_hooks(text: &str) -> bool {
    let document = parsed(text).unwrap_or_default();
    let hooks = document.get("hooks").and_then(Item::as_table_like);
    hooks.is_some_and(|hooks| hooks.iter().any(|(_, groups)| !tables(groups).is_empty()))
}

pub fn with_hooks(text: &str, events: &[(&str, Json)], wanted: bool) -> Result<String, String> {
    let mut document = parsed(text)?;
    let is_inline = document.get("hooks").is_some_and(Item::is_inline_table);
    let hooks = document.get_mut("hooks").and_then(Item::as_table_like_mut);
    let hooks = hooks.ok_or("its hooks is not a table")?;
    for (event, group) in events {
        let present = hooks.get(event).map(tables).unwrap_or_default();
        let ours = present.iter().position(|group| is_ours(*group));
        let (count, Value::InlineTable(group)) = (present.len(), converted(group)) else {
            continue;
        };
        if ours.is_some() == wanted {
            continue;
        }
        let empty = if is_inline { value(Array::new()) } else { ArrayOfTables::new().into() };
        match (hooks.entry(event).or_insert(empty), ours) {
            (_, Some(_)) if count == 1 => drop(hooks.remove(event)),
            (Item::ArrayOfTables(groups), Some(at)) => drop(groups.remove(at)),
            (Item::ArrayOfTables(groups), None) => groups.push(group.into_table()),
            (Item::Value(Value::Array(groups)), Some(at)) => drop(groups.remove(at)),
            (Item::Value(Value::Array(groups)), None) => groups.push(group),
            _ => return Err(format!("its {event} is not a list")),
        }
    }
    Ok(document.to_string())
}

/// The items of a list of tables, in either of TOML's forms.
fn tables(list: &Item) -> Vec<&dyn TableLike> {
    let item = |at: usize| list.get(at)?.as_table_like();
    (0..).map_while(item).collect()
}

fn is_ours(group: &dyn TableLike) -> bool {
    let hooks = group.get("hooks").map(tables).unwrap_or_default();
    let runs_engmem = |hook: &&dyn TableLike| {
        hook.get("command").and_then(Item::as_str).is_some_and(command::is_ours)
    };
    !hooks.is_empty() && hooks.iter().all(runs_engmem)
}

fn converted(json: &Json) -> Value {
    match json {
        Json::Array(items) => items.iter().map(converted).collect::<Value>(),
        Json::Object(members) => {
            members.iter().map(|(name, it)| (name, converted(it))).collect::<InlineTable>().into()
        }
        other => {
            other.as_i64().map_or_else(|| other.as_str().unwrap_or_default().into(), Value::from)
        }
    }
}
