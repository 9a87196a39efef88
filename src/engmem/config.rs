//! `.engmem/config.toml`, the settings that a team commits. It can name no program, path or host.

use serde::Deserialize;

use crate::code::Checkout;
use crate::domain::decay::DecayPolicy;
use crate::domain::error::{Error, Result};

const PATH: &str = ".engmem/config.toml";

/// A table that this version does not know is passed over, since a teammate's may be newer. A key
/// in one that it knows is most likely a slip, and is refused.
#[derive(Debug, Default, Deserialize)]
#[serde(default)]
pub struct Config {
    pub decay: DecayPolicy,
    pub search: SearchConfig,
}

#[derive(Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct SearchConfig {
    pub hide_drafts: bool,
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
        let config: Self = toml::from_str(&text).map_err(|cause| {
            let line = cause
                .span()
                .and_then(|span| text.get(..span.start))
                .map_or(1, |before| before.matches('\n').count() + 1);
            refuse(&format!("line {line}: {}", cause.message()))
        })?;
        config.decay.check().map_err(|error| refuse(&error.to_string()))?;
        Ok(config)
    }
}
