//! `.engmem/config.toml`, the settings that a team commits. It can name no program, path or host.

use std::collections::BTreeMap;

use serde::Deserialize;
use serde::de::IgnoredAny;

use crate::code::Checkout;
use crate::domain::decay::DecayPolicy;
use crate::domain::encoding::from_toml;
use crate::domain::error::{Error, Result};

const PATH: &str = ".engmem/config.toml";

#[derive(Debug, Default)]
pub struct Config {
    pub decay: DecayPolicy,
    pub search: SearchConfig,
    pub agents: AgentConfig,
    /// A setting that is not known may be a slip, or a newer engmem's. Neither should stop the work.
    pub warnings: Vec<String>,
}

#[derive(Debug, Default, Deserialize)]
#[serde(default)]
pub struct SearchConfig {
    pub hide_drafts: bool,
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

#[derive(Default, Deserialize)]
#[serde(default)]
struct Tables {
    decay: Table<DecayPolicy>,
    search: Table<SearchConfig>,
    agents: Table<AgentConfig>,
}

#[derive(Default, Deserialize)]
struct Table<T> {
    #[serde(flatten)]
    known: T,
    #[serde(flatten)]
    unknown: BTreeMap<String, IgnoredAny>,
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
        let Table { known: Tables { decay, search, agents }, unknown } =
            from_toml(&text).map_err(|why| refuse(&why))?;
        decay.known.check().map_err(|error| refuse(&error.to_string()))?;
        let unknown = [
            ("", unknown),
            ("decay.", decay.unknown),
            ("search.", search.unknown),
            ("agents.", agents.unknown),
        ];
        let names = unknown
            .iter()
            .flat_map(|(table, keys)| keys.keys().map(move |key| format!("{table}{key}")));
        let warnings = names
            .take(10)
            .map(|name| format!("{PATH}: {name} is not a setting of this engmem"))
            .collect();
        Ok(Self { decay: decay.known, search: search.known, agents: agents.known, warnings })
    }
}
