//! Where model files come from: Hugging Face, or the mirror that the `HF_*` variables name.
//!
//! The `hf-hub` crate would add 75 crates to the build's 359, a second TLS library among them, to
//! fetch two files by their addresses.

use std::env;
use std::fs::File;
use std::io::{self, Read};
use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use ureq::Proxy;
use ureq::http::Uri;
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
        let (endpoint, Manifest { repository, revision, .. }) =
            (self.endpoint.trim_end_matches('/'), manifest);
        let address = format!("{endpoint}/{repository}/resolve/{revision}/{}", file.path);
        let address = Uri::try_from(address).map_err(io::Error::other)?;
        let agent = ureq::Agent::config_builder()
            .proxy(proxy_for(&address)?)
            .tls_config(tls.build())
            .user_agent(concat!("engmem/", env!("CARGO_PKG_VERSION")))
            .timeout_resolve(Some(self.timeout))
            .timeout_connect(Some(self.timeout))
            .timeout_per_read(Some(self.timeout))
            .timeout_per_write(Some(self.timeout))
            .build()
            .new_agent();
        let mut request = agent.get(address);
        if let Some(token) = &self.token {
            request = request.header("Authorization", format!("Bearer {token}"));
        }
        Ok(request.call().map_err(ureq::Error::into_io)?.into_body().into_reader())
    }
}

/// As in curl, the variable for the address's scheme comes before `ALL_PROXY`. ureq has them the
/// other way round, so it is asked only about `NO_PROXY`.
fn proxy_for(address: &Uri) -> io::Result<Option<Proxy>> {
    if Proxy::try_from_env().is_some_and(|proxy| proxy.is_no_proxy(address)) {
        return Ok(None);
    }
    let own = format!("{}_proxy", address.scheme_str().unwrap_or_default());
    let names = [own.clone(), own.to_uppercase(), "all_proxy".into(), "ALL_PROXY".into()];
    let read = |name: &String| {
        // The value is not quoted, since it may hold a password.
        let refusal = |_| io::Error::other(format!("{name} is not the address of a proxy"));
        Some(Proxy::new(&variable(name)?).map_err(refusal))
    };
    names.iter().find_map(read).transpose()
}
