//! The second engine: fastembed, on an ONNX Runtime that the user has installed.

use std::env::consts::{DLL_EXTENSION, DLL_PREFIX};
use std::fs;
use std::path::{Path, PathBuf};
use std::sync::{Mutex, OnceLock, PoisonError};

use etcetera::BaseStrategy;
use fastembed::{InitOptionsUserDefined, TextEmbedding, TokenizerFiles, UserDefinedEmbeddingModel};
use ort::environment::Environment;
use serde_json::json;
use tokenizers::Tokenizer;

use super::environment::variable;
use super::manifest::Pooling;
use super::{Engine, Manifest, Token, failure};
use crate::domain::error::{Error, ErrorKind, Result};

pub const LOCATION: &str = "ENGMEM_ONNX_RUNTIME";

/// Without it, ONNX Runtime reports to its makers as it loads, before any setting can stop it.
pub const NO_TELEMETRY: &str = "ORT_DISABLE_TELEMETRY";

/// Where the library is in the folders that pip and conda make.
const SUBFOLDERS: [&str; 4] = [".", "onnxruntime/capi", "lib", "Library/bin"];

pub struct Fastembed {
    model: Mutex<TextEmbedding>,
    /// The model's own cuts a text at the end of a window.
    tokenizer: Tokenizer,
    unknown: Option<u32>,
}

/// The library's file. Only the user's own settings count: the working folder may be anyone's.
pub fn library() -> Result<PathBuf> {
    let standard =
        || Some(etcetera::choose_base_strategy().ok()?.data_dir().join("engmem/onnxruntime"));
    let place = variable(LOCATION).map(PathBuf::from).or_else(standard).unwrap_or_default();
    if !place.is_absolute() {
        return Err(Error::invalid(format!("{LOCATION} is not an absolute path"))
            .with_hint("name the library or its folder in full"));
    }
    let is_library = |file: &PathBuf| {
        let name = file.file_name().unwrap_or_default().to_string_lossy();
        name.starts_with(&format!("{DLL_PREFIX}onnxruntime."))
            && name.contains(&format!(".{DLL_EXTENSION}"))
    };
    let files =
        SUBFOLDERS.iter().filter_map(|folder| fs::read_dir(place.join(folder)).ok()).flatten();
    let found = files.flatten().map(|entry| entry.path()).filter(is_library).max();
    found.or_else(|| place.is_file().then(|| place.clone())).ok_or_else(|| {
        Error::new(
            ErrorKind::Io,
            format!("this model needs ONNX Runtime, which is not in {}", place.display()),
        )
        .with_hint(format!(
            "run `pip install --no-deps --target \"{}\" onnxruntime`, or set {LOCATION}",
            place.display()
        ))
    })
}

/// A process can have one, and ort panics if it is used before its library is loaded.
pub fn environment() -> Result<Environment> {
    static LOADED: OnceLock<Result<Environment>> = OnceLock::new();
    let library = library()?;
    if variable(NO_TELEMETRY).as_deref() != Some("1") {
        return Err(Error::invalid("ONNX Runtime would send telemetry, so it was not loaded")
            .with_hint(format!("set {NO_TELEMETRY}=1 before the program starts")));
    }
    let unusable = |cause: &dyn std::fmt::Display| {
        Error::new(
            ErrorKind::Io,
            format!("{} cannot be used as ONNX Runtime: {cause}", library.display()),
        )
        .with_hint(format!("install version 1.{} or later, for this processor", ort::MINOR_VERSION))
    };
    let load = || {
        ort::init_from(&library)
            .map_err(|cause| unusable(&cause))?
            .with_telemetry(false)
            .build()
            .map_err(|cause| unusable(&cause))
    };
    LOADED.get_or_init(load).clone()
}

impl Fastembed {
    pub fn load(manifest: &Manifest, weights: &Path, tokenizer: &Path) -> Result<Self> {
        let options = InitOptionsUserDefined::new()
            .with_environment(environment()?)
            .with_max_length(manifest.window_tokens);
        // Texts are embedded singly, so nothing is ever padded, and any token will do for it.
        let settings = json!({ "model_max_length": manifest.window_tokens, "pad_token": manifest.unknown_token });
        let files = TokenizerFiles {
            tokenizer_file: fs::read(tokenizer).map_err(failure)?,
            config_file: "{}".into(),
            special_tokens_map_file: "{}".into(),
            tokenizer_config_file: settings.to_string().into(),
        };
        let pooling = match manifest.pooling {
            Pooling::Mean => fastembed::Pooling::Mean,
            Pooling::Cls => fastembed::Pooling::Cls,
        };
        let model = UserDefinedEmbeddingModel::new(fs::read(weights).map_err(failure)?, files)
            .with_pooling(pooling);
        let model = TextEmbedding::try_new_from_user_defined(model, options).map_err(failure)?;
        let mut tokenizer = model.tokenizer.clone();
        tokenizer.with_padding(None).with_truncation(None).map_err(failure)?;
        Ok(Self {
            unknown: tokenizer.token_to_id(&manifest.unknown_token),
            tokenizer,
            model: Mutex::new(model),
        })
    }
}

impl Engine for Fastembed {
    fn tokens(&self, text: &str) -> Result<Vec<Token>> {
        let encoding = self.tokenizer.encode(text, false).map_err(failure)?;
        let token =
            |(&id, &(start, end))| Token { bytes: start..end, is_known: Some(id) != self.unknown };
        Ok(encoding.get_ids().iter().zip(encoding.get_offsets()).map(token).collect())
    }

    fn embed(&self, texts: &[String]) -> Result<Vec<Vec<f32>>> {
        self.model
            .lock()
            .unwrap_or_else(PoisonError::into_inner)
            .embed(texts, Some(1))
            .map_err(failure)
    }
}
