//! The files of `.engmem/log/`: one for each shared event, whose name and bytes follow from the event.
//!
//! So two people can only ever add different files, or the same file with the same content.

use serde_json::{Map, Value, json};
use sha2::{Digest, Sha256};

use crate::domain::encoding::{is_lfs_pointer, text_of};
use crate::domain::error::{Error, ErrorKind, Result};
use crate::domain::event::{Event, TOMBSTONE_KIND};
use crate::domain::id::{EventId, MemoryId};

pub const FOLDER: &str = ".engmem/log";

/// A statement and 200 citations of the largest size fit.
pub const MAX_FILE_BYTES: u64 = 128 << 20;

/// Where a payload may have a statement.
const STATEMENTS: [&str; 2] = ["", "/set"];

/// Relative to the checkout. A memory's files share a folder, so its tombstone keeps that from
/// vanishing, which git would take for a rename.
pub fn path_of(event: &Event) -> String {
    let id = &event.id.as_str()[EventId::PREFIX.len()..];
    let kind: String = event.kind.chars().filter(char::is_ascii_lowercase).take(20).collect();
    format!("{}{kind}-{id}.json", prefix_of(&event.memory))
}

/// How the paths of a memory's files begin.
pub fn prefix_of(memory: &MemoryId) -> String {
    let digits = &memory.as_str()[MemoryId::PREFIX.len()..];
    format!("{FOLDER}/{}/{}-", &digits[..2], &digits[..12])
}

/// Whether a path below the log's folder is one that is read.
pub fn is_file(path: &str) -> bool {
    let Some(inside) = path.strip_prefix(FOLDER) else { return false };
    let name = inside.rsplit('/').next().unwrap_or_default();
    inside.matches('/').count() <= 2 && name.ends_with(".json") && !name.starts_with('.')
}

pub fn folder_of(path: &str) -> &str {
    path.rsplit_once('/').map_or(FOLDER, |(folder, _)| folder)
}

/// The event that a file's name promises.
pub fn event_at(path: &str) -> Option<EventId> {
    let digits = path.strip_suffix(".json")?.rsplit('-').next()?;
    format!("{}{digits}", EventId::PREFIX).try_into().ok()
}

pub fn is_tombstone_at(path: &str) -> bool {
    path.rsplit('-').nth(1) == Some(TOMBSTONE_KIND)
}

/// The statement comes first, a line at a time, for a reviewer. The rest is packed into few lines.
pub fn write(event: &Event) -> String {
    let mut whole = sorted(json!(event));
    let checksum = checksum(&whole);
    let mut payload =
        whole.as_object_mut().and_then(|whole| whole.shift_remove("payload")).unwrap_or_default();
    let (mut members, mut spacing) = (Vec::new(), Spacing::of(event));
    for place in STATEMENTS {
        let holder = payload.pointer_mut(place).and_then(Value::as_object_mut);
        if let Some(Value::String(statement)) = holder
            .filter(|_| members.is_empty())
            .and_then(|holder| holder.get_mut("statement"))
            .filter(|value| value.is_string())
            .map(|value| std::mem::replace(value, true.into()))
        {
            let lines: Vec<String> =
                statement.split('\n').map(|line| format!("    {}", json!(line))).collect();
            members.push(format!("\"statement\": [\n{}\n  ]", lines.join(",\n")));
        }
    }
    let pins = payload.as_object_mut().and_then(|payload| payload.shift_remove("pins"));
    let pins = match pins {
        Some(Value::Array(pins)) if !pins.is_empty() => {
            let lines: Vec<String> = pins
                .iter()
                .map(|pin| format!("    {}", spacing.write(&place_first(pin))))
                .collect();
            Some(format!("\"pins\": [\n{}\n  ]", lines.join(",\n")))
        }
        other => other.map(|pins| format!("\"pins\": {pins}")),
    };
    members.push(format!("\"payload\": {}", spacing.write(&payload)));
    members.extend(pins);
    members.push(format!("\"event\": {}, \"sha256\": \"{checksum}\"", spacing.write(&whole)));
    format!("{{\n  {}\n}}\n", members.join(",\n  "))
}

/// Puts a space after some commas and colons, in a pattern that follows from the event's id.
///
/// Git takes a removed file and an added one for a rename if half of their bytes agree, as those of
/// any two events would. If two branches then forget one memory, their merge would conflict.
struct Spacing {
    pattern: [u8; 32],
    position: usize,
}

impl Spacing {
    fn of(event: &Event) -> Self {
        Self { pattern: Sha256::digest(event.id.as_str()).into(), position: 0 }
    }

    fn after(&mut self, mark: &str) -> String {
        self.position += 1;
        let is_spaced =
            self.pattern[self.position / 8 % self.pattern.len()] >> (self.position % 8) & 1 == 1;
        format!("{mark}{}", if is_spaced { " " } else { "" })
    }

    fn write(&mut self, value: &Value) -> String {
        let (brackets, members): (_, Vec<(Option<&String>, &Value)>) = match value {
            Value::Array(items) => (['[', ']'], items.iter().map(|item| (None, item)).collect()),
            Value::Object(members) => {
                (['{', '}'], members.iter().map(|(name, value)| (Some(name), value)).collect())
            }
            scalar => return scalar.to_string(),
        };
        let mut text = String::from(brackets[0]);
        for (index, (name, value)) in members.into_iter().enumerate() {
            text.extend((index > 0).then(|| self.after(",")));
            text.extend(name.map(|name| format!("{}{}", json!(name), self.after(":"))));
            text += &self.write(value);
        }
        text + &brackets[1].to_string()
    }
}

fn place_first(pin: &Value) -> Value {
    let Value::Object(pin) = pin else { return pin.clone() };
    let mut members: Vec<(String, Value)> = pin.clone().into_iter().collect();
    members.sort_by_key(|(name, _)| {
        ["path", "lines", "symbol", "text"]
            .iter()
            .position(|first| first == name)
            .unwrap_or(usize::MAX)
    });
    Value::Object(members.into_iter().collect())
}

/// What a file holds.
pub struct Entry {
    pub event: Event,
    pub has_checksum: bool,
}

#[cfg(any(test, fuzzing))]
pub fn read(bytes: &[u8]) -> Result<Event> {
    parse(bytes).map(|entry| entry.event)
}

pub fn parse(bytes: &[u8]) -> Result<Entry> {
    let damaged = |why: &str| Error::invalid(why).with_hint("restore it from git, or delete it");
    if is_lfs_pointer(bytes) {
        return Err(Error::invalid("it is a Git LFS pointer")
            .with_hint("run `git lfs pull` and `engmem sync`, and commit .engmem/log"));
    }
    let text = text_of(bytes).map_err(|error| damaged(&error.to_string()))?;
    if text.lines().any(|line| line.starts_with("<<<<<<<") || line.starts_with(">>>>>>>")) {
        return Err(damaged("it has git's conflict markers"));
    }
    let mut file: Map<String, Value> = serde_json::from_str(&text)
        .map_err(|cause| damaged(&format!("it is not valid JSON: {cause}")))?;
    let mut take = |name: &str| file.shift_remove(name);
    let (Some(Value::Object(mut whole)), mut payload) =
        (take("event"), take("payload").unwrap_or_default())
    else {
        return Err(damaged("it holds no event"));
    };
    if let Some(lines) = take("statement") {
        let lines: Vec<String> = serde_json::from_value(lines)
            .map_err(|_| damaged("its statement is not a list of lines"))?;
        let place = STATEMENTS
            .iter()
            .map(|place| format!("{place}/statement"))
            .find(|place| payload.pointer(place) == Some(&Value::Bool(true)));
        *place
            .and_then(|place| payload.pointer_mut(&place))
            .ok_or_else(|| damaged("its payload has no place for a statement"))? =
            lines.join("\n").into();
    }
    if let Some((payload, pins)) = payload.as_object_mut().zip(take("pins")) {
        payload.insert("pins".into(), pins);
    }
    whole.insert("payload".into(), payload);
    let whole = sorted(Value::Object(whole));
    let claimed = take("sha256");
    if claimed.as_ref().is_some_and(|claimed| *claimed != checksum(&whole)) {
        return Err(altered());
    }
    let event: Event = serde_json::from_value(whole)
        .map_err(|cause| damaged(&format!("its event is damaged: {cause}")))?;
    match event.secret() {
        Some(what) => {
            Err(Error::new(ErrorKind::Secret, format!("it holds what looks like {what}"))
                .with_hint("delete it, and replace the secret"))
        }
        None if !event.shared => Err(damaged("its event was not meant to be shared")),
        None => Ok(Entry { event, has_checksum: claimed.is_some() }),
    }
}

pub fn altered() -> Error {
    Error::invalid("it was altered after it was written")
        .with_hint("restore it from git, and make the change with `engmem edit`")
}

fn sorted(mut value: Value) -> Value {
    value.sort_all_objects();
    value
}

/// Of the content and not of the bytes, so that a formatter or CRLF line ends do no harm.
fn checksum(sorted_event: &Value) -> String {
    hex::encode(Sha256::digest(sorted_event.to_string()))
}
