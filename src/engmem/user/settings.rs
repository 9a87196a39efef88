//! The user's own `config.toml`. What reaches beyond one repository is set here, where no commit can.

use std::path::PathBuf;
use std::{env, fs, io};

use etcetera::BaseStrategy;
use serde::Deserialize;

use crate::catalog::Address;
use crate::domain::encoding::{from_toml, text_of};
use crate::domain::error::{Error, Result};

const CATALOG_VARIABLE: &str = "ENGMEM_CATALOG";

#[derive(Default, Deserialize)]
#[serde(default)]
pub struct UserSettings {
    agents: Agents,
    catalog: Catalog,
    recheck: Recheck,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Recheck {
    with: Option<String>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Agents {
    everywhere: bool,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Catalog {
    url: Option<String>,
}

fn file() -> Option<PathBuf> {
    Some(etcetera::choose_base_strategy().ok()?.config_dir().join("engmem").join("config.toml"))
}

fn file_in_words() -> String {
    file().map_or_else(|| "the user's config.toml".into(), |file| file.display().to_string())
}

impl UserSettings {
    fn read() -> Result<Self> {
        let Some(file) = file() else { return Ok(Self::default()) };
        let bytes = match fs::read(&file) {
            Err(cause) if cause.kind() == io::ErrorKind::NotFound => return Ok(Self::default()),
            bytes => bytes.map_err(|cause| Error::io("read", &file, &cause))?,
        };
        // The parser quotes what it refuses, which may be the catalog's address with its password.
        let unquoted = |why: String| why.split('"').next().unwrap_or_default().trim().to_owned();
        let parsed = text_of(&bytes).map_err(|why| why.to_string()).and_then(|it| from_toml(&it));
        parsed.map_err(|why| {
            Error::invalid(format!("{}: {}", file.display(), unquoted(why)))
                .with_hint("correct the file")
        })
    }

    /// The client or the command that `recheck --with` runs, and the folder that its paths start from.
    pub fn reader() -> Result<(String, PathBuf)> {
        let folder = file().and_then(|file| Some(file.parent()?.to_owned()));
        Self::read()?.recheck.with.zip(folder).ok_or_else(|| {
            Error::invalid("no client has been named").with_hint(format!(
                "give one, as in `--with claude`, or set `with` under [recheck] in {}",
                file_in_words()
            ))
        })
    }

    /// An error unless the user lets agents read the other stores on this machine.
    pub fn check_agents_reach() -> Result<()> {
        if Self::read()?.agents.everywhere {
            return Ok(());
        }
        Err(Error::invalid("the user has not allowed agents to search other repositories")
            .with_hint(format!(
                "search this one; only the user may set `everywhere = true` under [agents] in {}",
                file_in_words()
            )))
    }
}

pub fn catalog_address() -> Result<Address> {
    let url = match env::var(CATALOG_VARIABLE).ok().filter(|url| !url.is_empty()) {
        Some(url) => Some(url),
        None => UserSettings::read()?.catalog.url,
    };
    let url = url.ok_or_else(|| {
        Error::invalid("no catalog has been named").with_hint(format!(
            "put its address in {CATALOG_VARIABLE}, or in `url` under [catalog] in {}",
            file_in_words()
        ))
    })?;
    Address::parse(url.trim())
}
