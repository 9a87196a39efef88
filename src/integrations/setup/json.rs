//! Entries in JSON settings, which may have comments and trailing commas.
//!
//! An entry that is there already stays as it is: its owner may have given it a path or variables.
//! Only what is still as an earlier version wrote it is brought up to date.

use jsonc_parser::ParseOptions;
use jsonc_parser::cst::{CstInputValue, CstNode, CstObject, CstObjectProp, CstRootNode};
use serde_json::Value;

use super::command;

/// The tools that earlier versions hooked.
const OLD_MATCHERS: [&str; 7] = [
    "Read|Edit|MultiEdit|Write|NotebookEdit|Bash|PowerShell",
    "apply_patch|Bash",
    "Read|Edit|MultiEdit|Write|NotebookEdit",
    "Edit|MultiEdit|Write|NotebookEdit",
    "apply_patch",
    "Read|Write",
    "read_file|write_file|replace",
];

/// The instruction files that Gemini's settings name.
pub fn context_files(text: &str) -> Vec<String> {
    let root = CstRootNode::parse(text.trim_start_matches('\u{feff}'), &ParseOptions::default());
    let settings = root.ok().and_then(|root| root.to_serde_value()).unwrap_or_default();
    let names = settings.pointer("/context/fileName").unwrap_or(&settings["contextFileName"]);
    let names = names.as_array().map_or(std::slice::from_ref(names), Vec::as_slice);
    names.iter().filter_map(Value::as_str).map(str::to_owned).collect()
}

pub fn with_server(text: &str, under: &str, server: Option<&Value>) -> Result<String, String> {
    edited(text, |settings| {
        let runs_engmem = |member: &CstObjectProp| {
            let entry = member.value().and_then(|value| value.to_serde_value()).unwrap_or_default();
            let program = entry["command"].as_str().or(entry["command"][0].as_str());
            member.decoded_name().as_deref() == Some("engmem")
                || program.is_some_and(|program| program.ends_with("engmem"))
        };
        let present = settings
            .object_value(under)
            .and_then(|servers| servers.properties().into_iter().find(runs_engmem));
        match (server, present) {
            (Some(server), None) => {
                drop(object_in(settings, under)?.append("engmem", input(server)))
            }
            (None, Some(present)) => {
                present.remove();
                remove_if_empty(settings, under);
            }
            _ => {}
        }
        Ok(())
    })
}

/// A `versioned` file, which is Cursor's, must say that it is of version 1.
pub fn with_hooks(
    text: &str,
    events: &[(&str, Value)],
    versioned: bool,
    wanted: bool,
) -> Result<String, String> {
    edited(text, |settings| {
        if !wanted {
            if remove_hooks(settings) && versioned && settings.properties().len() == 1 {
                settings.get("version").into_iter().for_each(|version| version.remove());
            }
            return Ok(());
        }
        if versioned && settings.get("version").is_none() {
            settings.insert(0, "version", CstInputValue::Number("1".into()));
        }
        let hooks = object_in(settings, "hooks")?;
        for (event, hook) in events {
            let list = hooks
                .array_value_or_create(event)
                .ok_or_else(|| format!("its {event} is not a list"))?;
            let mut ours = list.elements();
            ours.retain(|item| is_ours(item) || inner_hooks(item).iter().any(is_ours));
            if ours.is_empty() {
                list.append(input(hook));
            }
            for item in &ours {
                upgrade(item, hook);
            }
        }
        Ok(())
    })
}

/// `item` is a hook or a group of hooks, and so is `wanted`.
fn upgrade(item: &CstNode, wanted: &Value) {
    let inner = inner_hooks(item);
    for hook in &inner {
        upgrade(hook, &wanted["hooks"][0]);
    }
    let (Some(object), Some(present)) = (item.as_object(), item.to_serde_value()) else { return };
    let is_old_command = present["command"].as_str().is_some_and(command::is_unguarded);
    // Another's hook in the group must not be run for more tools.
    let is_old_matcher =
        OLD_MATCHERS.iter().any(|old| present["matcher"] == *old) && inner.iter().all(is_ours);
    for (name, is_old) in [
        ("command", is_old_command),
        ("commandWindows", is_old_command),
        ("matcher", is_old_matcher),
    ] {
        match (wanted.get(name).filter(|_| is_old), object.get(name)) {
            (Some(value), Some(member)) => member.set_value(input(value)),
            (Some(value), None) => drop(object.append(name, input(value))),
            (None, _) => {}
        }
    }
}

/// False if there were none.
fn remove_hooks(settings: &CstObject) -> bool {
    let Some(hooks) = settings.object_value("hooks") else { return false };
    let mut removed_any = false;
    for event in hooks.properties() {
        let mut ours = Vec::new();
        for item in event.array_value().iter().flat_map(|list| list.elements()) {
            let inner = inner_hooks(&item);
            if is_ours(&item) || (!inner.is_empty() && inner.iter().all(is_ours)) {
                ours.push(item);
            } else {
                ours.extend(inner.into_iter().filter(is_ours));
            }
        }
        if !ours.is_empty() {
            ours.into_iter().for_each(CstNode::remove);
            remove_if_empty(&hooks, &event.decoded_name().unwrap_or_default());
            removed_any = true;
        }
    }
    if removed_any {
        remove_if_empty(settings, "hooks");
    }
    removed_any
}

fn inner_hooks(group: &CstNode) -> Vec<CstNode> {
    group
        .as_object()
        .and_then(|group| group.array_value("hooks"))
        .map(|list| list.elements())
        .unwrap_or_default()
}

fn is_ours(hook: &CstNode) -> bool {
    hook.to_serde_value().unwrap_or_default()["command"].as_str().is_some_and(command::is_ours)
}

fn edited(
    text: &str,
    edit: impl FnOnce(&CstObject) -> Result<(), String>,
) -> Result<String, String> {
    // What a client would refuse must not be taken for sound.
    let options = ParseOptions {
        allow_loose_object_property_names: false,
        allow_missing_commas: false,
        allow_single_quoted_strings: false,
        ..ParseOptions::default()
    };
    let root = CstRootNode::parse(text, &options).map_err(|cause| cause.to_string())?;
    let settings = root.object_value_or_create().ok_or("it is not a JSON object")?;
    let before = root.to_string();
    edit(&settings)?;
    let after = root.to_string();
    Ok(match () {
        () if after == before => text.to_owned(),
        () if is_empty(&after) => String::new(),
        () => after,
    })
}

fn object_in(parent: &CstObject, name: &str) -> Result<CstObject, String> {
    parent.object_value_or_create(name).ok_or_else(|| format!("its {name} is not an object"))
}

/// Brackets with a comment between them are not empty.
fn is_empty(json: &str) -> bool {
    matches!(&*json.split_whitespace().collect::<String>(), "{}" | "[]")
}

fn remove_if_empty(parent: &CstObject, name: &str) {
    if let Some(member) = parent
        .get(name)
        .filter(|member| member.value().is_some_and(|value| is_empty(&value.to_string())))
    {
        member.remove();
    }
}

fn input(value: &Value) -> CstInputValue {
    match value {
        Value::Null => CstInputValue::Null,
        Value::Bool(flag) => CstInputValue::Bool(*flag),
        Value::Number(number) => CstInputValue::Number(number.to_string()),
        Value::String(text) => CstInputValue::String(text.clone()),
        Value::Array(items) => CstInputValue::Array(items.iter().map(input).collect()),
        Value::Object(members) => CstInputValue::Object(
            members.iter().map(|(name, value)| (name.clone(), input(value))).collect(),
        ),
    }
}
