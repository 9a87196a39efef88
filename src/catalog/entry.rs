//! A memory as the catalog has it. It holds no code but what its signs quote.

use serde::{Deserialize, Deserializer, Serialize};

use crate::domain::id::MemoryId;
use crate::domain::outlook::Sign;
use crate::domain::remote::Remote;
use crate::domain::time::Timestamp;
use crate::domain::vocabulary::{CitationState, Corroboration, Evidence, Kind, Outlook, Severity};

/// Its fields are columns of `memory_rows`. None of them changes with time alone, or every
/// publication would rewrite every row.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Entry {
    pub id: MemoryId,
    pub external_id: Option<String>,
    pub statement: String,
    pub kind: Kind,
    pub severity: Severity,
    pub tags: Vec<String>,
    pub exempt: bool,
    pub corroboration_status: Corroboration,
    pub outlook: Outlook,
    pub confidence: f64,
    pub citations: Vec<CitedCode>,
    pub signs: Vec<Sign>,
    pub evidence: Evidence,
    pub source: Option<String>,
    pub scope: Option<String>,
    pub author: Option<String>,
    pub created_at: Timestamp,
    pub updated_at: Timestamp,
    pub validated_at: Option<Timestamp>,
    pub vouched_at: Timestamp,
    pub valid_from: Timestamp,
    pub valid_until: Option<Timestamp>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct CitedCode {
    pub id: String,
    pub path: String,
    pub line: Option<u32>,
    pub end_line: Option<u32>,
    pub symbol: Option<String>,
    pub state: CitationState,
    pub reason: Option<String>,
    pub pinned_place: String,
}

/// An entry, with where and when it was checked.
#[derive(Clone, Debug, Deserialize)]
pub struct Published {
    #[serde(flatten)]
    pub entry: Entry,
    pub repository: String,
    #[serde(deserialize_with = "remote")]
    pub remote: Option<Remote>,
    pub commit: String,
    pub checked_at: Timestamp,
}

fn remote<'de, D: Deserializer<'de>>(deserializer: D) -> Result<Option<Remote>, D::Error> {
    Ok(Option::<String>::deserialize(deserializer)?.and_then(|name| Remote::parse(&name)))
}
