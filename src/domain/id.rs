//! Identifiers, and the digest that content-derived ones are made from.

use std::fmt;

use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};
use uuid::Uuid;

/// Part of the format: changing it would give every imported memory a new id.
const IMPORT_NAMESPACE: Uuid = Uuid::from_u128(0x6f1c_52a7_9e0b_4d3a_b8c4_17e2_d95a_03f6);

/// The first 64 bits of a SHA-256 over `parts`, in hex.
pub fn digest(parts: &[&str]) -> String {
    let mut hasher = Sha256::new();
    for (index, part) in parts.iter().enumerate() {
        if index > 0 {
            hasher.update([0]);
        }
        hasher.update(part);
    }
    hex::encode(&hasher.finalize()[..8])
}

macro_rules! prefixed_uuid {
    ($(#[$doc:meta])* $name:ident, $prefix:literal) => {
        $(#[$doc])*
        #[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
        #[serde(try_from = "String")]
        pub struct $name(String);

        impl $name {
            pub(crate) const PREFIX: &str = $prefix;

            pub(crate) fn random() -> Self {
                Self::from_uuid(Uuid::new_v4())
            }

            pub(crate) fn from_uuid(uuid: Uuid) -> Self {
                Self(format!("{}{}", Self::PREFIX, uuid.simple()))
            }

            /// The whole id.
            pub fn as_str(&self) -> &str {
                &self.0
            }
        }

        impl TryFrom<String> for $name {
            type Error = String;

            fn try_from(text: String) -> Result<Self, String> {
                match text.strip_prefix(Self::PREFIX) {
                    Some(digits) if digits.len() == 32 && is_lower_hex(digits) => Ok(Self(text)),
                    _ => Err(format!("an id must be `{}` and 32 hex digits", Self::PREFIX)),
                }
            }
        }

        impl fmt::Display for $name {
            fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
                f.pad(&self.0)
            }
        }
    };
}

prefixed_uuid!(
    /// A memory's id: `mem_` and a UUID in hex. A note that is read in place goes by its own name.
    MemoryId,
    "mem_"
);
prefixed_uuid!(
    /// An event's id: `evt_` and a random UUID in hex.
    EventId,
    "evt_"
);

impl EventId {
    /// The id that every store gives to a copy of an event that is described so.
    pub(crate) fn derived(description: &str) -> Self {
        Self::from_uuid(Uuid::new_v5(&IMPORT_NAMESPACE, description.as_bytes()))
    }
}

impl MemoryId {
    /// The start of an id, if `name` can be one.
    pub(crate) fn prefix_in(name: &str) -> Option<String> {
        let lower = name.trim().to_ascii_lowercase();
        let digits = lower.strip_prefix(Self::PREFIX).unwrap_or(&lower);
        (!digits.is_empty() && is_lower_hex(digits)).then(|| format!("{}{digits}", Self::PREFIX))
    }

    /// Whether `name` has as many digits as engmem prints, and so would not match a stranger by chance.
    pub(crate) fn is_named_surely_by(name: &str) -> bool {
        Self::prefix_in(name).is_some_and(|prefix| prefix.len() >= Self::PREFIX.len() + 8)
    }

    /// The id that everyone who imports `key` from `source` arrives at.
    pub(crate) fn imported(source: &str, key: &str) -> Self {
        Self::from_uuid(Uuid::new_v5(&IMPORT_NAMESPACE, format!("{source}\0{key}").as_bytes()))
    }

    /// The same for a private import, which must never meet a teammate's shared one.
    pub(crate) fn imported_privately(source: &str, key: &str) -> Self {
        Self::imported(source, &format!("{key}\0private"))
    }

    /// Only for showing: no store holds such an id.
    pub(crate) fn of_note(name: &str) -> Self {
        Self(name.to_owned())
    }

    /// The shortest prefix, of at least eight digits, that none of `others` shares.
    pub(crate) fn shortened<'a>(&self, others: impl IntoIterator<Item = &'a str>) -> &str {
        let shared =
            |other: &str| self.0.bytes().zip(other.bytes()).take_while(|(a, b)| a == b).count();
        let needed = others.into_iter().map(shared).max().unwrap_or(0) + 1;
        &self.0[..needed.clamp(Self::PREFIX.len() + 8, self.0.len())]
    }
}

pub fn is_lower_hex(text: &str) -> bool {
    text.bytes().all(|byte| matches!(byte, b'0'..=b'9' | b'a'..=b'f'))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_short_id_grows_until_it_is_unique() {
        let id = MemoryId::from_uuid(Uuid::from_u128(0x1234_5678_9abc << 80));
        assert_eq!(id.shortened([]), "mem_12345678");
        assert_eq!(id.shortened(["mem_123456789f", "mem_0"]), "mem_123456789a");
    }

    #[test]
    fn source_and_key_do_not_run_together() {
        assert_ne!(MemoryId::imported("ab", "c"), MemoryId::imported("a", "bc"));
        assert_ne!(digest(&["ab", "c"]), digest(&["a", "bc"]));
    }
}
