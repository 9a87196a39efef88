//! Audit manifests: reading, judging and writing them. The format is memory-hygiene's, version 1.

use std::collections::{BTreeMap, HashSet};
use std::fs::File;
use std::io::Read;
use std::path::Path;

use chrono::NaiveDate;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::domain::error::{Error, Result};
use crate::domain::secrets;
use crate::domain::vocabulary::{Decision, Evidence};

const MAX_FILE_BYTES: usize = 1 << 20;
const MAX_RECORDS: usize = 10_000;
const MAX_CLAIM_BYTES: usize = 8192;
const MAX_FIELD_BYTES: usize = 4096;
const MAX_AGE_DAYS: i64 = 36_500;

/// serde refuses a key that comes twice, as it does an unknown one.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Manifest {
    schema_version: Option<String>,
    pub records: Option<Vec<Entry>>,
}

/// Null and the empty string both stand for a field that is absent.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Entry {
    pub id: Option<String>,
    pub claim: Option<String>,
    pub origin: Option<String>,
    pub evidence: Option<String>,
    pub decision: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub source: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub scope: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub observed_at: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub verified_at: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub volatile: Option<bool>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub max_age_days: Option<i64>,
}

/// What a check of a manifest found.
#[derive(Clone, Debug, Serialize)]
pub struct ManifestCheck {
    /// Whether there are no findings.
    pub valid: bool,
    /// The day that it was judged for.
    pub as_of: String,
    /// How many records it has.
    pub records: usize,
    /// The same, by decision.
    #[serde(flatten)]
    pub decisions: BTreeMap<Decision, usize>,
    /// In the order of the records.
    pub findings: Vec<ManifestFinding>,
}

/// A rule that a manifest breaks.
#[derive(Clone, Debug, Serialize)]
pub struct ManifestFinding {
    /// The record's position, from 1. None for the manifest itself.
    pub record: Option<usize>,
    /// The record's id, if that is valid.
    pub id: Option<String>,
    /// What is wrong. It never quotes a value.
    pub message: String,
}

impl std::fmt::Display for ManifestFinding {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match (&self.id, self.record) {
            (Some(id), _) => write!(f, "record \"{id}\": {}", self.message),
            (None, Some(position)) => write!(f, "record {position}: {}", self.message),
            (None, None) => f.write_str(&self.message),
        }
    }
}

/// Judges the manifest in a file, as of a day in the form `YYYY-MM-DD`. It needs no store. A file
/// that is not a manifest at all is an error.
pub fn check_manifest(file: &Path, as_of: &str) -> Result<ManifestCheck> {
    let day = day(as_of).ok_or_else(|| {
        Error::invalid("the as-of date must use YYYY-MM-DD").with_hint("write it as 2026-03-01")
    })?;
    Ok(Manifest::read(file)?.check(day))
}

pub fn day(text: &str) -> Option<NaiveDate> {
    text.parse::<NaiveDate>().ok().filter(|day| text.len() == 10 && day.to_string() == text)
}

pub fn tally(decisions: impl Iterator<Item = Decision>) -> BTreeMap<Decision, usize> {
    let mut counts = BTreeMap::from(
        [Decision::Retain, Decision::Revalidate, Decision::Quarantine, Decision::Remove]
            .map(|decision| (decision, 0)),
    );
    decisions.for_each(|decision| *counts.entry(decision).or_default() += 1);
    counts
}

impl Manifest {
    pub fn read(file: &Path) -> Result<Self> {
        let refuse = |why: &str| {
            Error::invalid(format!("{}: {why}", file.display()))
                .with_hint("`engmem audit --out` writes manifests of the right form")
        };
        let unreadable = |cause: std::io::Error| refuse(&format!("it cannot be read: {cause}"));
        let kind = file.symlink_metadata().map_err(unreadable)?.file_type();
        if !kind.is_file() {
            return Err(refuse(if kind.is_symlink() {
                "it is a symlink"
            } else {
                "it is not a regular file"
            }));
        }
        let mut bytes = Vec::new();
        File::open(file)
            .and_then(|file| file.take(MAX_FILE_BYTES as u64 + 1).read_to_end(&mut bytes))
            .map_err(unreadable)?;
        Self::parse(&bytes).map_err(|why| refuse(&why))
    }

    pub fn parse(bytes: &[u8]) -> Result<Self, String> {
        let text = match str::from_utf8(bytes) {
            _ if bytes.len() > MAX_FILE_BYTES => Err("it is larger than 1 MiB"),
            Ok(text) if text.contains('\0') => Err("it holds a NUL byte; save it as UTF-8"),
            Ok(text) if text.starts_with('\u{feff}') => {
                Err("it begins with a byte-order mark; save it as plain UTF-8")
            }
            text => text.map_err(|_| "it is not UTF-8; save it as UTF-8"),
        }?;
        // serde would also fill a struct from an array.
        let shape: Value = serde_json::from_str(text)
            .map_err(|cause| format!("it is not one JSON value: {cause}"))?;
        if !shape.is_object()
            || shape["records"]
                .as_array()
                .is_some_and(|records| !records.iter().all(Value::is_object))
        {
            return Err("it, and each of its records, must be a JSON object".into());
        }
        let manifest: Self = serde_json::from_str(text).map_err(|cause| cause.to_string())?;
        match manifest.records.as_ref().map_or(0, Vec::len) {
            count if count > MAX_RECORDS => {
                Err(format!("it has {count} records, and the limit is {MAX_RECORDS}"))
            }
            _ => Ok(manifest),
        }
    }

    pub fn check(&self, as_of: NaiveDate) -> ManifestCheck {
        let own = [
            (self.schema_version.as_deref() != Some("1"), "schema_version must be 1"),
            (self.records.is_none(), "records array is required"),
        ];
        let mut findings: Vec<_> = own
            .into_iter()
            .filter(|(is_so, _)| *is_so)
            .map(|(_, message)| ManifestFinding { record: None, id: None, message: message.into() })
            .collect();
        let (records, mut seen) = (self.records.as_deref().unwrap_or_default(), HashSet::new());
        for (index, entry) in records.iter().enumerate() {
            let id = entry.id.as_deref().filter(|id| is_valid_id(id));
            let about_id = match id {
                None => Some("id must use lowercase letters, digits, '.', '_', or '-'"),
                Some(id) => (!seen.insert(id)).then_some("duplicate id"),
            };
            let messages = about_id.map(str::to_owned).into_iter().chain(entry.findings(as_of));
            findings.extend(messages.map(|message| ManifestFinding {
                record: Some(index + 1),
                id: id.map(|id| secrets::mask(id).into_owned()),
                message,
            }));
        }
        ManifestCheck {
            valid: findings.is_empty(),
            as_of: as_of.to_string(),
            records: records.len(),
            decisions: tally(records.iter().filter_map(Entry::decided)),
            findings,
        }
    }
}

fn is_valid_id(id: &str) -> bool {
    let is_plain = |c: char| c.is_ascii_lowercase() || c.is_ascii_digit();
    id.len() <= 128
        && id.starts_with(is_plain)
        && id.chars().all(|c| is_plain(c) || "._-".contains(c))
}

/// To the letter, unlike what people type on the command line.
fn exactly<T: std::str::FromStr + ToString>(word: &Option<String>) -> Option<T> {
    word.as_ref()?.parse::<T>().ok().filter(|parsed| Some(parsed.to_string()) == *word)
}

impl Entry {
    pub fn decided(&self) -> Option<Decision> {
        exactly(&self.decision)
    }

    /// Every rule that it breaks, other than those about its id.
    pub fn findings(&self, as_of: NaiveDate) -> Vec<String> {
        let mut findings = Vec::new();
        let mut find =
            |is_so: bool, message: &str| findings.extend(is_so.then(|| message.to_owned()));
        let is_blank =
            |field: &Option<String>| field.as_ref().is_none_or(|text| text.trim().is_empty());
        let size = |field: &Option<String>| field.as_ref().map_or(0, String::len);
        let (decision, evidence) = (self.decided(), exactly::<Evidence>(&self.evidence));
        let is_retained = decision == Some(Decision::Retain);

        find(decision.is_none(), "unsupported decision");
        find(is_blank(&self.claim), "claim is required");
        find(
            !is_blank(&self.claim) && size(&self.claim) > MAX_CLAIM_BYTES,
            "claim exceeds size limit",
        );
        find(is_blank(&self.origin), "origin is required");
        for (name, field) in
            [("origin", &self.origin), ("source", &self.source), ("scope", &self.scope)]
        {
            find(size(field) > MAX_FIELD_BYTES, &format!("{name} exceeds size limit"));
        }
        find(
            [&self.claim, &self.origin, &self.source, &self.scope]
                .into_iter()
                .flatten()
                .any(|text| secrets::first(text).is_some()),
            "secret-like content rejected",
        );
        find(evidence.is_none(), "unsupported evidence class");
        for (name, field) in
            [("source", &self.source), ("observed_at", &self.observed_at), ("scope", &self.scope)]
        {
            find(
                (is_retained || decision == Some(Decision::Revalidate)) && is_blank(field),
                &format!("retain or revalidate record requires {name}"),
            );
        }
        if let Some(class) = evidence {
            find(is_retained && !class.is_hard(), &format!("cannot retain {class} evidence"))
        }

        let [observed, verified] =
            [("observed_at", &self.observed_at), ("verified_at", &self.verified_at)].map(
                |(name, field)| {
                    let parsed = field.as_deref().and_then(day);
                    find(
                        size(field) > 0 && parsed.is_none(),
                        &format!("{name} must use YYYY-MM-DD"),
                    );
                    find(
                        parsed.is_some_and(|day| day > as_of),
                        &format!("{name} is after as-of date"),
                    );
                    parsed
                },
            );
        find(
            observed.zip(verified).is_some_and(|(observed, verified)| verified < observed),
            "verified_at cannot precede observed_at",
        );

        let is_volatile = self.volatile == Some(true);
        let max_age = self.max_age_days.unwrap_or(0);
        find(is_volatile && max_age <= 0, "volatile record requires positive max_age_days");
        find(is_volatile && max_age > MAX_AGE_DAYS, "max_age_days cannot exceed 36500");
        find(!is_volatile && max_age != 0, "max_age_days requires volatile true");
        findings.extend(self.overdue(as_of).into_iter().filter(|_| is_retained));
        findings
    }

    /// The rules that retaining it would break for want of a recent verification.
    pub fn overdue(&self, as_of: NaiveDate) -> Vec<String> {
        let is_unverified = self.verified_at.as_ref().is_none_or(String::is_empty);
        let is_source_backed = exactly(&self.evidence) == Some(Evidence::SourceBacked);
        let is_volatile = self.volatile == Some(true);
        let max_age = self.max_age_days.unwrap_or(0);
        let age = self.verified_at.as_deref().and_then(day).map_or(0, |it| (as_of - it).num_days());
        let mut findings = Vec::new();
        if is_unverified && is_source_backed {
            findings.push("retained source-backed record requires verified_at".into());
        }
        if is_unverified && is_volatile {
            findings.push("retained volatile record requires verified_at".into());
        }
        if is_volatile && max_age > 0 && age > max_age {
            findings.push(format!(
                "volatile fact expired {age} days after verification (max {max_age})"
            ));
        }
        findings
    }

    /// With its texts masked, and cut to their limits.
    pub fn fitted(self) -> Self {
        let fit = |field: Option<String>, limit: usize| {
            let masked = secrets::mask(&field?).replace('\0', " ");
            let cut = &masked[..masked.floor_char_boundary(limit)];
            Some(
                if secrets::first(cut).is_some() {
                    "(withheld: it looks like a secret)"
                } else {
                    cut
                }
                .to_owned(),
            )
        };
        Self {
            claim: fit(self.claim, MAX_CLAIM_BYTES),
            origin: fit(self.origin, MAX_FIELD_BYTES),
            source: fit(self.source, MAX_FIELD_BYTES),
            scope: fit(self.scope, MAX_FIELD_BYTES),
            ..self
        }
    }
}

/// The text of as many manifests as the limits call for, and at least one.
pub fn write<'e>(entries: impl Iterator<Item = &'e Entry>) -> Vec<String> {
    // People edit these, and need room to.
    const TARGET_BYTES: usize = MAX_FILE_BYTES / 10 * 9;
    let (mut manifests, mut size) = (vec![Vec::new()], 0);
    for entry in entries {
        let text = format!("    {:#}", serde_json::json!(entry)).replace('\n', "\n    ");
        if size + text.len() > TARGET_BYTES
            || manifests.last().is_some_and(|last| last.len() == MAX_RECORDS)
        {
            manifests.push(Vec::new());
            size = 0;
        }
        size += text.len() + 2;
        manifests.last_mut().into_iter().zip([text]).for_each(|(last, text)| last.push(text));
    }
    manifests
        .iter()
        .map(|records| {
            format!(
                "{{\n  \"schema_version\": \"1\",\n  \"records\": [\n{}\n  ]\n}}\n",
                records.join(",\n")
            )
        })
        .collect()
}
