//! JSON Lines: one object a line, of which only `text` is needed.

use std::collections::BTreeSet;
use std::str::FromStr;

use serde_json::{Map, Value};

use super::{Incoming, Note, Row, export};
use crate::domain::content::{Content, tidy, tidy_tags};
use crate::domain::encoding::as_utf8;
use crate::domain::error::{Error, Result};
use crate::domain::reference::Reference;
use crate::domain::vocabulary::Evidence;

/// Other tools' names for the text come after ours.
const TEXT_FIELDS: [&str; 4] = ["text", "statement", "information", "content"];

pub struct Parsed {
    pub rows: Vec<Row>,
    /// Fields that engmem has no place for.
    pub ignored_fields: BTreeSet<String>,
}

pub fn parse(bytes: &[u8]) -> Parsed {
    let bytes = as_utf8(bytes);
    let mut ignored_fields = BTreeSet::new();
    let mut row = |line, value: Result<Value>| Row {
        line,
        incoming: value.and_then(|value| read(value, &mut ignored_fields)),
    };
    let rows = match serde_json::from_slice(&bytes) {
        // What `export --json` or `jq` wrote: rows are then numbered by position.
        Ok(Value::Array(values)) => {
            (1..).zip(values).map(|(number, value)| row(number, Ok(value))).collect()
        }
        Ok(object @ Value::Object(_)) if bytes.starts_with(b"{") => vec![row(1, Ok(object))],
        _ => {
            let line_end = if bytes.contains(&b'\n') { b'\n' } else { b'\r' };
            let lines = (1..).zip(bytes.split(|&byte| byte == line_end));
            lines.filter_map(|(number, line)| Some(row(number, json_line(line)?))).collect()
        }
    };
    Parsed { rows, ignored_fields }
}

/// None for a blank line.
fn json_line(line: &[u8]) -> Option<Result<Value>> {
    let Ok(line) = str::from_utf8(line) else {
        return Some(Err(Error::invalid("it is not UTF-8").with_hint("save the file as UTF-8")));
    };
    // Files that were joined with `cat` have marks in the middle, and old DOS tools end on Ctrl-Z.
    let line = line.trim_matches(|c: char| c.is_whitespace() || c == '\u{feff}' || c == '\u{1a}');
    (!line.is_empty()).then(|| {
        serde_json::from_str(line).map_err(|cause| {
            let cause = cause.to_string().replace("at line 1 column", "at column");
            Error::invalid(format!("it is not JSON: {cause}"))
                .with_hint("write one object a line, as in {\"text\": \"…\"}")
        })
    })
}

fn read(value: Value, ignored_fields: &mut BTreeSet<String>) -> Result<Incoming> {
    let Value::Object(fields) = value else {
        return Err(
            Error::invalid("it is not a JSON object").with_hint("write it as {\"text\": \"…\"}")
        );
    };
    if export::is_exported(&fields) {
        return export::history(&fields).map(Incoming::Exported);
    }
    let mut fields = Unread(
        fields.into_iter().map(|(name, value)| (name.trim().to_lowercase(), value)).collect(),
    );
    let note = fields.note()?;
    ignored_fields.extend(fields.0.into_iter().map(|(name, _)| name));
    Ok(Incoming::Note(Box::new(note)))
}

/// The fields of a row that have not been taken yet.
struct Unread(Map<String, Value>);

impl Unread {
    fn note(&mut self) -> Result<Note> {
        let text_field = TEXT_FIELDS
            .into_iter()
            .find(|name| self.0.get(*name).is_some_and(|value| !value.is_null()));
        let statement = match text_field.and_then(|name| Some((name, self.0.remove(name)?))) {
            Some((_, Value::String(text))) => tidy(&text),
            Some((name, _)) => return Err(wrong_type(name, "a string")),
            None => {
                return Err(Error::invalid("it has no `text`")
                    .with_hint("put the memory in a field called `text`"));
            }
        };
        let defaults = Content::default();
        let created_at = self.parsed("created_at")?;
        let content = Content {
            statement,
            external_id: self.text("id")?,
            kind: self.parsed("kind")?.unwrap_or(defaults.kind),
            status: self.parsed("status")?.unwrap_or(defaults.status),
            severity: self.parsed("severity")?.unwrap_or(defaults.severity),
            private: self.flag("private")?,
            exempt: self.flag("exempt")?,
            evidence: self.parsed("evidence")?.unwrap_or(Evidence::HistoryEntryOnly),
            origin: self.text("origin")?,
            source: self.text("source")?,
            scope: self.text("scope")?,
            observed_at: self.parsed("observed_at")?.or(created_at),
            created_at,
            valid_from: self.parsed("valid_from")?,
            valid_until: self.parsed("valid_until")?,
            ..defaults
        };
        content.check()?;
        content
            .valid_from
            .or(created_at)
            .iter()
            .try_for_each(|&start| content.check_interval(start))?;
        let citations = Reference::parse_all(&self.list("citations")?)?;
        Ok(Note { content, tags: tidy_tags(&self.list("tags")?)?, citations })
    }

    fn text(&mut self, name: &str) -> Result<Option<String>> {
        self.0.remove(name).map_or(Ok(None), |value| scalar(name, value))
    }

    fn parsed<T: FromStr<Err = Error>>(&mut self, name: &str) -> Result<Option<T>> {
        let named = |error: Error| {
            Error::invalid(format!("`{name}`: {error}")).with_hint(error.hint().unwrap_or_default())
        };
        self.text(name)?.map(|text| text.parse().map_err(named)).transpose()
    }

    fn flag(&mut self, name: &str) -> Result<bool> {
        match self.text(name)?.map(|text| text.to_lowercase()).as_deref() {
            None | Some("false" | "no" | "0") => Ok(false),
            Some("true" | "yes" | "1") => Ok(true),
            Some(_) => Err(wrong_type(name, "true or false")),
        }
    }

    fn list(&mut self, name: &str) -> Result<Vec<String>> {
        let items = match self.0.remove(name) {
            Some(Value::Array(items)) => items,
            other => other.into_iter().collect(),
        };
        items.into_iter().filter_map(|item| scalar(name, item).transpose()).collect()
    }
}

fn scalar(name: &str, value: Value) -> Result<Option<String>> {
    match value {
        Value::Null => Ok(None),
        Value::String(text) => Ok(Some(tidy(&text)).filter(|text| !text.is_empty())),
        Value::Number(_) | Value::Bool(_) => Ok(Some(value.to_string())),
        Value::Array(_) | Value::Object(_) => Err(wrong_type(name, "a string")),
    }
}

fn wrong_type(name: &str, wanted: &str) -> Error {
    Error::invalid(format!("`{name}` is not {wanted}"))
        .with_hint("correct the field, or leave it out")
}
