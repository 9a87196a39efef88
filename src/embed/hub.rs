//! Where model files come from: Hugging Face, or the mirror that the `HF_*` variables name.

use std::env;
use std::fs::File;
use std::io::{self, Read};
use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use ureq::tls::{RootCerts, TlsConfig};

use super::Manifest;
use super::environment::variable;
use super::manifest::ModelFile;

const DEFAULT_TIMEOUT: Duration = Duration::from_secs(10);

#[derive(Clone)]
pub struct Hub {
    pub endpoint: String,
    pub offline: bool,
    token: Option<String>,
    /// For connecting, and for each silence after that.
    timeout: Duration,
    /// Hugging Face's own cache, which may have the files already.
    local_cache: Option<PathBuf>,
}

impl Hub {
    pub fn from_env() -> Self {
        let is_true = |value: String| {
            ["1", "true", "yes", "on"].contains(&value.to_ascii_lowercase().as_str())
        };
        let seconds =
            variable("HF_HUB_DOWNLOAD_TIMEOUT").and_then(|seconds| seconds.parse::<u32>().ok());
        let user_cache = || {
            variable("XDG_CACHE_HOME")
                .map(PathBuf::from)
                .or_else(|| Some(env::home_dir()?.join(".cache")))
        };
        let home = variable("HF_HOME")
            .map(PathBuf::from)
            .or_else(|| Some(user_cache()?.join("huggingface")));
        Self {
            endpoint: variable("HF_ENDPOINT").unwrap_or_else(|| "https://huggingface.co".into()),
            offline: variable("HF_HUB_OFFLINE").is_some_and(is_true),
            token: variable("HF_TOKEN"),
            timeout: seconds.map_or(DEFAULT_TIMEOUT, |seconds| Duration::from_secs(seconds.into())),
            local_cache: variable("HF_HUB_CACHE")
                .map(PathBuf::from)
                .or_else(|| Some(home?.join("hub"))),
        }
    }

    /// The copy that another Hugging Face client has downloaded, if there is one.
    pub fn local_copy(&self, manifest: &Manifest, file: &ModelFile) -> Option<File> {
        let repository = format!("models--{}", manifest.repository.replace('/', "--"));
        let snapshot =
            self.local_cache.as_ref()?.join(repository).join("snapshots").join(&manifest.revision);
        File::open(snapshot.join(&file.path)).ok()
    }

    #[allow(
        deprecated,
        reason = "ring builds with a C compiler alone, and the files are public and pinned"
    )]
    pub fn download(&self, manifest: &Manifest, file: &ModelFile) -> io::Result<impl Read + use<>> {
        let tls = TlsConfig::builder()
            .root_certs(RootCerts::PlatformVerifier)
            .unversioned_rustls_crypto_provider(Arc::new(rustls::crypto::ring::default_provider()));
        // The default configuration takes its proxy from the environment.
        let agent = ureq::Agent::config_builder()
            .tls_config(tls.build())
            .user_agent(concat!("engmem/", env!("CARGO_PKG_VERSION")))
            .timeout_resolve(Some(self.timeout))
            .timeout_connect(Some(self.timeout))
            .timeout_per_read(Some(self.timeout))
            .timeout_per_write(Some(self.timeout))
            .build()
            .new_agent();
        let (endpoint, Manifest { repository, revision, .. }) =
            (self.endpoint.trim_end_matches('/'), manifest);
        let mut request =
            agent.get(format!("{endpoint}/{repository}/resolve/{revision}/{}", file.path));
        if let Some(token) = &self.token {
            request = request.header("Authorization", format!("Bearer {token}"));
        }
        Ok(request.call().map_err(ureq::Error::into_io)?.into_body().into_reader())
    }
}
