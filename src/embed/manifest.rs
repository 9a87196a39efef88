//! What engmem knows of each supported model. The manifests are compiled in; the weights are not.

use serde::Deserialize;

use crate::domain::error::{Error, Result};

/// The default comes first.
const MANIFESTS: [&str; 1] = [include_str!("../../models/all-MiniLM-L6-v2.toml")];

#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Manifest {
    pub name: String,
    pub repository: String,
    pub revision: String,
    pub width: usize,
    pub pooling: Pooling,
    /// Special tokens included.
    pub window_tokens: usize,
    /// What the tokenizer gives for a word that is not in its vocabulary.
    pub unknown_token: String,
    pub query_prefix: String,
    pub passage_prefix: String,
    /// Below this cosine a hit is dropped, unless its words match.
    pub relevance_floor: f64,
    /// Below this cosine a hit is marked weak, unless its words match.
    pub weak_below: f64,
    /// From this cosine on, a new memory is reported as near an old one.
    pub near_match_from: f64,
    pub weights: ModelFile,
    pub tokenizer: ModelFile,
}

#[derive(Clone, Copy, Debug, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Pooling {
    Mean,
}

#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct ModelFile {
    /// Within the repository.
    pub path: String,
    pub bytes: u64,
    pub sha256: String,
}

impl Manifest {
    /// The model of this name, or the default.
    pub fn named(name: Option<&str>) -> Result<Self> {
        let mut known = Vec::new();
        for text in MANIFESTS {
            let manifest: Self = toml::from_str(text).map_err(super::failure)?;
            if name.is_none_or(|name| name.eq_ignore_ascii_case(&manifest.name)) {
                return Ok(manifest);
            }
            known.push(manifest.name);
        }
        Err(Error::invalid(format!(
            "\"{}\" is not a model that engmem knows",
            name.unwrap_or_default()
        ))
        .with_hint(format!("set ENGMEM_MODEL to {} or none", known.join(", "))))
    }

    /// Names these very weights: two models of one width still make vectors that cannot be compared.
    pub fn identity(&self) -> String {
        format!("{}@{:.12}", self.name, self.weights.sha256)
    }
}
