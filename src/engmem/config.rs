//! `.engmem/config.toml`, the settings that a team commits. It can name no program, path or host.

use serde::Deserialize;

use crate::code::Checkout;
use crate::domain::decay::DecayPolicy;
use crate::domain::encoding::from_toml_noting_unknown;
use crate::domain::error::{Error, Result};

pub const PATH: &str = ".engmem/config.toml";

const MAX_WARNINGS: usize = 10;

#[derive(Debug, Default, Deserialize)]
#[serde(default)]
pub struct Config {
    pub decay: DecayPolicy,
    pub search: SearchConfig,
    pub agents: AgentConfig,
    pub check: CheckConfig,
    /// A setting that is not known may be a slip, or a newer engmem's. Neither should stop the work.
    #[serde(skip)]
    pub warnings: Vec<String>,
}

#[derive(Debug, Default, Deserialize)]
#[serde(default)]
pub struct SearchConfig {
    pub hide_drafts: bool,
}

/// Files, folders and patterns, each from the root of the checkout.
#[derive(Debug, Default, Deserialize)]
#[serde(default)]
pub struct CheckConfig {
    /// Documents to check although they look like records, or like another project's.
    pub include: Vec<String>,
    /// Documents to leave out, even if they are included.
    pub exclude: Vec<String>,
}

#[derive(Debug, Deserialize)]
#[serde(default)]
pub struct AgentConfig {
    /// Whether an agent is reminded, at the end of a turn, of what it might record.
    pub remind: bool,
}

impl Default for AgentConfig {
    fn default() -> Self {
        Self { remind: true }
    }
}

impl Config {
    pub fn read(checkout: &Checkout) -> Result<Self> {
        let refuse = |cause: &str| {
            Error::invalid(format!("{PATH}: {cause}"))
                .with_hint("correct the file, or remove the setting to get its default")
        };
        let Some(text) = checkout.settings_file(PATH).map_err(|why| refuse(&why))? else {
            return Ok(Self::default());
        };
        let mut warnings = Vec::new();
        let config: Self = from_toml_noting_unknown(&text, |name| {
            warnings.push(format!("{PATH}: {name} is not a setting of this engmem"));
        })
        .map_err(|why| refuse(&why))?;
        config.decay.check().map_err(|error| refuse(&error.to_string()))?;
        warnings.truncate(MAX_WARNINGS);
        Ok(Self { warnings, ..config })
    }
}
