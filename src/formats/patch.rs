//! A patch: exact edits, the state of their targets, and a digest over both that an approval names.

use serde::{Deserialize, Serialize};
use serde_json::json;
use sha2::{Digest, Sha256};

use crate::domain::diff;
use crate::domain::error::{Error, Result};
use crate::domain::history::History;
use crate::domain::id::MemoryId;
use crate::domain::splice::{Splice, spliced};
use crate::domain::vocabulary::Decision;

/// The digits of the digest that name a patch, and that an approval needs at least.
const ID_DIGITS: usize = 12;

/// Exact edits to memories and files, which one approval covers.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Patch {
    /// SHA-256 over all the rest, the targets' present state included.
    pub digest: String,
    /// The checkout that it was planned in.
    pub checkout: String,
    /// The folder of notes that it is about, which is audited again afterwards.
    pub folder: Option<String>,
    /// What it does. With none, there is nothing to approve.
    pub edits: Vec<PatchEdit>,
    /// The files among the targets.
    pub files: Vec<PatchedFile>,
    pub(crate) memories: Vec<PatchedMemory>,
    /// If it adds a rule, what it takes to plan that again.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub rule: Option<AddedRule>,
}

/// A rule as its author wrote it, and where it is to go.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct AddedRule {
    /// The lesson that it comes from.
    pub lesson: String,
    /// The instruction file.
    pub file: String,
    /// The heading that it goes under.
    pub section: String,
    /// Its words.
    pub text: String,
    /// Whether the lesson was promoted although it is young and little used.
    pub is_forced: bool,
}

/// One thing that a patch does.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct PatchEdit {
    /// The manifest's record, or the lesson, that calls for it.
    pub record_id: String,
    /// A memory's id, or a file's path.
    pub target: String,
    /// What happens to the target.
    pub effect: String,
    /// How that is taken back.
    pub way_back: String,
}

/// What a patch does to one file.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct PatchedFile {
    /// Relative to the checkout, or absolute in a folder that the user named.
    pub path: String,
    /// A unified diff, with secrets masked.
    pub diff: String,
    pub(crate) before: String,
    /// None if the file goes.
    pub(crate) after: Option<String>,
    /// In order. They hold only new text, so that a patch never copies a secret.
    pub(crate) splices: Vec<Splice>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct PatchedMemory {
    pub id: MemoryId,
    /// A digest of its history.
    pub before: String,
    pub decision: Decision,
    pub note: String,
}

pub fn sha256(text: &str) -> String {
    hex::encode(Sha256::digest(text))
}

impl PatchedFile {
    /// Without splices, the file goes.
    pub(crate) fn new(path: &str, text: &str, splices: Option<Vec<Splice>>) -> Self {
        let mut file = Self {
            path: path.to_owned(),
            diff: String::new(),
            before: sha256(text),
            after: None,
            splices: splices.clone().unwrap_or_default(),
        };
        file.splices.sort_by_key(|splice| (splice.bytes.start, splice.bytes.end));
        let after = splices.map(|_| file.applied_to(text));
        file.diff = diff::of_file(path, text, after.as_deref().unwrap_or_default());
        file.after = after.as_deref().map(sha256);
        file
    }

    pub(crate) fn applied_to(&self, text: &str) -> String {
        spliced(text, &self.splices)
    }
}

impl Patch {
    /// The start of the digest, which is what commands call it.
    pub fn id(&self) -> &str {
        self.digest.get(..ID_DIGITS).unwrap_or_default()
    }

    fn own_digest(&self) -> String {
        sha256(
            &json!([self.checkout, self.folder, self.edits, self.files, self.memories]).to_string(),
        )
    }

    pub(crate) fn sealed(self) -> Self {
        Self { digest: self.own_digest(), ..self }
    }

    pub(crate) fn parse(text: &str) -> Result<Self> {
        let altered = |why: &str| {
            Error::invalid(format!("the patch was altered after it was planned: {why}"))
                .with_hint("plan it again")
        };
        let patch: Self =
            serde_json::from_str(text).map_err(|cause| altered(&cause.to_string()))?;
        Some(patch)
            .filter(|patch| patch.digest == patch.own_digest())
            .ok_or_else(|| altered("its digest does not match"))
    }

    pub(crate) fn check_approval(&self, approval: &str) -> Result<()> {
        let approval = approval.trim();
        if approval.len() < ID_DIGITS || !self.digest.starts_with(approval) {
            return Err(Error::invalid(format!("the approval is not for patch {}", self.id()))
                .with_hint("read the patch, and give its own digest"));
        }
        Ok(())
    }

    /// What the events that this patch makes end their notes with.
    pub(crate) fn mark(&self) -> String {
        format!("(patch {})", self.id())
    }
}

/// A digest of a memory's events, other than those that carry `mark`.
pub fn state_of(history: &History, mark: Option<&str>) -> String {
    let is_marked = |note: &str| mark.is_some_and(|mark| note.ends_with(mark));
    let mut ids: Vec<&str> = history
        .events()
        .filter(|event| !event.payload["note"].as_str().is_some_and(is_marked))
        .map(|event| event.id.as_str())
        .collect();
    ids.sort_unstable();
    sha256(&ids.concat())
}
