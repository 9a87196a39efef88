//! A memory's single-valued fields, and the rules for what people may write in them.

use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use super::error::{Error, ErrorKind, Result};
use super::id::digest;
use super::secrets;
use super::time::Timestamp;
use super::vocabulary::{Evidence, Kind, Severity, Status};

pub const MAX_STATEMENT_BYTES: usize = 256 * 1024;
const MAX_FIELD_BYTES: usize = 4096;
const MAX_AGE_DAYS: u32 = 36_500;
const MAX_TAG_CHARS: usize = 100;
pub const MAX_TAGS: usize = 100;

/// Field names and values, as they stand in an event.
pub type Fields = Map<String, Value>;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Content {
    pub statement: String,
    pub kind: Kind,
    pub status: Status,
    pub severity: Severity,
    pub private: bool,
    pub exempt: bool,
    pub external_id: Option<String>,
    pub evidence: Evidence,
    pub origin: Option<String>,
    pub source: Option<String>,
    /// Who wrote an imported note, by git's history.
    pub author: Option<String>,
    pub scope: Option<String>,
    pub observed_at: Option<Timestamp>,
    /// Set only when it differs from the first event's time, so that two imports of a row agree.
    pub created_at: Option<Timestamp>,
    pub valid_from: Option<Timestamp>,
    pub valid_until: Option<Timestamp>,
    pub max_age_days: Option<u32>,
    /// Set by an audit's patch, and cleared by the next validation.
    pub needs_revalidation: Option<bool>,
    /// Of the imported row: tells an edited source from a memory that was edited here.
    pub source_digest: Option<String>,
    /// The status that the source last gave it, so that only news from there overrules a person here.
    pub source_status: Option<Status>,
}

impl Content {
    pub fn from_fields(fields: &Fields) -> Option<Self> {
        Self::deserialize(fields).ok()
    }

    /// The fields that have a value.
    pub fn fields(&self) -> Fields {
        let mut fields = self.all_fields();
        fields.retain(|_, value| !value.is_null());
        fields
    }

    /// The fields that differ from `earlier`, with null for one that was cleared.
    pub fn changes_since(&self, earlier: &Self) -> Fields {
        let (mut fields, earlier) = (self.all_fields(), earlier.all_fields());
        fields.retain(|name, value| earlier.get(name) != Some(value));
        fields
    }

    fn all_fields(&self) -> Fields {
        match serde_json::to_value(self) {
            Ok(Value::Object(fields)) => fields,
            _ => Fields::new(),
        }
    }

    /// The folder in which the statement's relative paths start: that of the note it was imported from.
    pub fn folder(&self) -> &str {
        let source = self.source.as_deref().filter(|_| self.source_digest.is_some());
        let folder = source.and_then(|path| path.rsplit_once('/')).map_or("", |(folder, _)| folder);
        if folder.starts_with('/') { "" } else { folder }
    }

    pub fn revision(&self) -> String {
        revision_of(&self.statement)
    }

    pub fn is_for_sharing(&self) -> bool {
        !self.private && !matches!(self.status, Status::Draft | Status::Rejected)
    }

    /// Soft evidence cannot be active.
    pub fn demote_if_soft(&mut self) {
        if self.status == Status::Active && !self.evidence.is_hard() {
            self.status = Status::Draft;
        }
    }

    /// `created_at` stands for the start, if none is given.
    pub fn check_interval(&self, created_at: Timestamp) -> Result<()> {
        let from = self.valid_from.unwrap_or(created_at);
        if self.valid_until.is_some_and(|until| until <= from) {
            return Err(Error::invalid(format!(
                "it would stop holding before it starts, which is on {}",
                from.day()
            ))
            .with_hint("give a later --valid-until, or an earlier --valid-from"));
        }
        Ok(())
    }

    /// Refuses what no command may store.
    pub fn check(&self) -> Result<()> {
        self.check_but(false)
    }

    /// The same, but the statement may look like a secret if `is_overruled`.
    pub fn check_but(&self, is_overruled: bool) -> Result<()> {
        if self.statement.is_empty() {
            return Err(Error::invalid("the statement is empty")
                .with_hint("say what you learned and why it matters, in a sentence or two"));
        }
        if self.max_age_days.is_some_and(|days| !(1..=MAX_AGE_DAYS).contains(&days)) {
            return Err(Error::invalid(format!(
                "a volatile claim's age must be from 1 to {MAX_AGE_DAYS} days"
            ))
            .with_hint("say how long it may go without being checked"));
        }
        match check_text("the statement", &self.statement, MAX_STATEMENT_BYTES) {
            Err(refusal) if is_overruled && refusal.kind() == ErrorKind::Secret => {}
            outcome => outcome?,
        }
        for (name, value) in [
            ("the id", &self.external_id),
            ("the origin", &self.origin),
            ("the source", &self.source),
            ("the scope", &self.scope),
        ] {
            check_field(name, value.as_deref().unwrap_or_default())?;
        }
        Ok(())
    }
}

/// A revision is named by its text, so the same words are the same revision in every clone.
pub fn revision_of(statement: &str) -> String {
    digest(&[statement])
}

/// The form in which text is stored, whatever editor or system it came from.
pub fn tidy(text: &str) -> String {
    text.trim_matches(|c: char| c.is_whitespace() || c == '\u{feff}').replace("\r\n", "\n")
}

/// A remark on an event, in its stored form.
pub fn tidy_note(note: Option<&str>) -> Result<Option<String>> {
    let note = note.map(tidy).filter(|note| !note.is_empty());
    check_field("the note", note.as_deref().unwrap_or_default()).map(|()| note)
}

/// Tags in their stored form: split at commas, trimmed and in lower case.
pub fn tidy_tags(tags: &[String]) -> Result<BTreeSet<String>> {
    let mut tidied = BTreeSet::new();
    for tag in
        tags.iter().flat_map(|list| list.split(',')).map(str::trim).filter(|tag| !tag.is_empty())
    {
        check_field("a tag", tag)?;
        if tag.chars().count() > MAX_TAG_CHARS || tag.contains(char::is_control) {
            return Err(Error::invalid(format!(
                "a tag must be one line of at most {MAX_TAG_CHARS} characters"
            ))
            .with_hint("separate tags with commas, and put longer text in the statement"));
        }
        tidied.insert(tag.to_lowercase());
    }
    check_count("tags", tidied.len(), MAX_TAGS)?;
    Ok(tidied)
}

pub fn check_count(things: &str, count: usize, limit: usize) -> Result<()> {
    if count > limit {
        return Err(Error::invalid(format!(
            "{count} {things} are too many: a memory can have {limit}"
        ))
        .with_hint("keep those that matter, or split the memory"));
    }
    Ok(())
}

/// Refuses a short free-text field that is too long or holds a secret.
pub fn check_field(name: &str, text: &str) -> Result<()> {
    check_text(name, text, MAX_FIELD_BYTES)
}

fn check_text(name: &str, text: &str, max_bytes: usize) -> Result<()> {
    if text.len() > max_bytes {
        return Err(Error::invalid(format!(
            "{name} is too long: the limit is {} KiB",
            max_bytes / 1024
        ))
        .with_hint("shorten it, or split it into several memories"));
    }
    if text.contains('\0') {
        return Err(Error::invalid(format!("{name} holds a NUL character, so it is not text"))
            .with_hint("save it as UTF-8 text and try again"));
    }
    match secrets::first(text) {
        None => Ok(()),
        Some((what, line)) => {
            let place =
                if text.contains('\n') { format!(" on its line {line}") } else { String::new() };
            Err(Error::new(
                ErrorKind::Secret,
                format!("{name} holds what looks like {what}{place}"),
            )
            .with_hint(
                "say where the secret is kept, or write a placeholder such as <token> or $NAME",
            ))
        }
    }
}
