//! The name of one finished write, by which it can be taken back.

use std::fmt;
use std::str::FromStr;

use serde::Serialize;

use super::error::{Error, Result};
use super::id::EventId;

const PREFIX: &str = "dec_";
const DIGITS: usize = 12;

/// The events of one transaction, which are stored one after another. A write of files alone has none.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Receipt {
    /// The first digits of the first one's id.
    pub(crate) first: String,
    pub(crate) count: u32,
}

impl Receipt {
    pub(crate) fn new(first: &EventId, count: u32) -> Self {
        Self { first: first.as_str()[EventId::PREFIX.len()..][..DIGITS].to_owned(), count }
    }

    pub(crate) fn without_events() -> Self {
        Self { first: uuid::Uuid::new_v4().simple().to_string()[..DIGITS].to_owned(), count: 0 }
    }

    pub(crate) fn unknown(&self) -> Error {
        Error::not_found(format!("there is no decision {self}"))
            .with_hint("copy the whole name that was printed with it")
    }

    /// Whether `name` is meant as a receipt, and not as a patch.
    pub fn is_named_by(name: &str) -> bool {
        name.trim().starts_with(PREFIX)
    }
}

impl fmt::Display for Receipt {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{PREFIX}{}_{}", self.first, self.count)
    }
}

impl Serialize for Receipt {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(self)
    }
}

impl FromStr for Receipt {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let parts = text.trim().strip_prefix(PREFIX).and_then(|rest| rest.split_once('_'));
        let receipt = parts.and_then(|(first, count)| {
            Some(Self { first: first.to_owned(), count: count.parse().ok()? })
        });
        receipt
            .filter(|it| {
                it.first.len() == DIGITS && it.first.chars().all(|c| c.is_ascii_hexdigit())
            })
            .ok_or_else(|| {
                Error::invalid(format!("\"{text}\" does not name a decision"))
                    .with_hint("copy the whole name that was printed with it")
            })
    }
}
