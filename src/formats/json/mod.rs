//! JSON Lines: one object a line, of which only `text` is needed; and other tools' JSON.

mod graph;
mod mulch;
mod semantic;
mod tour;

use std::collections::BTreeSet;

use serde_json::Value;

use super::fields::{Fields, wrong_type};
use super::markup::ends_in;
use super::{Identity, Incoming, Note, Parsed, Row, export};
use crate::domain::content::{Content, tidy, tidy_tags};
use crate::domain::encoding::{mended_json, text_of};
use crate::domain::error::{Error, Result};
use crate::domain::reference::Reference;
use crate::domain::vocabulary::Format;
use graph::Relations;
pub use mulch::FOLDER as MULCH_FOLDER;

/// Other tools' names for the text come after ours.
const TEXT_FIELDS: [&str; 4] = ["text", "statement", "information", "content"];

/// An exported memory with the largest citations fits.
const MAX_ROW_BYTES: usize = 64 << 20;

pub fn is_its_format(format: Format) -> bool {
    use Format::{CodeTour, JsonLines, McpMemory, Mulch, SemanticMemory};
    matches!(format, JsonLines | SemanticMemory | Mulch | McpMemory | CodeTour)
}

/// Whether a file in a folder is known, by its path, to hold notes as JSON.
pub fn holds_notes(path: &str) -> bool {
    let (folder, name) = path.rsplit_once('/').unwrap_or(("", path));
    matches!(name, "memories.jsonl" | "memory.jsonl")
        || ends_in(name, &["tour"])
        || name.ends_with(".jsonl") && folder.ends_with(MULCH_FOLDER)
}

/// Unless it is given, the first row decides the format.
pub fn parse(bytes: &[u8], source: &str, mut format: Option<Format>) -> Parsed {
    if format.map_or(ends_in(source, &["tour"]), |format| format == Format::CodeTour) {
        return tour::parse(bytes);
    }
    let decoded = text_of(bytes);
    let mended = decoded.as_deref().map(mended_json).ok();
    // A row that is not UTF-8 costs only itself.
    let bytes = mended.as_deref().map_or(bytes, str::as_bytes);
    let (mut ignored_fields, mut relations) = (BTreeSet::new(), Relations::default());
    let mut row = |line, value: Result<Value>| {
        let read = |value| read(value, &mut format, &mut ignored_fields, &mut relations);
        Some(Row { line, incoming: value.and_then(read).transpose()? })
    };
    let may_be_one_value =
        bytes.len() <= MAX_ROW_BYTES || bytes.trim_ascii_start().starts_with(b"[");
    let mut rows: Vec<Row> =
        match may_be_one_value.then(|| serde_json::from_slice(bytes).ok()).flatten() {
            // What `export --json` or `jq` wrote: rows are then numbered by position.
            Some(Value::Array(values)) => {
                (1..).zip(values).filter_map(|(number, value)| row(number, Ok(value))).collect()
            }
            Some(object @ Value::Object(_)) if bytes.starts_with(b"{") => {
                Vec::from_iter(row(1, Ok(object)))
            }
            _ => {
                let line_end = if bytes.contains(&b'\n') { b'\n' } else { b'\r' };
                let lines = (1..).zip(bytes.split(|&byte| byte == line_end));
                lines.filter_map(|(number, line)| row(number, json_line(line)?)).collect()
            }
        };
    if let Some(error) = decoded.err().filter(|_| rows.iter().all(|row| row.incoming.is_err())) {
        rows = vec![Row::of(1, Err(error))];
    }
    let mut parsed = Parsed::new(format.unwrap_or(Format::JsonLines), rows);
    if parsed.format == Format::Mulch {
        mulch::tag_with_domain(&mut parsed.rows, source);
    }
    parsed.warnings.extend(relations.join(&mut parsed.rows));
    parsed.warnings.extend(parsed.rows.is_empty().then(|| "it is empty".to_owned()));
    if !ignored_fields.is_empty() {
        let fields = ignored_fields.into_iter().take(20).collect::<Vec<_>>().join(", ");
        parsed.warnings.push(format!("these fields were left out: {fields}"));
    }
    parsed
}

/// None for a blank line.
fn json_line(line: &[u8]) -> Option<Result<Value>> {
    if line.len() > MAX_ROW_BYTES {
        return Some(Err(Error::invalid(format!("it is longer than {} MiB", MAX_ROW_BYTES >> 20))
            .with_hint("write one note a line")));
    }
    let line = match text_of(line) {
        Ok(line) => line,
        Err(error) => return Some(Err(error)),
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

/// None for a row that is only a part of another.
fn read(
    value: Value,
    format: &mut Option<Format>,
    ignored_fields: &mut BTreeSet<String>,
    relations: &mut Relations,
) -> Result<Option<Incoming>> {
    let Value::Object(fields) = value else {
        return Err(
            Error::invalid("it is not a JSON object").with_hint("write it as {\"text\": \"…\"}")
        );
    };
    if export::is_exported(&fields) {
        return export::history(&fields).map(Incoming::Exported).map(Some);
    }
    let mut fields = Fields::new(fields);
    let format = *format.get_or_insert_with(|| match () {
        () if semantic::is_its_row(&fields) => Format::SemanticMemory,
        () if mulch::is_its_row(&fields) => Format::Mulch,
        () if graph::is_its_row(&fields) => Format::McpMemory,
        () => Format::JsonLines,
    });
    let note = match format {
        Format::Mulch => Some(mulch::note(&mut fields)?),
        Format::McpMemory => relations.read(&mut fields)?,
        _ => Some(note(&mut fields, format)?),
    };
    ignored_fields.extend(fields.0.into_iter().map(|(name, _)| name));
    note.map(|note| Row::of(0, Ok(note)).incoming).transpose()
}

fn note(fields: &mut Fields, format: Format) -> Result<Note> {
    let text_field = TEXT_FIELDS
        .into_iter()
        .find(|name| fields.0.get(*name).is_some_and(|value| !value.is_null()));
    let statement = match text_field.and_then(|name| Some((name, fields.0.remove(name)?))) {
        Some((_, Value::String(text))) => tidy(&text),
        Some((name, _)) => return Err(wrong_type(name, "a string")),
        None => {
            return Err(Error::invalid("it has no `text`")
                .with_hint("put the memory in a field called `text`"));
        }
    };
    let external_id = fields.text("id")?;
    let mut note = Note::new(
        Identity::Key(external_id.clone().unwrap_or_else(|| statement.clone())),
        statement,
    );
    note.anchor = external_id.clone().filter(|id| id.len() >= 8);
    if format == Format::SemanticMemory {
        semantic::take(fields, &mut note)?;
    }
    let created_at = fields.parsed("created_at")?.or(note.content.created_at);
    let observed_at = fields.parsed("observed_at")?.or(created_at);
    let valid_from = fields.parsed("valid_from")?;
    let valid_until = fields.parsed("valid_until")?;
    let source_status = fields.parsed("status")?;
    let defaults = note.content;
    note.content = Content {
        external_id,
        kind: fields.parsed("kind")?.unwrap_or(defaults.kind),
        status: source_status.unwrap_or(defaults.status),
        source_status,
        severity: fields.parsed("severity")?.unwrap_or(defaults.severity),
        private: fields.flag("private")?,
        exempt: fields.flag("exempt")?,
        evidence: fields.parsed("evidence")?.unwrap_or(defaults.evidence),
        origin: fields.text("origin")?,
        source: fields.text("source")?,
        scope: fields.text("scope")?,
        observed_at,
        created_at,
        valid_from,
        valid_until,
        ..defaults
    };
    note.content.check()?;
    valid_from.or(created_at).iter().try_for_each(|&start| note.content.check_interval(start))?;
    note.citations = Reference::parse_all(&fields.list("citations")?)?;
    note.tags.extend(tidy_tags(&fields.list("tags")?)?);
    Ok(note)
}
