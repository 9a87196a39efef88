//! What engmem knows of each model: from the manifests that are compiled in, and the user's own.

use std::fs;
use std::path::PathBuf;

use etcetera::BaseStrategy;
use serde::Deserialize;

use super::Scale;
use super::environment::variable;
use crate::domain::encoding::{from_toml, text_of};
use crate::domain::error::{Error, Result};
use crate::domain::id::{digest, is_lower_hex};
use crate::files;

/// The default comes first.
const MANIFESTS: [&str; 4] = [
    include_str!("../../models/granite-embedding-small-english-r2.toml"),
    include_str!("../../models/all-MiniLM-L6-v2.toml"),
    include_str!("../../models/all-MiniLM-L6-v2-fp32.toml"),
    include_str!("../../models/paraphrase-multilingual-MiniLM-L12-v2.toml"),
];

#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
#[doc(hidden)]
pub struct Manifest {
    pub name: String,
    #[serde(default)]
    pub description: String,
    #[serde(default)]
    pub engine: EngineName,
    /// On the hub. Empty for a model whose files come from a folder.
    #[serde(default)]
    pub repository: String,
    #[serde(default = "main_branch")]
    pub revision: String,
    pub width: usize,
    pub pooling: Pooling,
    /// Special tokens included.
    pub window_tokens: usize,
    /// What the tokenizer gives for a word that is not in its vocabulary. Only fastembed needs it.
    #[serde(default)]
    pub unknown_token: String,
    /// Whether it can spell other scripts but makes nothing of them.
    #[serde(default)]
    pub latin_only: bool,
    #[serde(default)]
    pub query_prefix: String,
    #[serde(default)]
    pub passage_prefix: String,
    /// Below this cosine a hit is dropped, unless its words match.
    pub relevance_floor: f64,
    /// Below this cosine a hit is marked weak, unless its words match.
    pub weak_below: f64,
    /// From this cosine on, a new memory is reported as near an old one.
    pub near_match_from: f64,
    pub weights: ModelFile,
    /// The `config.json` of weights in safetensors. Without one, they are in ONNX.
    pub config: Option<ModelFile>,
    pub tokenizer: ModelFile,
}

fn main_branch() -> String {
    "main".into()
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum EngineName {
    Builtin,
    #[default]
    Fastembed,
}

#[derive(Clone, Copy, Debug, PartialEq, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Pooling {
    Mean,
    /// The first token's state.
    Cls,
}

#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct ModelFile {
    /// Within the repository.
    pub path: String,
    pub bytes: u64,
    pub sha256: String,
}

#[doc(hidden)]
impl Manifest {
    /// The model of this name, or the default.
    pub fn named(name: Option<&str>) -> Result<Self> {
        let (mut known, mut faults) = (Vec::new(), Vec::new());
        for manifest in Self::all() {
            match manifest {
                Ok(manifest)
                    if name.is_none_or(|name| name.eq_ignore_ascii_case(&manifest.name)) =>
                {
                    return manifest.with_chosen_engine();
                }
                Ok(other) => known.push(other.name),
                Err(fault) => faults.push(format!("; {fault}")),
            }
        }
        Err(Error::invalid(format!(
            "\"{}\" is not a model that engmem knows{}",
            name.unwrap_or_default(),
            faults.concat()
        ))
        .with_hint(format!(
            "use {}, or describe it in {}",
            known.join(" or "),
            Self::own_folder().unwrap_or_default().display()
        )))
    }

    /// Each model, or why its manifest cannot be used. The user's folder is read only if need be.
    pub fn all() -> impl Iterator<Item = Result<Self>> {
        let own = std::iter::once_with(|| {
            let folder = Self::own_folder();
            folder.and_then(|it| files::with_extension(&it, "toml").ok()).unwrap_or_default()
        });
        let read = |file: PathBuf| {
            let bytes = fs::read(&file).map_err(|cause| Error::io("read", &file, &cause))?;
            text_of(&bytes)
                .and_then(|text| Self::parse(&text))
                .and_then(Self::unless_name_is_taken)
                .map_err(|error| error.about(&file.display().to_string()))
        };
        MANIFESTS.into_iter().map(Self::parse).chain(own.flatten().map(read))
    }

    /// The default, if `name` is another of the English models that come with engmem.
    pub fn better_than(name: &str) -> Option<String> {
        let mut supplied = MANIFESTS.into_iter().flat_map(Self::parse);
        let default = supplied.next()?;
        supplied.any(|other| other.name == name && other.latin_only).then_some(default.name)
    }

    pub fn own_folder() -> Option<PathBuf> {
        Some(etcetera::choose_base_strategy().ok()?.config_dir().join("engmem").join("models"))
    }

    fn parse(text: &str) -> Result<Self> {
        let manifest: Self = from_toml(text).map_err(Error::invalid)?;
        let is_digest = |file: &ModelFile| file.sha256.len() == 64 && is_lower_hex(&file.sha256);
        let is_plain = |c: char| c.is_ascii_alphanumeric() || "-_.".contains(c);
        let fault = match () {
            () if !manifest.name.starts_with(|c: char| c.is_ascii_alphanumeric())
                || !manifest.name.chars().all(is_plain) =>
            {
                "name may hold only letters, digits and -_."
            }
            () if !(1..=4096).contains(&manifest.width) => "width must be from 1 to 4096",
            () if !(16..=8192).contains(&manifest.window_tokens) => {
                "window_tokens must be from 16 to 8192"
            }
            () if !(0.01..=1.0).contains(&manifest.weak_below) => {
                "weak_below must be from 0.01 to 1"
            }
            () if manifest.config.is_none() && manifest.unknown_token.is_empty() => {
                "weights in ONNX need an unknown_token, and those in safetensors a [config]"
            }
            () if !manifest.files().all(is_digest) => "sha256 must be 64 hex digits in lower case",
            () => return Ok(manifest),
        };
        Err(Error::invalid(fault))
    }

    fn unless_name_is_taken(self) -> Result<Self> {
        let mut supplied = MANIFESTS.into_iter().flat_map(Self::parse);
        if supplied.any(|other| other.name.eq_ignore_ascii_case(&self.name)) {
            Err(Error::invalid(format!("engmem has a model named {} already", self.name)))
        } else {
            Ok(self)
        }
    }

    /// The engines make the same vectors of the same weights, so the user may choose. Only the built-in
    /// one reads safetensors.
    fn with_chosen_engine(self) -> Result<Self> {
        let engine = match variable("ENGMEM_ENGINE").as_deref() {
            None | Some("fastembed") if self.config.is_some() => EngineName::Builtin,
            None => self.engine,
            Some("builtin") => EngineName::Builtin,
            Some("fastembed") => EngineName::Fastembed,
            Some(other) => {
                return Err(Error::invalid(format!("ENGMEM_ENGINE: there is no \"{other}\""))
                    .with_hint("use builtin or fastembed"));
            }
        };
        Ok(Self { engine, ..self })
    }

    /// Names all that shapes a stored vector: with other weights or settings, vectors of one width
    /// still cannot be compared.
    pub fn identity(&self) -> String {
        let pooling = if self.pooling == Pooling::Mean { "mean" } else { "cls" };
        let window = self.window_tokens.to_string();
        let files = self.files().map(|file| file.sha256.as_str());
        let recipe: Vec<_> = files.chain([pooling, &window, &self.passage_prefix]).collect();
        format!("{}@{:.12}", self.name, digest(&recipe))
    }

    pub fn files(&self) -> impl Iterator<Item = &ModelFile> {
        [&self.weights, &self.tokenizer].into_iter().chain(&self.config)
    }

    /// The size of its download.
    pub fn bytes(&self) -> u64 {
        self.files().map(|file| file.bytes).sum()
    }

    pub fn scale(&self) -> Scale {
        Scale::through(self.relevance_floor, self.weak_below)
    }

    pub fn name_in(identity: &str) -> &str {
        identity.split('@').next().unwrap_or(identity)
    }
}
