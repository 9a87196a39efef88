//! The time of this run, which `ENGMEM_NOW` can set.

use std::env;

use engmem::{Error, Result, Timestamp};

pub fn now() -> Result<Timestamp> {
    match env::var_os("ENGMEM_NOW").filter(|text| !text.is_empty()) {
        None => Ok(Timestamp::now()),
        Some(text) => text.to_string_lossy().parse().map_err(|error| {
            Error::invalid(format!("ENGMEM_NOW: {error}"))
                .with_hint("set it to a time such as 2026-03-01T09:30:00Z")
        }),
    }
}
