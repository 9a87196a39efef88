//! YAML front matter: reading it with every scalar as text, and changing one key in place.
//!
//! Scalars stay text so that `id: 007` and `snippet: 1.10` are not turned into other numbers.

use std::collections::HashMap;
use std::ops::Range;

use serde_json::{Map, Value};
use yaml_rust2::parser::{Event, Parser};
use yaml_rust2::scanner::TScalarStyle;

use crate::domain::error::{Error, Result};
pub use crate::prose::front_matter::locate;

pub const MAX_DEPTH: usize = 32;

/// An alias copies what it names, which could otherwise fill the memory from a few lines.
const MAX_ALIASED_BYTES: usize = 1 << 20;

/// Keys whose values people write as plain text, colons and stars and all.
const SENTENCES: [&str; 4] = ["description", "name", "title", "globs"];

/// What other tools record of a check, which a new citation outdates.
const VERDICT_KEYS: [&str; 3] = ["valid", "mismatch_reason", "snippet"];

fn invalid(cause: impl std::fmt::Display) -> Error {
    Error::invalid(format!("its front matter is not valid YAML: {cause}"))
        .with_hint("correct it; text with a colon or a bracket needs quotes")
}

/// The mapping, and whether a sentence had to be quoted to make it valid.
pub fn parse(yaml: &str) -> Result<(Map<String, Value>, bool)> {
    let quote = |line: &str| match line.split_once(": ") {
        Some((key, value))
            if SENTENCES.contains(&key)
                && !value.trim_start().starts_with(['"', '\'', '|', '>', '[', '{']) =>
        {
            format!("{key}: {}\n", Value::from(value.trim()))
        }
        _ => match line.split_once("- *").filter(|(margin, _)| margin.trim().is_empty()) {
            Some((margin, glob)) => format!("{margin}- {}\n", Value::from(format!("*{glob}"))),
            None => format!("{line}\n"),
        },
    };
    let repaired = |error| mapping(&yaml.lines().map(quote).collect::<String>()).map_err(|_| error);
    mapping(yaml)
        .map(|fields| (fields, false))
        .or_else(|error| repaired(error).map(|fields| (fields, true)))
}

fn mapping(yaml: &str) -> Result<Map<String, Value>> {
    let mut reader =
        Reader { parser: Parser::new_from_str(yaml), anchors: HashMap::new(), aliased_bytes: 0 };
    let value = reader.value(0)?;
    while reader.value(0)?.is_some() {}
    match value {
        Some(Value::Object(fields)) => Ok(fields),
        None | Some(Value::Null) => Ok(Map::new()),
        Some(_) => Err(invalid("it is not a set of keys and values")),
    }
}

struct Reader<'a> {
    parser: Parser<std::str::Chars<'a>>,
    anchors: HashMap<usize, Value>,
    aliased_bytes: usize,
}

impl Reader<'_> {
    /// None at the end of a list, a mapping or the text.
    fn value(&mut self, depth: usize) -> Result<Option<Value>> {
        if depth > MAX_DEPTH {
            return Err(invalid(format!("it is nested more than {MAX_DEPTH} deep")));
        }
        // The front matter begins on the file's second line.
        let (event, at) = self.parser.next_token().map_err(|cause| {
            invalid(format!("line {}: {}", cause.marker().line() + 1, cause.info()))
        })?;
        let (value, anchor) = match event {
            Event::StreamStart | Event::DocumentStart | Event::DocumentEnd => {
                return self.value(depth + usize::from(event == Event::DocumentEnd));
            }
            Event::StreamEnd | Event::SequenceEnd | Event::MappingEnd | Event::Nothing => {
                return Ok(None);
            }
            Event::Scalar(text, TScalarStyle::Plain, anchor, _)
                if matches!(&*text, "" | "~" | "null") =>
            {
                (Value::Null, anchor)
            }
            Event::Scalar(text, _, anchor, _) => (Value::String(text), anchor),
            Event::Alias(anchor) => {
                let value = self.anchors.get(&anchor).cloned().unwrap_or_default();
                self.aliased_bytes += value.to_string().len();
                (value, 0)
            }
            Event::SequenceStart(anchor, _) => (
                std::iter::from_fn(|| self.value(depth + 1).transpose()).collect::<Result<_>>()?,
                anchor,
            ),
            Event::MappingStart(anchor, _) => {
                let mut fields = Map::new();
                while let Some(key) = self.value(depth + 1)? {
                    let key = key.as_str().map_or_else(|| key.to_string(), str::to_owned);
                    if fields
                        .insert(key.clone(), self.value(depth + 1)?.unwrap_or_default())
                        .is_some()
                    {
                        return Err(invalid(format!(
                            "the mapping at line {} has `{key}` twice",
                            at.line() + 1
                        )));
                    }
                }
                (Value::Object(fields), anchor)
            }
        };
        if self.aliased_bytes > MAX_ALIASED_BYTES {
            return Err(invalid("its aliases make it too large"));
        }
        if anchor > 0 {
            self.anchors.insert(anchor, value.clone());
        }
        Ok(Some(value))
    }
}

/// The text with one top-level key set to `value`, which is YAML on one line.
pub fn with_value(text: &str, key: &str, value: &str) -> Result<String> {
    edited(text, key, |old| Ok(format!("{key}: {value}{}\n", comment_of(old))))
}

/// The comment that ends a key's one line, with the space before it.
fn comment_of(block: &str) -> &str {
    let line = block.trim_end();
    let is_comment =
        |at: &usize| !line.contains('\n') && mapping(&line[..*at]).ok() == mapping(line).ok();
    line.match_indices(" #")
        .map(|(at, _)| at)
        .find(is_comment)
        .map_or("", |at| &line[line[..at].trim_end().len()..])
}

/// The text with a mapping put into the list under `key`: in place of the item at `position`, or
/// else at the end. The other items keep their text.
pub fn with_item(
    text: &str,
    key: &str,
    position: Option<usize>,
    item: &[(&str, String)],
) -> Result<String> {
    edited(text, key, |block| {
        let is_item = |line: &str| line.trim_start().starts_with("- ") || line.trim() == "-";
        let margin = block
            .lines()
            .find(|line| is_item(line))
            .map(|line| &line[..line.len() - line.trim_start().len()]);
        let mut parts = match (margin, mapping(block)?.into_values().next()) {
            (Some(margin), _) => {
                let mut parts = vec![String::new()];
                for line in block.split_inclusive('\n') {
                    parts.extend(
                        (is_item(line)
                            && line.strip_prefix(margin).is_some_and(|rest| rest.starts_with('-')))
                        .then(String::new),
                    );
                    parts.last_mut().into_iter().for_each(|part| part.push_str(line));
                }
                parts
            }
            // A list in brackets becomes one with a line for each item.
            (None, present) => {
                let items = present.iter().flat_map(Value::as_array).flatten();
                let with_number = |mut item: Value| {
                    let line = item
                        .get("line")
                        .and_then(Value::as_str)
                        .and_then(|line| line.parse::<u64>().ok());
                    if let Some(line) = line {
                        item["line"] = line.into();
                    }
                    format!("  - {item}\n")
                };
                [format!("{key}:{}\n", comment_of(block))]
                    .into_iter()
                    .chain(items.cloned().map(with_number))
                    .collect()
            }
        };
        let margin = margin.unwrap_or("  ");
        let line = |(index, (name, value)): (usize, &(&str, String))| {
            format!("{margin}{} {name}: {value}\n", if index == 0 { '-' } else { ' ' })
        };
        let is_replaced = |line: &str| {
            item.iter()
                .map(|(name, _)| *name)
                .chain(VERDICT_KEYS)
                .any(|name| line.trim_start_matches([' ', '-']).starts_with(&format!("{name}:")))
        };
        let item: String = item.iter().enumerate().map(line).collect();
        match position.and_then(|position| parts.get_mut(position + 1)) {
            Some(old) => {
                // Its other keys stay, each with the lines that go on from it.
                let mut is_kept = false;
                let kept = old
                    .replacen("- ", "  ", 1)
                    .split_inclusive('\n')
                    .filter(|line| {
                        let is_continued = line.len() - line.trim_start().len() > margin.len() + 2;
                        is_kept = if is_continued {
                            is_kept
                        } else {
                            !is_replaced(line) && !line.trim_start().starts_with('{')
                        };
                        is_kept
                    })
                    .collect::<String>();
                *old = item + &kept;
            }
            None => parts.push(item),
        }
        Ok(parts.concat())
    })
}

/// Rewrites the lines of one key, and checks that no other key has changed.
fn edited(text: &str, key: &str, rewrite: impl FnOnce(&str) -> Result<String>) -> Result<String> {
    let line_end = if text.contains("\r\n") { "\r\n" } else { "\n" };
    let Some((yaml, _)) = locate(text)? else {
        let body = text.trim_start_matches('\u{feff}');
        return edited(
            &format!("{}---{line_end}---{line_end}{body}", &text[..text.len() - body.len()]),
            key,
            rewrite,
        );
    };
    let (mut block, mut end, mut is_inside) = (None::<Range<usize>>, yaml.start, false);
    for line in text[yaml.clone()].split_inclusive('\n') {
        end += line.len();
        if line.trim().is_empty() || line.starts_with('#') {
            continue;
        }
        let is_named = line.split_once(':').is_some_and(|(name, _)| {
            name.trim_end().trim_matches(['"', '\'']).eq_ignore_ascii_case(key)
        });
        is_inside = is_named || is_inside && line.starts_with([' ', '\t', '-', ']']);
        if is_inside {
            block.get_or_insert(end - line.len()..end).end = end;
        }
    }
    let block = block.unwrap_or(yaml.end..yaml.end);
    let lines = rewrite(&text[block.clone()].replace("\r\n", "\n"))?.replace('\n', line_end);
    let new = format!("{}{lines}{}", &text[..block.start], &text[block.end..]);
    let others = |text: &str| -> Result<_> {
        let mut fields = parse(&text[locate(text)?.unwrap_or_default().0])?.0;
        fields.retain(|name, _| !name.eq_ignore_ascii_case(key));
        Ok(fields)
    };
    if others(&new).ok() == Some(others(text)?) {
        Ok(new)
    } else {
        Err(Error::invalid(format!(
            "`{key}` cannot be changed without disturbing the rest of its front matter"
        ))
        .with_hint("write each key on a line of its own"))
    }
}
